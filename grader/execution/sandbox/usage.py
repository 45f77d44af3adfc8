"""Measuring what a job uses, from outside."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from grader.execution.sandbox.model import MEGABYTE, MOST_FILES, Breach, Budget, Quota

if TYPE_CHECKING:
    import psutil

_BLOCK = 4096
_GONE = (FileNotFoundError, ProcessLookupError, NotADirectoryError)


def budget_for(limits: Quota, files: Mapping[str, bytes]) -> Budget:
    inherited = _bytes(Path("/proc/self/status"), b"VmData") if sys.platform == "linux" else 0
    return Budget(
        memory=limits.memory_mb * MEGABYTE,
        inherited_memory=inherited,
        # Pool() starts a process for each core, and must work on a big machine too.
        tasks=limits.processes + max(0, (os.cpu_count() or 1) - 16),
        disk=limits.disk_mb * MEGABYTE + sum(len(item) + _BLOCK for item in files.values()),
    )


def breaches(leader: int, scratch: Path, budget: Budget, capped: bool) -> list[Breach]:
    """The limits that a job is over.

    ``capped`` says that the kernel already limits the scratch folder.
    """
    if sys.platform == "linux":
        threads = list(_threads_in_group(leader))
        # A process's first thread may have exited, and then shows nothing.
        processes = [each[-1] for each in threads]
        tasks = sum(map(len, threads))
        memory = _memory(processes, budget)
    else:
        processes = []
        tasks, memory = _tasks_and_memory(family(leader, scratch))
    over: dict[Breach, bool] = {
        "processes": tasks > budget.tasks,
        "memory": memory > budget.memory + budget.inherited_memory,
        "disk": not capped and _disk_exceeds(scratch, processes, budget.disk),
    }
    return [kind for kind, exceeded in over.items() if exceeded]


def family(leader: int | None, folder: Path) -> "set[psutil.Process]":
    """A process, its descendants and whatever works in ``folder``, for jobs with no filter."""
    import psutil

    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid == leader or Path(process.cwd()).is_relative_to(folder):
                found |= {process, *process.children(recursive=True)}
    return found


def kill_family(leader: int | None, folder: Path) -> None:
    import psutil

    for process in family(leader, folder):
        with contextlib.suppress(psutil.Error):
            process.kill()


def _tasks_and_memory(processes: "Iterable[psutil.Process]") -> tuple[int, int]:
    import psutil

    tasks = memory = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            tasks += process.num_threads()
            memory += process.memory_info().rss
    return tasks, memory


def _threads_in_group(leader: int) -> Iterator[list[Path]]:
    for entry in os.scandir("/proc"):
        if entry.name.isdigit():
            try:
                if os.getpgid(int(entry.name)) == leader:
                    if int(entry.name) != leader:
                        _reap_if_orphaned(int(entry.name))
                    if threads := list(Path(entry, "task").iterdir()):
                        yield threads
            except (*_GONE, PermissionError):
                continue


def _reap_if_orphaned(pid: int) -> None:
    """Collect a finished process if it is our child.

    A finished background command would otherwise count as a task until the job ends.
    """
    with contextlib.suppress(ChildProcessError):
        os.waitpid(pid, os.WNOHANG)


def _bytes(file: Path, *fields: bytes) -> int:
    try:
        rows = [line.partition(b":") for line in file.read_bytes().splitlines()]
    except _GONE:
        return 0
    return 1024 * sum(int(value.split()[0]) for name, _, value in rows if name in fields)


def _memory(processes: list[Path], budget: Budget) -> int:
    resident = {each: _bytes(each / "status", b"RssAnon", b"RssShmem") for each in processes}
    if sum(resident.values()) <= budget.memory + budget.inherited_memory:
        return sum(resident.values())
    # Forked processes share pages. Counting each page once is slow, so it is done only now.
    total = 0
    for process, size in resident.items():
        try:
            total += _bytes(process / "smaps_rollup", b"Pss_Anon", b"Pss_Shmem")
        except PermissionError:
            total += max(0, size - budget.inherited_memory)
    return total


def _disk_exceeds(scratch: Path, processes: list[Path], limit: int) -> bool:
    sizes: dict[int, int] = {}
    try:
        for count, found in enumerate(_files(scratch, processes)):
            if count > MOST_FILES:
                return True
            used = found.st_size if sys.platform == "win32" else found.st_blocks * 512
            sizes[found.st_ino or count] = used
    except OSError:
        return True  # A folder made too deep or too closed to measure could hold anything.
    # One file that fills the limit has met OSError already, and must not end the job as well.
    return sum(sizes.values()) > limit + limit // 4


def _files(scratch: Path, processes: list[Path]) -> Iterator[os.stat_result]:
    waiting = [str(scratch)]
    while waiting:
        with contextlib.suppress(*_GONE), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with contextlib.suppress(*_GONE):
                    yield entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
    for process in processes:
        with contextlib.suppress(*_GONE, PermissionError):
            for descriptor in (process / "fd").iterdir():
                with contextlib.suppress(*_GONE):
                    found = descriptor.stat()
                    if stat.S_ISREG(found.st_mode) and found.st_nlink == 0:
                        yield found
