"""One climb of ln P by BFGS, with few calls: a slope costs one for each parameter, and a step along it only one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array
from bfit.sampling.frugal.calls import Asking

MAX_STEP = 0.5
"""The prior's width is about one. A climb looks at ln P this often, so as not to hop over a narrow mode."""
TRIALS = 16
ENOUGH = 0.01
"""The gain in ln P that is not worth pursuing."""
FINE = 1e-4
"""The step of a finite difference, in units of the width that the climb has learnt."""
COARSE = 0.1
"""The first step of a finite difference where the fine one fails: on plateaus, and where ln P is rough."""
MARGIN = 1e-12
"""The likelihood need not be defined on the very edge of the prior."""


@dataclass(frozen=True)
class Climb:
    trail: Array
    heights: Array
    """The point after each step, and ln P there."""
    root: Array
    """Its columns are steps of about one standard deviation at the end."""
    settled: bool

    @property
    def end(self) -> Array:
        return self.trail[-1]

    @property
    def height(self) -> float:
        return float(self.heights[-1])


def inside(points: Array, bounds: Array) -> Array:
    return np.minimum(np.maximum(points, bounds[0] + MARGIN), bounds[1] - MARGIN)


def root_of(covariance: Array) -> Array:
    """Its principal axes as columns. None is wider than the prior, or lost to rounding."""
    scale = np.sqrt(np.abs(np.diag(covariance))) + 1e-150
    values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    root = scale[:, None] * vectors * np.sqrt(np.maximum(np.abs(values), 1e-14))
    return root / np.maximum(np.linalg.norm(root, axis=0), 1)


def _slope(x: Array, value: float, steps: Array, bounds: Array, central: bool) -> Asking[Array]:
    """From differences along the columns of `steps`, or along the axes where an edge is near."""
    reach = np.linalg.norm(steps, axis=1)
    if ((x - reach < bounds[0]) | (x + reach > bounds[1])).any():
        steps = np.diag(np.where(x > 0, -reach, reach))
    rises = (yield x + steps.T) - value
    if central:
        falls = value - (yield x - steps.T)
        sides = np.array([rises, falls])
        rises = np.where(np.isfinite(sides), sides, 0).sum(axis=0) / np.maximum(
            np.isfinite(sides).sum(axis=0), 1
        )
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


def _along(x: Array, value: float, step: Array, rise: float, bounds: Array) -> Asking[tuple[Array, float]]:
    """The first summit on the line x + t step, roughly. At t = 0, ln P rises by `rise` per unit of t."""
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


def climb(
    x: Array,
    value: float,
    bounds: Array,
    root: Array | None = None,
    arrived: Callable[[Array, float, Array], bool] = lambda *_: False,
) -> Asking[Climb]:
    """From x, where ln P is `value`, until it has `arrived` or is on a summit. `root` is a guess of the widths."""
    d, trail, heights = len(x), [x], [value]
    root = 0.01 * np.eye(d) if root is None else root
    covariance, previous, coarse, idle, fresh = root @ root.T, None, 0.0, 0, True
    for _ in range(10 * d + 100):
        if arrived(x, value, root):
            return Climb(np.array(trail), np.array(heights), root, True)
        rounding = 1e-15 * max(np.sqrt(abs(value)), 1 / FINE**0.5)
        lengths = np.linalg.norm(root, axis=0)
        steps = coarse * np.eye(d) if coarse else root * np.maximum(FINE, rounding / lengths)
        slope = yield from _slope(x, value, steps, bounds, central=bool(coarse))
        if previous is not None:
            covariance, fresh = _updated(covariance, x - trail[-2], previous - slope, fresh), False
            root = root_of(covariance)
            covariance = root @ root.T
        step = _direction(x, slope, covariance, bounds)
        rise, before, previous = float(step @ slope), value, None
        if rise > 0:
            x, value = yield from _along(x, value, step, rise, bounds)
        if value > before:
            trail, heights, previous = [*trail, x], [*heights, value], slope
        idle = idle + 1 if value - before < ENOUGH else 0
        if value == before and not coarse and (rise > 1 or not slope.any()):
            coarse, covariance, fresh, idle = COARSE, COARSE**2 * np.eye(d), True, 0
        elif value == before and coarse and slope.any() and idle < 4:
            coarse /= 4
        elif value == before or idle >= 3:
            return Climb(np.array(trail), np.array(heights), root, True)
    return Climb(np.array(trail), np.array(heights), root, False)
