"""A job's runs: the one that is shown, and a replay if any check has a place among the cells."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from grader.execution.channel import Channel
from grader.execution.children import Child
from grader.execution.model import EngineError, Execution, Job
from grader.execution.replay import Replay
from grader.execution.session import Session


def run_job(job: Job, new_child: Callable[[], AbstractContextManager[Child]]) -> Execution:
    def finish(session: Session) -> Execution:
        while session.unfinished():
            _require_wanted(job)
            with new_child() as child:
                check = partial(_require_wanted, job)
                session.attempt(Channel(child, job.limits, session.held_up, check))
        return session.result()

    if not (placed := tuple(call for call in job.calls if call.place)):
        return finish(Session(job))
    others = tuple(call for call in job.calls if not call.place)
    guarded = job.guarded if any(call.check for call in others) else ()
    first = Session(replace(job, calls=others, guarded=guarded))
    shown = finish(first)
    unseen = finish(Replay(replace(job, calls=placed, names=frozenset(), plots=False), first))
    returns = iter(shown.returns), iter(unseen.returns)
    return replace(
        shown,
        returns=tuple(next(returns[bool(call.place)]) for call in job.calls),
        missing_packages=tuple(sorted({*shown.missing_packages, *unseen.missing_packages})),
        faults=tuple(dict.fromkeys(shown.faults + unseen.faults)),
    )


def _require_wanted(job: Job) -> None:
    if job.called_off and job.called_off.is_set():
        raise EngineError("The job was called off.")
