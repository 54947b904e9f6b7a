"""A change of variables that flattens the thin, curved sheet of a measurement which is far better than its theory."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.optimiser.least_squares import LeastSquares


@dataclass(frozen=True)
class Shear:
    """Counts some Gaussian parameters from the values at which k predictions meet their measurements.

    Those values depend on the other parameters alone, so the Jacobian is 1. A poor guess of them costs only speed.
    """

    columns: Integers
    """The parameter in which each prediction is about linear, and then any whose priors are correlated with these."""
    means: Array
    covariance: Array
    reads: Integers
    """The columns that `predict` takes, in ascending order. They include `columns`."""
    predict: Callable[[Array], Array]
    """From points (n, reads) to predictions (k, n)."""
    values: Array
    errors: Array

    @cached_property
    def _steps(self) -> tuple[Array, Array, Array]:
        """Where `columns` are among `reads`, their values at two ends of a step, and how all follow the first k."""
        k, sigmas = len(self.values), np.sqrt(np.diag(self.covariance))
        following = sigmas[:k, None] * np.linalg.solve(self.covariance[:k, :k], self.covariance[:k])
        ends = np.array([self.means, self.means + sigmas])[:, None]
        return np.searchsorted(self.reads, self.columns), ends, following

    @cached_property
    def _whitening(self) -> Array:
        return np.linalg.inv(np.linalg.cholesky(self.covariance))

    def __call__(self, parameters: Array, direction: int = 1) -> Array:
        """Return the `parameters` (n, d) sheared or, with `direction` −1, sheared back."""
        places, ends, following = self._steps
        points = np.array([parameters.take(self.reads, axis=1)] * 2)
        points[..., places] = ends
        start, end = np.split(self.predict(points.reshape(-1, len(self.reads))).T, 2)
        pulls = (end - start) * (self.values - start) / ((end - start) ** 2 + self.errors**2)
        parameters = parameters.copy()
        parameters[:, self.columns] += direction * pulls @ following
        return parameters

    def pulls(self, parameters: Array) -> Array:
        """Return the independent pulls (columns, n) of its parameters' priors at the `parameters` (n, d)."""
        return self._whitening @ (parameters.take(self.columns, axis=1) - self.means).T

    def around(self, model: LeastSquares) -> LeastSquares:
        """Return the model with those pulls as further predictions, since they now constrain the other parameters."""
        predict = partial(self._with_pulls, model.predict)
        return LeastSquares(
            predict,
            partial(self._slopes, model.slopes),
            partial(self._whitened, model.pulls),
            replace(model.colouring, predict=partial(self.after, predict)),
        )

    def _with_pulls(self, predict: Callable[[Array], Array], parameters: Array) -> Array:
        return np.vstack([predict(parameters), self.pulls(parameters)])

    def _slopes(self, slopes: Callable[[Array], Array], rows: Array) -> Array:
        measured, own = np.split(rows, [-len(self.columns)])
        return np.vstack([slopes(measured), 0 * own])

    def _whitened(self, whitened: Callable[[Array], Array], changes: Array) -> Array:
        measured, own = np.split(changes, [-len(self.columns)], axis=-2)
        return np.concatenate([whitened(measured), own], axis=-2)

    def after(self, predict: Callable[[Array], Array], parameters: Array) -> Array:
        """Return what `predict` gives once the `parameters` are sheared."""
        return predict(self(parameters))
