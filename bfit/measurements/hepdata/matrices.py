"""Correlation and covariance matrices, in the forms that records have them, and their rows by measurement."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError, error_at
from bfit.measurements.hepdata.cells import TableCell
from bfit.measurements.hepdata.tables import (
    PARTS,
    Column,
    HepdataTable,
    Setting,
    finite,
    is_empty,
    read_table,
)
from bfit.measurements.hepdata.text import NUMBER, Bin, as_range, is_q2, plain, ranges_in
from bfit.parsing.document import Entries
from bfit.parsing.matrices import MatrixFile, symmetric

_NUMBERED = re.compile(r"(?:q2)?(.*?)bin(\d{1,4})|()(\d{1,4})(?:\.0)?")
_WITH_RANGE = re.compile(rf"(.+?)[\[(]({NUMBER},{NUMBER}|{NUMBER}-{NUMBER})[\])]")


@dataclass(frozen=True)
class Key:
    """The subject of a matrix's row: its label, bin or number. A part that is None is left open."""

    label: str | None = None
    bin: Bin | None = None
    number: int | None = None
    """The number of the row in the table of values."""


@dataclass(frozen=True)
class Matrix:
    """A correlation or covariance matrix of a record, with its elements still as text."""

    name: str
    description: str
    column: Column
    """Its header and qualifiers."""
    keys: dict[Key, int]
    elements: dict[tuple[int, int], str]

    @property
    def bin(self) -> Bin | None:
        """The q² bin of the whole matrix, if its header or description names one."""
        if any(key.bin or key.number is not None for key in self.keys):
            return None
        for qualifier in self.column.qualifiers:
            if is_q2(qualifier.name) and not self.column.q2:
                cause = f"its qualifier {qualifier.name} is '{qualifier.value}'; write it as LOW-HIGH"
                raise error_at(self.name, cause)
        ranges = ranges_in(self.column.name) or ranges_in(self.description) or ranges_in(self.name)
        return self.column.q2 or (next(iter(ranges)) if len(ranges) == 1 else None)

    def rows_of(self, cells: list[TableCell], rows: int) -> list[int | None]:
        """Return the matrix's row for each cell of a table with so many `rows`, or None where it has none."""
        numbers = {key.number for key in self.keys if key.number is not None}
        if numbers and 0 not in numbers and rows not in numbers:
            raise InputError(f"{self.name} numbers its bins, but it is not clear whether from 0 or from 1")
        if numbers and max(numbers) >= rows + (first := 0 not in numbers):
            raise InputError(f"{self.name} numbers more bins than the table has, so it is of another table")
        own_bin, found = self.bin, []
        for cell in cells:
            labels = plain(cell.label), plain(cell.observable.partition("(")[0]), None
            keys = product(labels, (cell.bin, None), (cell.row + first if numbers else None, None))
            row = next((self.keys[key] for parts in keys if (key := Key(*parts)) in self.keys), None)
            decays = {self.column.decay, cell.column.decay} - {None}
            is_other = len(decays) > 1 or (own_bin and cell.bin and cell.bin != own_bin)
            found.append(None if is_other else row)
        return found

    def between(self, rows: list[int]) -> Array:
        """Return the numbers between these rows, with NaN for a missing one. A triangle is mirrored."""
        texts = [[self.elements.get((i, j)) for j in rows] for i in rows]
        numbers = np.array([[np.nan if text is None else finite(text) for text in row] for row in texts])
        return symmetric(numbers, rows)


@lru_cache(maxsize=4096)
def key_of(text: str) -> Key:
    """Return the key that a label stands for, such as S5, 1.1-6, S5_bin3, S5 [1.1, 6] or 3."""
    if edges := as_range(text):
        return Key(bin=edges)
    if match := _WITH_RANGE.fullmatch(plain(text)):
        return Key(match[1], as_range(match[2]))
    if match := _NUMBERED.fullmatch(plain(text)):
        return Key(match[1] or None, number=int(match[2] or match[4]))
    return Key(plain(text))


def _key(settings: list[Setting]) -> Key:
    parts = [Key(bin=setting.bin) if setting.bin else key_of(str(setting.value)) for setting in settings]
    return Key(
        next((part.label for part in parts if part.label), None),
        next((part.bin for part in parts if part.bin), None),
        next((part.number for part in parts if part.number is not None), None),
    )


def _matrix(name: str, description: str, column: Column, elements: Iterator[tuple[Key, Key, Any]]) -> Matrix:
    keys: dict[Key, int] = defaultdict(lambda: len(keys))
    found: dict[tuple[int, int], str] = {}
    for first, second, text in elements:
        if not (text is None or isinstance(text, str)):
            raise error_at(name, "an element of the matrix is not a number")
        if text and not is_empty(text) and found.setdefault((keys[first], keys[second]), text) != text:
            raise error_at(name, "the matrix has two values for one element")
    return Matrix(name, description, column, dict(keys), found)


def _axes(row: list[Setting]) -> tuple[Key, Key]:
    """Of two variables, or of four: a label and a bin for each axis, in either order."""
    if len(row) == 4 and bool(row[0].bin) == bool(row[1].bin):
        return _key(row[::2]), _key(row[1::2])
    return _key(row[: len(row) // 2]), _key(row[len(row) // 2 :])


def matrices_in(table: HepdataTable) -> list[Matrix]:
    """Return a table's matrices: one for each dependent variable or, with a single independent one, one from all."""
    variables = len(table.rows[0]) if table.rows else 0
    if variables in (2, 4):
        axes = [_axes(row) for row in table.rows]
        matrices = []
        for column in table.columns:
            cells = ((*pair, cell["value"]) for pair, cell in zip(axes, column.cells, strict=True))
            matrices.append(_matrix(table.name, table.description, column, cells))
        return matrices
    rows = [_key(row) for row in table.rows]
    if variables == 1:
        tops = [
            next((key for key in (key_of(c.name), *(_key([q]) for q in c.qualifiers)) if key in rows), None)
            for c in table.columns
        ]
        if None not in tops:
            first = table.columns[0]
            shared = [q for q in first.qualifiers if not (is_q2(q.name) and rows[0].bin)]
            header = Column("" if key_of(first.name) in rows else first.name, first.units, shared, [])
            elements = (
                (row, top, cell["value"])
                for top, column in zip(tops, table.columns, strict=True)
                for row, cell in zip(rows, column.cells, strict=True)
                if top
            )
            return [_matrix(table.name, table.description, header, elements)]
    cause = "this is no matrix: it needs two independent variables, of labels or bins"
    raise error_at(table.place.file, cause)


def from_csv(matrix: MatrixFile) -> Matrix:
    """Return the matrix of a CSV file. Without labels, its rows are those of the table of values."""
    sides = matrix.rows or matrix.columns or [str(k) for k in range(len(matrix.numbers))]
    tops = matrix.columns if matrix.columns and set(matrix.columns) == set(sides) else sides
    elements = (
        (key_of(sides[i]), key_of(tops[j]), repr(number.item()))
        for (i, j), number in np.ndenumerate(matrix.numbers)
        if not np.isnan(number)
    )
    return _matrix(matrix.file.name, matrix.title, Column("", "", [], []), elements)


def read_matrices(document: Entries, name: str, description: str) -> list[Matrix]:
    """Return the matrices in a HEPData table, or in a resource as pandas writes one: columns and data, or mappings."""
    if any(part in document for part in PARTS):
        return matrices_in(read_table(document, name, description, []))
    columns, data = document.get("columns"), document.get("data")
    rows = document.get("index", columns)
    if isinstance(columns, list) and isinstance(data, list) and isinstance(rows, list):
        if len(data) != len(rows) or any(
            not isinstance(row, list) or len(row) != len(columns) for row in data
        ):
            raise error_at(document.place.file, f"`data` must be {len(rows)} rows of {len(columns)} numbers")
        elements = (
            (key_of(str(side)), key_of(str(top)), text)
            for side, row in zip(rows, data, strict=True)
            for top, text in zip(columns, row, strict=True)
        )
    elif all(isinstance(column, dict) for column in document.values()):
        elements = (
            (key_of(side), key_of(top), text)
            for top, column in document.items()
            for side, text in column.items()
        )
    else:
        cause = "this is no matrix: expected a HEPData table, or `columns` and `data`"
        raise error_at(document.place.file, cause)
    return [_matrix(name, description, Column("", "", [], []), elements)]
