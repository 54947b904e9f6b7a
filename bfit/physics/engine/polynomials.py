"""Where only Wilson coefficients vary, the kernels' outputs are quadratic in them, and a short tape gives them."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from bfit.arrays import Array, Integers
from bfit.physics.engine.formulas import FormulaWriter, TracedRows
from bfit.physics.engine.tape import Tape, records
from bfit.physics.kernels import LAYOUTS, kernel_class

ROUNDING, EXACT = 1e-14, 1e-11
"""In units of an output's terms: a coefficient that stands for zero, and what the polynomials may miss."""
CHECKS = 16
CANCELLED = 1e-6
"""A rate below this share of its terms has lost too many digits to divide by."""


def _coefficients(values: Array, k: int, first: Array, second: Array) -> Array:
    """Those (outputs, 1 + k + pairs) of the quadratics through the origin, ± each axis, and each sum of two axes."""
    centre, above, below, both = np.split(values, [1, 1 + k, 1 + 2 * k], axis=1)
    linear, squares = (above - below) / 2, (above + below) / 2 - centre
    mixed = np.where(first == second, squares[:, first], both - above[:, first] - above[:, second] + centre)
    sizes = np.abs(above) + np.abs(below)
    noise = ROUNDING * np.hstack([0 * centre, sizes, sizes[:, first] + sizes[:, second]])
    found = np.hstack([centre, linear, mixed])
    return np.where(np.abs(found) > noise, found, 0)


def _with_doubt(short: Tape, distances: Integers, rates: Array, sizes: Array) -> Tape:
    """Append a result that exceeds one where any of the `rates` (a mask) has cancelled, given their terms' `sizes`."""
    writer = FormulaWriter(short)
    lost = CANCELLED * sizes[rates] / TracedRows(writer, short.results[rates])
    doubt = (lost**2).total() * (1 + (TracedRows(writer, distances) ** 2).total()) ** 2
    return writer.finished(np.r_[short.results, doubt.places], [])


def as_polynomials(tape: Tape, centre: Array) -> Tape:
    """Return a tape with the same results, as quadratics about the point `centre` (columns,).

    It is the given one if they are not quadratic, as with a new phase of mixing, or if that is no slower.
    """
    columns, k = tape.loads["source"], len(tape.loads)
    first, second = np.array(list(combinations_with_replacement(range(k), 2)), int).reshape(-1, 2).T
    checks = np.random.default_rng(0).standard_normal((CHECKS, k)) * np.geomspace(1e-3, 3, CHECKS)[:, None]
    shifts = np.vstack([np.zeros(k), eye := np.eye(k), -eye, eye[first] + eye[second], checks])
    points = np.tile(centre, (len(shifts), 1))
    points[:, columns] += shifts
    values = kernel_class("")(tape)(points, np.empty((0, len(points))))
    coefficients = _coefficients(values[:, :-CHECKS], k, first, second)
    monomials = np.column_stack([np.ones(CHECKS), checks, checks[:, first] * checks[:, second]]).T
    misses = np.abs(coefficients @ monomials - values[:, -CHECKS:])
    outputs, terms = np.nonzero(coefficients[:, 1:])
    if not (misses <= EXACT * np.abs(coefficients) @ np.abs(monomials)).all() or len(terms) > 2 * len(
        tape.summands
    ):
        return tape
    # The pool has the columns, their distances from the centre, the products of those, and the outputs.
    counts = k, len(first), len(coefficients)
    sums = records(
        "sums", sum(counts), target=k + np.arange(sum(counts)), products=np.repeat([0, 1, 0], counts)
    )
    sums["offset"] = np.r_[-centre[columns], np.zeros(len(first)), coefficients[:, 0]]
    sums["terms"] = np.r_[np.ones(k), np.zeros(len(first)), np.bincount(outputs, minlength=counts[2])]
    factors = np.r_[np.ones(k + len(first)), coefficients[outputs, 1 + terms]]
    summands = records(
        "summands", len(factors), factor=factors, first=np.r_[np.arange(k), k + first, k + terms]
    )
    summands["second"][k : k + len(first)] = k + second
    short = replace(
        tape,
        rows=k + len(sums),
        series=[],
        loads=records("loads", k, source=columns, target=np.arange(k)),
        sums=sums,
        summands=summands,
        steps=records("steps", 1, sums=len(sums), kernel=LAYOUTS["nothing"].number),
        nodes=records("nodes", 1),
        shares=tape.shares[:0],
        operations=tape.operations[:0],
        totals=tape.totals[:0],
        results=sums["target"][k + len(first) :],
        exact=tape,
    )
    sizes = np.abs(coefficients).sum(axis=1)
    rates = (values.min(axis=1) >= -EXACT * sizes) & (sizes > 0)
    return _with_doubt(short, k + np.arange(k), rates, sizes)
