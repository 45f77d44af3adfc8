"""Putting an exercise through every check."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from generator.bank import SHIPPED, Bank
from generator.errors import AuthorError, UserError, blame
from generator.exercise import Exercise
from generator.language import LANGUAGES
from generator.unmarkable import why_unmarkable
from grader.authoring.vetting import (
    checks,
    decisions,
    inventing,
    pace,
    recipe,
    seeds,
    spread,
    students,
)
from grader.authoring.vetting.cases import Case, draw_case
from grader.authoring.vetting.model import VettingFinding, VettingReport
from grader.authoring.vetting.running import run_findings
from grader.authoring.vetting.wording import wording_findings
from grader.course import Course, find_course, open_course
from grader.execution.model import Engine
from grader.feedback.worked.working import work_through
from grader.pipeline import EngineChoice

VARIANTS = 50
ENOUGH = 200
"""A fault that rests on a share of the variants is reported only if it stands with this many."""

_BY_SHARE: tuple[Callable[[Sequence[Case]], Iterator[VettingFinding]], ...] = (
    recipe.redraw_findings,
    seeds.fresh_seed_findings,
    students.method_findings,
    students.mistake_findings,
    spread.guess_findings,
    decisions.one_sided_findings,
    spread.classmate_findings,
    inventing.inventor_findings,
)
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Watcher:
    """Is told how vetting goes."""

    bar: Callable[[str], AbstractContextManager[Progress]] = lambda _: nullcontext(lambda *_: None)
    slow: Callable[[VettingFinding], None] = lambda _: None


def vet(
    exercise_id: str,
    course: str | Path = ".",
    *,
    variants: int = VARIANTS,
    using: EngineChoice = EngineChoice(),  # noqa: B008
) -> VettingReport:
    """Vet one exercise, as seen from the course that is or holds the path ``course``."""
    (report,) = vet_exercises([exercise_id], course, variants=variants, using=using)
    return report


def exercises_to_vet(course: str | Path = ".") -> list[str]:
    """A course's own exercises and those that it assigns; outside a course, the shipped ones."""
    if find_course(Path(course)) is None:
        return Bank().ids()
    opened = open_course(course)
    own = (each for each in opened.bank.ids() if opened.bank.solution(each).parents[1] != SHIPPED)
    assignments = map(opened.assignment, opened.assignment_names())
    return sorted({*own, *(each for one in assignments for each in one.settings.exercises)})


def vet_exercises(
    ids: Sequence[str],
    course: str | Path = ".",
    *,
    variants: int = VARIANTS,
    using: EngineChoice = EngineChoice(),  # noqa: B008
    watcher: Watcher = Watcher(),
) -> Iterator[VettingReport]:
    """Each exercise's report as it is ready, from one engine."""
    if variants < 1:
        raise UserError("Vet at least one variant.")
    root = find_course(Path(course))
    bank = Bank(root)
    shipped = {each: bank.solution(each).parents[1] == SHIPPED for each in ids}
    read = languages_read(open_course(root)) if root else set()
    preload = ("numpy", "pandas", "matplotlib.pyplot", "scipy.stats")
    with using.open([root] if root else [], preload) as engine:
        for each in ids:
            yield vet_one(
                bank, each, engine, variants, LANGUAGES if shipped[each] else read, watcher
            )


def vet_one(
    bank: Bank,
    exercise_id: str,
    engine: Engine,
    variants: int,
    languages: Collection[str] = (),
    watcher: Watcher = Watcher(),
) -> VettingReport:
    """Put one exercise through every check. An error that stops them becomes a finding."""
    findings: list[VettingFinding] = []
    cases: list[Case] = []
    try:
        exercise = bank.load(exercise_id)
        for note in pace.pace_notes(exercise):
            watcher.slow(note)
        with watcher.bar(f"Vetting {exercise_id}") as show:
            steps = count(1)

            def advance() -> None:
                show(next(steps), variants + len(_BY_SHARE) + 1)

            for seed in range(1, variants + 1):
                cases.append(draw_case(exercise, str(seed)))
                advance()
            for finding in _findings(exercise, cases, engine, languages, advance):
                findings.append(finding)  # one by one, so that an error keeps the earlier ones
    except AuthorError as error:
        findings.append(VettingFinding("error", "", str(error)))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # Such as a returned function that fails, or a value that its kind cannot use.
        findings.append(VettingFinding("error", "", str(blame(error, bank.solution(exercise_id)))))
    draws = sum(1 + len(case.objections) for case in cases)
    return VettingReport(exercise_id, tuple(dict.fromkeys(findings)), len(cases), draws)


def _findings(
    exercise: Exercise,
    cases: Sequence[Case],
    engine: Engine,
    languages: Collection[str],
    advance: Callable[[], None],
) -> Iterator[VettingFinding]:
    yield from recipe.repeatability_findings(cases[0])
    yield from wording_findings(cases[0], languages)
    if found := why_unmarkable(cases[0].task):
        yield VettingFinding("unmarkable", found[0].place, found[1])
        return  # the other checks would fail for the same cause
    yield from decisions.tie_notes(cases[0])
    yield from checks.check_findings(cases)
    yield from spread.shared_notes(exercise)
    with ThreadPoolExecutor(engine.jobs, "fitgrade-vet") as pool:
        from_runs = run_findings(cases, engine, pool)
        yield from students.rounding_findings(cases)
        yield from decisions.borderline_findings(cases)
        more = list(cases)
        for check in _BY_SHARE:
            yield from _confirmed(check, more, len(cases))
            advance()
        yield from from_runs
    for case in cases[::VARIANTS]:
        work_through(case.task, "en")  # raises if a figure of the worked solution fails


def _confirmed(
    check: Callable[[Sequence[Case]], Iterator[VettingFinding]], cases: list[Case], size: int
) -> list[VettingFinding]:
    """The findings of ``check``, tried again on more variants while it finds a fault.

    A few variants can look unfair by chance. The new ones are added to ``cases``.
    """
    enough = VARIANTS if cases[0].exercise.simulated else ENOUGH  # each takes seconds
    while True:
        findings = list(check(cases[:size]))
        if size >= enough or not any(finding.is_fault for finding in findings):
            return findings
        size = min(2 * size, enough)
        cases += [draw_case(cases[0].exercise, str(n)) for n in range(len(cases) + 1, size + 1)]


def languages_read(course: Course) -> set[str]:
    students = course.students if (course.root / "roster.csv").is_file() else ()
    return {course.language(None), *map(course.language, students)}
