"""Compile terms into an evaluation tape: the flat lists of sums and steps that kernels/driver.pxi runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from bfit.arrays import Array, Number
from bfit.physics.engine.chebyshev import ChebyshevTable
from bfit.physics.engine.terms import PARTS, Call, Fields, PoolRow, RealTerm, Term, flattened
from bfit.physics.kernels import LAYOUTS, RECORDS


class Kind(IntEnum):
    """That of an operation, as in tape.pxd."""

    CONSTANT, AFFINE, ADD, MULTIPLY, DIVIDE, ROOT, AT_LEAST = range(7)


@dataclass(frozen=True)
class Tape:
    """The arrays of a tape hold the driver's structs of the same names."""

    columns: int
    derived: tuple[str, ...]
    rows: int
    series: list[ChebyshevTable]
    loads: Array
    sums: Array
    summands: Array
    steps: Array
    nodes: Array
    shares: Array
    operations: Array
    totals: Array
    """The rows of the pool in which shares add up."""
    results: Array
    """The rows that are returned."""
    exact: "Tape | None" = None
    """Of polynomials, the tape that they stand for. It must take over where their last result is not below one."""


def call(kernel: str, **fields: Any) -> dict[str, Term]:
    """Return the outputs by name of a `kernel` that is a function, called with these `fields`."""
    names = LAYOUTS[kernel].outputs
    outputs: dict[str, Term] = {}
    for path, row in zip(names, Call(kernel, fields).rows(len(names)), strict=True):
        name, _, part = path.partition(".")
        outputs[name] = Term.of_row(row, part or "re") + outputs.get(name, 0)
    return outputs


def input_rows(kernel: str, fields: Fields) -> list[RealTerm]:
    """Return `fields` in the order of the struct of `kernel`. One that is missing or unknown is a TypeError."""
    rows, filled = LAYOUTS[kernel].inputs, dict[str, RealTerm]()
    known = set(rows)
    for name, term in flattened(fields):
        paths = {0: name} if name in known else {k: f"{name}.{p}" for k, p in enumerate(PARTS)}
        paths = {index: path for index, path in paths.items() if path in known}
        if not paths:
            raise TypeError(f"the kernel {kernel} has no field {name}")
        if extra := term.parts.keys() - paths.keys():
            raise TypeError(f"the field {name} of the kernel {kernel} has no part {PARTS[min(extra)]}")
        filled |= {path: term.parts.get(index, RealTerm({})) for index, path in paths.items()}
    if missing := [path for path in rows if path not in filled]:
        raise TypeError(f"the kernel {kernel} needs the field {missing[0]}")
    return [filled[path] for path in rows]


def records(kind: str, shape: int | tuple[int, ...], /, **columns: Number) -> Array:
    """Return an array of one of the driver's structs, which is zero but for these `columns`."""
    array = np.zeros(shape, RECORDS[kind])
    for name, values in columns.items():
        array[name] = values
    return array


class TapeCompiler:
    """The compiler places rows in the pool, and writes each sum before the first step that needs it."""

    def __init__(self, columns: Sequence[str], derived: Sequence[str]) -> None:
        self.columns = {name: index for index, name in enumerate(columns)}
        self.derived = {name: index for index, name in enumerate(derived)}
        self.series: list[ChebyshevTable] = []
        self.size = 0
        self.lists: dict[str, list[Array]] = {kind: [records(kind, 0)] for kind in RECORDS}
        self.places: dict[PoolRow | Call | tuple[str, ...], int] = {}
        self.temporaries: list[int] = []
        self.held: dict[int, dict[tuple[PoolRow, ...], Number]] = {}
        """What the rows of the kernels' inputs hold, where that does not depend on q²."""
        self.waiting: list[tuple[int, RealTerm]] = []
        self.outputs: list[tuple[int, int]] = []

    def reserve(self, rows: int = 1) -> int:
        """Reserve some `rows` of the pool, and return the index of the first."""
        self.size += rows
        return self.size - rows

    def result(self, scale: Term) -> int:
        """Add an output that `scale` multiplies, and return the row of the pool in which its shares add up."""
        scale_row = self._place(scale.parts.get(0, RealTerm({})).row)
        self.outputs.append((total := self.reserve(), scale_row))
        return total

    def decay(
        self,
        kernel: str,
        fields: Fields,
        nodes: Mapping[str, Number],
        shares: Sequence[Sequence[tuple[int, str, int]]],
    ) -> None:
        """Call `kernel` with `fields` at `nodes`. The `shares` of each node are a target, a component and a CP sign."""
        layout, reals = LAYOUTS[kernel], input_rows(kernel, fields)
        if layout.inputs not in self.places:
            self.places[layout.inputs] = self.reserve(len(reals))
        first = self.places[layout.inputs]
        varying = {first + k: real for k, real in enumerate(reals) if real.per_node}
        sums, local = self._node_sums(varying)
        for target, real in enumerate(reals, first):
            if real.per_node:
                self.held.pop(target, None)
            elif self.held.get(target) != real.summands:
                self.held[target] = real.summands
                self._wait(target, real)
        counts = np.full(len(shares), len(sums))
        counts[0] += self._flush()
        self._write(sums, len(shares), local)
        # A segment without CP asymmetries can take a quicker kernel.
        numbers, average = np.full(len(shares), layout.number), LAYOUTS.get(f"{kernel}_average", layout)
        for stop, own in reversed(list(enumerate(shares, 1))):
            if own:
                numbers[:stop] = (average if all(sign > 0 for _, _, sign in own) else layout).number
        self._add(
            "steps",
            len(shares),
            sums=counts,
            kernel=numbers,
            input=first,
            outputs=len(layout.outputs),
            shares=[len(own) for own in shares],
        )
        self._add("nodes", len(shares), **nodes)
        listed = [(target, layout.outputs.index(name), sign) for own in shares for target, name, sign in own]
        self.lists["shares"].append(np.array(listed, RECORDS["shares"]))

    def tape(self) -> Tape:
        """Return the tape that has been written."""
        arrays: dict[str, Any] = {
            k: np.concatenate(parts, dtype=RECORDS[k]) for k, parts in self.lists.items()
        }
        totals, scales = np.array(self.outputs, int).reshape(-1, 2).T
        arrays["operations"] = records(
            "operations", len(totals), kind=Kind.MULTIPLY, target=totals, first=totals, second=scales
        )
        return Tape(
            len(self.columns),
            tuple(self.derived),
            self.size,
            self.series,
            totals=totals,
            results=totals,
            **arrays,
        )

    def _add(self, kind: str, count: int, **columns: Number) -> None:
        self.lists[kind].append(records(kind, count, **columns))

    def _place(self, row: PoolRow) -> int:
        """Of a row that does not depend on q²."""
        if row not in self.places:
            if isinstance(row.source, RealTerm):
                self._wait(place := self.reserve(), row.source)
            elif isinstance(row.source, str):
                derived = row.source not in self.columns
                source = (self.derived if derived else self.columns)[row.source]
                self._add("loads", 1, source=source, target=(place := self.reserve()), derived=derived)
            else:
                place = self._call(row.source[0]) + row.source[1]
            self.places[row] = place
        return self.places[row]

    def _wait(self, target: int, real: RealTerm) -> None:
        for rows in real.summands:
            for row in rows:
                self._place(row)
        self.waiting.append((target, real))

    def _flush(self) -> int:
        sums, self.waiting = self.waiting, []
        self._write(sums, 1, {})
        return len(sums)

    def _call(self, function: Call) -> int:
        if function not in self.places:
            layout, reals = LAYOUTS[function.kernel], input_rows(function.kernel, function.fields)
            first = self.reserve(len(reals))
            for target, real in enumerate(reals, first):
                self._wait(target, real)
            outputs = function.table.room if function.table else len(layout.outputs)
            self.places[function] = self.reserve(outputs)
            self._add(
                "steps",
                1,
                sums=self._flush(),
                kernel=layout.number,
                input=first,
                output=self.places[function],
                outputs=outputs,
                series=len(self.series),
            )
            self._add("nodes", 1)
            self.series += [function.table] if function.table else []
        return self.places[function]

    def _node_sums(
        self, fields: Mapping[int, RealTerm]
    ) -> tuple[list[tuple[int, RealTerm]], dict[PoolRow, int]]:
        """The sums to evaluate at each node, each after those that it reads, and the places of their rows."""
        sums: list[tuple[int, RealTerm]] = []
        local: dict[PoolRow, int] = {}
        targets = {real.row: target for target, real in fields.items()}
        used = 0

        def visit(row: PoolRow) -> None:
            nonlocal used
            if not row.per_node:
                self._place(row)
            elif row not in local:
                for rows in row.source.summands:
                    for other in rows:
                        visit(other)
                if row in targets:
                    local[row] = targets[row]
                else:
                    if used == len(self.temporaries):
                        self.temporaries.append(self.reserve())
                    local[row], used = self.temporaries[used], used + 1
                sums.append((local[row], row.source))

        for target, real in fields.items():
            visit(real.row)
            if local[real.row] != target:
                sums.append((target, RealTerm({(real.row,): 1.0})))
        return sums, local

    def _write(self, sums: Sequence[tuple[int, RealTerm]], nodes: int, local: Mapping[PoolRow, int]) -> None:
        """Node after node, without the summands whose factor is zero there."""
        listed = [
            (k, degree, [local[row] if row.per_node else self.places[row] for row in rows], factor)
            for k, (_, real) in enumerate(sums)
            for degree in (1, 2)
            for rows, factor in real.summands.items()
            if len(rows) == degree
        ]
        first, second = ([places[end] for _, _, places, _ in listed] for end in (0, -1))
        summands = records("summands", (nodes, len(listed)), first=first, second=second)
        heads = records("sums", (nodes, len(sums)), target=[target for target, _ in sums])
        factors, offsets = summands["factor"], heads["offset"]
        for column, (*_, factor) in enumerate(listed):
            factors[:, column] = factor
        for k, (_, real) in enumerate(sums):
            offsets[:, k] = real.summands.get((), 0.0)
        counts = np.zeros((2 * len(sums), nodes), int)
        np.add.at(counts, np.array([2 * k + degree - 1 for k, degree, _, _ in listed], int), factors.T != 0)
        heads["terms"], heads["products"] = counts[0::2].T, counts[1::2].T
        self.lists["sums"].append(heads.ravel())
        self.lists["summands"].append(summands[factors != 0])
