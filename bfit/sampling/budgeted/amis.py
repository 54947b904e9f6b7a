"""Adaptive multiple importance sampling (AMIS; Cornuet et al., arXiv:0907.1254), which adapts a budgeted proposal.

Each small step learns from all evaluations before it, weighted against the sum of all proposals so far. The
proposal is fitted to the posterior with its tails lifted, so that it reaches further than the mass does.
"""

from dataclasses import dataclass, field

import numpy as np

from bfit.arrays import Array
from bfit.sampling.budget import Budget
from bfit.sampling.budgeted.density_fit import WIDE, fit_density, gaussian, widened
from bfit.sampling.budgeted.surrogate import (
    MAX_DIMENSION,
    WALKERS,
    Network,
    as_gaussian,
    sample_surrogate,
    trust_in,
)
from bfit.sampling.context import Seed
from bfit.sampling.proposal.density import GroupDensity, Proposal
from bfit.sampling.results import AdaptationStep
from bfit.sampling.target import Target
from bfit.stats.weights import clipped, effective_size, normalised

LIFT = 0.5
"""A point is lifted by S to the power −LIFT, where S is the posterior mass below its ln P."""
WIDE_WHILE_ADAPTING = 0.25
"""The weight of the wide component while the proposal adapts."""
MIN_STEPS = 5
MIN_GAIN = 0.03
GOOD = 0.45
"""A step with a smaller ESS fraction is reason to go on, since a poor proposal gains in fits and starts."""
MAX_POINTS = 6000
"""Of a fit, or ten times a covariance's coefficients if that is more."""
USEFUL = 0.7
"""A surrogate with a smaller error in ln P is good enough to be sampled."""
LIGHT = 0.01
"""A mode with less of the mass gets no surrogate."""
CHECKED = 32
"""How many of the chains on a surrogate have their last state evaluated."""


def first_step(d: int) -> int:
    """Return the number of draws in the first step of one mode with d parameters."""
    return 150 + 25 * d + d * d // 2


def wide_proposal(densities: list[GroupDensity], masses: Array) -> Proposal:
    """Return the proposal to adapt with, from each mode's density and mass: its tails and light modes get extra
    draws.
    """
    weights = np.maximum(np.sqrt(masses) / np.sqrt(masses).sum(), min(0.05, 0.3 / len(masses)))
    wide = [widened(density, WIDE_WHILE_ADAPTING) for density in densities]
    return Proposal(wide, weights / weights.sum(), masses)


@dataclass
class Amis:
    """The state of AMIS: every evaluated point that has any probability, and the proposal fitted to them."""

    target: Target
    budget: Budget
    proposal: Proposal
    points: Array = field(init=False)
    log_density: Array = field(default_factory=lambda: np.empty(0))
    drawn: Array = field(default_factory=lambda: np.empty(0, dtype=bool))
    """Which points are draws from a proposal. The others come from the search or from a surrogate."""
    log_coverage: Array = field(default_factory=lambda: np.empty(0))
    """For each point, ln Σ n q over the steps so far, each of which drew n points from its q."""
    past: list[tuple[int, Proposal]] = field(default_factory=list)
    steps: list[AdaptationStep] = field(default_factory=list)
    networks: dict[int, Network] = field(default_factory=dict)
    known: dict[int, int] = field(default_factory=dict)
    """For each group, the last step in which the likelihood bore out its surrogate."""

    def __post_init__(self) -> None:
        self.points = np.empty((0, self.target.dimension))

    @property
    def explored(self) -> bool:
        """Whether every mode that matters has a surrogate that the likelihood has lately confirmed."""
        heavy = np.flatnonzero(self.proposal.masses > LIGHT).tolist()
        return all(g in self.known and self.known[g] >= len(self.steps) - 2 for g in heavy)

    @property
    def converged(self) -> bool:
        """Whether each of the last two steps was good, and hardly better than an earlier one."""
        if len(self.steps) < MIN_STEPS:
            return False
        *earlier, before, last = self.steps
        record = max(step.clipped_perplexity for step in earlier)
        return all(
            step.clipped_perplexity < (1 + MIN_GAIN) * record
            and step.ess_fraction > (0.7 * step.perplexity if self.explored else GOOD)
            for step in (before, last)
        )

    def add(self, points: Array, log_density: Array, drawn: bool = False) -> None:
        """Record points (n, d) and their ln P (n,). Only those `drawn` from a proposal count towards the masses."""
        points, log_density = points[log_density > -np.inf], log_density[log_density > -np.inf]
        coverage = np.full(len(points), -np.inf)
        for n, proposal in self.past if len(points) else ():
            coverage = np.logaddexp(coverage, np.log(n) + proposal.log_density(points))
        self.points, self.log_density = np.vstack([self.points, points]), np.r_[self.log_density, log_density]
        self.drawn = np.r_[self.drawn, np.full(len(points), drawn)]
        self.log_coverage = np.r_[self.log_coverage, coverage]

    def advance(self, n: int, seed: Seed) -> None:
        """Take one step: draw and evaluate n points, reweight all points, and refit each mode's density."""
        rng, proposal = seed.generator(), self.proposal
        u, origin = proposal.draw(n, rng)
        log_density = self.target.log_density(u)
        components = sum(len(group.mixture.weights) for group in proposal.groups)
        self.steps.append(AdaptationStep.of(log_density - proposal.log_density(u, origin), components))
        self.add(u, log_density, drawn=True)
        latest, responsibilities = proposal.evaluate(self.points)
        self.log_coverage = np.logaddexp(self.log_coverage, np.log(n) + latest)
        self.past.append((n, proposal))
        if not self.drawn.any():
            return
        responsibilities = np.maximum(responsibilities, -1e6)
        responsibilities -= np.logaddexp.reduce(responsibilities, axis=0)
        log_weights = self.log_density - self.log_coverage + responsibilities
        masses = normalised(np.logaddexp.reduce(log_weights[:, self.drawn], axis=1))
        rows = enumerate(zip(responsibilities, log_weights, masses, strict=True))
        self.proposal = wide_proposal([self._refit(g, *row, rng) for g, row in rows], masses)

    def final_proposal(self) -> Proposal:
        """Return the proposal for the final sample, which draws from each mode nearly by its mass."""
        masses = self.proposal.masses
        weights = np.maximum(masses, min(0.01, 0.1 / len(masses)))
        return Proposal([widened(g, WIDE) for g in self.proposal.groups], weights / weights.sum(), masses)

    def _refit(
        self, g: int, responsibility: Array, log_weights: Array, mass: float, rng: np.random.Generator
    ) -> GroupDensity:
        """Return group g's new density. Its log `responsibility` for each point is already part of `log_weights`."""
        n = len(responsibility)
        points, log_density, drawn = self.points[:n], self.log_density[:n], self.drawn[:n]
        old, rows = self.proposal.groups[g], drawn & (responsibility > -5)
        if rows.sum() < 10:
            return old
        clipped_weights = np.zeros(len(rows))
        clipped_weights[rows] = normalised(clipped(log_weights[rows]))
        below = _mass_below(log_density, clipped_weights)
        lifted = log_weights - LIFT * np.log(below + 1e-4)
        ceiling = clipped(lifted[rows]).max()
        # A point that is no draw counts only where it shows mass that the draws have yet to reach.
        rows |= (lifted > ceiling + 1) & (below > 0.005) & (responsibility > -1)
        weights = normalised(np.minimum(lifted[rows], ceiling))
        kept, weights = _rejection_control(weights, max(MAX_POINTS, 5 * points.shape[1] ** 2), rng)
        u, own = points[rows][kept], responsibility > -0.5
        if mass > LIGHT and own.any():
            trust = trust_in(log_density[own], u.shape[1])
            values = points[own][trust > 0], log_density[own][trust > 0], trust[trust > 0]
            if moments := as_gaussian(old.whitening, *values):
                self.known[g] = len(self.steps)
                return gaussian(*moments)
            if (network := self._network(g, *values, rng)) and self.budget.left >= CHECKED:
                states = self._surrogate_states(g, network, u[rng.choice(len(u), WALKERS, p=weights)], rng)
                # Successive states are worth about half as many independent ones.
                sizes = np.r_[effective_size(weights) * weights, np.full(len(states), 0.5)]
                u, weights = np.vstack([u, states]), sizes / sizes.sum()
        return fit_density(old, u, weights, rng)

    def _network(
        self, g: int, u: Array, values: Array, trust: Array, rng: np.random.Generator
    ) -> Network | None:
        """Return group g's surrogate, refitted to these points, or None if it is of no use."""
        if u.shape[1] > MAX_DIMENSION:
            return None
        network = self.networks.get(g) or Network.start(self.proposal.groups[g].whitening, values.max(), rng)
        if len(u) < 1.5 * network.size:
            return None
        network = self.networks[g] = network.fitted(u, values, trust, rng)
        return network if network.error < USEFUL else None

    def _surrogate_states(self, g: int, network: Network, starts: Array, rng: np.random.Generator) -> Array:
        """Return states of chains on group g's surrogate, or none if the likelihood disagrees with it in the tails."""
        states = sample_surrogate(network, starts, self.target.bounds, rng).reshape(-1, starts.shape[1])
        log_proposal, responsibilities = self.proposal.evaluate(states)
        own = np.flatnonzero(responsibilities[g] >= responsibilities.max(axis=0) - 1)
        ends = own[-WALKERS:]
        if len(ends) < CHECKED:
            return states[:0]
        checked = states[ends[np.argsort(log_proposal[ends] - network(states[ends]))[:CHECKED]]]
        truth = self.target.log_density(checked)
        self.add(checked, truth)
        if np.mean(np.abs(truth - network(checked)) < 1.5) < 0.75:
            return states[:0]
        self.known[g] = len(self.steps)
        return states[own]


def _mass_below(log_density: Array, weights: Array) -> Array:
    order = np.argsort(log_density, kind="stable")
    below = np.empty(len(weights))
    below[order] = np.cumsum(weights[order])
    return below


def _rejection_control(weights: Array, most: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return which points to keep and their new weights: light points cost as much as heavy ones, so few stand
    for all.
    """
    floor = 1 / min(most, 10 * effective_size(weights))
    kept = weights > floor * rng.random(len(weights))
    raised = np.maximum(weights[kept], floor)
    return kept, raised / raised.sum()
