"""Work done once in the warm parent, so that no child has to do it."""

import contextlib
import gc
import importlib
import io
import sys
import warnings
from collections.abc import Collection, Iterable
from typing import Any

from .checks import remember_libraries

_SHELL = """
%time x = [1.5, "a"]
print(f"{x[0]:.3f}")
x
"""
_EXERCISES = {
    "numpy": """
import io, numpy as np, numpy.random, numpy.ma
x, y = np.loadtxt(io.StringIO("1,2\\n2,3\\n3,5\\n4,6"), delimiter=",", unpack=True)
np.genfromtxt(io.StringIO("a,b\\n2,3"), delimiter=",", names=True)
np.polyfit(x, y, 1), x.std()
""",
    "pandas": """
import io, pandas as pd
table = pd.read_csv(io.StringIO("a,b\\n1,2.5\\n2,3.5"))
table.groupby("a").mean()
""",
    "scipy.stats": """
from scipy import stats
stats.linregress(x, y), stats.f_oneway(x, y), stats.norm.sf(1), stats.f.ppf(0.9, 2, 3)
""",
    "lmfit": """
import lmfit
fit = lmfit.Model(lambda x, a=1, b=1: a * x + b).fit(y, x=x)
fit.fit_report()
""",
    "matplotlib.pyplot": """
import matplotlib.pyplot as plt
figure, axes = plt.subplots(figsize=(3, 2))
axes.errorbar(x, y, 0.1, fmt="o", label="data")
axes.scatter(x, y)
axes.set(xlabel="x", title="y")
axes.legend()
plt.show()
""",
}


def warm_up(shell: Any, modules: Iterable[str]) -> None:
    # Libraries ask the built-in `get_ipython` where they run, once, as they are imported.
    for name in modules:
        # A notebook that imports it will meet the same error, and report it.
        with contextlib.suppress(Exception), shell.builtin_trap:
            importlib.import_module(name)
    before = [(names, dict(names)) for names in (shell.user_ns, shell.user_ns_hidden)]
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        shell.run_cell(_SHELL)
        for name, source in _EXERCISES.items():
            if name in sys.modules:
                shell.run_cell(source)
    if "matplotlib.pyplot" in sys.modules:
        # Likewise, a job that reads a plot.
        with contextlib.suppress(ImportError):
            importlib.import_module(f"{__package__}.drawn")
    for names, content in before:
        names.clear()
        names.update(content)
    shell.user_ns["_oh"].clear()
    shell.displayhook._ = shell.displayhook.__ = shell.displayhook.___ = ""
    shell.last_execution_result = None
    # Frozen objects are never visited by the collector, so children leave their pages shared.
    gc.freeze()


def warm_further(guarded: Collection[str]) -> None:
    """What only some notebooks need, and so pays only over many."""
    if "matplotlib.pyplot" in sys.modules:
        from matplotlib.mathtext import MathTextParser

        # This builds the grammar for `$…$` and logarithmic axes. A formula with a letter in it
        # would keep a font open, whose descriptor means something else in a child.
        with contextlib.suppress(Exception):
            MathTextParser("path").parse(r"$\,$")
    remember_libraries(guarded)
    gc.freeze()
