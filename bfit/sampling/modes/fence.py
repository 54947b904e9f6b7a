"""Keep the chains of one mode from hopping into another, whose own chains are there."""

from dataclasses import dataclass, replace

import numpy as np

from bfit.arrays import Array
from bfit.sampling.modes.maxima import DIP, VALLEY, LocalMaximum, lowest_between
from bfit.sampling.optimiser.newton import maximise
from bfit.sampling.target import Target

WITHIN_REACH = 8.0
"""Another mode is within reach if it is no further than this, in standard deviations of the chains' states."""
ALWAYS = 8
"""With no more parameters than this, a long tail can lead anywhere, so every mode is."""
ON_THE_WAY = np.array([0.25, 0.5, 0.75])
TO_SUMMIT = np.array([0.1, 0.3, 0.5, 0.8])
"""The fractions at which a move is tested, and the line from its end to another maximum."""
NEAREST = 8
"""Of the maxima within reach, only so many are looked at."""


@dataclass(frozen=True)
class Fence:
    """The heaviest maximum of the `own` mode, and those of the `others`."""

    target: Target
    own: LocalMaximum
    others: list[LocalMaximum]

    def around(self, states: Array) -> "Fence":
        """Return it with only the other maxima that chains with these states (n, d) may reach."""
        if not self.others:
            return self
        z = (states - self.own.position) @ self.own.whitening.T
        places = np.array([m.position - self.own.position for m in self.others]) @ self.own.whitening.T
        offsets, covariance = places - z.mean(axis=0), np.atleast_2d(np.cov(z.T, ddof=0)) + np.eye(z.shape[1])
        distances = np.einsum("nd,dn->n", offsets, np.linalg.solve(covariance, offsets.T))
        reach = WITHIN_REACH**2 if z.shape[1] > ALWAYS else np.inf
        near = [k for k in np.argsort(distances)[:NEAREST] if distances[k] < reach]
        return replace(self, others=[self.others[k] for k in near])

    def is_foreign(self, points: Array, values: Array) -> Array:
        """Return whether each point (n, d), with its ln P (n,), is nearer to another mode and on its slope."""
        own, places = self.own, np.array([other.position for other in self.others])
        # A higher mode reaches further.
        distances = [m.distance2(points) - 2 * max(m.log_density - own.log_density, 0) for m in self.others]
        foreign = (np.min(distances, axis=0) < own.distance2(points)) & (values > -np.inf)
        summits = places[np.argmin(distances, axis=0)[foreign]]
        foreign[foreign] = (
            lowest_between(self.target, points[foreign], summits, TO_SUMMIT) > values[foreign] - DIP
        )
        return foreign

    def allows(self, before: Array, after: Array, lower: Array, values: Array) -> Array:
        """Return which moves to points (n, d) with ln P `values` cross no valley below the `lower` of their ends."""
        allowed = lowest_between(self.target, before, after, ON_THE_WAY) > lower - VALLEY
        return allowed & ~self.is_foreign(after, np.where(allowed, values, -np.inf))

    def stayers(self, ends: Array) -> Array:
        """Return which chains have not crept through a valley: their `ends` (k, d) climb to no other mode."""
        tops, stays = maximise(self.target, ends, self.own.root), np.ones(len(ends), dtype=bool)
        for other in self.others:
            stays[stays] = ~other.claims(self.target, tops.position[stays], tops.log_density[stays])
        return stays | (stays.mean() < 0.5)
