"""The course's worked examples of curve fitting: each function gives its figures by name."""

import math

import numpy as np

from fitgrade import stats


def prefixed(prefix, figures):
    return {f"{prefix}_{name}": value for name, value in figures.items()}


def figures(fit, names=None):
    names = names or [f"a{j}" for j in range(len(fit.parameters))]
    found = {"Sr": fit.sr, "St": fit.st, "r2": fit.r2, "Syx": fit.s_yx, "Sy": fit.s_y}
    found |= {"dof": fit.dof, "rmse": fit.rmse, "Sr_over_dof": fit.reduced_chi2}
    found |= {"aic": fit.aic, "aicc": fit.aicc, "bic": fit.bic}
    offset = fit.n * (1 + math.log(2 * math.pi))
    found |= {"aic_statsmodels": fit.aic + offset, "bic_statsmodels": fit.bic + offset}
    for j, name in enumerate(names):
        found[name] = fit.parameters[j]
        found[f"{name}_stderr"] = found[f"{name}_stderr_scaled"] = fit.errors[j]
        found[f"{name}_stderr_absolute"] = fit.absolute_errors[j]
        for k, other in enumerate(names):
            found[f"correlation_{name}_{other}"] = fit.correlation[j, k]
    return found


def power_law(x, alpha, beta):
    return alpha * x**beta


def rocket_line(x, y):
    fit = stats.fit_line(x, y)
    return figures(fit) | {
        "r": stats.correlation(x, y),
        "Sy_population": stats.fit_polynomial(x, y, 0).rmse,
        "Syx_n_minus_1": math.sqrt(fit.sr / (fit.n - 1)),
        "Syx_n": fit.rmse,
        "r2_one_minus_St_over_Sr": 1 - fit.st / fit.sr,
        "slope_x_on_y": stats.fit_line(y, x).parameters[1],
        "slope_no_intercept": stats.fit_linear(x[:, None], y).parameters[0],
        "a1_stderr_unscaled": fit.absolute_errors[1],
    }


def rocket_power_law(x, y):
    law = stats.linearise_power(x, y)
    direct = stats.fit_curve(power_law, x, y, [law.alpha, law.beta])
    log10_intercept = stats.fit_line(np.log10(x), np.log10(y)).parameters[0]
    return figures(law.line, ["ln_alpha", "beta"]) | {
        "alpha": law.alpha,
        "beta": law.beta,
        "r2_log_space": law.line.r2,
        "Sr_original_space": law.sr,
        "r2_original_space": law.r2,
        "log10_intercept": log10_intercept,
        "alpha_exp_of_log10_intercept": math.exp(log10_intercept),
        "alpha_10_to_ln_intercept": 10 ** law.line.parameters[0],
        "alpha_direct_fit": direct.parameters[0],
        "beta_direct_fit": direct.parameters[1],
        "r2_direct_fit": direct.r2,
    }


def anscombe(**quartet):
    found = {}
    for name, data in quartet.items():
        found |= prefixed(name, figures(stats.fit_line(**data)))
    return found


def parabola(x, y):
    fit = stats.fit_polynomial(x, y, 2)
    s = [np.sum(x**j) for j in range(5)]
    t = [np.sum(x**j * y) for j in range(3)]
    misprint = stats.fit_linear([s[0:3], s[1:4], [s[2], s[2], s[3]]], [t[0], t[1], t[1]])
    return (
        figures(fit)
        | {f"sum_x{j}": total for j, total in enumerate(s)}
        | {f"sum_x{j}_y": total for j, total in enumerate(t)}
        | {f"a{j}_misprinted_third_equation": a for j, a in enumerate(misprint.parameters)}
        | {"Syx_n_minus_2": math.sqrt(fit.sr / (fit.n - 2))}
    )


def weighted_parabola(x, y, sigma):
    fit = stats.fit_polynomial(x, y, 2, sigma)
    found = figures(fit) | {
        "chi2": fit.chi2,
        "chi2_reduced": fit.reduced_chi2,
        "p": fit.p,
        "r2_unweighted": fit.r2,
        "r2_weighted": 1 - fit.chi2 / stats.fit_polynomial(x, y, 0, sigma).chi2,
        "aic_lmfit": fit.aic,
        "r2_chi2_over_plain_St": 1 - fit.chi2 / fit.st,
        "Syx_chi2_over_n_minus_2": math.sqrt(fit.chi2 / (fit.n - 2)),
        "chi2_reduced_n_minus_2": fit.chi2 / (fit.n - 2),
        "chi2_of_unweighted_fit": np.sum((stats.fit_polynomial(x, y, 2).residuals / sigma) ** 2),
    }
    for name, weights in {"w_inverse_variance": sigma**-2, "w_sigma": sigma}.items():
        wrong = stats.fit_polynomial(x, y, 2, 1 / weights)
        found[f"chi2_{name}"] = wrong.chi2
        found |= {f"a{j}_{name}": a for j, a in enumerate(wrong.parameters)}
    return found


def plane(x1, x2, y):
    fit = stats.fit_linear(np.column_stack([np.ones_like(y), x1, x2]), y)
    a0, a1, a2 = fit.parameters
    return {"a0": a0, "a1": a1, "a2": a2, "Sr": fit.sr, "r2": fit.r2, "dof": fit.dof}


def line_and_parabola(x, y, **_):
    line, curve = stats.fit_line(x, y), stats.fit_polynomial(x, y, 2)
    test = stats.nested_f(line, curve)
    found = {"nested_F": test.statistic, "nested_p": test.p}
    for name, fit in {"line": line, "parabola": curve}.items():
        found |= prefixed(name, figures(fit) | {f"at_{t}": fit.predict(t) for t in (45, 70, 71)})
    return found


def keeling_curve(t, co2_ppm, origin_year, **_):
    found = line_and_parabola(t, co2_ppm)
    for name in ("line", "parabola"):
        for year in (2005, 2030):
            found[f"{name}_co2_{year}"] = found[f"{name}_at_{year - origin_year}"]
    return found | {
        "co2_at_t_71": found["parabola_at_71"],
        "co2_origin_forgotten": stats.fit_polynomial(t, co2_ppm, 2).predict(2030),
    }


def exponential_decay(x, y, start, **_):
    return figures(stats.fit_curve(lambda x, a, b, c: a * np.exp(-b * x) + c, x, y, start), "abc")


def gaussian_peak(x, y, start, truth, **_):
    def peak(x, amplitude, mean, width):
        return amplitude * np.exp(-((x - mean) ** 2) / (2 * width))

    names = ["amplitude", "mean", "width"]
    found = figures(stats.fit_model(peak, x, y, dict(zip(names, start, strict=True))), names)
    width = found["width"]
    return found | {
        "true_sigma": math.sqrt(truth["width"]),
        "sigma": math.sqrt(width),
        "sigma_is_width": width,
        "sigma_without_factor_2": math.sqrt(2 * width),
        "amplitude_as_area": found["amplitude"] * math.sqrt(2 * math.pi * width),
    }


def durbin_watson(x, y, **_):
    fit, through_origin = stats.fit_line(x, y), stats.fit_linear(x[:, None], y)
    statistic = stats.durbin_watson(fit.residuals)
    return figures(fit) | {
        "durbin_watson": statistic,
        "r2_adjusted": 1 - (fit.s_yx / fit.s_y) ** 2,
        "durbin_watson_wrapped": statistic + (fit.residuals[0] - fit.residuals[-1]) ** 2 / fit.sr,
        "durbin_watson_of_y": stats.durbin_watson(y),
        "slope_no_constant": through_origin.parameters[0],
        "durbin_watson_no_constant": stats.durbin_watson(through_origin.residuals),
    }


def rival_curves(t, y):
    growth, law = stats.linearise_exponential(t, y), stats.linearise_power(t, y)
    direct_growth = stats.fit_curve(lambda t, a, b: a * np.exp(b * t), t, y, [7, 0.1])
    return growth, law, direct_growth, stats.fit_curve(power_law, t, y, [3, 1])


def exponential_vs_power(t, y):
    growth, law, direct_growth, direct_law = rival_curves(t, y)
    dof = law.line.dof
    found = {"A": growth.alpha, "alpha": growth.beta, "B": law.alpha, "beta": law.beta}
    direct = zip(found, [*direct_growth.parameters, *direct_law.parameters], strict=True)
    found |= {f"{name}_direct_fit": value for name, value in direct}
    for name, fit in {"exponential": growth, "power": law}.items():
        found |= {f"r2_log_{name}": fit.line.r2, f"Sr_{name}": fit.sr}
        found[f"Sr_over_dof_{name}"] = fit.sr / dof
    return found | {
        "dof": dof,
        "F_exponential_over_power": growth.sr / law.sr,
        "F_power_over_exponential": law.sr / growth.sr,
        "F_critical_0.01": stats.f_critical(0.01, dof, dof),
        "F_critical_0.10": stats.f_critical(0.10, dof, dof),
        "p_nominal": stats.f_tail(law.sr / growth.sr, dof, dof),
        "F_log_space": law.line.sr / growth.line.sr,
        "F_direct_fits": direct_law.sr / direct_growth.sr,
    }


def akaike(t, y):
    growth, law, direct_growth, direct_law = rival_curves(t, y)
    line, n = stats.fit_line(t, y), len(y)
    sums = {"line": line.sr, "exponential": growth.sr, "power": law.sr}
    scores = {name: stats.aicc(sr, n, 2) for name, sr in sums.items()}
    weights = dict(zip(sums, stats.akaike_weights(list(scores.values())), strict=True))
    found = prefixed("line", figures(line))
    for name, sr in sums.items():
        found |= prefixed(name, {"Sr": sr, "aic": stats.aic(sr, n, 2), "bic": stats.bic(sr, n, 2)})
        found |= prefixed(name, {"aicc": scores[name], "weight": weights[name]})
        found[f"{name}_delta"] = scores[name] - min(scores.values())
        found |= {f"ratio_{name}_to_{other}": weights[name] / weights[other] for other in sums}
    for name, fit in {"exponential": direct_growth, "power": direct_law}.items():
        found |= {f"{name}_{key}_direct_fit": value for key, value in figures(fit).items()}
    for_line, for_law = stats.akaike_weights([line.aicc, direct_law.aicc])
    return found | {
        "best": max(weights, key=weights.get),
        "line_aic_log10": n * math.log10(line.sr / n) + 4,
        "line_aic_k_3": stats.aic(line.sr, n, 3),
        "line_aicc_k_3": stats.aicc(line.sr, n, 3),
        "exponential_aic_log_space": growth.line.aic,
        "power_aic_log_space": law.line.aic,
        "ratio_line_to_power_direct_fits": for_line / for_law,
    }


EXAMPLES = {
    "rocket-line": rocket_line,
    "rocket-power-law": rocket_power_law,
    "anscombe": anscombe,
    "parabola": parabola,
    "parabola-weighted-code-errors": weighted_parabola,
    "parabola-weighted-table-errors": weighted_parabola,
    "plane": plane,
    "leastsq-line-and-parabola": line_and_parabola,
    "exponential-decay": exponential_decay,
    "gaussian-peak": gaussian_peak,
    "keeling-curve": keeling_curve,
    "durbin-watson": durbin_watson,
    "exponential-vs-power": exponential_vs_power,
    "exponential-vs-power-table-data": exponential_vs_power,
    "akaike-three-models": akaike,
    "akaike-three-models-table-data": akaike,
}
