"""What a measurement says about a prediction, as a normalised density, and the product of many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, pi, sqrt

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.errors import InputError
from bfit.stats._loops import Densities


@dataclass(frozen=True)
class SplitGaussian:
    """A Gaussian with the error on the prediction's side, normalised as a whole one: thesis eq. 6.4."""

    value: float
    minus: float
    plus: float

    @property
    def centre(self) -> Array:
        return np.array([self.value])

    @property
    def extent(self) -> Array:
        """The size of the values that the measurement allows."""
        return np.array([abs(self.value) + max(self.minus, self.plus)])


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
    def centre(self) -> Array:
        return self.values

    @property
    def extent(self) -> Array:
        return np.abs(self.values) + np.sqrt(np.diag(self.covariance))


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
    def centre(self) -> Array:
        """The mode."""
        return np.array([self.scale * max(self.a - 1 / self.b, 0) ** (1 / self.b)])

    @property
    def extent(self) -> Array:
        return np.array([self.scale * (self.a + sqrt(self.a)) ** (1 / self.b)])


Density = SplitGaussian | MultivariateGaussian | Amoroso


def scaled(density: Density, factors: Array) -> Density:
    """The density of the observables times positive factors."""
    if isinstance(density, MultivariateGaussian):
        return MultivariateGaussian(density.values * factors, density.covariance * np.outer(factors, factors))
    factor = float(factors[0])
    if isinstance(density, Amoroso):
        return Amoroso(density.scale * factor, density.a, density.b)
    return SplitGaussian(density.value * factor, density.minus * factor, density.plus * factor)


@dataclass(frozen=True)
class Likelihood:
    """Independent terms, each a density and the rows of the predictions that it reads."""

    terms: Sequence[tuple[Density, Sequence[int]]]

    def __call__(self, predictions: Array) -> Array:
        """Predictions (observables, n) in, ln L (n,) out."""
        return self._compiled(predictions)

    def __getstate__(self) -> dict[str, object]:
        return {"terms": self.terms}

    @cached_property
    def _compiled(self) -> Densities:
        split_rows, split, weight_rows, weights, amoroso_rows, amorosos = ([] for _ in range(6))  # type: ignore[var-annotated]
        pull_starts, constant = [0], 0.0
        for density, rows in self.terms:
            if isinstance(density, SplitGaussian):
                split_rows += rows
                split.append(density.value)
                for sigma in (density.minus, density.plus):
                    split += [1 / sigma, log(sqrt(2 * pi) * sigma)]
            elif isinstance(density, MultivariateGaussian):
                root = np.linalg.cholesky(density.covariance)
                constant -= np.log(sqrt(2 * pi) * np.diag(root)).sum()
                for k, factors in enumerate(np.linalg.inv(root), 1):
                    weight_rows += rows[:k]
                    weights += zip(factors[:k], density.values, strict=False)
                    pull_starts.append(len(weights))
            else:
                amoroso_rows += rows
                amorosos += [1 / density.scale, density.a * density.b - 1, density.b]
                constant += log(density.b / density.scale) - lgamma(density.a)
        return Densities(
            np.array(split_rows, dtype=np.intp),
            np.reshape(split, (-1, 5)),
            np.array(pull_starts, dtype=np.intp),
            np.array(weight_rows, dtype=np.intp),
            np.reshape(weights, (-1, 2)),
            np.array(amoroso_rows, dtype=np.intp),
            np.reshape(amorosos, (-1, 3)),
            constant,
        )
