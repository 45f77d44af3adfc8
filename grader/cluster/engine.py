"""An ``Engine`` for ordinary threads, in front of the event loop that talks to the cluster."""

import asyncio
import logging
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, NoReturn

from generator.errors import UserError
from grader.cluster.connection import connect, disconnect
from grader.cluster.crew import Crew
from grader.cluster.model import Cluster, Order
from grader.execution.model import Engine, EngineError, Execution, Job

_FEWEST_JOBS = 128
"""Callers size their pool once, so this leaves room for workers that join later."""


class _Halt(BaseException):
    """Stops the whole batch when the cluster is lost.

    It is no ``Exception``, so it passes the handlers that go on after one notebook's fault.
    """


@contextmanager
def cluster_engine(cluster: Cluster, order: Order, jobs: int | None) -> Iterator[Engine]:
    engine = ClusterEngine(cluster, order)
    with _dask_silenced():
        try:
            threads = engine.start()
            engine.jobs = jobs or max(2 * threads, _FEWEST_JOBS)
            yield engine
        except _Halt as halt:
            raise UserError(
                f"{halt}\nNo student was charged for this. Run the same command again to go on."
            ) from None
        finally:
            engine.close()


class ClusterEngine:
    jobs = 1
    shortfalls: tuple[str, ...] = ()

    def __init__(self, cluster: Cluster, order: Order) -> None:
        self._cluster, self._order = cluster, order
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="fitgrade-cluster", daemon=True)
        self._closing = asyncio.Event()
        self._crew: Future[Crew] = Future()
        self._ended: Future[None] = Future()

    def start(self) -> int:
        """Wait for the first usable worker. Returns how many threads the cluster has so far."""
        self._thread.start()
        if not self._ends_in_time(self._crew):
            self._ended.result()
        return self._threads

    def run(self, job: Job) -> Execution:
        job = replace(job, called_off=None)  # an event cannot be sent to a worker
        if not self._ended.done():
            running = asyncio.run_coroutine_threadsafe(self._crew.result().run(job), self._loop)
            if self._ends_in_time(running):
                return running.result()
        if error := self._ended.exception():
            raise _Halt(error)
        raise EngineError("The engine has been closed.")

    def close(self) -> None:
        with suppress(RuntimeError):  # the loop has ended already
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _ends_in_time(self, future: Future[Any]) -> bool:
        """Wait for ``future`` while the cluster lasts, and say whether it finished."""
        wait([future, self._ended], return_when=FIRST_COMPLETED)
        return future.done() and not future.cancelled()

    def _serve(self) -> None:
        # Dask's own tasks end untidily when a connection is lost, which is reported once, by us.
        self._loop.set_exception_handler(lambda *_: None)
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _until_closed(self) -> None:
        async with AsyncExitStack() as leaving:
            working = asyncio.create_task(self._work(leaving))
            closing = asyncio.create_task(self._closing.wait())
            await asyncio.wait([working, closing], return_when=FIRST_COMPLETED)
            if working.done():
                self._ended.set_exception(working.exception())
            else:
                working.cancel()
                self._ended.set_result(None)

    async def _work(self, leaving: AsyncExitStack) -> NoReturn:
        client = await connect(self._cluster)
        leaving.push_async_callback(disconnect, client)
        crew = Crew(client, self._cluster, self._order)
        leaving.push_async_callback(crew.dismiss)
        self._announcing = asyncio.create_task(self._announce(crew))
        await crew.watch()

    async def _announce(self, crew: Crew) -> None:
        await crew.free_member()
        self._threads = crew.threads
        self._crew.set_result(crew)


@contextmanager
def _dask_silenced() -> Iterator[None]:
    """Turn off Dask's logs and warnings.

    Dask logs tracebacks for what we tell in one line, such as a worker that is lost.
    """
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL + 1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="distributed")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
