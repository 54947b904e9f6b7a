"""One density in one pair of axes. A lone fit is shaded; overlaid fits differ in colour and in dashes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bfit.arrays import Array
from bfit.report.labels import plain
from bfit.report.layers import Layer
from bfit.stats.densities import LEVELS, Density

SHADES = {"68": "#4292c6", "95": "#c6dbef"}
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
"""Okabe and Ito's palette, which readers with any common colour blindness can tell apart."""
DASHES: list[Any] = ["-", "--", "-.", (0, (3, 1, 1, 1, 1, 1)), (0, (6, 2))]
MARKERS = "osD^vPX"
PRIOR: dict[str, Any] = {"color": "#555555", "linestyle": ":"}


def style(index: int, layer: Layer) -> dict[str, Any]:
    return (
        PRIOR
        if layer.is_prior
        else {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}
    )


def is_alone(layers: Sequence[Layer]) -> bool:
    return sum(not layer.is_prior for layer in layers) == 1


def view(
    layers: Sequence[Layer], name: str, probability: float, also: float | None = None
) -> tuple[float, float] | None:
    """The range that holds nearly all of each fit's density."""
    densities = [density for layer in layers if not layer.is_prior and (density := layer.singles.get(name))]
    if not densities:
        return None
    edges = np.concatenate([np.ravel(density.intervals(probability)) for density in densities])
    margin = 0.06 * np.ptp(edges)
    low = max(min(density.axes[0][0] for density in densities), edges.min() - margin)
    high = min(max(density.axes[0][-1] for density in densities), edges.max() + margin)
    if also is not None and low - (high - low) < also < high + (high - low):
        low, high = min(low, also - margin), max(high, also + margin)
    return low, high


def draw_singles(axes: Axes, layers: Sequence[Layer], name: str) -> None:
    for index, layer in enumerate(layers):
        if not (density := layer.singles.get(name)):
            continue
        x, values = _thinned(density)
        for level in ("95", "68") if is_alone(layers) and not layer.is_prior else ():
            for low, high in density.intervals(LEVELS[level]):
                inside = (x >= low) & (x <= high)
                axes.fill_between(x[inside], values[inside], color=SHADES[level], linewidth=0)
        axes.plot(x, values, linewidth=1.3, **style(index, layer))
    axes.set_ylim(bottom=0)
    axes.set_yticks([])
    axes.xaxis.set_major_locator(MaxNLocator(4))
    # Mathematical text is slow to set, and only a power of ten needs it.
    has_power = not 3e-2 < np.abs(axes.get_xlim()).max() < 1e4
    axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-3, 5), useMathText=has_power)


def _thinned(density: Density) -> tuple[Array, Array]:
    """A kernel estimate's grid is far finer than a figure. The ends of each mode's stretch stay."""
    x, empty = density.axes[0], np.pad(density.values == 0, 1, constant_values=True)
    step = 1 if len(x) <= 1000 else 6
    kept = (np.arange(len(x)) % step == 0) | (empty[:-2] != empty[2:])
    return x[kept], density.values[kept]


def draw_pairs(axes: Axes, layers: Sequence[Layer], x: str, y: str) -> None:
    for index, layer in enumerate(layers):
        if not (density := layer.pairs.get((x, y))):
            continue
        look, grid, levels = style(index, layer), (*density.axes, density.values.T), _levels(density)
        # Among many fits the inner contours only clutter.
        lines = levels if len(layers) <= 2 else levels[:1]
        if is_alone(layers):
            axes.contourf(*grid, [*levels, 2 * density.values.max()], colors=[SHADES["95"], SHADES["68"]])
        else:
            axes.contourf(*grid, [levels[0], 2 * density.values.max()], colors=look["color"], alpha=0.18)
        axes.contour(*grid, lines, colors=look["color"], linestyles=[look["linestyle"]], linewidths=1.0)
    axes.yaxis.set_major_locator(MaxNLocator(4))


def _levels(density: Density) -> list[float]:
    outer = density.level(LEVELS["95"])
    return [outer, max(density.level(LEVELS["68"]), np.nextafter(outer, np.inf))]


def legend_entries(layers: Sequence[Layer]) -> list[Artist]:
    entries: list[Artist] = []
    for index, layer in enumerate(layers):
        if is_alone(layers) and not layer.is_prior:
            entries += [
                Patch(facecolor=shade, edgecolor=COLOURS[0], label=f"{n} %") for n, shade in SHADES.items()
            ]
        else:
            # matplotlib hides a label that starts with an underscore.
            entries.append(Line2D([], [], label="\u200b" + plain(layer.label), **style(index, layer)))
    return entries
