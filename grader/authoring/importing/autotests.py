"""Expanding nbgrader's AUTOTEST lines, from ``autotests.yml`` and the solution's own values."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from jinja2.sandbox import SandboxedEnvironment

from generator.errors import UserError
from grader.authoring.importing.nbgrader_cells import marks_of
from grader.authoring.importing.nbgrader_config import NbgraderConfig
from grader.authoring.importing.running import cause_of, shown_by
from grader.authoring.importing.sources import (
    SourceCell,
    mapping,
    read_settings_text,
    yaml_settings,
)
from grader.execution.model import CellRun

Probe = Callable[[Sequence[str]], Sequence[CellRun]]


@dataclass(frozen=True)
class _Snippet:
    """An expression on an AUTOTEST line. It is known by its cell and its turn there."""

    code: str
    salt: str
    cell: int
    turn: int


@dataclass(frozen=True)
class _Templates:
    path: Path
    entries: Mapping[str, Any]

    def fill(self, key: str, **values: str) -> str:
        return self._render(self.entries.get(key), key, values)

    def tests(self, snippet: _Snippet, kind: str) -> Iterator[tuple[str, str]]:
        """Each expression to compare for a value of this type, with its message."""
        by_type = mapping(self.entries.get("templates"))
        for test in map(mapping, by_type.get(kind) or by_type.get("default") or [{}]):
            code = self._render(test.get("test"), "test", {"snippet": snippet.code})
            code = self.fill("normalize", snippet=code)
            code = self.fill("hash", snippet=code, salt=snippet.salt) if snippet.salt else code
            message = self._render(test.get("fail"), "fail", {"snippet": snippet.code})
            yield code, message.replace('"', '\\"')

    def _render(self, template: object, key: str, values: Mapping[str, str]) -> str:
        if not isinstance(template, str):
            raise UserError(f"{self.path} lacks a `{key}` template for Python. Add it.")
        try:
            return SandboxedEnvironment().from_string(template).render(values)
        except TemplateError as error:
            raise UserError(f"{self.path}, in `{key}`: {error}. Mend that template.") from None


def expanded(
    cells: Sequence[SourceCell], notebook: Path, config: NbgraderConfig, probe: Probe
) -> Sequence[SourceCell]:
    """The cells as nbgrader releases them. One run finds the types, and another the values."""
    split = [list(_split(cell, index, config)) for index, cell in enumerate(cells)]
    if not any(isinstance(item, _Snippet) for items in split for item in items):
        return cells
    templates = _templates(notebook, config)
    setup = str(templates.entries.get("setup") or "")

    def values(asking: Callable[[_Snippet], list[str]]) -> dict[_Snippet, list[str]]:
        steps: list[tuple[str, _Snippet | None]] = []
        for item in (item for items in split for item in items):
            if isinstance(item, _Snippet):
                steps += [(setup, None), *((code, item) for code in asking(item))]
            else:
                steps.append((item, None))
        found: dict[_Snippet, list[str]] = {}
        for (_, snippet), run in zip(steps, probe([code for code, _ in steps]), strict=True):
            if snippet and run.failure:
                raise UserError(
                    f"{notebook}, cell {cells[snippet.cell].number}: the solution gives no value "
                    f"for AUTOTEST {snippet.code} ({cause_of(run.failure)}). Mend the solution, "
                    "or add the package that it needs with `fitgrade environments add`."
                )
            if snippet:
                found.setdefault(snippet, []).append(shown_by(run).strip('"').strip("'"))
        return found

    def dispatch(snippet: _Snippet) -> list[str]:
        return [templates.fill("dispatch", snippet=snippet.code)]

    tests = {each: list(templates.tests(each, kind)) for each, (kind,) in values(dispatch).items()}
    results = values(lambda each: [*dispatch(each), *(code for code, _ in tests[each])])

    def lines(item: str | _Snippet) -> Iterator[str]:
        if isinstance(item, str):
            yield item
            return
        if setup and item.turn == 1:
            yield setup
        for (code, message), value in zip(tests[item], results[item][1:], strict=True):
            yield templates.fill("check", snippet=code, value=value, message=message)
        yield ""

    def rewritten(cell: SourceCell, items: Sequence[str | _Snippet]) -> SourceCell:
        if cell.kind != "code" or config["autotest_delimiter"] not in cell.text:
            return cell
        success = templates.entries.get("success") if marks_of(cell).get("grade") else None
        written = [line for item in items for line in lines(item)]
        return replace(cell, text="\n".join([*written, *([str(success)] if success else [])]))

    return list(map(rewritten, cells, split))


def _split(cell: SourceCell, index: int, config: NbgraderConfig) -> Iterator[str | _Snippet]:
    """A code cell's stretches of code, and the snippets between them."""
    if cell.kind != "code":
        return
    # As nbgrader salts them, so that the cell reads as on a notebook that it handed out.
    salt = int(hashlib.sha256(f"{cell.text}{index}".encode()).hexdigest(), 16) % 10**6
    stretch: list[str] = []
    turn = 0
    for line in cell.lines:
        before, delimiter, after = line.partition(config["autotest_delimiter"])
        if not (delimiter and line.lstrip().startswith("#")):
            stretch.append(line)
            continue
        if stretch:
            yield "\n".join(stretch)
        stretch, is_hashed = [], config["hashed_delimiter"] in before
        for code in filter(None, map(str.strip, after.split(";"))):
            salt, turn = salt + is_hashed, turn + 1
            yield _Snippet(code, f"{salt:x}" if is_hashed else "", index, turn)
    if stretch:
        yield "\n".join(stretch)


def _templates(notebook: Path, config: NbgraderConfig) -> _Templates:
    name = config["autotest_filename"]
    paths = [folder / name for folder in (notebook.parent, config.root) if folder]
    if not (path := next(filter(Path.is_file, paths), None)):
        raise UserError(f"{notebook} has AUTOTEST lines, and there is no {name}. Put it beside it.")
    kernels = yaml_settings(read_settings_text(path), str(path))
    return _Templates(path, mapping(kernels.get("python3") or kernels.get("python")))
