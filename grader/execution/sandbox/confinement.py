"""The steps that confine a freshly forked process on Linux, in the order they must be taken."""

import contextlib
import os
import sys
from pathlib import Path
from types import ModuleType

from grader.execution.sandbox import landlock, privileges, proc_server, seccomp, view
from grader.execution.sandbox.model import Budget, SandboxPlan
from grader.execution.sandbox.paths import boundaries

if sys.platform == "linux":  # now, since the warm parent forgets our packages before it confines
    from grader.execution.sandbox import proc_stand_in, stand_ins


class Confinement:
    """A plan's mounts, rules and filter, prepared once under ``folder`` for every job."""

    def __init__(self, plan: SandboxPlan, folder: Path) -> None:
        self._plan = plan
        places = boundaries(plan)
        self._readable = [str(path) for path, readable in places if readable]
        if plan.own_pids:
            self._readable.append("/proc")
        self._view = view.View(plan, places, folder) if plan.namespaces else None
        self._filter = seccomp.program(plan) if plan.seccomp else None
        self._layers: list[int] = []
        if plan.landlock and not self._view and not all(readable for _, readable in places):
            self._layers.append(landlock.shared_layer(plan.landlock, places, folder))
        self._stand_ins = [proc_stand_in] if plan.warden_reads_proc else []
        if plan.seccomp and not self._view:
            self._stand_ins.append(stand_ins)
        self._sitecustomize = "".join(map(_installing, self._stand_ins))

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
            os.environ[stand_ins.WARDEN] = str(warden)
        listen = plan.warden_signals or plan.warden_connects
        listeners = seccomp.install(self._filter, listen) if self._filter else []
        if plan.warden_reads_proc:
            os.environ[proc_stand_in.ADDRESS] = str(scratch / proc_server.NAME)
            listeners.append(proc_server.listen(scratch))
        return scratch, listeners

    def furnish(self, scratch: Path) -> None:
        """Put stand-ins in place, for this interpreter and for any that it starts."""
        if self._stand_ins:
            folder = scratch / "site"
            folder.mkdir()
            (folder / "sitecustomize.py").write_text(self._sitecustomize, encoding="utf-8")
            search = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
            os.environ["PYTHONPATH"] = os.pathsep.join(search)
        for module in self._stand_ins:
            module.install()


def _installing(module: ModuleType) -> str:
    """Source that installs a stand-in, in a Python that cannot read our packages."""
    source = Path(str(module.__file__)).read_text(encoding="utf-8") + "install()"
    return f"exec({source!r}, {{'__name__': __name__}})\n"
