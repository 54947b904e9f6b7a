"""The triangle plot: each parameter on the diagonal, each pair below it."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bfit.report.figures.panels import draw_pairs, draw_singles, is_alone, legend_entries, set_ticks, view
from bfit.report.labels import parameter_label
from bfit.report.layers import Layer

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


def draw(
    layers: Sequence[Layer],
    names: Sequence[str],
    standard_model: Mapping[str, float],
    ranges: Mapping[str, tuple[float, float]],
    labels: Mapping[str, str] | None = None,
) -> Figure:
    """`ranges` replace the limits of some axes. `labels` are the user's own."""
    count = len(names)
    side = max(2.0, 4.0 / count)
    left, top = (LEFT, RIM) if count > 1 else (2 * RIM, 0.5)
    # The legend stands right of the first column, and long names of fits need more than the empty panels.
    legend = LEGEND_MARK + LETTER * min(60, max(len(layer.label) for layer in layers))
    right = RIM + (max(0, legend - (count - 1) * side) if count > 1 else 0)
    width, height = left + count * side + right, BOTTOM + count * side + top - (count == 1)
    figure = Figure(figsize=(width, height))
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
    marks = [
        *((point, BEST_FIT) for layer in layers for point in layer.best_fits),
        (standard_model, STANDARD_MODEL),
    ]

    def mark_axis(axis: Axis, name: str, labelled: bool, place: tuple[float, float]) -> None:
        power = set_ticks(axis, limits[name], labelled)
        if labelled:
            axis.set_label_text(parameter_label(name, labels) + f" / {power}" * bool(power), fontsize=13)
        axis.set_label_coords(*place)

    for row, y in enumerate(names):
        for column, x in enumerate(names[: row + 1]):
            axes = figure.add_subplot(grid[row, column])
            if column == row:
                draw_singles(axes, layers, x, limits[x])
                if x in standard_model:
                    axes.axvline(standard_model[x], **SM_LINE)
            else:
                draw_pairs(axes, layers, x, y)
                for point, look in marks:
                    if x in point and y in point:
                        axes.add_artist(Line2D([point[x]], [point[y]], **look))
                axes.set(xlim=limits[x], ylim=limits[y])
                mark_axis(axes.yaxis, y, column == 0, (-0.68 / side, 0.5))
            mark_axis(axes.xaxis, x, row == count - 1, (0.5, -0.33 / (side - (count == 1))))
            # A title with a place of its own spares matplotlib the search for one.
            axes.set_title("", y=1)
    handles = legend_entries(layers)
    look = STANDARD_MODEL if count > 1 else SM_LINE
    handles += [Line2D([], [], label="SM", **look)] * any(name in standard_model for name in names)
    handles += [Line2D([], [], label="best fit", **BEST_FIT)] * (len(marks) > 1 and len(names) > 1)
    title = "smallest sets" if is_alone(layers) else "68 % and 95 %" if len(layers) <= 2 else "95 %"
    figure.legend(
        handles=handles,
        title=title if len(names) > 1 else None,
        loc="upper right",
        frameon=False,
        ncols=1 if len(names) > 1 else 3,
    )
    return figure
