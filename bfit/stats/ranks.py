"""The cumulative distribution of a weighted sample."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Number
from bfit.stats._grids import deposit_1d, locate


@dataclass(frozen=True)
class Ranked:
    """Draws in ascending order. The weights sum to one, and `below` counts half of a draw's own."""

    values: Array
    weights: Array
    squares: Array
    below: Array

    @classmethod
    def of(cls, values: Array, weights: Array) -> "Ranked":
        order = np.argsort(values)
        ordered = weights.take(order) / weights.sum()
        return cls(values.take(order), ordered, ordered**2, np.cumsum(ordered) - ordered / 2)

    @classmethod
    def binned(cls, values: Array, weights: Array, nodes: Array) -> "Ranked":
        """With the draws merged at closely spaced nodes that span them, which is quicker than sorting."""
        masses, squares = deposit_1d(locate(nodes, values), weights, weights**2, len(nodes))
        return cls(nodes, masses, squares, np.r_[0, (np.cumsum(masses) - masses / 2)[1:-1], 1])

    @property
    def size(self) -> float:
        """The effective number of draws."""
        return 1 / float(self.squares.sum())

    def quantile(self, probability: Number) -> Number:
        return np.interp(probability, self.below, self.values)

    def cdf(self, x: Number) -> Number:
        return np.interp(x, self.values, self.below)
