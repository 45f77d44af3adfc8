"""Reading /proc for a job, about its own processes only.

Landlock cannot open the folders of processes that do not exist yet, short of opening every
process's. So the job asks the warden, through `proc_stand_in`.
"""

import contextlib
import os
import re
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

from grader.execution.sandbox import privileges
from grader.execution.sandbox.model import SandboxPlan

NAME = "proc"

_FILE = re.compile(
    rb"(\d{1,8})/((?:task/\d{1,8}/)?"
    rb"(?:cmdline|comm|io|limits|maps|smaps|smaps_rollup|stat|statm|status))"
)
_FOLDER = re.compile(rb"(\d{1,8})/(fd|task)")
_LONGEST_REQUEST = 64
_GRANTED = b"+"


def listen(scratch: Path) -> int:
    """Make the socket at which this job is to ask, and give its descriptor, for the warden."""
    # A socket's address is short, and the scratch folder's path may not be.
    with socket.socket(socket.AF_UNIX) as server, contextlib.chdir(scratch):
        server.bind(NAME)
        server.listen()
        return server.detach()


class ProcServer:
    """Answers one job in a thread of its own, so that it can hold up no other job.

    ``view`` is where the job's root folder lies, which the job must not see in paths.
    """

    def __init__(self, descriptor: int, plan: SandboxPlan, leader: int, view: Path) -> None:
        self._server = socket.socket(fileno=descriptor)
        self._plan, self._leader, self._view = plan, leader, bytes(view)

    def fileno(self) -> int:
        return self._server.fileno()

    def start(self) -> None:
        """Begin to answer. Most jobs never ask, so this waits for the first request."""
        threading.Thread(target=self._serve, args=[self._server.dup()], daemon=True).start()

    def close(self) -> None:
        with contextlib.suppress(OSError), self._server:
            self._server.shutdown(socket.SHUT_RDWR)

    def _serve(self, server: socket.socket) -> None:
        with contextlib.suppress(OSError), server:
            while True:
                client = server.accept()[0]
                with contextlib.suppress(OSError), client, client.makefile("wb") as reply:
                    request = client.recv(_LONGEST_REQUEST)
                    with privileges.inspecting(self._plan, self._leader):
                        reply.writelines(self._answer(request))

    def _answer(self, request: bytes) -> Iterator[bytes]:
        """``_GRANTED``, then a file's lines or a folder's names. Nothing if it is refused."""
        if request == b".":
            members = [name for name in os.listdir(b"/proc") if self._is_member(name)]  # noqa: PTH208
            yield _GRANTED + b" ".join(members)
        elif found := _FOLDER.fullmatch(request):
            with self._opened(*found.groups()) as folder:
                yield _GRANTED + " ".join(os.listdir(folder)).encode()  # noqa: PTH208
        elif found := _FILE.fullmatch(request):
            with self._opened(*found.groups()) as file, open(file, "rb", closefd=False) as lines:
                yield _GRANTED
                yield from (line.replace(self._view, b"") for line in lines)

    @contextlib.contextmanager
    def _opened(self, pid: bytes, name: bytes) -> Iterator[int]:
        with contextlib.ExitStack() as stack:
            # Held first: should the id pass to another process, this folder goes dead.
            folder = os.open(b"/proc/" + pid, os.O_RDONLY)
            stack.callback(os.close, folder)
            if not self._is_member(pid):
                raise PermissionError("not one of the job's processes")
            opened = os.open(name, os.O_RDONLY, dir_fd=folder)
            stack.callback(os.close, opened)
            yield opened

    def _is_member(self, pid: bytes) -> bool:
        try:
            return pid.isdigit() and os.getpgid(int(pid)) == self._leader
        except OSError:
            return False
