"""Read named columns of numbers from a text file, as people, spreadsheets and numpy save them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from bfit.arrays import Array, Integers
from bfit.config.document import Place, read_bytes
from bfit.config.schema import read_number
from bfit.errors import InputError, at, find_name, refusal

MAX_BYTES = 500_000_000
MAX_TITLE_LINES = 100
SEPARATORS = ",;\t| "
"""A space stands for any run of blanks."""
COMMENT = re.compile(r"\s*#(?!N/A$|[A-Z/0]+[!?]$)")
"""A spreadsheet's #N/A or #DIV/0! is a bad number, not a comment."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    values: Array
    lines: Integers
    """The line of the file that each row came from."""
    skipped: list[str]
    """The headings of the other columns."""


@dataclass(frozen=True)
class _Header:
    line: int
    cells: list[str]
    separator: str
    """That of the rows below."""


def _rows(lines: Iterable[str], separator: str, start: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, comments among them, with their line numbers."""
    lines = islice(lines, start, None)
    if separator == " ":
        lines = (" ".join(line.partition(" # ")[0].split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator not in "\t ")
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield start + reader.line_num, [cell.strip() for cell in cells]


def _is_number(text: str) -> bool:
    with suppress(InputError):
        return read_number(text.replace(",", ".")) is not None
    return False


def _column(heading: str, known: Collection[str]) -> str | None:
    """A heading may have a space or a hyphen for an underscore."""
    return find_name(heading, known) or find_name(re.sub(r"[\s-]+", "_", heading), known)


def _headers(lines: list[str], known: Collection[str]) -> Iterator[tuple[tuple[int, ...], _Header]]:
    """Each line that may be the header, with its rank. A title may come first."""
    has_rows: bool = False
    for index, text in enumerate(lines[:MAX_TITLE_LINES]):
        if (
            has_rows
            and _may_be_data(text)
            and all(map(_is_number, re.split(f"[{SEPARATORS}]+", text.strip())))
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
                if len(rows[other]) == len(cells) and any(map(_is_number, rows[other]))
            ]
            # A sentence that names parameters is no header.
            if fitting or separator != " " or any(map(_is_number, rows[" "])):
                order = index if is_comment else -index
                rank = (not is_comment, count, bool(fitting), separator != " ", order, len(cells))
                has_rows |= bool(fitting)
                yield rank, _Header(index + 1, cells, fitting[0] if fitting else separator)
            if count == len(cells) and fitting and not is_comment:
                return


def _cells(line: str, separator: str) -> list[str]:
    return next(_rows([line], separator), (0, []))[1]


def _may_be_data(line: str) -> bool:
    return bool(line.strip(SEPARATORS + "\r\n")) and not re.match(r"\s*#(?!\d)", line)


def _header(lines: list[str], known: Collection[str]) -> _Header:
    if best := max(_headers(lines, known), key=lambda candidate: candidate[0], default=None):
        return best[1]
    raise InputError(
        f"no header names any of {', '.join(islice(known, 6))}{', …' * (len(known) > 6)}; "
        "separate the columns by commas, semicolons, tabs or spaces"
    )


def read_table(file: Path, known: Collection[str]) -> Table:
    """The columns whose headings are among `known`, in the file's order."""
    content = read_bytes(file, MAX_BYTES)
    with at(file):
        try:
            lines = content.decode("utf-8-sig").splitlines(keepends=True)
            header = _header(lines, known)
            rows = _rows(lines, header.separator, header.line)
            return _read(file, header.cells, known, rows, decimal_comma=header.separator == ";")
        except UnicodeDecodeError:
            raise InputError("not a text file in UTF-8; save it as CSV in that encoding") from None
        except csv.Error as error:
            raise InputError(f"not a CSV file: {error}") from None


def _read(
    file: Path,
    headings: list[str],
    known: Collection[str],
    rows: Iterator[tuple[int, list[str]]],
    decimal_comma: bool,
) -> Table:
    columns: dict[str, int] = {}
    for index, heading in enumerate(headings):
        if (name := _column(heading, known)) and columns.setdefault(name, index) != index:
            raise InputError(f"there are two columns for {name}")
    width = max(index for index, heading in enumerate(headings) if heading) + 1
    values, lines = list[Array](), list[int]()
    for line, cells in rows:
        if COMMENT.match(cells[0]):
            again = [_column(word, known) for word in re.split(f"[#{SEPARATORS}]+", " ".join(cells)) if word]
            if values and len(again) == len(headings) and all(again) and again != list(columns):
                raise refusal(
                    Place(file, line), "a second header names other columns; give each table a file"
                )
            # Only where the first column holds labels can a row start with #, as in #1.
            is_row = 0 not in columns.values() and len(cells) >= width and not re.match(r"#\s|#$", cells[0])
            if not (is_row and any(_is_number(cells[index]) for index in columns.values())):
                continue
            if not cells[0][1:2].isdigit():
                raise refusal(
                    Place(file, line),
                    f"'{cells[0][:40]}' may be a label or start a comment; drop the #, or put a space after it",
                )
        if len(cells) < width or any(cells[len(headings) :]):
            raise refusal(Place(file, line), f"the row has {len(cells)} cells, but the header has {width}")
        texts = [
            cells[index].replace(",", ".") if decimal_comma else cells[index] for index in columns.values()
        ]
        try:
            values.append(np.array(texts, dtype=float))
        except ValueError:
            values.append(
                np.array([_number(t, Place(file, line, n)) for n, t in zip(columns, texts, strict=True)])
            )
        lines.append(line)
    if not values:
        raise InputError("there are no rows below the header")
    table = np.array(values)
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        raise refusal(Place(file, lines[row], list(columns)[column]), "must be a finite number")
    skipped = [heading for index, heading in enumerate(headings) if heading and index not in columns.values()]
    return Table(list(columns), table, np.array(lines), skipped)


def _number(text: str, place: Place) -> float:
    with at(place):
        if not text:
            raise InputError("the cell is empty")
        return read_number(text)
