"""Likelihoods that are not Gaussian: one on a grid, and the thesis' Amoroso form for a search."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from math import lgamma, log, sqrt
from typing import Any, final

import numpy as np
import scipy

from bfit.arrays import Array, Number
from bfit.errors import InputError
from bfit.measurements._likelihood import GridInterpolator
from bfit.measurements.gaussians import FAR, MeasurementLikelihood, MultivariateGaussian

OPEN_EDGE = 3.8
"""An edge at which χ² has risen this far (the 95 % interval) is where the table stops, not the observable."""
TAIL_SIGMAS = 6.0
FINE_POINTS = {1: 4000, 2: 250}
"""On each axis of the grid for integrals, by the number of axes."""


def _edges(axis: Array) -> Array:
    """Of the cells of the trapezoidal rule."""
    return np.concatenate([axis[:1], (axis[1:] + axis[:-1]) / 2, axis[-1:]])


def _slopes(values: Array, axis: Array, along: int, slack: Array) -> Array:
    """Exact for a parabola, but limited so that the cubics do not swing beside a cliff (after Hyman, 1983).

    Only between nodes that have slack can χ² dip, as it does at a peak.
    """
    rows, slack = np.moveaxis(values, along, -1), np.moveaxis(slack, along, -1)
    limits = (3 * np.abs(np.diff(rows)) + slack[..., 1:] * slack[..., :-1]) / np.diff(axis)
    limits = np.concatenate([limits[..., :1], limits, limits[..., -1:]], axis=-1)
    limit = np.minimum(limits[..., :-1], limits[..., 1:])
    return np.moveaxis(np.gradient(rows, axis, axis=-1, edge_order=2).clip(-limit, limit), -1, along)


@final
@dataclass(frozen=True)
class Tabulated(MeasurementLikelihood):
    """A likelihood of one or two numbers on a grid, whose χ² is interpolated by cubics.

    Beyond the grid √χ² grows linearly, as for a Gaussian. The likelihood falls to zero at a node where it is
    zero, and stays there between such nodes and beyond them.
    """

    axes: tuple[Array, ...]
    values: Array
    """χ² up to a constant, with an index for each axis. It is infinite where the likelihood is zero."""

    @cached_property
    def _finite(self) -> Array:
        """What the cubics go through. Each step into the zeros counts as one more σ, before they are cut off."""
        chi2, zero = self.values - self.values.min(), np.isinf(self.values)
        if not zero.any():
            return chi2
        steps = scipy.ndimage.distance_transform_edt(zero)
        return np.where(zero, (np.sqrt(max(chi2[~zero].max(), OPEN_EDGE)) + steps) ** 2, chi2)

    @cached_property
    def edge_chi2(self) -> Array:
        """The least χ² on the lower and on the upper edge of each axis, as an array (2, k)."""
        return np.array([[self._finite.take(end, d).min() for d in range(len(self.axes))] for end in (0, -1)])

    @cached_property
    def _tail_widths(self) -> Array:
        """Those of Gaussians from the best node to the edges. An edge near the peak takes the other's."""
        best = np.unravel_index(self._finite.argmin(), self._finite.shape)
        reach = np.array([np.abs(axis[[0, -1]] - axis[i]) for axis, i in zip(self.axes, best, strict=True)]).T
        widths = reach / np.sqrt(np.maximum(self.edge_chi2, 1))
        return np.where(self.edge_chi2 > 1, widths, widths.max(axis=0))

    def _table(self, lowest: float) -> GridInterpolator:
        nodes, zero = [self._finite - lowest], np.isinf(self.values)
        slack = 1.0 - (scipy.ndimage.binary_dilation(zero) if zero.any() else zero)
        for d, axis in enumerate(self.axes):
            nodes += [_slopes(values, axis, d, slack) for values in nodes]
        tails, support = self._tail_widths.T.ravel(), 1.0 - zero.ravel()
        return GridInterpolator(self.axes[0], self.axes[-1], np.stack(nodes, axis=-1).ravel(), tails, support)

    @staticmethod
    def _on_grid(table: GridInterpolator, axes: list[Array]) -> Array:
        points = np.meshgrid(*axes, indexing="ij")
        return table(points[0].ravel(), points[-1].ravel()).reshape(points[0].shape)

    @cached_property
    def _peak(self) -> tuple[Array, float]:
        """Where the interpolated χ² is least, and its value there, by zooming in on the best node."""
        best = np.unravel_index(self._finite.argmin(), self._finite.shape)
        point = [axis[i] for axis, i in zip(self.axes, best, strict=True)]
        cells = [np.diff(axis[max(i - 1, 0) : i + 2]).max() for axis, i in zip(self.axes, best, strict=True)]
        table = self._table(-1.0)
        for zoom in range(14):
            steps = np.linspace(-3, 3, 25) / 4**zoom
            axes = [
                (x + h * steps).clip(a[0], a[-1]) for x, h, a in zip(point, cells, self.axes, strict=True)
            ]
            chi2 = self._on_grid(table, axes)
            best = np.unravel_index(chi2.argmin(), chi2.shape)
            point = [axis[i] for axis, i in zip(axes, best, strict=True)]
        return np.array(point), float(chi2.min()) - 1

    @cached_property
    def compiled(self) -> GridInterpolator:
        """The interpolator of χ², which is zero at the peak."""
        return self._table(self._peak[1])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("compiled", "_fine")}

    @cached_property
    def _fine(self) -> tuple[list[Array], Array]:
        """A finer grid, which has the peak and the tails, and χ² on it."""
        axes = []
        for d, axis in enumerate(self.axes):
            parts = -(-FINE_POINTS[len(self.axes)] // len(axis))
            inner = np.interp(np.arange((len(axis) - 1) * parts + 1) / parts, np.arange(len(axis)), axis)
            edges = self.edge_chi2[:, d]
            remaining = np.maximum(TAIL_SIGMAS - np.sqrt(edges), 0)
            reach = self._tail_widths[:, d] * (edges > OPEN_EDGE) * remaining
            tails = axis[[0, -1]] + np.linspace(0, 1, 40)[:, None] * reach * [-1, 1]
            axes.append(np.unique([*inner, *tails.ravel(), self.centre[d]]))
        return axes, self._on_grid(self.compiled, axes)

    def _cells(self) -> tuple[list[Array], Array]:
        """The edges of a cell around each point of the fine grid, and the integral of L/max over it."""
        axes, chi2 = self._fine
        edges = [_edges(axis) for axis in axes]
        return edges, np.exp(-chi2 / 2) * reduce(np.multiply.outer, map(np.diff, edges))

    def _profile(self, d: int) -> tuple[Array, Array]:
        axes, chi2 = self._fine
        return axes[d], chi2 if len(axes) == 1 else chi2.min(axis=1 - d)

    @property
    def centre(self) -> Array:
        return self._peak[0]

    @cached_property
    def errors(self) -> Array:
        ends = []
        for d in range(len(self.axes)):
            axis, chi2 = self._profile(d)
            first, last = np.flatnonzero(chi2 <= 1)[[0, -1]]
            pairs = [first, max(first - 1, 0)], [last, min(last + 1, len(axis) - 1)]
            ends.append([np.interp(1, np.sqrt(chi2[pair]), axis[pair]) for pair in pairs])
        return np.abs(np.array(ends).T - self.centre)

    @cached_property
    def log_peak(self) -> float:
        return -float(np.log(self._cells()[1].sum()))

    def _chi2(self, predictions: Array) -> Array:
        return self.compiled(np.ascontiguousarray(predictions[0]), np.ascontiguousarray(predictions[-1]))

    def _errors_towards(self, predictions: Array) -> Array:
        """Of the Gaussians that have the profile's χ² at the predictions."""
        chi2 = np.empty(len(self.axes))
        for d, value in enumerate(predictions):
            axes = [np.array([value]) if k == d else axis for k, axis in enumerate(self._fine[0])]
            chi2[d] = self._on_grid(self.compiled, axes).min()
        distances = np.abs(predictions - self.centre)
        return np.where(distances > 0, distances / np.sqrt(np.nan_to_num(chi2, posinf=FAR).clip(1e-30)), 1)

    def offsets(self, n: int, rng: np.random.Generator) -> Array:
        edges, masses = self._cells()
        cells = np.unravel_index(rng.choice(masses.size, n, p=masses.ravel() / masses.sum()), masses.shape)
        points = [rng.uniform(edge[i], edge[i + 1]) for edge, i in zip(edges, cells, strict=True)]
        return np.array(points) - self.centre[:, None]

    def offsets_at(self, deviates: Array, rng: np.random.Generator) -> Array:
        return self._offsets_of_equal_chi2(deviates)

    def _around(self, centre: Array, factors: Number) -> "Tabulated":
        ends = zip(self.axes, self.centre, centre, np.broadcast_to(factors, len(centre)), strict=True)
        return replace(self, axes=tuple(new + factor * (axis - old) for axis, old, new, factor in ends))

    def moved(self, centre: Array) -> "Tabulated":
        return self._around(centre, 1)

    def widened(self, factors: Number) -> "Tabulated":
        return self._around(self.centre, factors)

    def scaled(self, factors: Array) -> "Tabulated":
        axes = tuple(np.sort(axis * factor) + 0 for axis, factor in zip(self.axes, factors, strict=True))
        return Tabulated(axes, np.flip(self.values, tuple(np.flatnonzero(factors < 0))))

    def marginal(self, d: int) -> "Tabulated":
        """Return the marginal likelihood of number d of two, on the same nodes."""
        other = self._fine[0][1 - d]
        axes = [self.axes[d], other] if d == 0 else [other, self.axes[d]]
        logs = -np.moveaxis(self._on_grid(self.compiled, axes), d, 0) / 2
        marginal = scipy.special.logsumexp(logs, axis=1, b=np.diff(_edges(other)))
        return Tabulated((self.axes[d],), -2 * marginal)

    def gaussian(self) -> MultivariateGaussian:
        """Return the Gaussian with its second moments about the peak, so that half a Gaussian gives the whole one."""
        points = np.meshgrid(*self._fine[0], indexing="ij")
        offsets = np.reshape(points, (len(points), -1)) - self.centre[:, None]
        masses = self._cells()[1].ravel()
        return MultivariateGaussian(self.centre, (offsets * masses) @ offsets.T / masses.sum())

    def numbers(self) -> list[Any]:
        return [*self.axes, np.where(np.isinf(self.values), -1, self._finite)]


@final
@dataclass(frozen=True)
class Amoroso(MeasurementLikelihood):
    """The Amoroso density from zero on (thesis eq. 6.34), for the posterior of a rate that was searched for."""

    scale: float
    a: float
    b: float

    @classmethod
    def from_quantiles(cls, quantiles: Mapping[float, float]) -> "Amoroso":
        """Return the density with three `quantiles`, given as {probability: value} (thesis eq. 6.33)."""
        probabilities, values = np.array(sorted(quantiles.items())).T
        if not (np.diff(values) > 0).all():
            raise InputError("the quantiles must rise with their probabilities")
        log_values = np.log(values)

        def log_gamma_quantiles(log_a: float) -> Array:
            return np.log(scipy.special.gammaincinv(np.exp(log_a), probabilities))

        def skew(logs: Array) -> float:
            return float((logs[2] - logs[1]) / (logs[1] - logs[0]))

        # (x/scale)^b is Gamma distributed, so the skew of the logarithms depends on a alone.
        def mismatch(log_a: float) -> float:
            return skew(log_gamma_quantiles(log_a)) - skew(log_values)

        if not mismatch(-4) * mismatch(9) < 0:
            raise InputError("no Amoroso density that starts at zero has these three quantiles")
        log_a = scipy.optimize.brentq(mismatch, -4, 9, xtol=1e-14)
        logs = log_gamma_quantiles(log_a)
        b = (logs[2] - logs[0]) / (log_values[2] - log_values[0])
        return cls(float(np.exp(log_values[1] - logs[1] / b)), float(np.exp(log_a)), float(b))

    @property
    def centre(self) -> Array:
        """The mode."""
        return np.array([self.scale * max(self.a - 1 / self.b, 0) ** (1 / self.b)])

    @property
    def extent(self) -> Array:
        return np.array([self.scale * (self.a + sqrt(self.a)) ** (1 / self.b)])

    @property
    def log_normalisation(self) -> float:
        """The log of the density's constant factor."""
        return log(self.b / self.scale) - lgamma(self.a)

    def _log_density(self, x: Array) -> Array:
        z = np.where(x > 0, x / self.scale, 1)
        inside = self.log_normalisation + (self.a * self.b - 1) * np.log(z) - z**self.b
        return np.where(x > 0, inside, -np.inf)

    def _above(self, tail: Array) -> Array:
        """The rates above which these probabilities lie."""
        return self.scale * scipy.special.gammainccinv(self.a, tail) ** (1 / self.b)

    @cached_property
    def _top(self) -> Array:
        """The mode. A density without one rises all the way to zero, so its first percentile stands in."""
        return self.centre if self.centre[0] > 0 else self._above(np.array([0.99]))

    @property
    def log_peak(self) -> float:
        return float(self._log_density(self._top)[0])

    def _chi2(self, predictions: Array) -> Array:
        return np.maximum(2 * (self.log_peak - self._log_density(predictions[0])), 0)

    @cached_property
    def _table(self) -> Tabulated:
        """For the changes that lead out of the family."""
        first = 1e-4 * self._top[0] if self.centre[0] > 0 else self._top[0]
        axis = np.geomspace(first, self._above(np.array(1e-20)), 800)
        return Tabulated((axis,), self._chi2(axis[None]))

    @property
    def errors(self) -> Array:
        return self._table.errors + (self._table.centre - self.centre) * [[0], [1]]

    def offsets(self, n: int, rng: np.random.Generator) -> Array:
        return self.scale * rng.gamma(self.a, size=(1, n)) ** (1 / self.b) - self.centre

    def moved(self, centre: Array) -> MeasurementLikelihood:
        return self._table.moved(centre)

    def widened(self, factors: Number) -> MeasurementLikelihood:
        return self._table.widened(factors)

    def scaled(self, factors: Array) -> MeasurementLikelihood:
        factor = float(factors[0])
        return Amoroso(self.scale * factor, self.a, self.b) if factor > 0 else self._table.scaled(factors)

    def gaussian(self) -> MultivariateGaussian:
        return self._table.gaussian().moved(self.centre)

    def numbers(self) -> list[Any]:
        return [self.scale, self.a, self.b]
