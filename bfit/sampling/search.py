"""The first step of a fit: choose the coordinates, and find the modes."""

from dataclasses import dataclass

from bfit.sampling.budget import prerun_within
from bfit.sampling.context import Context
from bfit.sampling.coordinates import choose_linear
from bfit.sampling.diagnostics import check_prerun
from bfit.sampling.prerun import Prerun, Search
from bfit.sampling.results import Found
from bfit.sampling.settings import Settings
from bfit.sampling.target import Coordinates, Target


@dataclass(frozen=True)
class State:
    coordinates: Coordinates
    prerun: Prerun


def find_modes(target: Target, settings: Settings, context: Context) -> Found:
    own = prerun_within(settings.prerun, settings.budget, target.dimension)
    if not (state := context.checkpoint.load(State)):
        linear, evaluations = choose_linear(target, own, context.seed.child("coordinates"))
        state = State(Coordinates.plain(linear), Prerun(evaluations=evaluations))
    prerun = state.prerun
    search = Search(
        target.in_coordinates(state.coordinates), own, context.seed.child("prerun"), context.workers
    )
    while not prerun.finished:
        prerun.advance(search)
        running = len(prerun.batch.chains) if prerun.batch else 0
        context.tell(
            "prerun", f"round {prerun.rounds}: {running} chains running, {len(prerun.groups)} groups found"
        )
        context.checkpoint.offer(state)
    return Found(
        state.coordinates,
        prerun.kept,
        prerun.evaluations,
        prerun.starts,
        prerun.starts,
        prerun.rounds,
        check_prerun(prerun),
    )
