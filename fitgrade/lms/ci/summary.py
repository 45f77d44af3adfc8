"""A job's summary, in Markdown."""

import re
from collections.abc import Iterable, Iterator, Mapping

from grader.course import Course
from grader.policy import Grade

MOST_BYTES = 1_000_000
"""GitHub drops a summary of over 1 MiB."""
_LONGEST_CELL = 300
_CUT = "\n\nCut short here. The job's files have everything.\n"


def as_text(text: str) -> str:
    """As code, since Markdown makes links of addresses, @names and #numbers even when escaped."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if len(line) > _LONGEST_CELL:
        line = f"{line[:_LONGEST_CELL]}…"
    # Renderers disagree on how a bar is escaped in a table's code, so none is left.
    line = line.replace("|", "¦")
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if line else ""


def summary_lines(
    course: Course,
    headline: str,
    grades: Iterable[Grade],
    unfetched: Mapping[str, str],
    notes: Iterable[str],
) -> Iterator[str]:
    yield f"## {as_text(headline)}\n"
    for student, problem in unfetched.items():
        yield f"- Not fetched: {as_text(student)} {as_text(problem)}"
    yield from (f"- {as_text(note)}" for note in notes)
    yield "\n| Id | Name | Status | Score | Out of | Days late | Handed in | From |"
    yield "|---|---|---|--:|--:|--:|---|---|"
    for grade in grades:
        attempt, score = grade.counted, grade.score_so_far
        is_unfetched = grade.student.id in unfetched and not attempt
        cells = [
            as_text(grade.student.id),
            as_text(grade.student.name),
            "not fetched" if is_unfetched else grade.status,
            "" if score is None else f"{score:g}",
            f"{grade.max_score:g}",
            str(attempt.days_late or "") if attempt else "",
            course.clock(attempt.submitted_at) if attempt and attempt.submitted_at else "",
            as_text(attempt.original.source) if attempt else "",
        ]
        yield f"| {' | '.join(cells)} |"
    yield ""


def within_limit(lines: Iterable[str]) -> str:
    kept: list[str] = []
    room = MOST_BYTES - len(_CUT)
    for line in lines:
        room -= len(line.encode()) + 1
        if room < 0:
            return "\n".join(kept) + _CUT
        kept.append(line)
    return "\n".join(kept) + "\n"
