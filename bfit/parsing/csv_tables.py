"""Read a table from a text file, as people, spreadsheets and numpy save them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from pathlib import Path

import numpy as np

from bfit.arrays import Array, Integers
from bfit.errors import InputError, at, error_at, find_name
from bfit.parsing.document import Place, read_bytes
from bfit.parsing.schema import read_number

SUFFIXES = (".csv", ".tsv", ".txt")
MAX_BYTES = 500_000_000
MAX_TEXT_BYTES = 20_000_000
"""Of a file that is kept as text: measurements, a matrix or a likelihood scan."""
MAX_TITLE_LINES = 100
SEPARATORS = ",;\t| "
"""A space stands for any run of blanks."""
COMMENT = re.compile(r"\s*#(?!N/A$|[A-Z/0]+[!?]$)")
"""A spreadsheet's #N/A or #DIV/0! is a bad number, not a comment."""


@dataclass(frozen=True)
class NumericTable:
    """The numeric columns `names` of a file, as `values` (rows, columns)."""

    names: list[str]
    values: Array
    lines: Integers
    """The line of the file that each row came from."""
    skipped: list[str]
    """The headings of the other columns."""


@dataclass(frozen=True)
class Line:
    """One line of a file, cut into cells, with its line number."""

    number: int
    cells: list[str]
    separator: str
    is_comment: bool = False

    def decimal(self, cell: str) -> str:
        """Return the text of one of its numeric cells, with any decimal comma turned into a point."""
        # Semicolons are how spreadsheets make room for decimal commas.
        return cell.replace(",", ".") if self.separator == ";" else cell


def _rows(lines: Iterable[str], separator: str, start: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, comments among them, with their line numbers."""
    lines = islice(lines, start, None)
    if separator == " ":
        lines = (" ".join(line.partition(" # ")[0].split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator not in "\t ")
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield start + reader.line_num, [cell.strip() for cell in cells]


def is_number(text: str) -> bool:
    """Return whether a text is a number, with a decimal point or comma."""
    with suppress(InputError):
        return read_number(text.replace(",", ".")) is not None
    return False


def _column(heading: str, known: Collection[str]) -> str | None:
    """A heading may have a space or a hyphen for an underscore."""
    return find_name(heading, known) or find_name(re.sub(r"[\s-]+", "_", heading), known)


def _headers(lines: list[str], known: Collection[str]) -> Iterator[tuple[tuple[int, ...], Line]]:
    """Each line that may be the header, with its rank and the separator of the rows below. A title may come first."""
    has_rows: bool = False
    for index, text in enumerate(lines[:MAX_TITLE_LINES]):
        if (
            has_rows
            and _may_be_data(text)
            and all(map(is_number, re.split(f"[{SEPARATORS}]+", text.strip())))
        ):
            return
        # numpy.savetxt writes its header as a comment, and not always with the separator of the rows.
        is_comment = text.lstrip().startswith("#")
        below = next((line for line in lines[index + 1 : 2 * MAX_TITLE_LINES] if _may_be_data(line)), "")
        rows = {separator: _cells(below, separator) for separator in SEPARATORS}
        for separator in SEPARATORS:
            cells = _cells(text.lstrip().removeprefix("#") if is_comment else text, separator)
            if not (count := sum(_column(cell, known) is not None for cell in cells)):
                continue
            fitting = [
                other
                for other in (separator + SEPARATORS if is_comment else separator)
                if len(rows[other]) == len(cells) and any(map(is_number, rows[other]))
            ]
            # A sentence that names parameters is no header.
            if fitting or separator != " " or any(map(is_number, rows[" "])):
                order = index if is_comment else -index
                rank = (not is_comment, count, bool(fitting), separator != " ", order, len(cells))
                has_rows |= bool(fitting)
                yield rank, Line(index + 1, cells, fitting[0] if fitting else separator)
            if count == len(cells) and fitting and not is_comment:
                return


def _cells(line: str, separator: str) -> list[str]:
    return next(_rows([line], separator), (0, []))[1]


def _may_be_data(line: str) -> bool:
    return bool(line.strip(SEPARATORS + "\r\n")) and not re.match(r"\s*#(?!\d)", line)


def _header(lines: list[str], known: Collection[str]) -> Line:
    if best := max(_headers(lines, known), key=lambda candidate: candidate[0], default=None):
        return best[1]
    raise InputError(
        f"no header names any of {', '.join(islice(known, 6))}{', …' * (len(known) > 6)}; "
        "separate the columns by commas, semicolons, tabs or spaces"
    )


@contextmanager
def _lines_of(file: Path, limit: int) -> Iterator[list[str]]:
    content = read_bytes(file, limit)
    try:
        with at(file):
            yield content.decode("utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise error_at(file, "not a text file in UTF-8; save it as CSV in that encoding") from None
    except csv.Error as error:
        raise error_at(file, f"not a CSV file: {error}") from None


def has_column(file: Path, name: str) -> bool:
    """Return whether a line that may be the file's header has this name."""
    with _lines_of(file, MAX_BYTES) as lines:
        return any(_headers(lines, [name]))


def _numbers_over_text(line: str, separator: str) -> int:
    """How well a separator cuts a row of numbers, which may have a label. A title counts for none."""
    numeric = [is_number(cell.strip("'%")) for cell in _cells(line, separator) if cell]
    return max(sum(numeric) - numeric[1:].count(False), 0)


def read_grid(file: Path) -> list[Line]:
    """Return the lines that are not empty, of a file whose headings are not known. A comment comes without its #."""
    with _lines_of(file, MAX_TEXT_BYTES) as lines:
        start = [line for line in lines if _may_be_data(line)][: 2 * MAX_TITLE_LINES]
        separator = max(SEPARATORS, key=lambda own: sum(_numbers_over_text(line, own) for line in start))
        comments = {
            k
            for k, line in enumerate(lines, 1)
            if not _may_be_data(line) and COMMENT.match(line.partition(separator)[0].strip())
        }
        bare = (line.lstrip().lstrip("#") if k in comments else line for k, line in enumerate(lines, 1))
        return [
            Line(number, cells[: max(k for k, c in enumerate(cells) if c) + 1], separator, number in comments)
            for number, cells in _rows(bare, separator)
        ]


def read_text(file: Path, known: Collection[str]) -> tuple[dict[str, int], list[str], list[Line]]:
    """Return the index of each column whose heading is among `known`, all headings, and the rows as text."""
    with _lines_of(file, MAX_TEXT_BYTES) as lines:
        header = _header(lines, known)
        columns = _columns(header, known)
        return columns, header.cells, list(_data(file, lines, header, columns, known))


def read_table(file: Path, known: Collection[str]) -> NumericTable:
    """Return the finite numbers in the columns whose headings are among `known`, in the file's order."""
    values, numbers = list[Array](), list[int]()
    with _lines_of(file, MAX_BYTES) as lines:
        header = _header(lines, known)
        columns = _columns(header, known)
        for line in _data(file, lines, header, columns, known):
            texts = [line.decimal(line.cells[index]) for index in columns.values()]
            try:
                values.append(np.array(texts, dtype=float))
            except ValueError:
                places = (Place(file, line.number, name) for name in columns)
                values.append(np.array(list(map(read_cell, texts, places))))
            numbers.append(line.number)
    table = np.array(values)
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        raise error_at(Place(file, numbers[row], list(columns)[column]), "must be a finite number")
    skipped = [heading for k, heading in enumerate(header.cells) if heading and k not in columns.values()]
    return NumericTable(list(columns), table, np.array(numbers), skipped)


def _columns(header: Line, known: Collection[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, heading in enumerate(header.cells):
        if (name := _column(heading, known)) and columns.setdefault(name, index) != index:
            raise InputError(f"there are two columns for {name}")
    return columns


def _data(
    file: Path, lines: list[str], header: Line, columns: dict[str, int], known: Collection[str]
) -> Iterator[Line]:
    """The rows below the header, without the comments."""
    headings, has_rows = header.cells, False
    width = max(index for index, heading in enumerate(headings) if heading) + 1
    for line, cells in _rows(lines, header.separator, header.number):
        if COMMENT.match(cells[0]):
            again = [_column(word, known) for word in re.split(f"[#{SEPARATORS}]+", " ".join(cells)) if word]
            if has_rows and len(again) == len(headings) and all(again) and again != list(columns):
                cause = "a second header names other columns; give each table a file"
                raise error_at(Place(file, line), cause)
            # Only where the first column holds labels can a row start with #, as in #1.
            is_row = 0 not in columns.values() and len(cells) >= width and not re.match(r"#\s|#$", cells[0])
            if not (is_row and any(is_number(cells[index]) for index in columns.values())):
                continue
            if not cells[0][1:2].isdigit():
                raise error_at(
                    Place(file, line),
                    f"'{cells[0][:40]}' may be a label or start a comment; drop the #, or put a space after it",
                )
        if len(cells) < width or any(cells[len(headings) :]):
            raise error_at(Place(file, line), f"the row has {len(cells)} cells, but the header has {width}")
        has_rows = True
        yield Line(line, cells, header.separator)
    if not has_rows:
        raise InputError("there are no rows below the header")


def read_cell(text: str, place: Place) -> float:
    """Return the finite number in a cell's text, or raise an InputError that names its `place`."""
    with at(place):
        if not text:
            raise InputError("the cell is empty")
        if not isfinite(number := read_number(text)):
            raise InputError("must be a finite number")
        return number
