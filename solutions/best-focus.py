from typing import Any

import numpy as np

from fitgrade import Array, Rng, Table, answer, data, figure, relative, stats, step

# Solving the equations magnifies rounding, so three figures are too few.
SUMS = relative(1e-4)


@data
def focus_run(rng: Rng) -> Table:
    count = rng.integers(8, 12)
    position = (rng.uniform(0.3, 0.9) + rng.uniform(0.35, 0.5) * np.arange(count)).round(2)
    offset = (position - position.mean()) / np.ptp(position) + rng.uniform(-0.15, 0.15)
    width = rng.uniform(1.2, 2) + rng.uniform(6, 11) * offset**2
    return {"position": position, "fwhm": rng.normal(width, rng.uniform(0.15, 0.3)).round(2)}


@step
def parabola(focus_run: Table) -> stats.Fit:
    return stats.fit_polynomial(focus_run["position"], focus_run["fwhm"], 2)


@step
def powers(focus_run: Table) -> Array:
    return np.vander(focus_run["position"], 3, increasing=True)


def _misprinted(matrix: Array) -> Array:
    return np.array([matrix[0], matrix[1], [matrix[2, 0], matrix[2, 0], matrix[2, 1]]])


@answer(points=2, tolerance=SUMS)
def normal_matrix(powers: Array) -> Array:
    """The 3 × 3 matrix $R$."""
    return np.asarray(powers.T @ powers)


@normal_matrix.mistake(credit=0.5)
def third_row_misprinted(normal_matrix: Array) -> Array:
    r"""Your last row follows a misprint in the course notes. It is $\sum x^2, \sum x^3,
    \sum x^4$."""
    return _misprinted(normal_matrix)


@normal_matrix.mistake(credit=0.75)
def matrix_reversed(normal_matrix: Array) -> Array:
    """Your matrix starts from the highest power. Start from $j = k = 0$, where the sum is $n$."""
    return np.flip(normal_matrix)


@normal_matrix.mistake(credit=0.5)
def one_for_n(normal_matrix: Array) -> Array:
    r"""The first element is $\sum x^0$, a one for every point, which makes $n$."""
    matrix = normal_matrix.copy()
    matrix[0, 0] = 1
    return matrix


@normal_matrix.mistake(credit=0.25)
def degree_for_parameter_count(normal_matrix: Array) -> Array:
    """This is a line's matrix. Degree 2 means three coefficients, and so three equations."""
    return normal_matrix[:2, :2]


@answer(tolerance=SUMS)
def right_side(powers: Array, focus_run: Table) -> Array:
    """The three elements of $M$."""
    return np.asarray(powers.T @ focus_run["fwhm"])


@right_side.mistake(credit=0.5)
def third_sum_misprinted(right_side: Array) -> Array:
    r"""Your last element follows a misprint in the course notes. It is $\sum x^2 y$."""
    return right_side[[0, 1, 1]]


@right_side.mistake(credit=0.75)
def right_side_reversed(right_side: Array) -> Array:
    r"""The sums are in reverse order. Start from $j = 0$, where the sum is $\sum y$."""
    return right_side[::-1]


@answer
def focus_coefficients(normal_matrix: Array, right_side: Array) -> Array:
    """$[a_0, a_1, a_2]$, in this order."""
    return np.linalg.solve(normal_matrix, right_side)


@focus_coefficients.mistake(credit=0.75)
def order_reversed(focus_coefficients: Array) -> Array:
    """The coefficients are in reverse order. `np.polyfit` lists the highest power first."""
    return focus_coefficients[::-1]


@focus_coefficients.mistake(credit=0.5)
def not_converted(focus_run: Table) -> Array:
    """`Polynomial.fit` rescales $x$ to run from −1 to 1. Call `.convert()` before you read
    `.coef`."""
    return np.polynomial.Polynomial.fit(focus_run["position"], focus_run["fwhm"], 2).coef


@focus_coefficients.mistake(credit=0.25)
def misprinted_equation(powers: Array, focus_run: Table) -> Array:
    r"""The course notes misprint the third equation. It is $a_0 \sum x^2 + a_1 \sum x^3 +
    a_2 \sum x^4 = \sum x^2 y$."""
    sums = powers.T @ focus_run["fwhm"]
    return np.linalg.solve(_misprinted(powers.T @ powers), sums[[0, 1, 1]])


@step
def sr(focus_coefficients: Array, powers: Array, focus_run: Table) -> float:
    return float(np.sum((focus_run["fwhm"] - powers @ focus_coefficients) ** 2))


@answer(unit="arcsec")
def focus_s_yx(sr: float, parabola: stats.Fit) -> float:
    """The standard error of the estimate, $S_{y/x}$."""
    return float(np.sqrt(sr / parabola.dof))


@focus_s_yx.mistake(credit=0.5)
def dof_of_a_line(sr: float, parabola: stats.Fit) -> float:
    """You divided by $n - 2$, as the code in the course notes does. A parabola has three
    coefficients, so $n - 3$ is right."""
    return float(np.sqrt(sr / (parabola.n - 2)))


@focus_s_yx.mistake(credit=0.5)
def divided_by_n(sr: float, parabola: stats.Fit) -> float:
    """You divided $S_r$ by $n$. Three coefficients leave $n - 3$ degrees of freedom."""
    return float(np.sqrt(sr / parabola.n))


@focus_s_yx.mistake(credit=0.5)
def divided_by_n_minus_1(sr: float, parabola: stats.Fit) -> float:
    """You divided $S_r$ by $n - 1$. Three coefficients leave $n - 3$ degrees of freedom."""
    return float(np.sqrt(sr / (parabola.n - 1)))


@focus_s_yx.mistake(credit=0.5)
def root_left_out(focus_s_yx: float) -> float:
    r"""This is $S_r/\nu$, a variance. Take its square root."""
    return focus_s_yx**2


@answer(unit="mm")
def best_position(focus_coefficients: Array) -> float:
    """The position at which the parabola is lowest."""
    return float(-focus_coefficients[1] / (2 * focus_coefficients[2]))


@best_position.mistake
def sharpest_exposure(focus_run: Table) -> float:
    """This is where the sharpest exposure was taken. The parabola's minimum uses all of them."""
    return float(focus_run["position"][focus_run["fwhm"].argmin()])


@best_position.mistake(credit=0.5)
def factor_2_lost(best_position: float) -> float:
    """The derivative of $a_2 x^2$ is $2 a_2 x$, so the minimum is at $-a_1/(2 a_2)$."""
    return 2 * best_position


@best_position.mistake(credit=0.25)
def a0_for_a2(focus_coefficients: Array) -> float:
    """You divided by $a_0$. The minimum is at $-a_1/(2 a_2)$; check the coefficients' order."""
    return float(-focus_coefficients[1] / (2 * focus_coefficients[0]))


@figure
def focus_curve(ax: Any, focus_run: Table, parabola: stats.Fit, best_position: float) -> None:
    x = np.linspace(focus_run["position"].min(), focus_run["position"].max())
    ax.plot(focus_run["position"], focus_run["fwhm"], "o")
    ax.plot(x, parabola.predict(x), label="$a_0 + a_1 x + a_2 x^2$")
    ax.axvline(best_position, color="grey", linestyle=":", label="$-a_1/(2 a_2)$")
    ax.set(xlabel="$x$ (mm)", ylabel="$y$ (″)")
    ax.legend()
