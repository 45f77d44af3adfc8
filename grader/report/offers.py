"""Finding the mistakes that give a group's wrong values, each on its own student's data."""

import inspect
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from generator.errors import UserError
from generator.evaluation import Evaluation
from generator.exercise import Exercise
from generator.kinds import kind_of
from generator.kinds.base import Kind, MalformedError
from generator.kinds.numeric import Number, Numeric
from generator.nodes import Answer
from grader.course import Assignment
from grader.course.gradebook.submissions import Submission
from grader.course.papers import tasks_of
from grader.limits import exempt, optional
from grader.report.candidates import Candidate, candidates
from grader.report.model import Pattern
from grader.report.patterns import FEWEST
from grader.report.responses import Slipped
from grader.roster.model import Student

MOST_SEARCHES = 3
"""For one group. Each tries the candidates on the data of one student who is still unexplained."""
BYSTANDERS = 10
"""How many other students' data a mistake must also run on."""
EXACT = 0.01
"""In tolerances. Of hundreds of candidates, one often comes within a whole tolerance by chance."""


@dataclass(frozen=True, eq=False)
class _Case:
    student: str
    truth: Evaluation
    kind: Kind
    values: Sequence[Any]
    """What they gave. A function is called at several points of a notebook."""


def exercise_asking(assignment: Assignment, key: str) -> tuple[Exercise, Answer] | None:
    asked = ((each, answer) for each in assignment.exercises for answer in each.asked)
    return next(((each, a) for each, a in asked if f"{each.id}.{a.name}" == key), None)


def explanations(
    assignment: Assignment,
    key: str,
    kind: str,
    members: Sequence[Slipped],
    patterns: Sequence[Pattern],
) -> list[tuple[Candidate, tuple[str, ...]]]:
    """Mistakes that marking would find, each with its students' ids. Call it under limits."""
    if not (asking := exercise_asking(assignment, key)):
        return []
    exercise, answer = asking
    with exempt():
        left = [case for each in members for case in _case(assignment, exercise, answer, each)]
        others = assignment.students[:BYSTANDERS] if left else ()
        truths = [truth for each in others for truth in _truth(assignment, exercise, each, None)]
    if not left:
        return []
    truths += [each.truth for each in left]
    tried, found = candidates(left[0].truth, answer, kind, patterns), []
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for _ in range(MOST_SEARCHES):
            if left and (best := _best(tried, kind, left, truths)):
                candidate, explained = best
                found.append((candidate, tuple(each.student for each in explained)))
                left = [each for each in left if each not in explained]
            else:
                left = left[1:]
    return found


def _truth(
    assignment: Assignment, exercise: Exercise, student: Student, submission: Submission | None
) -> Iterator[Evaluation]:
    """The solution on this student's data, if they have any and are marked by this very one."""
    with suppress(UserError):
        for task in tasks_of(assignment, student, submission):
            if (task.exercise.id, task.exercise.digest) == (exercise.id, exercise.digest):
                yield task.solve()


def _case(
    assignment: Assignment, exercise: Exercise, answer: Answer, member: Slipped
) -> Iterator[_Case]:
    """One, unless their answer is of no kind or form that a mistake could be found for."""
    given = [member.submitted]
    if answer.called_with and (
        capture := assignment.course.gradebook.results.capture(member.submission.id)
    ):
        calls = (each for key, each in capture.returns.items() if key.startswith(f"{answer.name}@"))
        given = [{"returns": list(each)} for each in calls if each is not None]
    for truth in _truth(assignment, exercise, member.student, member.submission):
        if not isinstance(own := truth.exercise.parts.get(answer.name), Answer):
            continue
        kind, values = kind_of(own, truth), []
        for plain in given if isinstance(kind, Numeric) else ():
            with suppress(MalformedError):
                value = kind.read(plain)
                values += [value] if kind.gap(value, truth[own.name]) > 1 else []
        if values:
            yield _Case(member.student.id, truth, kind, values)


def _best(
    tried: Sequence[Candidate], kind: str, cases: Sequence[_Case], truths: Sequence[Evaluation]
) -> tuple[Candidate, list[_Case]] | None:
    """The first that gives the first student's value exactly, or else the likeliest near one."""
    near = []
    for candidate in tried:
        if (gap := _gap(candidate, cases[0])) > 1:
            continue
        explained = [each for each in cases if _gap(candidate, each) <= 1]
        if gap <= EXACT and all(_is_harmless(candidate, each) for each in truths):
            return candidate, explained
        if gap > EXACT and (candidate.kind == kind or len(explained) >= FEWEST):
            near.append((candidate, explained))
    near.sort(key=lambda each: -len(each[1]))
    return next((e for e in near if all(_is_harmless(e[0], each) for each in truths)), None)


@optional("diagnosis", instead=lambda *_: math.inf, key=lambda c, case: (c.body, case.student))
def _gap(candidate: Candidate, case: _Case) -> float:
    try:
        result = _supposing(candidate, case.truth)[case.kind.answer.name]
        gap = min(case.kind.mistake_gap(value, result) for value in case.values)
    except Exception:
        return math.inf
    return math.inf if math.isnan(gap) else gap


@optional("follow-through", instead=lambda *_: False, key=lambda candidate, _: candidate.body)
def _is_harmless(candidate: Candidate, truth: Evaluation) -> bool:
    """Whether marking can try it on these data. A mistake that raises leaves work ungraded."""
    exercise, step = truth.exercise, candidate.step(truth.exercise)
    later = (each for each in exercise.answers if step.name in exercise.upstream[each.name])
    try:
        mistaken = _supposing(candidate, truth)
        for answer in [step] if isinstance(step, Answer) else later:
            kind, result = kind_of(answer, truth), mistaken[answer.name]
            if isinstance(kind, Numeric):
                kind.mistake_gap(kind.read(kind.plain(truth[answer.name])), result)
            if isinstance(kind, Numeric) and not isinstance(kind, Number):
                kind.read(kind.plain(result))  # an array that overflows is near every other
    except Exception:
        return False
    return True


def _supposing(candidate: Candidate, truth: Evaluation) -> Evaluation:
    exercise, step = truth.exercise, candidate.step(truth.exercise)
    function = candidate.function(exercise)
    names = {part.written_name: name for name, part in exercise.parts.items()}
    parameters = inspect.signature(function).parameters.values()
    needs = (each.name for each in parameters if each.default is each.empty)
    result = function(**{name: _read_only(truth[names[name]]) for name in needs})
    return truth.supposing({step.name: result})


def _read_only(value: Any) -> Any:
    """An edit may leave code that changes its argument, and with it every later answer."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value
