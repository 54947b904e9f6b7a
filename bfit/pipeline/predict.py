"""The distributions of observables, under the posterior or the prior."""

from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path

import h5py
import numpy as np

from bfit.arrays import Array, slices
from bfit.config import fingerprint
from bfit.config.checked import Config
from bfit.config.sections import PredictSection
from bfit.errors import at, error_at
from bfit.inference import budgets
from bfit.inference.analysis import Analysis
from bfit.inference.fit import Needs
from bfit.inference.goodness import standard_band
from bfit.inference.likelihood import Predictions
from bfit.inference.summaries import Described, PmcSummary, Prediction, PredictSummary
from bfit.measurements.measurement import observables_of
from bfit.physics.flavio.tables import FlavioTables
from bfit.physics.observables import Observable, parse_observable
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.posterior import Posterior, describe_columns, mode_weights, read_densities, store_density
from bfit.pipeline.stage import Figures, Job, Stage
from bfit.report import tables, text
from bfit.report.cells import Table
from bfit.report.drawing import Drawing, Layer
from bfit.report.labels import observable_label
from bfit.report.series import file_name, paged
from bfit.sampling.context import Seed
from bfit.stats.marginals import Description, MarginalDensity, estimate_density
from bfit.stats.weights import effective_size, normalised, systematic_resample
from bfit.storage.artifacts import open_artifact, restore, store_names

VALUES_PER_TASK = 1_000_000
MAX_DOUBLE = 20
"""The values of more observables are stored in single precision."""
PANELS_PER_FIGURE = 35
BANDS_PER_FIGURE = 12

Binned = dict[str, dict[tuple[float, float], Description]]


def _asked(config: Config) -> tuple[PredictSection, list[Observable]]:
    """The section and its observables. Without one, the command predicts all that is measured."""
    measured = (o.in_convention(config.sections.convention) for o in observables_of(config.measurements))
    if not (observables := config.predictions or list(dict.fromkeys(measured))):
        raise error_at(config.source, "there is nothing to predict; list observables under `predict:`")
    return config.sections.predict or PredictSection(), observables


def _planes(config: Config) -> list[list[str]]:
    assert config.theory
    planes = [
        [str(parse_observable(name, config.theory)) for name in pair] for pair in _asked(config)[0].planes
    ]
    if any(x == y for x, y in planes):
        raise error_at(config.place("predict", "planes"), "a plane has two different observables")
    return [list(pair) for pair in dict.fromkeys(map(tuple, planes))]


def _settings(job: Job, source: str) -> dict[str, str]:
    config, observables = job.config, _asked(job.config)[1]
    wanted = [(str(observable), observable.sign) for observable in observables]
    return (
        job.model_digests
        | fingerprint.of_definitions(config, observables)
        | {
            "the predictions": fingerprint.digest([wanted, config.sections.convention]),
            "--prior": source,
        }
    )


def _needs(job: Job) -> Needs:
    section, observables = _asked(job.config)
    memory, disk = (
        8 * section.samples * (len(job.analysis.names) + 40),
        8 * section.samples * len(observables),
    )
    return Needs(memory, disk, "predict.samples")


def _chunk(predictor: Predictions, fitted: Array, analysis: Analysis, drawn: list[str], seed: Seed) -> Array:
    missing = analysis.draw_missing(drawn, len(fitted), seed.generator())
    return predictor.in_chunks(np.hstack([fitted, missing]))


def _compute(job: Job, out: h5py.File, _: Checkpoint, source: str) -> PredictSummary:
    analysis, (section, observables) = job.analysis, _asked(job.config)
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
    fixed = source == "posterior" and analysis.fixed_errors
    if fixed and not set(drawn).isdisjoint(analysis.influential_on(analysis.measurements)):
        job.progress.warn(
            "with `theory_errors: fixed` the data narrow no nuisance parameter, so each prediction has its whole "
            "theory error on top of the fit's. That of a measured observable can be far wider than with `sampled`"
        )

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
    weights, modes = normalised(sample.log_weights[kept]), sample.modes[kept]
    origin, sums, squares = None, np.zeros(len(names)), np.zeros((len(names), len(names)))
    for chunk, result in zip(chunks, results, strict=True):
        if not np.isfinite(result).all():
            name = names[np.isfinite(result).all(axis=1).argmin()]
            cause = f"{name} is undefined for these parameters: it divides by zero"
            raise error_at(job.config.place("predict"), cause)
        values[:, chunk] = result
        # Counted from a first draw, the sums keep their digits.
        result -= (origin := result[:, :1].copy() if origin is None else origin)
        sums, squares = sums + result @ weights[chunk], squares + (result * weights[chunk]) @ result.T
        job.progress("predict", f"{chunk.stop:,} of {len(kept):,} points", chunk.stop / len(kept))
    out["covariance"] = (squares + squares.T) / 2 - np.outer(sums, sums)
    for x, y in (planes := _planes(job.config)):
        pair = [values[names.index(name)].astype(float) for name in (x, y)]
        store_density(
            out.require_group(f"2d/{x}"),
            y,
            estimate_density(pair, weights, section.histogram, sample.efficiency),
        )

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
        "observables": _with_context(job, whole, sample, drawn),
        "planes": planes,
        "modes": [
            {"mode": k, "observables": described(out.create_group(f"modes/{k}"), w)} for k, w in per_mode
        ],
    }


def _with_context(
    job: Job, described: Described, sample: Posterior, drawn: list[str]
) -> dict[str, Prediction]:
    """With the SM's values and the error budgets."""
    analysis, observables = job.analysis, _asked(job.config)[1]
    rows, columns = systematic_resample(sample.weights(), budgets.DRAWS), sample.names + drawn
    draws = np.hstack(
        [sample.samples[rows], analysis.draw_missing(drawn, len(rows), job.seed("budget").generator())]
    )
    centre = np.array([analysis.central[name] for name in columns])
    if sample.names:
        centre[: len(sample.names)] = budgets.typical_point(
            analysis, sample.names, sample.samples[rows], sample.modes[rows] == sample.modes[rows].min()
        )
    standard, errors = (
        standard_band(analysis, observables),
        budgets.error_budgets(analysis, observables, columns, draws, centre),
    )
    return {
        name: Prediction(
            **own, sm=standard.central[k].item(), sm_error=standard.error[k].item(), budget=errors[k]
        )
        for k, (name, own) in enumerate(described.items())
    }


def _plane(path: Path, pair: list[str], summary: PredictSummary, own: dict[str, str]) -> Drawing:
    with open_artifact(path) as file:
        density = restore(file[f"2d/{pair[0]}"], pair[1], MarginalDensity | None)
    labels, predictions = (
        [observable_label(name, own) for name in pair],
        [summary["observables"][name] for name in pair],
    )
    return Drawing("planes.draw_observables", density, predictions, labels, summary["source"])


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
        series = list(_series(_asked(job.config)[1], described).items())
        for name, names in paged(f"predictions{suffix}", list(described), PANELS_PER_FIGURE).items():
            figures[name] = partial(_panels, path, group, names, title, job.config.labels)
        for name, page in paged(f"bands{suffix}", series, BANDS_PER_FIGURE).items():
            figures[name] = partial(Drawing, "binned.draw_bands", dict(page), job.config.labels)
    for pair in summary["planes"]:
        figures[file_name(" ".join(pair), figures, "predictions-plane")] = partial(
            _plane, path, pair, summary, job.config.labels
        )
    return figures


def _tables(job: Job, summary: PredictSummary, stem: str = "predict") -> list[Table]:
    labels, ending = job.config.labels, stem.removeprefix("predict")
    with open_artifact(job.artifact(stem)) as file:
        covariance = tables.covariance_table(list(summary["observables"]), file["covariance"][()], labels)
    found = [
        tables.predictions_table(described, suffix.replace("-mode", "-in-mode"), labels)
        for suffix, _, described in _parts(summary)
    ]
    return [
        replace(t, name=t.name + ending)
        for t in (*found, tables.budget_table(summary["observables"], labels), covariance)
    ]


def _stage(source: str, parent: Stage[PmcSummary] | None) -> Stage[PredictSummary]:
    return Stage(
        "predict",
        parent,
        partial(_compute, source=source),
        text.predict_text,
        digests=partial(_settings, source=source),
        applies=lambda config: config.predictions,
        check=lambda analysis: (analysis.influential(analysis.config.predictions), _planes(analysis.config)),
        needs=_needs,
        tables=_tables,
        figures=_figures,
        calls_likelihood=False,
    )


STAGE = _stage("posterior", sampling.PMC)
PRIOR_STAGE = _stage("prior", None)
PRIOR_ASIDE = replace(PRIOR_STAGE, suffix="-prior", tables=partial(_tables, stem="predict-prior"))
"""Where the predictions from the prior go, once predict.h5 has those of the posterior."""
