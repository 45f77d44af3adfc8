"""Giving up root's powers and taking on resource limits, on Linux."""

import contextlib
import ctypes
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from grader.execution.sandbox import libc
from grader.execution.sandbox.model import MEGABYTE, Budget, SandboxPlan

_DAC_OVERRIDE, _DAC_READ_SEARCH, _SYS_PTRACE = 1, 2, 19
_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)
_NO_ROOT_NO_SETUID_FIXUP = 1 | 4
_AMBIENT_RAISE = 2
_FILE_SIZE, _DATA, _CORE, _TASKS, _OPEN_FILES, _ADDRESS_SPACE = 1, 2, 4, 6, 7, 9


def user_for(pid: int) -> int:
    """A user id that no account and no other running job has."""
    _, _, mapped = Path("/proc/self/uid_map").read_bytes().split()[-3:]
    # A rootless container has 65,536 ids in all.
    return 1_900_000_000 + pid if int(mapped) > 2_000_000_000 else 30_000 + pid % 30_000


def drop(plan: SandboxPlan, user: int | None) -> None:
    """Become ``user``, if any, and lose every capability that could undo the confinement."""
    kept = None
    if user:
        if not plan.modes_only:
            # Python may lie in a folder closed to this user, such as /root. Landlock or the
            # view decides what is read, so file modes need not.
            kept = _DAC_READ_SEARCH if _holds(_DAC_READ_SEARCH) else _DAC_OVERRIDE
            libc.prctl(libc.PR_SET_SECUREBITS, _NO_ROOT_NO_SETUID_FIXUP)
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
    mask = 1 << kept if kept else 0
    _set_capabilities(struct.pack("6I", mask, mask, mask, 0, 0, 0))
    if kept:
        libc.prctl(libc.PR_CAP_AMBIENT, _AMBIENT_RAISE, kept)
    libc.prctl(libc.PR_SET_DUMPABLE, 1)
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)


def _capabilities() -> bytes:
    sets = ctypes.create_string_buffer(24)
    libc.syscall("capget", ctypes.create_string_buffer(_CAPABILITY_HEADER), sets)
    return sets.raw


def _set_capabilities(sets: bytes) -> None:
    libc.syscall("capset", ctypes.create_string_buffer(_CAPABILITY_HEADER), sets)


def _holds(capability: int) -> bool:
    return bool(int.from_bytes(_capabilities()[:4], "little") >> capability & 1)


@contextlib.contextmanager
def inspecting(plan: SandboxPlan, leader: int) -> Iterator[None]:
    """Let this thread look into a job, which root in Docker may do only as the job's user."""
    if not plan.own_user or _holds(_SYS_PTRACE):
        yield
        return
    held = _capabilities()

    def become(user: int, group: int) -> None:
        libc.syscall("setfsuid", user)
        libc.syscall("setfsgid", group)
        _set_capabilities(held)

    try:
        become(user_for(leader), user_for(leader))
        yield
    finally:
        become(os.geteuid(), os.getegid())


def resource_limits(plan: SandboxPlan, budget: Budget) -> dict[int, int]:
    tasks = budget.tasks
    if not plan.own_user and not plan.namespaces:
        # The kernel counts all of the user's tasks, so this is only a backstop to polling.
        on_the_host = Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[2]
        tasks = int(on_the_host) + 1024 + 16 * tasks
    data = budget.inherited_memory + budget.memory
    return {
        _FILE_SIZE: budget.disk,
        _DATA: data,
        _CORE: 0,
        _TASKS: tasks,
        _OPEN_FILES: 1024,
        # Loose, since allocators reserve far more than they use. It bounds shared mappings.
        _ADDRESS_SPACE: 2 * data + 8192 * MEGABYTE,
    }


def impose(limits: dict[int, int]) -> None:
    current = ctypes.create_string_buffer(16)
    for resource, wanted in limits.items():
        libc.syscall("prlimit64", 0, resource, None, current)
        limit = min(wanted, struct.unpack("QQ", current)[1])
        libc.syscall("prlimit64", 0, resource, struct.pack("QQ", limit, limit), None)
