"""The figure of the proposal's convergence (thesis Fig. 4.6), and its components before and after (Fig. 7.7)."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bfit.arrays import Array
from bfit.inference.summaries import PmcSummary
from bfit.report.figures import style
from bfit.report.labels import parameter_label

Ellipses = Sequence[tuple[Array, Array]]
"""For each group, the means (k, 2) and the covariances (k, 2, 2) of its components."""


def _outlines(means: Array, covariances: Array) -> Array:
    """An array (k, points, 2)."""
    angles, (values, vectors) = np.linspace(0, 2 * np.pi, 49), np.linalg.eigh(covariances)
    axes = vectors * np.sqrt(np.abs(values))[:, None]
    return means[:, None] + np.column_stack([np.cos(angles), np.sin(angles)]) @ axes.swapaxes(1, 2)


def plot_convergence(ax: Axes, summary: PmcSummary) -> None:
    """Draw the perplexity and the efficiency of each update of the proposal, and of the final sample."""
    steps = [
        *summary["steps"],
        {"perplexity": summary["perplexity"], "ess_fraction": summary["ess_fraction"]},
    ]
    for k, (key, label) in enumerate({"perplexity": "perplexity", "ess_fraction": "ESS fraction"}.items()):
        ax.plot([step[key] for step in steps], marker=style.MARKERS[k], color=style.colour(k), label=label)
    ax.set(ylim=(0, 1.03), xlabel="updates (the last is the final sample)")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    ax.legend(loc="lower right", frameon=False)


def plot_components(ax: Axes, groups: Ellipses) -> None:
    """Draw the 1σ ellipses of a proposal's components, with a colour for each group."""
    for k, group in enumerate(groups):
        ax.add_collection(LineCollection(list(_outlines(*group)), color=style.colour(k), linewidth=0.6))
    ax.autoscale_view()


def draw_adaptation(
    summary: PmcSummary, names: Sequence[str], ellipses: Mapping[str, Ellipses], labels: Mapping[str, str]
) -> Figure:
    """Return the figure for a summary of `pmc`, with a panel in the two `names` for each proposal in `ellipses`."""
    count = 1 + len(ellipses)
    figure, (first, *others) = style.grid(count, count, (3.7, 3.4), (0.75, 0.15, 0.3, 0.55), 0)
    plot_convergence(first, summary)
    style.set_title(first, "convergence")
    for ax, (title, groups) in zip(others, ellipses.items(), strict=True):
        plot_components(ax, groups)
        style.set_title(ax, title)
    limits = np.array([(ax.get_xlim(), ax.get_ylim()) for ax in others])
    for ax in others:
        ax.set(xlim=(limits[:, 0].min(), limits[:, 0].max()), ylim=(limits[:, 1].min(), limits[:, 1].max()))
        style.label_axis(ax.xaxis, parameter_label(names[0], labels))
        style.label_axis(ax.yaxis, parameter_label(names[1], labels))
    return figure
