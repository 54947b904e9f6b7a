"""Read the section `reference:` of a config."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy
from pydantic import BeforeValidator, Field, model_validator

from bfit.arrays import Array
from bfit.errors import InputError, at, error_at, find_name, known_name, point_text
from bfit.measurements.entries import Measured
from bfit.measurements.gaussians import MeasurementLikelihood
from bfit.measurements.measurement import Measurement
from bfit.measurements.reader import check_bins, read_measurements
from bfit.parsing.csv_tables import SUFFIXES, read_table
from bfit.parsing.document import Items, Place
from bfit.parsing.priors import ParameterEntry
from bfit.parsing.schema import (
    AsList,
    Folded,
    Positive,
    Section,
    TextOrCallable,
    place_of,
    read_number,
    validate,
)
from bfit.physics.observables import Observable, parse_observable
from bfit.physics.theory import Theory
from bfit.reference_priors import posterior as reference
from bfit.runtime.user_function import UserFunction

MAX_DIMENSION = 8


def _count(text: Any) -> Any:
    number = read_number(text)
    if isinstance(number, float) and not (number >= 0 and number.is_integer()):
        raise InputError(f"a count of events is a whole number, zero or more, not {number:g}")
    return number


Count = Annotated[int, Field(le=10**9), BeforeValidator(_count)]


class Counting(Section):
    """The key `counting`: the events observed, and those in a sideband `scale` times as large."""

    observed: Count
    """The number of observed events."""
    sideband: Count | None = None
    """With a background, the count in a region without signal."""
    scale: Annotated[Positive, Field(ge=1e-6, le=1e9)] | None = None
    """How many times as large the background is in the sideband."""

    @model_validator(mode="after")
    def _both(self) -> Self:
        if len(self.given("sideband", "scale")) == 1:
            raise InputError("a background needs both `sideband` and `scale`")
        return self


class LookalikeEntry(Section):
    """The key `lookalike`: the parameters that get the prior, and the observable that is their signal."""

    parameters: Annotated[list[str], AsList, Field(min_length=1, max_length=MAX_DIMENSION)]
    """The parameters that get the prior, each with a `uniform` range as its domain."""
    observable: TextOrCallable
    """The signal x. It is a `file.py:function` from an array (n, parameters) to (n,); or a built-in observable,
    with nuisances at their central values; or a CSV table on a full grid, which is interpolated linearly."""
    column: str | None = None
    """The table's column with x, if it has several."""
    surface: Annotated[Literal["computed", "constant"], Folded] = "computed"
    """The surface term. `constant` is the choice in the second example of Pierini et al."""
    truncate: bool = False
    """`true` accepts a domain that reaches less than half of P(x), down to 1 %."""


class ReferenceSection(Section):
    """The section `reference:`, as it is written."""

    counting: Counting | None = None
    """A counting experiment."""
    measured: dict[str, Any] | None = None
    """A rate under the prior 1/√x. It is written like [a measurement](#measurements), with or without an
    `observable`, or as a `set` or `file` filtered down to one rate. Its normalisations are marginalised, and not
    shared with the rest of the fit."""
    factors: Annotated[dict[str, ParameterEntry], Field(max_length=10)] = {}
    """By name, the factors by which the count or rate differs from x to the `power`. Each is a number or a prior,
    and is marginalised."""
    power: Annotated[Positive, Field(ge=1, le=10)] = 1.0
    """The power of x to which the count or rate is proportional."""
    lookalike: LookalikeEntry | None = None
    """A prior that spreads P(x) evenly over all models that predict the same x."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if len(self.given("counting", "measured")) != 1:
            raise InputError("give either `counting` or `measured`")
        return self


@dataclass(frozen=True)
class GridSignal:
    """A signal tabulated on a grid, which maps points (n, d) to values (n,) by linear interpolation."""

    axes: tuple[Array, ...]
    values: Array

    def __call__(self, points: Array) -> Array:
        return scipy.interpolate.interpn(self.axes, self.values, points, bounds_error=False, fill_value=None)


@dataclass(frozen=True)
class Reference:
    """The section with its measurements and files read. `names` are the look-alike prior's parameters."""

    section: ReferenceSection
    densities: list[MeasurementLikelihood]
    measurements: list[Measurement]
    """Those that were taken from a set or a file."""
    names: tuple[str, ...]
    signal: UserFunction | Observable | GridSignal | None
    files: list[Path]

    @property
    def sizes(self) -> Array:
        """The relative error of each measurement under each normalisation, as (normalisations, measurements)."""
        own = [measurement.normalisations for measurement in self.measurements]
        names = dict.fromkeys(name for sizes in own for name in sizes)
        return np.array([[sizes.get(name, [0.0])[0] for sizes in own] for name in names])

    def posterior(self) -> reference.SignalPosterior:
        """Return the reference posterior of the signal, after the section's `factors` and `power`."""
        counts, factors = self.section.counting, self.section.factors.values()
        if counts:
            source = reference.counting(counts.observed, counts.sideband, counts.scale)
        else:
            source = reference.measured(self.densities, self.sizes)
        posterior = reference.SignalPosterior.of(*source)
        if not factors and self.section.power == 1:
            return posterior
        fixed = np.prod([entry.central() for entry in factors if entry.value is not None])
        if fixed <= 0:
            raise InputError("the factors must be positive")
        log_density = posterior.log_density + np.log(fixed) / 2
        scaled = reference.SignalPosterior(posterior.r / np.sqrt(fixed), log_density)
        return scaled.divided([prior for entry in factors if (prior := entry.prior())], self.section.power)


def _measured(
    data: Any, place: Place, theory: Theory | None
) -> tuple[list[MeasurementLikelihood], list[Measurement], list[Path]]:
    if not any(find_name(key, data) for key in ("set", "file", "observable")):
        with at(place):
            return [validate(Measured, data, place).density()], [], []
    if theory is None:
        raise error_at(place, "a measurement of a built-in observable needs a `theory`")
    read = read_measurements(Items([data], [place]), theory)
    check_bins(measurements := read.measurements, theory)
    if any(measurement.entry.asimov is not None for measurement in measurements):
        raise error_at(place, "a reference prior cannot be built on Asimov data")
    observables = {observable for measurement in measurements for observable in measurement.observables}
    if len(observables) != 1 or next(iter(observables)).quantity != "BR":
        found = ", ".join(sorted(map(str, observables))[:3]) + ", …" * (len(observables) > 3)
        raise error_at(place, f"this must select one rate, but selects {found}; use the filter `observables`")
    return [measurement.conditional for measurement in measurements], measurements, read.files


def _grid(
    file: Path, names: tuple[str, ...], column: str | None, bounds: list[tuple[float, float]]
) -> GridSignal:
    others = read_table(file, names).skipped
    with at(file):
        if column is None and len(others) != 1:
            raise InputError(
                f"beside the parameters there are {len(others)} columns; name the one to use with `column:`"
            )
        value = known_name(column or others[0], others, "column")
        table = read_table(file, [*names, value])
        if missing := [name for name in names if name not in table.names]:
            raise InputError(f"there is no column for {missing[0]}")
        columns = (table.values[:, table.names.index(name)] for name in names)
        axes, indices = zip(*(np.unique(own, return_inverse=True) for own in columns), strict=True)
        for name, axis, (low, high) in zip(names, axes, bounds, strict=True):
            if low < axis[0] or high > axis[-1]:
                raise InputError(
                    f"the grid covers {name} from {axis[0]:g} to {axis[-1]:g}, but its range is [{low:g}, {high:g}]"
                )
        cells = np.column_stack(indices)
        nodes, first, counts = np.unique(cells, axis=0, return_index=True, return_counts=True)
        if counts.max() > 1:
            raise error_at(
                Place(file, table.lines[first[counts.argmax()]]), "this grid point is in the table twice"
            )
        shape, present = tuple(map(len, axes)), set(map(tuple, nodes.tolist()))
        if hole := next((node for node in product(*map(range, shape)) if node not in present), None):
            where = point_text(names, (axis[k] for axis, k in zip(axes, hole, strict=True)))
            raise InputError(f"the grid has holes: there is no row for {where}")
    return GridSignal(axes, table.values[first, table.names.index(value)].reshape(shape))


def read_reference(
    section: ReferenceSection,
    data: Any,
    place: Place,
    entries: dict[str, ParameterEntry],
    theory: Theory | None,
) -> Reference:
    """Return the validated `section` with its measurements and its signal read.

    `data` is the section as it was written at `place`, and `entries` are the config's parameters.
    """
    densities, measurements, files = list[MeasurementLikelihood](), list[Measurement](), list[Path]()
    if section.measured is not None:
        written = data[find_name("measured", data)]
        densities, measurements, files = _measured(written, place_of(data, place, "measured"), theory)
    if not (entry := section.lookalike):
        return Reference(section, densities, measurements, (), None, files)

    with at(place_of(data, place, "lookalike", "parameters")):
        names = tuple(known_name(name, entries, "parameter") for name in entry.parameters)
        bounds = [bound for name in set(names) if (bound := entries[name].uniform)]
        if len(bounds) < len(names):
            raise InputError(
                "each of these parameters must be listed once, and have `uniform: [low, high]` as its domain"
            )
    signal: UserFunction | Observable | GridSignal
    with at(where := place_of(data, place, "lookalike", "observable")):
        if isinstance(entry.observable, str) and entry.observable.lower().endswith(SUFFIXES):
            files.append(where.file.parent / Path(entry.observable).expanduser())
            ranges = [entries[name].uniform or (0, 0) for name in names]
            signal = _grid(files[-1], names, entry.column, ranges)
        elif not isinstance(entry.observable, str) or ":" in entry.observable or "(" not in entry.observable:
            signal = UserFunction.read(entry.observable, where.file.parent, names)
            files += signal.source_files()
        elif theory is None:
            raise InputError("a built-in observable needs a `theory`")
        else:
            signal = parse_observable(entry.observable, theory)
            if measurements and not section.factors and signal not in measurements[0].observables:
                raise InputError(
                    f"the reference posterior is one of {measurements[0].observables[0]}, not of {signal}"
                )
    return Reference(section, densities, measurements, names, signal, files)
