"""The best fit in each mode and box, with its χ², p value and pulls."""

from dataclasses import asdict, fields
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from bfit.arrays import Array
from bfit.inference import goodness
from bfit.inference.analysis import Analysis
from bfit.inference.descriptions import FAR, fit_warnings
from bfit.inference.goodness import pseudo_experiments, thesis_goodness, thesis_pull
from bfit.measurements.measurement import rows_of
from bfit.physics.eft.wcxf import as_wcxf
from bfit.physics.operators import wilson_shifts
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.stage import MAX_SHOWN, Figures, Job, Stage, Summary
from bfit.report.drawing import Drawing
from bfit.report.series import data_pages, pull_pages
from bfit.sampling.optimise import Maximum, maximise
from bfit.sampling.results import WeightedSample
from bfit.storage import fingerprint
from bfit.storage.artifacts import open_artifact, read_header, store_names

PSEUDO_EXPERIMENTS = 100_000
MAX_MODES = 20
SAMPLES = 200_000
MIN_GRADIENTS = 60
"""What the search for a best fit may spend under the tightest budget."""
LISTED_NUISANCES = 10


def _settings(job: Job) -> dict[str, str]:
    sections = job.config.sections
    labels = [
        (m.entry.experiment, m.entry.source, m.limit, [(str(o), o.sign) for o in m.observables])
        for m in job.config.measurements
    ]
    own = {
        "the boxes": sections.boxes,
        "the labels": [labels, sections.convention],
        "the gof settings": sections.gof.model_dump(),
    }
    return {name: fingerprint.digest(value) for name, value in own.items()}


def _read_rows(path: Path, count: int) -> WeightedSample:
    with open_artifact(path) as file:
        return WeightedSample(*(file[column.name][:count] for column in fields(WeightedSample)))


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> Summary:
    analysis, budget = job.analysis, job.config.sections.budget
    described = read_header(job.artifact("pmc")).summary["modes"][:MAX_MODES]
    rows = _read_rows(job.artifact("pmc"), SAMPLES if len(described) > 1 else SAMPLES // 10)
    drawn = np.bincount(rows.mode[rows.log_weights > -np.inf], minlength=MAX_MODES)
    modes = [
        {"mode": index + 1, **{key: mode[key] for key in ("mass", "log_evidence", "log_evidence_error")}}
        for index, mode in enumerate(described)
        if drawn[index] > 1
    ]
    starts = [goodness.best_fit_start(analysis.target, rows, mode["mode"] - 1) for mode in modes]
    from bfit.inference.fit import fit_box

    boxes = []
    for name in job.config.sections.boxes:
        box = fit_box(job, name)
        boxes.append(box.summary)
        starts.append(goodness.best_fit_start(box.target, box.rows, 0))

    job.progress("gof", f"searching for {len(starts)} best fit{'s' * (len(starts) > 1)}")
    allowed = budget and max(budget // (10 * len(starts)), MIN_GRADIENTS * (len(analysis.names) + 1))
    tasks = [(*start, None, job.seed("gof").child(k), allowed) for k, start in enumerate(starts)]
    maxima, fits = list(job.workers.map(maximise, tasks)), modes + boxes
    points = np.array([maximum.point for maximum in maxima])
    standard = goodness.standard_band(analysis) if analysis.measurements else None
    for fit, maximum in zip(fits, maxima, strict=True):
        fit.update(best_fit_entry(analysis, maximum, standard))
    shown = (analysis.of_interest + analysis.derived_names)[:MAX_SHOWN]
    summary: Summary = {
        "shown": shown,
        "widths": _widths(analysis, rows, shown),
        "modes": modes,
        "boxes": boxes,
        "measurements": [
            {"observables": [str(o) for o in m.observables], "experiment": m.entry.experiment or ""}
            for m in analysis.measurements
        ],
    }
    if standard:
        for fit, statistics in zip(fits, _by_measurement(job, points), strict=True):
            fit.update(statistics)
        fitted = goodness.fitted_band(analysis, rows.samples, rows.weights)
        summary["bands"] = _bands(analysis, {"sm": standard, "fit": fitted})
    summary["warnings"] = fit_warnings(modes[0])
    store_names(out, analysis.names)
    out["points"] = points
    out["pulls"] = [fit.get("pulls", []) for fit in fits]
    return summary


def _widths(analysis: Analysis, rows: WeightedSample, names: list[str]) -> dict[str, float]:
    """Roughly half the central 68 % of the heaviest mode. It says how many digits of a best fit to show."""
    kept = np.flatnonzero((rows.mode == 0) & (rows.log_weights > -np.inf))[:2000]
    low, high = np.quantile(analysis.with_derived(rows.samples[kept]), goodness.ONE_SIGMA, axis=0)
    widths = dict(zip(analysis.names + analysis.derived_names, ((high - low) / 2).tolist(), strict=True))
    return {name: widths[name] for name in names}


def best_fit_entry(analysis: Analysis, maximum: Maximum, standard: goodness.Band | None = None) -> Summary:
    """What the summary says of one best fit. Several can share a `standard_band`."""
    entry = _position(analysis, maximum.point) | {"converged": maximum.converged}
    if analysis.measurements:
        entry |= _goodness(analysis, maximum.point, standard or goodness.standard_band(analysis))
    return entry


def _position(analysis: Analysis, point: Array) -> Summary:
    config, named = analysis.config, dict(zip(analysis.names, point.tolist(), strict=True))
    values = analysis.values_at(named)
    position: Summary = {
        "point": named,
        "derived": {name: values[name] for name in analysis.derived_names},
        "log_posterior": float(analysis.log_likelihood(point) + analysis.log_prior(point)),
    }
    if config.theory:
        position["wcxf"] = as_wcxf(wilson_shifts(values, config.standard_model), values["mu"])
    return position


def _goodness(analysis: Analysis, point: Array, standard: goodness.Band) -> Summary:
    nuisances = goodness.nuisance_pulls(analysis, point)
    return asdict(goodness.chi_squared(analysis, point)) | {
        "observables": [vars(row) for row in goodness.number_pulls(analysis, point, standard)],
        "sources": [vars(row) for row in goodness.chi2_by_source(analysis, point)],
        "nuisances": [
            vars(row) for k, row in enumerate(nuisances) if k < LISTED_NUISANCES or abs(row.pull) > FAR
        ],
    }


def _by_measurement(job: Job, points: Array) -> list[Summary]:
    """As in the thesis: one pull for each measurement, even a correlated set, and on request its statistics."""
    analysis, signs = job.analysis, goodness.output_signs(job.analysis)
    predictions = analysis.predictions(analysis.measured, analysis.names, points)
    terms = list(zip(analysis.measurements, rows_of(analysis.measurements), strict=True))
    found: list[Summary] = [
        {
            "pulls": [
                thesis_pull(m.density, own[rows]) * (int(signs[rows[0]]) if len(rows) == 1 else 1)
                for m, rows in terms
            ]
        }
        for own in predictions
    ]
    if job.config.sections.gof.thesis:
        likelihood, dof = analysis.measured_likelihood, goodness.degrees_of_freedom(analysis)
        densities = [density for density, _ in likelihood.terms]
        pseudo = pseudo_experiments(densities, PSEUDO_EXPERIMENTS, job.seed("pseudo").generator())
        for statistics, own in zip(found, analysis.normalised(points).T, strict=True):
            statistics.update(asdict(thesis_goodness(likelihood, own, dof, pseudo)))
    return found


def _bands(analysis: Analysis, bands: dict[str, goodness.Band]) -> Summary:
    signs = goodness.output_signs(analysis)
    ends = {kind: np.sort(signs * [band.low, band.high], axis=0).T.tolist() for kind, band in bands.items()}
    return {str(o): {kind: ends[kind][row] for kind in bands} for row, o in enumerate(analysis.measured)}


def _figures(job: Job, path: Path, summary: Summary) -> Figures:
    rows = summary["modes"][0].get("observables", [])
    experiments = list(dict.fromkeys(row["experiment"] for row in rows))
    signs = "" if job.config.sections.convention == "lhcb" else " (signs of the theory convention)"
    figures: Figures = {
        name: partial(Drawing, "pulls.draw_pulls", page, experiments, job.config.labels)
        for name, page in pull_pages(rows).items()
    }
    for name, series in data_pages(rows).items():
        figures[name] = partial(Drawing, "binned.draw_data", series, summary["bands"], experiments, signs)
    return figures


STAGE = Stage("gof", sampling.PMC, _settings, _compute, _figures)
