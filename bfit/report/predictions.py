"""The densities of predicted observables, a panel each."""

from typing import Any

from matplotlib.figure import Figure

from bfit.report.labels import observable_label
from bfit.report.panels import draw_single, legend_entries
from bfit.stats.densities import Density

COLUMNS = 4


def draw_predictions(densities: dict[str, Density | None], summary: dict[str, Any]) -> Figure:
    columns = min(COLUMNS, len(densities))
    rows = -(-len(densities) // columns)
    figure = Figure(figsize=(max(5.0, 3.1 * columns), 0.9 + 2.2 * rows), layout="constrained")
    for index, (name, density) in enumerate(densities.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        if density:
            draw_single(axes, density, 0.985)
            axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-3, 4), useMathText=True)
        else:
            value = summary["observables"][name]["median"]
            axes.text(0.5, 0.5, f"always {value + 0:.6g}", ha="center", va="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
        axes.set_title(observable_label(name), fontsize=11)
    figure.suptitle(f"Predictions from the {summary['source']} (signs: {summary['convention']})")
    figure.legend(handles=legend_entries(), loc="outside lower center", ncols=2, frameon=False)
    return figure
