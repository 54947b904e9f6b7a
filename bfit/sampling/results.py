"""What the three steps of a fit hand on, and what a whole fit returns."""

from dataclasses import dataclass, field, replace

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.groups import Group
from bfit.sampling.proposal.density import Proposal
from bfit.sampling.target import Coordinates, Target
from bfit.stats.weights import normalised


@dataclass(frozen=True)
class ModeSearchResult:
    """The modes, from the search."""

    coordinates: Coordinates
    groups: list[Group]
    evaluations: int
    starts: int
    """From the prior of the fitted parameters."""
    full_starts: int
    """Those of them that moved in the nuisance parameters too."""
    rounds: int = 0
    problems: list[str] = field(default_factory=list)

    def sketch(self) -> "ModeSearchResult":
        """With only a few states of each chain, which is all that is needed once the sample is drawn."""
        rows = [slice(None, None, max(1, group.states.shape[1] // 16)) for group in self.groups]
        groups = [
            replace(g, states=g.states[:, r], log_density=g.log_density[:, r], thin=g.thin * r.step)
            for g, r in zip(self.groups, rows, strict=True)
        ]
        return replace(self, groups=groups)

    def target(self, target: Target) -> Target:
        """In the coordinates of the groups."""
        return target.in_coordinates(self.coordinates)


@dataclass(frozen=True)
class InitialProposal:
    """The first proposal. The evaluations in `found` include its own."""

    found: ModeSearchResult
    proposal: Proposal


@dataclass(frozen=True)
class AdaptationStep:
    """How good the proposal was before one of its updates."""

    draws: int
    perplexity: float
    ess_fraction: float
    clipped_perplexity: float
    components: int


@dataclass(frozen=True)
class Mode:
    mass: float
    log_evidence: float
    log_evidence_error: float
    mean: Array


@dataclass(frozen=True)
class ImportanceResult:
    """All about the final sample but its rows."""

    proposal: Proposal
    mode_of_group: Integers
    modes: list[Mode]
    """Heaviest first."""
    log_evidence: float
    log_evidence_error: float
    samples: int
    """The rows that were kept of the `draws`."""
    draws: int
    ess: float
    ess_fraction: float
    """Of the draws, before any were dropped."""
    perplexity: float
    pareto_k: float | None
    largest_chain_weight: float
    evaluations: int
    """Of all three steps."""
    attempts: int
    steps: list[AdaptationStep]
    problems: list[str]


@dataclass(frozen=True)
class WeightedSample:
    """Weighted draws, in the user's parameters and in random order. The mean weight is the evidence."""

    samples: Array
    log_weights: Array
    log_likelihood: Array
    log_prior: Array
    mode: Integers
    """Each draw's index among the modes."""

    @property
    def weights(self) -> Array:
        """They sum to one."""
        return normalised(self.log_weights)

    def moments(self, mode: int, target: Target | None = None) -> tuple[Array, Array]:
        """The mean and covariance of one mode. The weights are tempered, as a light one may have few draws.

        Given the target, they are taken across the ends of its phases, so a mean may lie beyond those.
        """
        rows = np.flatnonzero((self.mode == mode) & (self.log_weights > -np.inf))[:50_000]
        points, log_weights = self.samples[rows], self.log_weights[rows]
        weights = np.exp(np.minimum(log_weights - np.quantile(log_weights, 0.9), 0))
        if target:
            for j in np.flatnonzero(target.periodic):
                turns = points[:, j] / (period := np.diff(target.prior.bounds[j])[0])
                centre = np.angle(weights @ np.exp(2j * np.pi * turns)) / (2 * np.pi)
                points[:, j] -= period * (
                    np.round(turns - centre) - np.round(np.median(np.round(turns - centre)))
                )
        covariance = np.atleast_2d(np.cov(points.T, aweights=weights, ddof=0))
        covariance *= 1 + np.eye(len(covariance)) * len(covariance) / len(points) ** 2
        return np.average(points, axis=0, weights=weights), covariance


@dataclass(frozen=True)
class SamplerResult:
    found: ModeSearchResult
    result: ImportanceResult
    rows: WeightedSample

    @property
    def problems(self) -> list[str]:
        """The quality checks that failed."""
        return self.result.problems
