"""Makes harmless what only works on the student's own machine: installing, and Colab's calls."""

import functools
import importlib.machinery
import os
import re
import subprocess
import sys
import traceback
from collections.abc import Callable
from itertools import islice
from types import ModuleType
from typing import Any

from . import paths
from .hooks import is_students, note

_INSTALLER = (
    r"(?:pip[\d.]*|conda|mamba|micromamba|apt|apt-get|uv)(?:\.exe)? +(?:-\S+ +)*"
    r"(?:install|uninstall|update|upgrade|add)\b"
)
_INSTALL = rf"(?:sudo +)?(?:\S+ +-m +|uv +)?(?:\S*[/\\])?{_INSTALLER}"
_COMMAND = re.compile(_INSTALL, re.IGNORECASE)
# With no ! or % before it, only what could not be the start of a line of Python.
_LINE = re.compile(
    rf"^([ \t]*)((?:[!%]+ *{_INSTALL}|(?:sudo +|uv +|[\w.]+ +-m +)?{_INSTALLER})(?:.*\\\n)*.*)",
    re.IGNORECASE | re.MULTILINE,
)
# One command of a shell line, with its comment.
_SIMPLE = re.compile(r"""(?:"[^"]*"|'[^']*'|\\\n|\\.|(?<!\S)#.*|>&|&>|[^;&|\n])+""")
_SHELL_CELL = re.compile(r"\s*%%(bash|sh|script|shell)\b")
_COLAB = {
    "drive": ("mount", "flush_and_unmount"),
    "files": ("upload", "download", "view"),
    "auth": ("authenticate_user",),
    "output": ("clear", "enable_custom_widget_manager", "no_vertical_scroll"),
    "data_table": ("enable_dataframe_formatter", "disable_dataframe_formatter"),
}


def mend_commands(source: str) -> str:
    """The cell without its installs. Other commands on the same line stay."""
    if _SHELL_CELL.match(source):
        return _mended(source)

    def passed_over(match: re.Match[str]) -> str:
        line = match[2].replace("\\\n", " ")
        commands = [each for each in _SIMPLE.findall(line.lstrip("!% ")) if each.strip()]
        if all(_COMMAND.match(each.strip()) for each in commands):
            note("install", match[2].strip())
            line = "pass"
        else:
            line = "!" + _without_installs(line.lstrip("!% "))
        return match[1] + line + "\n" * match[2].count("\n")

    return _LINE.sub(passed_over, source)


def _without_installs(script: str) -> str:
    # `cd .` does nothing in every system's shell.
    return _SIMPLE.sub(lambda each: "cd . " if _is_install(each[0].strip()) else each[0], script)


def _mended(script: str) -> str:
    return paths.for_shell(_without_installs(script))


def _is_install(command: object) -> bool:
    text = " ".join(map(str, command)) if isinstance(command, list | tuple) else str(command)
    found = bool(_COMMAND.match(text))
    if found:
        note("install", text)
    return found


class _Uploads(dict[str, bytes]):
    """Lists the files that the cell is about, and gives any other by name."""

    def __missing__(self, name: str) -> bytes:
        if path := paths.find(name):
            return path.read_bytes()
        raise KeyError(name)


def _uploaded() -> _Uploads:
    return _Uploads({path.name: path.read_bytes() for path in paths.likely_files()})


def _harmless(name: str) -> Callable[..., object]:
    def call(*args: object, **options: object) -> object:
        note("colab", name)
        return _uploaded() if name == "files.upload" else None

    return call


class _Colab:
    """Stands in for ``google.colab`` when the student's code imports it.

    A library that tries to, or a look into ``sys.modules``, finds that this is not Colab.
    """

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name not in ("google", "google.colab") or not _is_imported_by_student():
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, functions in _COLAB.items() if module.__name__ == "google.colab" else ():
            part = sys.modules[f"google.colab.{name}"] = ModuleType(f"google.colab.{name}")
            vars(part).update({each: _harmless(f"{name}.{each}") for each in functions})
            setattr(module, name, part)


def _is_imported_by_student() -> bool:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(2)))
    importers = (each for each in frames if "importlib" not in each.f_code.co_filename)
    return any(map(is_students, islice(importers, 1)))


def install() -> None:
    sys.meta_path.append(_Colab())
    start, system = subprocess.Popen.__init__, os.system

    @functools.wraps(start)
    def start_unless_install(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        if options.get("shell") and isinstance(args, str):
            args = _mended(args)
        elif _is_install(args):
            args = "exit 0" if options.get("shell") else [sys.executable, "-S", "-c", ""]
        elif isinstance(args, list | tuple):
            args = [paths.for_program(each) if isinstance(each, str) else each for each in args]
        start(self, args, *rest, **options)

    setattr(subprocess.Popen, "__init__", start_unless_install)  # noqa: B010
    os.system = lambda command: system(_mended(os.fsdecode(command)))
