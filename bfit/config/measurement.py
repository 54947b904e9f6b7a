"""One entry of `measurements:`, as a density of observables in bfit's own definitions and units."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bfit.arrays import Array
from bfit.config.document import Place
from bfit.config.measurement_entries import Correlated, Entry, Forecast, Single
from bfit.errors import InputError, at, fold
from bfit.physics.observables import Observable, parse_name
from bfit.physics.theory import Theory
from bfit.stats.measurements import Density, Tabulated
from bfit.stats.measurements.tabulated import OPEN_EDGE

FROM_CMS = {"P4p": 0.5, "P6p": -1.0, "P8p": 0.5}
"""LHCb's observable over CMS's, from the angular distribution in CMS's fit code for arXiv:2411.11820."""
MAX_OUTSIDE = 5
"""Errors by which a value may lie outside its observable's range. Published ones do lie a little outside."""


@dataclass(frozen=True)
class Measurement:
    observables: tuple[Observable, ...]
    """With the signs in which they were measured; LHCb's, for CMS's definitions."""
    density: Density
    entry: Entry
    place: Place
    included_at: Place | None = None
    set_name: str | None = None
    """The shipped set through which the config has it."""

    @classmethod
    def of(cls, entry: Entry, place: Place, theory: Theory) -> Self:
        """Whether the theory holds in its bins is checked later, once filters have chosen among them."""
        with at(place):
            parsed = [parse_name(name, theory) for name in entry.names]
            _check_observables(entry, parsed)
            signs = "theory" if entry.convention in (None, "theory") else "lhcb"
            observables = tuple(observable.in_convention(signs) for observable in parsed)  # type: ignore[arg-type]
            published = _published(entry, observables)
            _check_ranges(published, observables)
        return cls(observables, _forecast(published, entry), entry, place)

    def __str__(self) -> str:
        return f"{self.included_at} ({self.place})" if self.included_at else str(self.place)

    @property
    def limit(self) -> float | None:
        """The upper limit, if that is how the number was published."""
        entry = self.entry
        if not isinstance(entry, Single) or not entry.upper_limit or entry.given("asimov", "scale_errors"):
            return None
        return entry.upper_limit * float(_factors(entry, self.observables)[0])

    def resolved(self) -> dict[str, Any]:
        """An entry that gives this measurement again."""
        return self.entry.model_dump(mode="json", exclude_none=True)

    def canonical(self) -> list[Any]:
        """What it says, for a fingerprint: the same in either sign convention."""
        density = self.density.scaled(np.array([observable.sign for observable in self.observables], float))
        forecast = [] if self.entry.asimov is None else [self.entry.asimov]
        return [list(map(str, self.observables)), type(density).__name__, density.numbers(), *forecast]

    def subset(self, kept: list[int]) -> Self:
        """The marginal of some of its numbers."""
        if len(kept) == len(self.observables):
            return self
        assert not isinstance(self.entry, Single)
        entry, observables = self.entry.subset(kept), tuple(self.observables[k] for k in kept)
        if (
            isinstance(entry, Correlated)
            and entry.normalisation
            and not any(o.formula.extensive for o in observables)
        ):
            correlation = entry.correlation or (None if entry.covariance else np.eye(len(kept)).tolist())
            entry = entry.model_copy(update={"normalisation": None, "correlation": correlation})
        density = _forecast(_published(entry, observables), entry)
        if entry.asimov is not None:
            density = density.moved(self.density.centre[kept])
        return replace(self, observables=observables, density=density, entry=entry)

    def as_forecast(self, forecast: Forecast) -> Self:
        """Its errors are scaled at once. Its values move in `recentred`, which needs predictions."""
        changes: dict[str, Any] = {} if forecast.asimov is None else {"asimov": forecast.asimov}
        if forecast.scale_errors:
            changes["scale_errors"] = forecast.scale_errors * (self.entry.scale_errors or 1)
        if not changes:
            return self
        entry = self.entry.model_copy(update=changes)
        return replace(self, entry=entry, density=_forecast(_published(entry, self.observables), entry))


def recentred(
    measurements: Sequence[Measurement], predict: Callable[[Sequence[Observable], dict[str, float]], Array]
) -> list[Measurement]:
    """Move each measurement that has an Asimov point to `predict(observables, point)`."""
    result, by_point = list(measurements), defaultdict(list)
    for index, measurement in enumerate(measurements):
        if measurement.entry.asimov is not None:
            by_point[tuple(measurement.entry.asimov.items())].append(index)
    for point, indices in by_point.items():
        observables = list(dict.fromkeys(o for index in indices for o in measurements[index].observables))
        first = measurements[indices[0]]
        with at(f"{first.included_at or first.place}, asimov"):
            truth = dict(zip(observables, predict(observables, dict(point)), strict=True))
            if undefined := [o for o, value in truth.items() if not np.isfinite(value)]:
                raise InputError(f"{undefined[0]} is undefined at this point")
        for index in indices:
            old = measurements[index]
            result[index] = replace(
                old, density=old.density.moved(np.array([truth[o] for o in old.observables]))
            )
    return result


def papers(measurements: Sequence[Measurement]) -> list[tuple[str, str, str]]:
    """What to cite: each source, with its experiment and the decays that were taken from it."""
    decays: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for measurement in measurements:
        if source := measurement.entry.source:
            names = dict.fromkeys(str(observable.decay) for observable in measurement.observables)
            decays[source, measurement.entry.experiment or ""].update(names)
    return [(source, experiment, ", ".join(names)) for (source, experiment), names in decays.items()]


def _factors(entry: Entry, observables: Sequence[Observable]) -> Array:
    """From the numbers as they are written to ours."""
    widths = [
        o.bin[1] - o.bin[0] if entry.per_GeV2 and o.bin and o.formula.extensive else 1.0 for o in observables
    ]
    definitions = [FROM_CMS.get(o.quantity, 1.0) if entry.convention == "cms" else 1.0 for o in observables]
    return np.multiply(widths, definitions)


def _published(entry: Entry, observables: Sequence[Observable]) -> Density:
    is_rate = np.array([observable.formula.extensive for observable in observables])
    density = entry.density(is_rate) if isinstance(entry, Correlated) else entry.density()
    factors = _factors(entry, observables)
    return density if (factors == 1).all() else density.scaled(factors)


def _forecast(density: Density, entry: Entry) -> Density:
    return density.widened(entry.scale_errors) if entry.scale_errors else density


def _check_observables(entry: Entry, observables: Sequence[Observable]) -> None:
    for observable in observables if entry.convention is None else ():
        if observable.quantity in FROM_CMS and (
            observable.formula.flips or fold(entry.experiment or "") == "cms"
        ):
            raise InputError(
                f"the sign or size of {observable} depends on the convention; add `convention: lhcb`, "
                "`convention: cms` or `convention: theory`"
            )
        if observable.formula.flips:
            raise InputError(
                f"the sign of {observable} depends on the convention; add `convention: lhcb` "
                "(the experiments' sign) or `convention: theory`"
            )
    if len(set(observables)) < len(observables):
        raise InputError("an observable is listed twice")
    if (
        isinstance(entry, Correlated)
        and entry.normalisation
        and not any(o.formula.extensive for o in observables)
    ):
        raise InputError("a normalisation error is shared by rates, and none of these observables is one")
    if isinstance(entry, Single) and entry.upper_limit and observables[0].range[0] != 0:
        raise InputError(f"{observables[0]} can be negative, so an upper limit does not give its likelihood")


def _check_ranges(density: Density, observables: Sequence[Observable]) -> None:
    for k, (observable, value) in enumerate(zip(observables, density.centre, strict=True)):
        low, high = observable.range
        if not low <= value <= high:
            bound, error = (low, density.errors[1, k]) if value < low else (high, density.errors[0, k])
            if abs(value - bound) > MAX_OUTSIDE * error:
                advice = "is it in percent, or in other units?" if abs(value) > 1 else "check its sign"
                raise InputError(
                    f"{observable} = {value:.3g} ± {error:.2g} is impossible, since it cannot be "
                    f"{'below' if value < low else 'above'} {bound:g}; {advice}"
                )
        if isinstance(density, Tabulated):
            first, last = density.axes[k][[0, -1]]
            gaps = np.array([first - low, high - last]) / (last - first)
            for edge, gap, chi2 in zip((first, last), gaps, density.edge_chi2[:, k], strict=True):
                if chi2 < OPEN_EDGE and gap > 0.02:
                    raise InputError(
                        f"the table stops at {observable} = {edge:.3g}, where χ² is only {chi2:.2g} above its "
                        "least; it must reach 4, or the end of the observable's range. "
                        "Is the right one of likelihood, log_likelihood and chi2 named?"
                    )
