"""Whether a climb has ended in a mode that is known: then no valley lies between it and that mode."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.groups import Group
from bfit.sampling.target import Target

WAY = np.array([0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1.0])
"""Where a line is searched for a valley. A narrow peak has its own close by."""
VALLEY = 1.0
NEAREST = 16


def _joined(target: Target, points: Array, heights: Array, goals: Array, lower: float) -> Array:
    """Whether the line from each point to its goal has no valley, and ends at most so much lower."""
    ways = points[:, None] + WAY[:, None] * (goals - points)[:, None]
    along = np.column_stack(
        [heights, target.log_density(ways.reshape(-1, target.dimension)).reshape(-1, len(WAY))]
    )
    behind, ahead = (
        np.maximum.accumulate(along, axis=1),
        np.maximum.accumulate(along[:, ::-1], axis=1)[:, ::-1],
    )
    return np.asarray(
        (along > np.minimum(behind, ahead) - VALLEY).all(axis=1) & (along[:, -1] > heights - lower)
    )


def _visited(target: Target, group: Group, points: Array) -> Array:
    """For each point, the highest of its copies that take their leading coordinates from a nearby state."""
    assert group.gaussian
    m, d = group.gaussian.leading, target.dimension
    states, asked = ((u - group.mean) @ group.gaussian.whitening.matrix[:m].T for u in (group.points, points))
    nearest = np.argsort(np.square(states).sum(axis=1) - 2 * asked @ states.T, axis=1, kind="stable")[
        :, :NEAREST
    ]
    copies = points[:, None] + (states[nearest] - asked[:, None]) @ group.gaussian.axes[:m]
    best = target.log_density(copies.reshape(-1, d)).reshape(len(points), -1).argmax(axis=1)
    return np.asarray(copies[np.arange(len(points)), best])


def belonging(target: Target, group: Group, top: Array, points: Array, heights: Array) -> tuple[Array, int]:
    """Which of the points belong to the group whose summit is `top`, and the evaluations."""
    offset = np.vstack([top, points]) - group.mean
    distance2 = np.einsum("nd,dn->n", offset, np.linalg.solve(group.covariance, offset.T))
    # A flat ridge joins distant points too, but the group has not seen those.
    near = np.flatnonzero(
        (distance2[1:] < 2 * distance2[0] + 64 + target.dimension / 2)
        & (np.square(offset[1:]) < 36 * np.diag(group.covariance)).all(axis=1)
    )
    belong, evaluations = np.zeros(len(points), dtype=bool), len(near) * len(WAY)
    if len(near):
        belong[near] = _joined(target, points[near], heights[near], top, 5.0)
    # Across a ring there is a valley, but the chains have gone round it.
    if len(rest := near[~belong[near]]):
        belong[rest] = _joined(
            target, points[rest], heights[rest], _visited(target, group, points[rest]), 3.0
        )
    return belong, evaluations + len(rest) * (len(WAY) + NEAREST)
