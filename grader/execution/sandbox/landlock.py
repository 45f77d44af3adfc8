"""Landlock's rules on files, Unix sockets and signals.

A job gets two layers, and needs leave from both. The shared one is built once and steps around
hidden paths inside readable ones, which can take thousands of rules. The job's own is short.
"""

import contextlib
import os
import stat
import struct
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.execution.sandbox import libc
from grader.execution.sandbox.paths import DEVICES
from grader.execution.sandbox.syscalls import ARCHITECTURE

Rule = tuple[str | Path, int]

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REFER, _TRUNCATE, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 16
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_EVERYTHING = -1
_SCOPE_SOCKETS_AND_SIGNALS = 3
_PROC_FILES = ("self", "cpuinfo", "meminfo", "stat", "loadavg", "uptime")
# In a container, joblib finds these by name, and fails if it may not then read them.
_CPU_QUOTA = [
    f"/sys/fs/cgroup/{name}"
    for name in ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
]


def version() -> int:
    try:
        return libc.syscall("landlock_create_ruleset", None, 0, 1) if ARCHITECTURE else 0
    except OSError:
        return 0


def shared_layer(abi: int, boundaries: Sequence[tuple[Path, bool]], scratches: Path) -> int:
    hidden = {path for path, readable in boundaries if not readable}
    split = {parent for path in hidden for parent in path.parents}
    imported = {Path(entry).resolve() for entry in sys.path}

    def around_hidden(path: Path) -> Iterator[Rule]:
        if path in hidden or path.is_symlink():
            return
        if path not in split:
            yield path, _READ
            return
        if path in imported:
            yield path, _READ_DIR
        with contextlib.suppress(PermissionError):
            for child in path.iterdir():
                yield from around_hidden(child)

    rules = [rule for path, readable in boundaries if readable for rule in around_hidden(path)]
    left_to_the_job = ("/dev", "/proc", *_CPU_QUOTA, str(scratches))
    return _ruleset(abi, [*rules, *((path, _EVERYTHING) for path in left_to_the_job)])


def job_layer(abi: int, readable: Iterable[str], writable: Iterable[str]) -> int:
    rules: list[Rule] = [(path, _READ) for path in (*readable, *_CPU_QUOTA)]
    rules += [(f"/proc/{name}", _READ) for name in _PROC_FILES]
    rules += [(path, _EVERYTHING) for path in (*DEVICES, *writable)]
    return _ruleset(abi, rules)


def enforce(ruleset: int) -> None:
    libc.syscall("landlock_restrict_self", ruleset, 0)


def _ruleset(abi: int, rules: Iterable[Rule]) -> int:
    later = {2: _REFER, 3: _TRUNCATE, 9: _RESOLVE_UNIX}
    handled = _REFER - 1 + sum(right for since, right in later.items() if abi >= since)
    attributes = struct.pack("QQQ", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0)
    ruleset = libc.syscall("landlock_create_ruleset", attributes, len(attributes), 0)
    for path, rights in rules:
        try:
            fd = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        possible = handled if stat.S_ISDIR(os.fstat(fd).st_mode) else handled & _ON_FILES
        libc.syscall("landlock_add_rule", ruleset, 1, struct.pack("=Qi", rights & possible, fd), 0)
        os.close(fd)
    return ruleset
