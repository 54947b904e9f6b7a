"""Fits with the theory covariance fixed in the SM, beside those of flavio and of LHCb."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg, optimize, stats

import bfit
from bfit.analysis import Analysis
from runs import markdown, reference


@dataclass(frozen=True)
class Minimum:
    numbers: int
    best: dict[str, float]
    errors: np.ndarray
    """From the curvature."""
    sm: float
    chi2: float

    @property
    def pull(self) -> float:
        return float(stats.norm.isf(stats.chi2.sf(self.sm - self.chi2, len(self.best)) / 2))


def normalised_at(shift: float, analysis: Analysis) -> np.ndarray:
    """What the covariance gains if shared normalisation errors are fractions of the predictions at this dC9."""
    parts = []
    for m in analysis.measurements:
        shared = getattr(m.entry, "normalisation", None)
        predicted = (
            analysis.predictions(m.observables, ["dC9"], np.array([[shift]]))[0]
            if shared
            else m.density.centre
        )
        change = np.outer(predicted, predicted) - np.outer(m.density.centre, m.density.centre)
        parts.append(change * (shared.error**2 if shared else 0))
    return linalg.block_diag(*parts)


def minimum(shifts: list[str], normalise_at: float | None = None, **config: Any) -> Minimum:
    parameters = {name: {"uniform": [-5, 5]} for name in shifts} | config.pop("tied", {})
    analysis = bfit.load({"theory": "current", "theory_errors": "fixed", "parameters": parameters, **config})
    ((density, rows),) = analysis.measured_likelihood.terms
    if normalise_at is not None:
        density = replace(density, covariance=density.covariance + normalised_at(normalise_at, analysis))

    def pulls(point: np.ndarray) -> np.ndarray:
        predictions = analysis.predictions(analysis.measured, shifts, point[None])[0, rows]
        return density.whitening @ density.pulls(predictions)

    start = np.zeros(len(shifts))
    found = optimize.least_squares(pulls, start)
    errors = np.sqrt(np.diag(np.linalg.inv(found.jac.T @ found.jac)))
    return Minimum(
        len(rows), dict(zip(shifts, found.x, strict=True)), errors, sum(pulls(start) ** 2), 2 * found.cost
    )


def row(name: str, origin: str, anchor: dict[str, Any]) -> list[object]:
    data = anchor.get("data", [{"set": "b2s-2026"}])
    ours = minimum(list(anchor["best"]), measurements=data, tied=anchor.get("tied", {}))
    best = zip(ours.best.items(), ours.errors, strict=True)
    return [
        name,
        ours.numbers,
        ", ".join(f"{shift} = {value:.2f} ± {error:.2f}" for (shift, value), error in best),
        f"{ours.sm:.1f} → {ours.chi2:.1f}",
        f"{ours.pull:.1f}σ",
        f"{origin}: " + ", ".join(f"{value:.2f}" for value in anchor["best"].values()),
        f"{anchor['sm']} → {anchor['chi2']}" if "sm" in anchor else "",
        f"{anchor['pull']}σ",
    ]


if __name__ == "__main__":
    rows = [
        row(name, origin, one) for origin, part in reference("anchors").items() for name, one in part.items()
    ]
    print(markdown(["Data", "Numbers", "Best fit", "χ², SM → best", "Pull", "Reference", "χ²", "Pull"], rows))
    other = minimum(["dC9"], normalise_at=-0.85, measurements=[{"set": "b2s-2026"}])
    print(
        f"\nWith normalisation errors taken of the predictions: dC9 = {other.best['dC9']:.2f}, {other.pull:.1f}σ."
    )
