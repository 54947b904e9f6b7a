"""Add the observables' formulas to a tape, by calling each once on rows that record what is done to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from bfit.arrays import Array, Integers, Number
from bfit.physics.engine.tape import Kind, Tape, records

_OF_TWO = {np.add: Kind.ADD, np.multiply: Kind.MULTIPLY, np.divide: Kind.DIVIDE}


class FormulaWriter:
    """Appends loads and operations to a tape."""

    def __init__(self, tape: Tape) -> None:
        self.tape, self.size = tape, tape.rows
        self._loads, self._operations = [tape.loads], [tape.operations]

    def _fresh(self, count: int) -> "TracedRows":
        self.size += count
        return TracedRows(self, np.arange(self.size - count, self.size))

    def load(self, sources: Sequence[int], derived: bool) -> "TracedRows":
        """Return these columns of the points, or these rows of the `derived` values."""
        rows = self._fresh(len(sources))
        self._loads.append(
            records("loads", len(sources), source=np.array(sources), target=rows.places, derived=derived)
        )
        return rows

    def operation(self, kind: Kind, count: int, **operands: Number) -> "TracedRows":
        """Return the results of so many operations of one kind."""
        rows = self._fresh(count)
        self._operations.append(records("operations", count, kind=kind, target=rows.places, **operands))
        return rows

    def finished(self, results: Integers, derived: Sequence[str]) -> Tape:
        """Return the tape that gives these rows. It reads the values of these names after its own `derived` ones."""
        loads, operations = (
            np.concatenate(own, dtype=own[0].dtype) for own in (self._loads, self._operations)
        )
        names = (*self.tape.derived, *derived)
        return replace(
            self.tape, derived=names, rows=self.size, loads=loads, operations=operations, results=results
        )


@dataclass(frozen=True, eq=False)
class TracedRows(NDArrayOperatorsMixin):
    """Some rows of the pool. They know arithmetic, whole powers, `sqrt`, and `maximum` with a number."""

    writer: FormulaWriter
    places: Integers

    def _then(self, kind: Kind, **operands: Number) -> "TracedRows":
        return self.writer.operation(kind, len(self.places), first=self.places, **operands)

    def total(self) -> "TracedRows":
        """Return the one row that is their sum."""
        if not (count := len(self.places)):
            return self.writer.operation(Kind.CONSTANT, 1)
        half = count // 2
        pairs = TracedRows(self.writer, self.places[:half]) + TracedRows(
            self.writer, self.places[count - half :]
        )
        rest = TracedRows(self.writer, np.r_[pairs.places, self.places[half : count - half]])
        return rest.total() if half else self

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        (a, *others), b = operands, operands[-1]
        if method == "__call__" and not options:
            if function is np.negative:
                return a * -1.0
            if function is np.subtract:
                return a + -b
            if function is np.sqrt:
                return self._then(Kind.ROOT)
            if function is np.maximum and not isinstance(b, TracedRows):
                return self._then(Kind.AT_LEAST, offset=b)
            if function is np.power and isinstance(b, int) and b > 0:
                return a if b == 1 else a * a ** (b - 1)
            if function in _OF_TWO:
                return self._combined(_OF_TWO[function], a, *others)
        raise TypeError(f"the formula of an observable cannot use {function.__name__} in this way")

    def _combined(self, kind: Kind, a: Any, b: Any) -> "TracedRows":
        if isinstance(a, TracedRows) and isinstance(b, TracedRows):
            return a._then(kind, second=b.places)
        number = b if a is self else a
        if kind == Kind.ADD:
            return self._then(Kind.AFFINE, factor=1.0, offset=number)
        if kind == Kind.MULTIPLY or a is self:
            return self._then(Kind.AFFINE, factor=number if kind == Kind.MULTIPLY else 1 / number)
        return self._then(Kind.CONSTANT, offset=number)._then(kind, second=self.places)


def with_relative_errors(
    writer: FormulaWriter, results: Integers, rows: Integers, columns: Sequence[int], sizes: Array
) -> Integers:
    """Return the `results`, after each of these `rows` was multiplied by 1 + its size × its column of the points."""
    loaded, which = np.unique(np.array(columns, int), return_inverse=True)
    values = writer.load(loaded.tolist(), False).places[which]
    factors, results = (
        writer.operation(Kind.AFFINE, len(rows), first=values, factor=sizes, offset=1.0),
        results.copy(),
    )
    left = np.arange(len(rows))
    while len(left):
        now = left[np.unique(rows[left], return_index=True)[1]]
        results[rows[now]] = (
            TracedRows(writer, results[rows[now]]) * TracedRows(writer, factors.places[now])
        ).places
        left = np.setdiff1d(left, now)
    return results
