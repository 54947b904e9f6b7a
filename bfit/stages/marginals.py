"""Densities of each parameter and of pairs, with their smallest 68 % and 95 % sets."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import h5py
import numpy as np

from bfit.analysis import Analysis
from bfit.arrays import Array, slices
from bfit.artifacts import fingerprint
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore, store, store_names
from bfit.config.load import Config
from bfit.errors import at, known_name, refusal
from bfit.physics.scales import new_physics_scale
from bfit.report.drawing import Drawing
from bfit.report.labels import parameter_label
from bfit.report.layers import Layer
from bfit.stages import pmc
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.posterior import Posterior, describe_columns, mode_weights
from bfit.stages.stage import MAX_SHOWN, Figures, Job, Stage, Summary
from bfit.stats.densities import LEVELS, Density, estimate_density

SHOWN_NUISANCES = 4
PANELS_PER_FIGURE = 35


def _settings(job: Job) -> dict[str, str]:
    return {"the marginals settings": fingerprint.digest(job.config.sections.marginals.model_dump())}


def chosen_parameters(analysis: Analysis) -> list[str]:
    """Those that the config asks to see, or else the first that are not nuisance parameters."""
    config = analysis.config
    if names := config.sections.marginals.parameters:
        with at(config.place("marginals", "parameters")):
            return list(dict.fromkeys(known_name(name, analysis.names, "fitted parameter") for name in names))
    return analysis.of_interest[:MAX_SHOWN]


def _best_measured(analysis: Analysis, described: Summary) -> list[str]:
    narrowing = [described[name]["sd"] for name in analysis.names] / analysis.sample_prior(10_000, 0).std(
        axis=0
    )
    return [analysis.names[index] for index in sorted(np.argsort(narrowing)[:SHOWN_NUISANCES])]


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> Summary:
    posterior, settings = Posterior.read(job.artifact("pmc")), job.config.sections.marginals
    if settings.crop > np.isfinite(posterior.log_weights).sum() / 100:
        raise refusal(job.config.place("marginals", "crop"), "at most 1 % of the sample can be cropped")
    names, weights = posterior.names, posterior.weights(settings.crop)
    store_names(out, names)

    def singles(group: h5py.Group, weights: Array) -> Summary:
        columns = (posterior.column(name) for name in names)
        return describe_columns(
            job,
            "marginals",
            names,
            columns,
            weights,
            posterior.modes,
            settings.histogram,
            group.create_group("1d"),
        )

    def pairs(group: h5py.Group, weights: Array) -> None:
        combined, group = list(combinations(shown, 2)), group.create_group("2d")
        tasks = (
            ([posterior.column(n) for n in pair], weights, posterior.modes, settings.histogram)
            for pair in combined
        )
        for (x, y), density in zip(combined, job.workers.in_threads(estimate_density, tasks), strict=True):
            if density:
                store(group.require_group(x), y, density)
                group[x][y].attrs.update({f"level_{name}": density.level(p) for name, p in LEVELS.items()})

    described = singles(out, weights)
    shown = chosen_parameters(job.analysis) or _best_measured(job.analysis, described)
    pairs(out, weights)
    modes = []
    for mode, within in mode_weights(weights, posterior.modes) if settings.per_mode else ():
        modes.append(
            {"mode": mode, "parameters": singles(group := out.create_group(f"modes/{mode}"), within)}
        )
        pairs(group, within)
    scales = _scales(job.config, described)
    return {
        "shown": shown,
        "cropped": settings.crop,
        "parameters": described,
        "modes": modes,
        "new_physics_scales": scales,
    }


def _scales(config: Config, described: Summary) -> Summary:
    values, scales = {name: p.central for name, p in config.parameters.items()}, {}
    for name, standard in config.standard_model.items():
        if name in described and (operator := re.search(r"C(\d+)", name)):
            ends = np.ravel(described[name]["intervals"]["95"]).tolist()
            scales[name] = [
                {
                    "value": end,
                    "shift": end - standard,
                    "scale_TeV": new_physics_scale(int(operator[1]), end - standard, values),
                }
                for end in ends
            ]
    return scales


def triangle(
    job: Job, path: Path, summary: Summary, group: str = "/", best_fits: Sequence[dict[str, float]] = ()
) -> Drawing:
    shown = summary["shown"]
    with open_artifact(path) as file:
        singles = {name: restore(file[group]["1d"], name, Density | None) for name in shown}
        pairs = {
            (x, y): restore(file[group]["2d"], f"{x}/{y}", Density | None) for x, y in combinations(shown, 2)
        }
    return Drawing(
        "triangle", [Layer("", singles, pairs, list(best_fits))], shown, job.config.standard_model, {}
    )


def _beside_priors(job: Job, path: Path, names: list[str]) -> Drawing:
    with open_artifact(path) as file:
        singles = {name: restore(file["1d"], name, Density | None) for name in names}
    priors = {
        name: job.analysis.prior_marginal(name, density.axes[0])
        for name, density in singles.items()
        if density
    }
    layers = [Layer("", singles), Layer("prior", dict(priors), is_prior=True)]
    return Drawing("grid", layers, {name: parameter_label(name) for name in names}, "Posteriors and priors")


def _figures(job: Job, path: Path, summary: Summary) -> Figures:
    names = list(summary["parameters"])
    figures: Figures = {
        "parameters" + f"-{page + 1}" * (page > 0): partial(_beside_priors, job, path, names[rows])
        for page, rows in enumerate(slices(len(names), PANELS_PER_FIGURE))
    }
    figures["triangle"] = partial(triangle, job, path, summary)
    for mode in summary["modes"]:
        figures[f"triangle-mode-{mode['mode']}"] = partial(
            triangle, job, path, summary, f"modes/{mode['mode']}"
        )
    return figures


STAGE = Stage("marginals", pmc.STAGE, _settings, _compute, _figures)
