"""Regions in the plane of two parameters or observables: of one fit, of its subsets, or of several fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from bfit.arrays import Array
from bfit.inference.summaries import Marks, Prediction
from bfit.report.drawing import Layer, Plane
from bfit.report.figures import style
from bfit.report.figures.style import COLUMN, Look, ink
from bfit.report.labels import parameter_label
from bfit.report.markup import figure_text
from bfit.stats.marginals import PERCENT, MarginalDensity

Levels = Mapping[str, float]
"""Each level's name in a legend, and its probability in standard deviations, in ascending order."""
DEFAULT_LEVELS = {f"{name} %": sigma for name, sigma in PERCENT.items()}
FAR = 1e30
HATCHES = ["////", "\\\\\\\\", "xx", "||"]


def levels_of(sigma: Sequence[float]) -> Levels:
    """Return the levels of so many standard deviations, or else those of 68 % and 95 %."""
    return {rf"${own:g}\sigma$": own for own in sorted(sigma)} if sigma else DEFAULT_LEVELS


@dataclass(frozen=True)
class Region:
    """Where some values on a grid reach a height."""

    axes: list[Array]
    values: Array
    height: float

    @classmethod
    def of(cls, layer: Layer, x: str, y: str, sigma: float) -> "Region | None":
        """Return that of a layer. It is a band if the layer constrains only one parameter."""
        singles = [layer.singles.get(name) for name in (x, y)]
        if not (density := layer.pair(x, y) or (None if all(singles) else singles[0] or singles[1])):
            return None
        if layer.is_profile:
            dof, density = min(layer.dof, len(density.axes)), density.refined or density
            values, height = -density.values, -scipy.special.chdtri(dof, scipy.special.erfc(sigma / 2**0.5))
        else:
            values, height = density.values, density.height(sigma)
        if len(density.axes) == 2:
            return cls(density.axes, values, height)
        axes, values = [density.axes[0], np.array([-FAR, FAR])], np.column_stack([values, values])
        return cls(axes, values, height) if singles[0] else cls(axes[::-1], values.T, height)

    @property
    def nodes(self) -> Array:
        """The nodes (n, 2) of the grid that lie inside."""
        inside = np.nonzero(self.values >= min(self.height, self.values.max()))
        return np.column_stack([axis[rows] for axis, rows in zip(self.axes, inside, strict=True)])

    def path(self, limits: Array) -> Path:
        """Return its outline. A band ends beyond these `limits` (2, 2)."""
        from contourpy import contour_generator

        axes = [
            np.array(style.padded(own, 1)) if axis[-1] == FAR else axis
            for axis, own in zip(self.axes, limits, strict=True)
        ]
        contours = contour_generator(axes[0], axes[1], self.values.T, fill_type="OuterCode")
        parts: Any = contours.filled(self.height, np.inf)
        return Path.make_compound_path(*map(Path, *parts))


def _patch(ax: Axes, path: Path, label: str = "", **look: Any) -> None:
    ax.add_artist(PathPatch(path, label=style.legend_label(label), **look))


def _limits(ax: Axes) -> Array:
    return np.array([ax.get_xlim(), ax.get_ylim()])


def plot_regions(
    ax: Axes,
    layer: Layer,
    x: str,
    y: str,
    levels: Levels = DEFAULT_LEVELS,
    look: Look | None = None,
    opacity: float = 1,
) -> None:
    """Draw a layer's regions, on axes whose limits are set. Below an `opacity` of one, others show through."""
    look = look or style.line_look(0)
    shares = np.linspace(style.SHARES["68"], style.SHARES["95"], max(len(levels), 2))
    for k, (name, sigma) in enumerate(levels.items()):
        if region := Region.of(layer, x, y, sigma):
            fill = (
                style.tint(look["color"], shares[k])
                if opacity == 1
                else to_rgba(look["color"], opacity * shares[k])
            )
            label = ", ".join(
                filter(None, [figure_text(layer.label), name + " CL" * (layer.is_profile and "%" in name)])
            )
            outline = {"edgecolor": look["color"], "linestyle": look["linestyle"], "linewidth": 0.9}
            _patch(
                ax, region.path(_limits(ax)), label, facecolor=fill, zorder=2 - k / 10, gid="fit", **outline
            )


def _plot_subset(ax: Axes, layer: Layer, x: str, y: str, sigma: float, index: int, marks: Marks) -> None:
    """Its outline lies above the fit to all data, so that none hides it."""
    look, name = style.line_look(index), figure_text(layer.label)
    if not (region := Region.of(layer, x, y, PERCENT["95"] if layer.is_limit else sigma)):
        ax.plot([], [], " ", label=f"{name}: no constraint")
        return
    path, outline = region.path(_limits(ax)), {"edgecolor": look["color"], "linestyle": look["linestyle"]}
    if layer.is_limit:
        (x0, x1), (y0, y1) = (
            np.clip(own, *marks["ranges"].get(key, (-FAR, FAR)))
            for key, own in zip((x, y), _limits(ax), strict=True)
        )
        # Against the sense of the region's outline, so that the region becomes a hole.
        frame = Path([(x0, y0), (x0, y1), (x1, y1), (x1, y0), (x0, y0)], closed=True)
        hatched: Look = {"hatch": HATCHES[index % len(HATCHES)], "edgecolor": to_rgba(look["color"], 0.55)}
        hole = Path.make_compound_path(frame, path.clip_to_bbox(frame.get_extents())) if len(path) else frame
        _patch(
            ax,
            hole,
            f"{name}, 95 % excl.",
            facecolor=to_rgba(look["color"], 0.1),
            linewidth=0,
            zorder=1,
            **hatched,
        )
        _patch(ax, path, facecolor="none", linewidth=1.1, zorder=3, **outline)
    else:
        _patch(ax, path, facecolor=to_rgba(look["color"], 0.1), linewidth=0, zorder=1)
        _patch(ax, path, name, facecolor=to_rgba(look["color"], 0.06), linewidth=1.1, zorder=3, **outline)


def plot_marks(
    ax: Axes, x: str, y: str, best_fits: Sequence[Mapping[str, float]], standard: Mapping[str, float]
) -> None:
    """Mark the best fits and the SM. That is a line if it leaves one parameter free."""

    def mark(point: Mapping[str, float], symbol: str, **look: Any) -> None:
        # One on the frame is drawn whole.
        is_inside = all(low <= point[n] <= high for n, (low, high) in zip((x, y), _limits(ax), strict=True))
        edged: Look = {
            "markeredgewidth": 0.6,
            "zorder": 5,
            "scalex": False,
            "scaley": False,
            "clip_on": not is_inside,
        }
        ax.plot(point[x], point[y], symbol, **look, **edged)

    for point in (point for point in best_fits if x in point and y in point):
        mark(point, "*", color="#f0e442", markeredgecolor="black", markersize=8, label="best fit")
    if x in standard and y in standard:
        mark(standard, "D", color=ink(), markeredgecolor=ink(0), markersize=5.5, label="SM")
    elif x in standard or y in standard:
        line = ax.axvline if x in standard else ax.axhline
        line(standard[x if x in standard else y], **style.standard_line() | {"linewidth": 2.5})


def _view(fits: list[Region], subsets: list[Region], names: Sequence[str], marks: Marks) -> Array:
    """The limits (2, 2) that hold the fits and the SM, and reach each subset within the priors' ranges."""
    logs = np.array([name in marks["logarithmic"] for name in names])

    def straight(points: Array) -> Array:
        return np.where(logs, np.log(np.abs(points) + 1e-300), points)

    points = np.vstack([straight(region.nodes) for region in fits])
    points = np.where(np.abs(points) < FAR, points, np.nan)
    standard = np.array([marks["standard_model"].get(name, np.nan) for name in names])
    points = np.vstack([points, straight(np.where(logs & (standard <= 0), np.nan, standard))])
    points = np.where(np.isnan(points).all(axis=0), np.resize([[0], [1]], (len(points), 1)), points)
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    for nodes in (straight(region.nodes) for region in subsets):
        nodes = np.where(np.abs(nodes) < FAR, nodes, low)
        nearest = nodes[
            np.square((nodes - nodes.clip(low, high)) / (high - low + 1e-300)).sum(axis=1).argmin()
        ]
        low, high = np.minimum(low, nearest), np.maximum(high, nearest)
    margin = (high - low) * (0.5 if subsets else 0.12)
    edges = straight(np.transpose([marks["ranges"].get(name, (-FAR, FAR)) for name in names]))
    limits = np.array(
        [
            np.maximum(low - margin, np.minimum(edges[0], low)),
            np.minimum(high + margin, np.maximum(edges[1], high)),
        ]
    )
    return np.where(logs, np.exp(np.where(logs, limits, 0)), limits).T


def plot_plane(ax: Axes, plane: Plane) -> None:
    """Draw a plane. Fits that the axes hold already stay, and keep their colours to themselves."""
    names, marks = plane.names, plane.marks
    fits, subsets = (
        [own.on_log_axes(marks["logarithmic"]) for own in part] for part in (plane.fits, plane.subsets)
    )
    (x, y), levels = names, levels_of(plane.sigma)
    lowest, *_, highest = 2 * list(levels.values())
    earlier = len({to_rgba(patch.get_edgecolor()) for patch in ax.patches if patch.get_gid() == "fit"})
    outer = list(filter(None, (Region.of(fit, x, y, highest) for fit in fits)))
    around = list(filter(None, (Region.of(subset, x, y, lowest) for subset in subsets)))
    limits = _view(outer, around, names, marks) if outer else _limits(ax)
    if earlier:
        limits = np.sort(np.hstack([limits, _limits(ax)]))[:, [0, -1]]
    scales = ["log" if name in marks["logarithmic"] else "linear" for name in names]
    x_limits, y_limits = (plane.ranges.get(name, own) for name, own in zip(names, limits, strict=True))
    ax.set(xscale=scales[0], yscale=scales[1], xlim=x_limits, ylim=y_limits)
    for index, fit in enumerate(fits, earlier):
        look = {"color": ink(0.9), "linestyle": "-"} if subsets else style.line_look(index)
        plot_regions(ax, fit, x, y, levels, look, 0.7 if subsets else 0.55 if earlier + len(fits) > 1 else 1)
    for index, subset in enumerate(subsets):
        _plot_subset(ax, subset, x, y, lowest, index, marks)
    plot_marks(ax, x, y, [point for fit in fits for point in fit.best_fits], marks["standard_model"])
    for axis, name in ((ax.xaxis, x), (ax.yaxis, y)):
        style.label_axis(axis, parameter_label(name, marks["labels"]), 5)
    plain = {figure_text(subset.label) for subset in subsets}
    entries = {
        f"{k}, {next(iter(levels))}" if k in plain else k: v for k, v in style.legend_entries([ax]).items()
    }
    style.own_legend(ax, entries)


def draw_plane(plane: Plane) -> Figure:
    """Return a figure of a plane, one column wide."""
    figure = style.new_figure(COLUMN, COLUMN)
    plot_plane(ax := figure.add_subplot(), plane)
    legend = ax.get_legend()
    figure.set_figheight(
        0.92 * figure.get_figwidth() + (legend.get_window_extent().height / figure.dpi if legend else 0)
    )
    return figure


def plot_observables(
    ax: Axes,
    density: MarginalDensity | None,
    predictions: Sequence[Prediction],
    labels: Sequence[str],
    source: str,
) -> None:
    """Draw the smallest sets in the plane of two `predictions` from this `source`, and the SM with its errors."""
    (x, y), layer = predictions, Layer(source, {}, {("x", "y"): density})
    region = Region.of(layer, "x", "y", PERCENT["95"])
    points = region.nodes if region else np.array([[x[key], y[key]] for key in ("q16", "q84")])
    ends = [
        style.padded(
            [values.min(), values.max(), own["sm"] - own["sm_error"], own["sm"] + own["sm_error"]], 0.12
        )
        for own, values in zip(predictions, points.T, strict=True)
    ]
    ax.set(xlim=ends[0], ylim=ends[1])
    plot_regions(ax, layer, "x", "y")
    if not region:
        ax.plot(*points.T, ".-", color=style.colour(0), label=f"{source}, 68 %")
    ax.errorbar(
        x["sm"],
        y["sm"],
        y["sm_error"],
        x["sm_error"],
        "D",
        color=ink(),
        markersize=4,
        elinewidth=1,
        label="SM",
        zorder=5,
    )
    style.label_axis(ax.xaxis, labels[0])
    style.label_axis(ax.yaxis, labels[1])


def draw_observables(
    density: MarginalDensity | None, predictions: Sequence[Prediction], labels: Sequence[str], source: str
) -> Figure:
    """Return a figure of `plot_observables`."""
    figure = style.new_figure(COLUMN, 1.05 * COLUMN)
    plot_observables(figure.add_subplot(), density, predictions, labels, source)
    return style.figure_legend(figure)
