"""Densities of weighted samples, and the smallest sets that hold a given probability."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import scipy

from bfit.arrays import Array, Integers
from bfit.stats.weights import effective_size, quantiles, truncated

LEVELS = {"68": 0.68, "95": 0.95}
MIN_MODE_MASS = 1e-4
MIN_MODE_SIZE = 10
MAX_GRID_2D = 400
ROUGH_DRAWS = 50_000
FLAT = 0.04
RIPPLE = 0.15
SLIVER = 0.01
_GETDIST = Lock()
"""It changes the filters of warnings, which all threads share."""


@dataclass(frozen=True)
class Density:
    """Values on a grid with uneven spacing, an axis for each variable."""

    axes: list[Array]
    values: Array

    def level(self, probability: float) -> float:
        """The height above which the density holds this probability."""
        masses = self.values
        for axis, x in enumerate(self.axes):
            masses = np.swapaxes(np.swapaxes(masses, axis, -1) * np.gradient(x), axis, -1)
        order = np.argsort(-self.values, axis=None)
        enclosed = np.cumsum(masses.ravel()[order]) - masses.ravel()[order] / 2
        return float(np.interp(probability, enclosed, self.values.ravel()[order]))

    def intervals(self, probability: float) -> list[list[float]]:
        """The smallest set of one variable, in ascending order."""
        x, excess = self.axes[0], self.values - self.level(probability)
        cumulative = scipy.integrate.cumulative_trapezoid(self.values, x, initial=0)
        inner = np.interp(x[0] + np.ptp(x) * np.linspace(0.02, 0.98, 500), x, self.values)
        if np.ptp(inner) < FLAT * self.values.max() and inner.min() > self.values.max() / 2:
            # Every set is as small as any other, and noise would pick one. The central one is the plainest.
            return [np.interp([(1 - probability) / 2, (1 + probability) / 2], cumulative, x).tolist()]
        inside = excess >= 0
        cuts = np.flatnonzero(inside[1:] != inside[:-1])
        crossings = x[cuts] + (x[cuts + 1] - x[cuts]) * excess[cuts] / (excess[cuts] - excess[cuts + 1])
        # A sliver that barely crosses the level is the estimate's noise, not a feature.
        level, masses = self.values[0] - excess[0], self.values * np.gradient(x)
        while len(cuts) > 1:
            depths = np.maximum.reduceat(np.abs(excess), cuts + 1)[:-1]
            sizes = np.where(depths < RIPPLE * level, np.add.reduceat(masses, cuts + 1)[:-1], np.inf)
            if sizes[k := sizes.argmin()] > SLIVER:
                break
            cuts, crossings = np.delete(cuts, [k, k + 1]), np.delete(crossings, [k, k + 1])
        return np.concatenate([x[:1][inside[:1]], crossings, x[-1:][inside[-1:]]]).reshape(-1, 2).tolist()


@contextmanager
def _quiet() -> Iterator[None]:
    """GetDist logs each fall-back to a rule-of-thumb bandwidth, which flat and peaked densities need."""
    with _GETDIST, np.errstate(all="ignore"):
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(logging.NOTSET)


def _estimate(columns: Array, weights: Array) -> tuple[list[Array], Array] | None:
    """GetDist's estimate for one mode, normalised to the weight that it covers."""
    import getdist

    getdist.chains.print_load_details = False
    # Far outliers would stretch the grid until it no longer resolves the peak.
    inside, centres, widths = np.ones(len(weights), dtype=bool), [], []
    for column in columns:
        # Rough quantiles will do, and the draws are in random order.
        first = column[:ROUGH_DRAWS], weights[:ROUGH_DRAWS]
        far_low, low, median, high, far_high = quantiles(*first, [0.002, 0.16, 0.5, 0.84, 0.998])
        inside &= (column >= min(far_low, median - 8 * (high - low))) & (
            column <= max(far_high, median + 8 * (high - low))
        )
        centres.append(median)
        widths.append(far_high - far_low)
    if min(widths) <= 0:
        return None
    scaled = (columns[:, inside].T - centres) / widths
    names = ["x", "y"][: len(columns)]
    # No sample lies beyond the extremes, so they serve as the edges of any range or physical bound.
    ranges = {name: (column.min(), column.max()) for name, column in zip(names, scaled.T, strict=True)}
    samples = getdist.MCSamples(
        samples=scaled,
        weights=weights[inside] / weights.max(),
        names=names,
        ranges=ranges,
        sampler="uncorrelated",
    )
    with _quiet():
        estimate = (
            samples.get1DDensity("x", fine_bins=4096) if len(columns) == 1 else samples.get2DDensity("x", "y")
        )
    axes, values = [getattr(estimate, name) for name in names], estimate.P.T
    axes = [centre + width * x for x, centre, width in zip(axes, centres, widths, strict=True)]
    integral = np.maximum(values, 0)
    for x in reversed(axes):
        integral = np.trapezoid(integral, x)
    return axes, np.maximum(values, 0) * weights[inside].sum() / integral


def _histogram(columns: Array, weights: Array, bins: int) -> Density | None:
    """Each bin is two grid points, at its edges, so that the density is a staircase."""
    ranges = [quantiles(c[weights > 0], weights[weights > 0], [1e-4, 1 - 1e-4]) for c in columns]
    if any(low >= high for low, high in ranges):
        return None
    values, edges = np.histogramdd(columns.T, bins, [(low, high) for low, high in ranges], weights=weights)
    axes = []
    for axis, x in enumerate(edges):
        width = x[1] - x[0]
        axes.append(np.column_stack([x[:-1], x[1:] - 1e-6 * width]).ravel())
        values = np.repeat(values, 2, axis=axis) / width
    return Density(axes, values)


def _by_mode(weights: Array, modes: Integers | None) -> Iterator[Array]:
    labels = np.zeros(len(weights), dtype=int) if modes is None else modes
    masses = np.bincount(labels, weights)
    for mode in np.flatnonzero(masses >= MIN_MODE_MASS):
        rows = np.flatnonzero((labels == mode) & (weights > 0))
        if effective_size(weights[rows]) >= MIN_MODE_SIZE:
            yield rows


def estimate_density(
    columns: Sequence[Array], weights: Array, modes: Integers | None = None, bins: int | None = None
) -> Density | None:
    """The density of one or two variables, or None if one is constant. The weights sum to one.

    Each mode gets a grid and a bandwidth of its own, so a narrow one far from the others stays sharp.
    With `bins`, the estimate is a plain histogram.
    """
    data = np.array(columns)
    if bins:
        return _histogram(data, weights, bins)
    # One heavy draw would otherwise make an island of its own.
    estimates = (_estimate(data[:, rows], truncated(weights[rows])) for rows in _by_mode(weights, modes))
    parts = [part for part in estimates if part]
    if not parts:
        return None
    axes = []
    for k, column in enumerate(data):
        step = 1 if len(data) == 1 else -(-sum(len(part[0][k]) for part in parts) // MAX_GRID_2D)
        # A point just outside each grid keeps a gap between modes from counting as part of them.
        grids = [
            np.r_[2 * x[0] - x[1], x[::step], x[-1], 2 * x[-1] - x[-2]]
            for x in (part[0][k] for part in parts)
        ]
        sampled = column[weights > 0]
        axes.append(np.unique(np.concatenate(grids).clip(sampled.min(), sampled.max())))
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    values = sum(
        scipy.interpolate.interpn(
            [np.r_[x[0] - 1e-6 * (x[1] - x[0]), x[1:-1], x[-1] + 1e-6 * (x[1] - x[0])] for x in part_axes],
            part_values,
            grid,
            bounds_error=False,
            fill_value=0,
        )
        for part_axes, part_values in parts
    )
    return Density(axes, np.asarray(values))


def describe(
    values: Array, weights: Array, modes: Integers | None = None, bins: int | None = None
) -> tuple[dict[str, Any], Density | None]:
    """The moments, quantiles and smallest sets of one variable, and its density."""
    mean = float(weights @ values)
    q16, median, q84 = quantiles(values, weights, [0.16, 0.5, 0.84]).tolist()
    density = estimate_density([values], weights, modes, bins)
    return {
        "mean": mean,
        "sd": float(np.sqrt(weights @ (values - mean) ** 2)),
        "median": median,
        "q16": q16,
        "q84": q84,
        "mode": float(density.axes[0][density.values.argmax()]) if density else median,
        "intervals": {
            name: density.intervals(p) if density else [[median, median]] for name, p in LEVELS.items()
        },
    }, density
