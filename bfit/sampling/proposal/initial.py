"""The second step of a fit: a first density for each group, which is a Gaussian where pilot draws allow it."""

from dataclasses import replace
from itertools import islice

import numpy as np

from bfit.arrays import Array
from bfit.sampling.context import Context, Seed
from bfit.sampling.groups import MAJOR, Group, relative_log_masses
from bfit.sampling.proposal.cluster import cluster_group
from bfit.sampling.proposal.density import GroupDensity, Proposal, log_normal
from bfit.sampling.proposal.mixture import Mixture
from bfit.sampling.proposal.transport import Whitening
from bfit.sampling.results import InitialProposal, ModeSearchResult
from bfit.sampling.settings import ClusterSettings, Settings
from bfit.sampling.target import Target, counted
from bfit.stats.normals import fill_with_normals
from bfit.stats.weights import clipped, effective_size, normalised

DEFENDED = 16
"""The leading directions in which the defensive part has heavy tails."""
NEARLY_PERFECT = 0.85
CANDIDATES, MIXED, COMPONENTS, TILT = 24, 8, 8, 1.3
"""Of so many leading directions, so many of the least Gaussian get a mixture, fitted to this power of the weights."""
WIDE = (0.12, 4, 3.0), (0.08, DEFENDED, 1.8)
"""Further components, for tails that the pilot has not reached: each one's share, directions and variance."""
HEAVY = np.log(30)
HOLE = 8.0
"""Bounds on ln(w/Z) at the chains' states."""


def min_ess_fraction(d: int) -> float:
    """Return the ESS fraction at which a Gaussian is kept. A transport map costs more, and gains less, at larger d."""
    return float(np.interp(d, [10, 60, 130], [0.8, 0.35, 0.15]))


def _log_weights(whitening: Whitening, z: Array, log_density: Array) -> Array:
    """Up to a constant that depends on d alone."""
    return log_density + np.einsum("dn,dn->n", z, z) / 2 - whitening.log_jacobian


def _corrected(whitening: Whitening, z: Array, log_weights: Array) -> Whitening:
    """Move the moments as far as the weights show them to be off. Unweighted, the draws are their own control."""
    weights = normalised(clipped(log_weights))
    excess = (weights - 1 / len(weights)).astype(np.float32)
    noise2, mean = float(excess @ excess), z @ excess
    return whitening.moved(mean.astype(float), (z * excess) @ z.T - np.outer(mean, mean), noise2)


def _with_mixture(density: GroupDensity, z: Array, log_weights: Array) -> GroupDensity:
    """Give the Gaussian a mixture in a few directions, if that fits a held-out part of its draws z (d, n)."""
    weights, z = normalised(TILT * clipped(log_weights)), z[:CANDIDATES]
    squares = np.square(z) - 1
    skews, tails = (squares * weights) @ z.T, (squares * weights) @ squares.T - 2 * np.eye(len(z))
    chosen = np.argsort(-(skews**2 + skews.T**2 + tails**2 / 4).sum(axis=1), kind="stable")[:MIXED]
    z, seen, m, unit = z[chosen], len(weights) * 5 // 6, len(chosen), density.mixture
    fits = Mixture.unit(m).doublings(
        z[:, :seen], weights[:seen], effective_size(normalised(TILT * clipped(log_weights[:seen]))), 5
    )
    mixture = next(islice(fits, COMPONENTS.bit_length() - 1, None))
    if not weights[seen:] @ (mixture.log_density(z[:, seen:]) - log_normal(z[:, seen:])) > 0:
        return density
    shares = np.array([share for share, _, _ in WIDE])
    weights = np.r_[mixture.weights * (1 - shares.sum()), shares]
    means, covariances = (np.repeat(own, len(weights), axis=0) for own in (unit.means, unit.covariances))
    means[: -len(WIDE), :m], covariances[: -len(WIDE), :m, :m] = mixture.means, mixture.covariances
    for covariance, (_, directions, variance) in zip(covariances[-len(WIDE) :], WIDE, strict=True):
        covariance[:directions] *= variance
    mean, matrix = density.whitening.mean, density.whitening.matrix
    whitening = Whitening(mean, np.vstack([matrix[chosen], np.delete(matrix, chosen, axis=0)]))
    return replace(density, whitening=whitening, mixture=Mixture(weights, means, covariances))


def gaussian_density(target: Target, group: Group, defensive: float, seed: Seed) -> GroupDensity | None:
    """Return a Gaussian for the group, tuned on pilot draws, or None if it is too poor."""
    rng, d = seed.generator(), target.dimension
    points, values = group.points, group.log_density.ravel()
    basis = group.gaussian.whitening.matrix if group.gaussian else None
    whitening = Whitening.of(group.mean, group.covariance, basis)
    # At the states of a mode whose weights would be log-normal, ln w has the variance −ln(ESS fraction).
    low, high = np.quantile(_log_weights(whitening, whitening.forward(points), values), [0.16, 0.84])
    noise = 0 if group.gaussian else d**2 / group.effective_size
    if ((high - low) / 2) ** 2 > -2 * np.log(min_ess_fraction(d)) + noise:
        return None
    n, best, fraction, log_evidence = max(4000, 100 * d), whitening, 0.0, 0.0
    for _ in range(3):
        z = fill_with_normals(np.empty((d, n), np.float32), rng)
        log_weights = _log_weights(whitening, z, target.log_density(whitening.inverse(z)))
        if log_weights.max() == -np.inf:
            break
        before, now = fraction, effective_size(normalised(log_weights)) / n
        if now > fraction:
            best, fraction, log_evidence = whitening, now, np.logaddexp.reduce(log_weights) - np.log(n)
            pilot = z, log_weights
        if now > NEARLY_PERFECT or now < 1.15 * before:
            break
        whitening = _corrected(whitening, z, log_weights)
    at_states = _log_weights(best, best.forward(points), values) - log_evidence
    # The mean of w/Z over the mode is one over the ESS fraction, and the chains see tails that the pilot misses.
    fraction = min(fraction, 1.2 / np.exp(np.minimum(at_states, np.log(300))).mean())
    heavy, holes = (at_states > HEAVY).mean(), (at_states > HOLE).mean()
    good = fraction >= min_ess_fraction(d) and heavy < 0.001 + 0.05 * (1 - fraction) ** 2 and holes < 0.001
    density = GroupDensity(best, None, Mixture.unit(min(DEFENDED, d)), defensive, settled=True)
    return (density if fraction > NEARLY_PERFECT else _with_mixture(density, *pilot)) if good else None


def first_density(
    target: Target, group: Group, major: bool, settings: ClusterSettings, seed: Seed
) -> GroupDensity:
    """Return a group's density: a Gaussian if that will do, or else a transport map and a mixture.

    A group that is not `major` gets fewer components.
    """
    if settings.gaussian and (density := gaussian_density(target, group, settings.defensive, seed)):
        return density
    components = settings.components if major else settings.minor_components or settings.components
    return cluster_group(target, group, components, settings)


def propose(target: Target, found: ModeSearchResult, settings: Settings, context: Context) -> InitialProposal:
    """Return the first proposal, with a density for each group that the search `found`."""
    groups, own = found.groups, settings.cluster
    context.tell("cluster", f"fitting a density to the chains of {len(groups)} mode(s)")
    target, major = found.target(target), relative_log_masses(groups) > MAJOR
    seed = context.seed.child("cluster")
    tasks = [(first_density, target, g, bool(major[k]), own, seed.child(k)) for k, g in enumerate(groups)]
    densities, evaluations = zip(*context.workers.map(counted, tasks), strict=True)
    # The chains cannot tell the masses, so every component, or a Gaussian in their place, starts with equal weight.
    weights = np.where(major, own.components, own.minor_components or own.components) * 1.0
    weights = np.where([d.settled for d in densities], weights, [len(d.mixture.weights) for d in densities])
    proposal = Proposal(list(densities), weights / weights.sum(), weights / weights.sum())
    return InitialProposal(replace(found, evaluations=found.evaluations + sum(evaluations)), proposal)
