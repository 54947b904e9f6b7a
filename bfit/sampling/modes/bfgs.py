"""A BFGS optimiser with short steps, which maximises ln P from many starts at once.

A random walk needs of order d² steps to do what this does in d, and on a thin ridge it hardly moves. Where ln P
has steps or noise the optimiser simply stalls, and the random walk takes over.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bfit.arrays import Array, slices
from bfit.sampling.chains import Chains, optimal_scale, regular
from bfit.sampling.target import Objective

MAX_STEP = 0.5
"""The prior's width is about one. Longer steps would hop out of the basins of narrow modes."""
TRIALS = np.array([1.0, 0.3, 0.05])
ENOUGH = 0.5
"""The gain in ln P that is not worth pursuing."""
PATIENCE = 6
RESTARTS = 10
MARGIN = 1e-9
"""The likelihood need not be defined on the very edge of the prior."""


@dataclass(frozen=True)
class KnownModes:
    """What is known of the modes already, which saves the optimiser most of its steps."""

    covariance: Array
    """A guess of any mode's covariance, which is the first inverse Hessian."""
    known: Sequence[tuple[Array, Array, Array]] = ()
    """Local maxima, each with the standard deviations of its mode and a matrix that whitens it."""

    def arrived(self, points: Array) -> Array:
        """Return whether each of the points (n, d) is so close to a known maximum that a hill–valley test will do."""
        arrived, d = np.zeros(len(points), dtype=bool), points.shape[1]
        for maximum, widths, whitening in self.known:
            close = np.square((points - maximum) @ whitening.T).sum(axis=1) < 12 + d / 4
            arrived |= close & (np.abs(points - maximum) < 2.5 * widths).all(axis=1)
        return arrived


@dataclass(frozen=True)
class BfgsState:
    """The ends of runs of the optimiser, with a row for each, and the evaluations that all of them took."""

    position: Array
    log_density: Array
    inverse_hessian: Array
    expected_gain: Array
    """The rise of ln P that the quadratic model says is left."""
    evaluations: int

    def log_mass(self) -> Array:
        """Return a generous Laplace estimate for each run, on the scale of `Group.log_mass`."""
        # Where a mode is very narrow, the updates cancel to nothing.
        volume = np.linalg.slogdet(self.inverse_hessian + 1e-24 * np.eye(self.position.shape[1]))[1] / 2
        return self.log_density + 2 * self.expected_gain - self.position.shape[1] / 2 + volume

    def chains(self, rows: Array | slice = slice(None)) -> Chains:
        """Return Markov chains at the ends in `rows`, which propose by the inverse Hessians, cut to the prior's
        width.
        """
        values, vectors = np.linalg.eigh(self.inverse_hessian[rows])
        values = np.minimum(np.abs(values), 1.0)
        values = np.maximum(values, 1e-14 * values.max(axis=1, keepdims=True) + 1e-24)
        covariance = regular((vectors * values[:, None]) @ vectors.transpose(0, 2, 1))
        scale = np.full(len(values), optimal_scale(self.position.shape[1]))
        return Chains(self.position[rows], self.log_density[rows], covariance, scale)


def _gradient(target: Objective, points: Array, values: Array) -> Array:
    # Short enough for the thinnest ridge, long enough for the rounding of ln P, and away from the nearer edge.
    size = 1e-10 * np.sqrt(100 + np.abs(values))[:, None] + 1e-12 * np.abs(points)
    (k, d), shift = points.shape, np.where(points > target.centre, -size, size)
    slopes = np.empty((k, d))
    for rows in slices(k, max(1, 2048 // d)):
        shifted = np.repeat(points[rows], d, axis=0)
        shifted.reshape(-1, d * d)[:, :: d + 1] += shift[rows]
        slopes[rows] = (target.log_density(shifted).reshape(-1, d) - values[rows, None]) / shift[rows]
    return np.where(np.isfinite(slopes), slopes, 0.0)


def _metric(target: Objective) -> Array:
    """What a step in each coordinate counts for. In many dimensions, a step is long without being long in any."""
    nuisances = target.nuisance.sum()
    shared = np.where(target.nuisance, nuisances / 4, (len(target.nuisance) - nuisances) / 16)
    return 1 / (target.spread * np.sqrt(np.maximum(shared, 1)))


def _direction(inverse: Array, gradient: Array, at_low: Array, at_high: Array) -> Array:
    """Newton's step, along the edges of the prior that ln P presses against."""
    direction = (inverse @ gradient[:, :, None])[:, :, 0]
    held = (at_low & (gradient < 0)) | (at_high & (gradient > 0))
    rows = np.arange(len(held))
    while len(rows):
        if len(bound := rows[held[rows].any(axis=1)]):
            mask, matrix = held[bound, :, None], inverse[bound]
            system = np.where(mask & mask.transpose(0, 2, 1), regular(matrix), np.eye(gradient.shape[1]))
            direction[bound] -= (matrix @ np.linalg.solve(system, mask * direction[bound, :, None]))[:, :, 0]
            direction[held] = 0
        leaving = (at_low & (direction < 0)) | (at_high & (direction > 0))
        held |= leaving
        rows = np.flatnonzero(leaving.any(axis=1))
    return direction


def _update(inverse: Array, step: Array, change: Array) -> None:
    """BFGS, for each inverse Hessian whose step saw a positive curvature."""
    curvature = np.einsum("kd,kd->k", step, change)
    usable = curvature > 1e-8 * np.linalg.norm(step, axis=1) * np.linalg.norm(change, axis=1)
    rho = (usable / np.where(usable, curvature, 1))[:, None]
    image = (inverse @ change[:, :, None])[:, :, 0]
    other = rho * (step * (1 + rho * np.einsum("kd,kd->k", change, image)[:, None]) / 2 - image)
    inverse += np.stack([step, other], axis=2) @ np.stack([other, step], axis=1)


def evaluations_per_iteration(d: int) -> int:
    """Return the cost of one iteration of one run in d dimensions: a gradient and a line search."""
    return d + len(TRIALS)


def local_maximise(
    target: Objective,
    position: Array,
    value: Array,
    max_iterations: int,
    modes: KnownModes | None = None,
    enough: float = ENOUGH,
) -> BfgsState:
    """Maximise ln P by BFGS from each row of `position` (n, d), where it is `value` (n,), and return the ends.

    A run stops when less than `enough` is left to gain, or when it arrives at one of the known `modes`.
    """
    (k, d), low, high = position.shape, target.bounds[0] + MARGIN, target.bounds[1] - MARGIN
    position, value, inverses, expected = position.copy(), value.copy(), np.empty((k, d, d)), np.empty(k)
    rows, metric = np.arange(k), _metric(target)
    inverse = np.tile(modes.covariance if modes else np.eye(d), (k, 1, 1))
    if max_iterations == 0:
        return BfgsState(position, value, inverse, np.zeros(k), 0)
    gradient, evaluations = _gradient(target, position, value), k * d
    reach, gains = np.full(k, MAX_STEP), np.full((k, PATIENCE), np.inf)
    for iteration in range(max_iterations + 1):
        at_low, at_high = position[rows] <= low + MARGIN, position[rows] >= high - MARGIN
        direction = _direction(inverse, gradient, at_low, at_high)
        expected[rows] = np.abs(np.einsum("kd,kd->k", direction, gradient)) / 2
        going = (expected[rows] > enough) & (gains.sum(axis=1) > enough) & (iteration < max_iterations)
        if modes:
            going &= ~modes.arrived(position[rows])
        if not going.all():
            inverses[rows[~going]] = inverse[~going]
            rows, inverse, gradient, direction, reach, gains = (
                array[going] for array in (rows, inverse, gradient, direction, reach, gains)
            )
        if len(rows) == 0:
            break
        length = np.linalg.norm(direction * metric, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            room = np.abs(np.where(direction > 0, high, low) - position[rows]) / np.abs(direction)
        # A step ends at the first edge that it meets.
        room = np.where(direction == 0, np.inf, room).min(axis=1) * length
        tried = np.minimum(np.minimum(length, reach), room * (1 + 1e-12))[:, None] * TRIALS
        steps = (tried / length[:, None])[:, :, None] * direction[:, None]
        points = (position[rows, None] + steps).clip(low, high)
        values = target.log_density(points.reshape(-1, d)).reshape(tried.shape)
        best = np.arange(len(rows)), values.argmax(axis=1)
        gains[:, iteration % PATIENCE] = gain = np.maximum(values[best] - value[rows], 0)
        reached = np.where((gain > 0)[:, None], points[best], position[rows])
        step = reached - position[rows]
        position[rows] = reached
        value[rows] = np.maximum(value[rows], values[best])
        longer = np.minimum(MAX_STEP, np.maximum(10 * tried[best], reach / 3))
        reach = np.where(gain > 0, longer, tried[:, -1] / 10)
        previous, gradient = gradient, _gradient(target, reached, value[rows])
        _update(inverse, step, previous - gradient)
        evaluations += len(rows) * evaluations_per_iteration(d)
    return BfgsState(position, value, inverses, expected, evaluations)


def maximise_with_restarts(
    target: Objective, position: Array, value: Array, max_iterations: int, modes: KnownModes | None
) -> BfgsState:
    """Do as `local_maximise` and, if `modes` are known, restart each run for as long as that gains.

    After a steep stretch, BFGS takes everything for steep, and stalls.
    """
    ends = local_maximise(target, position, value, max_iterations, modes)
    rows, evaluations = np.arange(len(value)), ends.evaluations
    for _ in range(RESTARTS):
        if not (modes and len(rows := rows[~modes.arrived(ends.position[rows])])):
            break
        more = local_maximise(target, ends.position[rows], ends.log_density[rows], max_iterations, modes)
        gained = more.log_density > ends.log_density[rows] + ENOUGH
        evaluations += more.evaluations
        rows = rows[gained]
        for name in ("position", "log_density", "inverse_hessian", "expected_gain"):
            getattr(ends, name)[rows] = getattr(more, name)[gained]
    return replace(ends, evaluations=evaluations)
