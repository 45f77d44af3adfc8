"""Ruling on a job's signals and connections, where the kernel is too old to do it."""

import contextlib
import ctypes
import errno
import os
import socket
import struct
import threading
from pathlib import Path

from grader.execution.sandbox import libc, privileges
from grader.execution.sandbox.model import SandboxPlan
from grader.execution.sandbox.syscalls import NUMBERS

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_REQUEST = struct.Struct("QIIiIQ6Q")
_CARRY_ON = 1
_LONGEST_ADDRESS = 110


def answer(listener: int, plan: SandboxPlan, leader: int, scratch: Path) -> None:
    """Rule on one system call that the job's filter has held up."""
    buffer = ctypes.create_string_buffer(_REQUEST.size)
    try:
        libc.syscall("ioctl", listener, _RECEIVE, buffer)
    except OSError:
        return  # The caller was interrupted or killed meanwhile.
    ticket, thread, _, number, _, _, first, second, third, *_ = _REQUEST.unpack(buffer)

    def connect_and_reply(own_listener: int) -> None:
        error = errno.EACCES
        try:
            with privileges.inspecting(plan, leader, descriptors=True):
                _connect(Path("/proc", str(thread)), first, second, third, scratch)
            error = 0
        except OSError as failure:
            error = failure.errno or error
        finally:
            _reply(own_listener, ticket, error)
            os.close(own_listener)

    if number == NUMBERS["connect"]:
        # In a thread, since connecting can block.
        threading.Thread(target=connect_and_reply, args=[os.dup(listener)], daemon=True).start()
        return
    target = ctypes.c_int(first).value
    try:
        own = target in (0, -leader) or (target > 0 and os.getpgid(target) == leader)
        error = 0 if own else errno.EPERM
    except OSError:
        error = errno.ESRCH
    _reply(listener, ticket, error, 0 if error else _CARRY_ON)


def _reply(listener: int, ticket: int, error: int, flags: int = 0) -> None:
    with contextlib.suppress(OSError):
        libc.syscall("ioctl", listener, _SEND, struct.pack("QqiI", ticket, 0, -error, flags))


def _connect(caller: Path, fd: int, address: int, length: int, scratch: Path) -> None:
    """Connect on the job's behalf: left to itself, it could swap the address once checked."""
    with contextlib.ExitStack() as stack:

        def held(descriptor: int) -> int:
            stack.callback(os.close, descriptor)
            return descriptor

        memory = held(os.open(caller / "mem", os.O_RDONLY))
        name = os.pread(memory, min(length, _LONGEST_ADDRESS), address)[2:].partition(b"\0")[0]
        target = Path(
            f"/proc/self/fd/{held(os.open(caller / 'cwd' / os.fsdecode(name), os.O_PATH))}"
        )
        if not name or not target.readlink().is_relative_to(scratch):
            raise PermissionError(errno.EACCES, "outside the scratch folder")
        pid = int((caller / "status").read_bytes().partition(b"\nTgid:")[2].split()[0])
        process = held(libc.syscall("pidfd_open", pid, 0))
        theirs = held(libc.syscall("pidfd_getfd", process, ctypes.c_int(fd).value, 0))
        checked = struct.pack("H", socket.AF_UNIX) + bytes(target)
        libc.syscall("connect", theirs, checked, len(checked))
