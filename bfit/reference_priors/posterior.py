"""Reference posteriors of a signal: Pierini, Prosper, Sekmen and Spiropulu, section 2.

They are tabulated in r = √x, where the prior 1/√x is flat and no density is singular.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.measurements.gaussians import MeasurementLikelihood
from bfit.measurements.likelihood import JointLikelihood
from bfit.stats.priors import Prior

LogKernel = Callable[[Array], Array]
"""ln of the density in r, up to a constant."""

NODES = 4001
DRAWS = 2**12
DEPTH = 45.0
"""The table spans all r whose log density is within this of the largest."""
OPEN_TAIL = 0.01
"""A density that is above this fraction of its peak at the end of the table would be cut off visibly."""


def counting(observed: int, sideband: int | None, scale: float | None) -> tuple[LogKernel, float]:
    """Return the log kernel for a Poisson count, and a signal beyond all of its probability.

    A background is known from the count in a `sideband` that is `scale` times as large.
    """
    n, limit = observed, observed + 50 + 12 * np.sqrt(observed)
    if sideband is None or scale is None:
        return lambda r: scipy.special.xlogy(2 * n, r) - r**2, limit
    y, rate = sideband, 1 + scale
    stretch = np.linspace(-6.5, 4.5, 441)

    def kernel(r: Array) -> Array:
        """Integrate (s + μ)^(n − ½) μ^(y − ½) exp(−s − (1 + b) μ) over ln μ, on nodes around its peak."""
        s = r[:, None] ** 2
        half = (n + y - rate * s) / 2
        root = np.sqrt(half**2 + rate * (y + 0.5) * s)
        peak = (
            np.where(half > 0, (half + root) / rate, (y + 0.5) * s / (root + np.abs(half) + 1e-300)) + 1e-300
        )
        width = np.maximum(rate * peak - (n - 0.5) * (s / (s + peak)) * (peak / (s + peak)), 1) ** -0.5
        log_mu = np.minimum(np.log(peak) + width * np.sinh(stretch), 600)
        mu = np.exp(log_mu)
        terms = (n - 0.5) * np.log(s + mu + 1e-300) + (y + 0.5) * log_mu - rate * mu
        terms += np.log(width * np.cosh(stretch))
        return scipy.special.logsumexp(terms, axis=1) - r**2 + np.log(r + 1e-300)

    return kernel, limit


def measured(
    densities: Sequence[MeasurementLikelihood], sizes: Array | None = None
) -> tuple[LogKernel, float]:
    """Return the log kernel for measurements of one rate, and a rate beyond nearly all of its probability.

    `sizes` (normalisations, measurements) are their shared relative errors, which are integrated out.
    """
    likelihood = JointLikelihood([(density, [k]) for k, density in enumerate(densities)])
    factors, weights = np.ones((1, len(densities))), np.zeros(1)
    if sizes is not None and len(sizes):
        # The draws are wider than the normalisations' priors, to reach the tails.
        width = 1 + 1 / len(sizes)
        normal = width * scipy.special.ndtri(scipy.stats.qmc.Sobol(len(sizes), seed=0).random(DRAWS))
        factors = np.prod(1 + normal[:, :, None] * sizes, axis=1)
        weights = -0.5 * (1 - width**-2) * np.square(normal).sum(axis=1)

    def kernel(r: Array) -> Array:
        values = np.full(len(r), -np.inf)
        for own, weight in zip(factors, weights, strict=True):
            values = np.logaddexp(values, weight + likelihood(np.maximum(np.outer(own, r**2), 1e-300)))
        return values

    return kernel, 30 * max(float(density.extent[0]) for density in densities)


@dataclass(frozen=True)
class SignalPosterior:
    """The reference posterior of a signal x, tabulated at nodes r = √x."""

    r: Array
    log_density: Array
    """The log of the normalised density in r, at the nodes."""

    @classmethod
    def of(cls, kernel: LogKernel, limit: float) -> "SignalPosterior":
        """Return the normalised posterior of a kernel, tabulated where it has its mass below x = `limit`."""
        r = np.linspace(0, np.sqrt(limit), NODES)
        for _ in range(8):
            values = kernel(r)
            inside = np.flatnonzero(values > values.max() - DEPTH)
            first, last = max(inside[0] - 1, 0), min(inside[-1] + 1, NODES - 1)
            if last - first > NODES // 2:
                break
            r = np.linspace(r[first], r[last], NODES)
        else:
            raise InputError("the posterior is too narrow to be tabulated")
        values = np.maximum(values - values.max(), -1e6)
        if values[-1] > np.log(OPEN_TAIL):
            raise InputError(f"the posterior's tail is too long: it has hardly fallen at {r[-1] ** 2:.3g}")
        return cls(r, values - np.log(np.trapezoid(np.exp(values), r)))

    def log_in_r(self, r: Array) -> Array:
        """Return the log density in r at these r.

        Beyond the table it goes on falling as a Gaussian would, so that strong data can still pull it there.
        """
        value = np.interp(r, self.r, self.log_density)
        top = self.r[self.log_density.argmax()]
        for edge, outside in ((self.r[0], r < self.r[0]), (self.r[-1], r > self.r[-1])):
            if outside.any() and edge != top:
                value[outside] -= DEPTH * (((r[outside] - top) / (edge - top)) ** 2 - 1)
        return value

    def log_in_x(self, x: Array) -> Array:
        """Return the log density in x at these x, which is −inf unless x is positive."""
        r = np.sqrt(np.where(x > 0, x, 1))
        return np.where(x > 0, self.log_in_r(r) - np.log(2 * r), -np.inf)

    def _cumulative(self) -> Array:
        return scipy.integrate.cumulative_trapezoid(np.exp(self.log_density), self.r, initial=0)

    def cdf(self, x: Array) -> Array:
        """Return the probability below each x."""
        return np.interp(np.sqrt(np.maximum(x, 0)), self.r, self._cumulative())

    def quantile(self, probability: Array) -> Array:
        """Return the x below which each probability lies."""
        return np.interp(probability, self._cumulative(), self.r) ** 2

    @property
    def mean(self) -> float:
        """The mean of x."""
        return float(np.trapezoid(self.r**2 * np.exp(self.log_density), self.r))

    @property
    def mode(self) -> float:
        """The highest peak in x. The prior's spike at zero counts only if there is no other."""
        r, values = self.r[1:], self.log_density[1:] - np.log(self.r[1:])
        peaks = 1 + np.flatnonzero((values[1:-1] > values[:-2] + 1e-12) & (values[1:-1] >= values[2:]))
        # The first nodes above zero are rounding noise.
        if len(peaks := peaks[r[peaks] > 5 * (r[1] - r[0])]) == 0:
            return 0.0
        k = peaks[values[peaks].argmax()]
        before, top, after = values[k - 1 : k + 2]
        return float((r[k] + (r[1] - r[0]) * (after - before) / (2 * (2 * top - before - after))) ** 2)

    def divided(self, factors: Sequence[Prior], power: float) -> "SignalPosterior":
        """Return the posterior of (x/Π factors)^(1/power), given each factor's prior (eq. 1 of the paper)."""
        normal = scipy.special.ndtri(scipy.stats.qmc.Sobol(max(len(factors), 1), seed=0).random(2**17))
        each = [prior.from_normal(u) for prior, u in zip(factors, normal.T, strict=False)]
        draws = np.array(each).reshape(-1, 2**17)
        if (draws <= 0).any():
            raise InputError("a factor reaches zero; give its prior a positive `range`")
        logs = np.log(draws).sum(axis=0)
        counts, edges = np.histogram(logs, 1000 if factors else 1)
        roots = np.exp(np.histogram(logs, edges, weights=logs)[0][counts > 0] / counts[counts > 0] / 2)

        def kernel(r: Array) -> Array:
            r = np.maximum(r, 1e-100)
            terms = self.log_in_r(np.outer(r**power, roots)) + np.log(roots * counts[counts > 0])
            return scipy.special.logsumexp(terms, axis=1) + (power - 1) * np.log(r)

        return self.of(kernel, (self.r[-1] / roots.min()) ** (2 / power))
