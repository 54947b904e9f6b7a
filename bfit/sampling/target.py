"""The posterior, in the coordinates u in which it is sampled."""

from collections.abc import Callable

import numpy as np

from bfit.arrays import Array
from bfit.stats.distributions import Uniform
from bfit.stats.priors import JointPrior, apply_cubics, straight_cubics


class Target:
    """Likelihood times prior, as a density in u. Its integral is the evidence.

    By default u = Φ⁻¹(prior CDF), in which the prior is a standard normal and has no edges. That map bends
    the thin, straight ridges of well-measured parameters, so those marked `linear` are only rescaled.
    """

    def __init__(
        self,
        prior: JointPrior,
        log_likelihood: Callable[[Array], Array],
        log_factor: Callable[[Array], Array] | None = None,
        linear: Array | None = None,
    ) -> None:
        """`log_factor` is the part of the prior that is not a product."""
        self.log_factor = log_factor
        self.prior, self.log_likelihood, self.dimension = prior, log_likelihood, len(prior.priors)
        self.linear = (
            np.zeros(self.dimension, dtype=bool) if linear is None else linear & ~prior.is_correlated
        )
        low, self._middle, high = prior.from_normal(np.outer([-1.0, 0.0, 1.0], np.ones(self.dimension)))
        self._width = (high - low) / 2
        self._cubics = np.where(
            self.linear[:, None, None], straight_cubics(self._middle, self._width), prior.cubics
        )
        self.bounds = np.where(
            self.linear, (prior.bounds.T - self._middle) / self._width, [[-np.inf], [np.inf]]
        )
        """The lowest and the highest u."""

        flat = self.linear & np.array([isinstance(p.shape, Uniform) for p in prior.priors], dtype=bool)
        self._columns, self._shaped = np.flatnonzero(self.linear), np.flatnonzero(self.linear & ~flat)
        self._edges = self.bounds[:, self._columns]
        self._normal = np.where(self.linear, 0.0, -0.5)
        self._log_norm = (
            np.log(self._width[self.linear]).sum()
            - np.log(np.diff(prior.bounds[flat])).sum()
            - (~self.linear).sum() * np.log(2 * np.pi) / 2
        )

    def with_linear(self, linear: Array) -> "Target":
        return Target(self.prior, self.log_likelihood, self.log_factor, linear)

    def draw_from_prior(self, n: int, rng: np.random.Generator) -> Array:
        u = rng.standard_normal((n, self.dimension))
        for j in self._columns:
            u[:, j] = (self.prior.priors[j].from_normal(u[:, j]) - self._middle[j]) / self._width[j]
        return u

    def parameters(self, u: Array) -> Array:
        """A point outside the bounds gives the nearest one inside."""
        return apply_cubics(self.prior.correlate(u), self._cubics, self.prior.bounds)

    def log_prior(self, parameters: Array) -> Array:
        """As a density in the user's parameters."""
        value = self.prior.log_density(parameters)
        if self.log_factor and (inside := value > -np.inf).any():
            value[inside] += self.log_factor(parameters[inside])
        return value

    def coordinates(self, parameters: Array) -> Array:
        """The inverse of `parameters`."""
        return np.where(
            self.linear, (parameters - self._middle) / self._width, self.prior.to_normal(parameters)
        )

    def evaluate(self, u: Array) -> tuple[Array, Array, Array]:
        """The parameters, ln L and ln P at each row of u. The likelihood is not asked outside the prior."""
        parameters = self.parameters(u)
        log_prior = np.square(u) @ self._normal + self._log_norm
        for j in self._shaped:
            log_prior += self.prior.priors[j].log_density(parameters[:, j])
        if self.log_factor:
            log_prior += self.log_factor(parameters)
        edged = u.take(self._columns, axis=1)
        inside = (edged >= self._edges[0]) & (edged <= self._edges[1])
        if inside.all():
            log_likelihood = self.log_likelihood(parameters)
        else:
            log_likelihood, rows = np.full(len(u), -np.inf), np.flatnonzero(inside.all(axis=1))
            if len(rows):
                log_likelihood[rows] = self.log_likelihood(parameters[rows])
        return parameters, log_likelihood, log_likelihood + log_prior

    def log_density(self, u: Array) -> Array:
        return self.evaluate(u)[2]
