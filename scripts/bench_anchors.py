"""Fits with the theory covariance fixed in the SM, beside those of flavio and of LHCb."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, optimize, stats

import bfit
from bfit.inference.analysis import Analysis
from bfit.inference.model import DRAWS
from bfit.measurements.gaussians import MultivariateGaussian
from printing import markdown
from runs import reference

LACKING = {name: 0 for name in bfit.load("current/sm").names if name.startswith(("res_", "qed_", "sm_"))}
"""The nuisance parameters that flavio does not have."""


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


def as_in_the_reference(analysis: Analysis) -> MultivariateGaussian:
    """Its normalisation errors are fractions of the measured rates, and papers share none."""
    parts = [measurement.density.gaussian() for measurement in analysis.measurements]
    model = analysis.in_standard_model
    names = model.influential(analysis.measured)
    draws = model.predictions(
        analysis.measured, names, model.draw_missing(names, DRAWS, np.random.default_rng(0))
    )
    covariance = linalg.block_diag(*(part.covariance for part in parts)) + np.cov(draws.T)
    return MultivariateGaussian(np.concatenate([part.values for part in parts]), covariance)


def minimum(shifts: list[str], tied: dict[str, str], data: list[Any]) -> Minimum:
    parameters = {name: {"uniform": [-5, 5]} for name in shifts} | tied | LACKING
    analysis = bfit.load(
        {"theory": "current", "theory_errors": "fixed", "parameters": parameters, "measurements": data}
    )
    density = as_in_the_reference(analysis)

    def pulls(point: np.ndarray) -> np.ndarray:
        predictions = analysis.predictions(analysis.measured, shifts, point[None])[0]
        return density.whitening @ density.pulls(predictions)

    start = np.zeros(len(shifts))
    found = optimize.least_squares(pulls, start)
    errors = np.sqrt(np.diag(np.linalg.inv(found.jac.T @ found.jac)))
    return Minimum(
        len(analysis.measured),
        dict(zip(shifts, found.x, strict=True)),
        errors,
        sum(pulls(start) ** 2),
        2 * found.cost,
    )


def row(name: str, origin: str, anchor: dict[str, Any]) -> list[object]:
    data = anchor.get("data", [{"set": "b2s-2026"}])
    ours = minimum(list(anchor["best"]), anchor.get("tied", {}), data)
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
