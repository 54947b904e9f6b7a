"""Climbs from the prior, each of which stops as soon as it is clear which known summit it is bound for."""

from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.sampling.frugal.calls import Asking, Budget, Landscape
from bfit.sampling.frugal.climb import Climb, climb, inside
from bfit.sampling.frugal.summit import Summit, measure, unit_steps
from bfit.sampling.frugal.trails import Trails
from bfit.sampling.groups import NEGLIGIBLE
from bfit.sampling.seeds import Seed

RESTARTS = 8
MAX_SUMMITS = 64


@dataclass
class Search:
    """The summits found so far, in the coordinates of `target`, and the climbs that led to them."""

    target: Landscape
    budget: Budget
    seed: Seed
    negligible: float = NEGLIGIBLE
    """The log mass, relative to the heaviest summit, below which one is passed over."""
    summits: list[Summit] = field(default_factory=list)
    climbs: list[list[Climb]] = field(default_factory=list)
    arrivals: list[int] = field(default_factory=list)
    """For each summit, the starts from the prior that led to it."""
    starts: int = 0
    waves: int = 0
    unsettled: int = 0
    trails: Trails = field(init=False)

    def __post_init__(self) -> None:
        self.trails = Trails(self.target.dimension)

    @property
    def best(self) -> Summit:
        return max(self.summits, key=lambda summit: summit.log_mass)

    @property
    def is_full(self) -> bool:
        return len(self.summits) > MAX_SUMMITS

    def scout(self, count: int) -> None:
        self.record(self.climb_from_prior(count))

    def _arrived(self, u: Array, value: float, root: Array) -> bool:
        explained = any(summit.explains(u, value) for summit in self.summits)
        return explained or self.trails.home(u, value, root) is not None

    def climb_from_prior(self, count: int) -> list[Climb]:
        self.waves += 1
        root = self.best.root if self.summits else None
        starts = zip(*self._draw(count), strict=True)
        works = [climb(u, value, self.target.bounds, root, self._arrived) for u, value in starts]
        return self.budget.together(self.target, works)

    def _draw(self, count: int) -> tuple[Array, Array]:
        """Points from the prior at which the likelihood is not zero. If they are rare, the first few do."""
        rng, first = self.seed.child(self.waves).generator(), self.budget.spent
        points, values, size = np.empty((0, self.target.dimension)), np.empty(0), count
        while len(values) < count and (
            self.summits or not len(values) or self.budget.left > self.budget.spent
        ):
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

    def continued(self, past: Climb, root: Array) -> Asking[Climb]:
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
            before, end = end.height, (yield from self.continued(end, summit.root if summit else steps))
            if end.height < before + 0.1:
                return end, summit
        return replace(end, settled=False), (yield from measure(end.end, end.height, end.root))

    def _home(self, end: Climb) -> int | None:
        home = next((k for k, summit in enumerate(self.summits) if summit.is_end_of(end)), None)
        return self.trails.home(end.end, end.height, end.root) if home is None else home

    def record(self, climbs: list[Climb], starts: list[int] | None = None) -> None:
        """Credit each climb, or the `starts` that it stands for, to its summit, which is measured if it is new."""
        starts = starts or [1] * len(climbs)
        for first, count in sorted(zip(climbs, starts, strict=True), key=lambda pair: -pair[0].height):
            ((end, summit),) = self.budget.together(self.target, [self._follow(first)])
            if summit and self._home(end) is None and not self.is_full:
                self.summits.append(summit)
                self.climbs.append([])
                self.arrivals.append(0)
                self.unsettled += not end.settled and end.height > self.best.height - 5
            if (home := self._home(end)) is not None:
                self.climbs[home].append(end)
                self.arrivals[home] += count
                self.trails.add(end, home)
        self.starts += sum(starts)

    def _may_matter(self, height: float, steps: Array) -> bool:
        """Widths along skew directions understate the volume, so each counts for more."""
        log_mass = height + min(np.linalg.slogdet(steps)[1] + len(steps), 0)
        return not self.summits or bool(log_mass > self.best.log_mass + self.negligible)
