"""The figures over q²: data beside the SM and the fit, predictions (thesis Fig. 7.8), and shifts of C9."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from bfit.inference.summaries import BinShift, CharmShifts, PlottedNumber
from bfit.report.figures import style
from bfit.report.figures.style import COLUMN, Look, Range, ink
from bfit.report.labels import decay_label, observable_label, quantity_symbol
from bfit.report.markup import figure_text
from bfit.report.series import MeasuredData, is_rate, parts
from bfit.stats.marginals import Description

CHARMONIUM = (8.68, 14.18)
"""In GeV²."""
Q2 = "$q^2$ [GeV$^2$]"
Labels = Mapping[str, str]


def _frame(ax: Axes, series: str, label: str, bins: Sequence[Range], values: Sequence[float]) -> None:
    """Set up axes that hold these bins and values of a series."""
    low, high = style.padded(values)
    ax.set(xlim=(0, end := 1.02 * max(edge for _, edge in bins)), ylim=(low, high), xlabel=Q2)
    style.scale_axis(ax.xaxis, 5)
    unit = " ".join(filter(None, [style.scale_axis(ax.yaxis), "GeV$^{-2}$" * is_rate(series)]))
    ax.set_ylabel(
        (f"d{label}/d$q^2$" if label.startswith(r"$\mathcal{B}") else label) + f" [{unit}]" * bool(unit)
    )
    if end > CHARMONIUM[1]:
        ax.axvspan(*CHARMONIUM, color=ink(0.08), linewidth=0, zorder=0.4)
    if low < 0 < high:
        ax.axhline(0, color=ink(0.4), linewidth=0.4, zorder=0.5)


def _boxes(ax: Axes, boxes: Sequence[tuple[Any, Any]], **look: Any) -> None:
    corners = [[(a, low), (b, low), (b, high), (a, high)] for (a, b), (low, high) in boxes]
    ax.add_collection(PolyCollection(corners, linewidth=0, **look), autolim=False)


def _panels(count: int, entries: int) -> tuple[Figure, list[Axes]]:
    if count == 1:
        return (figure := style.new_figure(COLUMN, 2.8 + 0.1 * entries)), [figure.add_subplot()]
    columns = 2 if count == 4 else min(count, 3) if count <= 9 else 4
    return style.grid(
        count, columns, (3.0, 2.1), (0.62, 0.1, 0.3, 0.42), 0.5 + 0.15 * (entries // (2 * columns))
    )


def _finished(figure: Figure, title: str = "") -> Figure:
    """In a grid, each panel's quantity stands above it, and the last row names the axis."""
    bottom = min(ax.get_position().y0 for ax in figure.axes)
    for ax in figure.axes if len(figure.axes) > 1 else ():
        style.set_title(ax, ax.get_ylabel())
        ax.set(ylabel="", xlabel=Q2 * bool(ax.get_position().y0 == bottom))
        ax.tick_params(labelsize="small")
        ax.xaxis.set_label_coords(0.5, -0.15)
        ax.yaxis.set_label_coords(0, 0)
    for legend in style.figure_legend(figure).legends:
        legend.set_title(title)
    return figure


def unit_of(series: str, edges: Range) -> float:
    """Return what a series' value in a bin is divided by: the bin's width for a rate, or else one."""
    return edges[1] - edges[0] if is_rate(series) else 1.0


def _set_look(level: str) -> Look:
    return {"facecolor": style.tint(style.colour(0), style.SHARES[level]), "zorder": 2 - int(level) / 100}


def plot_bands(ax: Axes, name: str, bins: Mapping[Range, Description], labels: Labels | None = None) -> None:
    """Draw the smallest sets of a series over q², from the description of each of its `bins`."""
    for level in style.SHARES:
        boxes = [
            (b, np.divide(ends, unit_of(name, b))) for b, d in bins.items() for ends in d["intervals"][level]
        ]
        _boxes(ax, boxes, label=f"{level} %", **_set_look(level))
    modes = [[(edge, d["mode"] / unit_of(name, edges)) for edge in edges] for edges, d in bins.items()]
    ax.add_collection(LineCollection(modes, color=ink(), linewidth=1.2, label="most probable"))
    _frame(ax, name, observable_label(name, labels), list(bins), [end for _, ends in boxes for end in ends])


def draw_bands(series: Mapping[str, Mapping[Range, Description]], labels: Labels) -> Figure:
    """Return a figure with a panel of `plot_bands` for each series."""
    figure, axes = _panels(len(series), 3)
    for ax, (name, bins) in zip(axes, series.items(), strict=True):
        plot_bands(ax, name, bins, labels)
    return _finished(figure)


def _edges(row: PlottedNumber) -> Range:
    low, high = parts(row["name"])[2]
    return low, high


def _banded(rows: Sequence[PlottedNumber]) -> list[PlottedNumber]:
    """Bins that do not overlap: those of the experiment that has most, and then the others where there is room."""
    counts, chosen = Counter(row["experiment"] for row in rows), list[PlottedNumber]()
    for row in sorted(
        rows, key=lambda r: (-counts[r["experiment"]], r["experiment"], _edges(r)[1] - _edges(r)[0])
    ):
        low, high = _edges(row)
        if all(high <= _edges(other)[0] or _edges(other)[1] <= low for other in chosen):
            chosen.append(row)
    return chosen


def _bar(row: PlottedNumber) -> list[float]:
    """The ends and the value, per GeV² for a rate. A limit's bar hangs from it."""
    value, limit = row["measured"], row["limit"]
    bar = (
        [value - row["error_minus"], value + row["error_plus"], value]
        if limit is None
        else [0.7 * limit, limit, limit]
    )
    return [number / unit_of(row["name"], _edges(row)) for number in bar]


def _plot_points(ax: Axes, rows: Sequence[PlottedNumber], experiments: Sequence[str]) -> None:
    sharing, seen, groups = (
        Counter(map(_edges, rows)),
        Counter[Range](),
        dict[tuple[str, bool, bool], list[list[float]]](),
    )
    for row in sorted(rows, key=lambda row: experiments.index(row["experiment"])):
        low, high = edges = _edges(row)
        seen[edges] += 1
        # Measurements of one bin stand side by side.
        place = [low, high, low + (high - low) * seen[edges] / (sharing[edges] + 1)]
        key = row["experiment"], row.get("derived", False), row["limit"] is not None
        groups.setdefault(key, []).append(place + _bar(row))
    for (experiment, is_derived, is_limit), points in groups.items():
        look, label = (
            style.experiment_look(experiment, experiments),
            style.legend_label(figure_text(experiment or "data")),
        )
        bars = [bar for a, b, x, low, high, y in points for bar in ([(a, y), (b, y)], [(x, low), (x, high)])]
        ax.add_collection(LineCollection(bars, color=look["color"], linewidth=0.8), autolim=False)
        if is_derived:
            look, label = look | {"markerfacecolor": ink(0), "markeredgewidth": 0.8}, f"{label}, from $S_i$"
        if is_limit:
            look, label = look | {"marker": 11, "markersize": 6}, f"{label}, limit"
        ax.plot(
            *np.array(points)[:, [2, 3 if is_limit else 5]].T, linestyle="", label=label, zorder=3, **look
        )


def _plot_series(
    ax: Axes, data: MeasuredData, series: str, is_short: bool, ranges: Mapping[str, Range]
) -> None:
    """Its name may be short of its decay."""
    rows, bands = data.series(series), data.bands
    name, shown = rows[0]["name"].partition("[")[0], _banded(rows)
    is_short &= name not in data.labels
    label = f"${quantity_symbol(parts(name)[0])}$" if is_short else observable_label(name, data.labels)
    ends = {
        kind: np.array([np.divide(bands[row["name"]][kind], unit_of(name, _edges(row))) for row in shown])
        for kind in ("sm", "fit")
    }
    values = [*(x for row in rows for x in _bar(row)), *ends["sm"].flat, *ends["fit"].flat]
    _frame(ax, name, label, list(map(_edges, rows)), values)
    ax.set(xlim=ranges.get("q2"), ylim=ranges.get("value"))
    _plot_points(ax, rows, data.experiments)
    if {row["name"] for row in shown} - {row["name"] for row in data.rows if not row.get("derived")}:
        ax.text(
            0.98, 0.97, "bands from $S_i$", fontsize="x-small", ha="right", va="top", transform=ax.transAxes
        )
    # In grey print the SM is light, and the fit dark.
    for kind, text, pigment, alpha in (
        ("sm", "SM", style.colour(4), 0.45),
        ("fit", "fit", style.colour(0), 0.65),
    ):
        # A band narrower than a line would vanish.
        middle, least = ends[kind].mean(axis=1), 0.005 * np.ptp(ax.get_ylim())
        spans = zip(
            np.minimum(ends[kind][:, 0], middle - least),
            np.maximum(ends[kind][:, 1], middle + least),
            strict=True,
        )
        _boxes(
            ax,
            list(zip(map(_edges, shown), spans, strict=True)),
            facecolor=pigment,
            alpha=alpha,
            label=f"{text}, 68 %",
        )


def _signs(data: MeasuredData) -> str:
    return "" if data.convention == "lhcb" else " (signs of the theory convention)"


def plot_data(ax: Axes, data: MeasuredData, series: str, ranges: Mapping[str, Range] | None = None) -> None:
    """Draw the measured numbers of one observable over q², on the bands of the SM and of the fit."""
    _plot_series(ax, data, series, False, ranges or {})
    style.own_legend(ax)
    ax.get_legend().set_title(_signs(data).strip())  # type: ignore[union-attr]


def draw_data(data: MeasuredData, series: Sequence[str], ranges: Mapping[str, Range] | None = None) -> Figure:
    """Return a figure with a panel like that of `plot_data` for each of the `series`."""
    rows = [row for name in series for row in data.series(name)]
    present, decays = (
        {(row["experiment"], row.get("derived")) for row in rows},
        {parts(row["name"])[1] for row in rows},
    )
    figure, axes = _panels(len(series), 2 + len(present))
    title = decay_label(*decays) if len(decays) == 1 and len(series) > 1 else ""
    for ax, name in zip(axes, series, strict=True):
        _plot_series(ax, data, name, bool(title), ranges or {})
    return _finished(figure, (title + _signs(data)).strip())


def plot_shifts(ax: Axes, entries: Sequence[BinShift], shifts: CharmShifts) -> None:
    """Draw some of the `shifts` of C9 in each bin, over the common one. All panels get the same limits."""
    common, bins = shifts["common"]["intervals"], [(own["bin"][0], own["bin"][1]) for own in shifts["bins"]]
    sets = [common["95"], *(entry["intervals"]["68"] for entry in shifts["bins"])]
    _frame(
        ax, "", rf"$\Delta\mathcal{{C}}_9({entries[0]['label']})$", bins, [0.0, *np.concatenate(sets).flat]
    )
    for level, intervals in common.items():
        _boxes(
            ax, [(ax.get_xlim(), ends) for ends in intervals], label=f"common: {level} %", **_set_look(level)
        )
    bars = [[(edge, own["mean"]) for edge in own["bin"]] for own in entries]
    bars += [
        [(sum(own["bin"]) / 2, end) for end in ends] for own in entries for ends in own["intervals"]["68"]
    ]
    ax.add_collection(LineCollection(bars, color=ink(), linewidth=0.9), autolim=False)
    means = [(sum(own["bin"]) / 2, own["mean"]) for own in entries]
    ax.plot(*np.transpose(means), "o", color=ink(), markersize=3.5, label="in a bin: mean, 68 % set")


def draw_shifts(shifts: CharmShifts) -> Figure:
    """Return a figure of the shifts of C9 in each bin, from the entry `charm_shifts` of the marginals' summary."""
    panels = dict[str, list[BinShift]]()
    for entry in shifts["bins"]:
        panels.setdefault(entry["label"], []).append(entry)
    figure, axes = _panels(len(panels), 3)
    for ax, entries in zip(axes, panels.values(), strict=True):
        plot_shifts(ax, entries, shifts)
    return _finished(figure)
