"""Fit sparse Chebyshev series in two variables, in the form that the kernels read."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers, Number
from bfit.errors import InputError

MAX_ORDER = 48

Functions = Callable[[Array, Array], Mapping[Hashable, tuple[Number, float]]]
"""From a column of x and a row of y, to named functions on that grid, each with its absolute tolerance.

They may be complex, and may have an axis of q² nodes in front.
"""


@dataclass(frozen=True)
class ChebyshevTable:
    """The terms that some series share.

    Each axis is cut into pieces at its edges. Term t is the product of polynomial factors[t, 0] in x and
    factors[t, 1] in y, where polynomial p × order + i is T_i on piece p and zero on the other pieces.
    """

    edges: tuple[Array, Array]
    orders: tuple[int, int]
    factors: Integers

    @property
    def room(self) -> int:
        """Return the number of rows that the terms and the polynomials of both axes need."""
        return len(self.factors) + sum(
            (len(edges) - 1) * order for edges, order in zip(self.edges, self.orders, strict=True)
        )


@dataclass(frozen=True)
class Series:
    """The Chebyshev series of some functions."""

    table: ChebyshevTable
    coefficients: Mapping[Hashable, Array]
    """For each function, with the table's terms along the last axis."""


def pieces(low: float, high: float, jumps: Sequence[float] = ()) -> Array:
    """Return the edges of an axis from `low` to `high`, cut at `jumps`. A jump belongs to the piece above it."""
    return np.array([low, *sorted({jump for jump in jumps if low < jump <= high}), high])


def _grid(edges: Array, order: int) -> tuple[Array, Array]:
    """Chebyshev points on each piece, and the matrix from values there to coefficients."""
    angles = np.pi * (np.arange(order) + 0.5) / order
    points = edges[:-1, None] + np.diff(edges)[:, None] * (1 + np.cos(angles)) / 2
    transform = 2 / order * np.cos(np.outer(np.arange(order), angles))
    transform[0] /= 2
    return points.ravel(), np.kron(np.eye(len(points)), transform)


def _pruned(series: Array, tolerance: float) -> Array:
    real, imag = (np.where(np.abs(part) > tolerance, part, 0) for part in (series.real, series.imag))
    return real + 1j * imag


def tabulate(functions: Functions, x_edges: Array, y_edges: Array, orders: tuple[int, int]) -> Series:
    """Return the series of `functions` between these edges, with every term above its tolerance.

    The `orders` are doubled until the last terms are below the tolerances.
    """
    while max(orders) <= MAX_ORDER:
        (x, x_transform), (y, y_transform) = _grid(x_edges, orders[0]), _grid(y_edges, orders[1])
        grid = np.zeros((x.size, y.size))
        values = functions(x[:, None], y[None, :])
        if not all(np.isfinite(value).all() for value, _ in values.values()):
            break
        series = {
            name: _pruned(x_transform @ (value + grid) @ y_transform.T, tolerance)
            for name, (value, tolerance) in values.items()
        }
        i, j = np.nonzero(sum((c.reshape(-1, *grid.shape).any(axis=0) for c in series.values()), grid))
        short = [
            bool((index % order >= order - 2).any()) for index, order in zip((i, j), orders, strict=True)
        ]
        if not any(short):
            table = ChebyshevTable((x_edges, y_edges), orders, np.column_stack([i, j]))
            return Series(table, {name: c[..., i, j] for name, c in series.items()})
        orders = (orders[0] * (1 + short[0]), orders[1] * (1 + short[1]))
    raise InputError(
        "the loop functions are not finite and smooth for these inputs; "
        "check the fixed inputs, and narrow the ranges of m_b and m_c"
    )
