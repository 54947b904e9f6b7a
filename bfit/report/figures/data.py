"""Binned observables over q²: each experiment's data, the SM's band and the fit's."""

from collections import Counter
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from bfit.report.figures.binned import Grid, unit_of
from bfit.report.figures.experiments import experiment_looks
from bfit.report.figures.sheet import Look, Panel, Range
from bfit.report.labels import decay_label, observable_label, quantity_symbol
from bfit.report.series import Row, parts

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


def draw(series: Mapping[str, Sequence[Row]], bands: Bands, experiments: Sequence[str], signs: str) -> Figure:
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
