"""Which modules are worth importing once for a whole batch, and which of them are safe."""

import importlib.machinery
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

_SAFE = {
    "numpy": "fft linalg ma polynomial random testing",
    "scipy": "constants fft integrate interpolate linalg ndimage odr optimize signal sparse "
    "spatial special stats",
    "matplotlib": "cm colors dates gridspec patches pyplot ticker",
    "pandas": "",
    "lmfit": "models",
    "uncertainties": "umath unumpy",
    "statsmodels": "api formula.api stats.anova stats.multicomp stats.proportion stats.weightstats",
    "astropy": "constants coordinates io.ascii io.fits modeling stats table time timeseries units",
    "sympy": "",
    "seaborn": "",
    "sklearn": "linear_model metrics model_selection preprocessing",
    "iminuit": "cost",
}
"""Importing these starts no thread and changes nothing that a notebook without them would see."""

_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^()]*\)|[^\n;#]+)", re.MULTILINE
)
_ITEM = re.compile(r"([\w.]+)(?:\s+as\s+(\w+))?")
_PLOTS = re.compile(r"%matplotlib|%pylab|pylab|\.(?:plot|hist|boxplot|plot_fit)\b")


def imported_modules(cells: Iterable[str] | Mapping[int, str]) -> set[str]:
    """The dotted names that these code cells import, as far as they may be preloaded."""
    source = "\n".join(cells.values() if isinstance(cells, Mapping) else cells)
    names = {"matplotlib.pyplot"} if _PLOTS.search(source) else set()
    for package, items in _IMPORT.findall(source):
        names.add(package)
        for name, alias in _ITEM.findall(items):
            names.add(f"{package}.{name}" if package else name)
            if not package and name == "scipy":
                # SciPy imports its parts when they are first used.
                used = re.findall(rf"\b{alias or name}\.(\w+)", source)
                names.update(f"scipy.{part}" for part in used)
    return set(preloadable(names))


def preloadable(names: Iterable[str]) -> list[str]:
    safe = set()
    for name in names:
        package, _, rest = name.partition(".")
        if package in _SAFE:
            safe.add(package)
            parts = (part for part in _SAFE[package].split() if f"{rest}.".startswith(f"{part}."))
            safe.update(f"{package}.{part}" for part in parts)
    return sorted(safe)


def shadows_a_package(files: Iterable[str]) -> bool:
    """Whether a student's module has the name of an installed one, which may be preloaded."""
    installed = [entry for entry in sys.path if entry.endswith("-packages")]
    for path in map(PurePosixPath, files):
        module = path.parent if path.name == "__init__.py" else path.with_suffix("")
        if path.suffix != ".py" or len(module.parts) != 1:
            continue
        spec = importlib.machinery.PathFinder.find_spec(module.name, installed)
        if spec and spec.origin and module.name not in ("fitgrade", "generator", "grader"):
            return True
    return False
