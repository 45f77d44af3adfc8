"""A second run of a notebook, with checks in their places among its cells.

Nothing of its cells is kept, since one that comes after a check could show what it learnt of it.
"""

from dataclasses import replace

from grader.execution.channel import Channel
from grader.execution.model import CellRun, Execution, Job
from grader.execution.reports import CellReport
from grader.execution.session import CALL_SECONDS, Session, timed_out

_PATIENT_TIMEOUTS = 3
"""After so many checks have run out of time, the others get no more than a call does."""


class Replay(Session):
    """Runs the cells again, and makes each call right after its own. Calls come in that order."""

    def __init__(self, job: Job, first: Session) -> None:
        last = max(call.after for call in job.calls)
        cells = {at: "pass" if at in job.left_out else c for at, c in job.cells.items()}
        cells = {at: source for at, source in cells.items() if at <= last}
        super().__init__(replace(job, cells=cells, seed=job.random_seed))
        self._stop_lines, self.held_up = dict(first._stop_lines), first.held_up
        self._dropped = first._dropped & self._stop_lines.keys()
        self._stopped: set[int] = set()
        """The calls that ran out of time, or ended their child. They are not made again."""

    def unfinished(self) -> bool:
        return len(self._returns) < len(self._calls) and self._seconds > 0

    def attempt(self, channel: Channel) -> None:
        request = self._request(list(self._cells))
        cells = {cell["position"]: cell | {"bookmark": False} for cell in request["cells"]}
        sources = [cell["source"] for cell in cells.values()]
        self._start(channel, request | {"cells": [], "sources": sources, "unseen": True})
        # In the order of the notebook: (position, -1) is a cell, and any other a call's index.
        calls = ((call.after, index) for index, (call, _) in enumerate(self._calls))
        for position, index in sorted([*((position, -1) for position in cells), *calls]):
            if channel.seconds > self._seconds:
                break
            if index < 0:
                channel.send(cells[position] | {"before": self._job.before.get(position, "")})
            if not (
                self._follow_cell(channel, position) if index < 0 else self._check(channel, index)
            ):
                break
        self._charge(channel)

    def _check(self, channel: Channel, index: int) -> bool:
        """Make a call, even if only for its effects. Returns whether the child can go on."""
        if index in self._stopped:
            return True
        seconds, began = self._job.limits.cell_seconds, channel.seconds
        if sum(map(timed_out, self._returns)) >= _PATIENT_TIMEOUTS:
            seconds = min(seconds, CALL_SECONDS)
        report, goes_on = self._call(channel, index, seconds)
        if index == len(self._returns):
            self._returns.append(report)
            self._missing.update(report.missing)
        if timed_out(report) or not goes_on:
            self._stopped.add(index)
            self._seconds += channel.seconds - began  # one endless loop costs only its own tests
        return goes_on

    def _keep(self, report: CellReport, size: int) -> None:
        self._runs[report.run.position] = CellRun(report.run.position)

    def result(self) -> Execution:
        # A notebook could spell a test out in names of its own making.
        code = "\n".join([*self._cells.values(), *self._job.guarded]).encode()
        code += b"".join(each for name, each in self._job.files.items() if name.endswith(".py"))
        self._missing = {name for name in self._missing if name.encode() in code}
        self._cells = {}
        return super().result()
