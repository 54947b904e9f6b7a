"""Adaptive random-walk Metropolis chains (thesis section 3.1.1), and the points at which they start."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bfit.arrays import Array, RowWise, slices
from bfit.sampling.context import Seed
from bfit.sampling.target import Target

SEGMENT = 25
"""The proposal's scale is retuned after this many steps."""


def optimal_scale(d: int) -> float:
    """Return the best factor on a Gaussian's covariance for steps in d dimensions (Roberts, Gelman, Gilks, 1997)."""
    return 2.38**2 / d


@dataclass(frozen=True)
class Chains(RowWise):
    """The current state of Markov chains, with a row for each. A chain proposes N(position, scale × covariance)."""

    position: Array
    log_density: Array
    covariance: Array
    scale: Array

    def __len__(self) -> int:
        return len(self.position)


@dataclass(frozen=True)
class Walk:
    """A stretch of some chains: their `end`, the states kept, ln P (chains, states) and each acceptance rate."""

    end: Chains
    states: Array
    """An array (chains, states, d)."""
    log_density: Array
    acceptance: Array

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Return one walk with the chains of all parts."""
        arrays = (np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)[1:])
        return cls(Chains.join([part.end for part in parts]), *arrays)


def metropolis(
    target: Target, position: Array, log_density: Array, jumps: Array, rng: np.random.Generator
) -> Iterator[Array]:
    """Take Metropolis steps by symmetric `jumps` (chains, steps, d), and yield after each which chains moved.

    `position` (chains, d) and its `log_density` (chains,) are updated in place.
    """
    for jump, allowed_drop in zip(
        jumps.transpose(1, 0, 2), rng.standard_exponential(jumps.shape[1::-1]), strict=True
    ):
        proposed = position + jump
        value = target.log_density(proposed)
        accept = value + allowed_drop > log_density
        np.copyto(position, proposed, where=accept[:, None])
        np.copyto(log_density, value, where=accept)
        yield accept


def walk(target: Target, chains: Chains, steps: int, thin: int, gain: float, seed: Seed) -> Walk:
    """Run the chains for `steps` steps, and return every `thin`-th state.

    A `gain` steers the acceptance towards 25 %.
    """
    rng, (k, d) = seed.generator(), chains.position.shape
    position, log_density, scale = chains.position.copy(), chains.log_density.copy(), chains.scale.copy()
    roots = np.linalg.cholesky(chains.covariance).transpose(0, 2, 1)
    states, values = np.empty((k, steps // thin, d)), np.empty((k, steps // thin))
    accepted = np.empty((steps, k), dtype=bool)
    for segment in slices(steps, SEGMENT):
        jumps = rng.standard_normal((k, segment.stop - segment.start, d)) @ roots
        jumps *= np.sqrt(scale)[:, None, None]
        for step, accept in enumerate(metropolis(target, position, log_density, jumps, rng), segment.start):
            accepted[step] = accept
            if (step + 1) % thin == 0:
                states[:, step // thin], values[:, step // thin] = position, log_density
        rate = accepted[segment].mean(axis=0)
        # A chain that did not move at all may be off by orders of magnitude.
        scale *= np.exp(gain * np.where(rate > 0, rate - 0.25, -0.75))
    end = Chains(position, log_density, chains.covariance, scale)
    return Walk(end, states, values, accepted.mean(axis=0))


def learn_covariance(walked: Walk, round_number: int, neighbours: int, rescale: bool) -> Chains:
    """Return the chains with their proposals adapted to the states `walked` (thesis eq. 3.23).

    Each pools the covariances of its nearest `neighbours`. With `rescale`, a tiny scale moves into the matrix.
    """
    chains, (k, n, d) = walked.end, walked.states.shape
    mean = walked.states.mean(axis=1)
    centred = walked.states - mean[:, None]
    sample = centred.transpose(0, 2, 1) @ centred / (n - 1)
    if min(neighbours, k) > 1:
        scaled = mean / np.sqrt(np.median(centred.var(axis=1), axis=0) + 1e-300)
        scaled -= scaled.mean(axis=0)
        distance = np.einsum("kd,kd->k", scaled, scaled) - 2 * scaled @ scaled.T
        nearest = np.argsort(distance, axis=1, kind="stable")[:, :neighbours]
        weights = np.zeros((k, k))
        np.put_along_axis(weights, nearest, 0.75 / nearest.shape[1], axis=1)
        sample = 0.25 * sample + (weights @ sample.reshape(k, -1)).reshape(k, d, d)
    # A tiny scale means that the old matrix is too wide somewhere: it enters at the size that worked.
    scale = np.maximum(chains.scale, rescale * optimal_scale(d) / 3)
    old = (chains.scale / scale)[:, None, None] * chains.covariance
    weight = min(0.9, round_number**-0.5)
    covariance = (1 - weight) * old + weight * sample
    # A chain that is trapped on a spike has no spread at all.
    covariance += 1e-32 * (1 + chains.position[:, None] ** 2) * np.eye(d)
    return Chains(chains.position, chains.log_density, regular(covariance), scale)


def regular(covariance: Array) -> Array:
    """Return the covariances (..., d, d) with their diagonals lifted above rounding, so that Cholesky factors exist."""
    return covariance * (1 + 1e-13 * np.eye(covariance.shape[-1]))


MAX_ATTEMPTS = 2000
"""The draws from the prior for each start, where the likelihood is mostly zero."""


def chains_at(positions: Array, log_density: Array) -> Chains:
    """Return new chains at `positions` (chains, d), where ln P is `log_density` (chains,)."""
    k, d = positions.shape
    # Small first steps keep a chain in the basin in which it started.
    return Chains(positions, log_density, np.tile(np.eye(d), (k, 1, 1)), np.full(k, 0.1 / d))


def from_prior(target: Target, count: int, seed: Seed, budget: int | None = None) -> tuple[Array, Array]:
    """Return up to `count` draws (n, d) from the prior at which P is not zero, and ln P (n,) there.

    It spends at most about a tenth of a `budget`.
    """
    rng, evaluations = seed.generator(), 0
    positions, values = np.empty((0, target.dimension)), np.empty(0)
    while len(values) < count and evaluations < min(MAX_ATTEMPTS * count, (budget or np.inf) / 10):
        draws = target.draw_from_prior(count, rng)
        log_density = target.log_density(draws)
        possible = log_density > -np.inf
        positions, values = np.vstack([positions, draws[possible]]), np.append(values, log_density[possible])
        evaluations += count
    return positions[:count], values[:count]
