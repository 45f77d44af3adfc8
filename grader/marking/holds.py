"""Lost points whose cause may be ours: the notebook did otherwise for its author."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from generator.handout import is_folded, own_part
from generator.versions import Versions, differing, listed, numbers
from grader.execution.model import Failure
from grader.formats.notebooks.model import Cell
from grader.marking.capture import Capture
from grader.marking.model import Hold, Mark
from grader.marking.paper import Paper

_LIMITS = {"timeout": "cell_timeout", "not_run": "cell_timeout", "memory": "memory_mb"}
"""The setting that lifts each."""
_FIXED = {
    "crash": "Python crashed",
    "processes": "it needs more processes than are allowed",
    "disk": "it writes more than is allowed",
}
_REFUSED = re.compile(
    r"PermissionError|URLError|ConnectionError|gaierror|Operation not permitted|Read-only file"
    r"|Permission denied|Network is unreachable|name resolution|AF_UNIX path too long"
)
_OWN_ERRORS = ("FileNotFoundError", "UnboundLocalError", "ZeroDivisionError", "AssertionError")
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_OF_OTHER_VERSIONS = re.compile(
    r"'(?:trapz|in1d|row_stack|get_cmap|applymap|delim_whitespace|simps|cumtrapz)'"
    r"|converted to Python scalars|was removed in|^KeyError: -?\d+$|^SyntaxError: f-string"
)
"""Errors of code that is right elsewhere. They are the only sign where no outputs were saved."""
_PACKAGE = re.compile(r"[A-Za-z_]\w{0,39}", re.ASCII)


def holds(paper: Paper, capture: Capture, marks: Sequence[Mark]) -> tuple[Hold, ...]:
    """One for each cause. The student's own errors give none."""
    lost = [mark for mark in marks if mark.points is not None and mark.points < mark.max_points]
    runs = _TwoRuns(paper, capture)
    absent = set(_unasked(paper)) if lost and not paper.is_edition_known else set()
    doubted = [mark for mark in lost if mark.key in absent or not runs.lost_in_both(mark)]
    if not doubted:
        return ()
    keys = tuple(mark.key for mark in doubted)
    found = {hold.cause: replace(hold, answers=keys) for hold in runs.troubles()}
    if "versions" not in found and (changed := list(filter(runs.has_changed, doubted))):
        found["versions"] = Hold("versions", runs.versions_text, tuple(m.key for m in changed))
    if unasked := tuple(key for key in keys if key in absent):
        found["handout"] = Hold("handout", ", ".join(unasked), unasked)
    return tuple(replace(hold, versions=runs.theirs) for hold in found.values())


@dataclass(frozen=True)
class _TwoRuns:
    """Ours, and the author's as far as their file tells of it."""

    paper: Paper
    capture: Capture

    @cached_property
    def theirs(self) -> Versions:
        notebook = self.paper.notebook
        if notebook.snapshot:
            return notebook.snapshot.versions
        return {"python": notebook.python} if notebook.python else {}

    @cached_property
    def versions_text(self) -> str:
        """How theirs differ from ours, or "" if they are known not to."""
        ours = self.capture.versions
        if self.paper.notebook.snapshot is None or not ours:
            return "versions that it does not name"
        names = differing(self.theirs, ours)
        return f"{listed(self.theirs, names)}, not {listed(ours, names)}" if names else ""

    def lost_in_both(self, mark: Mark) -> bool:
        if mark.verdict == "missing" and mark.kind != "plot":
            return not self._is_attempted(mark.name)
        # A snapshot holds only the last value of a name that several exercises ask for.
        is_last = mark.cell == self.capture.setting.get(mark.name, [None])[-1]
        return is_last and self._agree(mark.name) is True

    def has_changed(self, mark: Mark) -> bool:
        """Whether other versions gave its author another value."""
        notebook, topics = self.paper.notebook, self.paper.sections.topics
        had_one = notebook.snapshot and mark.name in notebook.snapshot.values
        is_unset = had_one and mark.verdict == "missing" and not self.capture.failures
        if not self.versions_text or not (is_unset or self._agree(mark.name) is False):
            return False
        taken = notebook.snapshot_count
        return taken is None or not any(
            (cell.execution_count or 0) > taken
            for at, cell in enumerate(notebook.cells[: (mark.cell or 0) + 1])
            if at == mark.cell or topics[at] == mark.exercise
        )

    def troubles(self) -> Iterator[Hold]:
        """What went wrong here and, it seems, not for the author."""
        capture, cells = self.capture, self.paper.notebook.cells
        repairs = (repair for made in capture.repairs.values() for repair in made)
        if not (capture.failures or any(each.kind == "needs_import" for each in repairs)):
            return  # an import that nothing used has cost nothing
        for package in filter(_PACKAGE.fullmatch, capture.missing_packages):
            if not any(f"'{package}" in cell.saved_error for cell in cells):
                yield Hold(f"package:{package}", package)
        for cell in (cells[position] for position in self._failed_imports):
            is_own = cell.saved_error.startswith(("ImportError", "ModuleNotFoundError"))
            if self.versions_text and cell.was_run and not is_own:
                yield Hold("versions", self.versions_text)
        for position, failure in capture.failures.items():
            if hold := self._trouble(cells[position], failure):
                yield hold

    def _trouble(self, cell: Cell, failure: Failure) -> Hold | None:
        error = f"{failure.name}: {failure.message}"
        ran_well = cell.was_run and not cell.saved_error
        if failure.stop in _LIMITS:
            is_first = failure.stop != "not_run" or not self._has_own_timeout
            return Hold("limits", _LIMITS[failure.stop]) if ran_well and is_first else None
        if failure.stop in _FIXED:
            return Hold("sandbox", _FIXED[failure.stop]) if ran_well else None
        is_known = _OF_OTHER_VERSIONS.search(error) and not _OF_OTHER_VERSIONS.search(
            cell.saved_error
        )
        if failure.stop != "error" or (cell.saved_error.startswith(failure.name) and not is_known):
            return None
        if _REFUSED.search(error):
            return Hold("sandbox", "the network, or a file outside its folder, was refused")
        may_be_ours = is_known or (cell.was_run and self._depends_on_versions(failure))
        return Hold("versions", self.versions_text) if self.versions_text and may_be_ours else None

    def _depends_on_versions(self, failure: Failure) -> bool:
        if failure.name in _SYNTAX_ERRORS:
            theirs, ours = self.theirs.get("python"), self.capture.versions.get("python")
            return not (theirs and ours) or numbers(theirs) > numbers(ours)
        if failure.name == "NameError":  # or it follows from a trouble that is counted already
            return "import *" in self._code
        is_absent = failure.name == "ModuleNotFoundError" and self.capture.missing_packages
        return not (failure.name in _OWN_ERRORS or "'ellipsis'" in failure.message or is_absent)

    @cached_property
    def _has_own_timeout(self) -> bool:
        cells = self.paper.notebook.cells
        overdue = (cells[at] for at, f in self.capture.failures.items() if f.stop == "timeout")
        return any(cell.saved_error or not cell.was_run for cell in overdue)

    @cached_property
    def _failed_imports(self) -> list[int]:
        """The cells that import what an installed package no longer has, or not yet."""
        return [
            position
            for position, repairs in self.capture.repairs.items()
            for repair in repairs
            if repair.kind == "import"
            and repair.detail.partition(".")[0] not in self.capture.missing_packages
        ]

    def _agree(self, name: str) -> bool | None:
        theirs, ours = self.paper.notebook.snapshot, self.capture.snapshot
        return theirs.agrees(ours, name) if theirs and ours else None

    def _is_attempted(self, name: str) -> bool:
        return bool(re.search(rf"\b{name}\b(?! = \.\.\.)", self._code))

    @cached_property
    def _code(self) -> str:
        return "\n".join(map(own_part, self.paper.code.values()))


def _unasked(paper: Paper) -> Iterator[str]:
    """The answers of which the notebook has no word, where its handout's own lists are in place."""
    text = "\n".join(cell.source for cell in paper.notebook.cells)
    has_our_cells = any(map(is_folded, paper.code.values()))
    for task in paper.tasks:
        exercise, names = task.exercise.id, [answer.name for answer in task.exercise.asked]
        named = [name for name in names if re.search(rf"([`'\"]){name}\1", text)]
        absent = [name for name in names if name not in named and f"{name} =" not in text]
        is_carried = (
            exercise in paper.carried.given
            or paper.carried.files.keys() & task.variant.files.keys()
        )
        if named or (has_our_cells and not is_carried and absent == names):
            yield from (f"{exercise}.{name}" for name in absent)
