"""One run of a job from start to finish, through as many children as it takes.

When a cell kills its child, or leaves it without memory, disk or processes, a new child replays
the cells before it and goes on. Each cell keeps the result of its first run.
"""

import base64
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from generator.plain import TOO_LARGE, Plain
from grader.execution.channel import TOO_BUSY, Channel
from grader.execution.inside.watchdog import IMPORT_SECONDS
from grader.execution.inside.wire import MAX_DATA_BYTES, Message
from grader.execution.model import (
    TIMED_OUT,
    CellRun,
    EngineError,
    Execution,
    Failure,
    Fault,
    Job,
    Repair,
)
from grader.execution.reports import (
    Breakdown,
    CallReport,
    CellReport,
    read_breakdown,
    read_call,
    read_cell,
)

Report = TypeVar("Report", CellReport, CallReport)

_GRACE_SECONDS = 2
"""For a child to stop an overdue cell by itself, and report."""
_READY_SECONDS = 15
"""For a child to start its kernel. One that only waits is given up after twice this."""
_RESTART_SECONDS = 1
CALL_SECONDS = 5
_SLACK_BYTES = 100_000
_EXHAUSTED = ("memory", "disk", "processes")


class Session:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._cells = dict(sorted(job.cells.items()))
        self._counts = {position: count for count, position in enumerate(self._cells, 1)}
        self._runs: dict[int, CellRun] = {}
        self._stop_lines: dict[int, int] = {}
        self._dropped: set[int] = set()
        self._crashed: set[int] = set()
        self._missing: set[str] = set()
        self._faults: dict[tuple[str, str], Fault] = {}
        self._displays: dict[str, list[tuple[int, int]]] = {}
        self._calls = [(call, arguments) for call in job.calls for arguments in call.arguments]
        self._returns: list[CallReport] = []
        self._seconds = job.limits.notebook_seconds
        self._out_of_time = False
        self._room = job.limits.output_mb * 1_000_000
        self._data_room = 4 * MAX_DATA_BYTES
        self.held_up = 0.0

    def unfinished(self) -> bool:
        calls_left = len(self._returns) < len(self._calls)
        if self._seconds <= 0 and not self._out_of_time:
            # Functions that were defined in time are still called, in a replay of their own.
            self._out_of_time = True
            self._seconds = self._job.limits.notebook_seconds / 2
            for position in self._cells.keys() - self._runs.keys():
                self._runs[position] = CellRun(position, failure=Failure("not_run"))
                self._dropped.add(position)
        return len(self._runs) < len(self._cells) or (calls_left and self._seconds > 0)

    def attempt(self, channel: Channel) -> None:
        positions = list(self._cells)
        if len(self._runs) == len(self._cells):
            last = max(call.after for call in self._job.calls)
            positions = [position for position in positions if position <= last]
        self._start(channel, self._request(positions))
        if all(self._follow_cell(channel, position) for position in positions):
            self._make_calls(channel)
        self._charge(channel)

    @staticmethod
    def _start(channel: Channel, request: Message) -> None:
        channel.send(request)
        ready = channel.receive(lambda message: message, _READY_SECONDS)
        if isinstance(ready, Failure) or not ready.get("ready"):
            cause = (ready.name or ready.stop) if isinstance(ready, Failure) else ready.get("error")
            raise EngineError(f"The notebook's process did not start: {cause}")
        channel.seconds = 0

    def _charge(self, channel: Channel) -> None:
        self._seconds -= channel.seconds + _RESTART_SECONDS
        self.held_up = channel.held_up

    def _request(self, positions: list[int]) -> Message:
        job = self._job
        files = {name: base64.b64encode(job.files[name]).decode() for name in sorted(job.files)}
        bookmarks = {self._bookmark(call.after) for call in job.calls}
        return {
            "cells": [
                {
                    "position": position,
                    "source": "pass" if position in self._dropped else self._cells[position],
                    "stop_line": self._stop_lines.get(position),
                    "bookmark": position in bookmarks,
                    "files": job.cell_files.get(position, ()),
                }
                for position in positions
            ],
            "files": files,
            "names": sorted(job.names),
            "plots": job.plots,
            "labels": job.labels,
            "guarded": job.guarded,
            "seed": job.random_seed,
            "cell_seconds": job.limits.cell_seconds,
            "output_mb": job.limits.output_mb,
        }

    def _bookmark(self, after: int) -> int:
        return max((position for position in self._cells if position <= after), default=-1)

    def _follow_cell(self, channel: Channel, position: int) -> bool:
        """Wait for one cell's report and record it. Returns whether the child can go on."""
        allowed = self._job.limits.cell_seconds + _GRACE_SECONDS
        allowed += IMPORT_SECONDS * ("import" in self._cells[position])
        parse = partial(
            read_cell, position=position, count=self._counts[position], names=self._job.names
        )
        before = channel.received
        seconds = min(allowed, self._seconds - channel.seconds)
        report = self._receive(channel, parse, self._job.limits.cell_seconds, seconds)
        if isinstance(report, Breakdown):
            if not report.is_out_of_memory:
                self._note(Fault("run", report.cause))
            report = Failure("memory" if report.is_out_of_memory else "crash")
        replayed = position in self._runs
        by_signal = isinstance(report, Failure) and report.name.startswith("SIG")
        if by_signal and position not in self._crashed:
            # A crash may be the machine's doing. It is the student's if it happens twice.
            self._crashed.add(position)
            return False
        if isinstance(report, Failure):
            self._runs.setdefault(position, CellRun(position, (_error(report),), failure=report))
            if position in self._stop_lines:
                self._dropped.add(position)
            self._stop_lines[position] = 0
            return False
        if replayed:
            return True
        self._keep(report, channel.received - before)
        stop = report.run.failure.stop if report.run.failure else None
        if stop == "timeout" or stop in _EXHAUSTED:
            self._stop_lines[position] = report.stop_line
        return stop not in _EXHAUSTED

    @staticmethod
    def _receive(
        channel: Channel, read: Callable[[Message], Report | None], limit: float, seconds: float
    ) -> Report | Breakdown | Failure:
        """The report on code that may take ``limit``, if it comes within ``seconds``.

        The child times itself, but cannot always see that it waits for a core. A timeout that
        came of such waiting raises `EngineError`, so that the job is run again.
        """
        charged, held_up = channel.seconds, channel.held_up
        report = channel.receive(lambda each: read(each) or read_breakdown(each), seconds)
        unused = limit - (channel.seconds - charged)
        if timed_out(report) and channel.held_up - held_up > unused > max(limit / 4, 1):
            raise EngineError(TOO_BUSY)
        return report

    def _note(self, *faults: Fault) -> None:
        for fault in faults:
            if not fault.name or fault.name in self._job.names:
                self._faults.setdefault((fault.task, fault.name), fault)

    def _keep(self, report: CellReport, size: int) -> None:
        """Record a cell's report, cut to the room that is left for outputs and values.

        The child limits its output too, but only this limit is out of the notebook's reach.
        """
        run = report.run
        shown = len(json.dumps([run.outputs, report.updates], ensure_ascii=False))
        if shown > self._room + _SLACK_BYTES:
            errors = tuple(each for each in run.outputs[-1:] if each["output_type"] == "error")
            repairs = dict.fromkeys((*run.repairs, Repair("output")))
            run = replace(run, outputs=errors, repairs=tuple(repairs))
        else:
            self._room -= shown
            self._update_displays(report)
        if (data := size - shown) > max(self._data_room, _SLACK_BYTES):
            small = {
                name: value if len(json.dumps(value)) < 1000 else TOO_LARGE
                for name, value in run.values.items()
            }
            run = replace(run, values=small, axes=())
        self._data_room -= max(data, 0)
        self._runs[run.position] = run
        self._missing.update(report.missing)
        self._note(*report.faults)

    def _update_displays(self, report: CellReport) -> None:
        """Replace what earlier cells showed through a display handle, and note the new handles."""
        for handle, update in report.updates.items():
            bundle = {"data": update["data"], "metadata": update["metadata"]}
            size = len(json.dumps(bundle, ensure_ascii=False))
            for copy, (position, index) in enumerate(self._displays.get(handle, ())):
                # The first copy has been paid for with the report.
                if copy and size > self._room:
                    break
                self._room -= size * bool(copy)
                outputs = list(self._runs[position].outputs)
                outputs[index] = outputs[index] | bundle
                self._runs[position] = replace(self._runs[position], outputs=tuple(outputs))
        for index, shown_by in enumerate(report.display_ids):
            if shown_by:
                self._displays.setdefault(shown_by, []).append((report.run.position, index))

    def _make_calls(self, channel: Channel) -> None:
        while (index := len(self._returns)) < len(self._calls):
            if channel.seconds > self._seconds:
                return
            seconds = self._job.limits.cell_seconds
            seconds = seconds if self._calls[index][0].check else min(CALL_SECONDS, seconds)
            report, goes_on = self._call(channel, index, seconds)
            self._returns.append(report)
            self._missing.update(report.missing)
            if not goes_on:
                return

    def _call(self, channel: Channel, index: int, seconds: float) -> tuple[CallReport, bool]:
        """Make one call. Returns its report, and whether the child can go on."""
        call, arguments = self._calls[index]
        channel.send(
            {
                "index": index,
                "name": call.name,
                "after": self._bookmark(call.after),
                "arguments": arguments,
                "seconds": seconds,
                "check": call.check,
                "variables": call.variables,
                "place": call.place,
            }
        )
        read = partial(read_call, index=index)
        allowed = seconds + _GRACE_SECONDS + IMPORT_SECONDS * bool(call.place)
        report = self._receive(channel, read, seconds, allowed)
        # The child's own words could give the hidden inputs away.
        if isinstance(report, Breakdown) or (isinstance(report, CallReport) and report.is_faulty):
            self._note(Fault("value", "what the function returned was not read", call.name))
        if isinstance(report, Breakdown):
            report = Failure("crash")
        if isinstance(report, Failure):
            crashed = {"raised": report.name or report.stop}
            return CallReport(True, TIMED_OUT if report.stop == "timeout" else crashed), False
        return report, True

    def result(self) -> Execution:
        reports = iter(self._returns)
        returns: list[tuple[Plain, ...] | None] = []
        for call in self._job.calls:
            own = [next(reports, CallReport(True, TIMED_OUT)) for _ in call.arguments]
            is_function = all(report.is_function for report in own)
            returns.append(tuple(report.result for report in own) if is_function else None)
        cells = tuple(self._runs[position] for position in self._cells)
        missing, faults = tuple(sorted(self._missing)), tuple(self._faults.values())
        return Execution(cells, tuple(returns), missing, faults=faults)


def timed_out(report: object) -> bool:
    """Whether the child says that it ran out of time."""
    if isinstance(report, CellReport):
        return report.run.failure is not None and report.run.failure.stop == "timeout"
    return isinstance(report, CallReport) and report.result == TIMED_OUT


def _error(failure: Failure) -> Message:
    """The output of a cell whose child did not live to give one."""
    name, text = failure.name or failure.stop, failure.message
    return {"output_type": "error", "ename": name, "evalue": text, "traceback": [f"{name} {text}"]}
