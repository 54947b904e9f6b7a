"""Surrogates of ln P in one mode, fitted to its values, and chains that explore them without any call.

The values show where a valley leads long before weighted draws have reached its ends.
"""

from math import comb

import numpy as np

from bfit.arrays import Array
from bfit.sampling.frugal.network import Network
from bfit.sampling.transform import Whitening

DEPTH = 40.0
"""Points that lie further below the top, and by d more, are left out."""
EXACT = 0.05
"""A quadratic that misses ln P by less is the posterior."""
MAX_TERMS = 2000
WALKERS = 384
STEPS = 200
THIN = 10


def trust_in(values: Array, d: int) -> Array:
    """How much a surrogate's miss counts at each of these ln P."""
    depth = values.max() - values
    return (depth < DEPTH + d) / (1 + depth / (d + 4))


def as_gaussian(whitening: Whitening, u: Array, values: Array, trust: Array) -> tuple[Array, Array] | None:
    """The mean and the covariance of the mode, if a quadratic explains all these values."""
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


def explore(surrogate: Network, starts: Array, bounds: Array, rng: np.random.Generator) -> Array:
    """States of chains on the surrogate, a little heated, as (states, walkers, d).

    Their steps are differences between other chains (ter Braak, 2006), of many lengths.
    """
    (k, d), position = starts.shape, starts.copy()
    heat, value, states = 1 + 1.2 / np.sqrt(d), surrogate(starts), []
    for step in range(STEPS):
        lengths = 0.05 ** rng.random((k, 1)) * 2.4 / np.sqrt(d)
        offer = position + lengths * (position[rng.permutation(k)] - position[rng.permutation(k)])
        offered, allowed = surrogate(offer), ((offer > bounds[0]) & (offer < bounds[1])).all(axis=1)
        accept = allowed & (offered + heat * rng.standard_exponential(k) > value)
        position[accept], value[accept] = offer[accept], offered[accept]
        if step >= STEPS // 2 and step % THIN == THIN - 1:
            states.append(position.copy())
    return np.array(states)
