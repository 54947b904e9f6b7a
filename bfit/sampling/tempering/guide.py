"""Fit the density that guides mixture chains to the states of one island, with the other's as the test."""

from dataclasses import replace
from itertools import islice

import numpy as np

from bfit.arrays import Array
from bfit.sampling.context import Seed
from bfit.sampling.optimiser.derivatives import slopes
from bfit.sampling.proposal.density import GroupDensity
from bfit.sampling.proposal.mixture import Mixture
from bfit.sampling.proposal.transport import Whitening, fit_transport_map
from bfit.sampling.target import Target

DOF = 8.0
PROBES = 256
"""The states at which the slope of ln P shows the least Gaussian directions."""
LEADING, MAX_LEADING = 6, 12
"""The mixture models so many directions; more only where they are clearly not Gaussian. The map bends all 12."""
CLEARLY = 4.0
"""The mean square by which the slope then departs from a Gaussian's."""
MAX_SLOPE = 30.0
"""In standard deviations. A step in the likelihood would otherwise outweigh every other probe."""
EM_STEPS = 8
MIN_GAIN = 0.01
"""In the mean log density of the other island's states, for which the components are doubled."""
STATES_PER_DRAW = 3
"""About so many states of a chain are worth an independent one."""


def _whitened(frame: Whitening, own: Array, other: Array) -> Whitening:
    """Along the axes of one island's covariance, the other sets the widths, so that noise is not fitted.

    This is NERCOME (Lam, Ann. Statist. 44 (2016) 928), as a correction to the `frame` that was known before.
    """
    mean = own.mean(axis=0)
    z, test = ((u - mean) @ frame.matrix.T for u in (own, other))
    axes = np.linalg.eigh(z.T @ z)[1]
    widths = np.sqrt(np.square(test @ axes).mean(axis=0)) + 1e-6
    return Whitening(mean, (axes / widths).T @ frame.matrix)


def _power_of(target: Target, power: float) -> Target:
    if power == 1:
        return target
    return replace(target, log_likelihood=lambda x: power * target.log_likelihood(x), least_squares=None)


def _turned(target: Target, whitening: Whitening, probes: Array, free: Array) -> tuple[Whitening, int]:
    """The whitening with the least Gaussian directions first, and how many of them the mixture should model."""
    root = np.zeros((len(free), free.sum()))
    root[free] = np.linalg.inv(whitening.matrix)
    departure = slopes(target, probes, target.log_density(probes), root)[0]
    departure += whitening.forward(probes[:, free]).T
    departure /= np.maximum(np.abs(departure).max(axis=1, keepdims=True) / MAX_SLOPE, 1)
    sizes, directions = np.linalg.eigh(departure.T @ departure / len(probes))
    leading = min(len(sizes), int(np.clip((sizes > CLEARLY).sum(), LEADING, MAX_LEADING)))
    return Whitening(whitening.mean, directions.T[::-1] @ whitening.matrix), leading


def _mixture(y: Array, test: Array, most: int, rng: np.random.Generator) -> Mixture:
    """Double the components, up to `most`, until twice in a row the other island gains nothing by it."""
    (m, n), stale, record = y.shape, 0, -np.inf
    best = replace(Mixture.unit(m), dof=DOF)
    grown = best.doublings(y, np.ones(n), n / STATES_PER_DRAW, EM_STEPS, rng)
    for current in islice(grown, most.bit_length()):
        if (score := float(current.log_density(test).mean())) > record + MIN_GAIN:
            best, record, stale = current, score, 0
        elif (stale := stale + 1) > 1:
            break
    return best


def fit_guide(
    target: Target,
    power: float,
    free: Array,
    frame: Whitening,
    own: Array,
    other: Array,
    most: int,
    seed: Seed,
) -> GroupDensity:
    """Return a density of the `free` coordinates, with at most so many components, for the states `own` (n, d).

    They follow the likelihood to this `power`, as do the `other` island's. `frame` whitens them roughly.
    """
    rng, n = seed.generator(), len(own)
    probes, own, other = own[rng.choice(n, PROBES)], own[:, free], other[:, free]
    whitening, m = _turned(_power_of(target, power), _whitened(frame, own, other), probes, free)
    z, curved = whitening.forward(own), min(MAX_LEADING, free.sum())
    bending, y = fit_transport_map(z, np.full(n, 1 / n), n / STATES_PER_DRAW, curved)
    test = bending.forward(whitening.forward(other))[0]
    return GroupDensity(whitening, bending, _mixture(y[:m], test[:m], most, rng), 0.0)
