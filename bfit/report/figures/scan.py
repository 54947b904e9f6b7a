"""The figures of a scan show intervals across its fits, planes of two parameters, and profile likelihoods."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any

import numpy as np
import scipy
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from bfit.inference.summaries import Profile
from bfit.report.drawing import Layer
from bfit.report.figures.densities import (
    BEST_FIT,
    COLOURS,
    DASHES,
    SHADES,
    STANDARD_MODEL,
    curve,
    mark_axis,
    view,
)
from bfit.report.figures.sheet import CHARACTER, Look, Panel, Sheet, font_scale, legend_height, padded, themed
from bfit.report.labels import parameter_label
from bfit.report.markup import figure_text
from bfit.report.scan import IntervalLine
from bfit.stats.marginals import MarginalDensity

KINDS = {
    "base": ("all data", "#0072b2", "o"),
    "subset": ("subset", "#009e73", "s"),
    "variation": ("variation", "#d55e00", "^"),
}
THICKNESS = {"68": 3.2, "95": 0.9}
LINE, AXIS, PLOT, PULL, MAX_COLUMN = 0.19, 0.62, 2.7, 0.6, 7.0
"""In inches."""
STANDARD: Look = {"color": "#555555", "linestyle": ":", "linewidth": 0.9}


def _best(colour: str, marker: str) -> Look:
    return {"marker": marker, "markersize": 4.5, "markerfacecolor": "white", "markeredgecolor": colour}


def _panel(
    sheet: Sheet,
    corner: tuple[float, float],
    room: float,
    lines: Sequence[IntervalLine],
    standard: float | None,
) -> Panel:
    (left, top), ends = corner, [end for line in lines for pair in line.intervals["95"] for end in pair]
    limits = padded([*ends, *(line.best for line in lines), *([] if standard is None else [standard])], 0.06)
    across, down = (left + room, left + room + PLOT), (top, top + LINE * (len(lines) + 0.4))
    panel = Panel(sheet, across, down, limits, (len(lines) - 0.3, -0.7))
    if standard is not None:
        panel.line([(standard, end) for end in panel.y_limits], **STANDARD)
    for k, line in enumerate(lines):
        _, colour, marker = KINDS[line.kind]
        for level, thickness in THICKNESS.items():
            for low, high in line.intervals[level]:
                panel.line([(low, k), (high, k)], color=colour, linewidth=thickness, capstyle="butt")
        for side in line.prior_ends:
            end, arrow = (-1, ">") if side == "upper" else (0, "<")
            panel.marker(
                line.intervals["95"][end][end], k, **_best(colour, arrow) | {"markerfacecolor": colour}
            )
        panel.marker(line.best, k, **_best(colour, marker))
        sheet.words(left, panel.y(k), line.fit, 8.5)
        if line.pull is not None:
            sheet.text(across[1] + 0.42, panel.y(k), f"{line.pull:.1f}σ", 8.5, "right")
    panel.border()
    return panel


def draw_intervals(
    lines: Sequence[IntervalLine], standard_model: Mapping[str, float], labels: Mapping[str, str]
) -> Figure:
    """Return a figure of the intervals in `lines`, with a panel for each parameter and the SM's value in it."""
    groups = [list(group) for _, group in groupby(lines, lambda line: line.parameter)]
    heights = [LINE * (len(group) + 0.4) + AXIS for group in groups]
    # A tall figure is folded into two columns of about the same height.
    ends = list(accumulate(heights))
    cut = min(range(1, len(groups) + 1), key=lambda k: max(ends[k - 1], ends[-1] - ends[k - 1]))
    columns = [range(len(groups))] if ends[-1] < MAX_COLUMN else [range(cut), range(cut, len(groups))]
    columns = [column for column in columns if column]
    rooms = [
        0.15 + 0.85 * CHARACTER * max(len(line.fit) for k in column for line in groups[k])
        for column in columns
    ]
    width = max(5.0, 0.15 + sum(room + PLOT + PULL for room in rooms))
    kinds = [KINDS[kind] for kind in KINDS if any(line.kind == kind for line in lines)]
    legend: list[tuple[str, Look]] = [
        (f"{level} %", {"linewidth": size}) for level, size in THICKNESS.items()
    ]
    legend += [(f"best fit, {text}", _best(colour, marker)) for text, colour, marker in kinds]
    legend += [("ended by the prior", _best("black", ">") | {"markerfacecolor": "black"})] * any(
        line.prior_ends for line in lines
    )
    legend += [("SM", STANDARD)] * any(line.parameter in standard_model for line in lines)
    start = 0.3 + legend_height(legend, width)
    sheet, left = Sheet(width, start + max(sum(heights[k] for k in column) for column in columns)), 0.15
    sheet.legend(0.18, legend)
    for column, room in zip(columns, rooms, strict=True):
        top = start
        sheet.text(left + room + PLOT + 0.42, top - 0.08, "pull", 8.5, "right")
        for k in column:
            name = groups[k][0].parameter
            panel = _panel(sheet, (left, top), room, groups[k], standard_model.get(name))
            panel.x_axis(parameter_label(name, labels))
            top += heights[k]
        left += room + PLOT + PULL
    return sheet.figure()


GLOBAL = {"95": to_rgba("#d55e00", 0.45), "68": to_rgba("#a33100", 0.9)}
SUBSETS = ["#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#555555"]
SIDE, LEFT, BOTTOM, RIM = 4.0, 0.9, 0.7, 0.15
"""In inches."""


def _limits(whole: Layer, parts: Sequence[Layer], name: str, standard: float | None) -> tuple[float, float]:
    """The global region and the SM, and enough around them to see where each subset lies."""
    low, high = view([whole], name, 0.999) or (0, 1)
    ends = [low, high, *([] if standard is None else [standard])]
    densities = [density for part in parts if (density := part.singles.get(name))]
    for sets in (density.sets["68"] for density in densities):
        # The end of the subset's set that is nearest, if the global fit is not inside.
        if not ((sets[:, 0] < high) & (sets[:, 1] > low)).any():
            ends.append(sets.flat[np.abs(sets - (low + high) / 2).argmin()])
    margin = np.ptp(ends) * (0.6 if parts else 0.08)
    # Beyond the priors nothing is known, though the SM may lie there.
    known = [*ends, *(end for density in densities for end in density.axes[0][[0, -1]])]
    reach = (min(known), max(known)) if parts else (-np.inf, np.inf)
    return max(min(ends) - margin, reach[0]), min(max(ends) + margin, reach[1])


def _region(axes: Axes, density: MarginalDensity, level: str, facecolor: Any, **look: Any) -> None:
    heights = [getattr(density, f"level_{level}"), 2 * density.values.max()]
    axes.contourf(*density.axes, density.values.T, heights, colors=[facecolor], antialiased=True).set(**look)


def draw_plane(
    whole: Layer,
    parts: Sequence[tuple[Layer, Sequence[str]]],
    names: Sequence[str],
    standard_model: Mapping[str, float],
    labels: Mapping[str, str],
) -> Figure:
    """Return the plane of two `names`, with the fit to all data over its `parts`.

    Each part comes with the parameters that it leaves unconstrained.
    """
    x, y = names
    texts = [
        f"{layer.label}, 68 %" if len(free) < 2 else f"{layer.label}: no constraint" for layer, free in parts
    ]
    width = LEFT + SIDE + 0.8 + 0.08 * max(map(len, [*texts, "all data, 95 %"]))
    height = max(BOTTOM + SIDE + RIM, 0.22 * (len(parts) + 5))
    figure = Figure(figsize=(width * font_scale(), height * font_scale()))
    axes = figure.add_axes((LEFT / width, 1 - (RIM + SIDE) / height, SIDE / width, SIDE / height))
    handles: list[Artist] = []
    for index, ((layer, free), text) in enumerate(zip(parts, texts, strict=True)):
        colour = SUBSETS[index % len(SUBSETS)]
        look: dict[str, Any] = {"facecolor": to_rgba(colour, 0.2), "edgecolor": colour, "linewidth": 1.0}
        dashes = DASHES[index % len(DASHES)]
        if pair := layer.pairs.get((x, y)):
            _region(axes, pair, "68", **look, linestyle=[dashes])
        for name, band in ((x, axes.axvspan), (y, axes.axhspan)) if len(free) == 1 else ():
            if name not in free and (single := layer.singles.get(name)):
                for low, high in single.sets["68"]:
                    band(low, high, **look, linestyle=dashes)
        handles.append(
            Patch(label="\u200b" + figure_text(text), visible=len(free) < 2, **look, linestyle=dashes)
        )
    if pair := whole.pairs.get((x, y)):
        for level, shade in GLOBAL.items():
            _region(axes, pair, level, facecolor=shade, edgecolor=GLOBAL["68"], linewidth=0.8, zorder=3)
            handles.insert(0, Patch(facecolor=shade, edgecolor=GLOBAL["68"], label=f"all data, {level} %"))
    for point, look, label in (
        (whole.best_fits[0], BEST_FIT, "best fit"),
        (standard_model, themed(STANDARD_MODEL), "SM"),
    ):
        if x in point and y in point:
            handles.append(axes.add_artist(Line2D([point[x]], [point[y]], label=label, zorder=4, **look)))
    for name, axis, set_limits in ((x, axes.xaxis, axes.set_xlim), (y, axes.yaxis, axes.set_ylim)):
        limits = set_limits(_limits(whole, [layer for layer, _ in parts], name, standard_model.get(name)))
        mark_axis(axis, limits, parameter_label(name, labels))
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, borderaxespad=0)
    return figure


COLUMNS, WIDTH, HEIGHT = 4, 2.3, 1.9
"""Of a panel with its margins, in inches."""
PROFILE: Look = {"color": COLOURS[1], "linestyle": "--", "linewidth": 1.3, "zorder": 2.2}


def _draw_one(panel: Panel, density: MarginalDensity, profile: Profile | None) -> None:
    (low, high), x, values = panel.x_limits, density.axes[0], density.values / density.values.max()
    for order, (level, intervals) in enumerate(reversed(density.sets.items())):
        for start, end in intervals:
            outline = np.vstack([(start, 0), curve(x, values, start, end), (end, 0)])
            panel.polygon(outline, facecolor=SHADES[level], zorder=1 + order / 10)
    panel.line(curve(x, values, max(low, x[0]), min(high, x[-1])), color=COLOURS[0], linewidth=1.1)
    if profile and len(knots := profile["values"]) > 2:
        grid = np.linspace(max(low, knots[0]), min(high, knots[-1]), 200)
        # Akima's curve is exact for a parabola on an even grid, and does not swing at a kink.
        delta = scipy.interpolate.Akima1DInterpolator(knots, profile["delta_chi2"])(grid)
        panel.line(np.column_stack([grid, np.exp(-np.maximum(delta, 0) / 2)]), **PROFILE)


def draw_profiles(
    curves: Sequence[tuple[str, str, MarginalDensity, Profile | None]],
    standard_model: Mapping[str, float],
    labels: Mapping[str, str],
) -> Figure:
    """Return a figure with a panel for each curve, which has its scenario, parameter, marginal and profile."""
    columns = min(COLUMNS, len(curves))
    legend: list[tuple[str, Look]] = [
        (f"{level} % set", {"facecolor": shade}) for level, shade in SHADES.items()
    ]
    legend += [("profile, exp(−Δχ²/2)", PROFILE)] * any(own for *_, own in curves) + [("SM", STANDARD)]
    width = 0.3 + columns * WIDTH
    start = 0.15 + legend_height(legend, width)
    sheet = Sheet(width, start + HEIGHT * -(-len(curves) // columns))
    sheet.legend(0.18, legend)
    for k, (scenario, name, density, profile) in enumerate(curves):
        left, top = 0.25 + WIDTH * (k % columns), start + HEIGHT * (k // columns)
        standard = standard_model.get(name)
        limits = view([Layer("", {name: density})], name, 0.998, standard) or (0, 1)
        across, down = (left, left + WIDTH - 0.25), (top + 0.22, top + HEIGHT - 0.52)
        panel = Panel(sheet, across, down, limits, (0, 1.08))
        _draw_one(panel, density, profile)
        if standard is not None and limits[0] < standard < limits[1]:
            panel.line([(standard, 0), (standard, 1.08)], **STANDARD)
        panel.border()
        panel.x_axis(parameter_label(name, labels), 4)
        sheet.words(left, top + 0.1, scenario if len(scenario) < 32 else scenario[:30] + "…", 8.5)
    return sheet.figure()
