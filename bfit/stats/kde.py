"""Adaptive kernel density estimates in one or two dimensions, which also follow thin and curved bands.

It starts from a nearly featureless guess and multiplies it by (smoothed sample)/(smoothed guess), with ever
narrower kernels: a multiplicative correction of the bias, repeated. A correction counts only where
it stands out from the sample's noise, so each region gets the bandwidth that it needs. Edges and uneven cells
cancel in the ratio.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Legendre

from bfit.arrays import Array, slices
from bfit.stats._loops import deposit_1d, deposit_2d, interpolate, locate, march
from bfit.stats.credible_sets import EmpiricalCdf
from bfit.stats.weights import capped, effective_size

STEPS = 12
"""The steps along a ridge to either side of a node."""
LONGEST_STEP = 0.01
"""The longest of those steps, as a fraction of the grid's side."""
MIN_COHERENCE = 0.8


def ridge_average(values: Array, xx: Array, yy: Array, xy: Array, chosen: Array) -> Array:
    """Return a grid of `values` with the nodes in the mask `chosen` averaged along the ridge through each.

    Its direction comes from xx, yy and xy, the local means of the products of the gradient's components.
    """
    # Twice the angle of the gradient; the length says how nearly all gradients nearby share it.
    cosine, sine = (xx - yy) / (xx + yy + 1e-300), 2 * xy / (xx + yy + 1e-300)
    nodes = np.nonzero(chosen & (cosine**2 + sine**2 > MIN_COHERENCE**2))
    spread = np.sqrt(np.abs(1 - np.hypot(cosine[nodes], sine[nodes])))
    # Steps are short where the band turns sharply or ends.
    straightness = np.minimum(1, 0.3 * (np.sqrt(1 - MIN_COHERENCE) / (spread + 1e-9) - 1))
    step = max(6, LONGEST_STEP * np.sqrt(values.size)) * straightness

    def at(field: Array, point: Array) -> Array:
        return interpolate(field, point.real.copy(), point.imag.copy())

    def heading(point: Array, last: Array | float) -> Array:
        turn = 1j * np.exp(0.5j * np.arctan2(at(sine, point), at(cosine, point)))
        return np.where((turn * np.conj(last)).real < 0, -turn, turn)

    start, total, norm = nodes[0] + 1j * nodes[1], values[nodes], np.ones(len(step))
    for sign in (1, -1):
        point, direction = start, sign * heading(start, 1.0)
        for count in range(1, STEPS + 1):
            direction = heading(point + step * direction / 2, direction)
            point = point + step * direction
            x, y = point.real, point.imag
            inside = (x >= 0) & (y >= 0) & (x <= values.shape[0] - 1) & (y <= values.shape[1] - 1)
            weight = inside * np.exp(-2 * (count / STEPS) ** 2)
            total, norm = total + weight * at(values, point), norm + weight
    result = values.copy()
    result[nodes] = total / norm
    return result


CELLS = {1: 160, 2: 40}
"""By dimension: the cells across a flat density. A Gaussian gets about three times as many."""
GROWTH = {1: 0.08, 2: 0.15}
MAX_FIRST_NODES = {1: 2000, 2: 400}
MAX_NODES = {1: 10_000, 2: 5_000_000}
NODES_PER_DRAW = 80
ROUGH_SIZE = 5000
"""The effective draws that place the nodes."""
QUANTILES = 400
WINDOW = 0.04
"""The probability over which the spacing of the draws is measured."""
FINEST = 1.25
"""The narrowest kernel, in cells."""
SIGNIFICANCE = {1: 6.5, 2: 3.0}
"""A correction needs a local mean χ² above this."""
PATCH, MIN_EVIDENCE = 4.0, 15.0
"""And over a connected region its excess must sum to this, in patches of so many kernel widths."""
PASSES = 3
UNRESOLVED, PEAK_CELLS = 0.03, 2.2
"""The cells are halved while this much probability lies in peaks whose σ is fewer cells."""
RIDGE_CELLS = 8
"""The widest σ that counts as a thin band."""
BLOCK = 64


def rough_sample(columns: Sequence[Array], weights: Array) -> tuple[list[Array], Array]:
    """Return a few draws of each column, and their capped weights: one heavy draw would pass for a narrow peak."""
    step = max(1, int(effective_size(weights) / ROUGH_SIZE))
    return [column[::step] for column in columns], capped(weights[::step])


def axis_for(values: Array, weights: Array, dimension: int) -> Array | None:
    """Return the nodes of one axis of a grid with this `dimension`, for weighted draws (n,); None for a constant.

    They are even across each peak, and spread out geometrically in gaps and tails.
    """
    low, high = values.min(), values.max()
    if high - low <= max(1e-12 * abs(low), 1e-12 * abs(high), 1e-140):
        return None
    (rough,), rough_weights = rough_sample([values], weights)
    ecdf = EmpiricalCdf.of(rough, rough_weights)
    span = int(WINDOW * QUANTILES)
    knots = ecdf.quantile(np.linspace(0, 1, QUANTILES + 1))
    # A value that many draws share has no width.
    wide, narrow = (
        np.where(d > 0, d, 1e-7 * (high - low)) for d in (knots[span:] - knots[:-span], np.diff(knots))
    )
    reach = wide / WINDOW
    stretches = np.array([knots[:-span] - reach, knots[span:] + reach, reach / CELLS[dimension]])
    # A peak too light to fill a window shows as one spacing far below those of all the windows around it.
    around = sliding_window_view(np.pad(wide, span - 1, "edge"), span).min(axis=1) / span
    sharp = (narrow < around / 10) & (ecdf.size > 8 * QUANTILES)
    peaks = np.array([knots[:-1] - narrow, knots[1:] + narrow, narrow])[:, sharp]
    starts, ends, steps = np.ascontiguousarray(np.hstack([stretches, peaks]))
    nodes = march(low, high, starts, ends, steps, GROWTH[dimension])
    end = np.interp(high, nodes, np.arange(len(nodes)))
    count = int(np.clip(end + 1, CELLS[dimension], MAX_FIRST_NODES[dimension]))
    inner = np.interp(np.linspace(0, end, count)[1:-1], np.arange(len(nodes)), nodes)
    return np.unique(np.r_[low, inner.clip(low, high), high])


@lru_cache(64)
def _kernel(width: float) -> Array:
    reach = int(3.5 * width + 1)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    # Without a step at its ends, it leaves none in the estimate.
    return (kernel - kernel[0]) / (kernel - kernel[0]).sum()


@lru_cache(64)
def _band(width: float) -> Array:
    kernel = _kernel(width)
    return np.array([np.pad(kernel, (row, BLOCK - 1 - row)) for row in range(BLOCK)])


def _smooth(values: Array, width: float) -> Array:
    """Convolve with a Gaussian. Unlike an FFT, sums of positive terms stay accurate over many decades."""
    reach = len(_kernel(width)) // 2
    if values.ndim == 1:
        return np.convolve(values, _kernel(width))[reach:-reach]
    for _ in range(2):
        result = np.empty(values.shape[::-1])
        for rows in slices(len(values), BLOCK):
            start, stop = max(0, rows.start - reach), min(len(values), rows.stop + reach)
            offset = reach - rows.start
            band = _band(width)[: rows.stop - rows.start, start + offset : stop + offset]
            np.matmul(values[start:stop].T, band.T, out=result[:, rows])
        values = result
    return values


def _coverage(n: int, width: float) -> Array:
    """At each of n nodes, the part of the kernel that falls on the grid."""
    below = np.r_[0, np.cumsum(_kernel(width))]
    middle = np.arange(n) + len(below) // 2
    return below[np.minimum(middle, len(below) - 1)] - below[np.maximum(middle - n, 0)]


def _average(values: Array, width: float) -> Array:
    return _smooth(values, width) / reduce(np.outer, [_coverage(n, width) for n in values.shape])


def _cell_sizes(nodes: Array) -> Array:
    return np.diff(np.r_[nodes[0], (nodes[1:] + nodes[:-1]) / 2, nodes[-1]])


def _corrected(masses: Array, binned: Array, width: float, unit: float) -> Array:
    """The probability at each node, after one width of kernel. `unit` is the weight of a typical draw."""
    sample, guess = _smooth(binned[0], width), _smooth(masses, width)
    overlap = float(_kernel(width) @ _kernel(width)) ** masses.ndim
    # A heavy draw raises its own variance, and so makes no island.
    variance = overlap * np.maximum(_smooth(binned[1], width), unit * guess) + 1e-300
    chi2 = _average((sample - guess) ** 2 / variance, 1.5 * width)
    excess = np.maximum(chi2 - SIGNIFICANCE[masses.ndim], 0)
    regions, _ = scipy.ndimage.label(excess > 0)
    # Among thousands of patches, some pass by chance. Each would leave a notch in a contour.
    evidence = np.bincount(regions.ravel(), excess.ravel()) / (PATCH * width) ** masses.ndim
    gain = excess / (chi2 + 1e-9) * (evidence > MIN_EVIDENCE)[regions]
    if not gain.any():
        return masses
    gain, floor = _average(gain, width), 0.1 * overlap * unit
    for step in range(PASSES):
        guess = _smooth(masses, width) if step else guess
        masses = masses * ((sample + floor) / (guess + floor)) ** gain
    return masses


def _halved(values: Array, axis: int) -> Array:
    coarse = np.moveaxis(values, axis, 0)
    fine = np.empty((2 * len(coarse) - 1, *coarse.shape[1:]))
    fine[::2], fine[1::2] = coarse, (coarse[1:] + coarse[:-1]) / 2
    return np.ascontiguousarray(np.moveaxis(fine, 0, axis))


def _coarse_axes(values: Array, masses: Array) -> list[int]:
    """Those along which some of the probability lies in peaks of only a few cells, the worst first."""
    shares = []
    for axis in range(values.ndim):
        f = np.moveaxis(values / values.max(), axis, 0)
        peaked = f[1:-1] ** 2 > np.exp(PEAK_CELLS**-2) * f[:-2] * f[2:]
        shares.append(np.moveaxis(masses, axis, 0)[1:-1][peaked].sum())
    return [axis for axis in np.argsort(shares)[::-1].tolist() if shares[axis] > UNRESOLVED]


def _can_halve(nodes: Array) -> bool:
    return bool((np.diff(nodes) > 32 * np.spacing(np.abs(nodes[1:]))).all())


def _along_ridges(values: Array, relevant: Array) -> Array:
    """Average along thin bands. A round kernel that resolves one holds too few draws."""
    blurred = _average(values / values.max(), FINEST)
    down, right = np.gradient(blurred)
    xx, yy, xy, squares = (_smooth(product, 4.0) for product in (down**2, right**2, down * right, blurred**2))
    thin = 2 * RIDGE_CELLS**2 * (xx + yy) > squares
    return ridge_average(values * relevant, xx, yy, xy, relevant & thin)


class Estimate(NamedTuple):
    """A density on the grid of `axes`, and whether that grid has `resolved` its peaks."""

    axes: list[Array]
    values: Array
    positions: list[Array]
    """The draws' positions on each axis, counted in nodes."""
    resolved: bool


def kernel_estimate(axes: list[Array], columns: Sequence[Array], weights: Array, squares: Array) -> Estimate:
    """Return the density of one or two columns of draws (n,), on these axes or finer ones.

    The weights sum to one, and their `squares` measure the noise.
    """
    axes, dimension, unit = list(axes), len(axes), float(squares.sum())
    positions = [locate(nodes, column) for nodes, column in zip(axes, columns, strict=True)]
    deposit: Callable[..., Array] = deposit_1d if dimension == 1 else deposit_2d
    # The spacing of the nodes is itself a rough estimate.
    spacings = [np.exp(_average(np.log(np.gradient(x)), CELLS[dimension] / 8)) for x in axes]
    masses = reduce(np.outer, [_cell_sizes(x) / step for x, step in zip(axes, spacings, strict=True)])
    masses = masses / masses.sum()
    widths = FINEST * 2.0 ** np.arange(int(np.log2(max(masses.shape) / 4 / FINEST) + 1))[::-1]
    first_size = masses.size
    while True:
        binned = deposit(*positions, weights, squares, *masses.shape)
        for width in widths:
            last, masses = masses, _corrected(masses, binned, float(width), unit)
        values = masses / masses.sum() / reduce(np.outer, map(_cell_sizes, axes))
        coarse = _coarse_axes(values, masses) if np.abs(masses - last).sum() > UNRESOLVED else []
        room = max(0, int(np.log2(min(MAX_NODES[dimension], NODES_PER_DRAW / unit) / masses.size)))
        if not (chosen := [axis for axis in coarse if _can_halve(axes[axis])][:room]):
            break
        logs = np.log(np.maximum(values / values.max(), 1e-100))
        for axis in chosen:
            axes[axis], positions[axis] = _halved(axes[axis], 0), 2 * positions[axis]
            logs = _halved(logs, axis)
        # Later corrections are smooth, and would never remove the kinks of the interpolation.
        masses = np.exp(_average(logs, 0.8)) * reduce(np.outer, map(_cell_sizes, axes))
        widths = FINEST * np.array([2.0, 1.0])
        masses /= masses.sum()
    if dimension == 2 and masses.size > first_size:
        values = _along_ridges(values, masses > 1e-3 * unit)
    return Estimate(axes, values, positions, not coarse)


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
    squares: Array,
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
    band = kernel_estimate([axes[0], across_axis], [x, across], weights, squares)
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


def sheared_estimate(
    axes: Sequence[Array], columns: Sequence[Array], weights: Array, squares: Array
) -> Estimate | None:
    """Return the density of two columns of draws (n,), estimated along and across the thin band that they form.

    It is None unless one is nearly a smooth function of the other. `axes` are those of the plain grid.
    """
    rough, rough_weights = rough_sample(columns, weights)
    if len(rough_weights) < 10 * MAX_DEGREE:
        return None
    for order in (slice(None), slice(None, None, -1)):
        (x, y), (x_axis, y_axis) = rough[order], axes[order]
        line, spread = _centre_line(x, y, rough_weights, x_axis)
        log_spacings = np.log(np.interp(y, y_axis, np.gradient(y_axis)))
        cell = float(np.exp(np.average(log_spacings, weights=rough_weights)))
        if spread < THIN * cell and (
            found := _estimate(axes[order], columns[order], weights, squares, line, spread, cell)
        ):
            values = np.ascontiguousarray(found.values.T) if order.step else found.values
            return Estimate(found.axes[order], values, found.positions[order], found.resolved)
    return None
