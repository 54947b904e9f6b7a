"""Find the modes by random walks from the prior: batch after batch of chains, until one finds nothing new.

The first batch walks until its chains have settled into groups. Later batches begin at the ends of a multistart
optimisation, and stop as soon as they are inside a known group. A group with too few chains to learn its shape
is run again, as a batch of clones.
"""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from bfit.arrays import Array, Integers, c_ordered, slices
from bfit.errors import InputError
from bfit.runtime.workers import Workers
from bfit.sampling.chains import Chains, Walk, chains_at, from_prior, walk
from bfit.sampling.context import Seed
from bfit.sampling.groups import (
    MAJOR,
    NEGLIGIBLE,
    Group,
    containing_group,
    heaviest_first,
    relative_log_masses,
    without_hoppers,
    worth_keeping,
)
from bfit.sampling.modes.bfgs import evaluations_per_iteration, local_maximise
from bfit.sampling.modes.multistart import BATCH, Multistart, MultistartBatch
from bfit.sampling.rules import GROUPINGS, TUNINGS
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import Target

BLOCK = 64


@dataclass(frozen=True)
class WalkProblem:
    """The target, settings, seed and workers, which stay the same throughout a search for modes."""

    target: Target
    settings: PrerunSettings
    seed: Seed
    workers: Workers

    @property
    def round_steps(self) -> int:
        """The steps of a chain between two adaptations."""
        return self.settings.steps_per_round(self.target.dimension)

    @property
    def thin(self) -> int:
        """The steps between two states that are kept."""
        return self.settings.thinning(self.target.dimension)


def blocks(chains: int, d: int) -> list[slice]:
    """Return the rows of each task for so many chains. Large blocks spread the fixed cost of a call."""
    return slices(chains, BLOCK if chains <= 4 * BLOCK and d < 16 else 2 * BLOCK)


@dataclass
class Batch:
    """The chains that are running, and their states since the burn-in."""

    kind: str
    chains: Chains
    starts: Array
    """The fraction of a start from the prior that each chain stands for."""
    states: Array
    log_density: Array
    rounds: int = 0

    @classmethod
    def of(cls, kind: str, chains: Chains, starts: Array) -> "Batch":
        """Return a batch of these chains with no states yet. Its `kind` is "first", "multistart" or "clones"."""
        k, d = chains.position.shape
        return cls(kind, chains, starts, np.empty((k, 0, d)), np.empty((k, 0)))

    def keep(self, rows: Array) -> None:
        """Drop all chains but those in `rows`."""
        self.chains, self.starts = self.chains.take(rows), self.starts[rows]
        self.states, self.log_density = self.states[rows], self.log_density[rows]

    def run_round(self, search: WalkProblem, seed: Seed) -> Array:
        """Run and adapt the chains for one round, and return the indices of those that are still far below
        their mode.
        """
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

    def maximise(self, low: Array, iterations: int, search: WalkProblem) -> int:
        """Move the chains with the indices `low` to their local maxima by BFGS, and return the evaluations."""
        parts = [self.chains.take(low[rows]) for rows in blocks(len(low), search.target.dimension)]
        tasks = [(search.target, c.position, c.log_density, iterations) for c in parts]
        ends = search.workers.map(local_maximise, tasks)
        self.chains = self.chains.replaced(low, Chains.join([end.chains() for end in ends]))
        return sum(end.evaluations for end in ends)

    def recent_means(self, search: WalkProblem) -> tuple[Array, Array]:
        """Return each chain's mean position (chains, d) and mean ln P (chains,) in the last quarter of a round."""
        recent = max(1, search.round_steps // search.thin // 4)
        return self.states[:, -recent:].mean(axis=1), self.log_density[:, -recent:].mean(axis=1)

    def groups(self, search: WalkProblem) -> tuple[list[Group], list[Integers]]:
        """Sort the chains into groups, and return those and the indices of each one's chains."""
        grouping = GROUPINGS[search.settings.grouping]
        labels = grouping(self.states, self.log_density, search.settings.r_critical)
        members: list[Integers] = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        groups = [
            Group.of(self.states[m], self.log_density[m], search.thin, self.starts[m].sum()) for m in members
        ]
        return groups, members


MIN_ROUNDS = 6
PATIENCE = 16
"""After this many rounds we stop waiting for lone chains to join a group."""
RESTARTS = 20
MAX_GROUPS = 256


def _multistart_batch(
    task: MultistartBatch, target: Target, groups: list[Group], iterations: int
) -> tuple[Chains, Array, Array, int, int]:
    """Return chains at the ends that may be new modes, their starts, the other starts, full starts and evaluations.

    The other starts are counted by group, and last come those that ended at a negligible maximum.
    """
    result = task.run(target, groups, iterations)
    ends, starts = result.ends, result.starts
    home = containing_group(groups, ends.position, ends.log_density, as_maximum=True)
    strays = (home < 0) & (ends.log_mass() > max(group.log_mass for group in groups) + NEGLIGIBLE)
    strays |= iterations == 0
    arrivals = np.bincount(home[~strays] % (len(groups) + 1), starts[~strays], len(groups) + 1)
    chains = ends.chains(strays) if iterations else chains_at(ends.position, ends.log_density)
    return chains, starts[strays], arrivals, result.full_starts, result.evaluations


@dataclass(kw_only=True)
class ModeSearch:
    """What any search has found and spent so far."""

    groups: list[Group] = field(default_factory=list)
    starts: int = 0
    full_starts: int = 0
    multistart: Multistart = field(default_factory=Multistart)
    rounds: int = 0
    evaluations: int = 0
    finished: bool = False

    @property
    def kept(self) -> list[Group]:
        """The groups that may matter, heaviest first."""
        return heaviest_first(self.groups)

    def _count_multistart(self, starts: float, full_starts: int, evaluations: int) -> None:
        self.starts += round(starts)
        self.full_starts += full_starts
        self.multistart.evaluations += evaluations
        self.evaluations += evaluations


@dataclass
class RandomWalkSearch(ModeSearch):
    """The state of the search by random walks. Call `advance` until `finished`."""

    batch: Batch | None = None
    unsettled: int = 0
    """The number of chains whose ln P was still rising when the search had to stop."""

    @property
    def running(self) -> int:
        """The number of chains that are running."""
        return len(self.batch.chains) if self.batch else 0

    def advance(self, search: WalkProblem) -> None:
        """Start a batch, or run one round of it."""
        self.rounds += 1
        seed = search.seed.child(self.rounds)
        if self.batch is None:
            start = self._start_multistart if self.groups else self._start_first
            self.batch = start(search, seed)
        else:
            self._run_round(self.batch, search, seed)
            self._retire_known(self.batch, search)
        batch = self.batch
        if len(batch.chains) == 0:
            self.batch = None
        elif batch.rounds and (self._is_last_round(batch, search) or self._is_checkpoint(batch, search)):
            self._regroup(batch, search)
        self.finished = self.batch is None and not self._needs_more_starts(search)
        if self.finished:
            self.groups = [without_hoppers(group, self.groups) for group in self.groups]
        self.batch, self.groups = c_ordered((self.batch, self.groups))

    def _start_first(self, search: WalkProblem, seed: Seed) -> Batch:
        count = search.settings.chains
        chains, evaluations = from_prior(search.target, count, seed, search.settings.max_evaluations)
        self.evaluations += evaluations
        if len(chains) == 0:
            raise InputError(
                f"the likelihood is zero at all of {evaluations:,} draws from the prior; "
                "narrow the priors to where it is not"
            )
        self.starts = self.full_starts = len(chains)
        rows = np.arange(count) % len(chains)
        return Batch.of("first", chains.take(rows), np.full(count, len(chains) / count))

    def _start_multistart(self, search: WalkProblem, seed: Seed) -> Batch:
        batches = self.multistart.batches(search.target, self.groups, search.settings, seed)
        iterations = self._bfgs_iterations(sum(task.count for task in batches) * 3 // 2 + 1, search)
        outlines = [group.outline() for group in self.groups]
        tasks = [(task, search.target, outlines, iterations) for task in batches]
        results = search.workers.map(_multistart_batch, tasks)
        strays, starts, arrivals, full_starts, evaluations = zip(*results, strict=True)
        self._credit(np.sum(arrivals, axis=0)[:-1])
        made = np.sum(arrivals) + np.concatenate(starts).sum()
        self._count_multistart(made, sum(full_starts), sum(evaluations))
        return Batch.of("multistart", Chains.join(strays), np.concatenate(starts))

    def _credit(self, arrivals: Array) -> None:
        arrived = zip(self.groups, arrivals, strict=True)
        self.groups = [replace(g, starts=g.starts + n) if n else g for g, n in arrived]

    def _bfgs_iterations(self, chains: int, search: WalkProblem) -> int:
        d, limit = search.target.dimension, search.settings.max_evaluations
        cost = 2 * chains * evaluations_per_iteration(d)
        affordable = (limit - self.evaluations) // cost - 1 if limit else np.inf
        return int(max(0, min(10 * d + 50, affordable))) if search.settings.ascent else 0

    def _run_round(self, batch: Batch, search: WalkProblem, seed: Seed) -> None:
        low = batch.run_round(search, seed)
        self.evaluations += len(batch.chains) * search.round_steps
        if len(low) and (iterations := self._bfgs_iterations(len(low), search)):
            self.evaluations += batch.maximise(low, iterations, search)

    def _retire_known(self, batch: Batch, search: WalkProblem) -> None:
        """Stop the chains that spent the end of this round inside a known group."""
        home = containing_group(self.groups, *batch.recent_means(search))
        self._credit(np.bincount(home + 1, batch.starts, len(self.groups) + 1)[1:])
        batch.keep(home < 0)

    @staticmethod
    def _is_checkpoint(batch: Batch, search: WalkProblem) -> bool:
        return batch.rounds >= MIN_ROUNDS and batch.rounds % 2 == 0 and not search.settings.steps

    def _is_last_round(self, batch: Batch, search: WalkProblem) -> bool:
        settings = search.settings
        rounds = ceil(settings.steps / search.round_steps) if settings.steps else settings.max_rounds
        return batch.rounds >= rounds or not self._affords(len(batch.chains), search)

    def _affords(self, chain_rounds: int, search: WalkProblem) -> bool:
        limit = search.settings.max_evaluations
        return limit is None or self.evaluations + chain_rounds * search.round_steps <= limit

    def _regroup(self, batch: Batch, search: WalkProblem) -> None:
        """End the batch if its chains have settled."""
        groups, members = batch.groups(search)
        matters = worth_keeping(groups + self.groups)[: len(groups)]
        rising = np.array([group.rising for group in groups])
        sizes = np.array([len(rows) for rows in members])
        patient, last = batch.rounds < PATIENCE, self._is_last_round(batch, search)
        # Many lone chains in heavy places mean that they have yet to mix.
        lone = sizes[matters & (sizes < 3)].sum()
        mixing = batch.kind != "multistart" and patient and lone > sizes.sum() / 16
        if last or not (mixing or rising[matters | patient].any()):
            late = np.flatnonzero(rising & matters)
            settled = self.groups + [group for group in groups if not group.rising]
            self.unsettled += sum(self._strays(batch.chains.take(members[k]), settled, search) for k in late)
            may_clone = matters & (batch.kind != "clones" and not last and not self.unsettled)
            self._end_batch(batch, groups, members, may_clone, search)

    def _strays(self, chains: Chains, settled: list[Group], search: WalkProblem) -> int:
        """Return how many of these rising chains are not just crawling along a ridge to a known mode."""
        position, value = chains.position, chains.log_density
        # BFGS stops where it gains little, which on a narrow ridge is long before the maximum.
        for _ in range(RESTARTS):
            if not (settled and len(value) and (iterations := self._bfgs_iterations(len(value), search))):
                break
            ends = local_maximise(search.target, position, value, iterations)
            self.evaluations += ends.evaluations
            away = containing_group(settled, ends.position, ends.log_density, as_maximum=True) < 0
            position, value = ends.position[away], ends.log_density[away]
        return len(value)

    def _end_batch(
        self,
        batch: Batch,
        groups: list[Group],
        members: list[Integers],
        may_clone: Array,
        search: WalkProblem,
    ) -> None:
        """Record its groups, largest first, and start clones of those that have too few chains."""
        size, (position, value) = search.settings.min_chains, batch.recent_means(search)
        clones: list[Integers] = []
        starts, known = [], len(self.groups)
        for index in np.argsort([-len(rows) for rows in members], kind="stable"):
            rows, group = members[index], groups[index]
            thin = len(rows) < size
            # A thin group is often a chain that has joined a large one only lately.
            if thin and np.median(home := containing_group(self.groups, position[rows], value[rows])) >= 0:
                self._credit(np.bincount([home.max()], [group.starts], len(self.groups)))
            elif thin and may_clone[index] and self._affords((len(clones) + 1) * size * MIN_ROUNDS, search):
                clones.append(np.resize(rows, size))
                starts.append(np.full(size, group.starts / size))
            else:
                self.groups.append(group)
        if self.multistart.started:
            self.multistart.found_major |= bool((relative_log_masses(self.groups)[known:] > MAJOR).any())
        self.batch = None
        if clones:
            self.batch = Batch.of("clones", batch.chains.take(np.concatenate(clones)), np.concatenate(starts))

    def _needs_more_starts(self, search: WalkProblem) -> bool:
        cost = 4 * min(self.multistart.wanted(search.target, search.settings), BATCH)
        return (
            not self.unsettled
            and len(self.kept) <= MAX_GROUPS
            and self._affords(cost, search)
            and self.multistart.needed(search.target, self.groups, search.settings)
        )
