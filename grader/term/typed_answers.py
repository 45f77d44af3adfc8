"""A second run on fresh data, which shows the answers that were typed in."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from generator.data_cell import is_data_cell
from generator.drawing import Key, complete_variant
from generator.evaluation import Task
from generator.exercise import Exercise
from generator.variant import Variant
from grader.copying.digits import NUMERIC_KINDS, numbers_in, takes_few_values
from grader.copying.model import TYPED
from grader.copying.sheets import practice_values
from grader.copying.tokens import own_code, typed_numbers
from grader.course import Assignment
from grader.course.gradebook.submissions import Submission
from grader.course.helpers import limited_on
from grader.execution.model import Engine, Job
from grader.formats.notebooks import Notebook
from grader.limits import OverLimitError
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.marking.model import Flag, Mark
from grader.marking.paper import Paper
from grader.pipeline import EngineChoice, Progress, batch_imports
from grader.pipeline.running import prepare
from grader.policy import Attempt, grades

BATCH = 32


@dataclass(frozen=True)
class Rerun:
    run: int
    """How many notebooks needed a second run."""
    flagged: int
    failures: Mapping[str, str]
    """Why a notebook could not be run again, by its source."""


@dataclass(frozen=True)
class _Doubt:
    submission: Submission
    marks: Sequence[Mark]
    """The answers whose values stand in the code as numbers."""


def rerun(
    assignment: Assignment,
    using: EngineChoice,
    progress: Progress | None = None,
) -> Rerun:
    """Replace the `typed_answers` flags. No attempt, run or mark is stored."""
    attempts = (grade.counted for grade in grades(assignment) if grade.counted)
    doubts: list[_Doubt] = []
    flags: dict[int, list[Flag]] = {}
    failures: dict[str, str] = {}
    for attempt in {each.submission.id: each for each in attempts}.values():
        try:
            doubts += [doubt] if (doubt := _doubt(assignment, attempt)).marks else []
        except OverLimitError as error:
            failures[attempt.submission.source] = f"reading it {error}"
    if doubts:
        imports = batch_imports(assignment, [doubt.submission for doubt in doubts])
        with using.open([assignment.course.root], imports) as engine:
            for done, (doubt, outcome) in enumerate(_outcomes(assignment, doubts, engine), 1):
                if isinstance(outcome, Exception):
                    failures[doubt.submission.source] = str(outcome)
                elif outcome:
                    detail = f"typed in, and the same on other data: {', '.join(outcome)}"
                    flags[doubt.submission.id] = [Flag(TYPED, detail)]
                if progress:
                    progress(done, len(doubts))
    assignment.course.gradebook.results.replace_evidence(assignment.name, TYPED, flags)
    return Rerun(len(doubts), len(flags), failures)


def _doubt(assignment: Assignment, attempt: Attempt) -> _Doubt:
    """A value computed from typed-in data stays the same too, but does not stand in the code."""
    typed = assignment.course.gradebook.submissions.glance(attempt.submission, _numbers)
    exercises = {each.id: each for each in assignment.editions.exercises(attempt.edition)}

    def is_typed(mark: Mark) -> bool:
        sizes = {abs(number) for number in numbers_in(mark.submitted)}
        is_filler = mark.verdict == "wrong" and sizes <= {0, 1}
        return (
            mark.kind in NUMERIC_KINDS
            and bool(sizes)
            and sizes <= typed
            and not is_filler
            and mark.exercise in exercises
            and _varies(exercises[mark.exercise], mark)
        )

    return _Doubt(attempt.submission, list(filter(is_typed, attempt.assessment.marks)))


def _numbers(notebook: Notebook) -> set[float]:
    return set().union(*map(typed_numbers, own_code(notebook)))


def _varies(exercise: Exercise, mark: Mark) -> bool:
    """A constant, a count or a critical value is rightly typed."""
    names = [answer.name for answer in exercise.asked]
    if mark.name not in names:
        return False
    return not takes_few_values(practice_values(exercise)[:, names.index(mark.name)])


def _outcomes(
    assignment: Assignment, doubts: Sequence[_Doubt], engine: Engine
) -> Iterator[tuple[_Doubt, list[str] | Exception]]:
    """The keys of the typed answers. One notebook's failure does not stop the others."""
    with ThreadPoolExecutor(engine.jobs, "fitgrade-rerun") as pool:
        for start in range(0, len(doubts), BATCH):
            running = []
            for doubt in doubts[start : start + BATCH]:
                try:
                    job = limited_on(assignment, "marking", _second_job, doubt.submission)
                    running.append((doubt, job, pool.submit(engine.run, job)))
                except Exception as error:
                    yield doubt, error
            for doubt, job, future in running:
                try:
                    run = doubt.submission, Capture.of(job, future.result())
                    second = limited_on(assignment, "marking", _second_marks, *run)
                    yield doubt, _unmoved(doubt.marks, second)
                except Exception as error:
                    yield doubt, error


def _second_job(assignment: Assignment, submission: Submission) -> Job:
    return _on_fresh_data(assignment, submission)[1]


def _second_marks(assignment: Assignment, stored: Submission, capture: Capture) -> Sequence[Mark]:
    return assess(_on_fresh_data(assignment, stored)[0], capture).marks


def _on_fresh_data(assignment: Assignment, submission: Submission) -> tuple[Paper, Job]:
    """The givens stay, since the statement quotes them and students rightly type them."""
    course, student, name = assignment.course, submission.student or "", submission.notebook or ""
    files = course.gradebook.submissions.files(submission)
    first = prepare(assignment, student, name, files).paper
    key = Key(course.secret, assignment.name, f"second run of {student}")
    tasks = [
        Task(task.exercise, complete_variant(task.exercise, key, Variant(given=task.variant.given)))
        for task in first.tasks
    ]
    fresh = {file: text for task in tasks for file, text in task.variant.files.items()}
    cells = tuple(
        replace(cell, source=_with_files(cell.source, fresh)) if is_data_cell(cell.source) else cell
        for cell in first.notebook.cells
    )
    paper = Paper(replace(first.notebook, cells=cells), tasks)
    del files[name]
    return paper, paper.job(files, assignment.limits)


def _with_files(source: str, files: Mapping[str, str]) -> str:
    """Only the one statement is replaced: students add their own code to the data cell."""
    before, _, rest = source.partition("_files = {")
    entries = "".join(f"    {name!r}: {text!r},\n" for name, text in files.items())
    after = rest.partition("\n}")[2]
    return f"{before}_files = {{\n{entries}}}{after}"


def _unmoved(first: Sequence[Mark], second: Sequence[Mark]) -> list[str]:
    again = {mark.key: mark for mark in second}
    return [
        mark.key
        for mark in first
        if again[mark.key].submitted == mark.submitted and again[mark.key].expected != mark.expected
    ]
