"""The density of a thin band, estimated along and across it. A shear leaves areas as they are."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Legendre

from bfit.arrays import Array, slices
from bfit.stats._grids import interpolate, locate
from bfit.stats.smoothing import Estimate, axis_for, kernel_estimate, rough_sample

MAX_DEGREE = 20
THIN = 3.0
"""A band is thin if its σ is fewer cells of the plain grid."""
CELLS_PER_SIGMA = 3
MAX_SIDE = 3200
LINE_SIDE = 600
"""For a band that no grid could resolve."""


def _centre_line(x: Array, y: Array, weights: Array, x_axis: Array) -> tuple[Legendre, float]:
    """The simplest polynomial that follows y about as well as any, and the spread around it."""
    roots, domain = np.sqrt(weights / weights.sum()), x_axis[[0, -1]]
    basis = np.polynomial.legendre.legvander(np.interp(x, domain, [-1, 1]), MAX_DEGREE)
    triangle = np.asarray(np.linalg.qr(np.column_stack([basis, y - y.mean()]) * roots[:, None], mode="r"))
    spreads = np.sqrt(np.cumsum(triangle[::-1, -1] ** 2))[::-1]
    terms = max(2, int(np.argmax(spreads <= 1.02 * spreads[-1] + 1e-9 * spreads[0])))
    coefficients = np.linalg.lstsq(triangle[:terms, :terms], triangle[:terms, -1])[0]
    return Legendre(coefficients, domain) + y.mean(), float(spreads[terms])


def _sigma_across(band: Estimate) -> float:
    """That of the Gaussian which changes as quickly along the second axis (its Fisher information)."""
    x, across = band.axes
    changes = np.diff(np.sqrt(band.values), axis=1) ** 2 @ (1 / np.diff(across))
    return float(0.5 / np.sqrt(np.trapezoid(changes, x) + np.ptp(across) ** -2))


def _refined(axis: Array, cells: Array) -> Array:
    """With about this many cells in the place of each, but never fewer than one."""
    count = np.r_[0, np.cumsum(np.maximum(cells, 1))]
    return np.unique(np.r_[np.interp(np.arange(0, count[-1] - 0.5), count, axis), axis[-1]])


def _estimate(
    axes: Sequence[Array],
    columns: Sequence[Array],
    weights: Array,
    line: Legendre,
    spread: float,
    cell: float,
) -> Estimate | None:
    (x, y), rises = columns, np.abs(np.diff(line(axes[0]).clip(axes[1][0], axes[1][-1])))
    side = np.sqrt(rises.sum() * np.ptp(axes[1]))
    if side > max(LINE_SIDE * cell, MAX_SIDE * spread):
        # Far modes or long tails: an even grid would do worse than the plain one.
        return None
    is_line = spread < 0.5 * side / MAX_SIDE
    across = np.random.default_rng(0).normal(0, 1.5 * side / LINE_SIDE, len(x)) if is_line else y - line(x)
    if (across_axis := axis_for(across, weights, 2)) is None:
        return None
    band = kernel_estimate([axes[0], across_axis], [x, across], weights, weights**2)
    sigma = _sigma_across(band)
    step = side / LINE_SIDE if is_line else max(sigma / CELLS_PER_SIGMA, side / MAX_SIDE)
    # The band then runs along the diagonals of the cells, where linear interpolation blurs it least.
    axes = [_refined(axes[0], rises / step), _refined(axes[1], np.diff(axes[1]) / step)]
    along, centres = locate(band.axes[0], axes[0]), line(axes[0])
    values = np.zeros((len(axes[0]), len(axes[1])))
    for rows in slices(len(values), 64):
        reach = centres[rows].min() + across_axis[0], centres[rows].max() + across_axis[-1]
        near = slice(*np.searchsorted(axes[1], reach))
        offsets = axes[1][near] - centres[rows, None]
        values[rows, near] = interpolate(
            band.values, np.repeat(along[rows], offsets.shape[1]), locate(band.axes[1], offsets.ravel())
        ).reshape(offsets.shape)
    resolved = band.resolved and not is_line and bool(sigma > step)
    return Estimate(list(axes), values, list(map(locate, axes, columns)), resolved)


def sheared_estimate(axes: Sequence[Array], columns: Sequence[Array], weights: Array) -> Estimate | None:
    """None unless one variable is nearly a smooth function of the other. `axes` are those of the plain grid."""
    rough, rough_weights = rough_sample(columns, weights)
    if len(rough_weights) < 10 * MAX_DEGREE:
        return None
    for order in (slice(None), slice(None, None, -1)):
        (x, y), (x_axis, y_axis) = rough[order], axes[order]
        line, spread = _centre_line(x, y, rough_weights, x_axis)
        cell = float(
            np.exp(np.average(np.log(np.interp(y, y_axis, np.gradient(y_axis))), weights=rough_weights))
        )
        if spread < THIN * cell and (
            found := _estimate(axes[order], columns[order], weights, line, spread, cell)
        ):
            values = np.ascontiguousarray(found.values.T) if order.step else found.values
            return Estimate(found.axes[order], values, found.positions[order], found.resolved)
    return None
