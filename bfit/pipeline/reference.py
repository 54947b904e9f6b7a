"""The reference posterior of a signal, and the look-alike prior that follows from it."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np

from bfit.errors import at, error_at
from bfit.inference.summaries import ReferenceSummary
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.stage import Job, Stage
from bfit.reference_priors.lookalike import Lookalike
from bfit.reference_priors.posterior import SignalPosterior
from bfit.report import tables, text
from bfit.report.drawing import Drawing
from bfit.storage.artifacts import open_artifact, restore, store

PROBABILITIES = ("0.16", "0.5", "0.84", "0.95")
MAP_POINTS = 301


def _settings(job: Job) -> dict[str, str]:
    if not job.config.reference:
        raise error_at(job.config.source, "there is no section `reference:`")
    return {name: value for name, value in job.model_digests.items() if name != "the seed"}


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> ReferenceSummary:
    assert job.config.reference
    job.progress(
        "reference", "computing the posterior" + " and the surface term" * bool(job.config.reference.signal)
    )
    factor = job.analysis.lookalike
    with at(job.config.place("reference")):
        posterior = factor.prior.posterior if factor else job.config.reference.posterior()
    store(out, "posterior", posterior)
    quantiles = posterior.quantile(np.array(PROBABILITIES, dtype=float)).tolist()
    summary: ReferenceSummary = {
        "mode": posterior.mode,
        "mean": posterior.mean,
        "quantiles": dict(zip(PROBABILITIES, quantiles, strict=True)),
    }
    if factor:
        prior = factor.prior
        store(out, "lookalike", prior)
        summary["lookalike"] = {
            "parameters": list(factor.signal.names),
            "surface": "constant" if prior.constant_surface else "computed",
            "range": prior.reach.tolist(),
            "reachable": prior.reachable,
            "cdf_difference": prior.cdf_difference,
        }
    return summary


def _drawing(job: Job, path: Path, summary: ReferenceSummary) -> Drawing:
    with open_artifact(path) as file:
        posterior = restore(file, "posterior", SignalPosterior)
        prior = restore(file, "lookalike", Lookalike | None)
    plane = None
    if prior and len(names := summary["lookalike"]["parameters"]) == 2:
        low, high = prior.cells.low.min(0), (prior.cells.low + prior.cells.size).max(0)
        edges = [np.linspace(*ends, MAP_POINTS + 1) for ends in zip(low, high, strict=True)]
        axes = [(x[1:] + x[:-1]) / 2 for x in edges]
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        signal = job.analysis.signal(grid).reshape(MAP_POINTS, -1)
        plane = names, axes, signal, np.exp(prior.log_density(signal))
    surface = prior and (prior.knots, prior.surface)
    return Drawing("reference.draw_reference", posterior, summary, surface, plane)


def reuse(job: Job) -> None:
    """Spare the analysis the surface term, which an up-to-date artifact already holds."""
    with open_artifact(job.artifact("reference")) as file:
        job.analysis.known_lookalike = restore(file, "lookalike", Lookalike | None)


STAGE = Stage(
    "reference",
    None,
    _compute,
    text.reference_text,
    digests=_settings,
    applies=lambda config: config.reference,
    tables=lambda _, summary: [tables.reference_table(summary)],
    figures=lambda job, path, summary: {"reference": partial(_drawing, job, path, summary)},
    calls_likelihood=False,
)
