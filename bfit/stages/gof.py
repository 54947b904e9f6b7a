"""The best fit in each mode and box, with its pulls and p values."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from bfit.arrays import Array
from bfit.artifacts import fingerprint
from bfit.artifacts.files import read_header
from bfit.artifacts.records import store_names
from bfit.config.wcxf import as_wcxf
from bfit.physics.slots import wilson_shifts
from bfit.report.drawing import Drawing
from bfit.sampling.maximise import GENERATIONS, maximise, population
from bfit.stages import pmc
from bfit.stages.boxes import box_evidence, box_job
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.posterior import Posterior
from bfit.stages.stage import MAX_SHOWN, Figures, Job, Stage, Summary
from bfit.stats.goodness import goodness, pseudo_experiments

PSEUDO_EXPERIMENTS = 100_000
MAX_MODES = 20
SAMPLES = 200_000


def _settings(job: Job) -> dict[str, str]:
    labels = [
        (m.entry.experiment, [(str(o), o.sign) for o in m.observables]) for m in job.config.measurements
    ]
    own = {"the boxes": job.config.sections.boxes, "the labels": [labels, job.config.sections.convention]}
    return {name: fingerprint.digest(value) for name, value in own.items()}


def _moments(posterior: Posterior, mode: int) -> tuple[Array, Array]:
    """Of one mode. The weights are tempered, as a light mode may have few draws."""
    rows = (posterior.modes == mode) & (posterior.log_weights > -np.inf)
    points, log_weights = posterior.samples[rows], posterior.log_weights[rows]
    weights = np.exp(np.minimum(log_weights - np.quantile(log_weights, 0.9), 0))
    covariance = np.atleast_2d(np.cov(points.T, aweights=weights, ddof=0))
    return np.average(points, axis=0, weights=weights), covariance + np.diag(
        np.diag(covariance)
    ) * points.shape[1] / len(points) ** 2


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> Summary:
    analysis, budget = job.analysis, job.config.sections.budget
    posterior = Posterior.read(job.artifact("pmc"), SAMPLES)
    drawn = np.bincount(posterior.modes[posterior.log_weights > -np.inf], minlength=MAX_MODES)
    modes = [
        {"mode": index + 1, **{key: mode[key] for key in ("mass", "log_evidence", "log_evidence_error")}}
        for index, mode in enumerate(read_header(job.artifact("pmc")).summary["modes"][:MAX_MODES])
        if drawn[index] > 1
    ]
    starts = [(analysis.target, *_moments(posterior, mode["mode"] - 1)) for mode in modes]
    boxes = []
    for index, name in enumerate(job.config.sections.boxes, 1):
        inner = box_job(job, index, name)
        boxes.append(box_evidence(job, inner, name))
        starts.append((inner.analysis.target, *_moments(Posterior.read(inner.artifact("pmc"), SAMPLES), 0)))

    job.progress("gof", f"searching for {len(starts)} best fits")
    affordable = (budget or 10**12) // (10 * len(starts) * population(len(analysis.names)))
    tasks = [
        (*start, min(GENERATIONS, max(affordable, 5)), job.seed("gof").child(k))
        for k, start in enumerate(starts)
    ]
    points = np.array([point for point, _ in job.workers.map(maximise, tasks)])
    for entry, fit in zip(modes + boxes, _describe(job, points), strict=True):
        entry.update(fit)
    store_names(out, analysis.names)
    out["points"] = points
    out["pulls"] = [entry.get("pulls", []) for entry in modes + boxes]
    return {
        "shown": analysis.of_interest[:MAX_SHOWN],
        "modes": modes,
        "boxes": boxes,
        "measurements": _measurement_labels(job),
    }


def _describe(job: Job, points: Array) -> list[Summary]:
    analysis, config = job.analysis, job.config
    log_posterior = analysis.log_likelihood(points) + analysis.log_prior(points)
    fits: list[Summary] = [
        {"point": dict(zip(analysis.names, point.tolist(), strict=True)), "log_posterior": float(value)}
        for point, value in zip(points, log_posterior, strict=True)
    ]
    for fit in fits if config.theory else ():
        shifts = wilson_shifts(analysis.central | fit["point"], config.ties, config.standard_model)
        fit["wcxf"] = as_wcxf(shifts, analysis.central["mu"])
    if config.measurements:
        fitted = sum(not config.parameters[name].nuisance for name in analysis.names)
        densities = [measurement.density for measurement in config.measurements]
        pseudo = pseudo_experiments(densities, PSEUDO_EXPERIMENTS, job.seed("pseudo").generator())
        for fit, predictions in zip(
            fits, analysis.predictions(analysis.measured, analysis.names, points), strict=True
        ):
            fit.update(asdict(goodness(analysis.measured_likelihood, predictions, fitted, pseudo)))
            fit["pulls"] = [sign * pull for sign, pull in zip(_pull_signs(job), fit["pulls"], strict=True)]
    return fits


def _pull_signs(job: Job) -> list[int]:
    """From the convention of each measurement to that of the output."""
    convention = job.config.sections.convention
    firsts = [m.observables[0] if len(m.observables) == 1 else None for m in job.config.measurements]
    return [first.sign * first.in_convention(convention).sign if first else 1 for first in firsts]


def _measurement_labels(job: Job) -> list[Summary]:
    return [
        {"observables": [str(o) for o in m.observables], "experiment": m.entry.experiment or ""}
        for m in job.config.measurements
    ]


def _figures(job: Job, path: Path, summary: Summary) -> Figures:
    if not summary["measurements"]:
        return {}
    return {"pulls": partial(Drawing, "pulls", summary["measurements"], summary["modes"][0]["pulls"])}


STAGE = Stage("gof", pmc.STAGE, _settings, _compute, _figures)
