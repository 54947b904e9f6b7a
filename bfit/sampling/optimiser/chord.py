"""Many refits of one least-squares problem, by the chord method: Newton steps that all share one curvature.

Kelley, Iterative Methods for Linear and Nonlinear Equations (1995), section 5.4.1. What does not converge so is
handed to `maximise`.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from bfit.arrays import Array, slices
from bfit.sampling.optimiser.derivatives import gradients, inside, jacobian_at
from bfit.sampling.optimiser.newton import Ends, maximise, strides, within_edges
from bfit.sampling.target import Target

FROZEN, TRUE = 4, 5
"""The most steps with the shared Jacobian, which cost two points each, and with a run's own gradient."""
LAST_STEP = 6.0
"""A step that gains about what the quadratic promised leaves about its gain over this."""
LONGEST = 8.0
"""Of a step, in strides."""
ROOTS = 2**21
"""The numbers in the roots of the runs that `maximise` gets at a time."""


@dataclass(frozen=True)
class Chord:
    """The quadratic model of ln P at one point, from which refits nearby take their steps."""

    position: Array
    root: Array
    """Of the inverse curvature (d, f). Refits move along its columns."""
    jacobian: Array | None = None
    """That (predictions, d) of a target with `least_squares`."""

    @classmethod
    def at(cls, target: Target, position: Array, root: Array, jacobian: Array | None = None) -> "Chord":
        """Return the model in the coordinates that `root` moves. With least squares it is Gauss-Newton's instead."""
        if not ((model := target.least_squares) and root.size):
            return cls(position, root)
        jacobian = jacobian_at(target, position) if jacobian is None else jacobian
        axes = np.flatnonzero(root.any(axis=1))
        pulls = model.pulls(jacobian[:, axes])
        precision = pulls.T @ pulls + np.diag(model.damping(target.spread)[axes] ** 2)
        precision *= 1 + 1e-12 * np.eye(len(axes))
        own = np.zeros((len(position), len(axes)))
        own[axes] = scipy.linalg.solve_triangular(
            np.linalg.cholesky(precision), np.eye(len(axes)), lower=True
        ).T
        return cls(position, own, jacobian)

    def holding(self, columns: list[int]) -> "Chord":
        """Return the model with these coordinates held."""
        root = self.root @ scipy.linalg.null_space(self.root[columns]) if columns else self.root
        root[columns] = 0
        return replace(self, root=root)

    def response(self, columns: list[int]) -> Array:
        """Return how (columns, d) the maximum follows these coordinates, if they are held elsewhere."""
        own = self.root[columns]
        sizes = np.linalg.norm(own, axis=1, keepdims=True)
        return np.linalg.pinv((own / sizes).T) @ self.root.T / sizes

    def _step(self, target: Target, points: Array, gradient: Array) -> tuple[Array, Array]:
        """Newton's steps (k, d) within the edges, and what each should gain."""
        slope = gradient @ self.root
        step, ends = slope.copy(), points + slope @ self.root.T
        if len(rows := np.flatnonzero(((ends < target.bounds[0]) | (ends > target.bounds[1])).any(axis=1))):
            roots = np.broadcast_to(self.root, (len(rows), *self.root.shape))
            step[rows] = within_edges(target, points[rows], roots, slope[rows], 1e6 * strides(target))
        return step @ self.root.T, np.einsum("kf,kf->k", step, slope - step / 2)

    def refit(self, target: Target, starts: Array, enough: float, floor: Array | None = None) -> Ends:
        """Return the maxima above the `starts` (k, d), to within about `enough`, and without roots of their own.

        A run that the cheap steps leave below its `floor` (k,) of ln P is given up.
        """
        position = inside(target, starts)
        value, (d, f) = target.log_density(position), self.root.shape
        ends = Ends(position, value, np.empty((len(value), d, 0)), np.isfinite(value) & (f == 0))
        wanted = np.isfinite(value) & (f > 0)
        if self.jacobian is not None:
            self._frozen_steps(target, ends, np.flatnonzero(wanted), enough)
            wanted &= value > (-np.inf if floor is None else floor)
            self._true_steps(target, ends, np.flatnonzero(wanted), enough)
        rows = np.flatnonzero(wanted & ~ends.converged)
        for part in (rows[own] for own in slices(len(rows), max(1, ROOTS // max(d * f, 1)))):
            found = maximise(target, position[part], self.root, enough=enough)
            position[part], value[part], ends.converged[part] = (
                found.position,
                found.log_density,
                found.converged,
            )
        return ends

    def _frozen_steps(self, target: Target, ends: Ends, rows: Array, enough: float) -> None:
        model = target.least_squares
        assert model and self.jacobian is not None
        for _ in range(FROZEN):
            if len(rows):
                slopes = model.slopes(model.predict(target.parameters(ends.position[rows])))
                rows = rows[self._try(target, ends, rows, slopes.T @ self.jacobian)[0] > enough]

    def _true_steps(self, target: Target, ends: Ends, rows: Array, enough: float) -> None:
        widths = np.linalg.norm(self.root, axis=1)
        for _ in range(TRUE):
            if len(rows):
                gradient = gradients(target, ends.position[rows], ends.log_density[rows], widths)
                gain, promised = self._try(target, ends, rows, gradient, True)
                is_quadratic = (promised / 3 < gain) & (gain < 3 * promised)
                ends.converged[rows] = (
                    np.where(is_quadratic, gain / LAST_STEP, np.maximum(promised, 10 * gain)) < enough
                )
                rows = rows[~ends.converged[rows] & is_quadratic]

    def _try(
        self, target: Target, ends: Ends, rows: Array, gradient: Array, search: bool = False
    ) -> tuple[Array, Array]:
        """Take a step in these rows where it gains. Return its gains in ln P, and those that it promised.

        With `search`, its length is corrected once, by a parabola.
        """
        start, before = ends.position[rows], ends.log_density[rows]
        step, promised = self._step(target, start, gradient)
        # A long step may leave the mode, or the region in which the theory is defined.
        step /= np.maximum(np.linalg.norm(step / strides(target), axis=1, keepdims=True) / LONGEST, 1)
        for _ in range(1 + search):
            value = target.log_density(tried := inside(target, start + step))
            better = value > ends.log_density[rows]
            ends.position[rows[better]], ends.log_density[rows[better]] = tried[better], value[better]
            step /= np.clip(2 - (value - before) / (promised + 1e-100), 0.25, 10)[:, None]
        return ends.log_density[rows] - before, promised
