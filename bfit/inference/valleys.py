"""The valleys of χ²: the local best fits from which refits start, so that none stays in the wrong one."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array
from bfit.inference.maximum import PRECISION, Maximand
from bfit.sampling.context import Seed
from bfit.sampling.modes.multistart import ROUGHLY, distinct
from bfit.sampling.optimiser.chord import Chord
from bfit.sampling.optimiser.derivatives import unit_steps
from bfit.sampling.optimiser.newton import Ends, maximise
from bfit.stats.distributions import LogUniform, Uniform

SCOUTS = 48
RIVALS = 6
"""So many of the scouts' maxima get their nuisances freed."""
WIDEST = 300.0
"""Without its prior, an unbounded parameter is searched out to about so many of that prior's widths."""


@dataclass(frozen=True)
class Valley:
    """A local maximum of ln P, with the quadratic model there."""

    chord: Chord
    value: float
    converged: bool = True

    @property
    def position(self) -> Array:
        """Its coordinates (d,)."""
        return self.chord.position


def spread_out(target: Maximand, count: int, rng: np.random.Generator, widest: float = WIDEST) -> Array:
    """Return starts (count, d) over the ranges of the parameters, and beyond the bulk of priors that are not flat."""
    drawn, (low, high) = target.draw_from_prior(count, rng), target.bounds
    is_flat = [isinstance(prior.shape, Uniform | LogUniform) for prior in target.prior.priors]
    wider = drawn * np.where(is_flat, 1, widest ** rng.random(drawn.shape))
    is_bounded = np.isfinite(target.bounds).all(axis=0)
    start, end = np.where(is_bounded, target.bounds, 0)
    anywhere = np.where(is_bounded, rng.uniform(start, end, drawn.shape), drawn)
    return np.where((low < wider) & (wider < high), wider, anywhere)


def find_valleys(
    target: Maximand,
    starts: Array,
    seed: Seed,
    depth: float,
    held: list[int] | None = None,
    widest: float = WIDEST,
) -> list[Valley]:
    """Return the maxima within `depth` of the highest in ln P, highest first, with the coordinates `held`.

    They lie above the `starts` (k, d), or above scouts that move in the fitted parameters alone.
    """
    movable = ~np.isin(range(target.dimension), held or [])
    if not movable.any():
        return [
            Valley(Chord(starts[0], np.empty((len(movable), 0))), float(target.log_density(starts[:1])[0]))
        ]
    ends = maximise(target, starts, free=movable, enough=PRECISION)
    if (free := movable & ~target.nuisance).any():
        best = ends.position[ends.log_density.argmax()]
        scouts = np.where(
            free, np.vstack([ends.position, spread_out(target, SCOUTS, seed.generator(), widest)]), best
        )
        found = maximise(target, scouts, free=free, enough=ROUGHLY)
        # With the nuisances held, a valley looks deeper than it is.
        found = found.take(found.log_density > ends.log_density.max() - 4 * depth)
        rivals = found.position[distinct(target, found, RIVALS)[0]]
        ends = Ends.join([ends, maximise(target, rivals, free=movable, enough=PRECISION)])
    ends = ends.take(ends.log_density >= ends.log_density.max() - depth)
    valleys = []
    for row in distinct(target, ends, len(starts) + RIVALS)[0]:
        position, value, root = ends.position[row], float(ends.log_density[row]), ends.root[row]
        root = root if target.least_squares else unit_steps(target, position, value, root)
        valleys.append(Valley(Chord.at(target, position, root), value, bool(ends.converged[row])))
    return valleys
