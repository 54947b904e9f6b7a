"""A profiled plane, and a finer one for its contours, which is refitted where a band is too thin for the grid."""

import numpy as np
import scipy

from bfit.arrays import Array, slices
from bfit.inference.belt import CONFIDENCE
from bfit.inference.profile import Profiler
from bfit.sampling.optimiser.newton import Ends
from bfit.stats.marginals import MarginalDensity

IN_A_PLANE = {level: float(scipy.special.chdtri(2, 1 - p)) for level, p in CONFIDENCE.items()}
JUMP = 1.5
"""A cell near the contours is halved if √Δχ² changes by more across it, or across its neighbours."""
DRAWN_NODES, MOST_NODES, MOST_REFITS = 160, 640, 8000
CEILING = 1e4


def _halved(axes: list[Array], values: Array) -> tuple[list[Array], Array]:
    finer = [np.interp(np.arange(2 * len(x) - 1) / 2, range(len(x)), x) for x in axes]
    for k in range(2):
        values = scipy.interpolate.Akima1DInterpolator(axes[k], values, axis=k)(finer[k])
    return finer, values.clip(0, CEILING)


def _coarse_cells(values: Array, reach: float) -> Array:
    """Those (n − 1, n − 1) in which Δχ² is steep, and may come within reach."""
    roots = np.sqrt(values)
    corners = np.array([roots[:-1, :-1], roots[1:, :-1], roots[:-1, 1:], roots[1:, 1:]])
    # A valley between two nodes shows in the slopes on either side.
    jumps = scipy.ndimage.maximum_filter(np.abs(corners[[0, 0, 3, 3]] - corners[[1, 2, 1, 2]]).max(axis=0), 3)
    return (jumps > JUMP) & (corners.min(axis=0) - jumps / 2 < reach**0.5)


def _refined(
    profiler: Profiler, held: list[int], axes: list[Array], ends: Ends
) -> tuple[list[Array], Array, bool]:
    def delta_chi2(own: Ends) -> Array:
        return np.clip(2 * (profiler.best.value - own.log_density), 0, CEILING)

    values, positions = delta_chi2(ends).reshape(len(axes[0]), -1), ends.position
    cells, most = np.argwhere(np.ones(values.shape)), len(positions) + MOST_REFITS
    while True:
        coarse = _coarse_cells(values, profiler.reach)
        wanted = np.zeros(2 * np.array(values.shape) - 1, dtype=bool)
        wanted[1::2, 1::2] = coarse
        wanted = scipy.ndimage.maximum_filter(wanted, 3)
        wanted[tuple(2 * cells.T)] = False
        is_spent = len(values) > MOST_NODES or len(positions) + wanted.sum() > most
        if len(values) > DRAWN_NODES and (is_spent or not coarse.any()):
            return axes, values, not _coarse_cells(values, IN_A_PLANE["68"]).any()
        (axes, values), cells, new = _halved(axes, values), 2 * cells, np.argwhere(wanted & (not is_spent))
        for part in (new[rows] for rows in slices(len(new), 500)):
            nodes, nearest = (
                np.column_stack([axes[0][part[:, 0]], axes[1][part[:, 1]]]),
                scipy.spatial.KDTree(cells),
            )
            found = profiler.least(held, nodes, positions[nearest.query(part, 3)[1]])
            values[tuple(part.T)] = delta_chi2(found)
            cells, positions = np.vstack([cells, part]), np.vstack([positions, found.position])


def profiled_plane(profiler: Profiler, held: list[int], axes: list[Array], ends: Ends) -> MarginalDensity:
    """Return Δχ² of the best fits on these `axes` of the coordinates `held`, with its `refined` copy."""

    def parameters(coordinates: list[Array]) -> list[Array]:
        return [profiler.values(column, axis) for column, axis in zip(held, coordinates, strict=True)]

    fine, values, resolved = _refined(profiler, held, axes, ends)
    return MarginalDensity(
        parameters(axes),
        np.maximum(2 * (profiler.best.value - ends.log_density), 0).reshape(len(axes[0]), -1),
        level_68=IN_A_PLANE["68"],
        level_95=IN_A_PLANE["95"],
        resolved=resolved,
        refined=MarginalDensity(parameters(fine), np.minimum(values, 3 * profiler.reach).astype(np.float32)),
    )
