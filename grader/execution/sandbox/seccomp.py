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
from grader.execution.sandbox.model import LISTENER_TAKEN, JailError, SandboxPlan
from grader.execution.sandbox.syscalls import ARCHITECTURE, HARMLESS, NUMBERS

Code = list[bytes]

# The numbers and their names are the kernel's, and are the same on x86_64 and aarch64.
_LOAD = 0x20  # BPF_LD | BPF_W | BPF_ABS
_AND = 0x54  # BPF_ALU | BPF_AND | BPF_K
_IF_EQUAL = 0x15  # BPF_JMP | BPF_JEQ | BPF_K
_RETURN = 0x06  # BPF_RET | BPF_K
_INSTRUCTION = struct.Struct("HBBI")  # struct sock_filter

# Where a filter finds each field of struct seccomp_data.
_CALL_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ARGUMENT_BYTES = 8
_ALL_BITS = 0xFFFFFFFF

_SECCOMP_SET_MODE_FILTER = 1
_SECCOMP_FILTER_FLAG_NEW_LISTENER = 8
_SECCOMP_RET_ERRNO = 0x00050000
_SECCOMP_RET_USER_NOTIF = 0x7FC00000
_SECCOMP_RET_ALLOW = 0x7FFF0000

_SOCK_TYPE_MASK = 0xF
_TIOCSCTTY = 0x540E

_REFUSED_CLONE_FLAGS = {
    "CLONE_PARENT": 0x00008000,
    "CLONE_NEWNS": 0x00020000,
    "CLONE_NEWCGROUP": 0x02000000,
    "CLONE_NEWUTS": 0x04000000,
    "CLONE_NEWIPC": 0x08000000,
    "CLONE_NEWUSER": 0x10000000,
    "CLONE_NEWPID": 0x20000000,
    "CLONE_NEWNET": 0x40000000,
}
_REFUSED_FCNTLS = {
    "F_SETOWN": 8,  # aims signals
    "F_SETOWN_EX": 15,  # aims signals
    "F_SETLEASE": 1024,  # stalls other processes
    "F_SETPIPE_SZ": 1031,  # holds memory
}
# A terminal's settings, size and number, and a descriptor's blocking and inheritance.
_ALLOWED_IOCTLS = {
    "TCGETS": 0x5401,
    "TCSETS": 0x5402,
    "TCSETSW": 0x5403,
    "TCSETSF": 0x5404,
    "TCSBRK": 0x5409,
    "TCFLSH": 0x540B,
    "TIOCGPGRP": 0x540F,
    "TIOCGWINSZ": 0x5413,
    "TIOCSWINSZ": 0x5414,
    "FIONREAD": 0x541B,
    "FIONBIO": 0x5421,
    "TIOCGPTPEER": 0x5441,
    "FIONCLEX": 0x5450,
    "FIOCLEX": 0x5451,
    "TIOCGPTN": 0x80045430,
    "TIOCSPTLCK": 0x40045431,
    "TCGETS2": 0x802C542A,
    "TCSETS2": 0x402C542B,
    "TCSETSW2": 0x402C542C,
    "TCSETSF2": 0x402C542D,
}


def _step(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return _INSTRUCTION.pack(operation, skip_if_true, skip_if_false, value)


def fail(code: int) -> Code:
    return [_step(_RETURN, _SECCOMP_RET_ERRNO | code)]


ALLOW = [_step(_RETURN, _SECCOMP_RET_ALLOW)]
_ASK_WARDEN = [_step(_RETURN, _SECCOMP_RET_USER_NOTIF)]
_PRETEND = fail(0)
_REFUSE = fail(errno.EPERM)


def _when(argument: int, values: Iterable[int], then: Code, mask: int = _ALL_BITS) -> Code:
    """Run ``then`` if the argument's low half is among ``values``, else go on."""
    code = [_step(_LOAD, _ARGUMENTS_OFFSET + _ARGUMENT_BYTES * argument), _step(_AND, mask)]
    for value in values:
        code += [_step(_IF_EQUAL, value, 0, len(then)), *then]
    return code


def assemble(rules: Mapping[str, Code], otherwise: Code) -> bytes:
    # Another architecture's calls, such as 32-bit ones, have other numbers.
    code = [_step(_LOAD, _ARCHITECTURE_OFFSET), _step(_IF_EQUAL, ARCHITECTURE, 1, 0)]
    code += [*fail(errno.ENOSYS), _step(_LOAD, _CALL_OFFSET)]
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
    ioctls = _when(1, _ALLOWED_IOCTLS.values(), ALLOW) + _when(1, [_TIOCSCTTY], _PRETEND)
    attributes = [
        f"{form}{verb}xattr" for form in ("", "l", "f") for verb in ("get", "set", "list", "remove")
    ]
    return {
        "open": opening(1),
        "openat": opening(2),
        "truncate": ALLOW if plan.namespaces or plan.landlock >= 3 else _REFUSE,
        "ioctl": ioctls + fail(errno.ENOTTY),
        **dict.fromkeys(("chmod", "fchmod", "fchmodat", "fchmodat2"), modes),
        **dict.fromkeys(("utime", "utimes", "futimesat", "utimensat"), times),
        **dict.fromkeys(("chown", "fchown", "lchown", "fchownat"), _PRETEND),
        **dict.fromkeys(("fallocate", *attributes), fail(errno.EOPNOTSUPP)),
    }


def _socket_rules(plan: SandboxPlan) -> dict[str, Code]:
    # A datagram socket can send to any address without connecting.
    streams = (
        _when(1, (socket.SOCK_STREAM, socket.SOCK_SEQPACKET), ALLOW, _SOCK_TYPE_MASK) + _REFUSE
    )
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
        "clone": _when(0, [0], ALLOW, sum(_REFUSED_CLONE_FLAGS.values())) + _REFUSE,
        "fcntl": _when(1, _REFUSED_FCNTLS.values(), _REFUSE) + ALLOW,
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
    header = struct.pack("HP", len(code) // _INSTRUCTION.size, ctypes.addressof(buffer))
    flags = _SECCOMP_FILTER_FLAG_NEW_LISTENER if listen else 0
    try:
        listener = libc.syscall("seccomp", _SECCOMP_SET_MODE_FILTER, flags, header)
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise JailError(LISTENER_TAKEN) from None
        raise
    return [listener] if listen else []
