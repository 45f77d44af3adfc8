"""NIST's Statistical Reference Datasets, and the digits that each library reaches on them.

`python -m tests.stats.nist` prints the tables of docs/stats.md.
"""

import math
import re
import warnings
from pathlib import Path

import lmfit
import numpy as np
from numpy import arctan, cos, exp, pi, sin
from scipy import linalg, optimize
from scipy.stats import f_oneway
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.oneway import anova_oneway

from fitgrade import stats

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "nist"
OURS = "fitgrade"

# One fewer than NIST prints, since its last digit is rounded.
MOST_DIGITS = {"linear": 14, "anova": 14, "nonlinear": 10}


def _chwirut(x, a, b, c):
    return exp(-a * x) / (b + c * x)


def _saturation(x, a, b):
    return a * (1 - exp(-b * x))


def _gauss(x, a, b, c, d, e, f, g, h):
    return a * exp(-b * x) + c * exp(-((x - d) ** 2) / e**2) + f * exp(-((x - g) ** 2) / h**2)


def _lanczos(x, a, b, c, d, e, f):
    return a * exp(-b * x) + c * exp(-d * x) + e * exp(-f * x)


def _enso(x, a, b, c, d, e, f, g, h, i):
    cycles = [(12, b, c), (d, e, f), (g, h, i)]
    return a + sum(u * cos(2 * pi * x / t) + v * sin(2 * pi * x / t) for t, u, v in cycles)


def _hahn(x, a, b, c, d, e, f, g):
    return (a + b * x + c * x**2 + d * x**3) / (1 + e * x + f * x**2 + g * x**3)


MODELS = {
    "BoxBOD": _saturation,
    "Chwirut1": _chwirut,
    "Chwirut2": _chwirut,
    "DanWood": lambda x, a, b: a * x**b,
    "ENSO": _enso,
    "Gauss1": _gauss,
    "Gauss2": _gauss,
    "Hahn1": _hahn,
    "Lanczos1": _lanczos,
    "Lanczos2": _lanczos,
    "Lanczos3": _lanczos,
    "MGH09": lambda x, a, b, c, d: a * (x**2 + x * b) / (x**2 + x * c + d),
    "MGH10": lambda x, a, b, c: a * exp(b / (x + c)),
    "Misra1a": _saturation,
    "Misra1b": lambda x, a, b: a * (1 - (1 + b * x / 2) ** -2),
    "Misra1c": lambda x, a, b: a * (1 - (1 + 2 * b * x) ** -0.5),
    "Nelson": lambda x, a, b, c: a - b * x[0] * exp(-c * x[1]),
    "Rat42": lambda x, a, b, c: a / (1 + exp(b - c * x)),
    "Rat43": lambda x, a, b, c, d: a / (1 + exp(b - c * x)) ** (1 / d),
    "Roszman1": lambda x, a, b, c, d: a - b * x - arctan(c / (x - d)) / pi,
}


def names(kind):
    return sorted(path.stem for path in (FOLDER / kind).glob("*.dat"))


def digits(found, certified, most):
    """Whole correct digits of the worst value: −log₁₀ of its relative error, rounded down.

    Where the certified value is 0, the error is absolute.
    """
    error = np.max(
        np.abs(np.subtract(found, certified)) / np.where(certified, np.abs(certified), 1)
    )
    if not error < 1:
        return 0
    return min(most, math.floor(-math.log10(error))) if error else most


def read(kind, name):
    text = (FOLDER / kind / f"{name}.dat").read_text(encoding="ascii")
    first, last = map(int, re.search(r"Data\s+\(lines\s+(\d+)\s+to\s+(\d+)", text).groups())
    return text, np.loadtxt(text.splitlines()[first - 1 : last]).T


def rows(label, text):
    """The numbers on each line that starts with ``label``."""
    lines = re.findall(rf"^ *{label}((?: +[-+.\dEe]+)+) *$", text, re.MULTILINE)
    return np.array([line.split() for line in lines], dtype=float)


def linear(name):
    """For each library, the digits of the parameters, their errors and the residual deviation."""
    text, (y, *predictors) = read("linear", name)
    parameters, errors = rows(r"B\d+", text).T
    m = len(parameters)
    if name == "Longley":
        design = np.column_stack([np.ones_like(y), *predictors])
    elif name.startswith("NoInt"):
        design = np.column_stack(predictors)
    else:
        design = np.vander(predictors[0], m, increasing=True)

    def ours():
        if name == "Longley" or name.startswith("NoInt"):
            return _of_fit(stats.fit_linear(design, y))
        return _of_fit(stats.fit_polynomial(predictors[0], y, m - 1))

    def lstsq(driver):
        found = linalg.lstsq(design, y, lapack_driver=driver)[0]
        return found, np.full(m, np.nan), _deviation(y - design @ found, m)

    def ols(method):
        result = OLS(y, design).fit(method=method)
        return result.params, result.bse, math.sqrt(result.scale)

    problem = (lambda x, *a: x @ a, design, y, np.ones(m))
    routes = {
        OURS: [ours],
        "SciPy": [lambda: lstsq("gelsd"), lambda: lstsq("gelsy"), *_scipy_routes(*problem)],
        "statsmodels": [lambda: ols("pinv"), lambda: ols("qr")],
        "lmfit": _lmfit_routes(*problem),
    }
    return _score(routes, (parameters, errors, rows("Standard Deviation", text)[0]), "linear")


def nonlinear(name, start):
    """The same three figures, from NIST's start 1 (far) or 2 (near)."""
    text, (y, *predictors) = read("nonlinear", name)
    table = rows(r"b\d+ *=", text).T
    x, y = (np.array(predictors), np.log(y)) if name == "Nelson" else (predictors[0], y)
    problem = (MODELS[name], x, y, table[start - 1])
    routes = {
        OURS: [lambda: _of_fit(stats.fit_curve(*problem))],
        "SciPy": _scipy_routes(*problem),
        "lmfit": _lmfit_routes(*problem),
    }
    deviation = rows("Residual Standard Deviation:", text)[0]
    return _score(routes, (table[2], table[3], deviation), "nonlinear")


def anova(name):
    """For each library, the digits of F; for ours, of the two sums of squares too."""
    text, (labels, values) = read("anova", name)
    groups = [values[labels == label] for label in np.unique(labels)]
    (_, ssb, _, f), (_, sse, _) = rows(r"Between \w+", text)[0], rows(r"Within \w+", text)[0]
    ours = stats.one_way_anova(groups)
    routes = {
        "SciPy": [lambda: [f_oneway(*groups).statistic]],
        "statsmodels": [lambda: [anova_oneway(groups, use_var="equal").statistic]],
    }
    ours_digits = digits([ours.f, ours.ssb, ours.sse], [f, ssb, sse], MOST_DIGITS["anova"])
    return {OURS: (ours_digits,), **_score(routes, [f], "anova")}


def _of_fit(fit):
    return fit.parameters, fit.errors, fit.s_yx


def _deviation(residuals, m):
    return math.sqrt(residuals @ residuals / (len(residuals) - m))


_TIGHT = {"ftol": 1e-15, "xtol": 1e-15}


def _scipy_routes(model, x, y, start):
    def fit(**options):
        found, covariance = optimize.curve_fit(model, x, y, start, **options)
        return found, np.sqrt(covariance.diagonal()), _deviation(y - model(x, *found), len(start))

    return [fit, lambda: fit(maxfev=5000, **_TIGHT), lambda: fit(method="trf", **_TIGHT)]


def _lmfit_routes(model, x, y, start):
    def fit(**options):
        parameters = lmfit.create_params(**{f"b{j}": value for j, value in enumerate(start)})
        result = lmfit.minimize(
            lambda p: y - model(x, *p.valuesdict().values()), parameters, max_nfev=5000, **options
        )
        found = [(p.value, p.stderr or np.nan) for p in result.params.values()]
        return *np.transpose(found), math.sqrt(result.redchi)

    return [fit, lambda: fit(**_TIGHT)]


def _score(routes, certified, kind):
    """Each library is credited, figure by figure, with the best of its routes."""

    def attempt(route):
        try:
            with warnings.catch_warnings(action="ignore"):
                found = route()
        except (RuntimeError, ValueError):  # It did not converge.
            return [0] * len(certified)
        return [digits(*pair, MOST_DIGITS[kind]) for pair in zip(found, certified, strict=True)]

    return {
        library: tuple(np.max([attempt(route) for route in own], axis=0).tolist())
        for library, own in routes.items()
    }


def _print_table(scores):
    libraries = list(next(iter(scores.values())))
    print("| Set |", " | ".join(libraries), "|")
    print("|---" * (len(libraries) + 1) + "|")
    for name, score in scores.items():
        print(f"| {name} |", " | ".join(" / ".join(map(str, s)) for s in score.values()), "|")
    print()


if __name__ == "__main__":
    _print_table({name: linear(name) for name in names("linear")})
    _print_table({name: anova(name) for name in names("anova")})
    _print_table(
        {f"{name}, {n}": nonlinear(name, n) for name in names("nonlinear") for n in (1, 2)}
    )
