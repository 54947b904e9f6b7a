"""Bayes factors between runs, and their densities in one figure."""

from collections.abc import Collection
from dataclasses import replace
from math import hypot, log

import numpy as np

from bfit.config.figures import FigureEntry
from bfit.errors import InputError, find_name, known_name
from bfit.inference.summaries import MAX_SHOWN, BayesFactor, Evidence, Marks, PmcSummary, PredictSummary
from bfit.parsing.document import Place
from bfit.parsing.priors import ParameterEntry
from bfit.parsing.schema import validate
from bfit.pipeline.finished import Run
from bfit.pipeline.marginals import stored_layer
from bfit.pipeline.posterior import read_densities
from bfit.pipeline.profile import stored_profile
from bfit.report.drawing import Drawing, Layer, Plane
from bfit.report.labels import observable_label
from bfit.report.tables import best_points
from bfit.runtime.workers import Workers
from bfit.stats.marginals import MarginalDensity

MAX_PREDICTIONS = 35


def bayes_factors(runs: list[Run], same_data: bool) -> list[BayesFactor]:
    """Return the Bayes factors of the first run against each other, and against each mode of it."""
    for run in runs:
        if run.pmc is None:
            raise InputError(
                f"{run.folder} has no pmc.h5, and so no evidence; for figures alone, use --figures-only"
            )
    fits: list[tuple[str, PmcSummary]] = [(run.label, run.pmc.summary) for run in runs if run.pmc]
    (first, *others), factors = fits, list[BayesFactor]()
    for label, summary in others:
        data, ours = summary["data"], first[1]["data"]
        if data["measurements"] != ours["measurements"]:
            raise InputError(
                f"{first[0]} and {label} were fitted to different data, so a Bayes factor between them has no "
                "meaning; for the overlaid contours alone, use --figures-only"
            )
        if data["likelihood"] != ours["likelihood"] and not same_data:
            raise InputError(
                f"{first[0]} and {label} have different likelihoods of your own, which may hold different data. "
                "If they are two models of the same data, use --same-data; for figures alone, --figures-only"
            )
        parts: list[tuple[int | None, Evidence]] = [(None, summary)]
        parts += enumerate(summary["modes"], 1) if len(summary["modes"]) > 1 else ()
        for mode, part in parts:
            log_factor = first[1]["log_evidence"] - part["log_evidence"]
            error = hypot(first[1]["log_evidence_error"], part["log_evidence_error"])
            factor = float(np.exp(log_factor)) if log_factor < log(1e300) else None
            factors.append({
                "for": first[0],
                "against": label,
                "mode": mode,
                "log_bayes_factor": log_factor,
                "log_bayes_factor_error": error,
                "bayes_factor": factor,
                "bayes_factor_error": factor and factor * error,
            })  # fmt: skip
    return factors


def _layer(run: Run, names: list[str], workers: Workers, logarithmic: Collection[str] = ()) -> Layer:
    stored = run.folder / "marginals.h5" if run.header("marginals") else None
    layer, gof = stored_layer(run.folder / "pmc.h5", stored, names, workers, logarithmic), run.header("gof")
    best_fits = best_points(gof.summary) if gof else []
    return replace(layer, label=run.label, best_fits=best_fits)


def _prior_layer(run: Run, layer: Layer) -> Layer:
    config, singles = run.config, dict[str, MarginalDensity | None]()
    # A look-alike prior has no marginals of its own.
    lookalike = config.get("reference", {}).get("lookalike", {}).get("parameters", [])
    entries = {name: entry for name, entry in config["parameters"].items() if not find_name(name, lookalike)}
    for name, density in layer.singles.items():
        if not density or name not in entries:
            continue
        if prior := validate(ParameterEntry, entries[name], Place(run.folder)).prior():
            x = prior.from_normal(np.linspace(-4, 4, 401))
            singles[name] = MarginalDensity([x], np.exp(prior.log_density(x)))
    return Layer("prior", singles, is_prior=True)


def _known(runs: list[Run]) -> list[str]:
    sampled = [name for run in runs for name in run.require_sample().summary["modes"][0]["mean"]]
    marginals = [header.summary for run in runs if (header := run.header("marginals"))]
    return list(dict.fromkeys(sampled + [name for own in marginals for name in own.get("derived", ())]))


def _marks(runs: list[Run]) -> Marks:
    """Where the runs differ, the first one's hold. The ranges of their priors are left out."""
    every = [run.marks for run in reversed(runs)]
    return Marks(
        standard_model={name: x for own in every for name, x in own["standard_model"].items()},
        labels={name: label for own in every for name, label in own["labels"].items()},
        ranges={},
        logarithmic=[
            name for name in every[0]["logarithmic"] if all(name in own["logarithmic"] for own in every)
        ],
    )


def overlaid_plane(runs: list[Run], entry: FigureEntry, workers: Workers) -> Drawing:
    """Return the runs' regions in one plane."""
    names, layers = [known_name(name, _known(runs), "fitted parameter") for name in entry.plane or ()], []
    for run in runs:
        if entry.regions == "posterior":
            layers.append(_layer(run, names, workers, _marks(runs)["logarithmic"]))
        elif header := run.header("profile"):
            layers.append(replace(stored_profile(run.folder / "profile.h5", header.summary), label=run.label))
        else:
            layers.append(Layer(run.label, {}, profile_sigma=3))
        if entry.regions == "posterior" and not any(layers[-1].pairs.values()):
            raise InputError(
                f"{run.label} does not fit both {' and '.join(names)}, so it has no region in their plane"
            )
    layers[1:] = [replace(layer, best_fits=[]) for layer in layers[1:]]
    return Drawing(
        "planes.draw_plane", Plane(layers, names, _marks(runs), (), entry.sigma, entry.ranges(names))
    )


def overlaid_parameters(
    runs: list[Run], wanted: list[str], ranges: dict[str, tuple[float, float]], prior: bool, workers: Workers
) -> Drawing | None:
    """Return the runs' triangle plots in one: of the `wanted` parameters, in these ranges, perhaps with the prior."""
    fits: list[tuple[Run, PmcSummary]] = [(run, run.pmc.summary) for run in runs if run.pmc]
    if not fits:
        return None
    known = _known([run for run, _ in fits])
    shown = list(dict.fromkeys(name for _, summary in fits for name in summary["shown"]))[:MAX_SHOWN]
    chosen = list(dict.fromkeys(known_name(name, known, "fitted parameter") for name in wanted))
    names = chosen or shown or known[:2]
    layers = [_layer(run, names, workers) for run, _ in fits]
    # Only the first fit that is drawn shows its best fits.
    layers = [layer for layer in layers if layer.singles]
    layers[1:] = [replace(layer, best_fits=[]) for layer in layers[1:]]
    if prior:
        layers.append(_prior_layer(fits[0][0], layers[0]))
    zoom = {known_name(name, names, "plotted parameter"): limits for name, limits in ranges.items()}
    return Drawing("densities.draw_triangle", layers, names, _marks([run for run, _ in fits]), zoom)


def overlaid_predictions(runs: list[Run]) -> Drawing | None:
    """Return the figure of the observables that at least two runs predict with the same signs, if any."""
    found: list[tuple[Run, PredictSummary]] = [
        (run, h.summary) for run in runs if (h := run.header("predict"))
    ]
    found = [(run, summary) for run, summary in found if summary["convention"] == found[0][1]["convention"]]
    listed = [name for _, summary in found for name in summary["observables"]]
    shared = [name for name in dict.fromkeys(listed) if listed.count(name) > 1][:MAX_PREDICTIONS]
    layers = []
    for run, summary in found:
        singles = read_densities(run.folder / f"{run.predictions}.h5", "densities", shared)
        layers.append(Layer(f"{run.label} ({summary['source']})", singles))
    labels = {name: observable_label(name) for name in shared}
    return Drawing("densities.draw_grid", layers, labels, "Predictions") if shared else None
