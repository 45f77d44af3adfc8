"""Our run of a notebook, beside its author's as far as their file tells of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from generator.handout import own_part
from generator.nodes import Answer, Check
from generator.snapshot import is_alike, numbers_in
from generator.versions import Versions, differing, listed, numbers
from grader.marking.capture import Capture
from grader.marking.diagnostics import defines, undefined_name
from grader.marking.model import Mark
from grader.marking.paper import Paper

SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
_SETS_ANY_NAME = re.compile(r"import \*|%(?:pylab|run|store)\b|\b(?:exec|globals)\(")
_ROUNDED = 0.05
"""A printed number this near to an answer may be that answer."""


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
    def sources(self) -> Mapping[int, str]:
        """The student's own code, by position."""
        return {at: own_part(source) for at, source in self.paper.code.items()}

    @cached_property
    def code(self) -> str:
        return "\n".join(self.sources.values())

    @cached_property
    def sets_any_name(self) -> bool:
        """Whether it has code that sets names without spelling them out."""
        return bool(_SETS_ANY_NAME.search(self.code))

    def could_have_run(self, position: int) -> bool:
        """Whether a cell that fails here could run elsewhere, after the cells above it.

        Not if it only lacks a name that a failure above has left unset: that is judged itself.
        """
        failures = self.capture.failures
        failure = failures[position]
        if failure.name in SYNTAX_ERRORS:
            theirs, ours = self.theirs.get("python"), self.capture.versions.get("python")
            return not (theirs and ours) or numbers(theirs) > numbers(ours)
        if name := undefined_name(failure):
            above = {at: source for at, source in self.sources.items() if at <= position}
            setters = [at for at, source in above.items() if defines(name, source)]
            is_judged = any(at in failures for at in setters if at < position)
            if self.sets_any_name:
                return not is_judged
            return bool(setters) and not (is_judged or self.has_repair("needs_import"))
        return "'ellipsis'" not in failure.message  # an answer that was left blank

    def has_repair(self, *kinds: str, until: int | None = None) -> bool:
        made = (each for at, each in self.capture.repairs.items() if until is None or at <= until)
        return any(repair.kind in kinds for each in made for repair in each)

    def lost_in_both(self, mark: Mark) -> bool:
        part = self.paper.truths[mark.exercise].exercise.parts[mark.name]
        if isinstance(part, Answer) and part.at:  # no value of it is saved
            return not isinstance(part, Check) or self.paper.layout.is_untouched
        if mark.verdict == "missing" and mark.kind != "plot":
            names = part.variables if isinstance(part, Answer) else ()
            is_named = all(re.search(rf"\b{name}\b(?! = \.\.\.)", self.code) for name in names)
            return not (is_named or (self.differs_from_saved(mark) and self.sets_any_name))
        # A snapshot holds only the last value of a name that several exercises ask for.
        is_last = mark.cell == self.capture.setting.get(mark.name, [None])[-1]
        return is_last and self._agree(mark) is True

    def differs_from_saved(self, mark: Mark) -> bool:
        """Whether its author's last cell saved a value for it, and ours has another or none."""
        theirs, ours = self.paper.notebook.snapshot, self.capture.snapshot
        if theirs is None or mark.name not in theirs.values:
            return False
        if ours and mark.name in ours.values:
            return self._agree(mark) is False
        return mark.verdict == "missing"

    def has_changed(self, mark: Mark) -> bool:
        """Whether the same code gave its author another value."""
        notebook, topics = self.paper.notebook, self.paper.sections.topics
        if notebook.snapshot is None or mark.name not in notebook.snapshot.values:
            return False
        is_unset = mark.verdict == "missing" and not self.capture.failures
        if not (is_unset or self._agree(mark) is False):
            return False
        return not any(
            cell.is_rerun
            for at, cell in enumerate(notebook.cells[: mark.cell and mark.cell + 1])
            if at == mark.cell or topics[at] == mark.exercise
        )

    def printed_otherwise(self, mark: Mark) -> bool:
        """Whether a cell prints the answer here, and printed other numbers for its author."""
        if mark.cell is None or self._is_simulated(mark):
            return False
        value = numbers_in(str(self.capture.values.get(mark.cell, {}).get(mark.name))[:300])
        for at, shown in self.capture.printed.items():
            theirs = self.paper.notebook.cells[at].printed
            if theirs and at >= mark.cell and self.paper.sections.topics[at] == mark.exercise:
                ours = (n for n in shown.split() if any(is_alike(n, v, _ROUNDED) for v in value))
                if any(not any(is_alike(n, each) for each in theirs) for n in ours):
                    return True
        return False

    def _agree(self, mark: Mark) -> bool | None:
        theirs, ours = self.paper.notebook.snapshot, self.capture.snapshot
        found = theirs.agrees(ours, mark.name) if theirs and ours else None
        return None if found is False and self._is_simulated(mark) else found

    def _is_simulated(self, mark: Mark) -> bool:
        """Then it rightly differs from run to run."""
        return mark.name in self.paper.truths[mark.exercise].exercise.simulated
