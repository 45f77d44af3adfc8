"""The lines with which a grading run ends."""

import statistics
from collections.abc import Iterator

from fitgrade.terminal import counted, some
from grader.course import Assignment
from grader.policy.overview import Overview
from grader.term.edition_status import waiting_edit

MOST_LINES = 40
_WORDS = {
    "graded": "graded",
    "pending": "waiting for a person",
    "held": "held",
    "missing": "not handed in",
    "unreadable": "unreadable",
    "failed": "not graded",
    "excused": "excused",
}


def headline(assignment: Assignment, seen: Overview) -> str:
    counts = [f"{len(seen.statuses[s])} {word}" for s, word in _WORDS.items() if s in seen.statuses]
    median = (
        f" Median {statistics.median(seen.scores):g} of {seen.max_score:g}." if seen.scores else ""
    )
    return f"{assignment.name}: {', '.join(counts) or 'no students'}.{median}"


def attention(assignment: Assignment, seen: Overview) -> Iterator[str]:
    """What needs the instructor's eye, each with its next step."""
    name = assignment.name
    for submission in seen.unclaimed[:MOST_LINES]:
        yield f"Whose is {submission.source}? {submission.why_unclaimed}"
        yield f"    fitgrade assign {name} {submission.id} STUDENT"
    if len(seen.unclaimed) > MOST_LINES:
        yield f"… and more without an owner: `fitgrade assign {name}` lists them all."
    if seen.outsiders:
        yield f"Kept, but not among this assignment's students: {some(list(seen.outsiders))}"
    packages = {
        flag.detail: ids for flag, ids in seen.flags.items() if flag.kind == "missing_package"
    }
    if packages:
        needs = [f"{each} ({counted(len(ids), 'student')})" for each, ids in packages.items()]
        yield f"Imported but not installed here: {some(needs)}."
    others = [(flag, ids) for flag, ids in seen.flags.items() if flag.kind != "missing_package"]
    others.sort(key=lambda item: item[0].kind not in ("failed", "held", "unreadable"))
    for flag, ids in others[:MOST_LINES]:
        who = (
            f"{counted(len(ids), 'student')} ({some(ids)})"
            if flag.kind in ("no_time", "held")
            else some(ids)
        )
        yield f"{who}: {flag.kind.replace('_', ' ')}: {flag.detail}"
    if len(others) > MOST_LINES:
        yield f"… and {len(others) - MOST_LINES} more: see `fitgrade report {name}`."
    if seen.to_mark:
        yield f"{some(seen.to_mark)}: waiting for a person."
        yield f"    `fitgrade sheets {name}` lists the answers to mark; `fitgrade mark` marks one."
    if edit := waiting_edit(assignment):
        yield edit
    elif seen.stale:
        yield stale_warning(name, seen.stale)


def stale_warning(name: str, count: int) -> str:
    return (
        f"The marks of {counted(count, 'student')} predate today's solutions or settings. "
        f"`fitgrade regrade {name}` shows what would change."
    )
