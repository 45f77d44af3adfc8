"""What a later edition may change for a notebook that was handed out earlier."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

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
        later = {self.names.get(name, name): each for name, each in self._marked().items()}
        return {name: later[name] for name in self.handed.points if name in later}

    @property
    def dropped(self) -> set[str]:
        """The marking version's answers that this handout is not marked on, by its own names."""
        asked = (
            name for name in self._marked() if self.names.get(name, name) in self.handed.points
        )
        return {*self.marking.answers, *self.marking.dropped}.difference(asked)

    def _marked(self) -> dict[str, float]:
        """Without any answer that has only taken over the name of one that was renamed."""
        taken = set(self.names.values()) - self.names.keys()
        return {name: each for name, each in self.marking.points.items() if name not in taken}


def as_handed_out(edition: Edition) -> list[Terms]:
    return [Terms(version, version) for version in edition.versions]


def adopt(terms: Sequence[Terms], later: Edition, history: Iterable[Edition]) -> list[Terms]:
    """The terms under a later edition. An exercise stays as it was where that would cost work.

    ``history`` holds every edition, since any of them may tell of a renaming.
    """
    editions, handed = list(history), {each.handed.id for each in terms}
    added = [each.id for each in later.versions if each.id not in handed]
    adopted = []
    for each in terms:
        if version := later.version(each.handed.id):
            names = earlier_names(version, each.handed, editions)
            new = Terms(each.handed, version, names)
            misfit = _misfit(each, new)
            adopted.append(replace(each, held=misfit) if misfit else new)
        elif added:
            held = f"it was replaced by {_listed(added)}, which these notebooks do not have"
            adopted.append(replace(each, held=held))
    return [each for each in adopted if each.points] or list(terms)


def earlier_names(later: Version, earlier: Version, history: Iterable[Edition]) -> dict[str, str]:
    """For each answer or draw that ``later`` has renamed, its name in ``earlier``."""
    former: dict[str, set[str]] = {}
    for version in (*filter(None, (each.version(later.id) for each in history)), later):
        for name, olds in version.former_names.items():
            # In the editions' order, so that a name which changed twice leads back to its first.
            former.setdefault(name, set()).update(olds, *(former.get(old, ()) for old in olds))
    return {
        name: min(found)
        for new, old in ((later.answers, earlier.answers), (later.draws, earlier.draws))
        for name in new
        if name not in old and (found := former.get(name, set()) & old.keys())
    }


def replaced_draws(earlier: Version, later: Version, names: Mapping[str, str]) -> str:
    """What to say if a draw is gone and another is new, so that the data would change."""
    return _replacement(earlier.draws, later.draws, names)


def _misfit(before: Terms, after: Terms) -> str:
    """Why the later version cannot mark this handout, or ""."""
    handed, later = after.handed, after.marking
    if replaced := replaced_draws(handed, later, after.names):
        return replaced
    asked = [name for name in before.points if name not in later.dropped]
    if replaced := _replacement(asked, later.answers, after.names, known=handed.answers):
        return f"{replaced}; to leave the old one out, list it under `drop`"
    for name in later.points.keys() - after.dropped:
        unseen = [n for n in later.answers[name].needs if after.names.get(n, n) not in handed.draws]
        if unseen:
            return (
                f"`{name}` now needs {_listed(unseen)}, which these notebooks do not have. Give "
                "the new question a name of its own"
            )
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
