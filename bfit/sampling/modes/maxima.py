"""The distinct local maxima of ln P, and the hill–valley test (Ursem, 1999) that tells which are one mode."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import scipy

from bfit.arrays import Array, Integers
from bfit.sampling.groups import MAJOR, NEGLIGIBLE, bulk
from bfit.sampling.optimiser.derivatives import laplace_root, slopes, unit_steps
from bfit.sampling.optimiser.newton import Ends, maximise
from bfit.sampling.settings import FEW_PARAMETERS
from bfit.sampling.target import Target

LINE = np.array([0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99])
"""The fractions of a line at which the test looks. A narrow peak has its valley close by."""
DIP = 1.0
"""A point with no deeper dip of ln P between it and a maximum needs no Gaussian of its own."""
SLACK = 0.25
"""The share of its own drop by which a quadratic may miss ln P."""
VALLEY = 2.5
"""A deeper valley parts two modes. Two like Gaussians then share under 2 % of their mass (`final_sample.OVERLAP`)."""
BENDS = 5
"""The points at which a path between two maxima may bend to follow a ridge."""
ASIDE = 0.3
"""They start so many standard deviations off the line."""
NEIGHBOURS = 2
"""Paths lead from each maximum to so many of the nearest."""
RESTARTS = 8
SETTLED = 0.1
"""A maximum stands once a run with its measured curvature gains less."""
MAX_MAXIMA = 256
"""Of those that may matter. As many again are followed to be found negligible."""


@dataclass(frozen=True)
class LocalMaximum:
    """A maximum with Laplace's approximation: ln P ≈ log_density − |root⁻¹ (u − position)|² / 2."""

    position: Array
    log_density: float
    root: Array
    starts: float = 0
    """How many starts from the prior led here."""

    @classmethod
    def at(cls, ends: Ends, row: int) -> "LocalMaximum":
        """Return the end of one run, with the widths that it has learnt."""
        return cls(ends.position[row].copy(), float(ends.log_density[row]), ends.root[row])

    @cached_property
    def whitening(self) -> Array:
        """The inverse (f, d) of the root."""
        return np.linalg.pinv(self.root, 1e-30)

    @cached_property
    def log_mass(self) -> float:
        """The log of the mode's mass in this approximation, up to a constant."""
        return float(self.log_density + np.linalg.slogdet(self.root)[1])

    def is_above(self, other: "LocalMaximum", log_mass: float) -> bool:
        """Return whether its log mass, less the other's, is above this.

        One of about the same height passes too, as Laplace's approximation can be far too narrow on a curved ridge.
        """
        return self.log_mass > other.log_mass + log_mass or self.log_density > other.log_density - VALLEY

    def distance2(self, points: Array) -> Array:
        """Return the squared distances (n,) of the points (n, d), in standard deviations."""
        return np.square((points - self.position) @ self.whitening.T).sum(axis=1)

    def explains(self, points: Array, values: Array) -> Array:
        """Return whether each point (n, d) is close, and its ln P (n,) agrees with the quadratic.

        In many dimensions that is well inside the bulk, whose width could hide a second mode.
        """
        f, drop = self.root.shape[1], self.distance2(points) / 2
        close = 2 * drop < min(bulk(f), bulk(4) + f / 4)
        return close & (np.abs(self.log_density - drop - values) < DIP + SLACK * drop)

    def claims(self, target: Target, points: Array, values: Array) -> Array:
        """Return whether each point (n, d), with its ln P (n,), is this maximum again or lies on its slope."""
        same = self.explains(points, values)
        # A far and lower maximum may have most of the mass, even with no valley between.
        near = self.distance2(points) < 4 * bulk(self.root.shape[1])
        rows = ~same & (values < self.log_density + DIP) & (near | (values > self.log_density - DIP))
        if rows.any():
            lowest = lowest_between(target, points[rows], self.position)
            same[rows] = lowest > np.minimum(values[rows], self.log_density) - DIP
        return same


def lowest_between(target: Target, starts: Array, ends: Array, line: Array = LINE) -> Array:
    """Return the least ln P (n,) on the straight lines from `starts` (n, d) to `ends`, which broadcast with them."""
    points = starts[:, None] + line[:, None] * (ends - starts)[:, None]
    values = target.log_density(points.reshape(-1, target.dimension))
    return values.reshape(points.shape[:2]).min(axis=1)


def _pass_between(target: Target, high: LocalMaximum, low: LocalMaximum) -> float:
    """The least ln P on a way between two maxima: straight, or through the highest points across that line."""
    chord = low.position - high.position
    path = high.position + np.linspace(0, 1, BENDS + 2)[:, None] * chord
    straight = float(lowest_between(target, path[:1], path[-1])[0])
    if straight > low.log_density - VALLEY:
        return straight
    across = high.root @ scipy.linalg.null_space((chord / target.spread**2 @ high.root)[None])
    # Across the middle of a ring, all must leave the line on the same side.
    aside = np.linalg.svd(across, full_matrices=False)
    path[1:-1] += ASIDE * aside.U[:, :1] @ aside.S[:1]
    path[1:-1] = maximise(target, path[1:-1], across, enough=SETTLED).position
    return max(straight, float(lowest_between(target, path[:-1], path[1:]).min()))


def modes_of(target: Target, maxima: list[LocalMaximum]) -> Integers:
    """Return a label for each maximum, which is the same for those that no `VALLEY` parts. A ring stays whole."""
    heights, places = np.array([m.log_density for m in maxima]), np.array([m.position for m in maxima])
    distances = np.square((places[:, None] - places) / target.spread).sum(axis=2)
    ranks = distances.argsort(axis=1, kind="stable").argsort(axis=1)
    passes = [
        (_pass_between(target, maxima[a], maxima[b]), a, b)
        for a, b in combinations(np.argsort(-heights, kind="stable").tolist(), 2)
        if min(ranks[a, b], ranks[b, a]) <= NEIGHBOURS
    ]
    labels = np.arange(len(maxima))
    # The highest passes come first, so that a low bump between two modes joins only one of them.
    for height, a, b in sorted(passes, reverse=True):
        first, second = labels == labels[a], labels == labels[b]
        if height > min(heights[first].max(), heights[second].max()) - VALLEY:
            labels[first | second] = min(labels[a], labels[b])
    return labels


def _measured_root(target: Target, position: Array, value: float, root: Array) -> Array:
    """Laplace's root. For measurements in many dimensions, Gauss-Newton gives its axes for a hundredth of the calls."""
    if not target.least_squares or target.dimension <= FEW_PARAMETERS:
        return laplace_root(target, position, value, root)
    (turn,) = slopes(target, position[None], np.array([value]), root[None], np.ones(1, dtype=bool))[1]
    axes, widths, _ = np.linalg.svd(root @ turn)
    return unit_steps(target, position, value, axes * widths)


@dataclass
class Maxima:
    """The maxima that runs of the optimiser have reached so far."""

    found: list[LocalMaximum] = field(default_factory=list)
    negligible: list[LocalMaximum] = field(default_factory=list)
    """Those whose mass cannot matter. Their roots are rough."""
    reached: float = 0
    """The starts from the prior that reached any maximum."""

    @property
    def heaviest(self) -> LocalMaximum:
        """The maximum with the largest mass."""
        return max(self.found, key=lambda maximum: maximum.log_mass)

    def above(self, log_mass: float = MAJOR) -> list[LocalMaximum]:
        """Return the maxima that are above the heaviest by this log mass, by falling mass."""
        first = self.heaviest
        kept = [maximum for maximum in self.found if maximum.is_above(first, log_mass)]
        return sorted(kept, key=lambda maximum: -maximum.log_mass)

    @property
    def is_full(self) -> bool:
        """Whether there are more maxima than a search can follow."""
        return max(len(self.found), len(self.negligible)) > MAX_MAXIMA

    def add(self, target: Target, ends: Ends, starts: Array) -> Array:
        """Credit each run, which stands for so many `starts` (k,), to its maximum, which may be new.

        Returns a mask (k,) of the runs that reached one. A run that has stalled far below has not.
        """
        reached, pending = ends.converged.copy(), np.argsort(-ends.log_density, kind="stable")
        pending = pending[ends.log_density[pending] > -np.inf]

        def credit(kind: list[LocalMaximum], index: int, rows: Array) -> Array:
            maximum = kind[index]
            same = rows[maximum.claims(target, ends.position[rows], ends.log_density[rows])]
            reached[same] |= ends.log_density[same] > maximum.log_density - bulk(target.dimension) / 2
            if len(same):
                kind[index] = replace(maximum, starts=maximum.starts + starts[same] @ reached[same])
            return rows[~np.isin(rows, same)]

        def unclaimed(rows: Array) -> Array:
            for kind in (self.found, self.negligible):
                for index in range(len(kind)):
                    rows = credit(kind, index, rows) if len(rows) else rows
            return rows

        pending = unclaimed(pending)
        # Below that, not even a mode as wide as the prior would matter.
        while len(pending) and self._may_matter(ends.log_density[pending[0]], np.diag(target.spread)):
            if self.is_full:
                reached[pending] = False
                break
            end = LocalMaximum.at(ends, pending[0])
            maximum, kind = self._settled(target, end.position, end.log_density, end.root)
            # The runs that ended beside it would go the same way.
            beside = end.claims(target, ends.position[pending], ends.log_density[pending])
            beside &= ends.log_density[pending] > end.log_density - DIP
            rows, pending = pending[beside], pending[~beside]
            ends.position[rows], ends.log_density[rows] = maximum.position, maximum.log_density
            reached[rows] = True
            if len(unclaimed(rows)):
                kind.append(maximum)
                pending = credit(kind, len(kind) - 1, np.r_[rows, pending])
        self.reached += starts @ reached
        return reached

    def _may_matter(self, value: float, root: Array) -> bool:
        """Widths along skew directions understate the volume, so each counts for e times as much."""
        log_mass = value + np.linalg.slogdet(root)[1] + len(root)
        return not self.found or bool(log_mass > self.heaviest.log_mass + NEGLIGIBLE)

    def _settled(
        self, target: Target, position: Array, value: float, root: Array
    ) -> tuple[LocalMaximum, list[LocalMaximum]]:
        """Measure the curvature and go on with it, as a run may have stalled on a ridge. Also return its list."""
        for attempt in range(RESTARTS):
            root = unit_steps(target, position, value, root)
            # The first run may well end at a known maximum, so it is not worth d² calls.
            if (matters := self._may_matter(value, root)) and attempt:
                root = _measured_root(target, position, value, root)
            end = maximise(target, position[None], root)
            gain, position, value = end.log_density[0] - value, end.position[0], float(end.log_density[0])
            known = any(m.claims(target, end.position, end.log_density)[0] for m in self.found)
            if known or (gain < SETTLED and (attempt or not matters)):
                break
            root = end.root[0]
        return LocalMaximum(position, value, root), self.found if matters else self.negligible
