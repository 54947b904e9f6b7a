"""Maximise without gradients: split Gaussians have steps, and maxima sit on them."""

from collections.abc import Callable

import numpy as np

from bfit.arrays import Array

GENERATIONS = 150
TOLERANCE = 2e-3
LEARNING_RATE = 0.5


def population(d: int) -> int:
    return max(40, 24 * d)


def evolve(
    function: Callable[[Array], Array],
    mean: Array,
    covariance: Array,
    bounds: Array,
    generations: int,
    rng: np.random.Generator,
) -> tuple[Array, float, bool]:
    """The best point between the lower and the upper `bounds`, its value, and whether the search converged.

    This is CMA-ES with its rank-μ update alone (Hansen, arXiv:1604.00772), which a large population allows.
    """
    d, size = len(mean), population(len(mean))
    ranks = np.log(size / 4 + 0.5) - np.log(np.arange(1, size // 4 + 1))
    ranks /= ranks.sum()
    root, widths = np.linalg.cholesky(covariance), np.sqrt(np.diag(covariance))
    best, best_value = mean, -np.inf
    for _ in range(generations):
        steps = rng.standard_normal((size, d))
        wanted = mean + steps @ root.T
        points = wanted.clip(*bounds)
        values = function(points)
        if values.max() > best_value:
            best, best_value = points[values.argmax()], float(values.max())
        # Points beyond an edge count a little less than the edge, or the search would drift out there.
        scores = values - 0.01 * (((wanted - points) / widths) ** 2).sum(axis=1)
        order = np.argsort(-scores, kind="stable")[: len(ranks)]
        if np.isfinite(scores[order[-1]]) and best_value - scores[order[-1]] < TOLERANCE:
            return best, best_value, True
        chosen = steps[order]
        mean = mean + root @ (ranks @ chosen)
        root = root @ np.linalg.cholesky(
            (1 - LEARNING_RATE) * np.eye(d) + LEARNING_RATE * (chosen.T * ranks) @ chosen
        )
    return best, best_value, False
