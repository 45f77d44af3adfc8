"""Which of the attempts that may count does, and whether that is final."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.course import Assignment
from grader.policy.model import Attempt, SetAside, Status, Work
from grader.policy.timing import is_surely_newer, seems_older


@dataclass(frozen=True)
class Count:
    status: Status
    counted: Attempt | None = None
    awaited: Attempt | None = None
    """What a person must mark, time, accept or settle before it is final."""
    rival: Attempt | None = None
    """An attempt that scores less, but may be the last. A person must choose."""


def count(assignment: Assignment, attempts: Sequence[Attempt]) -> Count:
    """The highest share counts, of the attempts that no later one has replaced."""
    eligible = [each for each in attempts if not each.set_aside]
    readable = [each for each in eligible if each.work != Work.UNREADABLE]
    if not readable:
        return Count("unreadable", eligible[-1]) if eligible else Count("missing")
    replacing = [each for each in readable if may_lower(assignment, each)]
    contenders = [a for a in readable if not any(_is_newer(b, a) for b in replacing)]
    if unmarked := [each for each in contenders if each.status != "graded"]:
        return Count("failed", unmarked[-1])
    best = max(contenders, key=lambda a: (a.share, not _handicap(assignment, a), a.number))
    could_win = [a for a in contenders if _is_undecided(assignment, a) and _ceiling(a) > best.share]
    awaited = best if _is_undecided(assignment, best) else next(reversed(could_win), None)
    lower = (a for a in contenders if a.share < best.share and may_lower(assignment, a))
    rival = next((each for each in lower if _may_be_newer(each, best)), None)
    if awaited and awaited.holds:
        return Count("held", best, awaited, rival)
    return Count("pending" if awaited or rival else "graded", best, awaited, rival)


def may_lower(assignment: Assignment, attempt: Attempt) -> bool:
    """Whether this attempt counts in place of earlier work even if it scores less."""
    is_fit = attempt.work == Work.ANSWERS and not _handicap(assignment, attempt)
    return assignment.settings.counts == "last" and is_fit


def why_passed_over(assignment: Assignment, attempt: Attempt, found: Count) -> SetAside | None:
    """Why an attempt that came later than the one that counts does not, under ``last``."""
    is_later = found.counted is not None and attempt.number > found.counted.number
    is_settled = found.status == "graded" and attempt.work == Work.ANSWERS
    if assignment.settings.counts != "last" or not (is_later and is_settled):
        return None
    return _handicap(assignment, attempt) or "older_file"


def _handicap(assignment: Assignment, attempt: Attempt) -> SetAside | None:
    """What costs an attempt points that its answers have not lost."""
    if attempt.penalty or _is_late_by_unknown(assignment, attempt):
        return "late"
    if attempt.original.upload and attempt.original.late:
        return "was_late"  # the site promised that it would count only if it scored more
    if attempt.assessment.has("lacks_part"):
        return "lacks_part"
    return "other_data" if attempt.assessment.has("other_data") else None


def _is_newer(one: Attempt, other: Attempt) -> bool:
    return one.number > other.number and is_surely_newer(one.original, other.original)


def _may_be_newer(one: Attempt, other: Attempt) -> bool:
    return not _is_newer(other, one) and seems_older(other.original, one.original)


def _is_late_by_unknown(assignment: Assignment, attempt: Attempt) -> bool:
    return attempt.days_late is None and assignment.settings.late.per_day > 0


def _is_undecided(assignment: Assignment, attempt: Attempt) -> bool:
    is_open = attempt.assessment.waits_for_a_person or attempt.holds or attempt.after_release
    return bool(is_open) or _is_late_by_unknown(assignment, attempt)


def _ceiling(attempt: Attempt) -> float:
    doubted = {key for hold in attempt.holds for key in hold.answers}
    marks = (m for m in attempt.assessment.marks if m.points is None or m.key in doubted)
    open_points = sum(mark.max_points - (mark.points or 0) for mark in marks)
    return attempt.share + open_points * (1 - attempt.penalty) / (attempt.assessment.max_score or 1)
