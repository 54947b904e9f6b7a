"""The figure of a scan's intervals, across its fits."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bfit.report.figures import style
from bfit.report.figures.style import Look, ink
from bfit.report.markup import figure_text
from bfit.report.scan_figures import IntervalLine

KINDS = {"base": "all data", "subset": "subset", "variation": "variation"}
THICKNESS = {"68": 3.2, "95": 0.9}
LINE, AXIS, MAX_COLUMN = 0.19, 0.62, 7.0
"""In inches."""


def plot_intervals(ax: Axes, lines: Sequence[IntervalLine]) -> None:
    """Draw the sets and the best fit of one parameter in each of some fits, with their pulls at the right."""
    standard = lines[0].standard
    ends = [end for line in lines for pair in [*line.intervals["95"], [line.best]] for end in pair]
    ax.set(
        xlim=style.padded([*ends, *([] if standard is None else [standard])], 0.06),
        ylim=(len(lines) - 0.3, -0.7),
    )
    for level, thickness in THICKNESS.items():
        ax.plot([], [], color=ink(0.7), linewidth=thickness, solid_capstyle="butt", label=f"{level} %")
    for k, line in enumerate(lines):
        colour, marker = style.colour(index := list(KINDS).index(line.kind)), style.MARKERS[index]
        for level, thickness in THICKNESS.items():
            lows, highs = zip(*line.intervals[level], strict=True)
            ax.hlines([k] * len(lows), lows, highs, colour, linewidth=thickness)
        look: Look = {"color": colour, "markersize": 4.5}
        for end, arrow in ((-1, ">") if side == "upper" else (0, "<") for side in line.prior_ends):
            ax.plot(line.intervals["95"][end][end], k, arrow, label="ended by the prior", **look)
        ax.plot(line.best, k, marker, markerfacecolor=ink(0), label=f"best fit, {KINDS[line.kind]}", **look)
        if line.pull is not None:
            ax.text(
                1.02,
                k,
                f"{line.pull:.1f}σ",
                fontsize="small",
                va="center",
                transform=ax.get_yaxis_transform(),
            )
    if standard is not None:
        ax.axvline(standard, **style.standard_line())
    ax.set_yticks(
        range(len(lines)), [": ".join(map(figure_text, line.fit)) for line in lines], fontsize="small"
    )
    ax.tick_params(axis="y", length=0)
    style.label_axis(ax.xaxis, lines[0].label)


def draw_intervals(lines: Sequence[IntervalLine]) -> Figure:
    """Return a figure with a panel of `plot_intervals` for each parameter."""
    groups = [list(group) for _, group in groupby(lines, lambda line: line.label)]
    ends = list(accumulate(LINE * (len(group) + 0.4) + AXIS for group in groups))
    # A tall figure is folded into two columns of about the same height.
    cut = min(range(1, len(groups) + 1), key=lambda k: max(ends[k - 1], ends[-1] - ends[k - 1]))
    cut = len(groups) if ends[-1] < MAX_COLUMN else cut
    columns = list(filter(None, [groups[:cut], groups[cut:]]))
    widths = [
        3.4 + 0.065 * max(len(": ".join(line.fit)) for group in own for line in group) for own in columns
    ]
    figure = style.new_figure(max(5.0, sum(widths)), 0.6 + max(ends[cut - 1], ends[-1] - ends[cut - 1]))
    places = figure.add_gridspec(1, len(columns))
    for k, column in enumerate(columns):
        cells = places[k].subgridspec(len(column), 1, height_ratios=[len(group) + 0.4 for group in column])
        for row, group in enumerate(column):
            plot_intervals(figure.add_subplot(cells[row]), group)
    return style.figure_legend(figure)
