"""Shifts of C9 over q², a panel for each meson and amplitude, with the common shift as a band."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bfit.report.figures.binned import Grid
from bfit.report.figures.panels import SHADES
from bfit.report.figures.sheet import Look

BANDS: dict[str, Look] = {
    level: {"facecolor": SHADES[level], "zorder": 1 - int(level) / 1000} for level in SHADES
}
MEAN: Look = {"marker": "o", "markersize": 3.5, "color": "black"}


def draw(shifts: Mapping[str, Any]) -> Figure:
    """`shifts` is the entry `charm_shifts` of the summary of marginals."""
    common, panels = shifts["common"], dict[str, list[Any]]()
    for entry in shifts["bins"]:
        panels.setdefault(entry["label"], []).append(entry)
    legend = [
        ("in a bin: mean, 68 % set", MEAN),
        *((f"common: {level} %", look) for level, look in BANDS.items()),
    ]
    grid = Grid(len(panels), "", legend)
    sets = [common["intervals"]["95"], *(entry["intervals"]["68"] for entry in shifts["bins"])]
    values = [0.0, *np.concatenate([np.ravel(intervals) for intervals in sets])]
    bins = [tuple(entry["bin"]) for entry in shifts["bins"]]
    for index, (label, entries) in enumerate(panels.items()):
        panel = grid.panel(index, "", rf"$\Delta\mathcal{{C}}_9({label})$", bins, values)
        for level, look in BANDS.items():
            for bottom, top in common["intervals"][level]:
                panel.box(panel.x_limits, (bottom, top), **look)
        for entry in entries:
            middle = sum(entry["bin"]) / 2
            panel.line([(edge, entry["mean"]) for edge in entry["bin"]])
            panel.marker(middle, entry["mean"], **MEAN)
            for interval in entry["intervals"]["68"]:
                panel.line([(middle, end) for end in interval], linewidth=1.1)
    return grid.sheet.figure()
