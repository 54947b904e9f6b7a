"""Paths along the thin bands of a density on a grid, however they curve."""

from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers
from bfit.stats._grids import interpolate

STEPS = 12
"""To either side."""
LONGEST_STEP = 0.01
"""As a fraction of the grid's side."""
MIN_COHERENCE = 0.8


@dataclass(frozen=True)
class Ridges:
    """For each node on a band, a path through it: arrays (points, nodes) of positions and weights."""

    nodes: tuple[Integers, ...]
    x: Array
    y: Array
    weights: Array
    straightness: Array
    """From 0, where the band turns sharply or ends, to 1."""

    @classmethod
    def of(cls, xx: Array, yy: Array, xy: Array, relevant: Array) -> "Ridges":
        """From the structure tensor: local means of the products of the gradient's components."""
        # Twice the angle of the gradient; the length says how nearly all gradients nearby share it.
        cosine, sine = (xx - yy) / (xx + yy + 1e-300), 2 * xy / (xx + yy + 1e-300)
        nodes = np.nonzero(relevant & (cosine**2 + sine**2 > MIN_COHERENCE**2))
        spread = np.sqrt(np.abs(1 - np.hypot(cosine[nodes], sine[nodes])))
        straightness = np.minimum(1, 0.3 * (np.sqrt(1 - MIN_COHERENCE) / (spread + 1e-9) - 1))

        def heading(point: Array, last: Array | float) -> Array:
            x, y = point.real.copy(), point.imag.copy()
            turn = 1j * np.exp(0.5j * np.arctan2(interpolate(sine, x, y), interpolate(cosine, x, y)))
            return np.where((turn * np.conj(last)).real < 0, -turn, turn)

        start, step = nodes[0] + 1j * nodes[1], max(6, LONGEST_STEP * np.sqrt(xx.size)) * straightness
        points, first = [start], heading(start, 1.0)
        for direction in (first, -first):
            point = start
            for _ in range(STEPS):
                direction = heading(point + step * direction / 2, direction)
                points.append(point := point + step * direction)
        x, y = np.array(points).real.copy(), np.array(points).imag.copy()
        distance = np.r_[0, np.tile(np.arange(1, STEPS + 1), 2)][:, None] / STEPS
        inside = (x >= 0) & (y >= 0) & (x <= xx.shape[0] - 1) & (y <= xx.shape[1] - 1)
        weights = inside * np.exp(-2 * distance**2)
        return cls(nodes, x, y, weights / weights.sum(axis=0), straightness)

    def average(self, values: Array) -> Array:
        along = interpolate(values, self.x.ravel(), self.y.ravel()).reshape(self.x.shape)
        return np.einsum("pn,pn->n", along, self.weights)
