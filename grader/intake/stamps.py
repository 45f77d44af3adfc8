"""Owners for what no name identifies, from the stamp in the notebook.

A copied notebook carries its victim's stamp, so a stamp counts only if nothing speaks against it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from generator.stamp import Stamp
from grader.intake.bundles import Bundle, Unnamed
from grader.intake.choice import examine
from grader.intake.names import Claim, Directory, stem
from grader.intake.problems import RefusedError
from grader.intake.reading import looks_like_notebook
from grader.intake.tree import Node
from grader.limits import Overruns
from grader.roster.model import id_key

_MAY_BE_NOTEBOOK = re.compile(r"[^.]*|.*\.(txt|json)", re.IGNORECASE)
_NO_NAME = "The name matches no student"


@dataclass(frozen=True)
class _Found:
    bundle: Bundle
    stamp: Stamp | None
    names: tuple[str, ...]
    work: int = 0
    """Equal for equal code."""


def by_stamp(
    places: Sequence[Unnamed], named: Collection[str], directory: Directory
) -> list[Bundle]:
    """``named`` are the students who have a submission under their own name."""
    found = [item for place in places for item in _split(place, directory)]
    work = defaultdict(set)
    for item in found:
        if item.stamp:
            work[item.stamp.assignment, _key(item.stamp, directory)].add(item.work)
    for item in found:
        key = _key(item.stamp, directory) if item.stamp else ""
        rivals = len(work[directory.assignment, key]) > 1
        doubt = _doubt(item, directory, displaces=key in named or rivals)
        item.bundle.claim = Claim(problem=doubt) if doubt else Claim((key,))
    return [item.bundle for item in found]


def _key(stamp: Stamp, directory: Directory) -> str:
    """The present key of the student whom a stamp names, where that is one student."""
    found = directory.stamped(stamp.student)
    return min(found) if len(found) == 1 else id_key(stamp.student)


def _split(place: Unnamed, directory: Directory) -> Iterator[_Found]:
    """One bundle if the folder is one sender's; else one for each file, with no neighbours."""
    stamps: dict[Node, tuple[Stamp | None, int]] = {}
    # The folder that the user named is a class's, where nobody may use up another's limits.
    overruns = Overruns() if len(place.names) > 1 and not place.shared else None
    for file in place.files:
        try:
            if file.is_notebook or (
                _MAY_BE_NOTEBOOK.fullmatch(file.name) and looks_like_notebook(file.read(), overruns)
            ):
                evidence = examine(file.read(), overruns)
                stamps[file] = evidence.stamp, hash(evidence.code)
        except RefusedError:
            if file.is_notebook:
                stamps[file] = None, 0
    files = [(file.name, file) for file in place.files] + place.extras
    owners = {_key(stamp, directory) if stamp else file for file, (stamp, _) in stamps.items()}
    stems = {stem(file.name).lower() for file in stamps}
    # The folder that the user named is a class's, unless its notebooks are copies of one file.
    inner = len(place.names) > 1
    one_sender = len(owners) == 1 and (inner or len(stems) == 1)
    if not place.shared and (one_sender or (inner and not stamps)):
        stamp, work = next(iter(stamps.values()), (None, 0))
        source = next(iter(stamps)).source if len(stamps) == 1 else place.folder.source
        names = (*place.names[1:][-2:], *(file.name for file in stamps))
        yield _Found(Bundle(source, Claim(), files), stamp, names, work)
        return
    for _, file in files:
        stamp, work = stamps.get(file, (None, 0))
        names = (*place.names[1:][-1:], file.name)
        yield _Found(Bundle(file.source, Claim(), [(file.name, file)]), stamp, names, work)


def _doubt(item: _Found, directory: Directory, displaces: bool) -> str | None:
    """Why the stamp does not settle whose this is."""
    hints = frozenset().union(*map(directory.hints, item.names))
    like = f" It resembles {directory.describe(hints)}." if hints else ""
    if item.stamp is None:
        return f"{_NO_NAME}.{like}"
    key, holders = _key(item.stamp, directory), directory.stamped(item.stamp.student)
    if item.stamp.assignment != directory.assignment:
        return f"{_NO_NAME}, and the notebook is for {item.stamp.assignment[:40]!r}.{like}"
    if len(holders) > 1:
        return f"{_NO_NAME}, and each of {directory.describe(holders)} has had the notebook's id."
    if not holders:
        return f"{_NO_NAME}, nor does the notebook's stamp, {item.stamp.student[:40]!r}.{like}"
    handed = f"{_NO_NAME}. The notebook was handed out to {directory.describe([key])}"
    if displaces:
        return f"{handed}, as was another submission, so it may be a copy.{like}"
    own = directory.students[key].keys
    if key not in hints and (hints or any(_names_stranger(name, own) for name in item.names)):
        return f"{handed}, but the name points to someone else.{like}"
    return None


def _names_stranger(name: str, keys: Collection[str]) -> bool:
    """Whether the name holds an e-mail address, or something shaped like this student's ids."""
    if "@" in name:
        return True
    shapes = [re.sub(r"\d", r"\\d", re.escape(key)) for key in keys if len(key) > 2]
    undated = re.sub(r"(?<!\d)20\d\d([-_.]?\d\d){2}(?!\d)", "", stem(name).lower())
    return any(
        found not in keys
        for shape in shapes
        for found in re.findall(rf"(?<![^\W_]){shape}(?![^\W_])", undated)
    )
