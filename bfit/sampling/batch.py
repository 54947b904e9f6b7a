"""A batch of random walks: its rounds, and the groups that its chains form."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.sampling.ascent import ascend
from bfit.sampling.chains import Chains, Walk, walk
from bfit.sampling.groups import Group
from bfit.sampling.parallel import Workers
from bfit.sampling.rules import GROUPINGS, TUNINGS
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import Target

BLOCK = 64


@dataclass(frozen=True)
class Search:
    """What stays the same throughout a search."""

    target: Target
    settings: PrerunSettings
    seed: Seed
    workers: Workers

    @property
    def round_steps(self) -> int:
        return self.settings.steps_per_round(self.target.dimension)

    @property
    def thin(self) -> int:
        return self.settings.thinning(self.target.dimension)


def blocks(chains: int, d: int) -> list[slice]:
    """Large blocks spread the fixed cost of a call, which grows with the model."""
    return slices(chains, BLOCK if chains <= 4 * BLOCK and d < 16 else 2 * BLOCK)


@dataclass
class Batch:
    """The chains that are running, and their states since the burn-in."""

    kind: str
    chains: Chains
    starts: Array
    """The share of a start from the prior that each chain stands for."""
    states: Array
    log_density: Array
    rounds: int = 0

    @classmethod
    def of(cls, kind: str, chains: Chains, starts: Array) -> "Batch":
        k, d = chains.position.shape
        return cls(kind, chains, starts, np.empty((k, 0, d)), np.empty((k, 0)))

    def keep(self, rows: Array) -> None:
        self.chains, self.starts = self.chains.take(rows), self.starts[rows]
        self.states, self.log_density = self.states[rows], self.log_density[rows]

    def run_round(self, search: Search, seed: Seed) -> Array:
        """Returns the chains that are still far below their mode."""
        self.rounds += 1
        settings, steps, tuning = search.settings, search.round_steps, TUNINGS[search.settings.scale_rule]
        gain = tuning.gain(self.rounds)
        tasks = [
            (search.target, self.chains.take(rows), steps, search.thin, gain, seed.child(rows.start))
            for rows in blocks(*self.chains.position.shape)
        ]
        walked = Walk.join(search.workers.map(walk, tasks))
        # Only the first batch starts without a proposal worth keeping.
        self.chains = tuning.learn(walked, self.rounds + (self.kind != "first"), settings.neighbours)
        kept = ceil(self.rounds * (steps // search.thin) * (1 - settings.burn_in))
        self.states = np.concatenate([self.states, walked.states], axis=1)[:, -kept:]
        self.log_density = np.concatenate([self.log_density, walked.log_density], axis=1)[:, -kept:]
        rise = walked.log_density[:, -1] - walked.log_density[:, walked.log_density.shape[1] // 2]
        return np.flatnonzero(rise > 4 * np.sqrt(search.target.dimension) + 2)

    def lift(self, low: Array, iterations: int, search: Search) -> int:
        """Carry these chains up to their modes. Returns the evaluations."""
        parts = [self.chains.take(low[rows]) for rows in blocks(len(low), search.target.dimension)]
        ends = search.workers.map(
            ascend, [(search.target, c.position, c.log_density, iterations) for c in parts]
        )
        self.chains = self.chains.replaced(low, Chains.join([end.chains() for end in ends]))
        return sum(end.evaluations for end in ends)

    def whereabouts(self, search: Search) -> tuple[Array, Array]:
        """The mean position and ln P of each chain in the last quarter of a round."""
        recent = max(1, search.round_steps // search.thin // 4)
        return self.states[:, -recent:].mean(axis=1), self.log_density[:, -recent:].mean(axis=1)

    def groups(self, search: Search) -> tuple[list[Group], list[Integers]]:
        """And the chains of each."""
        labels = GROUPINGS[search.settings.grouping](
            self.states, self.log_density, search.settings.r_critical
        )
        members: list[Integers] = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        groups = [
            Group.of(self.states[m], self.log_density[m], search.thin, self.starts[m].sum()) for m in members
        ]
        return groups, members
