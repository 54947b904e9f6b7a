"""One data table, checked against HEPData's own schema."""

import json
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from bfit.errors import InputError, at, error_at
from bfit.measurements.hepdata.text import NUMBER, Bin, as_range, decay_in, in_GeV2, is_q2
from bfit.parsing.document import Entries, Place
from bfit.parsing.schema import place_of, read_number

PARTS = ("independent_variables", "dependent_variables")
MAX_NUMBER = 1e50
_YAML_NUMBER = re.compile(rf"[-+−]?(?:{NUMBER}|\.?inf|\.?nan)", re.IGNORECASE)


@dataclass(frozen=True)
class Setting:
    """A qualifier of a column, or an independent variable in one row."""

    name: str
    units: str
    value: str | Bin

    @property
    def bin(self) -> Bin | None:
        """Its value as a range, converted from MeV² to GeV², or None if it is no range."""
        edges = as_range(self.value) if isinstance(self.value, str) else self.value
        return edges and in_GeV2(edges, self.units)


@dataclass(frozen=True)
class Column:
    """A dependent variable of a table: its header, its qualifiers, and a cell for each row."""

    name: str
    units: str
    qualifiers: list[Setting]
    cells: list[Entries]

    @property
    def q2(self) -> Bin | None:
        """The q² bin that its qualifiers give, if any."""
        return next((qualifier.bin for qualifier in self.qualifiers if is_q2(qualifier.name)), None)

    @cached_property
    def decay(self) -> str | None:
        """The decay that its qualifiers name, in bfit's spelling, if any."""
        return next(filter(None, (decay_in(str(qualifier.value)) for qualifier in self.qualifiers)), None)


@dataclass(frozen=True)
class HepdataTable:
    """A data table: the settings of the independent variables in each row, and the dependent `columns`."""

    name: str
    description: str
    place: Place
    rows: list[list[Setting]]
    columns: list[Column]
    reactions: list[str]
    """Those that the submission gives for it."""

    @property
    def has_errors(self) -> bool:
        """Whether any cell has errors, which those of matrices and scans do not."""
        return any(cell.get("errors") for column in self.columns for cell in column.cells)


@cache
def _validator() -> Any:
    import jsonschema
    from hepdata_validator.data_file_validator import DataFileValidator

    # Our reader leaves scalars as text, and an empty one as None.
    types = jsonschema.Draft7Validator.TYPE_CHECKER.redefine_many(
        {
            "number": lambda _, value: isinstance(value, str) and bool(_YAML_NUMBER.fullmatch(value)),
            "string": lambda _, value: value is None or isinstance(value, str),
        }
    )
    schema = json.loads(Path(DataFileValidator().default_schema_file).read_bytes())
    return jsonschema.validators.extend(jsonschema.Draft7Validator, type_checker=types)(schema)


def _check(document: Entries) -> None:
    for error in _validator().iter_errors({part: document[part] for part in PARTS if part in document}):
        if error.validator == "oneOf":
            is_error = "errors" in error.path
            forms = "`symerror` or `asymerror`" if is_error else "a `value`, or numbers `low` and `high`"
            cause = f"expected {forms}, not {str(error.instance)[:60]}"
        elif error.validator == "type":
            cause = f"expected the type {error.validator_value}"
        else:
            cause = error.message[:200]
        place = place_of(document, document.place, *error.absolute_path)
        raise error_at(place, f"against HEPData's schema: {cause}")


def _number(text: str) -> float:
    return float(read_number(re.sub(r"(?i)\.(inf|nan)", r"\1", text)))


def finite(text: str | None) -> float:
    """Return the number in a cell's text, or refuse it unless it is finite and of a sensible size."""
    if not abs(number := _number(text or "")) < MAX_NUMBER:
        raise InputError(f"'{text}' is not a finite number of a sensible size")
    return number


def is_empty(text: str | None) -> bool:
    """Return whether a cell's text is missing, empty or a dash."""
    return text in (None, "", "-", "--", "–", "—")


def _header(variable: Entries) -> tuple[str, str]:
    return variable["header"]["name"] or "", variable["header"].get("units") or ""


def _row_value(cell: Entries) -> str | Bin:
    if "low" not in cell:
        return cell["value"] or ""
    return _number(cell["low"]), _number(cell["high"])


def read_table(document: Entries, name: str, description: str, reactions: list[str]) -> HepdataTable:
    """Return the table in a parsed document, or refuse one that breaks HEPData's schema."""
    _check(document)
    independent, dependent = (document[part] for part in PARTS)
    with at(document.place.file):
        if not dependent:
            raise InputError("the table has no dependent variable")
        if len({len(variable["values"]) for variable in independent + dependent}) > 1:
            raise InputError("its variables have different numbers of values")
    rows = [
        [Setting(*_header(variable), _row_value(variable["values"][k])) for variable in independent]
        for k in range(len(dependent[0]["values"]))
    ]
    columns = []
    for variable in dependent:
        written = variable.get("qualifiers", [])
        qualifiers = [Setting(q["name"] or "", q.get("units") or "", q["value"] or "") for q in written]
        columns.append(Column(*_header(variable), qualifiers, variable["values"]))
    return HepdataTable(name, description, document.place, rows, columns, reactions)
