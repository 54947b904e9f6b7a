"""Predictions over q² bins: thesis Fig. 7.8."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bfit.report.figures.panels import SHADES, legend_entries
from bfit.report.labels import observable_label
from bfit.report.layers import Layer


def draw(series: Mapping[str, Mapping[tuple[float, float], Mapping[str, Any]]]) -> Figure:
    """For each quantity, the description of each bin. Rates are shown per GeV², so that bins compare."""
    columns = min(3, len(series))
    rows = -(-len(series) // columns)
    figure = Figure(figsize=(max(5.0, 3.7 * columns), 0.5 + 2.8 * rows), layout="constrained")
    for index, (name, bins) in enumerate(series.items()):
        axes, is_rate = figure.add_subplot(rows, columns, index + 1), name.startswith(("BR", "J"))
        for (low, high), description in bins.items():
            unit = high - low if is_rate else 1
            for level in ("95", "68"):
                for bottom, top in description["intervals"][level]:
                    axes.fill_between(
                        [low, high], bottom / unit, top / unit, color=SHADES[level], linewidth=0
                    )
            axes.hlines(description["mode"] / unit, low, high, color="black", linewidth=1.2)
        axes.set(
            xlabel=r"$q^2\ /\ \mathrm{GeV}^2$",
            ylabel=observable_label(name) + r" per $\mathrm{GeV}^2$" * is_rate,
        )
        axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-3, 5), useMathText=True)
    handles = [*legend_entries([Layer("", {})]), Line2D([], [], color="black", label="most probable")]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return figure
