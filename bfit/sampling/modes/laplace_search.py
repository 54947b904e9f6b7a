"""Find the modes in many dimensions, by optimisation, Laplace's approximation and the hill–valley test.

BFGS finds local maxima. Each new one gets a Gaussian, and pCN chains that start from it. Then a multistart
optimisation looks for more.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array, RowWise, c_ordered
from bfit.sampling.chains import from_prior
from bfit.sampling.context import Seed
from bfit.sampling.groups import MAJOR, NEGLIGIBLE, Group, relative_log_masses
from bfit.sampling.modes.bfgs import BfgsState, KnownModes, local_maximise
from bfit.sampling.modes.laplace import GaussianFitter
from bfit.sampling.modes.multistart import MultistartBatch
from bfit.sampling.modes.pcn import PcnSampler
from bfit.sampling.modes.random_walks import ModeSearch, WalkProblem
from bfit.sampling.target import Target

LINE_POINTS = np.array([0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1.0])
"""The fractions of a line at which the hill–valley test looks. A narrow peak has its valley close by."""
VALLEY_DEPTH = 1.0
NEAREST = 16


def _no_valley(target: Target, points: Array, values: Array, goals: Array, lower: float) -> Array:
    """Whether the line from each point to its goal has no valley, and ends at most so much lower."""
    lines = points[:, None] + LINE_POINTS[:, None] * (goals - points)[:, None]
    on_lines = target.log_density(lines.reshape(-1, target.dimension)).reshape(-1, len(LINE_POINTS))
    along = np.column_stack([values, on_lines])
    behind = np.maximum.accumulate(along, axis=1)
    ahead = np.maximum.accumulate(along[:, ::-1], axis=1)[:, ::-1]
    is_level = (along > np.minimum(behind, ahead) - VALLEY_DEPTH).all(axis=1)
    return np.asarray(is_level & (along[:, -1] > values - lower))


def _visited(target: Target, group: Group, points: Array) -> Array:
    """For each point, the highest of its copies that take their leading coordinates from a nearby state."""
    assert group.gaussian
    m, d = group.gaussian.leading, target.dimension
    states, asked = ((u - group.mean) @ group.gaussian.whitening.matrix[:m].T for u in (group.points, points))
    distances = np.square(states).sum(axis=1) - 2 * asked @ states.T
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEAREST]
    copies = points[:, None] + (states[nearest] - asked[:, None]) @ group.gaussian.axes[:m]
    best = target.log_density(copies.reshape(-1, d)).reshape(len(points), -1).argmax(axis=1)
    return np.asarray(copies[np.arange(len(points)), best])


def hill_valley_test(
    target: Target, group: Group, peak: Array, points: Array, values: Array
) -> tuple[Array, int]:
    """The hill–valley test (Ursem, 1999): two points share a mode if ln P has no valley on the line between them.

    Returns which of the points (n, d), with ln P in `values`, share the mode of the group whose maximum is
    `peak`, and the evaluations.
    """
    offset = np.vstack([peak, points]) - group.mean
    distance2 = np.einsum("nd,dn->n", offset, np.linalg.solve(group.covariance, offset.T))
    # A flat ridge joins distant points too, but the group has not seen those.
    is_near = distance2[1:] < 2 * distance2[0] + 64 + target.dimension / 2
    near = np.flatnonzero(is_near & (np.square(offset[1:]) < 36 * np.diag(group.covariance)).all(axis=1))
    same_mode, evaluations = np.zeros(len(points), dtype=bool), len(near) * len(LINE_POINTS)
    if len(near):
        same_mode[near] = _no_valley(target, points[near], values[near], peak, 5.0)
    # Across a ring there is a valley, but the chains have gone round it.
    if len(rest := near[~same_mode[near]]):
        goals = _visited(target, group, points[rest])
        same_mode[rest] = _no_valley(target, points[rest], values[rest], goals, 3.0)
    return same_mode, evaluations + len(rest) * (len(LINE_POINTS) + NEAREST)


FIRST_STARTS = 3
MAX_GROUPS = 16
"""With more local maxima the posterior is rugged, and chains from the prior do better."""


@dataclass(frozen=True)
class LocalMaxima(RowWise):
    """Ends of the optimiser that await examination, with a row for each."""

    position: Array
    log_density: Array
    log_mass: Array
    """A generous estimate of each mode's log mass."""
    starts: Array

    @classmethod
    def of(cls, ends: BfgsState, starts: Array) -> "LocalMaxima":
        """Return the `ends` of runs, each of which stands for so many `starts` from the prior."""
        return cls(ends.position, ends.log_density, ends.log_mass(), starts)


def _multistart_batch(
    batch: MultistartBatch, target: Target, groups: list[Group], modes: KnownModes
) -> tuple[LocalMaxima, int, int]:
    result = batch.run(target, groups, 10 * target.dimension + 50, modes)
    return LocalMaxima.of(result.ends, result.starts), result.full_starts, result.evaluations


@dataclass
class LaplaceSearch(ModeSearch):
    """The state of the search by optimisation. Call `advance` until `finished`."""

    maxima: list[Array] = field(default_factory=list)
    """The local maximum of each group, and of the mode whose chains are running."""
    heaviest: float = -np.inf
    """The largest Laplace estimate of a mode's log mass."""
    pending: LocalMaxima | None = None
    pcn: PcnSampler | None = None
    failed: bool = False
    """Whether a mode has no useful Gaussian, or there are too many modes."""

    @property
    def running(self) -> int:
        """The number of chains that are running."""
        return len(self.pcn.beta) if self.pcn else 0

    def advance(self, search: WalkProblem) -> None:
        """Do the next piece of work: a round of chains, the examination of a maximum, or a batch of starts."""
        self.rounds += 1
        seed = search.seed.child("survey", self.rounds)
        if self.pending is None:
            self._maximise_first(search.target.rounded, seed)
        elif self.pcn:
            self._advance_pcn(self.pcn, self.pending, search, seed)
        elif len(self.pending.starts):
            self._examine(self.pending, search, seed)
        elif self.multistart.needed(search.target, self.groups, search.settings):
            self._run_multistart(search, seed)
        else:
            self.finished = True
        self.finished |= self.failed
        self.groups, self.pending, self.pcn = c_ordered((self.groups, self.pending, self.pcn))

    def _maximise_first(self, target: Target, seed: Seed) -> None:
        chains, evaluations = from_prior(target, FIRST_STARTS, seed)
        self.starts = self.full_starts = len(chains)
        self.evaluations, self.failed = self.evaluations + evaluations, len(chains) == 0
        if len(chains):
            ends = local_maximise(target, chains.position, chains.log_density, 10 * target.dimension + 50)
            self.evaluations += ends.evaluations
            self._queue(LocalMaxima.of(ends, np.ones(len(chains))), target)

    def _run_multistart(self, search: WalkProblem, seed: Seed) -> None:
        target = search.target.rounded
        outlines = [replace(group.outline(), gaussian=None) for group in self.groups]
        shapes = [(g.gaussian, peak) for g, peak in zip(self.groups, self.maxima, strict=True) if g.gaussian]
        known = [(peak, np.sqrt(np.diag(g.covariance)), g.whitening.matrix) for g, peak in shapes]
        modes = KnownModes(shapes[int(relative_log_masses(self.groups).argmax())][0].covariance, known)
        batches = self.multistart.batches(target, self.groups, search.settings, seed)
        tasks = [(batch, target, outlines, modes) for batch in batches]
        ends, full_starts, evaluations = zip(*search.workers.map(_multistart_batch, tasks), strict=True)
        found = LocalMaxima.join(ends)
        self._count_multistart(found.starts.sum(), sum(full_starts), sum(evaluations))
        self._queue(found, target)

    def _queue(self, ends: LocalMaxima, target: Target, first: int = 0) -> None:
        """Credit the groups from the `first` on with their maxima, and keep the other ends that may matter."""
        for index in range(first, len(self.groups)):
            group, peak = self.groups[index], self.maxima[index]
            same_mode, evaluations = hill_valley_test(target, group, peak, ends.position, ends.log_density)
            self.groups[index] = replace(group, starts=group.starts + ends.starts[same_mode].sum())
            ends, self.evaluations = ends.take(~same_mode), self.evaluations + evaluations
        # BFGS knows the volume of its mode only roughly.
        ends = ends.take(ends.log_mass > self.heaviest + NEGLIGIBLE - target.dimension / 4)
        self.pending = ends.take(np.argsort(-ends.log_density, kind="stable"))

    def _examine(self, pending: LocalMaxima, search: WalkProblem, seed: Seed) -> None:
        """Fit a Gaussian to the highest pending maximum, and start its chains if it has any mass."""
        target, d = search.target.rounded, search.target.dimension
        fitter = GaussianFitter(target, seed.generator())
        # With its true curvature, a run that had stalled goes on.
        peak, value = pending.position[:1], pending.log_density[:1]
        covariance = self.groups[0].covariance if self.groups else 0.01 * np.eye(d)
        for _ in range(10):
            gaussian = fitter.laplace(peak[0], covariance)
            covariance = gaussian.covariance
            end = local_maximise(target, peak, value, 10 * d + 50, KnownModes(covariance), enough=0.01)
            fitter.evaluations += end.evaluations
            gain, peak, value = end.log_density[0] - value[0], end.position, end.log_density
            if gain < 0.3:
                break
        pending.position[0], pending.log_density[0] = peak[0], value[0]
        self.evaluations += fitter.evaluations
        log_mass = value[0] - d / 2 + gaussian.log_volume
        known = zip(self.groups, self.maxima, strict=True)
        verdicts = [hill_valley_test(target, group, maximum, peak, value) for group, maximum in known]
        self.evaluations += sum(evaluations for _, evaluations in verdicts)
        if any(same[0] for same, _ in verdicts):
            self._queue(pending, target)
        elif log_mass < self.heaviest + NEGLIGIBLE:
            offset = (pending.position - peak) @ np.linalg.inv(gaussian.axes)
            self.pending = pending.take(np.square(offset).sum(axis=1) > 16 + d / 8)
        else:
            fitter.evaluations, self.heaviest = 0, max(self.heaviest, log_mass)
            gaussian = fitter.refine(replace(gaussian, mean=peak[0]))
            self.pcn = PcnSampler.of(search.target, gaussian, search.settings.chains, seed.child("starts"))
            self.evaluations += fitter.evaluations
            self.maxima.append(peak[0])
            self.failed = self.pcn is None or len(self.maxima) > MAX_GROUPS
        self.failed |= self.rounds > 20 * MAX_GROUPS

    def _advance_pcn(self, chains: PcnSampler, pending: LocalMaxima, search: WalkProblem, seed: Seed) -> None:
        chains.advance(search.target, search.settings.neighbours, seed, search.workers)
        if not chains.finished:
            return
        self.groups.append(chains.group(float(pending.starts[0])))
        self.evaluations, self.pcn = self.evaluations + chains.evaluations, None
        major = relative_log_masses(self.groups)[-1] > MAJOR
        self.multistart.found_major |= bool(major and self.multistart.started)
        self.failed = bool(major and chains.rising)
        self._queue(pending.take(slice(1, None)), search.target.rounded, len(self.groups) - 1)
