"""The best fit in each mode and box, with its χ², p value and pulls."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np

from bfit.config import fingerprint
from bfit.inference import goodness
from bfit.inference.analysis import Analysis
from bfit.inference.descriptions import fit_warnings
from bfit.inference.fit import start_rows
from bfit.inference.series import bands_and_derived
from bfit.inference.standard import BestFits
from bfit.inference.summaries import MAX_SHOWN, GofSummary, PmcSummary
from bfit.inference.unmeasured import unmeasured_warnings
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import DATASETS, Checkpoint
from bfit.pipeline.stage import Figures, Job, Stage
from bfit.report import tables, text
from bfit.report.drawing import Drawing
from bfit.report.series import MeasuredData, data_pages, pull_pages
from bfit.sampling.results import WeightedSample
from bfit.storage.artifacts import open_artifact, read_header, store_names


def _settings(job: Job) -> dict[str, str]:
    sections = job.config.sections
    labels = [
        (m.entry.experiment, m.entry.source, m.limit, [(str(o), o.sign) for o in m.observables])
        for m in job.config.measurements
    ]
    return {
        "the boxes": fingerprint.digest(sections.boxes),
        "the labels": fingerprint.digest([labels, sections.convention]),
    }


def _rows(job: Job, pmc: PmcSummary) -> WeightedSample:
    with open_artifact(job.artifact("pmc")) as file:
        return start_rows(WeightedSample(*(file[name] for name in DATASETS)), len(pmc["modes"]))


def best_fits_of(job: Job, rows: WeightedSample | None = None) -> BestFits:
    """Return the best fits of a job's sample, whose first `rows` may have been read already."""
    if (header := read_header(job.artifact("pmc"))).identity not in job.best_fits:
        fit, rows = job.fit(), rows or _rows(job, header.summary)
        job.best_fits[header.identity] = fit.best_fits(fit.maximise(rows, len(header.summary["modes"])), rows)
    return job.best_fits[header.identity]


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> GofSummary:
    analysis, fit = job.analysis, job.fit()
    pmc: PmcSummary = read_header(job.artifact("pmc")).summary
    rows = _rows(job, pmc)
    boxes = [fit.box(name) for name in job.config.sections.boxes]
    job.progress("gof", "searching for the best fit in each mode")
    modes = fit.described(best_fits_of(job, rows), pmc["modes"])
    shown = (analysis.of_interest + analysis.derived_names)[: max(MAX_SHOWN, len(analysis.of_interest))]
    summary: GofSummary = {
        "shown": shown,
        "widths": _widths(analysis, rows, shown),
        "modes": modes,
        "boxes": boxes,
        "measurements": [
            {"observables": [str(o) for o in m.observables], "experiment": m.entry.experiment or ""}
            for m in analysis.measurements
        ],
        "warnings": fit_warnings(modes[0]) + unmeasured_warnings(analysis, rows.samples, rows.weights),
    }
    if analysis.measurements:
        standard = fit.goodness.standard.draws
        summary["bands"], summary["derived_data"] = bands_and_derived(
            analysis, standard, rows.samples, rows.weights
        )
    store_names(out, analysis.names)
    out["points"] = [list(best["point"].values()) for best in modes + boxes]
    out["pulls"] = [best.get("pulls", []) for best in modes + boxes]
    return summary


def _widths(analysis: Analysis, rows: WeightedSample, names: list[str]) -> dict[str, float]:
    """Roughly half the central 68 % of the heaviest mode. It says how many digits of a best fit to show."""
    kept = np.flatnonzero((rows.mode == 0) & (rows.log_weights > -np.inf))[:2000]
    low, high = np.quantile(analysis.with_derived(rows.samples[kept]), goodness.ONE_SIGMA, axis=0)
    widths = dict(zip(analysis.names + analysis.derived_names, ((high - low) / 2).tolist(), strict=True))
    return {name: widths[name] for name in names}


def _figures(job: Job, path: Path, summary: GofSummary) -> Figures:
    rows, labels = summary["modes"][0].get("observables", []), job.config.labels
    data = MeasuredData.of(summary, job.config.sections.convention, labels)
    figures: Figures = {
        name: partial(Drawing, "pulls.draw_pulls", page, data.experiments, labels)
        for name, page in pull_pages(rows).items()
    }
    for name, series in data_pages(rows).items():
        figures[name] = partial(Drawing, "binned.draw_data", data, list(series))
    return figures


STAGE = Stage(
    "gof",
    sampling.PMC,
    _compute,
    text.gof_text,
    digests=_settings,
    applies=lambda config: config.theory or config.sections.boxes,
    check=lambda analysis: [analysis.box(name) for name in analysis.config.sections.boxes],
    tables=lambda job, summary: tables.gof_tables(summary, job.config.labels, job.unquoted),
    figures=_figures,
)
