"""Adapt the proposal, draw the weighted sample, and compute the evidence."""

from dataclasses import asdict

import h5py
import numpy as np

from bfit.arrays import Integers, slices
from bfit.artifacts import fingerprint
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore, store, store_names
from bfit.errors import point_text
from bfit.sampling.budget import pmc_within
from bfit.sampling.diagnostics import check_sample, largest_chain_weight, pareto_k
from bfit.sampling.final import Sums
from bfit.sampling.pmc import Adaptation, draws_per_step
from bfit.sampling.proposal import Proposal
from bfit.stages import cluster
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.prerun import Found, centre
from bfit.stages.sample_file import bytes_per_draw, write_sample
from bfit.stages.stage import MAX_SHOWN, Job, Needs, Stage, Summary

MAX_PARETO_DRAWS = 1_000_000
OUTLIERS = 8


def _settings(job: Job) -> dict[str, str]:
    return {"the pmc settings": fingerprint.digest(asdict(job.config.sections.pmc))}


def _needs(job: Job) -> Needs:
    sections, row = job.config.sections, bytes_per_draw(len(job.analysis.names))
    settings, cap = sections.pmc, sections.budget or np.inf
    step = settings.step_samples or (settings.samples_per_component or 0) * sections.cluster.components
    memory, disk = (
        min(step, cap) * row * (2 * settings.recycle + 2),
        2 * min(settings.final_samples, cap) * row,
    )
    return Needs(int(memory), int(disk), "pmc.final_samples or pmc.step_samples")


def _outliers(out: h5py.File, sums: Sums) -> Integers | None:
    """The rows of the heaviest draws, if these few have halved the effective sample size."""
    log_weights, rows = out["log_weights"], np.empty(0, dtype=int)
    for chunk in slices(len(log_weights), 1_000_000):
        count = min(OUTLIERS, chunk.stop - chunk.start)
        rows = np.sort(np.r_[rows, chunk.start + np.argpartition(-log_weights[chunk], count - 1)[:count]])
        rows = np.sort(rows[np.argsort(-log_weights[rows], kind="stable")[:OUTLIERS]])
    squares = np.exp(2 * (log_weights[rows] - sums.log_unit)).sum()
    return rows if squares > sums.squares.sum() / 2 else None


def _compute(job: Job, out: h5py.File, checkpoint: Checkpoint) -> Summary:
    with open_artifact(job.artifact("cluster")) as file:
        found, first = restore(file, "chains", Found), restore(file, "proposal", Proposal)
    sections, names, groups = job.config.sections, job.analysis.names, found.groups
    target = job.analysis.target.with_linear(found.linear)
    settings = pmc_within(sections.pmc, found.left_of(sections.budget), draws_per_step(first, sections.pmc))
    adaptation = checkpoint.load(Adaptation) or Adaptation.of(first)
    while True:
        while not adaptation.finished:
            adaptation.advance(
                target, groups, settings, sections.cluster.shrinkage, job.seed("pmc"), job.workers
            )
            job.progress(
                "pmc", f"step {len(adaptation.steps)}: perplexity {adaptation.steps[-1].perplexity:.0%}"
            )
            checkpoint.offer(adaptation)
        checkpoint.save(adaptation)
        proposal = adaptation.final_proposal(settings)
        sums = write_sample(job, target, proposal, settings, adaptation.attempt, out, checkpoint)
        if not adaptation.may_retry(settings) or (heavy := _outliers(out, sums)) is None:
            break
        job.progress("pmc", "a few draws dominate the final sample; adapting to them")
        outliers = target.coordinates(out["samples"][heavy])
        adaptation.reopen(target, groups, outliers, out["mode"][heavy], job.seed("retry"), job.workers)
    store_names(out, names)
    for name, value in {"chains": found, "first_proposal": first, "proposal": proposal}.items():
        store(out, name, value)

    mode_of_group, masses, means, errors = sums.modes()
    for rows in slices(sums.count, 1_000_000):
        out["mode"][rows] = mode_of_group[out["mode"][rows]]
    store(out, "mode_of_group", mode_of_group)
    chain_weight, group = largest_chain_weight(groups, proposal, sums.log_evidence)
    where = point_text(names[:4], list(centre(names, target, groups[group]).values())[:4], ".3g")
    return {
        "log_evidence": sums.log_evidence,
        "log_evidence_error": sums.log_evidence_error,
        "samples": sums.count,
        "ess": sums.ess,
        "ess_fraction": sums.ess / sums.count,
        "perplexity": sums.perplexity,
        "pareto_k": pareto_k(out["log_weights"][:MAX_PARETO_DRAWS]),
        "largest_chain_weight": chain_weight,
        "evaluations": found.evaluations + adaptation.evaluations + (adaptation.attempt + 1) * sums.count,
        "modes": [
            {
                "mass": mass,
                "log_evidence": sums.log_evidence + np.log(mass),
                "log_evidence_error": error,
                "mean": dict(zip(names, mean, strict=True)),
            }
            for mass, mean, error in zip(masses.tolist(), means.tolist(), errors.tolist(), strict=True)
        ],
        "shown": job.analysis.of_interest[:MAX_SHOWN],
        "standard_model": job.config.standard_model,
        "data": fingerprint.of_evidence(job.config),
        "attempts": adaptation.attempt + 1,
        "steps": [asdict(step) for step in adaptation.steps],
        "problems": check_sample(sums.ess, sums.count, chain_weight, where),
    }


STAGE = Stage("pmc", cluster.STAGE, _settings, _compute, needs=_needs)
