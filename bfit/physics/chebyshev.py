"""Sparse Chebyshev series in two variables, in the form that the kernels read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers, Number
from bfit.errors import InputError

MAX_ORDER = 48

Functions = Callable[[Array, Array], Sequence[tuple[Number, float]]]
"""From a column of x and a row of y, to real functions on that grid, each with its absolute tolerance."""


@dataclass(frozen=True)
class Table:
    """Function f is the sum of coefficient[k] × term[k] over start[f] ≤ k < start[f + 1].

    Each axis is cut into pieces at its edges. Term t is the product of polynomial factors[t, 0] in x and
    factors[t, 1] in y, where polynomial p × order + i is T_i on piece p and zero on the other pieces.
    """

    edges: tuple[Array, Array]
    orders: tuple[int, int]
    factors: Integers
    start: Integers
    term: Integers
    coefficient: Array


def pieces(low: float, high: float, jumps: Sequence[float] = ()) -> Array:
    """The edges of an axis. A jump belongs to the piece above it."""
    return np.array([low, *sorted({jump for jump in jumps if low < jump <= high}), high])


def _grid(edges: Array, order: int) -> tuple[Array, Array]:
    """Chebyshev points on each piece, and the matrix from values there to coefficients."""
    angles = np.pi * (np.arange(order) + 0.5) / order
    points = edges[:-1, None] + np.diff(edges)[:, None] * (1 + np.cos(angles)) / 2
    transform = 2 / order * np.cos(np.outer(np.arange(order), angles))
    transform[0] /= 2
    return points.ravel(), np.kron(np.eye(len(points)), transform)


def tabulate(functions: Functions, x_edges: Array, y_edges: Array, orders: tuple[int, int]) -> Table:
    """Raise the orders until the last terms are below the tolerances, and keep the terms above them."""
    while max(orders) <= MAX_ORDER:
        (x, x_transform), (y, y_transform) = _grid(x_edges, orders[0]), _grid(y_edges, orders[1])
        rows = functions(x[:, None], y[None, :])
        values = np.reshape([np.broadcast_to(row, (x.size, y.size)) for row, _ in rows], (-1, x.size, y.size))
        if not np.isfinite(values).all():
            break
        series = x_transform @ values @ y_transform.T
        kept = np.abs(series) > np.reshape([tolerance for _, tolerance in rows], (-1, 1, 1))
        f, i, j = np.nonzero(kept)
        short = [
            bool((index % order >= order - 2).any()) for index, order in zip((i, j), orders, strict=True)
        ]
        if not any(short):
            factors, term = np.unique(np.column_stack([i, j]), axis=0, return_inverse=True)
            start = np.searchsorted(f, np.arange(len(rows) + 1))
            return Table((x_edges, y_edges), orders, factors, start, term.ravel(), series[kept])
        orders = (orders[0] * (1 + short[0]), orders[1] * (1 + short[1]))
    raise InputError(
        "the loop functions are not finite and smooth for these inputs; "
        "check the fixed inputs, and narrow the ranges of m_b and m_c"
    )
