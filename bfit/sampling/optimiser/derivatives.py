"""Slopes and curvatures of ln P by finite differences, along the columns of a root.

A root (d, f) has f columns that are steps of about one standard deviation. In their basis ln P is nearly round,
so one step size suits the thinnest ridge and the flattest direction alike.
"""

import numpy as np
import scipy

from bfit.arrays import Array, slices
from bfit.sampling.target import BATCH, Target

FINE = 1e-4
"""The step along a column, in standard deviations. It stays clear of the rounding of single precision."""
FINE_ON_AXES = 1e-7
"""The step along an axis, which may cross a ridge far thinner than the parameter's own standard deviation."""
SHORTEST = 1e-15
"""In u, and times the root of |ln P|: a shorter step would be lost in rounding."""
MARGIN = 1e-12
"""The likelihood need not be defined on the very edge of the prior."""


def inside(target: Target, points: Array) -> Array:
    """Return the nearest points (..., d) that are just inside the bounds."""
    return np.minimum(np.maximum(points, target.bounds[0] + MARGIN), target.bounds[1] - MARGIN)


def _shortest(points: Array, values: Array) -> Array:
    return SHORTEST * np.sqrt(np.maximum(np.abs(values), 1e4)) * np.maximum(np.abs(points).max(axis=1), 1)


def _rises(target: Target, points: Array, values: Array, steps: Array) -> Array:
    """How ln P changes (k, f) from each point (k, d) along its steps (k, f, d)."""
    shifted = (points[:, None] + steps).reshape(-1, target.dimension)
    return target.log_density(shifted).reshape(steps.shape[:2]) - values[:, None]


def _finite(slopes: Array) -> Array:
    return np.where(np.isfinite(slopes), slopes, 0.0)


def _axis_steps(target: Target, points: Array, values: Array, widths: Array) -> tuple[Array, Array]:
    """The axes (a,) that have `widths` (k, d), and a step (k, a) on each that leads away from the nearer edge."""
    axes = np.flatnonzero(widths.any(axis=0))
    size = np.maximum(FINE_ON_AXES * widths, _shortest(points, values)[:, None])
    upwards = points - target.bounds[0] <= target.bounds[1] - points
    return axes, (points + np.where(upwards, size, -size) - points)[:, axes]


def _widths(roots: Array) -> Array:
    return np.sqrt(np.einsum("kdf,kdf->kd", roots, roots))


class _Differences:
    """How the predictions change from the points (k, d) over the steps (k, a) on some axes, a colour at a time."""

    def __init__(self, target: Target, points: Array, axes: Array, steps: Array) -> None:
        assert target.least_squares
        self._target, self._model, self._points = target, target.least_squares, points
        self._axes, self._steps, self._moves = axes, steps, self._model.colouring.moves[:, axes]
        self._colours = np.unique(self._model.colouring.colours[axes], return_inverse=True)[1]
        shifted = np.repeat(points[None], self._colours.max() + 2, axis=0)
        shifted[1 + self._colours, :, axes] += steps.T
        found = self._model.predict(target.parameters(shifted.reshape(-1, target.dimension)))
        found = found.reshape(len(found), -1, len(points))
        self._predictions, self._changes = found[:, 0], found[:, 1:] - found[:, :1]

    def gradients(self) -> Array:
        """Return those (k, a) of ln P."""
        a, (axis, row) = len(self._axes), np.nonzero(self._moves.T)
        terms = self._changes[row, self._colours[axis]] * self._model.slopes(self._predictions)[row]
        sums = scipy.sparse.csr_array(
            (np.ones(len(row)), np.arange(len(row)), np.searchsorted(axis, range(a + 1))), (a, len(row))
        )
        rises = (sums @ terms).T
        if not self._target.has_flat_prior:
            rises += self._target.prior_rises(self._points, self._axes, self._steps)
        return _finite(rises / self._steps)

    def jacobians(self, rows: Array) -> Array:
        """Return those (rows, m, a) of the predictions, for a mask of the points."""
        changes = self._changes[..., rows].transpose(2, 0, 1)[..., self._colours]
        return _finite(changes * self._moves / self._steps[rows, None])


def gradients(target: Target, points: Array, values: Array, widths: Array) -> Array:
    """Return the gradients (k, d) of a target with `least_squares`, in the coordinates that have `widths` (d,)."""
    assert target.least_squares
    found = np.zeros(points.shape)
    for rows in slices(len(points), max(1, 3 * BATCH // (2 + target.least_squares.colouring.colours.max()))):
        axes, steps = _axis_steps(target, points[rows], values[rows], widths[None])
        found[rows, axes] = _Differences(target, points[rows], axes, steps).gradients()
    return found


def jacobian_at(target: Target, point: Array) -> Array:
    """Return the Jacobian (m, d) of the predictions of a target with `least_squares`, at a point (d,)."""
    axes, steps = _axis_steps(target, point[None], np.zeros(1), target.spread[None])
    return _Differences(target, point[None], axes, steps).jacobians(np.ones(1, dtype=bool))[0]


def _gauss_newton(target: Target, roots: Array, jacobians: Array, axes: Array) -> Array:
    """The turns (k, f, f) that whiten the roots by JᵀJ. The prior's curvature is added, which damps the steps."""
    assert target.least_squares
    pulls = target.least_squares.pulls(jacobians) @ roots[:, axes]
    both = np.concatenate(
        [pulls, roots[:, axes] * target.least_squares.damping(target.spread)[axes, None]], axis=1
    )
    precision = both.transpose(0, 2, 1) @ both
    precision *= 1 + 1e-12 * np.eye(roots.shape[2])
    return np.linalg.inv(np.linalg.cholesky(precision)).transpose(0, 2, 1)


def slopes(
    target: Target, points: Array, values: Array, roots: Array, renew: Array | None = None
) -> tuple[Array, Array]:
    """Return the slopes (k, f) of ln P along the `roots` ([k,] d, f) at the points (k, d), where it is `values`.

    They are followed by the turns (renewed, f, f) that make Gauss-Newton roots of those in the mask `renew`,
    which only a target with `least_squares` may have.
    """
    (k, d), f, turns = points.shape, roots.shape[-1], []
    roots = np.broadcast_to(roots, (k, d, f))
    found = np.empty((k, f))
    for rows in slices(k, max(1, BATCH // f)):
        x, value, root = points[rows], values[rows], roots[rows]
        with np.errstate(invalid="ignore"):
            if target.least_squares:
                axes, steps = _axis_steps(target, x, value, _widths(root))
                differences = _Differences(target, x, axes, steps)
                found[rows] = (differences.gradients()[:, None] @ root[:, axes])[:, 0]
                if renew is not None and (own := renew[rows]).any():
                    turns.append(_gauss_newton(target, root[own], differences.jacobians(own), axes))
            else:
                found[rows] = _plain_slopes(target, x, value, root)
    return found, np.concatenate([np.empty((0, f, f)), *turns])


def _plain_slopes(target: Target, points: Array, values: Array, roots: Array) -> Array:
    lengths = np.sqrt(np.einsum("kdf,kdf->kf", roots, roots))
    sizes = np.maximum(FINE, _shortest(points, values)[:, None] / lengths)
    steps, found = roots.transpose(0, 2, 1) * sizes[..., None], np.empty(sizes.shape)
    reach = np.abs(steps).max(axis=1)
    free = ((points - reach >= target.bounds[0]) & (points + reach <= target.bounds[1])).all(axis=1)
    if free.any():
        found[free] = _finite(_rises(target, points[free], values[free], steps[free])) / sizes[free]
    if (edged := ~free).any():
        axes, sizes = _axis_steps(target, points[edged], values[edged], _widths(roots[edged]))
        steps = sizes[..., None] * np.eye(target.dimension)[axes]
        rises = _rises(target, points[edged], values[edged], steps)
        found[edged] = ((_finite(rises) / sizes)[:, None] @ roots[edged][:, axes])[:, 0]
    return found


def coarse_slopes(target: Target, points: Array, values: Array, roots: Array, sizes: Array) -> Array:
    """Return the `slopes` from central differences of these lengths (k,) in u, which see past steps and plateaus."""
    sizes = sizes[:, None] / np.linalg.norm(roots, axis=1)
    steps = roots.transpose(0, 2, 1) * sizes[..., None]
    sides = np.array([sign * _rises(target, points, values, sign * steps) for sign in (1, -1)])
    return _finite(sides).sum(axis=0) / np.maximum(np.isfinite(sides).sum(axis=0), 1) / sizes


RESCALINGS, PASSES, MAX_DROP = 12, 3, 50.0
"""The most tries at a step's length and at the axes, and the drop beyond which a wall counts no more."""
WELL_TURNED = 0.1
"""The least curvature, in the basis of the steps, that their differences measure well."""
DROP = 2.0
"""Curvatures are measured over two standard deviations, against which a small step in ln P is harmless."""


def _drops(target: Target, centre: Array, value: float, steps: Array) -> Array:
    """How far ln P falls (2, n) along plus and minus the rows of `steps`."""
    points = centre + np.array([steps, -steps])
    moved = inside(target, points)
    # In a corner of the prior both may lie outside. The nearest points inside then overrate the width, which is safe.
    points = np.where((moved != points).any(axis=2).all(axis=0)[:, None], moved, points)
    return value - target.log_density(points.reshape(-1, len(centre))).reshape(2, -1)


def _mean_drop(drops: Array) -> Array:
    """Of the two sides, or of the only one that has any probability."""
    return np.where(np.isfinite(drops).all(axis=0), drops.mean(axis=0), drops.min(axis=0))


def _room(target: Target, root: Array) -> Array:
    """The factor (f,) that would make each column as wide as the prior."""
    return 1 / np.linalg.norm(root / target.spread[:, None], axis=0)


def _long_steps(target: Target, centre: Array, value: float, root: Array) -> tuple[Array, Array]:
    """Scale the columns of a root until ln P drops by about `DROP` along each; return it and those drops (f,).

    No column grows wider than the prior, and one with zero probability on both sides shrinks.
    """
    root, drops, todo = root.copy(), np.empty(root.shape[1]), np.arange(root.shape[1])
    for attempt in range(RESCALINGS):
        drops[todo] = drop = _mean_drop(_drops(target, centre, value, root.T[todo]))
        # Half steps end the swinging between two lengths where ln P is not quadratic.
        power = -0.5 if attempt < 3 else -0.25
        factor = np.where(np.isfinite(drop), (np.maximum(drop, 1e-4) / DROP) ** power, 0.3)
        factor = np.minimum(factor, _room(target, root[:, todo]))
        wrong = np.abs(np.log(factor)) > 0.6
        if not wrong.any() or attempt == RESCALINGS - 1:
            break
        todo = todo[wrong]
        root[:, todo] *= factor[wrong]
    return root, drops


def unit_steps(target: Target, centre: Array, value: float, root: Array) -> Array:
    """Return the root with each column scaled to one standard deviation at a maximum, or to the prior's width."""
    steps, drops = _long_steps(target, centre, value, root)
    return steps * np.minimum((2 * drops.clip(1e-4, MAX_DROP)) ** -0.5, _room(target, steps))


def laplace_root(target: Target, centre: Array, value: float, root: Array) -> Array:
    """Return the root (d, d) of Laplace's approximation at a maximum, from long differences.

    It takes about d² calls, and as many again while the columns of the rough `root` prove poor.
    """
    i, j = np.triu_indices(target.dimension, 1)
    for _ in range(PASSES):
        steps, drops = _long_steps(target, centre, value, root)
        single = np.clip(drops, 0, MAX_DROP)
        curvature = np.diag(2 * single)
        for rows in slices(len(i), BATCH):
            a, b = i[rows], j[rows]
            double = _drops(target, centre, value, steps.T[a] + steps.T[b]).mean(axis=0)
            limit = 2 * np.sqrt(single[a] * single[b])
            mixed = np.where(np.isfinite(double), double - single[a] - single[b], 0).clip(-limit, limit)
            curvature[a, b] = curvature[b, a] = mixed
        values, vectors = np.linalg.eigh(curvature)
        root = steps @ vectors
        root *= np.minimum(np.maximum(np.abs(values), 1e-3) ** -0.5, _room(target, root))
        if values.min() > WELL_TURNED:
            break
    return root
