"""Truncated priors, their joint density, and the map from a standard normal to it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np
import scipy

from bfit.arrays import Array, slices
from bfit.errors import InputError
from bfit.stats._loops import piecewise_cubic
from bfit.stats.distributions import Gaussian, Shape, Uniform

PIECE = 512
"""So many points at a time stay in the cache."""
REACH = 12.0
KNOTS = np.linspace(-REACH, REACH, 385)
"""Cubics between these stand in for a prior's quantiles, wherever they are accurate."""
CUBIC_ERROR = 1e-4
"""The most that a cubic may be off, as a fraction of its rise. Its slope is then right to three times that."""
NEAR_EDGE = 1e-6
"""Within this probability of an edge, the difference of two tails has lost too many digits."""
ON_EDGE = 8.0
"""The normal deviate that stands for an edge itself."""


@dataclass(frozen=True)
class Prior:
    """The prior of one parameter: a shape, cut to [low, high] and normalised there."""

    shape: Shape
    low: float = -np.inf
    high: float = np.inf

    def __post_init__(self) -> None:
        if not self.mass > 1e-12:
            raise InputError(f"the range [{self.low:g}, {self.high:g}] holds none of the prior's probability")

    @cached_property
    def _beyond(self) -> dict[tuple[float, bool], float]:
        """ln of the shape's probability above and below each edge."""
        return {
            (edge, upper): float(self.shape.log_tail(edge, upper))
            for edge in (self.low, self.high)
            for upper in (False, True)
        }

    @cached_property
    def mass(self) -> float:
        """The probability that the uncut shape has within the range."""
        upper = self.low > self.shape.mode
        return float(abs(np.exp(self._beyond[self.high, upper]) - np.exp(self._beyond[self.low, upper])))

    @cached_property
    def interior(self) -> tuple[float, float]:
        """The range less a few roundings at each end, since a likelihood may be undefined on an edge."""
        low, high = (
            0.0 if np.isinf(edge) else 4 * float(np.spacing(abs(edge))) if edge else 1e-150
            for edge in (self.low, self.high)
        )
        return self.low + low, self.high - high

    @cached_property
    def is_normal(self) -> bool:
        """Whether it is a Gaussian without a range."""
        return isinstance(self.shape, Gaussian) and self.low == -np.inf and self.high == np.inf

    def log_density(self, x: Array) -> Array:
        """Return the log density at each x, which is −inf outside the range."""
        inside = (x >= self.low) & (x <= self.high)
        return np.where(inside, self.shape.log_density(x) - np.log(self.mass), -np.inf)

    def from_normal(self, u: Array) -> Array:
        """Return the quantile at Φ(u) for each standard normal u, strictly inside the range."""
        u = np.asarray(u, dtype=float)
        shares = [np.log(self.mass) + scipy.special.log_ndtr(v) for v in (u, -u)]
        with np.errstate(invalid="ignore"):
            below = np.logaddexp(self._beyond[self.low, False], shares[0])
            above = np.logaddexp(self._beyond[self.high, True], shares[1])
        x, lower = np.empty(u.shape), below < above
        x[lower] = self.shape.inverse_log_tail(below[lower], False)
        x[~lower] = self.shape.inverse_log_tail(above[~lower], True)
        for edge, sign, share in zip((self.low, self.high), (1, -1), shares, strict=True):
            if (near := share < self._near(edge)).any():
                step = sign * np.exp(share[near] - self.shape.log_density(edge))
                x[near] = edge + sign * np.exp(share[near] - self.shape.log_density(edge + step / 2))
        return x.clip(*self.interior)

    def to_normal(self, x: Array) -> Array:
        """Return the standard normal u for each x, which inverts `from_normal`."""
        if isinstance(self.shape, Gaussian) and self.is_normal:
            return (x - self.shape.mode) / self.shape.sigma
        inside = np.clip(x, *self.interior)
        below, above = (self._log_share(edge, inside) - np.log(self.mass) for edge in (self.low, self.high))
        u = np.where(below < above, 1, -1) * scipy.special.ndtri_exp(np.minimum(below, above))
        return np.where(x <= self.low, -ON_EDGE, np.where(x >= self.high, ON_EDGE, u))

    def _near(self, edge: float) -> float:
        """ln of the probability next to an edge within which the midpoint rule replaces the tails."""
        return min(self._beyond[edge, False], self._beyond[edge, True]) + log(NEAR_EDGE)

    def _log_share(self, edge: float, x: Array) -> Array:
        """ln of the shape's probability between an edge and x."""
        upper = self._beyond[edge, True] < self._beyond[edge, False]
        beyond, tail = self._beyond[edge, upper], self.shape.log_tail(x, upper)
        if np.isinf(edge) or beyond == -np.inf:
            return tail
        with np.errstate(divide="ignore"):
            share = np.maximum(tail, beyond) + np.log(-np.expm1(-np.abs(tail - beyond)))
        midpoint = np.log(np.abs(x - edge)) + self.shape.log_density((x + edge) / 2)
        return np.where(share < self._near(edge), midpoint, share)

    def cubics(self) -> Array:
        """Return the coefficients (pieces, 4) of cubics for `from_normal` between the knots; NaN where inaccurate."""
        if isinstance(self.shape, Gaussian) and self.is_normal:
            return straight_cubics(np.array([self.shape.mode]), np.array([self.shape.sigma]))[0]
        x, middles = self.from_normal(KNOTS), self.from_normal((KNOTS[1:] + KNOTS[:-1]) / 2)
        slope = (KNOTS[1] - KNOTS[0]) * np.exp(Gaussian(0, 1).log_density(KNOTS) - self.log_density(x))
        rise, start, end = np.diff(x), slope[:-1], slope[1:]
        pieces = np.column_stack([x[:-1], start, 3 * rise - 2 * start - end, start + end - 2 * rise])
        error = np.abs(pieces @ 0.5 ** np.arange(4) - middles)
        pieces[error > CUBIC_ERROR * rise + 4 * np.spacing(np.abs(middles))] = np.nan
        pieces[[0, -1]] = np.nan
        return pieces


def straight_cubics(intercepts: Array, slopes: Array) -> Array:
    """Return the coefficients (d, pieces, 4) that stand for d straight lines, as `Prior.cubics` would give them."""
    cubics = np.zeros((len(slopes), len(KNOTS) - 1, 4))
    cubics[..., 0] = intercepts[:, None] + np.outer(slopes, KNOTS[:-1])
    cubics[..., 1] = np.outer(slopes, np.diff(KNOTS))
    return cubics


@dataclass(frozen=True)
class Correlation:
    """The correlation matrix of some untruncated Gaussian priors, with their parameters' names."""

    names: tuple[str, ...]
    matrix: Array

    def among(self, names: Collection[str]) -> "Correlation":
        """Return the correlation of the marginal prior of those members that are in `names`."""
        kept = [k for k, name in enumerate(self.names) if name in names]
        return Correlation(tuple(self.names[k] for k in kept), self.matrix[np.ix_(kept, kept)])

    def given(self, pulls: Mapping[str, float]) -> tuple["Correlation", Array, Array]:
        """Condition on some members lying `pulls` σ from their means.

        Returns the correlation of the others, and their new means and widths in units of their old σ.
        """
        fixed = np.isin(self.names, list(pulls))
        across = self.matrix[np.ix_(~fixed, fixed)]
        slopes = np.linalg.solve(self.matrix[np.ix_(fixed, fixed)], across.T).T
        covariance = self.matrix[np.ix_(~fixed, ~fixed)] - slopes @ across.T
        widths, others = np.sqrt(np.diag(covariance)), tuple(name for name in self.names if name not in pulls)
        means = slopes @ [pulls[name] for name in self.names if name in pulls]
        matrix = (covariance + covariance.T) / (2 * np.outer(widths, widths))
        return Correlation(others, matrix), means, widths


class JointPrior:
    """A prior for each of d columns. They are independent, except for the `correlated` (columns, matrix) sets."""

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
        """The coefficients (d, pieces, 4) of each prior's `cubics`."""
        return np.array([prior.cubics() for prior in self.priors]).reshape(-1, len(KNOTS) - 1, 4)

    @cached_property
    def interior(self) -> Array:
        """The ranges (d, 2), less a few roundings at each end."""
        return np.array([prior.interior for prior in self.priors], dtype=float).reshape(-1, 2)

    @property
    def is_correlated(self) -> Array:
        """A mask (d,) of the columns that are in a correlated set."""
        return np.isin(np.arange(len(self.priors)), [j for columns, _ in self.roots for j in columns])

    @cached_property
    def _quadratic(self) -> tuple[Array, Array, float, list[int]]:
        """The Gaussian and flat columns at once: centres, 1/σ and ln of the height. Then the other columns."""
        (centres, scales), height, others = np.zeros((2, len(self.priors))), 0.0, []
        for j, prior in enumerate(self.priors):
            if isinstance(prior.shape, Gaussian):
                centres[j], scales[j] = prior.shape.mode, 1 / prior.shape.sigma
            if isinstance(prior.shape, Gaussian | Uniform):
                height += float(prior.shape.log_density(prior.shape.mode)) - log(prior.mass)
            else:
                others.append(j)
        return centres, scales, height, others

    @cached_property
    def _inverse_roots(self) -> list[Array]:
        return [np.linalg.inv(root) for _, root in self.roots]

    def log_density(self, points: Array) -> Array:
        """Return the log density (n,) at the points (n, d), which is −inf outside the ranges."""
        if len(points) > PIECE:
            return np.concatenate([self.log_density(points[rows]) for rows in slices(len(points), PIECE)])
        centres, scales, height, others = self._quadratic
        pulls = (points - centres) * scales
        total = height - np.einsum("ij,ij->i", pulls, pulls) / 2
        for j in others:
            total += self.priors[j].log_density(points[:, j])
        for (columns, root), inverse in zip(self.roots, self._inverse_roots, strict=True):
            z = pulls.take(columns, axis=1)
            for k, j in enumerate(columns.tolist()):
                if not self.priors[j].is_normal:
                    z[:, k] = self.priors[j].to_normal(points[:, j])
            total += (z**2 - (z @ inverse.T) ** 2).sum(axis=1) / 2 - np.log(np.diag(root)).sum()
        inside = (points >= self.bounds[:, 0]) & (points <= self.bounds[:, 1])
        return np.where(inside.all(axis=1), total, -np.inf)

    def correlate(self, u: Array) -> Array:
        """Return independent standard normal rows u (n, d) with the priors' correlations applied."""
        z = u.copy() if self.roots else u
        for columns, transposed in self._blocks:
            z[:, columns] = u[:, columns] @ transposed
        return z

    @cached_property
    def _blocks(self) -> list[tuple[Array | slice, Array]]:
        """The `roots`, transposed. Neighbouring columns become a slice, which copies nothing."""
        return [
            (slice(own[0], own[-1] + 1) if (np.diff(own) == 1).all() else own, root.T.copy())
            for own, root in self.roots
        ]

    def from_normal(self, u: Array, cubics: Array | None = None) -> Array:
        """The probit map: return draws (n, d), strictly inside the ranges, for standard normal rows u (n, d).

        `cubics` are the prior's own, with straight ones for any columns that are only to be rescaled.
        """
        z = np.ascontiguousarray(self.correlate(u))
        points, gaps = piecewise_cubic(z, self.cubics if cubics is None else cubics, REACH, self.interior)
        if gaps:
            missing = np.isnan(points)
            for j in np.flatnonzero(missing.any(axis=0)):
                points[missing[:, j], j] = self.priors[j].from_normal(z[missing[:, j], j])
        return points

    def to_normal(self, points: Array) -> Array:
        """Return the independent standard normal rows (n, d) that `from_normal` maps to these points."""
        u = np.empty(points.shape)
        for column, prior in enumerate(self.priors):
            u[:, column] = prior.to_normal(points[:, column])
        for (columns, _), inverse in zip(self.roots, self._inverse_roots, strict=True):
            u[:, columns] = u[:, columns] @ inverse.T
        return u

    def sample(self, n: int, rng: np.random.Generator, matched: bool = False) -> Array:
        """Return n draws (n, d).

        `matched` ones come in antithetic pairs with the exact covariance, so a linear function's has no noise.
        """
        u = rng.standard_normal((n // 2 if matched else n, len(self.priors)))
        if matched:
            u = u @ np.linalg.inv(np.linalg.cholesky(u.T @ u / len(u))).T
        return self.from_normal(np.vstack([u, -u]) if matched else u)
