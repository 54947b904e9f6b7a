"""Where chains start."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.chains import Chains
from bfit.sampling.seeds import Seed
from bfit.sampling.target import Target

MAX_ATTEMPTS = 2000


def chains_at(positions: Array, log_density: Array) -> Chains:
    k, d = positions.shape
    # Small first steps keep a chain in the basin in which it started.
    return Chains(positions, log_density, np.tile(np.eye(d), (k, 1, 1)), np.full(k, 0.1 / d))


def from_prior(target: Target, count: int, seed: Seed, budget: int | None = None) -> tuple[Chains, int]:
    """Up to `count` chains at draws that have non-zero probability, and the evaluations that it took."""
    rng, evaluations = seed.generator(), 0
    positions, values = np.empty((0, target.dimension)), np.empty(0)
    while len(values) < count and evaluations < min(MAX_ATTEMPTS * count, (budget or np.inf) / 10):
        draws = target.draw_from_prior(count, rng)
        log_density = target.log_density(draws)
        possible = log_density > -np.inf
        positions, values = np.vstack([positions, draws[possible]]), np.append(values, log_density[possible])
        evaluations += count
    return chains_at(positions[:count], values[:count]), evaluations


def beside_modes(target: Target, centres: Array, count: int, free: Array, seed: Seed) -> Array:
    """Points at known modes, with some of the `free` coordinates redrawn from the prior or mirrored in its middle.

    Modes often differ in a few coordinates only. In many dimensions, a narrow one that no draw from the
    prior comes near is then still found from here.
    """
    rng, k = seed.generator(), int(free.sum())
    bases = centres[rng.integers(len(centres), size=count)]
    changed = np.zeros(bases.shape, dtype=bool)
    changed[:, free] = rng.permuted(np.arange(k) < (k + 1) ** rng.random((count, 1)) // 1, axis=1)
    mirrored = rng.random((count, 1)) < 0.25
    replacements = np.where(mirrored, 2 * target.centre - bases, target.draw_from_prior(count, rng))
    return np.where(changed, replacements, bases)
