"""What staff need to know of the link with the LMS."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from fitgrade.lms.scores import score_text
from fitgrade.web.lti.contexts import Context, bound_contexts
from fitgrade.web.lti.outbox import CELLS
from grader.course import Course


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


def status_of(course: Course) -> Status:
    database = course.gradebook.database
    contexts = bound_contexts(database)
    names = [name for (name,) in database.execute("SELECT assignment FROM lti_columns ORDER BY 1")]
    scores: dict[str, Counter[str]] = {name: Counter() for name in names}
    stuck: defaultdict[str, list[str]] = defaultdict(list)
    for cell in database.execute(f"{CELLS} WHERE state IS NOT NULL ORDER BY k.id, a.id").fetchall():
        name, state, problem = cell["assignment"], cell["state"], cell["problem"]
        student = course.students_by_key.get(cell["student"] or "")
        who = student.id if student else cell["label"]
        scores.setdefault(name, Counter())[state] += 1
        if state == "withheld" and cell["held"] is not None:
            held = f"{who} ({score_text(cell['held'])})"
            stuck[f"{name}: the LMS keeps an earlier score, but {problem}"].append(held)
        elif state != "withheld" and problem:
            stuck[f"{name}, {state}: {problem}"].append(who)
    return Status(
        contexts=contexts,
        scores=scores,
        without_column=[name for name in course.assignment_names() if name not in scores],
        stuck=[Trouble(each.problem, [each.title]) for each in contexts if each.problem]
        + [Trouble(what, who) for what, who in stuck.items()],
        unlinked=_unlinked(course) if contexts else [],
    )


def _unlinked(course: Course) -> list[Trouble]:
    accounts = course.gradebook.database.execute("SELECT * FROM lti_accounts").fetchall()
    troubles = [
        Trouble(f"Account {each['id']} is not linked: {each['doubt']}", [each["label"]])
        for each in accounts
        if each["student"] is None
    ]
    keys = {each["student"] for each in accounts}
    if lacking := [each.id for each in course.students if each.active and each.key not in keys]:
        troubles.append(Trouble("No account is linked yet, so no scores go to the LMS", lacking))
    return troubles
