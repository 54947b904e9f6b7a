"""The optimiser for best fits: L-BFGS-B, and CMA-ES where the posterior has steps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.sampling.context import Seed
from bfit.sampling.target import Target

GENERATIONS = 150
TOLERANCE = 2e-3
LEARNING_RATE = 0.5


def population(d: int) -> int:
    """Return the number of points in a generation of CMA-ES in d dimensions."""
    return max(40, 24 * d)


def cma_es(
    function: Callable[[Array], Array],
    mean: Array,
    covariance: Array,
    bounds: Array,
    generations: int,
    rng: np.random.Generator,
) -> bool:
    """CMA-ES with its rank-μ update alone (Hansen, arXiv:1604.00772), which a large population allows.

    It maximises a `function` from points (n, d) to values (n,) within `bounds` (2, d), starting from a `mean`
    and a `covariance`. Returns whether the search converged; the function keeps its own best point.
    """
    d, size = len(mean), population(len(mean))
    ranks = np.log(size / 4 + 0.5) - np.log(np.arange(1, size // 4 + 1))
    ranks /= ranks.sum()
    root, widths = np.linalg.cholesky(covariance), np.sqrt(np.diag(covariance))
    best_value = -np.inf
    for _ in range(generations):
        steps = rng.standard_normal((size, d))
        wanted = mean + steps @ root.T
        points = wanted.clip(*bounds)
        values = function(points)
        best_value = max(best_value, float(values.max()))
        # Points beyond an edge count a little less than the edge, or the search would drift out there.
        scores = values - 0.01 * (((wanted - points) / widths) ** 2).sum(axis=1)
        order = np.argsort(-scores, kind="stable")[: len(ranks)]
        if np.isfinite(scores[order[-1]]) and best_value - scores[order[-1]] < TOLERANCE:
            return True
        chosen = steps[order]
        mean = mean + root @ (ranks @ chosen)
        update = (1 - LEARNING_RATE) * np.eye(d) + LEARNING_RATE * (chosen.T * ranks) @ chosen
        root = root @ np.linalg.cholesky(update)
    return False


STEP = 1e-6
"""The step of the finite differences, in standard deviations."""
FLAT = 0.02
"""A slope, for each standard deviation, at which less than 10⁻³ is left to gain."""
NEAR = 4.0
"""An edge within this many standard deviations is a constraint from the start."""
RESTARTS = 4
MAX_ITERATIONS = 400


@dataclass(frozen=True)
class Maximum:
    """A best fit, as `maximise` returns it."""

    point: Array
    """All parameters, the fixed ones too."""
    value: float
    """The value of ln L + ln prior there."""
    converged: bool
    evaluations: int


class _FreeParameters:
    """ln L + ln prior as a function of the free parameters. It remembers the best point."""

    def __init__(self, target: Target, start: Array, free: Array) -> None:
        self.target, self.free = target, free
        self.point, self.value, self.evaluations = start, -np.inf, 0
        self.edges = target.prior.interior.T
        self.bounds = np.where(target.periodic, [[-np.inf], [np.inf]], self.edges)[:, free]

    @property
    def best(self) -> Array:
        return self.point[self.free]

    def __call__(self, values: Array) -> Array:
        points = np.tile(self.point, (len(values), 1))
        points[:, self.free] = values
        if len(phases := np.flatnonzero(self.target.periodic)):
            low, high = self.target.prior.bounds[phases].T
            points[:, phases] = low + (points[:, phases] - low) % (high - low)
        points = points.clip(*self.edges)
        result = self.target.log_likelihood(points) + self.target.log_prior(points)
        self.evaluations += len(points)
        if result.max() > self.value:
            self.point, self.value = points[result.argmax()], float(result.max())
        return result


def _local_widths(objective: _FreeParameters, limits: Array) -> Array:
    """Along each axis, the width that the curvature implies, and at most the prior's."""
    point, value, widths = objective.best, objective.value, limits
    for _ in range(12):
        steps = np.diag(widths / 4)
        # Beside an edge, the differences are taken further inside.
        centres = point + np.diag(point.clip(*(objective.bounds + np.outer([1, -1], widths / 4))) - point)
        points = np.vstack([centres - steps, centres, centres + steps])
        below, middle, above = objective(points).reshape(3, -1)
        with np.errstate(invalid="ignore"):
            bend = np.nan_to_num(2 * middle - below - above, nan=100, posinf=100, neginf=100)
        widths = widths / np.sqrt(np.maximum(16 * bend, 1))
        if (bend < 1).all() or not np.isfinite(value):
            break
    return widths


def _l_bfgs_b(objective: _FreeParameters, covariance: Array, iterations: int) -> bool:
    """L-BFGS-B in whitened coordinates. Parameters near an edge are only rescaled, which keeps the box a box."""
    origin, offset, widths = objective.best, objective.value, np.sqrt(np.diag(covariance))
    room = (objective.bounds - origin) / widths
    near = np.abs(room).min(axis=0) < NEAR
    order, k, d = np.argsort(~near, kind="stable"), int(near.sum()), len(origin)
    root = np.linalg.cholesky((covariance / np.outer(widths, widths))[np.ix_(order, order)])
    root[:, :k] = np.linalg.solve(root[:k, :k].T, root[:, :k].T).T
    axes = (root[np.argsort(order)] * widths[:, None]).T
    low, high = np.where(near, room, [[-np.inf], [np.inf]])[:, order]

    def loss(y: Array) -> tuple[float, Array]:
        shift = np.where(y + STEP > high, -STEP, STEP)
        values = objective(origin + y @ axes + np.vstack([np.zeros(d), shift[:, None] * axes])) - offset
        if not np.isfinite(values[0]):
            return 1e3, np.zeros(d)
        return -values[0], np.nan_to_num((values[0] - values[1:]) / shift, posinf=0, neginf=0)

    options = {"maxfun": iterations, "gtol": FLAT / 20, "ftol": 1e-13, "maxcor": 30}
    bounds = scipy.optimize.Bounds(low, high)
    end = scipy.optimize.minimize(
        loss, np.zeros(d), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    slope = (end.x - end.jac).clip(low, high) - end.x
    point = origin + end.x @ axes
    strayed = (point < objective.bounds[0]) | (point > objective.bounds[1])
    return bool(np.abs(slope).max() < FLAT and not strayed[~near].any())


def _given_the_rest(covariance: Array, free: Array) -> tuple[Array, Array]:
    """The covariance of the free parameters when the others are held, and how their mean follows those."""
    widths = np.sqrt(np.diag(covariance) + 1e-300)
    correlation = covariance / np.outer(widths, widths) + 1e-10 * np.eye(len(widths))
    cross = correlation[np.ix_(~free, free)]
    response = np.linalg.solve(correlation[np.ix_(~free, ~free)], cross)
    within = correlation[np.ix_(free, free)] - cross.T @ response
    return within * np.outer(widths[free], widths[free]), response * widths[free] / widths[~free, None]


def maximise(
    target: Target,
    start: Array,
    covariance: Array | None = None,
    fixed: Mapping[int, float] | None = None,
    seed: Seed | None = None,
    max_evaluations: int | None = None,
) -> Maximum:
    """Return the maximum of ln L + ln prior near `start` (d,), in the user's parameters, with the `fixed` columns held.

    A rough `covariance` (d, d) of the mode makes it several times quicker. L-BFGS-B comes first, with each
    gradient from one call; CMA-ES takes over if it stalls, or if the target is known to have steps.
    """
    free, point = np.ones(target.dimension, dtype=bool), np.array(start, dtype=float)
    for column, value in (fixed or {}).items():
        free[column], point[column] = False, value
    objective, d = _FreeParameters(target, point, free), int(free.sum())
    inside = (point >= target.prior.bounds[:, 0]) & (point <= target.prior.bounds[:, 1])
    if not (inside | free | target.periodic).all():
        return Maximum(point, -np.inf, True, 0)
    objective(point[None, free])
    if d == 0:
        return Maximum(objective.point, objective.value, True, 1)
    if covariance is None:
        within = np.diag(_local_widths(objective, target.prior_width[free]) ** 2)
    else:
        within, response = _given_the_rest(covariance, free)
        if fixed:
            objective(point[None, free] + (point - start)[~free] @ response)

    def affordable(cost: int, most: int) -> int:
        return min(most, (max_evaluations - objective.evaluations) // cost) if max_evaluations else most

    converged = False
    for _ in range(RESTARTS):
        # SciPy ends a line search before it stops, which takes up to 20 more gradients.
        before, iterations = objective.value, affordable(d + 1, MAX_ITERATIONS + 21) - 21
        if before == -np.inf or iterations < 1:
            break
        if (converged := _l_bfgs_b(objective, within, iterations)) or objective.value < before + 1e-3:
            break
    if not (converged and target.smooth) and (generations := affordable(population(d), GENERATIONS)) > 0:
        rng = (seed or Seed(0)).generator()
        converged = cma_es(objective, objective.best, within, objective.bounds, generations, rng)
    return Maximum(objective.point, objective.value, converged, objective.evaluations)
