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


NOVA_ERRORS = """scaled_error = fit.bse[1]
absolute_error = scaled_error / np.sqrt(shell_reduced_chi2)"""
KNOT_FIT = """fit = LinearModel().fit(separation, x=year, weights=1 / error, slope=1, intercept=0)
knot_start = fit.params["intercept"].value
knot_speed = fit.params["slope"].value
chi2_knot = fit.chisqr"""
ROCKET_FIT = "(slope, intercept), covariance = np.polyfit(speed, force, 1, cov=True)"
MIRROR_START = "[np.ptp(temperature), 3 / hours.max(), temperature.min()]"
UNCONVERTED = "np.polynomial.Polynomial.fit({}).coef[::-1]"


def each(mistake, *answers):
    return dict.fromkeys(answers, mistake)


def knot_by(fit):
    """jet-knot's work, with `fit` for the intercept and the slope."""
    return {
        KNOT_FIT: f"from scipy.optimize import curve_fit\nknot_start, knot_speed = {fit}\n"
        "chi2_knot = np.sum(((separation - knot_start - knot_speed * year) / error) ** 2)",
        "fit.nfree": "len(year) - 2",
    }


def unconverted(arguments):
    return {f"np.polyfit({arguments})": UNCONVERTED.format(arguments)}


WEIGHTS = {
    "polyfit with 1/σ² is not charged again in the errors": (
        "nova-shell",
        {
            "shell_a0, shell_a1 = fit.params": "w = 1 / shell_error**2\n"
            "shell_a1, shell_a0 = np.polyfit(years, shell_radius, 1, w=w)",
            "fit.fittedvalues": "shell_a0 + shell_a1 * years",
            "fit.resid": "(shell_radius - shell_a0 - shell_a1 * years)",
            NOVA_ERRORS: "def error(cov):\n"
            "    return np.polyfit(years, shell_radius, 1, w=w, cov=cov)[1][0, 0] ** 0.5\n"
            "absolute_error, scaled_error = error('unscaled'), error(True)",
        },
        each("weights_squared", "shell_a0", "shell_a1"),
    ),
    "WLS with 1/σ is not charged again in the errors": (
        "nova-shell",
        {"1 / shell_error**2": "1 / shell_error"},
        each("weights_not_squared", "shell_a0", "shell_a1"),
    ),
    "WLS with σ": (
        "nova-shell",
        {"1 / shell_error**2": "shell_error"},
        each("errors_as_squared_weights", "shell_a0", "shell_a1"),
    ),
    "sigma=1/error": (
        "jet-knot",
        knot_by("curve_fit(lambda t, a, b: a + b * t, year, separation, sigma=1 / error)[0]"),
        each("errors_as_weights", "knot_start", "knot_speed"),
    ),
    "sigma=1/error²": (
        "jet-knot",
        knot_by("curve_fit(lambda t, a, b: a + b * t, year, separation, sigma=1 / error**2)[0]"),
        each("variances_as_weights", "knot_start", "knot_speed"),
    ),
    "lmfit's χ² follows from its weights": (
        "jet-knot",
        {"weights=1 / error": "weights=1 / error**2"},
        each("weights_squared", "knot_start", "knot_speed"),
    ),
    "WLS with 1/σ for a parabola": (
        "eclipse-timings",
        {
            "best = np.polyfit(epoch, o_minus_c, 2, w=1 / timing_error)": (
                "import statsmodels.api as sm\n"
                "fit = sm.WLS(o_minus_c, np.vander(epoch, 3), weights=1 / timing_error).fit()\n"
                "best = fit.params"
            ),
            "np.sum(normalised_residuals**2) / (len(epoch) - 3)": "fit.scale",
        },
        {"ephemeris": "weights_not_squared"},
    ),
    "the root of the weights for a Gaussian": (
        "emission-line",
        {"1 / flux_error": "1 / np.sqrt(flux_error)"},
        each("weights_not_squared", "line_height", "line_centre", "line_width"),
    ),
}
FALSE_MINIMA = {
    "a Gaussian that starts from ones": (
        "emission-line",
        {"flux.max()": "1", "wavelength[flux.argmax()]": "1", "np.ptp(wavelength) / 10": "1"},
        each("line_not_found", "line_height", "line_width", "recession_speed")
        | {"line_centre": None},
    ),
    "a Gaussian that starts at the rest wavelength": (
        "emission-line",
        {"wavelength[flux.argmax()]": "656.28", "np.ptp(wavelength) / 10": "0.3"},
        {"line_height": "highest_point", "recession_speed": "line_not_found"}
        # The width is the typed start, which is not worked out from the data.
        | each(None, "line_centre", "line_width", "line_fwhm", "line_area"),
    ),
    "cooling that runs off to a line": (
        "mirror-cooling",
        {MIRROR_START: "[1, -1, 1]", "p0=start": "p0=start, maxfev=10**5"},
        each("ran_off_to_a_line", "mirror_a", "mirror_b", "mirror_c", "mirror_errors")
        | {"ready_after": None},
    ),
    "cooling that runs off to a constant": (
        "mirror-cooling",
        {MIRROR_START: "[20, 1000, 5]"},
        each("ran_off_to_a_constant", "mirror_b", "mirror_c")
        | each(None, "mirror_a", "mirror_errors"),
    ),
}
SET_UP = {
    "x and y swapped": (
        "rocket-drag",
        {"polyfit(speed, force": "polyfit(force, speed"},
        {"slope": "x_on_y"},
    ),
    "x and y swapped throughout": (
        "rocket-drag",
        {ROCKET_FIT: "speed, force = force, speed\n" + ROCKET_FIT},
        {"slope": "x_on_y"} | each("log_x_on_log_y", "power_a", "power_b"),
    ),
    "OLS with X first": (
        "clock-drift",
        {
            "offset[order], sm.add_constant(day[order])": (
                "day[order], sm.add_constant(offset[order])"
            ),
        },
        {"clock_rate": "day_regressed_on_offset"},
    ),
    "both detectors' fits swapped": (
        "four-detectors",
        {
            'detectors["A"]["light"], detectors["A"]["signal"]': (
                'detectors["A"]["signal"], detectors["A"]["light"]'
            ),
            'clean["light"], clean["signal"]': 'clean["signal"], clean["light"]',
        },
        {"gain": "x_on_y"},
    ),
    "the sums with x and y swapped": (
        "leavitt-law",
        {"= log_period, magnitude,": "= magnitude, log_period,"},
        {"sums": "x_and_y_swapped"},
    ),
    "the logarithm as x": (
        "langley-plot",
        {"airmass, np.log(voltage)": "np.log(voltage), airmass"},
        each("x_on_y", "sun_alpha", "sun_beta"),
    ),
    "the reciprocals swapped": (
        "rotation-curve",
        {"1 / radius, 1 / velocity": "1 / velocity, 1 / radius"},
        each("x_on_y", "flat_speed", "half_radius"),
    ),
    "the predictors swapped": (
        "fundamental-plane",
        {"[log_dispersion, brightness]": "[brightness, log_dispersion]"},
        each("predictors_swapped", "plane_a1", "plane_a2"),
    ),
}
NOT_CONVERTED = {
    f"{mistake} in {exercise_id}": (exercise_id, changes, each(mistake, *answers))
    for exercise_id, changes, mistake, *answers in [
        (
            "best-focus",
            {
                "np.linalg.solve(normal_matrix, right_side)": (
                    "np.polynomial.Polynomial.fit(position, fwhm, 2).coef"
                ),
            },
            "not_converted",
            "focus_coefficients",
        ),
        (
            "eclipse-timings",
            unconverted("epoch, o_minus_c, 2, w=1 / timing_error"),
            "not_converted",
            "ephemeris",
        ),
        (
            "four-detectors",
            {
                "line.slope": UNCONVERTED.format(
                    'detectors["A"]["light"], detectors["A"]["signal"], 1'
                )
                + "[0]"
            },
            "not_converted",
            "gain",
        ),
        (
            "jet-knot",
            knot_by("np.polynomial.Polynomial.fit(year, separation, 1, w=1 / error).coef"),
            "not_converted",
            "knot_start",
            "knot_speed",
        ),
        ("keeling-co2", unconverted("t, co2, 2"), "not_converted", "a0", "a1", "a2"),
        (
            "lag-plots",
            {
                "count_drift, level = np.polyfit(minute, star_counts, 1)": (
                    "line = np.polynomial.Polynomial.fit(minute, star_counts, 1)\n"
                    "count_drift = line.coef[1]"
                ),
                "(level + count_drift * minute)": "line(minute)",
            },
            "not_converted",
            "count_drift",
        ),
        (
            "langley-plot",
            {
                "np.exp(line.intercept)": "np.exp(coef[0])",
                "line.slope": "coef[1]",
                "sun_alpha =": (
                    "coef = np.polynomial.Polynomial.fit(airmass, np.log(voltage), 1).coef\n"
                    "sun_alpha ="
                ),
            },
            "not_converted",
            "sun_alpha",
            "sun_beta",
        ),
        (
            "nova-shell",
            {
                "= fit.params": (
                    "= np.polynomial.Polynomial.fit(years, shell_radius, 1, w=1 / shell_error).coef"
                ),
            },
            "not_converted",
            "shell_a0",
            "shell_a1",
        ),
        (
            "rocket-drag",
            {
                "slope_error =": (
                    "intercept, slope = np.polynomial.Polynomial.fit(speed, force, 1).coef\n"
                    "slope_error ="
                ),
            },
            "not_converted",
            "slope",
        ),
        (
            "rocket-drag",
            unconverted("np.log10(speed), np.log10(force), 1")
            | {"np.log10": "np.log", "10**log_a": "np.exp(log_a)"},
            "logs_not_converted",
            "power_a",
            "power_b",
        ),
        (
            "rocket-drag",
            {
                "log_a = np.polyfit(np.log10(speed), np.log10(force), 1)": "_ = "
                + UNCONVERTED.format("np.log10(speed), np.log10(force), 1")
                + "\nlog_a = np.polyfit(np.log10(speed), np.log10(force), 1)[1]"
            },
            "log10s_not_converted",
            "power_b",
        ),
        (
            "rotation-curve",
            unconverted("1 / radius, 1 / velocity, 1"),
            "not_converted",
            "flat_speed",
            "half_radius",
        ),
        (
            "rotation-curve",
            unconverted("np.log(radius), np.log(velocity), 1"),
            "logs_not_converted",
            "rise_a",
            "rise_b",
        ),
    ]
}
TAILS = {
    "f.ppf(alpha)": (
        "two-cameras",
        {"1 - alpha / 2": "alpha"},
        {"f_limit": "lower_tail_not_halved"},
    ),
    "a negative z": (
        "gaia-distance",
        {"_, z =": "z, _ ="},
        each("lower_tail", "scan_half_width", "mean_half_width"),
    ),
    "one tail for two": ("two-cameras", {"2 * f.sf": "f.sf"}, {"p_cameras": "one_tail"}),
}
DENSITIES = {
    f"{mistake} in {exercise_id}": (exercise_id, {right: changed}, {answer: mistake})
    for exercise_id, (right, changed), answer, mistake in [
        (
            "cluster-ages",
            (
                "f_critical =",
                "p_anova = stats.f.pdf(f_stat, groups.ngroups - 1, len(stars) - groups.ngroups)\n"
                "f_critical =",
            ),
            "p_anova",
            "density_for_area",
        ),
        ("drug-trial", ("norm.sf", "norm.pdf"), "p_drug", "chance_of_this_count"),
        (
            "drug-trial",
            (
                "norm.sf(healthy, expected_healthy, sigma_healthy)",
                "norm.pdf((healthy - expected_healthy) / sigma_healthy)",
            ),
            "p_drug",
            "density_for_area",
        ),
        ("falling-ball", ("chi2.sf", "chi2.pdf"), "p_ball", "density_for_area"),
        ("hot-stars", ("norm.sf", "norm.pdf"), "p_hot", "density_doubled"),
        ("hot-stars", ("2 * norm.sf", "1 * norm.pdf"), "p_hot", "density_for_area"),
        ("jet-knot", ("1 - chi2.cdf", "chi2.pdf"), "p_knot", "density_for_area"),
        ("meteor-nights", ("sf(chi2_counts", "pdf(chi2_counts"), "p_counts", "density_for_counts"),
        ("meteor-nights", ("sf(chi2_shapes", "pdf(chi2_shapes"), "p_shapes", "density_for_shapes"),
        ("strange-metal", ("f.sf", "f.pdf"), "p_nested", "density_for_area"),
        ("two-cameras", ("f.sf", "f.pdf"), "p_cameras", "density_doubled"),
        ("two-cameras", ("2 * f.sf", "1 * f.pdf"), "p_cameras", "density_for_area"),
    ]
}
NOT_AS_ASKED = {
    "the minutes against the counts": (
        "lag-plots",
        {
            "raw_lag_r = lag_r(star_counts)": "raw_lag_r = lag_r(star_counts)\n"
            "own_drift = np.polyfit(star_counts, minute, 1)[0]",
            "residual_lag_r = lag_r(e)": "residual_lag_r, count_drift = lag_r(e), own_drift",
        },
        {"count_drift": "x_on_y"},
    ),
    "a line's degrees of freedom for a parabola": (
        "best-focus",
        {"len(fwhm) - 3": "len(fwhm) - 2"},
        {"focus_s_yx": "dof_of_a_line"},
    ),
    "the variance for the width": (
        "emission-line",
        {"2 * sigma**2": "2 * sigma", "np.ptp(wavelength) / 10": "0.06"},
        {"line_width": "variance_for_width"},
    ),
    "the year 2031": ("keeling-co2", {"parabola(70)": "parabola(71)"}, {"co2_2030": "end_of_2030"}),
    "c for c²": (
        "meteor-nights",
        {"night_scale**2 * second": "night_scale * second"},
        {"chi2_shapes": "scaled_counts_as_variance"},
    ),
    "the smaller sum on top": (
        "strange-metal",
        {
            "max(sr_rivals) / min(sr_rivals)": "min(sr_rivals) / max(sr_rivals)",
            "if f_rivals >": "if 1 / f_rivals >",
        },
        {"f_rivals": "smaller_on_top"},
    ),
}

# With the share of draws in which each must be named. A slip may land by chance on another's
# value, a poor start may still find the minimum, and a density often lies near the tail's area.
NAMED = [
    pytest.param(*slip, share, id=name)
    for slips, share in [
        (WEIGHTS | SET_UP | TAILS, 1),
        (NOT_CONVERTED | NOT_AS_ASKED | FALSE_MINIMA, 0.9),
        (DENSITIES, 0.4),
    ]
    for name, slip in slips.items()
]


def losses(engine, exercise_id, changes, variants):
    """By seed, each answer that loses points, with the mistake that is named for it."""
    work = work_for(exercise_id)
    for right, changed in changes.items():
        assert right in work
        work = work.replace(right, changed)
    return {
        seed: {
            mark.name: mark.mistake
            for mark in marks
            if mark.kind != "text" and mark.points < mark.max_points
        }
        for seed, marks in marks_by_seed(engine, exercise_id, work, variants).items()
    }


@pytest.mark.parametrize("variants", [2, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("exercise_id", "changes", "charged"), SLIPS.values(), ids=SLIPS)
def test_only_the_slip_costs_points(warm_engine, exercise_id, changes, charged, variants):
    for seed, lost in losses(warm_engine, exercise_id, changes, variants).items():
        assert lost == charged, f"seed {seed}"


@pytest.mark.parametrize("variants", [2, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("exercise_id", "changes", "charged", "share"), NAMED)
def test_the_slip_is_named_and_charged_nowhere_else(
    warm_engine, exercise_id, changes, charged, share, variants
):
    """One of the answers charged may stay within its tolerance."""
    unexplained = {
        seed: lost
        for seed, lost in losses(warm_engine, exercise_id, changes, variants).items()
        if not (any(lost.values()) and lost.items() <= charged.items())
    }
    assert variants - len(unexplained) >= share * variants, unexplained
