"""The distributions of observables, under the posterior or the prior."""

from functools import partial
from typing import Any

import h5py
import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.artifacts import fingerprint
from bfit.artifacts.records import restore, store, store_names
from bfit.errors import refusal
from bfit.physics.predictor import Predictor
from bfit.sampling.seeds import Seed
from bfit.stages import pmc
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.posterior import Posterior
from bfit.stages.stage import Figures, Job, Needs, Stage, Summary
from bfit.stats.densities import Density, describe
from bfit.stats.priors import ProductPrior
from bfit.stats.weights import effective_size, normalised

VALUES_PER_TASK = 1_000_000
PANELS_PER_FIGURE = 20


def _settings(job: Job, source: str) -> dict[str, str]:
    config = job.config
    if not config.predictions or not config.sections.predict:
        raise refusal(config.source, "there is nothing to predict; list observables under `predict:`")
    wanted = [(str(observable), observable.sign) for observable in config.predictions]
    own = {
        "the predictions": fingerprint.digest([wanted, config.sections.predict.samples]),
        "--prior": source,
    }
    return job.model_digests | own


def _needs(job: Job) -> Needs:
    section = job.config.sections.predict
    n = section.samples if section else 0
    return Needs(
        8 * n * (len(job.analysis.names) + 40), 8 * n * len(job.config.predictions), "predict.samples"
    )


def _chunk(predictor: Predictor, fitted: Array, prior: ProductPrior, seed: Seed) -> Array:
    return predictor.in_chunks(np.hstack([fitted, prior.sample(len(fitted), seed.generator())]))


def _compute(job: Job, out: h5py.File, _: Checkpoint, source: str) -> Summary:
    analysis, observables = job.analysis, job.config.predictions
    assert job.config.sections.predict
    n = job.config.sections.predict.samples
    if source == "posterior":
        sample = Posterior.read(job.artifact("pmc"), n)
    else:
        sample = Posterior([], np.empty((n, 0)), np.zeros(n), np.zeros(n, dtype=np.int16))
    # A draw outside the priors has no weight, and may lie outside the tables.
    kept = np.flatnonzero(sample.log_weights > -np.inf)
    drawn = [name for name in analysis.influential(observables) if name not in sample.names]
    predictor, prior = analysis.predictor(observables, sample.names + drawn), analysis.prior_of(drawn)

    names = [str(observable) for observable in observables]
    store_names(out, names)
    out["log_weights"], out["mode"] = sample.log_weights[kept], sample.modes[kept]
    values = out.create_dataset("values", (len(names), len(kept)), float)
    chunks = slices(len(kept), min(25_000, VALUES_PER_TASK // len(names)))
    tasks = ((predictor, sample.samples[kept[c]], prior, job.seed("predict").child(c.start)) for c in chunks)
    for chunk, result in zip(chunks, job.workers.stream(_chunk, tasks), strict=True):
        if not np.isfinite(result).all():
            name = names[np.isfinite(result).all(axis=1).argmin()]
            raise refusal(
                job.config.place("predict"), f"{name} is undefined for these parameters: it divides by zero"
            )
        values[:, chunk] = result
        job.progress("predict", f"{chunk.stop:,} of {len(kept):,} points", chunk.stop / len(kept) / 2)

    weights = normalised(sample.log_weights[kept])
    return {
        "source": source,
        "convention": job.config.sections.convention,
        "ess": effective_size(weights),
        "drawn_from_prior": drawn,
        "observables": _describe_all(job, names, weights, sample.modes[kept], out),
    }


def _describe_all(
    job: Job, names: list[str], weights: Array, modes: Integers, out: h5py.File
) -> dict[str, Any]:
    densities, described = out.create_group("densities"), dict[str, Any]()
    tasks = ((out["values"][row], weights, modes) for row in range(len(names)))
    for name, (description, density) in zip(names, job.workers.stream(describe, tasks), strict=True):
        described[name] = description
        store(densities, name, density)
        job.progress(
            "predict", f"{len(described)} of {len(names)} densities", (1 + len(described) / len(names)) / 2
        )
    return described


def _figures(job: Job, file: h5py.File, summary: Summary) -> Figures:
    def page(names: list[str]) -> Any:
        from bfit.report.predictions import draw_predictions

        densities = {name: restore(file["densities"], name, Density | None) for name in names}
        return draw_predictions(densities, summary)

    names = list(summary["observables"])
    pages = slices(len(names), PANELS_PER_FIGURE)
    return {
        "predictions" + (f"-{k + 1}" if k else ""): partial(page, names[rows]) for k, rows in enumerate(pages)
    }


def _stage(source: str, parent: Stage | None) -> Stage:
    return Stage(
        "predict",
        parent,
        partial(_settings, source=source),
        partial(_compute, source=source),
        _figures,
        _needs,
    )


STAGE = _stage("posterior", pmc.STAGE)
PRIOR_STAGE = _stage("prior", None)
