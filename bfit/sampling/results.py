"""The results that the three steps of a fit hand on, and that a whole fit returns."""

from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array, Integers, RowWise
from bfit.sampling.groups import Group
from bfit.sampling.proposal.density import Proposal
from bfit.sampling.target import Coordinates, Target
from bfit.stats.weights import clipped, effective_size, normalised, perplexity


@dataclass(frozen=True)
class ModeSearchResult:
    """The result of the first step: a group of states for each mode, in `coordinates`, and any failed checks."""

    coordinates: Coordinates
    groups: list[Group]
    evaluations: int
    starts: int
    """The number of starts from the prior of the fitted parameters."""
    full_starts: int
    """Those of them that moved in the nuisance parameters too."""
    rounds: int = 0
    problems: list[str] = field(default_factory=list)

    def sketch(self) -> "ModeSearchResult":
        """Return a copy with only a few states of each chain, which is all that is needed once the sample is drawn."""
        rows = [slice(None, None, max(1, group.states.shape[1] // 16)) for group in self.groups]
        groups = [
            replace(g, states=g.states[:, r], log_density=g.log_density[:, r], thin=g.thin * r.step)
            for g, r in zip(self.groups, rows, strict=True)
        ]
        return replace(self, groups=groups)

    def target(self, target: Target) -> Target:
        """Return the target in the coordinates of the groups."""
        return target.in_coordinates(self.coordinates)


@dataclass(frozen=True)
class InitialProposal:
    """The result of the second step: the first proposal. The evaluations in `found` include its own."""

    found: ModeSearchResult
    proposal: Proposal


@dataclass(frozen=True)
class AdaptationStep:
    """The quality of the proposal before one of its updates, as measured on so many `draws`."""

    draws: int
    perplexity: float
    ess_fraction: float
    clipped_perplexity: float
    components: int

    @classmethod
    def of(cls, log_weights: Array, components: int) -> "AdaptationStep":
        """Return the step whose draws have these log weights (n,), from a proposal with so many `components`."""
        n = len(log_weights)
        if not np.isfinite(log_weights).any():
            return cls(n, 0.0, 0.0, 0.0, components)
        weights, robust = normalised(log_weights), perplexity(normalised(clipped(log_weights)))
        return cls(n, perplexity(weights), effective_size(weights) / n, robust, components)


@dataclass(frozen=True)
class Mode:
    """One mode of the posterior: its fraction of the mass, its own ln Z, and its mean (d,) in the user's parameters."""

    mass: float
    log_evidence: float
    log_evidence_error: float
    mean: Array


@dataclass(frozen=True)
class ImportanceResult:
    """The result of the third step: everything about the final sample but its rows, and any failed checks."""

    proposal: Proposal
    mode_of_group: Integers
    modes: list[Mode]
    """They are sorted by falling mass."""
    log_evidence: float
    log_evidence_error: float
    samples: int
    """The rows that were kept of the `draws`."""
    draws: int
    ess: float
    ess_fraction: float
    """The effective sample size per draw, before any draws were dropped."""
    perplexity: float
    pareto_k: float | None
    largest_chain_weight: float
    evaluations: int
    """The likelihood's evaluations in all three steps."""
    attempts: int
    steps: list[AdaptationStep]
    problems: list[str]
    chains: int = 0
    """If the rows are states of mixture chains, their number. The `ess` is then below that of the rows' weights."""


@dataclass(frozen=True)
class WeightedSample(RowWise):
    """Weighted draws (n, d), in the user's parameters and in random order. The mean weight is the evidence."""

    samples: Array
    log_weights: Array
    log_likelihood: Array
    log_prior: Array
    mode: Integers
    """Each draw's index among the modes."""

    @property
    def weights(self) -> Array:
        """The weights (n,), normalised to sum to one."""
        return normalised(self.log_weights)

    def moments(self, mode: int, target: Target | None = None) -> tuple[Array, Array]:
        """Return one mode's mean (d,) and covariance (d, d), with clipped weights, as a light mode may have few draws.

        Given the target, they are taken across the ends of its phases, so a mean may lie beyond those.
        """
        rows = np.flatnonzero((self.mode == mode) & (self.log_weights > -np.inf))[:50_000]
        points, log_weights = self.samples[rows], self.log_weights[rows]
        weights = np.exp(np.minimum(log_weights - np.quantile(log_weights, 0.9), 0))
        if target:
            for j in np.flatnonzero(target.periodic):
                turns = points[:, j] / (period := np.diff(target.prior.bounds[j])[0])
                centre = np.angle(weights @ np.exp(2j * np.pi * turns)) / (2 * np.pi)
                laps = np.round(turns - centre)
                points[:, j] -= period * (laps - np.round(np.median(laps)))
        # np.cov would copy the points three times.
        points -= (mean := weights @ points / weights.sum())
        points *= np.sqrt(weights / weights.sum())[:, None]
        covariance = points.T @ points
        covariance *= 1 + np.eye(len(covariance)) * len(covariance) / len(points) ** 2
        return mean, covariance


@dataclass(frozen=True)
class SamplerResult:
    """A whole fit: the modes that were `found`, the description of the final sample, and its `rows`."""

    found: ModeSearchResult
    result: ImportanceResult
    rows: WeightedSample

    @property
    def problems(self) -> list[str]:
        """The quality checks that failed."""
        return self.result.problems
