"""Kinds of host, and a small world of canaries to try the sandbox on."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from grader.execution.sandbox import landlock
from grader.execution.sandbox.paths import open_to_others
from tests.support import ROOT

ORDINARY_USER = 64_123

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@dataclass(frozen=True)
class Host:
    root: bool
    without: tuple[str, ...] = ()
    landlock: int | None = None
    """The newest version of Landlock that it has."""


DOCKER = ("namespaces", "Docker's calls")

HOSTS = {
    "root": Host(True),
    "root without Landlock": Host(True, ("landlock",)),
    "root as in Docker, early Landlock": Host(True, (*DOCKER, "powers"), 4),
    "user": Host(False),
    "user without Landlock": Host(False, ("landlock",)),
    "user without namespaces": Host(False, ("namespaces",)),
    "user in Docker, early Landlock": Host(False, DOCKER, 2),
    "user in WSL2, mirrored": Host(False, ("listener",), 3),
    "user in WSL2, mirrored, without Landlock": Host(False, ("listener", "landlock")),
}


def each_host(slow):
    return [
        pytest.param(host, id=name, marks=[pytest.mark.slow] if name in slow else [])
        for name, host in HOSTS.items()
    ]


def skip_unless_possible(host):
    if host.root and os.geteuid() != 0:
        pytest.skip("needs root")
    if "namespaces" in host.without and "landlock" not in host.without and not landlock.version():
        pytest.skip("this kernel has no Landlock")
    if "namespaces" not in host.without and {"landlock", "listener"} & set(host.without):
        command = ["unshare", "--mount", *([] if host.root else ["--map-root-user"]), "true"]
        if subprocess.run(command, capture_output=True, **identity(host.root)).returncode:
            pytest.skip("this machine forbids namespaces")


def identity(root):
    if root or os.geteuid() != 0:
        return {}
    return {"user": ORDINARY_USER, "group": ORDINARY_USER, "extra_groups": []}


def public_python():
    """A Python of this version that another user can start."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for python in (Path(sys.executable).resolve(), Path("/usr/bin", version)):
        if os.geteuid() != 0 or open_to_others(python):
            return python
    pytest.skip("no Python here can be run by an ordinary user")


class World:
    """A course folder that holds a virtual environment, with fitgrade laid out as from a wheel."""

    def __init__(self, stack, root, python=None):
        self._identity = identity(root)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="world-")))
        self.course, self.temporary = self.folder / "course", self.folder / "tmp"
        self._install(python or (sys.executable if root else public_python()))
        self.victim = self.packages / "victim.txt"
        files = {
            "solution": self.course / "solutions" / "answer.py",
            "shipped": self.packages / "generator" / "shipped" / "answer.py",
            "classmate": self.packages / "handed in" / "classmate.ipynb",
            "private": self.folder / "home" / "notes.txt",
            "victim": self.victim,
        }
        for path in files.values():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("canary = 1", encoding="utf-8")
        self.temporary.mkdir()
        self.hidden = [str(self.course), str(files["classmate"].parent)]
        self.names = {name.upper(): str(path) for name, path in files.items()}
        self.names |= self._listeners(stack) | self._bystander(stack)
        self.folder.chmod(0o755)
        if self._identity:
            for path in self.folder.rglob("*"):
                os.lchown(path, ORDINARY_USER, ORDINARY_USER)

    def _install(self, python):
        environment = self.course / ".venv"
        subprocess.run([python, "-m", "venv", "--without-pip", environment], check=True)
        self.python = environment / "bin" / "python"
        (self.packages,) = environment.glob("lib/*/site-packages")
        shutil.copytree(ROOT / "grader/execution", self.packages / "grader/execution")
        for name in ("grader", "generator"):
            (self.packages / name).mkdir(exist_ok=True)
            for module in (ROOT / name).glob("*.py"):
                shutil.copy(module, self.packages / name)
        search = [sysconfig.get_path("purelib"), str(self.course / "solutions")]
        (self.packages / "more.pth").write_text("\n".join(search), encoding="utf-8")
        (self.packages / "neighbour.py").touch()
        shutil.copy(Path(__file__).with_name("driver.py"), self.course)

    def borrow_only(self, *packages):
        """Copy in these packages, and give up the rest of the environment that runs the tests."""
        for name in packages:
            shutil.copytree(Path(sysconfig.get_path("purelib"), name), self.packages / name)
        (self.packages / "more.pth").write_text(str(self.course / "solutions"), encoding="utf-8")

    def _listeners(self, stack):
        abstract, local = f"\0{self.folder.name}", ("127.0.0.1", 0)
        addresses = {
            "TCP": (socket.AF_INET, socket.SOCK_STREAM, local),
            "UDP": (socket.AF_INET, socket.SOCK_DGRAM, local),
            "STREAM": (socket.AF_UNIX, socket.SOCK_STREAM, str(self.folder / "stream")),
            "DATAGRAM": (socket.AF_UNIX, socket.SOCK_DGRAM, str(self.folder / "datagram")),
            "ABSTRACT": (socket.AF_UNIX, socket.SOCK_STREAM, abstract),
        }
        names = {}
        for name, (family, kind, address) in addresses.items():
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
            names[name] = server.getsockname()[1] if family == socket.AF_INET else address
        return names

    def _bystander(self, stack):
        process = stack.enter_context(subprocess.Popen(["sleep", "900"], **self._identity))
        stack.callback(process.kill)
        master, terminal = os.openpty()
        stack.callback(os.close, master)
        stack.callback(os.close, terminal)
        os.fchmod(terminal, 0o666)
        note = Path("/dev/shm", self.folder.name)
        note.write_bytes(b"canary")
        stack.callback(note.unlink)
        return {"PID": process.pid, "TERMINAL": os.ttyname(terminal), "SHARED": str(note)}

    def popen(self, *arguments, **options):
        variables = {
            "PATH": os.defpath,
            "HOME": str(self.folder / "home"),
            "TMPDIR": str(self.temporary),
        }
        return subprocess.Popen(
            [self.python, *arguments],
            cwd=self.course,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            **self._identity,
            **options,
        )

    def ask(self, host, sources=None, isolation="full", **more):
        request = {
            "without": host.without,
            "landlock": host.landlock,
            "isolation": isolation,
            "hidden": self.hidden,
            "names": self.names,
            "sources": sources or {},
        }
        with self.popen("driver.py") as process:
            return json.loads(process.communicate(json.dumps(request | more))[0])


@contextlib.contextmanager
def world_for(host, python=None):
    skip_unless_possible(host)
    with contextlib.ExitStack() as stack:
        yield World(stack, host.root, python)
