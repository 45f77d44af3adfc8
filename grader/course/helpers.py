"""Calls under limits that need an assignment. The helper reads the gradebook through its caller.

So it sees what the caller sees, in a transaction or on trial, and no connection crosses a fork.
"""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

from generator.errors import UserError
from grader.course.assignment import Assignment
from grader.course.gradebook import Gradebook
from grader.course.gradebook.database import Database
from grader.course.settings import AssignmentSettings
from grader.limits import Overruns, ask_caller, exempt, limited, renew_helpers
from grader.limits.helper import is_helper
from grader.limits.model import Work

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_USUAL_TIMEOUT = AssignmentSettings.model_fields["cell_timeout"].default
_numbers: WeakKeyDictionary[Assignment, int] = WeakKeyDictionary()
_counter = itertools.count()


def limited_on(
    assignment: Assignment,
    work: Work,
    function: Callable[[Assignment, *Arguments], T],
    *arguments: *Arguments,
    overruns: Overruns | None = None,
) -> T:
    """``function(assignment, *arguments)``, as `limited` calls it. It cannot write."""
    if is_helper():
        return function(assignment, *arguments)
    if assignment not in _numbers:
        _load_solutions(assignment)
        renew_helpers()
        _numbers[assignment] = next(_counter)
    # Where notebooks are given longer, so is the solution that does the same work.
    stretch = max(1, assignment.settings.cell_timeout / _USUAL_TIMEOUT) if work == "marking" else 1
    call = _numbers[assignment], function, arguments
    answer = partial(_answer, assignment)
    result: T = limited(work, _call, *call, overruns=overruns, stretch=stretch, answer=answer)
    return result


def _load_solutions(assignment: Assignment) -> None:
    try:
        assignment.exercises  # noqa: B018
    except UserError:  # only work that needs the faulty one is to fail
        return


def _answer(assignment: Assignment, sql: str | None, *parameters: object) -> object:
    """The rows of a query; with none, the assignment as this process has read it."""
    course = assignment.course
    if sql is None:
        bare = replace(assignment, course=replace(course))
        draft = assignment.editions.draft_in_use()
        return bare, course.students, draft, Path.cwd(), dict(os.environ)
    cursor = course.gradebook.database.execute(sql, *parameters)
    return [column[0] for column in cursor.description], list(map(tuple, cursor))


def _call(number: int, function: Callable[..., Any], arguments: Sequence[object]) -> Any:
    _rows.cache_clear()
    try:
        return function(_assignment(number), *arguments)
    finally:
        _rows.cache_clear()


@lru_cache(maxsize=16)
def _assignment(number: int) -> Assignment:
    with exempt():
        bare, students, draft, folder, variables = ask_caller(None)
        # A solution finds here what it found in the caller.
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        assignment: Assignment = bare
        course = assignment.course
        database = _CallersDatabase(course.root)
        vars(course).update(students=students, gradebook=Gradebook(database))
        if draft:
            assignment.editions.use_draft(*draft)
        _load_solutions(assignment)
    return assignment


class _Row(tuple[Any, ...]):
    """As `sqlite3.Row`, which cannot be pickled."""

    columns: list[str]

    def keys(self) -> list[str]:
        return self.columns

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self.columns.index(key) if isinstance(key, str) else key)


class _Rows(list[_Row]):
    def fetchall(self) -> list[_Row]:
        return list(self)


@lru_cache(maxsize=64)
def _rows(sql: str, *parameters: object) -> _Rows:
    """Kept for one call, which asks the same several times."""
    columns, found = ask_caller(sql, *parameters)
    rows = _Rows(map(_Row, found))
    for row in rows:
        row.columns = columns
    return rows


class _CallersDatabase(Database):
    def execute(self, sql: str, *parameters: object) -> Any:
        if not sql.startswith(("SELECT", "WITH")):
            raise RuntimeError(f"A helper only reads the gradebook: {sql}")
        return _rows(sql, *parameters)
