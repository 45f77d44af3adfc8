"""Grading one submission inside Gradescope's container. What is printed, only staff see."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime

from fitgrade.lms.gradescope.container import ContainedAssignment, Container, Folders
from fitgrade.lms.gradescope.metadata import Metadata, read_metadata
from fitgrade.lms.gradescope.people import identify
from fitgrade.lms.gradescope.results import UNFINISHED, Results, Tally, results_json, tally
from fitgrade.lms.gradescope.uploads import read_upload
from fitgrade.terminal import counted, say
from generator.files import write_whole
from generator.language import translate
from generator.plain import Plain
from grader.course import Assignment
from grader.execution.model import Job
from grader.feedback import feedback_for
from grader.intake import Arrival
from grader.intake.choice import examine
from grader.intake.tree import Scanner
from grader.pipeline import EngineChoice, batch_imports, grade_stored
from grader.policy import Disclosure, Grade, Standing, released
from grader.policy.choices import guesses_in
from grader.policy.counting import may_lower
from grader.policy.decisions import Decisions
from grader.policy.receiving import store
from grader.policy.standing import uses_an_attempt
from grader.policy.uploads import objection
from grader.roster.accounts import AccountMatcher
from grader.roster.model import Student, id_key
from grader.term.bundle import open_bundle


def run(folders: Folders) -> None:
    metadata = read_metadata(folders.metadata)
    with _assignment(folders, metadata.due) as assignment:
        course, keeps_best = assignment.course, assignment.settings.counts == "best"
        before = _tally(metadata, keeps_best)
        visibility = "after_published" if assignment.settings.exam else "visible"
        results = Results(course.settings.language, before, visibility, due=metadata.due)
        _write(folders, results.unmarked(translate(UNFINISHED, results.language)))

        scanner = Scanner()
        with closing(scanner.shelf):
            arrival = read_upload(scanner.path(folders.submission), assignment)
        student = _student(assignment, metadata, arrival)
        if student is None:
            _write(folders, results.unmarked(_unknown(assignment, metadata)))
            return

        decisions = Decisions(assignment, "Gradescope")
        decisions.note_lms_deadline(student, metadata.due)
        standing = Standing.of(assignment, student)
        began = standing.sitting_began
        out_of = _out_of(assignment, metadata)
        results = replace(
            results,
            language=course.language(student),
            before=_tally(metadata, keeps_best, out_of, began),
            visibility=_visibility(standing),
            allowed=standing.attempts_allowed,
        )
        if reason := _refusal(standing, metadata, arrival, results):
            _write(folders, results.unmarked(reason, is_refused=True))
            return
        decisions.note_lms_guesses(student, results.before.guesses, metadata.created_at)
        standing = _grade(
            folders, assignment, metadata, replace(arrival, student=student.key), student
        )
        _write(folders, _results(standing, results))
        _tell_staff(assignment, standing.grade, metadata)


def _tally(
    metadata: Metadata, keeps_best: bool, out_of: float | None = None, began: datetime | None = None
) -> Tally:
    found = tally([e for e in metadata.earlier if not began or e.at >= began], keeps_best, out_of)
    known = metadata.guessed_before
    return found if known is None else replace(found, guesses=known)


def _out_of(assignment: Assignment, metadata: Metadata) -> float:
    """Gradescope's total, if it is an edition's. Another may include points given there."""
    editions = assignment.editions
    totals = [editions.max_score(number) for number in editions.history.handed_out]
    return next((each for each in totals if each == metadata.total_points), assignment.max_score)


def _visibility(standing: Standing) -> str:
    """Publishing on Gradescope releases an exam, but not to those whom a release here skips."""
    if standing.disclosed.feedback:
        return "visible"
    return "hidden" if released(standing.assignment).feedback else "after_published"


def _refusal(standing: Standing, metadata: Metadata, arrival: Arrival, results: Results) -> str:
    language = results.language
    if standing.attempts_left(results.before.used) == 0:
        return translate("NOT MARKED. You have no attempts left.", language)
    # The staff's test run is of an untouched handout.
    if metadata.accounts and (text := objection(standing.record, arrival)):
        say(f"{standing.student.id}: {text}")
        return translate("NOT MARKED. %(reason)s", language, reason=translate(text, language))
    return ""


def rehearse(folders: Folders) -> None:
    """While the image is built: load the solutions, and leave Matplotlib's list of fonts."""
    with _assignment(folders, None) as assignment:
        students = counted(len(assignment.students), "student")
        say(f"{assignment.name}: {students}, {assignment.max_score:g} points.")
        # The builder need not allow what the container will, and this cell is our own.
        with EngineChoice(isolation="none", jobs=1).open(preload=["matplotlib.pyplot"]) as engine:
            engine.run(Job({0: "import matplotlib.pyplot as plt\nplt.plot([0, 1])"}))


@contextmanager
def _assignment(folders: Folders, due: datetime | None) -> Iterator[Assignment]:
    container = Container(**json.loads((folders.source / "container.json").read_bytes()))
    with open_bundle(folders.source / "bundle.zip") as bundled:
        settings = bundled.settings.model_copy(update={"due": bundled.settings.due or due})
        yield ContainedAssignment(bundled.course, bundled.name, bundled.path, settings, container)


def _student(assignment: Assignment, metadata: Metadata, arrival: Arrival) -> Student | None:
    """The notebook's stamp chooses among a group, and stands alone only in the staff's test run."""
    stamp = examine(arrival.files[arrival.notebook]).stamp if arrival.notebook else None
    stamped = id_key(stamp.student) if stamp else None
    if not metadata.accounts:
        say("Gradescope names no submitter, so this is a test run, marked by the notebook's stamp.")
        return next((each for each in assignment.students if stamped in each.keys), None)
    members = []
    for account in metadata.accounts:
        student = identify(account, AccountMatcher(assignment.course.students))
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
    return next((each for each in members if stamped in each.keys), next(iter(members), None))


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
    folders: Folders, assignment: Assignment, metadata: Metadata, arrival: Arrival, student: Student
) -> Standing:
    arrival = replace(arrival, submitted_at=metadata.created_at)
    submissions = [store(assignment, arrival, metadata.created_at)]
    hidden, imports = (
        [*folders.private, assignment.course.root],
        batch_imports(assignment, submissions),
    )
    with EngineChoice(isolation="container", jobs=1).open(hidden, imports) as engine:
        for shortfall in engine.shortfalls:
            say(f"Sandbox: {shortfall}")
        # The student sees how long this takes.
        grade_stored(assignment, submissions, engine, searches=not assignment.settings.exam)
    return Standing.of(assignment, student)


def _results(standing: Standing, results: Results) -> Plain:
    attempt, language = standing.grade.attempts[-1], results.language
    if attempt.status == "unreadable":
        text = translate("We could not read what you handed in, so it has no mark.", language)
        return results.unmarked(f"{text} {translate(attempt.problem, language)}")
    if attempt.status != "graded":
        before = replace(results.before, used=results.before.used + uses_an_attempt(attempt))
        return replace(results, before=before).unmarked(translate(UNFINISHED, language))
    if attempt.after_release or attempt.set_aside:
        reason = translate(
            "NOT MARKED. This came after the solutions were released, or was done on data that "
            "were replaced. The course staff decide whether it counts.",
            language,
        )
        return results.unmarked(reason, is_refused=True)
    if results.visibility == "visible":
        results = replace(results, guesses=guesses_in(standing.record, attempt))
    # Gradescope itself withholds the feedback, as far as `visibility` tells it to.
    feedback = feedback_for(standing, attempt, Disclosure(True, standing.disclosed.solutions))
    return results.marked(feedback, may_lower(standing.assignment, attempt) and not attempt.holds)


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
    elif metadata.total_points not in (None, _out_of(assignment, metadata)):
        say(f"Gradescope's total is {metadata.total_points:g} points. Scores are not scaled to it.")


def _write(folders: Folders, results: Plain) -> None:
    write_whole(folders.results, results_json(results), "public")
