"""One entry of `measurements:`, as a density of observables in bfit's own definitions and units."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, Self, cast

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError, at, fold
from bfit.measurements.entries import FORMS, Correlated, CountingExperiment, Counts, Entry, Forecast, Single
from bfit.measurements.gaussians import MeasurementLikelihood
from bfit.measurements.normalisations import parameter_name
from bfit.measurements.tabulated import OPEN_EDGE, Tabulated
from bfit.parsing.document import Place
from bfit.physics.observables import Observable, OwnObservable, parse_name
from bfit.physics.theory import Theory

FROM_CMS = {"P4p": 0.5, "P6p": -1.0, "P8p": 0.5}
"""LHCb's observable over CMS's, from the angular distribution in CMS's fit code for arXiv:2411.11820."""
MAX_OUTSIDE = 5
"""Errors by which a value may lie outside its observable's range. Published ones do lie a little outside."""


FEW_EVENTS = 200
NO_LIMIT = "can be negative, so an upper limit does not give its likelihood"


@dataclass(frozen=True)
class Measurement:
    """The k observables of one entry and their likelihood, with the `place` where it was written."""

    observables: tuple[Observable, ...]
    """They have the signs in which they were measured; LHCb's, for CMS's definitions."""
    conditional: MeasurementLikelihood
    """The likelihood of the predictions, once its normalisations have multiplied them."""
    entry: Entry
    place: Place
    included_at: Place | None = None
    set_name: str | None = None
    """The shipped set through which the config has it."""
    origin: tuple[str, str] | None = None
    """Which correlated set it is a part of, and how that was read."""

    @classmethod
    def of(cls, entry: Entry, place: Place, theory: Theory) -> Self:
        """Return the measurement of a validated entry, or refuse it if its names or values are impossible.

        Whether the theory holds in its bins is checked later, once filters have chosen among them.
        """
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
    def error_factors(self) -> Array:
        """The factors (k,) by which a forecast scales each number's errors."""
        return np.broadcast_to(self.entry.scale_errors or 1.0, len(self.observables))

    @property
    def sizes(self) -> list[Array]:
        """The relative errors (k,) of the numbers, for each normalisation."""
        is_rate = _is_rate(self.observables)
        return [source.sizes(is_rate) * self.error_factors for source in self.entry.normalisation or ()]

    @property
    def normalisations(self) -> dict[str, Array]:
        """The relative errors (k,) of the numbers, by the name of each normalisation's nuisance parameter."""
        is_forecast = self.entry.asimov is not None
        names = (parameter_name(str(source.name), is_forecast) for source in self.entry.normalisation or ())
        return dict(zip(names, self.sizes, strict=True))

    @cached_property
    def density(self) -> MeasurementLikelihood:
        """The likelihood with the normalisations in its errors, if its form allows. It is for display and pulls."""
        shifts = np.reshape(self.sizes, (-1, len(self.observables))) * self.conditional.centre
        whole = self.conditional.with_covariance(shifts.T @ shifts) if len(shifts) else None
        return whole or self.conditional

    def pulls(self, predictions: Array, theory_errors: Array) -> Array:
        """Return the pull (k,) of each number alone, for predictions (k,) with these theory errors.

        Normalisations that its form cannot take into its errors count as errors of the prediction.
        """
        if self.density is self.conditional and self.sizes:
            theory_errors = np.hypot(theory_errors, np.linalg.norm(self.sizes, axis=0) * predictions)
        return self.density.pulls(predictions, theory_errors)

    @property
    def limit(self) -> float | None:
        """The upper limit, if that is how the number was published."""
        entry = self.entry
        if not isinstance(entry, Single) or not entry.upper_limit or entry.given("asimov", "scale_errors"):
            return None
        return entry.upper_limit * float(_factors(entry, self.observables)[0])

    @property
    def experiment(self) -> CountingExperiment | None:
        """The counting experiment, if its events are so few that toys must count them too."""
        entry = self.entry
        if not isinstance(entry, Single) or not entry.counts or entry.given("asimov", "scale_errors"):
            return None
        if max(entry.counts.observed, entry.counts.background) > FEW_EVENTS:
            return None
        assert entry.upper_limit and entry.confidence
        return entry.counts.counted(
            entry.upper_limit, entry.confidence, float(_factors(entry, self.observables)[0])
        )

    def resolved(self) -> dict[str, Any]:
        """Return an entry, as plain data, that gives this measurement again."""
        return self.entry.model_dump(mode="json", exclude_none=True)

    def canonical(self) -> list[Any]:
        """Return its observables and likelihood in the theory's sign convention, for a fingerprint."""
        density = self.conditional.scaled(np.array([o.sign for o in self.observables], float))
        forecast = [] if self.entry.asimov is None else [self.entry.asimov]
        sizes = sorted(own.tolist() for own in self.sizes)
        names = list(map(str, self.observables))
        return [names, type(density).__name__, density.numbers(), *forecast, *sizes]

    def with_entry(self, **changes: Any) -> Self:
        """Return the measurement with these keys of its entry changed, and its likelihood rebuilt."""
        entry = self.entry.model_copy(update=changes)
        return replace(self, entry=entry, conditional=_forecast(_published(entry, self.observables), entry))

    def subset(self, kept: list[int]) -> Self:
        """Return the marginal measurement of the numbers with the indices `kept`."""
        if len(kept) == len(self.observables):
            return self
        assert not isinstance(self.entry, Single)
        entry, observables = self.entry.subset(kept), tuple(self.observables[k] for k in kept)
        sources = [
            source for source in entry.normalisation or () if source.sizes(_is_rate(observables)).any()
        ]
        changes: dict[str, Any] = {"normalisation": sources or None}
        if isinstance(entry, Correlated) and not (sources or entry.given("correlation", "covariance")):
            changes["correlation"] = np.eye(len(kept)).tolist()
        return replace(self, observables=observables, entry=entry).with_entry(**changes)

    def as_forecast(self, forecast: Forecast) -> Self:
        """Return it with the keys of a forecast. Its errors are scaled at once, and its values move in `recentred`."""
        changes: dict[str, Any] = {} if forecast.asimov is None else {"asimov": forecast.asimov}
        if forecast.scale_errors:
            factors = np.multiply(forecast.scale_errors, self.entry.scale_errors or 1)
            changes["scale_errors"] = factors.tolist()
        return self.with_entry(**changes) if changes else self

    def expected_at(self, truth: Array) -> Self:
        """Return the Asimov measurement: the one expected on average if the observables had the values `truth` (k,)."""
        entry, factors, expected = self.entry, _factors(self.entry, self.observables), self
        as_written = (truth / factors).tolist()
        if isinstance(entry, Single) and FORMS[entry.form()] is Counts.density:
            assert entry.counts and entry.upper_limit and entry.confidence
            shape = entry.counts.expected(entry.upper_limit, entry.confidence, as_written[0])
            counted = shape.scaled(factors)
            # Averaged over the background, it peaks a little off the truth.
            peak = truth + self.error_factors * (counted.centre - truth)
            return replace(self, conditional=_forecast(counted, entry).moved(peak))
        # A value of zero holds a place, so an error that includes a normalisation includes that of the truth.
        if isinstance(entry, Single) and entry.value == 0:
            expected = self.with_entry(value=as_written[0])
        elif isinstance(entry, Correlated) and entry.normalisation:
            filled = [x or own for x, own in zip(entry.values, as_written, strict=True)]
            expected = self.with_entry(values=filled)
        return replace(self, conditional=expected.conditional.moved(truth))


def observables_of(measurements: Sequence[Measurement]) -> list[Observable]:
    """Return the observable of each measured number, in order, so that one may occur several times."""
    return [observable for measurement in measurements for observable in measurement.observables]


def rows_of(measurements: Sequence[Measurement]) -> list[list[int]]:
    """Return for each measurement the indices of its numbers in `observables_of(measurements)`."""
    places = count()
    return [[next(places) for _ in measurement.observables] for measurement in measurements]


def recentred(
    measurements: Sequence[Measurement], predict: Callable[[Sequence[Measurement], dict[str, float]], Array]
) -> list[Measurement]:
    """Return the measurements, with each that has an Asimov point moved to `predict(measurements, point)`."""
    result, by_point = list(measurements), defaultdict(list)
    for index, measurement in enumerate(measurements):
        if measurement.entry.asimov is not None:
            by_point[tuple(measurement.entry.asimov.items())].append(index)
    for point, indices in by_point.items():
        own = [measurements[index] for index in indices]
        with at(f"{own[0].included_at or own[0].place}, asimov"):
            truth = predict(own, dict(point))
            if not np.isfinite(truth).all():
                raise InputError(
                    f"{observables_of(own)[np.isfinite(truth).argmin()]} is undefined at this point"
                )
            for index, old, rows in zip(indices, own, rows_of(own), strict=True):
                result[index] = old.expected_at(truth[rows])
    return result


def papers(measurements: Sequence[Measurement]) -> list[tuple[str, str, str]]:
    """Return what to cite: each source, with its experiment and the decays that were taken from it."""
    decays: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for measurement in measurements:
        if source := measurement.entry.source:
            names = dict.fromkeys(o.process or o.quantity for o in measurement.observables)
            decays[source, measurement.entry.experiment or ""].update(names)
    return [(source, experiment, ", ".join(names)) for (source, experiment), names in decays.items()]


def _is_rate(observables: Sequence[Observable]) -> Array:
    return np.array([observable.is_rate for observable in observables])


def _factors(entry: Entry, observables: Sequence[Observable]) -> Array:
    """Return the factors (k,) from the numbers as they are written to bfit's definitions and units."""
    widths = [o.bin[1] - o.bin[0] if entry.per_GeV2 and o.bin else 1.0 for o in observables]
    definitions = [FROM_CMS.get(o.quantity, 1.0) if entry.convention == "cms" else 1.0 for o in observables]
    return np.where(_is_rate(observables), np.multiply(widths, entry.rescale or 1.0), 1.0) * definitions


def _published(entry: Entry, observables: Sequence[Observable]) -> MeasurementLikelihood:
    """Return the entry's likelihood in bfit's units, with any `included` normalisations taken out of its errors."""
    density = entry.density()
    if sources := [source for source in entry.normalisation or () if source.included]:
        included = np.sum([s.included_covariance(density.centre, _is_rate(observables)) for s in sources], 0)
        if density.with_covariance(0 * included) is None:
            raise InputError("a normalisation can be `included` only in Gaussian errors")
        if (too_small := np.diag(included) >= density.errors.min(axis=0) ** 2).any():
            name = observables[too_small.argmax()]
            raise InputError(f"the error of {name} is too small to include the normalisation error")
        try:
            density = cast(MeasurementLikelihood, density.with_covariance(-included))
        except InputError as error:
            advice = (
                "If only the errors contain it, write `included: true`"
                if any(source.included == "matrix" for source in sources)
                else "If the correlations contain it too, write `included: matrix`; else list the errors without it"
            )
            raise InputError(f"without the normalisation, {error}. {advice}") from None
    factors = _factors(entry, observables)
    return density if (factors == 1).all() else density.scaled(factors)


def _forecast(density: MeasurementLikelihood, entry: Entry) -> MeasurementLikelihood:
    return density.widened(np.array(entry.scale_errors)) if entry.scale_errors else density


def _check_observables(entry: Entry, observables: Sequence[Observable]) -> None:
    for observable in observables if entry.convention is None else ():
        if observable.quantity in FROM_CMS and (observable.flips or fold(entry.experiment or "") == "cms"):
            raise InputError(
                f"the sign or size of {observable} depends on the convention; add `convention: lhcb`, "
                "`convention: cms` or `convention: theory`"
            )
        if observable.flips:
            raise InputError(
                f"the sign of {observable} depends on the convention; add `convention: lhcb` "
                "(the experiments' sign) or `convention: theory`"
            )
    for own in (o for o in observables if isinstance(o, OwnObservable)):
        if own.signs and entry.convention not in (None, own.signs):
            raise InputError(
                f"{own} has the signs of the config's `convention: {own.signs}`, not those of {entry.convention}; "
                "write any other sign into its expression"
            )
    if len(set(observables)) < len(observables):
        raise InputError("an observable is listed twice")
    if not _is_rate(observables).any():
        if any(source.errors is None for source in entry.normalisation or ()):
            raise InputError(
                "a normalisation's `error` is shared by rates, and none of these observables is one; "
                "give it `errors`, with one for each"
            )
        if entry.rescale:
            raise InputError("`rescale` multiplies rates, and none of these observables is one")
    # The priors will show whether one of the user's own can be negative.
    is_signed = observables[0].range[0] != 0 and not isinstance(observables[0], OwnObservable)
    if isinstance(entry, Single) and entry.upper_limit and is_signed:
        raise InputError(f"{observables[0]} {NO_LIMIT}")


def _check_ranges(density: MeasurementLikelihood, observables: Sequence[Observable]) -> None:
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
                # The range of flavio's observables and of one's own is seldom stated.
                if (
                    chi2 < OPEN_EDGE
                    and gap > 0.02
                    and (edge != 0 or not isinstance(observable, OwnObservable))
                ):
                    raise InputError(
                        f"the table stops at {observable} = {edge:.3g}, where χ² is only {chi2:.2g} above its "
                        "least; it must reach 4, or the end of the observable's range. "
                        "Is the right one of likelihood, log_likelihood and chi2 named?"
                    )
