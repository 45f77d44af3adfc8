"""What a later edition may change for a notebook that was handed out earlier."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.course.editions.lineage import earlier_names
from grader.course.editions.model import Edition, Version


@dataclass(frozen=True)
class Terms:
    """How one exercise of one handout is marked."""

    handed: Version
    marking: Version
    """The same, or a later version that was adopted."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The handout's name for each answer or draw that has since been renamed."""
    held: str = ""
    """Why the last version that was offered was not taken."""

    @property
    def points(self) -> dict[str, float]:
        """Of the answers that were asked and still count, by the handout's names."""
        later = {self.handed_name(name): each for name, each in self.marking.points.items()}
        return {name: later[name] for name in (*self.handed.points, *self._added) if name in later}

    @property
    def _added(self) -> list[str]:
        """New checks at a cell that had checks: more tests of a question that was asked."""
        new = (n for n in self.marking.points if self.handed_name(n) not in self.handed.answers)
        return [name for name in new if self.marking.test_cell(name) in self.handed.test_cells]

    @property
    def dropped(self) -> set[str]:
        """The marking version's answers that this handout is not marked on, by its own names."""
        points = self.points
        asked = (name for name in self.marking.points if self.handed_name(name) in points)
        return {*self.marking.answers, *self.marking.dropped}.difference(asked)

    def handed_name(self, name: str) -> str:
        """For one of the marking version's; "" if it has only taken over another's name."""
        return self.names.get(name, "" if name in self.names.values() else name)


def as_handed_out(edition: Edition) -> list[Terms]:
    return [Terms(version, version) for version in edition.versions]


def adopt(
    handed: Edition, terms: Sequence[Terms], later: Edition, history: Sequence[Edition]
) -> list[Terms]:
    """The terms under a later edition. An exercise stays as it was where that would cost work.

    ``history`` holds the editions in force, since any of them may tell of a renaming.
    """
    current = {each.handed.id: each for each in terms}
    added = [each.id for each in later.versions if not handed.version(each.id)]
    adopted = []
    for first in as_handed_out(handed):
        each = current.get(first.handed.id)  # none, if an earlier regrade took it out
        if version := later.version(first.handed.id):
            new = Terms(first.handed, version, earlier_names(version, first.handed, history))
            if not (misfit := _misfit(each or first, new)):
                adopted.append(new)
            elif each:
                adopted.append(replace(each, held=misfit))
        elif each and added:
            held = f"it was replaced by {_listed(added)}, which these notebooks do not have"
            adopted.append(replace(each, held=held))
    return [each for each in adopted if each.points] or list(terms)


def reused_name(earlier: Version, later: Version, names: Mapping[str, str]) -> str:
    """What to say if a draw has a name under which another's values are frozen."""
    for name in later.draws:
        if name in earlier.draws and (name in names or name in names.values()):
            return f"other data were handed out under the name `{name}`. Choose a new name"
    return ""


def replaced_draws(earlier: Version, later: Version, names: Mapping[str, str]) -> str:
    """What to say if a draw is gone and another is new, so that the data would change."""
    return _replacement(earlier.draws, later.draws, names)


def _misfit(before: Terms, after: Terms) -> str:
    """Why the later version cannot mark this handout, or ""."""
    handed, later = after.handed, after.marking
    if replaced := replaced_draws(handed, later, after.names):
        return replaced
    asked = [name for name in before.points if name not in map(after.handed_name, later.dropped)]
    # The checks of one cell come and go, and its question stays.
    cells = handed.test_cells & later.test_cells
    asked = [n for n in asked if (handed.test_cell(n) or before.marking.test_cell(n)) not in cells]
    known = [*handed.answers, *(n for n in later.answers if later.test_cell(n) in cells)]
    if replaced := _replacement(asked, later.answers, after.names, known):
        return f"{replaced}; to leave the old one out, list it under `drop`"
    for name in sorted(later.points.keys() - after.dropped):
        unseen = [n for n in later.answers[name].needs if after.handed_name(n) not in handed.draws]
        if unseen:
            return (
                f"`{name}` now needs {_listed(unseen)}, which these notebooks do not have. Give "
                "the new question a name of its own"
            )
        earlier = handed.answers.get(after.handed_name(name))
        if earlier and bool(earlier.at) != bool(later.answers[name].at):
            return f"`{name}` is now looked for in another place. Give it a name of its own"
    return ""


def _replacement(
    before: Collection[str],
    after: Collection[str],
    names: Mapping[str, str],
    known: Collection[str] = (),
) -> str:
    lost = [name for name in before if name not in after and name not in names.values()]
    new = [name for name in after if name not in (*before, *known, *names)]
    if not (lost and new):
        return ""
    return (
        f"{_listed(lost)} is gone and {_listed(new)} is new. If it was renamed, write "
        f'@formerly("{lost[0]}") above it'
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
