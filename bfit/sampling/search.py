"""The first step of a fit: choose the coordinates, and find the modes."""

from dataclasses import dataclass, replace

from bfit.sampling.batch import Search
from bfit.sampling.context import Context
from bfit.sampling.coordinates import better_turns, choose_coordinates
from bfit.sampling.diagnostics import check_modes
from bfit.sampling.prerun import MAX_GROUPS, Prerun
from bfit.sampling.results import Found
from bfit.sampling.settings import PrerunSettings, Settings
from bfit.sampling.survey import Survey
from bfit.sampling.target import Coordinates, Target


@dataclass
class State:
    """The survey comes first, if there is one. The chains from the prior follow if it fails."""

    coordinates: Coordinates
    survey: Survey | None
    prerun: Prerun
    turned: bool = False

    @classmethod
    def of(cls, coordinates: Coordinates, settings: PrerunSettings, evaluations: int) -> "State":
        survey = Survey(evaluations) if settings.climbs_first(len(coordinates.linear)) else None
        return cls(coordinates, survey, Prerun(evaluations=evaluations))

    @property
    def current(self) -> Survey | Prerun:
        return self.survey or self.prerun


def find_modes(target: Target, settings: Settings, context: Context) -> Found:
    own = settings.prerun
    if not (state := context.checkpoint.load(State)):
        coordinates, evaluations = choose_coordinates(target.rounded, own, context.seed.child("coordinates"))
        state = State.of(coordinates, own, evaluations)
    search = Search(
        target.in_coordinates(state.coordinates), own, context.seed.child("prerun"), context.workers
    )
    while not (run := state.current).finished:
        run.advance(search)
        context.tell(
            "prerun", f"round {run.rounds}: {run.running} chains running, {len(run.groups)} groups found"
        )
        if state.survey and state.survey.failed:
            state.survey, state.prerun = None, Prerun(evaluations=run.evaluations)
        elif run.finished and not state.turned and (turned := better_turns(search.target, run.kept)):
            state = replace(State.of(turned, own, run.evaluations), turned=True)
            search = replace(search, target=target.in_coordinates(turned))
        context.checkpoint.offer(state)
    problems = [] if state.survey else check_modes(run.groups, state.prerun.unsettled, MAX_GROUPS)
    return Found(
        state.coordinates, run.kept, run.evaluations, run.starts, run.full_starts, run.rounds, problems
    )
