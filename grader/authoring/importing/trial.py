"""Trying an imported exercise: the instructor's solution and the blank handout are graded."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from generator.bank import Bank
from generator.drawing import practice_task
from generator.errors import AuthorError, UserError
from generator.files import write_whole
from grader.authoring.importing.bodies import last_value, stderr_writes
from grader.authoring.importing.code import compiles, without_magics
from grader.authoring.importing.model import Master, PeerTest, SupportFiles
from grader.authoring.importing.running import Runner, cause_of, shown_by
from grader.authoring.importing.solution import helper_code, set_up_code
from grader.authoring.vetting.filling import filled_in, handout
from grader.execution.model import CellRun
from grader.formats.notebooks import Notebook
from grader.marking.assessment import assess
from grader.marking.capture import Capture
from grader.marking.model import Mark
from grader.marking.paper import Paper

_LONGEST_LINE = 60


@dataclass
class Rehearsal:
    """What a plain run of the master showed. Grading tells nobody why a test failed."""

    causes: dict[str, str] = field(default_factory=dict)
    """By the name of each test that failed."""
    failed_cells: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TrialMarks:
    exercise: str
    solved: tuple[Mark, ...]
    """The solution's marks for the checks."""
    blank: tuple[Mark, ...]
    rehearsal: Rehearsal

    @property
    def failures(self) -> Iterator[tuple[Mark, str]]:
        """Each check that the solution does not pass, and why."""
        for mark in self.solved:
            if mark.verdict != "correct":
                yield mark, self.rehearsal.causes.get(mark.name, mark.diagnosis)


def rehearse(master: Master, files: SupportFiles, runner: Runner) -> Rehearsal:
    """Run the master with its tests. A last line that only shows something then gives no points."""
    set_up = set_up_code(master, files.for_grading)
    helpers = helper_code("\n".join(test.code for test in master.tests))
    steps: list[tuple[str, PeerTest | None]] = []
    for piece in (each for each in master.pieces if each.is_code):
        steps += [(set_up, None)] if set_up else []
        steps += [] if piece.tests else [(piece.solved, None)]
        for test in piece.tests:
            on_a_copy = f"exec({helpers + chr(10) + test.code!r}, globals().copy())"
            steps.append((test.code if master.tool == "nbgrader" else on_a_copy, test))
    runs = runner.probe([code for code, _ in steps], files.beside_solution)
    found = Rehearsal()
    for (code, tested), run in zip(steps, runs, strict=True):
        if tested:
            found.causes |= _cause(tested, run, master)
        elif run.failure:
            line = code.split("\n")[: run.failure.line or 1][-1].strip()[:_LONGEST_LINE]
            found.failed_cells.append(f"`{line}` ({cause_of(run.failure)})")
    return found


def try_exercise(
    exercise_id: str,
    written: Mapping[str, bytes],
    files: SupportFiles,
    rehearsal: Rehearsal,
    runner: Runner,
) -> TrialMarks:
    """``written`` holds the exercise's files, by their path in a course."""
    with TemporaryDirectory() as folder:
        for name, content in written.items():
            write_whole(Path(folder, name), content)
        try:
            task = practice_task(Bank(Path(folder)).load(exercise_id), "import")
            blank = handout(task, "en")
            solved = filled_in(blank, task)

            def marks(notebook: Notebook, own: Mapping[str, bytes]) -> tuple[Mark, ...]:
                return _checks(Paper(notebook, [task]), own, runner)

            return TrialMarks(
                exercise_id, marks(solved, files.by_students), marks(blank, {}), rehearsal
            )
        except AuthorError as error:
            cause = str(error).replace(f"{folder}/", "")
            raise UserError(f"It does not make a valid exercise: {cause}") from None


def _checks(paper: Paper, own_files: Mapping[str, bytes], runner: Runner) -> tuple[Mark, ...]:
    job = paper.job(own_files, runner.limits)
    marks = assess(paper, Capture.of(job, runner.run(job))).marks
    return tuple(mark for mark in marks if mark.kind == "check")


def _cause(test: PeerTest, run: CellRun, master: Master) -> dict[str, str]:
    if run.failure:
        return {test.name: cause_of(run.failure)}
    if not compiles(code := without_magics(test.code)):
        return {test.name: "a check cannot `await` outside a function"}
    shown = shown_by(run) if last_value(code) else ""
    value = _as_number(shown)
    if test.gives_points and not value >= 0:
        test.gives_points = False
        master.notes.append(
            f"{test.name} ends with a line that gives {shown} for your solution, so that line is "
            "taken as a display, and not as its score."
        )
    if imports := [each.detail for each in run.repairs if each.kind == "import"]:
        return {test.name: f"an import fails ({imports[0]})"}
    if stderr_writes(code) and any(each.get("name") == "stderr" for each in run.outputs):
        return {test.name: "the test writes to stderr"}
    if test.gives_points and value < test.points:
        return {test.name: f"its last line gives {shown}, which is taken as its score"}
    return {}


def _as_number(shown: str) -> float:
    """The score that this value would give."""
    if shown in ("False", "np.False_"):
        return -1
    try:
        return float(shown.partition("(")[2].rstrip(")") if shown.startswith("np.") else shown)
    except ValueError:
        return math.inf
