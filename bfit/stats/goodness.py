"""Pulls and p values: thesis section 7.3 and appendix C."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import copysign, inf, lgamma, log, pi, sqrt

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.stats.measurements import Amoroso, Density, Likelihood, MultivariateGaussian, SplitGaussian

MAX_PULL = 37.0
"""Beyond this a tail probability underflows."""


@dataclass(frozen=True)
class Goodness:
    pulls: list[float]
    r_like: float
    r_pull: float
    dof: int
    p_like: float | None
    p_pull: float | None
    """None where no degree of freedom is left."""


def _gaussian_equivalent(tail: float) -> float:
    """Thesis eq. 7.8."""
    return min(float(-scipy.special.ndtri(tail / 2)), MAX_PULL)


def _amoroso_pull(density: Amoroso, prediction: float) -> float:
    """From the probability of all rates whose density is below the prediction's."""
    if prediction <= 0:
        return MAX_PULL
    # In t = (x/scale)^b, which is Gamma distributed, the density in x goes as t^c exp(−t).
    t, c = (prediction / density.scale) ** density.b, density.a - 1 / density.b
    other = 0.0
    if c > 0 and abs(t / c - 1) < 1e-6:
        return 0.0
    if c > 0:
        other = -c * scipy.special.lambertw(-t / c * np.exp(-t / c), 0 if t > c else -1).real
    tail = scipy.special.gammainc(density.a, min(t, other)) + scipy.special.gammaincc(
        density.a, max(t, other)
    )
    return copysign(_gaussian_equivalent(tail), c - t)


def _chi2(density: MultivariateGaussian, predictions: Array) -> float:
    pulls = np.linalg.solve(np.linalg.cholesky(density.covariance), density.values - predictions)
    return float(pulls @ pulls)


def pull(density: Density, predictions: Array) -> float:
    """Positive if the measurement is above the prediction, and always for a correlated set."""
    if isinstance(density, SplitGaussian):
        difference = density.value - float(predictions[0])
        return difference / (density.plus if difference < 0 else density.minus)
    if isinstance(density, Amoroso):
        return _amoroso_pull(density, float(predictions[0]))
    if len(predictions) == 1:
        return float((density.values[0] - predictions[0]) / sqrt(density.covariance[0, 0]))
    return _gaussian_equivalent(scipy.special.chdtrc(len(predictions), _chi2(density, predictions)))


def _pseudo_log_densities(density: Density, n: int, rng: np.random.Generator) -> Array:
    """ln L of n pseudo-measurements, with the density moved so that it peaks at the prediction."""
    if isinstance(density, SplitGaussian):
        z = rng.standard_normal(n)
        return -(z**2) / 2 - np.log(sqrt(2 * pi) * np.where(z > 0, density.plus, density.minus))
    if isinstance(density, Amoroso):
        t = rng.gamma(density.a, size=n)
        return (
            (density.a - 1 / density.b) * np.log(t + 1e-300)
            - t
            + log(density.b / density.scale)
            - lgamma(density.a)
        )
    k = len(density.values)
    return -(rng.chisquare(k, n) + k * log(2 * pi) + np.linalg.slogdet(density.covariance)[1]) / 2


def pseudo_experiments(densities: Sequence[Density], n: int, rng: np.random.Generator) -> Array:
    """The distribution of R_like. It does not depend on where the predictions are."""
    return sum((_pseudo_log_densities(density, n, rng) for density in densities), np.zeros(n))


def goodness(likelihood: Likelihood, predictions: Array, fitted: int, pseudo: Array) -> Goodness:
    """Of one point's predictions, after `fitted` parameters were adjusted."""
    pulls, r_pull, count = [], 0.0, 0
    for density, rows in likelihood.terms:
        pulls.append(pull(density, predictions[list(rows)]))
        # The thesis counts a correlated pair as one pull. For a larger set that would inflate p.
        large = isinstance(density, MultivariateGaussian) and len(rows) > 2
        r_pull += _chi2(density, predictions[list(rows)]) if large else pulls[-1] ** 2  # type: ignore[arg-type]
        count += len(rows)
    r_like, dof = float(likelihood(predictions[:, None].copy())[0]), count - fitted
    if dof < 1 or r_like == -inf:
        return Goodness(pulls, r_like, r_pull, dof, None, None)
    chi2_like = scipy.special.chdtri(count, (pseudo < r_like).mean())
    return Goodness(
        pulls, r_like, r_pull, dof, *(float(scipy.special.chdtrc(dof, x)) for x in (chi2_like, r_pull))
    )
