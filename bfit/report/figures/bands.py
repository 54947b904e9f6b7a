"""Predictions over q² bins: thesis Fig. 7.8."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bfit.report.figures.binned import Grid, unit_of
from bfit.report.figures.panels import SHADES
from bfit.report.figures.sheet import Look
from bfit.report.labels import observable_label

SETS: dict[str, Look] = {
    level: {"facecolor": SHADES[level], "zorder": 2 - int(level) / 100} for level in SHADES
}
MODE: Look = {"linewidth": 1.2}


def draw(series: Mapping[str, Mapping[tuple[float, float], Mapping[str, Any]]]) -> Figure:
    """For each quantity, the description of each bin."""
    grid = Grid(
        len(series), "", [*((f"{level} %", look) for level, look in SETS.items()), ("most probable", MODE)]
    )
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
