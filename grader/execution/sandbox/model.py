"""The values that the two sides of the sandbox share."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, Protocol

Isolation = Literal["full", "container", "none"]
Breach = Literal["memory", "processes", "disk"]

MEGABYTE = 1 << 20
MOST_FILES = 10_000

LISTENER_TAKEN = "another program holds the one seccomp listener that Linux allows"


class JailError(Exception):
    """A job could not be confined, so it was not run. Never the student's fault."""


class Quota(Protocol):
    """The limits that a jail enforces. ``grader.execution.model.Limits`` is one."""

    @property
    def memory_mb(self) -> int: ...
    @property
    def processes(self) -> int: ...
    @property
    def disk_mb(self) -> int: ...


@dataclass(frozen=True)
class Budget:
    """A job's limits in bytes and tasks, on top of what it starts with."""

    memory: int
    inherited_memory: int
    tasks: int
    disk: int


@dataclass(frozen=True)
class SandboxPlan:
    """How jobs are confined on this host. The default confines nothing."""

    isolation: Isolation = "none"
    readable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    """Where a readable and a hidden path both hold a file, the deeper one decides."""
    landlock: int = 0
    """The version of Landlock's interface, or 0 without it."""
    seccomp: bool = False
    namespaces: bool = False
    own_pids: bool = False
    """Whether a job has a PID namespace too. It costs two forks, so it is a last resort."""
    own_user: bool = False
    seatbelt: bool = False
    shortfalls: tuple[str, ...] = ()
    """What does not hold, as sentences for staff. Only ``container`` goes on with any."""

    @property
    def warden_signals(self) -> bool:
        """Whether only the warden stands between a job's signals and other processes."""
        return self.seccomp and self.landlock < 6 and not self.own_user and not self.own_pids

    @property
    def warden_connects(self) -> bool:
        """Whether only the warden stands between a job and other programs' sockets."""
        exposed = not self.namespaces and self.landlock < 9
        return self.seccomp and exposed and self.isolation == "full"

    @property
    def warden_reads_proc(self) -> bool:
        """Whether a job must ask the warden about its own processes."""
        return self.seccomp and not self.own_pids and bool(self.namespaces or self.landlock)

    @property
    def modes_only(self) -> bool:
        """Whether nothing but their modes keeps a job from files."""
        return self.own_user and not self.namespaces and not self.landlock

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "SandboxPlan":
        fields = json.loads(text)
        fields.update({key: tuple(item) for key, item in fields.items() if isinstance(item, list)})
        return cls(**fields)
