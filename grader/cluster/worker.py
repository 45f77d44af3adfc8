"""What runs on a Dask worker: one warm, confined engine for each command that is using it."""

import asyncio
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from distributed import Worker

from generator.bank import SHIPPED
from generator.errors import UserError
from grader.cluster.model import Order
from grader.execution import open_engine
from grader.execution.environment import is_installed
from grader.execution.model import Engine, EngineError, Execution, Job

_PROBE = Job({0: "pass"})


@dataclass(frozen=True)
class WorkerReply:
    execution: Execution | None = None
    fault: str = ""
    """Why there is none, although the worker can run other notebooks."""
    installed: frozenset[str] = frozenset()
    """The packages that the notebook failed to import from, and that the worker has."""


class _Lease(threading.Thread):
    """Keeps an engine open until it is given back, or is no longer renewed."""

    def __init__(self, order: Order, hidden: list[Path], threads: int) -> None:
        super().__init__(name="fitgrade-engine", daemon=True)
        self.engine: Future[Engine] = Future()
        self.renewed = time.monotonic()
        self.given_back = threading.Event()
        self._order, self._hidden, self._threads = order, hidden, threads

    def run(self) -> None:
        order = self._order
        try:
            with open_engine(
                order.engine, jobs=self._threads, hidden=self._hidden, preload=order.preload
            ) as engine:
                engine.run(_PROBE)  # the lease starts once it is warm, however long that takes
                self.renewed = time.monotonic()
                self.engine.set_result(engine)
                while (left := self.renewed + order.lease_seconds - time.monotonic()) > 0:
                    if self.given_back.wait(left):
                        break
        except Exception as error:
            self.engine.set_exception(error)
        finally:
            _leases.pop(order.id, None)


_leases: dict[str, _Lease] = {}


async def start(order: Order, dask_worker: Worker) -> str:
    """Open the engine and try it. Returns why this worker cannot be used, or nothing."""
    if (lease := _leases.get(order.id)) is None:
        hidden = [SHIPPED / "solutions", *map(Path, order.hidden), *_own_secrets(dask_worker)]
        lease = _leases[order.id] = _Lease(order, hidden, dask_worker.state.nthreads)
        lease.start()
    try:
        # In a thread, so that the worker goes on answering its scheduler.
        await asyncio.to_thread(lambda: lease.engine.result().run(_PROBE))
    except (UserError, EngineError, OSError) as error:
        await stop(order.id)
        # Running unconfined, which the sandbox's refusal ends by offering, is no way out here.
        return str(error).partition(" To run them unconfined")[0]
    lease.renewed = time.monotonic()
    return ""


def _own_secrets(worker: Worker) -> Iterator[Path]:
    yield Path(worker.local_directory)
    for role in ("worker", "scheduler", "client"):
        # A certificate's file may hold its key too.
        for part in ("key", "cert"):
            given = getattr(worker.security, f"tls_{role}_{part}")
            if given and "\n" not in given:  # or it is the text itself, in memory
                yield Path(given)


def renew(order_id: str) -> None:
    _lease(order_id).renewed = time.monotonic()


def run(order_id: str, job: Job) -> WorkerReply:
    """Run one job on this worker's engine.

    Raises only if the trouble is this worker's, so that another should be given the job.
    """
    engine = _lease(order_id).engine.result()
    try:
        execution = engine.run(job)
    except Exception as error:
        engine.run(_PROBE)
        return WorkerReply(fault=f"{type(error).__name__}: {error}")
    installed = frozenset(filter(is_installed, execution.missing_packages))
    return WorkerReply(execution, installed=installed)


async def stop(order_id: str) -> None:
    if lease := _leases.get(order_id):
        lease.given_back.set()
        await asyncio.to_thread(lease.join)


def _lease(order_id: str) -> _Lease:
    if (lease := _leases.get(order_id)) is None:
        raise EngineError("Its engine has been closed.")
    return lease
