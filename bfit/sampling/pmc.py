"""Population Monte Carlo: draw, weigh, refit, until the proposal stops improving (thesis Algorithm 3)."""

from dataclasses import dataclass, field

import numpy as np

from bfit.arrays import Array, c_ordered, slices
from bfit.errors import QualityError
from bfit.sampling.cluster import MIN_WEIGHT
from bfit.sampling.final import thinning_floors
from bfit.sampling.groups import MAJOR, Group
from bfit.sampling.importance import Draws, chunk_size, draw
from bfit.sampling.parallel import Workers
from bfit.sampling.proposal import GroupDensity, Proposal
from bfit.sampling.refit import TAIL_STEPS, TAIL_WALKERS, Sample, heaviest, pool, refit, tail_walk
from bfit.sampling.results import Step
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PmcSettings
from bfit.sampling.target import Target
from bfit.stats.weights import clipped, effective_size, normalised, perplexity

MIN_STEPS = 4
MIN_GAIN = 0.03
MAX_RETRIES = 2
RETRY_STEPS = 3
MIN_DRAWS_PER_COMPONENT = 20
"""In the thesis' recipe, a component that expects fewer draws dies."""


def draws_per_step(proposal: Proposal, settings: PmcSettings) -> int:
    if settings.samples_per_component:
        return settings.samples_per_component * sum(len(group.mixture.weights) for group in proposal.groups)
    # The map has of order d² coefficients for each mode.
    modes, d = 1 / (proposal.shares @ proposal.shares), len(proposal.groups[0].whitening.mean)
    return settings.step_samples or int(np.clip(modes * max(25_000, 8 * d**2), 50_000, 400_000))


@dataclass
class Adaptation:
    """The state of the updates. Call `advance` until `finished`."""

    proposal: Proposal
    masses: Array
    recent: list[list[Sample]]
    """For each group, its draws of the last steps."""
    tails: list[Array]
    steps: list[Step] = field(default_factory=list)
    evaluations: int = 0
    finished: bool = False
    attempt: int = 0
    last_step: int = 0
    """After an attempt at the final sample was thrown away, the step at which the next is made."""
    floors: Array | None = None
    """Where the final sample is thinned out."""

    @classmethod
    def of(cls, proposal: Proposal) -> "Adaptation":
        n, d = len(proposal.groups), len(proposal.groups[0].whitening.mean)
        return cls(proposal, proposal.shares, [[] for _ in range(n)], [np.empty((0, d))] * n)

    def advance(
        self,
        target: Target,
        groups: list[Group],
        settings: PmcSettings,
        shrinkage: float,
        seed: Seed,
        workers: Workers,
    ) -> None:
        """Draw once, and refit."""
        seed = seed.child(len(self.steps))
        # The thesis keeps the number of draws as components die.
        n = (
            self.steps[0].draws
            if self.steps and settings.samples_per_component
            else draws_per_step(self.proposal, settings)
        )
        parts = slices(n, chunk_size(n, target.dimension, settings))
        tasks = [(target, self.proposal, c.stop - c.start, seed.child("draw", c.start)) for c in parts]
        self._record(workers.map(draw, tasks), settings)

        fitted = [index for index, mass in enumerate(self.masses) if self._worth_fitting(mass, n, settings)]
        walks = {
            g: (heaviest(self.recent[g][-1]), seed.child(g).child("tails"))
            for g in fitted
            if settings.tail_weight and self.masses[g] > np.exp(MAJOR) and len(self.recent[g][-1].points)
        }
        self._walk_tails(target, groups, walks, workers)

        def improve(g: int) -> GroupDensity:
            rng, density = seed.child(g).generator(), self.proposal.groups[g]
            points, weights, size = pool(self.recent[g], groups[g], self.tails[g], settings, rng)
            if density.bending and size < 10 * target.dimension:
                return density
            by_mass = settings.shares == "mass"
            min_weight = MIN_DRAWS_PER_COMPONENT / (n * self.masses[g]) if by_mass else MIN_WEIGHT
            return refit(density, points, weights, size, settings.updates, shrinkage, min_weight)

        densities = list(self.proposal.groups)
        for g, improved in zip(fitted, workers.in_threads(improve, zip(fitted)), strict=True):
            densities[g] = improved
        if settings.shares == "balanced":
            shares = np.sqrt(self.masses) / np.sqrt(self.masses).sum()
            shares = np.maximum(shares, 0.02)
        else:
            shares = np.where(np.isin(np.arange(len(densities)), fitted), self.masses, 0)
        self.proposal = Proposal(densities, shares / shares.sum(), self.masses)
        if self.attempt:
            self.finished = len(self.steps) >= self.last_step
        else:
            self.finished = len(self.steps) >= settings.max_steps or self._has_converged(settings)
        if self.finished:
            self.recent = [[] for _ in self.recent]
        self.proposal, self.recent, self.tails = c_ordered((self.proposal, self.recent, self.tails))

    def may_retry(self, settings: PmcSettings) -> bool:
        return settings.tail_weight > 0 and self.attempt < MAX_RETRIES

    def reopen(
        self,
        target: Target,
        groups: list[Group],
        outliers: Array,
        owners: Array,
        seed: Seed,
        workers: Workers,
    ) -> None:
        """Explore the holes that the outliers point to, and allow some more steps."""
        self.attempt, self.finished, self.last_step = self.attempt + 1, False, len(self.steps) + RETRY_STEPS
        walks = {
            g: (
                np.resize(outliers[owners == g], (TAIL_WALKERS, target.dimension)),
                seed.child(self.attempt, g),
            )
            for g in np.unique(owners).tolist()
        }
        self._walk_tails(target, groups, walks, workers)

    def _walk_tails(
        self, target: Target, groups: list[Group], walks: dict[int, tuple[Array, Seed]], workers: Workers
    ) -> None:
        """Add to these groups' tails the states of chains from their starts."""
        tasks = [(target, groups[g].covariance, starts, seed) for g, (starts, seed) in walks.items()]
        for g, states in zip(walks, workers.map(tail_walk, tasks), strict=True):
            self.tails[g] = np.concatenate([self.tails[g], states])
            self.evaluations += TAIL_WALKERS * (TAIL_STEPS + 1)

    def final_proposal(self, settings: PmcSettings) -> Proposal:
        if settings.shares == "mass":
            return self.proposal
        shares = np.maximum(self.masses, min(0.005, 0.1 / len(self.masses)))
        return Proposal(self.proposal.groups, shares / shares.sum(), self.masses)

    @staticmethod
    def _worth_fitting(mass: float, n: int, settings: PmcSettings) -> bool:
        return mass * n >= MIN_DRAWS_PER_COMPONENT if settings.shares == "mass" else mass > 1e-5

    def _record(self, parts: list[Draws], settings: PmcSettings) -> None:
        log_weights = np.concatenate([chunk.log_weights for chunk in parts])
        if not np.isfinite(log_weights).any():
            raise QualityError("every draw from the proposal has zero probability; run the prerun longer")
        weights, n = normalised(log_weights), len(log_weights)
        tame = normalised(clipped(log_weights))
        alive = sum(
            len(g.mixture.weights)
            for g, s in zip(self.proposal.groups, self.proposal.shares, strict=True)
            if s
        )
        self.steps.append(Step(n, perplexity(weights), effective_size(weights) / n, perplexity(tame), alive))
        self.evaluations += n
        self.masses = np.bincount(np.concatenate([chunk.group for chunk in parts]), weights, len(self.masses))
        # The weights that these draws would have had with the shares of the final sample.
        group, shares = np.concatenate([chunk.group for chunk in parts]), self.final_proposal(settings).shares
        ratio = (shares / np.maximum(self.proposal.shares, 1e-300))[group]
        self.floors = thinning_floors(log_weights, group, ratio, shares)
        for g, samples in enumerate(self.recent):
            rows = [(chunk.group == g) & (chunk.log_weights > -np.inf) for chunk in parts]
            points = np.concatenate([chunk.points[r] for chunk, r in zip(parts, rows, strict=True)])
            # Relative to the group's share, so that steps with different shares can be pooled.
            offset = np.log(self.proposal.shares[g]) if self.proposal.shares[g] else 0.0
            samples.append(Sample(points, log_weights[np.concatenate(rows)] + offset))
            del samples[: -settings.recycle]

    def _has_converged(self, settings: PmcSettings) -> bool:
        if settings.stop_rule == "thesis":
            *_, before, now = [0.0, *(step.perplexity for step in self.steps)]
            return len(self.steps) > 2 and (abs(now - before) < 0.02 * now or now > 0.92)
        history = [step.clipped_perplexity for step in self.steps]
        # A poor proposal gains in fits and starts, so it is judged over two steps.
        span = 1 if history[-1] > 0.8 else 2
        return len(history) >= MIN_STEPS + span and history[-1] < (1 + MIN_GAIN) * history[-1 - span]
