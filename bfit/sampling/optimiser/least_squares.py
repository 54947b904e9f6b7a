"""A likelihood of measured predictions, which tells the optimiser its curvature and makes its gradient cheap."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfit.arrays import Array, Integers
from bfit.stats.priors import JointPrior

PROBES = 4
"""The draws from the prior at which each nuisance parameter is tried on the predictions."""
ROUNDING = 1e-13


@dataclass(frozen=True)
class Colouring:
    """Parameters of one colour move disjoint predictions, so that one point gives the differences of them all.

    The idea is from Curtis, Powell and Reid, J. Inst. Math. Appl. 13 (1974) 117.
    """

    predict: Callable[[Array], Array]
    prior: JointPrior
    nuisance: Array

    @cached_property
    def moves(self) -> Array:
        """A mask (predictions, d) of what each of the sampler's coordinates moves. A fitted one counts for all."""
        d, draws = len(self.nuisance), self.prior.sample(PROBES + 1, np.random.default_rng(0))
        points = np.where(np.eye(d + 1, d, dtype=bool), draws[1:, None], draws[:-1, None])
        values = self.predict(points.reshape(-1, d)).reshape(-1, PROBES, d + 1)
        still = np.abs(values[..., :-1] - values[..., -1:]) <= ROUNDING * np.abs(values[..., -1:])
        moves = ~still.all(axis=1) | ~self.nuisance
        for columns, _ in self.prior.roots:
            moves[:, columns] = moves[:, columns].any(axis=1, keepdims=True)
        return np.asarray(moves)

    @cached_property
    def colours(self) -> Integers:
        """Each coordinate's colour, given greedily, to the widest first."""
        colours, taken = np.empty(len(self.nuisance), dtype=int), np.zeros(self.moves.shape[::-1], dtype=bool)
        for j in np.argsort(-self.moves.sum(axis=0), kind="stable"):
            colours[j] = (taken & self.moves[:, j]).any(axis=1).argmin()
            taken[colours[j]] |= self.moves[:, j]
        return colours


@dataclass(frozen=True)
class LeastSquares:
    """`predict` maps points (n, d) to predictions (m, n), and `slopes` those to the slopes (m, n) of ln L by them."""

    predict: Callable[[Array], Array]
    slopes: Callable[[Array], Array]
    pulls: Callable[[Array], Array]
    """It turns changes (..., m, f) of the predictions into changes of roughly independent pulls."""
    colouring: Colouring
    constrained: Array | None = None
    """A mask of the coordinates whose priors are among the pulls."""

    def damping(self, spread: Array) -> Array:
        """Return the root (d,) of the curvature that priors of these widths add to that of the pulls."""
        return 1 / spread if self.constrained is None else ~self.constrained / spread
