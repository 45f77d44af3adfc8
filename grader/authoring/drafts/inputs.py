"""The data in an instructor's notebook: the files that it reads, and the lists typed into it."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path, PureWindowsPath

import numpy as np

from generator.authoring import Array
from generator.errors import UserError
from grader.authoring.drafts.files import identifier
from grader.authoring.own_data import NoHeaderError, read_columns

_FRAME_READERS = ("read_csv", "read_table", "read_excel")
_ARRAY_READERS = ("loadtxt", "genfromtxt")


@dataclass(frozen=True)
class Input:
    """One table that the draft hands out."""

    columns: Mapping[str, Array]
    file: Path | None = None
    names: tuple[str, ...] = ()
    """For a file with no header row."""


@dataclass
class Inputs(ast.NodeTransformer):
    """Rewrites statements to take their data from tables, and collects those tables."""

    folder: Path
    exercise_id: str
    taken: Collection[str]
    """Names that a table cannot have."""
    texts: Mapping[str, str]
    """The variables that hold a fixed text, which may be a file's name."""
    tables: dict[str, Input] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    mentioned: dict[str, bytes] = field(default_factory=dict)
    """The files, by the paths that the notebook gives."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        reader = ast.unparse(node.func).rpartition(".")[2]
        first = node.args[0] if node.args else None
        path = self.texts.get(first.id) if isinstance(first, ast.Name) else _literal(first)
        if reader not in (*_FRAME_READERS, *_ARRAY_READERS) or not isinstance(path, str):
            return node
        options = {each.arg: _literal(each.value) for each in node.keywords}
        try:
            name = self._file(path, options.get("names"))
        except UserError as error:
            self.notes.append(f"Data left out: {str(error).rstrip('.')}.")
            return node
        if reader in _FRAME_READERS:
            return _expression(f"DataFrame(dict({name}))")
        code = f"column_stack(list({name}.values()))"
        if isinstance(used := options.get("usecols"), int | tuple | list):
            code += f"[:, {used if isinstance(used, int) else list(used)}]"
        return _expression(code + (".T" if options.get("unpack") else ""))

    def typed(self, statement: ast.stmt) -> ast.stmt:
        """``x = [1, 2, 3]``, or the same in ``np.array``, takes a column of a table instead."""
        match statement:
            case ast.Assign([ast.Name(column)], ast.Call(maker, [listed, *_]) as call) if (
                ast.unparse(maker).endswith("array")
            ):
                if source := self._column(column, _literal(listed)):
                    call.args[0] = _expression(source)
            case ast.Assign([ast.Name(column)], listed):
                if source := self._column(column, _literal(listed)):
                    statement.value = _expression(f"{source}.tolist()")
        return statement

    def _column(self, column: str, values: object) -> str | None:
        if not isinstance(values, list | tuple) or len(values) < 5:  # shorter: starting values
            return None
        if not all(type(value) in (int, float) for value in values):
            return None
        fitting = (
            name
            for name, table in self.tables.items()
            if not table.file
            and column not in table.columns
            and len(next(iter(table.columns.values()))) == len(values)
        )
        name = next(fitting, None) or self._free(f"{self.exercise_id}_data")
        earlier = self.tables[name].columns if name in self.tables else {}
        self.tables[name] = Input({**earlier, column: np.array(values)})
        return f"{name}[{column!r}]"

    def _file(self, path: str, given_names: object) -> str:
        # A path from another machine, or from Colab, is looked for beside the notebook.
        places = (self.folder / path, self.folder / PureWindowsPath(path).name)
        file = next((place for place in places if place.is_file()), None)
        if file is None:
            raise UserError(f"{path} is not beside the notebook")
        self.mentioned[path] = file.read_bytes()
        if known := next((name for name, each in self.tables.items() if each.file == file), None):
            return known
        names: tuple[str, ...] = ()
        try:
            columns = read_columns(file)
        except NoHeaderError as error:
            numbered = [f"column_{index + 1}" for index in range(error.width)]
            names = tuple(given_names if isinstance(given_names, list | tuple) else numbered)
            columns = read_columns(file, names=names)
        name = self._free(file.stem)
        self.tables[name] = Input(columns, file, names)
        return name

    def _free(self, text: str) -> str:
        stem = identifier(text)
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        return next(name for name in names if name not in self.taken and name not in self.tables)


def _literal(node: ast.expr | None) -> object:
    try:
        return ast.literal_eval(node) if node else None
    except (ValueError, TypeError):
        return None


def _expression(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body
