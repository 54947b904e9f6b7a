"""Find the best fit near a mode without gradients: the split Gaussians have steps, and maxima sit on them."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.seeds import Seed
from bfit.sampling.target import Target

GENERATIONS = 150
TOLERANCE = 2e-3
LEARNING_RATE = 0.5


def population(d: int) -> int:
    return max(40, 24 * d)


def maximise(
    target: Target, mean: Array, covariance: Array, generations: int, seed: Seed
) -> tuple[Array, float]:
    """The maximum of likelihood times prior in the user's parameters, from a mode's mean and covariance.

    This is CMA-ES with its rank-μ update alone (Hansen, arXiv:1604.00772), which a large population allows.
    """
    rng, d, size = seed.generator(), len(mean), population(len(mean))
    low, high = target.prior.bounds.T
    margin = np.where(np.isfinite(high - low), 1e-12 * (high - low), 0)
    ranks = np.log(size / 4 + 0.5) - np.log(np.arange(1, size // 4 + 1))
    ranks /= ranks.sum()
    root = np.linalg.cholesky(covariance + np.diag(1e-12 * np.diag(covariance) + 1e-300))
    best, best_value = mean, -np.inf
    for _ in range(generations):
        steps = rng.standard_normal((size, d))
        wanted = mean + steps @ root.T
        points = wanted.clip(low + margin, high - margin)
        values = target.log_likelihood(points) + target.log_prior(points)
        if values.max() > best_value:
            best, best_value = points[values.argmax()], float(values.max())
        # Points beyond an edge count a little less than the edge, or the search would drift out there.
        scores = values - 0.01 * (((wanted - points) / np.sqrt(np.diag(covariance) + 1e-300)) ** 2).sum(
            axis=1
        )
        order = np.argsort(-scores, kind="stable")[: len(ranks)]
        if np.isfinite(scores[order[-1]]) and best_value - scores[order[-1]] < TOLERANCE:
            break
        chosen = steps[order]
        mean = mean + root @ (ranks @ chosen)
        root = root @ np.linalg.cholesky(
            (1 - LEARNING_RATE) * np.eye(d) + LEARNING_RATE * (chosen.T * ranks) @ chosen
        )
    return best, best_value
