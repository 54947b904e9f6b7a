"""The figures of refits: profile likelihoods, their planes, and what a result rests on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bfit.inference.summaries import InfluenceSummary, Profile
from bfit.report.figures.densities import BEST_FIT, COLOURS, SHADES, STANDARD_MODEL
from bfit.report.figures.sheet import themed
from bfit.report.labels import parameter_label
from bfit.report.markup import figure_text
from bfit.report.refits import changes_of
from bfit.stats.marginals import MarginalDensity

TOP = 10.0
GREY: dict[str, Any] = {"color": "#888888", "linewidth": 0.8}
SHOWN_PARAMETERS = 2


def plot_profile(ax: Axes, profile: Profile, label: str, standard: float | None = None) -> None:
    """Draw Δχ² of one parameter with its intervals, and the SM's value."""
    values, delta = np.array(profile["values"]), np.array(profile["delta_chi2"])
    if len(values) > 2:
        grid = np.interp(np.linspace(0, len(values) - 1, 12 * len(values)), range(len(values)), values)
        values, delta = grid, np.maximum(scipy.interpolate.Akima1DInterpolator(values, delta)(grid), 0)
    for level in ("95", "68"):
        for k, ends in enumerate(profile["intervals"][level]):
            ax.axvspan(*ends, color=SHADES[level], alpha=0.6, linewidth=0, label=None if k else f"{level} %")
        for k, ends in enumerate(profile.get("feldman_cousins", {}).get(level, ())):
            name = "Feldman-Cousins" if (k, level) == (0, "68") else None
            ax.plot(ends, [1 if level == "68" else 3.84] * 2, "|-", color=COLOURS[1], label=name)
    ax.plot(values, delta, color=COLOURS[0])
    if len(shown := values[delta < 1.2 * TOP]) > 1:
        ax.set_xlim(shown.min(), shown.max())
    if standard is not None and ax.get_xlim()[0] <= standard <= ax.get_xlim()[1]:
        ax.axvline(standard, linestyle=":", label="SM", **GREY)
    ax.set(ylim=(0, TOP), xlabel=label, ylabel=r"$\Delta\chi^2$")
    ax.locator_params("x", nbins=4)


def draw_profiles(
    profiles: Mapping[str, Profile], standard: Mapping[str, float], labels: Mapping[str, str]
) -> Figure:
    """Return a figure with a panel for each profile."""
    columns = min(3, len(profiles))
    rows = -(-len(profiles) // columns)
    figure, legend = (
        Figure(figsize=(max(3.8, 3 * columns), 0.4 + 2.6 * rows), layout="constrained"),
        dict[str, Any](),
    )
    for index, (name, profile) in enumerate(profiles.items(), 1):
        plot_profile(
            ax := figure.add_subplot(rows, columns, index),
            profile,
            parameter_label(name, labels),
            standard.get(name),
        )
        legend |= dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(
        list(legend.values()),
        list(legend),
        loc="outside upper center",
        ncols=2 + 2 * (columns > 1),
        frameon=False,
    )
    return figure


def smooth_plane(plane: MarginalDensity) -> tuple[list[np.ndarray], np.ndarray]:
    """Return finer axes and Δχ² on them, since a coarse grid would show as corners."""
    values, axes = np.minimum(plane.values, 1e4), []
    for k, nodes in enumerate(plane.axes):
        axes.append(np.interp(np.linspace(0, len(nodes) - 1, 161), range(len(nodes)), nodes))
        values = scipy.interpolate.Akima1DInterpolator(nodes, values, axis=k)(axes[-1])
    return axes, values


def draw_plane(
    plane: MarginalDensity,
    names: Sequence[str],
    best: Mapping[str, float],
    standard: Mapping[str, float],
    labels: Mapping[str, str],
) -> Figure:
    """Return the confidence regions in the plane of two `names`."""
    figure, (x, y) = Figure(figsize=(4.2, 4.2), layout="constrained"), names
    ax, (axes, values) = figure.add_subplot(), smooth_plane(plane)
    levels = [-1e4, plane.level_68, plane.level_95]
    ax.contourf(*axes, values.T, levels, colors=list(SHADES.values()))
    ax.contour(*axes, values.T, levels[1:], colors=COLOURS[0], linewidths=1)
    handles = [
        Patch(facecolor=shade, edgecolor=COLOURS[0], label=f"{level} % CL") for level, shade in SHADES.items()
    ]
    marks = [(best, BEST_FIT, "best fit"), (standard, themed(STANDARD_MODEL), "SM")]
    lines = [ax.plot(p[x], p[y], label=label, **look)[0] for p, look, label in marks if x in p and y in p]
    ax.use_sticky_edges = False
    ax.set(xlabel=parameter_label(x, labels), ylabel=parameter_label(y, labels))
    figure.legend(handles=[*handles, *lines], loc="outside upper center", ncols=2, frameon=False)
    return figure


def draw_influence(summary: InfluenceSummary, labels: Mapping[str, str]) -> Figure:
    """Return a figure of the pull and the first best fits after each change."""
    texts, rows = zip(*changes_of(summary), strict=True)
    panels = {parameter_label(name, labels): name for name in list(summary["best_fit"])[:SHOWN_PARAMETERS]}
    has_pull = summary["pull_sigma"] is not None
    count, room = len(panels) + has_pull, 0.3 + 0.062 * min(60, max(map(len, texts)))
    width, height = room + 2.1 * count, 0.8 + 0.15 * len(rows)
    figure = Figure(figsize=(width, height))
    layout = {
        "left": room / width,
        "right": 1 - 0.1 / width,
        "bottom": 0.55 / height,
        "top": 1 - 0.1 / height,
    }
    axes = figure.subplots(1, count, squeeze=False, gridspec_kw=layout | {"wspace": 0.08})[0]
    colours = [COLOURS["group" in row] for row in rows]
    for ax, (label, name) in zip(
        axes, [*([(r"pull against the SM / $\sigma$", "")] * has_pull), *panels.items()], strict=True
    ):
        own, *values = (row["best_fit"][name] if name else row["pull_sigma"] for row in (summary, *rows))
        found = np.array(values, dtype=float)
        if own is not None:
            ax.axvline(own, **GREY)
            ax.hlines(range(len(rows)), own, np.nan_to_num(found, nan=own), colours, linewidth=1)
        if name and own is not None:
            ax.axvspan(
                own - summary["widths"][name],
                own + summary["widths"][name],
                color="#888888",
                alpha=0.15,
                linewidth=0,
            )
        ax.scatter(found, range(len(rows)), 14, colours, zorder=3)
        ax.set(xlabel=label, ylim=(len(rows) - 0.4, -0.6), yticks=[])
        ax.locator_params("x", nbins=4)
    shortened = (text if len(text) <= 60 else text[:59] + "…" for text in texts)
    axes[0].set_yticks(range(len(rows)), list(map(figure_text, shortened)), fontsize="small")
    return figure
