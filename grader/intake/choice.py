"""Which of a sender's notebooks is to be graded."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from generator.stamp import Stamp, read_stamp
from grader.formats.notebooks import UnreadableError, read_notebook
from grader.intake.names import Directory
from grader.limits import OverLimitError, Overruns, limited, optional

_MOST_LINES = 10_000
_BLANK = re.compile(r"(\w+) *= *(\.\.\.|None|Ellipsis) *(#.*)?| *raise (NotImplementedError)\(\)")
_ASSIGNED = re.compile(r"(\w+)(?=[\w, ]*=(?!=))")
_VERSION = re.compile(
    r" ?\((\d{1,3})\)|[ _-]?(?<![a-z])(?:attempt|submission|version|deneme|v)[ _-]?(\d{1,3})\b"
)


@dataclass(frozen=True)
class Evidence:
    """What a notebook shows about itself."""

    readable: bool = False
    stamp: Stamp | None = None
    code: tuple[bytes, ...] = ()
    """A digest of each line."""
    blanks: frozenset[str] = frozenset()
    """Answers that are still placeholders."""
    defined: frozenset[str] = frozenset()
    was_run: bool = False
    names: frozenset[str] = frozenset()
    """Those of its cells."""
    text: frozenset[int] = frozenset()
    """The `digests` of these and of its lines."""

    def is_blank_beside(self, other: "Evidence") -> bool:
        """Whether this is the handout and ``other`` a copy that was worked on."""
        if not self.blanks or other.blanks & self.defined:
            return False
        nothing_more = set(self.code) < set(other.code)
        return nothing_more or (not self.was_run and bool(self.blanks & other.defined))


def examine(content: bytes, overruns: Overruns | None = None) -> Evidence:
    """Under limits. Past them it counts as unreadable, and so may the rest of its ``overruns``."""
    try:
        return limited("reading", _examine, content, overruns=overruns)
    except OverLimitError:
        return Evidence()


@optional("reading", instead=lambda _: Evidence(), key=zlib.crc32)
def _examine(content: bytes) -> Evidence:
    try:
        every = read_notebook(content).cells
    except UnreadableError:
        return Evidence()
    cells, names = [c for c in every if c.kind == "code"], {c.name for c in every if c.name}
    text = (line for cell in every for line in cell.source.splitlines())
    lines = [line.rstrip() for cell in cells for line in cell.source.splitlines()]
    lines = [line for line in lines if line and not line.lstrip().startswith("#")]
    if len(lines) > _MOST_LINES:  # the rest only tells two notebooks apart
        lines[_MOST_LINES:] = [hashlib.sha256("\n".join(lines[_MOST_LINES:]).encode()).hexdigest()]
    code = tuple(line for line in lines if not _BLANK.fullmatch(line))
    defined = frozenset(name for line in code for name in _ASSIGNED.findall(line[:100]))
    return Evidence(
        readable=True,
        stamp=next(filter(None, (read_stamp(cell.source) for cell in cells)), None),
        code=tuple(hashlib.blake2s(line.encode(), digest_size=8).digest() for line in code),
        blanks=frozenset(found[1] or found[4] for found in map(_BLANK.fullmatch, lines) if found)
        - defined,
        defined=defined,
        was_run=any(cell.execution_count for cell in cells),
        names=frozenset(names),
        text=digests([*names, *islice(text, _MOST_LINES)]),
    )


def digests(lines: Iterable[str]) -> frozenset[int]:
    return frozenset(zlib.crc32(e.encode(errors="replace")) for e in map(str.strip, lines) if e)


def choose(notebooks: dict[str, Evidence], directory: Directory) -> list[str]:
    """The paths that the evidence leaves: one, or several if it does not decide."""
    paths = list(notebooks)

    def prefer(test: Callable[[str], object]) -> None:
        paths[:] = [path for path in paths if test(path)] or paths

    def stamped_for(path: str) -> str | None:
        stamp = notebooks[path].stamp
        return stamp.assignment if stamp else None

    def named(path: str) -> bool:
        return directory.mentions_assignment(path.rpartition("/")[2])

    prefer(lambda path: stamped_for(path) in (None, directory.assignment))
    prefer(lambda path: not any(notebooks[path].is_blank_beside(notebooks[p]) for p in paths))
    # A damaged notebook may be the real work, so it yields only to one that is plainly finished.
    damaged = [path for path in paths if not notebooks[path].readable]
    prefer(lambda path: notebooks[path].readable)
    # Beside our handout, the same one as another grader gave it out may hold the work.
    ours = {name for path in paths if stamped_for(path) for name in notebooks[path].names}
    if not any(ours & notebooks[path].names for path in paths if not stamped_for(path)):
        prefer(stamped_for)
        prefer(named)
    best = notebooks[paths[0]]
    if all(notebooks[path].code == best.code for path in paths) and best.readable:
        del paths[1:]
    if best.readable and (best.blanks or not (best.stamp or named(paths[0]))):
        paths += damaged
    return paths


def versions(paths: Sequence[str]) -> dict[str, tuple[int, ...]] | None:
    """The order of paths that differ only by ``(1)``, ``v2`` or ``attempt3``; else ``None``."""
    order = {
        path: tuple(int(a or b) for a, b in _VERSION.findall(path.lower())) or (0,)
        for path in paths
    }
    alike = len({_VERSION.sub("", path.lower()) for path in paths}) == 1
    return order if alike and len(set(order.values())) == len(paths) else None
