from dataclasses import replace
from typing import Any

import numpy as np
from uncertainties import ufloat

from fitgrade import Array, Rng, Table, answer, data, figure, stats, step

REST = 656.28
LIGHT = 299_792.458
ROOT_TWO_PI = float(np.sqrt(2 * np.pi))
FWHM_PER_SIGMA = float(np.sqrt(8 * np.log(2)))
# A fit that misses the line may end anywhere, so all impossible values count as the same.
LOST = 1.0


def _gaussian(x: Array, height: float, centre: float, width: float) -> Array:
    return np.asarray(height * np.exp(-((x - centre) ** 2) / (2 * width**2)))


@data
def h_alpha(rng: Rng) -> Table:
    height, centre, width = rng.uniform([20, 661, 0.18], [80, 674, 0.34])
    x = (round(centre + rng.uniform(-0.3, 0.3), 1) + 0.08 * np.arange(-20, 21)).round(2)
    error = (height * rng.uniform(0.03, 0.1, x.size)).round(2)
    flux = rng.normal(_gaussian(x, height, centre, width), error)
    return {"wavelength": x, "flux": flux.round(2), "error": error}


def _fit(spectrum: Table, sigma: Array | None) -> stats.Fit:
    x, y = spectrum["wavelength"], spectrum["flux"]
    return stats.fit_curve(_gaussian, x, y, [y.max(), x[y.argmax()], 0.25], sigma)


@step
def peak(h_alpha: Table) -> stats.Fit:
    r"""The Gaussian that minimises $\chi^2$."""
    return _fit(h_alpha, h_alpha["error"])


@peak.mistake(credit=0.5)
def weights_ignored(h_alpha: Table) -> stats.Fit:
    """This comes from an unweighted fit. Pass `weights=1/flux_error` to lmfit."""
    return _fit(h_alpha, None)


@peak.mistake(credit=0.5)
def weights_squared(h_alpha: Table) -> stats.Fit:
    r"""Your squared residuals are weighted by $1/\sigma^4$: the errors were squared twice. lmfit
    takes `weights=1/flux_error`, and `curve_fit` takes `sigma=flux_error`."""
    return _fit(h_alpha, h_alpha["error"] ** 2)


@peak.mistake(credit=0.25)
def errors_as_weights(h_alpha: Table) -> stats.Fit:
    """Your weights are upside down, so the worst points count most. lmfit takes
    `weights=1/flux_error`, and `curve_fit` takes `sigma=flux_error`."""
    return _fit(h_alpha, 1 / h_alpha["error"])


@peak.mistake(credit=0.5)
def weights_not_squared(h_alpha: Table) -> stats.Fit:
    r"""Your squared residuals are weighted by $1/\sigma$, not by $1/\sigma^2$. lmfit takes
    `weights=1/flux_error`, and `curve_fit` takes `sigma=flux_error`."""
    return _fit(h_alpha, h_alpha["error"] ** 0.5)


@peak.mistake(credit=0.25)
def variances_as_weights(h_alpha: Table) -> stats.Fit:
    """Your weights are upside down and squared twice, so the worst points count most. lmfit takes
    `weights=1/flux_error`, and `curve_fit` takes `sigma=flux_error`."""
    return _fit(h_alpha, h_alpha["error"] ** -2)


@peak.mistake
def line_not_found(peak: stats.Fit) -> stats.Fit:
    """Your fit has not found the line: it stayed at its start, or ended in a false minimum. Start
    from the height, centre and width that a plot shows, and draw the result over the data."""
    return replace(peak, parameters=np.array([LOST, REST, LOST]))


def _height(height: float) -> float:
    return height if 2 < height < 1000 else LOST


def _width(width: float) -> float:
    return abs(width) if 0.02 < abs(width) < 0.9 else LOST


def _speed(speed: float) -> float:
    return speed if speed > -LIGHT / 2 else 0


@answer(points=2, equivalent=_height)
def line_height(peak: stats.Fit) -> float:
    """The height $A$, in the units of the flux."""
    return float(peak.parameters[0])


@line_height.mistake(credit=0.5)
def area_for_height(peak: stats.Fit) -> float:
    """This is the area, which lmfit's `GaussianModel` calls `amplitude`. $A$ is its `height`."""
    return float(peak.parameters[0] * abs(peak.parameters[2]) * ROOT_TWO_PI)


@line_height.mistake
def highest_point(h_alpha: Table) -> float:
    """This is the highest measurement, perhaps your start. Read the result's `best_values`. If they
    equal the start, the fit began too far from the line to find it."""
    return float(h_alpha["flux"].max())


@answer(points=2, unit="nm")
def line_centre(peak: stats.Fit) -> Any:
    r"""The centre $\mu$ with its standard error."""
    return ufloat(peak.parameters[1], peak.errors[1])


@line_centre.method
def absolute_error(peak: stats.Fit) -> Any:
    r"""Your error is the absolute one. lmfit's default multiplies it by $\sqrt{\chi^2_\nu}$."""
    return ufloat(peak.parameters[1], peak.absolute_errors[1])


@answer(points=2, unit="nm", equivalent=_width)
def line_width(peak: stats.Fit) -> float:
    r"""The standard deviation $\sigma$. Its sign does not matter."""
    return float(abs(peak.parameters[2]))


@line_width.mistake(credit=0.5)
def variance_for_width(line_width: float) -> float:
    r"""This is $\sigma^2$. The course notes write $2\sigma$ in the exponent where $2\sigma^2$
    belongs, so their width is the variance. Its square root is $\sigma$."""
    return line_width**2


@line_width.mistake(credit=0.5)
def factor_2_left_out(line_width: float) -> float:
    r"""This is $\sqrt 2\,\sigma$: the 2 in the exponent's denominator is missing."""
    return float(np.sqrt(2) * line_width)


@line_width.mistake(credit=0.5)
def fwhm_for_width(line_width: float) -> float:
    r"""This is the full width at half maximum, $2.355\,\sigma$."""
    return FWHM_PER_SIGMA * line_width


@answer(unit="nm", equivalent=abs)
def line_fwhm(line_width: float) -> float:
    """The full width at half maximum."""
    return FWHM_PER_SIGMA * abs(line_width)


@line_fwhm.mistake(credit=0.5)
def half_width(line_fwhm: float) -> float:
    """This is the half width, from the centre to one side. Double it."""
    return line_fwhm / 2


@line_fwhm.mistake(credit=0.5)
def log10_for_ln(line_width: float) -> float:
    r"""The factor is $2\sqrt{2 \ln 2}$, with the natural logarithm, `np.log`."""
    return float(np.sqrt(8 * np.log10(2)) * abs(line_width))


@answer(equivalent=abs)
def line_area(line_height: float, line_width: float) -> float:
    """The area under the Gaussian, in the units of the flux times nm."""
    return ROOT_TWO_PI * line_height * abs(line_width)


@line_area.mistake(credit=0.25)
def height_times_fwhm(line_height: float, line_width: float) -> float:
    r"""Height times FWHM is 6 % short of the area, which is $A \sigma \sqrt{2\pi}$."""
    return FWHM_PER_SIGMA * line_height * abs(line_width)


@line_area.mistake(credit=0.5)
def root_left_out(line_area: float) -> float:
    r"""You multiplied by $2\pi$. The factor is $\sqrt{2\pi}$."""
    return ROOT_TWO_PI * line_area


@answer(unit="km/s", equivalent=_speed)
def recession_speed(line_centre: Any) -> float:
    """The speed $v$ at which the galaxy recedes."""
    return float(LIGHT * (line_centre.n / REST - 1))


@recession_speed.mistake(credit=0.5)
def divided_by_observed(line_centre: Any) -> float:
    """You divided the shift by the observed wavelength. Divide by the wavelength at rest."""
    return float(LIGHT * (1 - REST / line_centre.n))


@recession_speed.mistake(credit=0.75)
def metres_per_second(recession_speed: float) -> float:
    """This is in m/s. Divide by 1000, or hand in an Astropy quantity with its unit."""
    return 1000 * recession_speed


@recession_speed.mistake(credit=0.5)
def redshift_for_speed(recession_speed: float) -> float:
    """This is the redshift. Multiply it by the speed of light."""
    return recession_speed / LIGHT


@figure
def profile(ax: Any, h_alpha: Table, peak: stats.Fit) -> None:
    x = np.linspace(h_alpha["wavelength"].min(), h_alpha["wavelength"].max(), 200)
    ax.errorbar(h_alpha["wavelength"], h_alpha["flux"], h_alpha["error"], fmt=".")
    ax.plot(x, peak.predict(x), label=r"$A e^{-(\lambda - \mu)^2/(2\sigma^2)}$")
    ax.set(xlabel=r"$\lambda$ (nm)", ylabel="$F$")
    ax.legend()
