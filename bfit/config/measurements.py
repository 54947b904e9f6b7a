"""The list `measurements:`, with the sets and files that it includes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from bfit.config import shipped
from bfit.config.document import Items, Place, read_document
from bfit.config.double_counting import refuse_double_counting
from bfit.config.hepdata import HepdataEntry, read_hepdata
from bfit.config.measurement_entries import Correlated, Labelled, SignConvention, Single
from bfit.config.schema import AsList, Interval, Section, place_of, validate
from bfit.errors import InputError, at, find_name, known_name, refusal
from bfit.physics.observables import Observable, parse_observable
from bfit.physics.theory import Theory
from bfit.stats.measurements import Density, scaled

MAX_MEASUREMENTS = 5000

Names = Annotated[list[str], AsList]


@dataclass(frozen=True)
class Measurement:
    observables: tuple[Observable, ...]
    """With the signs in which they were measured."""
    density: Density
    entry: Single | Correlated
    place: Place
    included_at: Place | None = None

    def __str__(self) -> str:
        return f"{self.included_at} ({self.place})" if self.included_at else str(self.place)

    def resolved(self) -> dict[str, Any]:
        return self.entry.model_dump(mode="json", exclude_none=True)


class Filter(Section):
    """An observable matches if it meets every condition that is given."""

    experiments: Names | None = None
    decays: Names | None = None
    observables: Names | None = None
    q2: Interval | None = None

    def matching(self, measurements: list[Measurement]) -> set[tuple[int, int]]:
        """Pairs of a measurement's index and an observable's index in it."""
        rows = {(i, j): (m.entry, o) for i, m in enumerate(measurements) for j, o in enumerate(m.observables)}
        labels = {
            "experiments": {key: {entry.experiment or ""} for key, (entry, _) in rows.items()},
            "decays": {key: {str(o.decay)} for key, (_, o) in rows.items()},
            "observables": {
                key: {o.quantity, f"{o.quantity}({o.decay})", str(o)} for key, (_, o) in rows.items()
            },
        }
        low, high = self.q2 or (0, float("inf"))
        found = {key for key, (_, o) in rows.items() if not o.bin or low <= o.bin[0] < o.bin[1] <= high}
        for kind in self.given(*labels):
            known = sorted(set().union(*labels[kind].values()) - {""})
            wanted = {known_name(name, known, kind.removesuffix("s")) for name in getattr(self, kind)}
            found = {key for key in found if labels[kind][key] & wanted}
        return found


class Include(Filter):
    set: str | None = None
    file: str | None = None
    convention: SignConvention | None = None
    exclude: Annotated[list[Filter], BeforeValidator(lambda f: [f] if isinstance(f, dict) else f)] = []

    def select(self, measurements: list[Measurement]) -> Iterator[Measurement]:
        chosen = self.matching(measurements)
        for exclude in self.exclude:
            # A range of q² keeps the decays that have no bins, in a filter and in an exclusion alike.
            chosen -= {
                (i, j)
                for i, j in exclude.matching(measurements)
                if measurements[i].observables[j].bin or not exclude.q2
            }
        if not chosen:
            raise InputError("the filters leave no measurement")
        for i, measurement in enumerate(measurements):
            kept = [j for j in range(len(measurement.observables)) if (i, j) in chosen]
            if len(kept) == len(measurement.observables):
                yield measurement
            elif kept and isinstance(measurement.entry, Correlated):
                entry = measurement.entry.subset(kept)
                observables = tuple(measurement.observables[j] for j in kept)
                yield replace(
                    measurement, observables=observables, density=_density(entry, observables), entry=entry
                )


class MeasurementFile(Labelled):
    """Its labels are the defaults of its entries."""

    measurements: list[Any]

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"measurements": data} if isinstance(data, list) else data


def _has(entry: Any, *keys: str) -> bool:
    return isinstance(entry, dict) and any(find_name(key, entry) for key in keys)


def _entry(data: Any, place: Place, defaults: dict[str, Any]) -> Single | Correlated:
    entry: Single | Correlated
    entry = (
        validate(Correlated, data, place)
        if _has(data, "observables", "values")
        else validate(Single, data, place)
    )
    return entry.model_copy(update={key: value for key, value in defaults.items() if not entry.given(key)})


def _measurement(entry: Single | Correlated, place: Place, theory: Theory) -> Measurement:
    with at(place):
        observables = [parse_observable(name, theory) for name in entry.names]
        for observable in observables:
            if observable.formula.flips and entry.convention is None:
                raise InputError(
                    f"the sign of {observable} depends on the convention; add `convention: lhcb` "
                    "(the experiments' sign) or `convention: theory`"
                )
        if len(set(observables)) < len(observables):
            raise InputError("an observable is listed twice")
        signed = tuple(observable.in_convention(entry.convention or "theory") for observable in observables)
        return Measurement(signed, _density(entry, signed), entry, place)


def _density(entry: Single | Correlated, observables: tuple[Observable, ...]) -> Density:
    widths = [
        o.bin[1] - o.bin[0] if entry.per_GeV2 and o.bin and o.quantity.startswith(("BR", "J")) else 1
        for o in observables
    ]
    return scaled(entry.density(), np.array(widths, dtype=float))


def _entries(items: Items) -> Iterator[tuple[Any, Place]]:
    if len(items) > MAX_MEASUREMENTS:
        raise refusal(items.places[MAX_MEASUREMENTS], f"more than {MAX_MEASUREMENTS} measurements")
    return ((data, place) for data, place in zip(items, items.places, strict=True) if data is not None)


def read_measurement_file(file: Path, theory: Theory, convention: str | None = None) -> list[Measurement]:
    document = read_document(file)
    defaults = validate(MeasurementFile, document, Place(file)).model_dump(exclude={"measurements"})
    if convention and defaults["convention"] not in (None, convention):
        raise InputError(
            f"{file} states `convention: {defaults['convention']}`, which cannot be changed from here"
        )
    defaults["convention"] = defaults["convention"] or convention
    items = document if isinstance(document, Items) else document[find_name("measurements", document)]
    if not items:
        raise refusal(file, "it holds no measurement")
    return [_measurement(_entry(data, place, defaults), place, theory) for data, place in _entries(items)]


def read_measurements(items: Items, theory: Theory) -> tuple[list[Measurement], list[Path]]:
    """The measurements, and the files that they were read from."""
    measurements: list[Measurement] = []
    files = []
    for data, place in _entries(items):
        if _has(data, "hepdata"):
            with at(place):
                entries, tables = read_hepdata(validate(HepdataEntry, data, place), place.file.parent)
            measurements += [_measurement(entry, place, theory) for entry in entries]
            files += tables
            continue
        if not _has(data, "set", "file"):
            measurements.append(_measurement(_entry(data, place, {}), place, theory))
            continue
        include = validate(Include, data, place)
        with at(place_of(data, place, "set", "file")):
            if len(include.given("set", "file")) != 1:
                raise InputError("give either a set or a file")
            if include.set:
                files.append(shipped.find(shipped.MEASUREMENTS, include.set, "set of measurements"))
            else:
                files.append(place.file.parent / Path(str(include.file)).expanduser())
            chosen = include.select(read_measurement_file(files[-1], theory, include.convention))
            measurements += [replace(measurement, included_at=place) for measurement in chosen]
            if len(measurements) > MAX_MEASUREMENTS:
                raise InputError(f"more than {MAX_MEASUREMENTS} measurements")
    refuse_double_counting(measurements)
    return measurements, files
