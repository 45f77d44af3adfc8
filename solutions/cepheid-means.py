import math
from typing import Any

import numpy as np

from fitgrade import Array, Plot, Points, Rng, Table, answer, condition, data, figure, given, step

EDGES = np.linspace(2, 16, 29)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2


@data
def cepheid_fields(rng: Rng) -> Table:
    stars, fields = rng.integers(9, 17), rng.integers(45, 71)
    periods = 1 + rng.gamma(rng.uniform(2.5, 4), rng.uniform(1.8, 2.4), (stars, fields))
    return {f"star{i}": column.round(2) for i, column in enumerate(periods, 1)}


@given
def wanted_error(rng: Rng) -> float:
    return int(rng.integers(20, 46)) / 100


@step
def periods(cepheid_fields: Table) -> Array:
    return np.column_stack(list(cepheid_fields.values()))


@condition
def each_mean_is_inside_a_bin(field_means: Array) -> bool:
    is_on_an_edge = np.isclose(field_means[:, None], EDGES).any()
    return bool(EDGES[0] < field_means.min() and field_means.max() < EDGES[-1] and ~is_on_an_edge)


@answer
def field_means(periods: Array) -> Array:
    """The mean period of each field, in days, in the order of the file."""
    return np.asarray(periods.mean(axis=1))


@field_means.mistake(credit=0.25)
def means_of_columns(periods: Array) -> Array:
    """These are the means of the columns. A field is a row: use `axis=1`."""
    return np.asarray(periods.mean(axis=0))


@answer(points=2)
def means_histogram(field_means: Array) -> Plot:
    """The histogram of the field means."""
    return Plot(Points(CENTRES, np.histogram(field_means, EDGES)[0]))


# Column means have another length, so follow-through cannot carry them: these do it instead.
@means_histogram.mistake(credit=1)
def histogram_of_columns(periods: Array) -> Plot:
    """Right for the means of the columns, though a field is a row."""
    return Plot(Points(CENTRES, np.histogram(periods.mean(axis=0), EDGES)[0]))


@means_histogram.mistake(credit=0.5)
def density_for_counts(field_means: Array) -> Plot:
    """The bars show a density. Leave out `density=True`, so that they count the fields."""
    return Plot(Points(CENTRES, np.histogram(field_means, EDGES, density=True)[0]))


@means_histogram.mistake(credit=0.25)
def stars_for_means(periods: Array) -> Plot:
    """This is the histogram of single stars. The theorem is about the means of the fields."""
    return Plot(Points(CENTRES, np.histogram(periods, EDGES)[0]))


@answer
def parent_sd(periods: Array) -> float:
    r"""The standard deviation $\sigma$ of all the periods taken together, in days."""
    return float(periods.std(ddof=1))


@parent_sd.method
def parent_divisor_n(periods: Array) -> float:
    """You divided by the number of stars. With so many, that hardly matters."""
    return float(periods.std())


@parent_sd.mistake(credit=0.25)
def variance_of_parent(parent_sd: float) -> float:
    """This is the variance. The standard deviation is its square root."""
    return parent_sd**2


@answer
def predicted_error(parent_sd: float, periods: Array) -> float:
    """The standard error of one field's mean, as the theorem predicts it, in days."""
    return parent_sd / math.sqrt(periods.shape[1])


@predicted_error.mistake(credit=0.25)
def root_left_out(parent_sd: float, periods: Array) -> float:
    r"""This is $\sigma/n$. The variance falls as $1/n$, so the error falls as $1/\sqrt{n}$."""
    return parent_sd / int(periods.shape[1])


@predicted_error.mistake(credit=0.25)
def fields_under_the_root(parent_sd: float, periods: Array) -> float:
    """You used the number of fields. What counts is the number of stars in each mean."""
    return parent_sd / math.sqrt(len(periods))


@predicted_error.mistake(credit=0.25)
def all_stars_under_the_root(parent_sd: float, periods: Array) -> float:
    """This is the error of the mean of all stars. One field's mean rests on far fewer."""
    return parent_sd / math.sqrt(periods.size)


@predicted_error.mistake
def scatter_of_single_stars(parent_sd: float) -> float:
    r"""This is the scatter of single stars. A mean of $n$ scatters $\sqrt{n}$ times less."""
    return parent_sd


@answer
def observed_error(field_means: Array) -> float:
    """The sample standard deviation of your field means, in days."""
    return float(field_means.std(ddof=1))


@observed_error.mistake(credit=0.75)
def divisor_k(field_means: Array) -> float:
    """You divided by $K$, as `np.std` and the course notes' code do. For $K - 1$, set `ddof=1`."""
    return float(field_means.std())


@observed_error.mistake(credit=1)
def scatter_of_columns(periods: Array) -> float:
    """Right for the means of the columns, though a field is a row."""
    return float(periods.mean(axis=0).std(ddof=1))


@observed_error.mistake(credit=0.75)
def columns_without_ddof(periods: Array) -> float:
    """This is the scatter of the column means, with the default divisor. Set `ddof=1`."""
    return float(periods.mean(axis=0).std())


@observed_error.mistake(credit=0.25)
def divided_once_more(observed_error: float, periods: Array) -> float:
    r"""The scatter of the means is already their standard error. Do not divide by $\sqrt{K}$."""
    return observed_error / math.sqrt(len(periods))


@answer
def stars_needed(parent_sd: float, wanted_error: float) -> int:
    """The fewest stars that bring the standard error down to the target."""
    return math.ceil((parent_sd / wanted_error) ** 2)


@stars_needed.mistake(credit=0.75)
def rounded_down(stars_needed: int) -> int:
    """One star short: with this many the error is still just above the target. Round up."""
    return stars_needed - 1


@stars_needed.mistake(credit=0.25)
def not_squared(parent_sd: float, wanted_error: float) -> int:
    r"""The error falls as $1/\sqrt{n}$, so square the ratio: half the error takes $4n$."""
    return math.ceil(parent_sd / wanted_error)


@figure
def parent_and_means(ax: Any, periods: Array, field_means: Array, predicted_error: float) -> None:
    ax.hist(periods.ravel(), 40, density=True, alpha=0.4, label="$P$")
    ax.hist(field_means, EDGES, density=True, alpha=0.6, label=r"$\bar P$")
    z = np.linspace(-4, 4, 201)
    density = np.exp(-(z**2) / 2) / (predicted_error * math.sqrt(2 * math.pi))
    ax.plot(periods.mean() + z * predicted_error, density, label=r"$N(\mu, \sigma^2/n)$")
    ax.set(xlabel="$P$ (d)")
    ax.legend()
