"""The calls to the C library that the standard library lacks."""

import ctypes
import functools
import os

from grader.execution.sandbox.syscalls import NUMBERS

Argument = int | bytes | ctypes.Array[ctypes.c_char] | None

PR_SET_DUMPABLE = 4
PR_GET_SECCOMP = 21
PR_SET_SECUREBITS = 28
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
PR_CAP_AMBIENT = 47


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: Argument, label: str = "") -> int:
    widened = (ctypes.c_long(item) if isinstance(item, int) else item for item in arguments)
    result: int = getattr(_library(), function)(*widened)
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"{label or function}: {os.strerror(code)}")
    return result


def syscall(name: str, *arguments: Argument) -> int:
    return call("syscall", NUMBERS[name], *arguments, label=name)


def prctl(option: int, first: int = 0, second: int = 0) -> int:
    return syscall("prctl", option, first, second, 0, 0)
