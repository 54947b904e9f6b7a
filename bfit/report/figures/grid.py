"""The densities of many parameters or observables, a panel each."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from bfit.report.figures.panels import draw_singles, legend_entries, set_ticks, view
from bfit.report.layers import Layer

WIDTH, HEIGHT = 2.9, 1.95
"""Of a panel, in inches. A fixed layout is much quicker than a constrained one."""


def draw(layers: Sequence[Layer], labels: Mapping[str, str], title: str) -> Figure:
    columns = min(4 if len(labels) <= 20 else 5, len(labels))
    rows = -(-len(labels) // columns)
    width, height = max(5.0, WIDTH * columns), 1.1 + HEIGHT * rows
    figure = Figure(figsize=(width, height))
    margins = {
        "left": 0.3 / width,
        "right": 1 - 0.3 / width,
        "top": 1 - 0.8 / height,
        "bottom": 0.85 / height,
    }
    grid = figure.add_gridspec(rows, columns, hspace=0.62, wspace=0.16, **margins)
    for index, (name, label) in enumerate(labels.items()):
        axes = figure.add_subplot(grid[divmod(index, columns)])
        if limits := view(layers, name, 0.99):
            draw_singles(axes, layers, name, limits)
            axes.tick_params(labelsize=9)
            if power := set_ticks(axes.xaxis, limits):
                axes.text(1, -0.21, f"× {power}", fontsize=9, ha="right", va="top", transform=axes.transAxes)
        else:
            axes.text(0.5, 0.5, "constant", ha="center", va="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
        axes.set_title(label, fontsize=11, y=1)
    figure.suptitle(title, y=1 - 0.12 / height)
    figure.legend(handles=legend_entries(layers), loc="lower center", ncols=4, frameon=False)
    return figure
