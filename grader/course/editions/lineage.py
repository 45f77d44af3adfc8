"""Which answer or draw of one edition is which of another, through any renamings."""

from collections.abc import Iterable, Iterator

from grader.course.editions.model import Edition, Version

_Lineages = dict[str, frozenset[tuple[str, str]]]
"""For each name, every solution's digest and name under which that part has been known."""


def earlier_names(later: Version, earlier: Version, history: Iterable[Edition]) -> dict[str, str]:
    """For each answer or draw that ``later`` has renamed, its name in ``earlier``.

    ``history`` holds the editions in force, oldest first, with ``earlier`` among them.
    """
    versions = filter(None, (each.version(later.id) for each in history))
    lineages = dict(_lineages([*versions, later]))
    now, then = lineages[_source(later)], lineages[_source(earlier)]
    names: dict[str, str] = {}
    for new, old in ((later.answers, earlier.answers), (later.draws, earlier.draws)):
        same = {name for name in new if name in old and now[name] & then[name]}
        for name in (each for each in new if each not in same):
            free = (each for each in old if each not in same and each not in names.values())
            if found := [each for each in free if now[name] & then[each]]:
                names[name] = min(found)
    return names


def _lineages(versions: Iterable[Version]) -> Iterator[tuple[str, _Lineages]]:
    """A solution that comes back unchanged means what it meant the first time."""
    seen: dict[str, _Lineages] = {}
    holders: _Lineages = {}
    previous = None
    for version in versions:
        if (source := _source(version)) not in seen:
            seen[source] = _next(version, previous, holders)
            yield source, seen[source]
        holders, previous = holders | seen[source], version


def _next(version: Version, previous: Version | None, holders: _Lineages) -> _Lineages:
    """``holders`` has the lineage of whatever last had each name."""
    names, source = [*version.answers, *version.draws], _source(version)
    was = {*previous.answers, *previous.draws} if previous else set()
    # A `@formerly` that was there before tells of an earlier renaming, not of another.
    told = previous.former_names if previous else {}
    claims = {
        name: {*version.former_names.get(name, ())}.difference(told.get(name, ())) & holders.keys()
        for name in names
    }
    claimed = set().union(*claims.values())
    kept = {n for n in names if n in was and n not in claimed and was.isdisjoint(claims[n])}
    found = {
        name: frozenset({(source, name)}).union(
            *(holders[old] for old in claims[name] | ({name} & kept))
        )
        for name in names
    }
    # A name that comes back is the old part again, unless that lives on under another.
    for name in holders.keys() & set(names) - was:
        if not any(holders[name] & each for each in found.values()):
            found[name] |= holders[name]
    return found


def _source(version: Version) -> str:
    return ascii([version.files[version.solution], *version.answers, *version.draws])
