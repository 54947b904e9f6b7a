"""Symmetric matrices as users write them, in YAML or in a CSV file: whole or a triangle, with or without labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from bfit.arrays import Array
from bfit.errors import InputError, at, find_name, fold, listed
from bfit.parsing.csv_tables import Line, is_number, read_grid
from bfit.parsing.document import Entries, Place
from bfit.parsing.schema import Real, read_fraction

Rows = list[list[float]]


def _filled(rows: Rows) -> Rows:
    n, lengths = len(rows), [len(row) for row in rows]
    if n == 0 or lengths not in ([n] * n, list(range(1, n + 1))):
        expected = [n] * n if lengths[:1] == [n] else list(range(1, n + 1))
        odd = next((i for i in range(n) if lengths[i] != expected[i]), None)
        cause = (
            "it is empty"
            if odd is None
            else "this is an upper triangle"
            if lengths == list(range(n, 0, -1))
            else f"row {odd + 1} of {n} has {lengths[odd]} numbers"
        )
        raise InputError(f"the matrix must be square, or a lower triangle with its diagonal; {cause}")
    matrix = np.array([row + [rows[j][i] for j in range(len(row), n)] for i, row in enumerate(rows)])
    scale = np.sqrt(np.abs(np.diag(matrix)))
    for i, j in np.argwhere(np.abs(matrix - matrix.T) > 1e-6 * np.outer(scale, scale))[:1]:
        raise InputError(
            f"the matrix is not symmetric: row {i + 1} has {matrix[i, j]:g} in column {j + 1}, "
            f"and row {j + 1} has {matrix[j, i]:g} in column {i + 1}"
        )
    return matrix.tolist()


def check_covariance(matrix: Rows | Array) -> Rows | Array:
    """Return a covariance matrix as it is, or refuse one that is not positive definite."""
    if ((variances := np.diag(matrix)) <= 0).any():
        raise InputError("the covariance is not positive definite: its diagonal must be positive")
    if (lowest := np.linalg.eigvalsh(matrix / np.outer(*[np.sqrt(variances)] * 2))[0]) < 1e-10:
        raise InputError(
            f"the covariance is not positive definite: the correlations have an eigenvalue {lowest:.2g}"
        )
    return matrix


def _of_a_pair(data: Any) -> Any:
    return [[1], [data, 1]] if isinstance(data, str | float | int) else data


def _correlations(rows: Rows) -> Rows:
    if not np.allclose(np.diag(rows), 1):
        advice = "; divide percentages by 100" if np.allclose(np.diag(rows), 100) else ""
        raise InputError(f"the diagonal of a correlation matrix must be 1{advice}")
    check_covariance(rows)
    return rows


SymmetricMatrix = Annotated[list[list[Real]], AfterValidator(_filled)]
CovarianceMatrix = Annotated[SymmetricMatrix, AfterValidator(check_covariance)]
CorrelationMatrix = Annotated[SymmetricMatrix, BeforeValidator(_of_a_pair), AfterValidator(_correlations)]


MAX_ROWS = 1000
_NUMBERING = re.compile(r"(?:bin|#)?(\d+)")


@dataclass(frozen=True)
class MatrixFile:
    """A matrix as a CSV file has it, before it is ordered and made symmetric."""

    file: Path
    numbers: Array
    """NaN where a cell is empty."""
    rows: list[str] | None
    columns: list[str] | None
    """Their labels, unless they have none or are only numbered."""
    title: str
    may_be_title: bool
    """Whether the line that has the columns' labels may be a sentence instead."""


@dataclass(frozen=True)
class Subjects:
    """The things that the rows of a matrix are about, and how labels are matched to them."""

    names: Sequence[str]
    aliases: Sequence[Collection[Hashable]]
    """For each, the keys of the labels that may stand for it."""
    key: Callable[[str], Hashable]

    @classmethod
    def named(cls, names: Sequence[str]) -> "Subjects":
        """Return subjects whose labels are their names, whatever their case and spaces."""
        return cls(names, [[fold(name)] for name in names], fold)

    def places(self, labels: Sequence[str]) -> list[int | None]:
        """Return the index of each subject's label, or None where it has none. Other labels are passed over."""
        found, places = defaultdict(list), list[int | None]()
        for index, label in enumerate(labels):
            found[self.key(label)].append(index)
        for name, aliases in zip(self.names, self.aliases, strict=True):
            own = sorted({index for alias in aliases for index in found.get(alias, ())})
            if len(own) > 1:
                raise InputError(f"both '{labels[own[0]]}' and '{labels[own[1]]}' stand for {name}")
            if own and own[0] in places:
                other = self.names[places.index(own[0])]
                raise InputError(
                    f"the label '{labels[own[0]]}' fits both {other} and {name}; write it in full"
                )
            places.append(own[0] if own else None)
        return places


def _is_numeric(cell: str) -> bool:
    return is_number(cell.removesuffix("%"))


def _is_numbering(labels: Sequence[str]) -> bool:
    numbers = [int(match[1]) if (match := _NUMBERING.fullmatch(fold(label))) else -1 for label in labels]
    return numbers in (list(range(len(labels))), list(range(1, len(labels) + 1)))


def _is_title(line: Line) -> bool:
    numeric = [_is_numeric(cell) for cell in line.cells if cell]
    return numeric.count(False) > max(sum(numeric), 1)


def _parts(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The lines above the matrix, and its rows. Notes may follow it."""
    rows = [line for line in lines if not line.is_comment and any(map(_is_numeric, line.cells))]
    # A title may hold a number, and a header may number the columns.
    while rows and _is_title(rows[0]):
        rows.pop(0)
    if len(rows) > 2 and _is_numbering([cell for cell in rows[0].cells if _is_numeric(cell)]):
        count = sum(map(_is_numeric, rows[0].cells))
        rows = rows[1:] if count == len(rows) - 1 else rows
    if not rows:
        raise InputError("it holds no row of numbers")
    if len(rows) > MAX_ROWS:
        raise InputError(f"a matrix has at most {MAX_ROWS} rows")
    return [line for line in lines if line.number < rows[0].number], rows


def read_matrix_file(file: Path) -> MatrixFile:
    """Return the numbers, labels and title of the matrix in a CSV file."""
    with at(file):
        above, rows = _parts(read_grid(file))
    n, indent = len(rows), min(next(k for k, cell in enumerate(row.cells) if cell) for row in rows)
    first = [row.cells[indent] if indent < len(row.cells) else "" for row in rows]
    has_labels = any(cell and not _is_numeric(cell) for cell in first) or (
        _is_numbering(first) and max(len(row.cells) for row in rows) - indent == n + 1
    )
    numbers = np.full((n, n), np.nan)
    for i, row in enumerate(rows):
        cells = row.cells[indent + has_labels :]
        with at(Place(file, row.number)):
            own = [read_fraction(row.decimal(cell)) if cell else np.nan for cell in cells]
            if len(own) > n:
                raise InputError(f"the row has {len(own)} numbers, but the matrix has {n} rows")
            numbers[i, : len(own)] = own
    headings = [cell for cell in above[-1].cells if cell] if above else []
    columns = headings[-n:] if len(headings) in (n, n + 1) else None
    sides = [
        None if not labels or _is_numbering(labels) else labels for labels in (has_labels and first, columns)
    ]
    title = " ".join(cell for line in above for cell in line.cells)
    may_be_title = bool(sides[0] or (above and above[-1].is_comment))
    return MatrixFile(file, numbers, sides[0] or None, sides[1] or None, title, may_be_title)


def symmetric(numbers: Array, rows: Sequence[int]) -> Array:
    """Return `numbers`, which are these `rows` of a file, with an empty or zero triangle mirrored from the other."""
    numbers, below = numbers.copy(), np.greater.outer(rows, rows)
    for side in (below, below.T):
        if (numbers[side] == 0).all() and not np.isnan(numbers[side.T]).any():
            numbers[side] = np.nan
    return np.where(np.isnan(numbers), numbers.T, numbers)


def _order(labels: list[str] | None, subjects: Subjects, is_optional: bool = False) -> list[int] | None:
    places = subjects.places(labels or [])
    if not labels or (is_optional and not any(place is not None for place in places)):
        return None
    if missing := [name for name, place in zip(subjects.names, places, strict=True) if place is None]:
        unused = [f"'{label}'" for k, label in enumerate(labels) if k not in places]
        advice = f"; {listed(unused)} stand for none" if unused else ""
        raise InputError(f"no label stands for {listed(missing)}{advice}")
    return [place for place in places if place is not None]


def arranged(matrix: MatrixFile, subjects: Subjects) -> Array:
    """Return the full matrix in the order of the subjects. Without labels, that must be the file's order."""
    numbers, n = matrix.numbers, len(subjects.names)
    with at(matrix.file):
        rows = _order(matrix.rows, subjects)
        columns = _order(matrix.columns, subjects, is_optional=matrix.may_be_title)
        if not (rows or columns) and len(numbers) != n:
            raise InputError(f"it has {len(numbers)} rows without labels, where {n} are needed")
        rows = rows or columns or list(range(n))
        numbers = symmetric(numbers[np.ix_(rows, columns or rows)], rows)
        for i, j in np.argwhere(~np.isfinite(numbers))[:1]:
            raise InputError(f"it has no number for {subjects.names[i]} and {subjects.names[j]}")
    return numbers


def with_matrix_files(
    data: Any, keys: Sequence[str], subjects: Callable[[], Subjects], files: list[Path]
) -> Any:
    """Return the entry `data` with the matrix in place of each file that one of the `keys` names.

    The files are appended to `files`.
    """
    for key in filter(None, (find_name(key, data) for key in keys)) if isinstance(data, Entries) else ():
        if isinstance(name := data[key], str) and not _is_numeric(name):
            with at(place := data.places[key]):
                files.append(place.file.parent / Path(name).expanduser())
                matrix = arranged(read_matrix_file(files[-1]), subjects())
            data = data.changed(key, matrix.tolist(), Place(files[-1]))
    return data
