"""The first step of a fit: find the local maxima, sort them into modes, and run chains in each.

A budget only changes how many starts are made, and leaves out the chains.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from bfit.arrays import Array, c_ordered
from bfit.errors import InputError
from bfit.runtime.workers import Workers
from bfit.sampling.budget import RESERVED, BudgetSpentError, SearchBudget
from bfit.sampling.budgeted.steps import groups_without_chains
from bfit.sampling.chains import Chains, chains_at, from_prior, optimal_scale, regular
from bfit.sampling.context import Context, NoCheckpoints, Seed
from bfit.sampling.diagnostics import check_modes
from bfit.sampling.groups import MAJOR, NEGLIGIBLE, Group, heaviest_first
from bfit.sampling.modes import coordinates, multistart, pcn
from bfit.sampling.modes.maxima import LocalMaximum, modes_of
from bfit.sampling.modes.multistart import Multistart
from bfit.sampling.modes.random_walks import RandomWalks
from bfit.sampling.results import ModeSearchResult
from bfit.sampling.settings import FEW_PARAMETERS, PrerunSettings, Settings
from bfit.sampling.target import Coordinates, Target, counted

T = TypeVar("T")

ALL_ZERO = "the likelihood is zero at all of {:,} draws from the prior; narrow the priors to where it is not"
CHAINS_PER_DIMENSION = 3
"""In few dimensions the heavy modes share the chains, and then run for longer; but each keeps so many."""


@dataclass
class SearchState:
    """The checkpoint of a search."""

    coordinates: Coordinates
    multistart: Multistart = field(default_factory=Multistart)
    modes: list[list[LocalMaximum]] = field(default_factory=list)
    """Once the starts are over: the maxima of each mode, heaviest first, in the coordinates of the sample."""
    groups: list[Group] = field(default_factory=list)
    walks: RandomWalks | None = None
    rounds: int = 0
    evaluations: int = 0


@dataclass(frozen=True)
class _Search:
    target: Target
    settings: PrerunSettings
    context: Context
    budget: SearchBudget | None
    state: SearchState

    def map(self, function: Callable[..., T], target: Target, tasks: Sequence[tuple[Any, ...]]) -> list[T]:
        """Call the function with the target and each task, on the workers, and count the evaluations."""
        done = self.context.workers.map(counted, [(function, target, *task) for task in tasks])
        self.state.evaluations += sum(evaluations for _, evaluations in done)
        return [result for result, _ in done]

    def call(self, function: Callable[..., T], target: Target, *arguments: Any) -> T:
        """Do the same here, for one task."""
        result, evaluations = counted(function, target, *arguments)
        self.state.evaluations += evaluations
        return result

    @property
    def seed(self) -> Seed:
        return self.context.seed.child("prerun", self.state.rounds + 1)

    def end_round(self, text: str, fraction: float | None) -> None:
        self.state.rounds += 1
        self.context.tell("prerun", text, fraction)
        vars(self.state).update(vars(c_ordered(self.state)))
        self.context.checkpoint.offer(self.state)

    def find_maxima(self) -> None:
        """Make waves of starts until there are enough, then choose the coordinates and tell the modes apart."""
        state, settings, starts = self.state, self.settings, self.state.multistart
        target = self.target.in_coordinates(state.coordinates).rounded
        wanted = starts.wanted(target, settings)
        while not starts.maxima.is_full and (count := self._next_wave(target)):
            tasks = starts.tasks(target, count, not self.budget, self.seed)
            results = self.map(multistart.run_scouts, target, list(zip(tasks)))
            if not (starts.started or len(results[0][1])):
                raise InputError(ALL_ZERO.format(state.evaluations))
            self.call(multistart.record, target, starts, count, results)
            if not self.budget:
                self.call(multistart.look_for_doubt, target, starts)
            text = f"searching for modes: {starts.started:,} starts, {len(starts.maxima.found)} local maxima"
            self.end_round(text, starts.started / wanted if starts.started < wanted else None)
        chosen = coordinates.for_sampling(target, starts.maxima.above(), settings.space)
        final = self.target.in_coordinates(chosen).rounded
        maxima = self.call(coordinates.carried_over, final, target, starts.maxima.above(NEGLIGIBLE))
        found = maxima.above(NEGLIGIBLE)
        # Under a budget each maximum keeps its Gaussian, since no chains will learn the shape of a ridge.
        labels = np.arange(len(found)) if self.budget else self.call(modes_of, final, found)
        state.modes = [[found[k] for k in np.flatnonzero(labels == label)] for label in np.unique(labels)]
        state.coordinates = chosen

    def _next_wave(self, target: Target) -> int:
        starts = self.state.multistart
        if self.budget:
            return self.budget.next_wave(starts.started, starts.maxima.reached)
        return starts.next_wave(target, self.settings, self.state.evaluations)

    def run_chains(self) -> None:
        """Give each mode a group of chains, as many modes at a time as there are workers."""
        state, settings, modes = self.state, self.settings, self.state.modes
        target = self.target.in_coordinates(state.coordinates)
        light = [not any(maximum.is_above(modes[0][0], MAJOR) for maximum in mode) for mode in modes]
        heavy, d = settings.chains, target.dimension
        if d <= FEW_PARAMETERS:
            heavy = min(heavy, max(heavy // light.count(False), CHAINS_PER_DIMENSION * d))
        sizes = [max(settings.min_chains, 0 if own else heavy, 2) for own in light]
        while (done := len(state.groups)) < len(modes):
            self.context.tell("prerun", f"chains explore mode {done + 1} of {len(modes)}", done / len(modes))
            tasks = []
            for k in range(done, min(done + self.context.workers.jobs, len(modes))):
                others = [maximum for other in modes if other is not modes[k] for maximum in other]
                seed = self.context.seed.child("chains", k)
                tasks.append((modes[k], others, sizes[k], light[k], settings.neighbours, seed))
            state.groups += self.map(pcn.explore, target, tasks)
            self.context.checkpoint.offer(state)

    def _first_chains(self, target: Target) -> tuple[Chains, Array]:
        """Random walks at the maxima, if there are any, or else from the prior; and the starts that each stands for."""
        settings, modes = self.settings, self.state.modes
        if modes:
            count = max(settings.chains // len(modes), settings.min_chains)
            own = [mode[k % len(mode)] for mode in modes for k in range(count)]
            columns = zip(*((m.position, regular(m.root @ m.root.T)) for m in own), strict=True)
            position, covariance = map(np.array, columns)
            scale = np.full(len(own), optimal_scale(target.dimension))
            chains = Chains(position, self.call(Target.log_density, target, position), covariance, scale)
            return chains, np.repeat([sum(m.starts for m in mode) / count for mode in modes], count)
        position, values = self.call(from_prior, target, settings.chains, self.seed, settings.max_evaluations)
        if len(values) == 0:
            raise InputError(ALL_ZERO.format(self.state.evaluations))
        starts = self.state.multistart
        starts.maxima.reached = starts.full_starts = len(values)
        rows = np.arange(settings.chains) % len(values)
        return chains_at(position[rows], values[rows]), np.full(len(rows), len(values) / len(rows))

    def walk(self) -> int:
        """Run random walks until they have settled into groups, and return how many chains have not."""
        state, settings = self.state, self.settings
        target = self.target.in_coordinates(state.coordinates)
        if state.walks is None:
            state.walks = RandomWalks.of(*self._first_chains(target))
            state.rounds += 1
        cost = len(state.walks.chains) * settings.steps_per_round(target.dimension)
        while not state.groups:
            state.walks.advance(target, settings, self.seed, self.context.workers)
            state.evaluations += cost
            last = state.evaluations + cost > (settings.max_evaluations or np.inf)
            state.groups = state.walks.settled_groups(settings, last)
            steps = state.walks.rounds * settings.steps_per_round(target.dimension)
            text = f"{len(state.walks.chains)} random walks have taken {steps:,} steps"
            self.end_round(text, settings.steps and min(steps / settings.steps, 1))
        return state.walks.unsettled


def find_modes(target: Target, settings: Settings, context: Context) -> ModeSearchResult:
    """Return the target's modes as groups of chains, with their coordinates and any failed checks."""
    own, optimises = settings.prerun, settings.prerun.ascent or bool(settings.budget)
    plain = Coordinates.plain(np.full(target.dimension, own.space == "original"))
    first = coordinates.for_search(target) if optimises else plain
    state = (None if settings.budget else context.checkpoint.load(SearchState)) or SearchState(first)
    search, unsettled = _Search(target, own, context, None, state), 0
    budget = SearchBudget.of(target, settings, context)
    if optimises and not state.modes:
        if budget:
            # The budget spreads the calls over the workers, and its cache is the checkpoint.
            alone = replace(context, workers=Workers(1), checkpoint=NoCheckpoints())
            try:
                _Search(budget.calls.metered, own, alone, budget, state).find_maxima()
            except BudgetSpentError:
                raise budget.too_small(state.multistart.maxima.reached) from None
        else:
            search.find_maxima()
    if budget and settings.budget:
        maxima = [mode[0] for mode in state.modes]
        state.groups = groups_without_chains(target.in_coordinates(state.coordinates), maxima, budget.calls)
    elif own.walks:
        unsettled = search.walk()
    else:
        search.run_chains()
    starts = state.multistart
    problems = check_modes(state.groups, starts.maxima.reached, unsettled, starts.maxima.is_full)
    state.evaluations += RESERVED * bool(settings.budget)
    counts = state.evaluations, round(starts.maxima.reached), round(starts.full_starts), state.rounds
    return ModeSearchResult(state.coordinates, heaviest_first(state.groups), *counts, problems)
