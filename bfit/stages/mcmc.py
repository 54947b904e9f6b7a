"""A Markov chain main run, as a cross-check of the importance sample."""

from dataclasses import asdict

import h5py
import numpy as np

from bfit.arrays import Array
from bfit.artifacts import fingerprint
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore, store_names
from bfit.config.load import Config
from bfit.sampling.groups import r_value
from bfit.sampling.mcmc import CYCLE, MainRun, Moves, major_groups
from bfit.sampling.proposal import Proposal
from bfit.sampling.settings import McmcSettings
from bfit.stages import pmc, prerun
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.posterior import Posterior
from bfit.stages.runner import staleness
from bfit.stages.stage import Job, Needs, Stage, Summary
from bfit.stats.weights import largest_cdf_difference

BURN_IN = 0.2
R_LIMIT = 1.1


def _of(config: Config) -> McmcSettings:
    return config.sections.mcmc or McmcSettings()


def _settings(job: Job) -> dict[str, str]:
    # With local moves pmc.h5 is optional, but the summary compares with it if it is there.
    compared = (
        {} if staleness(pmc.STAGE, job) and _of(job.config).moves == "local" else pmc.STAGE.depends(job)
    )
    return compared | {"the mcmc settings": fingerprint.digest(asdict(_of(job.config)))}


def _needs(job: Job) -> Needs:
    settings = _of(job.config)
    size = 8 * max(settings.chains, 1) * (settings.steps // CYCLE) * (len(job.analysis.names) + 1)
    return Needs(memory=4 * size, disk=2 * size, key="mcmc.steps or mcmc.chains")


def _compute(job: Job, out: h5py.File, checkpoint: Checkpoint) -> Summary:
    settings, names = _of(job.config), job.analysis.names
    with open_artifact(job.artifact("prerun" if settings.moves == "local" else "pmc")) as file:
        found, proposal = restore(file, "chains", prerun.Found), restore(file, "proposal", Proposal | None)
    target, groups = job.analysis.target.with_linear(found.linear), major_groups(found.groups)
    moves = Moves.of(target, settings, groups, proposal)
    run = checkpoint.load(MainRun) or MainRun.of(groups, max(settings.chains, len(groups)))
    while not run.finished:
        run.advance(moves, job.seed("mcmc"), job.workers)
        job.progress("mcmc", f"{run.cycles * CYCLE:,} steps", run.cycles * CYCLE / settings.steps)
        checkpoint.offer(run)

    states = np.concatenate(run.rounds, axis=1)[:, int(BURN_IN * run.cycles) :]
    chains, length, d = states.shape
    samples = target.parameters(states.reshape(-1, d)).reshape(states.shape)
    store_names(out, names)
    out["samples"] = samples
    r = dict(
        zip(names, r_value(samples.mean(axis=1), samples.var(axis=1)).clip(max=1e12).tolist(), strict=True)
    )
    distances = None if staleness(pmc.STAGE, job) else _distances(job, samples.reshape(-1, d))
    tries = chains * run.cycles
    return {
        "moves": settings.moves,
        "chains": chains,
        "states": length,
        "evaluations": tries * CYCLE,
        "acceptance": run.accepted[0] / (tries * (CYCLE - moves.jumps)),
        "jump_acceptance": run.accepted[1] / (tries * moves.jumps) if moves.jumps else None,
        "r_max": max(r.values()),
        "r": r,
        "max_distance_to_pmc": distances and max(distances.values()),
        "distance_to_pmc": distances,
        "problems": _check(r, settings, len(groups)),
    }


def _distances(job: Job, samples: Array) -> dict[str, float]:
    posterior = Posterior.read(job.artifact("pmc"), 500_000)
    weights = posterior.weights()
    tasks = (
        (column, posterior.column(name), weights)
        for name, column in zip(posterior.names, samples.T, strict=True)
    )
    return dict(zip(posterior.names, job.workers.in_threads(largest_cdf_difference, tasks), strict=True))


def _check(r: dict[str, float], settings: McmcSettings, groups: int) -> list[str]:
    name = max(r, key=r.__getitem__)
    if r[name] <= R_LIMIT:
        return []
    trapped = settings.moves != "global" and groups > 1
    advice = f"With {groups} modes, use `moves: global`" if trapped else "Raise mcmc.steps"
    return [f"the chains have not converged: R = {r[name]:.3g} in {name}, above {R_LIMIT}. {advice}"]


def stage_for(config: Config) -> Stage:
    parent = prerun.STAGE if _of(config).moves == "local" else pmc.STAGE
    return Stage("mcmc", parent, _settings, _compute, needs=_needs)
