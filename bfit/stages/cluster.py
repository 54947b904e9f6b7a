"""Patches of the chains become a mixture proposal."""

from dataclasses import asdict, replace

import h5py

from bfit.artifacts import fingerprint
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore, store, store_names
from bfit.config.load import Config
from bfit.sampling.cluster import evaluations_spent, first_proposal
from bfit.stages import prerun
from bfit.stages.stage import Job, Stage, Summary


def _settings(config: Config) -> dict[str, str]:
    return {"the cluster settings": fingerprint.digest(asdict(config.sections.cluster))}


def _compute(job: Job, out: h5py.File) -> Summary:
    with open_artifact(job.artifact("prerun")) as file:
        found = restore(file, "chains", prerun.Found)
    groups, settings = found.groups, job.config.sections.cluster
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
