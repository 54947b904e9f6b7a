"""The list `measurements:`, with the sets and files that it includes."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bfit.config import shipped
from bfit.config.document import Entries, Items, Place, read_document
from bfit.config.double_counting import refuse_double_counting
from bfit.config.filters import Filters, Selection
from bfit.config.hepdata import HepdataEntry, read_hepdata
from bfit.config.measurement import Measurement, papers, recentred
from bfit.config.measurement_entries import (
    Correlated,
    DataConvention,
    Entry,
    Forecast,
    Labelled,
    Single,
    Surface,
)
from bfit.config.measurement_shapes import read_table_file
from bfit.config.schema import Names, place_of, validate
from bfit.errors import InputError, at, find_name, known_name, refusal
from bfit.physics.observables import bin_problem
from bfit.physics.theory import Theory

__all__ = ["Measurement", "papers", "read_measurements", "recentred"]

MAX_MEASUREMENTS = 5000
MAX_FILES = 500
MAX_DEPTH = 8


class Include(Selection, Forecast):
    set: str | None = None
    file: str | None = None
    convention: DataConvention | None = None
    extras: Names = []


class MeasurementFile(Labelled):
    """Its labels are the defaults of its entries."""

    measurements: list[Any]
    on_request: dict[str, Filters] = {}
    """Numbers that are left out, unless an inclusion names them among its `extras`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"measurements": data} if isinstance(data, list) else data


def _has(entry: Any, *keys: str) -> bool:
    return isinstance(entry, dict) and any(find_name(key, entry) for key in keys)


def _parted(data: Entries, *keys: str) -> tuple[Entries, Entries]:
    """The entries with these keys, and the rest."""
    parts = Entries(data.place), Entries(data.place)
    for key, value in data.items():
        parts[find_name(key, keys) is None].put(key, value, data.places[key])
    return parts


@dataclass(frozen=True)
class _Context:
    """What a list of entries inherits from the file and the inclusions around it."""

    defaults: dict[str, Any] = field(default_factory=dict)
    extras: frozenset[str] = frozenset()
    within: tuple[Path, ...] = ()


@dataclass
class _Reader:
    theory: Theory
    files: list[Path] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)
    """The names under `on_request` in the files so far."""
    count: int = 0

    def items(self, items: Items, context: _Context) -> list[Measurement]:
        if len(items) > MAX_MEASUREMENTS:
            raise refusal(items.places[MAX_MEASUREMENTS], f"more than {MAX_MEASUREMENTS} measurements")
        measurements = []
        for data, place in zip(items, items.places, strict=True):
            if _has(data, "hepdata"):
                measurements += self.hepdata(data, place, context)
            elif _has(data, "set", "file"):
                include = validate(Include, data, place)
                with at(place_of(data, place, "set", "file")):
                    measurements += self.included(include, place, context)
            elif data is not None:
                measurements.append(self.measurement(self.entry(data, place), place, context))
        return measurements

    def entry(self, data: Any, place: Place) -> Entry:
        if _has(data, "table") and isinstance(name := data[key := find_name("table", data)], str):
            self.files.append(place.file.parent / Path(name).expanduser())
            data, where = _parted(data, "table")[1], data.places[key]
            with at(where):
                data.put("table", read_table_file(self.files[-1]), where)
        if _has(data, "observables") and _has(data, "table"):
            return validate(Surface, data, place)
        if _has(data, "observables", "values"):
            return validate(Correlated, data, place)
        return validate(Single, data, place)

    def measurement(self, entry: Entry, place: Place, context: _Context) -> Measurement:
        self.count += 1
        if self.count > MAX_MEASUREMENTS:
            raise refusal(place, f"more than {MAX_MEASUREMENTS} measurements")
        defaults = {key: value for key, value in context.defaults.items() if not entry.given(key)}
        return Measurement.of(entry.model_copy(update=defaults), place, self.theory)

    def hepdata(self, data: Entries, place: Place, context: _Context) -> list[Measurement]:
        filters, rest = _parted(data, "q2", "decays", "exclude")
        with at(place):
            entries, tables = read_hepdata(validate(HepdataEntry, rest, place), place.file.parent)
            self.files += tables
            return validate(Selection, filters, place).apply(
                [self.measurement(e, place, context) for e in entries]
            )

    def included(self, include: Include, place: Place, context: _Context) -> list[Measurement]:
        if len(include.given("set", "file")) != 1:
            raise InputError("give either a set or a file")
        if include.set:
            file = shipped.find(shipped.MEASUREMENTS, include.set, "set of measurements")
        else:
            file = place.file.parent / Path(str(include.file)).expanduser()
        start = len(self.offered)
        convention = include.convention or (None if include.set else context.defaults.get("convention"))
        extras = context.extras.union(include.extras)
        measurements = self.file(file, convention, _Context({}, extras, context.within))
        for name in include.extras:
            if len(self.offered) == start:
                raise InputError(f"{include.set or include.file} has no extras")
            known_name(name, dict.fromkeys(self.offered[start:]), "extra")
        set_name = file.stem if include.set else None
        return [
            replace(m.as_forecast(include), included_at=place, set_name=set_name or m.set_name)
            for m in include.apply(measurements)
        ]

    def file(self, file: Path, convention: str | None, context: _Context) -> list[Measurement]:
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
        measurements = self.items(
            items, _Context(defaults, context.extras, (*context.within, file.resolve()))
        )
        if not measurements:
            raise refusal(file, "it holds no measurement")
        self.offered += content.on_request
        unasked = [
            f for name, fs in content.on_request.items() if not find_name(name, context.extras) for f in fs
        ]
        with at(place_of(document, Place(file), "on_request")):
            return [m.as_forecast(content) for m in Selection(exclude=unasked).apply(measurements)]


def read_measurements(items: Items, theory: Theory) -> tuple[list[Measurement], list[Path]]:
    """The measurements, and the files that they were read from."""
    reader = _Reader(theory)
    measurements = reader.items(items, _Context())
    for measurement in measurements:
        with at(measurement):
            for observable in measurement.observables:
                if problem := bin_problem(observable, theory):
                    raise InputError(f"{observable}: {problem}. Choose bins with the filter `q2:`")
    refuse_double_counting(measurements)
    return measurements, reader.files
