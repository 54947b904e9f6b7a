"""Points all over the fitted parameters' ranges, whose stored predictions show where other data have a new valley.

Where predictions are linear, χ² exceeds its minimum by the squared distance of the predictions from the best
ones. A point that lies far below that is in another valley.
"""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array
from bfit.inference.maximum import Maximand
from bfit.inference.valleys import spread_out
from bfit.sampling.optimiser.chord import Chord
from bfit.sampling.optimiser.derivatives import inside

POINTS = 500
"""For each fitted parameter, up to four."""
SHARE, SLACK = 0.5, 0.5
"""A point is a rival if its excess of χ² is below this share of its squared distance, by more than the slack.

The slack allows for nuisance parameters that do not act linearly.
"""


@dataclass(frozen=True)
class Survey:
    """Positions (c, d) that differ from the first in the `free` coordinates, and their predictions (m, c)."""

    positions: Array
    free: Array
    rows: Array

    @classmethod
    def of(cls, target: Maximand, chord: Chord, rng: np.random.Generator, widest: float) -> "Survey | None":
        """Return that around a chord, in the fitted parameters that it moves; None without least squares."""
        widths = np.linalg.norm(chord.root, axis=1)
        if not (target.least_squares and (free := ~target.nuisance & (widths > 0)).any()):
            return None
        steps = spread_out(target, POINTS * min(free.sum(), 4), rng, widest)[:, free] - chord.position[free]
        # Some coordinates stay near, as a modulus does while its phase goes round.
        nearest = np.minimum(widths[free] / (np.abs(steps) + 1e-100), 1)
        steps *= nearest ** (2 * rng.random(steps.shape) - 1).clip(0)
        positions = np.tile(chord.position, (1 + len(steps), 1))
        positions[1:, free] += steps
        positions = inside(target, positions)
        rows = target.least_squares.predict(target.parameters(positions))
        kept = (np.abs(rows) < 1e50).all(axis=0)
        return cls(positions[kept], free, rows[:, kept])

    def reduction(self, target: Maximand, chord: Chord) -> Array:
        """Return the matrix that turns changes of the predictions into the pulls that no nuisance absorbs."""
        assert target.least_squares and chord.jacobian is not None
        whitening = target.least_squares.pulls(np.eye(len(self.rows)))
        absorbed = whitening @ chord.jacobian @ chord.holding(np.flatnonzero(self.free).tolist()).root
        return whitening - absorbed @ (absorbed.T @ whitening)

    def placed(self, positions: Array) -> Array:
        """Return the positions (k, d) with the survey's values of all that is not free."""
        return np.where(self.free, positions, self.positions[0])


def rival_excess(surveyed: Array, found: Array, offsets: Array) -> Array:
    """Return how far (k, c) χ² of each point lies above k fits' minima, or infinity where it is no rival.

    The arguments are reduced pulls: of the survey (j, c), of the minima (j, k), and those that each fit's data add.
    """
    squares, own = np.square(surveyed).sum(axis=0), np.square(found).sum(axis=0)[:, None]
    excess = squares + 2 * offsets.T @ surveyed - own - 2 * (offsets * found).sum(axis=0)[:, None]
    return np.where(excess < SHARE * (squares - 2 * found.T @ surveyed + own) - SLACK, excess, np.inf)
