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

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103  # SECCOMP_IOCTL_NOTIF_*
_REQUEST = struct.Struct("QIIiIQ6Q")  # struct seccomp_notif
_DESCRIPTOR = struct.Struct("QIIII")  # struct seccomp_notif_addfd
_CARRY_ON = 1  # SECCOMP_USER_NOTIF_FLAG_CONTINUE
_IN_PLACE = 1  # SECCOMP_ADDFD_FLAG_SETFD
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
        error, caller, fd = errno.EACCES, Path("/proc", str(thread)), ctypes.c_int(first).value
        try:
            with privileges.inspecting(plan, leader):
                flags = _flags_of_socket(caller, fd)
                client = _connected(caller, second, third, scratch, flags)
            try:
                swap = _DESCRIPTOR.pack(ticket, _IN_PLACE, client, fd, flags & os.O_CLOEXEC)
                libc.syscall("ioctl", own_listener, _ADD_DESCRIPTOR, swap)
            finally:
                os.close(client)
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


def _connected(caller: Path, address: int, length: int, scratch: Path, flags: int) -> int:
    """Connect on the job's behalf: left to itself, it could swap the address once checked.

    The socket is a new one, since Docker lets no process borrow another's (``pidfd_getfd``).
    """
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
        for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
            client = stack.enter_context(socket.socket(socket.AF_UNIX, kind))
            os.set_blocking(client.fileno(), not flags & os.O_NONBLOCK)
            error = client.connect_ex(str(target))
            if error != errno.EPROTOTYPE:
                break
        if error:
            raise OSError(error, os.strerror(error))
        return client.detach()


def _flags_of_socket(caller: Path, fd: int) -> int:
    if not str((caller / "fd" / str(fd)).readlink()).startswith("socket:"):
        raise OSError(errno.ENOTSOCK, "not a socket")
    return int((caller / "fdinfo" / str(fd)).read_bytes().partition(b"flags:")[2].split()[0], 8)
