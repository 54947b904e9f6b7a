"""The figures of refits: profile likelihoods, alone and beside their posteriors, and what a result rests on."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bfit.inference.summaries import InfluenceSummary, Marks, Profile
from bfit.report.drawing import Layer
from bfit.report.figures import style
from bfit.report.figures.densities import plot_density, view
from bfit.report.figures.style import COLUMN, ink
from bfit.report.labels import parameter_label
from bfit.report.markup import figure_text
from bfit.report.refits import changes_of, smooth_curve
from bfit.stats.marginals import MarginalDensity

TOP = 10.0
SHOWN_PARAMETERS = 2
LONGEST_NAME = 60


def plot_profile(ax: Axes, profile: Profile, name: str, marks: Marks) -> None:
    """Draw Δχ² of one parameter with its intervals, and the SM's value."""
    (values, delta), standard = smooth_curve(profile).curve, marks["standard_model"].get(name)
    for level, share in style.SHARES.items():
        for ends in profile["intervals"][level]:
            fill = style.tint(style.colour(0), 0.6 * share)
            ax.axvspan(*ends, color=fill, linewidth=0, zorder=1 - int(level) / 200, label=f"{level} % CL")
        for ends in profile.get("feldman_cousins", {}).get(level, ()):
            ax.plot(
                ends, [1 if level == "68" else 3.84] * 2, "|-", color=style.colour(1), label="Feldman-Cousins"
            )
    ax.plot(values, delta, color=style.colour(0))
    ax.set(
        xscale="log" if name in marks["logarithmic"] else "linear", ylim=(0, TOP), ylabel=r"$\Delta\chi^2$"
    )
    if len(shown := values[delta < 1.2 * TOP]) > 1:
        ax.set_xlim(shown.min(), shown.max())
    if standard is not None and ax.get_xlim()[0] <= standard <= ax.get_xlim()[1]:
        ax.axvline(standard, **style.standard_line())
    style.label_axis(ax.xaxis, parameter_label(name, marks["labels"]))


def draw_profiles(profiles: Mapping[str, Profile], marks: Marks) -> Figure:
    """Return a figure with a panel of `plot_profile` for each parameter."""
    columns = min(3, len(profiles))
    figure, axes = style.grid(
        len(profiles), columns, (COLUMN if columns < 3 else 2.8, 2.5), (0.6, 0.15, 0.1, 0.55), 0.45
    )
    for ax, (name, profile) in zip(axes, profiles.items(), strict=True):
        plot_profile(ax, profile, name, marks)
    return style.figure_legend(figure)


def plot_beside_posterior(
    ax: Axes, density: MarginalDensity, profile: Profile | None, name: str, marks: Marks
) -> None:
    """Draw a parameter's marginal posterior, and its profile likelihood scaled to the same height."""
    layers, standard = [Layer("posterior", {name: density})], marks["standard_model"].get(name)
    plot_density(ax, layers, name, view(layers, name, 0.998, standard), standard)
    if profile:
        values, delta = smooth_curve(profile).curve
        ax.plot(values, ax.get_ylim()[1] / 1.06 * np.exp(-delta / 2), label="profile", **style.line_look(1))
    style.label_axis(ax.xaxis, parameter_label(name, marks["labels"]))


def draw_beside_posteriors(
    panels: Sequence[tuple[str, MarginalDensity, Profile | None, str, Marks]],
) -> Figure:
    """Return a figure with a panel of `plot_beside_posterior` for each title with its arguments."""
    columns = min(4, len(panels))
    size = (COLUMN, 2.4) if columns == 1 else (2.4, 2.0)
    figure, axes = style.grid(
        len(panels), columns, size, (0.15, 0.15, 0.25, 0.55), 0.3 + 0.15 * (columns < 3)
    )
    for ax, (title, density, profile, name, marks) in zip(axes, panels, strict=True):
        plot_beside_posterior(ax, density, profile, name, marks)
        ax.set_title(figure_text(title), fontsize="small" if len(title) < 35 else "xx-small", y=1, pad=3)
    return style.figure_legend(figure)


def plot_influence(ax: Axes, summary: InfluenceSummary, name: str | None, labels: Mapping[str, str]) -> None:
    """Draw after each change the best fit of a parameter, over its standard deviation; without a `name`, the pull."""
    texts, rows = zip(*changes_of(summary), strict=True)
    own, *values = (row["best_fit"][name] if name else row["pull_sigma"] for row in (summary, *rows))
    found, is_prior = np.array(values, dtype=float), np.array(["group" in row for row in rows])
    if own is not None:
        ax.axvline(own, color=ink(0.5), linewidth=0.8)
        colours = [style.colour(int(kind)) for kind in is_prior]
        ax.hlines(range(len(rows)), own, np.nan_to_num(found, nan=own), colours, linewidth=1)
    if name and own is not None:
        width = summary["widths"][name]
        ax.axvspan(own - width, own + width, color=ink(0.1), linewidth=0, zorder=0.5)
    for k, kept in enumerate([~is_prior, is_prior]):
        ax.plot(found[kept], np.flatnonzero(kept), style.MARKERS[k], color=style.colour(k), markersize=3.6)
    ax.set(ylim=(len(rows) - 0.4, -0.6), yticks=[])
    ax.use_sticky_edges = False
    ax.autoscale_view(scaley=False)
    style.label_axis(ax.xaxis, parameter_label(name, labels) if name else r"pull against the SM / $\sigma$")
    if (cell := ax.get_subplotspec()) is None or cell.is_first_col():
        shortened = (text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…" for text in texts)
        ax.set_yticks(range(len(rows)), list(map(figure_text, shortened)), fontsize="small")


def draw_influence(
    summary: InfluenceSummary, labels: Mapping[str, str], shown: list[str] | None = None
) -> Figure:
    """Return a figure of `plot_influence` for the pull, and the parameters `shown` or else the first."""
    names = [None] * (summary["pull_sigma"] is not None) + [*(shown or summary["best_fit"])][
        :SHOWN_PARAMETERS
    ]
    texts = [text for text, _ in changes_of(summary)]
    room = 0.4 + 0.072 * min(LONGEST_NAME, max(map(len, texts)))
    figure = style.new_figure(width := room + 2.0 * len(names), height := 0.8 + 0.15 * len(texts), "none")
    layout = {
        "left": room / width,
        "right": 1 - 0.15 / width,
        "bottom": 0.55 / height,
        "top": 1 - 0.1 / height,
    }
    for ax, name in zip(
        figure.subplots(1, len(names), squeeze=False, gridspec_kw=layout | {"wspace": 0.1})[0],
        names,
        strict=True,
    ):
        plot_influence(ax, summary, name, labels)
    return figure
