"""Patches of the chains become a mixture proposal."""

from dataclasses import asdict

import h5py

from bfit.artifacts import fingerprint
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore, store, store_names
from bfit.config.load import Config
from bfit.sampling.cluster import first_proposal
from bfit.sampling.groups import Group
from bfit.stages import prerun
from bfit.stages.stage import Job, Stage, Summary


def _settings(config: Config) -> dict[str, str]:
    return {"the cluster settings": fingerprint.digest(asdict(config.sections.cluster))}


def _compute(job: Job, out: h5py.File) -> Summary:
    with open_artifact(job.artifact("prerun")) as file:
        groups, evaluations = restore(file, "groups", list[Group]), restore(file, "evaluations", int)
    job.progress("cluster", f"{len(groups)} groups of chains")
    proposal = first_proposal(groups, job.config.sections.cluster, job.workers)
    store_names(out, job.analysis.names)
    store(out, "proposal", proposal)
    store(out, "groups", groups)
    store(out, "evaluations", evaluations)
    return {
        "groups": len(groups),
        "components": [len(density.mixture.weights) for density in proposal.groups],
        "mixture_dimensions": [density.mixture.dimension for density in proposal.groups],
    }


STAGE = Stage("cluster", prerun.STAGE, _settings, _compute)
