"""The course's worked examples of intervals and tests: each function gives its figures by name."""

import math

import numpy as np
import scipy.stats

from fitgrade import stats


def spread(values):
    mean, constant = stats.sample_mean(values), stats.fit_polynomial(values, values, 0)
    return {
        "mean": mean.value,
        "standard_error": mean.error,
        "std_population": constant.rmse,
        "std_sample": constant.s_y,
    }


def limits(interval, prefix="", suffix=""):
    names = ("low", "high", "half_width")
    return {prefix + name + suffix: getattr(interval, name) for name in names}


def many_classes(seed, **_):
    random = np.random.RandomState(seed)
    means = spread([random.randint(40, 70, 50).mean() for _ in range(1000)])
    parent = spread(np.arange(40, 70))
    return {
        "mean_of_means": means["mean"],
        "std_of_means_population": means["std_population"],
        "std_of_means_sample": means["std_sample"],
        "theory_mean": parent["mean"],
        "theory_std": parent["std_population"],
        "theory_standard_error": parent["std_population"] / math.sqrt(50),
    }


def drug_trial(n, p_healthy, confidence, **_):
    tests = {k: stats.count_z_test(k, n, p_healthy, "greater") for k in range(7500, 7600)}
    mean, sigma, z = tests[7500].mean, tests[7500].sigma, stats.normal_critical(1 - confidence)
    return {
        "mean": mean,
        "sigma": sigma,
        "z_critical": z,
        "margin": z * sigma,
        "threshold": mean + z * sigma,
        "smallest_rejecting_count": min(k for k in tests if tests[k].p < 1 - confidence),
        "exact_binomial_p_at_7572": stats.binomial_p(7572, n, p_healthy, "greater"),
        "percent_7440": 100 * 7440 / n,
        "percent_7590": 100 * 7590 / n,
        "threshold_two_sided": stats.normal_interval(mean, sigma, confidence).high,
        "threshold_two_sigma": mean + 2 * sigma,
    }


def two_sigma_interval(mean, sigma, confidence):
    return limits(stats.normal_interval(mean, sigma, confidence)) | {
        "z": stats.normal_critical((1 - confidence) / 2),
        "coverage_of_two_sigma": 1 - 2 * stats.normal_tail(2),
    }


def gaia_normal(n, mean_pc, std_pc, confidence):
    alpha = 1 - confidence
    return {
        **limits(stats.normal_interval(mean_pc, std_pc, confidence)),
        **limits(stats.normal_interval(mean_pc, std_pc / math.sqrt(n), confidence), "mean_"),
        "z": stats.normal_critical(alpha / 2),
        "alpha": alpha,
        "half_width_one_sided_z": stats.normal_critical(alpha) * std_pc,
    }


def decisions(alpha, p):
    critical = stats.normal_critical(alpha)
    return {f"reject_at_p_{value}": stats.normal_critical(value) > critical for value in p}


def hot_stars(n, observed, p0, alternative):
    test = stats.count_z_test(observed, n, p0, alternative)
    corrected = stats.count_z_test(observed, n, p0, continuity=True)
    own_z = (observed - test.mean) / stats.count_z_test(observed, n, observed / n).sigma
    found = {
        "mean": test.mean,
        "sigma": test.sigma,
        "z": test.z,
        "z_two_decimals": test.z,
        "p_one_sided": stats.count_z_test(observed, n, p0, "greater").p,
        "p_two_sided": test.p,
        "p_one_sided_from_z_2.108": stats.normal_tail(2.108),
        "cdf_from_z_2.108": stats.normal_tail(-2.108),
        "probability_above_39.29": stats.count_z_test(39.29, n, p0, "greater").p,
        "z_without_square_root": test.z / test.sigma,
        "p_cdf": stats.count_z_test(observed, n, p0, "less").p,
        "z_continuity_corrected": corrected.z,
        "p_two_sided_continuity_corrected": corrected.p,
        "z_sample_proportion_variance": own_z,
        "p_two_sided_sample_proportion_variance": 2 * stats.normal_tail(own_z),
        "p_two_sided_exact_binomial": stats.binomial_p(observed, n, p0),
        "p_one_sided_exact_binomial": stats.binomial_p(observed, n, p0, "greater"),
    }
    for alpha in (0.05, 0.01):
        found[f"reject_at_{alpha}"] = test.p < alpha
        for suffix, sigma in {f"_{alpha}": test.sigma, f"_{alpha}_sigma_4.74": 4.74}.items():
            found |= limits(stats.normal_interval(test.mean, sigma, 1 - alpha), suffix=suffix)
    return found


def gaia_t(n, mean_pc, std_pc, confidence):
    alpha = 1 - confidence

    def interval(scale):
        return stats.t_interval(mean_pc, scale, n - 1, confidence)

    return {
        **limits(interval(std_pc)),
        **limits(interval(std_pc / math.sqrt(n)), "mean_"),
        **limits(interval(std_pc * math.sqrt(1 + 1 / n)), "prediction_"),
        "dof": n - 1,
        "t": stats.t_critical(alpha / 2, n - 1),
        "t_dof_50": stats.t_critical(alpha / 2, 50),
        "z": stats.normal_critical(alpha / 2),
        "t_dof_n": stats.t_critical(alpha / 2, n),
        "t_one_sided": stats.t_critical(alpha, n - 1),
    }


def gaia_t_sample(distances_pc, **_):
    _, centre, scale = scipy.stats.t.fit(distances_pc)
    _, fixed_centre, fixed_scale = scipy.stats.t.fit(distances_pc, fdf=8)
    return spread(distances_pc) | {
        "std_of_parent": 5 * math.sqrt(8 / 6),
        "fit_loc": centre,
        "fit_scale": scale,
        "fit_loc_dof_fixed_8": fixed_centre,
        "fit_scale_dof_fixed_8": fixed_scale,
    }


def lags(y, **_):
    residuals = stats.fit_line(np.arange(len(y)), y).residuals
    return {
        "mean": stats.sample_mean(y).value,
        "lag1_correlation": stats.lag_correlation(y),
        "lag2_correlation": stats.lag_correlation(y, 2),
        "lag1_correlation_of_line_residuals": stats.lag_correlation(residuals),
        "lag1_correlation_wrapped": stats.correlation(y, np.roll(y, 1)),
    }


def lag_sine(seed, n, **_):
    return lags(np.sin(np.linspace(0, 48 * np.pi, n)) + 0.1 * np.random.RandomState(seed).rand(n))


def falling_ball(height_m, bins, chi2_parent, chi2_sample, **_):
    found = {"free_fall_time_s": math.sqrt(2 * height_m / 9.8)}
    for name, chi2, fitted in (("parent", chi2_parent, 0), ("sample", chi2_sample, 2)):
        dof = stats.histogram_chi2(np.ones(bins), np.ones(bins), fitted).dof
        found |= {f"dof_{name}": dof, f"chi2_reduced_{name}": chi2 / dof}
        found[f"p_{name}"] = stats.chi2_tail(chi2, dof)
    return found | {
        "table_reduced_p_0.30": stats.chi2_critical(0.3, 10) / 10,
        "table_reduced_p_0.20": stats.chi2_critical(0.2, 10) / 10,
        "p_parent_interpolated": np.interp(round(chi2_parent / 10, 2), [1.1784, 1.344], [0.3, 0.2]),
    }


def chi2_line(n, parameters, chi2, alpha, **_):
    dof = n - parameters
    p, critical = stats.chi2_tail(chi2, dof), stats.chi2_critical(alpha, dof)
    return {
        "dof": dof,
        "chi2_reduced": chi2 / dof,
        "chi2_critical": critical,
        "chi2_critical_table": critical,
        "p": p,
        "cdf": 1 - p,
        "chi2_implied_low": stats.chi2_critical(0.15615, dof),
        "chi2_implied_high": stats.chi2_critical(0.15605, dof),
        "reject": p < alpha,
        "chi2_critical_wrong_tail": stats.chi2_critical(1 - alpha, dof),
        "p_dof_n_minus_1": stats.chi2_tail(chi2, n - 1),
        "p_dof_n": stats.chi2_tail(chi2, n),
        "p_from_reduced_chi2": stats.chi2_tail(chi2 / dof, dof),
    }


def two_variances(variance_1, n_1, variance_2, n_2, alpha, **_):
    test = stats.two_variance_f(variance_1, n_1, variance_2, n_2)
    return {
        "F": test.statistic,
        "dof_1": test.dof[0],
        "dof_2": test.dof[1],
        "F_critical": stats.f_critical(alpha / 2, *test.dof),
        "p_upper_tail": test.p,
        "p_two_sided": test.p_two_sided,
        "reject": test.p_two_sided < alpha,
        "F_squared_again": test.statistic**2,
        "F_of_standard_deviations": test.statistic**0.5,
        "F_inverted": 1 / test.statistic,
        "F_critical_one_sided": stats.f_critical(alpha, *test.dof),
        "F_critical_dof_swapped": stats.f_critical(alpha / 2, *reversed(test.dof)),
    }


def cluster_ages(ages_gyr):
    table = stats.one_way_anova(ages_gyr)
    dof = table.dof_between, table.dof_within
    found = {f"mean_{j}": stats.sample_mean(ages).value for j, ages in enumerate(ages_gyr, 1)}
    for alpha in (0.05, 0.01, 0.001):
        found[f"F_critical_{alpha}"] = stats.f_critical(alpha, *dof)
        found[f"reject_at_{alpha}"] = table.p < alpha
    return found | {
        "grand_mean": stats.sample_mean(ages_gyr.ravel()).value,
        "dof_between": dof[0],
        "dof_within": dof[1],
        "dof_total": sum(dof),
        "SSB": table.ssb,
        "SSE": table.sse,
        "SST": table.ssb + table.sse,
        "MSB": table.msb,
        "MSE": table.mse,
        "F": table.f,
        "p": table.p,
        "F_with_1.66": table.msb / 1.66,
        "F_inverted": 1 / table.f,
        "F_sums_not_means": table.ssb / table.sse,
        "F_group_size_omitted": table.f / ages_gyr.shape[1],
        "F_critical_dof_swapped": stats.f_critical(0.05, *reversed(dof)),
        "F_critical_wrong_tail": stats.f_critical(0.95, *dof),
    }


EXAMPLES = {
    "clt-one-class": lambda marks, **_: spread(marks),
    "clt-1000-classes": many_classes,
    "drug-trial": drug_trial,
    "two-sigma-interval": two_sigma_interval,
    "gaia-normal": gaia_normal,
    "p-value-decisions": decisions,
    "hot-stars": hot_stars,
    "gaia-t": gaia_t,
    "gaia-t-sample": gaia_t_sample,
    "lag-sine": lag_sine,
    "lag-random": lags,
    "lag-trend": lags,
    "lag-periodic": lags,
    "lag-outliers": lags,
    "falling-ball": falling_ball,
    "chi2-line": chi2_line,
    "two-variances": two_variances,
    "cluster-ages": cluster_ages,
}
