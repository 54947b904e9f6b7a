"""Choose the coordinates in which the modes are searched for, and those in which they are sampled."""

from dataclasses import replace

import numpy as np

from bfit.arrays import Array
from bfit.sampling.modes.maxima import LocalMaximum, Maxima
from bfit.sampling.optimiser.newton import maximise
from bfit.sampling.target import Coordinates, Target
from bfit.stats.distributions import LogUniform, Uniform

TIGHT = 0.1
"""A parameter is well measured if, with the others fixed, it is known to this fraction of its prior's width."""
RIDGE = 5.0
"""It lies on a thin ridge if it is known so many times less well with the others free."""
TINY = 1e-3
"""Below this fraction, the curvatures could span more digits than the chains and the proposal keep."""
ZOOMED = 0.03
"""The width that such a parameter is given."""
ARCS = 24
KERNEL = 12.0
"""The concentration of the von Mises kernel that measures how crowded each of the arcs of a phase's range is."""
OFF_EDGE = 2.0
"""A maximum on an edge is at infinity under the probit map. Its run begins no further out than this instead."""


def for_search(target: Target) -> Coordinates:
    """Return coordinates that keep flat priors linear. Under the probit map, runs stall at their edges."""
    flat = [isinstance(prior.shape, Uniform | LogUniform) for prior in target.prior.priors]
    return Coordinates.plain(np.array(flat))


def turns(target: Target, parameters: Array, weights: Array, gain: float) -> Array:
    """Return each phase's turn (d,) that puts its ends where the points (n, d) are fewest, if fewer by `gain`."""
    found = target.map.turn.copy()
    for j in np.flatnonzero(target.periodic):
        low, high = target.prior.bounds[j]
        ends = np.r_[found[j] / (high - low), np.arange(ARCS) / ARCS]
        angles = 2 * np.pi * np.subtract.outer(ends, (parameters[:, j] - low) / (high - low))
        crowd = np.exp(KERNEL * (np.cos(angles) - 1)) @ weights / weights.sum()
        if crowd[0] > gain * crowd.min():
            found[j] = (high - low) * ends[crowd.argmin()]
    return found


def for_sampling(target: Target, maxima: list[LocalMaximum], space: str) -> Coordinates:
    """Return the coordinates that suit these heavy maxima, heaviest first, of a target in those of the search.

    Well-measured parameters stay linear, except at an edge, where the probit map makes a mode nearly Gaussian.
    """
    places = np.array([maximum.position for maximum in maxima])
    held = np.array([1 / np.linalg.norm(maximum.whitening, axis=0) for maximum in maxima])
    free = np.array([np.linalg.norm(maximum.root, axis=1) for maximum in maxima])
    room = np.abs(target.bounds[:, None] - places).min(axis=0)
    clear = (room > held) | target.periodic | (free > RIDGE * held)
    linear = (((held < TIGHT) & clear).mean(axis=0) >= 0.5) & ~target.always_normal
    linear = linear if space == "auto" else np.full(target.dimension, space == "original")
    parameters, tiny = target.parameters(places), linear & (held[0] < TINY) & ~target.always_normal
    turned = replace(Coordinates.plain(linear), turn=turns(target, parameters, np.ones(len(places)), 1))
    origin = target.in_coordinates(turned).coordinates(parameters[:1])[0]
    return replace(turned, origin=np.where(tiny, origin, 0), zoom=np.where(tiny, ZOOMED / held[0], 1))


def carried_over(new: Target, old: Target, maxima: list[LocalMaximum]) -> Maxima:
    """Return the maxima of the `new` target that lie by these of the `old`: the same posterior in other coordinates."""
    places = new.coordinates(old.parameters(np.array([maximum.position for maximum in maxima])))
    roots = np.array([maximum.root for maximum in maxima]) * (new.spread / old.spread)[:, None]
    on_edge = [np.abs(old.bounds - m.position).min(axis=0) < 1e-9 for m in maxima] & ~new.linear
    ends = maximise(new, np.where(on_edge, np.sign(places) * OFF_EDGE, places), roots)
    found = Maxima()
    found.add(new, replace(ends, converged=ends.log_density > -np.inf), np.array([m.starts for m in maxima]))
    return found
