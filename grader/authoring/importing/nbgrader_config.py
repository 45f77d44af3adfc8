"""An nbgrader course's settings. ``nbgrader_config.py`` is read, and never run."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from generator.errors import UserError
from grader.authoring.importing.code import parsed
from grader.authoring.importing.sources import read_settings_text

CONFIG_FILE = "nbgrader_config.py"
_DEFAULTS: Mapping[str, Any] = {
    "CourseDirectory.source_directory": "source",
    "CourseDirectory.ignore": [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"],
    "CourseDirectory.include": ["*"],
    "CourseDirectory.max_file_size": 100_000,
    "CourseDirectory.db_url": "sqlite:///gradebook.db",
    "CourseDirectory.db_students": [],
    "CourseDirectory.db_assignments": [],
    "IncludeHeaderFooter.header": "",
    "IncludeHeaderFooter.footer": "",
    "ClearSolutions.code_stub": "# YOUR CODE HERE\nraise NotImplementedError()",
    "ClearSolutions.text_stub": "YOUR ANSWER HERE",
    "ClearSolutions.begin_solution_delimeter": "BEGIN SOLUTION",
    "ClearSolutions.end_solution_delimeter": "END SOLUTION",
    "ClearHiddenTests.begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "ClearHiddenTests.end_test_delimeter": "END HIDDEN TESTS",
    "ClearMarkScheme.begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "ClearMarkScheme.end_mark_scheme_delimeter": "END MARK SCHEME",
    "InstantiateTests.autotest_filename": "autotests.yml",
    "InstantiateTests.autotest_delimiter": "AUTOTEST",
    "InstantiateTests.hashed_delimiter": "HASHED",
    "Execute.timeout": 30,
}
NO_LIMIT_SECONDS = 600


@dataclass(frozen=True)
class NbgraderConfig:
    root: Path | None = None
    """The course's folder, if the notebook is in one."""
    values: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Any:
        """By the last part of the setting's name."""
        key = next(each for each in _DEFAULTS if each.endswith(f".{name}"))
        return self.values.get(key, _DEFAULTS[key])

    @property
    def source_folder(self) -> Path | None:
        return self.root and (self.root / str(self["source_directory"])).resolve()


def config_for(folder: Path) -> NbgraderConfig:
    """Of the course that is, or holds, this folder."""
    for root in (folder, *folder.parents[:3]):
        if (root / CONFIG_FILE).is_file():
            return _read(root / CONFIG_FILE)
    roots = (each for each in (folder, *folder.parents[:2]) if (each / "source").is_dir())
    own = (each for each in roots if each == folder or folder.is_relative_to(each / "source"))
    return NbgraderConfig(next(own, None))


def _read(path: Path) -> NbgraderConfig:
    if not (tree := parsed(read_settings_text(path))):
        raise UserError(f"{path} is not valid Python. Mend it, and import again.")
    values, unused, notes = {}, [], []
    for node in (each for each in ast.walk(tree) if isinstance(each, ast.Attribute)):
        parts = ast.unparse(node).replace("ExecutePreprocessor", "Execute").split(".")
        if len(parts) != 3 or parts[0] != "c":
            continue
        key = ".".join(parts[1:])
        setting = (s for s in tree.body if isinstance(s, ast.Assign) and node in s.targets)
        assignment = next(setting, None)
        if key not in _DEFAULTS:
            unused.append(key)
        elif assignment and (value := _setting(key, assignment.value)) is not None:
            values[key] = value
        else:
            notes.append(
                f"{path.name}, line {node.lineno}: {key} is not set to a plain value, and the "
                "file is not run. That line was passed over."
            )
    if values.get("Execute.timeout", 1) <= 0:
        values["Execute.timeout"] = NO_LIMIT_SECONDS
        notes.append(f"Cells had no time limit. They now have {NO_LIMIT_SECONDS} seconds.")
    if unused:
        notes.append(f"Not used from {path.name}: {', '.join(dict.fromkeys(unused))}.")
    return NbgraderConfig(path.parent, values, tuple(notes))


def _setting(key: str, node: ast.expr) -> Any:
    """``None`` unless it is written out, and of the right type."""
    try:
        value = _value(node)
    except (ValueError, TypeError):
        return None
    if key == "ClearSolutions.code_stub" and isinstance(value, dict):
        value = value.get("python", _DEFAULTS[key])
    if key == "Execute.timeout" and value is None:
        value = 0
    is_empty_delimiter = "delim" in key and not value
    return value if isinstance(value, type(_DEFAULTS[key])) and not is_empty_delimiter else None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=options):
            return {each.arg: _value(each.value) for each in options}
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return list(map(_value, items))
    return ast.literal_eval(node)
