"""Best fits: the maxima of the likelihood times a prior, as a density in the user's parameters."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from bfit.arrays import Array
from bfit.runtime.workers import Workers
from bfit.sampling.context import Seed
from bfit.sampling.modes.multistart import distinct
from bfit.sampling.optimiser import cma_es
from bfit.sampling.optimiser.newton import STRIDE, Ends, maximise, strides
from bfit.sampling.results import WeightedSample
from bfit.sampling.target import Coordinates, Target
from bfit.stats.distributions import LogUniform
from bfit.stats.weights import clipped, normalised, systematic_resample

PRECISION = 1e-4
"""The gain in ln P that a best fit may leave."""
DRAWS = 6
"""Of each mode, from which its best fit starts too. A ring has a maximum on either side."""
LINE_SEARCH = 4
"""About the evaluations of one, beside those of a gradient."""
NUDGE = 1e-3
"""The share of a standard deviation over which a covariance is carried into u."""


@dataclass(frozen=True)
class Maximum:
    """A best fit: a `point` (d,) in the user's parameters, and the `value` of what was maximised."""

    point: Array
    value: float
    converged: bool


@dataclass(frozen=True)
class ModeMaximum:
    """The maximum in the mode of this index, and that mode's rough covariance."""

    index: int
    maximum: Maximum
    covariance: Array

    @property
    def widths(self) -> Array:
        """The mode's standard deviation in each parameter."""
        return np.sqrt(np.diag(self.covariance))


def is_log_uniform(target: Target) -> Array:
    """Return a mask (d,) of the parameters with a log-uniform prior."""
    return np.array([isinstance(prior.shape, LogUniform) for prior in target.prior.priors], dtype=bool)


def no_prior(parameters: Array) -> Array:
    """Return the log prior (n,) of a `Maximand` that is the likelihood alone."""
    return np.zeros(len(parameters))


@dataclass(eq=False)
class Maximand(Target):
    """ln L + ln prior in the user's parameters, for which u is only a scale: it has no Jacobian.

    A log-uniform prior counts as flat. It prefers no value, but its 1/x would drag a maximum to the lower end.
    """

    counted_prior: Callable[[Array], Array] | None = None
    """A log prior (n,) at the parameters (n, d) that stands in for the target's."""

    @classmethod
    def of(cls, target: Target) -> "Maximand":
        """Return what the best fit of this posterior maximises."""
        same = {field.name: getattr(target, field.name) for field in fields(Target)}
        return replace(cls(**same), chosen=Coordinates.plain(np.ones(target.dimension, dtype=bool)))

    def log_prior_of(self, u: Array, parameters: Array | None = None) -> Array:
        parameters = self.parameters(u) if parameters is None else parameters
        if self.counted_prior:
            return self.counted_prior(parameters)
        return self.log_prior(parameters) + np.log(parameters[:, self._logs]).sum(axis=1)

    @property
    def _has_plain_prior(self) -> bool:
        return False

    @property
    def has_flat_prior(self) -> bool:
        return self.counted_prior is no_prior

    def root_at(self, point: Array, covariance: Array) -> Array:
        """Return a root (d, d) in u of a covariance in the user's parameters, around a point (d,) in those."""
        widths = np.sqrt(np.diag(covariance)) + 1e-14 * np.abs(self.prior_width)
        values, vectors = np.linalg.eigh(covariance / np.outer(widths, widths))
        sizes = NUDGE * np.where(is_log_uniform(self), point, widths)
        steps = np.diag(sizes * np.where(point > self.parameters(self.centre[None])[0], -1, 1))
        u = self.coordinates(np.vstack([point, point + steps]))
        jacobian = (u[1:] - u[0]).T / np.diag(steps)
        root = jacobian @ (widths[:, None] * vectors * np.sqrt(np.maximum(values, 1e-14)))
        # The width of a parameter that spans many decades says nothing of that of its logarithm.
        return root / np.where(is_log_uniform(self), np.maximum(np.linalg.norm(root, axis=1), 1), 1)[:, None]


def climb(target: Maximand, starts: Array, root: Array | None = None, calls: int | None = None) -> Ends:
    """Return the maxima above the `starts` (k, d) in u, within about so many `calls`.

    A `root` (d, f) of their mode's covariance keeps the steps so short that they stay in that mode.
    """
    if root is None:
        return maximise(target, starts, enough=PRECISION, iterations=calls and calls // starts.size)
    stride = strides(target) / STRIDE * np.linalg.norm(root, axis=1) / target.spread + 1e-100
    iterations = calls and calls // (len(starts) * (root.shape[1] + LINE_SEARCH))
    return maximise(target, starts, root, enough=PRECISION, stride=stride, iterations=iterations)


def highest(
    target: Maximand, ends: Ends, root: Array | None, seed: Seed, calls: int | None = None
) -> Maximum:
    """Return the highest of the `ends`. If it stalled, or the likelihood has steps, it is polished along `root`."""
    value = float(ends.log_density[row := ends.log_density.argmax()])
    u, root = ends.position[row], ends.root[row] if root is None else root
    converged = bool((ends.converged & (ends.log_density > value - cma_es.TOLERANCE)).any())
    if value > -np.inf and root.size and target.least_squares and target.smooth and not (converged or calls):
        # What BFGS has learnt may have stalled it. Starting afresh costs far less than the polish.
        again = climb(target, u[None], root)
        u, value, converged = again.position[0], float(again.log_density[0]), bool(again.converged[0])
    if value > -np.inf and root.size and not (converged and target.smooth):
        affordable = calls // cma_es.population(root.shape[1]) if calls else cma_es.GENERATIONS
        u, converged = cma_es.polish(target, u, root, min(affordable, cma_es.GENERATIONS), seed.generator())
        value = float(target.log_density(u[None])[0])
    return Maximum(target.parameters(u[None])[0], value, converged)


def maximum(target: Target, starts: Array, calls: int | None = None) -> Maximum:
    """Return the highest best fit above the `starts` (k, d) in the user's parameters, within about so many `calls`."""
    own, half = Maximand.of(target), calls and calls // 2
    if not target.dimension:
        return Maximum(np.empty(0), float(target.log_likelihood(np.empty((1, 0)))[0]), True)
    return highest(own, climb(own, own.coordinates(starts), None, half), None, Seed(0), half)


def _starts(target: Maximand, rows: WeightedSample, mode: int, draws: int) -> tuple[Array, Array]:
    """A mode's covariance, and its starts: the mean, the highest draw, and so many typical `draws`.

    In many dimensions the mean lies above every draw. In a curved mode it may lie in a valley.
    """
    mean, covariance = rows.moments(mode, target)
    low, high = target.prior.bounds[target.periodic].T
    mean[target.periodic] = low + (mean[target.periodic] - low) % (high - low)
    own = np.flatnonzero((rows.mode == mode) & (rows.log_weights > -np.inf))
    jacobians = np.log(rows.samples[np.ix_(own, is_log_uniform(target))]).sum(axis=1)
    values = rows.log_likelihood[own] + rows.log_prior[own] + jacobians
    typical = systematic_resample(normalised(clipped(rows.log_weights[own])), DRAWS)[:draws]
    return covariance, np.vstack([mean, rows.samples[own[[values.argmax(), *typical]]]])


def mode_maxima(
    target: Target,
    rows: WeightedSample,
    modes: list[int],
    seed: Seed,
    workers: Workers,
    calls: int | None = None,
) -> list[ModeMaximum]:
    """Return the maximum in each of these `modes` of a sample, within about so many `calls` for each.

    A few draws are always credited to the wrong mode. So a maximum belongs to the mode that most runs came from.
    """
    own, half = Maximand.of(target), calls and calls // 2
    covariances, starts = zip(*(_starts(own, rows, k, 0 if calls else DRAWS) for k in modes), strict=True)
    roots = [
        own.root_at(points[1], covariance) for points, covariance in zip(starts, covariances, strict=True)
    ]
    tasks = [(own, own.coordinates(points), root, half) for points, root in zip(starts, roots, strict=True)]
    ends = Ends.join(workers.map(climb, tasks))
    origin, summit = np.repeat(np.arange(len(modes)), len(starts[0])), distinct(own, ends, len(ends.root))[1]
    # The highest draw is the likeliest to be such a stray.
    votes = np.zeros((summit.max() + 2, len(modes)))
    np.add.at(votes, (summit, origin), np.resize(np.r_[1, 0.5, np.ones(len(starts[0]) - 2)], len(origin)))
    at_home = votes[summit, origin] == votes[summit].max(axis=1)
    chosen = [
        mine & at_home if (mine & at_home).any() else mine
        for mine in origin == np.arange(len(modes))[:, None]
    ]
    # Half the widths, so that the polish too stays in its mode.
    polishes = [(own, ends.take(chosen[k]), root / 2, seed.child(k), half) for k, root in enumerate(roots)]
    return list(map(ModeMaximum, modes, workers.map(highest, polishes), covariances))
