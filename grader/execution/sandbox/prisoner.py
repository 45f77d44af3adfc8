"""A running job, seen from outside."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO

from grader.execution.sandbox import privileges, scratch, usage
from grader.execution.sandbox.model import Breach, Budget, SandboxPlan


class Prisoner:
    def __init__(
        self,
        process: "int | subprocess.Popen[bytes]",
        folder: Path,
        plan: SandboxPlan,
        budget: Budget,
        on_end: "Callable[[Prisoner], None]",
    ) -> None:
        self._process = None if isinstance(process, int) else process
        self.pid = process if isinstance(process, int) else process.pid
        self.stdin: IO[bytes] | None = self._process.stdin if self._process else None
        self.stdout: IO[bytes] | None = self._process.stdout if self._process else None
        self._folder = folder
        self._plan = plan
        self._budget = budget
        self._on_end = on_end
        self._status: int | None = None
        self._ended = False

    def interrupt(self) -> None:
        """Send SIGINT to the first process; on Windows, CTRL_BREAK_EVENT to its group."""
        if self.status() is None:
            os.kill(self.pid, getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))

    def breach(self) -> Breach | None:
        """A limit that the job is over. It is for the caller to end the job."""
        return next(iter(self.breaches()), None)

    def breaches(self) -> list[Breach]:
        with privileges.inspecting(self._plan, self.pid):
            return usage.breaches(self.pid, self._folder, self._budget, self._plan.namespaces)

    def status(self) -> int | None:
        """``None`` while the first process runs, then its exit code, or minus the signal."""
        if self._process:
            return self._process.poll()
        if self._status is None:
            self._note(*os.waitpid(self.pid, os.WNOHANG))
        return self._status

    def end(self) -> None:
        """Kill every process of the job, wait for them, and remove its files."""
        if self._ended:
            return
        self._ended = True
        if not self._plan.seccomp:
            usage.kill_family(self.pid if self.status() is None else None, self._folder)
        kill_group(self.pid)
        if self._process:
            self._process.wait()
        elif self.status() is None:
            os.kill(self.pid, signal.SIGKILL)
            self._note(*os.waitpid(self.pid, 0))
        if sys.platform == "linux":
            # The jail's process adopts orphans, so this waits for the whole group.
            with contextlib.suppress(ChildProcessError):
                while True:
                    os.waitpid(-self.pid, 0)
        for pipe in filter(None, (self.stdin, self.stdout)):
            pipe.close()
        scratch.discard(self._folder)
        if self._plan.modes_only:
            scratch.remove_leavings(privileges.user_for(self.pid))
        self._on_end(self)

    def _note(self, pid: int, status: int) -> None:
        if pid:
            self._status = os.waitstatus_to_exitcode(status)


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        # macOS refuses to signal a group in which all have exited.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
