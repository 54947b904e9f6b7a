"""A figure with the pull of each measured number, against the SM and against the best fit."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure

from bfit.report.figures.sheet import Look, Panel, Sheet, experiment_looks, legend_height, tint
from bfit.report.labels import decay_label, quantity_symbol
from bfit.report.markup import figure_text
from bfit.report.series import Row, parts

ROWS_PER_COLUMN = 30
MAX_COLUMNS = 4
WIDTH, LABELS, LINE = 3.3, 1.4, 0.165
"""In inches: a column, the part of it that holds the names, and a row."""
MAX_REACH = 6.5
OPEN: Look = {"markerfacecolor": "white", "zorder": 2.45}


def _columns(rows: Sequence[Row]) -> list[list[Row | str]]:
    """Of about equal length. A decay's name heads its rows, and again at the top of a column."""
    decays = [parts(row["name"])[1] for row in rows]
    lines = len(rows) + len(set(decays))
    count = min(MAX_COLUMNS, ceil(lines / ROWS_PER_COLUMN))
    length, columns, last = ceil(lines / count) + 1, [list[Row | str]()], None
    for row, decay in zip(rows, decays, strict=True):
        if len(columns[-1]) + (decay != last) >= length and len(columns) < count:
            columns.append([])
        if decay != last or not columns[-1]:
            columns[-1].append(decay)
        columns[-1].append(row)
        last = decay
    return columns


def _draw_row(panel: Panel, place: int, row: Row, look: Look) -> None:
    reach = panel.x_limits[1] - 0.25
    sm, fit = np.clip([row["sm_pull"], row["fit_pull"]], -reach, reach)
    panel.line([(sm, place), (fit, place)], color=look["color"], linewidth=0.6)
    panel.marker(sm, place, **look | OPEN)
    panel.marker(fit, place, **look)
    # Pulls beyond the axis sit at its end, and their numbers stand on the other side.
    if beyond := [f"{row[key]:+.3g}" for key in ("sm_pull", "fit_pull") if abs(row[key]) > reach]:
        side = np.sign(max(sm, fit, key=abs))
        text = ", ".join(beyond).replace("-", "−")
        panel.sheet.text(panel.x(-side * reach), panel.y(place), text, 7.5, "left" if side > 0 else "right")


def _draw_column(
    panel: Panel, column: Sequence[Row | str], looks: Mapping[str, Look], labels: Mapping[str, str]
) -> None:
    sheet, left, last = panel.sheet, panel.across[0] - LABELS, None
    span = left + 0.08, panel.across[1]
    for sigma, shade in ((2, "#f0f0f0"), (1, "#dedede")):
        panel.box((-sigma, sigma), panel.y_limits, facecolor=shade)
    panel.line([(0, y) for y in panel.y_limits], color="#555555", linewidth=0.6)
    for place, row in enumerate(column):
        y = panel.y(place)
        if isinstance(row, str):
            sheet.box(span, (y - LINE / 2, y + LINE / 2), facecolor=tint("#2d7dbe", 0.2), zorder=2.1)
            sheet.text(left + 0.12, y, decay_label(row) if row else "other", 9)
            last = None
            continue
        quantity, _, edges = parts(row["name"])
        if quantity != last:
            label = figure_text(labels.get(row["name"], "")) or f"${quantity_symbol(quantity)}$"
            sheet.line([(x, y - LINE / 2) for x in span], "#bbbbbb", 0.4)
            sheet.text(left + 0.12, y, label, 9 if len(quantity) < 4 else 7.5)
        if edges:
            label = "[{:.4g}, {:.4g}]".format(*np.round(edges, 4))
            sheet.text(panel.across[0] - 0.04, y, label, 7.5, "right")
        last = quantity
        _draw_row(panel, place, row, looks[row["experiment"]])
    panel.border()
    panel.x_axis("(measured − predicted) / σ", 7)


def draw_pulls(rows: Sequence[Row], experiments: Sequence[str], labels: Mapping[str, str]) -> Figure:
    """Return the figure for these rows of pulls. The order of `experiments` decides their colours."""
    looks, columns = experiment_looks(experiments, 4.4), _columns(rows)
    present = {row["experiment"] for row in rows}
    grey = {"marker": "o", "color": "#555555", "markersize": 4.4}
    legend = [("against the best fit", grey), ("against the SM, with its error", grey | OPEN)]
    legend += [(name or "unnamed", look) for name, look in looks.items() if name in present and any(present)]
    width = WIDTH * {1: 1.6, 2: 1.35}.get(len(columns), 1)
    top = 0.2 + legend_height(legend, width * len(columns))
    sheet = Sheet(width * len(columns), top + LINE * max(map(len, columns)) + 0.5)
    sheet.legend(0.18, legend)
    largest = max(abs(row[key]) for row in rows for key in ("sm_pull", "fit_pull"))
    reach = float(np.clip(largest + 0.4, 3.3, MAX_REACH))
    for k, column in enumerate(columns):
        across, down = (k * width + LABELS, (k + 1) * width - 0.1), (top, top + LINE * len(column))
        panel = Panel(sheet, across, down, (-reach, reach), (len(column) - 0.5, -0.5))
        _draw_column(panel, column, looks, labels)
    return sheet.figure()
