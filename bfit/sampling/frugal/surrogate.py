"""A polynomial fitted to the values of ln P in one mode, and chains that explore it for free.

A χ² of predictions that are quadratic in the parameters is a quartic. The values show its curved valleys long
before weighted draws have reached their ends.
"""

from dataclasses import dataclass
from math import comb

import numpy as np
from scipy.linalg import solve

from bfit.arrays import Array
from bfit.sampling.transform import Whitening

MAX_TERMS = 1400
DEPTH = 40.0
"""Points that lie further below the top, and by d more, are left out."""
WALKERS = 256
STEPS = 160
THIN = 10


@dataclass(frozen=True)
class Surrogate:
    """ln P ≈ fᵀ form f. With z the white coordinates, f is (1, z), or for a quartic all products of two of those."""

    whitening: Whitening
    form: Array
    top: float
    """The highest ln P that was seen."""
    error: float
    """The root mean square of its misses, corrected for the number of terms."""

    @property
    def is_quadratic(self) -> bool:
        return len(self.form) == len(self.whitening.mean) + 1

    def __call__(self, u: Array) -> Array:
        factors = _factors(self.whitening, u, quartic=not self.is_quadratic)
        return np.einsum("nf,nf->n", factors @ self.form, factors)

    def gaussian(self) -> tuple[Array, Array] | None:
        """The mean and the covariance, if it is one."""
        precision = -(self.form + self.form.T)[1:, 1:]
        if not self.is_quadratic or np.linalg.eigvalsh(precision).min() < 0.1:
            return None
        root, covariance = np.linalg.inv(self.whitening.matrix), np.linalg.inv(precision)
        mean = covariance @ (self.form[0, 1:] + self.form[1:, 0])
        return self.whitening.mean + root @ mean, root @ covariance @ root.T


def _factors(whitening: Whitening, u: Array, quartic: bool) -> Array:
    linear = np.column_stack([np.ones(len(u)), (u - whitening.mean) @ whitening.matrix.T])
    if not quartic:
        return linear
    i, j = np.triu_indices(linear.shape[1])
    return linear[:, i] * linear[:, j]


def _fit(whitening: Whitening, u: Array, values: Array, quartic: bool) -> Surrogate | None:
    d, top = u.shape[1], float(values.max())
    terms = comb(d + 4, 4) if quartic else comb(d + 2, 2)
    if terms > MAX_TERMS or len(u) < 1.3 * terms + 10:
        return None
    rows = np.unique(np.linspace(0, len(u) - 1, max(2000, 2 * terms)).astype(int))
    factors, values = _factors(whitening, u[rows], quartic), values[rows]
    # Each monomial once: its indices in rising order.
    low, high = np.triu_indices(d + 1) if quartic else (np.arange(d + 1),) * 2
    first, second = np.nonzero(high[:, None] <= low)
    trust = 1 / (1 + (top - values) / (d + 4))
    design = factors[:, first] * factors[:, second] * trust[:, None]
    scale = np.linalg.norm(design, axis=0) + 1e-300
    design /= scale
    wanted = (values - top) * trust
    coefficients = solve(design.T @ design + 1e-11 * np.eye(terms), wanted @ design, assume_a="pos")
    form = np.zeros((factors.shape[1],) * 2)
    form[first, second] = coefficients / scale
    form[0, 0] += top
    # Generalised cross-validation: Craven and Wahba, 1979.
    error = np.sqrt(np.mean((wanted - design @ coefficients) ** 2)) / (1 - terms / len(rows))
    return Surrogate(whitening, form, top, float(error))


def fit_surrogate(whitening: Whitening, u: Array, values: Array, enough: float) -> Surrogate | None:
    """A quadratic if it misses by less than `enough`, or else a quartic. None if the points are too few."""
    high = values > values.max() - DEPTH - u.shape[1]
    quadratic = _fit(whitening, u[high], values[high], quartic=False)
    if quadratic is None or quadratic.error < enough:
        return quadratic
    return _fit(whitening, u[high], values[high], quartic=True) or quadratic


def explore(surrogate: Surrogate, starts: Array, bounds: Array, rng: np.random.Generator) -> Array:
    """States of chains on the surrogate, a little heated, as (states, walkers, d).

    Their steps are differences between other chains (ter Braak, 2006), of many lengths.
    """
    (k, d), position = starts.shape, starts.copy()
    heat, value, states = 1 + 1.2 / np.sqrt(d), surrogate(starts), []
    for step in range(STEPS):
        lengths = 0.05 ** rng.random((k, 1)) * 2.4 / np.sqrt(d)
        offer = position + lengths * (position[rng.permutation(k)] - position[rng.permutation(k)])
        offered = surrogate(offer)
        # Beyond its points a polynomial may rise without end.
        allowed = (offered < surrogate.top + d / 2) & ((offer > bounds[0]) & (offer < bounds[1])).all(axis=1)
        accept = allowed & (offered + heat * rng.standard_exponential(k) > value)
        position[accept], value[accept] = offer[accept], offered[accept]
        if step >= STEPS // 2 and step % THIN == THIN - 1:
            states.append(position.copy())
    return np.array(states)
