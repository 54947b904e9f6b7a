"""Averages along the thin bands of a density on a grid, however they curve."""

import numpy as np

from bfit.arrays import Array
from bfit.stats._grids import interpolate

STEPS = 12
"""To either side."""
LONGEST_STEP = 0.01
"""As a fraction of the grid's side."""
MIN_COHERENCE = 0.8


def ridge_average(values: Array, xx: Array, yy: Array, xy: Array, chosen: Array) -> Array:
    """At the chosen nodes. The direction comes from local means of the products of the gradient's components."""
    # Twice the angle of the gradient; the length says how nearly all gradients nearby share it.
    cosine, sine = (xx - yy) / (xx + yy + 1e-300), 2 * xy / (xx + yy + 1e-300)
    nodes = np.nonzero(chosen & (cosine**2 + sine**2 > MIN_COHERENCE**2))
    spread = np.sqrt(np.abs(1 - np.hypot(cosine[nodes], sine[nodes])))
    # Steps are short where the band turns sharply or ends.
    straightness = np.minimum(1, 0.3 * (np.sqrt(1 - MIN_COHERENCE) / (spread + 1e-9) - 1))
    step = max(6, LONGEST_STEP * np.sqrt(values.size)) * straightness

    def at(field: Array, point: Array) -> Array:
        return interpolate(field, point.real.copy(), point.imag.copy())

    def heading(point: Array, last: Array | float) -> Array:
        turn = 1j * np.exp(0.5j * np.arctan2(at(sine, point), at(cosine, point)))
        return np.where((turn * np.conj(last)).real < 0, -turn, turn)

    start, total, norm = nodes[0] + 1j * nodes[1], values[nodes], np.ones(len(step))
    for sign in (1, -1):
        point, direction = start, sign * heading(start, 1.0)
        for count in range(1, STEPS + 1):
            direction = heading(point + step * direction / 2, direction)
            point = point + step * direction
            x, y = point.real, point.imag
            inside = (x >= 0) & (y >= 0) & (x <= values.shape[0] - 1) & (y <= values.shape[1] - 1)
            weight = inside * np.exp(-2 * (count / STEPS) ** 2)
            total, norm = total + weight * at(values, point), norm + weight
    result = values.copy()
    result[nodes] = total / norm
    return result
