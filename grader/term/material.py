"""Sorting what lies in a course folder into the instructor's material, and the rest."""

import os
from collections import defaultdict
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from generator.errors import UserError
from generator.named_files import named_files
from generator.unfinished import is_draft
from grader.course import Course
from grader.course.folder import GRADEBOOK_FILE, SECRET_FILE
from grader.term.student_traces import TABLES, StudentTraces

MATERIAL = ("assignments", "exercises", "solutions", "environments")
_CACHES = (
    *(".git", ".editions", "__pycache__", ".ipynb_checkpoints"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"),
)
_OF_THIS_TERM = (
    *(SECRET_FILE, f"{GRADEBOOK_FILE}*", "roster.csv", "release", "feedback", "submissions"),
    *("reports", "lms", "lti", "backups", "fetched", "handed-in", "ci/bundles"),
)
_ESSENTIAL = (
    *("course.toml", "assignments/*.toml", "exercises/*.md", "solutions/*.py"),
    *(".gitignore", "ci/fitgrade-*.whl"),
)
_OWN_FOLDERS = (".", *MATERIAL, "tests", "ci")
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar", ".sqlite", ".db")
_NOTES = (".md", ".rst", ".tex", ".txt")

OF_THIS_TERM = "This term's records and keys"
OF_STUDENTS = "From or about students"
UNUSED = "May be class lists or downloads, and no solution names them"
NO_FILE = "Links, and whatever cannot be read"


def is_clutter(path: Path) -> bool:
    """Whether tools made it for themselves: a cache, a virtual environment or a draft."""
    return path.name in _CACHES or is_draft(path) or os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110


class Material:
    """Paths are relative to the course. A folder that is left out whole is named only once."""

    def __init__(self, course: Course) -> None:
        self._root = root = course.root
        self.traces = StudentTraces(course)
        self._secret = b""
        with suppress(UserError):
            self._secret = course.secret.encode(errors="replace")
        solutions = root.glob("solutions/[!.]*.py")
        self._named = {path for each in solutions for path in named_files(each, root)}
        self.left_out: dict[str, list[Path]] = defaultdict(list)
        """By the reason for it."""
        found = {*self._files_in(root, frozenset(), among_work=False), *self._named}
        self.files = sorted(path.relative_to(root) for path in found)
        self.doubtful = sorted(
            path.relative_to(root)
            for path in self._named
            if path.suffix.lower() in TABLES and self.traces.is_about_them(path)
        )
        """Tables that a solution needs, although they look like class lists."""

    def _files_in(self, folder: Path, above: frozenset[Path], among_work: bool) -> list[Path]:
        children = [child for child in sorted(folder.iterdir()) if not is_clutter(child)]
        among_work = among_work or self._holds_work(folder, children)
        files = []
        for child in (each for each in children if each not in self._named):
            try:
                reason = self._why_not(child, among_work)
                if not reason and not child.is_dir():
                    files.append(child)
                elif not reason and child.resolve() not in (within := above | {folder.resolve()}):
                    files += self._files_below(child, within, among_work)
            except OSError:
                if _matches(child.relative_to(self._root), (*_ESSENTIAL, *MATERIAL)):
                    raise
                reason = NO_FILE
            if reason:
                self.left_out[reason].append(child.relative_to(self._root))
        return files

    def _files_below(self, folder: Path, above: frozenset[Path], among_work: bool) -> list[Path]:
        files = self._files_in(folder, above, among_work)
        name = folder.relative_to(self._root)
        if not files and not any(path.is_relative_to(folder) for path in self._named):
            for paths in self.left_out.values():
                if others := [path for path in paths if path.is_relative_to(name)]:
                    paths[-len(others) :] = [name]
        return files

    def _holds_work(self, folder: Path, children: list[Path]) -> bool:
        """Whether students' work lies here, so that the files beside it may be theirs too."""
        name = folder.relative_to(self._root)
        if str(name) in _OWN_FOLDERS:
            return False
        work = [each for each in children if self._is_work(each)]
        # A folder at the top is more likely the instructor's, with one notebook strayed into it.
        is_theirs = len(name.parts) > 1 or 2 * len(work) >= len(children)
        if is_theirs and any(each.suffix == ".ipynb" for each in work):
            return True
        return name.parts[0] not in MATERIAL and 2 * len(work) > len(children)

    def _is_work(self, path: Path) -> bool:
        """Whether it is a student's file, or a folder with their name or their notebook."""
        with suppress(OSError):
            notebooks = path.glob("*.ipynb") if path.is_dir() else ()
            return any(self.traces.is_work(each) for each in (path, *notebooks))
        return False

    def _why_not(self, path: Path, among_work: bool) -> str:
        """Why a file or a whole folder is left out, or nothing if it is not."""
        name, suffix = path.relative_to(self._root), path.suffix.lower()
        in_material = name.parts[0] in MATERIAL
        if _matches(name, _OF_THIS_TERM):
            return OF_THIS_TERM
        if _matches(name, _ESSENTIAL) and path.is_file():
            return ""
        if (path.is_symlink() and not in_material) or not (path.is_file() or path.is_dir()):
            return NO_FILE
        # An exercise's own files are often numbered as students are: frames/001.png.
        if not in_material and self.traces.is_named_for_one(path):
            return OF_STUDENTS
        if path.is_dir():
            is_course = (path / "course.toml").exists()
            return OF_STUDENTS if is_course or path.name.lower() == "submissions" else ""
        if among_work and not (suffix in _NOTES and len(name.parts) == 2):
            return OF_STUDENTS
        if self._is_copy_of_records(path):
            return OF_THIS_TERM
        if self.traces.mentions_one(path.stem) or self.traces.is_about_them(path):
            return OF_STUDENTS
        gathers_at_top = len(name.parts) == 1 and suffix in (*TABLES, ".html")
        return UNUSED if gathers_at_top or (suffix in _ARCHIVES and not in_material) else ""

    def _is_copy_of_records(self, path: Path) -> bool:
        """Whether it holds the secret, or is a gradebook under another name."""
        with path.open("rb") as file:
            start = file.read(2**16)
        is_gradebook = start.startswith(b"SQLite format") and b"submissions" in start
        return is_gradebook or (bool(self._secret) and self._secret in start)


def _matches(name: Path, patterns: tuple[str, ...]) -> bool:
    depth, text = len(name.parts), name.as_posix()
    return any(each.count("/") + 1 == depth and fnmatch(text, each) for each in patterns)
