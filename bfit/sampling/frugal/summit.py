"""A quadratic surrogate of ln P around a summit, measured at about one standard deviation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfit.arrays import Array
from bfit.sampling.frugal.calls import Asking
from bfit.sampling.frugal.climb import Climb

RESCALINGS = 12
PASSES = 3


@dataclass(frozen=True)
class Summit:
    """ln P ≈ height − |root⁻¹ (u − centre)|² / 2."""

    centre: Array
    height: float
    root: Array

    @cached_property
    def _whitening(self) -> Array:
        return np.linalg.inv(self.root)

    @cached_property
    def log_mass(self) -> float:
        return float(self.height + np.linalg.slogdet(self.root)[1])

    def distance2(self, u: Array) -> float:
        z = self._whitening @ (u - self.centre)
        return float(z @ z)

    def explains(self, u: Array, value: float) -> bool:
        """Whether this point lies in the bulk of the mode, with about the ln P that the surrogate predicts."""
        d, drop = len(u), self.distance2(u) / 2
        return bool(2 * drop < d + 4 * np.sqrt(2 * d) and abs(self.height - drop - value) < 1 + drop / 4)

    def is_end_of(self, climb: Climb) -> bool:
        near = self.distance2(climb.end) < 9 and climb.height < self.height + 1
        return near or self.explains(climb.end, climb.height)


def unit_steps(centre: Array, height: float, steps: Array) -> Asking[tuple[Array, Array]]:
    """The columns of `steps`, scaled until ln P drops by about a half, and the drops: (2, d), along ± each.

    No step grows wider than the prior. One with zero probability on both sides shrinks.
    """
    steps, drops, todo = steps.copy(), np.empty((2, steps.shape[1])), np.arange(steps.shape[1])
    for attempt in range(RESCALINGS):
        drops[:, todo] = height - (yield centre + np.vstack([steps.T[todo], -steps.T[todo]])).reshape(2, -1)
        drop = _mean_drop(drops[:, todo])
        factor = np.where(
            np.isfinite(drop), (2 * np.maximum(drop, 1e-4)) ** (-0.5 if attempt < 3 else -0.25), 0.3
        )
        factor = np.minimum(factor, 1 / np.linalg.norm(steps[:, todo], axis=0))
        wrong = (factor < 0.55) | (factor > 1.8)
        if not wrong.any() or attempt == RESCALINGS - 1:
            break
        todo = todo[wrong]
        steps[:, todo] *= factor[wrong]
    return steps, drops


def _mean_drop(drops: Array) -> Array:
    """Of the two sides, or of the only one that has any probability."""
    return np.where(np.isfinite(drops).all(axis=0), drops.mean(axis=0), drops.min(axis=0))


def measure(centre: Array, height: float, root: Array) -> Asking[Summit]:
    """About d² calls, and as many again while the directions in `root` prove poor."""
    d = len(centre)
    i, j = np.triu_indices(d, 1)
    for _ in range(PASSES):
        steps, drops = yield from unit_steps(centre, height, root)
        single = np.clip(_mean_drop(drops), 0, 50)
        curvature = np.diag(2 * single)
        if d > 1:
            pairs = (steps[:, i] + steps[:, j]).T
            double = (height - (yield centre + np.vstack([pairs, -pairs]))).reshape(2, -1).mean(axis=0)
            limit = 2 * np.sqrt(single[i] * single[j])
            mixed = np.where(np.isfinite(double), double - single[i] - single[j], 0).clip(-limit, limit)
            curvature[i, j] = curvature[j, i] = mixed
        # The prior's curvature, which is about one, bounds that of a flat direction.
        values, vectors = np.linalg.eigh(curvature)
        root = steps @ vectors
        root /= np.sqrt(np.maximum(np.maximum(np.abs(values), 1e-3), (root**2).sum(axis=0)))
        if values.min() > 0.05:
            break
    return Summit(centre, height, root)
