"""Neyman's belt, ordered by the likelihood ratio (Feldman and Cousins, Phys. Rev. D 57 (1998) 3873).

It is built at a few values of the parameter, and gains more where an interval ends.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from bfit.arrays import Array, RowWise
from bfit.inference.profile import below_zero
from bfit.inference.toys import TIES

CONFIDENCE = {"68": float(scipy.special.erf(0.5**0.5)), "95": 0.95}
REACH, NODES, ROUNDS = 5.0, 5, 4
"""The belt starts with so many values in each interval of this Δχ²."""
STEADY = 0.02
"""The change of √Δχ²'s critical value between two values of the belt, below which it is just interpolated."""
JAGGED, FINER = 0.15, 6
"""Counts that move that critical value by so much make it jump. The belt then has so many times the values."""

Curve = tuple[Array, Array]
"""Fine values of the parameter, and the data's Δχ² there."""


@dataclass(frozen=True)
class Belt(RowWise):
    """At some values (k,) of a parameter, √Δχ² of the data and its critical values."""

    nodes: Array
    observed: Array
    critical: Array
    """An array (k, levels, 3): each is followed by the lower and the upper end of its error."""

    @classmethod
    def of(cls, nodes: Array, observed: Array, statistics: Array) -> "Belt":
        """Return it from Δχ² of the data (k,) and of independent batches of toys (k, batches, size)."""
        critical = np.empty((len(nodes), len(CONFIDENCE), 3))
        for node, roots in enumerate(np.sqrt(np.nan_to_num(statistics, posinf=1e6).clip(0) + TIES)):
            for level, p in enumerate(CONFIDENCE.values()):
                shares = (roots <= np.quantile(roots, p)).mean(axis=1)
                error = np.hypot(shares.std(ddof=1) / np.sqrt(len(shares)), 1 / roots.size)
                critical[node, level] = np.quantile(roots, np.clip(p + error * np.array([0, -1, 1]), 0, 1))
        return cls(nodes, np.sqrt(observed), critical)

    def accepted(self, curve: Curve | None, level: int, side: int = 0) -> Array:
        """Return the intervals (n, 2). Without a `curve`, nothing is assumed of the belt between its values."""
        if curve is None:
            return below_zero(self.nodes, (self.observed > self.critical[:, level, side] + STEADY / 4) - 0.5)
        return below_zero(
            curve[0], np.sqrt(curve[1]) - np.interp(curve[0], self.nodes, self.critical[:, level, side])
        )

    def unsettled(self, curve: Curve, is_jagged: bool, level: int) -> Iterator[float]:
        """Yield the values at which more toys could move an end."""
        fine, values = curve
        for end in self.accepted(None if is_jagged else curve, level).flat:
            right = int(np.searchsorted(self.nodes, end))
            sides = [max(right - 1, 0), min(right, len(self.nodes) - 1)]
            low, high = self.nodes[sides]
            if not fine[0] < end < fine[-1]:
                continue
            if is_jagged and low < end < high:
                yield from np.linspace(low, high, 5)[1:-1] if np.ptp(self.observed[sides]) > STEADY else ()
            elif is_jagged:
                yield np.clip(end + (end - self.nodes.mean()) / 4, fine[0], fine[-1])
            elif low < high:
                share = min(end - low, high - end) / (high - low)
                yield from [end] * bool(np.ptp(self.critical[sides, level, 0]) * 2 * share > STEADY)
            elif abs(self.observed[sides[0]] - np.interp(end, fine, values) ** 0.5) > 10 * STEADY:
                yield end


def neyman_intervals(curve: Curve, belt_at: Callable[[Array], Belt], has_counts: bool) -> list[list[Array]]:
    """Return for each level its intervals (n, 2), and then those at either end of their error."""
    spans, levels = below_zero(curve[0], curve[1] - REACH), range(len(CONFIDENCE))
    count = NODES if len(spans) < 3 else 3
    belt = belt_at(np.unique(np.linspace(spans[:, 0], spans[:, 1], count)))
    is_jagged = has_counts and np.ptp(belt.critical[..., 0], axis=0).max() > JAGGED
    new = np.linspace(spans[:, 0], spans[:, 1], FINER * count)[1:-1].ravel().tolist() * bool(is_jagged)
    for _ in range(ROUNDS):
        if not (new := new or [x for level in levels for x in belt.unsettled(curve, is_jagged, level)]):
            break
        belt = Belt.join([belt, belt_at(np.unique(new))])
        belt, new = belt.take(np.argsort(belt.nodes)), []
    return [[belt.accepted(None if is_jagged else curve, k, side) for side in range(3)] for k in levels]
