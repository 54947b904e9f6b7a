"""The figure of the proposal's convergence (thesis Fig. 4.6), and its components before and after (Fig. 7.7)."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from bfit.arrays import Array
from bfit.inference.summaries import PmcSummary
from bfit.report.figures.densities import COLOURS
from bfit.report.figures.sheet import Look, Panel, Range, Sheet, padded, power_of_ten, times_power
from bfit.report.labels import parameter_label

Ellipses = Sequence[tuple[Array, Array]]
"""For each group, the means (k, 2) and the covariances (k, 2, 2) of its components."""

WIDTH, HEIGHT = 3.9, 3.7
CURVES: dict[str, tuple[str, Look]] = {
    "perplexity": ("perplexity", {"color": COLOURS[0], "marker": "o", "markersize": 5}),
    "ess_fraction": ("ESS fraction", {"color": COLOURS[1], "marker": "s", "markersize": 5}),
}


def _panel(sheet: Sheet, index: int, title: str, x_limits: Range, y_limits: Range) -> Panel:
    across = index * WIDTH + 0.8, (index + 1) * WIDTH - 0.15
    panel = Panel(sheet, across, (0.6, HEIGHT - 0.5), x_limits, y_limits)
    panel.border()
    panel.title(title)
    return panel


def _outlines(means: Array, covariances: Array) -> Array:
    """An array (k, points, 2)."""
    angles, (values, vectors) = np.linspace(0, 2 * np.pi, 49), np.linalg.eigh(covariances)
    axes = vectors * np.sqrt(np.abs(values))[:, None]
    return means[:, None] + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes.swapaxes(1, 2)


def draw_adaptation(summary: PmcSummary, names: Sequence[str], ellipses: Mapping[str, Ellipses]) -> Figure:
    """Return the figure for a summary of `pmc`, with a panel in the two `names` for each proposal in `ellipses`."""
    final = {"perplexity": summary["perplexity"], "ess_fraction": summary["ess_fraction"]}
    sheet, steps = Sheet(WIDTH * (1 + len(ellipses)), HEIGHT), [*summary["steps"], final]
    sheet.legend(0.18, list(CURVES.values()))
    # Room for three steps keeps the ticks whole.
    panel = _panel(sheet, 0, "convergence", padded([0, max(len(steps) - 1, 3)]), (0, 1.03))
    panel.x_axis("updates (the last point is the final sample)")
    panel.y_axis()
    for key, (_, look) in CURVES.items():
        points = [(k, step[key]) for k, step in enumerate(steps)]
        panel.line(points, color=look["color"], linewidth=1.3)
        for point in points:
            panel.marker(*point, **look)
    outlines = {title: [_outlines(*group) for group in groups] for title, groups in ellipses.items()}
    every = np.concatenate([np.empty((0, 2)), *(o.reshape(-1, 2) for own in outlines.values() for o in own)])
    for index, (title, groups) in enumerate(outlines.items(), 1):
        panel = _panel(sheet, index, title, *(padded([column.min(), column.max()]) for column in every.T))
        panel.x_axis(parameter_label(names[0]))
        power = power_of_ten(panel.y_limits)
        panel.y_axis(power, parameter_label(names[1]) + f" / {times_power(power)}" * bool(power))
        for k, group in enumerate(groups):
            for outline in group:
                panel.line(outline, color=COLOURS[k % len(COLOURS)], linewidth=0.6)
    return sheet.figure()
