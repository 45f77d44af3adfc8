"""What staff should know about one student's grade."""

from collections.abc import Iterator, Sequence

from grader.course.gradebook.facts import LmsTime, Total
from grader.marking.model import Flag
from grader.policy.holding import advice_on
from grader.policy.model import Attempt, Grade
from grader.policy.record import Record
from grader.policy.setting_aside import REASONS
from grader.policy.timing import penalty


def flags_on(record: Record, grade: Grade, rival: Attempt | None) -> Iterator[Flag]:
    for hold in grade.holds:
        yield Flag("held", advice_on(hold, record.assignment.name))
    for attempt in grade.attempts:
        yield from _on_attempt(record, attempt, grade.counted)
    if grade.counted:
        yield from grade.counted.assessment.flags
        yield from _on_order(record, grade.attempts, grade.counted, rival)
        yield from _on_edition(record, grade.counted)
        yield from _on_time(record, grade.awaited or grade.counted)
        yield from _on_unseen_work(record, grade.attempts)
    yield from _on_total(record, grade.attempts, grade.max_score)


def _on_attempt(record: Record, attempt: Attempt, counted: Attempt | None) -> Iterator[Flag]:
    assignment = record.assignment
    if attempt.status == "unreadable" and (not counted or attempt.number >= counted.number):
        yield Flag("unreadable", f"{attempt.original.source}: {attempt.problem}")
    elif attempt is counted and attempt.status == "failed":
        yield Flag("failed", attempt.problem)
    elif attempt is counted and attempt.status == "waiting":
        yield Flag("waiting", f"not graded yet: run `fitgrade grade {assignment.name}`")
    if attempt.set_aside and attempt.set_aside != "not_chosen":
        yield Flag("set_aside", f"attempt {attempt.number} {REASONS[attempt.set_aside]}")
    yield from (flag for flag in attempt.assessment.flags if flag.kind == "not_theirs")
    for submission in sorted({attempt.original.id, attempt.submission.id}):
        yield from assignment.course.gradebook.results.evidence(submission)


def _on_order(
    record: Record, attempts: Sequence[Attempt], counted: Attempt, rival: Attempt | None
) -> Iterator[Flag]:
    advice = f"`fitgrade choose {record.assignment.name} {record.student.id} N`"
    work = counted.original
    higher = [
        each
        for each in attempts
        if each.share > counted.share and not each.set_aside and each.original.source != work.source
    ]
    if rival:
        both = " and ".join(
            f"{each.number} ({each.original.source}, {each.score:g} points)"
            for each in sorted((counted, rival), key=lambda each: each.number)
        )
        yield Flag("order", f"nothing shows which of attempts {both} is the last. Say so: {advice}")
    elif higher and counted.status == "graded" and not (work.submitted_at or work.serial > 0):
        yield Flag(
            "order",
            f"attempt {counted.number} ({work.source}) has no time, is taken to be the last, and "
            f"scores less than attempt {higher[-1].number}. If it is older: {advice}",
        )


def _on_edition(record: Record, counted: Attempt) -> Iterator[Flag]:
    """On work from an earlier notebook, which came when there was one that asks for more."""
    editions, newest = record.assignment.editions, record.edition
    if counted.graded and counted.edition < newest:
        asked = sum(len(each.points) for each in editions.terms(newest))
        was_out = counted.came_at > editions.history.made_at[newest]
        if was_out and len(counted.assessment.marks) < asked:
            yield Flag(
                "earlier_edition",
                f"marked out of {counted.assessment.max_score:g} on the notebook of edition "
                f"{counted.edition}; their newest, of edition {newest}, has "
                f"{editions.max_score(newest):g} points",
            )


def _on_time(record: Record, attempt: Attempt) -> Iterator[Flag]:
    work = attempt.original
    if attempt.days_late is None:
        yield Flag("late", "the LMS says late, but not how late: see `fitgrade handed-in`")
    # Canvas numbers its uploads, and names those that are late.
    is_untimed = attempt.submitted_at is None and work.serial <= 0 and attempt.is_own_work
    if is_untimed and penalty(record, work.received_at):
        advice = "`fitgrade handed-in` gives one, and so does Moodle's worksheet"
        yield Flag("no_time", f"graded after the deadline, and taken as on time. {advice}")
    if attempt.after_release:
        advice = "accept it with `fitgrade choose`, `handed-in` or `extend`, or set a total"
        yield Flag("after_release", f"{REASONS['after_release']}: {advice}")


def _on_unseen_work(record: Record, attempts: Sequence[Attempt]) -> Iterator[Flag]:
    told = max((entry.fact.moment for entry in record.own.of(LmsTime)), default=None)
    if told and all(each.came_at < told for each in attempts) and penalty(record, told):
        advice = "Grade a new download; if it holds the same file, see `fitgrade handed-in`"
        yield Flag("no_time", f"Moodle has a later, late hand-in, with no file here. {advice}")


def _on_total(record: Record, attempts: Sequence[Attempt], max_score: float) -> Iterator[Flag]:
    entry = record.own.last(Total)
    if entry is None or entry.fact.score is None:
        return
    if any(each.original.received_at > entry.at and not each.set_aside for each in attempts):
        yield Flag("doubtful_total", "work came in after the total was set by hand, which holds")
    if entry.fact.score > max_score:
        yield Flag("doubtful_total", f"the total set by hand is above today's {max_score:g} points")
