"""Measures of a set of importance weights (thesis section 3.3.2)."""

import numpy as np

from bfit.arrays import Array, Integers


def normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def clipped(log_weights: Array) -> Array:
    """Lower the √N largest to the smallest of them: Koblents and Míguez, arXiv:1208.5600."""
    rank = len(log_weights) - max(1, int(np.sqrt(np.isfinite(log_weights).sum())))
    return np.minimum(log_weights, np.partition(log_weights, rank)[rank])


def capped(weights: Array) -> Array:
    """Lower the √N/4 largest of these positive weights, if any is heavy, and keep their sum."""
    total = weights.sum()
    if weights.max() < total / 5000:
        return weights
    rank = len(weights) - int(np.sqrt(len(weights)) / 4) - 1
    lowered = np.minimum(weights, np.partition(weights, rank)[rank])
    return lowered * (total / lowered.sum())


def effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0.0


def perplexity(weights: Array) -> float:
    """Thesis eq. 3.39, for normalised weights."""
    positive = weights[weights > 0]
    return float(np.exp(-positive @ np.log(positive)) / len(weights))


def systematic_resample(weights: Array, n: int, rng: np.random.Generator | None = None) -> Integers:
    """Systematic resampling: return the indices (n,) of equally weighted draws, given `weights` of any sum.

    Each index appears n times its share of the weight, rounded up or down. Without `rng` the indices ascend
    and nothing is random; with it they are shuffled, and each count has exactly that mean.
    """
    levels = np.cumsum(weights)
    steps = np.arange(n) + 0.5 if rng is None else rng.permutation(n) + rng.random()
    return np.searchsorted(levels, steps * levels[-1] / n)


def largest_cdf_difference(plain: Array, weighted: Array, weights: Array) -> float:
    """The Kolmogorov distance between a sample and one with normalised weights."""
    order = np.argsort(weighted)
    below = np.searchsorted(np.sort(plain), weighted[order], side="right") / len(plain)
    return float(np.abs(np.cumsum(weights[order]) - below).max())
