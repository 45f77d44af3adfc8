"""For each Python that notebooks run in: what starts them there, and how they are confined."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from generator.versions import Versions, own_versions
from grader.execution.children import Spawner, WarmParent
from grader.execution.environment import Environment, lent_packages
from grader.execution.launching import calling_main
from grader.execution.model import EngineError, EngineName, Isolation
from grader.execution.sandbox import SandboxPlan


def can_fork() -> bool:
    return sys.platform == "linux"


_started_early: dict[tuple[EngineName, str], WarmParent] = {}


@contextlib.contextmanager
def head_start(engine: EngineName | None) -> Iterator[None]:
    """Start a warm parent now for the first engine opened within, while the caller gets ready."""
    key = engine or "fork", sys.executable
    if can_fork():
        with contextlib.suppress(OSError):  # opening the engine says what is wrong
            _started_early[key] = WarmParent(*key)
    try:
        yield
    finally:
        if unused := _started_early.pop(key, None):
            unused.close()


@dataclass(frozen=True)
class Installation:
    starter: WarmParent | Spawner
    plan: SandboxPlan
    versions: Versions


class Installations:
    """The grader's own starts at once, and an environment when a job first asks for it."""

    def __init__(self, engine: EngineName, modules: Sequence[str]) -> None:
        self._engine, self._modules = engine, modules
        self._starters = contextlib.ExitStack()
        self._own = self._start(sys.executable)
        self._ready: dict[Environment | None, Installation] = {}
        self._lock = threading.Lock()

    def confine(self, isolation: Isolation, hidden: Sequence[Path]) -> None:
        from grader.execution.sandbox.planning import plan_confinement

        plan = plan_confinement(isolation, hidden)
        self._ready[None] = Installation(self._own, plan, own_versions())

    def get(self, environment: Environment | None) -> Installation:
        if environment not in self._ready and environment:
            with self._lock:
                if environment not in self._ready:
                    self._ready[environment] = self._open(environment)
        return self._ready[environment]

    def close(self) -> None:
        self._starters.close()

    def _open(self, environment: Environment) -> Installation:
        if not environment.is_built:
            raise EngineError(f"The environment {environment.name} is not built on this machine.")
        plan = _plan_for(environment, self._ready[None].plan)
        return Installation(self._start(str(environment.python)), plan, environment.versions)

    def _start(self, python: str) -> WarmParent | Spawner:
        starter: WarmParent | Spawner
        if can_fork():
            key = self._engine, python
            starter = _started_early.pop(key, None) or WarmParent(*key)
            starter.preload(self._modules)
        else:
            starter = Spawner(self._modules, python)
        self._starters.callback(starter.close)
        return starter


def _plan_for(environment: Environment, own: SandboxPlan) -> SandboxPlan:
    """Made by its own Python, so that the self-test proves the guarantees there too."""
    code = calling_main("grader.execution.sandbox.planning", own.isolation, own.hidden)
    finished = subprocess.run(
        [environment.python, "-I", "-X", "utf8", "-c", code],
        cwd=os.sep,
        env=os.environ | lent_packages(),
        capture_output=True,
        encoding="utf-8",
    )
    if finished.returncode:
        cause = finished.stderr.strip().rpartition("\n")[2]
        raise EngineError(f"The environment {environment.name} cannot be used. {cause}")
    return SandboxPlan.from_json(finished.stdout)
