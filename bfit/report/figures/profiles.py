"""Each parameter's marginal posterior beside its profile likelihood, both scaled to a peak of one."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy
from matplotlib.figure import Figure

from bfit.arrays import Array
from bfit.report.figures.intervals import STANDARD
from bfit.report.figures.panels import COLOURS, SHADES, view
from bfit.report.figures.sheet import Look, Panel, Sheet, legend_height
from bfit.report.labels import parameter_label
from bfit.report.layers import Layer
from bfit.stats.densities import Density

COLUMNS, WIDTH, HEIGHT = 4, 2.3, 1.9
"""Of a panel with its margins, in inches."""
PROFILE: Look = {"color": COLOURS[1], "linestyle": "--", "linewidth": 1.3, "zorder": 2.2}
Profile = Mapping[str, Sequence[float]]


def _curve(x: Array, values: Array, low: float, high: float) -> Array:
    inside = np.r_[low, x[(x > low) & (x < high)], high]
    return np.column_stack([inside, np.interp(inside, x, values)])


def _draw_one(panel: Panel, density: Density, profile: Profile | None) -> None:
    (low, high), x, values = panel.x_limits, density.axes[0], density.values / density.values.max()
    for order, (level, intervals) in enumerate(reversed(density.sets.items())):
        for start, end in intervals:
            outline = np.vstack([(start, 0), _curve(x, values, start, end), (end, 0)])
            panel.polygon(outline, facecolor=SHADES[level], zorder=1 + order / 10)
    panel.line(_curve(x, values, max(low, x[0]), min(high, x[-1])), color=COLOURS[0], linewidth=1.1)
    if profile and len(knots := profile["values"]) > 2:
        grid = np.linspace(max(low, knots[0]), min(high, knots[-1]), 200)
        # Akima's curve is exact for a parabola on an even grid, and does not swing at a kink.
        delta = scipy.interpolate.Akima1DInterpolator(knots, profile["delta_chi2"])(grid)
        panel.line(np.column_stack([grid, np.exp(-np.maximum(delta, 0) / 2)]), **PROFILE)


def draw(
    curves: Sequence[tuple[str, str, Density, Profile | None]],
    standard_model: Mapping[str, float],
    labels: Mapping[str, str],
) -> Figure:
    """Each curve has its scenario, its parameter, the marginal and the profile."""
    across = min(COLUMNS, len(curves))
    legend: list[tuple[str, Look]] = [
        (f"{level} % set", {"facecolor": shade}) for level, shade in SHADES.items()
    ]
    legend += [("profile, exp(−Δχ²/2)", PROFILE)] * any(curve[3] for curve in curves) + [("SM", STANDARD)]
    width = 0.3 + across * WIDTH
    start = 0.15 + legend_height(legend, width)
    sheet = Sheet(width, start + HEIGHT * -(-len(curves) // across))
    sheet.legend(0.18, legend)
    for k, (scenario, name, density, profile) in enumerate(curves):
        left, top = 0.25 + WIDTH * (k % across), start + HEIGHT * (k // across)
        standard = standard_model.get(name)
        limits = view([Layer("", {name: density})], name, 0.998, standard) or (0, 1)
        panel = Panel(
            sheet, (left, left + WIDTH - 0.25), (top + 0.22, top + HEIGHT - 0.52), limits, (0, 1.08)
        )
        _draw_one(panel, density, profile)
        if standard is not None and limits[0] < standard < limits[1]:
            panel.line([(standard, 0), (standard, 1.08)], **STANDARD)
        panel.border()
        panel.x_axis(parameter_label(name, labels), 4)
        sheet.words(left, top + 0.1, scenario if len(scenario) < 32 else scenario[:30] + "…", 8.5)
    return sheet.figure()
