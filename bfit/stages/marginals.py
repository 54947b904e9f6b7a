"""Densities of each parameter and of pairs, with their smallest 68 % and 95 % sets."""

from itertools import combinations
from typing import Any

import h5py
import numpy as np

from bfit.analysis import Analysis
from bfit.artifacts import fingerprint
from bfit.artifacts.records import restore, store, store_names
from bfit.errors import at, known_name, refusal
from bfit.stages import pmc
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.posterior import Posterior
from bfit.stages.stage import Figures, Job, Stage, Summary
from bfit.stats.densities import LEVELS, Density, describe, estimate_density

MAX_SHOWN = 6
SHOWN_NUISANCES = 4


def _settings(job: Job) -> dict[str, str]:
    return {"the marginals settings": fingerprint.digest(job.config.sections.marginals.model_dump())}


def chosen_parameters(analysis: Analysis) -> list[str]:
    """Those that the config asks to see, or else the first that are not nuisance parameters."""
    config = analysis.config
    if names := config.sections.marginals.parameters:
        with at(config.place("marginals", "parameters")):
            return list(dict.fromkeys(known_name(name, analysis.names, "fitted parameter") for name in names))
    return [name for name in analysis.names if not config.parameters[name].nuisance][:MAX_SHOWN]


def _best_measured(analysis: Analysis, described: dict[str, Any]) -> list[str]:
    prior = analysis.sample_prior(10_000, 0)
    narrowing = [described[name]["sd"] for name in analysis.names] / prior.std(axis=0)
    return [analysis.names[index] for index in sorted(np.argsort(narrowing)[:SHOWN_NUISANCES])]


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> Summary:
    posterior, crop = Posterior.read(job.artifact("pmc")), job.config.sections.marginals.crop
    if crop > np.isfinite(posterior.log_weights).sum() / 100:
        raise refusal(job.config.place("marginals", "crop"), "at most 1 % of the sample can be cropped")
    names, weights = posterior.names, posterior.weights(crop)
    store_names(out, names)
    singles, pairs = out.create_group("1d"), out.create_group("2d")
    described = {}
    tasks = ((posterior.column(name), weights, posterior.modes) for name in names)
    for name, (description, density) in zip(names, job.workers.stream(describe, tasks), strict=True):
        described[name] = description
        store(singles, name, density)
        job.progress("marginals", f"{len(described)} of {len(names)} parameters", len(described) / len(names))

    shown = chosen_parameters(job.analysis) or _best_measured(job.analysis, described)
    combined = list(combinations(shown, 2))
    tasks_2d = (([posterior.column(x), posterior.column(y)], weights, posterior.modes) for x, y in combined)
    for (x, y), density in zip(combined, job.workers.stream(estimate_density, tasks_2d), strict=True):
        if density:
            store(pairs.require_group(x), y, density)
            pairs[x][y].attrs.update({f"level_{name}": density.level(p) for name, p in LEVELS.items()})
    return {"shown": shown, "cropped": crop, "parameters": described}


def _figures(job: Job, file: h5py.File, summary: Summary) -> Figures:
    def triangle() -> Any:
        from bfit.report.triangle import draw_triangle

        shown = summary["shown"]
        singles = {name: restore(file["1d"], name, Density | None) for name in shown}
        pairs = {(x, y): restore(file["2d"], f"{x}/{y}", Density | None) for x, y in combinations(shown, 2)}
        return draw_triangle(singles, pairs)

    return {"triangle": triangle}


STAGE = Stage("marginals", pmc.STAGE, _settings, _compute, _figures)
