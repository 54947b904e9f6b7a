"""The pull of each measurement at the best fit: thesis Figs. 7.5 and 7.6."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bfit.report.figures.panels import COLOURS, MARKERS
from bfit.report.labels import measurement_label, plain

ROWS_PER_COLUMN = 40


def _place(name: str) -> tuple[str, str, list[float]]:
    """By decay, then by quantity, then by bin."""
    quantity, decay, edges = re.split(r"[()]", name)
    return decay, quantity, [float(edge) for edge in re.findall(r"[\d.]+", edges)]


def draw(measurements: Sequence[Mapping[str, Any]], pulls: Sequence[float]) -> Figure:
    labels = [measurement_label(measurement["observables"]) for measurement in measurements]
    order = {label: _place(m["observables"][0]) for label, m in zip(labels, measurements, strict=True)}
    rows = sorted(order, key=order.__getitem__)
    experiments = list(dict.fromkeys(measurement["experiment"] for measurement in measurements))
    pages = np.array_split(rows, min(4, -(-len(rows) // ROWS_PER_COLUMN)))
    figure = Figure(figsize=(7.5 * len(pages), 1.4 + 0.29 * len(pages[0])), layout="constrained")
    reach, handles = max(3.0, 1.1 * np.abs(pulls).max()), {}
    for axes, page in zip(figure.subplots(1, len(pages), squeeze=False)[0], map(list, pages), strict=True):
        for sigma, shade in ((2, "#f2f2f2"), (1, "#dddddd")):
            axes.axvspan(-sigma, sigma, color=shade, linewidth=0)
        axes.axvline(0, color="#555555", linewidth=0.8)
        for k, experiment in enumerate(experiments):
            own = [
                i for i, m in enumerate(measurements) if m["experiment"] == experiment and labels[i] in page
            ]
            look = {
                "color": COLOURS[k % len(COLOURS)],
                "marker": MARKERS[(k + k // len(COLOURS)) % len(MARKERS)],
            }
            x, y = [pulls[i] for i in own], [page.index(labels[i]) for i in own]
            (handles[experiment],) = axes.plot(
                x, y, linestyle="", markeredgecolor="white", markeredgewidth=0.5, markersize=7, **look
            )
        axes.set_yticks(range(len(page)), page)
        axes.grid(axis="y", color="#cccccc", linewidth=0.4)
        axes.set(
            xlim=(-reach, reach),
            ylim=(len(page) - 0.4, -0.6),
            xlabel=r"pull: (measured $-$ predicted) / $\sigma$",
        )
    if any(experiments):
        names = [" " + plain(name or "unnamed") for name in handles]
        figure.legend(list(handles.values()), names, loc="outside upper center", ncols=6, frameon=False)
    return figure
