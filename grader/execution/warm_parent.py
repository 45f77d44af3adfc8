"""The process that imports everything once, and forks a confined child for each notebook.

It is sent the modules to import, the plan, and then only limits and descriptors. A job and its
results pass between the grader and the child, so no later child can find them in the memory that
it inherits.
"""

import contextlib
import gc
import importlib
import itertools
import json
import os
import select
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from grader.execution.huge_pages import gather_into_huge_pages
from grader.execution.launching import PACKAGE, font_cache, program
from grader.execution.model import FOR_CHECKS, Limits
from grader.execution.sandbox import Jail, JailError, Prisoner, SandboxPlan

MESSAGE_BYTES = 1 << 17
_POLL_SECONDS = 0.05
_LONG_RUN = 12
"""After this many notebooks, more are likely to come."""


def main(descriptor: int, engine: str, fonts: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    requests = socket.socket(fileno=descriptor)
    child = _Child(engine, Path(fonts), lambda: json.loads(requests.recv(MESSAGE_BYTES) or "[]"))
    # From here on it is hanging up that ends this process, with its cleaning up undisturbed.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if plan := requests.recv(MESSAGE_BYTES):
        with Jail(SandboxPlan.from_json(plan.decode())) as jail:
            _serve(requests, jail, child)
    # Taking the interpreter apart would keep the grader waiting.
    os._exit(0)


class _Child:
    """What a child needs, made ready before the first fork."""

    def __init__(self, engine: str, fonts: Path, modules: Callable[[], list[str]]) -> None:
        """``modules`` waits until the grader knows them, so it is called as late as may be."""
        gc.disable()
        self._program = program()
        exec(self._program, {})
        self._guarded: list[str] = []
        with tempfile.TemporaryDirectory(prefix="fitgrade-") as home:
            os.environ.update(HOME=home, IPYTHONDIR=home, MPLCONFIGDIR=str(fonts))
            _inside("serving")
            if engine == "fork":
                self._shell = _inside("shell").new_shell()
                _inside("warming").warm_up(self._shell, names := modules())
                self._guarded = names if FOR_CHECKS in names else []
            else:
                _inside("driver")
                if "matplotlib" in modules() and not font_cache(fonts):
                    importlib.import_module("matplotlib.font_manager")
        self._fonts = font_cache(fonts)

    def warm_further(self) -> None:
        _inside("warming").warm_further(self._guarded)

    def run(self, channel: int, engine: str) -> None:
        # Collect about as thoroughly as Python does, but in fewer, larger sweeps.
        gc.set_threshold(10_000, 3, 3)
        gc.enable()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.argv[:] = ["ipykernel_launcher.py"]
        os.set_inheritable(channel, False)
        serving = _inside("serving")
        if engine == "fork":
            loaded = "matplotlib.font_manager" in sys.modules
            serving.use_own_home({} if loaded else self._fonts)
            start = partial(_inside("shell").start, self._shell)
        else:
            serving.use_own_home(self._fonts)
            start = partial(_inside("driver").start, self._program)
        serving.serve(channel, channel, start)


def _inside(name: str) -> Any:
    return importlib.import_module(f"{PACKAGE}.{name}")


def _serve(requests: socket.socket, jail: Jail, child: _Child) -> None:
    """Start a child for each request and report how it ends, until the grader hangs up.

    Each prisoner has a line to the grader, which hangs up when it has no more use for it.
    """
    prisoners: dict[socket.socket, Prisoner] = {}
    next_poll, started = 0.0, itertools.count()
    while True:
        timeout = _POLL_SECONDS if prisoners else None
        for ready in select.select([*prisoners, requests], [], [], timeout)[0]:
            if ready is not requests:
                prisoners.pop(ready).end()
                ready.close()
                continue
            request, descriptors, _, _ = socket.recv_fds(requests, MESSAGE_BYTES, 2)
            if not request:
                return
            if next(started) == _LONG_RUN:
                child.warm_further()
                gather_into_huge_pages()
            line = socket.socket(fileno=descriptors[1])
            if prisoner := _start(jail, child, json.loads(request), descriptors[0], line):
                prisoners[line] = prisoner
        if time.monotonic() >= next_poll:
            _report_ends(prisoners)
            next_poll = time.monotonic() + _POLL_SECONDS


def _start(
    jail: Jail, child: _Child, request: dict[str, Any], channel: int, line: socket.socket
) -> Prisoner | None:
    run = partial(child.run, channel, request["engine"])
    try:
        prisoner = jail.start({}, Limits(**request["limits"]), run, keep_fds=[channel])
    except (JailError, OSError) as error:
        _tell(line, error=str(error))
        line.close()
        return None
    finally:
        os.close(channel)
    _tell(line, pid=prisoner.pid)
    return prisoner


def _report_ends(prisoners: dict[socket.socket, Prisoner]) -> None:
    for line, prisoner in list(prisoners.items()):
        breach, status = prisoner.breach(), prisoner.status()
        if breach or status is not None:
            prisoners.pop(line).end()
            _tell(line, breach=breach, status=status)
            line.close()


def _tell(line: socket.socket, **news: object) -> None:
    with contextlib.suppress(OSError):
        line.send(json.dumps(news).encode())
