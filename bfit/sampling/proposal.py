"""The density that importance sampling draws from: one part for each group of chains."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.sampling.mixture import Mixture, log_student_norm
from bfit.sampling.transform import CHUNK, Bending, Whitening

DEFENSIVE_DOF = 4
LOG_ROOT_TWO_PI = float(np.log(2 * np.pi) / 2)


def _square(z: Array) -> Array:
    return np.einsum("dn,dn->n", z, z)


def _log_normal(z: Array) -> Array:
    return -0.5 * _square(z) - len(z) * LOG_ROOT_TWO_PI


@dataclass(frozen=True)
class GroupDensity:
    """A mixture in the leading coordinates of y and a standard normal in the others.

    A `defensive` share goes to a Student's t in z instead, which bounds the weights where the rest is thin.
    """

    whitening: Whitening
    bending: Bending | None
    mixture: Mixture
    defensive: float

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        m, d = self.mixture.dimension, len(self.whitening.mean)
        fitted = rng.binomial(n, 1 - self.defensive)
        z = np.empty((d, n), dtype=np.float32)
        z[m:] = rng.standard_normal((d - m, n))
        z[:m, :fitted] = self.mixture.draw(fitted, rng)
        stretch = np.sqrt(DEFENSIVE_DOF / rng.chisquare(DEFENSIVE_DOF, n - fitted))
        z[:m, fitted:] = rng.standard_normal((m, n - fitted)) * stretch
        if self.bending:
            for chunk in slices(fitted, CHUNK):
                z[:, chunk] = self.bending.inverse(z[:, chunk])
        return self.whitening.inverse(z)

    def draw_each_component(self, n: int, rng: np.random.Generator) -> Array:
        """(components, n, d), for drawing their outlines."""
        mixture, (k, m) = self.mixture, self.mixture.means.shape
        y = rng.standard_normal((len(self.whitening.mean), k, n))
        y[:m] = (
            mixture.means[:, :, None] + np.linalg.cholesky(mixture.covariances) @ y[:m].swapaxes(0, 1)
        ).swapaxes(0, 1)
        z = y.reshape(len(y), -1).astype(np.float32)
        return self.whitening.inverse(self.bending.inverse(z) if self.bending else z).reshape(k, n, -1)

    def log_densities(self, u: Array, own: Array) -> tuple[Array, Array]:
        """Of the fitted part alone, and of the whole. Far away, the first is skipped but for `own` points."""
        m, z = self.mixture.dimension, self.whitening.forward(u).clip(-1e12, 1e12)
        fitted = np.full(len(u), -np.inf)
        near = np.flatnonzero(own | (_square(z) < 4 * len(z) + 200) | (self.defensive == 0))
        for chunk in slices(len(near), CHUNK):
            y = z.take(near[chunk], axis=1)
            y, log_jacobian = self.bending.forward(y) if self.bending else (y, 0.0)
            y = y.clip(-1e12, 1e12)
            fitted[near[chunk]] = self.mixture.log_density(y[:m]) + _log_normal(y[m:]) + log_jacobian
        whole = fitted
        if self.defensive:
            student = -(DEFENSIVE_DOF + m) / 2 * np.log1p(_square(z[:m]) / DEFENSIVE_DOF)
            fallback = student + _log_normal(z[m:]) + log_student_norm(DEFENSIVE_DOF, m)
            whole = np.logaddexp(fitted + np.log1p(-self.defensive), fallback + np.log(self.defensive))
        return fitted + self.whitening.log_jacobian, whole + self.whitening.log_jacobian


@dataclass(frozen=True)
class Proposal:
    groups: list[GroupDensity]
    shares: Array
    """Of the draws."""
    masses: Array
    """Of the target, as far as they are known."""

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Integers]:
        """Points as rows, sorted by the group that drew them, and those groups."""
        counts = rng.multinomial(n, self.shares)
        points = [group.draw(count, rng) for group, count in zip(self.groups, counts, strict=True) if count]
        return np.concatenate(points), np.repeat(np.arange(len(counts)), counts)

    def evaluate(self, u: Array, origin: Integers) -> tuple[Array, Array]:
        """ln q, and each group's claim on each point: ln(mass × fitted density), a row each.

        The defensive parts have no say in the claims, as they reach into other modes.
        """
        claims, terms = np.full((2, len(self.groups), len(u)), -np.inf)
        for g in np.flatnonzero(self.shares):
            fitted, whole = self.groups[g].log_densities(u, origin == g)
            claims[g], terms[g] = fitted + np.log(self.masses[g] + 1e-300), whole + np.log(self.shares[g])
        largest = terms.max(axis=0)
        return largest + np.log(np.exp(terms - largest).sum(axis=0)), claims

    def log_density(self, u: Array, origin: Integers) -> Array:
        return self.evaluate(u, origin)[0]
