"""A draft made from an instructor's own notebook: its text asks, and its code answers."""

import ast
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from generator.attachments import attachment_folder
from generator.bank import statement_path
from generator.errors import UserError
from generator.named_files import named_files
from generator.plain import Plain, numbers_in
from generator.simulation import LARGEST_SAMPLE
from grader.authoring.drafts.calculation import (
    CodeStatement,
    calculation,
    results,
    statements,
    stored,
)
from grader.authoring.drafts.files import ExerciseDraft, solution_path
from grader.authoring.drafts.inputs import Inputs, literal
from grader.authoring.drafts.program import OUR_NAMES, Program
from grader.authoring.drafts.prose import Prose, ask
from grader.execution.model import Engine, Execution, Job, Limits
from grader.formats.notebooks import Notebook, UnreadableError, read_notebook

_LIMITS = Limits(cell_seconds=300, notebook_seconds=600, memory_mb=2048)
_MOST_CELLS = 50
"""A larger array or table is taken for data or working, unless it is a random sample."""
_MOST_FAILURES = 5
_BLANK = re.compile(r"^ *(\w+) *=[^#'\"\n]*(?:\.\.\.|\b_{3,}\b)", re.MULTILINE)


@dataclass(frozen=True)
class _Trial:
    program: Program
    answers: Mapping[str, Plain] = field(default_factory=dict)
    simulated: Collection[str] = ()
    notes: Sequence[str] = ()


def notebook_draft(
    exercise_id: str, path: Path, engine: Engine, language: str = "en"
) -> ExerciseDraft:
    """Draft an exercise from the notebook at ``path``.

    The notebook is run, and so is the draft. A result is asked for only if the two agree, or if it
    is random.
    """
    try:
        notebook = read_notebook(path.read_bytes())
    except UnreadableError as error:
        raise UserError(f"{path}: {error}") from None
    code = {at: cell.source for at, cell in enumerate(notebook.cells) if cell.kind == "code"}
    program = _program(exercise_id, path.parent, code, is_verbatim=False)
    imports = (each for each in _statements(code) if each.is_import)
    own = named_files(path, path.parent, "\n".join(ast.unparse(each.node) for each in imports))
    helpers = {each.relative_to(path.parent).as_posix(): each for each in own}
    inputs = program.inputs
    sources = [*inputs.recipes, *["handed_out"] * bool(inputs.attachments)]
    names = [n for n in results(program.body, sources) if n not in {*OUR_NAMES, *inputs.imported}]
    job = Job(
        code, _read(helpers | inputs.mentioned), frozenset(names), labels=True, limits=_LIMITS
    )
    original = engine.run(job)
    values = _values(original)
    program = _without_failures(program, original).with_drawn_data(values)
    names = [n for n in results(program.body, sources or inputs.recipes) if n in values]
    found = {n: values[n] for n in names if _is_result(n, values[n], program.body)}

    trial = _tried(program, found, helpers, engine)
    if trial.notes and any(each.file for each in inputs.recipes.values()):
        # Dates, an index or a type may not survive being written out again.
        program = _program(exercise_id, path.parent, code, is_verbatim=True)
        other = _tried(_without_failures(program, original), found, helpers, engine)
        trial = max(trial, other, key=lambda each: len(each.answers))
    draft = _written(exercise_id, notebook, trial, helpers, language)
    return replace(draft, notes=[*_left_out(code, original), *draft.notes])


def _statements(code: Mapping[int, str]) -> Iterator[CodeStatement]:
    for at, source in code.items():
        try:
            yield from statements(source, at)
        except SyntaxError:  # the run reports it, unless it is only IPython's own syntax
            continue


def _program(exercise_id: str, folder: Path, code: Mapping[int, str], is_verbatim: bool) -> Program:
    written = list(_statements(code))
    times = Counter(name for each in written for name in stored(each.node))
    constants = {}
    for each in written:
        match each.node:
            case ast.Assign([ast.Name(name)], value) if times[name] == 1 and literal(value):
                constants[name] = value
    kept = list(calculation(written))
    imports, body = [s for s in kept if s.is_import], [s for s in kept if not s.is_import]
    imported = {name for each in imports for name in stored(each.node)}
    inputs = Inputs(folder, exercise_id, {*OUR_NAMES, *times}, imported, constants, is_verbatim)
    for each in body:
        inputs.visit(inputs.typed(each.node))
    return Program(imports, body, inputs)


def _without_failures(program: Program, run: Execution) -> Program:
    failed, missing = {c.position for c in run.cells if c.failure}, set(run.missing_packages)
    imports = [e for e in program.imports if missing.isdisjoint(re.findall(r"\w+", e.code))]
    return replace(program, imports=imports, body=[e for e in program.body if e.cell not in failed])


def _tried(
    program: Program, found: Mapping[str, Plain], helpers: Mapping[str, Path], engine: Engine
) -> _Trial:
    """Run the draft with two seeds."""
    names = [name for name in found if any(name in stored(each.node) for each in program.body)]
    if not names:
        return _Trial(program)
    files = _read({**helpers, **program.inputs.attachments, **_copies(program.inputs)})
    job = Job(program.trial(names), files, frozenset(names), labels=True, limits=_LIMITS)
    runs = [engine.run(replace(job, seed=seed)) for seed in (1, 2)]
    if broken := next((c.failure for run in runs for c in run.cells if c.failure), None):
        cause = f"{broken.name or broken.stop} {broken.message[:200]}"
        return _Trial(program, notes=[f"The calculation fails outside the notebook: {cause}"])
    first, second = map(_values, runs)
    simulated = [name for name in names if not _agree(first.get(name), second.get(name))]
    fixed = [n for n in names if n not in simulated and _size(found[n]) <= _MOST_CELLS]
    lost = [name for name in fixed if not _agree(found[name], first.get(name))]
    simulated = [name for name in simulated if not isinstance(found[name], dict)]
    answers = {n: found[n] for n in names if n in simulated or (n in fixed and n not in lost)}
    notes = (
        [f"Not asked for, since the draft gave other values: {', '.join(lost)}."] if lost else []
    )
    return _Trial(program, answers, simulated, notes)


def _written(
    exercise_id: str, notebook: Notebook, trial: _Trial, helpers: Mapping[str, Path], language: str
) -> ExerciseDraft:
    inputs, asked = trial.program.inputs, defaultdict(list)
    for name in trial.answers:
        asked[max(e.cell for e in trial.program.body if name in stored(e.node))].append(name)
    prose = Prose(notebook.cells, inputs.folder)
    text = prose.text(asked)
    if not (trial.answers or prose.written):
        prose.written.append("discussion")
        text += f"\n\n{ask(prose.written)}"
    if not re.match(r"# +\S", text):
        text = f"# {exercise_id}\n\n{text}"
    for name, recipe in inputs.recipes.items():
        if recipe.file:
            text = re.sub(rf"\b{re.escape(recipe.file.name)}\b", name + recipe.suffix, text)
    beside = {**helpers, **inputs.attachments}
    if listed := [*(name + each.suffix for name, each in inputs.recipes.items()), *beside]:
        title, _, rest = text.partition("\n")
        text = f"{title}\n\n{', '.join(f'`{name}`' for name in listed)}\n{rest}"
    own = attachment_folder(Path(), exercise_id)
    solution = trial.program.solution(trial.answers, trial.simulated, prose.written)
    files = {
        solution_path(exercise_id): solution.encode(),
        statement_path(Path(), exercise_id, language): f"{text.strip()}\n".encode(),
        **{Path("solutions", name): each for name, each in _read(_copies(inputs)).items()},
        **{own / name: each for name, each in _read(beside | prose.pictures).items()},
    }
    notes = [*inputs.notes, *prose.notes, *trial.notes, *_next_steps(trial, prose.written, beside)]
    return ExerciseDraft(files, list(dict.fromkeys(notes)))


def _copies(inputs: Inputs) -> dict[str, Path]:
    """The files that the recipes read, by path from the solution."""
    files = (each.file for each in inputs.recipes.values() if each.file)
    return {f"{inputs.exercise_id}/{file.name}": file for file in files}


def _read(files: Mapping[str, Path]) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in files.items()}


def _values(execution: Execution) -> dict[str, Plain]:
    return {name: value for cell in execution.cells for name, value in cell.values.items()}


def _size(value: Plain) -> int:
    return sum(1 for _ in numbers_in(value))


def _is_result(name: str, value: Plain, body: Sequence[CodeStatement]) -> bool:
    """A number, or an array or a labelled table that was computed and not merely read."""
    if isinstance(value, int | float):
        return math.isfinite(value) and repr(value) != "0.0"  # no relative tolerance holds at 0
    is_labelled = isinstance(value, dict) and "index" in value
    if not (is_labelled or (isinstance(value, list) and not re.search("['{]", repr(value)))):
        return False
    last = [each.node for each in body if name in stored(each.node)][-1]
    is_read = re.search(r"\.(copy|tolist)\(\)|handed_out\(", ast.unparse(last))
    is_computed = any(isinstance(each, ast.Call | ast.BinOp) for each in ast.walk(last))
    is_finite = all(map(math.isfinite, numbers_in(value)))
    return is_computed and not is_read and is_finite and 1 < _size(value) <= LARGEST_SAMPLE


def _agree(value: Plain, again: Plain) -> bool:
    one, other = list(numbers_in(value)), list(numbers_in(again))
    pairs = zip(one, other, strict=False)
    is_close = all(math.isclose(*pair, rel_tol=1e-7) for pair in pairs)
    return value == again or (bool(one) and len(one) == len(other) and is_close)


def _left_out(code: Mapping[int, str], run: Execution) -> Iterator[str]:
    if run.missing_packages:
        yield f"Not installed, so left out: {', '.join(run.missing_packages)}."
    failed = [(cell.position, cell.failure) for cell in run.cells if cell.failure]
    for at, failure in failed[:_MOST_FAILURES]:
        cause = f"{failure.name or failure.stop} {failure.message[:200]}"
        yield f"Code cell {list(code).index(at) + 1} is left out, since it fails: {cause}"
    if rest := failed[_MOST_FAILURES:]:
        yield f"So are {len(rest)} more."
    if blanks := dict.fromkeys(_BLANK.findall("\n".join(code.values()))):
        yield f"These are blank in the notebook, so write an @answer for each: {', '.join(blanks)}."


def _next_steps(trial: _Trial, written: Sequence[str], beside: Collection[str]) -> Iterator[str]:
    yield "The statement holds all of the notebook's text: take out what gives answers away."
    yield "It holds none of the code. Copy what students should get into a ```python block."
    if beside:
        yield f"Students get these as they are, so check what they hold: {', '.join(beside)}."
    if trial.answers:
        yield (
            f"Candidate answers: {', '.join(trial.answers)}. Delete those that you do not want, in "
            "both files, and say in each docstring what the rest mean."
        )
    else:
        yield "No numeric result could be confirmed. Add an @answer for each that you want."
    if trial.simulated:
        yield (
            f"These change with the seed, and are judged by their scatter: "
            f"{', '.join(trial.simulated)}. State the procedure, with its number of draws."
        )
    if written:
        yield f"Marked by hand, each in need of a model answer: {len(written)}."
    if any(each.drawing for each in trial.program.inputs.recipes.values()):
        yield "What the notebook drew at random is now each student's own data."
    elif trial.program.inputs.recipes or trial.program.inputs.attachments:
        yield "Every student has the same data until a @data function takes `rng`."
    else:
        yield "No data were found. Draw them in a @data function, or ask for them with @measured."
