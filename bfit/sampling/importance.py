"""Draw from a proposal and weigh the draws."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.parallel import Seed, slices
from bfit.sampling.proposal import Proposal
from bfit.sampling.target import Target

LIKELIHOOD_CHUNK = 1000


@dataclass(frozen=True)
class Draws:
    points: Array
    log_weights: Array
    log_likelihood: Array
    origin: Integers
    """The group that drew each point."""
    group: Integers
    """The group that each point is credited to, drawn by their responsibilities."""


def chunk_size(n: int, d: int) -> int:
    """Enough chunks for many cores, none so large that it strains memory."""
    return int(np.clip(-(-n // 8), 10, 800_000 // max(d, 32)))


def draw(target: Target, proposal: Proposal, n: int, seed: Seed, as_parameters: bool = False) -> Draws:
    """The points are in the sampler's coordinates or, shuffled, in the user's."""
    rng = seed.generator()
    u, origin = proposal.draw(n, rng)
    terms = proposal.log_terms(u, origin)
    largest = terms.max(axis=0)
    cumulative = np.exp(terms - largest).cumsum(axis=0)
    group = (cumulative < rng.random(n) * cumulative[-1]).sum(axis=0)
    log_likelihood, log_density = np.empty((2, n))
    for rows in slices(n, LIKELIHOOD_CHUNK):
        parameters, log_likelihood[rows], log_density[rows] = target.evaluate(u[rows])
        if as_parameters:
            u[rows] = parameters
    log_weights = log_density - largest - np.log(cumulative[-1])
    order = rng.permutation(n) if as_parameters else slice(None)
    return Draws(
        u[order],
        log_weights[order],
        log_likelihood[order],
        origin[order].astype(np.int16),
        group[order].astype(np.int16),
    )
