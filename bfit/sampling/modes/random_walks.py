"""The thesis' prerun: adaptive random walks, until they have settled into groups by Gelman and Rubin's R."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from bfit.arrays import Array, slices
from bfit.runtime.workers import Workers
from bfit.sampling.chains import Chains, Walk, walk
from bfit.sampling.context import Seed
from bfit.sampling.groups import Group, without_hoppers, worth_keeping
from bfit.sampling.rules import GROUPINGS, TUNINGS
from bfit.sampling.settings import PrerunSettings
from bfit.sampling.target import Target

BLOCK = 64
"""The chains of a task. Large blocks spread the fixed cost of a call."""
MIN_ROUNDS = 6
PATIENCE = 16
"""After this many rounds we stop waiting for lone chains to join a group."""
LONE_SHARE = 1 / 16
"""More lone chains in heavy places mean that they have yet to mix."""


@dataclass
class RandomWalks:
    """The chains, and their states since the burn-in. Call `advance` until there are `settled_groups`."""

    chains: Chains
    starts: Array
    """How many starts from the prior each chain stands for."""
    states: Array
    log_density: Array
    rounds: int = 0
    unsettled: int = 0
    """The number of chains whose ln P was still rising when they had to stop."""

    @classmethod
    def of(cls, chains: Chains, starts: Array) -> "RandomWalks":
        """Return these chains with no states yet."""
        k, d = chains.position.shape
        return cls(chains, starts, np.empty((k, 0, d)), np.empty((k, 0)))

    def advance(self, target: Target, settings: PrerunSettings, seed: Seed, workers: Workers) -> None:
        """Run and adapt the chains for one round."""
        self.rounds += 1
        (k, d), tuning = self.chains.position.shape, TUNINGS[settings.scale_rule]
        steps, thin, gain = settings.steps_per_round(d), settings.thinning(d), tuning.gain(self.rounds)
        blocks = slices(k, BLOCK if k <= 4 * BLOCK and d < 16 else 2 * BLOCK)
        tasks = [(target, self.chains.take(b), steps, thin, gain, seed.child(b.start)) for b in blocks]
        walked = Walk.join(workers.map(walk, tasks))
        self.chains = tuning.learn(walked, self.rounds, settings.neighbours)
        kept = ceil(self.rounds * (steps // thin) * (1 - settings.burn_in))
        self.states = np.concatenate([self.states, walked.states], axis=1)[:, -kept:]
        self.log_density = np.concatenate([self.log_density, walked.log_density], axis=1)[:, -kept:]

    def settled_groups(self, settings: PrerunSettings, last: bool) -> list[Group]:
        """Return the groups, largest first, or none if the chains should go on. After the `last` round they do not."""
        d = self.states.shape[2]
        asked = settings.steps and ceil(settings.steps / settings.steps_per_round(d))
        last |= self.rounds >= (asked or settings.max_rounds)
        if not last and (settings.steps or self.rounds < MIN_ROUNDS or self.rounds % 2):
            return []
        labels = GROUPINGS[settings.grouping](self.states, self.log_density, settings.r_critical)
        sizes, members = np.bincount(labels), labels == np.arange(labels.max() + 1)[:, None]
        thin = settings.thinning(d)
        groups = [Group.of(self.states[m], self.log_density[m], thin, self.starts[m].sum()) for m in members]
        matters, rising = worth_keeping(groups), np.array([group.rising for group in groups])
        patient = self.rounds < PATIENCE
        mixing = patient and sizes[matters & (sizes < 3)].sum() > LONE_SHARE * sizes.sum()
        if not last and (mixing or rising[matters | patient].any()):
            return []
        self.unsettled = int(sizes[rising & matters].sum())
        groups = [groups[index] for index in np.argsort(-sizes, kind="stable")]
        return [without_hoppers(group, groups) for group in groups]
