"""Zips that an LMS unpacks and gives to each student as feedback files."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from fitgrade.lms import moodle, student_files
from fitgrade.lms.comments import as_markdown, comment_lines
from fitgrade.lms.outbox import LeftOut
from fitgrade.lms.student_files import StudentFiles
from generator.cells import markdown_cell, notebook_json
from generator.errors import UserError
from generator.files import whole_file
from grader.course import Assignment
from grader.formats.spreadsheets import words
from grader.formats.zips import write_zip
from grader.intake.lms import read_lms_name
from grader.intake.names import Claim, Directory
from grader.policy import Grade

UPLOAD = {
    "canvas": 'On the assignment\'s page in Canvas, choose "Re-Upload Submissions". Each student '
    "gets a notebook of feedback, under the name of the one that they handed in.",
    "brightspace": 'On the submissions page in Brightspace, choose "Add Feedback Files". D2L does '
    "not document these names: check one student's draft feedback before you publish.",
}
_NO_PLACE = {
    "moodle": "no participant number; import the assignment's worksheet again",
    "canvas": "their last work is not a notebook from Canvas's submissions zip",
    "brightspace": "their last work did not come in Brightspace's download",
}


def write_feedback_zip(
    path: Path,
    assignment: Assignment,
    lms: str,
    left_out: LeftOut,
    *,
    feedback: bool,
    early: bool = False,
) -> int:
    """Write the zip of the notebooks or of the feedback. Returns how many students are in it."""
    _check_possible(assignment, lms, feedback)
    directory = Directory(assignment.course.students, assignment.name)
    entries_of = {
        "moodle": partial(_moodle, assignment),
        "canvas": partial(_canvas, assignment, directory),
        "brightspace": partial(_brightspace, directory),
    }[lms]
    packed = []

    def entries() -> Iterator[tuple[str, bytes]]:
        for given in (
            student_files.feedback(assignment, left_out)
            if feedback
            else student_files.notebooks(assignment, left_out, early)
        ):
            if own := entries_of(given):
                packed.append(given.standing.student)
                yield from own.items()
            else:
                left_out.add(given.standing.student, _NO_PLACE[lms])
        if not packed:
            raise UserError(f"The zip would be empty, so none was written.{left_out}")

    with whole_file(path) as file:
        write_zip(file, entries())
    return len(packed)


def _check_possible(assignment: Assignment, lms: str, feedback: bool) -> None:
    site = f"`fitgrade handout {assignment.name} --to site`"
    if lms != "moodle" and not feedback:
        api = f" or `fitgrade canvas handout {assignment.name}`" if lms == "canvas" else ""
        raise UserError(
            f"{lms.title()} takes a zip only in reply to submissions, with --feedback. To hand out "
            f"the notebooks, use {site}{api}."
        )
    if lms == "moodle" and assignment.settings.teams:
        raise UserError(
            "With group submission, Moodle reads a zip's numbers as those of groups, which its "
            f"worksheet does not give: a file could reach the wrong team. Use {site}."
        )
    if lms == "moodle":
        moodle.require_participants(assignment)


def _moodle(assignment: Assignment, given: StudentFiles) -> dict[str, bytes]:
    student = given.standing.student
    number = moodle.participant(student, assignment.name)
    if not (number and number.isdecimal()):
        return {}
    # Moodle goes by the number alone. The name is for people, and must hold no underscore.
    name = " ".join(words(f"{student.name} {student.id}"))[:80]
    folder = f"{name}_{number}_assignsubmission_file_"
    return {f"{folder}/{file}": content for file, content in given.files.items()}


def _canvas(assignment: Assignment, directory: Directory, given: StudentFiles) -> dict[str, bytes]:
    """Canvas shows the file under the name of the student's upload, so it must be a notebook."""
    name, claim = _as_downloaded(given.standing.grade, directory, "canvas")
    if not (claim.account and claim.serial and name.lower().endswith(".ipynb")):
        return {}
    text = "\n\n".join(map(as_markdown, comment_lines(given.standing)))
    file = f"feedback_{claim.account.split()[1]}_{claim.serial}_{assignment.name}.ipynb"
    return {file: notebook_json([markdown_cell(text)]).encode()}


def _brightspace(directory: Directory, given: StudentFiles) -> dict[str, bytes]:
    name, claim = _as_downloaded(given.standing.grade, directory, "brightspace")
    if not claim.account:
        return {}
    prefix = name.removesuffix(claim.filename) if claim.filename else f"{name}/"
    return {prefix + file: content for file, content in given.files.items()}


def _as_downloaded(grade: Grade, directory: Directory, lms: str) -> tuple[str, Claim]:
    """The name that the LMS gave to this student's own last upload."""
    own = [each.original for each in grade.attempts if each.original.student == grade.student.key]
    for name in own[-1].source.split("/") if own else ():
        claim = read_lms_name(name, directory)
        if claim and claim.account:
            # Work that was assigned by hand may have come from another student's account.
            is_theirs = claim.students in ((), (grade.student.key,))
            return (name, claim) if claim.account.startswith(lms) and is_theirs else ("", Claim())
    return "", Claim()
