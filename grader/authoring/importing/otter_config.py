"""An otter assignment's settings, from its master notebook and its ``config_file``."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from generator.errors import UserError
from grader.authoring.importing.sources import mapping, read_settings_text, yaml_settings

_USED = """name config_file requirements files autograder_files student_files show_question_points
strip_solutions_from_all_cells generate generate.seed generate.seed_variable seed seed.variable
seed.autograder_value seed.student_value tests tests.ok_format"""
_WITHOUT_EFFECT = """overwrite_requirements run_tests solutions_pdf template_pdf init_cell
check_all_cell export_cell save_environment ignore_modules runs_on channel_priority_strict
suppress_no_tests_warning tests.files tests.url_prefix"""
_ADVICE = {
    "generate.points_possible": "the total is the sum of the questions' points",
    "generate.score_threshold": "the score is not turned into pass or fail",
    "generate.show_hidden": "students read hidden tests only after `fitgrade release`",
    "generate.plugins": "no plugin is run",
    "plugins": "no plugin is run",
    "environment": "put its packages in a requirements file, for `fitgrade environments add`",
    "python_version": "for another Python, use `fitgrade environments add --python`",
}


@dataclass(frozen=True)
class OtterConfig:
    values: Mapping[str, Any]
    """A setting within another is under ``outer.inner``."""

    @property
    def is_ok_format(self) -> bool:
        return bool(self.values.get("tests.ok_format", True))

    @property
    def shows_points(self) -> bool:
        return bool(self.values.get("show_question_points"))

    @property
    def strips_all_cells(self) -> bool:
        return bool(self.values.get("strip_solutions_from_all_cells"))

    @property
    def seed_variable_to_hide(self) -> str:
        return str(self.values.get("seed.variable") or "")

    @property
    def student_seed(self) -> object:
        return self.values.get("seed.student_value")

    def paths(self, key: str) -> list[str]:
        value = self.values.get(key) or []
        return list(map(str, value if isinstance(value, list) else [value]))

    def seeding(self, place: Path) -> str:
        """The code that otter runs before each cell when it grades."""
        variable, seed = self.seed_variable_to_hide, self.values.get("seed.autograder_value")
        if not variable:
            variable = str(self.values.get("generate.seed_variable") or "")
            seed = self.values.get("generate.seed")
        if seed is None:
            return ""
        if type(seed) is not int or (variable and not variable.isidentifier()):
            raise UserError(f"{place}: a seed is a whole number, and its variable a name. Mend it.")
        if variable:
            return f"{variable} = {seed}"
        modules = ("__import__('numpy').random", "__import__('random')")
        return "\n".join(f"{module}.seed({seed})" for module in modules)

    def notes(self) -> Iterator[str]:
        rest = [key for key in self.values if key not in _USED.split()]
        yield from (f"`{key}` is left out: {_ADVICE[key]}." for key in rest if key in _ADVICE)
        rest = [key for key in rest if key not in _ADVICE]
        idle = [k for k in rest if k in _WITHOUT_EFFECT.split() or k.startswith("generate.")]
        if idle:
            yield f"Settings for otter's own cells, PDFs and zips are left out: {', '.join(idle)}."
        if unknown := [key for key in rest if key not in idle]:
            yield f"Unknown settings are left out: {', '.join(unknown)}."


def read_config(cells: Sequence[Mapping[str, Any]], folder: Path, notes: list[str]) -> OtterConfig:
    values: dict[str, Any] = {}
    for settings in cells:
        if name := settings.get("config_file"):
            text = read_named_file(folder, str(name), notes)
            values |= _flat(yaml_settings(text, str(folder / str(name))))
        values |= _flat(settings)
    return OtterConfig(values)


def read_named_file(folder: Path, name: str, notes: list[str]) -> str:
    """A file of settings. It may lie outside the folder, since none of it is handed out."""
    if not (folder / name).resolve().is_relative_to(folder):
        notes.append(f"Read {name}, which is outside the notebook's folder.")
    return read_settings_text(folder / name)


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    inner = {
        f"{outer}.{key}": value
        for outer in ("generate", "seed", "tests")
        for key, value in mapping(settings.get(outer)).items()
    }
    return {**settings, **inner}
