"""Population Monte Carlo (PMC): draw, weigh and refit, until the proposal stops improving (thesis Algorithm 3)."""

from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array, c_ordered, slices
from bfit.errors import QualityError
from bfit.runtime.workers import Workers
from bfit.sampling.chains import Chains, walk
from bfit.sampling.context import Seed
from bfit.sampling.groups import MAJOR, Group
from bfit.sampling.modes.pcn import short_walk
from bfit.sampling.proposal.cluster import cluster_group
from bfit.sampling.proposal.density import Draws, GroupDensity, Proposal, chunk_size, draw
from bfit.sampling.proposal.initial import min_ess_fraction
from bfit.sampling.proposal.transport import fit_transport_map
from bfit.sampling.results import AdaptationStep
from bfit.sampling.rules import MIXTURE_WEIGHTS, STOP_RULES
from bfit.sampling.settings import FEW_PARAMETERS, ClusterSettings, PmcSettings
from bfit.sampling.target import Target, counted
from bfit.stats.weights import clipped, effective_size, normalised, perplexity

TAIL_WALKERS = 128
TAIL_STEPS = 100
TAIL_THIN = 5
HARD = 0.75
"""The perplexity below which a group is refitted with more effort."""
VERY_HARD, MANY, CURVED = 0.35, 100, 28
"""Below this perplexity, in more than so many dimensions, the map is quadratic in so many. The rings of many
complex amplitudes, as in the agnostic charm model, need that."""


@dataclass(frozen=True)
class StepDraws:
    """One group's draws (n, d) in one step, and their log weights (n,)."""

    points: Array
    log_weights: Array


@dataclass(frozen=True)
class RefitPolicy:
    """The settings of one group's refit. Where the density is poor, they lean the fit towards the heaviest draws."""

    tilt: float = 1.0
    """A power of the weights. One minimises the Kullback-Leibler divergence, and two the weights' variance."""
    dof: float | None = None
    """The degrees of freedom of Student-t components, or None for Gaussians."""
    effort: int = 1
    """A factor on the EM iterations."""
    quadratic: int = 0
    """The least number of coordinates in which the map is quadratic."""

    @classmethod
    def of(cls, latest: StepDraws, settings: PmcSettings) -> "RefitPolicy":
        """Return the policy for a group, from the perplexity of its `latest` draws."""
        if not (settings.clip and len(latest.log_weights)):
            return cls()
        evenness = perplexity(normalised(clipped(latest.log_weights)))
        quadratic = CURVED if evenness < VERY_HARD and latest.points.shape[1] > MANY else 0
        return cls(1.3, 25.0, 3, quadratic) if evenness < HARD else cls()


def heaviest(sample: StepDraws) -> Array:
    """Return the heaviest draws (n, d) of a sample, which mark where the proposal is too thin."""
    return sample.points[np.argsort(-sample.log_weights, kind="stable")[:TAIL_WALKERS]]


def tail_walk(target: Target, group: Group, starts: Array, seed: Seed) -> Array:
    """Run short chains in a group's mode from `starts` (chains, d), and return their states (n, d)."""
    if group.gaussian and target.dimension > FEW_PARAMETERS:
        return short_walk(target, group.gaussian, starts, seed)
    k, d = starts.shape
    covariance = np.broadcast_to(group.covariance, (k, d, d))
    chains = Chains(starts, target.log_density(starts), covariance, np.full(k, 2.25 / d))
    return walk(target, chains, TAIL_STEPS, TAIL_THIN, 0.0, seed).states.reshape(-1, d)


def pool(
    samples: list[StepDraws],
    group: Group,
    tails: Array,
    settings: PmcSettings,
    tilt: float,
    rng: np.random.Generator,
) -> tuple[Array, Array, float]:
    """Pool a group's recent draws, its chains' states and its tail walks, with the draws' weights to the power `tilt`.

    Returns the points (n, d), their normalised weights (n,), and their effective number.
    """
    log_weights = np.concatenate([sample.log_weights for sample in samples])
    weights = log_weights
    if len(log_weights):
        weights = normalised(tilt * clipped(log_weights) if settings.clip else log_weights)
    size = effective_size(weights)
    weights = weights * size
    # Light points cost as much as heavy ones, so few of them stand for all.
    kept = weights > rng.random(len(weights)) * (1.0 if settings.clip else 1e-6)
    edges = np.cumsum([len(sample.log_weights) for sample in samples])[:-1]
    parts = [sample.points[rows] for sample, rows in zip(samples, np.split(kept, edges), strict=True)]
    masses = [np.maximum(weights[kept], 1.0 if settings.clip else 1e-6)]
    total, sizes = size, [size]
    if settings.chain_weight:
        parts.append(group.points)
        masses.append(np.full(len(group.points), settings.chain_weight))
        sizes.append(group.effective_size)
        total += masses[-1].sum()
    if len(tails):
        parts.append(tails)
        masses.append(np.full(len(tails), settings.tail_weight * total / len(tails)))
        walked = len(tails) * TAIL_THIN * (1 / TAIL_STEPS + 1 / (3 * tails.shape[1]))
        sizes.append(len(tails) / 3 if group.gaussian and tails.shape[1] > FEW_PARAMETERS else walked)
    weights = np.concatenate(masses)
    fractions = np.array([part.sum() for part in masses]) / weights.sum()
    size = float(1 / (fractions**2 / np.maximum(sizes, 1)).sum())
    return np.concatenate(parts), weights / weights.sum(), size


def refit(
    density: GroupDensity,
    points: Array,
    weights: Array,
    size: float,
    updates: int,
    quadratic: int,
    shrinkage: float,
    min_weight: float,
) -> GroupDensity:
    """Return the density refitted to points (n, d) whose weights sum to one, and whose effective number is `size`.

    The transport map becomes quadratic in at least `quadratic` coordinates. The mixture takes `updates` EM
    steps, with `shrinkage` pseudo-draws per dimension, and loses components below `min_weight`.
    """
    mixture, m = density.mixture, density.mixture.dimension
    if density.warp:
        box_cox = density.warp.refitted(points, weights)
        density, points = replace(density, warp=box_cox), box_cox.forward(points)[0]
    if density.bending:
        whitening = density.whitening.refitted(points, weights, size)
        quadratic = max(quadratic, density.bending.quadratic)
        transport, y = fit_transport_map(whitening.forward(points), weights, size, quadratic)
        density = replace(density, whitening=whitening, bending=transport)
    else:
        y = density.whitening.forward(points)
    for _ in range(updates):
        mixture = mixture.updated(y[:m], weights, size, shrinkage * len(y), min_weight)
    return replace(density, mixture=mixture)


HOPELESS = 0.0, 0.05, 0.1, 0.2
"""The perplexity that must have been reached by the first, second, … step."""
FAIR = 0.5
"""Below this perplexity, heavy draws are no accident that further steps would mend."""
MAX_RETRIES = 2
RETRY_STEPS = 3
SETTLED_DRAWS = 10_000
"""The draws of a step that only has to weigh Gaussians against each other."""
LIGHT = 1e-3
"""The mass of a group whose shape hardly matters to the whole."""


@dataclass(frozen=True)
class AdaptationProblem:
    """The target, groups, settings and workers, which stay the same throughout an adaptation."""

    target: Target
    groups: list[Group]
    settings: PmcSettings
    cluster: ClusterSettings
    workers: Workers


def draws_per_step(proposal: Proposal, settings: PmcSettings) -> int:
    """Return the number of draws for one update of this proposal."""
    if settings.samples_per_component:
        return settings.samples_per_component * sum(len(group.mixture.weights) for group in proposal.groups)
    if all(group.settled for group in proposal.groups):
        return settings.step_samples or max(SETTLED_DRAWS, 1000 * len(proposal.groups))
    # The map has of order d² coefficients for each mode.
    modes, d = 1 / (proposal.shares @ proposal.shares), len(proposal.groups[0].whitening.mean)
    modes *= 3 if any(g.bending and g.bending.quadratic >= CURVED for g in proposal.groups) else 1
    return settings.step_samples or int(np.clip(modes * np.clip(700 * d, 10_000, 25_000), 20_000, 400_000))


@dataclass
class Adaptation:
    """The state of PMC's updates. Call `advance` until `finished`."""

    proposal: Proposal
    masses: Array
    recent: list[list[StepDraws]]
    """For each group, its draws of the last steps."""
    tails: list[Array]
    steps: list[AdaptationStep] = field(default_factory=list)
    evaluations: int = 0
    finished: bool = False
    attempt: int = 0
    last_step: int = 0
    """After an attempt at the final sample was thrown away, the step at which the next is made."""

    @classmethod
    def of(cls, proposal: Proposal) -> "Adaptation":
        """Return the state before the first update of this proposal."""
        n, d = len(proposal.groups), len(proposal.groups[0].whitening.mean)
        return cls(proposal, proposal.shares, [[] for _ in range(n)], [np.empty((0, d))] * n)

    def advance(self, problem: AdaptationProblem, seed: Seed) -> None:
        """Take one step: draw from the proposal, weigh the draws, and refit each group's density."""
        target, settings, rule = problem.target, problem.settings, MIXTURE_WEIGHTS[problem.settings.shares]
        seed = seed.child(len(self.steps))
        # A number for each component holds for the first step, and stays as components die.
        fixed = self.steps and settings.samples_per_component
        n = self.steps[0].draws if fixed else draws_per_step(self.proposal, settings)
        parts = slices(n, chunk_size(n, target.dimension, settings))
        tasks = [(target, self.proposal, c.stop - c.start, seed.child("draw", c.start)) for c in parts]
        self._record(problem.workers.map(draw, tasks, threads=True), settings)
        if settings.tempering == "auto" and self.is_hopeless:
            return
        poor = [g for g in range(len(self.masses)) if self._disappoints(g, target.dimension)]
        self._unsettle(problem, poor)

        densities, worth = list(self.proposal.groups), rule.worth_fitting(self.masses, n)
        fitted = [g for g, density in enumerate(densities) if worth[g] and not density.settled]
        walks = {
            g: (heaviest(self.recent[g][-1]), seed.child(g).child("tails"))
            for g in fitted
            if settings.tail_weight and self.masses[g] > np.exp(MAJOR) and len(self.recent[g][-1].points)
        }
        self._walk_tails(problem, walks)

        def improve(g: int) -> GroupDensity:
            rng, density = seed.child(g).generator(), self.proposal.groups[g]
            policy = RefitPolicy.of(self.recent[g][-1], settings) if density.bending else RefitPolicy()
            points, weights, size = pool(
                self.recent[g], problem.groups[g], self.tails[g], settings, policy.tilt, rng
            )
            if density.bending and size < 10 * target.dimension:
                return density
            mixture = replace(density.mixture, dof=problem.cluster.dof or policy.dof)
            density = replace(density, mixture=mixture)
            least, updates = rule.min_weight(self.masses[g], n), settings.updates * policy.effort
            shrinkage = problem.cluster.shrinkage
            return refit(density, points, weights, size, updates, policy.quadratic, shrinkage, least)

        for g, improved in zip(fitted, problem.workers.in_threads(improve, zip(fitted)), strict=True):
            densities[g] = improved
        weights = rule.adapting(self.masses, n)
        self.proposal = Proposal(densities, weights / weights.sum(), self.masses)
        if self.attempt:
            self.finished = len(self.steps) >= self.last_step
        else:
            settled = self.masses[[not density.settled for density in densities]].sum() < LIGHT / 10
            stop = STOP_RULES[settings.stop_rule]
            self.finished = (
                settled or len(self.steps) >= settings.max_steps or stop(self.steps, target.dimension)
            )
        if self.finished:
            self.recent = [[] for _ in self.recent]
        self.proposal, self.recent, self.tails = c_ordered((self.proposal, self.recent, self.tails))

    def _disappoints(self, g: int, d: int) -> bool:
        """Whether a Gaussian that matters does much worse than in its pilot."""
        log_weights = self.recent[g][-1].log_weights
        if not (self.proposal.groups[g].settled and self.masses[g] > LIGHT):
            return False
        return effective_size(normalised(log_weights)) < min_ess_fraction(d) / 1.5 * len(log_weights)

    def _unsettle(self, problem: AdaptationProblem, indices: list[int]) -> None:
        """Replace the Gaussians of these groups by a transport map and a mixture."""
        target, cluster = problem.target, problem.cluster
        tasks = [(cluster_group, target, problem.groups[g], cluster.components, cluster) for g in indices]
        densities = list(self.proposal.groups)
        for g, (density, evaluations) in zip(indices, problem.workers.map(counted, tasks), strict=True):
            densities[g], self.evaluations = density, self.evaluations + evaluations
        self.proposal = replace(self.proposal, groups=densities)

    @property
    def is_hopeless(self) -> bool:
        """Whether the weights are so uneven that further steps are unlikely to mend them."""
        least = HOPELESS[min(len(self.steps), len(HOPELESS)) - 1]
        return bool(self.steps) and max(step.perplexity for step in self.steps) < least

    def may_retry(self, settings: PmcSettings) -> bool:
        """Return whether a final sample that a few draws dominate may be thrown away, to adapt further."""
        return settings.tail_weight > 0 and self.attempt < MAX_RETRIES

    def reopen(self, problem: AdaptationProblem, outliers: Array, owners: Array, seed: Seed) -> None:
        """Run tail walks from the `outliers` (n, d) of a final sample, in the groups `owners`, and allow more steps."""
        self.attempt, self.finished, self.last_step = self.attempt + 1, False, len(self.steps) + RETRY_STEPS
        shape = TAIL_WALKERS, problem.target.dimension
        walks = {
            g: (np.resize(outliers[owners == g], shape), seed.child(self.attempt, g))
            for g in np.unique(owners).tolist()
        }
        self._unsettle(problem, [g for g in walks if self.proposal.groups[g].settled])
        self._walk_tails(problem, walks)

    def _walk_tails(self, problem: AdaptationProblem, walks: dict[int, tuple[Array, Seed]]) -> None:
        """Add to these groups' tails the states of chains from their starts."""
        tasks = [(tail_walk, problem.target, problem.groups[g].outline(), *walk) for g, walk in walks.items()]
        for g, (states, evaluations) in zip(walks, problem.workers.map(counted, tasks), strict=True):
            if len(self.tails) > 1:
                # A walk may have hopped into another mode.
                states = states[self.proposal.evaluate(states, g)[1].argmax(axis=0) == g]
            self.tails[g] = np.concatenate([self.tails[g], states])
            self.evaluations += evaluations

    def final_proposal(self, settings: PmcSettings) -> Proposal:
        """Return the adapted proposal, with the mixture weights for the final sample."""
        weights = MIXTURE_WEIGHTS[settings.shares].final(self.masses, self.proposal.shares)
        return Proposal(self.proposal.groups, weights / weights.sum(), self.masses)

    def _record(self, parts: list[Draws], settings: PmcSettings) -> None:
        log_weights = np.concatenate([chunk.log_weights for chunk in parts])
        if not np.isfinite(log_weights).any():
            raise QualityError("every draw from the proposal has zero probability; run the prerun longer")
        groups = self.proposal.groups
        alive = sum(len(groups[g].mixture.weights) for g in np.flatnonzero(self.proposal.shares))
        self.steps.append(AdaptationStep.of(log_weights, alive))
        self.evaluations += len(log_weights)
        weights = normalised(log_weights)
        self.masses = np.bincount(np.concatenate([chunk.group for chunk in parts]), weights, len(self.masses))
        for g, samples in enumerate(self.recent):
            rows = [(chunk.group == g) & (chunk.log_weights > -np.inf) for chunk in parts]
            points = np.concatenate([chunk.points[r] for chunk, r in zip(parts, rows, strict=True)])
            # Relative to the group's mixture weight, so that steps with different ones can be pooled.
            offset = np.log(self.proposal.shares[g]) if self.proposal.shares[g] else 0.0
            samples.append(StepDraws(points, log_weights[np.concatenate(rows)] + offset))
            del samples[: -settings.recycle]
