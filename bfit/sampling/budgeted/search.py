"""The search for modes under a budget: a multistart optimisation whose runs stop once their maximum is known."""

from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.sampling.budgeted.bfgs import (
    BfgsResult,
    LocalQuadratic,
    OptimiserPaths,
    fit_quadratic,
    inside,
    local_maximise,
    unit_steps,
)
from bfit.sampling.budgeted.budget import STARTS, Budget, BudgetSpentError, Requests
from bfit.sampling.context import Context, Seed
from bfit.sampling.groups import NEGLIGIBLE
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import Coordinates, Objective, Slice, Target
from bfit.stats.distributions import Uniform

RESTARTS = 8
MAX_MAXIMA = 64
PILOTS = 4
WAVE = 32
SINGLE_MODE_STARTS = 32
TIGHT = 0.25
"""A parameter is well measured if, with the others fixed, it is known to this fraction of its prior's width."""
NEGLIGIBLE_IF_HELD = -200.0
"""With the nuisances held, a mode that needs them to move seems far lighter than it is."""


class CostlySearchError(Exception):
    """The search ran out of budget after so many `starts`; all that it needs would take about so many `calls`."""

    def __init__(self, starts: int, calls: float) -> None:
        self.starts, self.calls = starts, calls


@dataclass
class BudgetedMultistart:
    """The local maxima found so far, in the coordinates of `target`, and the optimiser runs that led to each."""

    target: Objective
    budget: Budget
    seed: Seed
    negligible: float = NEGLIGIBLE
    """The log mass, relative to the heaviest maximum, below which one is passed over."""
    maxima: list[LocalQuadratic] = field(default_factory=list)
    runs: list[list[BfgsResult]] = field(default_factory=list)
    arrivals: list[int] = field(default_factory=list)
    """For each maximum, the number of starts from the prior that led to it."""
    starts: int = 0
    held_starts: int = 0
    """Those of the starts that were made with the nuisances held."""
    waves: int = 0
    unsettled: int = 0
    paths: OptimiserPaths = field(init=False)

    def __post_init__(self) -> None:
        self.paths = OptimiserPaths(self.target.dimension)

    @property
    def best(self) -> LocalQuadratic:
        """The local maximum with the largest mass."""
        return max(self.maxima, key=lambda maximum: maximum.log_mass)

    @property
    def is_full(self) -> bool:
        """Whether there are more local maxima than a budgeted fit can follow."""
        return len(self.maxima) > MAX_MAXIMA

    def run_starts(self, needed: int, wanted: int, spare: int, cost: float, context: Context) -> None:
        """Make `needed` starts, and go on towards `wanted` until `spare` calls are spent. One takes about `cost`."""
        budget = self.budget
        while self.starts < wanted and not self.is_full:
            # Small waves at first, so that the later ones meet earlier paths.
            goal = needed if self.starts < needed else wanted
            count = min(WAVE, max(self.starts, PILOTS), goal - self.starts)
            total, before = budget.spent + cost * (needed - self.starts), budget.spent
            if self.starts >= needed:
                count = min(count, int((spare - budget.spent) / cost))
            elif total > (1.25 if self.starts > WAVE else 10) * budget.limit:
                raise CostlySearchError(self.starts, total)
            if count < 1:
                return
            try:
                self.record(self.maximise_from_prior(count))
            except BudgetSpentError:
                # Even past the needed starts: the wave that was cut may have found a mode.
                raise CostlySearchError(self.starts, max(total, 1.2 * budget.limit)) from None
            cost = (budget.spent - before) / count
            text = f"{self.starts} starts, {len(self.maxima)} local maxima, {budget.spent:,} evaluations"
            context.tell("prerun", text)

    def _arrived(self, u: Array, value: float, root: Array) -> bool:
        explained = any(maximum.explains(u, value) for maximum in self.maxima)
        return explained or self.paths.destination(u, value, root) is not None

    def maximise_from_prior(self, count: int) -> list[BfgsResult]:
        """Return the runs of the optimiser from `count` draws from the prior, without recording them."""
        self.waves += 1
        root = self.best.root if self.maxima else None
        starts = zip(*self._draw(count), strict=True)
        works = [local_maximise(u, value, self.target.bounds, root, self._arrived) for u, value in starts]
        return self.budget.run_batched(self.target, works)

    def _draw(self, count: int) -> tuple[Array, Array]:
        """Points from the prior at which the likelihood is not zero. If they are rare, the first few do."""
        rng, first = self.seed.child(self.waves).generator(), self.budget.spent
        points, values, size = np.empty((0, self.target.dimension)), np.empty(0), count
        while len(values) < count and (
            self.maxima or not len(values) or self.budget.left > self.budget.spent
        ):
            if not (self.maxima or len(values)) and self.budget.left < 2 * size:
                raise InputError(
                    f"the likelihood is zero at all of {self.budget.spent:,} draws from the prior; "
                    "narrow the priors to where it is not"
                )
            draws = inside(self.target.draw_from_prior(size, rng), self.target.bounds)
            found = self.budget.log_density(self.target, draws)
            points = np.vstack([points, draws[found > -np.inf]])
            values = np.r_[values, found[found > -np.inf]]
            size = max(count - len(values), (self.budget.spent - first) // 8)
        return points[:count], values[:count]

    def continued(self, past: BfgsResult, root: Array) -> Requests[BfgsResult]:
        """Return the run `past`, continued with the columns of `root` (d, d) as its new guess of the widths."""
        new = yield from local_maximise(past.end, past.log_posterior, self.target.bounds, root, self._arrived)
        path = np.vstack([past.path, new.path[1:]])
        log_posteriors = np.r_[past.log_posteriors, new.log_posteriors[1:]]
        return replace(new, path=path, log_posteriors=log_posteriors)

    def _follow(self, end: BfgsResult) -> Requests[tuple[BfgsResult, LocalQuadratic | None]]:
        """Fit a quadratic to what seems a new maximum, and go on with it: the run may have stalled on a narrow
        ridge.
        """
        for _ in range(RESTARTS):
            if self._known_maximum(end) is not None:
                return end, None
            steps, _ = yield from unit_steps(end.end, end.log_posterior, end.root)
            maximum = None
            if self._may_matter(end.log_posterior, steps):
                maximum = yield from fit_quadratic(end.end, end.log_posterior, steps)
            before = end.log_posterior
            end = yield from self.continued(end, maximum.root if maximum else steps)
            if end.log_posterior < before + 0.1:
                return end, maximum
        return replace(end, settled=False), (yield from fit_quadratic(end.end, end.log_posterior, end.root))

    def _known_maximum(self, end: BfgsResult) -> int | None:
        index = next((k for k, maximum in enumerate(self.maxima) if maximum.is_end_of(end)), None)
        return self.paths.destination(end.end, end.log_posterior, end.root) if index is None else index

    def record(self, runs: list[BfgsResult], starts: list[int] | None = None) -> None:
        """Credit each run, or the number of `starts` that it stands for, to its local maximum, which may be new."""
        starts = starts or [1] * len(runs)
        for first, count in sorted(zip(runs, starts, strict=True), key=lambda pair: -pair[0].log_posterior):
            ((end, maximum),) = self.budget.run_batched(self.target, [self._follow(first)])
            if maximum and self._known_maximum(end) is None and not self.is_full:
                self.maxima.append(maximum)
                self.runs.append([])
                self.arrivals.append(0)
                self.unsettled += not end.settled and end.log_posterior > self.best.log_posterior - 5
            if (index := self._known_maximum(end)) is not None:
                self.runs[index].append(end)
                self.arrivals[index] += count
                self.paths.add(end, index)
        self.starts += sum(starts)

    def _may_matter(self, log_posterior: float, steps: Array) -> bool:
        """Widths along skew directions understate the volume, so each counts for more."""
        log_mass = log_posterior + min(np.linalg.slogdet(steps)[1] + len(steps), 0)
        return not self.maxima or bool(log_mass > self.best.log_mass + self.negligible)


def _coordinates(pilot: Target, best: BfgsResult, space: str, budget: Budget) -> Coordinates:
    """Keep well-measured parameters linear, except at an edge, where the probit map makes the mode nearly Gaussian."""
    linear, phases = np.full(pilot.dimension, space == "original"), pilot.periodic
    if space == "auto":
        guess = np.diag(1 / np.linalg.norm(np.linalg.inv(best.root), axis=0))
        ((steps, _),) = budget.run_batched(pilot, [unit_steps(best.end, best.log_posterior, guess)])
        clear = np.abs(pilot.bounds - best.end).min(axis=0) > np.diag(steps)
        linear = pilot.linear & (np.diag(steps) < TIGHT) & (clear | phases)
    # A phase's range is turned until the maximum is in its middle.
    turn = np.zeros(pilot.dimension)
    turn[phases] = pilot.parameters(best.end[None])[0, phases] - pilot.prior.bounds[phases].mean(axis=1)
    return replace(Coordinates.plain(linear), turn=turn)


def _carried_over(past: BfgsResult, old: Target, new: Target) -> BfgsResult:
    """Return the same optimiser path in other coordinates, without a call of the likelihood."""
    before, after = (replace(t, log_likelihood=lambda x: np.zeros(len(x))) for t in (old, new))
    same = (old.linear == new.linear) & ~old.periodic
    path = inside(np.where(same, past.path, new.coordinates(old.parameters(past.path))), new.bounds)
    log_posteriors = past.log_posteriors - before.log_density(past.path) + after.log_density(path)
    return replace(past, path=path, log_posteriors=log_posteriors)


def _begin(target: Target, space: str, budget: Budget, seed: Seed) -> tuple[Target, BudgetedMultistart]:
    """Choose the coordinates from pilot runs. Those keep flat priors linear, as the probit map bends thin ridges."""
    pilot = target.with_linear(np.array([isinstance(p.shape, Uniform) for p in target.prior.priors]))
    runs = BudgetedMultistart(pilot, budget, seed.child("pilots")).maximise_from_prior(PILOTS)
    best = max(runs, key=lambda run: run.log_posterior)
    target = target.in_coordinates(_coordinates(pilot, best, space, budget))
    search = BudgetedMultistart(target, budget, seed)
    if (target.linear != pilot.linear).any() or target.periodic.any():
        moved = [_carried_over(past, pilot, target) for past in runs]
        runs = budget.run_batched(target, [search.continued(past, past.root) for past in moved])
    search.record(runs)
    return target, search


def _can_be_held(target: Target, search: BudgetedMultistart) -> bool:
    """Return whether the likelihood is above zero with the nuisances at their medians."""
    held = np.where(target.nuisance, 0, search.best.centre)
    return bool(search.budget.log_density(target, held[None])[0] > -np.inf)


def _search_subspace(
    target: Target, search: BudgetedMultistart, wanted: int, spare: int, context: Context
) -> None:
    """Run a multistart in the fitted parameters alone, and free the nuisances at its maxima."""
    subspace, budget = Slice(target, np.zeros(target.dimension)), search.budget
    held = BudgetedMultistart(subspace, budget, search.seed.child("held"), NEGLIGIBLE_IF_HELD)
    held.run_starts(STARTS, wanted, spare, 1.0, context)
    ends = [
        BfgsResult(subspace.whole(s.centre[None]), np.array([s.log_posterior]), search.best.root, True)
        for s in held.maxima
    ]
    runs = budget.run_batched(target, [search.continued(end, end.root) for end in ends])
    search.record(runs, held.arrivals)
    search.starts += held.starts - sum(held.arrivals)
    search.held_starts = held.starts


def search_modes(
    target: Target, settings: PrerunSettings, budget: Budget, spare: int, context: Context
) -> tuple[Coordinates, BudgetedMultistart]:
    """Return the coordinates that it chose, and the finished search for the target's local maxima in them.

    Past the starts that it needs, it goes on until `spare` calls are spent. It raises CostlySearchError if the
    budget does not cover the needed ones.
    """
    needed = 1 if settings.single_mode else STARTS
    wanted = SINGLE_MODE_STARTS if settings.single_mode else max(STARTS, settings.scouts)
    try:
        target, search = _begin(target, settings.space, budget, context.seed.child("prerun"))
        cost = budget.spent / search.starts
        if target.holds_nuisances and not settings.single_mode and _can_be_held(target, search):
            _search_subspace(target, search, wanted, budget.spent + spare // 4, context)
    except BudgetSpentError:
        raise CostlySearchError(0, 3 * budget.limit) from None
    search.run_starts(needed, wanted + search.held_starts, spare, cost, context)
    return target.map, search
