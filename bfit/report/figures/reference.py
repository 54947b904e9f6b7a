"""The figure of a reference posterior, its surface term and its look-alike prior (Pierini et al., Figs. 2, 3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from bfit.arrays import Array
from bfit.inference.summaries import ReferenceSummary
from bfit.reference_priors.posterior import SignalPosterior
from bfit.report.figures import style
from bfit.report.labels import parameter_label

Plane = tuple[Sequence[str], Sequence[Array], Array, Array]
"""The names and the axes of two parameters, and on their grid the signal and the prior."""


def draw_reference(
    posterior: SignalPosterior,
    summary: ReferenceSummary,
    surface: tuple[Array, Array] | None,
    plane: Plane | None,
) -> Figure:
    """Return the figure of a posterior with its summary, and of the surface term and the plane if they are given."""
    rows, columns = 1 + bool(plane), 1 + bool(surface)
    figure = style.new_figure(4.9 * columns, 3.8 * rows)
    first, *others = figure.subplots(rows, columns, squeeze=False).ravel()
    plot_posterior(first, posterior, summary)
    if surface:
        plot_surface(others[0], *surface, first.get_xlim())
        others[0].set_title("surface term" + " (not used)" * (summary["lookalike"]["surface"] == "constant"))
    if plane:
        _draw_plane(figure, others[1:], plane)
    return figure


def plot_surface(ax: Axes, knots: Array, values: Array, limits: tuple[float, float]) -> None:
    """Draw the surface term of a look-alike prior, between these limits of the signal."""
    shown = (knots >= limits[0]) & (knots <= limits[1])
    shown |= np.roll(shown, 1) & (knots > knots[0]) | (shown.sum() < 2)
    ax.plot(knots[shown], values[shown], color=style.colour(0))
    ax.set(xlabel="signal $x$", ylabel=r"$\int d\theta\ \delta(x - x(\theta))$")
    ax.ticklabel_format(scilimits=(-3, 4), useMathText=True)
    if values[shown].max() > 100 * values[shown].min():
        ax.set_yscale("log")


def _draw_plane(figure: Figure, panels: Sequence[Axes], plane: Plane) -> None:
    names, grid, signal, prior = plane
    positive = signal[signal > 0]
    steep = len(positive) and positive.max() > 100 * np.median(positive)
    norm = LogNorm(max(positive.min(), 1e-8 * positive.max()), positive.max(), clip=True) if steep else None

    def draw(ax: Axes, values: Array, title: str, **look: Any) -> None:
        figure.colorbar(ax.pcolormesh(*grid, values, rasterized=True, **look))
        ax.set(xlabel=parameter_label(names[0]), ylabel=parameter_label(names[1]), title=title)

    draw(panels[0], signal, r"signal $x(\theta)$", norm=norm, cmap="viridis")
    top = max(np.quantile(prior, 0.999), prior.max() / 100)
    draw(panels[1], prior, r"look-alike prior $\pi(\theta)$", cmap="Blues", vmin=0, vmax=top)


def plot_posterior(ax: Axes, posterior: SignalPosterior, summary: ReferenceSummary) -> None:
    """Draw a reference posterior with its central 68 % and its upper limit."""
    low, start, high = posterior.quantile(np.array([1e-4, 0.1, 0.9995]))
    x = np.linspace(low, high, 1000)
    density, quantiles = np.exp(posterior.log_in_x(x)), summary["quantiles"]
    central = (x >= quantiles["0.16"]) & (x <= quantiles["0.84"])
    ax.fill_between(
        x[central],
        density[central],
        color=style.tint(style.colour(0), style.SHARES["95"]),
        label="16 % to 84 %",
    )
    ax.plot(x, density, color=style.colour(0))
    ax.axvline(quantiles["0.95"], color=style.colour(1), linestyle="--", label="95 % upper limit")
    # The prior's spike at zero would flatten all else.
    top = min(density.max(), 1.5 * density[x >= start].max())
    ax.set(xlim=(low, high), ylim=(0, 1.3 * top))
    ax.set(xlabel="signal $x$", ylabel="$P(x)$", title="reference posterior")
    ax.ticklabel_format(scilimits=(-3, 5), useMathText=True)
    ax.legend(loc="upper right", framealpha=1)
