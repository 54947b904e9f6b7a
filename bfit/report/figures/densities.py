"""The figures of marginal densities, as a grid of panels or as a triangle plot."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator

from bfit.arrays import Array
from bfit.inference.summaries import Prediction
from bfit.report.drawing import Layer
from bfit.report.figures.sheet import (
    Look,
    Panel,
    Range,
    Sheet,
    font_scale,
    legend_height,
    themed,
    times_power,
)
from bfit.report.labels import parameter_label
from bfit.report.markup import figure_text
from bfit.stats.marginals import MarginalDensity

SHADES = {"68": "#4292c6", "95": "#c6dbef"}
SETS: dict[str, Look] = {
    level: {"facecolor": SHADES[level], "zorder": 2 - int(level) / 100} for level in SHADES
}
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
"""Okabe and Ito's palette, which readers with any common colour blindness can tell apart."""
DASHES: list[Any] = ["-", "--", "-.", (0, (3, 1, 1, 1, 1, 1)), (0, (6, 2))]
PRIOR: dict[str, Any] = {"color": "#555555", "linestyle": ":"}


def style(index: int, layer: Layer) -> dict[str, Any]:
    """Return the colour and the dashes of the layer at this index."""
    if layer.is_prior:
        return PRIOR
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def is_alone(layers: Sequence[Layer]) -> bool:
    """Return whether the layers hold just one fit, priors aside."""
    return sum(not layer.is_prior for layer in layers) == 1


def _extent(density: MarginalDensity, probability: float) -> list[float]:
    """The outermost ends of the stored sets, and roughly those of a larger one."""
    x, order = density.axes[0], np.argsort(-density.values)
    masses = np.cumsum((density.values * np.gradient(x))[order])
    inside = x[order[: np.searchsorted(masses, probability * masses[-1]) + 1]]
    return [inside.min(), inside.max(), *(end for ends in density.sets.values() for end in ends.flat)]


def view(layers: Sequence[Layer], name: str, probability: float, also: float | None = None) -> Range | None:
    """Return the range of `name` that holds this probability of each fit, and `also` if that is near.

    It is None if no fit has a density of that name.
    """
    densities = [density for layer in layers if not layer.is_prior and (density := layer.singles.get(name))]
    if not densities:
        return None
    edges = np.concatenate([_extent(density, probability) for density in densities])
    margin = 0.06 * np.ptp(edges)
    low = max(min(density.axes[0][0] for density in densities), edges.min() - margin)
    high = min(max(density.axes[0][-1] for density in densities), edges.max() + margin)
    if also is not None and low - (high - low) < also < high + (high - low):
        low, high = min(low, also - margin), max(high, also + margin)
    return low, high


def mark_axis(axis: Axis, limits: Range, label: str | None) -> None:
    """Give an axis fixed ticks, which are quick to draw. Without a `label` they have no numbers."""
    low, high = sorted(limits)
    size = max(abs(low), abs(high))
    power = 0 if 1e-2 <= size < 1e4 else int(np.floor(np.log10(size)))
    # Long labels need room, and one on a panel's edge would run into its neighbour's.
    locator = MaxNLocator(3 if high - low < 0.02 * size else 5, steps=[1, 2, 5, 10])
    ticks = np.asarray(locator.tick_values(low, high))
    digits = max(0, int(np.ceil(power - np.log10(ticks[1] - ticks[0]) - 1e-3)))
    ticks = ticks[(ticks >= low - 1e-3 * (high - low)) & (ticks <= high - 0.04 * (high - low))]
    axis.set_major_locator(FixedLocator(ticks.tolist()))
    texts = [f"{round(tick / 10.0**power, digits) + 0:.{digits}f}".replace("-", "−") for tick in ticks]
    axis.set_major_formatter(FixedFormatter([] if label is None else texts))
    if label is not None:
        axis.set_label_text(label + f" / {times_power(power)}" * bool(power), fontsize=13 * font_scale())


Shapes = list[tuple[Array, dict[str, Any]]]


def curve(x: Array, values: Array, low: float, high: float) -> Array:
    """Return the points (n, 2) of the curve through `values` on the grid `x`, from `low` to `high`."""
    inside = np.r_[low, x[(x > low) & (x < high)], high]
    return np.column_stack([inside, np.interp(inside, x, values)])


def _outline(density: MarginalDensity, low: float, high: float) -> Array:
    x = density.axes[0]
    low, high = max(low, x[0]), min(high, x[-1])
    return curve(x, density.values, low, high) if low < high else np.empty((0, 2))


def single_shapes(layers: Sequence[Layer], name: str, limits: Range) -> tuple[Shapes, Shapes, float]:
    """Return the shaded sets and the curves of `name` within these limits, and the height of a panel for them."""
    fills, curves, top = Shapes(), Shapes(), 0.0
    for index, layer in enumerate(layers):
        if not (density := layer.singles.get(name)):
            continue
        for level, intervals in density.sets.items() if is_alone(layers) and not layer.is_prior else ():
            for low, high in np.clip(intervals, *limits):
                corners = np.vstack([(low, 0), _outline(density, low, high), (high, 0)])
                fills.append((corners, SETS[level] | {"linewidth": 0}))
        curves.append((_outline(density, *limits), style(index, layer) | {"linewidth": 1.3}))
        # A spike too thin to see would flatten all else.
        height = np.interp(np.linspace(*limits, 2000)[1:-1], density.axes[0], density.values, 0, 0).max()
        top = max(top, min(height, 2 * top) if layer.is_prior and top else height)
    return fills, curves, 1.06 * top or 1


def draw_singles(axes: Axes, layers: Sequence[Layer], name: str, limits: Range) -> None:
    """Draw each layer's density of `name` on the axes, within these limits."""
    fills, curves, top = single_shapes(layers, name, limits)
    for corners, look in fills:
        axes.add_artist(Polygon(corners, **look))
    for points, look in curves:
        axes.add_artist(Line2D(*points.T, **look))
    axes.set(xlim=limits, ylim=(0, top))
    axes.yaxis.set_visible(False)


def draw_pairs(axes: Axes, layers: Sequence[Layer], x: str, y: str) -> None:
    """Draw each layer's smallest sets in the plane of `x` and `y` on the axes."""
    for index, layer in enumerate(layers):
        if not (density := layer.pairs.get((x, y))):
            continue
        look, top = style(index, layer), 2 * density.values.max()
        # Among many fits the inner contours only clutter.
        for name in ("95", "68") if len(layers) <= 2 else ("95",):
            level = getattr(density, f"level_{name}")
            rows, columns = (np.flatnonzero(density.values.max(axis=axis) >= level) for axis in (1, 0))
            part = tuple(slice(max(0, kept[0] - 1), kept[-1] + 2) for kept in (rows, columns))
            grid = density.axes[0][part[0]], density.axes[1][part[1]], density.values[part].T
            fill = SHADES[name] if is_alone(layers) else to_rgba(look["color"], 0.18 * (name == "95"))
            region = axes.contourf(*grid, [level, top], colors=[fill], antialiased=True)
            region.set(edgecolor=look["color"], linestyle=[look["linestyle"]], linewidth=1.0)


WIDTH, HEIGHT = 2.5, 1.7
"""Of a panel with its margins, in inches."""


def _legend(layers: Sequence[Layer]) -> list[tuple[str, Look]]:
    entries: list[tuple[str, Look]] = []
    for index, layer in enumerate(layers):
        if is_alone(layers) and not layer.is_prior:
            entries += [(f"{level} %", {"facecolor": shade}) for level, shade in SHADES.items()]
        else:
            entries.append((layer.label, style(index, layer) | {"linewidth": 1.3}))
    return entries


def draw_grid(layers: Sequence[Layer], labels: Mapping[str, str], title: str) -> Figure:
    """Return a figure with a panel of the layers' densities for each name in `labels`."""
    columns = min(4 if len(labels) <= 20 else 5, len(labels))
    width, legend = max(5.0, WIDTH * columns), _legend(layers)
    start, step = 0.4 + legend_height(legend, width), width / columns
    sheet = Sheet(width + 0.1, start + HEIGHT * -(-len(labels) // columns) + 0.05)
    sheet.words(0.2, 0.2, title, 12)
    sheet.legend(0.48, legend)
    for index, (name, label) in enumerate(labels.items()):
        row, column = divmod(index, columns)
        across = column * step + 0.25, (column + 1) * step - 0.12
        down = start + row * HEIGHT + 0.3, start + (row + 1) * HEIGHT - 0.36
        if limits := view(layers, name, 0.99):
            fills, curves, top = single_shapes(layers, name, limits)
            panel = Panel(sheet, across, down, limits, (0, top))
            for corners, look in fills:
                panel.polygon(np.minimum(corners, (np.inf, top)), **look)
            for points, look in curves:
                panel.line(np.minimum(points, (np.inf, top)), **look)
            panel.x_axis()
        else:
            panel = Panel(sheet, across, down, (0, 1), (0, 1))
            sheet.text(panel.x(0.5), panel.y(0.5), "constant", ha="center")
        panel.border()
        panel.title(label)
    return sheet.figure()


GAP, LEFT, BOTTOM, RIM = 0.1, 1.0, 0.7, 0.15
"""In inches. A fixed layout is much quicker than a constrained one."""
LEGEND_MARK, LETTER = 0.6, 0.082
STANDARD_MODEL: dict[str, Any] = {
    "marker": "D",
    "color": "black",
    "markeredgecolor": "white",
    "markersize": 6.5,
    "linestyle": "",
}
SM_LINE: dict[str, Any] = {"color": "black", "linewidth": 0.7}
BEST_FIT: dict[str, Any] = {
    "marker": "*",
    "color": "#f0e442",
    "markeredgecolor": "black",
    "markeredgewidth": 0.6,
    "markersize": 9,
    "linestyle": "",
}


def draw_triangle(
    layers: Sequence[Layer],
    names: Sequence[str],
    standard_model: Mapping[str, float],
    ranges: Mapping[str, tuple[float, float]],
    labels: Mapping[str, str] | None = None,
) -> Figure:
    """Return the triangle plot of `names`. `ranges` replace the limits of some axes; `labels` are the user's own."""
    count, scale = len(names), font_scale()
    side = max(2.0, 4.0 / count)
    left, top = (LEFT, RIM) if count > 1 else (2 * RIM, 0.5)
    # The legend stands right of the first column, and long names of fits need more than the empty panels.
    legend = LEGEND_MARK + LETTER * min(60, max(len(layer.label) for layer in layers))
    right = RIM + (max(0, legend - (count - 1) * side) if count > 1 else 0)
    width, height = left + count * side + right, BOTTOM + count * side + top - (count == 1)
    figure = Figure(figsize=(width * scale, height * scale))
    grid = figure.add_gridspec(
        count,
        count,
        left=left / width,
        right=1 - right / width,
        bottom=BOTTOM / height,
        top=1 - top / height,
        wspace=GAP / side,
        hspace=GAP / side,
    )
    limits = {
        name: ranges.get(name) or view(layers, name, 0.995, standard_model.get(name)) or (0, 1)
        for name in names
    }
    best_fits = [(point, BEST_FIT) for layer in layers for point in layer.best_fits]
    marks = [*best_fits, (standard_model, themed(STANDARD_MODEL))]
    for row, y in enumerate(names):
        for column, x in enumerate(names[: row + 1]):
            axes = figure.add_subplot(grid[row, column])
            if column == row:
                draw_singles(axes, layers, x, limits[x])
                if x in standard_model:
                    axes.axvline(standard_model[x], **themed(SM_LINE))
            else:
                draw_pairs(axes, layers, x, y)
                for point, look in marks:
                    if x in point and y in point:
                        axes.add_artist(Line2D([point[x]], [point[y]], **look))
                axes.set(xlim=limits[x], ylim=limits[y])
                mark_axis(axes.yaxis, limits[y], parameter_label(y, labels) if column == 0 else None)
                axes.yaxis.set_label_coords(-0.68 / side, 0.5)
            mark_axis(axes.xaxis, limits[x], parameter_label(x, labels) if row == count - 1 else None)
            axes.xaxis.set_label_coords(0.5, -0.33 / (side - (count == 1)))
            # A title with a place of its own spares matplotlib the search for one.
            axes.set_title("", y=1)
    default_width: Look = {"linewidth": None}
    # matplotlib hides a label that starts with an underscore.
    handles: list[Artist] = [
        Patch(edgecolor=COLOURS[0], label=label, **look)
        if "facecolor" in look
        else Line2D([], [], label="\u200b" + figure_text(label), **look | default_width)
        for label, look in _legend(layers)
    ]
    look = themed(STANDARD_MODEL if count > 1 else SM_LINE)
    handles += [Line2D([], [], label="SM", **look)] * any(name in standard_model for name in names)
    handles += [Line2D([], [], label="best fit", **BEST_FIT)] * (bool(best_fits) and count > 1)
    title = "smallest sets" if is_alone(layers) else "68 % and 95 %" if len(layers) <= 2 else "95 %"
    layout: Look = {"title": title} if count > 1 else {"ncols": 3}
    figure.legend(handles=handles, loc="upper right", frameon=False, **layout)
    return figure


def draw_observables(
    density: MarginalDensity | None, predictions: Sequence[Prediction], labels: Sequence[str], source: str
) -> Figure:
    """Return the smallest sets in the plane of two `predictions` from this `source`, beside the SM with its errors."""
    figure, (x, y) = Figure(figsize=(4.2, 4.2), layout="constrained"), predictions
    axes = figure.add_subplot()
    draw_pairs(axes, [Layer("", {}, {("x", "y"): density})], "x", "y")
    handles: list[Any] = [
        Patch(facecolor=s, edgecolor=COLOURS[0], label=f"{source}, {k} %") for k, s in SHADES.items()
    ]
    if not density:
        handles = axes.plot(*np.array([[own["q16"], own["q84"]] for own in predictions]), ".-", label=source)
    look: Look = themed(STANDARD_MODEL) | {"elinewidth": 1, "label": "SM"}
    handles.append(axes.errorbar(x["sm"], y["sm"], y["sm_error"], x["sm_error"], **look))
    axes.use_sticky_edges = False
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.locator_params(nbins=5)
    figure.legend(handles=handles, loc="outside upper center", ncols=2, frameon=False)
    return figure
