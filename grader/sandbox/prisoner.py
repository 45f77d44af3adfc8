"""A running job, seen from outside."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

from grader.sandbox.model import Breach


class Prisoner:
    def __init__(self, pid: int, scratch: Path, process: "subprocess.Popen[bytes] | None" = None):
        self.pid = pid
        self.folder = scratch / "work"
        self.stdin = process.stdin if process else None
        self.stdout = process.stdout if process else None
        self._process = process
        self._status: int | None = None

    def interrupt(self) -> None:
        if self.status() is None:
            os.kill(self.pid, signal.SIGINT)

    def breach(self) -> Breach | None:
        return None

    def status(self) -> int | None:
        if self._process:
            return self._process.poll()
        if self._status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        return self._status

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        if self._process:
            self._process.wait()
        elif self._status is None:
            self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        shutil.rmtree(self.folder.parent, ignore_errors=True)
