"""The stages prerun, cluster and pmc, which store the three steps of the sampler."""

from dataclasses import asdict

import h5py
import numpy as np

from bfit.arrays import Array, slices
from bfit.config import fingerprint
from bfit.inference.analysis import Analysis
from bfit.inference.descriptions import sample_warnings
from bfit.inference.fit import Fit
from bfit.inference.summaries import MAX_SHOWN, ClusterSummary, PmcSummary, PrerunSummary
from bfit.pipeline.checkpoint import COPY_ROWS, Checkpoint, SampleFile
from bfit.pipeline.stage import Job, Stage
from bfit.report import tables, text
from bfit.sampling.diagnostics import missable_basin
from bfit.sampling.final_sample import centre
from bfit.sampling.groups import relative_log_masses
from bfit.sampling.proposal.density import Proposal
from bfit.sampling.results import InitialProposal, ModeSearchResult
from bfit.storage.artifacts import open_artifact, restore, store, store_names


def _prerun_depends(job: Job) -> dict[str, str]:
    budget = fingerprint.digest(job.config.sections.budget)
    return job.model_digests | job.data_digests | {"the budget": budget}


def _prerun(job: Job, out: h5py.File, checkpoint: Checkpoint) -> PrerunSummary:
    config, analysis, found = job.config, job.analysis, job.fit(checkpoint).find_modes()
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


def _chain_ends(job: Job, file: h5py.File) -> Array:
    found, target = restore(file, "chains", ModeSearchResult), job.analysis.target
    ends = [group.states[:, -1] for group in found.groups]
    return found.target(target).parameters(np.vstack([np.empty((0, target.dimension)), *ends]))


PRERUN = Stage(
    "prerun",
    None,
    _prerun,
    text.prerun_text,
    digests=_prerun_depends,
    check=lambda analysis: Fit(analysis).settings,
    needs=lambda job: job.fit().search_needs(),
    posterior_points=_chain_ends,
)


def _cluster(job: Job, out: h5py.File, checkpoint: Checkpoint) -> ClusterSummary:
    with open_artifact(job.artifact("prerun")) as file:
        found = restore(file, "chains", ModeSearchResult)
    start = job.fit(checkpoint).propose(found)
    store_names(out, job.analysis.names)
    store(out, "proposal", start.proposal)
    store(out, "chains", start.found)
    densities = start.proposal.groups
    return {
        "groups": len(densities),
        "components": [len(density.mixture.weights) for density in densities],
        "mixture_dimensions": [density.mixture.dimension for density in densities],
    }


CLUSTER = Stage("cluster", PRERUN, _cluster, text.cluster_text)


def _store_derived(out: h5py.File, analysis: Analysis) -> None:
    (n, d), names = out["samples"].shape, analysis.derived_names
    store_names(out, names, "derived_names")
    derived = out.create_dataset("derived", (n, len(names)), float)
    for rows in slices(n, COPY_ROWS):
        derived[rows] = analysis.with_derived(out["samples"][rows])[:, d:]


def _pmc(job: Job, out: h5py.File, checkpoint: Checkpoint) -> PmcSummary:
    with open_artifact(job.artifact("cluster")) as file:
        found = restore(file, "chains", ModeSearchResult)
        start = InitialProposal(found, restore(file, "proposal", Proposal))
    analysis, fit = job.analysis, job.fit(checkpoint)
    result = fit.sample(start, SampleFile(out, len(analysis.names), checkpoint))
    store_names(out, analysis.names)
    if analysis.derived_names:
        _store_derived(out, analysis)
    store(out, "chains", start.found.sketch())
    store(out, "first_proposal", start.proposal)
    store(out, "proposal", result.proposal)
    store(out, "mode_of_group", result.mode_of_group)
    return PmcSummary(
        modes=fit.modes(result),
        log_evidence=result.log_evidence,
        log_evidence_error=result.log_evidence_error,
        samples=result.samples,
        draws=result.draws,
        ess=result.ess,
        ess_fraction=result.ess_fraction,
        perplexity=result.perplexity,
        pareto_k=result.pareto_k,
        largest_chain_weight=result.largest_chain_weight,
        evaluations=result.evaluations,
        attempts=result.attempts,
        chains=result.chains,
        missable_basin=missable_basin(found.starts),
        warnings=sample_warnings(result.ess, job.config.sections),
        steps=[asdict(step) for step in result.steps],
        problems=result.problems,
        shown=analysis.of_interest[:MAX_SHOWN],
        standard_model=job.config.standard_model,
        marks=job.marks,
        data=fingerprint.of_evidence(analysis.config),
    )


PMC = Stage(
    "pmc",
    CLUSTER,
    _pmc,
    text.pmc_text,
    needs=lambda job: job.fit().sample_needs(),
    tables=lambda job, summary: [tables.modes_table(summary, summary["shown"], job.config.labels)],
    headline=text.pmc_headline,
)
