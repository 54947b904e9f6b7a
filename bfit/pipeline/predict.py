"""The distributions of observables, under the posterior or the prior."""

from functools import partial
from itertools import starmap
from pathlib import Path

import h5py
import numpy as np

from bfit.arrays import Array, slices
from bfit.config import fingerprint
from bfit.errors import at, error_at
from bfit.inference.analysis import Analysis
from bfit.inference.fit import Needs
from bfit.inference.likelihood import Predictions
from bfit.inference.summaries import Described, PmcSummary, PredictSummary
from bfit.physics.flavio.tables import FlavioTables
from bfit.physics.observables import Observable
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.posterior import Posterior, describe_columns, mode_weights, read_densities
from bfit.pipeline.stage import Figures, Job, Stage
from bfit.report import tables, text
from bfit.report.cells import Table
from bfit.report.drawing import Drawing, Layer
from bfit.report.labels import observable_label
from bfit.report.series import paged
from bfit.sampling.context import Seed
from bfit.stats.marginals import Description
from bfit.stats.weights import effective_size, normalised
from bfit.storage.artifacts import store_names

VALUES_PER_TASK = 1_000_000
MAX_DOUBLE = 20
"""The values of more observables are stored in single precision."""
PANELS_PER_FIGURE = 35
BANDS_PER_FIGURE = 12

Binned = dict[str, dict[tuple[float, float], Description]]


def _settings(job: Job, source: str) -> dict[str, str]:
    config = job.config
    if not config.predictions or not config.sections.predict:
        raise error_at(config.source, "there is nothing to predict; list observables under `predict:`")
    wanted = [(str(observable), observable.sign) for observable in config.predictions]
    return (
        job.model_digests
        | fingerprint.of_definitions(config, config.predictions)
        | {
            "the predictions": fingerprint.digest([wanted, config.sections.convention]),
            "--prior": source,
        }
    )


def _needs(job: Job) -> Needs:
    section = job.config.sections.predict
    n = section.samples if section else 0
    memory, disk = 8 * n * (len(job.analysis.names) + 40), 8 * n * len(job.config.predictions)
    return Needs(memory, disk, "predict.samples")


def _chunk(predictor: Predictions, fitted: Array, analysis: Analysis, drawn: list[str], seed: Seed) -> Array:
    missing = analysis.draw_missing(drawn, len(fitted), seed.generator())
    return predictor.in_chunks(np.hstack([fitted, missing]))


def _compute(job: Job, out: h5py.File, _: Checkpoint, source: str) -> PredictSummary:
    analysis, observables = job.analysis, job.config.predictions
    section = job.config.sections.predict
    assert section
    n = section.samples
    if source == "posterior":
        sample = Posterior.read(job.artifact("pmc"), n)
    elif analysis.lookalike:
        points = analysis.sample_prior(n, job.seed("lookalike").generator())
        sample = Posterior(analysis.names, points, np.zeros(n), np.zeros(n, dtype=np.int16))
    else:
        sample = Posterior([], np.empty((n, 0)), np.zeros(n), np.zeros(n, dtype=np.int16))
    # A draw outside the priors has no weight, and may lie outside the tables.
    kept = np.flatnonzero(sample.log_weights > -np.inf)
    drawn = [name for name in analysis.influential(observables) if name not in sample.names]
    predictor = analysis.predictor(observables, sample.names + drawn)

    names = [str(observable) for observable in observables]
    store_names(out, names)
    out["log_weights"], out["mode"] = sample.log_weights[kept], sample.modes[kept]
    precision = float if len(names) <= MAX_DOUBLE else np.float32
    values = out.create_dataset("values", (len(names), len(kept)), precision)
    chunks = slices(len(kept), min(25_000, VALUES_PER_TASK // len(names)))
    tasks = (
        (predictor, sample.samples[kept[c]], analysis, drawn, job.seed("predict").child(c.start))
        for c in chunks
    )
    # A user's function may compute the coefficients, and need not be safe in threads.
    results = starmap(_chunk, tasks) if job.config.functions else job.workers.in_threads(_chunk, tasks)
    for chunk, result in zip(chunks, results, strict=True):
        if not np.isfinite(result).all():
            name = names[np.isfinite(result).all(axis=1).argmin()]
            cause = f"{name} is undefined for these parameters: it divides by zero"
            raise error_at(job.config.place("predict"), cause)
        values[:, chunk] = result
        job.progress("predict", f"{chunk.stop:,} of {len(kept):,} points", chunk.stop / len(kept))

    weights, modes = normalised(sample.log_weights[kept]), sample.modes[kept]

    def described(group: h5py.Group, weights: Array) -> Described:
        tasks = (
            (values[row], weights, section.histogram, None, sample.efficiency) for row in range(len(names))
        )
        return describe_columns(job, "predict", names, tasks, group.create_group("densities"))

    per_mode = (
        mode_weights(weights, modes, sample.efficiency) if section.per_mode and source == "posterior" else ()
    )
    whole = described(out, weights)
    for rule in (rule for rule in job.config.definitions.rules if isinstance(rule, FlavioTables)):
        for name in (name for name in rule.outputs if name in whole):
            with at(job.config.place("predict")):
                rule.check_width(name, whole[name]["mean"], whole[name]["sd"])
    return {
        "source": source,
        "convention": job.config.sections.convention,
        "ess": sample.efficiency * effective_size(weights),
        "drawn_from_prior": drawn,
        "observables": whole,
        "modes": [
            {"mode": k, "observables": described(out.create_group(f"modes/{k}"), w)} for k, w in per_mode
        ],
    }


def _panels(path: Path, group: str, names: list[str], title: str, own: dict[str, str]) -> Drawing:
    layer = Layer("", read_densities(path, f"{group}/densities", names))
    labels = {name: observable_label(name, own) for name in names}
    return Drawing("densities.draw_grid", [layer], labels, title)


def _series(observables: list[Observable], described: Described) -> Binned:
    """The quantities that are predicted in several bins, without the bins that contain others."""
    series: Binned = {}
    for o in observables:
        if o.bin:
            series.setdefault(o.series, {})[o.bin] = described[str(o)]
    finest = {
        name: {
            b: d for b, d in bins.items() if not any(b != c and b[0] <= c[0] and c[1] <= b[1] for c in bins)
        }
        for name, bins in series.items()
    }
    return {name: bins for name, bins in finest.items() if len(bins) > 1}


def _parts(summary: PredictSummary) -> list[tuple[str, str, Described]]:
    """The whole posterior and then each mode: the end of its files' names, its group, and its predictions."""
    modes = [(f"-mode-{m['mode']}", f"modes/{m['mode']}", m["observables"]) for m in summary["modes"]]
    return [("", "", summary["observables"]), *modes]


def _figures(job: Job, path: Path, summary: PredictSummary) -> Figures:
    figures: Figures = {}
    for suffix, group, described in _parts(summary):
        source = summary["source"] + suffix.replace("-mode-", ", mode ")
        title = f"Predictions from the {source} (signs: {summary['convention']})"
        series = list(_series(job.config.predictions, described).items())
        for name, names in paged(f"predictions{suffix}", list(described), PANELS_PER_FIGURE).items():
            figures[name] = partial(_panels, path, group, names, title, job.config.labels)
        for name, page in paged(f"bands{suffix}", series, BANDS_PER_FIGURE).items():
            figures[name] = partial(Drawing, "binned.draw_bands", dict(page))
    return figures


def _tables(job: Job, summary: PredictSummary) -> list[Table]:
    return [
        tables.predictions_table(described, suffix.replace("-mode", "-in-mode"), job.config.labels)
        for suffix, _, described in _parts(summary)
    ]


def _stage(source: str, parent: Stage[PmcSummary] | None) -> Stage[PredictSummary]:
    return Stage(
        "predict",
        parent,
        partial(_compute, source=source),
        text.predict_text,
        digests=partial(_settings, source=source),
        applies=lambda config: config.predictions,
        check=lambda analysis: analysis.influential(analysis.config.predictions),
        needs=_needs,
        tables=_tables,
        figures=_figures,
        calls_likelihood=False,
    )


STAGE = _stage("posterior", sampling.PMC)
PRIOR_STAGE = _stage("prior", None)
