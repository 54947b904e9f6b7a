"""Highest-posterior-density (HPD) regions of one variable, which the manual calls smallest sets.

The density gives their shape, and the sample's weighted empirical CDF their size.
"""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Number
from bfit.stats._loops import deposit_1d, locate


@dataclass(frozen=True)
class EmpiricalCdf:
    """A weighted empirical CDF, with its `values` ascending. The weights sum to one; `below` has half a draw's own."""

    values: Array
    weights: Array
    squares: Array
    below: Array

    @classmethod
    def of(cls, values: Array, weights: Array) -> "EmpiricalCdf":
        """Return the CDF of draws (n,) with weights (n,) of any sum."""
        order = np.argsort(values)
        ordered = weights.take(order) / weights.sum()
        return cls(values.take(order), ordered, ordered**2, np.cumsum(ordered) - ordered / 2)

    @classmethod
    def binned(cls, values: Array, weights: Array, nodes: Array) -> "EmpiricalCdf":
        """Return the CDF with the draws merged at close `nodes` that span them, which is quicker than sorting.

        The weights must sum to one.
        """
        masses, squares = deposit_1d(locate(nodes, values), weights, weights**2, len(nodes))
        return cls(nodes, masses, squares, np.r_[0, (np.cumsum(masses) - masses / 2)[1:-1], 1])

    @property
    def size(self) -> float:
        """The effective number of draws."""
        return 1 / float(self.squares.sum())

    def quantile(self, probability: Number) -> Number:
        """Return the value below which each probability lies, interpolated linearly."""
        return np.interp(probability, self.below, self.values)

    def cdf(self, x: Number) -> Number:
        """Return the probability below each x, interpolated linearly."""
        return np.interp(x, self.values, self.below)


Curve = tuple[Array, Array]
"""Nodes, and a density on them."""

PROBES = 8192
FLAT = 0.04
"""A density that varies by less than this fraction has no smallest set that noise would not pick."""
CRACK = 5e-4
"""A gap is noise if it is so narrow that at the level it would hold less than this."""
RIPPLE = 0.15
SLIVER = 0.01
"""A gap or an island with less probability, whose density is within RIPPLE of the level, is noise."""


def flatness(size: float) -> float:
    """Return the relative variation below which a density counts as flat, for a sample of this effective size."""
    return FLAT + 4 / float(np.sqrt(size))


def hpd_regions(
    smooth: Curve, ecdf: EmpiricalCdf, probabilities: list[float], histogram: Curve | None = None
) -> list[Array]:
    """Return the HPD region for each probability, as ascending rows of (low, high).

    The `smooth` density, or a `histogram` if one is given, sets their shape, and `ecdf` their size.
    """
    probes = ecdf.quantile((np.arange(PROBES) + 0.5) / PROBES)
    heights: Array = np.asarray(np.interp(probes, *smooth))
    descending = np.sort(heights)[::-1]
    plateau = (1 - flatness(ecdf.size)) * descending[PROBES // 50]
    if histogram:
        descending = np.sort(np.interp(probes, *histogram))[::-1]
    sets = []
    for probability in probabilities:
        central = np.array([(1 - probability) / 2, (1 + probability) / 2])
        first, last = int(central[0] * PROBES), int(central[1] * PROBES)
        ends: Array = ecdf.quantile(central)
        if min(heights[first : last + 1].min(), probability / (ends[1] - ends[0] + 1e-300)) > plateau:
            sets.append(ends[None])
        else:
            curve, level = histogram or smooth, descending[int(probability * PROBES)]
            found = _holding(_above(*curve, level, ecdf, fill=True), probability, ecdf)
            inner = found[(found > ecdf.values[0]) & (found < ecdf.values[-1])]
            if (np.interp(inner, *smooth) > (1 + RIPPLE) * level).any() and not histogram:
                # A wide, shallow gap was filled, and the flanks of peaks would pay for it.
                found = _holding(_above(*curve, level, ecdf, fill=False), probability, ecdf)
            sets.append(_joined(found, ecdf))
    return sets


def _above(x: Array, values: Array, level: float, ecdf: EmpiricalCdf, fill: bool) -> Array:
    """The ends of the intervals in which the density reaches the level.

    Where it hovers about the level, either the gaps are filled or the islands dropped.
    """
    excess = values - level * (1 - 1e-12)
    inside = excess >= 0
    cuts = np.flatnonzero(inside[1:] != inside[:-1])
    crossings = x[cuts] + (x[cuts + 1] - x[cuts]) * excess[cuts] / (excess[cuts] - excess[cuts + 1])
    # Between peaks at both edges the last gap stays, however shallow: nothing else could be left out.
    while len(cuts) > 1 + (inside[0] and inside[-1]):
        depths, masses = np.maximum.reduceat(np.abs(excess), cuts + 1)[:-1], np.diff(ecdf.cdf(crossings))
        slight = (depths < FLAT * level) | (np.diff(crossings) * level < CRACK)
        is_island = inside[cuts[:-1] + 1]
        noise = slight & (is_island != fill) & (fill or is_island.sum() + inside[0] + inside[-1] > 1)
        sizes = np.where(noise | (depths < RIPPLE * level) & (masses < SLIVER), masses, np.inf)
        if sizes[k := sizes.argmin()] == np.inf:
            break
        cuts, crossings = np.delete(cuts, [k, k + 1]), np.delete(crossings, [k, k + 1])
    return np.concatenate([x[:1][inside[:1]], crossings, x[-1:][inside[-1:]]])


def _holding(ends: Array, probability: float, ecdf: EmpiricalCdf) -> Array:
    """Move the ends until the set holds the probability, each in proportion to its room. An edge stays one."""
    shares = ecdf.cdf(ends)
    missing = probability - np.diff(shares)[::2].sum()
    room = np.diff(np.r_[0, shares, 1])
    outwards = np.column_stack([room[:-1:2], room[2::2]]).ravel() / 2
    inwards = np.repeat(room[1::2], 2) / 2
    free = (ends > ecdf.values[0]) & (ends < ecdf.values[-1])
    limits = np.where(free if free.any() else True, outwards if missing > 0 else inwards, 0)
    if abs(missing) < 2 / PROBES or not limits.any():
        return ends.reshape(-1, 2)
    steps = limits * np.clip(missing / limits.sum(), -1, 1) * np.resize([-1, 1], len(ends))
    return np.where(steps == 0, ends, ecdf.quantile(shares + steps)).reshape(-1, 2)


def _joined(intervals: Array, ecdf: EmpiricalCdf) -> Array:
    """A value that many draws share comes out as a cluster of tiny intervals."""
    shared = (ecdf.weights > SLIVER) & (ecdf.weights**2 > 10 * ecdf.squares)
    blur = 1e-5 * np.ptp(ecdf.quantile([SLIVER, 1 - SLIVER])) * shared.any()
    apart = intervals[1:, 0] > intervals[:-1, 1] + blur
    return np.column_stack([intervals[np.r_[True, apart], 0], intervals[np.r_[apart, True], 1]])
