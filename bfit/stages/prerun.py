"""Adaptive Markov chains find the modes."""

from dataclasses import asdict, dataclass

import h5py

from bfit.analysis import Analysis
from bfit.arrays import Array
from bfit.artifacts import fingerprint
from bfit.artifacts.records import store, store_names
from bfit.errors import at, refusal
from bfit.sampling.budget import prerun_within
from bfit.sampling.coordinates import choose_linear
from bfit.sampling.diagnostics import check_prerun, missable_basin
from bfit.sampling.groups import Group, relative_log_masses
from bfit.sampling.prerun import Prerun, Search
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import Target
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.stage import Job, Needs, Stage, Summary


@dataclass(frozen=True)
class Found:
    """What later stages need of the prerun."""

    linear: Array
    groups: list[Group]
    evaluations: int

    def left_of(self, budget: int | None) -> int | None:
        return budget and budget - self.evaluations


@dataclass(frozen=True)
class State:
    linear: Array
    prerun: Prerun


def _settings(job: Job) -> dict[str, str]:
    sections = job.config.sections
    own = {"the prerun settings": asdict(sections.prerun), "the budget": sections.budget}
    return (
        job.model_digests
        | job.data_digests
        | {name: fingerprint.digest(value) for name, value in own.items()}
    )


def settings_for(analysis: Analysis) -> PrerunSettings:
    config = analysis.config
    with at(config.place("budget")):
        return prerun_within(config.sections.prerun, config.sections.budget, len(analysis.names))


def _needs(job: Job) -> Needs:
    settings, d = settings_for(job.analysis), len(job.analysis.names)
    steps = settings.steps or 12 * settings.steps_per_round(d)
    size = int(8 * settings.chains * (d + 1) * steps * (1 - settings.burn_in) / settings.thinning(d))
    return Needs(4 * size + 64 * settings.chains * d**2, 2 * size, "prerun.chains or prerun.steps")


def centre(names: list[str], target: Target, group: Group) -> dict[str, float]:
    """The mean of a group's states, in the user's parameters."""
    return dict(zip(names, target.parameters(group.points).mean(axis=0).tolist(), strict=True))


def _compute(job: Job, out: h5py.File, checkpoint: Checkpoint) -> Summary:
    config, analysis, settings = job.config, job.analysis, settings_for(job.analysis)
    if not config.can_be_sampled:
        advice = (
            f"; for predictions alone, run `bfit predict --prior {config.source}`"
            if config.predictions
            else ""
        )
        raise refusal(config.source, f"there is nothing to fit without measurements or a likelihood{advice}")
    if not analysis.names:
        raise refusal(config.source, "there is nothing to fit: every parameter is fixed")
    if not (state := checkpoint.load(State)):
        linear, evaluations = choose_linear(analysis.target, settings, job.seed("coordinates"))
        state = State(linear, Prerun(evaluations=evaluations))
    target, prerun = analysis.target.with_linear(state.linear), state.prerun
    while not prerun.finished:
        prerun.advance(Search(target, settings, job.seed("prerun"), job.workers))
        running = len(prerun.batch.chains) if prerun.batch else 0
        job.progress(
            "prerun", f"round {prerun.rounds}: {running} chains running, {len(prerun.groups)} groups found"
        )
        checkpoint.offer(state)
    groups = prerun.kept
    store_names(out, analysis.names)
    store(out, "chains", Found(state.linear, groups, prerun.evaluations))
    return {
        "starts": prerun.starts,
        "rounds": prerun.rounds,
        "evaluations": prerun.evaluations,
        "missable_basin": missable_basin(prerun.starts),
        "groups": [
            {
                "chains": len(group.states),
                "starts": round(group.starts),
                "log_mass": log_mass,
                "mean": centre(analysis.names, target, group),
            }
            for group, log_mass in zip(groups, relative_log_masses(groups).tolist(), strict=True)
        ],
        "problems": check_prerun(prerun),
    }


STAGE = Stage("prerun", None, _settings, _compute, needs=_needs)
