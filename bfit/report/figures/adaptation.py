"""How the proposal adapted: its convergence (thesis Fig. 4.6) and its components before and after (Fig. 7.7)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bfit.arrays import Array
from bfit.report.figures.panels import COLOURS
from bfit.report.labels import parameter_label

Ellipses = Sequence[tuple[Array, Array]]
"""For each group, the means (k, 2) and the covariances (k, 2, 2) of its components."""


def draw(summary: Mapping[str, Any], names: Sequence[str], ellipses: Mapping[str, Ellipses]) -> Figure:
    figure = Figure(figsize=(4.2 + 3.8 * len(ellipses), 3.8), layout="constrained")
    first, *others = figure.subplots(1, 1 + len(ellipses), squeeze=False)[0]
    steps = [*summary["steps"], summary]
    for key, label, look in (("perplexity", "perplexity", "o-"), ("ess_fraction", "ESS fraction", "s--")):
        first.plot(
            range(len(steps)),
            [step[key] for step in steps],
            look,
            color=COLOURS[key != "perplexity"],
            label=label,
        )
    first.xaxis.set_major_locator(MaxNLocator(integer=True))
    first.set(ylim=(0, 1.02), xlabel="updates (the last point is the final sample)", title="convergence")
    first.legend(frameon=False, loc="best")
    for axes, (title, groups) in zip(others, ellipses.items(), strict=True):
        _draw_ellipses(axes, groups)
        axes.set(title=title, xlabel=parameter_label(names[0]), ylabel=parameter_label(names[1]))
    for axes in others[1:]:
        axes.sharex(others[0])
        axes.sharey(others[0])
    for axes in others:
        axes.autoscale()
    return figure


def _draw_ellipses(axes: Axes, groups: Ellipses) -> None:
    angles = np.linspace(0, 2 * np.pi, 49)
    for index, (means, covariances) in enumerate(groups):
        values, vectors = np.linalg.eigh(covariances)
        outlines = means[:, :, None] + vectors * np.sqrt(np.abs(values))[:, None] @ [
            np.cos(angles),
            np.sin(angles),
        ]
        axes.plot(outlines[:, 0].T, outlines[:, 1].T, color=COLOURS[index % len(COLOURS)], linewidth=0.6)
