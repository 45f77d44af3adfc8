from typing import Any

import numpy as np
from uncertainties import ufloat

from fitgrade import Array, Rng, Table, answer, data, figure, stats, step

REST = 656.28
LIGHT = 299_792.458
ROOT_TWO_PI = float(np.sqrt(2 * np.pi))
FWHM_PER_SIGMA = float(np.sqrt(8 * np.log(2)))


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
    """You passed `1/flux_error**2`. lmfit squares the weights itself: pass `1/flux_error`."""
    return _fit(h_alpha, h_alpha["error"] ** 2)


@peak.mistake(credit=0.25)
def errors_as_weights(h_alpha: Table) -> stats.Fit:
    """You passed the errors as weights, so the worst points count most. Pass `1/flux_error`."""
    return _fit(h_alpha, 1 / h_alpha["error"])


@answer(points=2)
def line_height(peak: stats.Fit) -> float:
    """The height $A$, in the units of the flux."""
    return float(peak.parameters[0])


@line_height.mistake(credit=0.5)
def area_for_height(peak: stats.Fit) -> float:
    """This is the area, which lmfit's `GaussianModel` calls `amplitude`. $A$ is its `height`."""
    return float(peak.parameters[0] * abs(peak.parameters[2]) * ROOT_TWO_PI)


@line_height.mistake
def highest_point(h_alpha: Table) -> float:
    """This is the highest measurement, perhaps your start. Read the result's `best_values`."""
    return float(h_alpha["flux"].max())


@answer(points=2, unit="nm")
def line_centre(peak: stats.Fit) -> Any:
    r"""The centre $\mu$ with its standard error."""
    return ufloat(peak.parameters[1], peak.errors[1])


@line_centre.method
def absolute_error(peak: stats.Fit) -> Any:
    r"""Your error is the absolute one. lmfit's default multiplies it by $\sqrt{\chi^2_\nu}$."""
    return ufloat(peak.parameters[1], peak.absolute_errors[1])


@answer(points=2, unit="nm", equivalent=abs)
def line_width(peak: stats.Fit) -> float:
    r"""The standard deviation $\sigma$. Its sign does not matter."""
    return float(abs(peak.parameters[2]))


@line_width.method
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


@answer(unit="km/s")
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
