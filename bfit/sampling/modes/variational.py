"""The variational Gaussian approximation of one mode (Opper, Archambeau, Neural Comput. 21 (2009) 786).

Laplace's takes the curvature of ln P at the maximum. This averages it over the Gaussian itself, and so sits where
the mass is. In many dimensions that can be far from the maximum.
"""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array
from bfit.sampling.optimiser.derivatives import FINE, slopes
from bfit.sampling.proposal.transport import Whitening
from bfit.sampling.target import Target

MAX_ITERATIONS = 12
ENOUGH = 0.03
"""The gain in the bound on ln Z that is not worth another iteration."""
DAMPINGS = (1.0, 0.6, 0.35, 0.2, 0.1, 0.03)
MAX_WIDTH = 1.5
"""The widest that a Gaussian may be, in widths of the prior."""
MAX_AXES = 8
"""Up to this many fitted parameters lead the directions."""
NON_GAUSSIAN = 4
"""So many of the least Gaussian directions follow them."""


@dataclass(frozen=True)
class ModeGaussian:
    """A Gaussian approximation of one mode: u = mean + z @ axes, with z a standard normal."""

    mean: Array
    axes: Array
    leading: int = 0
    """The number of first directions along which the mode may reach far beyond the Gaussian."""

    @property
    def covariance(self) -> Array:
        """The covariance (d, d) of u."""
        return self.axes.T @ self.axes

    @property
    def log_volume(self) -> float:
        """Half the log determinant of the covariance."""
        return float(np.linalg.slogdet(self.axes)[1])

    @property
    def whitening(self) -> Whitening:
        """The map from u to z."""
        return Whitening(self.mean, np.linalg.inv(self.axes).T)

    def points(self, z: Array) -> Array:
        """Return u for standard normal points z (..., d)."""
        return self.mean + z @ self.axes


def _design(d: int, least: int, rng: np.random.Generator) -> Array:
    """Points whose moments up to the third are exactly those of a standard normal, once −z is added to each."""
    rotations = [np.linalg.qr(rng.standard_normal((d, d)))[0] for _ in range(-(-least // d))]
    radii = rng.chisquare(d, len(rotations))
    return np.concatenate([q * r for q, r in zip(rotations, np.sqrt(d * radii / radii.mean()), strict=True)])


class GaussianFitter:
    """Fits Gaussians to the modes of a target."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng

    def _inside(self, gaussian: ModeGaussian, z: Array) -> tuple[Array, Array]:
        """u and z of the nearest points within the bounds. The Gaussian does not bend for an edge."""
        u, margin = gaussian.points(z), 2 * FINE * np.abs(gaussian.axes).max(axis=0)
        moved = u.clip(self.target.bounds[0] + margin, self.target.bounds[1] - margin)
        return moved, z if (moved == u).all() else z + np.linalg.solve(gaussian.axes.T, (moved - u).T).T

    def _residuals(self, gaussian: ModeGaussian, z: Array) -> Array:
        """The gradient of ln P in z, less the Gaussian's own."""
        u, z = self._inside(gaussian, z)
        values = self.target.log_density(u)
        residuals = slopes(self.target, u, values, gaussian.axes.T)[0] + z
        return np.where(np.isfinite(values)[:, None], residuals, 0)

    def _elbo(self, gaussian: ModeGaussian, z: Array) -> float:
        """The mean of ln(P/q), up to a constant: a lower bound on ln Z. q is cut off where P is zero."""
        log_weights = self.target.log_density(gaussian.points(z)) + np.square(z).sum(axis=1) / 2
        if not (allowed := np.isfinite(log_weights)).any():
            return -np.inf
        return float(log_weights[allowed].mean() + np.log(allowed.mean()) + gaussian.log_volume)

    def _moved(
        self, gaussian: ModeGaussian, slope: Array, curvature: tuple[Array, Array], damping: float
    ) -> ModeGaussian:
        """`curvature` holds the eigenvalues and eigenvectors. One z gives like points before and after."""
        values, vectors = curvature
        axes = (vectors * values ** (-damping / 2)) @ vectors.T @ gaussian.axes
        shift = damping * vectors @ (slope @ vectors / np.maximum(values, 0.5)).clip(-2, 2)
        return ModeGaussian(gaussian.points(shift), axes)

    def _positive(self, gaussian: ModeGaussian, precision: Array) -> tuple[Array, Array]:
        """Its eigenvalues and eigenvectors, once no direction is much wider than the prior."""
        values, vectors = np.linalg.eigh(precision)
        reach = vectors.T @ gaussian.axes / self.target.spread
        return np.maximum(values, np.square(reach).sum(axis=1) / MAX_WIDTH**2), vectors

    def _curvature(self, gaussian: ModeGaussian) -> tuple[Array, Array, Array]:
        """The mean gradient and curvature under the Gaussian, and the second moments of the residuals."""
        z = _design(len(gaussian.mean), 48, self.rng)
        ahead, behind = self._residuals(gaussian, z), self._residuals(gaussian, -z)
        even, odd = (ahead + behind) / 2, (ahead - behind) / 2
        # Stein's lemma gives each entry twice. That from the direction with less noise counts more.
        linear = odd.T @ z / len(z)
        odd -= z @ linear.T
        noise, basis = np.linalg.eigh(odd.T @ odd / len(z))
        noise = np.maximum(noise, 0) + noise.mean() + 1e-12
        weighted = basis.T @ linear @ basis * noise / np.add.outer(noise, noise)
        precision = np.eye(len(noise)) - basis @ (weighted + weighted.T) @ basis.T
        slope = even.mean(axis=0)
        return slope, precision, ((even - slope).T @ (even - slope) + odd.T @ odd) / len(z)

    def refine(self, gaussian: ModeGaussian, beside: Array | None = None) -> ModeGaussian:
        """Return the variational Gaussian, by damped Newton steps from this one on the evidence lower bound (ELBO).

        Its directions come out in order, with the `leading` ones first. Those reach the points `beside` (n, d).
        """
        z = _design(len(gaussian.mean), 400, self.rng)
        z = np.vstack([z, -z])
        bound = self._elbo(gaussian, z)
        for _ in range(MAX_ITERATIONS):
            slope, precision, departure = self._curvature(gaussian)
            values, vectors = self._positive(gaussian, precision)
            before, best, curvature = bound, gaussian, (np.maximum(values, 0.2), vectors)
            for damping in DAMPINGS:
                trial = self._moved(gaussian, slope, curvature, damping)
                if (value := self._elbo(trial, z)) > bound:
                    bound, best = value, trial
                elif best is not gaussian or value > bound - ENOUGH:
                    break
            gaussian = best
            if not bound > before + ENOUGH * (1 + min(np.trace(departure) / 4, 10)):
                break
        return self._ordered(gaussian, departure, np.empty((0, z.shape[1])) if beside is None else beside)

    def _ordered(self, gaussian: ModeGaussian, departure: Array, beside: Array) -> ModeGaussian:
        """First each fitted parameter with the others following it, and with them held; then the least Gaussian."""
        target = self.target
        masks = ~target.nuisance | target.periodic, ~target.nuisance, ~target.nuisance & target.linear
        columns = next((np.flatnonzero(mask) for mask in masks if mask.sum() <= MAX_AXES), np.zeros(0, int))
        whitening = np.linalg.inv(gaussian.axes)
        towards = np.linalg.svd((beside - gaussian.mean) @ whitening, full_matrices=False)[2][:NON_GAUSSIAN].T
        first = np.hstack([gaussian.axes[:, columns], whitening.T[:, columns], towards])
        rotation = np.linalg.qr(np.hstack([first, np.linalg.eigh(departure)[1][:, ::-1]]))[0]
        leading = min(len(rotation), max(first.shape[1], MAX_AXES) + NON_GAUSSIAN)
        return ModeGaussian(gaussian.mean, rotation.T @ gaussian.axes, leading)
