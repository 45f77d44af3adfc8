"""Starting helpers: on Linux by forking a process kept for that, elsewhere as new interpreters."""

import faulthandler
import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from grader.limits.helper import serve
from grader.limits.model import Line

_ROOT = str(Path(__file__).parents[2])
_BUFFER = 2**17


@dataclass(frozen=True, eq=False)
class Helper:
    line: Line
    pid: int
    kill: Callable[[], int | None]
    """Ends it if it lives, and gives its exit status if that is known."""

    def end(self) -> int | None:
        status = self.kill()
        for file in (self.line.reader, self.line.writer):
            with suppress(OSError):
                file.close()
        return status


def can_fork_now() -> bool:
    """A fork copies the locks that other threads hold, and nobody would release them."""
    return sys.platform == "linux" and threading.active_count() == 1


class Nursery:
    """A process with one thread, which forks helpers for any of ours, and dies with us.

    It is a fork of this process if that is safe, so that helpers begin with our imports.
    """

    def __init__(self) -> None:
        self.modules = len(sys.modules)
        self._lock = threading.Lock()
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._requests.setblocking(True)
        self._wait: Callable[[], object]
        with theirs:
            if not can_fork_now():
                self._wait = _interpreter("tend", stdin=theirs, stdout=subprocess.DEVNULL).wait
            elif pid := os.fork():
                self._wait = partial(os.waitpid, pid, 0)
            else:
                _leave_the_caller(theirs)

    def helper(self) -> Helper:
        """Raises `OSError` or `EOFError` if the nursery has died."""
        ours, theirs = socket.socketpair()
        with ours, theirs, self._lock:
            socket.send_fds(self._requests, [b"0"], [theirs.fileno()])
            line = _line_on(ours)
        pid = line.receive()
        return Helper(line, pid, partial(self._kill, pid))

    def _kill(self, pid: int) -> int | None:
        with self._lock, suppress(OSError, ValueError):
            self._requests.send(b"%d" % pid)
            return int(self._requests.recv(16))
        return None

    def close(self) -> None:
        """Its helpers end with it."""
        with suppress(OSError):
            self._requests.shutdown(socket.SHUT_RDWR)
            self._wait()
        self._requests.close()

    def disown(self) -> None:
        """In a forked child, which must not keep its parent's nursery alive."""
        self._requests.close()


def spawned_helper() -> Helper:
    process = _interpreter("serve_on_pipes", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout

    def kill() -> int:
        process.kill()
        return process.wait()

    line = Line(process.stdout, process.stdin)
    # Not process.pid: in a virtual environment on Windows, that is a launcher's.
    return Helper(line, line.receive(), kill)


def serve_on_pipes() -> NoReturn:
    line = Line(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # a solution may print
    serve(line)


def tend() -> NoReturn:
    """Be the nursery: fork a helper for each socket that is sent, and end each pid that is."""
    requests, helpers = socket.socket(fileno=os.dup(0)), set()
    requests.setblocking(True)
    os.dup2(2, 0)
    try:
        while (request := socket.recv_fds(requests, 16, 1))[0]:
            if request[1]:
                with socket.socket(fileno=request[1][0]) as channel:
                    if not (pid := os.fork()):
                        requests.close()
                        serve(_line_on(channel))
                helpers.add(pid)
            else:
                helpers.remove(pid := int(request[0]))
                os.kill(pid, signal.SIGKILL)
                requests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        for pid in helpers:
            os.kill(pid, signal.SIGKILL)
        for pid in helpers:
            os.waitpid(pid, 0)
        os._exit(0)


def _line_on(channel: socket.socket) -> Line:
    channel.setblocking(True)  # whatever socket.setdefaulttimeout says
    reader, writer = (os.dup(channel.fileno()) for _ in range(2))
    return Line(os.fdopen(reader, "rb", _BUFFER), os.fdopen(writer, "wb", _BUFFER))


def _leave_the_caller(requests: socket.socket) -> NoReturn:
    """In a fresh fork: let go of the caller's terminal, signals and files, and be the nursery."""
    try:
        os.setsid()
        gc.freeze()  # nothing of the caller's may be finalised here, or copied by a scan
        faulthandler.disable()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.dup2(requests.fileno(), 0)
        nothing = os.open(os.devnull, os.O_RDWR)
        # Replaced rather than closed: the caller's objects still hold these numbers.
        for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
            if descriptor:
                os.dup2(nothing, descriptor)
        tend()
    finally:
        os._exit(1)


def _interpreter(function: str, **streams: Any) -> "subprocess.Popen[bytes]":
    """One that finds modules where we do, and runs this module's ``function``."""
    path = [str(Path(each).absolute()) for each in sys.path]
    path = path if _ROOT in path else [_ROOT, *path]
    code = f"import sys; sys.path[:] = {path!a}; from {__name__} import {function}; {function}()"
    command = [sys.executable, "-P", "-c", code]
    return subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True, **streams)
