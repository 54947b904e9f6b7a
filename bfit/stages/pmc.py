"""Adapt the proposal, draw the weighted sample, and compute the evidence."""

from dataclasses import asdict

import h5py
import numpy as np

from bfit.artifacts import fingerprint
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore, store, store_names
from bfit.config.load import Config
from bfit.errors import QualityError
from bfit.sampling.diagnostics import check_sample, largest_chain_weight, pareto_k
from bfit.sampling.final import Sums, final_sample
from bfit.sampling.parallel import slices
from bfit.sampling.pmc import Adaptation
from bfit.sampling.proposal import Proposal
from bfit.sampling.target import Target
from bfit.stages import cluster
from bfit.stages.prerun import Found, centre
from bfit.stages.stage import Job, Stage, Summary

MAX_PARETO_DRAWS = 1_000_000


def _settings(config: Config) -> dict[str, str]:
    return {"the pmc settings": fingerprint.digest(asdict(config.sections.pmc))}


def _compute(job: Job, out: h5py.File) -> Summary:
    with open_artifact(job.artifact("cluster")) as file:
        found, adaptation = restore(file, "chains", Found), Adaptation.of(restore(file, "proposal", Proposal))
    sections, names, groups = job.config.sections, job.analysis.names, found.groups
    target = job.analysis.target.with_linear(found.linear)
    while not adaptation.finished:
        adaptation.advance(
            target, groups, sections.pmc, sections.cluster.shrinkage, job.seed("pmc"), job.workers
        )
        job.progress("pmc", f"step {len(adaptation.steps)}: perplexity {adaptation.steps[-1].perplexity:.0%}")
    proposal = adaptation.final_proposal(sections.pmc)
    store_names(out, names)
    store(out, "proposal", proposal)
    store(out, "linear", found.linear)
    sums = _write_sample(job, target, proposal, out)

    mode_of_group, masses, means = sums.modes()
    for rows in slices(sums.count, 1_000_000):
        out["mode"][rows] = mode_of_group[out["mode"][rows]]
    store(out, "mode_of_group", mode_of_group)
    chain_weight, group = largest_chain_weight(groups, proposal, sums.log_evidence)
    place = ", ".join(
        f"{name} = {value:.3g}" for name, value in list(centre(names, target, groups[group]).items())[:4]
    )
    return {
        "log_evidence": sums.log_evidence,
        "log_evidence_error": sums.log_evidence_error,
        "samples": sums.count,
        "ess": sums.ess,
        "ess_fraction": sums.ess / sums.count,
        "perplexity": sums.perplexity,
        "pareto_k": pareto_k(out["log_weights"][:MAX_PARETO_DRAWS]),
        "largest_chain_weight": chain_weight,
        "evaluations": found.evaluations + adaptation.evaluations + sums.count,
        "modes": [
            {
                "mass": mass,
                "log_evidence": sums.log_evidence + np.log(mass),
                "mean": dict(zip(names, mean, strict=True)),
            }
            for mass, mean in zip(masses.tolist(), means.tolist(), strict=True)
        ],
        "steps": [asdict(step) for step in adaptation.steps],
        "problems": check_sample(sums.ess, sums.count, chain_weight, place),
    }


def _write_sample(job: Job, target: Target, proposal: Proposal, out: h5py.File) -> Sums:
    """Until the groups are joined into modes, /mode holds the group."""
    n = job.config.sections.pmc.final_samples
    out.create_dataset("samples", (n, target.dimension), float)
    for name in ("log_weights", "log_likelihood", "log_prior"):
        out.create_dataset(name, (n,), float)
    out.create_dataset("mode", (n,), np.int16)
    total: Sums | None = None
    for draws, log_prior, sums in final_sample(target, proposal, n, job.seed("final"), job.workers):
        total = total + sums if total else sums
        rows = slice(total.count - sums.count, total.count)
        out["samples"][rows], out["log_weights"][rows], out["mode"][rows] = (
            draws.points,
            draws.log_weights,
            draws.group,
        )
        out["log_likelihood"][rows], out["log_prior"][rows] = draws.log_likelihood, log_prior
        job.progress("pmc", f"final sample: {total.count:,} of {n:,} draws", total.count / n)
    if total is None or total.squares == 0:
        raise QualityError("every draw of the final sample has zero probability; raise pmc.step_samples")
    return total


STAGE = Stage("pmc", cluster.STAGE, _settings, _compute)
