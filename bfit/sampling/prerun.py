"""Find the modes: batch after batch of chains, until a batch finds nothing new.

The first batch walks until its chains have settled into groups. Later batches are scouts, which climb
first, and stop as soon as they are inside a known group. A group with too few chains to learn its shape
is run again, as a batch of clones.
"""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from bfit.arrays import Array, Integers, c_ordered, slices
from bfit.errors import InputError
from bfit.sampling.ascent import ascend, evaluations_per_iteration
from bfit.sampling.chains import Chains, Walk, learn_covariance, stepped_scale, walk
from bfit.sampling.groups import (
    MAJOR,
    NEGLIGIBLE,
    Group,
    join_first_fit,
    link_pairs,
    relative_log_masses,
    without_hoppers,
    worth_keeping,
)
from bfit.sampling.parallel import Workers
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.starts import beside_modes, from_prior
from bfit.sampling.target import Target

BLOCK = 64
MIN_ROUNDS = 6
PATIENCE = 16
"""After this many rounds we stop waiting for lone chains to join a group."""
RESTARTS = 20
SCOUT_BATCH = 1024
ENOUGH_STARTS = 5
MAX_SCOUT_FACTOR = 8
SCOUT_ALLOWANCE = 1000
"""Evaluations for each scout asked for. Where climbing is cheaper, the rest goes into more scouts."""
MAX_GROUPS = 256


@dataclass(frozen=True)
class Search:
    """What stays the same throughout a prerun."""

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

    def blocks(self, chains: int) -> list[slice]:
        """Large blocks spread the cost of a call; small ones keep many cores busy with a slow likelihood."""
        if self.settings.max_evaluations:
            return slices(chains, max(2, chains // 16))
        return slices(chains, BLOCK if chains <= 4 * BLOCK else 2 * BLOCK)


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


def _scout(
    target: Target, groups: list[Group], count: int, iterations: int, limit: int | None, seed: Seed
) -> tuple[Chains, Array, Array, int]:
    """The scouts that may have found something, their starts, the other starts, and the evaluations.

    The other starts are counted by group, and last come those that ended on a negligible summit.
    """
    centres = np.array(
        [g.mean for g, mass in zip(groups, relative_log_masses(groups), strict=True) if mass > MAJOR]
    )
    drawn, drawing = from_prior(target, count, seed.child("prior"), limit)
    placed, placing = beside_modes(target, centres, (count + 1) // 2, seed.child("guided"))
    chains, starts = Chains.join([drawn, placed]), np.r_[np.ones(len(drawn)), np.zeros(len(placed))]
    if not (iterations and len(chains)):
        return chains, starts, np.zeros(len(groups) + 1), drawing + placing
    ends = ascend(target, chains.position, chains.log_density, iterations)
    home = _homes(groups, ends.position, ends.log_density, summit=True)
    strays = (home < 0) & (ends.log_mass() > max(group.log_mass for group in groups) + NEGLIGIBLE)
    arrivals = np.bincount(home[~strays] % (len(groups) + 1), starts[~strays], len(groups) + 1)
    return ends.chains(strays), starts[strays], arrivals, drawing + placing + ends.evaluations


def _homes(groups: list[Group], points: Array, log_density: Array, summit: bool = False) -> Integers:
    """The first group that contains each point, or −1."""
    home = np.full(len(points), -1)
    for index, group in reversed(list(enumerate(groups))):
        home[group.contains(points, log_density, summit)] = index
    return home


def _whereabouts(batch: Batch, search: Search) -> tuple[Array, Array]:
    """The mean position and ln P of each chain in the last quarter of a round."""
    recent = max(1, search.round_steps // search.thin // 4)
    return batch.states[:, -recent:].mean(axis=1), batch.log_density[:, -recent:].mean(axis=1)


def _groups(batch: Batch, search: Search) -> tuple[list[Group], list[Integers]]:
    if search.settings.grouping == "thesis":
        labels = join_first_fit(batch.states, search.settings.r_critical)
    else:
        labels = link_pairs(batch.states, batch.log_density, search.settings.r_critical)
    members: list[Integers] = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    return [
        Group.of(batch.states[m], batch.log_density[m], search.thin, batch.starts[m].sum()) for m in members
    ], members


@dataclass
class Prerun:
    """The state of the search. Call `advance` until `finished`."""

    batch: Batch | None = None
    groups: list[Group] = field(default_factory=list)
    starts: int = 0
    scouts: int = 0
    scout_evaluations: int = 0
    rounds: int = 0
    evaluations: int = 0
    found_major: bool = False
    finished: bool = False
    unsettled: int = 0
    """How many chains were still climbing when we had to stop."""

    @property
    def kept(self) -> list[Group]:
        """The groups that may matter, heaviest first."""
        groups = [group for group, keep in zip(self.groups, worth_keeping(self.groups), strict=True) if keep]
        return sorted(groups, key=lambda group: -group.log_mass)

    def advance(self, search: Search) -> None:
        """Start a batch, or run one round of it."""
        self.rounds += 1
        seed = search.seed.child(self.rounds)
        if self.batch is None:
            self.batch = self._start_scouts(search, seed) if self.groups else self._start_first(search, seed)
        else:
            self._run_round(self.batch, search, seed)
            self._retire_known(self.batch, search)
        batch = self.batch
        if len(batch.chains) == 0:
            self.batch = None
        elif batch.rounds and (self._is_last_round(batch, search) or self._is_checkpoint(batch, search)):
            self._regroup(batch, search)
        self.finished = self.batch is None and not self._needs_scouts(search)
        if self.finished:
            self.groups = [without_hoppers(group, self.groups) for group in self.groups]
        self.batch, self.groups = c_ordered((self.batch, self.groups))

    def _start_first(self, search: Search, seed: Seed) -> Batch:
        count = search.settings.chains
        chains, evaluations = from_prior(search.target, count, seed, search.settings.max_evaluations)
        self.evaluations += evaluations
        if len(chains) == 0:
            raise InputError(
                f"the likelihood is zero at all of {evaluations:,} draws from the prior; "
                "narrow the priors to where it is not"
            )
        self.starts = len(chains)
        return Batch.of(
            "first", chains.take(np.arange(count) % len(chains)), np.full(count, len(chains) / count)
        )

    def _start_scouts(self, search: Search, seed: Seed) -> Batch:
        count = min(search.settings.scouts, SCOUT_BATCH)
        iterations = self._ascent_iterations(count + count // 2, search)
        limit = search.settings.max_evaluations and search.settings.max_evaluations // len(
            search.blocks(count)
        )
        outlines = [group.outline() for group in self.groups]
        sizes = [(block.stop - block.start, seed.child(block.start)) for block in search.blocks(count)]
        tasks = [(search.target, outlines, size, iterations, limit, block_seed) for size, block_seed in sizes]
        strays, starts, arrivals, evaluations = zip(*search.workers.map(_scout, tasks), strict=True)
        self._credit(np.sum(arrivals, axis=0)[:-1])
        self.starts += round(np.sum(arrivals) + np.concatenate(starts).sum())
        self.scouts, self.found_major = self.scouts + count, False
        self.scout_evaluations += sum(evaluations)
        self.evaluations += sum(evaluations)
        return Batch.of("scouts", Chains.join(list(strays)), np.concatenate(starts))

    def _credit(self, arrivals: Array) -> None:
        self.groups = [
            replace(g, starts=g.starts + n) if n else g for g, n in zip(self.groups, arrivals, strict=True)
        ]

    def _ascent_iterations(self, chains: int, search: Search) -> int:
        d, limit = search.target.dimension, search.settings.max_evaluations
        affordable = (
            (limit - self.evaluations) // (2 * chains * evaluations_per_iteration(d)) - 1 if limit else np.inf
        )
        return int(max(0, min(10 * d + 50, affordable))) if search.settings.ascent else 0

    def _run_round(self, batch: Batch, search: Search, seed: Seed) -> None:
        batch.rounds += 1
        settings, steps = search.settings, search.round_steps
        gain = 2 / np.sqrt(batch.rounds) if settings.scale_rule == "continuous" else 0.0
        tasks = [
            (search.target, batch.chains.take(rows), steps, search.thin, gain, seed.child(rows.start))
            for rows in search.blocks(len(batch.chains))
        ]
        walked = Walk.join(search.workers.map(walk, tasks))
        self.evaluations += len(batch.chains) * steps
        # Only the first batch starts without a proposal worth keeping.
        age, stepped = batch.rounds + (batch.kind != "first"), settings.scale_rule == "thesis"
        batch.chains = learn_covariance(walked, age, settings.neighbours, rescale=age == 1 or not stepped)
        if stepped and age > 1:
            batch.chains = replace(batch.chains, scale=stepped_scale(batch.chains.scale, walked.acceptance))
        kept = ceil(batch.rounds * (steps // search.thin) * (1 - settings.burn_in))
        batch.states = np.concatenate([batch.states, walked.states], axis=1)[:, -kept:]
        batch.log_density = np.concatenate([batch.log_density, walked.log_density], axis=1)[:, -kept:]
        self._lift(batch, walked, search)

    def _lift(self, batch: Batch, walked: Walk, search: Search) -> None:
        """Carry the chains that are still far below their mode up to it."""
        d, middle = search.target.dimension, walked.log_density.shape[1] // 2
        rise = walked.log_density[:, -1] - walked.log_density[:, middle]
        low = np.flatnonzero(rise > 4 * np.sqrt(d) + 2)
        if len(low) and (iterations := self._ascent_iterations(len(low), search)):
            parts = [batch.chains.take(low[rows]) for rows in search.blocks(len(low))]
            ends = search.workers.map(
                ascend, [(search.target, c.position, c.log_density, iterations) for c in parts]
            )
            self.evaluations += sum(end.evaluations for end in ends)
            batch.chains = batch.chains.replaced(low, Chains.join([end.chains() for end in ends]))

    def _retire_known(self, batch: Batch, search: Search) -> None:
        """Stop the chains that spent the end of this round inside a known group."""
        home = _homes(self.groups, *_whereabouts(batch, search))
        self._credit(np.bincount(home + 1, batch.starts, len(self.groups) + 1)[1:])
        batch.keep(home < 0)

    @staticmethod
    def _is_checkpoint(batch: Batch, search: Search) -> bool:
        return batch.rounds >= MIN_ROUNDS and batch.rounds % 2 == 0 and not search.settings.steps

    def _is_last_round(self, batch: Batch, search: Search) -> bool:
        settings = search.settings
        rounds = ceil(settings.steps / search.round_steps) if settings.steps else settings.max_rounds
        return batch.rounds >= rounds or not self._affords(len(batch.chains), search)

    def _affords(self, chain_rounds: int, search: Search) -> bool:
        limit = search.settings.max_evaluations
        return limit is None or self.evaluations + chain_rounds * search.round_steps <= limit

    def _regroup(self, batch: Batch, search: Search) -> None:
        """End the batch if its chains have settled."""
        groups, members = _groups(batch, search)
        matters = worth_keeping(groups + self.groups)[: len(groups)]
        climbing, sizes = (
            np.array([group.climbing for group in groups]),
            np.array([len(rows) for rows in members]),
        )
        patient, last = batch.rounds < PATIENCE, self._is_last_round(batch, search)
        # Many lone chains in heavy places mean that they have yet to mix.
        mixing = batch.kind != "scouts" and patient and sizes[matters & (sizes < 3)].sum() > sizes.sum() / 16
        if last or not (mixing or climbing[matters | patient].any()):
            late = np.flatnonzero(climbing & matters)
            settled = self.groups + [group for group in groups if not group.climbing]
            self.unsettled += sum(self._strays(batch.chains.take(members[k]), settled, search) for k in late)
            may_clone = matters & (batch.kind != "clones" and not last and not self.unsettled)
            self._end_batch(batch, groups, members, may_clone, search)

    def _strays(self, chains: Chains, settled: list[Group], search: Search) -> int:
        """How many of these climbers are not just crawling along a valley to a mode that is known."""
        position, height = chains.position, chains.log_density
        # An ascent stops where it gains little, which in a narrow valley is long before the summit.
        for _ in range(RESTARTS):
            if not (settled and len(height) and (iterations := self._ascent_iterations(len(height), search))):
                break
            ends = ascend(search.target, position, height, iterations)
            self.evaluations += ends.evaluations
            away = _homes(settled, ends.position, ends.log_density, summit=True) < 0
            position, height = ends.position[away], ends.log_density[away]
        return len(height)

    def _end_batch(
        self, batch: Batch, groups: list[Group], members: list[Integers], may_clone: Array, search: Search
    ) -> None:
        """Record its groups, largest first, and start clones of those that have too few chains."""
        size, (position, height) = search.settings.min_chains, _whereabouts(batch, search)
        clones: list[Integers] = []
        starts, known = [], len(self.groups)
        for index in np.argsort([-len(rows) for rows in members], kind="stable"):
            rows, group = members[index], groups[index]
            thin = len(rows) < size
            # A thin group is often a chain that has joined a large one only lately.
            if thin and np.median(home := _homes(self.groups, position[rows], height[rows])) >= 0:
                self._credit(np.bincount([home.max()], [group.starts], len(self.groups)))
            elif thin and may_clone[index] and self._affords((len(clones) + 1) * size * MIN_ROUNDS, search):
                clones.append(np.resize(rows, size))
                starts.append(np.full(size, group.starts / size))
            else:
                self.groups.append(group)
        if self.scouts:
            self.found_major |= bool((relative_log_masses(self.groups)[known:] > MAJOR).any())
        self.batch = None
        if clones:
            self.batch = Batch.of("clones", batch.chains.take(np.concatenate(clones)), np.concatenate(starts))

    def _needs_scouts(self, search: Search) -> bool:
        wanted = search.settings.scouts
        if (
            self.unsettled
            or search.settings.single_mode
            or len(self.kept) > MAX_GROUPS
            or not self._affords(4 * min(wanted, SCOUT_BATCH), search)
        ):
            return False
        masses = relative_log_masses(self.groups)
        rare = any(
            group.starts < ENOUGH_STARTS and mass > MAJOR
            for group, mass in zip(self.groups, masses, strict=True)
        )
        cheap = self.scout_evaluations < SCOUT_ALLOWANCE * wanted and not search.settings.max_evaluations
        return self.scouts < wanted * (MAX_SCOUT_FACTOR if rare or self.found_major or cheap else 1)
