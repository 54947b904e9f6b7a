"""What all figures share: colours and sizes that follow matplotlibrc, grids of panels, and axis labels."""

import re
from collections.abc import Iterable, Sequence
from math import floor, log10
from typing import Any

import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

Range = tuple[float, float]
Look = dict[str, Any]

COLUMN = 3.4
"""The width of a journal's column, in inches."""
OKABE_ITO = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31"]
"""Readers with any common colour blindness can tell these apart."""
DASHES: list[Any] = ["-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)), (0, (7, 2))]
MARKERS = "osD^vPX"
SHARES = {"68": 0.65, "95": 0.25}
"""Of a fit's colour in its sets."""


def colour(index: int) -> Any:
    """Return a colour of matplotlibrc's cycle or, if that is matplotlib's own, of Okabe and Ito's."""
    cycle = rcParams["axes.prop_cycle"]
    own = cycle != rcParamsDefault["axes.prop_cycle"] and cycle.by_key().get("color")
    return (own or OKABE_ITO)[index % len(own or OKABE_ITO)]


def line_look(index: int) -> Look:
    """Return the colour and the dashes of one of several fits."""
    return {"color": colour(index), "linestyle": DASHES[index % len(DASHES)]}


def tint(pigment: Any, share: float) -> Any:
    """Return an opaque mixture of the axes' background with this share of a colour."""
    *paper, opacity = to_rgba(rcParams["axes.facecolor"])
    return tuple(
        share * c + (1 - share) * (p if opacity else 1) for c, p in zip(to_rgb(pigment), paper, strict=True)
    )


def ink(share: float = 1) -> Any:
    """Return a grey, from the background at 0 to the colour of text at 1."""
    return tint(rcParams["text.color"], share)


def experiment_look(experiment: str, experiments: Sequence[str]) -> Look:
    """Return the colour and the marker of one of the `experiments`. The markers tell them apart in grey print."""
    k = experiments.index(experiment)
    pigment = tint(colour(k), 1) if k else ink()
    return {"color": pigment, "marker": MARKERS[(k + k // len(MARKERS)) % len(MARKERS)], "markersize": 3.6}


def standard_line() -> Look:
    """Return the look of a line at the SM's value."""
    return {"color": ink(0.8), "linestyle": ":", "linewidth": 1.0, "label": "SM", "zorder": 4}


def font_scale() -> float:
    """Return the `font.size` of matplotlibrc over the 10 points for which the figures are laid out."""
    return float(rcParams["font.size"]) / 10


def new_figure(width: float, height: float, layout: Any = "constrained") -> Figure:
    """Return a figure of this size in inches, which grows with the font."""
    return Figure(figsize=(width * font_scale(), height * font_scale()), layout=layout)


def grid(
    count: int, columns: int, size: Range, margins: Sequence[float], head: float = 0.4
) -> tuple[Figure, list[Axes]]:
    """Return a figure with room at its `head`, and its panels, which have this `size` with their `margins`.

    Those are left, right, top and bottom, in inches. A layout engine would take longer than all the drawing.
    """
    (width, height), (left, right, top, bottom) = size, margins
    whole = np.array([width * columns, head + height * -(-count // columns)])
    figure, inner = (
        new_figure(whole[0], whole[1], "none"),
        np.array([width - left - right, height - top - bottom]),
    )
    corners = (
        (k % columns * width + left, whole[1] - head - (k // columns + 1) * height + bottom)
        for k in range(count)
    )
    return figure, [figure.add_axes((*corner / whole, *inner / whole)) for corner in corners]


def set_title(ax: Axes, text: str) -> None:
    """Give a panel its title. A place of its own spares matplotlib the search for one."""
    ax.set_title(text, fontsize="medium", y=1, pad=4)


def legend_label(text: str) -> str:
    """Return it as an artist's label. matplotlib would hide one that starts with an underscore."""
    return "\u200b" * text.startswith("_") + text


def legend_entries(axes: Iterable[Axes]) -> dict[str, Any]:
    """Return the labelled artists of these axes, one for each label."""
    entries = dict[str, Any]()
    for ax in axes:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    return entries


def legend_above(parent: Figure | Axes, entries: dict[str, Any], inches: float) -> None:
    """Put a legend above a figure's panels, or above one, in as many columns as fit this width."""
    letters = (re.sub(r"[${}^_\u200b]|\\math[a-z]+", "", label) for label in entries)
    widths = [0.38 + 0.063 * len(re.sub(r"\\[a-zA-Z]+ ?", "x", text)) for text in letters]
    counts = range(1, len(widths) + 1)
    fitting = [n for n in counts if sum(map(max, np.array_split(widths, n))) <= inches]
    look: Look = {
        "frameon": False,
        "fontsize": "small",
        "columnspacing": 1.0,
        "handletextpad": 0.5,
        "handlelength": 1.7,
    }
    # The fewest columns that give the fewest rows.
    look["ncols"] = min(fitting, key=lambda n: -(-len(widths) // n), default=1)
    if isinstance(parent, Axes):
        look |= {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderpad": 0.2, "borderaxespad": 0.1}
    else:
        look["loc"] = "outside upper center" if parent.get_constrained_layout() else "upper center"
    if entries:
        parent.legend(list(entries.values()), list(entries), **look)


def own_legend(ax: Axes, entries: dict[str, Any] | None = None) -> None:
    """Put a legend above one panel, by default of all that it holds."""
    legend_above(ax, entries or legend_entries([ax]), ax.bbox.width / ax.figure.dpi / font_scale() + 0.5)


def figure_legend(figure: Figure) -> Figure:
    """Give a figure one legend for all its panels, and return it."""
    legend_above(figure, legend_entries(figure.axes), figure.get_figwidth() / font_scale())
    return figure


def padded(values: Sequence[float], share: float = 0.08) -> Range:
    """Return the range of the values, widened on each side by this share of it."""
    low, high = min(values), max(values)
    margin = share * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin


class _InView(MaxNLocator):
    """It leaves out the ticks beyond the ends, each of which would cost as much as one that is seen."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks, slack = np.asarray(super().tick_values(vmin, vmax)), 1e-9 * abs(vmax - vmin)
        return ticks[(ticks >= min(vmin, vmax) - slack) & (ticks <= max(vmin, vmax) + slack)]


def scale_axis(axis: Axis, ticks: int = 4) -> str:
    """Give an axis, whose limits are set, about so many ticks. Return the power of ten that they are in, if any."""
    if axis.get_scale() != "linear":
        return ""
    low, high = sorted(axis.get_view_interval())
    power = floor(log10(size := max(abs(low), abs(high))))
    power *= not -3 < power < 4
    # Long numbers need room.
    axis.set_major_locator(_InView(ticks - (high - low < 0.02 * size), steps=[1, 2, 5, 10], min_n_ticks=2))
    axis.set_major_formatter(formatter := ScalarFormatter(useOffset=False))
    formatter.set_powerlimits((power, power) if power else (-99, 99))
    axis.get_offset_text().set_visible(False)
    return f"$10^{{{power}}}$" * bool(power)


def label_axis(axis: Axis, label: str, ticks: int = 4) -> None:
    """Give an axis, whose limits are set, its ticks and its label."""
    axis.set_label_text(" / ".join(filter(None, [label, scale_axis(axis, ticks)])))
