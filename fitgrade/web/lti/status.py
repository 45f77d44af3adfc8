"""What staff need to know of the link with the LMS."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from fitgrade.lms.scores import score_text
from grader.course import Course
from grader.course.gradebook.lti.accounts import LmsAccount, LmsAccounts
from grader.course.gradebook.lti.columns import LmsColumns
from grader.course.gradebook.lti.contexts import Context, Contexts
from grader.course.gradebook.lti.scores import LmsScores


@dataclass(frozen=True)
class Trouble:
    what: str
    who: list[str]


@dataclass(frozen=True)
class Status:
    contexts: list[Context]
    scores: dict[str, Counter[str]]
    """How many are sent, waiting and refused, for each assignment that has a column."""
    without_column: list[str]
    stuck: list[Trouble]
    """Scores that the LMS has not taken, or that it holds and should not."""
    unlinked: list[Trouble]
    mistaken: list[str]
    """A notice on each teacher who was taken for a student."""


def status_of(course: Course) -> Status:
    database = course.gradebook.database
    contexts, accounts = Contexts(database).bound(), LmsAccounts(database).all()
    scores: dict[str, Counter[str]] = {n: Counter() for n in LmsColumns(database).assignments()}
    stuck: defaultdict[str, list[str]] = defaultdict(list)
    for cell in LmsScores(database).cells():
        name, state, problem = cell.assignment, cell.state, cell.problem
        if state is None:
            continue
        student = course.students_by_key.get(cell.student or "")
        who = student.id if student else cell.label
        scores.setdefault(name, Counter())[state] += 1
        if state == "withheld" and cell.held is not None:
            held = f"{who} ({score_text(cell.held)})"
            stuck[f"{name}: the LMS keeps an earlier score, but {problem}"].append(held)
        elif state != "withheld" and problem:
            stuck[f"{name}, {state}: {problem}"].append(who)
    return Status(
        contexts=contexts,
        scores=scores,
        without_column=[name for name in course.assignment_names() if name not in scores],
        stuck=[Trouble(each.problem, [each.title]) for each in contexts if each.problem]
        + [Trouble(what, who) for what, who in stuck.items()],
        unlinked=_unlinked(course, accounts) if contexts else [],
        mistaken=list(_mistaken(course, accounts)),
    )


def _unlinked(course: Course, accounts: list[LmsAccount]) -> list[Trouble]:
    troubles = [
        Trouble(f"Account {each.id} is not linked: {each.doubt}", [each.label])
        for each in accounts
        if not (each.student or each.role)
    ]
    keys = {each.student for each in accounts}
    if lacking := [each.id for each in course.students if each.active and each.key not in keys]:
        troubles.append(Trouble("No account is linked yet, so no scores go to the LMS", lacking))
    return troubles


def _mistaken(course: Course, accounts: list[LmsAccount]) -> Iterator[str]:
    linked = {(each.context, each.student) for each in accounts}
    for account in accounts:
        student = course.students_by_key.get(account.taken_for or "")
        if student is None or (account.context, student.key) in linked:
            continue
        told = (
            f"{account.label} is a teacher in Moodle, and was taken for the student {student.id}."
        )
        if student.active:
            yield (
                f"{told} No scores go to that account now. If {student.id} is no student, set "
                "`active` to no in roster.csv. If this teacher is also that student, run "
                f"`fitgrade lti link {account.id} {student.id}`."
            )
        else:
            yield (
                f"{told} That row of roster.csv is now inactive. To end this notice, delete the "
                f"row, or run `fitgrade lti role {account.id} auto`."
            )
