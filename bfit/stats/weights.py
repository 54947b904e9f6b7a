"""Importance weights: their normalisation, clipping, diagnostics (thesis section 3.3.2) and resampling."""

import numpy as np

from bfit.arrays import Array, Integers


def normalised(log_weights: Array) -> Array:
    """Return the weights (n,) that sum to one, from their logarithms."""
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def clipped(log_weights: Array) -> Array:
    """Return log weights (n,) with the √n largest lowered to the least of those (Koblents, Míguez, arXiv:1208.5600)."""
    rank = len(log_weights) - max(1, int(np.sqrt(np.isfinite(log_weights).sum())))
    return np.minimum(log_weights, np.partition(log_weights, rank)[rank])


def capped(weights: Array) -> Array:
    """Return positive weights (n,) with the √n/4 largest lowered, if any is heavy, and with the same sum."""
    total = weights.sum()
    if weights.max() < total / 5000:
        return weights
    rank = len(weights) - int(np.sqrt(len(weights)) / 4) - 1
    lowered = np.minimum(weights, np.partition(weights, rank)[rank])
    return lowered * (total / lowered.sum())


def effective_size(weights: Array) -> float:
    """Return the effective sample size (Σw)²/Σw² of weights (n,) of any sum."""
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0.0


def perplexity(weights: Array) -> float:
    """Return exp(entropy)/n of normalised weights (n,), which is one if they are equal (thesis eq. 3.39)."""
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
    """Return the Kolmogorov distance between a `plain` sample and a `weighted` one, whose weights sum to one."""
    order = np.argsort(weighted)
    below = np.searchsorted(np.sort(plain), weighted[order], side="right") / len(plain)
    return float(np.abs(np.cumsum(weights[order]) - below).max())


def pareto_k(log_weights: Array) -> float | None:
    """Return the Pareto tail index (Vehtari et al., arXiv:1507.02646) of log weights (n,), or None without a tail.

    It is no check: a few draws from a defensive part make it large in samples that are right.
    """
    finite = log_weights[np.isfinite(log_weights)]
    if len(finite) < 100:
        return None
    count = int(min(len(finite) / 5, 3 * np.sqrt(len(finite))))
    tail = np.exp(np.sort(np.partition(finite, -count - 1)[-count - 1 :]) - finite.max())
    excess = tail[1:] - tail[0]
    if excess[count // 4] < 1e-9 * tail[0] + 1e-100:
        return None
    # The estimator of Zhang and Stephens, Technometrics 51 (2009) 316.
    points = 30 + int(np.sqrt(count))
    theta = 1 / excess[-1] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * excess[count // 4])
    k = np.log1p(-np.outer(theta, excess)).mean(axis=1)
    best = normalised(count * (np.log(-theta / k) - k - 1)) @ theta
    return float(np.log1p(-best * excess).mean())
