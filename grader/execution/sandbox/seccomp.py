"""The system call filter. What it does not list fails as if the kernel lacked it.

That default shuts out ptrace, io_uring, System V and POSIX queues, keyrings, memfd, mounts,
namespaces, and whatever later kernels add.
"""

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Iterable, Mapping

from grader.execution.sandbox import libc
from grader.execution.sandbox.model import SandboxPlan
from grader.execution.sandbox.syscalls import ARCHITECTURE, HARMLESS, NUMBERS

Code = list[bytes]

_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8


def _step(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_true, skip_if_false, value)


def fail(code: int) -> Code:
    return [_step(_RETURN, 0x00050000 | code)]


ALLOW = [_step(_RETURN, 0x7FFF0000)]
_ASK_WARDEN = [_step(_RETURN, 0x7FC00000)]
_PRETEND = fail(0)
_REFUSE = fail(errno.EPERM)

# CLONE_PARENT, and every kind of namespace.
_CLONE_FLAGS = 0x00008000 | 0x7E020000
# F_SETOWN and F_SETOWN_EX aim signals; F_SETLEASE stalls others; F_SETPIPE_SZ holds memory.
_FCNTL_COMMANDS = (8, 15, 1024, 1031)
# A terminal's settings, size and number, and a descriptor's blocking and inheritance.
_IOCTLS = (
    *(0x5401, 0x5402, 0x5403, 0x5404, 0x5409, 0x540B, 0x540F, 0x5413, 0x5414, 0x541B, 0x5421),
    *(0x5441, 0x5450, 0x5451, 0x80045430, 0x40045431, 0x802C542A, 0x402C542B, 0x402C542C),
    0x402C542D,
)
_TIOCSCTTY = 0x540E


def _when(argument: int, values: Iterable[int], then: Code, mask: int = 0xFFFFFFFF) -> Code:
    """Run ``then`` if the argument's low half is among ``values``, else go on."""
    code = [_step(_LOAD, 16 + 8 * argument), _step(_AND, mask)]
    for value in values:
        code += [_step(_IF_EQUAL, value, 0, len(then)), *then]
    return code


def assemble(rules: Mapping[str, Code], otherwise: Code) -> bytes:
    # Another architecture's calls, such as 32-bit ones, have other numbers.
    code = [_step(_LOAD, 4), _step(_IF_EQUAL, ARCHITECTURE, 1, 0), *fail(errno.ENOSYS)]
    code.append(_step(_LOAD, 0))
    for name, rule in rules.items():
        if name in NUMBERS:
            code += [_step(_IF_EQUAL, NUMBERS[name], 0, len(rule)), *rule]
    return b"".join(code + otherwise)


def program(plan: SandboxPlan) -> bytes:
    rules = _file_rules(plan) | _socket_rules(plan) | _process_rules(plan)
    return assemble(rules | dict.fromkeys(HARMLESS, ALLOW), fail(errno.ENOSYS))


def _file_rules(plan: SandboxPlan) -> dict[str, Code]:
    def opening(flags: int) -> Code:
        # Early Landlock takes these for reading, though they empty the file.
        emptying = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
        return _when(flags, emptying, _REFUSE, os.O_TRUNC | os.O_ACCMODE) + ALLOW

    # Landlock does not rule on a file's metadata, and a filter cannot see which file is meant.
    # Reporting success while changing nothing keeps shutil.copy and the like working.
    modes = ALLOW if plan.namespaces or plan.own_user else _PRETEND
    times = ALLOW if plan.namespaces else _PRETEND
    attributes = [
        f"{form}{verb}xattr" for form in ("", "l", "f") for verb in ("get", "set", "list", "remove")
    ]
    return {
        "open": opening(1),
        "openat": opening(2),
        "truncate": ALLOW if plan.namespaces or plan.landlock >= 3 else _REFUSE,
        "ioctl": _when(1, _IOCTLS, ALLOW) + _when(1, [_TIOCSCTTY], _PRETEND) + fail(errno.ENOTTY),
        **dict.fromkeys(("chmod", "fchmod", "fchmodat", "fchmodat2"), modes),
        **dict.fromkeys(("utime", "utimes", "futimesat", "utimensat"), times),
        **dict.fromkeys(("chown", "fchown", "lchown", "fchownat"), _PRETEND),
        **dict.fromkeys(("fallocate", *attributes), fail(errno.EOPNOTSUPP)),
    }


def _socket_rules(plan: SandboxPlan) -> dict[str, Code]:
    # A datagram socket can send to any address without connecting.
    streams = _when(1, (socket.SOCK_STREAM, socket.SOCK_SEQPACKET), ALLOW, 0xF) + _REFUSE
    # ZeroMQ aborts on any other error when it lists the network's interfaces.
    unsupported = _when(0, [socket.AF_NETLINK], fail(errno.EOPNOTSUPP))
    local = _when(0, [socket.AF_UNIX], streams) + unsupported + _REFUSE
    connect = _ASK_WARDEN if plan.warden_connects else ALLOW
    return {"socket": local, "socketpair": local, "connect": connect}


def _process_rules(plan: SandboxPlan) -> dict[str, Code]:
    on_itself = _when(0, [0], ALLOW) + _REFUSE
    return {
        # Nothing leaves the job's process group, so one signal ends all of it.
        "setsid": _PRETEND,
        "setpgid": _PRETEND,
        "clone": _when(0, [0], ALLOW, _CLONE_FLAGS) + _REFUSE,
        "fcntl": _when(1, _FCNTL_COMMANDS, _REFUSE) + ALLOW,
        # A process that is not dumpable could hide its use of memory and disk.
        "prctl": _when(0, [libc.PR_SET_DUMPABLE], _REFUSE) + ALLOW,
        # ZeroMQ aborts if its threads cannot restate their scheduling.
        **dict.fromkeys(("sched_setparam", "sched_setscheduler"), _PRETEND),
        "prlimit64": on_itself,
        "sched_setaffinity": on_itself,
        "setpriority": _when(0, [os.PRIO_PROCESS], _when(1, [0], ALLOW) + _REFUSE) + _REFUSE,
        **dict.fromkeys(("kill", "tgkill", "tkill"), _ASK_WARDEN if plan.warden_signals else ALLOW),
    }


def available() -> bool:
    try:
        return bool(ARCHITECTURE) and libc.prctl(libc.PR_GET_SECCOMP) >= 0
    except OSError:
        return False


def install(code: bytes, listen: bool = False) -> list[int]:
    """Filter this process and its descendants. Gives the descriptor for the warden, if asked."""
    buffer = ctypes.create_string_buffer(code)
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    listener = libc.syscall("seccomp", _SET_MODE_FILTER, _NEW_LISTENER if listen else 0, header)
    return [listener] if listen else []
