"""The interface that every form of measurement implements, and the Gaussian forms."""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from math import log, pi, sqrt
from typing import Any, final

import numpy as np

from bfit.arrays import Array, Number
from bfit.parsing.matrices import check_covariance

FAR = 1e4
"""In a pull, the χ² of a prediction at which the likelihood is zero."""
BISECTIONS = 24
SMALL_STEP = 0.02
"""A smaller jump of ln L does not hold up an optimiser that follows the gradient."""


class MeasurementLikelihood(ABC):
    """The likelihood of the predictions of k measured numbers: ln L = `log_peak` − `chi2` / 2.

    A new form is a frozen dataclass that implements the six abstract members. Fits, goodness of fit, pulls,
    forecasts, normalisations, changes of sign or unit, and fingerprints all follow from those.
    """

    def __init_subclass__(cls) -> None:
        # A subclass of a compiled form would be given its parent's ln L, whatever it overrides.
        if any(getattr(base, "__final__", False) for base in cls.__mro__):
            raise TypeError(f"{cls.__name__} must derive from MeasurementLikelihood, not from a final form")

    @property
    @abstractmethod
    def centre(self) -> Array:
        """The measured values (k,), at which the likelihood peaks."""

    @property
    @abstractmethod
    def errors(self) -> Array:
        """How far below and above the centre each number alone reaches χ² = 1, as an array (2, k)."""

    @property
    @abstractmethod
    def log_peak(self) -> float:
        """The value of ln L at the centre, with L normalised to one over the predictions."""

    @abstractmethod
    def _chi2(self, predictions: Array) -> Array:
        """Return −2 ln(L / its maximum), an array (n,), for predictions (k, n). It is inf where L is zero."""

    @abstractmethod
    def offsets(self, n: int, rng: np.random.Generator) -> Array:
        """Draw the true less the measured values in n repetitions of the experiment, as an array (k, n)."""

    @abstractmethod
    def gaussian(self) -> "MultivariateGaussian":
        """Return the symmetric Gaussian with the same centre that stands in under `theory_errors: fixed`."""

    @cached_property
    def stand_in(self) -> "MultivariateGaussian":
        """Its `gaussian`, which is kept."""
        return self.gaussian()

    @cached_property
    def pull_factors(self) -> Array:
        """The values (3, k) of the centre, and of one over the errors below and above it."""
        return np.vstack([self.centre, 1 / self.errors])

    @property
    def smooth(self) -> bool:
        """Whether ln L has no jump. If it has one, best fits are refined without gradients."""
        return True

    @property
    def extent(self) -> Array:
        """The size (k,) of the values that the measurement allows."""
        return np.abs(self.centre) + self.errors.max(axis=0)

    def moved(self, centre: Array) -> "MeasurementLikelihood":
        """Return the same shape around other measured values (k,), as for an Asimov forecast."""
        return AffineLikelihood(self, centre, np.ones(len(centre)))

    def widened(self, factors: Number) -> "MeasurementLikelihood":
        """Return the likelihood with its errors times a positive factor, or one for each number."""
        return AffineLikelihood(self, self.centre, factors * np.ones(len(self.centre)))

    def scaled(self, factors: Array) -> "MeasurementLikelihood":
        """Return the likelihood of the observables times `factors` (k,): another unit, or another sign."""
        return AffineLikelihood(self, self.centre * factors + 0, factors)

    def with_covariance(self, added: Array) -> "MeasurementLikelihood | None":
        """Return it with a covariance (k, k), which may be negative, added to its own; None if the form cannot.

        Without this, normalisations still multiply the predictions, but cannot be `included` in the errors.
        """
        return None

    def numbers(self) -> list[Any]:
        """Return all that defines the likelihood, for a fingerprint: by default its class and its fields."""
        return [type(self).__name__, *astuple(self)]  # type: ignore[call-overload]

    def chi2(self, predictions: Array) -> Any:
        """Return −2 ln(L / its maximum): a number for predictions (k,), and an array (n,) for (k, n)."""
        if (columns := np.asarray(predictions, dtype=float)).ndim == 1:
            return self._chi2(columns[:, None]).item()
        # The reshape refuses a result that would be broadcast over the points.
        return self._chi2(columns).reshape(columns.shape[1])

    def pulls(self, predictions: Array, theory_errors: Number = 0.0) -> Array:
        """Return the pull (k,) of each number alone, which is positive if it was measured above its prediction.

        The `theory_errors` of the predictions (k,) are added in quadrature.
        """
        total = np.hypot(self._errors_towards(np.asarray(predictions, dtype=float)), theory_errors)
        return (self.centre - predictions) / total

    def _errors_towards(self, predictions: Array) -> Array:
        """Return the errors that give the pulls: for one number ±√χ², for several the error on that side."""
        if len(predictions) > 1:
            return np.where(predictions > self.centre, self.errors[1], self.errors[0])
        distances = np.abs(predictions - self.centre)
        chi2 = np.clip(self._chi2(predictions[:, None]), 1e-30, FAR)
        return np.where(distances > 0, distances / np.sqrt(chi2), 1)

    def offsets_at(self, deviates: Array, rng: np.random.Generator) -> Array:
        """Return the `offsets` (k, n) of toys that have these standard normal `deviates` (k, n).

        A form that does not follow them, as by default, cannot be steered into a tail by importance sampling.
        """
        return self.offsets(deviates.shape[1], rng)

    def _offsets_of_equal_chi2(self, deviates: Array) -> Array:
        """Those in the direction of the stand-in's at which χ² is the deviates' own, as Wilks' theorem has it."""
        rays, wanted = (
            self.stand_in.sigma[:, None] * (self.stand_in.root @ deviates),
            np.square(deviates).sum(axis=0),
        )
        logs, step = np.zeros(len(wanted)), 4.0
        for _ in range(BISECTIONS):
            logs += np.where(self._chi2(self.centre[:, None] + rays * np.exp(logs)) < wanted, step, -step)
            step /= 2
        return rays * np.exp(logs - 2 * step)


@final
@dataclass(frozen=True)
class AffineLikelihood(MeasurementLikelihood):
    """Any form, stretched about its centre by `factors` (k,), which may be negative, and moved to `values` (k,)."""

    form: MeasurementLikelihood
    values: Array
    factors: Array

    @property
    def centre(self) -> Array:
        return self.values

    @property
    def errors(self) -> Array:
        return np.where(self.factors > 0, self.form.errors, self.form.errors[::-1]) * np.abs(self.factors)

    @property
    def log_peak(self) -> float:
        return self.form.log_peak - float(np.log(np.abs(self.factors)).sum())

    @property
    def smooth(self) -> bool:
        return self.form.smooth

    def _original(self, predictions: Array) -> Array:
        return (self.form.centre + (predictions.T - self.values) / self.factors).T

    def _chi2(self, predictions: Array) -> Array:
        return self.form._chi2(self._original(predictions))

    def _errors_towards(self, predictions: Array) -> Array:
        return self.form._errors_towards(self._original(predictions)) * np.abs(self.factors)

    def offsets(self, n: int, rng: np.random.Generator) -> Array:
        return self.form.offsets(n, rng) * self.factors[:, None]

    def offsets_at(self, deviates: Array, rng: np.random.Generator) -> Array:
        return self.form.offsets_at(deviates * np.sign(self.factors)[:, None], rng) * self.factors[:, None]

    def gaussian(self) -> "MultivariateGaussian":
        return self.form.gaussian().scaled(self.factors).moved(self.values)

    def numbers(self) -> list[Any]:
        return [*self.form.numbers(), self.values, self.factors]


@final
@dataclass(frozen=True)
class SplitGaussian(MeasurementLikelihood):
    """The likelihood of one number: two halves of Gaussians, of which the one on the prediction's side applies."""

    value: float
    minus: float
    plus: float
    step: bool = False
    """Normalise each half as a whole Gaussian, as thesis eq. 6.4 does. χ² leaves out the step between them."""

    @property
    def centre(self) -> Array:
        return np.array([self.value])

    @property
    def errors(self) -> Array:
        return np.array([[self.minus], [self.plus]])

    @property
    def log_heights(self) -> list[float]:
        """The values of ln L just below and just above the measured value."""
        widths = [self.minus, self.plus] if self.step else [(self.minus + self.plus) / 2] * 2
        return [-log(sqrt(2 * pi) * width) for width in widths]

    @property
    def log_peak(self) -> float:
        return max(self.log_heights)

    @property
    def smooth(self) -> bool:
        return bool(np.ptp(self.log_heights) < SMALL_STEP)

    def _errors_towards(self, predictions: Array) -> Array:
        return np.where(predictions > self.value, self.plus, self.minus)

    def _chi2(self, predictions: Array) -> Array:
        return ((predictions[0] - self.value) / self._errors_towards(predictions[0])) ** 2

    def offsets(self, n: int, rng: np.random.Generator) -> Array:
        return self.offsets_at(rng.standard_normal((1, n)), rng)

    def offsets_at(self, deviates: Array, rng: np.random.Generator) -> Array:
        return deviates * np.where(deviates > 0, self.plus, self.minus)

    def moved(self, centre: Array) -> "SplitGaussian":
        return SplitGaussian(float(centre[0]), self.minus, self.plus)

    def _with_errors(self, errors: Array) -> "SplitGaussian":
        return replace(self, minus=float(errors[0, 0]), plus=float(errors[1, 0]))

    def widened(self, factors: Number) -> "SplitGaussian":
        return self._with_errors(self.errors * factors)

    def with_covariance(self, added: Array) -> "SplitGaussian":
        return self._with_errors(np.sqrt(self.errors**2 + added))

    def scaled(self, factors: Array) -> "SplitGaussian":
        factor = float(factors[0])
        minus, plus = (self.minus, self.plus) if factor > 0 else (self.plus, self.minus)
        return SplitGaussian(self.value * factor + 0, minus * abs(factor), plus * abs(factor), self.step)

    def gaussian(self) -> "MultivariateGaussian":
        return MultivariateGaussian(self.centre, np.array([[((self.minus + self.plus) / 2) ** 2]]))

    def numbers(self) -> list[Any]:
        # Fingerprints of format 1 have three numbers, and mean the step.
        return [self.value, self.minus, self.plus] + ["no step"] * (self.minus != self.plus and not self.step)


@final
@dataclass(frozen=True)
class MultivariateGaussian(MeasurementLikelihood):
    """The likelihood of correlated `values` (k,). With `skew`, each pull takes the error on its own side."""

    values: Array
    covariance: Array
    skew: Array | None = None
    """The errors are σ (1 − skew) below the values and σ (1 + skew) above them."""

    def __post_init__(self) -> None:
        check_covariance(self.covariance)

    @classmethod
    def with_sides(cls, values: Array, covariance: Array, sides: Array) -> "MultivariateGaussian":
        """Return it with the errors `sides` (2, k) below and above, whose means replace the roots of the diagonal."""
        covariance = np.where(np.eye(len(values), dtype=bool), sides.mean(axis=0) ** 2, covariance)
        skew = (sides[1] - sides[0]) / sides.sum(axis=0)
        return cls(values, covariance, skew if skew.any() else None)

    @cached_property
    def sigma(self) -> Array:
        """The standard deviations (k,)."""
        return np.sqrt(np.diag(self.covariance))

    @property
    def correlation(self) -> Array:
        """The correlation matrix (k, k)."""
        return self.covariance / np.outer(self.sigma, self.sigma)

    @cached_property
    def root(self) -> Array:
        """The lower triangular root of the correlations."""
        return np.linalg.cholesky(self.correlation)

    @cached_property
    def whitening(self) -> Array:
        """The lower triangular matrix that makes the pulls independent."""
        return np.tril(np.linalg.inv(self.root))

    @property
    def centre(self) -> Array:
        return self.values

    @property
    def errors(self) -> Array:
        return self.sigma * (1 + np.array([[-1], [1]]) * (0 if self.skew is None else self.skew))

    @property
    def log_peak(self) -> float:
        return -float(np.log(sqrt(2 * pi) * self.sigma * np.diag(self.root)).sum())

    def _sides(self, distances: Array) -> Array:
        minus, plus = self.errors[..., None]
        return np.where(distances > 0, plus, minus)

    def _chi2(self, predictions: Array) -> Array:
        distances = predictions - self.values[:, None]
        return ((self.whitening @ (distances / self._sides(distances))) ** 2).sum(axis=0)

    def offsets(self, n: int, rng: np.random.Generator) -> Array:
        return self.offsets_at(rng.standard_normal((len(self.values), n)), rng)

    def offsets_at(self, deviates: Array, rng: np.random.Generator) -> Array:
        pulls = self.root @ deviates
        return pulls * self._sides(pulls)

    def moved(self, centre: Array) -> "MultivariateGaussian":
        return replace(self, values=np.array(centre, dtype=float))

    def widened(self, factors: Number) -> "MultivariateGaussian":
        return replace(self, covariance=self.covariance * np.outer(factors, factors))

    def with_covariance(self, added: Array) -> "MultivariateGaussian":
        return self.with_sides(self.values, self.covariance + added, np.sqrt(self.errors**2 + np.diag(added)))

    def scaled(self, factors: Array) -> "MultivariateGaussian":
        skew = None if self.skew is None else self.skew * np.sign(factors) + 0
        covariance = self.covariance * np.outer(factors, factors) + 0
        return MultivariateGaussian(self.values * factors + 0, covariance, skew)

    def gaussian(self) -> "MultivariateGaussian":
        return self if self.skew is None else replace(self, skew=None)

    def numbers(self) -> list[Any]:
        return [self.values, self.covariance, *([] if self.skew is None else [self.skew])]
