"""From an entry to measurements as a config would list them."""

from math import hypot
from pathlib import Path
from typing import Any

import numpy as np

from bfit.config.hepdata.cells import Cell, chosen_cells
from bfit.config.hepdata.covariance import covariance
from bfit.config.hepdata.entry import HepdataEntry
from bfit.config.hepdata.matrices import Matrix
from bfit.config.hepdata.points import read_points
from bfit.config.hepdata.record import Record
from bfit.config.hepdata.text import is_differential, known_label, plain
from bfit.config.measurement_entries import Correlated, Errors, Labelled, Single
from bfit.config.schema import validate
from bfit.errors import InputError, fold

MAX_CORRELATED = 500
DEFINED_OTHERWISE = ("p4p", "p6p", "p8p")
"""By CMS, as in its record of arXiv:2411.11820."""


def _per_GeV2(entry: HepdataEntry, cells: list[Cell]) -> bool | None:
    rates = [cell for cell in cells if fold(cell.name).startswith("br(") and "[" in cell.name]
    stated = [
        cell for cell in rates if is_differential(f"{cell.column.name} {cell.label}", cell.column.units)
    ]
    if stated and entry.per_GeV2 is False:
        raise InputError(f"the table gives '{stated[0].label}' per GeV², but `per_GeV2` is false")
    if entry.per_GeV2 is None and len(stated) < len(rates):
        raise InputError("say whether the table's rates are per GeV²: `per_GeV2: true` or `false`")
    return True if stated else entry.per_GeV2


def _labels(entry: HepdataEntry, record: Record, cells: list[Cell]) -> dict[str, Any]:
    # An entry with a `unit` of its own has made the conversion by hand.
    if record.experiment == "CMS" and entry.convention != "cms" and entry.unit is None:
        for name in (cell.observable.partition("(")[0] for cell in cells):
            if plain(name) in DEFINED_OTHERWISE:
                raise InputError(
                    f"this record is of CMS, which defines {name} otherwise; write `convention: cms`"
                )
    return {key: getattr(entry, key) for key in Labelled.model_fields if key in entry.model_fields_set} | {
        "source": entry.source or record.source,
        "experiment": entry.experiment or record.experiment,
        "per_GeV2": _per_GeV2(entry, cells),
    }


def _matrices(name: str, table: str, record: Record, folder: Path) -> list[Matrix]:
    """`name` is a table or a resource of the record, or else a path from the config."""
    path = folder / Path(name).expanduser()
    if record.lone or not (record.listing(name) or record.holds(name)):
        if path.is_file() and path.parent.resolve() == record.folder.resolve():
            name = path.name
        elif record.lone or path.is_file():
            other = Record(path)
            matrices = other.matrices(other.proper_name(None))
            record.files += other.files
            return matrices
        else:
            name = known_label(name, record.names + record.resources, f"`correlation` in {record.path.name},")
    owners = [listing for listing in record.listings if listing.name and name in listing.resources]
    if owners and record.listing(table) not in owners:
        raise InputError(
            f"`correlation` names {name}, which the record gives for its table '{owners[0].name}'"
        )
    return record.matrices(name)


def read_hepdata(entry: HepdataEntry, folder: Path) -> tuple[list[Single | Correlated], list[Path]]:
    """The measurements, and the files that were read."""
    record = Record(folder / Path(entry.hepdata).expanduser())
    table = record.table(record.proper_name(entry.table))
    cells = chosen_cells(entry, table)
    points, labels = read_points(entry, cells), _labels(entry, record, cells)
    for key in () if entry.correlation else entry.given("correlation_column", "correlated_errors"):
        raise InputError(f"`{key}` needs a `correlation`")
    measurements: list[Single | Correlated] = []
    if not entry.correlation and not entry.shared_errors:
        for point in points:
            error = Errors(
                minus=hypot(*(s.down for s in point.shifts)), plus=hypot(*(s.up for s in point.shifts))
            )
            measurements.append(Single(observable=point.cell.name, value=point.value, error=error, **labels))
        return measurements, record.files
    if len(points) > MAX_CORRELATED:
        raise InputError(f"more than {MAX_CORRELATED} values are correlated; choose some with `bins:`")
    matrices = [_matrices(name, table.name, record, folder) for name in entry.correlation]
    total, groups = covariance(entry, matrices, points, len(table.rows))
    errors = np.sqrt(np.diag(total))
    correlation = total / np.outer(errors, errors)
    for group in groups:
        block = {
            "observables": [cells[k].name for k in group],
            "values": [points[k].value for k in group],
            "errors": errors[group].tolist(),
            "correlation": correlation[np.ix_(group, group)].tolist(),
        }
        measurements.append(validate(Correlated, block | labels, table.place))
    return measurements, list(dict.fromkeys(record.files))
