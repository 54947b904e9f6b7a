"""The rules of Beaujean's thesis (2012), where today's defaults have others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.chains import Chains, Walk, learn_covariance
from bfit.sampling.groups import r_value
from bfit.sampling.results import Step

MIN_DRAWS_PER_COMPONENT = 20
"""A component that expects fewer draws dies."""


def stepped_scale(scale: Array, acceptance: Array) -> Array:
    """Algorithm 1."""
    grow, shrink = (acceptance > 0.35) & (scale < 100), (acceptance < 0.15) & (scale > 1e-4)
    return scale * np.select([grow, shrink], [1.5, 1 / 1.5], 1.0)


class SteppedTuning:
    """The scale changes between rounds only, by a fixed factor."""

    def gain(self, rounds: int) -> float:
        return 0.0

    def learn(self, walked: Walk, age: int, neighbours: int) -> Chains:
        chains = learn_covariance(walked, age, neighbours, rescale=age == 1)
        return replace(chains, scale=stepped_scale(chains.scale, walked.acceptance)) if age > 1 else chains


def join_first_fit(states: Array, log_density: Array, r_critical: float) -> Integers:
    """Section 4.2.2: a chain joins the first group whose R stays small in every coordinate."""
    means, variances = states.mean(axis=1), states.var(axis=1)
    labels = np.full(len(states), -1)
    for chain in range(len(states)):
        for label in range(labels.max() + 2):
            labels[chain] = label
            members = labels == label
            if members.sum() == 1 or (r_value(means[members], variances[members]) < r_critical).all():
                break
    return labels


def perplexity_agrees(steps: Sequence[Step], d: int) -> bool:
    """Stop when two steps agree to 2 %, or above 92 %."""
    *_, before, now = [0.0, *(step.perplexity for step in steps)]
    return len(steps) > 2 and (abs(now - before) < 0.02 * now or now > 0.92)


class SharesByMass:
    """Each group is drawn from as often as it weighs, and dies if that is too seldom."""

    def worth_fitting(self, masses: Array, draws: int) -> Array:
        return masses * draws >= MIN_DRAWS_PER_COMPONENT

    def min_weight(self, mass: float, draws: int) -> float:
        return MIN_DRAWS_PER_COMPONENT / (draws * mass)

    def adapting(self, masses: Array, draws: int) -> Array:
        return np.where(self.worth_fitting(masses, draws), masses, 0)

    def final(self, masses: Array, adapting: Array) -> Array:
        return adapting
