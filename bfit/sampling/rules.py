"""The interchangeable rules of the sampler's loops: the defaults, and those of Beaujean's thesis (2012)."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.chains import Chains, Walk, learn_covariance
from bfit.sampling.groups import link_pairs, r_value
from bfit.sampling.proposal.mixture import MIN_WEIGHT
from bfit.sampling.results import AdaptationStep

MIN_DRAWS_PER_COMPONENT = 20
"""A component that expects fewer draws dies."""


def stepped_scale(scale: Array, acceptance: Array) -> Array:
    """Return the chains' scales, raised or lowered by 1.5 where the acceptance is out of range (thesis Algorithm 1)."""
    grow, shrink = (acceptance > 0.35) & (scale < 100), (acceptance < 0.15) & (scale > 1e-4)
    return scale * np.select([grow, shrink], [1.5, 1 / 1.5], 1.0)


class SteppedTuning:
    """The thesis' tuning of chains, whose scale changes only between rounds. Its methods are `ContinuousTuning`'s."""

    def gain(self, rounds: int) -> float:
        return 0.0

    def learn(self, walked: Walk, age: int, neighbours: int) -> Chains:
        chains = learn_covariance(walked, age, neighbours, rescale=age == 1)
        return replace(chains, scale=stepped_scale(chains.scale, walked.acceptance)) if age > 1 else chains


def join_first_fit(states: Array, log_density: Array, r_critical: float) -> Integers:
    """Return a group label for each chain in `states` (chains, states, d), as in thesis section 4.2.2.

    A chain joins the first group whose R stays below `r_critical` in every coordinate.
    """
    means, variances = states.mean(axis=1), states.var(axis=1)
    labels = np.full(len(states), -1)
    for chain in range(len(states)):
        for label in range(labels.max() + 2):
            labels[chain] = label
            members = labels == label
            if members.sum() == 1 or (r_value(means[members], variances[members]) < r_critical).all():
                break
    return labels


def perplexity_agrees(steps: Sequence[AdaptationStep], d: int) -> bool:
    """Return whether PMC stops by the thesis' rule: the last two perplexities agree to 2 %, or the last is
    above 92 %.
    """
    *_, before, now = [0.0, *(step.perplexity for step in steps)]
    return len(steps) > 2 and (abs(now - before) < 0.02 * now or now > 0.92)


class WeightsByMass:
    """The thesis' mixture weights: each group draws by its mass, or dies. Its methods are `BalancedWeights`'."""

    def worth_fitting(self, masses: Array, draws: int) -> Array:
        return masses * draws >= MIN_DRAWS_PER_COMPONENT

    def min_weight(self, mass: float, draws: int) -> float:
        return MIN_DRAWS_PER_COMPONENT / (draws * mass)

    def adapting(self, masses: Array, draws: int) -> Array:
        return np.where(self.worth_fitting(masses, draws), masses, 0)

    def final(self, masses: Array, adapting: Array) -> Array:
        return adapting


MIN_STEPS = 3
MIN_GAIN = 0.03


class ContinuousTuning:
    """The default tuning of chains, whose scale follows the acceptance rate within each round, ever more slowly."""

    def gain(self, rounds: int) -> float:
        """Return how strongly the scale follows the acceptance rate in the round with this number."""
        return float(2 / np.sqrt(rounds))

    def learn(self, walked: Walk, age: int, neighbours: int) -> Chains:
        """Return the chains with proposals learnt from the round `walked`, which is their `age`-th."""
        return learn_covariance(walked, age, neighbours, rescale=True)


def gain_is_small(steps: Sequence[AdaptationStep], d: int) -> bool:
    """Return whether PMC stops by the default rule: the perplexity hardly rises, or the ESS fraction stays high."""
    # One good step after a poor one is not enough: the proposal may still be growing along a curved ridge.
    least = min(step.ess_fraction for step in steps[-2:])
    if len(steps) > 1 and least > np.interp(d, [10, 30, 100], [0.85, 0.65, 0.4]):
        return True
    history = [step.clipped_perplexity for step in steps]
    # A poor proposal gains in fits and starts, so it is judged over two steps.
    span = 1 if history[-1] > 0.8 else 2
    return len(history) >= MIN_STEPS + span and history[-1] < (1 + MIN_GAIN) * history[-1 - span]


class BalancedWeights:
    """The default mixture weights, which give light groups enough draws to learn their shape and their evidence."""

    def worth_fitting(self, masses: Array, draws: int) -> Array:
        """Return a mask of the groups to refit, given their masses and the `draws` of a step."""
        return masses > 1e-5

    def min_weight(self, mass: float, draws: int) -> float:
        """Return the weight below which a component dies, within a group of this mass."""
        return MIN_WEIGHT

    def adapting(self, masses: Array, draws: int) -> Array:
        """Return the groups' unnormalised mixture weights for the next step of the adaptation."""
        return np.maximum(np.sqrt(masses) / np.sqrt(masses).sum(), 0.02)

    def final(self, masses: Array, adapting: Array) -> Array:
        """Return their unnormalised mixture weights for the final sample, given those of the last step."""
        return np.maximum(masses, min(0.005, 0.1 / len(masses)))


TUNINGS: dict[str, ContinuousTuning | SteppedTuning] = {
    "continuous": ContinuousTuning(),
    "thesis": SteppedTuning(),
}
GROUPINGS: dict[str, Callable[[Array, Array, float], Integers]] = {
    "pairs": link_pairs,
    "thesis": join_first_fit,
}
STOP_RULES: dict[str, Callable[[Sequence[AdaptationStep], int], bool]] = {
    "gain": gain_is_small,
    "thesis": perplexity_agrees,
}
MIXTURE_WEIGHTS: dict[str, BalancedWeights | WeightsByMass] = {
    "balanced": BalancedWeights(),
    "mass": WeightsByMass(),
}
