"""Densities of normal deviates that reach the far tail of a test statistic, for importance sampling.

Exponential tilting: Siegmund, Ann. Stat. 4 (1976) 673. A mixture of shifts: Sadowsky and Bucklew, IEEE Trans.
Inf. Theory 36 (1990) 579.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from bfit.arrays import Array


@dataclass(frozen=True)
class Tilt:
    """A normal density of the deviates, with these `scales` along some `axes` (m, j). The first is the widest."""

    axes: Array
    scales: Array

    @classmethod
    def of(cls, form: Array, observed: float = -np.inf) -> "Tilt":
        """Return the density, times exp(t q/2), under which the mean of a quadratic `form` q is the `observed` one."""
        values, vectors = np.linalg.eigh(form)
        kept = np.flatnonzero((np.abs(values) > 1e-3) | (values == values[-1]))[::-1]
        values, tilt = values[kept], 0.0
        if values[0] > 1e-3 and observed > values.sum():
            most = (1 - 1e-9) / values[0]
            tilt = scipy.optimize.brentq(
                lambda t: (values / (1 - t * values)).sum() - min(observed, 1e5), 0, most
            )
        return cls(vectors[:, kept], (1 - tilt * values) ** -0.5)

    def draw(self, k: int, rng: np.random.Generator) -> Array:
        """Return deviates (m, k), one in each of k equally likely strata along the first axis."""
        deviates = rng.standard_normal((len(self.axes), k))
        before = self.axes.T @ deviates
        after = np.vstack([scipy.special.ndtri((np.arange(k) + rng.uniform(1e-12, 1, k)) / k), before[1:]])
        return deviates + self.axes @ (self.scales[:, None] * after - before)

    def log_ratio(self, deviates: Array) -> Array:
        """Return the log (k,) of its density over the standard normal one."""
        return (1 - self.scales**-2) @ np.square(self.axes.T @ deviates) / 2 - np.log(self.scales).sum()


@dataclass(frozen=True)
class MeanShifts:
    """An even mixture of unit normal densities of the deviates, around these `means` (m, j)."""

    means: Array

    def draw(self, k: int, rng: np.random.Generator) -> Array:
        """Return deviates (m, k)."""
        return rng.standard_normal((len(self.means), k)) + rng.choice(self.means, k, axis=1)

    def log_ratio(self, deviates: Array) -> Array:
        """Return the log (k,) of its density over the standard normal one."""
        logs = deviates.T @ self.means - np.square(self.means).sum(axis=0) / 2
        return scipy.special.logsumexp(logs, axis=1) - np.log(self.means.shape[1])
