"""The points that earlier climbs passed. A climb that meets one need not go the same way again."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.frugal.climb import Climb

NEAR = 0.2
"""In widths of the prior."""
NEAR_IN_SIGMAS = 3.0
"""In the widths that the climb has learnt. Both must hold, and ln P must agree as well as these imply."""


class Trails:
    """In the order of their ln P, each with the summit that it led to."""

    def __init__(self, d: int) -> None:
        self._points, self._heights, self._homes = np.empty((0, d)), np.empty(0), np.empty(0, dtype=int)

    def add(self, climb: Climb, home: int) -> None:
        """But for its last point, or trails would grow along a ridge from one meeting to the next."""
        heights = climb.heights[:-1]
        places = np.searchsorted(self._heights, heights)
        self._points = np.insert(self._points, places, climb.trail[:-1], axis=0)
        self._heights = np.insert(self._heights, places, heights)
        self._homes = np.insert(self._homes, places, home)

    def home(self, u: Array, value: float, root: Array) -> int | None:
        """Where a trail leads that passes just above this point, if any does."""
        rows = slice(*np.searchsorted(self._heights, [value, value + NEAR_IN_SIGMAS**2]))
        offsets = self._points[rows] - u
        near = np.flatnonzero(np.einsum("nd,nd->n", offsets, offsets) < NEAR**2)
        if len(near) == 0:
            return None
        sigmas = np.linalg.norm(np.linalg.solve(root, offsets[near].T), axis=0)
        return int(self._homes[rows][near[sigmas.argmin()]]) if sigmas.min() < NEAR_IN_SIGMAS else None
