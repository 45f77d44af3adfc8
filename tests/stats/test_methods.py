"""What the worked examples and NIST leave out, against other libraries and closed forms."""

import dataclasses
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

from fitgrade import stats

X = np.linspace(1, 10, 12)
SIGMA = np.linspace(0.2, 0.6, 12)
Y = 3 + 2 * X + 0.1 * X**2 + np.random.default_rng(1).normal(0, SIGMA)


def power_law(x, a, b):
    return a * x**b


def peak(x, height, centre, width):
    return height * np.exp(-(((x - centre) / width) ** 2) / 2)


def test_importing_leaves_the_slow_libraries_alone():
    code = "import sys, fitgrade.stats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fitgrade.stats" in loaded
    assert not {"scipy.stats", "scipy.optimize", "lmfit"} & set(loaded)


@pytest.mark.parametrize("degree", [0, 1, 2, 7])
def test_weighted_polynomials_agree_with_statsmodels(degree):
    design, new_x = np.vander(X, degree + 1, increasing=True), np.array([0.0, 4.2, 15.0])
    new_rows = np.vander(new_x, degree + 1, increasing=True)
    theirs = sm.WLS(Y, design, weights=SIGMA**-2).fit(method="qr")
    for fit, at in (
        (stats.fit_polynomial(X, Y, degree, SIGMA), new_x),
        (stats.fit_linear(design, Y, SIGMA), new_rows),
    ):
        assert_allclose(fit.parameters, theirs.params, rtol=1e-7)
        assert_allclose(fit.fitted, theirs.fittedvalues, rtol=1e-7)
        assert_allclose(fit.covariance, theirs.cov_params(), rtol=1e-4)
        assert_allclose(fit.absolute_covariance, theirs.normalized_cov_params, rtol=1e-4)
        assert_allclose(fit.chi2, theirs.ssr, rtol=1e-7)
        assert_allclose(fit.predict(at), theirs.predict(new_rows), rtol=1e-7)
        errors = theirs.get_prediction(new_rows).se_mean
        assert_allclose(fit.prediction_error(at), errors, rtol=1e-4)
        absolute = fit.prediction_error(at[1], absolute=True)
        assert type(absolute) is type(fit.predict(at[1])) is float
        assert absolute == pytest.approx(errors[1] / theirs.scale**0.5, rel=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_lines_keep_twelve_digits_whatever_the_offset_and_scatter(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, 10) + 10 ** random.uniform(-1, 7)
    y = 10 ** random.uniform(-1, 5) + 1.7 * x + random.normal(0, 10 ** random.uniform(-4, 2), 10)
    u, v = (np.array([Fraction(repr(value)) for value in axis.tolist()]) for axis in (x, y))
    slope = (10 * u.dot(v) - u.sum() * v.sum()) / (10 * u.dot(u) - u.sum() ** 2)
    intercept = (v.sum() - slope * u.sum()) / 10
    exact = np.array([intercept, slope, ((v - intercept - slope * u) ** 2).sum()], dtype=float)
    for fit in (stats.fit_line(x, y), stats.fit_linear(np.column_stack([x**0, x]), y)):
        assert_allclose([*fit.parameters, fit.sr], exact, rtol=1e-12)


def test_a_fit_is_frozen_and_does_not_share_the_callers_arrays():
    y = Y.copy()
    fit = stats.fit_line(X, y)
    y[:] = 0
    assert fit.st == pytest.approx(Y.var() * 12)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.sr = 0
    with pytest.raises(ValueError, match="read-only"):
        fit.errors[0] = 0


def test_a_weighted_curve_agrees_with_scipy_by_position_and_by_name():
    (a, b), covariance = curve_fit(power_law, X, Y, [1, 1], SIGMA, absolute_sigma=True, ftol=1e-14)
    gradient = np.array([12**b, a * 12**b * np.log(12)])
    for fit, order in (
        (stats.fit_curve(power_law, X, Y, [1, 1], SIGMA), [0, 1]),
        (stats.fit_model(power_law, X, Y, {"b": 1, "a": 1}, SIGMA), [1, 0]),
    ):
        assert_allclose(fit.parameters[order], [a, b], rtol=1e-6)
        assert_allclose(fit.absolute_errors[order], np.sqrt(covariance.diagonal()), rtol=1e-5)
        assert fit.predict(12) == pytest.approx(a * 12**b)
        assert fit.prediction_error(12, absolute=True) == pytest.approx(
            np.sqrt(gradient @ covariance @ gradient), rel=1e-5
        )


def test_a_fixed_parameter_costs_no_degree_of_freedom():
    fit = stats.fit_model(power_law, X, Y, {"a": 1}, fixed={"b": 1})
    assert fit.parameters == pytest.approx([X @ Y / (X @ X)])
    assert fit.dof == 11


@pytest.mark.parametrize("centre", [0.0, 1e-13, 6563.0, 2450000.5])
def test_derivatives_hold_whatever_the_size_of_a_parameter(centre):
    x = centre + np.linspace(-0.3, 0.3, 9)
    exact = peak(x, 2, centre, 0.1) * (x - centre) / 0.1**2
    assert_allclose(stats.jacobian(peak, x, [2, centre, 0.1])[:, 1], exact, atol=1e-5)


def test_a_curve_through_exact_data_is_found():
    fit = stats.fit_curve(peak, X, peak(X, 2, 5, 1.5), [1, 4, 1])
    assert_allclose(fit.parameters, [2, 5, 1.5], rtol=1e-12)


@pytest.mark.parametrize("damping", [0, 0.5, 1000])
def test_a_levenberg_marquardt_step_solves_the_damped_equations(damping):
    slopes = np.column_stack([X**1.1, 3 * X**1.1 * np.log(X)]) / SIGMA[:, None]
    pull = slopes.T @ ((Y - power_law(X, 3, 1.1)) / SIGMA)
    step = stats.levenberg_marquardt_step(power_law, X, Y, [3, 1.1], damping, SIGMA)
    assert_allclose((slopes.T @ slopes + damping * np.identity(2)) @ step, pull, rtol=1e-7)


def test_the_rational_linearisation_recovers_its_curve():
    fit = stats.linearise_rational(X, 8 * X / (2.5 + X))
    assert [fit.alpha, fit.beta, fit.predict(2.5)] == pytest.approx([8, 2.5, 4])


def test_the_weighted_nested_test_agrees_with_statsmodels():
    line, curve = (sm.WLS(Y, np.vander(X, m), weights=SIGMA**-2).fit() for m in (2, 4))
    test = stats.nested_f(stats.fit_line(X, Y, SIGMA), stats.fit_polynomial(X, Y, 3, SIGMA))
    assert (test.statistic, test.p, test.dof[0]) == pytest.approx(curve.compare_f_test(line))


def test_anova_of_unequal_groups_agrees_with_scipy():
    groups = [Y[:3], Y[3:4], Y[4:]]
    table = stats.one_way_anova(groups)
    assert (table.f, table.p) == pytest.approx(tuple(scipy.stats.f_oneway(*groups)))


def test_the_larger_variance_goes_on_top_with_its_degrees_of_freedom():
    assert stats.two_variance_f(2, 5, 6, 9) == stats.FTest(3, (8, 4))


def test_the_weighted_mean():
    assert stats.weighted_mean([10, 15], [1, 2]) == pytest.approx((11, 0.8**0.5))
    assert stats.weighted_mean([1, 2, 3, 6], 3) == pytest.approx((3, 1.5))


def test_lag_pairs_run_from_earlier_to_later():
    assert np.array(stats.lag_pairs([1, 2, 3, 4, 5], 2)).tolist() == [[1, 2, 3], [3, 4, 5]]


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize(("n", "p0"), [(10, 0.5), (19, 0.25), (23, 0.9), (1, 0.3)])
def test_binomial_p_agrees_with_scipy(n, p0, alternative):
    ours = [stats.binomial_p(k, n, p0, alternative) for k in range(n + 1)]
    theirs = [scipy.stats.binomtest(k, n, p0, alternative).pvalue for k in range(n + 1)]
    assert_allclose(ours, theirs, rtol=1e-11)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("count", [42, 50, 55])
def test_the_continuity_correction_comes_close_to_the_binomial(count, alternative):
    exact = scipy.stats.binomtest(count, 100, 0.5, alternative).pvalue
    corrected = stats.count_z_test(count, 100, 0.5, alternative, continuity=True)
    assert corrected.p == pytest.approx(exact, abs=5e-4)


def test_histograms_agree_with_scipy():
    g, h = [12, 25, 30, 22, 11], [20, 41, 72, 50, 37]
    one = stats.histogram_chi2(g, [10, 24, 32, 24, 10], fitted=2)
    theirs = scipy.stats.chisquare(g, [10, 24, 32, 24, 10], ddof=2)
    assert (one.statistic, one.p) == pytest.approx(tuple(theirs))
    two = stats.two_histogram_chi2([*g, 0], [*h, 0], normalise=True)
    assert (two.statistic, two.p, two.dof) == pytest.approx(
        scipy.stats.chi2_contingency([g, h])[:3]
    )
    assert stats.two_histogram_chi2([6, 1, 0], [2, 3, 0]) == stats.Chi2Test(3, 2)


@pytest.mark.parametrize("alpha", [1e-12, 0.025, 0.6])
@pytest.mark.parametrize(
    ("tail", "critical", "theirs", "dof"),
    [
        (stats.normal_tail, stats.normal_critical, scipy.stats.norm, ()),
        (stats.t_tail, stats.t_critical, scipy.stats.t, (7,)),
        (stats.chi2_tail, stats.chi2_critical, scipy.stats.chi2, (7,)),
        (stats.f_tail, stats.f_critical, scipy.stats.f, (3, 11)),
    ],
)
def test_a_critical_value_has_its_upper_tail(tail, critical, theirs, dof, alpha):
    value = critical(alpha, *dof)
    assert type(value) is type(tail(value, *dof)) is float
    assert_allclose([tail(value, *dof), theirs.sf(value, *dof)], alpha, rtol=1e-8)


REFUSALS = [
    ("x has 11 values where 12", lambda: stats.fit_line(X[1:], Y)),
    ("y holds a NaN", lambda: stats.fit_line([1, 2, 3], [1, np.nan, 2])),
    ("flat list", lambda: stats.fit_line([], [])),
    ("sigma must be above zero", lambda: stats.fit_line(X, Y, 0)),
    ("do not determine parameter 1", lambda: stats.fit_line([0.1] * 12, Y)),
    ("do not determine parameter 1", lambda: stats.fit_line([0] * 12, Y)),
    ("do not determine parameter 2", lambda: stats.fit_polynomial([1, 2] * 6, Y, 2)),
    ("do not determine parameter 1", lambda: stats.fit_linear(np.c_[X, X / 3], Y)),
    ("a row for each", lambda: stats.fit_linear([X**0, X], Y)),
    ("at least as many points", lambda: stats.fit_polynomial(X, Y, 12)),
    ("no scatter", lambda: stats.fit_line([1, 2], [3, 5]).errors),
    ("every y is the same", lambda: stats.fit_line(X, [0.1] * 12).r2),
    ("did not converge", lambda: stats.fit_curve(lambda x, a, b: a * b * x, X, Y, [1, 1])),
    ("did not converge", lambda: stats.fit_curve(lambda x, a: np.exp(a * x), X, -Y, [0.1])),
    ("did not converge", lambda: stats.fit_curve(peak, X, Y, [1, 500, 1])),
    ("not finite at the start", lambda: stats.fit_curve(power_law, -X, Y, [1, 0.5])),
    ("parameters once: a, b", lambda: stats.fit_model(power_law, X, Y, {"a": 1})),
    ("y must be above zero", lambda: stats.linearise_exponential(X, -Y)),
    ("no reciprocal", lambda: stats.linearise_rational(X - 1, Y)),
    ("more parameters", lambda: stats.nested_f(stats.fit_line(X, Y), stats.fit_line(X, Y))),
    ("same y", lambda: stats.nested_f(stats.fit_line(X, X), stats.fit_polynomial(X, Y, 2))),
    ("at least 2 groups", lambda: stats.one_way_anova([Y])),
    ("Write 5 % as 0.05", lambda: stats.normal_interval(0, 1, 95)),
    ("degrees of freedom", lambda: stats.chi2_tail(1, 0)),
    ("cannot come from", lambda: stats.count_z_test(12, 10, 0.5)),
    ("alternative must be", lambda: stats.binomial_p(2, 10, 0.5, "larger")),
    ("lag must be", lambda: stats.lag_pairs(Y, 0)),
    ("at least 4 points", lambda: stats.aicc(1.0, 3, 2)),
    ("Sr above zero", lambda: stats.aic(0.0, 6, 3)),
]


@pytest.mark.parametrize(("message", "call"), REFUSALS)
def test_bad_input_is_refused_with_its_cause(message, call):
    with pytest.raises(ValueError, match=message):
        call()
