"""Invented classes whose notebooks every grader can grade."""

import base64
import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path

from generator.cells import NotebookCell, code_cell, notebook_json
from generator.handout import answer_marker
from grader.course import Assignment, open_course
from grader.course.creation import FIRST_EXERCISES, init_course
from grader.course.generation import generate
from grader.roster import Student, save_roster

POINTS = 24
PLOT = """
plt.plot({x}, {y}, "o", label="data")
plt.plot({x}, fit.best_fit, label="fit")
plt.xlabel("{x}")
plt.ylabel("{y}")
plt.legend()
plt.show()"""
ROCKET_PLOT, CO2_PLOT = PLOT.format(x="speed", y="force"), PLOT.format(x="year", y="co2")
STANDARD = {
    "rocket-drag": [
        """import lmfit
from scipy import optimize, stats

fit = lmfit.models.LinearModel().fit(force, x=speed)
slope, intercept = fit.best_values["slope"], fit.best_values["intercept"]
slope_error, r2, s_yx = fit.params["slope"].stderr, fit.rsquared, np.sqrt(fit.redchi)
print(fit.fit_report())"""
        + ROCKET_PLOT,
        """logs = np.log(speed), np.log(force)
(log_a, power_b), _ = optimize.curve_fit(lambda u, a, b: a + b * u, *logs)
power_a = np.exp(log_a)""",
    ],
    "keeling-co2": [
        """fit = lmfit.models.QuadraticModel().fit(co2, x=year - 1960, a=0.01, b=1, c=300)
a0, a1, a2 = (fit.best_values[name] for name in "cba")"""
        + CO2_PLOT,
        "co2_2005, co2_2030 = fit.eval(x=np.array([45, 70]))",
        """line = stats.linregress(year, co2)
sr_line = np.sum((co2 - line.intercept - line.slope * year) ** 2)
f_curvature = (sr_line - fit.chisqr) / fit.redchi""",
    ],
    "cluster-ages": [
        """groups = [age[cluster == name] for name in np.unique(cluster)]
ssb = sum(len(g) * (g.mean() - age.mean()) ** 2 for g in groups)
sse = sum(np.sum((g - g.mean()) ** 2) for g in groups)""",
        """f_stat, p_anova = stats.f_oneway(*groups)
f_critical = stats.f.ppf(0.95, len(groups) - 1, len(age) - len(groups))
ages_differ = p_anova < 0.05""",
    ],
    "coin-counts": [
        """expected_heads, sigma_heads = flips / 2, np.sqrt(flips) / 2
z = (heads - expected_heads) / sigma_heads
p_value = 2 * stats.norm.sf(abs(z))
coin_biased = p_value < 0.05"""
    ],
}
LOAD_AGES = """\
cluster, age = np.loadtxt("clusters.csv", str, delimiter=",", skiprows=1, unpack=True)
age = age.astype(float)"""
STATSMODELS = """import pandas as pd
import statsmodels.formula.api as smf

stars = pd.read_csv("clusters.csv")
print(smf.ols("age ~ cluster", stars).fit().summary())
stars.groupby("cluster").describe()"""
Slip = tuple[str, str]
"""A piece of the right code, and what stands in its place."""
RIGHT: Slip = ("", "")
SLIPS: tuple[Slip, ...] = (
    ("2 * stats.norm.sf", "stats.norm.sf"),  # the exercises name these two
    ("np.sqrt(fit.redchi)", "fit.redchi"),
    ("line.intercept - line.slope", "line.intercept + line.slope"),  # and not these
    ("np.sum((g - g.mean()) ** 2)", "np.mean((g - g.mean()) ** 2)"),
)
SLIP_IN_EVERY_THIRD = tuple(each for slip in SLIPS for each in (slip, RIGHT, RIGHT))

Cells = list[NotebookCell]


def _without_figures(cells: Cells) -> Cells:
    sources = (c["source"].replace(ROCKET_PLOT, "").replace(CO2_PLOT, "") for c in cells)
    return [cell | {"source": source} for cell, source in zip(cells, sources, strict=True)]


def _with_stored_output(cells: Cells) -> Cells:
    picture = base64.b64encode(random.Random(0).randbytes(3_000_000)).decode()
    output = {"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}}
    return [*cells, code_cell("pass") | {"outputs": [output]}]


SHAPES: dict[str, Callable[[Cells], Cells]] = {
    "standard": lambda cells: cells,
    "pandas and statsmodels": lambda cells: [*cells, code_cell(STATSMODELS)],
    "no figures": _without_figures,
    "ten figures": lambda cells: [*cells, *(code_cell(CO2_PLOT) for _ in range(8))],
    "200 cells": lambda cells: [
        *cells,
        *(code_cell(f"v{n} = co2.mean() * {n}\nv{n}") for n in range(186)),
    ],
    "4 MB of stored output": _with_stored_output,
}


def new_course(root: Path, size: int) -> Assignment:
    """Nothing is generated yet."""
    students = [Student(f"s{number:04}", f"Invented {number}") for number in range(size)]
    save_roster(init_course(root).root / "roster.csv", students)
    return open_course(root).assignment("hw1")


def hand_in(
    assignment: Assignment, shape: str = "standard", slips: Sequence[Slip] = (RIGHT,)
) -> list[Path]:
    """Generate, and write each student's work to ``inbox/<id>/hw1.ipynb``.

    The students take the ``slips`` in turn.
    """
    paths = []
    for number, handout in enumerate(generate(assignment)):
        cells = _worked(json.loads(handout.read_bytes())["cells"], slips[number % len(slips)])
        path = assignment.course.root / "inbox" / handout.parent.name / handout.name
        path.parent.mkdir(parents=True)
        path.write_text(notebook_json([*SHAPES[shape](cells), *_test_cells()]), encoding="utf-8")
        paths.append(path)
    return paths


def _worked(cells: Cells, slip: Slip) -> Cells:
    work = {answer_marker(exercise): iter(sources) for exercise, sources in STANDARD.items()}
    for cell in cells:
        if sources := work.get(cell["source"].partition("\n")[0]):
            cell["source"] = next(sources).replace(*slip)
        elif "import pandas" in cell["source"]:  # the standard notebook does without it
            cell["source"] = LOAD_AGES
    return cells


def _test_cells() -> Cells:
    """Where nbgrader puts back its hidden tests. The other graders run a comment."""
    marking = {"grade": True, "locked": True, "solution": False, "schema_version": 3, "task": False}
    identity = {"grade_id": "all", "points": POINTS}
    return [code_cell(f"# Tests of {', '.join(FIRST_EXERCISES)}", nbgrader=marking | identity)]
