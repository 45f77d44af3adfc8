"""Our run of a notebook, beside its author's as far as their file tells of it."""

import re
from dataclasses import dataclass
from functools import cached_property

from generator.handout import own_part
from generator.versions import Versions, differing, listed
from grader.marking.capture import Capture
from grader.marking.model import Mark
from grader.marking.paper import Paper

SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


@dataclass(frozen=True)
class TwoRuns:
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
        names = differing(self.theirs, ours)
        if self.paper.notebook.snapshot is None or not ours:
            python = f"{listed(self.theirs, names)} and " if names else ""
            return f"{python}library versions that it does not name"
        return f"{listed(self.theirs, names)}, not {listed(ours, names)}" if names else ""

    @cached_property
    def code(self) -> str:
        return "\n".join(map(own_part, self.paper.code.values()))

    def has_repair(self, *kinds: str, until: int | None = None) -> bool:
        made = (each for at, each in self.capture.repairs.items() if until is None or at <= until)
        return any(repair.kind in kinds for each in made for repair in each)

    def lost_in_both(self, mark: Mark) -> bool:
        if mark.verdict == "missing" and mark.kind != "plot":
            return not re.search(rf"\b{mark.name}\b(?! = \.\.\.)", self.code)
        # A snapshot holds only the last value of a name that several exercises ask for.
        is_last = mark.cell == self.capture.setting.get(mark.name, [None])[-1]
        return is_last and self._agree(mark.name) is True

    def has_changed(self, mark: Mark) -> bool:
        """Whether the same code gave its author another value."""
        notebook, topics = self.paper.notebook, self.paper.sections.topics
        snapshot, taken = notebook.snapshot, notebook.snapshot_count
        if snapshot is None or mark.name not in snapshot.values:
            return False
        is_unset = mark.verdict == "missing" and not self.capture.failures
        if not (is_unset or self._agree(mark.name) is False):
            return False
        return taken is None or not any(
            (cell.execution_count or 0) > taken and not snapshot.has_seen(cell.source)
            for at, cell in enumerate(notebook.cells[: mark.cell and mark.cell + 1])
            if at == mark.cell or topics[at] == mark.exercise
        )

    def _agree(self, name: str) -> bool | None:
        theirs, ours = self.paper.notebook.snapshot, self.capture.snapshot
        return theirs.agrees(ours, name) if theirs and ours else None
