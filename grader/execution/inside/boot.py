"""Loads this folder from memory as ``_fitgrade``: a confined process cannot read it from disk.

This file is sent as text, followed by a call of ``load``.
"""

import importlib.machinery
import sys
from types import ModuleType


class _FromMemory:
    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name not in self._sources:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package="." not in name)  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


def load(sources: dict[str, str], checkout: str | None) -> None:
    """Make ``sources`` importable, and forget fitgrade's own packages.

    Otherwise those could shadow a student's file of the same name.
    """
    sys.meta_path.insert(0, _FromMemory(sources))
    sys.path[:] = [entry for entry in sys.path if entry != checkout]
    for name in list(sys.modules):
        if name.partition(".")[0] in ("fitgrade", "generator", "grader"):
            del sys.modules[name]
