"""A figure with the pull of each measured number, against the SM and against the best fit."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from bfit.inference.summaries import NumberPull as Row
from bfit.report.figures import style
from bfit.report.figures.style import Look, ink
from bfit.report.labels import decay_label, quantity_symbol
from bfit.report.markup import figure_text
from bfit.report.series import parts

ROWS_PER_COLUMN = 30
MAX_COLUMNS = 4
WIDTH, LABELS, LINE = 3.3, 1.4, 0.165
"""In inches: a column, the part of it that holds the names, and a row."""
MAX_REACH = 6.5


def _columns(rows: Sequence[Row], most: int) -> list[list[Row | str]]:
    """Of about equal length. A decay's name heads its rows, and again at the top of a column."""
    decays = [parts(row["name"])[1] for row in rows]
    lines = len(rows) + len(set(decays))
    count = min(most, ceil(lines / ROWS_PER_COLUMN))
    length, columns, last = ceil(lines / count) + 1, [list[Row | str]()], None
    for row, decay in zip(rows, decays, strict=True):
        if len(columns[-1]) + (decay != last) >= length and len(columns) < count:
            columns.append([])
        if decay != last or not columns[-1]:
            columns[-1].append(decay)
        columns[-1].append(row)
        last = decay
    return columns


def _name_rows(ax: Axes, column: Sequence[Row | str], labels: Mapping[str, str]) -> None:
    def write(place: int, text: str, inches: float, **look: Any) -> None:
        shift = ScaledTranslation(inches * style.font_scale(), 0, ax.figure.dpi_scale_trans)
        ax.text(0, place, text, transform=ax.get_yaxis_transform() + shift, va="center", **look)

    last, rules = None, []
    for place, row in enumerate(column):
        if isinstance(row, str):
            ax.axhspan(
                place - 0.5, place + 0.5, color=style.tint(style.colour(0), 0.25), linewidth=0, zorder=2.1
            )
            write(place, decay_label(row) if row else "other", 0.05, fontsize="small")
            last = None
            continue
        quantity, _, edges = parts(row["name"])
        if quantity != last:
            label = figure_text(labels.get(row["name"], "")) or f"${quantity_symbol(quantity)}$"
            write(place, label, 0.12 - LABELS, fontsize="small" if len(quantity) < 4 else "x-small")
            rules.append(place - 0.5)
        if edges:
            write(
                place, "[{:.4g}, {:.4g}]".format(*np.round(edges, 4)), -0.04, fontsize="x-small", ha="right"
            )
        last = quantity
    ax.hlines(rules, 0, 1, ink(0.25), linewidth=0.4, transform=ax.get_yaxis_transform())


def _plot_column(
    ax: Axes, column: Sequence[Row | str], experiments: Sequence[str], labels: Mapping[str, str], reach: float
) -> None:
    """Draw the pulls of some rows, under the names of their decays. Any beyond the `reach` are written out."""
    ax.set(xlim=(-reach, reach), ylim=(len(column) - 0.5, -0.5), xlabel=r"(measured − predicted) / $\sigma$")
    ax.yaxis.set_visible(False)
    style.scale_axis(ax.xaxis, 7)
    for sigma, share in ((2, 0.06), (1, 0.13)):
        ax.axvspan(-sigma, sigma, color=ink(share), linewidth=0, zorder=0.5)
    ax.axvline(0, color=ink(0.6), linewidth=0.6)
    _name_rows(ax, column, labels)
    hollow: Look = {"markerfacecolor": ink(0), "markeredgewidth": 0.7}
    ax.plot([], [], "o", color=ink(0.6), markersize=4, label="against the best fit")
    ax.plot([], [], "o", color=ink(0.6), markersize=4, label="against the SM, with its error", **hollow)
    rows, end = {place: row for place, row in enumerate(column) if not isinstance(row, str)}, reach - 0.25
    for name in experiments:
        if places := [place for place, row in rows.items() if row["experiment"] == name]:
            look: Look = style.experiment_look(name, experiments) | {"linestyle": "", "markersize": 4.2}
            sm, fit = np.clip([(rows[k]["sm_pull"], rows[k]["fit_pull"]) for k in places], -end, end).T
            ax.hlines(places, sm, fit, look["color"], linewidth=0.6)
            ax.plot(sm, places, **look, **hollow)
            ax.plot(
                fit,
                places,
                label=style.legend_label(figure_text(name or "unnamed")) if any(experiments) else "",
                **look,
            )
    for place, row in rows.items():
        if beyond := [pull for pull in (row["sm_pull"], row["fit_pull"]) if abs(pull) > end]:
            side, text = np.sign(beyond[0]), ", ".join(f"{pull:+.3g}" for pull in beyond).replace("-", "−")
            ax.text(
                -side * end, place, text, fontsize="x-small", va="center", ha="left" if side > 0 else "right"
            )


def _reach(rows: Sequence[Row]) -> float:
    return float(
        np.clip(np.abs([(row["sm_pull"], row["fit_pull"]) for row in rows]).max() + 0.4, 3.3, MAX_REACH)
    )


def plot_pulls(ax: Axes, rows: Sequence[Row], experiments: Sequence[str], labels: Mapping[str, str]) -> None:
    """Draw these rows of pulls in one column."""
    _plot_column(ax, _columns(rows, 1)[0], experiments, labels, _reach(rows))
    style.own_legend(ax)


def draw_pulls(rows: Sequence[Row], experiments: Sequence[str], labels: Mapping[str, str]) -> Figure:
    """Return the figure for these rows of pulls. The order of `experiments` decides their colours."""
    columns = _columns(rows, MAX_COLUMNS)
    size = WIDTH * {1: 1.6, 2: 1.35}.get(len(columns), 1), LINE * (longest := max(map(len, columns))) + 0.5
    head = 0.15 + 0.19 * -(
        -(2 + len({row["experiment"] for row in rows})) // int(size[0] * len(columns) / 2.4)
    )
    figure, axes = style.grid(len(columns), len(columns), size, (LABELS, 0.1, 0, 0.5), head)
    for ax, column in zip(axes, columns, strict=True):
        _plot_column(ax, column, experiments, labels, _reach(rows))
        ax.xaxis.label.set_fontsize("small")
        box = ax.get_position()
        ax.set_position((box.x0, box.y1 - (height := box.height * len(column) / longest), box.width, height))
    return style.figure_legend(figure)
