"""The look-alike prior π(θ) = P(x(θ)) / ∫dθ′ δ(x(θ) − x(θ′)): Pierini et al., eqs. 2 and 3.

The surface term is the volume of the domain per unit of x. We measure it with a tree of cells that is
refined where the prior has its mass, as that may be a tiny corner of the domain.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bfit.arrays import Array, Integers
from bfit.errors import InputError, point_text
from bfit.reference_priors.posterior import SignalPosterior
from bfit.stats.weights import effective_size

SignalFunction = Callable[[Array], Array]

REFINEMENTS = 24
PROBES = 16
"""The points in each cell while the tree grows."""
CELLS = 4096
"""A cell is split if it has more than its share among this many."""
FINAL_POINTS = 2_000_000
BIN_POINTS = 30_000
WIDE_BIN = 1.25
PLATEAU_VOLUME = 1e-4
MIN_REACH, MIN_TRUNCATED_REACH = 0.5, 0.01
"""The least fraction of P(x) that the domain must reach, without and with `truncate`.

With less, the prior is more the domain's than the reference posterior's.
"""


@dataclass(frozen=True)
class Cells:
    """Boxes that tile the domain, by their lower corners and their sides, each an array (cells, d)."""

    low: Array
    size: Array

    def __len__(self) -> int:
        return len(self.low)

    @property
    def volumes(self) -> Array:
        """The volume (cells,) of each."""
        return self.size.prod(axis=1)

    def halved(self, chosen: Array, domain: Array) -> "Cells":
        """Return the cells with those in the mask `chosen` halved. The upper halves come last.

        Each is cut across its longest side, in units of the sides (d,) of the `domain`.
        """
        cut = chosen[:, None] & (np.arange(len(domain)) == (self.size / domain).argmax(axis=1)[:, None])
        size = np.where(cut, self.size / 2, self.size)
        return Cells(np.vstack([self.low, (self.low + size * cut)[chosen]]), np.vstack([size, size[chosen]]))

    def fill(self, per_cell: int, rng: np.random.Generator) -> Array:
        """Return points (cells × per_cell, d): in each cell a randomly shifted lattice (Roberts' sequence)."""
        d, ratio = self.low.shape[1], 2.0
        for _ in range(30):
            ratio = (1 + ratio) ** (1 / (d + 1))
        lattice = np.outer(np.arange(per_cell), ratio ** -np.arange(1.0, d + 1))
        unit = (lattice + rng.random((len(self), 1, d))) % 1
        return (self.low[:, None] + self.size[:, None] * unit).reshape(-1, d)


@dataclass(frozen=True)
class Lookalike:
    """The look-alike prior as a function of the signal x. It holds everything but the function x(θ)."""

    posterior: SignalPosterior
    knots: Array
    surface: Array
    """The surface term at the knots."""
    plateaus: Array
    """Values that x takes on a finite volume. Their surface is infinite, so their models get no mass."""
    constant_surface: bool
    log_norm: float
    cells: Cells
    shares: Array
    """For rejection sampling, the probability with which each cell is drawn."""
    ceiling: float
    """For rejection sampling, the largest weight that is honoured."""
    reach: Array
    """The lowest and the highest x in the domain."""
    cdf_difference: float = 0.0
    effective_points: float = 0.0

    @property
    def reachable(self) -> float:
        """The fraction of the reference posterior that lies within `reach`."""
        return float(np.diff(self.posterior.cdf(self.reach))[0])

    def log_density(self, x: Array) -> Array:
        """Return ln π (n,) of models that predict the signals x (n,)."""
        value = self.posterior.log_in_x(x) - self.log_norm
        if self.constant_surface:
            return value
        log_surface = np.log(np.interp(x, self.knots, self.surface))
        return np.where(np.isin(x, self.plateaus), -np.inf, value - log_surface)

    def sample(self, signal: SignalFunction, n: int, rng: np.random.Generator) -> Array:
        """Return n draws (n, d) from the prior, by rejection sampling. `signal` maps points (n, d) to x (n,)."""
        kept, count, tried = [np.empty((0, self.cells.low.shape[1]))], 0, 0
        while count < n:
            size = int(np.clip(1.2 * (n - count) * (tried + 1) / (count + 1), 100, 500_000))
            cell = rng.choice(len(self.cells), size, p=self.shares)
            offsets = rng.random((size, self.cells.low.shape[1]))
            points = self.cells.low[cell] + self.cells.size[cell] * offsets
            weights = np.exp(self.log_density(signal(points))) * self.cells.volumes[cell] / self.shares[cell]
            kept.append(points[rng.random(size) * self.ceiling < weights])
            count, tried = count + len(kept[-1]), tried + size
        return np.concatenate(kept)[:n]


def _plateaus(x: Array, volumes: Array) -> Array:
    values, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    return values[(counts > 4) & (np.bincount(which, volumes) > PLATEAU_VOLUME * volumes.sum())]


def _importance(x: Array, volumes: Array, posterior: SignalPosterior, constant_surface: bool) -> Array:
    """Each point's share of the prior, roughly. The extremes get the tails, and so draw the tree outwards."""
    order = np.argsort(x)
    blocks = np.arange(len(x)) // PROBES
    edges = posterior.cdf(x[order][PROBES::PROBES])
    shares = np.empty(len(x))
    per_volume = np.diff(edges, prepend=0, append=1) / np.bincount(blocks, volumes[order])
    shares[order] = per_volume[blocks] * volumes[order]
    if constant_surface:
        plain = volumes * np.exp(np.maximum(posterior.log_in_x(x), -600))
        shares = (shares + plain / plain.sum()) / 2
    return shares


def _grow(
    signal: SignalFunction,
    bounds: Array,
    posterior: SignalPosterior,
    constant_surface: bool,
    rng: np.random.Generator,
) -> Cells:
    domain = bounds[:, 1] - bounds[:, 0]
    cells = Cells(bounds[None, :, 0], domain[None])
    while len(cells) < CELLS:
        cells = cells.halved(np.ones(len(cells), dtype=bool), domain)
    for _ in range(REFINEMENTS):
        x, volumes = signal(cells.fill(PROBES, rng)), np.repeat(cells.volumes / PROBES, PROBES)
        varying = ~np.isin(x, _plateaus(x, volumes))
        if varying.sum() < 2 * PROBES:
            raise InputError("the observable is constant over the domain, or takes only a few values")
        shares = np.zeros(len(x))
        shares[varying] = _importance(x[varying], volumes[varying], posterior, constant_surface)
        excess = shares.reshape(-1, PROBES).sum(axis=1) * CELLS * (cells.size / domain > 1e-7).all(axis=1)
        if excess.max() < 3 or len(cells) > 8 * CELLS:
            break
        for _ in range(len(domain)):
            chosen = excess > 1
            cells, excess = cells.halved(chosen, domain), np.r_[excess / (1 + chosen), excess[chosen] / 2]
    return cells


def _surface(x: Array, volumes: Array) -> tuple[Array, Array]:
    """The volume per unit of x, at the middles of bins of equal precision and at both ends."""
    order = np.argsort(x)
    x, enclosed, squares = x[order], np.cumsum(volumes[order]), np.cumsum(volumes[order] ** 2)
    candidates, ranks = np.linspace(0, len(x) - 1, 4001).astype(int), [0]
    for rank in candidates[1:]:
        size = (enclosed[rank] - enclosed[ranks[-1]]) ** 2 / (squares[rank] - squares[ranks[-1]] + 1e-300)
        # Across a wide bin the surface is no longer linear, so there we make do with fewer points.
        wide = x[rank] - x[0] > WIDE_BIN * (x[ranks[-1]] - x[0]) and rank - ranks[-1] > BIN_POINTS / 20
        if x[rank] > x[ranks[-1]] and (size > BIN_POINTS or wide):
            ranks.append(rank)
    ranks[-1:] = [len(x) - 1] if len(ranks) > 1 else [0, len(x) - 1]
    knots, surface = (x[ranks][1:] + x[ranks][:-1]) / 2, np.diff(enclosed[ranks]) / np.diff(x[ranks])
    if len(knots) < 2:
        return knots, surface
    ends = [
        np.polyval(np.polyfit(knots[two] - end, surface[two], 1), 0)
        for two, end in ((slice(2), x[0]), (slice(-2, None), x[-1]))
    ]
    low, high = np.maximum(ends, surface[[0, -1]] / 100)
    return np.r_[x[0], knots, x[-1]], np.r_[low, surface, high]


def build_lookalike(
    signal: SignalFunction,
    bounds: Array,
    posterior: SignalPosterior,
    constant_surface: bool,
    truncate: bool = False,
) -> Lookalike:
    """Return the prior on the box `bounds` (d, 2) under which `signal`, from points (n, d) to x (n,), has this
    posterior.

    `constant_surface` leaves out the surface term, and `truncate` allows a box that reaches little of the
    posterior. The prior is part of the model, so its random numbers are fixed.
    """
    rng = np.random.default_rng(0)
    cells = _grow(signal, bounds, posterior, constant_surface, rng)
    per_cell = FINAL_POINTS // len(cells)
    parts = (Cells(cells.low[k : k + 1024], cells.size[k : k + 1024]) for k in range(0, len(cells), 1024))
    x = np.concatenate([signal(part.fill(per_cell, rng)) for part in parts])
    volumes = np.repeat(cells.volumes / per_cell, per_cell)
    plateaus = _plateaus(x, volumes)
    varying = ~np.isin(x, plateaus)
    knots, surface = _surface(x[varying], volumes[varying])
    reach = np.array([x[varying].min(), x[varying].max()])
    prior = Lookalike(
        posterior, knots, surface, plateaus, constant_surface, 0.0, cells, cells.volumes, 1.0, reach
    )
    if prior.reachable < (MIN_TRUNCATED_REACH if truncate else MIN_REACH):
        low, high = posterior.quantile(np.array([0.025, 0.975]))
        raise InputError(
            f"the domain gives values from {reach[0]:.3g} to {reach[1]:.3g}, which hold only {prior.reachable:.2%} "
            f"of the reference posterior; that lies between {low:.3g} and {high:.3g}. "
            "Check the units, or widen the ranges"
            + ". If the model can give no other values, set `truncate: true`"
            * (prior.reachable >= MIN_TRUNCATED_REACH)
        )
    return _normalised(prior, x, volumes, per_cell)


def _normalised(prior: Lookalike, x: Array, volumes: Array, per_cell: int) -> Lookalike:
    weights = volumes * np.exp(prior.log_density(x))
    points, norm = effective_size(weights / weights.max()), weights.sum()
    if points < 1e5 and not prior.constant_surface:
        # Few points fall into a very narrow posterior, but then we know the answer.
        norm = prior.reachable
    weights /= weights.sum()

    order = np.argsort(x)
    expected = (prior.posterior.cdf(x[order]) - prior.posterior.cdf(prior.reach[0])) / prior.reachable
    difference = float(np.abs(np.cumsum(weights[order]) - expected).max())

    # A cell that the posterior's ridge only grazes may have no heavy point, so its neighbours in x vouch for it.
    by_cell = x.reshape(-1, per_cell)
    middle = prior.posterior.quantile(np.array(0.5)).clip(by_cell.min(axis=1), by_cell.max(axis=1))
    peaks = np.maximum(
        np.quantile(weights.reshape(-1, per_cell), 0.99, axis=1) * per_cell,
        prior.cells.volumes * np.exp(prior.log_density(middle)) / norm,
    )
    shares = peaks + weights.reshape(-1, per_cell).sum(axis=1) + 0.01 * peaks.mean()
    shares /= shares.sum()
    ratios = weights * per_cell / np.repeat(shares, per_cell)
    heaviest = np.argsort(-ratios)
    # At this ceiling, 0.1 % of the mass is lost to clipping.
    drawn = np.cumsum(np.repeat(shares, per_cell)[heaviest])
    lost = np.cumsum(weights[heaviest]) - ratios[heaviest] * drawn / per_cell
    ceiling = float(ratios[heaviest][np.searchsorted(np.maximum.accumulate(lost), 1e-3) - 1])
    prior = replace(prior, log_norm=float(np.log(norm)), shares=shares, ceiling=ceiling)
    return replace(prior, cdf_difference=difference, effective_points=points)


@dataclass(frozen=True)
class Signal:
    """The signal x(θ), from points (n, d) with the columns `names` to values (n,), which must be finite."""

    function: SignalFunction
    names: tuple[str, ...]

    def __call__(self, points: Array) -> Array:
        x = self.function(np.ascontiguousarray(points))
        if not (finite := np.isfinite(x)).all():
            where = point_text(self.names, points[finite.argmin()])
            raise InputError(f"the look-alike observable is {x[finite.argmin()]} at {where}")
        return x


@dataclass(frozen=True)
class LookalikeFactor:
    """The log of the look-alike prior over the flat one on some `columns`, from a fit's points (n, d) to values
    (n,).
    """

    prior: Lookalike
    signal: Signal
    columns: Integers
    log_volume: float

    def __call__(self, points: Array) -> Array:
        return self.prior.log_density(self.signal(points[:, self.columns])) + self.log_volume

    def redraw(self, points: Array, rng: np.random.Generator) -> Array:
        """Replace its columns of the points (n, d), in place, by draws from the look-alike prior, and return them."""
        points[:, self.columns] = self.prior.sample(self.signal, len(points), rng)
        return points
