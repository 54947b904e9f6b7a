"""Find the modes with few calls: a few full climbs, then scouts that stop as soon as a known mode explains them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.sampling.frugal.calls import Asking, Budget, SpentError
from bfit.sampling.frugal.climb import Climb, climb, inside
from bfit.sampling.frugal.summit import Summit, measure, unit_steps
from bfit.sampling.frugal.trails import Trails
from bfit.sampling.groups import NEGLIGIBLE
from bfit.sampling.seeds import Seed
from bfit.sampling.target import Coordinates, Target
from bfit.stats.distributions import Uniform

PILOTS = 4
WAVE = 32
RESTARTS = 8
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
    climbs: list[list[Climb]] = field(default_factory=list)
    starts: int = 0
    waves: int = 0
    unsettled: int = 0
    trails: Trails = field(init=False)

    def __post_init__(self) -> None:
        self.trails = Trails(self.target.dimension)

    @property
    def best(self) -> Summit:
        return max(self.summits, key=lambda summit: summit.log_mass)

    def begin(self, space: str) -> None:
        """Flat priors are climbed as they are, since the probit map bends thin ridges."""
        flat = np.array([isinstance(prior.shape, Uniform) for prior in self.target.prior.priors])
        climbed = self.target = self.target.with_linear(flat)
        climbs = self._climb(PILOTS, None)
        top = max(climbs, key=lambda c: c.height)
        linear = (
            flat & self._well_measured(top) if space == "auto" else np.full(len(flat), space == "original")
        )
        # A phase's range is turned until the summit is in its middle.
        turn, phases = np.zeros(len(flat)), climbed.periodic
        turn[phases] = climbed.parameters(top.end[None])[0, phases] - climbed.prior.bounds[phases].mean(
            axis=1
        )
        if (linear != flat).any() or phases.any():
            self.target = climbed.in_coordinates(replace(Coordinates.plain(linear), turn=turn))
            climbs = self._carried_over(climbs, climbed)
        self._record(climbs)

    def scout(self, count: int) -> None:
        self._record(self._climb(count, self.best.root))

    def _arrived(self, u: Array, value: float, root: Array) -> bool:
        explained = any(summit.explains(u, value) for summit in self.summits)
        return explained or self.trails.home(u, value, root) is not None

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
            points, values = (
                np.vstack([points, draws[found > -np.inf]]),
                np.r_[values, found[found > -np.inf]],
            )
            size = max(count - len(values), (self.budget.spent - first) // 8)
        return points[:count], values[:count]

    def _well_measured(self, top: Climb) -> Array:
        """A summit on an edge is not: there the probit map makes it nearly Gaussian."""
        guess = np.diag(1 / np.linalg.norm(np.linalg.inv(top.root), axis=0))
        ((steps, _),) = self.budget.together(self.target, [unit_steps(top.end, top.height, guess)])
        widths = np.diag(steps)
        clear = np.abs(self.target.bounds - top.end).min(axis=0) > widths
        return (widths < TIGHT) & (clear | self.target.periodic)

    def _carried_over(self, climbs: list[Climb], old: Target) -> list[Climb]:
        """The same trails in the new coordinates, and on from their ends, as the summits have moved."""
        before, after = (replace(t, log_likelihood=lambda x: np.zeros(len(x))) for t in (old, self.target))
        same = (old.linear == self.target.linear) & ~old.periodic
        moved = []
        for past in climbs:
            trail = np.where(same, past.trail, self.target.coordinates(old.parameters(past.trail)))
            trail = inside(trail, self.target.bounds)
            heights = past.heights - before.log_density(past.trail) + after.log_density(trail)
            moved.append(replace(past, trail=trail, heights=heights))
        return self.budget.together(self.target, [self._continued(past, past.root) for past in moved])

    def _continued(self, past: Climb, root: Array) -> Asking[Climb]:
        new = yield from climb(past.end, past.height, self.target.bounds, root, self._arrived)
        trail, heights = np.vstack([past.trail, new.trail[1:]]), np.r_[past.heights, new.heights[1:]]
        return replace(new, trail=trail, heights=heights)

    def _follow(self, end: Climb) -> Asking[tuple[Climb, Summit | None]]:
        """Measure what seems a new summit, and climb on with that knowledge: it may be a rest in a narrow valley."""
        for _ in range(RESTARTS):
            if self._home(end) is not None:
                return end, None
            steps, _ = yield from unit_steps(end.end, end.height, end.root)
            summit = None
            if self._may_matter(end.height, steps):
                summit = yield from measure(end.end, end.height, steps)
            before, end = end.height, (yield from self._continued(end, summit.root if summit else steps))
            if end.height < before + 0.1:
                return end, summit
        return replace(end, settled=False), (yield from measure(end.end, end.height, end.root))

    def _home(self, end: Climb) -> int | None:
        home = next((k for k, summit in enumerate(self.summits) if summit.is_end_of(end)), None)
        return self.trails.home(end.end, end.height, end.root) if home is None else home

    def _record(self, climbs: list[Climb]) -> None:
        """Credit each climb to its summit, and measure the summits that are new and may matter."""
        for end in sorted(climbs, key=lambda c: -c.height):
            ((end, summit),) = self.budget.together(self.target, [self._follow(end)])
            if summit and self._home(end) is None and len(self.summits) <= MAX_SUMMITS:
                self.summits.append(summit)
                self.climbs.append([])
                self.unsettled += not end.settled and end.height > self.best.height - 5
            if (home := self._home(end)) is not None:
                self.climbs[home].append(end)
                self.trails.add(end, home)
        self.starts += len(climbs)

    def _may_matter(self, height: float, steps: Array) -> bool:
        """Widths along skew directions understate the volume, so each counts for more."""
        log_mass = height + min(np.linalg.slogdet(steps)[1] + len(steps), 0)
        return not self.summits or bool(log_mass > self.best.log_mass + NEGLIGIBLE)


def search(
    state: Search, space: str, needed: int, wanted: int, spare: int, report: Callable[[Search], None]
) -> int | None:
    """Make `needed` starts, and go on towards `wanted` while they have cost less than `spare` calls.

    If the budget is too small for those that are needed, stop early and return the calls that they would take.
    """
    budget = state.budget
    try:
        state.begin(space)
        cost = budget.spent / PILOTS
        while state.starts < wanted and len(state.summits) <= MAX_SUMMITS:
            report(state)
            # Small waves at first, so that the later ones find trails.
            count = min(WAVE, state.starts, (needed if state.starts < needed else wanted) - state.starts)
            if state.starts >= needed:
                count = min(count, int((spare - budget.spent) / cost))
            elif (
                state.starts > WAVE
                and (total := budget.spent + cost * (needed - state.starts)) > 1.25 * budget.limit
            ):
                return int(total)
            if count < 1:
                break
            before = budget.spent
            state.scout(count)
            cost = (budget.spent - before) / count
    except SpentError:
        # Even past the needed starts: the wave that was cut may have found a mode.
        return int(budget.limit * (max(needed / state.starts, 1.2) if state.starts else 3))
    return None
