"""The triangle plot: each parameter on the diagonal, each pair below it."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bfit.report.labels import parameter_label
from bfit.report.panels import draw_pair, draw_single, legend_entries, view
from bfit.stats.densities import Density


def draw_triangle(singles: dict[str, Density | None], pairs: dict[tuple[str, str], Density | None]) -> Figure:
    names = list(singles)
    side = max(4.0, 0.6 + 2.1 * len(names))
    figure = Figure(figsize=(side, side), layout="constrained")
    grid = figure.subplots(len(names), len(names), squeeze=False, sharex="col")
    for row, y in enumerate(names):
        for column, x in enumerate(names):
            axes, single = grid[row, column], singles[y]
            if column > row:
                axes.remove()
                continue
            if column == row and single:
                draw_single(axes, single)
            elif (pair := pairs.get((x, y))) and single:
                draw_pair(axes, pair)
                axes.set_ylim(view(single))
                axes.yaxis.set_major_locator(MaxNLocator(4))
            axes.tick_params(labelleft=column == 0)
            axes.set_xlabel(parameter_label(x) if row == len(names) - 1 else "", fontsize=13)
            axes.set_ylabel(parameter_label(y) if column == 0 and row > 0 else "", fontsize=13)
    for column, single in enumerate(singles.values()):
        if single:
            grid[-1, column].set_xlim(view(single))
    place: Any = "upper right" if len(names) > 1 else "outside upper right"
    figure.legend(handles=legend_entries(), title="smallest sets", loc=place, frameon=False)
    return figure
