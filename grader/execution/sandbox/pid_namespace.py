"""Running a job in a PID namespace, where it can name no process but its own.

This stands in for the warden's rulings on signals, on hosts where it cannot have a listener.
"""

import contextlib
import os
import signal
from typing import NoReturn

from grader.execution.sandbox import libc

EXTRA_PROCESSES = 2
"""The one that stays outside, and the namespace's process 1."""

_DESCRIPTORS = 1 << 20


def enter() -> None:
    """Return in a new process, inside the namespace that this one has just made.

    This process stays outside, passes on interrupts, and ends as that one does. The job is not
    process 1, which ignores most signals and must collect orphans.
    """
    if os.fork() == 0:
        _collect_orphans()
    if job := os.fork():
        _follow(job)


def _withdraw() -> None:
    """Hold nothing of the job's or the jail's, and be closed to the job, as it is not confined."""
    libc.prctl(libc.PR_SET_DUMPABLE, 0)
    os.closerange(0, _DESCRIPTORS)


def _collect_orphans() -> NoReturn:
    try:
        _withdraw()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while True:
            signal.pause()
    finally:
        os._exit(1)


def _follow(job: int) -> NoReturn:
    status = 1
    try:
        signal.signal(signal.SIGINT, lambda *_: os.kill(job, signal.SIGINT))
        _withdraw()
        status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
        if status < 0:
            with contextlib.suppress(OSError):  # SIGKILL has no handler to put back.
                signal.signal(-status, signal.SIG_DFL)
            signal.raise_signal(-status)
    finally:
        os._exit(status)
