"""A likelihood of measured predictions, which tells the optimiser its curvature and makes its gradient cheap."""

from collections.abc import Callable
from dataclasses import dataclass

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

    moves: Array
    """A mask (predictions, d)."""
    colours: Integers

    @classmethod
    def of(cls, predict: Callable[[Array], Array], prior: JointPrior, nuisance: Array) -> "Colouring":
        """Return a greedy colouring of the sampler's coordinates. A fitted one counts as moving all predictions."""
        d, draws = len(nuisance), prior.sample(PROBES + 1, np.random.default_rng(0))
        points = np.where(np.eye(d + 1, d, dtype=bool), draws[1:, None], draws[:-1, None])
        values = predict(points.reshape(-1, d)).reshape(-1, PROBES, d + 1)
        still = np.abs(values[..., :-1] - values[..., -1:]) <= ROUNDING * np.abs(values[..., -1:])
        moves = ~still.all(axis=1) | ~nuisance
        for columns, _ in prior.roots:
            moves[:, columns] = moves[:, columns].any(axis=1, keepdims=True)
        colours, taken = np.empty(moves.shape[1], dtype=int), np.zeros(moves.shape[::-1], dtype=bool)
        for j in np.argsort(-moves.sum(axis=0), kind="stable"):
            colours[j] = (taken & moves[:, j]).any(axis=1).argmin()
            taken[colours[j]] |= moves[:, j]
        return cls(moves, colours)


@dataclass(frozen=True)
class LeastSquares:
    """The two halves of ln L: `predict` maps points (n, d) to predictions (m, n), and `judge` those to ln L (n,)."""

    predict: Callable[[Array], Array]
    judge: Callable[[Array], Array]
    whitening: Array
    """The matrix (m, m) that turns changes of the predictions into roughly independent pulls."""
    colouring: Colouring
