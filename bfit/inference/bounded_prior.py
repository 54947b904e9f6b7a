"""A prior times the factor of a model's bound: its normalisation, and draws from it.

The bound keeps a sum of squares Σ below about 1, which a draw from the plain prior all but never meets. But the numbers
that are squared are nearly linear in the prior's normal coordinates, so the prior times exp(−tΣ) is nearly Gaussian.
That Gaussian is the proposal of an importance sample.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfit.arrays import Array, slices
from bfit.config.derived import Derivation
from bfit.errors import InputError
from bfit.physics.predictor import CHUNK, PriorFactor
from bfit.stats.priors import JointPrior
from bfit.stats.weights import effective_size, normalised, systematic_resample

PILOT, NORMALISATION = 6_000, 150_000
POOL = 4
"""Weighted draws for each draw that is asked for."""
MAX_STEPS = 6
LEAST_EFFICIENCY, GOOD_EFFICIENCY = 0.02, 0.25
TILTS = np.concatenate([[0], np.geomspace(0.01, 1e4, 600)])
AIM = 1.15
"""The mean of Σ under the first proposal."""


@dataclass(frozen=True)
class Bound:
    """The models' bounds as functions of some parameters with priors."""

    derivation: Derivation
    factor: PriorFactor

    def __call__(self, points: Array) -> Array:
        return self.factor(self.derivation(points))

    def numbers(self, points: Array) -> list[Array]:
        """Return for each bound the numbers at these points whose squares it sums."""
        return self.factor.bounded(self.derivation(points))

    def normalised(self, log_mean: float, points: Array) -> Array:
        """Return the log of the factor in the prior, less that of its mean."""
        return self(points) - log_mean

    def rounded(self, tilts: Array, points: Array) -> Array:
        """Return −tΣ: a stand-in for the log of the factor with about the same moments, but with no plateau."""
        return -tilts @ np.array([np.square(own).sum(axis=1) for own in self.numbers(points)])


@dataclass(frozen=True)
class _TiltedGaussian:
    """In the prior's normal coordinates, u = mean + z @ root for standard normal z."""

    mean: Array
    root: Array
    tilts: Array


def _efficiency(log_weights: Array) -> float:
    return effective_size(normalised(log_weights)) / len(log_weights)


def _tilt(numbers: Array, u: Array, aim: float) -> tuple[float, Array, Array]:
    """The t for which Σ has this mean under the prior times exp(−tΣ), and numbers ≈ offset + u @ slopes."""
    centred = u - u.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred, centred.T @ numbers)
    offset = numbers.mean(axis=0) - u.mean(axis=0) @ slopes
    variances, directions = np.linalg.eigh(slopes.T @ slopes)
    shrunk = 1 / (1 + 2 * np.outer(TILTS, variances.clip(0)))
    means = shrunk @ variances + shrunk**2 @ (offset @ directions) ** 2
    return TILTS[np.abs(means - aim).argmin()], offset, slopes


@dataclass(frozen=True)
class BoundedPrior:
    """Of all the parameters that the bounds involve."""

    prior: JointPrior
    bound: Bound

    def _weighted(
        self, proposal: _TiltedGaussian, n: int, rng: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """The proposal's z, the points, and the log of their weights."""
        z = rng.standard_normal((n, len(proposal.mean)))
        u = proposal.mean + z @ proposal.root
        points = self.prior.from_normal(u)
        log_ratio = (np.einsum("ij,ij->i", z, z) - np.einsum("ij,ij->i", u, u)) / 2
        return z, points, self.bound(points) + log_ratio + np.log(np.diag(proposal.root)).sum()

    @cached_property
    def _proposal(self) -> _TiltedGaussian:
        rng, d = np.random.default_rng(0), len(self.prior.priors)
        proposal = _TiltedGaussian(np.zeros(d), np.eye(d), np.zeros(0))
        for _ in range(3):
            u = proposal.mean + rng.standard_normal((PILOT // 3, d)) @ proposal.root
            fits = [_tilt(own, u, AIM) for own in self.bound.numbers(self.prior.from_normal(u))]
            covariance = np.linalg.inv(np.eye(d) + sum(2 * t * J @ J.T for t, _, J in fits))
            mean = -covariance @ sum(2 * t * J @ offset for t, offset, J in fits)
            tilts = np.array([t for t, _, _ in fits])
            proposal = _TiltedGaussian(mean, np.linalg.cholesky(covariance).T, tilts)
        # What is not linear moves and narrows some coordinates. Flattened weights keep these steps safe.
        for step in range(MAX_STEPS):
            z, _, log_weights = self._weighted(proposal, PILOT, rng)
            if step and _efficiency(log_weights) > GOOD_EFFICIENCY:
                break
            power = next(p for p in 0.7 ** np.arange(99) if _efficiency(p * log_weights) > 0.1)
            weights = normalised(power * log_weights)
            mean = weights @ z
            widths = np.sqrt(weights @ np.square(z - mean))
            root = np.where(np.abs(widths - 1) > 0.06, widths, 1)[:, None] * proposal.root
            proposal = _TiltedGaussian(proposal.mean + mean @ proposal.root, root, tilts)
        if _efficiency(log_weights) < LEAST_EFFICIENCY:
            raise InputError(
                "the priors leave next to no room inside the charm model's bound; "
                "check those of its parameters that the config sets"
            )
        return proposal

    @property
    def tilts(self) -> Array:
        """The exponential tilt of each bound's sum of squares in the proposal."""
        return self._proposal.tilts

    @cached_property
    def log_normalisation(self) -> float:
        """The log of the factor's mean under the plain prior, to about 0.004."""
        rng = np.random.default_rng(1)
        chunks = [self._weighted(self._proposal, CHUNK, rng)[2] for _ in range(NORMALISATION // CHUNK)]
        return float(np.logaddexp.reduce(np.concatenate(chunks)) - np.log(CHUNK * len(chunks)))

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """By systematic resampling, in which few draws appear twice."""
        points = np.empty((n, len(self.prior.priors)))
        for rows in slices(n, CHUNK):
            count = rows.stop - rows.start
            _, pool, log_weights = self._weighted(self._proposal, max(POOL * count, CHUNK), rng)
            points[rows] = pool[systematic_resample(np.exp(log_weights - log_weights.max()), count, rng)]
        return points
