"""The files that a repository needs for its workflow."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from generator.bank import SHIPPED
from generator.errors import UserError
from generator.files import write_whole
from grader.course import Course, find_course
from grader.term.bundle.product import PYTHON, product_files

BUNDLES = Path("ci/bundles")
HANDED_IN = Path("handed-in")
FETCHED = Path("fetched")
REPORTS = Path("reports/ci")


@dataclass(frozen=True)
class Written:
    workflow: Path
    proposal: Path | None = None
    """Where ours went, because another workflow has its place."""


def add_staff_workflow(course: Course, host: str) -> Written:
    """Run again, it brings ``ci/`` up to this version."""
    _write_product(course.root / "ci", product_files(course.root))
    return _write_workflow(course.root, "staff", host)


def add_practice_workflow(folder: Path, host: str) -> Written:
    """Nothing of any course goes in."""
    if course := find_course(folder):
        raise UserError(
            f"{folder} lies in the course {course}, which students must not get. Name the folder "
            "of the repository that students start from."
        )
    if (SHIPPED / "course.toml").exists():
        raise UserError(
            f"{SHIPPED} is both fitgrade's source and a course, so its own solutions would go to "
            "students. Run this from a clean installation."
        )
    files = product_files() | {"check.sh": _template("check.sh").encode()}
    _write_product(folder / ".fitgrade", files)
    (folder / "practice").mkdir(exist_ok=True)
    (folder / "practice" / ".gitkeep").touch()
    return _write_workflow(folder, "practice", host)


def _write_product(folder: Path, files: Mapping[str, bytes]) -> None:
    # A checkout on Windows must not change the scripts' line ends.
    for name, content in {**files, ".gitattributes": b"* -text\n"}.items():
        write_whole(folder / name, content)
    for wheel in folder.glob("fitgrade-*.whl"):
        if wheel.name not in files:
            wheel.unlink()


def _write_workflow(root: Path, kind: str, host: str) -> Written:
    text = _template(f"{kind}-{host}.yml")
    path = root / (f".github/workflows/{kind}.yml" if host == "github" else ".gitlab-ci.yml")
    if path.exists() and path.read_text(encoding="utf-8", errors="replace") != text:
        proposal = path.with_name(f"{path.name}.new")
        write_whole(proposal, text)
        return Written(path, proposal)
    write_whole(path, text)
    return Written(path)


def _template(name: str) -> str:
    path = Path(__file__).with_name("workflows") / name
    return path.read_text(encoding="utf-8").replace("@PYTHON@", PYTHON)
