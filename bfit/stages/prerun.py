"""Adaptive Markov chains find the modes."""

from dataclasses import asdict

import h5py

from bfit.artifacts import fingerprint
from bfit.artifacts.records import store, store_names
from bfit.config.load import Config
from bfit.errors import refusal
from bfit.sampling.diagnostics import check_prerun, missable_basin
from bfit.sampling.groups import Group, relative_log_masses
from bfit.sampling.prerun import Prerun
from bfit.stages.stage import Job, Stage, Summary


def _settings(config: Config) -> dict[str, str]:
    own = {"the prerun settings": fingerprint.digest(asdict(config.sections.prerun))}
    return fingerprint.of_model(config) | fingerprint.of_data(config) | own


def centre(job: Job, group: Group) -> dict[str, float]:
    """The mean of a group's states, in the user's parameters."""
    mean = job.analysis.target.parameters(group.points).mean(axis=0)
    return dict(zip(job.analysis.names, mean.tolist(), strict=True))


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
    prerun = Prerun()
    while not prerun.finished:
        prerun.advance(analysis.target, config.sections.prerun, job.seed("prerun"), job.workers)
        running = len(prerun.batch.chains) if prerun.batch else 0
        job.progress(
            "prerun", f"round {prerun.rounds}: {running} chains running, {len(prerun.groups)} groups found"
        )
    groups = prerun.kept
    store_names(out, analysis.names)
    store(out, "groups", groups)
    store(out, "evaluations", prerun.evaluations)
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
                "mean": centre(job, group),
            }
            for group, log_mass in zip(groups, relative_log_masses(groups).tolist(), strict=True)
        ],
        "problems": check_prerun(prerun),
    }


STAGE = Stage("prerun", None, _settings, _compute)
