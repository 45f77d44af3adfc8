"""Private stand-ins for /dev/shm and pseudo-terminals, for jobs that have no view of their own.

Both are shared with the rest of the machine, so such jobs are refused them, yet multiprocessing
and shell lines need them. This file goes into a job's ``sitecustomize``, so it stands alone.
"""

import ctypes
import importlib
import mmap
import os
import socket
from functools import partial
from pathlib import Path
from typing import Any

_semaphores: Any = importlib.import_module("_multiprocessing")
_LIBC = ctypes.CDLL(None)
_SEMAPHORE_BYTES = 32
_FOLDER = "JAIL_SHARED_MEMORY"
_PR_SET_PTRACER = 0x59616D61
WARDEN = "JAIL_WARDEN"


def _place(name: str) -> Path:
    return Path(os.environ[_FOLDER], name.lstrip("/"))


def _open(name: str, flags: int, mode: int = 0o600) -> int:
    return os.open(_place(name), flags, mode)


def _unlink(name: str) -> None:
    _place(name).unlink()


def _address(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def _map(name: str) -> mmap.mmap:
    with _place(name).open("a+b") as file:
        file.truncate(_SEMAPHORE_BYTES)
        return mmap.mmap(file.fileno(), _SEMAPHORE_BYTES)


class SemLock(_semaphores.SemLock):  # type: ignore[misc]
    """The real lock, around a semaphore that is kept in the job's own memory or folder."""

    name: str | None = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        memory = mmap.mmap(-1, _SEMAPHORE_BYTES) if unlink else _map(name)
        _LIBC.sem_init(ctypes.c_void_p(_address(memory)), 1, value)
        return cls._around(memory, kind, maxvalue, None if unlink else name)

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
        return cls._around(_map(name), kind, maxvalue, name)

    @classmethod
    def _around(cls, memory: mmap.mmap, kind: int, maxvalue: int, name: str | None) -> Any:
        lock = super()._rebuild(_address(memory), kind, maxvalue, None)
        lock.memory, lock.name = memory, name
        return lock


def _forkpty() -> tuple[int, int]:
    ours, theirs = (end.detach() for end in socket.socketpair())
    pid = os.fork()
    if pid == 0:
        os.close(ours)
        for fd in (0, 1, 2):
            os.dup2(theirs, fd)
    os.close(theirs)
    return pid, ours if pid else -1


_REPLACEMENTS: dict[Any, dict[str, object]] = {
    _semaphores: {"SemLock": SemLock, "sem_unlink": _unlink},
    importlib.import_module("multiprocessing.synchronize"): {"sem_unlink": _unlink},
    importlib.import_module("multiprocessing.heap").Arena: {"_dir_candidates": []},
    importlib.import_module("_posixshmem"): {"shm_open": _open, "shm_unlink": _unlink},
    os: {"forkpty": _forkpty},
}


def install() -> None:
    os.environ.setdefault(_FOLDER, os.environ["TMPDIR"])
    for owner, replacements in _REPLACEMENTS.items():
        for name, replacement in replacements.items():
            setattr(owner, name, replacement)
    if warden := os.environ.get(WARDEN):
        # The warden reads the address of each connection from the caller's memory. Kernels with
        # Yama need leave for that from every process; others refuse the call, harmlessly.
        admit_warden = partial(_LIBC.prctl, _PR_SET_PTRACER, ctypes.c_ulong(int(warden)))
        admit_warden()
        os.register_at_fork(after_in_child=admit_warden)
