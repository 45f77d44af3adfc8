"""This very version of fitgrade as a wheel, with what installs it on another machine."""

import base64
import csv
import hashlib
import io
import sys
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from generator.bank import SHIPPED
from generator.errors import UserError
from grader.formats.zips import zip_bytes

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

_ORIGIN = Path(__file__).resolve().parents[3]
_NUMERICAL = ("numpy", "scipy", "pandas", "lmfit", "statsmodels", "astropy", "matplotlib")
_OFTEN_IMPORTED = ("iminuit", "pint", "scikit-learn", "seaborn", "sympy")
_WHEEL = "Wheel-Version: 1.0\nGenerator: fitgrade\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def product_files(course: Path | None = None) -> dict[str, bytes]:
    """By name: the wheel, lists of libraries, and ``install.sh``, which installs them all.

    Notebooks also get what the course's ``requirements.txt`` lists, and some common libraries if
    they are installed here.
    """
    version, required = _project()
    wanted = [*required, *_installed(map(Requirement, _OFTEN_IMPORTED), with_needs=False)]
    own = course / "requirements.txt" if course else None
    more = _read_requirements(own) if own and own.is_file() else []
    versions = _installed(map(Requirement, [*wanted, *more]))
    pins = {name: f"{name}=={versions[name]}" for name in sorted(versions)}
    return {
        f"fitgrade-{version}-py3-none-any.whl": _wheel(version, required),
        "requirements.txt": _lines([*wanted, *more]),
        "versions.txt": _lines(pins.values()),
        "numerical-versions.txt": _lines(pins[name] for name in _NUMERICAL if name in pins),
        "install.sh": Path(__file__).with_name("install.sh").read_text("utf-8").encode(),
    }


def _project() -> tuple[str, list[str]]:
    """The version and requirements. In a clone, the installed metadata may be older than they."""
    if SHIPPED == _ORIGIN:
        project = tomllib.loads((_ORIGIN / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        return project["version"], project["dependencies"]
    required = (each for each in metadata.requires("fitgrade") or () if "extra ==" not in each)
    return metadata.version("fitgrade"), list(required)


def _read_requirements(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    found = []
    for number, line in enumerate(lines, start=1):
        if text := line.partition("#")[0].strip():
            try:
                requirement = Requirement(text)
            except ValueError:
                raise UserError(
                    f"{path}, line {number}: {text[:80]!r} is not a package. Save the file as "
                    "UTF-8, with one name on each line, such as seaborn or emcee>=3."
                ) from None
            if canonicalize_name(requirement.name) != "fitgrade":
                found.append(str(requirement))
    return found


def _installed(requirements: Iterable[Requirement], with_needs: bool = True) -> dict[str, str]:
    """The public version of each that is installed here, and of all that it needs."""
    versions: dict[str, str] = {}
    waiting, seen = list(requirements), set()
    while waiting:
        requirement = waiting.pop(0)
        name = canonicalize_name(requirement.name)
        if (key := (name, frozenset(requirement.extras))) in seen:
            continue
        seen.add(key)
        try:
            found = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        versions[name] = found.version.partition("+")[0]
        extras = [{"extra": each} for each in ("", *requirement.extras)]
        for need in map(Requirement, (found.requires or ()) if with_needs else ()):
            if need.marker is None or any(map(need.marker.evaluate, extras)):
                waiting.append(need)
    return versions


def _wheel(version: str, required: list[str]) -> bytes:
    info = f"fitgrade-{version}.dist-info"
    described = ["Metadata-Version: 2.1", "Name: fitgrade", f"Version: {version}"]
    needs = ["Requires-Python: >=3.11", *(f"Requires-Dist: {each}" for each in required)]
    files = {
        **{name: path.read_bytes() for name, path in sorted(_sources())},
        f"{info}/METADATA": _lines([*described, *needs]),
        f"{info}/WHEEL": _WHEEL.encode(),
        f"{info}/entry_points.txt": b"[console_scripts]\nfitgrade = fitgrade.cli:main\n",
    }
    record = io.StringIO()
    rows = [(name, _digest(content), str(len(content))) for name, content in files.items()]
    csv.writer(record, lineterminator="\n").writerows([*rows, (f"{info}/RECORD", "", "")])
    return zip_bytes(files | {f"{info}/RECORD": record.getvalue().encode()})


def _sources() -> Iterator[tuple[str, Path]]:
    folders = {name: _ORIGIN / name for name in ("fitgrade", "generator", "grader")}
    if SHIPPED == _ORIGIN:
        folders |= {f"generator/shipped/{n}": SHIPPED / n for n in ("exercises", "solutions")}
    for prefix, folder in folders.items():
        for path in folder.rglob("*"):
            name = path.relative_to(folder)
            if path.is_file() and not any(p.startswith((".", "__pycache__")) for p in name.parts):
                yield f"{prefix}/{name.as_posix()}", path


def _digest(content: bytes) -> str:
    encoded = base64.urlsafe_b64encode(hashlib.sha256(content).digest())
    return f"sha256={encoded.decode().rstrip('=')}"


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{each}\n" for each in items).encode()
