"""Grading one submission inside Gradescope's container. What is printed, only staff see."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime

from fitgrade.cli.console import counted, say
from fitgrade.lms.gradescope.container import ContainedAssignment, Container, Layout
from fitgrade.lms.gradescope.metadata import Metadata, read_metadata
from fitgrade.lms.gradescope.people import identify
from fitgrade.lms.gradescope.results import UNFINISHED, Report, results_json, standing
from fitgrade.lms.gradescope.uploads import read_upload
from generator.files import write_whole
from generator.language import translate
from generator.plain import Plain
from grader.course import Assignment
from grader.execution.model import Job
from grader.feedback import Disclosure, disclosure, feedback_for
from grader.intake import Arrival
from grader.intake.choice import examine
from grader.intake.tree import Scanner
from grader.pipeline import EngineChoice, batch_imports, grade_stored
from grader.policy import Grade, grade_of
from grader.policy.decisions import Decisions
from grader.policy.receiving import store
from grader.roster.model import Student, id_key
from grader.term.bundle import open_bundle


def run(layout: Layout) -> None:
    metadata = read_metadata(layout.metadata)
    with _assignment(layout, metadata.due) as assignment:
        course, settings = assignment.course, assignment.settings
        report = Report(
            course.settings.language,
            standing(metadata.earlier, settings.counts == "best"),
            is_withheld=not disclosure(assignment).feedback,
            allowed=None if settings.exam else settings.attempts,
            due=metadata.due,
        )
        _write(layout, report.unmarked(translate(UNFINISHED, report.language)))
        scanner = Scanner()
        with closing(scanner.shelf):
            arrival = read_upload(scanner.path(layout.submission), assignment.name)
        student = _student(assignment, metadata, arrival)
        if student is None:
            _write(layout, report.unmarked(_unknown(assignment, metadata)))
            return
        report = replace(report, language=course.language(student))
        if report.allowed and report.before.used >= report.allowed:
            reason = translate("NOT MARKED. You have no attempts left.", report.language)
            _write(layout, report.unmarked(reason, is_refused=True))
            return
        grade = _grade(layout, assignment, metadata, replace(arrival, student=student.key), student)
        _write(layout, _results(assignment, grade, report))
        _tell_staff(assignment, grade, metadata)


def rehearse(layout: Layout) -> None:
    """While the image is built: load the solutions, and leave Matplotlib's list of fonts."""
    with _assignment(layout, None) as assignment:
        students = counted(len(assignment.students), "student")
        say(f"{assignment.name}: {students}, {assignment.max_score:g} points.")
        # The builder need not allow what the container will, and this cell is our own.
        with EngineChoice(isolation="none", jobs=1).open(preload=["matplotlib.pyplot"]) as engine:
            engine.run(Job({0: "import matplotlib.pyplot as plt\nplt.plot([0, 1])"}))


@contextmanager
def _assignment(layout: Layout, due: datetime | None) -> Iterator[Assignment]:
    container = Container(**json.loads((layout.source / "container.json").read_bytes()))
    with open_bundle(layout.source / "bundle.zip") as bundled:
        settings = bundled.settings.model_copy(update={"due": bundled.settings.due or due})
        yield ContainedAssignment(bundled.course, bundled.name, bundled.path, settings, container)


def _student(assignment: Assignment, metadata: Metadata, arrival: Arrival) -> Student | None:
    """The notebook's stamp chooses among a group, and stands alone only in the staff's test run."""
    stamp = examine(arrival.files[arrival.notebook]).stamp if arrival.notebook else None
    stamped = id_key(stamp.student) if stamp else None
    if not metadata.accounts:
        say("Gradescope names no submitter, so this is a test run, marked by the notebook's stamp.")
        return next((each for each in assignment.students if each.key == stamped), None)
    members = []
    for account in metadata.accounts:
        student = identify(account, assignment.course.students)
        if student and student in assignment.students:
            members.append(student)
        else:
            say(
                f"{account} is not exactly one of this assignment's students. Mend the roster here "
                "or on Gradescope, generate, upload a new autograder and regrade."
            )
    handouts = assignment.course.gradebook.handouts
    if len({handouts.current(assignment.name, each.key) for each in members}) > 1:
        say("The members of this group have different data. Gradescope gives them all one score.")
    return next((each for each in members if each.key == stamped), next(iter(members), None))


def _unknown(assignment: Assignment, metadata: Metadata) -> str:
    language = assignment.course.settings.language
    if not metadata.accounts:
        return (
            "NOT MARKED. A test run names no student. Upload a notebook from "
            f"release/{assignment.name}/, whose first cell says whose data it holds."
        )
    return translate(
        "NOT MARKED. We could not match %(account)s to one student of this assignment, so we do "
        "not know which data are yours. Please tell the course staff, who can have this "
        "submission graded again.",
        language,
        account=", ".join(each.email or each.sid or each.name for each in metadata.accounts),
    )


def _grade(
    layout: Layout, assignment: Assignment, metadata: Metadata, arrival: Arrival, student: Student
) -> Grade:
    extend_to(assignment, student, metadata.due)
    arrival = replace(arrival, submitted_at=metadata.created_at)
    submissions = [store(assignment, arrival, metadata.created_at)]
    hidden, imports = (
        [*layout.private, assignment.course.root],
        batch_imports(assignment, submissions),
    )
    with EngineChoice(isolation="container", jobs=1).open(hidden, imports) as engine:
        for shortfall in engine.shortfalls:
            say(f"Sandbox: {shortfall}")
        grade_stored(assignment, submissions, engine)
    return grade_of(assignment, student)


def extend_to(assignment: Assignment, student: Student, due: datetime | None) -> None:
    """The deadline that Gradescope showed a student holds, if it is later than ours."""
    own = grade_of(assignment, student).due
    if due and own and due > own:
        Decisions(assignment, "Gradescope", "the due date there").extend(student, due)


def _results(assignment: Assignment, grade: Grade, report: Report) -> Plain:
    attempt, language = grade.attempts[-1], report.language
    if attempt.status == "unreadable":
        text = translate("We could not read what you handed in, so it has no mark.", language)
        return report.unmarked(f"{text} {translate(attempt.problem, language)}")
    if attempt.status != "graded":
        return report.unmarked(translate(UNFINISHED, language))
    if attempt.after_release or attempt.set_aside:
        reason = translate(
            "NOT MARKED. This came after the solutions were released, or was done on data that "
            "were replaced. The course staff decide whether it counts.",
            language,
        )
        return report.unmarked(reason, is_refused=True)
    # With time left, a student could hand the expected values back in.
    shown = Disclosure(True, disclosure(assignment).solutions and not grade.open_until)
    feedback = feedback_for(assignment, grade, attempt, shown)
    return report.marked(feedback, assignment.settings.counts == "best")


def _tell_staff(assignment: Assignment, grade: Grade, metadata: Metadata) -> None:
    attempt, limits = grade.attempts[-1], assignment.limits
    say(f"{grade.student.id}: {grade.status}, {attempt.score:g} of {grade.max_score:g}.")
    for flag in grade.flags:
        say(f"{flag.kind.replace('_', ' ')}: {flag.detail}")
    if any(flag.kind == "stopped" for flag in grade.flags):
        say(
            f"A notebook has {limits.memory_mb} MB and {limits.notebook_seconds:g} s here. For "
            "more, see `fitgrade gradescope --help`."
        )
    by_hand = sum(mark.max_points for mark in grade.marks if mark.points is None)
    if by_hand:
        say(f"{by_hand:g} points wait for a person, and are not in the score.")
    elif metadata.total_points not in (None, grade.max_score):
        say(f"Gradescope's total is {metadata.total_points:g} points. Scores are not scaled to it.")


def _write(layout: Layout, results: Plain) -> None:
    write_whole(layout.results, results_json(results))
    layout.results.chmod(0o644)
