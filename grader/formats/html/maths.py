"""LaTeX as MathML, which browsers draw with no script and no download."""

import atexit
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from pathlib import Path

MAX_CHARACTERS = 4_000
MAX_MATHML = 400_000
FORMULA_SECONDS = 1.0
DOCUMENT_SECONDS = 3.0
"""For all the formulas of a notebook, or of a text. A real one takes under a millisecond."""


class OutOfTimeError(Exception):
    """The document's formulas have had their time. It says nothing about this one."""


@dataclass
class _Budget:
    seconds: float


_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)
_idle: list[subprocess.Popen[bytes]] = []


@contextmanager
def one_document() -> Iterator[None]:
    """The formulas within share `DOCUMENT_SECONDS`. An inner block joins the outer."""
    token = _budget.set(_budget.get() or _Budget(DOCUMENT_SECONDS))
    try:
        yield
    finally:
        _budget.reset(token)


def render_formula(latex: str, *, display: bool) -> str:
    """MathML, yet to be sanitised, or the source of a formula that cannot be converted."""
    mathml = _convert(latex, display) if len(latex) <= MAX_CHARACTERS else None
    if mathml:
        return mathml
    fence = "$$" if display else "$"
    return f"<code>{fence}{escape(latex)}{fence}</code>"


@lru_cache(maxsize=1024)
def _convert(latex: str, display: bool) -> str | None:
    budget, started = _budget.get() or _Budget(DOCUMENT_SECONDS), time.monotonic()
    if budget.seconds <= 0:
        raise OutOfTimeError
    # Jupyter numbers no equations, and each formula would start again from (1).
    latex = re.sub(r"(\\(?:begin|end)\{(?:equation|align|gather|multline))\}", r"\1*}", latex)
    reply = _ask(json.dumps([latex, display]))
    budget.seconds -= time.monotonic() - started
    mathml: str | None = json.loads(reply or "null")
    return mathml


def _ask(request: str) -> bytes:
    """An idle converter's reply, or nothing if the request was the end of it."""
    process, reply = _converter(), b""
    assert process.stdin and process.stdout
    try:
        with suppress(OSError):
            process.stdin.write(f"{request}\n".encode())
            process.stdin.flush()
            reply = process.stdout.readline(MAX_MATHML)
    finally:
        if is_whole := reply.endswith(b"\n"):
            _idle.append(process)
        else:
            _end(process)
    return reply if is_whole else b""


def _converter() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            _end(process)
        return process
    script = Path(__file__).with_name("converter.py")
    return subprocess.Popen(
        [sys.executable, "-P", str(script), str(FORMULA_SECONDS)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


@atexit.register
def _end_all() -> None:
    while _idle:
        _end(_idle.pop())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)
