"""Multistart optimisation: BFGS from many starts, to find the modes that the first search missed.

Where there are nuisance parameters, most runs move in the fitted ones alone, and only their distinct maxima are
then optimised in all. A few move in all parameters from the start, for modes that the nuisances make.
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.sampling.chains import beside_modes, from_prior
from bfit.sampling.context import Seed
from bfit.sampling.groups import Group, major_groups, relative_log_masses
from bfit.sampling.modes.bfgs import BfgsState, KnownModes, local_maximise, maximise_with_restarts
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import MIN_NUISANCES, Objective, Slice, Target

BATCH = 1024
FEWER = 5 / 16
"""The factor on the starts with very many fitted parameters or none. They still find a basin of 1 % of the prior."""
MANY_FITTED = 64
FULL_EVERY = 8
"""Among nuisances, one start in so many is optimised in all parameters."""
ENOUGH_STARTS = 5
MAX_FACTOR = 8
ALLOWANCE = 1000
"""The evaluations for each start asked for. Where runs are cheaper, the rest goes into more starts."""


@dataclass(frozen=True)
class MultistartResult:
    """The ends of one batch of optimiser runs, and what they cost."""

    ends: BfgsState
    starts: Array
    """How many starts from the prior each end stands for."""
    full_starts: int
    evaluations: int


def distinct_maxima(objective: Objective, ends: BfgsState) -> tuple[Integers, int]:
    """Return for each run the index of the highest that ended at the same local maximum, and the evaluations."""
    leader = np.full(len(ends.position), -1)
    for row in np.argsort(-ends.log_density, kind="stable"):
        if leader[row] < 0:
            rest = np.flatnonzero(leader < 0)
            offset = ends.position[rest] - ends.position[row]
            precision = np.linalg.pinv(ends.inverse_hessian[row], rcond=1e-14, hermitian=True)
            close = np.abs(((offset @ precision) * offset).sum(axis=1)) < 9
            leader[rest[close & (ends.log_density[rest] > ends.log_density[row] - 4)]] = leader[row] = row
    # A hill–valley test at the midpoint, since BFGS may overrate the width of the leader's mode.
    valley = objective.log_density((ends.position + ends.position[leader]) / 2) < ends.log_density - 0.5
    return np.where(valley, np.arange(len(leader)), leader), len(leader)


@dataclass(frozen=True)
class MultistartBatch:
    """One worker's task: `count` starts from the prior, and half as many beside the known modes."""

    count: int
    seed: Seed
    held: Array | None = None
    """A point with the values at which the nuisances are held, or None if they are free."""

    def run(
        self, target: Target, groups: list[Group], iterations: int, modes: KnownModes | None = None
    ) -> MultistartResult:
        """Run BFGS for at most so many `iterations` from each start, given the `groups` so far, and return the ends."""
        centres = np.array([group.mean for group in major_groups(groups)])
        if self.held is None:
            return self._maximise_in_all(target, centres, iterations, modes)
        return self._maximise_in_fitted(target, centres, iterations, modes, self.held)

    def _maximise_in_all(
        self, target: Target, centres: Array, iterations: int, modes: KnownModes | None
    ) -> MultistartResult:
        drawn, drawing = from_prior(target, self.count, self.seed.child("prior"))
        free = np.ones(target.dimension, bool)
        placed = beside_modes(target, centres, (self.count + 1) // 2, free, self.seed.child("guided"))
        values = target.log_density(placed)
        possible = values > -np.inf
        position = np.vstack([drawn.position, placed[possible]])
        value = np.r_[drawn.log_density, values[possible]]
        ends = maximise_with_restarts(target, position, value, iterations, modes)
        starts = 1.0 * (np.arange(len(value)) < len(drawn))
        return MultistartResult(ends, starts, len(drawn), drawing + len(placed) + ends.evaluations)

    def _maximise_in_fitted(
        self, target: Target, centres: Array, iterations: int, modes: KnownModes | None, held: Array
    ) -> MultistartResult:
        fitted, part = ~target.nuisance, Slice(target, held)
        drawn = target.draw_from_prior(self.count, self.seed.child("prior").generator())
        placed = beside_modes(target, centres, (self.count + 1) // 2, fitted, self.seed.child("guided"))
        position = np.vstack([drawn, placed])[:, fitted]
        value = part.log_density(position)
        # Where the likelihood is mostly zero, only the full search tries until it has enough starts.
        if (possible := value > -np.inf)[: self.count].mean() < 0.5:
            result = self._maximise_in_all(target, centres, iterations, modes)
            return replace(result, evaluations=result.evaluations + len(value))
        maxima = local_maximise(part, position[possible], value[possible], iterations)
        leader, checks = distinct_maxima(part, maxima)
        rows = np.unique(leader)
        starts = np.bincount(leader, np.flatnonzero(possible) < self.count)[rows]
        points = part.whole(maxima.position[rows])
        ends = maximise_with_restarts(target, points, maxima.log_density[rows], iterations, modes)
        return MultistartResult(ends, starts, 0, len(value) + maxima.evaluations + checks + ends.evaluations)


@dataclass
class Multistart:
    """The count of the starts made so far, which decides whether more are needed."""

    started: int = 0
    evaluations: int = 0
    found_major: bool = False

    @staticmethod
    def wanted(target: Target, settings: PrerunSettings) -> int:
        """Return the number of starts from the prior that the settings ask for on this target."""
        if settings.single_mode:
            return 0
        few = not 0 < (~target.nuisance).sum() <= MANY_FITTED
        return ceil(settings.scouts * (FEWER if few else 1))

    def batches(
        self, target: Target, groups: list[Group], settings: PrerunSettings, seed: Seed
    ) -> list[MultistartBatch]:
        """Return the tasks of the next round of starts, and count those as made."""
        count = min(self.wanted(target, settings), BATCH)
        block = int(np.clip(4096 // target.dimension, 16, 128))
        self.started, self.found_major = self.started + count, False
        full = -(-count // FULL_EVERY) if target.holds_nuisances and settings.ascent else count
        batches = [MultistartBatch(b.stop - b.start, seed.child(b.start)) for b in slices(full, block)]
        # The nuisances are held in turn at their priors' medians, in the heaviest mode, and at two random draws.
        heaviest, rng = groups[int(relative_log_masses(groups).argmax())], seed.child("held").generator()
        for index, rows in enumerate(slices(count - full, -(-(count - full) // 4) or 1)):
            held = [target.centre, heaviest.mean, *target.draw_from_prior(2, rng)][index]
            batches.append(MultistartBatch(rows.stop - rows.start, seed.child("fitted", index), held))
        return batches

    def needed(self, target: Target, groups: list[Group], settings: PrerunSettings) -> bool:
        """Return whether to make more starts: too few were made, they are cheap, or a heavy mode is new or
        rarely hit.
        """
        wanted = self.wanted(target, settings)
        rare = any(group.starts < ENOUGH_STARTS for group in major_groups(groups))
        cheap = self.evaluations < ALLOWANCE * wanted and target.nuisance.sum() < MIN_NUISANCES
        cheap = cheap and not settings.max_evaluations
        return self.started < wanted * (MAX_FACTOR if rare or self.found_major or cheap else 1)
