"""Each experiment has one colour and one marker in all figures of a fit."""

from collections.abc import Sequence

from bfit.report.figures.sheet import Look

COLOURS = ["#000000", "#c0392b", "#007a59", "#8e44ad", "#0b4f9e", "#8c6d31", "#777777", "#d6368f", "#0098a8"]
"""Dark, to stand out against the bands. The markers tell them apart without colour."""
MARKERS = "osD^vPX"


def experiment_looks(experiments: Sequence[str], size: float) -> dict[str, Look]:
    return {
        name: {
            "color": COLOURS[k % len(COLOURS)],
            "marker": MARKERS[(k + k // len(COLOURS)) % len(MARKERS)],
            "markersize": size,
            "markeredgewidth": 0.7,
        }
        for k, name in enumerate(experiments)
    }
