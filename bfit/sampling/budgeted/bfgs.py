"""A BFGS optimiser that makes few calls, the optimiser paths, and a quadratic model of each local maximum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfit.arrays import Array
from bfit.sampling.budgeted.budget import Requests

MAX_STEP = 0.5
"""The prior's width is about one. A line search looks at ln P this often, so as not to hop over a narrow mode."""
TRIALS = 16
ENOUGH = 0.01
"""The gain in ln P that is not worth pursuing."""
FINE = 1e-4
"""The step of a finite difference, in units of the width that the optimiser has learnt."""
COARSE = 0.1
"""The first step of a finite difference where the fine one fails: on plateaus, and where ln P is rough."""
MARGIN = 1e-12
"""The likelihood need not be defined on the very edge of the prior."""


@dataclass(frozen=True)
class BfgsResult:
    """One run of the optimiser: its `path` (steps, d), and whether it `settled` before its steps ran out."""

    path: Array
    log_posteriors: Array
    """The value of ln P at each point of the path."""
    root: Array
    """Its columns are steps of about one standard deviation at the end."""
    settled: bool

    @property
    def end(self) -> Array:
        """The last point (d,) of the path."""
        return self.path[-1]

    @property
    def log_posterior(self) -> float:
        """The value of ln P at the end."""
        return float(self.log_posteriors[-1])


def inside(points: Array, bounds: Array) -> Array:
    """Return the points moved just inside the `bounds` (2, d)."""
    return np.minimum(np.maximum(points, bounds[0] + MARGIN), bounds[1] - MARGIN)


def root_of(covariance: Array) -> Array:
    """Return a square root (d, d) of a covariance, with no column wider than the prior or lost to rounding."""
    scale = np.sqrt(np.abs(np.diag(covariance))) + 1e-150
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    root = scale[:, None] * vectors * np.sqrt(np.maximum(np.abs(values), 1e-14))
    return root / np.maximum(np.linalg.norm(root, axis=0), 1)


def _gradient(x: Array, value: float, steps: Array, bounds: Array, central: bool) -> Requests[Array]:
    """Return the gradient from differences along the columns of `steps`, or along the axes near an edge."""
    reach = np.linalg.norm(steps, axis=1)
    if ((x - reach < bounds[0]) | (x + reach > bounds[1])).any():
        steps = np.diag(np.where(x > 0, -reach, reach))
    rises = (yield x + steps.T) - value
    if central:
        falls = value - (yield x - steps.T)
        sides = np.array([rises, falls])
        finite = np.isfinite(sides)
        rises = np.where(finite, sides, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1)
    return np.linalg.solve(steps.T, np.where(np.isfinite(rises), rises, 0.0))


def _direction(x: Array, slope: Array, covariance: Array, bounds: Array) -> Array:
    """Newton's step, along the edges of the prior that it presses against."""
    low, high = x <= bounds[0] + 2 * MARGIN, x >= bounds[1] - 2 * MARGIN
    held = (low & (slope < 0)) | (high & (slope > 0))
    while True:
        step = covariance @ slope
        if held.any():
            step -= covariance[:, held] @ np.linalg.lstsq(covariance[np.ix_(held, held)], step[held])[0]
            step[held] = 0
        if not (leaving := (low & (step < 0)) | (high & (step > 0))).any():
            return step
        held |= leaving


def _line_search(
    x: Array, value: float, step: Array, rise: float, bounds: Array
) -> Requests[tuple[Array, float]]:
    """Return roughly the first maximum on the line x + t step, and ln P there. `rise` is d ln P/dt at t = 0."""
    stride = MAX_STEP / np.sqrt(step @ step)
    best, best_value, best_t, t = x, value, 0.0, min(1.0, stride)
    for _ in range(TRIALS):
        point = inside(x + t * step, bounds)
        found = float((yield point[None])[0])
        shortfall = value + rise * t - found
        vertex = rise * t * t / (2 * shortfall) if shortfall > 0 else np.inf
        if found > best_value:
            best, best_value, best_t = point, found, t
            if vertex < 1.3 * t:
                break
            t = min(vertex, t + stride, 10 * t)
        elif best_t or rise * t < ENOUGH / 10:
            break
        else:
            t = max(vertex, t / 100) if found > -np.inf else t / 3
    return best, best_value


def _updated(covariance: Array, step: Array, change: Array, rescale: bool) -> Array:
    """BFGS. A matrix that proves too narrow is widened as a whole first (Oren and Luenberger, 1974)."""
    curvature, image = step @ change, covariance @ change
    if not curvature > 1e-8 * np.sqrt((step @ step) * (change @ change)):
        return covariance
    ratio = curvature / (change @ image)
    scale = ratio if rescale else min(max(ratio, 1.0), 10.0)
    other = (step * (1 + scale / ratio) / 2 - scale * image) / curvature
    return scale * covariance + np.outer(step, other) + np.outer(other, step)


def local_maximise(
    x: Array, value: float, bounds: Array, root: Array | None, arrived: Callable[[Array, float, Array], bool]
) -> Requests[BfgsResult]:
    """Maximise ln P by BFGS within `bounds` (2, d), from x (d,), where it is `value`, and return the run.

    The columns of `root` guess the mode's widths. The run stops early once `arrived(x, value, root)` is true.
    """
    d, path, log_posteriors = len(x), [x], [value]
    root = 0.01 * np.eye(d) if root is None else root
    covariance, previous, coarse, idle, fresh = root @ root.T, None, 0.0, 0, True
    for _ in range(10 * d + 100):
        if arrived(x, value, root):
            return BfgsResult(np.array(path), np.array(log_posteriors), root, True)
        rounding = 1e-15 * max(np.sqrt(abs(value)), 1 / FINE**0.5)
        lengths = np.linalg.norm(root, axis=0)
        steps = coarse * np.eye(d) if coarse else root * np.maximum(FINE, rounding / lengths)
        slope = yield from _gradient(x, value, steps, bounds, central=bool(coarse))
        if previous is not None:
            covariance, fresh = _updated(covariance, x - path[-2], previous - slope, fresh), False
            root = root_of(covariance)
            covariance = root @ root.T
        step = _direction(x, slope, covariance, bounds)
        rise, before, previous = float(step @ slope), value, None
        if rise > 0:
            x, value = yield from _line_search(x, value, step, rise, bounds)
        if value > before:
            path, log_posteriors, previous = [*path, x], [*log_posteriors, value], slope
        idle = idle + 1 if value - before < ENOUGH else 0
        if value == before and not coarse and (rise > 1 or not slope.any()):
            coarse, covariance, fresh, idle = COARSE, COARSE**2 * np.eye(d), True, 0
        elif value == before and coarse and slope.any() and idle < 4:
            coarse /= 4
        elif value == before or idle >= 3:
            return BfgsResult(np.array(path), np.array(log_posteriors), root, True)
    return BfgsResult(np.array(path), np.array(log_posteriors), root, False)


RESCALINGS = 12
PASSES = 3


@dataclass(frozen=True)
class LocalQuadratic:
    """A local maximum with Laplace's approximation: ln P ≈ log_posterior − |root⁻¹ (u − centre)|² / 2."""

    centre: Array
    log_posterior: float
    root: Array

    @cached_property
    def _whitening(self) -> Array:
        return np.linalg.inv(self.root)

    @cached_property
    def log_mass(self) -> float:
        """The log of the mode's mass in this approximation, up to a constant."""
        return float(self.log_posterior + np.linalg.slogdet(self.root)[1])

    def distance2(self, u: Array) -> float:
        """Return the squared Mahalanobis distance of a point (d,) from the maximum."""
        z = self._whitening @ (u - self.centre)
        return float(z @ z)

    def explains(self, u: Array, value: float) -> bool:
        """Return whether the point u, where ln P is `value`, lies in the mode's bulk and agrees with the quadratic."""
        d, drop = len(u), self.distance2(u) / 2
        miss = abs(self.log_posterior - drop - value)
        return bool(2 * drop < d + 4 * np.sqrt(2 * d) and miss < 1 + drop / 4)

    def is_end_of(self, run: BfgsResult) -> bool:
        """Return whether a run of the optimiser ended in this mode."""
        near = self.distance2(run.end) < 9 and run.log_posterior < self.log_posterior + 1
        return near or self.explains(run.end, run.log_posterior)


def unit_steps(centre: Array, log_posterior: float, steps: Array) -> Requests[tuple[Array, Array]]:
    """Scale the columns of `steps` (d, d) until ln P drops by about a half along each, from `centre`.

    Returns them, and the drops (2, d) in both directions. No step grows wider than the prior, and one with zero
    probability on both sides shrinks.
    """
    steps, drops, todo = steps.copy(), np.empty((2, steps.shape[1])), np.arange(steps.shape[1])
    for attempt in range(RESCALINGS):
        values = yield centre + np.vstack([steps.T[todo], -steps.T[todo]])
        drops[:, todo] = log_posterior - values.reshape(2, -1)
        drop = _mean_drop(drops[:, todo])
        power = -0.5 if attempt < 3 else -0.25
        factor = np.where(np.isfinite(drop), (2 * np.maximum(drop, 1e-4)) ** power, 0.3)
        factor = np.minimum(factor, 1 / np.linalg.norm(steps[:, todo], axis=0))
        wrong = (factor < 0.55) | (factor > 1.8)
        if not wrong.any() or attempt == RESCALINGS - 1:
            break
        todo = todo[wrong]
        steps[:, todo] *= factor[wrong]
    return steps, drops


def _mean_drop(drops: Array) -> Array:
    """Of the two sides, or of the only one that has any probability."""
    return np.where(np.isfinite(drops).all(axis=0), drops.mean(axis=0), drops.min(axis=0))


def fit_quadratic(centre: Array, log_posterior: float, root: Array) -> Requests[LocalQuadratic]:
    """Return the quadratic around a local maximum at `centre`, by finite differences along the columns of `root`.

    It takes about d² calls, and as many again while those directions prove poor.
    """
    d = len(centre)
    i, j = np.triu_indices(d, 1)
    for _ in range(PASSES):
        steps, drops = yield from unit_steps(centre, log_posterior, root)
        single = np.clip(_mean_drop(drops), 0, 50)
        curvature = np.diag(2 * single)
        if d > 1:
            pairs = (steps[:, i] + steps[:, j]).T
            double = (log_posterior - (yield centre + np.vstack([pairs, -pairs]))).reshape(2, -1).mean(axis=0)
            limit = 2 * np.sqrt(single[i] * single[j])
            mixed = np.where(np.isfinite(double), double - single[i] - single[j], 0).clip(-limit, limit)
            curvature[i, j] = curvature[j, i] = mixed
        # The prior's curvature, which is about one, bounds that of a flat direction.
        values, vectors = np.linalg.eigh(curvature)
        root = steps @ vectors
        root /= np.sqrt(np.maximum(np.maximum(np.abs(values), 1e-3), (root**2).sum(axis=0)))
        if values.min() > 0.05:
            break
    return LocalQuadratic(centre, log_posterior, root)


NEAR = 0.2
"""A point meets a path within this distance, in widths of the prior."""
NEAR_IN_SIGMAS = 3.0
"""The same in the widths that the optimiser has learnt. Both must hold, and ln P must agree as well as they imply."""


class OptimiserPaths:
    """The points of finished runs, sorted by ln P, each with the index of the local maximum that it led to."""

    def __init__(self, d: int) -> None:
        self._points, self._values, self._maxima = np.empty((0, d)), np.empty(0), np.empty(0, dtype=int)

    def add(self, run: BfgsResult, maximum: int) -> None:
        """Record a run that led to this maximum. Its last point is left out, or paths would grow along a ridge."""
        log_posteriors = run.log_posteriors[:-1]
        places = np.searchsorted(self._values, log_posteriors)
        self._points = np.insert(self._points, places, run.path[:-1], axis=0)
        self._values = np.insert(self._values, places, log_posteriors)
        self._maxima = np.insert(self._maxima, places, maximum)

    def destination(self, u: Array, value: float, root: Array) -> int | None:
        """Return the maximum of a path that passes just above u, where ln P is `value`, or None if there is none.

        The columns of `root` are the local widths.
        """
        rows = slice(*np.searchsorted(self._values, [value, value + NEAR_IN_SIGMAS**2]))
        offsets = self._points[rows] - u
        near = np.flatnonzero(np.einsum("nd,nd->n", offsets, offsets) < NEAR**2)
        if len(near) == 0:
            return None
        sigmas = np.linalg.norm(np.linalg.solve(root, offsets[near].T), axis=0)
        return int(self._maxima[rows][near[sigmas.argmin()]]) if sigmas.min() < NEAR_IN_SIGMAS else None
