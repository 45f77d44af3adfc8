"""Makes harmless what only works on the student's own machine: installing, and Colab's calls."""

import functools
import importlib.machinery
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from .hooks import note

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
_SHELL_CELL = re.compile(r"\s*%%(bash|sh|script|shell)\b")


def without_installs(source: str) -> str:
    nothing = "true" if _SHELL_CELL.match(source) else "pass"

    def passed_over(match: re.Match[str]) -> str:
        note("install", match[2].strip())
        return match[1] + nothing + "\n" * match[2].count("\n")

    return _LINE.sub(passed_over, source)


def _is_install(command: object) -> bool:
    text = " ".join(map(str, command)) if isinstance(command, list | tuple) else str(command)
    found = bool(_COMMAND.match(text))
    if found:
        note("install", text)
    return found


def _module(name: str, **members: object) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members, __path__=[], __spec__=importlib.machinery.ModuleSpec(name, None))
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    return module


def provide_colab(folder: str, names: Iterable[str]) -> None:
    """Stand in for ``google.colab``. Only for notebooks that name it."""

    def harmless(name: str, result: Callable[[], object] = lambda: None) -> Callable[..., object]:
        def call(*args: object, **options: object) -> object:
            note("colab", name)
            return result()

        return call

    def uploaded() -> dict[str, bytes]:
        return {name: Path(folder, name).read_bytes() for name in sorted(names) if "/" not in name}

    try:
        __import__("google")
    except ImportError:
        _module("google")
    _module("google.colab")
    for module, functions in {
        "drive": ("mount", "flush_and_unmount"),
        "files": ("download", "view"),
        "auth": ("authenticate_user",),
        "output": ("clear", "enable_custom_widget_manager", "no_vertical_scroll"),
        "data_table": ("enable_dataframe_formatter", "disable_dataframe_formatter"),
    }.items():
        _module(
            f"google.colab.{module}", **{name: harmless(f"{module}.{name}") for name in functions}
        )
    vars(sys.modules["google.colab.files"])["upload"] = harmless("files.upload", uploaded)


def install() -> None:
    start, system = subprocess.Popen.__init__, os.system

    @functools.wraps(start)
    def start_unless_install(self: Any, args: Any, *rest: Any, **options: Any) -> None:
        if _is_install(args):
            args = "exit 0" if options.get("shell") else [sys.executable, "-S", "-c", ""]
        start(self, args, *rest, **options)

    setattr(subprocess.Popen, "__init__", start_unless_install)  # noqa: B010
    os.system = lambda command: 0 if _is_install(command) else system(command)
