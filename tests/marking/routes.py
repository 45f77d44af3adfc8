"""Right work for the first four exercises, by routes that share no code with the solutions."""

IMPORTS = """
import lmfit, pandas as pd, statsmodels.api as sm
from scipy import optimize, stats
"""

ROUTES = {
    "hand formulas": {
        "rocket-drag": """
def line(x, y):
    n = len(x)
    a1 = (n * sum(x * y) - sum(x) * sum(y)) / (n * sum(x * x) - sum(x) ** 2)
    return sum(y) / n - a1 * sum(x) / n, a1
x, y, n = speed, force, len(speed)
intercept, slope = line(x, y)
delta = n * sum(x * x) - sum(x) ** 2
slope_error = ((n * sum(y * y) - sum(y) ** 2 - slope**2 * delta) / ((n - 2) * delta)) ** 0.5
sr, st = sum((y - intercept - slope * x) ** 2), sum((y - y.mean()) ** 2)
r2, s_yx = (st - sr) / st, (sr / (n - 2)) ** 0.5
log_a, power_b = line(np.log10(x), np.log10(y))
power_a = 10**log_a
""",
        "keeling-co2": """
t = year - 1960
R = np.matrix([[sum(t ** (j + k)) for k in range(3)] for j in range(3)])
a0, a1, a2 = R.I * np.matrix([sum(t**j * co2) for j in range(3)]).T
c = [a.item() for a in (a0, a1, a2)]
co2_2005, co2_2030 = (round(c[0] + c[1] * u + c[2] * u * u, 1) for u in (45, 70))
b1 = np.cov(t, co2)[0, 1] / t.var(ddof=1)
sr1 = sum((co2 - co2.mean() - b1 * (t - t.mean())) ** 2)
sr2 = sum((co2 - c[0] - c[1] * t - c[2] * t * t) ** 2)
f_curvature = (sr1 - sr2) * (len(t) - 3) / sr2
""",
        "cluster-ages": """
from scipy.stats import f
groups = [list(g) for _, g in stars.groupby("cluster").age]
N, k = len(stars), len(groups)
ssb = sum(sum(g) ** 2 / len(g) for g in groups) - sum(stars.age) ** 2 / N
sse = sum(stars.age**2) - sum(sum(g) ** 2 / len(g) for g in groups)
f_stat = float(f"{ssb / (k - 1) / (sse / (N - k)):.3g}")
f_critical = round(f.ppf(0.95, k - 1, N - k), 2)
p_anova = 1 - f.cdf(f_stat, k - 1, N - k)
ages_differ = f_stat > f_critical
""",
        "coin-counts": """
from statistics import NormalDist
expected_heads, sigma_heads = flips / 2, flips**0.5 / 2
z = (heads - expected_heads) / sigma_heads
p_value = 2 * (1 - round(NormalDist().cdf(round(abs(z), 2)), 4))  # as from a printed table
coin_biased = abs(z) > 1.96
""",
    },
    "polyfit": {
        "rocket-drag": """
(slope, intercept), cov = np.polyfit(speed, force, 1, cov=True)
slope_error, r2 = cov[0, 0] ** 0.5, np.corrcoef(speed, force)[0, 1] ** 2
s_yx = np.sqrt(np.polyfit(speed, force, 1, full=True)[1] / (len(speed) - 2))
power_b, log_a = np.polyfit(np.log(speed), np.log(force), 1)
power_a = np.exp(log_a)
""",
        "keeling-co2": """
(a2, a1, a0), sr2, *_ = np.polyfit(year - 1960, co2, 2, full=True)
co2_2005, co2_2030 = np.poly1d(np.polyfit(year, co2, 2))([2005, 2030])
f_curvature = (np.polyfit(year, co2, 1, full=True)[1] - sr2) / (sr2 / (len(year) - 3))
""",
        "cluster-ages": IMPORTS
        + """
f_stat, p_anova = stats.f_oneway(*[g for _, g in stars.groupby("cluster").age])
means = stars.groupby("cluster").age.transform("mean")
ssb, sse = ((means - stars.age.mean()) ** 2).sum(), ((stars.age - means) ** 2).sum()
k = stars.cluster.nunique()
f_critical, ages_differ = stats.f.isf(0.05, k - 1, len(stars) - k), p_anova < 0.05
""",
        "coin-counts": IMPORTS
        + """
expected_heads, sigma_heads = stats.binom.mean(flips, 0.5), stats.binom.std(flips, 0.5)
z = (heads - expected_heads) / sigma_heads
p_value = stats.binomtest(int(heads), int(flips)).pvalue
coin_biased = p_value < 0.05
""",
    },
    "curve_fit": {
        "rocket-drag": IMPORTS
        + """
(intercept, slope), cov = optimize.curve_fit(lambda v, a, b: a + b * v, speed, force)
residuals = force - intercept - slope * speed
slope_error = np.sqrt(np.diag(cov))[1]
r2, s_yx = 1 - residuals.var() / force.var(), residuals.std(ddof=2)
(log_a, power_b), _ = optimize.curve_fit(lambda u, a, b: a + b * u, np.log(speed), np.log(force))
power_a = np.exp(log_a)
""",
        "keeling-co2": IMPORTS
        + """
model = lambda t, a, b, c=0: a + b * t + c * t**2
(a0, a1, a2), cov = optimize.curve_fit(model, year - 1960, co2, p0=[300, 2, 1])
co2_2005, co2_2030 = model(45, a0, a1, a2), model(70, a0, a1, a2)
f_curvature = a2**2 / cov[2, 2]
""",
        "coin-counts": IMPORTS
        + """
expected_heads, sigma_heads = flips * 0.5, np.sqrt(flips * 0.25)
z = (heads - expected_heads - 0.5 * np.sign(heads - expected_heads)) / sigma_heads
p_value = 2 * stats.norm.sf(abs(z))
coin_biased = p_value < 0.05
""",
    },
    "lmfit": {
        "rocket-drag": IMPORTS
        + """
fit = lmfit.models.LinearModel().fit(force, x=speed)
slope, intercept = fit.params["slope"], fit.uvars["intercept"]
slope_error = fit.params["slope"].stderr
r2, s_yx = fit.rsquared, np.sqrt(fit.redchi)
logs = lmfit.models.LinearModel().fit(np.log(force), x=np.log(speed)).best_values
power_a, power_b = np.exp(logs["intercept"]), logs["slope"]
""",
        "keeling-co2": IMPORTS
        + """
fit = lmfit.models.QuadraticModel().fit(co2, x=year - 1960, a=1, b=2, c=300)
a0, a1, a2 = (fit.params[name] for name in "cba")
co2_2005, co2_2030 = fit.eval(x=np.array([45])), fit.eval(x=70)
f_curvature = (lmfit.models.LinearModel().fit(co2, x=year - 1960).chisqr - fit.chisqr) / fit.redchi
""",
    },
    "statsmodels": {
        "rocket-drag": IMPORTS
        + """
fit = sm.OLS(force, sm.add_constant(speed)).fit()
(intercept, slope), slope_error, r2, s_yx = fit.params, fit.bse[1], fit.rsquared, fit.scale**0.5
log_a, power_b = sm.OLS(np.log(force), sm.add_constant(np.log(speed))).fit().params
power_a = np.exp(log_a)
""",
        "keeling-co2": IMPORTS
        + """
table = pd.read_csv("keeling.csv").assign(t=lambda d: d.year - 1960)
fit = sm.OLS.from_formula("co2 ~ t + I(t**2)", table).fit()
a0, a1, a2 = fit.params
co2_2005, co2_2030 = (fit.predict(pd.DataFrame({"t": [t]})) for t in (45, 70))
f_curvature = fit.compare_f_test(sm.OLS.from_formula("co2 ~ t", table).fit())[0]
""",
        "cluster-ages": IMPORTS
        + """
fit = sm.OLS.from_formula("age ~ cluster", stars).fit()
ssb, sse, f_stat, p_anova = fit.ess, fit.ssr, fit.fvalue, fit.f_pvalue
f_critical, ages_differ = stats.f.ppf(0.95, fit.df_model, fit.df_resid), p_anova < 0.05
""",
        "coin-counts": IMPORTS
        + """
z, p_value = sm.stats.proportions_ztest(heads, flips, 0.5)
expected_heads, sigma_heads, coin_biased = flips / 2, np.sqrt(flips) / 2, p_value < 0.05
""",
    },
}
