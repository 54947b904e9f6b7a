"""Markov moves that a mixture guides: t-pCN about one of its components (Kamatani, Bernoulli 24 (2018) 3711).

Each move leaves the guiding density q as it is, so it is accepted on the ratio of the weights P/q. Where q is
good the chains jump freely, and where it is poor they still creep.
"""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, RowWise
from bfit.sampling.context import Seed
from bfit.sampling.proposal.density import GroupDensity, Proposal, log_normal
from bfit.sampling.target import Target
from bfit.stats.normals import fill_with_normals

SHARES = np.array([0.1, 0.4, 0.3, 0.2])
"""Of the four moves: a fresh draw; fresh leading coordinates; a pCN step; a short one."""
BESIDE_FRESH, SHORTER = 0.6, 0.4
"""The factors on the pCN step in the other coordinates of the second move, and in the fourth."""
EASY = 0.2
"""Above this acceptance rate, fresh draws are the best move, and get more of the steps."""
ACCEPTANCE = 0.3
"""That of the pCN step, to which its length is tuned between rounds."""
MAX_LEAP = 300.0
"""In standard deviations of the priors."""
JUMP_EVERY = 4
"""With further modes in the proposal, every so many steps is a fresh draw from all of it."""


@dataclass(frozen=True)
class Population(RowWise):
    """States u (n, d) with their ln L and ln P (n,). Those of whole chains have the axes (chains, states) instead."""

    position: Array
    log_likelihood: Array
    log_density: Array

    @classmethod
    def at(cls, target: Target, u: Array) -> "Population":
        """Return the states at these points (n, d)."""
        return cls(u, *target.evaluate(u)[1:])

    def tempered(self, power: float) -> Array:
        """Return ln of the prior times the likelihood to this power."""
        return self.log_density - (1 - power) * np.maximum(self.log_likelihood, -1e300)

    def flat(self) -> "Population":
        """Return the states of whole chains as rows, the earliest first."""
        return Population(*(a.swapaxes(0, 1).reshape(-1, *a.shape[2:]) for a in vars(self).values()))

    def replace_where(self, accept: Array, new: "Population") -> None:
        """Take the rows of `new` where the mask is true, in place."""
        for name, column in vars(self).items():
            column[accept] = getattr(new, name)[accept]


@dataclass(frozen=True)
class Kernel:
    """The moves of the coordinates in the mask `free`, for the likelihood to this `power`.

    The first density of the `proposal` guides them. Any others stand for modes that it lacks.
    """

    proposal: Proposal
    free: Array
    power: float
    step: float
    """The length β of the pCN step."""
    fresh: float
    """How often the last round accepted a fresh draw."""

    def tuned(self, acceptance: Array) -> tuple[float, float]:
        """Return `step` and `fresh` for the next round, from the acceptance rate of each move in this one."""
        return float(min(self.step * np.exp(2 * (acceptance[2] - ACCEPTANCE)), 0.9)), float(acceptance[0])


class _Guided:
    """The chains' straightened coordinates y (d, k) under a density, its mixture's terms there, and ln q."""

    def __init__(self, density: GroupDensity, y: Array, log_jacobian: Array) -> None:
        m = density.mixture.dimension
        self.y, (self.distance2, self.terms, largest) = y, density.mixture.terms_at(y[:m])
        self.log_q = largest + np.log(self.terms.sum(axis=0)) + log_normal(y[m:]) + log_jacobian

    @classmethod
    def at(cls, density: GroupDensity, u: Array) -> "_Guided":
        assert density.bending
        return cls(density, *density.bending.forward(density.whitening.forward(u)))


def _offer(kernel: Kernel, now: _Guided, kinds: Array, rng: np.random.Generator) -> tuple[_Guided, Array]:
    """Return the proposed states of chains that make these `kinds` of move, and their u (k, free)."""
    density, step = kernel.proposal.groups[0], kernel.step
    assert density.bending
    m, y = density.mixture.dimension, fill_with_normals(np.empty(now.y.shape, np.float32), rng)
    lengths = np.array([[1, 1, step, SHORTER * step], [1, BESIDE_FRESH * step, step, SHORTER * step]])
    leading, rest = lengths.astype(np.float32)[:, kinds]
    y[:m] = density.mixture.stepped(now.y[:m], now.distance2, now.terms, leading, rng)
    y[m:] *= rest
    y[m:] += np.sqrt(1 - rest**2) * now.y[m:]
    z, log_jacobian = density.bending.inverse_with_jacobian(y)
    return _Guided(density, y, log_jacobian), density.whitening.inverse(z)


def _offered(target: Target, u: Array, chains: Population) -> Population:
    """The states `u` (k, d), with no probability where they leap so far in the prior that a theory may be undefined.

    The rule is the same for the move back, so it keeps detailed balance.
    """
    leaps = np.abs((u**2 - chains.position**2) @ ~target.linear) > MAX_LEAP**2
    new = Population.at(target, np.where(leaps[:, None], chains.position, u))
    new.log_density[leaps] = -np.inf
    return new


def _jump(target: Target, proposal: Proposal, chains: Population, rng: np.random.Generator) -> None:
    """An independence step from the whole proposal, in place."""
    u, log_q, _ = proposal.sample(len(chains.position), rng)
    order = rng.permutation(len(u))
    new, before = (
        _offered(target, u[order], chains),
        chains.log_density - proposal.log_density(chains.position),
    )
    chains.replace_where(new.log_density - log_q[order] + rng.standard_exponential(len(u)) > before, new)


def run_chains(
    target: Target, kernel: Kernel, chains: Population, states: int, thin: int, seed: Seed
) -> tuple[Population, Array]:
    """Return so many `states` of each chain, `thin` moves apart, and the acceptance rate of each kind of move."""
    rng, k, density = seed.generator(), len(chains.position), kernel.proposal.groups[0]
    shares = SHARES + np.eye(4)[0] * 10 * max(kernel.fresh - EASY, 0)
    chains, counts, kept = chains.take(np.arange(k)), np.zeros((2, len(SHARES))), []
    now, whole = _Guided.at(density, chains.position[:, kernel.free]), kernel.free.all()
    for step in range(1, states * thin + 1):
        if len(kernel.proposal.groups) > 1 and step % JUMP_EVERY == 0:
            _jump(target, kernel.proposal, chains, rng)
            now = _Guided.at(density, chains.position)
        else:
            kinds = rng.choice(len(shares), k, p=shares / shares.sum())
            offered, u = _offer(kernel, now, kinds, rng)
            if not whole:
                u, moved = chains.position.copy(), u
                u[:, kernel.free] = moved
            new = _offered(target, u, chains)
            gain = new.tempered(kernel.power) - chains.tempered(kernel.power) - offered.log_q + now.log_q
            accept = gain + rng.standard_exponential(k) > 0
            chains.replace_where(accept, new)
            for name, column in vars(now).items():
                np.copyto(column, getattr(offered, name), where=accept)
            counts += [np.bincount(kinds, weights, len(shares)) for weights in (accept, None)]
        if step % thin == 0:
            kept.append(chains.take(np.arange(k)[:, None]))
    columns = zip(*(vars(state).values() for state in kept), strict=True)
    return Population(*(np.concatenate(column, axis=1) for column in columns)), counts[0] / (counts[1] + 1e-9)
