"""Densities of each parameter and of pairs, with their smallest 68 % and 95 % sets."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, permutations
from pathlib import Path

import h5py
import numpy as np

from bfit.arrays import Array
from bfit.errors import at, error_at, known_name
from bfit.inference.analysis import Analysis
from bfit.inference.descriptions import (
    charm_shifts,
    columns_of,
    most_moved,
    new_physics_scales,
    periods,
    prior_ends,
    range_warnings,
    with_prior_ends,
)
from bfit.inference.marks import plane_columns, plane_keys
from bfit.inference.summaries import MAX_SHOWN, Described, MarginalsSummary, ModeMarginals, row_efficiency
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.posterior import (
    MAX_SAMPLES,
    Posterior,
    cropped,
    describe_columns,
    mode_weights,
    read_densities,
    store_density,
)
from bfit.pipeline.stage import Figures, Job, Stage
from bfit.report import tables, text
from bfit.report.cells import Table
from bfit.report.drawing import Drawing, Layer
from bfit.report.labels import parameter_label
from bfit.report.series import paged
from bfit.runtime.workers import Workers
from bfit.stats.marginals import MarginalDensity, estimate_density
from bfit.storage.artifacts import open_artifact, read_header, restore_names, store_names

SHOWN_NUISANCES = 4
NUISANCE_PANELS = DERIVED_PANELS = 12
PANELS_PER_FIGURE = 35
PRIOR_DRAWS = 20_000


def _listed(analysis: Analysis, key: str, names: Sequence[str]) -> list[str]:
    known = analysis.names + analysis.derived_names
    with at(analysis.config.place("marginals", key)):
        return list(dict.fromkeys(known_name(name, known, "fitted parameter") for name in names))


def _requested_panels(analysis: Analysis) -> list[str]:
    panels = analysis.config.sections.marginals.panels
    is_all = [name.lower() for name in panels] == ["all"]
    return analysis.names + analysis.derived_names if is_all else _listed(analysis, "panels", panels)


def chosen_parameters(analysis: Analysis) -> list[str]:
    """Return the parameters that the config asks to see, or else the first that are no nuisances."""
    # This is called before the sampling, which is the time to refuse a misspelt panel.
    _requested_panels(analysis)
    names = analysis.config.sections.marginals.parameters
    return _listed(analysis, "parameters", names) if names else analysis.of_interest[:MAX_SHOWN]


def _panels(analysis: Analysis, described: Described, shown: list[str]) -> list[str]:
    of_interest = analysis.of_interest
    nuisances = [name for name in analysis.names if name not in of_interest]
    derived = [name for name in analysis.derived_names if described[name]["sd"] > 0][:DERIVED_PANELS]
    moved = most_moved(analysis, described, nuisances, NUISANCE_PANELS)
    return list(dict.fromkeys([*of_interest, *derived, *shown, *moved, *_requested_panels(analysis)]))


def _compute(job: Job, out: h5py.File, _: Checkpoint) -> MarginalsSummary:
    analysis, settings = job.analysis, job.config.sections.marginals
    posterior = Posterior.read(job.artifact("pmc"))
    if settings.crop > np.isfinite(posterior.log_weights).sum() / 100:
        raise error_at(job.config.place("marginals", "crop"), "at most 1 % of the sample can be cropped")
    weights, efficiency = posterior.weights(settings.crop), posterior.efficiency
    columns = columns_of(analysis, posterior.samples, weights)
    store_names(out, list(columns))

    def singles(group: h5py.Group, weights: Array) -> Described:
        tasks = (
            (column, weights, settings.histogram, phases.get(name), efficiency)
            for name, column in columns.items()
        )
        return describe_columns(job, "marginals", list(columns), tasks, group.create_group("1d"))

    def pairs(group: h5py.Group, weights: Array) -> None:
        combined, group = list(combinations(shown, 2)), group.create_group("2d")
        tasks = (([columns[x], columns[y]], weights, settings.histogram, efficiency) for x, y in combined)
        for (x, y), density in zip(combined, job.workers.in_threads(estimate_density, tasks), strict=True):
            if density:
                store_density(group.require_group(x), y, density)

    phases, ends = periods(analysis), prior_ends(analysis, columns, weights, efficiency)
    described = with_prior_ends(singles(out, weights), ends, job.config.logarithmic)
    shown = chosen_parameters(analysis) or most_moved(analysis, described, analysis.names, SHOWN_NUISANCES)
    pairs(out, weights)
    modes: list[ModeMarginals] = []
    for mode, within in mode_weights(weights, posterior.modes, efficiency) if settings.per_mode else ():
        group = out.create_group(f"modes/{mode}")
        own_ends = prior_ends(analysis, columns, within, efficiency)
        modes.append(
            {
                "mode": mode,
                "parameters": with_prior_ends(singles(group, within), own_ends, job.config.logarithmic),
            }
        )
        pairs(group, within)
    summary: MarginalsSummary = {
        "shown": shown,
        "fitted": analysis.of_interest,
        "derived": analysis.derived_names,
        "panels": _panels(analysis, described, shown),
        "cropped": settings.crop,
        "parameters": described,
        "modes": modes,
        "new_physics_scales": new_physics_scales(job.config, described),
        "warnings": range_warnings(analysis, ends),
    }
    if shifts := charm_shifts(analysis, columns, weights, efficiency):
        summary["charm_shifts"] = shifts
    return summary


def _stored(path: Path, names: Sequence[str], group: str = "") -> Layer:
    stored = read_densities(path, f"{group}/2d", map("/".join, pairs := list(permutations(names, 2))))
    return Layer(
        "", read_densities(path, f"{group}/1d", names), dict(zip(pairs, stored.values(), strict=True))
    )


def stored_layer(
    sample: Path,
    marginals: Path | None,
    names: Sequence[str],
    workers: Workers,
    logarithmic: Collection[str] = (),
) -> Layer:
    """Return a run's densities of those `names` that it has: from its marginals.h5, or else from its pmc.h5.

    Those of the `logarithmic` ones are of their logarithms.
    """
    keys = plane_keys(names, logarithmic)
    layer = _stored(marginals, list(keys)) if marginals else Layer("", {})
    # An artifact without sets has levels that were not taken from the sample's weights.
    found: dict[tuple[str, ...], MarginalDensity | None] = {
        (key,): density for key, density in layer.singles.items() if density and density.sets
    }
    pairs = {pair: layer.pair(*pair) for pair in combinations(keys, 2)}
    found |= {pair: density for pair, density in pairs.items() if density and density.heights is not None}
    with open_artifact(sample) as file:
        places = {name: (file["samples"], k) for k, name in enumerate(restore_names(file))}
        if "derived" in file:
            places |= {
                name: (file["derived"], k) for k, name in enumerate(restore_names(file, "derived_names"))
            }
        present = [key for key, name in keys.items() if name in places or (key,) in found]
        wanted = [*((key,) for key in present), *combinations(present, 2)]
        missing = [own for own in wanted if own not in found and all(keys[key] in places for key in own)]
        needed = {key: keys[key] for own in missing for key in own}
        draws = plane_columns(needed, lambda name: places[name][0][:MAX_SAMPLES, places[name][1]])
        log_weights = file["log_weights"][:MAX_SAMPLES]
    weights = cropped(log_weights, read_header(marginals).summary["cropped"] if marginals else 0)
    efficiency = row_efficiency(read_header(sample).summary)
    tasks = (([draws[key] for key in own], weights, None, efficiency) for own in missing)
    found.update(zip(missing, workers.in_threads(estimate_density, tasks), strict=True))
    every_pair = {(x, y): found.get((x, y)) or pairs[x, y] for x, y in combinations(present, 2)}
    return Layer("", {key: found[key,] for key in present}, every_pair)


def triangle(
    job: Job,
    path: Path,
    summary: MarginalsSummary,
    group: str = "",
    best_fits: Sequence[dict[str, float]] = (),
) -> Drawing:
    """Return the triangle plot of one group of the marginals.h5 at this path, with these best fits marked."""
    shown = summary["shown"]
    points = [{name: point[name] for name in shown} for point in map(job.analysis.values_at, best_fits)]
    layer = replace(_stored(path, shown, group), best_fits=points)
    return Drawing("densities.draw_triangle", [layer], shown, job.marks)


def _beside_priors(job: Job, path: Path, names: list[str]) -> Drawing:
    analysis, priors = job.analysis, dict[str, MarginalDensity | None]()
    singles = read_densities(path, "1d", names)
    if derived := [name for name in names if name in analysis.derived_names]:
        weights = np.ones(PRIOR_DRAWS)
        columns = columns_of(analysis, analysis.sample_prior(PRIOR_DRAWS, 0), weights)
        priors = {name: estimate_density([columns[name]], weights) for name in derived}
    for name, density in singles.items():
        if density and name not in derived:
            priors[name] = analysis.prior_marginal(name, density.axes[0])
    layers = [Layer("", singles), Layer("prior", priors, is_prior=True)]
    labels = {name: parameter_label(name, job.config.labels) for name in names}
    return Drawing("densities.draw_grid", layers, labels, "Posteriors and priors")


def _figures(job: Job, path: Path, summary: MarginalsSummary) -> Figures:
    pages = paged("parameters", summary["panels"], PANELS_PER_FIGURE)
    figures: Figures = {name: partial(_beside_priors, job, path, page) for name, page in pages.items()}
    figures["triangle"] = partial(triangle, job, path, summary)
    for number in (mode["mode"] for mode in summary["modes"]):
        figures[f"triangle-mode-{number}"] = partial(triangle, job, path, summary, f"modes/{number}")
    if "charm_shifts" in summary:
        figures["shifts"] = partial(Drawing, "binned.draw_shifts", summary["charm_shifts"])
    return figures


def _tables(job: Job, summary: MarginalsSummary) -> list[Table]:
    labels = job.config.labels
    found = [tables.parameters_table(summary["parameters"], "", labels, job.unquoted)]
    for mode in summary["modes"]:
        found.append(
            tables.parameters_table(mode["parameters"], f"-in-mode-{mode['mode']}", labels, job.unquoted)
        )
    return found + ([tables.scales_table(summary, labels)] if summary["new_physics_scales"] else [])


STAGE = Stage(
    "marginals",
    sampling.PMC,
    _compute,
    text.marginals_text,
    check=chosen_parameters,
    tables=_tables,
    figures=_figures,
    calls_likelihood=False,
)
