"""Which cells of a submitted notebook belong to which exercise."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from generator.data_cell import is_data_cell
from generator.evaluation import Task
from generator.handout import CLOSING_MARKER, answer_marker, section_marker
from grader.formats.notebooks.model import Notebook

Starts = Mapping[int, str | None]


@dataclass(frozen=True)
class Sections:
    owners: Mapping[int, str | None]
    """For each code cell's position, the exercise under whose heading it stands."""
    headed: frozenset[str]
    """The exercises whose heading was found. The other sections are only inferred."""
    topics: Mapping[int, str | None]
    """For every cell, the exercise last named by a heading, an answer cell or a data file."""

    def cells(self, exercise_id: str) -> list[int]:
        return [position for position, owner in self.owners.items() if owner == exercise_id]

    @property
    def last_cell(self) -> int:
        return max(self.owners, default=-1)

    def end(self, exercise_id: str) -> int:
        return max(self.cells(exercise_id), default=self.last_cell)

    def files(self, tasks: Sequence[Task]) -> dict[int, tuple[str, ...]]:
        """For each code cell, the data files of the exercise under whose heading it stands.

        Any other cell gets every exercise's, starting with the one that is named next.
        """
        own = {task.exercise.id: task.file_names for task in tasks}
        every = tuple(name for names in own.values() for name in names)
        found: dict[int, tuple[str, ...]] = {}
        upcoming: tuple[str, ...] = ()
        for at in sorted(self.topics, reverse=True):
            if (topic := self.topics[at]) and topic != self.topics.get(at - 1):
                upcoming = own[topic]
            if at in self.owners:
                owner = self.owners[at] or ""
                is_plain = owner in self.headed and own[owner]
                found[at] = own[owner] if is_plain else tuple(dict.fromkeys(upcoming + every))
        return found


def find_sections(notebook: Notebook, tasks: Sequence[Task]) -> Sections:
    """By the handout's markers; failing those by titles, then by first use of the data."""
    starts: dict[int, str | None] = dict.fromkeys(_holding(notebook, [CLOSING_MARKER]))
    code = {at: cell.source for at, cell in enumerate(notebook.cells) if cell.kind == "code"}
    named = {
        at: exercises_named(text, tasks) for at, text in code.items() if not is_data_cell(text)
    }
    headed = set()
    for task in tasks:
        exercise = task.exercise
        titles = [f"# {statement.title}\n" for statement in exercise.statements.values()]
        headings = _holding(notebook, [section_marker(exercise.id)]) or _holding(notebook, titles)
        starts |= dict.fromkeys(headings, exercise.id)
        if headings:
            headed.add(exercise.id)
        else:
            for position in [at for at in named if exercise.id in named[at]][:1]:
                starts.setdefault(position, exercise.id)
    topics = {at: found[0] for at, found in named.items() if len(found) == 1}
    owners = {at: owner for at, owner in _running(notebook, starts).items() if at in code}
    return Sections(owners, frozenset(headed), _running(notebook, starts | topics))


def exercises_named(source: str, tasks: Sequence[Task]) -> list[str]:
    """The exercises whose answer cell or data file this code names."""
    text = f"{source}\n"
    return [
        task.exercise.id
        for task in tasks
        if f"{answer_marker(task.exercise.id)}\n" in text
        # flare.csv is not named by radio_flare.csv.
        or any(n in text and re.search(rf"\b{re.escape(n)}", text) for n in task.variant.file_names)
    ]


def _running(notebook: Notebook, starts: Starts) -> Starts:
    """For every cell, what started last."""
    found, current = {}, None
    for position in range(len(notebook.cells)):
        found[position] = current = starts.get(position, current)
    return found


def _holding(notebook: Notebook, texts: Sequence[str]) -> list[int]:
    sources = list(enumerate(f"{cell.source}\n" for cell in notebook.cells))
    found = {at: source for text in texts for at, source in sources if text in source}
    return [at for at, source in found.items() if not is_data_cell(source)]
