"""Read named columns of numbers from a CSV file, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterator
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
SEPARATORS = ",;\t|"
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


def _rows(lines: list[str], separator: str, start: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The rows that are neither empty nor comments, with their line numbers."""
    reader = csv.reader(islice(lines, start, None), delimiter=separator, skipinitialspace=separator != "\t")
    for cells in reader:
        if any(cell.strip() for cell in cells) and not COMMENT.match(cells[0]):
            yield start + reader.line_num, [cell.strip() for cell in cells]


def _column(heading: str, known: Collection[str]) -> str | None:
    """A heading may have a space or a hyphen for an underscore."""
    return find_name(heading, known) or find_name(re.sub(r"[\s-]+", "_", heading), known)


def _header(lines: list[str], known: Collection[str]) -> tuple[str, int, list[str]]:
    """The separator, line and cells that name the most known columns: a title may come first."""
    top = lines[:MAX_TITLE_LINES]
    # numpy.savetxt writes its header as a comment.
    for searched in (top, [line.removeprefix("#") for line in top]):
        candidates = [
            (sum(_column(cell, known) is not None for cell in cells), -line, len(cells), separator, cells)
            for separator in SEPARATORS
            for line, cells in _rows(searched, separator)
        ]
        best = max(candidates, key=lambda candidate: candidate[:3], default=None)
        if best and best[0]:
            return best[3], -best[1], best[4]
    raise InputError(
        f"no header names any of {', '.join(islice(known, 6))}{', …' * (len(known) > 6)}; "
        "separate the columns by commas, semicolons or tabs"
    )


def read_table(file: Path, known: Collection[str]) -> Table:
    """The columns whose headings are among `known`, in the file's order."""
    content = read_bytes(file, MAX_BYTES)
    with at(file):
        try:
            lines = content.decode("utf-8-sig").splitlines(keepends=True)
            separator, start, headings = _header(lines, known)
            return _read(
                file, headings, known, _rows(lines, separator, start), decimal_comma=separator == ";"
            )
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
    values, lines = [], []
    for line, cells in rows:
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
