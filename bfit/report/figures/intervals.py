"""The intervals of each parameter across the fits of a scan, in a panel for each parameter."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby

from matplotlib.figure import Figure

from bfit.report.figures.sheet import CHARACTER, Look, Panel, Sheet, legend_height, padded
from bfit.report.labels import parameter_label
from bfit.report.scan import IntervalLine

KINDS = {
    "base": ("all data", "#0072b2", "o"),
    "subset": ("subset", "#009e73", "s"),
    "variation": ("variation", "#d55e00", "^"),
}
THICKNESS = {"68": 3.2, "95": 0.9}
LINE, AXIS, PLOT, PULL, MAX_COLUMN = 0.19, 0.62, 2.7, 0.6, 7.0
"""In inches."""
STANDARD: Look = {"color": "#555555", "linestyle": ":", "linewidth": 0.9}


def _best(colour: str, marker: str) -> Look:
    return {"marker": marker, "markersize": 4.5, "markerfacecolor": "white", "markeredgecolor": colour}


def _panel(
    sheet: Sheet,
    corner: tuple[float, float],
    room: float,
    lines: Sequence[IntervalLine],
    standard: float | None,
) -> Panel:
    (left, top), ends = corner, [end for line in lines for pair in line.intervals["95"] for end in pair]
    limits = padded([*ends, *(line.best for line in lines), *([] if standard is None else [standard])], 0.06)
    across, down = (left + room, left + room + PLOT), (top, top + LINE * (len(lines) + 0.4))
    panel = Panel(sheet, across, down, limits, (len(lines) - 0.3, -0.7))
    if standard is not None:
        panel.line([(standard, end) for end in panel.y_limits], **STANDARD)
    for k, line in enumerate(lines):
        _, colour, marker = KINDS[line.kind]
        for level, thickness in THICKNESS.items():
            for low, high in line.intervals[level]:
                panel.line([(low, k), (high, k)], color=colour, linewidth=thickness, capstyle="butt")
        panel.marker(line.best, k, **_best(colour, marker))
        sheet.words(left, panel.y(k), line.fit, 8.5)
        if line.pull is not None:
            sheet.text(across[1] + 0.42, panel.y(k), f"{line.pull:.1f}σ", 8.5, "right")
    panel.border()
    return panel


def draw(
    lines: Sequence[IntervalLine], standard_model: Mapping[str, float], labels: Mapping[str, str]
) -> Figure:
    groups = [list(group) for _, group in groupby(lines, lambda line: line.parameter)]
    heights = [LINE * (len(group) + 0.4) + AXIS for group in groups]
    # A tall figure is folded into two columns of about the same height.
    ends = list(accumulate(heights))
    cut = min(range(1, len(groups) + 1), key=lambda k: max(ends[k - 1], ends[-1] - ends[k - 1]))
    columns = [range(len(groups))] if ends[-1] < MAX_COLUMN else [range(cut), range(cut, len(groups))]
    columns = [column for column in columns if column]
    rooms = [
        0.15 + 0.85 * CHARACTER * max(len(line.fit) for k in column for line in groups[k])
        for column in columns
    ]
    width = max(5.0, 0.15 + sum(room + PLOT + PULL for room in rooms))
    kinds = [KINDS[kind] for kind in KINDS if any(line.kind == kind for line in lines)]
    legend: list[tuple[str, Look]] = [
        (f"{level} %", {"linewidth": size}) for level, size in THICKNESS.items()
    ]
    legend += [(f"best fit, {text}", _best(colour, marker)) for text, colour, marker in kinds]
    legend += [("SM", STANDARD)] * any(line.parameter in standard_model for line in lines)
    start = 0.3 + legend_height(legend, width)
    sheet, left = Sheet(width, start + max(sum(heights[k] for k in column) for column in columns)), 0.15
    sheet.legend(0.18, legend)
    for column, room in zip(columns, rooms, strict=True):
        top = start
        sheet.text(left + room + PLOT + 0.42, top - 0.08, "pull", 8.5, "right")
        for k in column:
            name = groups[k][0].parameter
            _panel(sheet, (left, top), room, groups[k], standard_model.get(name)).x_axis(
                parameter_label(name, labels)
            )
            top += heights[k]
        left += room + PLOT + PULL
    return sheet.figure()
