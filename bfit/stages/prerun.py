"""Adaptive Markov chains find the modes."""

from dataclasses import asdict, dataclass

import h5py

from bfit.arrays import Array
from bfit.artifacts import fingerprint
from bfit.artifacts.records import store, store_names
from bfit.config.load import Config
from bfit.errors import refusal
from bfit.sampling.coordinates import choose_linear
from bfit.sampling.diagnostics import check_prerun, missable_basin
from bfit.sampling.groups import Group, relative_log_masses
from bfit.sampling.prerun import Prerun, Search
from bfit.sampling.target import Target
from bfit.stages.stage import Job, Stage, Summary


@dataclass(frozen=True)
class Found:
    """What later stages need of the prerun."""

    linear: Array
    groups: list[Group]
    evaluations: int


def _settings(config: Config) -> dict[str, str]:
    own = {"the prerun settings": fingerprint.digest(asdict(config.sections.prerun))}
    return fingerprint.of_model(config) | fingerprint.of_data(config) | own


def centre(names: list[str], target: Target, group: Group) -> dict[str, float]:
    """The mean of a group's states, in the user's parameters."""
    return dict(zip(names, target.parameters(group.points).mean(axis=0).tolist(), strict=True))


def _compute(job: Job, out: h5py.File) -> Summary:
    config, analysis = job.config, job.analysis
    if not config.measurements and not config.likelihood:
        advice = (
            f"; for predictions alone, run `bfit predict --prior {config.source}`"
            if config.predictions
            else ""
        )
        raise refusal(config.source, f"there is nothing to fit without measurements or a likelihood{advice}")
    if not analysis.names:
        raise refusal(config.source, "there is nothing to fit: every parameter is fixed")
    settings = config.sections.prerun
    linear, evaluations = choose_linear(analysis.target, settings, job.seed("coordinates"))
    target = analysis.target.with_linear(linear)
    prerun, search = (
        Prerun(evaluations=evaluations),
        Search(target, settings, job.seed("prerun"), job.workers),
    )
    while not prerun.finished:
        prerun.advance(search)
        running = len(prerun.batch.chains) if prerun.batch else 0
        job.progress(
            "prerun", f"round {prerun.rounds}: {running} chains running, {len(prerun.groups)} groups found"
        )
    groups = prerun.kept
    store_names(out, analysis.names)
    store(out, "chains", Found(linear, groups, prerun.evaluations))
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


STAGE = Stage("prerun", None, _settings, _compute)
