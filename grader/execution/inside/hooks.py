"""Patches that wait for a library to be imported, and the list of what they forgave."""

import contextlib
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable, Sequence
from types import FrameType, ModuleType
from typing import Any

repairs: dict[tuple[str, str], None] = {}
"""Of the running cell, as an ordered set."""
not_found: set[str] = set()
"""Top-level modules that were looked for in vain."""
students_folders: list[str] = []

_PRELOADED_ROOTS = {"astropy", "matplotlib", "mpl_toolkits", "statsmodels", "sklearn"}
_PRELOADED_ROOTS |= {"iminuit", "lmfit", "scipy", "uncertainties"}
_patches: dict[str, list[Callable[[Any], None]]] = {}


def note(kind: str, detail: str) -> None:
    if sum(each == kind for each, _ in repairs) < 20:
        repairs[kind, detail[:300]] = None


def is_students(frame: FrameType) -> bool:
    in_own_file = frame.f_code.co_filename.startswith(tuple(students_folders))
    return in_own_file or frame.f_globals.get("__name__") == "__main__"


def when_imported(name: str, patch: Callable[[Any], None]) -> None:
    if name in sys.modules:
        apply(patch, sys.modules[name])
    else:
        _patches.setdefault(name, []).append(patch)


def apply(patch: Callable[[Any], None], target: object) -> None:
    """Patch ``target``. A version that lacks the part to be patched is left as it is."""
    with contextlib.suppress(AttributeError, KeyError):
        patch(target)


def _import_submodules_on_use(package: ModuleType) -> None:
    """Make ``astropy.units`` work after ``import astropy``, as it does once it is preloaded."""
    own = vars(package).get("__getattr__")

    def attribute(name: str) -> Any:
        full_name = f"{package.__name__}.{name}"
        in_notebook = sys._getframe(1).f_globals.get("__name__") == "__main__"
        if in_notebook and name[0] != "_" and importlib.util.find_spec(full_name):
            return importlib.import_module(full_name)
        if own:
            return own(name)
        raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}")

    vars(package)["__getattr__"] = attribute


class _PatchingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if self.name.partition(".")[0] in _PRELOADED_ROOTS and hasattr(module, "__path__"):
            _import_submodules_on_use(module)
        for patch in _patches.pop(self.name, ()):
            apply(patch, module)


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _patches and name.partition(".")[0] not in _PRELOADED_ROOTS:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or type(spec.loader) is not importlib.machinery.SourceFileLoader:
            return spec
        # A student's own file of that name is left as it is.
        if not spec.loader.path.startswith(tuple(students_folders)):
            spec.loader = _PatchingLoader(name, spec.loader.path)
        return spec


class _LastFinder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        if path is None:
            not_found.add(name)


def install() -> None:
    sys.meta_path[:] = [_Finder(), *sys.meta_path, _LastFinder()]
