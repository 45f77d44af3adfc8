"""From a class's marks to the figures of its report."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from generator.exercise import Exercise
from generator.nodes import Answer
from grader.course import Assignment
from grader.policy.overview import overview
from grader.report.doubts import doubts
from grader.report.model import Bin, Item, NamedMistake, Pattern, Report
from grader.report.patterns import patterns
from grader.report.responses import Response, Responses, collect
from grader.report.slips import slip_groups

MOST_BINS = 25


def report(assignment: Assignment) -> Report:
    """The figures of a class's report, from the stored marks. No notebook is run."""
    seen, responses, exercises = overview(assignment), collect(assignment), assignment.exercises
    totals: defaultdict[str, float] = defaultdict(float)
    for by_student in responses.values():
        for student, response in by_student.items():
            totals[student] += response.points or 0
    items = [_item(each, answer, responses, totals) for each in exercises for answer in each.asked]
    named = [found for each in exercises for found in _named(each, responses)]
    named.sort(key=lambda each: -len(each.students))
    unnamed = [found for each in exercises for found in _unnamed(each, responses)]
    unnamed.sort(key=lambda each: -len(each.members))
    doubted = [found for each in exercises for found in doubts(each, responses, named, unnamed)]
    slips = [found for each in exercises for found in slip_groups(assignment, each, responses)]
    return Report(
        overview=seen,
        marked=len(totals),
        histogram=histogram(seen.scores, seen.max_score),
        items=tuple(items),
        mistakes=tuple(named),
        patterns=tuple(unnamed),
        doubts=tuple(sorted(doubted, key=lambda each: -each.missed)),
        slips=tuple(sorted(slips, key=lambda each: -len(each.students))),
    )


def histogram(scores: Sequence[float], max_score: float) -> tuple[Bin, ...]:
    """Count the scores in bins of a round width.

    Full marks have a bin of their own where that width divides them.
    """
    top = max([max_score, *scores]) or 1
    widths = (step * 10.0**power for power in range(-1, 309) for step in (1, 2, 5))
    width = next(each for each in widths if top / each < MOST_BINS and each >= min(0.5, top / 2))
    counts = Counter(math.floor(score / width + 1e-9) for score in scores)
    edges = [round(at * width, 6) for at in range(math.floor(top / width + 1e-9) + 2)]
    return tuple(Bin(low, min(edges[at + 1], top), counts[at]) for at, low in enumerate(edges[:-1]))


def _item(
    exercise: Exercise, answer: Answer, responses: Responses, totals: Mapping[str, float]
) -> Item:
    given = responses[f"{exercise.id}.{answer.name}"]
    points = {student: each.points for student, each in given.items() if each.points is not None}
    most = sum(given[student].max_points for student in points)
    return Item(
        exercise=exercise.id,
        name=answer.name,
        meaning=exercise.text(answer, "en"),
        verdicts=Counter(each.verdict for each in given.values()),
        credit=sum(points.values()) / most if most else None,
        discrimination=_discrimination(points, totals),
    )


def _discrimination(points: Mapping[str, float], totals: Mapping[str, float]) -> float | None:
    rest = [round(totals[student] - earned, 6) for student, earned in points.items()]
    if len(points) < 3 or len(set(points.values())) < 2 or len(set(rest)) < 2:
        return None
    return statistics.correlation(list(points.values()), rest)


def _named(exercise: Exercise, responses: Responses) -> Iterator[NamedMistake]:
    for answer in exercise.asked:
        key = f"{exercise.id}.{answer.name}"
        mistakes = [each for step in (*exercise.steps, answer) for each in step.mistakes]
        texts = {mistake.name: exercise.text(mistake, "en") for mistake in mistakes}
        for name, students in _by_mistake(responses[key]).items():
            yield NamedMistake(key, name, texts.get(name, ""), tuple(students))


def _by_mistake(given: Mapping[str, Response]) -> Mapping[str, list[str]]:
    students = defaultdict(list)
    for student, response in given.items():
        if response.mistake:
            students[response.mistake].append(student)
    return students


def _unnamed(exercise: Exercise, responses: Responses) -> Iterator[Pattern]:
    keys = [f"{exercise.id}.{answer.name}" for answer in exercise.asked]
    for key in keys:
        yield from patterns(key, [other for other in keys if other != key], responses)
