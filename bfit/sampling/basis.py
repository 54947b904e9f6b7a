"""The directions in which a group's density is built, the most important first."""

import numpy as np

from bfit.arrays import Array
from bfit.sampling.groups import Group
from bfit.sampling.target import Target

MAX_DROP = 50.0


def evaluations_per_probe(d: int) -> int:
    return 4 * d


def _probe(target: Target, group: Group, probes: int, steps: Array) -> tuple[Array, Array]:
    """Some of the states, and the drops of ln P from each along ± each row of `steps`: (states, 2, d)."""
    rows = np.linspace(0, len(group.points) - 1, probes).astype(int)
    shifted = group.points[rows, None] + np.concatenate([steps, -steps])
    values = target.log_density(shifted.reshape(-1, len(steps))).reshape(probes, 2, -1)
    return group.points[rows], group.log_density.ravel()[rows, None, None] - values


def axes_by_width(target: Target, group: Group, probes: int) -> tuple[Array, Array]:
    """The coordinate axes as rows, narrowest first, and their variances: one over the mean curvature.

    For a Gaussian that is the conditional variance. For a ring it gives the thickness, not the radius.
    """
    widths = np.diag(np.linalg.inv(group.covariance)) ** -0.5
    _, drops = _probe(target, group, probes, np.diag(widths))
    variances = widths**2 / np.maximum(np.minimum(drops, MAX_DROP).sum(axis=1).mean(axis=0), 0.1)
    order = np.argsort(variances, kind="stable")
    return np.eye(len(widths))[order], variances[order]


def least_gaussian(target: Target, group: Group, probes: int) -> Array:
    """Directions as rows, by how far the slope of ln P along them departs from that of a Gaussian."""
    root, step = np.linalg.cholesky(group.covariance), 0.2
    whitening = np.linalg.inv(root)
    points, drops = _probe(target, group, probes, step * root.T)
    inside = np.isfinite(drops).all(axis=1)
    slopes = -np.diff(drops.clip(-MAX_DROP, MAX_DROP), axis=1)[:, 0] / (2 * step)
    departure = np.where(inside, slopes - (points - group.mean) @ whitening.T, 0)
    return np.linalg.eigh(departure.T @ departure)[1].T[::-1] @ whitening
