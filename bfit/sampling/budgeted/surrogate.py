"""A surrogate of ln P in one mode, top − |r|²/2 with a small neural network r, and Markov chains that sample it.

A thin ridge is a smooth function in r, whatever its curve, and the surrogate cannot rise without end. The
values of ln P show where a ridge leads long before weighted draws have reached its ends.
"""

from dataclasses import dataclass, replace
from math import comb

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.sampling.proposal.transport import Whitening

HIDDEN = 24
MAX_DIMENSION = 16
ITERATIONS = 20
CLOSE = 0.06
"""A miss in ln P that is not worth mending."""


@dataclass(frozen=True)
class Network:
    """The surrogate, which maps points (n, d) to ln P (n,).

    With x = (1, z) whitened, r = outer (x, √(1 + (inner x)²)).
    """

    whitening: Whitening
    inner: Array
    outer: Array
    top: float
    error: float = np.inf
    """Nine in ten of its misses are smaller, at points that its last fit left out."""

    @classmethod
    def start(cls, whitening: Whitening, top: float, rng: np.random.Generator) -> "Network":
        """Return a network that is nearly the standard normal after `whitening`, with ln P = `top` at its peak."""
        d = len(whitening.mean)
        inner = rng.standard_normal((HIDDEN, d + 1)) / np.r_[1, np.full(d, np.sqrt(d))]
        outer = np.hstack([np.eye(d, d + 1, 1), 0.03 * rng.standard_normal((d, HIDDEN))])
        return cls(whitening, inner, outer, top)

    @property
    def size(self) -> int:
        """The number of its coefficients."""
        return self.inner.size + self.outer.size + 1

    def _inputs(self, u: Array) -> Array:
        return np.column_stack([np.ones(len(u)), (u - self.whitening.mean) @ self.whitening.matrix.T])

    def _layers(self, x: Array) -> tuple[Array, Array, Array]:
        """What enters the hidden units, what enters the residuals, and those."""
        sums = x @ self.inner.T
        features = np.hstack([x, np.sqrt(1 + sums**2)])
        return sums, features, features @ self.outer.T

    def __call__(self, u: Array) -> Array:
        return self.top - np.square(self._layers(self._inputs(u))[2]).sum(axis=1) / 2

    def _jacobian(self, u: Array) -> Array:
        x = self._inputs(u)
        sums, features, r = self._layers(x)
        back = r @ self.outer[:, x.shape[1] :] * sums / features[:, x.shape[1] :]
        parts = [(a[:, :, None] * b[:, None]).reshape(len(u), -1) for a, b in ((back, x), (r, features))]
        return -np.hstack([*parts, -np.ones((len(u), 1))])

    def _moved(self, step: Array) -> "Network":
        inner, outer, top = np.split(step, [self.inner.size, -1])
        inner, outer = inner.reshape(self.inner.shape), outer.reshape(self.outer.shape)
        return replace(self, inner=self.inner + inner, outer=self.outer + outer, top=self.top + float(top[0]))

    def fitted(self, u: Array, values: Array, trust: Array, rng: np.random.Generator) -> "Network":
        """Return it fitted by Levenberg-Marquardt to the `values` (n,) at u (n, d), each residual times its `trust`."""
        order = rng.permutation(len(u))
        test, rows = order[: len(u) // 10], order[len(u) // 10 :]

        def misses(network: Network, rows: Array) -> Array:
            return (values[rows] - network(u[rows])) * trust[rows]

        # Three points for each coefficient, and rather those that it misses.
        urgency = (0.2 + np.minimum(np.abs(misses(self, rows)), 2)) / rng.standard_exponential(len(rows))
        rows = rows[np.argsort(-urgency)[: 3 * self.size]]
        best, miss, damping = self, misses(self, rows), 1e-2
        for _ in range(ITERATIONS):
            if miss @ miss < CLOSE**2 * len(miss):
                break
            jacobian = best._jacobian(u[rows]) * trust[rows, None]
            normal, pull = jacobian.T @ jacobian, miss @ jacobian
            unit = np.trace(normal) / len(normal) * np.eye(len(normal))
            for _ in range(8):
                factor = scipy.linalg.cho_factor(normal + damping * unit)
                trial = best._moved(scipy.linalg.cho_solve(factor, pull))
                if (new := misses(trial, rows)) @ new < miss @ miss:
                    best, miss, damping = trial, new, max(damping / 5, 1e-9)
                    break
                damping *= 5
        return replace(best, error=float(np.quantile(np.abs(misses(best, test)), 0.9)))


DEPTH = 40.0
"""Points that lie further below the top, and by d more, are left out."""
EXACT = 0.05
"""A quadratic that misses ln P by less is the posterior."""
MAX_TERMS = 2000
WALKERS = 384
STEPS = 200
THIN = 10


def trust_in(values: Array, d: int) -> Array:
    """Return the weight (n,) of a surrogate's residual at each of these ln P, which falls with the depth below
    the best.
    """
    depth = values.max() - values
    return (depth < DEPTH + d) / (1 + depth / (d + 4))


def as_gaussian(whitening: Whitening, u: Array, values: Array, trust: Array) -> tuple[Array, Array] | None:
    """Return the mode's mean and covariance if a quadratic explains the `values` (n,) of ln P at u (n, d); else
    None.
    """
    d = u.shape[1]
    terms = comb(d + 2, 2)
    if terms > MAX_TERMS or len(u) < 1.3 * terms + 10:
        return None
    rows = np.unique(np.linspace(0, len(u) - 1, max(2000, 2 * terms)).astype(int))
    x = np.column_stack([np.ones(len(rows)), (u[rows] - whitening.mean) @ whitening.matrix.T])
    i, j = np.triu_indices(d + 1)
    design, wanted = x[:, i] * x[:, j] * trust[rows, None], (values[rows] - values.max()) * trust[rows]
    gram = design.T @ design
    form = np.zeros((d + 1, d + 1))
    form[i, j] = np.linalg.solve(gram + 1e-12 * np.trace(gram) * np.eye(terms), wanted @ design)
    # Generalised cross-validation: Craven and Wahba, 1979.
    error = np.sqrt(np.mean((wanted - design @ form[i, j]) ** 2)) / (1 - terms / len(rows))
    precision = -(form + form.T)[1:, 1:]
    if error > EXACT or np.linalg.eigvalsh(precision).min() < 0.1:
        return None
    root, covariance = np.linalg.inv(whitening.matrix), np.linalg.inv(precision)
    return whitening.mean + root @ covariance @ form[0, 1:], root @ covariance @ root.T


def sample_surrogate(surrogate: Network, starts: Array, bounds: Array, rng: np.random.Generator) -> Array:
    """Differential-evolution MCMC (ter Braak, 2006) on the slightly tempered surrogate, within `bounds` (2, d).

    The chains begin at `starts` (chains, d), and their states come back as (states, chains, d).
    """
    (k, d), position = starts.shape, starts.copy()
    temperature, value, states = 1 + 1.2 / np.sqrt(d), surrogate(starts), []
    for step in range(STEPS):
        lengths = 0.05 ** rng.random((k, 1)) * 2.4 / np.sqrt(d)
        offer = position + lengths * (position[rng.permutation(k)] - position[rng.permutation(k)])
        offered, allowed = surrogate(offer), ((offer > bounds[0]) & (offer < bounds[1])).all(axis=1)
        accept = allowed & (offered + temperature * rng.standard_exponential(k) > value)
        position[accept], value[accept] = offer[accept], offered[accept]
        if step >= STEPS // 2 and step % THIN == THIN - 1:
            states.append(position.copy())
    return np.array(states)
