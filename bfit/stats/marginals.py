"""Marginal densities of weighted samples, and their highest-posterior-density regions (smallest sets)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NotRequired, TypedDict

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.stats._loops import interpolate, locate
from bfit.stats.credible_sets import Curve, EmpiricalCdf, flatness, hpd_regions
from bfit.stats.kde import axis_for, kernel_estimate, sheared_estimate
from bfit.stats.weights import capped, effective_size

LEVELS = {"68": 0.68, "95": 0.95}
PERCENT = {"68": 0.994458, "95": 1.959964}
"""The same levels in standard deviations."""
SIGMAS = np.linspace(0.5, 3, 51)
NEGLIGIBLE = 1e-6
"""Draws whose weights together stay below this are left out, as they would only stretch the grid."""
SUBDIVISIONS = 8
"""Of each cell, for the cumulative distribution."""
TILT = 1e-6


@dataclass(frozen=True)
class MarginalDensity:
    """Values on a grid with uneven spacing, an axis for each variable, to be interpolated linearly.

    An estimate of one variable has its smallest sets, and one of two the heights of its contours.
    """

    axes: list[Array]
    values: Array
    set_68: Array | None = None
    set_95: Array | None = None
    level_68: float | None = None
    level_95: float | None = None
    resolved: bool | None = None
    """False if the finest grid was too coarse, so that the sets are right in content but not in shape."""
    heights: Array | None = None
    """Of a pair's contours that hold the probabilities of SIGMAS."""
    refined: "MarginalDensity | None" = None
    """A profiled plane on a finer grid, for drawing its contours."""

    def height(self, sigma: float) -> float:
        """Return the height of the smallest set that holds the probability of so many standard deviations."""
        stored = {PERCENT["68"]: self.level_68, PERCENT["95"]: self.level_95}.get(sigma)
        if stored is not None or self.heights is not None:
            return float(np.interp(sigma, SIGMAS, self.heights)) if stored is None else stored  # type: ignore[arg-type]
        axes = [np.interp(np.linspace(0, len(x) - 1, 4 * len(x)), range(len(x)), x) for x in self.axes]
        values = _resampled(self, axes).ravel()
        masses = values * reduce(np.multiply.outer, map(np.gradient, axes)).ravel()
        return (
            EmpiricalCdf.of(values, masses / masses.sum())
            .quantile([scipy.special.erfc(sigma / 2**0.5)])
            .item()
        )

    @property
    def sets(self) -> dict[str, Array]:
        """The smallest sets under "68" and "95", as rows of (low, high). A prior or a pair has none."""
        return {name: ends for name in LEVELS if (ends := getattr(self, f"set_{name}")) is not None}

    @property
    def curve(self) -> Curve:
        """The nodes and the values of a density of one variable."""
        return self.axes[0], self.values

    def transposed(self) -> "MarginalDensity":
        """Return a density of two variables with their axes swapped."""
        return replace(
            self,
            axes=self.axes[::-1],
            values=self.values.T,
            refined=self.refined and self.refined.transposed(),
        )


def _significant(columns: Sequence[Array], weights: Array) -> tuple[list[Array], Array]:
    kept = weights > NEGLIGIBLE * weights.sum() / len(weights)
    if not kept.all():
        columns, weights = [column[kept] for column in columns], weights[kept]
    return [np.ascontiguousarray(column, dtype=float) for column in columns], weights / weights.sum()


def _ecdf(values: Array, weights: Array, axis: Array, efficiency: float) -> EmpiricalCdf:
    fine = np.interp(np.arange(SUBDIVISIONS * (len(axis) - 1) + 1) / SUBDIVISIONS, np.arange(len(axis)), axis)
    ecdf = EmpiricalCdf.binned(values, weights, np.unique(fine))
    return replace(ecdf, squares=ecdf.squares / efficiency)


def _bin_edges(ecdf: EmpiricalCdf, bins: int) -> Array:
    """Over the sample's range, less any far tail."""
    low, high = ecdf.values[[0, -1]]
    inner = ecdf.quantile([1e-4, 1 - 1e-4])
    margin = 0.01 * (inner[1] - inner[0]) or np.inf
    start = low if inner[0] - low < margin else inner[0]
    return np.linspace(start, high if high - inner[1] < margin else inner[1], bins + 1)


def _staircase(edges: list[Array], columns: Sequence[Array], weights: Array) -> MarginalDensity:
    """A histogram. Each bin is two nodes, at its edges."""
    values = np.histogramdd(columns, edges, weights=weights)[0] / np.prod([x[1] - x[0] for x in edges])
    axes = [np.r_[np.column_stack([x[:-1], x[1:] - 1e-6 * np.diff(x)]).ravel()[:-1], x[-1]] for x in edges]
    doubled = reduce(lambda steps, axis: np.repeat(steps, 2, axis), range(len(edges)), values)
    return MarginalDensity(axes, doubled)


def _resampled(density: MarginalDensity, axes: list[Array]) -> Array:
    if len(axes) == 1:
        return np.interp(axes[0], density.axes[0], density.values, left=0, right=0)
    x, y = np.meshgrid(*map(locate, density.axes, axes), indexing="ij")
    return interpolate(density.values, x.ravel(), y.ravel()).reshape(x.shape)


def _tilted(histogram: MarginalDensity, smooth: MarginalDensity) -> MarginalDensity:
    """A level cannot cut a flat bin, and so would miss its probability. A trace of the kernel estimate lets it."""
    axes = [np.union1d(*pair) for pair in zip(histogram.axes, smooth.axes, strict=True)]
    return MarginalDensity(axes, (1 - TILT) * _resampled(histogram, axes) + TILT * _resampled(smooth, axes))


def _centred_if_flat(density: MarginalDensity, tolerance: float) -> MarginalDensity:
    """In a flat density noise would pick the region. A slight rise towards the middle makes it the central one."""
    height = 1 / np.prod([np.ptp(x) for x in density.axes])
    if np.quantile(np.abs(density.values / height - 1), 0.98) > tolerance / 2:
        return density
    x, y = (np.abs(2 * (x - x[0]) / np.ptp(x) - 1) for x in density.axes)
    return MarginalDensity(density.axes, height * (1 - 1e-3 * np.maximum.outer(x, y)))


def _single(
    values: Array, weights: Array, bins: int | None, efficiency: float
) -> tuple[MarginalDensity, EmpiricalCdf] | None:
    if (axis := axis_for(values, weights, 1)) is None:
        return None
    ecdf = _ecdf(values, weights, axis, efficiency)
    # The shape comes from capped weights, so that a heavy draw leaves no bump. The size of a set never does.
    even = ecdf if (lowered := capped(weights)) is weights else _ecdf(values, lowered, axis, efficiency)
    estimate = kernel_estimate([axis], [even.values], even.weights, even.squares)
    shown, histogram = MarginalDensity(estimate.axes, estimate.values), None
    if bins:
        steps = _staircase([_bin_edges(ecdf, bins)], [values], weights)
        shown, histogram = steps, _tilted(steps, shown).curve
    inner, outer = hpd_regions((estimate.axes[0], estimate.values), ecdf, list(LEVELS.values()), histogram)
    return MarginalDensity(shown.axes, shown.values, set_68=inner, set_95=outer), ecdf


def _pair(
    columns: list[Array], weights: Array, bins: int | None, efficiency: float
) -> MarginalDensity | None:
    axes = [axis for column in columns if (axis := axis_for(column, weights, 2)) is not None]
    if len(axes) < 2:
        return None
    even = capped(weights)
    squares = even**2 / efficiency
    estimate = sheared_estimate(axes, columns, even, squares) or kernel_estimate(axes, columns, even, squares)
    tolerance = flatness(efficiency * effective_size(weights))
    density = _centred_if_flat(MarginalDensity(estimate.axes, estimate.values), tolerance)
    positions = estimate.positions
    if bins:
        edges = [_bin_edges(EmpiricalCdf.of(column, weights), bins) for column in columns]
        density = _tilted(_staircase(edges, columns, weights), density)
        positions = list(map(locate, density.axes, columns))
    heights = EmpiricalCdf.of(interpolate(density.values, *positions), weights)
    inner, outer = heights.quantile([1 - p for p in LEVELS.values()]).tolist()
    others = heights.quantile(scipy.special.erfc(SIGMAS / 2**0.5))
    return replace(
        density, level_68=inner, level_95=outer, resolved=estimate.resolved or bool(bins), heights=others
    )


def estimate_density(
    columns: Sequence[Array], weights: Array, bins: int | None = None, efficiency: float = 1.0
) -> MarginalDensity | None:
    """Return the density of one or two columns of weighted draws (n,), or None if one is constant.

    With `bins`, it is a histogram. Draws that are correlated count for `efficiency` times their effective size.
    """
    kept, weights = _significant(columns, weights)
    if len(kept) == 2:
        return _pair(kept, weights, bins, efficiency)
    found = _single(kept[0], weights, bins, efficiency)
    return found[0] if found else None


def credible_set(
    values: Array, weights: Array, probability: float, efficiency: float = 1.0
) -> list[tuple[float, float]]:
    """Return the smallest set of weighted draws (n,) that holds this probability, as ascending (low, high)."""
    (values,), weights = _significant([values], weights)
    if not (found := _single(values, weights, None, efficiency)):
        return [(float(values[0]), float(values[0]))]
    (ends,) = hpd_regions(found[0].curve, found[1], [probability])
    return [(low, high) for low, high in ends.tolist()]


def _unwrapped(values: Array, weights: Array, period: tuple[float, float]) -> Array:
    """A phase within half a turn of its circular mean, if the ends of its range cut a peak in two."""
    low, turn = period[0], period[1] - period[0]
    centre = low + turn * (np.angle(weights @ np.exp(2j * np.pi * (values - low) / turn)) / (2 * np.pi) % 1)
    moved = values - turn * np.round((values - centre) / turn)
    variances = [weights @ (x - weights @ x) ** 2 for x in (moved, values)]
    return moved if variances[0] < 0.8 * variances[1] else values


class Description(TypedDict):
    """One variable's moments and quantiles, and its smallest sets as lists of [low, high] under "68" and "95"."""

    mean: float
    sd: float
    median: float
    q16: float
    q84: float
    mode: float
    intervals: dict[str, list[list[float]]]
    limits: NotRequired[dict[str, list[float]]]
    """For each level, the one-sided lower limit and the one-sided upper limit."""
    logarithmic: NotRequired[bool]
    """Whether its prior is flat in its logarithm, so that each number needs digits of its own."""
    prior_ends: NotRequired[dict[str, list[str]]]
    """For each set, the sides on which the prior's range ends it, and not the data."""


def describe(
    values: Array,
    weights: Array,
    bins: int | None = None,
    period: tuple[float, float] | None = None,
    efficiency: float = 1.0,
) -> tuple[Description, MarginalDensity | None]:
    """Return the moments, quantiles and smallest sets of weighted draws (n,), and their density.

    The density is a histogram with `bins`, and None for a constant. A phase has its range as `period`.
    """
    (kept,), kept_weights = _significant([values], weights)
    density, ecdf = _single(kept, kept_weights, bins, efficiency) or (
        None,
        EmpiricalCdf.of(kept[:1], kept_weights[:1]),
    )
    # In a long tail, the lightest draws still count towards the moments.
    whole = len(kept) == len(values)
    values, weights = (
        (kept, kept_weights) if whole else (np.where(weights > 0, values, kept[0]), weights / weights.sum())
    )
    if period:
        values = _unwrapped(values, weights, period)
        ecdf = EmpiricalCdf.of(values, weights)
    mean = float(weights @ values)
    q16, median, q84 = ecdf.quantile([0.16, 0.5, 0.84]).tolist()
    return {
        "mean": mean,
        "sd": sd if (sd := float(np.sqrt(weights @ (values - mean) ** 2))) > 1e-13 * abs(mean) else 0.0,
        "median": median,
        "q16": q16,
        "q84": q84,
        "mode": float(density.axes[0][density.values.argmax()]) if density else median,
        "limits": {name: ecdf.quantile([1 - p, p]).tolist() for name, p in LEVELS.items()},
        "intervals": {
            name: density.sets[name].tolist() if density else [[median, median]] for name in LEVELS
        },
    }, density
