"""A process that outlives a killed jail just long enough to clear up after it."""

import contextlib
import gc
import os
import select
import socket
import struct
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from grader.execution.sandbox import requests, scratch, usage, view
from grader.execution.sandbox.model import SandboxPlan
from grader.execution.sandbox.prisoner import kill_group
from grader.execution.sandbox.proc_server import ProcServer

_NOTE = struct.Struct("i")
_DESCRIPTORS = 1 << 20


class Warden:
    def __init__(self, plan: SandboxPlan, folder: Path, lock: int) -> None:
        self._line, theirs = socket.socketpair()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                gc.disable()  # An inherited object must not close a descriptor now reused.
                os.setsid()
                close_all_but([theirs.fileno(), lock])
                _watch(theirs, plan, folder)
            finally:
                os._exit(0)
        theirs.close()

    def admit(self, leader: int, listeners: Sequence[int] = ()) -> None:
        """Report a job, with its filter's listener and then its /proc socket, if it has them."""
        if listeners:
            socket.send_fds(self._line, [_NOTE.pack(leader)], listeners)
        else:
            self._line.sendall(_NOTE.pack(leader))

    def release(self, leader: int) -> None:
        with contextlib.suppress(OSError):
            self._line.sendall(_NOTE.pack(-leader))

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)
            os.waitpid(self.pid, 0)
        self._line.close()


def close_all_but(kept: Collection[int]) -> None:
    """Close every other descriptor, leaving the three standard ones on the null device."""
    null = os.open(os.devnull, os.O_RDWR)
    for fd in {0, 1, 2}.difference(kept):
        os.dup2(null, fd)
    first = 3
    for fd in sorted(fd for fd in {*kept, _DESCRIPTORS} if fd >= first):
        if fd > first:
            os.closerange(first, fd)
        first = fd + 1


def _watch(line: socket.socket, plan: SandboxPlan, folder: Path) -> None:
    leaders: set[int] = set()
    try:
        _serve(line, leaders, plan, folder)
    finally:
        if leaders and not plan.seccomp:
            with contextlib.suppress(ImportError):
                usage.kill_family(None, folder)
        for leader in leaders:
            kill_group(leader)
        # A killed process may finish one last write.
        for pause in (0.1 if leaders else 0, 0.5, 2):
            time.sleep(pause)
            with contextlib.suppress(OSError):
                scratch.remove(folder)
                break


def _serve(line: socket.socket, leaders: set[int], plan: SandboxPlan, folder: Path) -> None:
    """Follow which jobs are running, and answer what they ask, until the line closes."""
    listeners: dict[int, int] = {}
    servers: dict[int, ProcServer] = {}
    unasked: dict[int, ProcServer] = {}
    poller = select.poll()
    poller.register(line, select.POLLIN)

    def admit(leader: int, received: list[int]) -> None:
        leaders.add(leader)
        for fd in received:
            poller.register(fd, select.POLLIN)
        if plan.warden_reads_proc:
            fd = received.pop()
            servers[leader] = unasked[fd] = ProcServer(fd, plan, leader, folder / view.ROOT)
        listeners.update(dict.fromkeys(received, leader))

    def release(leader: int) -> None:
        leaders.discard(leader)
        if server := servers.pop(leader, None):
            if unasked.pop(server.fileno(), None):
                poller.unregister(server)
            server.close()

    while True:
        # The line comes last, since what it says may close or reuse the other descriptors.
        for fd, event in sorted(poller.poll(), key=lambda ready: ready[0] == line.fileno()):
            if fd == line.fileno():
                note, received, _, _ = socket.recv_fds(line, _NOTE.size, 2)
                if not note:
                    return
                (leader,) = _NOTE.unpack(note)
                admit(leader, received) if leader > 0 else release(-leader)
            elif fd in unasked:
                poller.unregister(fd)
                unasked.pop(fd).start()
            elif event & select.POLLIN:
                requests.answer(fd, plan, listeners[fd], folder / str(listeners[fd]))
            else:
                poller.unregister(fd)
                del listeners[fd]
                os.close(fd)
