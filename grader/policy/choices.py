"""Choices over several attempts: once its mark could be seen, a choice is not tried again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from generator.language import translatable, translate
from grader.course.gradebook.facts import Guess, LmsGuess
from grader.marking.model import Hold, Mark
from grader.policy.disclosure import was_released_between
from grader.policy.model import Attempt, Work
from grader.policy.record import Record
from grader.policy.timing import finished_by

FIRST_COUNTS = translatable(
    "An earlier attempt gave `%(choice)s` here, and you could see its mark. That choice counts, "
    "whatever is given later."
)
NO_SECOND_TRY = translatable(
    "An earlier attempt gave `%(choice)s` here, which did not follow from values that we had "
    "accepted. You could see that mark, so another try earns nothing."
)


def with_earlier_choices(
    record: Record, attempt: Attempt, attempts: Sequence[Attempt], ruled: Sequence[Attempt]
) -> Attempt:
    """The attempt, with its choices marked by what its student could already see.

    ``ruled`` are those of ``attempts`` that came before it, with this rule applied.
    """
    if not (any(m.choice for m in attempt.assessment.marks) and knew_the_rule(record, attempt)):
        return attempt
    language = record.assignment.course.language(record.student)
    seen = list(_seen(record, attempt, attempts, ruled))
    marks: dict[str, Mark] = {}
    holds = attempt.assessment.holds
    for mark in attempt.assessment.marks:
        earlier = {
            _as_of_today(guess, mark): doubts
            for guess, doubts in seen
            if (guess.answer, guess.question) == (mark.key, mark.question)
        }
        if mark.overridden:
            marks[mark.key] = mark
        elif binding := _binding(mark, list(earlier)):
            marks[mark.key] = _overruled(mark, binding, language)
            # If the first choice may have been lost through us, so may this one.
            holds += earlier[binding] if binding.credit < 1 else ()
        else:
            marks[mark.key] = _discreet(mark, marks, language)
    assessment = replace(attempt.assessment, marks=tuple(marks.values()), holds=holds)
    return replace(attempt, assessment=assessment)


def knew_the_rule(record: Record, attempt: Attempt) -> bool:
    """Handouts from before editions were kept do not state it, but the site has done since."""
    history, original = record.assignment.editions.history, attempt.original
    if attempt.edition not in history.guessed:
        return True
    return bool(original.upload) and original.received_at >= history.made_at[attempt.edition]


def guesses_in(record: Record, attempt: Attempt) -> list[Guess]:
    """The choices that bind later attempts, once this one's marks can be seen."""
    marks = attempt.assessment.marks if knew_the_rule(record, attempt) else ()
    return [
        Guess(
            answer=mark.key,
            question=mark.question,
            choice=mark.choice,
            credit=(mark.points or 0) / mark.max_points,
            is_true=mark.choice == str(mark.expected),
        )
        for mark in marks
        if mark.choice and mark.max_points
    ]


def _binding(mark: Mark, earlier: Sequence[Guess]) -> Guess | None:
    """The earlier choice that counts in place of this one, if any does."""
    same = [each for each in earlier if each.choice == mark.choice]
    if not mark.statistics:
        # A choice that was marked while nothing could be seen may be kept.
        return earlier[0] if earlier and not same else None
    lost = next((each for each in earlier if each.credit < 1), None)
    if lost is None or any(each.credit == 1 for each in same):
        return None
    # Kept as it was, it earns only if it is true: not by a statistic that was moved to fit it.
    is_kept = lost.choice == mark.choice and (lost.is_true or mark.points != mark.max_points)
    return None if is_kept else lost


def _overruled(mark: Mark, guess: Guess, language: str) -> Mark:
    """It reads the same whether the new choice is right or not, and is no guess itself."""
    text = NO_SECOND_TRY if mark.statistics else FIRST_COUNTS
    return replace(
        mark,
        verdict="correct" if guess.credit == 1 else "wrong",
        points=round(guess.credit * mark.max_points, 6),
        diagnosis=translate(text, language, choice=guess.choice),
        submitted=guess.choice,
        mistake=None,
        slip=None,
        choice="",
    )


def _discreet(mark: Mark, before: dict[str, Mark], language: str) -> Mark:
    """A conclusion from wrong values is ``carried`` even if it is true, which is not to be told."""
    statistics = filter(None, (before.get(f"{mark.exercise}.{name}") for name in mark.statistics))
    astray = [each for each in statistics if each.verdict in ("carried", "mistake") or each.slip]
    if not astray or mark.verdict not in ("correct", "carried"):
        return mark
    names = ", ".join(f"`{each.name}`" for each in astray)
    text = translate("Right, given your %(names)s.", language, names=names)
    return replace(mark, verdict="carried", diagnosis=text)


def _as_of_today(guess: Guess, mark: Mark) -> Guess:
    """An LMS's record of a guess is not regraded when the right choice changes."""
    is_true = guess.choice == str(mark.expected)
    changes = {"is_true": is_true, "credit": float(is_true)}
    return guess if is_true == guess.is_true else guess.model_copy(update=changes)


def _seen(
    record: Record, attempt: Attempt, attempts: Sequence[Attempt], ruled: Sequence[Attempt]
) -> Iterator[tuple[Guess, tuple[Hold, ...]]]:
    """The guesses whose marks could be seen before this attempt, each with the holds on it."""
    for entry in record.entries.of(LmsGuess):
        if entry.fact.shown_by <= attempt.came_at:
            yield entry.fact.guess, ()
    results, until = record.assignment.course.gradebook.results, finished_by(attempt)
    for earlier in ruled:
        if _is_withheld(earlier, attempts) or _is_make_up_between(record, earlier, attempt):
            continue
        marked_at = results.choices_marked(earlier.original.id, earlier.submission.id)
        for guess in guesses_in(record, earlier):
            since = marked_at.get((guess.answer, guess.choice))
            if since and since < until and _was_shown(record, attempt, since, until):
                holds = (each for each in earlier.holds if guess.answer in each.answers)
                yield guess, tuple(replace(each, answers=(guess.answer,)) for each in holds)


def _was_shown(record: Record, later: Attempt, since: datetime, until: datetime) -> bool:
    is_exam = later.original.in_exam or record.assignment.settings.exam
    return not is_exam or was_released_between(record, since, until)


def _is_withheld(attempt: Attempt, attempts: Sequence[Attempt]) -> bool:
    """The marks of someone else's notebook are shown only while there is no other work."""
    if attempt.work != Work.NOT_THEIRS:
        return False
    others = (a for a in attempts if a.original.received_at <= attempt.original.received_at)
    return attempt.original.upload == "refused" or any(a.is_own_work for a in others)


def _is_make_up_between(record: Record, earlier: Attempt, later: Attempt) -> bool:
    return bool(record.make_up and earlier.came_at < record.make_up.at <= later.came_at)
