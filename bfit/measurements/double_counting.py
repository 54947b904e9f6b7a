"""Refuse measurements that would count the same events twice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bfit.errors import error_at, fold, listed
from bfit.measurements.entries import Correlated
from bfit.measurements.measurement import Measurement
from bfit.physics.observables import Observable, direction

DEPENDENT = 1e-2
"""A unit vector this near the span of others follows from them."""
_ARXIV_NUMBER = re.compile(r"(?<!\d)\d\d(?:0[1-9]|1[0-2])(?:\.\d{4,5}|(?<=/\d{4})\d{3})(?!\d)")


@lru_cache(8192)
def _paper(source: str) -> str:
    """The arXiv number, wherever it stands in the text."""
    return match[0] if (match := _ARXIV_NUMBER.search(source)) else fold(source)


def _one_analysis(a: Measurement, b: Measurement) -> bool:
    """They agree in each label that both have, and there is such a label."""
    pairs = [(fold, a.entry.experiment, b.entry.experiment), (_paper, a.entry.source, b.entry.source)]
    shared = [reduced(x) == reduced(y) for reduced, x, y in pairs if x and y]
    return bool(shared) and all(shared)


def _supersedes(new: Measurement, old: Measurement) -> bool:
    return _paper(old.entry.source or "") in map(_paper, new.entry.supersedes or ())


def refuse_double_counting(measurements: list[Measurement]) -> None:
    """Raise an InputError if two measurements count the same events.

    A forecast stands for events yet to come, so it may stand beside the data that it is modelled on.
    """
    _refuse_among([measurement for measurement in measurements if measurement.entry.asimov is None])
    _refuse_among([measurement for measurement in measurements if measurement.entry.asimov is not None])


def likely_repeats(measurements: list[Measurement]) -> list[str]:
    """Return a notice for each pair of differently labelled analyses that share several values. One may be chance."""
    seen, repeats, places = dict[object, Measurement](), defaultdict(list), dict[object, str]()
    for measurement in (m for m in measurements if m.entry.asimov is None):
        for observable, value in zip(measurement.observables, measurement.density.centre, strict=True):
            first = seen.setdefault((str(observable), f"{observable.sign * value + 0:.9g}"), measurement)
            if value and first is not measurement:
                pair = tuple((m.entry.experiment, m.entry.source) for m in (first, measurement))
                repeats[pair].append(str(observable))
                places.setdefault(pair, f"{first} and at {measurement}")
    return [
        f"{listed(names)} have the same values at {places[pair]}; if that is one analysis, leave one out"
        for pair, names in repeats.items()
        if len(names) > 1
    ]


@dataclass(frozen=True)
class _MeasuredNumber:
    observable: Observable
    measurement: Measurement
    block: int
    """Numbers that one matrix joins have the same, since it accounts for the events that they share."""


def _numbers(measurements: list[Measurement]) -> Iterator[_MeasuredNumber]:
    block = 0
    for measurement in measurements:
        entry = measurement.entry
        is_joined = not isinstance(entry, Correlated) or bool(entry.correlation or entry.covariance)
        for k, observable in enumerate(measurement.observables):
            block += k == 0 or not is_joined
            yield _MeasuredNumber(observable, measurement, block)


def _refuse_repeats(measurements: list[Measurement]) -> None:
    seen = dict[object, Measurement]()
    for measurement in measurements:
        density = measurement.density
        for observable, value, extent in zip(
            measurement.observables, density.centre, density.extent, strict=True
        ):
            mark = str(observable), f"{observable.sign * value + 0:.9g}", f"{extent:.9g}"
            # Two experiments may well project the same error.
            entry = measurement.entry
            labels = None if entry.asimov is None else (entry.experiment, entry.source)
            if (first := seen.setdefault((mark, labels), measurement)) is not measurement:
                cause = f"this measurement of {observable} is given twice; it is also at {first}"
                raise error_at(measurement, cause)


def _dependent(
    own: list[_MeasuredNumber], others: list[_MeasuredNumber]
) -> tuple[_MeasuredNumber, list[_MeasuredNumber]] | None:
    """One of `own` that follows from the rest only with some of `others`, and those."""
    directions = [direction(replace(number.observable, bin=None, sign=1)) for number in others + own]
    keys = list(dict.fromkeys(key for one in directions for key in one))
    vectors = np.array([[one.get(key, 0) for one in directions] for key in keys])

    def factors(index: int, start: int) -> np.ndarray | None:
        basis = vectors[:, start:index]
        found = np.linalg.lstsq(basis, vectors[:, index], rcond=DEPENDENT / 10)[0]
        return found if np.linalg.norm(basis @ found - vectors[:, index]) < DEPENDENT else None

    for index, number in enumerate(own, len(others)):
        if (found := factors(index, 0)) is not None and factors(index, len(others)) is None:
            sizes = np.abs(found[: len(others)])
            return number, [others[k] for k in np.flatnonzero(sizes > DEPENDENT * sizes.max())]
    return None


def _share_events(a: Measurement, b: Measurement) -> bool:
    return _one_analysis(a, b) or _supersedes(a, b) or _supersedes(b, a)


def _refuse_among(measurements: list[Measurement]) -> None:
    _refuse_repeats(measurements)
    numbers = list(_numbers(measurements))
    lows, highs = np.reshape([number.observable.bin or (0, np.inf) for number in numbers], (-1, 2)).T
    analyses, blocks = dict[object, tuple[int, Measurement]](), defaultdict(list)
    kinds = np.empty(len(numbers), int)
    for index, number in enumerate(numbers):
        entry = number.measurement.entry
        labels = entry.experiment, entry.source, *(entry.supersedes or ())
        kinds[index] = analyses.setdefault(labels, (len(analyses), number.measurement))[0]
        blocks[number.block].append(index)
    related = {}
    for indices in blocks.values():
        start, kind = indices[0], kinds[indices[0]]
        if kind not in related:
            sharing = [_share_events(numbers[start].measurement, m) for _, m in analyses.values()]
            related[kind] = np.array(sharing)
        earlier = np.flatnonzero(related[kind][kinds[:start]])
        earlier = earlier[(lows[earlier] < highs[indices].max()) & (highs[earlier] > lows[indices].min())]
        # At each q² where a bin starts, the numbers whose bins hold it.
        for q2 in np.unique(lows[[*indices, *earlier]]) if len(earlier) else ():
            own, others = (
                [numbers[k] for k in among if lows[k] <= q2 < highs[k]]
                for among in (indices, earlier.tolist())
            )
            if own and others and (found := _dependent(own, others)):
                raise error_at(found[0].measurement, _cause(*found))


def _cause(number: _MeasuredNumber, others: list[_MeasuredNumber]) -> str:
    name, names = str(number.observable), listed([str(other.observable) for other in others])
    second, first = number.measurement, others[0].measurement
    for new, old in ((first, second), (second, first)):
        if _supersedes(new, old):
            return (
                f"{new.entry.source} uses the events of {old.entry.source} again, so {name} beside {names} "
                f"is double counting; the other is at {first}. Leave one out"
            )
    cause = (
        f"{name} is given twice" if name == names else f"{name} overlaps {names}, which is double counting"
    )
    return (
        f"in one analysis, {cause}; the other is at {first}. Leave one out or, "
        "if they share no events, give each its own `source` or `experiment`"
    )
