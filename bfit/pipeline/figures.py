"""The figures that the config of one fit asks for."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from bfit.config.figures import DATA_AXES, OF_A_SCAN
from bfit.errors import InputError, at, error_at, known_name
from bfit.inference.analysis import Analysis
from bfit.inference.series import chosen_series
from bfit.pipeline.marginals import stored_layer
from bfit.pipeline.profile import stored_profile
from bfit.pipeline.runner import FigureSet
from bfit.pipeline.stage import Figures, Job
from bfit.report.drawing import Drawing, Plane
from bfit.report.series import MeasuredData
from bfit.report.tables import best_points
from bfit.storage.artifacts import Header

Artifacts = Mapping[str, tuple[Path, Header]]
"""Those of the stages that are up to date and have passed their checks."""


def _plane_names(analysis: Analysis, figure: str) -> list[str]:
    entry, varying = analysis.config.figures[figure], analysis.names + analysis.config.derived
    with at(analysis.config.place("figures", figure, "plane")):
        names = [known_name(name, varying, "sampled or derived parameter") for name in entry.plane or ()]
        if entry.regions == "profile" and (derived := set(names).difference(analysis.names)):
            raise InputError(f"{min(derived)} is derived, and a profile needs sampled parameters")
    return names


def check_figures(analysis: Analysis) -> None:
    """Refuse what the sections `figures` and `tables` ask, and one fit cannot show."""
    config, tables = analysis.config, analysis.config.sections.tables
    if config.sections.scan is not None:
        return
    for name, entry in config.figures.items():
        for key in (key for key in ("scenario", "subsets", "excluded") if getattr(entry, key)):
            raise error_at(config.place("figures", name, key), f"`{key}` is for a config with a `scan`")
        if not (config.measurements if entry.data else config.can_be_sampled):
            raise error_at(
                config.place("figures", name), "this figure shows a fit, which needs `measurements`"
            )
        if entry.data:
            chosen_series(analysis, name)
        with at(config.place("figures", name, "range")):
            entry.ranges(_plane_names(analysis, name) or DATA_AXES)
    with at(config.place("tables", "parameters")):
        for name in tables.parameters:
            known_name(name, analysis.names + analysis.derived_names, "sampled or derived parameter")
    for key in (key for key in tables.columns or () if key in OF_A_SCAN):
        raise error_at(config.place("tables", "columns"), f"only a scan has the column `{key}`")


def _drawing(job: Job, found: Artifacts, figure: str) -> Drawing:
    config, entry = job.config, job.config.figures[figure]
    if entry.data:
        data = MeasuredData.of(found["gof"][1].summary, config.sections.convention, config.labels)
        with at(config.place("figures", figure, "data")):
            data.series(entry.data)
        return Drawing("binned.draw_data", data, [entry.data], entry.ranges(DATA_AXES))
    names = _plane_names(job.analysis, figure)
    if entry.regions == "profile":
        layer = stored_profile(found["profile"][0], found["profile"][1].summary)
    else:
        layer = stored_layer(found["pmc"][0], found["marginals"][0], names, job.workers, config.logarithmic)
        layer = replace(layer, best_fits=best_points(found["gof"][1].summary) if "gof" in found else [])
    return Drawing(
        "planes.draw_plane", Plane([layer], names, job.marks, (), entry.sigma, entry.ranges(names))
    )


def asked_figures(job: Job, found: Artifacts) -> FigureSet:
    """Return those of the config's figures whose stages are done."""
    entries = job.config.figures if job.config.sections.scan is None else {}
    figures: Figures = {
        name: partial(_drawing, job, found, name)
        for name, entry in entries.items()
        if ("gof" if entry.data else "profile" if entry.regions == "profile" else "marginals") in found
    }
    sources = {path.stem: header.identity for path, header in found.values()}
    return FigureSet(
        figures, sources, [job.config.labels, [entry.model_dump() for entry in entries.values()]]
    )
