"""Marginal densities with their smallest sets, alone, in a grid, and in the triangle plot."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bfit.arrays import Array
from bfit.inference.summaries import Marks
from bfit.report.drawing import Layer
from bfit.report.figures import style
from bfit.report.figures.planes import DEFAULT_LEVELS, plot_marks, plot_regions
from bfit.report.figures.style import Look, Range
from bfit.report.labels import parameter_label
from bfit.report.markup import figure_text
from bfit.stats.marginals import MarginalDensity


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


def curve(x: Array, values: Array, low: float, high: float) -> Array:
    """Return the points (n, 2) of the curve through `values` on the grid `x`, from `low` to `high`."""
    inside = np.r_[low, x[(x > low) & (x < high)], high]
    return np.column_stack([inside, np.interp(inside, x, values)])


def _outline(density: MarginalDensity, low: float, high: float) -> Array:
    x = density.axes[0]
    low, high = max(low, x[0]), min(high, x[-1])
    return curve(x, density.values, low, high) if low < high else np.empty((0, 2))


def plot_density(
    ax: Axes, layers: Sequence[Layer], name: str, limits: Range | None = None, standard: float | None = None
) -> None:
    """Draw each layer's density of `name`, and the SM's value. A single fit has its smallest sets shaded."""
    if not (limits := limits or view(layers, name, 0.99, standard)):
        ax.text(0.5, 0.5, "constant", ha="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
        return
    top = 0.0
    for index, layer in enumerate(layers):
        if not (density := layer.singles.get(name)):
            continue
        look: Look = (
            {"color": style.ink(0.7), "linestyle": "--"} if layer.is_prior else style.line_look(index)
        )
        for level, intervals in density.sets.items() if is_alone(layers) and not layer.is_prior else ():
            fill: Look = {
                "color": style.tint(look["color"], style.SHARES[level]),
                "zorder": 2 - int(level) / 100,
            }
            for low, high in np.clip(intervals, *limits):
                corners = np.vstack([(low, 0), _outline(density, low, high), (high, 0)])
                ax.fill(*corners.T, linewidth=0, label=f"{level} %", **fill)
        label = style.legend_label(figure_text(layer.label))
        ax.plot(*_outline(density, *limits).T, linewidth=1.3, label=label, gid="fit", **look)
        # A spike too thin to see would flatten all else.
        height = np.interp(np.linspace(*limits, 2000)[1:-1], density.axes[0], density.values, 0, 0).max()
        top = max(top, min(height, 2 * top) if layer.is_prior and top else height)
    if standard is not None:
        ax.axvline(standard, **style.standard_line())
    ax.set(xlim=limits, ylim=(0, 1.06 * top or 1))
    ax.yaxis.set_visible(False)


def plot_marginal(
    ax: Axes, layers: Sequence[Layer], names: Sequence[str], marks: Marks, ranges: Mapping[str, Range]
) -> None:
    """Draw what `draw_triangle` does for one name. Densities that the axes hold already stay."""
    [name], earlier = names, sum(line.get_gid() == "fit" for line in ax.lines)
    before = np.array([ax.get_xlim(), ax.get_ylim()])
    plot_density(
        ax, [*[Layer("", {})] * earlier, *layers], name, ranges.get(name), marks["standard_model"].get(name)
    )
    if earlier:
        x, y = np.sort(np.hstack([before, [ax.get_xlim(), ax.get_ylim()]]))[:, [0, -1]]
        ax.set(xlim=ranges.get(name, x), ylim=y)
    style.label_axis(ax.xaxis, parameter_label(name, marks["labels"]))


def draw_grid(layers: Sequence[Layer], labels: Mapping[str, str], title: str) -> Figure:
    """Return a figure with a panel of the layers' densities for each name in `labels`."""
    columns = min(4 if len(labels) <= 20 else 5, len(labels))
    head = 0.6 + 0.17 * (len(layers) - 1) * (not is_alone(layers))
    figure, axes = style.grid(
        len(labels), columns, (max(2.4, 4.8 / columns), 1.7), (0.2, 0.2, 0.05, 0.58), head
    )
    for ax, (name, label) in zip(axes, labels.items(), strict=True):
        plot_density(ax, layers, name)
        ax.set_xlabel(label)
        if ax.lines:
            style.label_axis(ax.xaxis, label)
        ax.xaxis.set_label_coords(0.5, -0.27)
    for legend in style.figure_legend(figure).legends:
        legend.set_title(title)
    return figure


def draw_triangle(
    layers: Sequence[Layer], names: Sequence[str], marks: Marks, ranges: Mapping[str, Range] | None = None
) -> Figure:
    """Return the triangle plot of `names`. `ranges` replace the limits of some axes."""
    count, standard, side = len(names), marks["standard_model"], max(1.6, 3.4 / len(names))
    left, bottom, top = (0.8, 0.6, 0.1) if count > 1 else (0.2, 0.6, 0.3 + 0.17 * len(layers))
    # The legend stands right of the first column, and long names of fits need more than the empty panels.
    room = 1.1 + 0.07 * min(60, max(len(layer.label) for layer in layers))
    right = 0.2 + (max(0, room - (count - 1) * side) if count > 1 else 0)
    width, height = left + count * side + right, bottom + count * side + top - (count == 1)
    figure = style.new_figure(width, height, "none")
    places: Look = {
        "left": left / width,
        "right": 1 - right / width,
        "bottom": bottom / height,
        "top": 1 - top / height,
    }
    grid = figure.add_gridspec(count, count, wspace=0.08, hspace=0.08, **places)
    limits = {n: (ranges or {}).get(n) or view(layers, n, 0.995, standard.get(n)) or (0, 1) for n in names}
    # Among many fits the inner contours only clutter.
    levels = dict(list(DEFAULT_LEVELS.items())[len(layers) > 2 :])
    for row, y in enumerate(names):
        for column, x in enumerate(names[: row + 1]):
            ax = figure.add_subplot(grid[row, column], xlim=limits[x], ylim=limits[y])
            if column == row:
                plot_density(ax, layers, x, limits[x], standard.get(x))
            else:
                for index, layer in enumerate(layers):
                    if layer.pair(x, y):
                        opacity = 1 if is_alone(layers) else 0.4
                        plot_regions(
                            ax, replace(layer, label=""), x, y, levels, style.line_look(index), opacity
                        )
                plot_marks(ax, x, y, [point for layer in layers for point in layer.best_fits], standard)
            for axis, name, is_outer in ((ax.xaxis, x, row == count - 1), (ax.yaxis, y, column == 0)):
                style.label_axis(axis, parameter_label(name, marks["labels"]))
                axis.label.set_visible(is_outer)
                axis.set_tick_params(label1On=is_outer, labelsize="small")
                ax.locator_params("x" if axis is ax.xaxis else "y", prune="upper")
            ax.xaxis.set_label_coords(0.5, -0.3 / (side - (count == 1)))
            ax.yaxis.set_label_coords(-0.55 / side, 0.5)
            style.set_title(ax, "")
    entries = style.legend_entries(figure.axes[1:2] + figure.axes)
    if count == 1:
        style.legend_above(figure, entries, width)
    else:
        title = "smallest sets" if is_alone(layers) else " and ".join(levels)
        entries = {label: own for label, own in entries.items() if is_alone(layers) or label not in levels}
        figure.legend(list(entries.values()), list(entries), title=title, loc="upper right", frameon=False)
    return figure
