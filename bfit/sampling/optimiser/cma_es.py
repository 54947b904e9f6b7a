"""The polish of a best fit where ln P has steps or walls: CMA-ES (Hansen, arXiv:1604.00772), which needs no slope."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.optimiser.derivatives import inside
from bfit.sampling.target import Target

GENERATIONS = 150
TOLERANCE = 2e-3
"""It has converged once the best quarter of a generation lies within this of the best ln P."""
LEARNING_RATE = 0.5
OUTSIDE = 0.01
"""Points beyond an edge count this much less for each squared width, or the search would drift out there."""


def population(f: int) -> int:
    """Return the size of a generation in f dimensions. It is so large that the rank-μ update alone will do."""
    return max(40, 24 * f)


def polish(
    target: Target, start: Array, root: Array, generations: int, rng: np.random.Generator
) -> tuple[Array, bool]:
    """Return the best point (d,) found from `start` along the columns of `root` (d, f), and whether that converged."""
    f, size = root.shape[1], population(root.shape[1])
    ranks = np.log(size / 4 + 0.5) - np.log(np.arange(1, size // 4 + 1))
    ranks /= ranks.sum()
    widths, mean = np.linalg.norm(root, axis=1) + 1e-300, start
    best, best_value = start, target.log_density(start[None])[0]
    for _ in range(generations):
        steps = rng.standard_normal((size, f))
        points = inside(target, wanted := mean + steps @ root.T)
        if (values := target.log_density(points)).max() > best_value:
            best, best_value = points[values.argmax()], values.max()
        scores = values - OUTSIDE * np.square((wanted - points) / widths).sum(axis=1)
        order = np.argsort(-scores, kind="stable")[: len(ranks)]
        if np.isfinite(scores[order[-1]]) and best_value - scores[order[-1]] < TOLERANCE:
            return best, True
        chosen = steps[order]
        mean = mean + root @ (ranks @ chosen)
        update = (1 - LEARNING_RATE) * np.eye(f) + LEARNING_RATE * (chosen.T * ranks) @ chosen
        root = root @ np.linalg.cholesky(update)
    return best, False
