"""Find the modes: batch after batch of chains, until a batch finds nothing new.

The first batch runs until its chains have settled into groups. Later batches are scouts, each of which
stops as soon as it enters a known group. A group with too few chains to learn its shape is run again,
as a batch of clones.
"""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.chains import SEGMENT, Chains, Walk, learn_covariance, start_chains, stepped_scale, walk
from bfit.sampling.groups import MAJOR, Group, join_first_fit, link_pairs, relative_log_masses, worth_keeping
from bfit.sampling.parallel import Seed, Workers, slices
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import Target

BLOCK = 64
MIN_ROUNDS = 6
PATIENCE = 16
"""After this many rounds we stop waiting for lone chains to join a group."""
SCOUT_BATCH = 1024
SCOUT_ACCEPTANCE = 0.4
"""Short steps follow the slope, and so stay in the basin of a narrow mode."""
ENOUGH_STARTS = 5
MAX_SCOUT_FACTOR = 8
MAX_GROUPS = 256


@dataclass
class Batch:
    """The chains that are running, and their states since the burn-in."""

    chains: Chains
    starts: Array
    """The share of a start from the prior that each chain stands for."""
    kind: str
    states: Array
    log_density: Array
    rounds: int = 0
    major_groups: int = -1

    @classmethod
    def of(cls, chains: Chains, starts: Array, kind: str) -> "Batch":
        k, d = chains.position.shape
        return cls(chains, starts, kind, np.empty((k, 0, d)), np.empty((k, 0)))

    def keep(self, rows: Array) -> None:
        self.chains, self.starts = self.chains.take(rows), self.starts[rows]
        self.states, self.log_density = self.states[rows], self.log_density[rows]


@dataclass
class Prerun:
    """The state of the search. Call `advance` until `finished`."""

    batch: Batch | None = None
    groups: list[Group] = field(default_factory=list)
    starts: int = 0
    rounds: int = 0
    evaluations: int = 0
    found_major: bool = False
    finished: bool = False
    unsettled: int = 0
    """How many chains were still climbing when we had to stop."""

    def advance(self, target: Target, settings: PrerunSettings, seed: Seed, workers: Workers) -> None:
        """Run one round."""
        self.rounds += 1
        seed = seed.child(self.rounds)
        batch = self.batch = self.batch or self._start_batch(target, settings, seed, workers)
        self._run_round(batch, target, settings, seed, workers)
        if batch.kind != "clones" or batch.rounds > 1:
            self._retire_known(batch, _round_length(settings, target.dimension))
        if len(batch.chains) == 0:
            self.batch = None
        elif self._is_last_round(batch, settings) or (
            batch.rounds >= MIN_ROUNDS and batch.rounds % 2 == 0 and not settings.steps
        ):
            self._regroup(batch, settings)
        self.finished = self.batch is None and not self._needs_scouts(settings, target.dimension)

    @property
    def kept(self) -> list[Group]:
        """The groups that may matter, heaviest first."""
        groups = [group for group, keep in zip(self.groups, worth_keeping(self.groups), strict=True) if keep]
        return sorted(groups, key=lambda group: -group.log_mass)

    def _start_batch(self, target: Target, settings: PrerunSettings, seed: Seed, workers: Workers) -> Batch:
        count = min(settings.scouts, SCOUT_BATCH) if self.starts else settings.chains
        tasks = [
            (target, part.stop - part.start, seed.child("start", part.start)) for part in slices(count, 256)
        ]
        chains, evaluations = zip(*workers.map(start_chains, tasks), strict=True)
        batch = Batch.of(Chains.join(list(chains)), np.ones(count), "scouts" if self.starts else "first")
        self.starts, self.evaluations, self.found_major = (
            self.starts + count,
            self.evaluations + sum(evaluations),
            False,
        )
        return batch

    def _run_round(
        self, batch: Batch, target: Target, settings: PrerunSettings, seed: Seed, workers: Workers
    ) -> None:
        batch.rounds += 1
        steps, thin = _round_length(settings, target.dimension)
        gain = 2 / np.sqrt(batch.rounds) if settings.scale_rule == "continuous" else 0.0
        aim = SCOUT_ACCEPTANCE if batch.kind == "scouts" and batch.rounds == 1 else 0.25
        k = len(batch.chains)
        blocks = slices(k, _block_size(k, slow=settings.max_evaluations is not None))
        tasks = [
            (target, batch.chains.take(rows), steps, thin, gain, seed.child(rows.start), aim)
            for rows in blocks
        ]
        walked = Walk.join(workers.map(walk, tasks))
        self.evaluations += k * steps
        # Clones inherit a proposal that is already good.
        batch.chains = learn_covariance(walked, batch.rounds + (batch.kind == "clones"), settings.neighbours)
        if settings.scale_rule == "thesis" and batch.rounds > 1:
            batch.chains = replace(batch.chains, scale=stepped_scale(batch.chains.scale, walked.acceptance))
        kept = ceil(batch.rounds * (steps // thin) * (1 - settings.burn_in))
        batch.states = np.concatenate([batch.states, walked.states], axis=1)[:, -kept:]
        batch.log_density = np.concatenate([batch.log_density, walked.log_density], axis=1)[:, -kept:]

    def _retire_known(self, batch: Batch, round_length: tuple[int, int]) -> None:
        """Stop the chains that spent the end of this round inside a known group."""
        recent = max(1, round_length[0] // round_length[1] // 4)
        for index, group in enumerate(self.groups):
            inside = group.contains(
                batch.states[:, -recent:].mean(axis=1), batch.log_density[:, -recent:].mean(axis=1)
            )
            if inside.any():
                self.groups[index] = replace(group, starts=group.starts + batch.starts[inside].sum())
                batch.keep(~inside)

    def _is_last_round(self, batch: Batch, settings: PrerunSettings) -> bool:
        steps, _ = _round_length(settings, batch.states.shape[2])
        rounds = ceil(settings.steps / steps) if settings.steps else settings.max_rounds
        return batch.rounds >= rounds or not self._affords(len(batch.chains) * steps, settings)

    def _affords(self, evaluations: int, settings: PrerunSettings) -> bool:
        return settings.max_evaluations is None or self.evaluations + evaluations <= settings.max_evaluations

    def _regroup(self, batch: Batch, settings: PrerunSettings) -> None:
        """End the batch if its chains have settled."""
        labels = _label(batch, settings)
        _, thin = _round_length(settings, batch.states.shape[2])
        members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        groups = [Group(batch.states[m], batch.log_density[m], thin, batch.starts[m].sum()) for m in members]
        major = relative_log_masses(groups + self.groups)[: len(groups)] > MAJOR
        climbing = sum(len(group.states) for group in groups if group.climbing)
        lonely = batch.kind == "first" and any(
            len(m) < 3 for m, is_major in zip(members, major, strict=True) if is_major
        )
        repeated = major.sum() == batch.major_groups or not major.any() or major.sum() == 1
        batch.major_groups = int(major.sum())
        settled = not climbing and ((repeated and not lonely) or batch.rounds >= PATIENCE)
        if settled or self._is_last_round(batch, settings):
            self.unsettled += climbing
            self.found_major |= bool(major.any()) and batch.kind != "first"
            self._end_batch(batch, groups, members, settings)

    def _end_batch(
        self, batch: Batch, groups: list[Group], members: list[Integers], settings: PrerunSettings
    ) -> None:
        """Record its groups, and start clones of those that matter but have too few chains."""
        clones, starts = [], []
        steps, _ = _round_length(settings, batch.states.shape[2])
        may_clone = batch.kind != "clones" and not self.unsettled
        for group, rows, matters in zip(groups, members, worth_keeping(groups + self.groups), strict=False):
            cost = (len(clones) + 1) * settings.min_chains * steps * MIN_ROUNDS
            if may_clone and matters and len(rows) < settings.min_chains and self._affords(cost, settings):
                clones.append(np.resize(rows, settings.min_chains))
                starts.append(np.full(settings.min_chains, group.starts / settings.min_chains))
            else:
                self.groups.append(group)
        self.batch = None
        if clones:
            self.batch = Batch.of(batch.chains.take(np.concatenate(clones)), np.concatenate(starts), "clones")

    def _needs_scouts(self, settings: PrerunSettings, d: int) -> bool:
        scouts = self.starts - settings.chains
        cost = 3 * min(settings.scouts, SCOUT_BATCH) * _round_length(settings, d)[0]
        if self.unsettled or len(self.kept) > MAX_GROUPS or not self._affords(cost, settings):
            return False
        major = relative_log_masses(self.groups) > MAJOR
        rare = any(
            group.starts < ENOUGH_STARTS
            for group, is_major in zip(self.groups, major, strict=True)
            if is_major
        )
        return scouts < settings.scouts * (MAX_SCOUT_FACTOR if rare or self.found_major else 1)


def _round_length(settings: PrerunSettings, d: int) -> tuple[int, int]:
    """The steps of a round, and the steps between the states that are kept."""
    steps = settings.round_steps or SEGMENT * ceil(max(20 * d, 100) / SEGMENT)
    return steps, min(max(2, d // 3), steps // 10)


def _block_size(chains: int, slow: bool) -> int:
    """Large blocks spread the cost of a call; small ones keep many cores busy with a slow likelihood."""
    return 2 if slow else BLOCK if chains <= 4 * BLOCK else 2 * BLOCK


def _label(batch: Batch, settings: PrerunSettings) -> Integers:
    if settings.grouping == "thesis":
        return join_first_fit(batch.states, settings.r_critical)
    return link_pairs(batch.states, batch.log_density, settings.r_critical)
