"""The untruncated shapes of priors, each accurate in both tails, and the tail of the χ² distribution."""

from dataclasses import dataclass
from math import erf, lgamma, log, pi, sqrt
from typing import Protocol

import numpy as np
import scipy  # loads its subpackages on first use, which keeps the workers' start-up short

from bfit.arrays import Array, Number
from bfit.errors import InputError

ONE_SIGMA = erf(1 / sqrt(2))
MAX_ASYMMETRY = 10
UNDERFLOW = -600.0
"""Below this logarithm, SciPy's incomplete gamma functions are about to return zero."""


class Shape(Protocol):
    """A normalised distribution of one variable. Its methods take numbers or arrays, and keep their shape."""

    @property
    def mode(self) -> float:
        """The most probable value, or the middle of a flat distribution."""

    def log_density(self, x: Number) -> Number:
        """Return the log density at x."""

    def log_tail(self, x: Number, upper: bool) -> Number:
        """Return the log of the probability above x if `upper`, and else below it."""

    def inverse_log_tail(self, log_probability: Number, upper: bool) -> Number:
        """Return the x at which `log_tail` has this value."""


def _log(x: Number) -> Number:
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(x, 0))


@dataclass(frozen=True)
class Uniform:
    """The flat distribution on [low, high]."""

    low: float
    high: float

    @property
    def mode(self) -> float:
        return (self.low + self.high) / 2

    def log_density(self, x: Number) -> Number:
        return np.full(np.shape(x), -log(self.high - self.low))

    def log_tail(self, x: Number, upper: bool) -> Number:
        return _log((self.high - x if upper else x - self.low) / (self.high - self.low))

    def inverse_log_tail(self, log_probability: Number, upper: bool) -> Number:
        distance = np.exp(log_probability) * (self.high - self.low)
        return self.high - distance if upper else self.low + distance


@dataclass(frozen=True)
class LogUniform:
    """The distribution on [low, high] that is flat in ln x."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not 0 < self.low < self.high < np.inf:
            raise InputError(f"a loguniform prior needs 0 < low < high, not [{self.low:g}, {self.high:g}]")

    @property
    def mode(self) -> float:
        """The middle in ln x, where no value is preferred."""
        return sqrt(self.low) * sqrt(self.high)

    @property
    def span(self) -> float:
        """The length of the range in ln x."""
        return log(self.high) - log(self.low)

    def log_density(self, x: Number) -> Number:
        return -np.log(np.clip(x, self.low, self.high)) - log(self.span)

    def log_tail(self, x: Number, upper: bool) -> Number:
        x = np.clip(x, self.low, self.high)
        return _log(np.log1p((self.high - x) / x if upper else (x - self.low) / self.low) / self.span)

    def inverse_log_tail(self, log_probability: Number, upper: bool) -> Number:
        distance = np.exp(log_probability) * self.span
        return self.high * np.exp(-distance) if upper else self.low * np.exp(distance)


@dataclass(frozen=True)
class Gaussian:
    """The normal distribution."""

    mode: float
    sigma: float

    def log_density(self, x: Number) -> Number:
        return -0.5 * ((x - self.mode) / self.sigma) ** 2 - log(sqrt(2 * pi) * self.sigma)

    def log_tail(self, x: Number, upper: bool) -> Number:
        return scipy.special.log_ndtr((x - self.mode) / (-self.sigma if upper else self.sigma))

    def inverse_log_tail(self, log_probability: Number, upper: bool) -> Number:
        return self.mode + (-self.sigma if upper else self.sigma) * scipy.special.ndtri_exp(log_probability)


@dataclass(frozen=True)
class LogGamma:
    """The LogGamma distribution (thesis eq. A.6), in which exp((x − location)/scale) is Gamma distributed."""

    location: float
    scale: float
    shape: float

    @property
    def mode(self) -> float:
        return self.location + self.scale * log(self.shape)

    def log_density(self, x: Number) -> Number:
        z = (x - self.location) / self.scale
        return self.shape * z - np.exp(np.minimum(z, 700)) - lgamma(self.shape) - log(abs(self.scale))

    def log_tail(self, x: Number, upper: bool) -> Number:
        z = np.clip((np.asarray(x) - self.location) / self.scale, -1e300, 700)
        # The first term of the series serves where exp z would underflow.
        series = self.shape * np.minimum(z, -40) - lgamma(self.shape + 1)
        if upper == (self.scale > 0):
            value = _log(np.where(z < -40, -np.expm1(series), scipy.special.gammaincc(self.shape, np.exp(z))))
        else:
            value = np.where(z < -40, series, _log(scipy.special.gammainc(self.shape, np.exp(z))))
        value = np.array(value)
        if (far := (value < UNDERFLOW) & (z >= -40)).any():
            value[far] = self._far_tail(z[far])[0]
        return value

    def inverse_log_tail(self, log_probability: Number, upper: bool) -> Number:
        steep_side, log_p = upper == (self.scale > 0), np.asarray(log_probability)
        inverse = scipy.special.gammainccinv if steep_side else scipy.special.gammaincinv
        series = ((_log(-np.expm1(log_p)) if steep_side else log_p) + lgamma(self.shape + 1)) / self.shape
        z = np.where(series < -40, series, _log(inverse(self.shape, np.exp(log_p))))
        if (far := (log_p < UNDERFLOW) & np.isfinite(log_p) & (series >= -40)).any():
            z[far] = self._far_quantile(log_p[far], steep_side)
        return self.location + self.scale * z

    def _far_tail(self, z: Array) -> tuple[Array, Array]:
        """ln of the tail beyond z and its slope, by Gauss-Laguerre quadrature about the density's tangent."""
        nodes, weights = np.polynomial.laguerre.laggauss(6)
        decay = np.exp(z) - self.shape
        steps = nodes[:, None] / decay
        length = weights @ np.exp(-np.exp(z) * (np.expm1(steps) - steps)) / decay
        return self.shape * z - np.exp(z) - lgamma(self.shape) + np.log(np.abs(length)), -1 / length

    def _far_quantile(self, log_p: Array, steep_side: bool) -> Array:
        """Newton's method, from Chernoff's bound. The tail is log-concave, so it closes in from outside."""
        reach = np.sqrt(-2 * log_p / self.shape) - log_p / self.shape
        z = log(self.shape) + (np.log1p(reach) if steep_side else -reach)
        for _ in range(8):
            value, slope = self._far_tail(z)
            z = z - (value - log_p) / slope
        return z


def asymmetric(mode: float, minus: float, plus: float) -> Shape:
    """Return the LogGamma with equal densities at mode − minus and mode + plus, and 68.27 % between them.

    This solves thesis eqs. A.7-A.9. For equal errors it returns their limit, the Gaussian.
    """
    ratio = max(minus, plus) / min(minus, plus)
    if ratio < 1 + 1e-4:
        return Gaussian(mode, (minus + plus) / 2)
    if ratio > MAX_ASYMMETRY:
        raise InputError(f"one error is {ratio:.3g} times the other; a LogGamma allows {MAX_ASYMMETRY}")
    # In z − ln(shape) the density is a power of exp(t − e^t), so the heights fix the scale alone.
    short = scipy.optimize.brentq(lambda t: np.expm1(t) - np.expm1(-ratio * t) - (1 + ratio) * t, 1e-5, 10)
    scale = min(minus, plus) / short * (1 if minus > plus else -1)

    def candidate(log_shape: float) -> LogGamma:
        return LogGamma(mode - scale * log_shape, scale, np.exp(log_shape))

    def excess(log_shape: float) -> float:
        below = np.exp(candidate(log_shape).log_tail(np.array([mode - minus, mode + plus]), False))
        return float(below[1] - below[0] - ONE_SIGMA)

    return candidate(scipy.optimize.brentq(excess, -8, 20, xtol=1e-14))


def p_value(chi2: float, dof: int) -> float | None:
    """Return the probability of a larger χ² with `dof` degrees of freedom, or None if there are none."""
    return float(scipy.special.chdtrc(dof, max(chi2, 0.0))) if dof > 0 else None


def significance(chi2: float, dof: int) -> float:
    """Return the two-sided Gaussian deviation that is as improbable as this χ²: √χ² for one degree of freedom."""
    if dof < 1 or chi2 <= 0:
        return 0.0
    if (tail := scipy.special.chdtrc(dof, chi2)) > 1e-300:
        return abs(float(scipy.special.ndtri(tail / 2)))
    # The tail underflows, so take its asymptotic series (Abramowitz and Stegun 6.5.32).
    a, x = dof / 2, chi2 / 2
    log_tail = (a - 1) * np.log(x) - x - scipy.special.gammaln(a) - np.log1p(-(a - 1) / x)
    return abs(float(scipy.special.ndtri_exp(log_tail - np.log(2))))
