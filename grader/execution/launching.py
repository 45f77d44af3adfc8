"""What a new interpreter is given: its variables, and the code that it is to run."""

import functools
import os
import site
import sys
from pathlib import Path

from grader.execution.environment import LENT, cache_folder, lent_packages

PACKAGE = "_fitgrade"
ROOT = Path(__file__).parents[2]

_KEPT = (
    "PYTHONPATH",
    "PYTHONHOME",
    "LD_LIBRARY_PATH",
    "TMPDIR",
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
    LENT,
)
_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)

_LOAD_OUR_PACKAGES = """
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
for name in ("generator", "grader"):
    spec = PathFinder.find_spec(name, [{root!r}])
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
"""


def calling_main(module: str, *arguments: object) -> str:
    """Source for ``python -c`` that calls ``main(*arguments)`` in this installation's ``module``.

    Our packages are loaded by their place, and ``sys.path`` is left alone. At its end, ``ROOT``
    would lose to another installation; at its start, site-packages would shadow the standard
    library.
    """
    loading = _LOAD_OUR_PACKAGES.format(root=str(ROOT))
    return f"{loading}from {module} import main\nmain{arguments!r}"


def variables_for(python: str) -> dict[str, str]:
    variables = {name: os.environ[name] for name in _KEPT if name in os.environ}
    if python != sys.executable:
        variables = {name: each for name, each in variables.items() if "PYTHON" not in name}
        variables |= lent_packages()
    elif site.ENABLE_USER_SITE:
        variables["PYTHONUSERBASE"] = site.getuserbase()
    # On Windows, libraries find their DLLs through PATH.
    search = os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath
    return {
        **variables,
        **dict.fromkeys(_THREAD_COUNTS, "1"),
        "PATH": f"{Path(python).parent}{os.pathsep}{search}",
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "MALLOC_ARENA_MAX": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    }


@functools.cache
def program() -> str:
    """Source that makes the folder ``inside`` importable as ``PACKAGE``."""
    sources = {
        f"{PACKAGE}.{path.stem}".removesuffix(".__init__"): path.read_text(encoding="utf-8")
        for path in Path(__file__).with_name("inside").glob("*.py")
    }
    checkout = None if ROOT.name.endswith("-packages") else str(ROOT)
    return f"{sources.pop(f'{PACKAGE}.boot')}\nload({sources!r}, {checkout!r})\n"


def font_folder() -> Path:
    """Where Matplotlib's list of fonts outlives a run. Building it takes seconds."""
    return cache_folder() / "matplotlib"


def font_cache(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("fontlist*.json")}
