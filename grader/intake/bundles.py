"""Sorting a tree into bundles: the files that one sender handed in together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from grader.intake.lms import read_lms_name
from grader.intake.names import Claim, Directory, stem
from grader.intake.tree import Node

CANVAS_RENAMING = re.compile(r"-(\d{1,3}|[0-9a-f-]{36})(?=\.\w+$)")
_INDEXES = ("index.html", "readme.md", "readme.txt")


@dataclass
class Bundle:
    source: str
    claim: Claim
    files: list[tuple[str, Node]] = field(default_factory=list)
    serials: dict[Node, int] = field(default_factory=dict)

    def add(self, node: Node, claim: Claim) -> None:
        name = claim.filename if claim.filename and claim.filename.strip(".") else node.name
        files = [(name, node)] if node.children is None else list(node.files())
        self.files += files
        if claim.serial:
            self.serials |= {file: claim.serial for _, file in files}
            # Canvas turns a second upload of helper.py into helper-1.py, which cannot be imported.
            original = CANVAS_RENAMING.sub("", name)
            if node.children is None and not node.is_notebook and original != name:
                self.files.append((original, node))
        if claim.late:
            self.claim = replace(self.claim, late=True)


@dataclass(frozen=True)
class Unnamed:
    """Files of one folder that no name gives an owner."""

    folder: Node
    files: list[Node]
    extras: list[tuple[str, Node]]
    """What lies in subfolders that hold no notebook."""
    names: tuple[str, ...]
    """Of the folders that lead here."""
    shared: bool
    """Named submissions lie here too."""


@dataclass(frozen=True)
class Sorter:
    directory: Directory
    assigned: Mapping[Node, str]

    def sort(self, root: Node) -> Iterator[Bundle | Unnamed]:
        return self._folder(Node("", root.source, children=[root]), ())

    def _folder(self, folder: Node, names: tuple[str, ...]) -> Iterator[Bundle | Unnamed]:
        bundles: dict[object, Bundle] = {}
        loose: list[Node] = []
        plain_folders: list[Node] = []
        subfolders: list[Node] = []
        children = folder.children or []
        claims = [self._claim(child, given=not names) for child in children]
        # Beside a notebook with no name, 1.csv is that notebook's data and not student 1's work.
        named = any(
            claim and (claim.account or _has_notebook(child))
            for child, claim in zip(children, claims, strict=True)
        )
        private = not named and any(child.is_notebook for child in children)
        for child, claim in zip(children, claims, strict=True):
            is_data = private and (_is_data(child) if len(names) > 1 else len(stem(child.name)) < 3)
            if claim and (child in self.assigned or not is_data):
                key = _sender(child, claim)
                bundles.setdefault(key, Bundle(child.source, claim)).add(child, claim)
            elif child.children is None:
                loose.append(child)
            elif _has_notebook(child) or (not private and any(map(self._named, child.walk()))):
                subfolders.append(child)
            else:
                plain_folders.append(child)
        yield from bundles.values()
        if bundles or subfolders:
            loose = [file for file in loose if file.name.lower() not in _INDEXES]
        if not any(file.is_notebook for file in loose):
            subfolders += plain_folders
            plain_folders = []
        if loose:
            extras = [pair for sub in plain_folders for pair in sub.files(f"{sub.name}/")]
            yield Unnamed(folder, loose, extras, names, shared=bool(bundles))
        for subfolder in subfolders:
            yield from self._folder(subfolder, (*names, subfolder.name))

    def _named(self, node: Node) -> Claim | None:
        if node in self.assigned:
            return replace(
                read_lms_name(node.name, self.directory) or Claim(whole=True),
                students=(self.assigned[node],),
                problem=None,
                by_name=False,
            )
        return read_lms_name(node.name, self.directory) or self.directory.read(node.name)

    def _claim(self, node: Node, given: bool) -> Claim | None:
        """The claim on all of ``node``. A class's folder has none, whatever it is called."""
        claim = self._named(node)
        if not claim or claim.account or node.children is None or node in self.assigned:
            return claim
        # Inside a folder that is surely one student's, names are the student's to choose.
        doubtful = given or len(node.name) < 3
        if claim.whole and not doubtful:
            return claim
        others = {
            inner.students or inner.account
            for child in node.walk()
            if child is not node
            and _has_notebook(child)
            and (inner := self._named(child))
            and (inner.students or inner.account)
            and (inner.account or not set(inner.students) <= set(claim.students))
        }
        if not others:
            return claim
        if len(others) > 1 or not claim.whole:
            return None
        if len(node.name) < 3:
            return Claim(problem="The folder and a file in it name different students.")
        return claim


def doubt_namesakes(bundles: list[Bundle]) -> None:
    """Two LMS accounts of one name are two people, even if the roster has only one of them."""
    accounts = defaultdict(set)
    for bundle in bundles:
        if bundle.claim.by_name:
            accounts[bundle.claim.students].add(bundle.claim.account)
    for bundle in bundles:
        if bundle.claim.by_name and len(accounts[bundle.claim.students]) > 1:
            problem = "The LMS has two students of this name, and the roster one."
            bundle.claim = replace(bundle.claim, students=(), problem=problem)


def _sender(node: Node, claim: Claim) -> object:
    """Equal for neighbours that were handed in together."""
    if claim.account:
        return claim.account, claim.submitted_at
    return claim.students if claim.students and node.children is None else node


def _has_notebook(node: Node) -> bool:
    return any(file.is_notebook for file in node.walk())


def _is_data(node: Node) -> bool:
    return not re.search(r"\.(pdf|docx?|html?|zip|rar|7z)$", node.name, re.IGNORECASE)
