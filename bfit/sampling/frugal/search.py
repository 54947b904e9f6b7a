"""Find the modes with few calls: a few full climbs, then scouts that stop as soon as a known mode explains them."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.sampling.frugal.calls import Budget, SpentError
from bfit.sampling.frugal.climb import Climb, climb, inside
from bfit.sampling.frugal.summit import Summit, measure, unit_steps
from bfit.sampling.groups import NEGLIGIBLE
from bfit.sampling.seeds import Seed
from bfit.sampling.target import Target
from bfit.stats.distributions import Uniform

PILOTS = 4
WAVE = 32
TIGHT = 0.25
"""A parameter is well measured if, with the others fixed, it is known to this fraction of its prior's width."""
MAX_SUMMITS = 64


@dataclass
class Search:
    """The summits found so far, in the coordinates of `target`, and the climbs that led to them."""

    target: Target
    budget: Budget
    seed: Seed
    summits: list[Summit] = field(default_factory=list)
    arrivals: list[int] = field(default_factory=list)
    climbs: list[Climb] = field(default_factory=list)
    starts: int = 0
    waves: int = 0
    unsettled: int = 0

    @property
    def best(self) -> Summit:
        return max(self.summits, key=lambda summit: summit.log_mass)

    def begin(self, space: str, pilots: int) -> None:
        """Flat priors are climbed as they are, since the probit map bends thin ridges."""
        flat = np.array([isinstance(prior.shape, Uniform) for prior in self.target.prior.priors])
        climbed = self.target = self.target.with_linear(flat)
        climbs = self._climb(pilots, None)
        linear = np.full(len(flat), space == "original")
        if space == "auto":
            linear = flat & self._well_measured(max(climbs, key=lambda c: c.height))
        self.target = climbed.with_linear(linear)
        if (self.target.linear != climbed.linear).any():
            climbs = self._carried_over(climbs, climbed)
        self._record(climbs)

    def scout(self, count: int) -> None:
        self._record(self._climb(count, self.best.root))

    def _arrived(self, u: Array, value: float) -> bool:
        return any(summit.explains(u, value) for summit in self.summits)

    def _climb(self, count: int, root: Array | None) -> list[Climb]:
        self.waves += 1
        starts = zip(*self._draw(count), strict=True)
        works = [climb(u, value, self.target.bounds, root, self._arrived) for u, value in starts]
        return self.budget.together(self.target, works)

    def _draw(self, count: int) -> tuple[Array, Array]:
        """Points from the prior at which the likelihood is not zero."""
        rng, first = self.seed.child(self.waves).generator(), self.budget.spent
        points, values, size = np.empty((0, self.target.dimension)), np.empty(0), count
        while len(values) < count:
            if not (self.summits or len(values)) and self.budget.left < 2 * size:
                raise InputError(
                    f"the likelihood is zero at all of {self.budget.spent:,} draws from the prior; "
                    "narrow the priors to where it is not"
                )
            draws = inside(self.target.draw_from_prior(size, rng), self.target.bounds)
            found = self.budget.log_density(self.target, draws)
            points, values = np.vstack([points, draws[found > -np.inf]]), np.r_[values, found[found > -np.inf]]
            size = max(count - len(values), (self.budget.spent - first) // 8)
        return points[:count], values[:count]

    def _well_measured(self, top: Climb) -> Array:
        """A summit on an edge is not: there the probit map makes it nearly Gaussian."""
        guess = np.diag(1 / np.linalg.norm(np.linalg.inv(top.root), axis=0))
        ((steps, _),) = self.budget.together(self.target, [unit_steps(top.end, top.height, guess)])
        widths = np.diag(steps)
        return (widths < TIGHT) & (np.abs(self.target.bounds - top.end).min(axis=0) > widths)

    def _carried_over(self, climbs: list[Climb], old: Target) -> list[Climb]:
        """The same trails in the new coordinates, and on from their ends, as the summits have moved."""
        priors = copy(old), copy(self.target)
        for prior in priors:
            prior.log_likelihood = lambda points: np.zeros(len(points))
        same = old.linear == self.target.linear
        moved, works = [], []
        for past in climbs:
            trail = np.where(same, past.trail, self.target.coordinates(old.parameters(past.trail)))
            heights = past.heights - priors[0].log_density(past.trail) + priors[1].log_density(trail)
            moved.append(replace(past, trail=trail, heights=heights))
            works.append(climb(trail[-1], heights[-1], self.target.bounds, past.root))
        return [
            replace(new, trail=np.vstack([a.trail, new.trail[1:]]), heights=np.r_[a.heights, new.heights[1:]])
            for a, new in zip(moved, self.budget.together(self.target, works), strict=True)
        ]

    def _record(self, climbs: list[Climb]) -> None:
        """Credit each climb to its summit, and measure the summits that are new and may matter."""
        for end in sorted(climbs, key=lambda c: -c.height):
            home = next((k for k, summit in enumerate(self.summits) if summit.is_end_of(end)), None)
            if home is not None:
                self.arrivals[home] += 1
            elif not self.summits or (len(self.summits) <= MAX_SUMMITS and self._may_matter(end)):
                self.summits += self.budget.together(self.target, [measure(end)])
                self.arrivals.append(1)
                self.unsettled += not end.settled and end.height > self.best.height - 5
        self.climbs += climbs
        self.starts += len(climbs)

    def _may_matter(self, end: Climb) -> bool:
        """Judged by the widths along the climb's own directions, unless even the prior's would be too small."""
        least = self.best.log_mass + NEGLIGIBLE
        if end.height < least:
            return False
        ((steps, _),) = self.budget.together(self.target, [unit_steps(end.end, end.height, end.root)])
        return bool(end.height + np.linalg.slogdet(steps)[1] + len(steps) / 2 > least)


def search(
    state: Search, space: str, needed: int, wanted: int, spare: int, report: Callable[[Search], None]
) -> int | None:
    """Make `needed` starts, and go on towards `wanted` while they have cost less than `spare` calls.

    If the budget is too small for those that are needed, stop early and return the calls that they would take.
    """
    budget = state.budget
    try:
        state.begin(space, PILOTS)
        opening, cost = budget.spent, 0.0
        while state.starts < wanted:
            report(state)
            count = min(WAVE, (needed if state.starts < needed else wanted) - state.starts)
            if state.starts < needed:
                if (total := budget.spent + cost * (needed - state.starts)) > 1.25 * budget.limit:
                    return int(total)
            else:
                count = min(count, int((spare - budget.spent) / (cost or opening / PILOTS)))
            if count < 1 or len(state.summits) > MAX_SUMMITS:
                break
            state.scout(count)
            cost = (budget.spent - opening) / (state.starts - PILOTS)
    except SpentError:
        if state.starts < needed:
            return budget.limit * min(max(needed // max(state.starts, 1), 2), 4)
    return None
