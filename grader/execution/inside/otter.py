"""Stands in for otter-grader, which the notebooks that it handed out import."""

import importlib.machinery
import sys
from types import ModuleType


class _Notebook:
    """Checks and exports nothing: the tests are run as checks."""

    def __init__(self, *args: object, **options: object) -> None:
        pass

    def _nothing(self, *args: object, **options: object) -> None:
        pass

    check = check_all = export = to_pdf = run_plugin = add_plugin_files = _nothing


class _Finder:
    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name == "otter" else None  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(Notebook=_Notebook)


def install() -> None:
    # First, since the real one looks for files that only a student's machine has.
    sys.meta_path.insert(0, _Finder())
