"""The versions of Python and of the libraries on which a notebook's results can depend."""

import re
import sys
from collections.abc import Mapping
from functools import cache

Versions = Mapping[str, str]
"""By ``"python"`` and by the name of each package."""

LIBRARIES = {
    **{
        name: name
        for name in (
            *("numpy", "pandas", "scipy", "matplotlib", "statsmodels", "lmfit"),
            *("uncertainties", "astropy", "sympy", "seaborn", "iminuit"),
        )
    },
    "sklearn": "scikit-learn",
}
"""Each module, and the package that holds it."""
_NUMBER = re.compile(r"\d{1,4}(?:\.\d{1,4}){1,3}", re.ASCII)


def checked(claimed: Mapping[str, object]) -> dict[str, str]:
    """What a student's file says, cut down to plain version numbers of the known libraries."""
    return {
        name: number[0]
        for name in ("python", *LIBRARIES.values())
        if isinstance(text := claimed.get(name), str) and (number := _NUMBER.match(text))
    }


@cache
def own_versions() -> Versions:
    return installed_in(sys.path, sys.version)


def installed_in(folders: list[str], python: str) -> Versions:
    from importlib import metadata

    found = {"python": python}
    for name in LIBRARIES.values():
        if package := next(iter(metadata.distributions(name=name, path=folders)), None):
            found[name] = package.version
    return checked(found)


def series(version: str) -> str:
    """2.2 for 2.2.3. Releases of one series are taken to behave alike."""
    return ".".join(version.split(".")[:2])


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, series(version).split(".")))


def differing(theirs: Versions, ours: Versions) -> list[str]:
    """The names that both have, in different series."""
    return [name for name in theirs if name in ours and series(theirs[name]) != series(ours[name])]


def names_a_library(versions: Versions) -> bool:
    return any(name != "python" for name in versions)


def listed(versions: Versions, names: list[str] | None = None) -> str:
    return ", ".join(f"{name} {series(versions[name])}" for name in names or versions)
