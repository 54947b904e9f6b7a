"""Turn an entry with the key `hepdata` into entries as a config would list them."""

from pathlib import Path
from typing import Any

import numpy as np

from bfit.errors import InputError, fold
from bfit.measurements.entries import Entry, Labelled, entry_class
from bfit.measurements.hepdata.cells import HepdataEntry, TableCell, chosen_cells, meets
from bfit.measurements.hepdata.covariance import TableErrors, errors_of
from bfit.measurements.hepdata.matrices import Matrix, from_csv
from bfit.measurements.hepdata.points import read_points
from bfit.measurements.hepdata.record import HepdataRecord
from bfit.measurements.hepdata.scans import as_table, is_scan, variables_of
from bfit.measurements.hepdata.tables import HepdataTable
from bfit.measurements.hepdata.text import is_differential, known_label, plain, quoted
from bfit.measurements.normalisations import UNNAMED, Normalisation
from bfit.parsing.csv_tables import SUFFIXES
from bfit.parsing.matrices import read_matrix_file
from bfit.parsing.schema import validate

MAX_CORRELATED = 500
DEFINED_OTHERWISE = ("p4p", "p6p", "p8p")
"""By CMS, as in its record of arXiv:2411.11820."""


def _per_GeV2(entry: HepdataEntry, cells: list[TableCell]) -> bool | None:
    rates = [cell for cell in cells if fold(cell.name).startswith("br(") and "[" in cell.name]
    stated = [
        cell for cell in rates if is_differential(f"{cell.column.name} {cell.label}", cell.column.units)
    ]
    if stated and entry.per_GeV2 is False:
        raise InputError(f"the table gives '{stated[0].label}' per GeV², but `per_GeV2` is false")
    if entry.per_GeV2 is None and len(stated) < len(rates):
        raise InputError("say whether the table's rates are per GeV²: `per_GeV2: true` or `false`")
    return True if stated else entry.per_GeV2


def _labels(entry: HepdataEntry, record: HepdataRecord, cells: list[TableCell]) -> dict[str, Any]:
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


def _matrices(name: str, table: str, record: HepdataRecord, folder: Path) -> list[Matrix]:
    """`name` is a table or a resource of the record, or else a path from the config."""
    path = folder / Path(name).expanduser()
    if name.lower().endswith(SUFFIXES) and path.is_file():
        record.files.append(path)
        return [from_csv(read_matrix_file(path))]
    if record.lone or not (record.listing(name) or record.holds(name)):
        if path.is_file() and path.parent.resolve() == record.folder.resolve():
            name = path.name
        elif record.lone or path.is_file():
            other = HepdataRecord(path)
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


def _scan(entry: HepdataEntry, record: HepdataRecord, table: HepdataTable) -> Entry:
    """The labels of `observables` are those of the table's independent variables."""
    axes, heights = variables_of(table)
    heights = [own for own, c in zip(heights, table.columns, strict=True) if meets(c.qualifiers, entry.where)]
    by_name = {axis.name: axis for axis in axes}
    names = {known_label(label, by_name, "variable"): name for label, name in entry.observables.items()}
    if len(names) != len(axes) or len(axes) > 2:
        raise InputError(f"a likelihood scan has one or two observables; this one has {quoted(by_name)}")
    unit: Any = entry.unit
    if isinstance(unit, dict):
        own = {known_label(label, by_name, "label in `unit`,"): factor for label, factor in unit.items()}
        unit = [own.get(label) for label in names]
    grid = as_table([by_name[label] for label in names], [*names.values()], heights, None, unit)
    content, observables = _labels(entry, record, []) | {"table": grid}, list(names.values())
    content |= {"observable": observables[0]} if len(names) == 1 else {"observables": observables}
    return validate(entry_class(content), content, table.place)


def _sources(
    entry: HepdataEntry, table: HepdataTable, errors: TableErrors, group: list[int]
) -> list[Normalisation] | None:
    """Without a name of the user's, each is shared by all the entries that read this table."""
    found = []
    for shared in (shared for shared in errors.normalisations if shared.sizes[group].any()):
        name = entry.shared_errors[shared.label]
        if name and shared.occurrence:
            raise InputError(
                f"'{shared.label}' is the label of several errors, so one name cannot stand for it"
            )
        place = [table.place.file.resolve(), table.name, plain(shared.label), shared.occurrence]
        source = Normalisation(errors=shared.sizes[group].tolist())
        found.append(source.model_copy(update={"name": name or f"{UNNAMED}{place}"}))
    return found or None


def read_hepdata(entries: list[HepdataEntry], folder: Path) -> tuple[list[Entry], list[Path]]:
    """Return the plain entries for these, whose paths start at `folder`, and the files that were read.

    The entries may differ only in the cells that they choose.
    """
    entry = entries[0]
    record = HepdataRecord(folder / Path(entry.hepdata).expanduser())
    table = record.table(record.proper_name(entry.table))
    if is_scan(table, entry.observables):
        return [_scan(entry, record, table)], record.files
    chosen = (cell for own in entries for cell in chosen_cells(own, table))
    cells = list({(cell.label, cell.name): cell for cell in chosen}.values())
    points, labels = read_points(entry, cells), _labels(entry, record, cells)
    for key in () if entry.correlation else entry.given("correlation_column", "correlated_errors"):
        raise InputError(f"`{key}` needs a `correlation`")
    if (entry.correlation or entry.shared_errors) and len(points) > MAX_CORRELATED:
        raise InputError(f"more than {MAX_CORRELATED} values are correlated; choose some with `bins:`")
    matrices = [_matrices(name, table.name, record, folder) for name in entry.correlation]
    errors = errors_of(entry, matrices, points, len(table.rows))
    measurements: list[Entry] = []
    for group in errors.groups:
        sides = [{"minus": minus, "plus": plus} for minus, plus in errors.sides[:, group].T.tolist()]
        content = labels | {"normalisation": _sources(entry, table, errors, group)}
        if len(group) == 1:
            (k,) = group
            content |= {"observable": cells[k].name, "value": points[k].value, "error": sides[0]}
        else:
            covariance = errors.covariance[np.ix_(group, group)]
            sigma = np.sqrt(np.diag(covariance))
            names, values = [cells[k].name for k in group], [points[k].value for k in group]
            content |= {"observables": names, "values": values, "errors": sides}
            if entry.correlation or not content["normalisation"] or np.count_nonzero(covariance) > len(group):
                content["correlation"] = (covariance / np.outer(sigma, sigma)).tolist()
        measurements.append(validate(entry_class(content), content, table.place))
    return measurements, list(dict.fromkeys(record.files))
