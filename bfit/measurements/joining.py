"""Join what the entries of `measurements:` share: parts of one correlated set, and normalisations."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from itertools import count

from bfit.errors import error_at, fold
from bfit.measurements.gaussians import MultivariateGaussian
from bfit.measurements.measurement import Measurement
from bfit.measurements.normalisations import UNNAMED

Wholes = Mapping[Hashable, Callable[[], list[Measurement]]]
"""By `origin`, or its first half, how to get the correlated sets from which measurements were cut."""


def _joined(parts: list[Measurement], wholes: list[Measurement]) -> list[Measurement]:
    scales = {
        observable: scale
        for part in parts
        for observable, scale in zip(part.observables, part.error_factors.tolist(), strict=True)
    }
    # Parts that overlap stay as they are, to be refused as double counting.
    if not wholes or len(scales) < sum(len(part.observables) for part in parts):
        return parts
    first, joined = parts[0], []
    for whole in wholes:
        if kept := [k for k, observable in enumerate(whole.observables) if observable in scales]:
            own = [scales[whole.observables[k]] for k in kept]
            scale = own if len(set(own)) > 1 else None if own[0] == 1 else own[0]
            measurement = whole.subset(kept).with_entry(asimov=first.entry.asimov, scale_errors=scale)
            joined.append(replace(measurement, included_at=first.included_at, set_name=first.set_name))
    return joined


def _refuse_unlike_parts(measurements: list[Measurement], wholes: Wholes) -> None:
    """Parts that are read in different ways cannot be joined."""
    groups = defaultdict(list)
    for measurement in measurements:
        if measurement.origin:
            groups[measurement.origin[0], measurement.entry.asimov is None].append(measurement)
    for (numbers, _), parts in groups.items():
        first = parts[0]
        for other in (p for p in parts if (p.origin, p.entry.asimov) != (first.origin, first.entry.asimov)):
            sides = [set(map(str, part.observables)) for part in (first, other)]
            if sides[0].isdisjoint(sides[1]) and any(_ties(whole, *sides) for whole in wholes[numbers]()):
                raise error_at(
                    other,
                    f"this is a part of the same correlated set as {first}, with other keys, so the correlations "
                    "between them would be lost. Give both the same keys; "
                    "a normalisation's `errors` can differ by number",
                )


def _ties(whole: Measurement, first: set[str], second: set[str]) -> bool:
    rows = [[k for k, o in enumerate(whole.observables) if str(o) in names] for names in (first, second)]
    # Only in a Gaussian are uncorrelated numbers independent.
    if not isinstance(whole.conditional, MultivariateGaussian):
        return all(rows)
    return bool(whole.conditional.covariance[rows[0]][:, rows[1]].any())


def rejoined(measurements: list[Measurement], wholes: Wholes) -> list[Measurement]:
    """Return the measurements with the parts of each correlated set merged, so that their correlations count."""
    _refuse_unlike_parts(measurements, wholes)
    groups = defaultdict(list)
    for index, measurement in enumerate(measurements):
        point = measurement.entry.asimov
        groups[measurement.origin or index, None if point is None else frozenset(point.items())].append(
            measurement
        )
    return [
        measurement
        for (origin, _), parts in groups.items()
        for measurement in (_joined(parts, wholes[origin]()) if len(parts) > 1 else parts)
    ]


def with_named_normalisations(measurements: list[Measurement]) -> list[Measurement]:
    """Return the measurements with their unnamed normalisations numbered, and one spelling of each name."""
    stated = {
        fold(source.name): source.name
        for measurement in reversed(measurements)
        for source in measurement.entry.normalisation or ()
        if source.name and not source.name.startswith(UNNAMED)
    }
    free = (f"entry_{number}" for number in count(1) if f"entry_{number}" not in stated)
    names, found = defaultdict(free.__next__, stated), []
    for measurement in measurements:
        if sources := measurement.entry.normalisation:
            named = [
                s.model_copy(update={"name": names[fold(s.name)] if s.name else next(free)}) for s in sources
            ]
            measurement = replace(
                measurement, entry=measurement.entry.model_copy(update={"normalisation": named})
            )
        found.append(measurement)
    return found
