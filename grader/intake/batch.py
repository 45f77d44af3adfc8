"""Collecting a batch: names are settled first, then content is read one sender at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from unicodedata import normalize

from generator.errors import UserError
from grader.intake.bundles import Bundle, Sorter, Unnamed, doubt_namesakes
from grader.intake.lms import read_lms_name
from grader.intake.model import Arrival
from grader.intake.names import Claim, Directory, Parts
from grader.intake.problems import ARCHIVE_TOO_LARGE
from grader.intake.reading import read_bundle
from grader.intake.stamps import by_stamp
from grader.intake.tree import Node, Scanner
from grader.limits import OverLimitError, limited
from grader.roster import Student, find_student


def collect(
    paths: Sequence[Path],
    students: Sequence[Student],
    assignment: str,
    assigned: Mapping[str, str] = MappingProxyType({}),
    *,
    teams: bool = True,
    parts: Parts = (),
) -> Iterator[Arrival]:
    """Every attempt in these folders, zips and files. A team's comes once for each member.

    ``assigned`` maps a source, or a unique end of one, to a student's id, and wins over all else.
    Without ``teams``, a team's name stands for nobody.
    """
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist. Give a folder, a zip file or a notebook.")
    owners = {source: find_student(students, text).key for source, text in assigned.items()}
    if not teams:
        students = [replace(student, team="") for student in students]
    return _arrivals(paths, Directory(students, assignment, parts), owners)


def from_upload(
    filename: str, content: bytes, student: Student | str, assignment: str, parts: Parts = ()
) -> Arrival:
    """One notebook or zip from a known student, given as a ``Student`` or by their key."""
    key = student if isinstance(student, str) else student.key
    try:
        arrival = limited("reading", _unpacked, filename, content, assignment, parts)
    except OverLimitError:
        arrival = Arrival("upload", None, None, problem=ARCHIVE_TOO_LARGE)
    return replace(arrival, student=key)


def _unpacked(filename: str, content: bytes, assignment: str, parts: Parts) -> Arrival:
    scanner = Scanner()
    with closing(scanner.shelf):
        node = scanner.upload(filename, content)
        # An upload is one attempt, as it is in an LMS.
        bundle = Bundle(node.source, Claim(account="upload"))
        bundle.add(node, bundle.claim)
        return next(read_bundle(bundle, Directory([], assignment, parts), ()))


def _arrivals(
    paths: Sequence[Path], directory: Directory, owners: Mapping[str, str]
) -> Iterator[Arrival]:
    scanner = Scanner()
    with closing(scanner.shelf):
        roots = _roots(paths, scanner, directory)
        assigned = _locate(owners, roots)
        sorter = Sorter(directory, assigned)
        found = [item for root in roots for item in sorter.sort(root)]
        bundles = [item for item in found if isinstance(item, Bundle)]
        doubt_namesakes(bundles)
        bundles = [part for bundle in bundles for part in _reassign(bundle, assigned)]
        named = {key for bundle in bundles for key in bundle.claim.students}
        bundles += by_stamp([item for item in found if isinstance(item, Unnamed)], named, directory)
        for position, bundle in enumerate(bundles):
            for arrival in read_bundle(bundle, directory, assigned):
                order = (*arrival.order, position)
                for student in bundle.claim.students:
                    yield replace(
                        arrival, student=student, order=order, by_stamp=student not in named
                    )
                if not bundle.claim.students:
                    yield replace(arrival, doubt=bundle.claim.problem, order=order)


def _roots(paths: Sequence[Path], scanner: Scanner, directory: Directory) -> list[Node]:
    """The trees to sort. Files of one folder (``inbox/*``) are sorted together."""
    given = {path.resolve(): path for path in paths}
    roots: dict[Path, Node] = {}
    for real, path in given.items():
        if any(parent in given for parent in real.parents):
            continue
        node = scanner.path(path)
        if node.children is not None:
            roots[real] = node
            continue
        if real.parent not in roots:
            name = real.parent.name
            claim = read_lms_name(name, directory) or directory.read(name)
            owned = claim and (claim.account or (claim.whole and len(name) > 2))
            folder = Node(name if owned else "", path.parent.as_posix(), children=[])
            if owned:  # The student's own files beside the notebook come too.
                siblings = scanner.path(path.parent).children or []
                folder.children = [
                    sibling
                    for sibling in siblings
                    if not any(file.is_notebook for file in sibling.walk())
                    and real.parent / sibling.name not in given
                ]
            roots[real.parent] = folder
        roots[real.parent].children = [*(roots[real.parent].children or []), node]
    return list(roots.values())


def _locate(owners: Mapping[str, str], roots: Sequence[Node]) -> dict[Node, str]:
    nodes = [node for root in roots for node in root.walk()] if owners else []
    assigned: dict[Node, str] = {}
    for source, key in owners.items():
        end = normalize("NFC", source).replace("\\", "/").removeprefix("./").rstrip("/")
        found = [node for node in nodes if node.source == end] or [
            node for node in nodes if node.source.endswith(f"/{end}")
        ]
        if not found:
            raise UserError(
                f"Nothing in these submissions is called {source!r}. "
                "Give its source as it was listed, or the end of that."
            )
        if len({node.source for node in found}) > 1:
            raise UserError(
                f"{source!r} fits several submissions, such as {found[0].source} and "
                f"{found[-1].source}. Give more of its source."
            )
        assigned |= dict.fromkeys(found, key)
    return assigned


def _reassign(bundle: Bundle, assigned: Mapping[Node, str]) -> list[Bundle]:
    """The bundle for each student to whom a file in it was assigned."""
    keys = dict.fromkeys(assigned[node] for _, node in bundle.files if node in assigned)
    return [
        replace(
            bundle,
            claim=replace(bundle.claim, students=(key,), problem=None),
            files=[pair for pair in bundle.files if assigned.get(pair[1], key) == key],
        )
        for key in keys
    ] or [bundle]
