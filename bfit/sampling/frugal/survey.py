"""The search for modes under a budget: which starts it makes, and in which coordinates."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bfit.arrays import Array
from bfit.sampling.budget import STARTS, holds_nuisances
from bfit.sampling.frugal.calls import Budget, SpentError
from bfit.sampling.frugal.climb import Climb, inside
from bfit.sampling.frugal.search import Search
from bfit.sampling.frugal.summit import unit_steps
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import Coordinates, Target
from bfit.stats.distributions import Uniform

PILOTS = 4
WAVE = 32
SINGLE_MODE_STARTS = 32
TIGHT = 0.25
"""A parameter is well measured if, with the others fixed, it is known to this fraction of its prior's width."""
NEGLIGIBLE_IF_HELD = -200.0
"""With the nuisances held, a mode that needs them to move seems far lighter than it is."""


class CostlyError(Exception):
    """The starts that are needed would take about so many `calls`."""

    def __init__(self, starts: int, calls: float) -> None:
        self.starts, self.calls = starts, calls


class Section:
    """A target with its nuisance parameters held at the medians of their priors."""

    def __init__(self, whole: Target) -> None:
        self._whole, self._free = whole, ~whole.nuisance
        self.dimension, self.bounds = int(self._free.sum()), whole.bounds[:, self._free]

    def filled(self, u: Array) -> Array:
        points = np.zeros((len(u), self._whole.dimension))
        points[:, self._free] = u
        return points

    def draw_from_prior(self, n: int, rng: np.random.Generator) -> Array:
        return self._whole.draw_from_prior(n, rng)[:, self._free]

    def log_density(self, u: Array) -> Array:
        return self._whole.log_density(self.filled(u))


@dataclass(frozen=True)
class Survey:
    target: Target
    search: Search
    held_starts: int
    """Those of the search's starts that were made with the nuisances held."""


def _coordinates(climbed: Target, top: Climb, space: str, budget: Budget) -> Coordinates:
    """Well-measured parameters stay linear, but for a summit on an edge, which the probit map makes nearly Gaussian."""
    linear, phases = np.full(climbed.dimension, space == "original"), climbed.periodic
    if space == "auto":
        guess = np.diag(1 / np.linalg.norm(np.linalg.inv(top.root), axis=0))
        ((steps, _),) = budget.together(climbed, [unit_steps(top.end, top.height, guess)])
        clear = np.abs(climbed.bounds - top.end).min(axis=0) > np.diag(steps)
        linear = climbed.linear & (np.diag(steps) < TIGHT) & (clear | phases)
    # A phase's range is turned until the summit is in its middle.
    turn = np.zeros(climbed.dimension)
    turn[phases] = climbed.parameters(top.end[None])[0, phases] - climbed.prior.bounds[phases].mean(axis=1)
    return replace(Coordinates.plain(linear), turn=turn)


def _carried_over(past: Climb, old: Target, new: Target) -> Climb:
    """The same trail in other coordinates, without a call."""
    before, after = (replace(t, log_likelihood=lambda x: np.zeros(len(x))) for t in (old, new))
    same = (old.linear == new.linear) & ~old.periodic
    trail = inside(np.where(same, past.trail, new.coordinates(old.parameters(past.trail))), new.bounds)
    heights = past.heights - before.log_density(past.trail) + after.log_density(trail)
    return replace(past, trail=trail, heights=heights)


def _begin(target: Target, space: str, budget: Budget, seed: Seed) -> tuple[Target, Search]:
    """Flat priors are first climbed as they are, since the probit map bends thin ridges."""
    climbed = target.with_linear(np.array([isinstance(p.shape, Uniform) for p in target.prior.priors]))
    climbs = Search(climbed, budget, seed.child("pilots")).climb_from_prior(PILOTS)
    target = target.in_coordinates(_coordinates(climbed, max(climbs, key=lambda c: c.height), space, budget))
    search = Search(target, budget, seed)
    if (target.linear != climbed.linear).any() or target.periodic.any():
        moved = [_carried_over(past, climbed, target) for past in climbs]
        climbs = budget.together(target, [search.continued(past, past.root) for past in moved])
    search.record(climbs)
    return target, search


def _scout(
    search: Search, needed: int, wanted: int, spare: int, cost: float, report: Callable[[Search], None]
) -> None:
    """Make `needed` starts, and go on towards `wanted` until `spare` calls are spent. One takes about `cost`."""
    budget = search.budget
    while search.starts < wanted and not search.is_full:
        # Small waves at first, so that the later ones find trails.
        count = min(
            WAVE, max(search.starts, PILOTS), (needed if search.starts < needed else wanted) - search.starts
        )
        total, before = budget.spent + cost * (needed - search.starts), budget.spent
        if search.starts >= needed:
            count = min(count, int((spare - budget.spent) / cost))
        elif total > (1.25 if search.starts > WAVE else 10) * budget.limit:
            raise CostlyError(search.starts, total)
        if count < 1:
            return
        try:
            search.scout(count)
        except SpentError:
            # Even past the needed starts: the wave that was cut may have found a mode.
            raise CostlyError(search.starts, max(total, 1.2 * budget.limit)) from None
        cost = (budget.spent - before) / count
        report(search)


def _can_be_held(target: Target, search: Search) -> bool:
    """Not if the likelihood is zero there."""
    held = np.where(target.nuisance, 0, search.best.centre)
    return bool(search.budget.log_density(target, held[None])[0] > -np.inf)


def _scout_section(
    target: Target, search: Search, wanted: int, spare: int, report: Callable[[Search], None]
) -> int:
    """Scouts in the fitted parameters alone. Each of their summits starts one climb in all. Returns their number."""
    section, budget = Section(target), search.budget
    held = Search(section, budget, search.seed.child("held"), NEGLIGIBLE_IF_HELD)
    _scout(held, STARTS, wanted, spare, 1.0, report)
    ends = [
        Climb(section.filled(s.centre[None]), np.array([s.height]), search.best.root, True)
        for s in held.summits
    ]
    climbs = budget.together(target, [search.continued(end, end.root) for end in ends])
    search.record(climbs, held.arrivals)
    search.starts += held.starts - sum(held.arrivals)
    return held.starts


def survey(
    target: Target,
    settings: PrerunSettings,
    budget: Budget,
    spare: int,
    seed: Seed,
    report: Callable[[Search], None],
) -> Survey:
    """Past the starts that it needs, the search goes on until `spare` calls are spent."""
    needed, wanted = (
        (1, SINGLE_MODE_STARTS) if settings.single_mode else (STARTS, max(STARTS, settings.scouts))
    )
    held = 0
    try:
        target, search = _begin(target, settings.space, budget, seed)
        cost = budget.spent / search.starts
        if holds_nuisances(target) and not settings.single_mode and _can_be_held(target, search):
            held = _scout_section(target, search, wanted, budget.spent + spare // 4, report)
    except SpentError:
        raise CostlyError(0, 3 * budget.limit) from None
    _scout(search, needed, wanted + held, spare, cost, report)
    return Survey(target, search, held)
