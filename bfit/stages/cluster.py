"""Patches of the chains become a mixture proposal."""

from dataclasses import asdict, replace

import h5py

from bfit.artifacts import fingerprint
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore, store, store_names
from bfit.sampling.budget import cluster_within
from bfit.sampling.cluster import evaluations_spent, first_proposal
from bfit.stages import prerun
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.stage import Job, Stage, Summary


def _settings(job: Job) -> dict[str, str]:
    return {"the cluster settings": fingerprint.digest(asdict(job.config.sections.cluster))}


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> Summary:
    with open_artifact(job.artifact("prerun")) as file:
        found = restore(file, "chains", prerun.Found)
    groups, sections = found.groups, job.config.sections
    settings = cluster_within(
        sections.cluster, found.left_of(sections.budget), len(groups), len(found.linear)
    )
    job.progress("cluster", f"{len(groups)} groups of chains")
    proposal = first_proposal(job.analysis.target.with_linear(found.linear), groups, settings, job.workers)
    store_names(out, job.analysis.names)
    store(out, "proposal", proposal)
    store(out, "chains", replace(found, evaluations=found.evaluations + evaluations_spent(groups, settings)))
    return {
        "groups": len(groups),
        "components": [len(density.mixture.weights) for density in proposal.groups],
        "mixture_dimensions": [density.mixture.dimension for density in proposal.groups],
    }


STAGE = Stage("cluster", prerun.STAGE, _settings, _compute)
