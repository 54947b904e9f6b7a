"""The rules that the loops call, under the names that the settings give them."""

from collections.abc import Callable, Sequence

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling import thesis
from bfit.sampling.chains import Chains, Walk, learn_covariance
from bfit.sampling.groups import link_pairs
from bfit.sampling.mixture import MIN_WEIGHT
from bfit.sampling.results import Step

MIN_STEPS = 3
MIN_GAIN = 0.03


class ContinuousTuning:
    """The scale follows the acceptance rate within each round, ever more slowly."""

    def gain(self, rounds: int) -> float:
        return float(2 / np.sqrt(rounds))

    def learn(self, walked: Walk, age: int, neighbours: int) -> Chains:
        return learn_covariance(walked, age, neighbours, rescale=True)


def gain_is_small(steps: Sequence[Step], d: int) -> bool:
    """Or the weights are so good that another step would cost more than it saves in the final sample."""
    if len(steps) > 1 and steps[-1].ess_fraction > np.interp(d, [10, 30, 100], [0.85, 0.65, 0.4]):
        return True
    history = [step.clipped_perplexity for step in steps]
    # A poor proposal gains in fits and starts, so it is judged over two steps.
    span = 1 if history[-1] > 0.8 else 2
    return len(history) >= MIN_STEPS + span and history[-1] < (1 + MIN_GAIN) * history[-1 - span]


class BalancedShares:
    """Light groups get enough draws to learn their shape, and to have an evidence of their own."""

    def worth_fitting(self, masses: Array, draws: int) -> Array:
        return masses > 1e-5

    def min_weight(self, mass: float, draws: int) -> float:
        return MIN_WEIGHT

    def adapting(self, masses: Array, draws: int) -> Array:
        return np.maximum(np.sqrt(masses) / np.sqrt(masses).sum(), 0.02)

    def final(self, masses: Array, adapting: Array) -> Array:
        return np.maximum(masses, min(0.005, 0.1 / len(masses)))


TUNINGS: dict[str, ContinuousTuning | thesis.SteppedTuning] = {
    "continuous": ContinuousTuning(),
    "thesis": thesis.SteppedTuning(),
}
GROUPINGS: dict[str, Callable[[Array, Array, float], Integers]] = {
    "pairs": link_pairs,
    "thesis": thesis.join_first_fit,
}
STOP_RULES: dict[str, Callable[[Sequence[Step], int], bool]] = {
    "gain": gain_is_small,
    "thesis": thesis.perplexity_agrees,
}
SHARES: dict[str, BalancedShares | thesis.SharesByMass] = {
    "balanced": BalancedShares(),
    "mass": thesis.SharesByMass(),
}
