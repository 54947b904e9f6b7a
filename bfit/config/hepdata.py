"""Measurements from a table in HEPData's YAML format, and from a second table with their correlations."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import hypot
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from bfit.arrays import Array
from bfit.config.document import Place, read_document
from bfit.config.measurement_entries import Correlated, Errors, Labelled, Single
from bfit.config.schema import Interval, Positive, Real, place_of, read_number, validate
from bfit.errors import InputError, at, find_name, fold, known_name, refusal

Key = str | tuple[float, float]
"""What a row is about: a label, or a bin in q²."""


class HepdataEntry(Labelled):
    hepdata: str
    observables: dict[str, str] = Field(min_length=1)
    """Our name for each label of the table that is wanted."""
    bins: list[Interval] | None = None
    unit: Positive = 1.0
    correlation: str | None = None


# HEPData's own schema has more keys than we read, so these models ignore the unknown.
class _Error(BaseModel):
    symerror: str | None = None
    asymerror: dict[str, str | None] | None = None


class _Cell(BaseModel):
    value: str | None = None
    low: Real | None = None
    high: Real | None = None
    errors: list[_Error] = []

    @property
    def key(self) -> Key:
        return (self.low, self.high) if self.low is not None and self.high is not None else self.value or ""


class _Header(BaseModel):
    name: str


class _Variable(BaseModel):
    header: _Header
    values: list[_Cell]


class _Table(BaseModel):
    independent_variables: list[_Variable]
    dependent_variables: list[_Variable] = Field(min_length=1)


@dataclass(frozen=True)
class _Point:
    label: str
    bin: tuple[float, float] | None
    value: float
    error: Errors


def _read(file: Path) -> tuple[_Table, Any]:
    document = read_document(file)
    table = validate(_Table, document, Place(file))
    if (
        len({len(variable.values) for variable in table.independent_variables + table.dependent_variables})
        > 1
    ):
        raise refusal(file, "its variables have different numbers of values")
    return table, document


def _size(text: str | None, value: float) -> float:
    if not text:
        return 0.0
    return read_number(text[:-1]) * abs(value) / 100 if text.endswith("%") else read_number(text)


def _total_error(cell: _Cell, value: float, unit: float) -> Errors:
    """In quadrature. `plus` and `minus` are signed shifts, and either may go either way."""
    down, up = [], []
    for error in cell.errors:
        if error.asymerror is None:
            shifts = [_size(error.symerror, value), -_size(error.symerror, value)]
        else:
            shifts = [_size(error.asymerror.get(side), value) for side in ("plus", "minus")]
            if min(shifts) > 0:
                raise InputError(
                    "both sides of an asymerror are positive; write a downward error with its sign"
                )
        down.append(min(*shifts, 0))
        up.append(max(*shifts, 0))
    if not (hypot(*down) > 0 and hypot(*up) > 0):
        raise InputError("the value needs errors on both sides")
    return Errors(minus=unit * hypot(*down), plus=unit * hypot(*up))


def _points(entry: HepdataEntry, file: Path) -> Iterator[_Point]:
    """A label is a column's name or, where rows are not bins, a row's."""
    table, document = _read(file)
    rows = [
        [variable.values[k].key for variable in table.independent_variables]
        for k in range(len(table.dependent_variables[0].values))
    ]
    labels = [variable.header.name for variable in table.dependent_variables]
    labels += [key for keys in rows for key in keys if isinstance(key, str)]
    wanted = {
        known_name(label, dict.fromkeys(labels), f"label in {file.name},") for label in entry.observables
    }
    for column, variable in enumerate(table.dependent_variables):
        for row, (keys, cell) in enumerate(zip(rows, variable.values, strict=True)):
            label = next((key for key in (variable.header.name, *keys) if key in wanted), None)
            edges = next((key for key in keys if isinstance(key, tuple)), None)
            if (
                isinstance(label, str)
                and cell.value not in (None, "-")
                and (not entry.bins or edges in entry.bins)
            ):
                with at(place_of(document, Place(file), "dependent_variables", column, "values", row)):
                    value = read_number(cell.value)
                    if not np.isfinite(value):
                        raise InputError("the value must be a finite number")
                    yield _Point(label, edges, entry.unit * value, _total_error(cell, value, entry.unit))


def _correlation(file: Path, points: list[_Point]) -> Array:
    """From a table whose two independent variables are labels or bins. A triangle is enough."""
    table, _ = _read(file)
    if len(table.independent_variables) != 2:
        raise refusal(file, "a correlation table has two independent variables")
    first, second = ([cell.key for cell in variable.values] for variable in table.independent_variables)
    keys: list[Key | None] = [
        point.bin if isinstance(first[0], tuple) else fold(point.label) for point in points
    ]
    if len(set(keys)) < len(keys):
        raise refusal(
            file, "its labels do not tell the measurements apart; give each bin an entry, with `bins:`"
        )
    index, matrix = {key: k for k, key in enumerate(keys)}, np.full((len(keys), len(keys)), np.nan)
    with at(file):
        for *pair, cell in zip(first, second, table.dependent_variables[0].values, strict=True):
            i, j = (index.get(fold(key) if isinstance(key, str) else key) for key in pair)
            if i is not None and j is not None and cell.value not in (None, "-"):
                matrix[i, j] = read_number(cell.value)
        matrix = np.where(np.isnan(matrix), matrix.T, matrix)
        for i, j in np.argwhere(np.isnan(matrix))[:1]:
            raise InputError(f"it has no value for {keys[i]} and {keys[j]}")
        if (np.diag(matrix) <= 0).any():
            raise InputError("its diagonal must be positive")
    # This also serves a matrix in percent, and a covariance.
    return matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))


def read_hepdata(entry: HepdataEntry, folder: Path) -> tuple[list[Single | Correlated], list[Path]]:
    """The measurements as a config would list them, and the files that were read."""
    files = [folder / Path(name).expanduser() for name in (entry.hepdata, entry.correlation) if name]
    points = list(_points(entry, files[0]))
    if absent := [edges for edges in entry.bins or [] if edges not in {point.bin for point in points}]:
        raise InputError(f"{files[0]} has no value in the bin {list(absent[0])}")
    if not points:
        raise InputError(f"{files[0]} has no values under these labels")
    names = []
    for point in points:
        name = entry.observables[str(find_name(point.label, entry.observables))]
        if point.bin and "[" in name:
            raise InputError(f"the table gives the bins, so write {name.partition('[')[0]} without one")
        names.append(name + (f"[{point.bin[0]!r},{point.bin[1]!r}]" if point.bin else ""))
        if fold(name).startswith("br(") and "[" in names[-1] and entry.per_GeV2 is None:
            raise InputError("say whether the table's rates are per GeV²: `per_GeV2: true` or `false`")
    # One table is one analysis, which lets overlapping bins be noticed.
    labels = entry.model_dump(include=set(Labelled.model_fields))
    labels["source"] = entry.source or files[0].name
    if not entry.correlation:
        return [
            Single(observable=n, value=p.value, error=p.error, **labels)
            for n, p in zip(names, points, strict=True)
        ], files
    errors = [(point.error.minus + point.error.plus) / 2 for point in points]
    matrix = _correlation(files[1], points).tolist()
    return [
        Correlated(
            observables=names, values=[p.value for p in points], errors=errors, correlation=matrix, **labels
        )
    ], files
