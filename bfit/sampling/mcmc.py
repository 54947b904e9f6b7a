"""The main run of thesis Algorithm 2: chains with fixed proposals, and jumps that let them change modes."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.runtime.workers import Workers
from bfit.sampling.chains import metropolis, optimal_scale
from bfit.sampling.context import Seed
from bfit.sampling.groups import Group
from bfit.sampling.proposal.density import Proposal, draw
from bfit.sampling.settings import McmcSettings
from bfit.sampling.target import Target

CYCLE = 20
"""The steps between stored states: first the local ones, then the jumps."""
CYCLES_PER_ROUND = 50
BLOCK = 32


@dataclass(frozen=True)
class Moves:
    """The fixed proposals of the main run: local steps, and jumps between modes or from the adapted `proposal`."""

    target: Target
    settings: McmcSettings
    centres: Array
    roots: Array
    """For each group, the Cholesky factor (d, d) of its local steps. `centres` has its mean."""
    proposal: Proposal | None

    @classmethod
    def of(
        cls, target: Target, settings: McmcSettings, groups: list[Group], proposal: Proposal | None
    ) -> "Moves":
        """Return the moves for these groups. `proposal` is needed for global jumps only."""
        scale = np.sqrt(optimal_scale(target.dimension))
        roots = np.linalg.cholesky([group.covariance for group in groups]) * scale
        return cls(target, settings, np.array([group.mean for group in groups]), roots, proposal)

    @property
    def jumps(self) -> int:
        """How many steps of a cycle are jumps."""
        if self.settings.moves == "local" or (self.settings.moves == "long" and len(self.centres) == 1):
            return 0
        return min(max(round(self.settings.jump_fraction * CYCLE), 1), CYCLE - 1)

    def local(self, home: Integers, rng: np.random.Generator) -> Array:
        """Draw one cycle's local steps (chains, steps, d), for chains that began in the groups `home`.

        A chain that may change modes takes any group's shape at random, which keeps the proposal symmetric.
        """
        shapes = rng.integers(len(self.roots), size=len(home)) if self.jumps else home
        normal = rng.standard_normal((len(home), CYCLE - self.jumps, self.target.dimension))
        return normal @ self.roots[shapes].transpose(0, 2, 1)

    def long(self, chains: int, rng: np.random.Generator) -> Array:
        """Draw one cycle's jumps (chains, jumps, d) by the vector between two modes (thesis eq. D.8).

        The pair of modes is drawn blindly, so that no chain needs to know where it is.
        """
        start = rng.integers(len(self.centres), size=(chains, self.jumps))
        end = (start + rng.integers(1, len(self.centres), size=start.shape)) % len(self.centres)
        return self.centres[end] - self.centres[start]


def _global_jumps(
    proposal: Proposal,
    position: Array,
    log_density: Array,
    offers: tuple[Array, ...],
    rng: np.random.Generator,
) -> int:
    """Independence steps (thesis section 4.5), in place: the Hastings ratio is the ratio of weights."""
    log_weight = log_density - proposal.log_density(position)
    accepted = 0
    for point, offered_weight, offered_density in zip(*offers, strict=True):
        accept = offered_weight + rng.standard_exponential(len(position)) > log_weight
        position[accept] = point[accept]
        log_weight[accept] = offered_weight[accept]
        log_density[accept] = offered_density[accept]
        accepted += int(accept.sum())
    return accepted


def _run(moves: Moves, start: Array, home: Integers, cycles: int, seed: Seed) -> tuple[Array, Array]:
    """The state after each cycle, and how many local steps and jumps were accepted."""
    rng, (k, d), target = seed.generator(), start.shape, moves.target
    position, log_density = start.copy(), target.log_density(start)
    states, accepted = np.empty((k, cycles, d)), np.zeros(2)

    def symmetric_steps(jumps: Array) -> int:
        return sum(map(np.sum, metropolis(target, position, log_density, jumps, rng)))

    if moves.settings.moves == "global":
        assert moves.proposal
        shape = cycles, moves.jumps, k
        draws = draw(target, moves.proposal, int(np.prod(shape)), seed.child("jumps"), shuffled=True)
        columns = draws.points, draws.log_weights, draws.log_density
        offers = [column.reshape(*shape, *column.shape[1:]) for column in columns]
    for cycle in range(cycles):
        accepted[0] += symmetric_steps(moves.local(home, rng))
        if moves.proposal and moves.settings.moves == "global":
            offered = tuple(column[cycle] for column in offers)
            accepted[1] += _global_jumps(moves.proposal, position, log_density, offered, rng)
        elif moves.jumps:
            accepted[1] += symmetric_steps(moves.long(k, rng))
        states[:, cycle] = position
    return states, accepted


@dataclass
class MainRun:
    """The state of the main run's chains. Call `advance` until `finished`."""

    position: Array
    home: Integers
    rounds: list[Array]
    accepted: Array
    cycles: int = 0
    finished: bool = False

    @classmethod
    def of(cls, groups: list[Group], chains: int) -> "MainRun":
        """Start so many `chains`, equally many in each group, so that R notices if they stay where they are."""
        home, turn = np.arange(chains) % len(groups), np.arange(chains) // len(groups)
        ends = [groups[g].states[k % len(groups[g].states), -1] for g, k in zip(home, turn, strict=True)]
        return cls(np.array(ends), home, [], np.zeros(2))

    def advance(self, moves: Moves, seed: Seed, workers: Workers) -> None:
        """Run one round of cycles, and append its states (chains, cycles, d) to `rounds`."""
        total = ceil(moves.settings.steps / CYCLE)
        cycles = min(CYCLES_PER_ROUND, total - self.cycles)
        tasks = [
            (moves, self.position[rows], self.home[rows], cycles, seed.child(self.cycles, rows.start))
            for rows in slices(len(self.position), BLOCK)
        ]
        states, accepted = zip(*workers.map(_run, tasks), strict=True)
        self.rounds.append(np.concatenate(states))
        self.position, self.accepted = self.rounds[-1][:, -1], self.accepted + np.sum(accepted, axis=0)
        self.cycles += cycles
        self.finished = self.cycles >= total
