"""A Markov chain main run, as a cross-check of the importance sample."""

import h5py
import numpy as np

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.inference.fit import Needs
from bfit.inference.summaries import McmcSummary
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.posterior import Posterior
from bfit.pipeline.stage import Job, Stage
from bfit.pipeline.staleness import staleness
from bfit.report.text import mcmc_text
from bfit.sampling.groups import major_groups, r_value
from bfit.sampling.mcmc import CYCLE, MainRun, Moves
from bfit.sampling.proposal.density import Proposal
from bfit.sampling.results import ModeSearchResult
from bfit.sampling.settings import McmcSettings
from bfit.stats.chains import cdf_tolerance
from bfit.stats.weights import effective_size, largest_cdf_difference
from bfit.storage.artifacts import open_artifact, restore, store_names

BURN_IN = 0.2
R_LIMIT = 1.1


def _of(config: Config) -> McmcSettings:
    return config.sections.mcmc or McmcSettings()


def _settings(job: Job) -> dict[str, str]:
    # With local moves pmc.h5 is optional, but the summary compares with it if it is there.
    without_pmc = staleness(sampling.PMC, job) and _of(job.config).moves == "local"
    return {} if without_pmc else sampling.PMC.depends(job)


def _needs(job: Job) -> Needs:
    settings = _of(job.config)
    size = 8 * max(settings.chains, 1) * (settings.steps // CYCLE) * (len(job.analysis.names) + 1)
    return Needs(memory=4 * size, disk=2 * size, key="mcmc.steps or mcmc.chains")


def _compute(job: Job, out: h5py.File, checkpoint: Checkpoint) -> McmcSummary:
    settings, names = _of(job.config), job.analysis.names
    with open_artifact(job.artifact("prerun" if settings.moves == "local" else "pmc")) as file:
        found = restore(file, "chains", ModeSearchResult)
        proposal = restore(file, "proposal", Proposal | None)
    target, groups = found.target(job.analysis.target), major_groups(found.groups)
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
    out["samples"], unturned = samples, target.turned(samples, -1)
    r_values = r_value(unturned.mean(axis=1), unturned.var(axis=1)).clip(max=1e12)
    r = dict(zip(names, r_values.tolist(), strict=True))
    distances, tolerances = (None, None) if staleness(sampling.PMC, job) else _compare(job, samples)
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
        "max_distance_to_pmc": max(distances.values()) if distances else None,
        "distance_to_pmc": distances,
        "tolerated_distance": tolerances,
        "problems": _check(r, settings, len(groups)) or _disagreement(distances or {}, tolerances or {}),
    }


def _compare(job: Job, samples: Array) -> tuple[dict[str, float], dict[str, float]]:
    """For each parameter, the largest difference from pmc's CDF, and the largest that chance explains."""
    posterior, names = Posterior.read(job.artifact("pmc"), 500_000), job.analysis.names
    weights, columns = posterior.weights(), np.moveaxis(samples, 2, 0)
    size = posterior.efficiency * effective_size(weights)

    def compare(name: str, chains: Array) -> tuple[float, float]:
        distance = largest_cdf_difference(chains.ravel(), posterior.column(name), weights)
        return distance, cdf_tolerance(chains, size, len(names))

    results = job.workers.in_threads(compare, zip(names, columns, strict=True))
    distances, tolerances = zip(*results, strict=True)
    return dict(zip(names, distances, strict=True)), dict(zip(names, tolerances, strict=True))


def _disagreement(distances: dict[str, float], tolerances: dict[str, float]) -> list[str]:
    name = max(distances, key=lambda name: distances[name] / tolerances[name], default=None)
    if name is None or distances[name] <= tolerances[name]:
        return []
    return [
        f"the chains disagree with pmc: the cumulative marginals of {name} differ by {distances[name]:.3f}, where "
        f"chance explains {tolerances[name]:.3f}. Trust neither: raise mcmc.steps, and pmc.step_samples or the budget"
    ]


def _check(r: dict[str, float], settings: McmcSettings, groups: int) -> list[str]:
    name = max(r, key=r.__getitem__)
    if r[name] <= R_LIMIT:
        return []
    trapped = settings.moves != "global" and groups > 1
    advice = f"With {groups} modes, use `moves: global`" if trapped else "Raise mcmc.steps"
    return [f"the chains have not converged: R = {r[name]:.3g} in {name}, above {R_LIMIT}. {advice}"]


def stage_for(config: Config) -> Stage[McmcSummary]:
    """Return the stage, whose parent depends on the config's moves."""
    parent = sampling.PRERUN if _of(config).moves == "local" else sampling.PMC
    return Stage(
        "mcmc",
        parent,
        _compute,
        mcmc_text,
        digests=_settings,
        applies=lambda config: config.sections.mcmc,
        needs=_needs,
    )
