"""As `sitecustomize`, shows fitgrade's own code a standard library like Windows's.

That holds in every process that it starts, the kernel too. Libraries still see the real system.
"""

import builtins
import os
import select
import stat
import subprocess
import types
from pathlib import Path

OURS = ("fitgrade", "generator", "grader", "_fitgrade")
ABSENT = ("fcntl", "resource", "pwd", "grp", "termios", "pty", "tty", "posix", "_posixshmem")
LACKING = {
    "os": "fork getuid geteuid getgid getegid setuid setgid setres setsid setpg getpg getsid "
    "killpg chown fchown lchown fchmod fchdir chroot sysconf uname wait3 wait4 waitid WNOHANG WIF "
    "O_NOFOLLOW O_CLOEXEC O_DIRECTORY O_NONBLOCK O_PATH O_ACCMODE register_at_fork statvfs sched_ "
    "pidfd_ memfd_ pread pwrite pipe2 openpty mkfifo mknod nice getpriority setpriority PRIO_ "
    "getloadavg posix_ fdatasync set_blocking get_blocking",
    "signal": "SIGKILL SIGCHLD SIGALRM SIGVTALRM SIGPROF SIGHUP SIGXCPU SIGXFSZ SIGSYS SIGBUS "
    "SIGSTOP SIGCONT SIGPIPE SIGQUIT SIGUSR setitimer ITIMER_ alarm pause pthread_ sigwait",
    "socket": "AF_UNIX AF_NETLINK SCM_RIGHTS send_fds recv_fds",
    "select": "poll epoll POLL",
    "time": "clock_gettime CLOCK_ tzset",
    "faulthandler": "register",
}


def popen_without_posix(real):
    def checked(*arguments, **options):
        assert not options.keys() & {"pass_fds", "preexec_fn", "user", "process_group"}
        return real(*arguments, **options)

    return checked


class Popen(subprocess.Popen):
    __init__ = popen_without_posix(subprocess.Popen.__init__)


def select_sockets(*groups):
    for each in (each for group in groups[:3] for each in group):
        assert stat.S_ISSOCK(os.fstat(each if isinstance(each, int) else each.fileno()).st_mode)
    return select.select(*groups)


CHANGED = {
    "sys": {"platform": "win32"},
    "os": {"name": "nt"},
    "platform": {"system": lambda: "Windows", "machine": lambda: "AMD64"},
    "subprocess": {"Popen": Popen, "run": popen_without_posix(subprocess.run)},
    "select": {"select": select_sockets},
}


def as_on_windows(real):
    lacking = tuple(LACKING.get(real.__name__, "").split())
    changed = CHANGED.get(real.__name__, {})

    class Imitation(types.ModuleType):
        def __getattr__(self, name):
            if name.startswith(lacking):
                raise AttributeError(f"Windows has no {real.__name__}.{name}")
            return changed[name] if name in changed else getattr(real, name)

        def __setattr__(self, name, value):
            setattr(real, name, value)

    # With no name of its own, `from os import fork` does not look in the real module.
    return Imitation(f"{real.__name__} on Windows")


def importing(name, globals=None, locals=None, fromlist=(), level=0, *, real=builtins.__import__):
    importer = (globals or {}).get("__name__") or ""
    # C code imports on behalf of whichever Python code called it, with a list for `fromlist`.
    if level or importer.partition(".")[0] not in OURS or isinstance(fromlist, list):
        return real(name, globals, locals, fromlist, level)
    if name in ABSENT:
        raise ModuleNotFoundError(f"Windows has no {name}")
    module = real(name, globals, locals, fromlist, level)
    if name == "sys":
        Path(__file__).with_name("seen").joinpath(importer).touch()
    return as_on_windows(module) if module.__name__ in LACKING | CHANGED else module


builtins.__import__ = importing
