"""Two parameters: the regions of the global fit, over those that each subset of the data allows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from bfit.report.figures.panels import DASHES, set_ticks, view
from bfit.report.figures.triangle import BEST_FIT, STANDARD_MODEL
from bfit.report.labels import parameter_label
from bfit.report.layers import Layer
from bfit.report.markup import figure_text
from bfit.stats.densities import Density

GLOBAL = {"95": to_rgba("#d55e00", 0.45), "68": to_rgba("#a33100", 0.9)}
SUBSETS = ["#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#555555"]
SIDE, LEFT, BOTTOM, RIM = 4.0, 0.9, 0.7, 0.15
"""In inches."""


def _limits(whole: Layer, parts: Sequence[Layer], name: str, standard: float | None) -> tuple[float, float]:
    """The global region and the SM, and enough around them to see where each subset lies."""
    low, high = view([whole], name, 0.999) or (0, 1)
    ends = [low, high, *([] if standard is None else [standard])]
    densities = [density for part in parts if (density := part.singles.get(name))]
    for sets in (density.sets["68"] for density in densities):
        # The end of the subset's set that is nearest, if the global fit is not inside.
        if not ((sets[:, 0] < high) & (sets[:, 1] > low)).any():
            ends.append(sets.flat[np.abs(sets - (low + high) / 2).argmin()])
    margin = np.ptp(ends) * (0.6 if parts else 0.08)
    # Beyond the priors nothing is known, though the SM may lie there.
    known = [*ends, *(end for density in densities for end in density.axes[0][[0, -1]])]
    reach = (min(known), max(known)) if parts else (-np.inf, np.inf)
    return max(min(ends) - margin, reach[0]), min(max(ends) + margin, reach[1])


def _region(axes: Axes, density: Density, level: str, facecolor: Any, **look: Any) -> None:
    heights = [getattr(density, f"level_{level}"), 2 * density.values.max()]
    axes.contourf(*density.axes, density.values.T, heights, colors=[facecolor], antialiased=True).set(**look)


def draw(
    whole: Layer,
    parts: Sequence[tuple[Layer, Sequence[str]]],
    names: Sequence[str],
    standard_model: Mapping[str, float],
    labels: Mapping[str, str],
) -> Figure:
    """Each part comes with the parameters that it leaves unconstrained."""
    x, y = names
    texts = [
        f"{layer.label}, 68 %" if len(free) < 2 else f"{layer.label}: no constraint" for layer, free in parts
    ]
    width = LEFT + SIDE + 0.8 + 0.08 * max(map(len, [*texts, "all data, 95 %"]))
    height = max(BOTTOM + SIDE + RIM, 0.22 * (len(parts) + 5))
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((LEFT / width, 1 - (RIM + SIDE) / height, SIDE / width, SIDE / height))
    handles: list[Artist] = []
    for index, ((layer, free), text) in enumerate(zip(parts, texts, strict=True)):
        colour = SUBSETS[index % len(SUBSETS)]
        look: dict[str, Any] = {"facecolor": to_rgba(colour, 0.2), "edgecolor": colour, "linewidth": 1.0}
        dashes = DASHES[index % len(DASHES)]
        if pair := layer.pairs.get((x, y)):
            _region(axes, pair, "68", **look, linestyle=[dashes])
        for name, band in ((x, axes.axvspan), (y, axes.axhspan)) if len(free) == 1 else ():
            if name not in free and (single := layer.singles.get(name)):
                for low, high in single.sets["68"]:
                    band(low, high, **look, linestyle=dashes)
        handles.append(
            Patch(label="\u200b" + figure_text(text), visible=len(free) < 2, **look, linestyle=dashes)
        )
    if pair := whole.pairs.get((x, y)):
        for level, shade in GLOBAL.items():
            _region(axes, pair, level, facecolor=shade, edgecolor=GLOBAL["68"], linewidth=0.8, zorder=3)
            handles.insert(0, Patch(facecolor=shade, edgecolor=GLOBAL["68"], label=f"all data, {level} %"))
    for point, look, label in (
        (whole.best_fits[0], BEST_FIT, "best fit"),
        (standard_model, STANDARD_MODEL, "SM"),
    ):
        if x in point and y in point:
            handles.append(axes.add_artist(Line2D([point[x]], [point[y]], label=label, zorder=4, **look)))
    for name, axis, set_limits in ((x, axes.xaxis, axes.set_xlim), (y, axes.yaxis, axes.set_ylim)):
        limits = set_limits(_limits(whole, [layer for layer, _ in parts], name, standard_model.get(name)))
        power = set_ticks(axis, limits)
        axis.set_label_text(parameter_label(name, labels) + f" / {power}" * bool(power), fontsize=13)
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, borderaxespad=0)
    return figure
