"""Multistart optimisation: runs from the prior and from beside the known modes, in waves, until enough are made.

Where there are nuisance parameters, most runs move in the fitted ones alone, and only their distinct maxima are
then optimised in all. A few move in all parameters from the start, for modes that the nuisances make.
"""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from bfit.arrays import Array, slices
from bfit.sampling.chains import from_prior
from bfit.sampling.context import Seed
from bfit.sampling.modes.maxima import DIP, RESTARTS, LocalMaximum, Maxima, modes_of
from bfit.sampling.optimiser.newton import ENOUGH, Ends, climb_together, maximise
from bfit.sampling.settings import FEW_PARAMETERS, PrerunSettings
from bfit.sampling.target import MIN_NUISANCES, Target

PILOTS = 4
"""The first starts, which have no known mode to guide them."""
WAVE, HOLDS, MAX_FACTOR = 1024, 4, 8
"""The most starts between two looks at the maxima; their settings of the nuisances; the most for each one asked for."""
FEWER, MANY_FITTED, MANY_AMONG_NUISANCES = 5 / 16, 64, 12
"""The factor on the starts with more fitted parameters than this, or none. They still find a basin of 1 %."""
FULL_EVERY = 8
"""Among nuisances, one start in so many is optimised in all parameters."""
MAX_RELEASED = 16
"""Of the distinct maxima at one setting of the nuisances. Starts that led to lower ones do not count."""
ENOUGH_STARTS = 5
"""A heavy mode that fewer starts reached shows that others like it may have been missed."""
CHEAP, AFFORDABLE = 400, 2000
"""The evaluations for each start asked for, up to which more starts are made: in any case, and in doubt."""
ROUGHLY = 0.1
"""The gain at which a run stops if another follows it, or if Gauss-Newton leads it. BFGS alone would stop too soon."""
SHARED_STEPS = 8
"""The first steps of the runs among many nuisances, which share the curvature of the heaviest maximum."""
GUIDES = 16
"""A run stops on arriving at one of so many known maxima."""
MIRRORED = 0.25
"""The share of the starts beside a mode that flip signs, as the solutions of a quadratic observable do."""


def beside_modes(target: Target, centres: Array, count: int, free: Array, rng: np.random.Generator) -> Array:
    """Return starts (count, d) at the `centres` of known modes, with some `free` coordinates redrawn or mirrored.

    Modes often differ in a few coordinates only. In many dimensions, a narrow one that no draw from the prior
    comes near is then still found from here.
    """
    k, bases = int(free.sum()), centres[rng.integers(len(centres), size=count)]
    changed = np.zeros(bases.shape, dtype=bool)
    changed[:, free] = rng.permuted(np.arange(k) < (k + 1) ** rng.random((count, 1)) // 1, axis=1)
    mirrored = rng.random((count, 1)) < MIRRORED
    replacements = np.where(mirrored, 2 * target.centre - bases, target.draw_from_prior(count, rng))
    return np.where(changed, replacements, bases)


def _guided(target: Target, starts: Array, known: list[LocalMaximum]) -> Ends:
    """Runs with the first known maximum's curvature. After a steep stretch BFGS may stall, so they are restarted."""

    def arrived(points: Array, values: Array) -> Array:
        return np.any([maximum.explains(points, values) for maximum in known], axis=0)

    enough = ROUGHLY if target.least_squares else ENOUGH
    if target.least_squares and target.dimension > FEW_PARAMETERS:
        starts = climb_together(target, starts, known[0].root, arrived, SHARED_STEPS)
    ends = maximise(target, starts, known[0].root, arrived=arrived, enough=enough)
    rows = np.arange(len(starts))
    for _ in range(RESTARTS):
        if not len(rows := rows[~arrived(ends.position[rows], ends.log_density[rows])]):
            break
        more = maximise(target, ends.position[rows], known[0].root, arrived=arrived, enough=enough)
        gained = more.log_density > ends.log_density[rows] + DIP
        rows = rows[gained]
        for name, column in vars(more).items():
            getattr(ends, name)[rows] = column[gained]
    return ends


def distinct(target: Target, ends: Ends, most: int) -> tuple[Array, Array]:
    """Return the rows of the `most` highest distinct maxima among `ends`, and each run's index among those or −1."""
    pending = np.argsort(-ends.log_density, kind="stable")
    rows, owner = list[int](), np.full(len(pending), -1)
    while len(pending) and len(rows) < most:
        maximum = LocalMaximum.at(ends, row := pending[0])
        same = maximum.claims(target, ends.position[pending], ends.log_density[pending])
        owner[pending[same]], pending = len(rows), pending[~same]
        rows.append(row)
    return np.array(rows, dtype=int), owner


@dataclass(frozen=True)
class Scouts:
    """One worker's task: `count` starts from the prior, and so many `beside` the `known` maxima."""

    count: int
    beside: int
    known: list[LocalMaximum]
    seed: Seed
    held: Array | None = None
    """A point with the values at which the nuisances are held, or None if they are free."""


def run_scouts(target: Target, scouts: Scouts) -> tuple[Ends, Array, bool]:
    """Return the ends of a task's runs, how many starts from the prior each stands for, and whether all were free."""
    rng, known, count = scouts.seed.generator(), scouts.known, scouts.count
    centres, fitted = np.array([maximum.position for maximum in known]), ~target.nuisance
    if scouts.held is not None:
        drawn = target.draw_from_prior(count, rng), beside_modes(target, centres, scouts.beside, fitted, rng)
        starts = np.where(fitted, np.vstack(drawn), scouts.held)
        ends = maximise(target, starts, free=fitted, enough=ROUGHLY)
        # Where the likelihood is mostly zero, only the runs in all parameters try until they have enough starts.
        if (possible := ends.log_density > -np.inf)[:count].mean() >= 0.5:
            rows, owner = distinct(target, ends := ends.take(possible), MAX_RELEASED)
            arrived = (np.flatnonzero(possible) < count) & ends.converged
            counts = np.bincount(owner + 1, arrived, len(rows) + 1)[1:]
            return _guided(target, ends.position[rows], known), counts, False
    starts = from_prior(target, count, scouts.seed.child("prior"))[0]
    if not known:
        return maximise(target, starts), np.ones(len(starts)), True
    beside = beside_modes(target, centres, scouts.beside, np.ones(target.dimension, dtype=bool), rng)
    from_it = 1.0 * (np.arange(len(starts) + len(beside)) < len(starts))
    return _guided(target, np.vstack([starts, beside]), known), from_it, True


@dataclass
class Multistart:
    """The maxima so far, and the count of the starts, which decides whether more are needed."""

    maxima: Maxima = field(default_factory=Maxima)
    started: int = 0
    full_starts: float = 0
    """Those of `maxima.reached` that moved in the nuisance parameters too."""
    heavy_modes: int = 0
    in_doubt: bool = False
    """Whether a heavy mode was new in the last wave, or has been reached only rarely."""

    @staticmethod
    def wanted(target: Target, settings: PrerunSettings) -> int:
        """Return the number of starts from the prior that the settings ask for on this target, beyond the first."""
        many = MANY_AMONG_NUISANCES if target.holds_nuisances else MANY_FITTED
        few = not 0 < (~target.nuisance).sum() <= many
        return 0 if settings.single_mode else ceil(settings.scouts * (FEWER if few else 1))

    def next_wave(self, target: Target, settings: PrerunSettings, evaluations: int) -> int:
        """Return the size of the next wave, or 0. More are made if they are cheap, or a heavy mode is new or rare."""
        first = max(settings.chains if target.dimension <= FEW_PARAMETERS else 0, PILOTS)
        if self.started < first:
            return first - self.started if self.started else PILOTS
        wanted = self.wanted(target, settings)
        cheap = evaluations < CHEAP * wanted and target.nuisance.sum() < MIN_NUISANCES
        doubt = self.in_doubt and evaluations < AFFORDABLE * wanted
        goal = first + wanted * (MAX_FACTOR if doubt or cheap else 1)
        return min(wanted, WAVE) if self.started < goal else 0

    def tasks(self, target: Target, count: int, beside: bool, seed: Seed) -> list[Scouts]:
        """Return the tasks of a wave of `count` starts, perhaps with half as many `beside` the known modes."""
        if not self.maxima.found:
            return [Scouts(count, 0, [], seed)]
        known, block = self.maxima.above(-np.inf)[:GUIDES], int(np.clip(8192 // target.dimension, 16, 512))
        full = -(-count // FULL_EVERY) if target.holds_nuisances else count
        # The nuisances are held in turn at their priors' medians, in the heaviest mode, and at two random draws.
        holds = [target.centre, known[0].position, *target.draw_from_prior(HOLDS - 2, seed.generator())]
        parts: list[tuple[slice, Array | None]] = [(rows, None) for rows in slices(full, block)]
        parts += zip(slices(count - full, -(-(count - full) // HOLDS) or 1), holds, strict=False)
        tasks = [Scouts(r.stop - r.start, 0, known, seed.child(k), held) for k, (r, held) in enumerate(parts)]
        return [replace(task, beside=beside * (task.count + 1) // 2) for task in tasks]


def record(target: Target, state: Multistart, count: int, results: list[tuple[Ends, Array, bool]]) -> None:
    """Add to the `state` the `results` of a wave of `count` starts."""
    ends, starts, full = zip(*results, strict=True)
    weights = np.concatenate(starts)
    reached = state.maxima.add(target, Ends.join(ends), weights)
    state.full_starts += weights @ (reached & np.repeat(full, list(map(len, starts))))
    state.started += count


def look_for_doubt(target: Target, state: Multistart) -> None:
    """Set `in_doubt` after a wave. The maxima of one ridge count together."""
    heavy = state.maxima.above()
    starts = np.bincount(modes_of(target, heavy), [maximum.starts + 1e-9 for maximum in heavy])
    starts, before = starts[starts > 0], state.heavy_modes
    state.heavy_modes = len(starts)
    state.in_doubt = bool(len(starts) > before or starts.min() < ENOUGH_STARTS)
