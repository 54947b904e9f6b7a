"""The first step of a fit: choose the coordinates, and find the modes."""

from dataclasses import dataclass, replace

import numpy as np

from bfit.arrays import Array
from bfit.sampling.chains import from_prior
from bfit.sampling.context import Context, Seed
from bfit.sampling.diagnostics import check_modes
from bfit.sampling.groups import Group, major_groups
from bfit.sampling.modes.bfgs import local_maximise
from bfit.sampling.modes.laplace_search import LaplaceSearch
from bfit.sampling.modes.random_walks import MAX_GROUPS, RandomWalkSearch, WalkProblem
from bfit.sampling.results import ModeSearchResult
from bfit.sampling.settings import PrerunSettings, Settings
from bfit.sampling.target import Coordinates, Target

PILOTS, FEW_PILOTS = 8, 3
PILOT_ITERATIONS = 40
TIGHT = 0.1
"""A parameter is well measured if, with the others fixed, it is known to this fraction of its prior's width."""
TINY = 1e-5
"""Below this fraction, the curvatures would span more digits than the optimiser and the chains can keep."""
ZOOMED = 0.03
"""The width that such a parameter is given."""
ARCS = 24


def _drops(target: Target, points: Array, values: Array, steps: Array) -> Array:
    """How far ln P falls from each point, on average over ± the step in each coordinate: (points, d)."""
    d = target.dimension
    shifted = points[:, None] + np.concatenate([np.diag(steps), -np.diag(steps)])
    return values[:, None] - target.log_density(shifted.reshape(-1, d)).reshape(-1, 2, d).mean(axis=1)


def choose_coordinates(target: Target, settings: PrerunSettings, seed: Seed) -> tuple[Coordinates, int]:
    """Return the coordinates in which to sample the target, chosen from a few BFGS runs, and the evaluations."""
    d = target.dimension
    if settings.space != "auto":
        return Coordinates.plain(np.full(d, settings.space == "original")), 0
    starts, evaluations = from_prior(target, FEW_PILOTS if settings.optimises_first(d) else PILOTS, seed)
    if len(starts) == 0:
        return Coordinates.plain(np.zeros(d, dtype=bool)), evaluations
    ends = local_maximise(target, starts.position, starts.log_density, PILOT_ITERATIONS)
    drops = _drops(target, ends.position, ends.log_density, np.full(d, TIGHT))
    linear = ((drops > 0.5).mean(axis=0) >= 0.5) & ~target.prior.is_correlated
    maxima = target.parameters(ends.position)
    chosen = replace(Coordinates.plain(linear), turn=_turns(target, maxima, np.ones(len(maxima)), 1))
    evaluations += ends.evaluations + 2 * drops.size
    finite = np.where(np.isfinite(drops), drops, 0)
    if (linear & (np.median(finite, axis=0) > (TIGHT / TINY) ** 2 / 2)).any():
        chosen, spent = _zoomed(target, chosen, maxima[ends.log_density.argmax()])
        evaluations += spent
    return chosen, evaluations


def _zoomed(target: Target, chosen: Coordinates, point: Array) -> tuple[Coordinates, int]:
    """Measure the widths and maximise, in turn, until the origin is at a local maximum and no width is tiny."""
    d, evaluations, steps = target.dimension, 0, TIGHT * 0.1 ** np.arange(10)
    for _ in range(4):
        current = target.in_coordinates(chosen)
        u = current.coordinates(point[None])
        value = current.log_density(u)
        drops = np.concatenate([_drops(current, u, value, step * current.spread) for step in steps])
        # The shortest step whose drop stands clear of the rounding of ln P.
        clear = np.isfinite(drops) & (drops > 0.1 + 1e-11 * abs(value[0]))
        rung = len(steps) - 1 - clear[::-1].argmax(axis=0)
        widths = steps[rung] / np.sqrt(2 * np.where(clear, drops, 1)[rung, np.arange(d)])
        tiny = chosen.linear & clear.any(axis=0) & (widths < 100 * TINY)
        origin = np.where(tiny, chosen.origin + u[0] / chosen.zoom, 0)
        chosen = replace(chosen, origin=origin, zoom=np.where(tiny, ZOOMED / widths, 1))
        current = target.in_coordinates(chosen)
        u = current.coordinates(point[None])
        end = local_maximise(current, u, current.log_density(u), 10 * d + 50)
        point = current.parameters(end.position)[0]
        evaluations += end.evaluations + 2 * drops.size + 2
        if end.log_density[0] < value[0] + 10 + np.log(current.spread).sum():
            break
    return chosen, evaluations


def _turns(target: Target, parameters: Array, weights: Array, gain: float) -> Array:
    """For each phase, the turn that puts its ends where the points are fewest, if that is fewer by `gain`."""
    turns = target.map.turn.copy()
    for j in np.flatnonzero(target.periodic):
        low, high = target.prior.bounds[j]
        angles = (parameters[:, j] - low) / (high - low)
        ends = np.r_[turns[j] / (high - low), np.arange(ARCS) / ARCS]
        kernel = np.exp(12 * np.cos(2 * np.pi * np.subtract.outer(ends, angles)) - 12)
        crowd = kernel @ weights / weights.sum()
        if crowd[0] > 1e-3 and crowd[0] > gain * crowd.min():
            turns[j] = (high - low) * ends[crowd.argmin()]
    return turns


def better_turns(target: Target, groups: list[Group]) -> Coordinates | None:
    """Return other coordinates if the ends of a phase's range cut through a heavy group and need not; else None."""
    if not target.periodic.any():
        return None
    points = [group.points[:: len(group.points) // 2000 + 1] for group in major_groups(groups)]
    weights = np.concatenate([np.full(len(part), 1 / len(part)) for part in points])
    turns = _turns(target, target.parameters(np.concatenate(points)), weights, 8)
    return None if np.array_equal(turns, target.map.turn) else replace(target.map, turn=turns)


@dataclass
class SearchState:
    """The checkpoint of a search. The Laplace search comes first, if there is one; random walks follow if it fails."""

    coordinates: Coordinates
    laplace: LaplaceSearch | None
    random_walks: RandomWalkSearch
    turned: bool = False

    @classmethod
    def of(cls, coordinates: Coordinates, settings: PrerunSettings, evaluations: int) -> "SearchState":
        """Return the state of a new search in these coordinates, after so many `evaluations`."""
        d = len(coordinates.linear)
        laplace = LaplaceSearch(evaluations=evaluations) if settings.optimises_first(d) else None
        return cls(coordinates, laplace, RandomWalkSearch(evaluations=evaluations))

    @property
    def current(self) -> LaplaceSearch | RandomWalkSearch:
        """The search that is under way."""
        return self.laplace or self.random_walks


def find_modes(target: Target, settings: Settings, context: Context) -> ModeSearchResult:
    """Return the target's modes as groups of chains, with their coordinates and any failed checks."""
    own = settings.prerun
    if not (state := context.checkpoint.load(SearchState)):
        coordinates, evaluations = choose_coordinates(target.rounded, own, context.seed.child("coordinates"))
        state = SearchState.of(coordinates, own, evaluations)
    seed = context.seed.child("prerun")
    search = WalkProblem(target.in_coordinates(state.coordinates), own, seed, context.workers)
    while not (run := state.current).finished:
        run.advance(search)
        text = f"round {run.rounds}: {run.running} chains running, {len(run.groups)} groups found"
        context.tell("prerun", text)
        if state.laplace and state.laplace.failed:
            state.laplace, state.random_walks = None, RandomWalkSearch(evaluations=run.evaluations)
        elif run.finished and not state.turned and (turned := better_turns(search.target, run.kept)):
            state = replace(SearchState.of(turned, own, run.evaluations), turned=True)
            search = replace(search, target=target.in_coordinates(turned))
        context.checkpoint.offer(state)
    problems = [] if state.laplace else check_modes(run.groups, state.random_walks.unsettled, MAX_GROUPS)
    return ModeSearchResult(
        state.coordinates, run.kept, run.evaluations, run.starts, run.full_starts, run.rounds, problems
    )
