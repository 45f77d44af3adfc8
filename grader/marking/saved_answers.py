"""Answers that a notebook's last cell saved for its author, and that our run lacks or changes.

Whatever the reason, they hold the grade, unless the file itself shows an error of the student's.
A saved value is never judged: if only a right one held the grade, "not final" would mark a guess.
"""

import re
from collections.abc import Sequence

from grader.execution.model import Failure
from grader.marking.diagnostics import defines
from grader.marking.model import Mark
from grader.marking.two_runs import SYNTAX_ERRORS, TwoRuns

_PLAIN_NAME = re.compile(r"\w{1,60}", re.ASCII)
_COMPARED = 40
"""So much of two errors' messages. The rest often names a path or a version."""


def why_not_as_saved(runs: TwoRuns, doubted: Sequence[Mark]) -> str:
    """What happened here in place of a saved answer, or "" if the file explains each."""
    failures = runs.capture.failures
    for mark in filter(runs.differs_from_saved, doubted):
        setters = [at for at, source in runs.sources.items() if defines(mark.name, source)]
        last = max([*setters, mark.cell or 0]) if setters else max(runs.paper.code)
        before = [at for at in runs.paper.code if at <= last]
        if ours := [at for at in before if at in failures and not _is_their_own(runs, at)]:
            return _stop(failures[ours[0]])
        topics, cells = runs.paper.sections.topics, runs.paper.notebook.cells
        work = [at for at in before if at in setters or topics[at] == mark.exercise]
        is_cut_short = any(_stops_before(runs, at, mark) for at in setters if at in failures)
        if not (is_cut_short or any(cells[at].is_edited for at in work)):
            return "the same code gives other values, or none"
    return ""


def _stops_before(runs: TwoRuns, position: int, mark: Mark) -> bool:
    """Whether the cell fails before a line that would have set the answer anew."""
    failure, lines = runs.capture.failures[position], runs.paper.code[position].split("\n")
    rest = lines if failure.name in SYNTAX_ERRORS else lines[_statement_start(lines, failure) :]
    return position >= (mark.cell or 0) and defines(mark.name, "\n".join(rest))


def _statement_start(lines: Sequence[str], failure: Failure) -> int:
    """The last line at the margin, up to the one that failed."""
    above = range(min(failure.line or 0, len(lines)))
    return max((at for at in above if lines[at][:1].isidentifier()), default=0)


def _is_their_own(runs: TwoRuns, position: int) -> bool:
    """Whether the file shows why the cell fails, or that an earlier failure is to be judged."""
    cell, failure = runs.paper.notebook.cells[position], runs.capture.failures[position]
    if cell.is_edited or not runs.could_have_run(position):
        return True
    name, _, message = cell.saved_error.partition(": ")
    if failure.stop == "timeout":
        return name == "KeyboardInterrupt"
    # Colab has saved every message as "ignored".
    is_alike = message == "ignored" or message[:_COMPARED] == failure.message[:_COMPARED]
    return name == failure.name and is_alike


def _stop(failure: Failure) -> str:
    if failure.stop != "error":
        return f"a cell stops ({failure.stop.replace('_', ' ')})"
    return (
        f"a cell stops with {failure.name if _PLAIN_NAME.fullmatch(failure.name) else 'an error'}"
    )
