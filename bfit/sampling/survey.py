"""Find the modes in many dimensions, where a random walk from the prior would take too long.

Climbs find summits. Each new summit gets a Gaussian, and chains that start from it. Then scouts look for more.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array, c_ordered
from bfit.sampling.ascent import Ascent, Guide, ascend
from bfit.sampling.batch import Search
from bfit.sampling.belonging import belonging
from bfit.sampling.explore import Exploration
from bfit.sampling.gaussian import Fitter
from bfit.sampling.groups import MAJOR, NEGLIGIBLE, Group, heaviest_first, relative_log_masses
from bfit.sampling.scouts import Party, Scouting
from bfit.sampling.seeds import Seed
from bfit.sampling.starts import from_prior
from bfit.sampling.target import Target

FIRST_CLIMBS = 3
MAX_GROUPS = 16
"""With more summits the landscape is rugged, and chains from the prior do better."""


@dataclass(frozen=True)
class Summits:
    """A row for each."""

    position: Array
    log_density: Array
    log_mass: Array
    """A generous guess."""
    starts: Array

    @classmethod
    def of(cls, ends: Ascent, starts: Array) -> "Summits":
        return cls(ends.position, ends.log_density, ends.log_mass(), starts)

    def take(self, rows: Array | slice) -> "Summits":
        return Summits(*(column[rows] for column in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Summits"]) -> "Summits":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _scout(party: Party, target: Target, groups: list[Group], guide: Guide) -> tuple[Summits, int, int]:
    report = party.climb(target, groups, 10 * target.dimension + 50, guide)
    return Summits.of(report.ends, report.starts), report.full_starts, report.evaluations


@dataclass
class Survey:
    """The state of the search. Call `advance` until `finished`."""

    evaluations: int = 0
    groups: list[Group] = field(default_factory=list)
    tops: list[Array] = field(default_factory=list)
    """The summit of each group, and of the one that is being explored."""
    heaviest: float = -np.inf
    """The largest Laplace estimate of a summit's log mass."""
    pending: Summits | None = None
    exploring: Exploration | None = None
    scouting: Scouting = field(default_factory=Scouting)
    starts: int = 0
    full_starts: int = 0
    rounds: int = 0
    finished: bool = False
    failed: bool = False
    """The mode has no useful Gaussian, or there are too many."""

    @property
    def kept(self) -> list[Group]:
        return heaviest_first(self.groups)

    @property
    def running(self) -> int:
        return len(self.exploring.pace) if self.exploring else 0

    def advance(self, search: Search) -> None:
        self.rounds += 1
        seed = search.seed.child("survey", self.rounds)
        if self.pending is None:
            self._climb_first(search.target.rounded, seed)
        elif self.exploring:
            self._explore(self.exploring, self.pending, search, seed)
        elif len(self.pending.starts):
            self._examine(self.pending, search, seed)
        elif self.scouting.needed(search.target, self.groups, search.settings):
            self._send_scouts(search, seed)
        else:
            self.finished = True
        self.finished |= self.failed
        self.groups, self.pending, self.exploring = c_ordered((self.groups, self.pending, self.exploring))

    def _climb_first(self, target: Target, seed: Seed) -> None:
        chains, evaluations = from_prior(target, FIRST_CLIMBS, seed)
        self.starts = self.full_starts = len(chains)
        self.evaluations, self.failed = self.evaluations + evaluations, len(chains) == 0
        if len(chains):
            ends = ascend(target, chains.position, chains.log_density, 10 * target.dimension + 50)
            self.evaluations += ends.evaluations
            self._queue(Summits.of(ends, np.ones(len(chains))), target)

    def _send_scouts(self, search: Search, seed: Seed) -> None:
        target, outlines = (
            search.target.rounded,
            [replace(group.outline(), gaussian=None) for group in self.groups],
        )
        shapes = [(g.gaussian, top) for g, top in zip(self.groups, self.tops, strict=True) if g.gaussian]
        known = [(top, np.sqrt(np.diag(g.covariance)), g.whitening.matrix) for g, top in shapes]
        guide = Guide(shapes[int(relative_log_masses(self.groups).argmax())][0].covariance, known)
        parties = self.scouting.parties(target, self.groups, search.settings, seed)
        tasks = [(party, target, outlines, guide) for party in parties]
        summits, full_starts, evaluations = zip(*search.workers.map(_scout, tasks), strict=True)
        found = Summits.join(list(summits))
        self.starts, self.full_starts = (
            self.starts + round(found.starts.sum()),
            self.full_starts + sum(full_starts),
        )
        self.scouting.evaluations += sum(evaluations)
        self.evaluations += sum(evaluations)
        self._queue(found, target)

    def _queue(self, summits: Summits, target: Target, first: int = 0) -> None:
        """Credit the groups from the `first` with their summits, and keep the others that may matter."""
        for index in range(first, len(self.groups)):
            group = self.groups[index]
            belong, evaluations = belonging(
                target, group, self.tops[index], summits.position, summits.log_density
            )
            self.groups[index] = replace(group, starts=group.starts + summits.starts[belong].sum())
            summits, self.evaluations = summits.take(~belong), self.evaluations + evaluations
        # A climb knows the volume of its mode only roughly.
        summits = summits.take(summits.log_mass > self.heaviest + NEGLIGIBLE - target.dimension / 4)
        self.pending = summits.take(np.argsort(-summits.log_density, kind="stable"))

    def _examine(self, pending: Summits, search: Search, seed: Seed) -> None:
        """Fit a Gaussian to the highest summit, and start its chains if it has any mass."""
        target, d = search.target.rounded, search.target.dimension
        fitter = Fitter(target, seed.generator())
        # With its true curvature, a climb that had stalled goes on.
        top, height = pending.position[:1], pending.log_density[:1]
        covariance = self.groups[0].covariance if self.groups else 0.01 * np.eye(d)
        for _ in range(10):
            gaussian = fitter.laplace(top[0], covariance)
            covariance = gaussian.covariance
            end = ascend(target, top, height, 10 * d + 50, Guide(covariance), enough=0.01)
            fitter.evaluations += end.evaluations
            gain, top, height = end.log_density[0] - height[0], end.position, end.log_density
            if gain < 0.3:
                break
        pending.position[0], pending.log_density[0] = top[0], height[0]
        self.evaluations += fitter.evaluations
        log_mass = height[0] - d / 2 + gaussian.log_volume
        verdicts = [belonging(target, g, t, top, height) for g, t in zip(self.groups, self.tops, strict=True)]
        self.evaluations += sum(evaluations for _, evaluations in verdicts)
        if any(belongs[0] for belongs, _ in verdicts):
            self._queue(pending, target)
        elif log_mass < self.heaviest + NEGLIGIBLE:
            offset = (pending.position - top) @ np.linalg.inv(gaussian.axes)
            self.pending = pending.take(np.square(offset).sum(axis=1) > 16 + d / 8)
        else:
            fitter.evaluations, self.heaviest = 0, max(self.heaviest, log_mass)
            gaussian = fitter.refine(replace(gaussian, mean=top[0]))
            self.exploring = Exploration.of(
                search.target, gaussian, search.settings.chains, seed.child("starts")
            )
            self.evaluations += fitter.evaluations
            self.tops.append(top[0])
            self.failed = self.exploring is None or len(self.tops) > MAX_GROUPS
        self.failed |= self.rounds > 20 * MAX_GROUPS

    def _explore(self, chains: Exploration, pending: Summits, search: Search, seed: Seed) -> None:
        chains.advance(search.target, search.settings.neighbours, seed, search.workers)
        if not chains.finished:
            return
        self.groups.append(chains.group(float(pending.starts[0])))
        self.evaluations, self.exploring = self.evaluations + chains.evaluations, None
        major = relative_log_masses(self.groups)[-1] > MAJOR
        self.scouting.found_major |= bool(major and self.scouting.sent)
        self.failed = bool(major and chains.rising)
        self._queue(pending.take(slice(1, None)), search.target.rounded, len(self.groups) - 1)
