"""Two islands of mixture chains, tempered from the prior and then adapted until the evidence stops rising.

Each island moves with the density that was fitted to the other, so that no chain is guided by its own past.
The tempering is sequential Monte Carlo (Del Moral, Doucet, Jasra, J. R. Stat. Soc. B 68 (2006) 411).
"""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from bfit.arrays import Array, c_ordered, slices
from bfit.runtime.workers import Workers
from bfit.sampling.context import Seed
from bfit.sampling.groups import Group
from bfit.sampling.optimiser.derivatives import inside, slopes
from bfit.sampling.proposal.density import GroupDensity, Proposal, draw
from bfit.sampling.proposal.transport import Whitening
from bfit.sampling.results import AdaptationStep
from bfit.sampling.settings import FEW_PARAMETERS
from bfit.sampling.target import MIN_NUISANCES, Target, counted
from bfit.sampling.tempering.guide import LEADING, fit_guide
from bfit.sampling.tempering.moves import Kernel, Population, run_chains
from bfit.stats.chains import bridge
from bfit.stats.weights import clipped, effective_size, normalised, systematic_resample

BLOCK = 512
"""The chains of a task. An island has two such blocks if it must tile more than `LEADING` fitted parameters."""
KEPT_SHARE = 0.35
"""Each stage of the tempering leaves this share of the effective sample size."""
TEMPERING = 4, 6, 32
ADAPTING = 12, 8, 128
"""The states that a chain keeps in a round, the moves between them, and the most components."""
FIRST_STEP = 0.5
CURVATURES = 32
"""The states over which the curvature is averaged when the nuisances are released."""
BRIDGE_DRAWS = 10_000
"""From each island's density in each round."""
MIN_ROUNDS, MAX_ROUNDS = 4, 40
STEADY = 0.02
"""The adaptation ends once two rounds have raised ln Z by less than this and its error."""
PROBING_DRAWS, MIN_PROBED = 20_000, 100
"""From the density of a mode that the chains may lack, and the effective draws that it takes to weigh that mode."""
LACKING, LACKING_SHARE = 5.0, 0.1
"""The chains lack a mode whose density would raise ln q by this much over this share of its mass."""
LEAST_MASS = 5e-4
"""A lighter mode would hold no chain."""


def one_density(density: GroupDensity) -> Proposal:
    """Return the proposal that has this density alone."""
    return Proposal([density], np.ones(1), np.ones(1))


def _next_power(log_likelihood: Array, power: float) -> float:
    def surplus(log_rise: float) -> float:
        weights = normalised(np.exp(log_rise) * log_likelihood)
        return effective_size(weights) / len(weights) - KEPT_SHARE

    if power == 1 or surplus(most := np.log(1 - power)) >= 0:
        return 1.0
    return power + float(np.exp(scipy.optimize.brentq(surplus, -700, most)))


def _from_prior(target: Target, group: Group, free: Array, count: int, seed: Seed) -> Population:
    """States with the `free` coordinates from the prior. Where P is mostly zero, the group's own make up the count."""
    rng = seed.generator()
    drawn = Population.at(target, np.where(free, target.draw_from_prior(count, rng), group.mean))
    if (possible := drawn.log_density > -np.inf).mean() > 0.05:
        return drawn.take(possible)
    known = Population.at(target, np.where(free, group.points, group.mean))
    return Population.join([drawn.take(possible), known.take(known.log_density > -np.inf)])


def _covariance(target: Target, states: Population, group: Group) -> Array:
    """For measurements, one over the mean Gauss-Newton curvature at some states, which unlike the `group`'s
    covariance is not too narrow across a curved ridge.
    """
    if not target.least_squares:
        return group.covariance
    few, root = states.take(slice(CURVATURES)), np.diag(target.spread)
    _, turns = slopes(target, few.position, few.log_density, root, few.log_density > -np.inf)
    turns = np.linalg.inv(root @ turns)
    return np.linalg.inv((turns.transpose(0, 2, 1) @ turns).mean(axis=0))


def _released(target: Target, states: Population, covariance: Array, held: Array, seed: Seed) -> Population:
    """The states with their nuisances drawn with this covariance, and the fitted parameters following those."""
    root = np.linalg.cholesky(covariance[np.ix_(held, held)])
    shifts = seed.generator().standard_normal((len(states.position), held.sum()))
    shifts = shifts @ np.linalg.solve(root, covariance[held])
    new = Population.at(target, inside(target, states.position + shifts))
    new.replace_where(new.log_density == -np.inf, states)
    return new


@dataclass
class Islands:
    """The state of both islands. Call `advance` until `finished`; then the `kernels` stay as they are."""

    states: list[Population]
    """Those of each island's last round, as rows. The last ones are where its chains are."""
    chains: int
    """Of each island."""
    free: Array
    frame: Whitening
    power: float = 0.0
    kernels: list[Kernel] = field(default_factory=list)
    evidences: list[float] = field(default_factory=list)
    steps: list[AdaptationStep] = field(default_factory=list)
    rounds: int = 0
    evaluations: int = 0
    finished: bool = False
    rising: bool = False
    """Whether ln Z was still rising when the adaptation had to end."""

    @classmethod
    def of(cls, target: Target, group: Group, seed: Seed) -> "Islands":
        """Return islands at draws from the prior. Among many nuisances, those are held at the `group`'s mean.

        If that leaves nothing to temper, or the prior gives no state, they start from the group's own states.
        """
        holds = target.nuisance.sum() >= MIN_NUISANCES and target.dimension > FEW_PARAMETERS
        free = ~target.nuisance if holds else np.ones(target.dimension, dtype=bool)
        chains = BLOCK * (2 if (~target.nuisance).sum() > LEADING else 1)
        count = TEMPERING[0] * chains
        states = [_from_prior(target, group, free, count, seed.child(island)) for island in range(2)]
        frame = Whitening(target.centre[free], np.diag(1 / target.spread[free]))
        if not (free.any() and all(len(own.position) for own in states)):
            states = [Population.at(target, group.points)] * 2
            return cls(states, chains, free | True, Whitening.of(group.mean, group.covariance), 1.0)
        return cls(states, chains, free, frame, evaluations=2 * count)

    def move(self, target: Target, states: int, thin: int, seed: Seed, workers: Workers) -> list[Population]:
        """Run the chains on, and return each island's states (chains, states). They retune the kernels' steps."""
        blocks = slices(self.chains, BLOCK)
        starts = [own.take(slice(-self.chains, None)) for own in self.states]
        tasks = [
            (target, kernel, own.take(rows), states, thin, seed.child(island, rows.start))
            for island, (kernel, own) in enumerate(zip(self.kernels, starts, strict=True))
            for rows in blocks
        ]
        parts, rates = zip(*workers.map(run_chains, tasks), strict=True)
        self.evaluations += 2 * self.chains * states * thin
        step, fresh = self.kernels[0].tuned(np.mean(rates, axis=0))
        if not self.finished:
            self.kernels = [replace(kernel, step=step, fresh=fresh) for kernel in self.kernels]
        islands = [Population.join(parts[: len(blocks)]), Population.join(parts[len(blocks) :])]
        self.states = [island.flat() for island in islands]
        return islands

    def evidence(
        self, target: Target, at_states: list[Array], draws: int, seed: Seed, workers: Workers
    ) -> tuple[Array, Array]:
        """Return each island's ln Z and error (2, 2), from ln(P/q) at its states; and that at so many `draws`."""
        parts = slices(draws, BRIDGE_DRAWS)
        tasks = [
            (target, kernel.proposal, rows.stop - rows.start, seed.child(island, rows.start))
            for island, kernel in enumerate(self.kernels)
            for rows in parts
        ]
        at_draws = np.concatenate([part.log_weights for part in workers.stream(draw, tasks, threads=True)])
        self.evaluations += len(at_draws)
        return np.array(list(map(bridge, at_states, np.split(at_draws, 2)))), at_draws

    def weigh(self, islands: list[Population]) -> list[Array]:
        """Return ln(P/q) (chains, states) at each island's states, with the q that it moves by."""
        return [
            own.log_density
            - kernel.proposal.log_density(own.position.reshape(-1, len(self.free))).reshape(self.chains, -1)
            for kernel, own in zip(self.kernels, islands, strict=True)
        ]

    def advance(self, target: Target, group: Group, seed: Seed, workers: Workers) -> None:
        """Do one round: raise the likelihood's power or release the nuisances if that is due, refit, and move."""
        self.rounds += 1
        seed, adapting = seed.child(self.rounds), self.power == 1
        if adapting and not self.free.all():
            covariance, evaluations = counted(_covariance, target, self.states[0], group)
            self.states = [
                _released(target, s, covariance, ~self.free, seed.child(k)) for k, s in enumerate(self.states)
            ]
            self.evaluations += evaluations + sum(len(own.position) for own in self.states)
            self.free, self.frame = self.free | True, Whitening.of(group.mean, covariance)
        elif not (adapting and self.kernels):
            self._raise_power(seed.generator())
        states, thin, most = ADAPTING if adapting else TEMPERING
        self._refit(target, most, seed.child("fit"), workers)
        islands = self.move(target, states, thin, seed.child("move"), workers)
        if adapting:
            at_states = self.weigh(islands)
            found, at_draws = self.evidence(target, at_states, BRIDGE_DRAWS, seed.child("draw"), workers)
            components = len(self.kernels[0].proposal.groups[0].mixture.weights)
            self.steps.append(AdaptationStep.of(at_draws, components))
            self.evidences.append(float(found[:, 0].mean()))
            rise, error = self.evidences[-1] - self.evidences[-3:][0], np.hypot(*found[:, 1]) / 2
            self.rising = not abs(rise) < STEADY + min(error, STEADY)
            self.finished = len(self.steps) >= (MAX_ROUNDS if self.rising else MIN_ROUNDS)
        vars(self).update(vars(c_ordered(self)))

    def _raise_power(self, rng: np.random.Generator) -> None:
        before = self.power
        self.power = _next_power(np.concatenate([own.log_likelihood for own in self.states]), before)
        weights = [normalised((self.power - before) * own.log_likelihood) for own in self.states]
        rows = [systematic_resample(own, TEMPERING[0] * self.chains, rng) for own in weights]
        self.states = list(map(Population.take, self.states, rows))

    def _refit(self, target: Target, most: int, seed: Seed, workers: Workers) -> None:
        first, second = (own.position for own in self.states)
        shared = fit_guide, target, self.power, self.free, self.frame
        tasks = [(*shared, second, first, most, seed.child(0)), (*shared, first, second, most, seed.child(1))]
        densities, evaluations = zip(*workers.map(counted, tasks), strict=True)
        tuning = (self.kernels[0].step, self.kernels[0].fresh) if self.kernels else (FIRST_STEP, 0.0)
        self.kernels = [Kernel(one_density(density), self.free, self.power, *tuning) for density in densities]
        self.frame, self.evaluations = densities[0].whitening, self.evaluations + sum(evaluations)

    def _lacks(self, density: GroupDensity, log_mass: float, u: Array) -> Array:
        """Whether a mode of this density and mass is far above what guides the chains, at each point (n, d)."""
        guides = [kernel.proposal.groups[0].log_densities(u, True)[1] for kernel in self.kernels]
        return np.asarray(log_mass + density.log_densities(u, True)[1] > np.max(guides, axis=0) + LACKING)

    def add_lost_modes(
        self, target: Target, groups: list[Group], densities: list[GroupDensity], seed: Seed
    ) -> list[int]:
        """Add those of the search's `densities` whose mass the chains lack, as tempering can miss a narrow mode.

        Each gets its share of the chains. Returns the indices of the `groups` that they lack, and
        whose density is too poor to weigh them.
        """
        rng, lost, unweighed = seed.generator(), [], []
        for index, density in enumerate(densities):
            draws = draw(target, one_density(density), PROBING_DRAWS, seed.child(index))
            scale = np.log(PROBING_DRAWS) + self.evidences[-1]
            whole = min(float(np.logaddexp.reduce(clipped(draws.log_weights))) - scale, 0)
            draws = draws.take(self._lacks(density, whole, draws.points) & (draws.log_weights > -np.inf))
            log_mass = np.logaddexp.reduce(draws.log_weights) - scale
            if log_mass < np.log(max(LEAST_MASS, LACKING_SHARE * np.exp(whole))):
                continue
            if effective_size(normalised(draws.log_weights)) >= MIN_PROBED:
                lost.append((density, draws, log_mass))
            elif self._lacks(density, whole, groups[index].states[:, -1]).mean() > 0.5:
                unweighed.append(index)
        self.evaluations += PROBING_DRAWS * len(densities)
        if not lost:
            return unweighed
        extra, drawn, log_masses = zip(*lost, strict=True)
        masses = normalised(np.r_[0, log_masses])
        shares = np.sqrt(masses) / np.sqrt(masses).sum()
        points = np.vstack([draws.points for draws in drawn])
        weights = (1 - masses[0]) * normalised(np.concatenate([draws.log_weights for draws in drawn]))
        for island, (kernel, own) in enumerate(zip(self.kernels, self.states, strict=True)):
            lacking = [self._lacks(density, min(mass, 0), own.position) for density, _, mass in lost]
            outside = ~np.any(lacking, axis=0) + 1e-300
            rows = systematic_resample(np.r_[masses[0] * outside / outside.sum(), weights], self.chains, rng)
            self.states[island] = Population.at(target, np.vstack([own.position, points])[rows])
            proposal = Proposal([*kernel.proposal.groups, *extra], shares, masses)
            self.kernels[island] = replace(kernel, proposal=proposal)
        return unweighed
