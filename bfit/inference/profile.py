"""Profile likelihoods: the least χ² over all other parameters, with the nuisances' priors and no others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.inference.maximum import highest
from bfit.inference.objective import Objective
from bfit.inference.valleys import WIDEST, Valley, find_valleys, spread_out
from bfit.sampling.context import Seed
from bfit.sampling.modes.multistart import ROUGHLY
from bfit.sampling.optimiser.chord import Chord
from bfit.sampling.optimiser.derivatives import inside
from bfit.sampling.optimiser.newton import Ends, maximise

MARGIN = 0.67
"""A profile is followed so far in Δχ² beyond its outermost contour."""
BEYOND = 8.75
"""Refits start from valleys that lie up to so much deeper than that, in ln P."""
ENOUGH = 5e-4
"""The gain in ln P that a point of a profile may leave."""
FIRST_VALUES, MAX_ROUNDS, MAX_VALUES = 9, 12, 150
JUMP, BEND = 1.0, 0.05
"""A cell is halved if √Δχ² changes by more across it, or would be interpolated less well."""
SCOUTS = 12
"""At a value, so many starts across the other fitted parameters' ranges look for a better valley."""
RIVALS, RIVAL_DEPTH = 2, 8.0
"""So many of the scouts' maxima get their nuisances freed, if those can have cost this much of ln P."""
HANDED_ON = 0.005
"""The gain in ln P for which a neighbour's valley is passed on further."""
SUBDIVISIONS = 16


@dataclass(frozen=True)
class Trace:
    """The best fits along one parameter, in ascending order of its coordinate."""

    column: int
    ends: Ends

    @property
    def nodes(self) -> Array:
        """The coordinates (k,) at which the parameter was held."""
        return self.ends.position[:, self.column]

    def joined(self, more: Ends) -> "Trace":
        """Return it with more best fits. Of two at one value, the higher stays."""
        ends = Ends.join([self.ends, more])
        order = np.lexsort([-ends.log_density, nodes := ends.position[:, self.column]])
        return Trace(
            self.column,
            ends.take(order[np.diff(nodes[order], prepend=-np.inf) > 1e-13 * np.abs(nodes).max()]),
        )

    def delta_chi2(self, top: float) -> Array:
        """Return the profile at the nodes, below the highest ln P. It is large where the likelihood is zero."""
        return np.clip(2 * (top - self.ends.log_density), 0, 1e6)

    def curve(self, top: float) -> tuple[Array, Array]:
        """Return finer nodes, and Δχ² there. Akima's curve does not swing at a kink."""
        nodes, values = self.nodes, self.delta_chi2(top)
        fine = np.interp(
            np.arange(SUBDIVISIONS * (len(nodes) - 1) + 1) / SUBDIVISIONS, range(len(nodes)), nodes
        )
        roots = np.interp(fine, nodes, np.sqrt(values))
        if len(nodes) < 3 or values.max() >= 1e6:
            return fine, roots**2
        return fine, np.maximum(scipy.interpolate.Akima1DInterpolator(nodes, values)(fine), 0)


def below_zero(x: Array, y: Array) -> Array:
    """Return the intervals (n, 2) of x in which the broken line through (x, y) is not above zero."""
    cells = np.flatnonzero(np.diff(is_in := y <= 0))
    crossings = x[cells] + (x[cells + 1] - x[cells]) * y[cells] / (y[cells] - y[cells + 1])
    return np.r_[x[:1][is_in[:1]], crossings, x[-1:][is_in[-1:]]].reshape(-1, 2)


def _light(position: Array, value: Array, converged: Array) -> Ends:
    return Ends(position, value, np.empty((*position.shape, 0)), converged)


class Profiler:
    """Makes the profiles of one objective, from the best fits (k, d) and some `draws` (n, d) of a posterior."""

    def __init__(
        self, objective: Objective, best_fits: Array, draws: Array, seed: Seed, sigma: float = 3
    ) -> None:
        """They reach the contour of `sigma` standard deviations in a plane."""
        self.reach = float(scipy.special.chdtri(2, scipy.special.erfc(sigma / 2**0.5))) + MARGIN
        self._depth = self.reach / 2 + BEYOND
        self.target, self._seed = objective.target, seed
        self._draws = self.target.coordinates(draws)
        self.valleys = find_valleys(
            self.target, self.target.coordinates(best_fits), seed.child("valleys"), self._depth
        )

    @property
    def best(self) -> Valley:
        """The least χ² so far. A profile may come upon a lower one."""
        return self.valleys[0]

    def values(self, column: int, nodes: Array) -> Array:
        """Return a parameter's values at these of its coordinates. On an edge of its range, they are that edge."""
        points = np.repeat(self.best.position[None], nodes.size, axis=0)
        points[:, column] = nodes.ravel()
        values = self.target.parameters(points)[:, column].reshape(nodes.shape)
        for edge, value in zip(self.target.bounds[:, column], self.target.prior.bounds[column], strict=True):
            values[np.abs(nodes - edge) < 1e-11] = value
        return values

    def _refit(self, chord: Chord, starts: Array, floor: Array | None = None) -> Ends:
        ends = chord.refit(self.target, starts, ENOUGH, floor)
        if self.target.least_squares:
            return ends
        # A user's likelihood may be rough.
        for row in np.flatnonzero(~ends.converged & (ends.log_density > self.best.value - 2 * self._depth)):
            found = highest(self.target, ends.take(np.array([row])), chord.root / 2, self._seed)
            ends.position[row] = self.target.coordinates(found.point[None])[0]
            ends.log_density[row], ends.converged[row] = found.value, found.converged
        return ends

    def least(self, held: list[int], nodes: Array, known: Array | None = None) -> Ends:
        """Return the best fits with the coordinates `held` at `nodes` (k, held), from each valley.

        The `known` (k, j, d) best fits nearby are further starts.
        """
        target, found = self.target, list[Ends]()
        for valley in self.valleys:
            near = np.tile(valley.position, (len(nodes), 1, 1))
            near = np.concatenate([near, known], axis=1) if known is not None and not found else near
            # The others follow as they would in a Gaussian, or stay.
            moved = near + (nodes[:, None] - near[..., held]) @ valley.chord.response(held)
            options = np.concatenate([moved, near], axis=1)
            options[..., held] = nodes[:, None]
            heights = target.log_density(inside(target, options).reshape(-1, target.dimension)).reshape(
                len(nodes), -1
            )
            starts = options[np.arange(len(nodes)), heights.argmax(axis=1)]
            floor = np.max([ends.log_density for ends in found], axis=0) - self._depth if found else None
            found.append(self._refit(valley.chord.holding(held), starts, floor))
        winner = np.argmax([ends.log_density for ends in found], axis=0)
        return Ends.join(found).take(winner * len(nodes) + np.arange(len(nodes)))

    def _with_rivals(self, held: list[int], ends: Ends, neighbours: Array, scouted: Array) -> Ends:
        """Let scouts at the nodes `scouted` look for better valleys, and hand those on to the `neighbours` (k, j)."""
        target, rng, d = self.target, self._seed.child("scouts").generator(), self.target.dimension
        if not (free := ~target.nuisance & ~np.isin(range(d), held)).any():
            return ends
        chord, near = self.best.chord.holding(held), ends.log_density > self.best.value - 2 * self._depth
        nodes = np.repeat(scouted, SCOUTS + SCOUTS // 3)
        likely = self._draws[rng.integers(len(self._draws), size=len(nodes))]
        starts = np.where(np.arange(len(nodes))[:, None] % 4 < 3, spread_out(target, len(nodes), rng), likely)
        fresh = np.arange(len(near))
        for _ in range(len(near)):
            fresh = np.flatnonzero(np.isin(neighbours, fresh).any(axis=1) & near[neighbours].any(axis=1))
            nodes = np.r_[nodes, fresh.repeat(neighbours.shape[1])]
            starts = np.vstack([starts, ends.position[neighbours[fresh].ravel()]])
            own = ends.take(nodes)
            found = maximise(target, np.where(free, starts, own.position), free=free, enough=ROUGHLY)
            middle = target.log_density((found.position + own.position) / 2)
            is_other = (found.log_density > own.log_density + HANDED_ON) | (
                middle < found.log_density - ROUGHLY
            )
            order = np.lexsort([-found.log_density, nodes])
            order = order[
                (is_other & (found.log_density > own.log_density - RIVAL_DEPTH * target.nuisance.any()))[
                    order
                ]
            ]
            order = order[
                (np.diff(nodes[order], prepend=-1) > 0)
                | (np.diff(found.log_density[order], prepend=0) < -ROUGHLY)
            ]
            order = order[np.arange(len(order)) - np.searchsorted(nodes[order], nodes[order]) < RIVALS]
            freed, before = self._refit(chord, found.position[order]), ends.log_density.copy()
            for row, node in enumerate(nodes[order]):
                if freed.log_density[row] > ends.log_density[node]:
                    for name in ("position", "log_density", "converged"):
                        getattr(ends, name)[node] = getattr(freed, name)[row]
            fresh, nodes, starts = (
                np.flatnonzero(ends.log_density > before + HANDED_ON),
                nodes[:0],
                starts[:0],
            )
            near = ends.log_density > self.best.value - 2 * self._depth
            if not len(fresh):
                break
        return ends

    def _note_best(self, ends: Ends) -> None:
        """Add a valley, if a profile has come upon a better one."""
        if ends.log_density.max() > self.best.value + HANDED_ON:
            start = ends.position[[ends.log_density.argmax()]]
            self.valleys.insert(
                0, find_valleys(self.target, start, self._seed.child("valleys"), self._depth)[0]
            )

    def _first_nodes(self, column: int) -> Array:
        """Around each valley, and over the posterior."""
        low, high = np.quantile(self._draws[:, column], [0.002, 0.998])
        nodes = [np.linspace(low, high, FIRST_VALUES)]
        for valley in (valley for valley in self.valleys if valley.value > self.best.value - self.reach / 2):
            width = min(np.linalg.norm(valley.chord.root[column]), (high - low) / 4)
            own = valley.position[column] + width * np.linspace(-3.6, 3.6, FIRST_VALUES)
            nodes = [
                *(other[(other < own[0] - width / 2) | (other > own[-1] + width / 2)] for other in nodes),
                own,
            ]
        return np.concatenate(nodes)

    def _next_nodes(self, trace: Trace, levels: Sequence[float]) -> Array:
        """Beyond an open end, in cells that are too coarse and, when there are none, at the `levels`' crossings."""
        nodes, roots = trace.nodes, np.sqrt(trace.delta_chi2(self.best.value))
        edges = self.target.bounds[:, trace.column].clip(-WIDEST, WIDEST)
        beyond = [
            nodes[end] + sign * max(np.ptp(nodes) / 8, 2 * abs(nodes[end] - nodes[inner])) * np.array([1, 2])
            for end, inner, sign in ((0, 1, -1), (-1, -2, 1))
            if roots[end] ** 2 < self.reach and sign * (edges[end] - nodes[end]) > 1e-9
        ]
        # At a minimum √Δχ² has a kink that is no error, so the bend is that of Δχ² against a parabola.
        slopes = np.diff(roots**2) / np.diff(nodes)
        bends = np.diff(np.pad(np.diff(slopes) / (nodes[2:] - nodes[:-2]), 1, "edge"))
        misses = np.abs(bends) * np.diff(nodes) ** 2 / 4 / np.maximum(roots[1:] + roots[:-1], 1)
        is_low = np.minimum(roots[1:], roots[:-1]) ** 2 < self.reach
        coarse = (
            is_low
            & ((np.abs(np.diff(roots)) > JUMP) | (misses > BEND))
            & (np.diff(nodes) > 1e-4 * np.ptp(nodes))
        )
        found = np.concatenate([*beyond, ((nodes[1:] + nodes[:-1]) / 2)[coarse]]).clip(*edges)
        if len(found) and len(nodes) < MAX_VALUES:
            return found
        fine, values = trace.curve(self.best.value)
        missing = [
            end
            for level in levels
            for end in below_zero(fine, values - level).flat
            if fine[0] < end < fine[-1] and abs(roots[np.abs(nodes - end).argmin()] - level**0.5) > 0.01
        ]
        return np.array(missing)

    def extended(self, trace: Trace, nodes: Array) -> Trace:
        """Return the trace with the best fits at further `nodes`."""
        sides = (np.searchsorted(trace.nodes, nodes)[:, None] + [-1, 0]).clip(0, len(trace.nodes) - 1)
        ends = self.least([trace.column], nodes[:, None], trace.ends.position[sides])
        # Where the two neighbours lie in different valleys, either may be the lower here.
        for side in sides.T if (~self.target.nuisance).sum() > 1 else ():
            starts = trace.ends.position[side]
            starts[:, trace.column] = nodes
            other = self._refit(self.best.chord.holding([trace.column]), starts, ends.log_density - 1)
            ends = Ends.join([ends, other]).take(
                np.arange(len(nodes)) + len(nodes) * (other.log_density > ends.log_density)
            )
        return trace.joined(ends)

    def trace(self, column: int, levels: Sequence[float]) -> Trace:
        """Return the profile of a parameter, with nodes where it crosses these `levels` of Δχ²."""
        edges = self.target.bounds[:, column]
        nodes = np.unique(self._first_nodes(column).clip(*edges))
        trace, scouted = Trace(column, self.least([column], nodes[:, None])), np.empty(0)
        for _ in range(MAX_ROUNDS):
            low, high = scouted[[0, -1]] if len(scouted) else (np.inf, -np.inf)
            if len(new := np.flatnonzero((trace.nodes < low) | (trace.nodes > high))):
                neighbours = (np.arange(len(trace.nodes))[:, None] + [-1, 1]).clip(0, len(trace.nodes) - 1)
                trace, scouted = (
                    replace(trace, ends=self._with_rivals([column], trace.ends, neighbours, new)),
                    trace.nodes,
                )
            self._note_best(trace.ends)
            trace = self.with_best(trace)
            if not len(nodes := np.unique(self._next_nodes(trace, levels))):
                break
            trace = self.extended(trace, nodes)
        return trace

    def with_best(self, trace: Trace) -> Trace:
        """Return the trace with the best fit among its nodes."""
        return trace.joined(
            _light(self.best.position[None], np.array([self.best.value]), np.array([self.best.converged]))
        )

    def _axis(self, trace: Trace, size: int) -> Array:
        """So many coordinates, shared among the intervals in which the profile is within reach."""
        fine, values = trace.curve(self.best.value)
        spans = below_zero(fine, values - self.reach)
        shares = np.sqrt(np.ptp(spans, axis=1))
        counts = np.diff(np.round(size * np.r_[0, shares.cumsum()] / shares.sum())).astype(int)
        return np.concatenate([np.linspace(a, b, count) for (a, b), count in zip(spans, counts, strict=True)])

    def plane(self, first: Trace, second: Trace, size: int) -> tuple[list[Array], Ends]:
        """Return the two axes (size,) of a plane in coordinates, and the best fits (size²,) on it."""
        held, axes = [first.column, second.column], [self._axis(trace, size) for trace in (first, second)]
        nodes = np.array(list(product(*axes)))
        nearest = [
            np.abs(t.nodes - x[:, None]).argmin(axis=1) for t, x in zip((first, second), nodes.T, strict=True)
        ]
        known = np.stack(
            [t.ends.position[rows] for t, rows in zip((first, second), nearest, strict=True)], axis=1
        )
        cells = np.array(list(product(range(size), repeat=2)))
        neighbours = (cells[:, None] + [[-1, 0], [1, 0], [0, -1], [0, 1]]).clip(0, size - 1) @ [size, 1]
        scouted = np.flatnonzero((cells % max(size // 5, 1) == 0).all(axis=1))
        ends = self._with_rivals(held, self.least(held, nodes, known), neighbours, scouted)
        self._note_best(ends)
        return axes, ends
