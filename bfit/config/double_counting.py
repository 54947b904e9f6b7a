"""Refuse measurements that would count the same events twice."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import combinations

from bfit.config.measurement import Measurement
from bfit.errors import fold, listed, refusal
from bfit.physics.observables import Observable

SAME_COEFFICIENT = {
    **dict.fromkeys(("P1", "AT2"), "S3"),
    **dict.fromkeys(("P2", "ATre", "S6s"), "AFB"),
    **dict.fromkeys(("P3", "ATim"), "S9"),
    **{"P4p": "S4", "P5p": "S5", "P6p": "S7", "P8p": "S8", "S2c": "FL"},
}
"""An analysis that publishes both of such a pair has fitted one angular coefficient."""
_ARXIV_NUMBER = re.compile(r"(?<!\d)\d\d(?:0[1-9]|1[0-2])(?:\.\d{4,5}|(?<=/\d{4})\d{3})(?!\d)")


def _overlap(a: Observable, b: Observable) -> bool:
    return not (a.bin and b.bin) or max(a.bin[0], b.bin[0]) < min(a.bin[1], b.bin[1])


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
    """A forecast stands for events yet to come, so it may stand beside the data that it is modelled on."""
    _refuse_among([measurement for measurement in measurements if measurement.entry.asimov is None])
    _refuse_among([measurement for measurement in measurements if measurement.entry.asimov is not None])


def likely_repeats(measurements: list[Measurement]) -> list[str]:
    """A notice if entries whose labels tell them apart share several values. One shared value may be chance."""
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


def _refuse_among(measurements: list[Measurement]) -> None:
    alike, numbers = defaultdict(list), dict[object, Measurement]()
    for measurement in measurements:
        density = measurement.density
        for observable, value, extent in zip(
            measurement.observables, density.centre, density.extent, strict=True
        ):
            alike[SAME_COEFFICIENT.get(observable.quantity, observable.quantity), observable.decay].append(
                (measurement, observable)
            )
            mark = str(observable), f"{observable.sign * value + 0:.9g}", f"{extent:.9g}"
            if (first := numbers.setdefault(mark, measurement)) is not measurement:
                raise refusal(
                    measurement, f"this measurement of {observable} is given twice; it is also at {first}"
                )
    for group in alike.values():
        for (first, a), (second, b) in combinations(group, 2):
            # Within one correlated set, the covariance accounts for the shared events.
            if first is second or not _overlap(a, b):
                continue
            for new, old in ((first, second), (second, first)):
                if _supersedes(new, old):
                    raise refusal(
                        second,
                        f"{new.entry.source} uses the events of {old.entry.source} again, so {b} beside {a} "
                        f"is double counting; the other is at {first}. Leave one out",
                    )
            if _one_analysis(first, second):
                cause = (
                    f"{b} is given twice"
                    if str(a) == str(b)
                    else f"{b} overlaps {a}, which is double counting"
                )
                raise refusal(
                    second,
                    f"in one analysis, {cause}; the other is at {first}. Leave one out or, "
                    "if they share no events, give each its own `source` or `experiment`",
                )
