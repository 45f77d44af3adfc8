"""What a path holds: a master notebook, an assignment's folder or a whole nbgrader course."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from generator.errors import UserError
from grader.authoring.importing.model import Tool
from grader.authoring.importing.nbgrader_cells import is_nbgrader
from grader.authoring.importing.nbgrader_config import NbgraderConfig, config_for
from grader.authoring.importing.otter_blocks import is_otter
from grader.authoring.importing.sources import read_cells

_ADVICE = "Name an nbgrader source notebook, assignment folder or course, or an otter master."


@dataclass(frozen=True)
class Origin:
    """Where one assignment comes from."""

    title: str
    tool: Tool
    notebooks: Sequence[Path]
    is_loose: bool = False
    """An nbgrader notebook that is in no assignment's folder."""


@dataclass(frozen=True)
class Found:
    origins: Sequence[Origin]
    config: NbgraderConfig = field(default_factory=NbgraderConfig)
    is_course: bool = False
    notes: Sequence[str] = ()


def find_assignments(path: Path) -> Found:
    path = path.resolve()
    if path.is_file():
        return _of_notebook(path)
    notebooks = _notebooks(path)
    tools = {each: _tool(each) for each in notebooks}
    if masters := [each for each in notebooks if tools[each] == "otter"]:
        others = ", ".join(each.name for each in notebooks if each not in masters)
        notes = [f"Left out, as they are no otter masters: {others}."] if others else []
        return Found([Origin(each.stem, "otter", [each]) for each in masters], notes=notes)
    config = config_for(path)
    source = config.source_folder
    if source and source.is_dir() and path in (config.root, source):
        return _of_course(source, config)
    if notebooks and ("nbgrader" in tools.values() or path.parent == source):
        return Found([Origin(path.name, "nbgrader", notebooks)], config, notes=config.notes)
    raise UserError(f"{path} has no Python notebook with nbgrader's or otter's marks. {_ADVICE}")


def _of_notebook(path: Path) -> Found:
    cells = read_cells(path)
    if is_otter(cells):
        return Found([Origin(path.stem, "otter", [path])])
    if not is_nbgrader(cells):
        raise UserError(f"{path} has none of nbgrader's or otter's marks. {_ADVICE}")
    config = config_for(path.parent)
    is_in_course = path.parent.parent == config.source_folder
    title = path.parent.name if is_in_course and _notebooks(path.parent) == [path] else path.stem
    origin = Origin(title, "nbgrader", [path], is_loose=not is_in_course)
    return Found([origin], config, notes=config.notes)


def _of_course(source: Path, config: NbgraderConfig) -> Found:
    origins, notes = [], list(config.notes)
    for folder in (each for each in sorted(source.glob("[!.]*")) if each.is_dir()):
        if folder.is_symlink():
            notes.append(f"Left out: {folder.name}, which is a link. Import it by itself.")
        elif notebooks := _notebooks(folder):
            origins.append(Origin(folder.name, "nbgrader", notebooks))
        else:
            notes.append(f"Left out: {folder.name}, which has no notebook.")
    if not origins:
        raise UserError(f"{source} has no folder with a notebook. {_ADVICE}")
    return Found(origins, config, is_course=True, notes=notes)


def _notebooks(folder: Path) -> list[Path]:
    return [each for each in sorted(folder.glob("[!.]*.ipynb")) if each.is_file()]


def _tool(path: Path) -> Tool | None:
    try:
        cells = read_cells(path)
    except UserError:  # said when its assignment is read
        return None
    return "otter" if is_otter(cells) else "nbgrader" if is_nbgrader(cells) else None
