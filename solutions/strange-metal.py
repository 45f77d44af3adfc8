from typing import Any

import numpy as np

from fitgrade import (
    P_VALUE,
    Array,
    Rng,
    Table,
    answer,
    condition,
    data,
    figure,
    relative,
    stats,
    step,
)

ALPHA = 0.05
RIVALS = ("linear", "square")


@data
def resistivity(rng: Rng) -> Table:
    n = rng.integers(11, 25)
    kelvin = (np.linspace(3, rng.uniform(25, 40), n) + rng.uniform(-0.4, 0.4, n)).round(1)
    x = kelvin / kelvin.max()
    # In units of the noise: how far the truth lies from the nearer rival, and from the other.
    near = rng.choice([0, 3.8])
    far = np.sqrt(near**2 + (n + near**2) * rng.choice([0.6, 3.5]))
    shares = rng.permutation([near, far]) / (near + far)
    rise = rng.uniform(20, 60)
    noise = rise * np.sqrt(stats.fit_line(x, x**2).sr) / (near + far)
    rho = rng.uniform(70, 140) + rise * (shares[0] * x + shares[1] * x**2)
    return {"kelvin": kelvin, "rho": rng.normal(rho, noise).round(2)}


@step
def n(resistivity: Table) -> int:
    return resistivity["rho"].size


@step
def rivals(resistivity: Table) -> list[stats.Fit]:
    return [stats.fit_line(resistivity["kelvin"] ** power, resistivity["rho"]) for power in (1, 2)]


@step
def cubic(resistivity: Table) -> stats.Fit:
    return stats.fit_polynomial(resistivity["kelvin"], resistivity["rho"], 3)


@step
def parabola(resistivity: Table) -> stats.Fit:
    return stats.fit_polynomial(resistivity["kelvin"], resistivity["rho"], 2)


@condition
def p_is_in_the_tables(p_nested: float) -> bool:
    return 0.0005 < p_nested < 0.8


@answer
def sr_rivals(rivals: list[stats.Fit]) -> Array:
    """The two $S_r$, as `[linear, square]`."""
    return np.array([fit.sr for fit in rivals])


@sr_rivals.mistake(credit=0.5)
def linear_term_kept(sr_rivals: Array, parabola: stats.Fit) -> Array:
    """Your square law has a term in $T$ as well. It has none: fit a line against $T^2$."""
    return np.array([sr_rivals[0], parabola.sr])


@sr_rivals.mistake(credit=0.5)
def divided_by_dof(sr_rivals: Array, n: int) -> Array:
    """These are divided by the degrees of freedom. $S_r$ is the plain sum."""
    return sr_rivals / (n - 2)


@answer
def f_rivals(sr_rivals: Array) -> float:
    """The ratio $F$ of the two."""
    return float(sr_rivals.max() / sr_rivals.min())


@f_rivals.mistake(credit=0.5)
def smaller_on_top(f_rivals: float) -> float:
    """The smaller $S_r$ is on top, as in the course notes' code. Put the larger on top, as
    asked."""
    return 1 / f_rivals


@f_rivals.mistake(credit=0.25)
def ratio_squared(f_rivals: float) -> float:
    """$S_r$ is a sum of squares already. Do not square it again."""
    return f_rivals**2


@answer(tolerance=relative(0.005))
def f_rivals_limit(n: int) -> float:
    """The critical value for that ratio."""
    return stats.f_critical(ALPHA, n - 2, n - 2)


@f_rivals_limit.mistake(credit=0.5)
def one_parameter_counted(n: int) -> float:
    """You used $n - 1$ degrees of freedom. Each law has two fitted parameters."""
    return stats.f_critical(ALPHA, n - 1, n - 1)


@f_rivals_limit.mistake(credit=0.5)
def alpha_halved(n: int) -> float:
    r"""This comparison is one-sided: all of $\alpha$ lies in the upper tail."""
    return stats.f_critical(ALPHA / 2, n - 2, n - 2)


@f_rivals_limit.mistake(credit=0.5)
def lower_tail(f_rivals_limit: float) -> float:
    r"""This is the lower critical value. With the larger $S_r$ on top, as asked, the upper one is
    needed: use `f.ppf` with $1 - \alpha$."""
    return 1 / f_rivals_limit


@step
def is_decided(f_rivals: float, f_rivals_limit: float) -> bool:
    return max(f_rivals, 1 / f_rivals) > max(f_rivals_limit, 1 / f_rivals_limit)


@answer(choices=(*RIVALS, "undecided"))
def better_law(sr_rivals: Array, is_decided: bool) -> str:
    """The law that fits significantly better, if either does."""
    return RIVALS[int(sr_rivals.argmin())] if is_decided else "undecided"


# Each goes by what was chosen, not by what is right, so that it gives nothing away.
@better_law.mistake
def linear_chosen(better_law: str) -> str | None:
    """A law wins only if it has the smaller $S_r$ and your $F$ passes the critical value."""
    return None if better_law == "linear" else "linear"


@better_law.mistake
def square_chosen(better_law: str) -> str | None:
    """A law wins only if it has the smaller $S_r$ and your $F$ passes the critical value."""
    return None if better_law == "square" else "square"


@answer
def sr_cubic(cubic: stats.Fit) -> float:
    """The $S_r$ of the cubic."""
    return cubic.sr


@sr_cubic.mistake(credit=0.25)
def parabola_for_cubic(parabola: stats.Fit) -> float:
    """This belongs to a parabola. The cubic has degree 3, and four parameters."""
    return parabola.sr


@step
def sr_simple(sr_rivals: Array) -> float:
    return float(sr_rivals.min())


@answer(tolerance=relative(0.01))
def f_nested(sr_simple: float, sr_cubic: float, n: int) -> float:
    """The nested $F$."""
    return ((sr_simple - sr_cubic) / 2) / (sr_cubic / (n - 4))


@f_nested.mistake
def plain_ratio(sr_simple: float, sr_cubic: float) -> float:
    """This is the plain ratio of the two $S_r$. For nested models, test their difference."""
    return sr_simple / sr_cubic


@f_nested.mistake(credit=0.5)
def not_per_parameter(f_nested: float) -> float:
    """The cubic has two more parameters, so divide the drop in $S_r$ by 2."""
    return 2 * f_nested


@f_nested.mistake(credit=0.25)
def simple_sr_below(f_nested: float, sr_simple: float, sr_cubic: float) -> float:
    """The denominator holds the simple law's $S_r$. It takes that of the larger model."""
    return f_nested * sr_cubic / sr_simple


@f_nested.mistake(credit=0.5)
def simple_dof_below(f_nested: float, n: int) -> float:
    """The denominator has $n - 2$ degrees of freedom. The cubic leaves $n - 4$."""
    return f_nested * (n - 2) / (n - 4)


@f_nested.mistake(credit=0.5)
def worse_law_tested(sr_rivals: Array, sr_cubic: float, n: int) -> float:
    """You tested the law with the larger $S_r$. Take the one with the smaller."""
    return ((float(sr_rivals.max()) - sr_cubic) / 2) / (sr_cubic / (n - 4))


@step
def tail(f_nested: float, n: int) -> float:
    return stats.f_tail(f_nested, 2, n - 4)


@tail.mistake
def density_for_area(f_nested: float, n: int) -> float:
    """This is the height of the curve, `f.pdf`. A p-value is an area: use `f.sf`."""
    return float((1 + 2 * f_nested / (n - 4)) ** (1 - n / 2))


@answer(tolerance=P_VALUE)
def p_nested(tail: float) -> float:
    """Its p-value."""
    return tail


@p_nested.mistake(credit=0.25)
def cdf_for_sf(p_nested: float) -> float:
    """This is the area below your $F$. The p-value is the area above it: use `f.sf`."""
    return 1 - p_nested


@p_nested.mistake(credit=0.5)
def dof_swapped(f_nested: float, n: int) -> float | None:
    """The degrees of freedom are swapped. The numerator's, $m_2 - m_1$, come first."""
    return stats.f_tail(f_nested, n - 4, 2) if f_nested > 0.7 else None  # they cross below that


@answer
def cubic_needed(p_nested: float) -> bool:
    """Whether the cubic fits significantly better."""
    return p_nested < ALPHA


@cubic_needed.method
def by_critical_value(f_nested: float, n: int) -> bool:
    return f_nested > stats.f_critical(ALPHA, 2, n - 4)


@cubic_needed.mistake
def decision_reversed(p_nested: float) -> bool:
    r"""Your p-value says the opposite. The extra terms earn their place when $p < \alpha$."""
    return p_nested >= ALPHA


@figure
def three_models(ax: Any, resistivity: Table, rivals: list[stats.Fit], cubic: stats.Fit) -> None:
    t = np.linspace(0, resistivity["kelvin"].max())
    ax.plot(resistivity["kelvin"], resistivity["rho"], "o", color="black")
    ax.plot(t, rivals[0].predict(t), label=r"$\rho_0 + A T$")
    ax.plot(t, rivals[1].predict(t**2), label=r"$\rho_0 + B T^2$")
    ax.plot(t, cubic.predict(t), "--", label=r"$\sum_{j=0}^{3} a_j T^j$")
    ax.set(xlabel="$T$ (K)", ylabel=r"$\rho$ (µΩ cm)")
    ax.legend()
