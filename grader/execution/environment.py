"""Another Python installation in which notebooks can run."""

import hashlib
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from generator.versions import Versions, installed_in

_PYTHON = re.compile(r"^# python (\S+)", re.MULTILINE)
LENT = "FITGRADE_PACKAGES"
"""The variable that names the grader's own package folders to an environment's Python."""


def cache_folder() -> Path:
    """For what takes long to make, and can be made again."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(cache, "fitgrade")


def own_package_folders() -> list[str]:
    return [entry for entry in sys.path if entry.endswith("-packages")]


def lent_packages() -> dict[str, str]:
    """The variable by which an environment finds what only the grader has."""
    return {LENT: os.pathsep.join(own_package_folders())}


def is_installed(module: str, folders: Sequence[str] | None = None) -> bool:
    """Whether a notebook could import its package from these folders, or from the grader's own.

    The name may be a student's, so it is looked for and never imported.
    """
    name = module.partition(".")[0]
    if folders is None:
        folders = own_package_folders()
    is_possible = name.isidentifier() and name not in ("fitgrade", "generator", "grader")
    return is_possible and PathFinder.find_spec(name, folders) is not None


@dataclass(frozen=True)
class Environment:
    name: str
    pins: str
    """A requirements file with a line ``# python 3.12``, and each package at one version."""

    @property
    def python_version(self) -> str | None:
        named = _PYTHON.search(self.pins)
        return named[1] if named else None

    @property
    def folder(self) -> Path:
        """On this machine. Courses with the same pins share it."""
        digest = hashlib.sha256(" ".join(self.pins.split()).encode()).hexdigest()[:16]
        return cache_folder() / "environments" / digest

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def is_built(self) -> bool:
        return self.python.exists()

    @cached_property
    def versions(self) -> Versions:
        return installed_in(self.package_folders, self.python_version or "")

    def has(self, module: str) -> bool:
        return is_installed(module, [*self.package_folders, *own_package_folders()])

    @property
    def package_folders(self) -> list[str]:
        patterns = ("lib/python*/site-packages", "Lib/site-packages")
        return [str(path) for pattern in patterns for path in self.folder.glob(pattern)]
