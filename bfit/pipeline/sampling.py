"""The stages prerun, cluster and pmc, which store the three steps of the sampler."""

from dataclasses import asdict

import h5py
import numpy as np

from bfit.arrays import slices
from bfit.errors import at, error_at
from bfit.inference.analysis import Analysis
from bfit.pipeline.checkpoint import COPY_ROWS, Checkpoint, SampleFile, bytes_per_draw
from bfit.pipeline.stage import MAX_SHOWN, Job, Needs, Stage, Summary
from bfit.sampling.budgeted.budget import refuse_small_budget, slow_warning
from bfit.sampling.context import Context, Seed
from bfit.sampling.diagnostics import missable_basin
from bfit.sampling.final_sample import ROWS_PER_EFFECTIVE, centre
from bfit.sampling.groups import relative_log_masses
from bfit.sampling.proposal.density import Proposal
from bfit.sampling.results import InitialProposal, ModeSearchResult
from bfit.sampling.settings import PrerunSettings, Settings
from bfit.sampling.steps import find_modes, propose, sample
from bfit.storage import fingerprint
from bfit.storage.artifacts import open_artifact, restore, store, store_names


def fit_settings(analysis: Analysis) -> Settings:
    sections = analysis.config.sections
    return Settings(sections.prerun, sections.cluster, sections.pmc, sections.budget, tuple(analysis.names))


def context_of(job: Job, checkpoint: Checkpoint) -> Context:
    return Context(Seed(job.config.sections.seed), job.workers, job.progress, checkpoint)


def _prerun_depends(job: Job) -> dict[str, str]:
    sections = job.config.sections
    own = {"the prerun settings": asdict(sections.prerun), "the budget": sections.budget}
    return (
        job.model_digests
        | job.data_digests
        | {name: fingerprint.digest(value) for name, value in own.items()}
    )


def settings_for(analysis: Analysis) -> PrerunSettings:
    """Refuses a budget that is too small."""
    with at(analysis.config.place("budget")):
        refuse_small_budget(fit_settings(analysis), analysis.target)
    return analysis.config.sections.prerun


def _prerun_needs(job: Job) -> Needs:
    settings, d = settings_for(job.analysis), len(job.analysis.names)
    if job.config.sections.budget or settings.climbs_first(d):
        return Needs()
    steps = settings.steps or 12 * settings.steps_per_round(d)
    size = int(8 * settings.chains * (d + 1) * steps * (1 - settings.burn_in) / settings.thinning(d))
    return Needs(4 * size + 64 * settings.chains * d**2, 2 * size, "prerun.chains or prerun.steps")


def refuse_empty_fit(analysis: Analysis) -> None:
    config = analysis.config
    if not config.can_be_sampled:
        advice = (
            f"; for predictions alone, run `bfit predict --prior {config.source}`"
            if config.predictions
            else ""
        )
        raise error_at(config.source, f"there is nothing to fit without measurements or a likelihood{advice}")
    if not analysis.names:
        raise error_at(config.source, "there is nothing to fit: every parameter is fixed")


def _prerun(job: Job, out: h5py.File, checkpoint: Checkpoint) -> Summary:
    config, analysis = job.config, job.analysis
    refuse_empty_fit(analysis)
    settings = fit_settings(analysis)
    if warning := slow_warning(analysis.target, settings, job.workers.jobs):
        job.progress.warn(warning)
    found = find_modes(analysis.target, settings, context_of(job, checkpoint))
    target, groups = found.target(analysis.target), found.groups
    store_names(out, analysis.names)
    store(out, "chains", found)
    return {
        "starts": found.starts,
        "rounds": found.rounds,
        "evaluations": found.evaluations,
        "single_mode": config.sections.prerun.single_mode,
        "missable_basin": missable_basin(found.starts),
        "missable_basin_nuisances": missable_basin(found.full_starts),
        "groups": [
            {
                "chains": len(group.states),
                "starts": round(group.starts),
                "log_mass": log_mass,
                "mean": dict(zip(analysis.names, centre(target, group).tolist(), strict=True)),
            }
            for group, log_mass in zip(groups, relative_log_masses(groups).tolist(), strict=True)
        ],
        "problems": found.problems,
    }


PRERUN = Stage("prerun", None, _prerun_depends, _prerun, needs=_prerun_needs)


def _cluster_depends(job: Job) -> dict[str, str]:
    return {"the cluster settings": fingerprint.digest(asdict(job.config.sections.cluster))}


def _cluster(job: Job, out: h5py.File, checkpoint: Checkpoint) -> Summary:
    with open_artifact(job.artifact("prerun")) as file:
        found = restore(file, "chains", ModeSearchResult)
    analysis = job.analysis
    start = propose(analysis.target, found, fit_settings(analysis), context_of(job, checkpoint))
    store_names(out, analysis.names)
    store(out, "proposal", start.proposal)
    store(out, "chains", start.found)
    densities = start.proposal.groups
    return {
        "groups": len(densities),
        "components": [len(density.mixture.weights) for density in densities],
        "mixture_dimensions": [density.mixture.dimension for density in densities],
    }


CLUSTER = Stage("cluster", PRERUN, _cluster_depends, _cluster)


def _pmc_depends(job: Job) -> dict[str, str]:
    return {"the pmc settings": fingerprint.digest(asdict(job.config.sections.pmc))}


def _pmc_needs(job: Job) -> Needs:
    sections, row = job.config.sections, bytes_per_draw(len(job.analysis.names))
    settings, cap = sections.pmc, sections.budget or np.inf
    step = settings.step_samples or (settings.samples_per_component or 0) * sections.cluster.components
    rows = min(settings.final_samples or ROWS_PER_EFFECTIVE * settings.ess, settings.most_draws, cap)
    memory = min(step, cap) * row * (2 * settings.recycle + 2)
    key = "pmc.final_samples" if settings.final_samples else "pmc.ess"
    return Needs(int(memory), int(2 * rows * row), f"{key} or pmc.step_samples")


def _store_derived(out: h5py.File, analysis: Analysis) -> None:
    (n, d), names = out["samples"].shape, analysis.derived_names
    out.create_dataset("derived_names", data=names, dtype=h5py.string_dtype())
    derived = out.create_dataset("derived", (n, len(names)), float)
    for rows in slices(n, COPY_ROWS):
        derived[rows] = analysis.with_derived(out["samples"][rows])[:, d:]


def _pmc(job: Job, out: h5py.File, checkpoint: Checkpoint) -> Summary:
    with open_artifact(job.artifact("cluster")) as file:
        start = InitialProposal(
            restore(file, "chains", ModeSearchResult), restore(file, "proposal", Proposal)
        )
    analysis = job.analysis
    sink = SampleFile(out, len(analysis.names), checkpoint)
    result = sample(analysis.target, start, fit_settings(analysis), context_of(job, checkpoint), sink)
    store_names(out, analysis.names)
    if analysis.derived_names:
        _store_derived(out, analysis)
    store(out, "chains", start.found.sketch())
    store(out, "first_proposal", start.proposal)
    store(out, "proposal", result.proposal)
    store(out, "mode_of_group", result.mode_of_group)
    return result.summary(analysis.names) | {
        "shown": analysis.of_interest[:MAX_SHOWN],
        "standard_model": job.config.standard_model,
        "data": fingerprint.of_evidence(analysis.config),
    }


PMC = Stage("pmc", CLUSTER, _pmc_depends, _pmc, needs=_pmc_needs)
