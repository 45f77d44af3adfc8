"""Starting jobs under a plan."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from grader.execution.sandbox import libc, pid_namespace, scratch, seatbelt
from grader.execution.sandbox.confinement import Confinement
from grader.execution.sandbox.model import Budget, JailError, Quota, SandboxPlan
from grader.execution.sandbox.prisoner import Prisoner
from grader.execution.sandbox.syscalls import ARCHITECTURE
from grader.execution.sandbox.usage import budget_for
from grader.execution.sandbox.warden import Warden, close_all_but

_CONFINED = b"confined"


class Jail:
    def __init__(self, plan: SandboxPlan) -> None:
        self.plan = plan
        self._prisoners: set[Prisoner] = set()
        self._cleanup = contextlib.ExitStack()
        self._warden: Warden | None = None
        self._confinement: Confinement | None = None
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        self._folder, lock = scratch.claim_folder()
        self._cleanup.callback(scratch.discard, self._folder)
        if lock is not None:
            self._cleanup.callback(os.close, lock)
            if hasattr(os, "fork"):
                self._warden = Warden(self.plan, self._folder, lock)
                self._cleanup.callback(self._warden.dismiss)
        if ARCHITECTURE and hasattr(os, "fork"):
            self._confinement = Confinement(self.plan, self._folder)
            self._cleanup.callback(self._confinement.close)
            libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
            self._cleanup.callback(libc.prctl, libc.PR_SET_CHILD_SUBREAPER, 0)

    def __enter__(self) -> "Jail":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every prisoner and remove the jail's folder."""
        with self._cleanup:
            for prisoner in list(self._prisoners):
                prisoner.end()

    def start(
        self,
        files: Mapping[str, bytes],
        limits: Quota,
        main: Callable[[], object],
        keep_fds: Collection[int] = (),
    ) -> Prisoner:
        """Fork, confine the child and have it call ``main``. Raises JailError if it cannot."""
        return self._fork(files, limits, main, keep_fds, None)

    def _fork(
        self,
        files: Mapping[str, bytes],
        limits: Quota,
        main: Callable[[], object],
        keep_fds: Collection[int],
        variables: Mapping[str, str] | None,
    ) -> Prisoner:
        if self.plan.isolation != "none" and not self._confinement:
            raise JailError("Only a new command can be confined on this system, not a fork.")
        budget = budget_for(limits, files)
        if self.plan.own_pids:
            budget = replace(budget, tasks=budget.tasks + pid_namespace.EXTRA_PROCESSES)
        report, reporting = os.pipe()
        with os.fdopen(report, "rb", buffering=0) as reader:
            try:
                pid = os.fork()
                if pid == 0:
                    _serve(
                        lambda: self._settle(files, budget, variables), main, keep_fds, reporting
                    )
            finally:
                os.close(reporting)
            prisoner = self._admit(pid, self._folder / str(pid), budget)
            outcome = reader.read(4096)
        if outcome != _CONFINED:
            prisoner.end()
            cause = outcome.decode(errors="replace") or f"it ended with {prisoner.status()}"
            raise JailError(f"A job could not be set up: {cause}")
        return prisoner

    def spawn(
        self,
        files: Mapping[str, bytes],
        limits: Quota,
        argv: Sequence[str],
        environment: Mapping[str, str] | None = None,
    ) -> Prisoner:
        """Run a command, with unbuffered pipes for its standard input and output."""
        variables = dict(os.environ if environment is None else environment)
        if self._confinement:
            return self._fork_command(files, limits, argv, variables)
        if self.plan.isolation != "none" and not self.plan.seatbelt:
            raise JailError("Commands cannot be confined on this system.")
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        process = subprocess.Popen(
            [*(seatbelt.command(self.plan, folder) if self.plan.seatbelt else ()), *argv],
            cwd=folder / "work",
            env=variables | scratch.fill(folder, files),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        if self._warden:
            self._warden.admit(process.pid)
        return self._admit(process, folder, budget_for(limits, files))

    def _fork_command(
        self,
        files: Mapping[str, bytes],
        limits: Quota,
        argv: Sequence[str],
        variables: dict[str, str],
    ) -> Prisoner:
        (their_input, our_input), (our_output, their_output) = os.pipe(), os.pipe()

        def become_command() -> NoReturn:
            os.dup2(their_input, 0)
            os.dup2(their_output, 1)
            os.execvp(argv[0], list(argv))

        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            theirs.callback(os.close, their_input)
            theirs.callback(os.close, their_output)
            stdin = ours.enter_context(os.fdopen(our_input, "wb", buffering=0))
            stdout = ours.enter_context(os.fdopen(our_output, "rb", buffering=0))
            prisoner = self._fork(
                files, limits, become_command, [their_input, their_output], variables
            )
            prisoner.stdin, prisoner.stdout = stdin, stdout
            ours.pop_all()
        return prisoner

    def _admit(
        self, process: "int | subprocess.Popen[bytes]", folder: Path, budget: Budget
    ) -> Prisoner:
        prisoner = Prisoner(process, folder, self.plan, budget, self._release)
        self._prisoners.add(prisoner)
        return prisoner

    def _release(self, prisoner: Prisoner) -> None:
        self._prisoners.discard(prisoner)
        if self._warden:
            self._warden.release(prisoner.pid)

    def _settle(
        self, files: Mapping[str, bytes], budget: Budget, variables: Mapping[str, str] | None
    ) -> None:
        assert self._warden
        if variables is not None:
            os.environ.clear()
            os.environ.update(variables)
        os.setsid()
        os.umask(0o022)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        leader = os.getpid()  # In a PID namespace it is about to change.
        folder, listeners = self._folder / str(leader), list[int]()
        if self._confinement:
            folder, listeners = self._confinement.enter(folder, budget, self._warden.pid)
        else:
            folder.mkdir(0o700)
        # The child reports itself: while it holds the line, the warden cannot have left.
        self._warden.admit(leader, listeners)
        os.environ.update(scratch.fill(folder, files))
        tempfile.tempdir = None
        os.chdir(folder / "work")
        if self._confinement:
            self._confinement.furnish(folder)


def _serve(
    settle: Callable[[], None], main: Callable[[], object], kept: Collection[int], reporting: int
) -> NoReturn:
    """The whole life of a forked child."""
    try:
        try:
            settle()
            close_all_but([*kept, reporting])
        except Exception as error:
            os.write(reporting, str(error).encode(errors="replace"))
            raise
        os.write(reporting, _CONFINED)
        os.close(reporting)
        main()
        os._exit(0)
    finally:
        os._exit(1)
