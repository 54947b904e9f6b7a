"""The densities of many parameters or observables, a panel each."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from bfit.report.figures.panels import SHADES, is_alone, single_shapes, style, view
from bfit.report.figures.sheet import Look, Panel, Sheet, legend_height
from bfit.report.layers import Layer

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


def draw(layers: Sequence[Layer], labels: Mapping[str, str], title: str) -> Figure:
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
