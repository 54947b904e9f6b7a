"""Measurements in files of their own: a CSV file with a row for each number, and a tabulated likelihood."""

import re
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from bfit.errors import InputError, at, error_at, find_name
from bfit.measurements.entries import NotNegative, Observed
from bfit.measurements.hepdata.record import HepdataRecord
from bfit.measurements.hepdata.scans import KINDS, Kind, Variable, as_table, holds_likelihood, variables_of
from bfit.measurements.hepdata.text import as_range, decay_in, known_label, plain
from bfit.parsing.csv_tables import Line, has_column, is_number, read_cell, read_grid, read_table, read_text
from bfit.parsing.document import Entries, Items, Place
from bfit.parsing.schema import Folded, Positive, Section, validate

ERRORS = ("error", "stat", "syst")
LABELS = ("experiment", "source", "convention", "per_GeV2")
LIMIT = ("upper_limit", "confidence")
COLUMNS = (
    *("observable", "q2_min", "q2_max", "value"),
    *(error + side for error in ERRORS for side in ("", "_minus", "_plus")),
    *LIMIT,
    *LABELS,
)
FREE_TEXT = ("comment", "comments", "note", "notes")


def _refuse_unread(headings: list[str], columns: dict[str, int], lines: list[Line]) -> None:
    """A column of numbers that nothing reads may be an error under another name."""
    for index, heading in enumerate(headings):
        if index in columns.values() or find_name(heading, FREE_TEXT) or (index == 0 and not heading):
            continue
        if find_name(heading, [*Observed.model_fields, "unit", "units"]):
            raise InputError(
                f"the column '{heading}' would not be read. The columns are {', '.join(COLUMNS)}"
            )
        if any(is_number(cell.strip("±%")) for line in lines for cell in line.cells[index : index + 1]):
            raise InputError(
                f"the column '{heading}' has numbers that would not be read. The columns are {', '.join(COLUMNS)}; "
                "one that is called comment is skipped"
            )
    if "observable" not in columns:
        raise InputError("the column 'observable' is missing")


def _entry(file: Path, line: Line, columns: dict[str, int]) -> Entries:
    entry = Entries(Place(file, line.number))
    cells = {name: line.cells[index] for name, index in columns.items() if line.cells[index]}

    def place(name: str) -> Place:
        return Place(file, line.number, name)

    def number(name: str) -> float:
        return read_cell(line.decimal(cells.get(name, "")), place(name))

    for name in cells.keys() & {"observable", "value", *ERRORS, *LIMIT, *LABELS}:
        content = cells[name] if name in ("observable", *LABELS) else line.decimal(cells[name])
        entry.put(name, content, place(name))
    if "observable" not in cells:
        raise error_at(place("observable"), "the cell is empty")
    if cells.keys() & {"q2_min", "q2_max"}:
        if "[" in cells["observable"]:
            raise error_at(place("observable"), "the bin is given twice: here, and in q2_min and q2_max")
        entry["observable"] += f"[{number('q2_min')!r},{number('q2_max')!r}]"
    for error in ERRORS:
        if cells.keys() & {f"{error}_minus", f"{error}_plus"}:
            if error in cells:
                raise error_at(place(error), f"give either this, or {error}_minus and {error}_plus")
            # The lower error is written with its sign or without.
            sides = {"minus": abs(number(f"{error}_minus")), "plus": number(f"{error}_plus")}
            kind = NotNegative if error == "syst" else Positive
            checked = {side: validate(kind, x, place(f"{error}_{side}")) for side, x in sides.items()}
            entry.put(error, checked, place(f"{error}_minus"))
    return entry


def read_rows(file: Path) -> list[Entries]:
    """Return an entry, not yet validated, for each row of a CSV file of measurements."""
    columns, headings, lines = read_text(file, COLUMNS)
    with at(file):
        _refuse_unread(headings, columns, lines)
    return [_entry(file, line, columns) for line in lines]


def as_one_entry(rows: list[Entries], place: Place) -> Entries:
    """Return the entries of `read_rows` as one correlated set written at `place`, still without its matrix."""
    entry = Entries(place)
    for row in rows:
        unlike = {label for label in LABELS if row.get(label) != rows[0].get(label)}
        for key in row.keys() ^ rows[0].keys() | unlike | row.keys() & LIMIT:
            cause = "the rows of a correlated set need values, the same kinds of error and the same labels"
            raise error_at(Place(row.place.file, row.place.line, key), cause)
    plurals: dict[str, Any] = {"observable": "observables", "value": "values", "error": "errors"}
    for key, first in rows[0].items():
        if key in LABELS:
            entry.put(key, first, rows[0].places[key])
        else:
            column = Items((row[key] for row in rows), (row.places[key] for row in rows))
            entry.put(plurals.get(key, key), column, Place(rows[0].place.file))
    return entry


HEPDATA_SUFFIXES = (".yaml", ".yml", ".json", ".zip", ".tar", ".tgz", ".gz")
_WITH_UNITS = re.compile(r"(.*?)\s*\[([^\[\]]*)\]")


class TableFile(Section):
    """The key `table`, where it names a file that holds the likelihood."""

    file: str
    """A CSV file with one row for each node, or a table or record of HEPData. The columns are `x`, `y` and one of
    `likelihood`, `log_likelihood` and `chi2`, or else the observables and then the likelihood. Headings such as `-2
    Δ ln L` and `BR [10^-9]` are understood, and two columns are matched to the observables by their quantity, decay
    or bin. A rate to K_S or K_L is doubled."""
    table: str | None = None
    """The table's name in a record of HEPData."""
    column: str | None = None
    """The heading of the likelihood, if there are several."""
    kind: Annotated[Kind, Folded] | None = None
    """What the column holds, if its heading is unclear. `nll` is −ln L, and `chi2` is −2 ln L."""
    unit: Positive | list[Positive] | None = None
    """The factor of the observables' values. In a list, with one for each, it includes any doubling for a K_S."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data


def _under_any_headings(file: Path) -> list[Variable]:
    """HEPData quotes each cell, and gives the edges of a bin in columns of their own."""
    lines = [line for line in read_grid(file) if not line.is_comment]
    rows = [[cell.strip("'") for cell in line.cells] for line in lines]
    first = next((k for k, row in enumerate(rows) if sum(map(is_number, row)) > 1), 0)
    headers = [k for k, row in enumerate(rows[:first]) if len(row) > 1 and not any(map(is_number, row))]
    if not headers:
        raise InputError("expected a heading for each column, such as x and chi2, and then rows of numbers")
    naming = (k for k in headers if len(rows[k]) >= len(rows[first]) and _names_height(rows[k]))
    top = next(naming, headers[-1])
    headings, variables = rows[top], []
    for line in (line for line in lines[top + 1 :] if len(line.cells) > len(headings)):
        cause = f"the row has {len(line.cells)} cells, but the header has {len(headings)}"
        raise error_at(Place(file, line.number), cause)
    for heading, *cells in zip_longest(*rows[top:], fillvalue=""):
        if any(map(is_number, cells)) and not heading.endswith((" LOW", " HIGH")):
            column = [
                read_cell(line.decimal(cell), Place(file, line.number, heading))
                for line, cell in zip(lines[top + 1 :], cells, strict=True)
            ]
            variables.append(Variable(*_name_and_units(heading), np.array(column)))
    return variables


def _name_and_units(heading: str) -> tuple[str, str]:
    match = _WITH_UNITS.fullmatch(heading)
    is_bin = match and as_range(match[2]) and not re.search("[*^]", match[2])
    return (match[1], match[2]) if match and not is_bin else (heading, "")


def _names_height(headings: list[str]) -> bool:
    return any(holds_likelihood(_name_and_units(heading)[0]) for heading in headings)


def _csv(file: Path, count: int) -> tuple[list[Variable], list[Variable]]:
    if has_column(file, "x"):
        table = read_table(file, ["x", "y", *KINDS])
        headed = zip(table.names, table.values.T, strict=True)
        named = {name: Variable(name, "", column) for name, column in headed}
        if heights := [named[kind] for kind in KINDS if kind in named]:
            return [named[name] for name in "xy" if name in named], heights
    variables = sorted(_under_any_headings(file), key=lambda variable: holds_likelihood(variable.name))
    return variables[:count], variables[count:]


def _facts(text: str) -> set[Any]:
    """The quantity, the decay and the bin that a heading or a name of ours has."""
    name, _, edges = text.partition("[")
    quantity = re.sub(r"^r\((k\*?|phi)0?\)", r"r\1", plain(name)).partition("(")[0]
    return {quantity.removesuffix("0"), decay_in(name), as_range(edges)} - {None}


def _likeness(axis: Variable, name: str) -> int:
    return len(_facts(axis.name) & _facts(name))


def read_table_file(source: TableFile, folder: Path, names: list[str], files: list[Path]) -> dict[str, Any]:
    """Return the keys of a TableEntry for the observables `names`, from a file whose path starts at `folder`.

    The files that were read are appended to `files`.
    """
    file = folder / Path(source.file).expanduser()
    if file.is_dir() or file.suffix.lower() in HEPDATA_SUFFIXES:
        record = HepdataRecord(file)
        axes, heights = variables_of(record.table(record.proper_name(source.table)))
        files += record.files
    else:
        if source.table:
            raise InputError("`table` chooses from a record of HEPData, not from a CSV file")
        files.append(file)
        with at(file):
            axes, heights = _csv(file, len(names))
    if len(axes) != len(names):
        cause = f"it has {len(axes)} variables beside the likelihood, for {len(names)} observables"
        raise error_at(file, cause)
    axes = max(axes, axes[::-1], key=lambda order: sum(map(_likeness, order, names)))
    with at(file):
        if source.column:
            wanted = known_label(source.column, (height.name for height in heights), "`column`")
            heights = [height for height in heights if height.name == wanted]
        return as_table(axes, names, heights, source.kind, source.unit)
