"""One change to a student's right work costs what it should, whatever their data."""

import pytest

from tests.bank.student import marks_by_seed, work_for

MISPRINTED_F_DENSITY = """from scipy.special import beta
    root = ((dof1 * x) ** dof2 * dof2**dof2 / (dof1 * x + dof2) ** (dof1 + dof2)) ** 0.5
    return root / (x * beta(dof1 / 2, dof2 / 2))"""

SLIPS = {
    "column means are charged once": (
        "cepheid-means",
        {"axis=1": "axis=0"},
        {"field_means": "means_of_columns"},
    ),
    "a value without its uncertainty is still carried": (
        "emission-line",
        {', fit.params["mu"].stderr)': ",)"},
        {"line_centre": "wrong_uncertainty"},
    ),
    "the default start costs nothing": (
        "mirror-cooling",
        {
            "[np.ptp(temperature), 3 / hours.max(), temperature.min()]": "[1, 1, 1]",
            ", p0=start": "",
        },
        {},
    ),
    "the lower tail does not go with the larger sum on top": (
        "strange-metal",
        {"ppf(0.95": "ppf(0.05", "> f_rivals_limit": "> 1 / f_rivals_limit"},
        {"f_rivals_limit": "lower_tail"},
    ),
    "the misprinted F density is named": (
        "two-cameras",
        {"return f.pdf(x, dof1, dof2)": MISPRINTED_F_DENSITY},
        {"f_density": "misprinted_power"},
    ),
    "SciPy's t density is accepted": (
        "transit-depth",
        {"# %%\nlevel": "t_density = stats.t.pdf\n# %%\nlevel"},
        {},
    ),
}


@pytest.mark.parametrize("variants", [2, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("exercise_id", "changes", "charged"), SLIPS.values(), ids=SLIPS)
def test_only_the_slip_costs_points(warm_engine, exercise_id, changes, charged, variants):
    work = work_for(exercise_id)
    for right, changed in changes.items():
        assert right in work
        work = work.replace(right, changed)
    for seed, marks in marks_by_seed(warm_engine, exercise_id, work, variants).items():
        lost = {mark.name: mark.mistake for mark in marks if mark.points < mark.max_points}
        assert lost == charged, f"seed {seed}"
