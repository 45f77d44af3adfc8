"""The reference methods that solutions share: fits, tests and model comparison."""

from fitgrade.stats.counts import (
    Chi2Test,
    CountTest,
    binomial_p,
    count_z_test,
    histogram_chi2,
    two_histogram_chi2,
)
from fitgrade.stats.criteria import aic, aicc, akaike_weights, bic
from fitgrade.stats.distributions import (
    chi2_critical,
    chi2_tail,
    chi2_tail_from_table,
    f_critical,
    f_tail,
    normal_critical,
    normal_tail,
    t_critical,
    t_tail,
)
from fitgrade.stats.fit import Fit, FitError
from fitgrade.stats.linear import fit_line, fit_linear, fit_polynomial
from fitgrade.stats.linearised import (
    Linearised,
    linearise_exponential,
    linearise_power,
    linearise_rational,
)
from fitgrade.stats.nonlinear import fit_curve, fit_model, jacobian, levenberg_marquardt_step
from fitgrade.stats.samples import (
    Estimate,
    Interval,
    correlation,
    durbin_watson,
    lag_correlation,
    lag_pairs,
    normal_interval,
    sample_mean,
    t_interval,
    weighted_mean,
)
from fitgrade.stats.variances import Anova, FTest, nested_f, one_way_anova, two_variance_f

__all__ = [
    "Anova",
    "Chi2Test",
    "CountTest",
    "Estimate",
    "FTest",
    "Fit",
    "FitError",
    "Interval",
    "Linearised",
    "aic",
    "aicc",
    "akaike_weights",
    "bic",
    "binomial_p",
    "chi2_critical",
    "chi2_tail",
    "chi2_tail_from_table",
    "correlation",
    "count_z_test",
    "durbin_watson",
    "f_critical",
    "f_tail",
    "fit_curve",
    "fit_line",
    "fit_linear",
    "fit_model",
    "fit_polynomial",
    "histogram_chi2",
    "jacobian",
    "lag_correlation",
    "lag_pairs",
    "levenberg_marquardt_step",
    "linearise_exponential",
    "linearise_power",
    "linearise_rational",
    "nested_f",
    "normal_critical",
    "normal_interval",
    "normal_tail",
    "one_way_anova",
    "sample_mean",
    "t_critical",
    "t_interval",
    "t_tail",
    "two_histogram_chi2",
    "two_variance_f",
    "weighted_mean",
]
