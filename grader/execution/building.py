"""Building an environment with uv. Only a command of the staff's comes here."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version
from uv import find_uv_bin

from generator.errors import UserError
from generator.files import write_whole
from generator.unfinished import draft_folder
from generator.versions import LIBRARIES, own_versions, series
from grader.execution.environment import LENT, Environment

_RUNNERS = ("ipython", "ipykernel", "jupyter-client", "nbclient", "nbformat", "psutil")
"""Our own code runs on these, so every environment has them at the grader's versions."""
_WHEELS_ONLY = tuple(f"--only-binary={name}" for name in LIBRARIES.values())
"""A student may have named the version, and building it from source would run its code."""
_BORROWING = (
    f"import os, sys; sys.path += filter(None, os.environ.get({LENT!r}, '').split(os.pathsep))\n"
)
"""Lets a Python import, after its own packages, those of whichever grader starts it."""
_OLDEST_PYTHON = Version("3.11")
_LINES_OF_AN_ERROR = 25


@dataclass(frozen=True)
class Wanted:
    files: tuple[Path, ...] = ()
    """Requirements files."""
    lines: tuple[str, ...] = ()
    """Further requirements."""
    python: str | None = None
    """A version or a path; by default the grader's own."""
    earlier: Environment | None = None
    """The one that it extends, whose packages and versions stay wherever they fit."""


def build(name: str, wanted: Wanted) -> Environment:
    """What is wanted, and the grader's libraries, at its own versions wherever they fit.

    The grader's other packages are borrowed, so that those from no index can be imported too.
    """
    is_own = wanted.python in (None, series(own_versions()["python"]))
    interpreter = sys.executable if is_own else str(wanted.python)
    with tempfile.TemporaryDirectory(prefix="fitgrade-") as scratch:
        version = _version_of(interpreter, Path(scratch))
        pins = _pins(wanted, Path(scratch))
        if version != series(own_versions()["python"]):
            pins = _with_compiled(wanted, pins, Path(scratch))
    environment = Environment(name, f"# python {version}\n{pins}")
    if not environment.is_built:
        _install(environment, interpreter)
    for folder in environment.package_folders:
        write_whole(Path(folder, "fitgrade-lent.pth"), _BORROWING)
    return environment


def _install(environment: Environment, interpreter: str) -> None:
    """Whole or not at all, so that a build that was cut short is never used."""
    environment.folder.parent.mkdir(parents=True, exist_ok=True)
    with draft_folder(environment.folder.parent) as draft:
        built = draft / "environment"
        _uv("venv", "--no-project", "--relocatable", "--python", interpreter, built)
        # A confined notebook cannot write bytecode, and would compile each library anew.
        options = ("--compile-bytecode", "--python", built, *_WHEELS_ONLY)
        _uv("pip", "install", "--no-deps", "-r", "-", *options, given=environment.pins)
        if not environment.is_built:  # another command may have built it meanwhile
            shutil.rmtree(environment.folder, ignore_errors=True)  # its Python is gone
            built.rename(environment.folder)


def additions(environment: Environment) -> list[str]:
    """Its packages that the grader lacks, each as a requirement for any version."""
    lines = (line.partition("==")[0].strip() for line in environment.pins.splitlines())
    return [each for each in lines if each[:1].isalnum() and each not in _installed()]


@cache
def _installed() -> dict[str, str]:
    return {canonicalize_name(each.name): each.version for each in metadata.distributions()}


def _version_of(interpreter: str, scratch: Path) -> str:
    _uv("venv", "--no-project", "--python", interpreter, scratch / "probe")
    version = _uv("python", "find", "--show-version", scratch / "probe").strip()
    if Version(series(version)) < _OLDEST_PYTHON:
        raise UserError(f"An environment needs Python {_OLDEST_PYTHON} or later, not {version}.")
    return series(version)


def _with_compiled(wanted: Wanted, pins: str, scratch: Path) -> str:
    """The pins, with what another Python cannot borrow, as far as there are wheels that fit."""
    names = sorted(name for name in _compiled() if f"\n{name}==" not in f"\n{pins}")
    with suppress(UserError):
        return _pins(wanted, scratch, names)
    fitting: list[str] = []
    for name in names:
        with suppress(UserError):
            pins = _pins(wanted, scratch, [*fitting, name])
            fitting.append(name)
    return pins


def _compiled() -> set[str]:
    """The grader's packages that came from an index, and were built for its Python alone."""
    return {
        canonicalize_name(each.name)
        for each in metadata.distributions()
        if re.search(r"(?m)^Tag: cp\d+-cp", each.read_text("WHEEL") or "")
        if each.read_text("direct_url.json") is None
    }


def _pins(wanted: Wanted, scratch: Path, compiled: Sequence[str] = ()) -> str:
    libraries = [name for name in own_versions() if name != "python"]
    installed, earlier = _installed(), wanted.earlier or Environment("", "")
    kept = dict(line.split("==", 1) for line in earlier.pins.splitlines() if "==" in line)
    overrides, pins = scratch / "overrides.txt", scratch / "pins.txt"
    overrides.write_text(_pinned((name, installed[name]) for name in _RUNNERS), "utf-8")
    # uv keeps what its output file has, where it can.
    pins.write_text(_pinned((installed | kept).items()), "utf-8")
    _uv(
        *(
            "pip",
            "compile",
            "-",
            *wanted.files,
            "--no-header",
            "--no-annotate",
            "--override",
            overrides,
        ),
        *("--python", scratch / "probe", "--output-file", pins, *_WHEELS_ONLY),
        *(f"--only-binary={name}" for name in compiled),
        given="\n".join([*wanted.lines, *additions(earlier), *libraries, *compiled, *_RUNNERS, ""]),
    )
    return pins.read_text("utf-8")


def _pinned(versions: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{name}=={version}\n" for name, version in versions)


def _uv(*arguments: object, given: str = "") -> str:
    finished = subprocess.run(
        [find_uv_bin(), "--color", "never", *map(str, arguments)],
        input=given,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if finished.returncode:
        said = "\n".join(finished.stderr.strip().splitlines()[-_LINES_OF_AN_ERROR:])
        raise UserError(f"The environment could not be built, and nothing was changed.\n{said}")
    return finished.stdout
