"""The untruncated shapes of priors. Each is accurate in both tails."""

from dataclasses import dataclass
from math import erf, lgamma, log, pi, sqrt
from typing import Protocol

import numpy as np
import scipy  # loads its subpackages on first use, which keeps the workers' start-up short

from bfit.arrays import Number
from bfit.errors import InputError

ONE_SIGMA = erf(1 / sqrt(2))
MAX_ASYMMETRY = 10


class Shape(Protocol):
    @property
    def mode(self) -> float: ...

    def log_density(self, x: Number) -> Number: ...

    def tail(self, x: Number, upper: bool) -> Number:
        """The probability above x, or below it."""

    def inverse_tail(self, probability: Number, upper: bool) -> Number: ...


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float

    @property
    def mode(self) -> float:
        return (self.low + self.high) / 2

    def log_density(self, x: Number) -> Number:
        return np.full(np.shape(x), -log(self.high - self.low))

    def tail(self, x: Number, upper: bool) -> Number:
        return (self.high - x if upper else x - self.low) / (self.high - self.low)

    def inverse_tail(self, probability: Number, upper: bool) -> Number:
        distance = probability * (self.high - self.low)
        return self.high - distance if upper else self.low + distance


@dataclass(frozen=True)
class LogUniform:
    """Flat in ln x."""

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
        return log(self.high) - log(self.low)

    def log_density(self, x: Number) -> Number:
        return -np.log(np.clip(x, self.low, self.high)) - log(self.span)

    def tail(self, x: Number, upper: bool) -> Number:
        x = np.clip(x, self.low, self.high)
        return np.log1p((self.high - x) / x if upper else (x - self.low) / self.low) / self.span

    def inverse_tail(self, probability: Number, upper: bool) -> Number:
        distance = probability * self.span
        return self.high * np.exp(-distance) if upper else self.low * np.exp(distance)


@dataclass(frozen=True)
class Gaussian:
    mode: float
    sigma: float

    def log_density(self, x: Number) -> Number:
        return -0.5 * ((x - self.mode) / self.sigma) ** 2 - log(sqrt(2 * pi) * self.sigma)

    def tail(self, x: Number, upper: bool) -> Number:
        return scipy.special.ndtr((x - self.mode) / (-self.sigma if upper else self.sigma))

    def inverse_tail(self, probability: Number, upper: bool) -> Number:
        return self.mode + (-self.sigma if upper else self.sigma) * scipy.special.ndtri(probability)


@dataclass(frozen=True)
class LogGamma:
    """Thesis eq. A.6: exp z is Gamma distributed, with z = (x − location)/scale."""

    location: float
    scale: float
    shape: float

    @property
    def mode(self) -> float:
        return self.location + self.scale * log(self.shape)

    def log_density(self, x: Number) -> Number:
        z = (x - self.location) / self.scale
        return self.shape * z - np.exp(np.minimum(z, 700)) - lgamma(self.shape) - log(abs(self.scale))

    def tail(self, x: Number, upper: bool) -> Number:
        z = np.minimum((x - self.location) / self.scale, 700)
        # The first term of the series serves where exp z would underflow.
        far = np.exp(self.shape * np.minimum(z, -40) - lgamma(self.shape + 1))
        if upper == (self.scale > 0):
            return np.where(z < -40, 1 - far, scipy.special.gammaincc(self.shape, np.exp(z)))
        return np.where(z < -40, far, scipy.special.gammainc(self.shape, np.exp(z)))

    def inverse_tail(self, probability: Number, upper: bool) -> Number:
        steep_side = upper == (self.scale > 0)
        inverse = scipy.special.gammainccinv if steep_side else scipy.special.gammaincinv
        with np.errstate(divide="ignore"):
            far = (
                np.log(1 - probability if steep_side else probability) + lgamma(self.shape + 1)
            ) / self.shape
            return self.location + self.scale * np.where(
                far < -40, far, np.log(inverse(self.shape, probability))
            )


def asymmetric(mode: float, minus: float, plus: float) -> Shape:
    """The LogGamma with equal heights at mode − minus and mode + plus, and 68.27 % between them.

    Thesis eqs. A.7-A.9. Its limit for equal errors is the Gaussian.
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
        return float(
            np.diff(candidate(log_shape).tail(np.array([mode - minus, mode + plus]), False))[0] - ONE_SIGMA
        )

    return candidate(scipy.optimize.brentq(excess, -8, 20, xtol=1e-14))
