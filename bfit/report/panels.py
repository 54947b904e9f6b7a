"""One density in one pair of axes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bfit.stats.densities import LEVELS, Density

LINE = "#08519c"
SHADES = {"68": "#4292c6", "95": "#c6dbef"}


def view(density: Density, probability: float = 0.995) -> tuple[float, float]:
    """The range that holds nearly all of a density of one variable."""
    x, edges = density.axes[0], np.ravel(density.intervals(probability))
    margin = 0.06 * (edges[-1] - edges[0])
    return max(x[0], edges[0] - margin), min(x[-1], edges[-1] + margin)


def draw_single(axes: Axes, density: Density, probability: float = 0.995) -> None:
    x, values = density.axes[0], density.values
    for name in ("95", "68"):
        for low, high in density.intervals(LEVELS[name]):
            inside = (x >= low) & (x <= high)
            axes.fill_between(x[inside], values[inside], color=SHADES[name], linewidth=0)
    axes.plot(x, values, color=LINE, linewidth=1.2)
    axes.set(xlim=view(density, probability), ylim=(0, 1.08 * values.max()), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(4))


def draw_pair(axes: Axes, density: Density) -> None:
    outer, inner = density.level(LEVELS["95"]), density.level(LEVELS["68"])
    levels = [outer, max(inner, np.nextafter(outer, np.inf))]
    grid = *density.axes, density.values.T
    axes.contourf(*grid, [*levels, 2 * density.values.max()], colors=[SHADES["95"], SHADES["68"]])
    axes.contour(*grid, levels, colors=LINE, linewidths=0.7)


def legend_entries() -> list[Patch]:
    return [Patch(facecolor=colour, edgecolor=LINE, label=f"{name} %") for name, colour in SHADES.items()]
