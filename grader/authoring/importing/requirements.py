"""The packages that imported assignments need, gathered in one file. Nothing is installed."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from generator.files import write_whole
from generator.versions import LIBRARIES

REQUIREMENTS_FILE = Path("assignments", "imported-requirements.txt")
_PEERS = ("otter", "otter-grader", "nbgrader")
_DISTRIBUTIONS = {
    **LIBRARIES,
    "nose": "pynose",  # nose itself does not run on today's Python
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "yaml": "pyyaml",
}


def distributions(modules: Iterable[str]) -> list[str]:
    """The packages that these modules usually come in."""
    tops = sorted({module.partition(".")[0] for module in modules})
    return [_DISTRIBUTIONS.get(top, top) for top in tops if top not in _PEERS]


def add_requirements(root: Path, lines: Iterable[str], notes: list[str]) -> bool:
    """Add those that the course's file lacks, and return whether there were any."""
    path = root / REQUIREMENTS_FILE
    before = path.read_text("utf-8-sig", "replace") if path.exists() else ""
    known = {canonicalize_name(each.name): each for each in _parsed(before.splitlines(), [])}
    added = []
    for each in _parsed(lines, notes):
        first = known.setdefault(canonicalize_name(each.name), each)
        if first is each:
            added.append(f"{each}\n")
        elif each.specifier and each.specifier != first.specifier:
            notes.append(f"Left out: the requirement {each}, as {path.name} has {first}.")
    if added:
        kept = f"{before.rstrip()}\n" if before.strip() else ""
        write_whole(path, kept + "".join(added), "usual")
    return bool(added)


def _parsed(lines: Iterable[str], notes: list[str]) -> Iterator[Requirement]:
    for line in filter(None, (re.sub(r"(^|\s)#.*", "", each).strip() for each in lines)):
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            requirement = None
        if requirement is None or requirement.url:
            notes.append(f"Left out: the requirement `{line[:80]}`, which is no package's name.")
        elif canonicalize_name(requirement.name) == "nose":
            yield Requirement(_DISTRIBUTIONS["nose"])
        elif canonicalize_name(requirement.name) not in _PEERS:
            yield requirement
