"""Groups of chains that sample the same mode, and estimates of their masses (thesis sections 3.1.2 and 4.2.2)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from bfit.arrays import Array, Integers
from bfit.sampling.chains import regular
from bfit.sampling.modes.variational import ModeGaussian

MAJOR = -7.0
NEGLIGIBLE = -18.0
"""Bounds on the estimated log mass, relative to the heaviest group."""


def bulk(d: int) -> float:
    """Return the squared distance, in standard deviations, that holds nearly all of a Gaussian in d dimensions."""
    return float(d + 4 * np.sqrt(2 * d))


@dataclass(frozen=True)
class Group:
    """The thinned states of chains that have mixed, after their burn-in, and their moments."""

    states: Array
    """An array (chains, states, d), with ln P (chains, states) in `log_density`, of every `thin`-th step."""
    log_density: Array
    thin: int
    starts: float
    """How many starts from the prior ended here."""
    mean: Array
    covariance: Array
    height: float
    """The mean log posterior ln P of the states."""
    height_spread: float
    """The standard deviation of their ln P."""
    gaussian: ModeGaussian | None = None
    """The mode's variational Gaussian, if one guided the chains."""

    @classmethod
    def of(cls, states: Array, log_density: Array, thin: int, starts: float) -> "Group":
        """Return the group of `states` (chains, states, d) with ln P (chains, states), and compute its moments."""
        mean = states.mean(axis=(0, 1))
        centred = states.reshape(-1, len(mean)) - mean
        covariance = regular(centred.T @ centred / len(centred)) + np.diag(1e-30 * (1 + mean**2))
        return cls(states, log_density, thin, starts, mean, covariance, log_density.mean(), log_density.std())

    def outline(self) -> "Group":
        """Return the group without its states, which is light to send to a worker."""
        return replace(self, states=self.states[:0], log_density=self.log_density[:0])

    @property
    def points(self) -> Array:
        """The states of all chains, as rows (n, d)."""
        return self.states.reshape(-1, len(self.mean))

    @property
    def effective_size(self) -> float:
        """The number of independent states, given that a random walk takes about 3d steps to forget where it was."""
        return self.log_density.size * min(1, self.thin / (3 * len(self.mean)))

    @cached_property
    def log_mass(self) -> float:
        """The log of the mode's mass up to a constant, as if it were Gaussian."""
        return float(self.height + np.linalg.slogdet(self.covariance)[1] / 2)

    @property
    def rising(self) -> bool:
        """Whether ln P is higher late than early, by more than chance."""
        n, d = self.log_density.shape[1], len(self.mean)
        rise = self.log_density[:, n // 2 :].mean() - self.log_density[:, : n // 2].mean()
        # In equilibrium ln P has the variance d/2 of a χ²/2.
        noise = np.sqrt(4 * (d / 2) / self.effective_size)
        return bool(rise > 4 * noise + 0.25 + d / 100)

    def contains(self, points: Array, log_density: Array) -> Array:
        """Return whether each of the points (n, d), with its ln P (n,), is typical of this group."""
        d, offset = points.shape[1], points - self.mean
        distance2 = np.einsum("nd,dn->n", offset, np.linalg.solve(self.covariance, offset.T))
        inside = (distance2 < bulk(d)) & (offset**2 < 25 * np.diag(self.covariance)).all(axis=1)
        return inside & (np.abs(log_density - self.height) <= 3 * self.height_spread)


def relative_log_masses(groups: list[Group]) -> Array:
    """Return each group's estimated log mass, less that of the heaviest."""
    masses = np.array([group.log_mass for group in groups])
    return masses - masses.max()


def major_groups(groups: list[Group]) -> list[Group]:
    """Return the groups that are heavy enough to show in the posterior."""
    return [group for group, mass in zip(groups, relative_log_masses(groups), strict=True) if mass > MAJOR]


def worth_keeping(groups: list[Group]) -> Array:
    """Return a mask of the groups that may matter. Few chains underestimate a volume, so a high ln P counts too."""
    masses, log_posteriors = relative_log_masses(groups), np.array([group.height for group in groups])
    return (masses > NEGLIGIBLE) | (log_posteriors > log_posteriors[masses.argmax()] - 5)


def heaviest_first(groups: list[Group]) -> list[Group]:
    """Return the groups that are worth keeping, by falling mass."""
    kept = [group for group, keep in zip(groups, worth_keeping(groups), strict=True) if keep]
    return sorted(kept, key=lambda group: -group.log_mass)


def without_hoppers(group: Group, groups: list[Group]) -> Group:
    """Return the group without its chains that visited another of the `groups`, whose mass they would bring along."""
    centre, width = np.median(group.states.mean(axis=1), axis=0), np.median(group.states.std(axis=1), axis=0)
    far = (np.abs(group.states - centre) > 6 * width).any(axis=2)
    visits = np.zeros(far.sum(), dtype=bool)
    for other in groups:
        if other is not group and far.any():
            visits |= other.contains(group.states[far], group.log_density[far])
    stay = ~np.isin(np.arange(len(far)), np.nonzero(far)[0][visits])
    if stay.all() or stay.mean() < 0.5:
        return group
    return Group.of(group.states[stay], group.log_density[stay], group.thin, group.starts)


def r_value(means: Array, variances: Array) -> Array:
    """Return Gelman and Rubin's R for long chains, from their means and variances with a row for each chain."""
    return 1 + (1 + 1 / len(means)) * means.var(axis=0, ddof=1) / (variances.mean(axis=0) + 1e-300)


def components(linked: Array) -> Integers:
    """Label the connected components of a symmetric matrix of links, in the order of their first members."""
    return np.asarray(scipy.sparse.csgraph.connected_components(linked, directed=False)[1], dtype=int)


def link_pairs(states: Array, log_density: Array, r_critical: float) -> Integers:
    """Return a group label for each chain, from `states` (chains, states, d) and their ln P (chains, states).

    Two chains are linked if their R is below `r_critical` in every coordinate and in ln P. Links are
    transitive, so a ring stays whole.
    """
    means = np.column_stack([states.mean(axis=1), log_density.mean(axis=1)])
    # The floor lets chains on one plateau of ln P agree.
    variances = np.column_stack([states.var(axis=1), log_density.var(axis=1) + 0.01])
    # This is r_value < r_critical for two chains, but with the smaller variance: a chain that has hopped
    # between two modes has a large one, and would join them.
    links = []
    for mean, variance in zip(means, variances, strict=True):
        smaller, larger = np.minimum(variances, variance), np.maximum(variances, variance)
        typical = np.sqrt(smaller * np.minimum(larger, 4 * smaller))
        close = (means - mean) ** 2 <= (r_critical - 1) / 0.75 * typical
        links.append(close.all(axis=1))
    return components(np.array(links))
