"""Running work with lost points again, in environments that are nearer to its author's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from generator.versions import Versions, differing, names_a_library, numbers, own_versions
from grader.course import Assignment
from grader.course.environments import built_environments
from grader.course.gradebook.submissions import Submission
from grader.execution.environment import Environment
from grader.execution.model import Engine
from grader.marking.model import Assessment, Mark
from grader.pipeline.running import Outcome, run_and_mark

_BATCH = 32
"""Enough to keep the workers busy, and few enough that memory stays flat."""


def run_in_environments(
    assignment: Assignment,
    submissions: Iterable[Submission],
    engine: Engine,
    rerun: bool = False,
    *,
    searches: bool = True,
) -> Iterator[Outcome]:
    """As `run_and_mark`, with a further try wherever one could help."""
    built = built_environments(assignment.course)
    held: list[Outcome] = []
    run = partial(run_and_mark, assignment, engine=engine, searches=searches)
    for outcome in run(submissions, rerun=rerun):
        if not nearest(outcome.result.assessment, built):
            yield outcome
            continue
        held.append(outcome)
        if len(held) == _BATCH:
            yield from _tried(run, held, built)
            held = []
    yield from _tried(run, held, built)


def nearest(assessment: Assessment, environments: Sequence[Environment]) -> list[Environment]:
    """Those in which it could get other marks, the likeliest first."""
    if (theirs := assessment.their_versions) is None:
        return []
    absent = [hold.detail for hold in assessment.holds if hold.kind == "package"]
    is_unknown = not names_a_library(theirs)

    def could_help(each: Environment) -> bool:
        return any(map(each.has, absent)) or is_unknown or _shares_more(theirs, each.versions)

    return sorted(
        filter(could_help, environments),
        key=lambda each: (-sum(map(each.has, absent)), _distance(theirs, each.versions)),
    )


def _shares_more(theirs: Versions, there: Versions) -> bool:
    """Whether any one version is nearer to theirs than the grader's own is."""
    ours = own_versions()
    return any(
        _gap(theirs[name], there[name]) < _gap(theirs[name], ours[name])
        for name in differing(theirs, ours)
        if name in there
    )


def _distance(theirs: Versions, there: Versions) -> int:
    return sum(_gap(theirs[name], there[name]) for name in differing(theirs, there))


def _gap(one: str, other: str) -> int:
    """Another major version counts as ten minor ones."""
    (major, minor), (other_major, other_minor) = numbers(one), numbers(other)
    return 10 * abs(major - other_major) or abs(minor - other_minor)


def _tried(
    run: Callable[..., Iterator[Outcome]], held: Sequence[Outcome], built: Sequence[Environment]
) -> Iterable[Outcome]:
    best = {each.submission.id: each for each in held}
    tried: set[tuple[int, Environment]] = set()
    lacking: dict[int, list[Outcome]] = defaultdict(list)
    while True:
        turns: dict[Environment, list[Submission]] = defaultdict(list)
        for number, outcome in best.items():
            likely = nearest(outcome.result.assessment, built)
            if untried := [each for each in likely if (number, each) not in tried]:
                tried.add((number, untried[0]))
                turns[untried[0]].append(outcome.submission)
        if not turns:
            return [_unless_in_doubt(each, lacking[number]) for number, each in best.items()]
        for environment, submissions in turns.items():
            for new in run(submissions, rerun=True, environment=environment):
                old = best[new.submission.id].result.assessment
                if new.result.status == "graded" and improves(new.result.assessment, old):
                    best[new.submission.id] = new
                if any(hold.kind == "package" for hold in new.result.assessment.holds):
                    lacking[new.submission.id].append(new)


def _unless_in_doubt(best: Outcome, lacking: Sequence[Outcome]) -> Outcome:
    """The best run, unless one that is held for a package got an answer that it loses.

    The work may then need that package together with those versions.
    """
    found = best.result.assessment
    points = {mark.key: mark.points or 0 for mark in found.marks}
    for other in () if found.holds else lacking:
        others = (mark for mark in other.result.assessment.marks if not mark.is_guessable)
        if any((mark.points or 0) > points[mark.key] for mark in others):
            return other
    return best


def improves(new: Assessment, old: Assessment) -> bool:
    """Never by whether a choice is right, or code that asks for its versions could guess twice."""
    (merit, guesses), (old_merit, old_guesses) = _merit(new.marks), _merit(old.marks)
    if merit < old_merit:  # a line that we had passed over has now run, and spoilt an answer
        return not new.holds and any(hold.kind == "package" for hold in old.holds)
    has_fewer = {each.cause for each in old.holds} - {each.cause for each in new.holds}
    return merit > old_merit or (guesses == old_guesses and bool(has_fewer))


def _merit(marks: Sequence[Mark]) -> tuple[float, list[object]]:
    """The score with every guess taken as right, and the guesses."""
    guesses = [m for m in marks if m.is_guessable and m.verdict not in ("missing", "malformed")]
    points = (m.max_points if m in guesses or m.points is None else m.points for m in marks)
    return round(sum(points), 6), [mark.submitted for mark in guesses]
