"""The workers as they come and go, and which of them gets each job. All in one event loop.

A job is sent only to a worker that has been examined, so none that joins later can take one
unasked. That is why jobs are placed and retried here, and not by the scheduler.
"""

# Dask is only partly annotated.
# mypy: allow-untyped-calls

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

from distributed import Client

from generator.errors import UserError
from grader.cluster import packages, worker
from grader.cluster.connection import SILENCE_SECONDS, cause
from grader.cluster.model import Cluster, Order, is_private
from grader.execution.children import START_SECONDS
from grader.execution.environment import is_installed
from grader.execution.model import EngineError, Execution, Job

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_STOP_SECONDS = 20
_TRIES = 4
_JOBS_PER_THREAD = 2
"""One runs, and one waits on the worker, so that no thread idles for a round trip."""
_MOST_REASONS = 5


@dataclass
class _Member:
    address: str
    name: str
    threads: int
    usable: bool = False
    refusal: str = ""
    jobs: set["asyncio.Task[worker.WorkerReply]"] = field(default_factory=set)
    tending: "asyncio.Task[None]" = field(init=False)

    @property
    def load(self) -> float:
        return len(self.jobs) / self.threads

    def __str__(self) -> str:
        return self.address if self.name == self.address else f"{self.name} ({self.address})"


class Crew:
    def __init__(self, client: Client, cluster: Cluster, order: Order) -> None:
        self._client, self._cluster, self._order = client, cluster, order
        self._versions = packages.versions()
        self._members: dict[str, _Member] = {}
        self._started: set[str] = set()
        self._room = asyncio.Event()

    @property
    def threads(self) -> int:
        return sum(each.threads for each in self._members.values() if not each.refusal)

    async def watch(self) -> NoReturn:
        """Follow the scheduler's list of workers. Raises ``UserError`` once nothing can be run."""
        last_hope = time.monotonic()
        while True:
            listed = await self._listed()
            for address in self._members.keys() - listed.keys():
                self._drop(self._members[address], "it has left the cluster or paused")
            for address in listed.keys() - self._members.keys():
                facts = listed[address]
                member = _Member(address, str(facts["name"]), facts["nthreads"])
                member.tending = asyncio.create_task(self._tend(member))
                self._members[address] = member
            if self.threads:
                last_hope = time.monotonic()
            elif time.monotonic() - last_hope > self._cluster.wait:
                raise UserError(self._why_none())
            await asyncio.sleep(_POLL_SECONDS)

    async def free_member(self) -> _Member:
        while True:
            usable = (each for each in self._members.values() if each.usable)
            member = min(usable, key=lambda each: each.load, default=None)
            if member and member.load < _JOBS_PER_THREAD:
                return member
            self._room.clear()
            await self._room.wait()

    async def run(self, job: Job) -> Execution:
        for _ in range(_TRIES):
            member = await self.free_member()
            sending = asyncio.create_task(self._send(member, job))
            member.jobs.add(sending)
            await asyncio.wait([sending])
            member.jobs.remove(sending)
            self._room.set()
            if sending.cancelled():
                continue
            if error := sending.exception():
                self._drop(member, cause(error))
                continue
            return _accepted(sending.result(), member)
        raise EngineError(f"{_TRIES} workers were lost while they held this notebook.")

    async def dismiss(self) -> None:
        """Close every engine. A worker that does not hear this waits for its lease to end."""
        for member in list(self._members.values()):
            self._drop(member)
        if self._client.status == "running":
            with suppress(Exception):
                async with asyncio.timeout(_STOP_SECONDS):
                    present = self._started & (await self._client.nthreads()).keys()
                    await self._client.run(
                        worker.stop, self._order.id, workers=list(present), on_error="ignore"
                    )

    async def _listed(self) -> dict[str, dict[str, Any]]:
        try:
            if self._client.status != "running" or self._client.scheduler is None:
                raise ConnectionError("the connection was closed")
            async with asyncio.timeout(SILENCE_SECONDS):
                workers = (await self._client.scheduler.identity(n_workers=-1))["workers"]
        except Exception as error:
            raise UserError(
                f"The scheduler at {self._cluster.url} was lost ({cause(error)}). Start it again."
            ) from error
        return {address: each for address, each in workers.items() if each["status"] == "running"}

    async def _tend(self, member: _Member) -> None:
        try:
            member.refusal = await self._examine(member)
        except Exception as error:
            member.refusal = (
                f"It could not be examined ({cause(error)}). Check that it has the same "
                "fitgrade[cluster] as here, and restart it."
            )
        if member.refusal:
            _log.warning("Worker %s is refused. %s", member, member.refusal)
            return
        member.usable = True
        self._room.set()
        try:
            while True:
                await asyncio.sleep(self._order.lease_seconds / 12)
                await self._ask(member, SILENCE_SECONDS, worker.renew, self._order.id)
        except Exception as error:
            self._drop(member, cause(error))

    async def _examine(self, member: _Member) -> str:
        """Why the worker may not be used, or nothing once its engine is ready."""
        if not is_private(member.address):
            return "It is not on loopback, so TLS is required. Start the whole cluster with TLS."
        theirs = await self._ask(member, SILENCE_SECONDS, packages.versions)
        if found := packages.differences(self._versions, theirs):
            return f"{'; '.join(found)}. Install the same versions there, and restart it."
        self._started.add(member.address)
        return str(await self._ask(member, START_SECONDS, worker.start, self._order))

    async def _ask(
        self, member: _Member, seconds: float, function: Callable[..., object], *arguments: object
    ) -> Any:
        async with asyncio.timeout(seconds):
            answers = await self._client.run(function, *arguments, workers=[member.address])
        return answers[member.address]

    async def _send(self, member: _Member, job: Job) -> worker.WorkerReply:
        key = f"fitgrade-{uuid.uuid4().hex}"
        future = self._client.submit(
            worker.run, self._order.id, job, key=key, workers=[member.address]
        )
        try:
            reply: worker.WorkerReply = await future
            return reply
        finally:
            future.release()

    def _drop(self, member: _Member, why: str = "") -> None:
        """Forget a worker and cancel its jobs.

        If the scheduler still lists it, it is examined afresh.
        """
        if self._members.get(member.address) is not member:
            return
        del self._members[member.address]
        for task in (member.tending, *member.jobs):
            task.cancel()
        if why and member.usable and self._client.status == "running":
            _log.warning("Worker %s was lost (%s). Its notebooks are run again.", member, why)

    def _why_none(self) -> str:
        refused = [f"\n  {each}: {each.refusal}" for each in self._members.values()]
        reasons = "".join(refused[:_MOST_REASONS])
        return (
            f"The cluster at {self._cluster.url} has had no usable worker for "
            f"{self._cluster.wait:g} s. Start one, or wait longer with --cluster-wait."
            + (f" Refused ({len(refused)}):{reasons}" if refused else "")
        )


def _accepted(reply: worker.WorkerReply, member: _Member) -> Execution:
    if reply.execution is None:
        raise EngineError(f"On worker {member}: {reply.fault}")
    if lacking := set(filter(is_installed, reply.execution.missing_packages)) - reply.installed:
        raise EngineError(
            f"It imports {', '.join(sorted(lacking))}, which is installed here but not on worker "
            f"{member}. Install it there, or grade again without --cluster."
        )
    return reply.execution
