"""The final sample: fresh draws, summed chunk by chunk so that its size does not matter."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.groups import components
from bfit.sampling.importance import Draws, chunks, draw
from bfit.sampling.parallel import Workers
from bfit.sampling.proposal import Proposal
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PmcSettings
from bfit.sampling.target import Target

OVERLAP = 0.02
"""Two groups are one mode if they exchange this share of the lighter one's mass."""


@dataclass(frozen=True)
class Sums:
    """Sums over draws, of weights w in units of exp(log_unit)."""

    count: int
    log_unit: float
    exchange: Array
    """Σw by the rival (row) and the group (column) of the draws."""
    moments: Array
    """Σwθ of each group."""
    squares: Array
    """Σw² of each group."""
    entropy: float
    """Σ w ln w, with the logarithm in absolute units."""

    @classmethod
    def of(cls, draws: Draws, groups: int) -> "Sums":
        log_weights = np.maximum(draws.log_weights, -1e300)
        log_unit = float(log_weights.max())
        weights = np.exp(draws.log_weights - log_unit)
        exchange = np.bincount(draws.rival.astype(int) * groups + draws.group, weights, groups**2)
        moments = np.where(draws.group == np.arange(groups)[:, None], weights, 0) @ draws.points
        return cls(
            len(weights),
            log_unit,
            exchange.reshape(groups, -1),
            moments,
            np.bincount(draws.group, weights**2, groups),
            float(weights @ log_weights),
        )

    def __add__(self, other: "Sums") -> "Sums":
        log_unit = max(self.log_unit, other.log_unit)
        a, b = np.exp(self.log_unit - log_unit), np.exp(other.log_unit - log_unit)
        return Sums(
            self.count + other.count,
            log_unit,
            a * self.exchange + b * other.exchange,
            a * self.moments + b * other.moments,
            a**2 * self.squares + b**2 * other.squares,
            a * self.entropy + b * other.entropy,
        )

    @property
    def log_evidence(self) -> float:
        return float(self.log_unit + np.log(self.exchange.sum() / self.count))

    @property
    def ess(self) -> float:
        return float(self.exchange.sum() ** 2 / self.squares.sum())

    @property
    def log_evidence_error(self) -> float:
        return float(np.sqrt(max(1 / self.ess - 1 / self.count, 0)))

    @property
    def perplexity(self) -> float:
        return float(np.exp(self.log_evidence - self.entropy / self.exchange.sum()))

    def modes(self) -> tuple[Integers, Array, Array, Array]:
        """Each group's mode, and of the modes with any weight, heaviest first: masses, means, errors of log Z.

        Chains that had not mixed may still have sampled one and the same mode.
        """
        masses = self.exchange.sum(axis=0)
        labels = components(self.exchange + self.exchange.T > OVERLAP * np.minimum.outer(masses, masses))
        rank = np.argsort(np.argsort(-np.bincount(labels, masses), kind="stable"))[labels]
        members = (rank == np.arange(rank.max() + 1)[:, None]).astype(float)
        members = members[members @ masses > 1e-100 * masses.sum()]
        sums = members @ masses
        errors = np.sqrt(np.maximum(members @ self.squares / sums / sums - 1 / self.count, 0))
        return rank, sums / masses.sum(), members @ self.moments / sums[:, None], errors


def _chunk(target: Target, proposal: Proposal, n: int, seed: Seed) -> tuple[Draws, Array, Sums]:
    # A draw outside the prior is stored on its edge, with no weight.
    draws = draw(target, proposal, n, seed, shuffled=True, parameters=True)
    return draws, target.log_prior(draws.points), Sums.of(draws, len(proposal.groups))


def final_sample(
    target: Target, proposal: Proposal, settings: PmcSettings, done: int, seed: Seed, workers: Workers
) -> Iterator[tuple[Draws, Array, Sums]]:
    """The chunks after the first `done` draws, in the user's parameters, each with its ln prior and its sums."""
    parts = (c for c in chunks(settings.final_samples, target.dimension, settings) if c.start >= done)
    return workers.stream(_chunk, ((target, proposal, c.stop - c.start, seed.child(c.start)) for c in parts))
