"""Draw from a proposal and weigh the draws."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.sampling.proposal import Proposal
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PmcSettings
from bfit.sampling.target import Target

LIKELIHOOD_CHUNK = 1504


@dataclass(frozen=True)
class Draws:
    points: Array
    log_weights: Array
    log_likelihood: Array
    log_density: Array
    origin: Integers
    """The group that drew each point."""
    group: Integers
    """The group that each point is credited to, drawn by their responsibilities."""


def chunks(n: int, d: int, settings: PmcSettings) -> list[slice]:
    """Enough chunks for several cores, none so large that it strains memory."""
    return slices(n, settings.chunk_samples or int(np.clip(-(-n // 8), 10, 800_000 // max(d, 32))))


def draw(
    target: Target, proposal: Proposal, n: int, seed: Seed, shuffled: bool = False, parameters: bool = False
) -> Draws:
    """The points are in the sampler's coordinates, or else the user's `parameters`."""
    rng = seed.generator()
    u, origin = proposal.draw(n, rng)
    terms = proposal.log_terms(u, origin)
    largest = terms.max(axis=0)
    cumulative = np.exp(terms - largest).cumsum(axis=0)
    group = (cumulative < rng.random(n) * cumulative[-1]).sum(axis=0).astype(np.int16)
    log_likelihood, log_density = np.empty((2, n))
    for rows in slices(n, LIKELIHOOD_CHUNK):
        mapped, log_likelihood[rows], log_density[rows] = target.evaluate(u[rows])
        if parameters:
            u[rows] = mapped
    log_weights = log_density - largest - np.log(cumulative[-1])
    columns: tuple[Array, ...] = u, log_weights, log_likelihood, log_density, origin.astype(np.int16), group
    order = rng.permutation(n) if shuffled else None
    return Draws(*(column if order is None else column.take(order, axis=0) for column in columns))
