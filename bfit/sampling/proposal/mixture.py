"""Mixtures of Gaussians or Student's t, and their Rao-Blackwellised update (Cappé et al., 0710.4242).

Points are columns. A component's exponent is linear in the products y_i y_j, so all components are
evaluated, and all their moments summed, by one matrix product each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import lgamma

import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.sampling.proposal.transport import CHUNK

MIN_WEIGHT = 1e-4
"""A lighter component dies."""
SPLIT = 0.7
"""The halves of a component start so many standard deviations from its mean."""


def _products(y: Array, dtype: np.dtype) -> Array:
    """The lower triangle of (1, y)(1, y)ᵀ, row after row."""
    extended = np.ones((len(y) + 1, y.shape[1]), dtype=dtype)
    extended[1:] = y
    products = np.empty((len(extended) * (len(extended) + 1) // 2, y.shape[1]), dtype=dtype)
    for i, row in enumerate(extended):
        np.multiply(extended[: i + 1], row, out=products[i * (i + 1) // 2 :][: i + 1])
    return products


def pick(shares: Array, rng: np.random.Generator) -> Integers:
    """Return for each column of unnormalised `shares` (choices, n) a row, drawn by them."""
    cumulative = shares.cumsum(axis=0)
    return (cumulative[:-1] < rng.random(shares.shape[1]) * cumulative[-1]).sum(axis=0, dtype=np.int16)


def log_student_norm(dof: float, d: int) -> float:
    """Return the log density at the centre of a standard Student's t in d dimensions."""
    return lgamma((dof + d) / 2) - lgamma(dof / 2) - d / 2 * np.log(np.pi * dof)


@dataclass(frozen=True)
class Mixture:
    """A mixture with `weights` (k,) and `means` (k, m), of Gaussians or, with `dof`, of Student's t."""

    weights: Array
    means: Array
    covariances: Array
    """An array (k, m, m). For Student's t these are the scale matrices."""
    dof: float | None = None

    @classmethod
    def unit(cls, m: int) -> "Mixture":
        """Return the standard normal in m coordinates."""
        return cls(np.ones(1), np.zeros((1, m)), np.eye(m)[None])

    @property
    def dimension(self) -> int:
        """The number m of coordinates."""
        return self.means.shape[1]

    @cached_property
    def _roots(self) -> Array:
        return np.linalg.cholesky(self.covariances)

    @cached_property
    def _quadratic_forms(self) -> Array:
        """Times the products of a point, this gives its squared distance from each component."""
        inverse = np.linalg.inv(self._roots)
        affine = np.concatenate([-inverse @ self.means[:, :, None], inverse], axis=2)
        rows, columns = np.tril_indices(self.dimension + 1)
        forms = (affine.transpose(0, 2, 1) @ affine)[:, rows, columns] * np.where(rows == columns, 1, 2)
        # The terms of a narrow component cancel too closely for single precision.
        return forms.astype(np.float32) if np.abs(forms).max() < 1e3 else forms

    @cached_property
    def _log_peaks(self) -> Array:
        m = self.dimension
        norm = log_student_norm(self.dof, m) if self.dof else -m / 2 * np.log(2 * np.pi)
        log_volumes = np.log(np.diagonal(self._roots, axis1=1, axis2=2)).sum(axis=1)
        return (np.log(self.weights) - log_volumes + norm).astype(self._quadratic_forms.dtype)[:, None]

    def _terms(self, products: Array) -> tuple[Array, Array, Array]:
        distance2 = self._quadratic_forms @ products
        if self.dof:
            logs = -(self.dof + self.dimension) / 2 * np.log1p(np.maximum(distance2, 0) / self.dof)
        else:
            logs = -0.5 * distance2
        logs += self._log_peaks
        largest = logs.max(axis=0)
        logs -= largest
        # The floor keeps out subnormal numbers, which are slow.
        return distance2, np.exp(np.maximum(logs, -30, out=logs), out=logs), largest

    def terms_at(self, y: Array) -> tuple[Array, Array, Array]:
        """Return at y (m, n) the squared distances (k, n), each term (k, n) over the largest, and ln of that (n,)."""
        return self._terms(_products(y, self._quadratic_forms.dtype))

    def log_density(self, y: Array) -> Array:
        """Return the log density (n,) at the points y (m, n)."""
        _, terms, largest = self.terms_at(y)
        return largest + np.log(terms.sum(axis=0))

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Return n draws (m, n), sorted by component."""
        y = rng.standard_normal((self.dimension, n))
        if self.dof:
            y *= np.sqrt(self.dof / rng.chisquare(self.dof, n))
        edges = np.cumsum([0, *rng.multinomial(n, self.weights)])
        for mean, root, start, stop in zip(self.means, self._roots, edges[:-1], edges[1:], strict=True):
            y[:, start:stop] = mean[:, None] + root @ y[:, start:stop]
        return y

    def stepped(
        self, y: Array, distance2: Array, terms: Array, beta: Array, rng: np.random.Generator
    ) -> Array:
        """Return y (m, n) after a t-pCN step of length `beta` (n,), which is reversible under a mixture with `dof`.

        It is taken about a component drawn by the `terms_at` y. A length of one draws from the whole mixture afresh.
        """
        assert self.dof
        (m, n), fresh = y.shape, beta == 1
        k = pick(np.where(fresh, self.weights[:, None].astype(terms.dtype), terms), rng)
        known = np.where(fresh, 0, np.maximum(distance2[k, np.arange(n)], 0))
        stretch = beta * np.sqrt((self.dof + known) / rng.chisquare(self.dof + m * ~fresh))
        noise = (self._roots[k] @ rng.standard_normal((n, m, 1)))[..., 0].T
        return self.means[k].T + np.sqrt(1 - beta**2) * (y - self.means[k].T) + stretch * noise

    def split(self, rng: np.random.Generator | None = None) -> "Mixture":
        """Return it with each component halved: along its longest axis or, with `rng`, in a random direction."""
        values, vectors = np.linalg.eigh(self.covariances)
        along = values * rng.standard_normal(values.shape) if rng else values == values[:, -1:]
        along = along / np.linalg.norm(along, axis=1, keepdims=True)
        shift = SPLIT * (vectors @ (along * np.sqrt(values))[..., None])[..., 0]
        covariances = np.tile(self.covariances - shift[:, :, None] * shift[:, None], (2, 1, 1))
        means = np.vstack([self.means + shift, self.means - shift])
        return Mixture(np.tile(self.weights / 2, 2), means, covariances, self.dof)

    def doublings(
        self, y: Array, weights: Array, size: float, steps: int, rng: np.random.Generator | None = None
    ) -> Iterator["Mixture"]:
        """Yield it fitted to weighted points y (m, n) by so many EM `steps`, and then ever again after a `split`."""
        mixture = self
        while True:
            for _ in range(steps):
                mixture = mixture.updated(y, weights, size, len(y) / 2, 10 * MIN_WEIGHT)
            yield mixture
            mixture = mixture.split(rng)

    def updated(
        self, y: Array, weights: Array, size: float, shrinkage: float, min_weight: float
    ) -> "Mixture":
        """Return the mixture after one step of expectation-maximisation on points y (m, n) with `weights` (n,).

        `size` is their effective number. Each covariance moves towards the mean covariance as if that had
        `shrinkage` points behind it, and a component below `min_weight` dies.
        """
        m, dtype = self.dimension, self._quadratic_forms.dtype
        rows, columns = np.tril_indices(m + 1)
        sums = np.zeros((len(self.weights), len(rows)))
        mass, mass2 = np.zeros((2, len(self.weights)))
        weights = np.maximum(weights / weights.max(), 1e-20).astype(dtype)
        for chunk in slices(y.shape[1], CHUNK):
            products = _products(y[:, chunk], dtype)
            distance2, responsibilities, _ = self._terms(products)
            mass_of_points = weights[chunk] / responsibilities.sum(axis=0)
            responsibilities *= mass_of_points
            mass += responsibilities.sum(axis=1)
            mass2 += np.einsum("kn,kn->k", responsibilities, responsibilities)
            if self.dof:
                responsibilities *= (self.dof + m) / (self.dof + np.maximum(distance2, 0))
            sums += responsibilities @ products.T
        # Correlated points count for less than their weights say.
        counts = mass**2 / (mass2 + 1e-300) * min(1, size * (weights @ weights) / weights.sum() ** 2)
        alive = (mass / mass.sum() >= min_weight) & (counts > (5 if shrinkage else 0))
        alive[mass.argmax()] = True

        moments = np.empty((alive.sum(), m + 1, m + 1))
        moments[:, rows, columns] = moments[:, columns, rows] = sums[alive]
        mass, counts = mass[alive], counts[alive, None, None]
        means = moments[:, 0, 1:] / moments[:, :1, 0]
        covariances = (moments[:, 1:, 1:] - moments[:, 1:, :1] * means[:, None, :]) / mass[:, None, None]
        typical = np.tensordot(mass / mass.sum(), covariances, 1)
        covariances = (counts * covariances + shrinkage * typical) / (counts + shrinkage)
        return Mixture(mass / mass.sum(), means, covariances + 1e-4 * np.eye(m), self.dof)
