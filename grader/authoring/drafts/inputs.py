"""The data in an instructor's notebook: the files that it reads, and the lists typed into it."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from glob import escape
from itertools import chain, count
from pathlib import Path, PurePosixPath, PureWindowsPath

from grader.authoring.drafts.calculation import loaded
from grader.authoring.drafts.files import identifier

_READER = re.compile(r"read(_\w+)?|load\w*|open|genfromtxt|getdata|getheader|imread|from_?file")
_FRAME_READERS = ("read_csv", "read_table", "read_excel", "read_fwf")
_ARRAY_READERS = ("loadtxt", "genfromtxt")


@dataclass(frozen=True)
class Recipe:
    """What one `@data` function of the draft returns."""

    suffix: str
    call: str = ""
    """The notebook's own, on a copy of ``file``."""
    file: Path | None = None
    typed: Mapping[str, list[float]] = field(default_factory=dict)
    drawing: str = ""
    """The function's source, if it draws its one column afresh."""

    @property
    def code(self) -> str:
        columns = "".join(f"        {title!r}: {each},\n" for title, each in self.typed.items())
        return self.call or f"{{\n{columns}    }}"


@dataclass
class Inputs(ast.NodeTransformer):
    """Rewrites statements to take their data from the draft, and collects those data."""

    folder: Path
    exercise_id: str
    taken: Collection[str]
    """Names that data cannot have."""
    imported: Collection[str]
    constants: Mapping[str, ast.expr]
    """The variables that hold one literal, such as a file's name or a list of columns."""
    is_verbatim: bool = False
    """Whether every file is to be handed out as it is."""
    recipes: dict[str, Recipe] = field(default_factory=dict)
    attachments: dict[str, Path] = field(default_factory=dict)
    mentioned: dict[str, Path] = field(default_factory=dict)
    """By where the notebook itself looks for them."""
    notes: list[str] = field(default_factory=list)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        reader = ast.unparse(node.func).rpartition(".")[2]
        is_saving = reader == "open" and re.search(r", (mode=)?'[wax]", ast.unparse(node))
        if is_saving or not (node.args and _READER.fullmatch(reader)):
            return node
        if not (file := self._file(list(self._texts(node.args[0])))):
            return node
        is_array = reader in _ARRAY_READERS or (reader, file.suffix) == ("load", ".npy")
        if (is_array or reader in _FRAME_READERS) and (call := self._on_copy(node, file)):
            recipe = Recipe(".npy" if is_array else ".csv", call, file)
            known = (name for name, each in self.recipes.items() if each == recipe)
            name = next(known, None) or self.free(file.stem)
            self.recipes[name] = recipe
            return _expression(f"{name}.copy()")
        name = file.name
        while self.attachments.setdefault(name, file) != file:
            name = f"{file.parent.name}_{name}"
        node.args[0] = _expression(f"handed_out({name!r})")
        return node

    def typed(self, statement: ast.stmt) -> ast.stmt:
        """``x = [1, 2, 3]``, or the same in ``np.array``, takes a column of a table instead."""
        match statement:
            case ast.Assign([ast.Name(column)], ast.Call(maker, [listed, *_]) as call) if (
                ast.unparse(maker).endswith("array")
            ):
                call.args[0] = self._column(column, listed)
            case ast.Assign([ast.Name(column)], listed):
                statement.value = self._column(column, listed)
        return statement

    def _column(self, column: str, listed: ast.expr) -> ast.expr:
        values = literal(listed)
        if not isinstance(values, list | tuple) or len(values) < 5:  # shorter: starting values
            return listed
        if not all(type(value) in (int, float) for value in values):
            return listed
        fitting = (
            name
            for name, recipe in self.recipes.items()
            if recipe.typed
            and column not in recipe.typed
            and len(next(iter(recipe.typed.values()))) == len(values)
        )
        name = next(fitting, None) or self.free(f"{self.exercise_id}_data")
        earlier = self.recipes[name].typed if name in self.recipes else {}
        self.recipes[name] = Recipe(".csv", typed={**earlier, column: list(values)})
        return _expression(f"{name}[{column!r}].tolist()")

    def _texts(self, node: ast.AST) -> Iterator[str]:
        """The known pieces of a path, in order."""
        known = self.constants.get(node.id) if isinstance(node, ast.Name) else node
        if isinstance(known, ast.Constant) and isinstance(known.value, str):
            yield known.value
        for child in ast.iter_child_nodes(node):
            yield from self._texts(child)

    def _file(self, pieces: list[str]) -> Path | None:
        """A path from another machine, or from Colab, is looked for near the notebook."""
        path = "".join(pieces).replace("\\", "/")
        if not re.search(r"\.\w+$", path) or len(path) > 250 or not path.isprintable():
            return None
        name = PureWindowsPath(pieces[-1]).name
        names = (path, "/".join(pieces), PurePosixPath(path).name, name)
        places = [*(self.folder / each for each in names), *self.folder.glob(f"*/{escape(name)}")]
        if (file := next((place for place in places if place.is_file()), None)) is None:
            self.notes.append(f"Data left out: {path} is not beside the notebook.")
            return None
        is_foreign = ".." in path.split("/") or path.startswith("/") or ":" in path
        self.mentioned[
            file.name if is_foreign or places[0] != file else str(PurePosixPath(path))
        ] = file
        return file

    def _on_copy(self, node: ast.Call, file: Path) -> str:
        """The call as a `@data` function makes it, or "" if it needs the notebook's variables."""
        is_clash = any(
            e.file and e.file.name == file.name and e.file != file for e in self.recipes.values()
        )
        call = _expression(ast.unparse(node))
        assert isinstance(call, ast.Call)
        for option in call.keywords:
            option.value = self.constants.get(ast.unparse(option.value), option.value)
        call.args[0] = ast.Constant(None)
        needs = loaded(call) - {*self.imported, "str", "int", "float", ast.unparse(call.func)}
        call.args[0] = _expression(f"Path(__file__).parent / {f'{self.exercise_id}/{file.name}'!r}")
        return "" if needs or is_clash or self.is_verbatim else ast.unparse(call)

    def free(self, text: str) -> str:
        stem = identifier(text)
        names = chain([stem, f"{stem}_data"], (f"{stem}_{number}" for number in count(2)))
        return next(name for name in names if name not in self.taken and name not in self.recipes)


def literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None


def _expression(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body
