"""Every attempt in Canvas, with its time, into the gradebook."""

import re
from dataclasses import replace

from fitgrade.lms.canvas.api import RemoteAssignment, Submission, Version
from fitgrade.lms.canvas.grants import take_on
from fitgrade.lms.canvas.run import Run, by_student
from grader.course import Assignment
from grader.course.generation import require_handed_out
from grader.formats.zips import zip_bytes
from grader.intake import Arrival, from_upload, problems
from grader.intake.bundles import CANVAS_RENAMING
from grader.intake.tree import NOTEBOOK_SUFFIX
from grader.policy.receiving import receive
from grader.roster import Student


def pull(assignment: Assignment, remote: RemoteAssignment, run: Run) -> None:
    """Each attempt is stored as it comes, and none is downloaded twice."""
    require_handed_out(assignment)
    listed = by_student(assignment, remote.submissions(), run)
    take_on(assignment, listed, run, excusals=True)
    stored = assignment.course.gradebook.submissions.all(assignment.name)
    known = {(each.student, each.submitted_at) for each in stored}
    sources = {each.source for each in stored}  # staff may have given one to another student
    for key, submission in listed.items():
        student = assignment.course.students_by_key[key]
        for version in _attempts(submission):
            source = (
                f"Canvas {remote.facts.id}, user {submission.user_id}, attempt {version.attempt}"
            )
            if source in sources or (key, version.submitted_at) in known:
                run.unchanged += 1
                continue
            with run.attending(student):
                if not run.dry:
                    arrival = replace(
                        _download(assignment, remote, student, version),
                        source=source,
                        submitted_at=version.submitted_at,
                        late=version.late,
                        order=(version.attempt or 0,),
                    )
                    receive(assignment, [arrival])
                run.done.append(f"{student.id} (attempt {version.attempt})")


def _attempts(submission: Submission) -> list[Version]:
    versions = [*submission.submission_history, submission]
    return list({each.attempt: each for each in versions if each.submitted_at}.values())


def _download(
    assignment: Assignment, remote: RemoteAssignment, student: Student, version: Version
) -> Arrival:
    sizes = [each.size or 0 for each in version.attachments]
    if not sizes:
        return Arrival("", student.key, None, problem=problems.NO_NOTEBOOK)
    if max(sizes) > problems.MAX_FILE_BYTES:
        return Arrival("", student.key, None, problem=problems.FILE_TOO_LARGE)
    if sum(sizes) > problems.MAX_SUBMISSION_BYTES or len(sizes) > problems.MAX_SUBMISSION_FILES:
        return Arrival("", student.key, None, problem=problems.SUBMISSION_TOO_LARGE)
    files = {}
    for attachment in version.attachments:
        name = re.sub(r"[/\\\0]", "_", attachment.display_name)
        while name in files:
            name = f"_{name}"
        files[name] = remote.download(attachment)
    if len(files) == 1:
        return from_upload(*files.popitem(), student, assignment.name, assignment.editions.parts())
    # Canvas turns a second upload of helper.py into helper-1.py, which cannot be imported.
    originals = {
        CANVAS_RENAMING.sub("", name): content
        for name, content in files.items()
        if not (NOTEBOOK_SUFFIX.search(name) or name.lower().endswith(".zip"))
    }
    return from_upload(
        "attempt.zip",
        zip_bytes(originals | files),
        student,
        assignment.name,
        assignment.editions.parts(),
    )
