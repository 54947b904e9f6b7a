"""The posterior, in the coordinates in which it is sampled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array
from bfit.stats.priors import ProductPrior


def log_standard_normal(u: Array) -> Array:
    return -0.5 * (np.einsum("nd,nd->n", u, u) + u.shape[1] * np.log(2 * np.pi))


@dataclass(frozen=True)
class Target:
    """In the user's own parameters. Its integral is the evidence."""

    prior: ProductPrior
    log_likelihood: Callable[[Array], Array]

    @property
    def dimension(self) -> int:
        return len(self.prior.priors)

    def draw_from_prior(self, n: int, rng: np.random.Generator) -> Array:
        return self.prior.sample(n, rng)

    def parameters(self, u: Array) -> Array:
        return u

    def evaluate(self, u: Array) -> tuple[Array, Array, Array]:
        """The parameters, ln L and ln P at each row of u. The likelihood is not asked outside the prior."""
        log_prior = self.prior.log_density(u)
        inside = log_prior > -np.inf
        log_likelihood = np.full(len(u), -np.inf)
        if inside.any():
            log_likelihood[inside] = self.log_likelihood(u[inside])
        return u, log_likelihood, log_likelihood + log_prior

    def log_density(self, u: Array) -> Array:
        return self.evaluate(u)[2]


class ProbitTarget(Target):
    """In u = Φ⁻¹(prior CDF), where the prior is a standard normal and has no edges."""

    def draw_from_prior(self, n: int, rng: np.random.Generator) -> Array:
        return rng.standard_normal((n, self.dimension))

    def parameters(self, u: Array) -> Array:
        return self.prior.from_normal(u)

    def evaluate(self, u: Array) -> tuple[Array, Array, Array]:
        parameters = self.parameters(u)
        log_likelihood = self.log_likelihood(parameters)
        return parameters, log_likelihood, log_likelihood + log_standard_normal(u)
