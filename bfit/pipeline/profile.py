"""Profile likelihoods with their confidence intervals and regions, and toys."""

from functools import partial
from pathlib import Path

import h5py

from bfit.config.checked import Config
from bfit.config.sections import ProfileSection
from bfit.inference.frequentist import Planes, chosen, profile_fit
from bfit.inference.summaries import ProfileSummary
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.gof import best_fits_of
from bfit.pipeline.posterior import store_density
from bfit.pipeline.stage import Figures, Job, Stage
from bfit.report import refits
from bfit.report.drawing import Drawing, Layer, Plane
from bfit.report.series import file_name, paged
from bfit.stats.marginals import MarginalDensity
from bfit.storage.artifacts import open_artifact, restore

PANELS_PER_FIGURE = 12


def _section(config: Config) -> ProfileSection:
    return config.sections.profile or ProfileSection()


def _compute(job: Job, out: h5py.File, checkpoint: Checkpoint) -> ProfileSummary:
    section = _section(job.config)
    chosen(job.analysis, section)
    summary, planes = profile_fit(best_fits_of(job), section, job.fit(checkpoint).context)
    singles, pairs = out.create_group("1d"), out.create_group("2d")
    for name, own in summary["parameters"].items():
        store_density(singles, name, refits.profile_curve(own))
    for (x, y), plane in planes.items():
        store_density(pairs.require_group(x), y, plane)
    return summary


def read_planes(path: Path, summary: ProfileSummary) -> Planes:
    """Return the planes in the profile.h5 at this path."""
    with open_artifact(path) as file:
        return {(x, y): restore(file[f"2d/{x}"], y, MarginalDensity) for x, y in summary["planes"]}


def stored_profile(path: Path, summary: ProfileSummary) -> Layer:
    """Return the profiles in the profile.h5 at this path, for a figure."""
    return refits.profile_layer(
        summary["parameters"], read_planes(path, summary), summary["best_fit"], summary["sigma"]
    )


def _figures(job: Job, path: Path, summary: ProfileSummary) -> Figures:
    figures = Figures()

    def plane(pair: tuple[str, str]) -> Drawing:
        return Drawing("planes.draw_plane", Plane([stored_profile(path, summary)], pair, job.marks))

    for name, page in paged("profile", list(summary["parameters"].items()), PANELS_PER_FIGURE).items():
        figures[name] = partial(Drawing, "refits.draw_profiles", dict(page), job.marks)
    for x, y in summary["planes"]:
        figures[file_name(f"{x} {y}", figures, "profile-plane")] = partial(plane, (x, y))
    return figures


STAGE = Stage(
    "profile",
    sampling.PMC,
    _compute,
    refits.profile_text,
    applies=lambda config: config.sections.profile,
    check=lambda analysis: chosen(analysis, _section(analysis.config)),
    tables=lambda job, summary: refits.profile_tables(
        summary["parameters"], summary.get("toys"), job.config.labels
    ),
    figures=_figures,
)
