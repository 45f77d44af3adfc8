"""What must be alike on two machines for a notebook to give the same result on both."""

import hashlib
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

_COMPARED = """
numpy scipy pandas matplotlib statsmodels lmfit astropy uncertainties
iminuit pint scikit-learn seaborn sympy ipython ipykernel dask distributed
"""
_RUN_ON_WORKERS = ("grader/cluster", "grader/execution")


def _code_digest() -> str:
    root = Path(__file__).parents[2]
    files = [path for folder in _RUN_ON_WORKERS for path in (root / folder).rglob("*.py")]
    sources = sorted(path.read_text("utf-8") for path in (*files, root / "generator/plain.py"))
    return hashlib.sha256("\0".join(sources).encode()).hexdigest()[:8]


# Two clones can share a version number. Taken now, since a worker goes on running the code that it
# imported even if fitgrade is upgraded beneath it.
_CODE = _code_digest()


def versions() -> dict[str, str]:
    return {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "fitgrade": f"{_version('fitgrade')} (code {_CODE})",
        **{name: _version(name) for name in _COMPARED.split()},
    }


def differences(here: Mapping[str, str], there: Mapping[str, str]) -> list[str]:
    return [
        f"{name} is {there.get(name, 'unknown')} there and {version} here"
        for name, version in here.items()
        if there.get(name) != version
    ]


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "missing"
