"""A draft made from an instructor's own notebook: its text asks, and its code answers."""

import ast
import json
import math
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from generator.bank import statement_path
from generator.errors import UserError
from generator.plain import Plain
from grader.authoring.drafts.calculation import (
    CodeStatement,
    calculation,
    formulae,
    loaded,
    results,
    statements,
    stored,
)
from grader.authoring.drafts.files import ExerciseDraft, solution_path
from grader.authoring.drafts.inputs import Input, Inputs
from grader.execution.model import Engine, Execution, Job
from grader.formats.html.images import data_uri
from grader.formats.notebooks import Cell, Notebook, UnreadableError, read_notebook

_OUR_NAMES = ("answer", "data", "step", "own_data", "work", "rng", "ax", "ask", "discussion")
_OUR_IMPORTS = {"DataFrame": "pandas", "column_stack": "numpy"}
_JINJA = re.compile(r"\{(?=[{%#])")


def notebook_draft(
    exercise_id: str, path: Path, engine: Engine, language: str = "en"
) -> ExerciseDraft:
    """Draft an exercise from the notebook at ``path``.

    The notebook is run, and so is the draft. A result is asked for only if the two agree.
    """
    try:
        notebook = read_notebook(path.read_bytes())
    except UnreadableError as error:
        raise UserError(f"{path}: {error}") from None
    code = {at: cell.source for at, cell in enumerate(notebook.cells) if cell.kind == "code"}
    written = [each for at, source in code.items() for each in _parsed(source, at)]
    kept = list(calculation(written))
    imports, body = [s for s in kept if s.is_import], [s for s in kept if not s.is_import]
    imported = {name for each in imports for name in stored(each.node)}
    taken = {*_OUR_NAMES, *imported, *(name for each in written for name in stored(each.node))}
    inputs = Inputs(path.parent, exercise_id, taken, _texts(body))
    for each in body:
        inputs.visit(inputs.typed(each.node))
    names = [name for name in results(body, inputs.tables) if name not in {*_OUR_NAMES, *imported}]

    files = {_within(name): content for name, content in inputs.mentioned.items()}
    original = engine.run(Job(code, files, frozenset(names)))
    failed = {cell.position: cell.failure for cell in original.cells if cell.failure}
    notes = inputs.notes + [
        f"Code cell {list(code).index(at) + 1} is left out, since it fails: "
        f"{failure.name or failure.stop} {failure.message[:200]}"
        for at, failure in failed.items()
    ]
    missing = set(original.missing_packages)
    imports = [each for each in imports if missing.isdisjoint(re.findall(r"\w+", each.code))]
    body = [each for each in body if each.cell not in failed]
    head = _imports(imports, body)
    found = {name: value for name, value in _values(original).items() if _is_result(value)}
    found = {name: found[name] for name in names if name in found}

    again = engine.run(Job(_trial(head, body, inputs.tables), names=frozenset(found)))
    broken = next((cell.failure for cell in again.cells if cell.failure), None)
    repeated = {} if broken else _values(again)
    answers = {name: value for name, value in found.items() if _agree(value, repeated.get(name))}
    if broken:
        notes.append(f"`work` needs mending: it fails with {broken.name} {broken.message[:200]}")
    elif lost := [name for name in found if name not in answers]:
        notes.append(f"Not asked for, since a second run gave other values: {', '.join(lost)}.")

    solution = _solution(exercise_id, head, body, inputs.tables, answers, imported)
    statement = _statement(exercise_id, notebook, inputs.tables, answers or ["discussion"])
    drafted = {solution_path(exercise_id): solution.encode()}
    drafted[statement_path(Path(), exercise_id, language)] = statement.encode()
    for table in inputs.tables.values():
        if table.file:
            drafted[Path("solutions", exercise_id, table.file.name)] = table.file.read_bytes()
    return ExerciseDraft(drafted, [*dict.fromkeys(notes), *_next_steps(answers, inputs.tables)])


def _parsed(source: str, cell: int) -> list[CodeStatement]:
    try:
        return statements(source, cell)
    except SyntaxError:  # the run reports it, unless it is only IPython's own syntax
        return []


def _texts(body: Iterable[CodeStatement]) -> dict[str, str]:
    found = {}
    for each in body:
        match each.node:
            case ast.Assign([ast.Name(name)], ast.Constant(str(text))):
                found[name] = text
    return found


def _within(path: str) -> str:
    """Where the file goes for the run. The engine finds a foreign path by its last part."""
    posix = PurePosixPath(path.replace("\\", "/"))
    return posix.name if posix.is_absolute() or ".." in posix.parts or ":" in path else str(posix)


def _values(execution: Execution) -> dict[str, Plain]:
    return {name: value for cell in execution.cells for name, value in cell.values.items()}


def _is_result(value: Plain) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _agree(value: float, again: Plain) -> bool:
    return _is_result(again) and math.isclose(value, again, rel_tol=1e-7)


def _imports(imports: Iterable[CodeStatement], body: Sequence[CodeStatement]) -> str:
    used = {name for each in body for name in loaded(each.node)}
    ours = [f"from {home} import {name}" for name, home in _OUR_IMPORTS.items() if name in used]
    return "\n".join(dict.fromkeys([*(ast.unparse(each.node) for each in imports), *ours]))


def _trial(head: str, body: Sequence[CodeStatement], tables: Mapping[str, Input]) -> dict[int, str]:
    """Cells that do what the draft's `work` does, on the tables as they will be handed out."""
    setup = [head, "import json as _json, numpy as _numpy"]
    for name, table in tables.items():
        columns = json.dumps({title: column.tolist() for title, column in table.columns.items()})
        setup.append(
            f"{name} = {{k: _numpy.array(v) for k, v in _json.loads({columns!r}).items()}}"
        )
    return {0: "\n".join(setup), 1: "\n".join(each.code for each in body)}


def _solution(
    exercise_id: str,
    head: str,
    body: Sequence[CodeStatement],
    tables: Mapping[str, Input],
    answers: Mapping[str, Plain],
    imported: Collection[str],
) -> str:
    direct = formulae(body, answers, imported)
    returned = ", ".join(f'"{name}": {name}' for name in answers if name not in direct)
    code = "\n".join([*(each.code for each in body), f"return {{{returned}}}"])
    ours = (
        "answer, data, own_data, step"
        if any(t.file for t in tables.values())
        else "answer, data, step"
    )
    pieces = [f"{head}\n\nfrom fitgrade import {ours}".lstrip()]
    pieces += [_recipe(exercise_id, name, table) for name, table in tables.items()]
    pieces.append(f"@step\ndef work({', '.join(tables)}):\n{textwrap.indent(code, '    ')}")
    for name, value in answers.items():
        needs = sorted(loaded(direct[name]) & answers.keys()) if name in direct else ["work"]
        result = ast.unparse(direct[name]) if name in direct else f'work["{name}"]'
        pieces.append(
            f'@answer\ndef {name}({", ".join(needs)}):\n    """The value of `{name}`."""\n'
            f"    return {type(value).__name__}({result})"
        )
    if not answers:
        pieces.append(
            '@answer(manual=True)\ndef discussion():\n    """What you found."""\n'
            '    return "Write a model answer here."'
        )
    return "\n\n\n".join(pieces) + "\n"


def _recipe(exercise_id: str, name: str, table: Input) -> str:
    if table.file:
        names = f", names={table.names!r}" if table.names else ""
        advice = "take `rng`, and pass own_data rng with rows= or noise="
        result = f"own_data({f'{exercise_id}/{table.file.name}'!r}{names})"
    else:
        advice = "take `rng`, and add noise such as rng.normal(0, 0.1, n)"
        lines = (f"        {title!r}: {each.tolist()},\n" for title, each in table.columns.items())
        result = "{\n" + "".join(lines) + "    }"
    comment = f"# To give each student their own data, {advice}."
    return f"{comment}\n@data\ndef {name}():\n    return {result}"


def _statement(
    exercise_id: str, notebook: Notebook, tables: Mapping[str, Input], answers: Iterable[str]
) -> str:
    text = "\n\n".join(_prose(cell) for cell in notebook.cells if cell.kind == "markdown").strip()
    if not re.match(r"# +\S", text):
        text = f"# {exercise_id}\n\n{text}"
    for name, table in tables.items():
        if table.file:
            text = text.replace(table.file.name, f"{name}.csv")
        columns = ", ".join(f"`{title}`" for title in table.columns)
        text += f"\n\n`{name}.csv` has the columns {columns}."
    # A ```python block would become a code cell.
    text = _JINJA.sub('{{ "{" }}', re.sub(r"^```python\b", "```py", text, flags=re.MULTILINE))
    asked = ", ".join(f'"{name}"' for name in answers)
    return f"{text}\n\n{{{{ ask({asked}) }}}}\n"


def _prose(cell: Cell) -> str:
    text = cell.source
    for name, bundle in cell.attachments.items():
        text = text.replace(f"attachment:{name}", data_uri(bundle) or "")
    return text


def _next_steps(answers: Collection[str], tables: Collection[str]) -> list[str]:
    steps = ["The statement holds all of the notebook's text: take out what gives answers away."]
    if answers:
        steps.append(
            f"Candidate answers: {', '.join(answers)}. Delete those that you do not want, in both "
            "files, and say in each docstring what the rest mean."
        )
    else:
        steps.append("No numeric result could be confirmed. Add an @answer for each that you want.")
    if tables:
        return [*steps, "Every student has the same data until a @data function takes `rng`."]
    return [*steps, "No data were found. Move them from `work` into a @data function."]
