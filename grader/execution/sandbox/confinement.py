"""The steps that confine a freshly forked process on Linux, in the order they must be taken."""

import contextlib
import os
from pathlib import Path

from grader.execution.sandbox import landlock, libc, privileges, seccomp, view
from grader.execution.sandbox.model import Budget, SandboxPlan
from grader.execution.sandbox.paths import boundaries


class Confinement:
    """A plan's mounts, rules and filter, prepared once under ``folder`` for every job."""

    def __init__(self, plan: SandboxPlan, folder: Path) -> None:
        self._plan = plan
        places = boundaries(plan)
        self._readable = [str(path) for path, readable in places if readable]
        self._view = view.View(plan, places, folder) if plan.namespaces else None
        self._filter = seccomp.program(plan) if plan.seccomp else None
        self._layers: list[int] = []
        if plan.landlock and not self._view and not all(readable for _, readable in places):
            self._layers.append(landlock.shared_layer(plan.landlock, places, folder))
        self._stand_ins = None
        if plan.seccomp and not self._view:
            from grader.execution.sandbox import stand_ins

            self._stand_ins = stand_ins.install, Path(stand_ins.__file__).read_bytes()

    def close(self) -> None:
        while self._layers:
            os.close(self._layers.pop())

    def enter(self, scratch: Path, budget: Budget, warden: int) -> tuple[Path, list[int]]:
        """Confine this process.

        Returns the scratch folder as seen from inside, and descriptors for the warden.
        """
        plan = self._plan
        limits = privileges.resource_limits(plan, budget)
        user = privileges.user_for(os.getpid()) if plan.own_user else None
        with contextlib.suppress(OSError):
            # Should the machine run out of memory, a job goes before the grader does.
            Path("/proc/self/oom_score_adj").write_bytes(b"1000")
        if self._view:
            self._view.enter(budget.disk, user)
            scratch = view.SCRATCH
        else:
            scratch.mkdir(0o700)
            if user:
                os.chown(scratch, user, user)
        if plan.isolation != "none":
            privileges.drop(plan, user)
        if plan.landlock:
            writable = [str(scratch), *([view.TERMINALS] if self._view else [])]
            for layer in *self._layers, landlock.job_layer(plan.landlock, self._readable, writable):
                landlock.enforce(layer)
        privileges.impose(limits)
        if plan.warden_connects:
            with contextlib.suppress(OSError):  # Only kernels with Yama need it, or know it.
                libc.prctl(libc.PR_SET_PTRACER, warden)
        listen = plan.warden_signals or plan.warden_connects
        return scratch, seccomp.install(self._filter, listen) if self._filter else []

    def furnish(self, scratch: Path) -> None:
        """Put stand-ins in place, for this interpreter and for any that it starts."""
        if self._stand_ins:
            install, source = self._stand_ins
            folder = scratch / "site"
            folder.mkdir()
            (folder / "sitecustomize.py").write_bytes(source)
            search = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
            os.environ["PYTHONPATH"] = os.pathsep.join(search)
            install()
