"""Jobs that run the statements behind an exercise's answers, each time with one of them edited."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from generator.evaluation import Task
from generator.kinds.function import Function
from generator.plain import Plain
from grader.execution.model import Call, Execution, Job
from grader.marking.edits import Edit, edits_of
from grader.marking.evidence import Mend
from grader.marking.slips.program import Statement, Value
from grader.marking.slips.workings import LONGEST_LINE, Workings

_TRIAL_SECONDS, _JOB_SECONDS = 2, 6
"""They only end the search of code that is slow to run."""
_LONGEST_STATEMENT = 3000
"""In characters. A longer one is not edited."""


class Trial(NamedTuple):
    statement: Statement
    edit: Edit

    @property
    def before(self) -> str:
        """The code that the edit replaces."""
        return self.statement.source.encode()[self.edit.start : self.edit.end].decode()

    def rarity(self, workings: Workings) -> float:
        """The edit's, and a little more for each statement between it and an answer."""
        return self.edit.rarity + 0.02 * workings.distances[self.statement]


class Outcome(NamedTuple):
    """What one trial reached."""

    answers: Mapping[str, Plain]
    fingerprints: Mapping[Value, Plain]
    sizes: Mapping[Value, int | None]


def trials_in(workings: Workings, statements: Iterable[Statement]) -> list[Trial]:
    return [
        Trial(each, edit)
        for each in statements
        if len(each.source) <= _LONGEST_STATEMENT
        for edit in edits_of(each.source, workings.vocabulary(each))
    ]


def mend_by(workings: Workings, trial: Trial, answers: Sequence[str]) -> Mend:
    statement, edit = trial
    line = statement.first_line + edit.line - 1
    code, before = workings.line(statement.cell, line), statement.source
    changed = before.encode()[: edit.start].count(b"\n")
    old, new = (text.split("\n")[changed].strip() for text in (before, edit.applied(before)))
    mended = code.replace(old, new, 1) if old and old in code else new
    return Mend(tuple(answers), statement.cell, line, code, edit.kind, mended[:LONGEST_LINE])


def trials_job(workings: Workings, first: Job, task: Task, trials: Sequence[Trial]) -> Job:
    """One that runs the statements on the task's data, as they are and then in each trial."""
    plan = base64.b64encode(json.dumps(list(_plan(workings))).encode()).decode()
    places = {statement: index for index, statement in enumerate(workings.statements)}
    edits = ((places[statement], edit.applied(statement.source)) for statement, edit in trials)
    return Job(
        cells={0: f"trial = __fitgrade__.trials({plan!r})"},
        files={**first.files, **task.variant.contents},
        calls=(Call("trial", 0, ((), *edits)),),
        limits=replace(first.limits, cell_seconds=_TRIAL_SECONDS, notebook_seconds=_JOB_SECONDS),
        cell_files={0: task.file_names},
        labels=first.labels,
        seed=first.random_seed,
    )


def ran_out_of_time(run: Execution) -> bool:
    return (run.returns[0] or [None])[-1] == {"raised": "CellTimeout"}


def outcomes(workings: Workings, run: Execution) -> list[Outcome]:
    """Of a `trials_job`: first of the unedited statements, and then of each trial."""
    functions = _functions(workings)
    values = {
        f"{name}@{index}": Value(statement, name)
        for index, statement in enumerate(workings.statements)
        for name in statement.sets
    }

    def outcome(result: Plain) -> Outcome:
        table = result.get("table", {}) if isinstance(result, dict) else {}
        answers = {
            name: {"returns": plain} if name in functions and isinstance(plain, list) else plain
            for name, plain in table.items()
            if name in workings.sources
        }
        fingerprints = {values[key]: each for key, each in table.items() if key in values}
        sizes = {
            values[key[1:]]: each if type(each) is int else None
            for key, each in table.items()
            if key[:1] == "#" and key[1:] in values
        }
        return Outcome(answers, fingerprints, sizes)

    return [outcome(each) for each in run.returns[0] or [None]]


def _plan(workings: Workings) -> Iterator[Plain]:
    """The statements, as `grader.execution.inside.trials` takes them."""
    judgements, sources, functions = (
        workings.judged.judgements,
        workings.sources,
        _functions(workings),
    )
    followed = {
        each.statement
        for name, found in sources.items()
        if judgements[name].verdict != "carried"
        for each in found
    }
    last = {name: found[0].statement for name, found in sources.items() if found}
    for each in workings.statements:
        answers = {name: functions.get(name) for name in last if last[name] is each}
        names = map(sorted, (each.reads, each.sets, each.changes))
        yield [each.source, *names, answers, each in followed]


def _functions(workings: Workings) -> dict[str, Plain]:
    kinds = workings.judged.kinds.items()
    return {a.name: kind.plain_arguments for a, kind in kinds if isinstance(kind, Function)}
