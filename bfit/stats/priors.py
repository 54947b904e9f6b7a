"""Truncated priors, their joint density, and the map from a standard normal to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.stats._loops import piecewise_cubic
from bfit.stats.distributions import Gaussian, Shape

REACH = 12.0
KNOTS = np.linspace(-REACH, REACH, 385)
"""Cubics between these reproduce a prior's quantiles to 1e-7 of its width."""


@dataclass(frozen=True)
class Prior:
    """A shape, normalised on [low, high]."""

    shape: Shape
    low: float = -np.inf
    high: float = np.inf

    def __post_init__(self) -> None:
        if not self.mass > 1e-12:
            raise InputError(f"the range [{self.low:g}, {self.high:g}] holds none of the prior's probability")

    @cached_property
    def mass(self) -> float:
        upper = self.low > self.shape.mode
        return float(abs(self.shape.tail(self.high, upper) - self.shape.tail(self.low, upper)))

    def log_density(self, x: Array) -> Array:
        return np.where(
            (x >= self.low) & (x <= self.high), self.shape.log_density(x) - np.log(self.mass), -np.inf
        )

    def from_normal(self, u: Array) -> Array:
        """The quantile at Φ(u)."""
        below = self.shape.tail(self.low, False) + self.mass * scipy.special.ndtr(u)
        above = self.shape.tail(self.high, True) + self.mass * scipy.special.ndtr(-u)
        lower, upper = (
            self.shape.inverse_tail(np.minimum(p, 0.5), side) for p, side in ((below, False), (above, True))
        )
        return np.clip(np.where(below < above, lower, upper), self.low, self.high)

    def to_normal(self, x: Array) -> Array:
        if isinstance(self.shape, Gaussian) and self.high - self.low == np.inf and self.mass == 1:
            return (x - self.shape.mode) / self.shape.sigma
        upper = self.low > self.shape.mode
        below = np.abs(self.shape.tail(x, upper) - self.shape.tail(self.low, upper)) / self.mass
        return scipy.special.ndtri(below.clip(1e-15, 1 - 1e-15))

    def cubics(self) -> Array:
        """Hermite coefficients between the knots, and a straight line on the two outermost pieces."""
        x = self.from_normal(KNOTS)
        slope = (KNOTS[1] - KNOTS[0]) * np.exp(Gaussian(0, 1).log_density(KNOTS) - self.log_density(x))
        rise, start, end = np.diff(x), slope[:-1], slope[1:]
        pieces = np.column_stack([x[:-1], start, 3 * rise - 2 * start - end, start + end - 2 * rise])
        pieces[[0, -1], 1], pieces[[0, -1], 2:] = rise[[0, -1]], 0
        return pieces


def straight_cubics(intercepts: Array, slopes: Array) -> Array:
    cubics = np.zeros((len(slopes), len(KNOTS) - 1, 4))
    cubics[..., 0] = intercepts[:, None] + np.outer(slopes, KNOTS[:-1])
    cubics[..., 1] = np.outer(slopes, np.diff(KNOTS))
    return cubics


def apply_cubics(u: Array, cubics: Array, bounds: Array) -> Array:
    return piecewise_cubic(np.ascontiguousarray(u), cubics, REACH, bounds)


@dataclass(frozen=True)
class Correlation:
    """Between some untruncated Gaussian priors."""

    names: tuple[str, ...]
    matrix: Array


class JointPrior:
    """A prior for each column of the points. They are independent, but for sets of correlated Gaussians."""

    def __init__(
        self, priors: Sequence[Prior], correlated: Sequence[tuple[Sequence[int], Array]] = ()
    ) -> None:
        self.priors = tuple(priors)
        self.bounds = np.array([(prior.low, prior.high) for prior in priors], dtype=float).reshape(-1, 2)
        self.roots = [(np.array(columns), np.linalg.cholesky(matrix)) for columns, matrix in correlated]

    def __getstate__(self) -> dict[str, object]:
        return {"priors": self.priors, "bounds": self.bounds, "roots": self.roots}

    @cached_property
    def cubics(self) -> Array:
        return np.array([prior.cubics() for prior in self.priors]).reshape(-1, len(KNOTS) - 1, 4)

    @property
    def is_correlated(self) -> Array:
        return np.isin(np.arange(len(self.priors)), [j for columns, _ in self.roots for j in columns])

    def log_density(self, points: Array) -> Array:
        total, rows = np.zeros(len(points)), np.ascontiguousarray(points.T)
        for prior, row in zip(self.priors, rows, strict=True):
            total += prior.log_density(row)
        for columns, root in self.roots:
            z = np.array([self.priors[j].to_normal(rows[j]) for j in columns])
            total += (z**2 - (np.linalg.inv(root) @ z) ** 2).sum(axis=0) / 2 - np.log(np.diag(root)).sum()
        return total

    def correlate(self, u: Array) -> Array:
        z = u.copy() if self.roots else u
        for columns, root in self.roots:
            z[:, columns] = u.take(columns, axis=1) @ root.T
        return z

    def from_normal(self, u: Array) -> Array:
        """The probit map: standard normal rows become draws from the prior."""
        return apply_cubics(self.correlate(u), self.cubics, self.bounds)

    def to_normal(self, points: Array) -> Array:
        u = np.column_stack([prior.to_normal(x) for prior, x in zip(self.priors, points.T, strict=True)])
        for columns, root in self.roots:
            u[:, columns] = u[:, columns] @ np.linalg.inv(root).T
        return u

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.from_normal(rng.standard_normal((n, len(self.priors))))
