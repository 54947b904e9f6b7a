"""The triangle plot: each parameter on the diagonal, each pair below it."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bfit.report.figures.panels import draw_pairs, draw_singles, is_alone, legend_entries, view
from bfit.report.labels import parameter_label
from bfit.report.layers import Layer

STANDARD_MODEL: dict[str, Any] = {
    "marker": "D",
    "color": "black",
    "markeredgecolor": "white",
    "markersize": 6.5,
    "linestyle": "",
}
BEST_FIT: dict[str, Any] = {
    "marker": "*",
    "color": "#f0e442",
    "markeredgecolor": "black",
    "markeredgewidth": 0.6,
    "markersize": 9,
    "linestyle": "",
}


def draw(
    layers: Sequence[Layer],
    names: Sequence[str],
    standard_model: Mapping[str, float],
    ranges: Mapping[str, tuple[float, float]],
) -> Figure:
    side = max(4.5, 0.6 + 2.1 * len(names))
    figure = Figure(figsize=(side, side), layout="constrained")
    grid = figure.subplots(len(names), len(names), squeeze=False, sharex="col")
    limits = {name: ranges.get(name) or view(layers, name, 0.995, standard_model.get(name)) for name in names}
    best_fits = [point for layer in layers for point in layer.best_fits]
    for row, y in enumerate(names):
        for column, x in enumerate(names):
            axes = grid[row, column]
            if column > row:
                axes.remove()
                continue
            if column == row:
                draw_singles(axes, layers, x)
                if x in standard_model:
                    axes.axvline(standard_model[x], color="black", linewidth=0.7)
            else:
                draw_pairs(axes, layers, x, y)
                for point, look in [
                    *((point, BEST_FIT) for point in best_fits),
                    (standard_model, STANDARD_MODEL),
                ]:
                    if x in point and y in point:
                        axes.plot(point[x], point[y], **look)
                axes.set_ylim(limits[y])
            axes.set_xlim(limits[x])
            axes.tick_params(labelleft=column == 0)
            axes.set_xlabel(parameter_label(x) if row == len(names) - 1 else "", fontsize=13)
            axes.set_ylabel(parameter_label(y) if column == 0 and row > 0 else "", fontsize=13)
    handles = legend_entries(layers)
    handles += [Line2D([], [], label="SM", **STANDARD_MODEL)] * any(name in standard_model for name in names)
    handles += [Line2D([], [], label="best fit", **BEST_FIT)] * (bool(best_fits) and len(names) > 1)
    title = "smallest sets" if is_alone(layers) else "68 % and 95 %" if len(layers) <= 2 else "95 %"
    place: Any = "upper right" if len(names) > 1 else "outside upper right"
    figure.legend(
        handles=handles,
        title=title if len(names) > 1 else None,
        loc=place,
        frameon=False,
        ncols=1 if len(names) > 1 else 3,
    )
    return figure
