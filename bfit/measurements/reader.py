"""Read the list `measurements:`, with the sets and files that it includes."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from bfit.errors import InputError, at, error_at, find_name, known_name
from bfit.measurements import files as spreadsheets
from bfit.measurements.double_counting import likely_repeats, refuse_double_counting
from bfit.measurements.entries import DataConvention, Entry, Forecast, Labelled, Observed, Single, entry_class
from bfit.measurements.files import TableFile, read_table_file
from bfit.measurements.filters import Filters, Selection
from bfit.measurements.flavio import flavio_entries
from bfit.measurements.hepdata.cells import HepdataEntry
from bfit.measurements.hepdata.matrices import Key, key_of
from bfit.measurements.hepdata.reader import read_hepdata
from bfit.measurements.hepdata.text import plain
from bfit.measurements.joining import rejoined, with_named_normalisations
from bfit.measurements.measurement import Measurement
from bfit.parsing import shipped
from bfit.parsing.csv_tables import SUFFIXES
from bfit.parsing.document import Entries, Items, Place, as_nodes, read_document
from bfit.parsing.matrices import Subjects, with_matrix_files
from bfit.parsing.schema import Names, place_of, proper_keys, validate
from bfit.physics.observables import bin_problem, parse_name, with_parts
from bfit.physics.theory import Theory

MATRICES = ("correlation", "covariance")
READING = {"normalisation", "rescale", "convention", "per_GeV2", "step", "supersedes"}
"""The keys in which two entries with the same numbers can differ."""
MAX_MEASUREMENTS = 5000
MAX_FILES = 500
MAX_DEPTH = 8


class Include(Selection, Forecast):
    """An entry that includes a shipped `set` or a `file`, with filters and the keys of a forecast."""

    set: str | None = None
    """The name of a shipped set, as `bfit list measurements` prints it."""
    file: str | None = None
    """A YAML or CSV file of measurements. Beside a CSV file may stand the labels, filters and forecast keys of all
    its rows. With `correlation`, `covariance` or `normalisation` the rows are one correlated set; otherwise each is
    an entry of its own."""
    convention: DataConvention | None = None
    """The sign convention of the included entries that state none. It cannot overrule that of a whole file."""
    extras: Names = []
    """The names of numbers that the set or file holds back under `on_request`, and that are to be included."""


class FromFlavio(Selection, Forecast):
    """An entry that names one of flavio's measurements, with filters and the keys of a forecast."""

    flavio: str
    """The name of one of flavio's measurements. bfit cannot tell whether it repeats one of bfit's own sets."""


class MeasurementFile(Labelled):
    """A YAML file of measurements. Its labels are the defaults of its entries."""

    measurements: list[Any]
    """The entries, as in a config. They may include other sets and files."""
    on_request: dict[str, Filters] = {}
    """Filters by name, such as `{high: {q2: [14, 25]}}`. What they match is left out, unless the inclusion has that
    name among its `extras`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"measurements": data} if isinstance(data, list) else data


def _has(entry: Any, *keys: str) -> bool:
    return isinstance(entry, dict) and any(find_name(key, entry) for key in keys)


def _value(entry: Entries, key: str) -> Any:
    return entry.get(find_name(key, entry) or key)


def _parted(data: Entries, *keys: str) -> tuple[Entries, Entries]:
    """The entries with these keys, and the rest."""
    parts = Entries(data.place), Entries(data.place)
    for key, value in data.items():
        parts[find_name(key, keys) is None].put(key, value, data.places[key])
    return parts


@dataclass(frozen=True)
class _Inherited:
    """What a list of entries inherits from the file and the inclusions around it."""

    defaults: dict[str, Any] = field(default_factory=dict)
    extras: frozenset[str] = frozenset()
    within: tuple[Path, ...] = ()


def _subjects(names: list[str], theory: Theory) -> Subjects:
    """A matrix may label a number by its name, its quantity, its bin, or the last two."""

    def key(label: str) -> Hashable:
        with suppress(InputError):
            return parse_name(label, theory)
        return key_of(label)

    aliases: list[set[Hashable]] = []
    for o in (parse_name(name, theory) for name in names):
        quantity, full = plain(o.quantity), plain(o.series)
        aliases.append({o, Key(quantity), Key(quantity, o.bin), Key(bin=o.bin), Key(full)})
    return Subjects(names, aliases, key)


@dataclass
class _MeasurementReader:
    theory: Theory
    files: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)
    """The names under `on_request` in the files so far."""
    wholes: dict[Hashable, Callable[[], list[Measurement]]] = field(default_factory=dict)
    of_table: dict[Hashable, list[HepdataEntry]] = field(default_factory=lambda: defaultdict(list))
    """By `origin`, the entries that read one table of HEPData in one way."""
    count: int = 0

    def items(self, items: Items, context: _Inherited) -> list[Measurement]:
        if len(items) > MAX_MEASUREMENTS:
            raise error_at(items.places[MAX_MEASUREMENTS], f"more than {MAX_MEASUREMENTS} measurements")
        measurements = []
        for data, place in zip(items, items.places, strict=True):
            if _has(data, "hepdata"):
                measurements += self.hepdata(data, place, context)
            elif _has(data, "flavio"):
                measurements += self.flavio(validate(FromFlavio, data, place), place)
            elif _has(data, "file") and str(_value(data, "file")).lower().endswith(SUFFIXES):
                measurements += self.spreadsheet(data, place, context)
            elif _has(data, "set", "file"):
                include = validate(Include, data, place)
                with at(place_of(data, place, "set", "file")):
                    measurements += self.included(include, place, context)
            elif data is not None:
                measurements.append(self.whole(self.entry(data, place), place, context))
        return measurements

    def names(self, data: Entries, place: Place) -> list[str]:
        key = "observables" if _has(data, "observables") else "observable"
        return validate(Names, _value(data, key) or [], place_of(data, place, key))

    def entry(self, data: Any, place: Place) -> Entry:
        if _has(data, "table") and (isinstance(table := _value(data, "table"), str) or _has(table, "file")):
            with at(where := place_of(data, place, "table")):
                source, names = validate(TableFile, table, where), self.names(data, place)
                if not names:
                    raise InputError("the key 'observable' is missing")
                grid = read_table_file(source, place.file.parent, names, self.files)
            data = data.changed(find_name("table", data), grid, where)
        data = with_matrix_files(
            data, MATRICES, lambda: _subjects(self.names(data, place), self.theory), self.files
        )
        return validate(entry_class(data if isinstance(data, dict) else ()), data, place)

    def measurement(self, entry: Entry, place: Place, context: _Inherited) -> Measurement:
        self.count += 1
        if self.count > MAX_MEASUREMENTS:
            raise error_at(place, f"more than {MAX_MEASUREMENTS} measurements")
        defaults = {key: value for key, value in context.defaults.items() if not entry.given(key)}
        return Measurement.of(entry.model_copy(update=defaults), place, self.theory)

    def whole(self, entry: Entry, place: Place, context: _Inherited) -> Measurement:
        """Kept, in case several entries each take a part of it."""
        measurement = self.measurement(entry, place, context)
        if isinstance(entry, Single):
            return measurement
        numbers = measurement.entry.model_dump_json(exclude={*READING, *Forecast.model_fields})
        origin = sha256(numbers.encode()).hexdigest(), measurement.entry.model_dump_json(include=READING)
        self.wholes[origin] = self.wholes[origin[0]] = lambda: [measurement]
        return replace(measurement, origin=origin)

    def selected(
        self, selection: Selection, measurements: list[Measurement], place: Place
    ) -> list[Measurement]:
        self.notices += [f"{place}: {text}" for text in selection.notices(measurements)]
        return selection.apply(measurements)

    def hepdata(self, data: Entries, place: Place, context: _Inherited) -> list[Measurement]:
        def read(entries: list[HepdataEntry]) -> list[Measurement]:
            found, files = read_hepdata(entries, place.file.parent)
            self.files += files
            return [self.measurement(entry, place, context) for entry in found]

        def together(key: Hashable) -> list[Measurement]:
            # A matrix that cannot tell their values apart was meant for each entry alone.
            with suppress(InputError):
                return read(self.of_table[key]) if len(self.of_table[key]) > 1 else []
            return []

        filters, rest = _parted(data, "q2", "decays", "exclude")
        with at(place):
            entry = validate(HepdataEntry, rest, place)
            measurements = read([entry])
            if entry.correlation or entry.shared_errors:
                path = (place.file.parent / Path(entry.hepdata).expanduser()).resolve()
                way = entry.model_dump(exclude={"hepdata", "observables", "bins", *Forecast.model_fields})
                table = [path, entry.table, entry.where, entry.correlation, entry.experiment, entry.source]
                origin = repr(table), repr([way, context.defaults])
                for key in (origin, origin[0]):
                    self.of_table[key].append(entry)
                    self.wholes[key] = partial(together, key)
                measurements = [replace(measurement, origin=origin) for measurement in measurements]
            return self.selected(validate(Selection, filters, place), measurements, place)

    def flavio(self, include: FromFlavio, place: Place) -> list[Measurement]:
        with at(place):
            entries = [
                self.entry(as_nodes(data, place.file), place) for data in flavio_entries(include.flavio)
            ]
            measurements = [self.whole(entry, place, _Inherited()) for entry in entries]
            return [m.as_forecast(include) for m in self.selected(include, measurements, place)]

    def spreadsheet(self, data: Entries, place: Place, context: _Inherited) -> list[Measurement]:
        proper_keys(data, ["file", *MATRICES, *Observed.model_fields, *Selection.model_fields])
        filters, rest = _parted(data, *Selection.model_fields)
        shared = _parted(rest, "file")[1]
        with at(place_of(data, place, "file")):
            self.files.append(file := place.file.parent / Path(_value(data, "file")).expanduser())
            rows = spreadsheets.read_rows(file)
            for row in rows:
                with at(row.places["observable"]):
                    parse_name(row["observable"], self.theory)
        if _has(shared, *MATRICES, "normalisation"):
            rows = [spreadsheets.as_one_entry(rows, place)]
        measurements = []
        for row in rows:
            for key in shared:
                if find_name(key, row):
                    cause = f"{file} has a column for this too; keep one of the two"
                    raise error_at(shared.places[key], cause)
                row.put(key, shared[key], shared.places[key])
            measurement = self.whole(self.entry(row, row.place), row.place, context)
            placed = measurement if row.place == place else replace(measurement, included_at=place)
            measurements.append(placed)
        with at(place):
            return self.selected(validate(Selection, filters, place), measurements, place)

    def included(self, include: Include, place: Place, context: _Inherited) -> list[Measurement]:
        if len(include.given("set", "file")) != 1:
            raise InputError("give either a set or a file")
        if include.set:
            file = shipped.find(shipped.MEASUREMENTS, include.set, "set of measurements")
        else:
            file = place.file.parent / Path(str(include.file)).expanduser()
        start = len(self.offered)
        convention = include.convention or (None if include.set else context.defaults.get("convention"))
        extras = context.extras.union(include.extras)
        measurements = self.file(file, convention, _Inherited({}, extras, context.within))
        for name in include.extras:
            if len(self.offered) == start:
                raise InputError(f"{include.set or include.file} has no extras")
            known_name(name, dict.fromkeys(self.offered[start:]), "extra")
        set_name = file.stem if include.set else None
        return [
            replace(m.as_forecast(include), included_at=place, set_name=set_name or m.set_name)
            for m in self.selected(include, measurements, place)
        ]

    def file(self, file: Path, convention: str | None, context: _Inherited) -> list[Measurement]:
        if file.resolve() in context.within:
            raise InputError(f"{file} includes itself")
        if len(context.within) == MAX_DEPTH or len(self.files) >= MAX_FILES:
            raise InputError(f"inclusions may be {MAX_DEPTH} deep, and read {MAX_FILES} files in all")
        self.files.append(file)
        document = read_document(file)
        content = validate(MeasurementFile, document, Place(file))
        if convention and content.convention not in (None, convention):
            raise InputError(
                f"{file} states `convention: {content.convention}`, which cannot be changed from here"
            )
        labels = {
            key: getattr(content, key) for key in Labelled.model_fields if key not in Forecast.model_fields
        }
        defaults = labels | {"convention": content.convention or convention}
        items = document if isinstance(document, Items) else document[find_name("measurements", document)]
        inherited = _Inherited(defaults, context.extras, (*context.within, file.resolve()))
        measurements = self.items(items, inherited)
        if not measurements:
            raise error_at(file, "it holds no measurement")
        self.offered += content.on_request
        unasked = [
            f for name, fs in content.on_request.items() if not find_name(name, context.extras) for f in fs
        ]
        with at(place_of(document, Place(file), "on_request")):
            return [m.as_forecast(content) for m in Selection(exclude=unasked).apply(measurements)]


@dataclass(frozen=True)
class MeasurementList:
    """The measurements of a config, with the notices that reading them gave."""

    measurements: list[Measurement]
    files: list[Path]
    """The files that they were read from."""
    notices: list[str]


def read_measurements(items: Items, theory: Theory) -> MeasurementList:
    """Return the measurements that the entries `items` give, or refuse them if they are wrong or count events twice.

    Only the theory's names matter here. `check_bins` needs its inputs.
    """
    reader = _MeasurementReader(theory)
    measurements = with_named_normalisations(rejoined(reader.items(items, _Inherited()), reader.wholes))
    refuse_double_counting(measurements)
    notices = reader.notices + likely_repeats(measurements)
    return MeasurementList(measurements, list(dict.fromkeys(reader.files)), notices)


def check_bins(measurements: list[Measurement], theory: Theory) -> None:
    """Raise an InputError if the theory does not hold in the bin of a measured observable."""
    for measurement in measurements:
        with at(measurement):
            for observable in with_parts(measurement.observables):
                if problem := bin_problem(observable, theory):
                    raise InputError(f"{observable}: {problem}. Choose bins with the filter `q2:`")
