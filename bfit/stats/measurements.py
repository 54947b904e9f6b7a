"""What a measurement says about a prediction, as a normalised density, and the product of many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, pi, sqrt

import numpy as np
import scipy

from bfit.arrays import Array, Integers
from bfit.errors import InputError
from bfit.stats._loops import split_gaussians


@dataclass(frozen=True)
class SplitGaussian:
    """A Gaussian with the error on the prediction's side, normalised as a whole one: thesis eq. 6.4."""

    value: float
    minus: float
    plus: float

    @property
    def extent(self) -> Array:
        """The size of the values that the measurement allows."""
        return np.array([abs(self.value) + max(self.minus, self.plus)])

    @property
    def constants(self) -> list[float]:
        sides = ((1 / sigma, log(sqrt(2 * pi) * sigma)) for sigma in (self.minus, self.plus))
        return [self.value, *(constant for side in sides for constant in side)]


@dataclass(frozen=True)
class MultivariateGaussian:
    values: Array
    covariance: Array

    def __post_init__(self) -> None:
        variances = np.diag(self.covariance)
        if (variances <= 0).any():
            raise InputError("the covariance is not positive definite: its diagonal must be positive")
        correlation = self.covariance / np.sqrt(np.outer(variances, variances))
        if not np.allclose(correlation, correlation.T, rtol=0, atol=1e-6):
            raise InputError("the matrix is not symmetric")
        if (lowest := np.linalg.eigvalsh(correlation)[0]) < 1e-10:
            raise InputError(
                f"the covariance is not positive definite: the correlations have an eigenvalue {lowest:.2g}"
            )

    @property
    def extent(self) -> Array:
        return np.abs(self.values) + np.sqrt(np.diag(self.covariance))

    @cached_property
    def _whitening(self) -> tuple[Array, float]:
        root = np.linalg.cholesky(self.covariance)
        return np.linalg.inv(root), np.log(sqrt(2 * pi) * np.diag(root)).sum()

    def log_density(self, predictions: Array) -> Array:
        matrix, log_norm = self._whitening
        pulls = matrix @ (predictions - self.values[:, None])
        return -0.5 * np.einsum("kn,kn->n", pulls, pulls) - log_norm


@dataclass(frozen=True)
class Amoroso:
    """Thesis eq. 6.34, starting at zero: the posterior of a rate that was searched for."""

    scale: float
    a: float
    b: float

    @classmethod
    def from_quantiles(cls, quantiles: Mapping[float, float]) -> "Amoroso":
        """Solve thesis eq. 6.33, for three probabilities and their values."""
        probabilities, values = np.array(sorted(quantiles.items())).T
        if not (np.diff(values) > 0).all():
            raise InputError("the quantiles must rise with their probabilities")
        log_values = np.log(values)

        def log_gamma_quantiles(log_a: float) -> Array:
            return np.log(scipy.special.gammaincinv(np.exp(log_a), probabilities))

        def skew(logs: Array) -> float:
            return float((logs[2] - logs[1]) / (logs[1] - logs[0]))

        # (x/scale)^b is Gamma distributed, so the skew of the logarithms depends on a alone.
        def mismatch(log_a: float) -> float:
            return skew(log_gamma_quantiles(log_a)) - skew(log_values)

        if not mismatch(-4) * mismatch(9) < 0:
            raise InputError("no Amoroso density that starts at zero has these three quantiles")
        log_a = scipy.optimize.brentq(mismatch, -4, 9, xtol=1e-14)
        logs = log_gamma_quantiles(log_a)
        b = (logs[2] - logs[0]) / (log_values[2] - log_values[0])
        return cls(float(np.exp(log_values[1] - logs[1] / b)), float(np.exp(log_a)), float(b))

    @property
    def extent(self) -> Array:
        return np.array([self.scale * (self.a + sqrt(self.a)) ** (1 / self.b)])

    def log_density(self, predictions: Array) -> Array:
        x = predictions[0]
        log_z = np.log(np.where(x > 0, x, self.scale) / self.scale)
        value = (self.a * self.b - 1) * log_z - np.exp(np.minimum(self.b * log_z, 700))
        return np.where(x > 0, value + (log(self.b / self.scale) - lgamma(self.a)), -np.inf)


Density = SplitGaussian | MultivariateGaussian | Amoroso


class Likelihood:
    """Independent terms, each a density and the rows of the predictions that it reads."""

    def __init__(self, terms: Sequence[tuple[Density, Sequence[int]]]) -> None:
        split = [(density, rows[0]) for density, rows in terms if isinstance(density, SplitGaussian)]
        self._split_rows = np.array([row for _, row in split], dtype=np.intp)
        self._split_constants = np.array([density.constants for density, _ in split]).reshape(-1, 5)
        self._others: list[tuple[MultivariateGaussian | Amoroso, Integers]] = [
            (density, np.array(rows)) for density, rows in terms if not isinstance(density, SplitGaussian)
        ]

    def __call__(self, predictions: Array) -> Array:
        """Predictions (observables, n) in, ln L (n,) out."""
        total = split_gaussians(predictions, self._split_rows, self._split_constants)
        for density, rows in self._others:
            total += density.log_density(predictions.take(rows, axis=0))
        return total
