"""Nothing that a command loads needs Linux. macOS and Windows are only imitated here."""

import subprocess
import sys

from tests.support import ROOT

IMITATION = """
import importlib, os, pkgutil, signal, socket, sys
from click.testing import CliRunner

OURS = ("generator", "grader", "fitgrade")
LACKING = {
    "darwin": ("", "sched_ pidfd_ memfd_ unshare setns setres getres O_PATH CLONE_ SO_PEERCRED"),
    "win32": (
        "fcntl resource pwd grp termios pty tty posix",
        "fork getuid geteuid getgid getegid setsid killpg getpgid chown fchmod sysconf uname wait4 "
        "waitid WNOHANG O_NOFOLLOW O_CLOEXEC O_DIRECTORY O_NONBLOCK SIGKILL SIGCHLD SIGALRM SIGHUP "
        "SIGXCPU SIGXFSZ SIGSYS SIGBUS SIGSTOP SIGPIPE setitimer pthread_ AF_UNIX SCM_RIGHTS "
        "send_fds recv_fds register_at_fork",
    ),
}

def load_ours_afresh():
    for name in [name for name in sys.modules if name.partition(".")[0] in OURS]:
        del sys.modules[name]
    for package in map(importlib.import_module, OURS):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)

# Libraries choose their own code by the system, so they are loaded first and stay as they are.
load_ours_afresh()
for sys.platform, (modules, names) in LACKING.items():
    sys.modules.update(dict.fromkeys(modules.split()))
    for module in (os, signal, socket):
        for name in [name for name in vars(module) if name.startswith(tuple(names.split()))]:
            delattr(module, name)
    load_ours_afresh()
    cli = sys.modules["fitgrade.cli"].load_commands()

    def run(*arguments):
        assert CliRunner().invoke(cli, arguments, catch_exceptions=False).exit_code == 0, arguments

    for name in cli.commands:
        run(name, "--help")
    folder = os.path.join(sys.argv[1], sys.platform)
    run("init", folder)
    os.chdir(folder)
    run("generate", "hw1")
    print(sys.platform)
"""


def test_every_module_loads_and_every_command_starts(tmp_path):
    command = [sys.executable, "-c", IMITATION, tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert result.stdout.split() == ["darwin", "win32"], result.stderr
