"""The figures over q²: data beside the SM and the fit, predictions (thesis Fig. 7.8), and shifts of C9."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from bfit.inference.summaries import BinShift, CharmShifts
from bfit.report.figures.densities import SETS, SHADES
from bfit.report.figures.sheet import (
    Look,
    Panel,
    Range,
    Sheet,
    experiment_looks,
    legend_height,
    padded,
    power_of_ten,
    times_power,
)
from bfit.report.labels import decay_label, observable_label, quantity_symbol
from bfit.report.series import Row, is_rate, parts
from bfit.stats.marginals import Description

WIDTH, HEIGHT = 3.0, 2.1
"""Of a panel with its margins, in inches."""
CHARMONIUM, MIN_GAP = 10.0, 4.0
"""In GeV²."""


def _gap(bins: Sequence[Range]) -> Range:
    """The charmonium region, if the bins leave it out. The low bins need its room."""
    start = max((high for low, high in bins if low < CHARMONIUM), default=0.0)
    end = min((low for low, _ in bins if low >= CHARMONIUM), default=0.0)
    return (start + 0.1, end - 0.1) if start > 0 and end - start > MIN_GAP else (0.0, 0.0)


class Grid:
    """A sheet for `count` panels over q², under a title and a legend."""

    def __init__(self, count: int, title: str, legend: Sequence[tuple[str, Look]]) -> None:
        self.count, self.columns = count, 2 if count == 4 else min(count, 3) if count <= 9 else 4
        self.scale = 1.6 if count == 1 else 1.25 if self.columns == 2 else 1.0
        width = self.scale * WIDTH * self.columns
        self.top = 0.3 * bool(title) + 0.1 + legend_height(legend, width)
        self.sheet = Sheet(width, self.top + self.scale * HEIGHT * -(-count // self.columns) + 0.25)
        if title:
            self.sheet.text(0.2, 0.2, title, 13)
        self.sheet.legend(0.3 * bool(title) + 0.2, legend)

    def panel(
        self, index: int, series: str, label: str, bins: Sequence[Range], values: Sequence[float]
    ) -> Panel:
        """Draw the frame of the panel at `index` for a series, to hold these bins and values, and return the panel."""
        row, column = divmod(index, self.columns)
        width, height = self.scale * WIDTH, self.scale * HEIGHT
        left, top = column * width, self.top + row * height
        across, down = (left + 0.6, left + width - 0.12), (top + 0.32, top + height - 0.25)
        q2, limits = (0.0, 1.02 * max(high for _, high in bins)), padded(values)
        panel = Panel(self.sheet, across, down, q2, limits, _gap(bins))
        power = power_of_ten(limits)
        unit = " ".join([times_power(power)] * bool(power) + ["GeV⁻²"] * is_rate(series))
        if label.startswith(r"$\mathcal{B}"):
            label = f"d{label}/d$q^2$"
        panel.title(label + f"  [{unit}]" * bool(unit))
        panel.border()
        panel.x_axis("q²  [GeV²]" if index + self.columns >= self.count else "")
        panel.y_axis(power)
        if limits[0] < 0 < limits[1]:
            panel.line([(q2[0], 0), (q2[1], 0)], color="#999999", linewidth=0.4, zorder=0.5)
        return panel


def unit_of(series: str, edges: Range) -> float:
    """Return what a series' value in a bin is divided by: the bin's width for a rate, or else one."""
    return edges[1] - edges[0] if is_rate(series) else 1.0


MODE: Look = {"linewidth": 1.2}


def draw_bands(series: Mapping[str, Mapping[Range, Description]]) -> Figure:
    """Return a figure of the smallest sets over q². `series` has, for each quantity, the description of each bin."""
    legend = [(f"{level} %", look) for level, look in SETS.items()] + [("most probable", MODE)]
    grid = Grid(len(series), "", legend)
    for index, (name, bins) in enumerate(series.items()):
        values = [
            end / unit_of(name, edges) for edges, d in bins.items() for end in np.ravel(d["intervals"]["95"])
        ]
        panel = grid.panel(index, name, observable_label(name), list(bins), values)
        for edges, description in bins.items():
            unit = unit_of(name, edges)
            for level, look in SETS.items():
                for bottom, top in description["intervals"][level]:
                    panel.box(edges, (bottom / unit, top / unit), **look)
            panel.line([(edge, description["mode"] / unit) for edge in edges], **MODE)
    return grid.sheet.figure()


BANDS: dict[str, Look] = {
    "sm": {"facecolor": "#e69f00", "alpha": 0.5, "zorder": 1},
    "fit": {"facecolor": "#3a9ad9", "alpha": 0.55, "zorder": 1.1},
}
Bands = Mapping[str, Mapping[str, Range]]


def _edges(row: Row) -> Range:
    low, high = parts(row["name"])[2]
    return low, high


def _banded(rows: Sequence[Row]) -> list[Row]:
    """Bins that do not overlap: those of the experiment that has most, and then the others where there is room."""
    counts, chosen = Counter(row["experiment"] for row in rows), list[Row]()
    for row in sorted(
        rows, key=lambda r: (-counts[r["experiment"]], r["experiment"], _edges(r)[1] - _edges(r)[0])
    ):
        low, high = _edges(row)
        if all(high <= _edges(other)[0] or _edges(other)[1] <= low for other in chosen):
            chosen.append(row)
    return chosen


def _bar(row: Row) -> tuple[float, float, float]:
    """The ends and the value. A limit's bar hangs from it."""
    if row["limit"] is not None:
        return 0.7 * row["limit"], row["limit"], row["limit"]
    return row["measured"] - row["error_minus"], row["measured"] + row["error_plus"], row["measured"]


def _draw_data(panel: Panel, rows: Sequence[Row], looks: Mapping[str, Look]) -> None:
    sharing, seen = Counter(map(_edges, rows)), Counter[Range]()
    for row in rows:
        (low, high), look = _edges(row), looks[row["experiment"]]
        seen[low, high] += 1
        # Measurements of one bin stand side by side.
        q2 = low + (high - low) * seen[low, high] / (sharing[low, high] + 1)
        bottom, top, value = (number / unit_of(row["name"], (low, high)) for number in _bar(row))
        panel.line([(low, value), (high, value)], color=look["color"], linewidth=0.8)
        panel.line([(q2, bottom), (q2, top)], color=look["color"], linewidth=0.8)
        if row["limit"] is None:
            panel.marker(q2, value, **look)
        else:
            panel.marker(q2, bottom, **look | {"marker": 11, "markersize": 6})


def draw_data(
    series: Mapping[str, Sequence[Row]], bands: Bands, experiments: Sequence[str], signs: str
) -> Figure:
    """Return a figure of each series' measurements over the SM's and the fit's `bands`. `signs` ends its title."""
    looks = experiment_looks(experiments, 3.4)
    present = {row["experiment"] for rows in series.values() for row in rows}
    legend = [(name or "data", look) for name, look in looks.items() if name in present]
    legend += [("SM, 68 %", BANDS["sm"]), ("fit, 68 %", BANDS["fit"])]
    decays = {parts(name)[1] for name in series}
    title = f"{decay_label(*decays)}{signs}" if len(decays) == 1 else ""
    grid = Grid(len(series), title, legend)
    for index, (name, rows) in enumerate(series.items()):
        boxes = [
            (_edges(row), [end / unit_of(name, _edges(row)) for end in bands[row["name"]][kind]], look)
            for row in _banded(rows)
            for kind, look in BANDS.items()
        ]
        values = [number / unit_of(name, _edges(row)) for row in rows for number in _bar(row)]
        values += [end for _, ends, _ in boxes for end in ends]
        label = f"${quantity_symbol(parts(name)[0])}$" if title else observable_label(name)
        panel = grid.panel(index, name, label, [_edges(row) for row in rows], values)
        # A band narrower than a line would vanish.
        least = 0.005 * (panel.y_limits[1] - panel.y_limits[0])
        for edges, (low, high), look in boxes:
            middle = (low + high) / 2
            panel.box(edges, (min(low, middle - least), max(high, middle + least)), **look)
        _draw_data(panel, rows, looks)
    return grid.sheet.figure()


COMMON_BANDS: dict[str, Look] = {
    level: {"facecolor": SHADES[level], "zorder": 1 - int(level) / 1000} for level in SHADES
}
MEAN: Look = {"marker": "o", "markersize": 3.5, "color": "black"}


def draw_shifts(shifts: CharmShifts) -> Figure:
    """Return a figure of the shifts of C9 in each bin, from the entry `charm_shifts` of the marginals' summary."""
    common, panels = shifts["common"], dict[str, list[BinShift]]()
    for entry in shifts["bins"]:
        panels.setdefault(entry["label"], []).append(entry)
    legend = [("in a bin: mean, 68 % set", MEAN)]
    legend += [(f"common: {level} %", look) for level, look in COMMON_BANDS.items()]
    grid = Grid(len(panels), "", legend)
    sets = [common["intervals"]["95"], *(entry["intervals"]["68"] for entry in shifts["bins"])]
    values = [0.0, *np.concatenate([np.ravel(intervals) for intervals in sets])]
    bins = [(entry["bin"][0], entry["bin"][1]) for entry in shifts["bins"]]
    for index, (label, entries) in enumerate(panels.items()):
        panel = grid.panel(index, "", rf"$\Delta\mathcal{{C}}_9({label})$", bins, values)
        for level, look in COMMON_BANDS.items():
            for bottom, top in common["intervals"][level]:
                panel.box(panel.x_limits, (bottom, top), **look)
        for entry in entries:
            middle = sum(entry["bin"]) / 2
            panel.line([(edge, entry["mean"]) for edge in entry["bin"]])
            panel.marker(middle, entry["mean"], **MEAN)
            for interval in entry["intervals"]["68"]:
                panel.line([(middle, end) for end in interval], linewidth=1.1)
    return grid.sheet.figure()
