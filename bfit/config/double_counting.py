"""Refuse measurements that would count the same events twice."""

from collections import defaultdict
from itertools import combinations
from typing import TYPE_CHECKING

from bfit.errors import fold, refusal
from bfit.physics.observables import Observable

if TYPE_CHECKING:
    from bfit.config.measurements import Measurement

SAME_COEFFICIENT = {
    **dict.fromkeys(("P1", "AT2"), "S3"),
    **dict.fromkeys(("P2", "ATre", "S6s"), "AFB"),
    **dict.fromkeys(("P3", "ATim"), "S9"),
    **{"P4p": "S4", "P5p": "S5", "P6p": "S7", "P8p": "S8"},
}
"""An analysis that publishes both of such a pair has fitted one angular coefficient."""


def _overlap(a: Observable, b: Observable) -> bool:
    return not (a.bin and b.bin) or max(a.bin[0], b.bin[0]) < min(a.bin[1], b.bin[1])


def _one_analysis(a: "Measurement", b: "Measurement") -> bool:
    """They agree in each label that both have, and there is such a label."""
    pairs = [(getattr(a.entry, key), getattr(b.entry, key)) for key in ("experiment", "source")]
    shared = [fold(x) == fold(y) for x, y in pairs if x and y]
    return bool(shared) and all(shared)


def refuse_double_counting(measurements: list["Measurement"]) -> None:
    alike, numbers = defaultdict(list), dict[object, "Measurement"]()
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
            if first is not second and _overlap(a, b) and _one_analysis(first, second):
                cause = (
                    f"{b} is given twice"
                    if str(a) == str(b)
                    else f"{b} overlaps {a}, which is double counting"
                )
                raise refusal(
                    second,
                    f"in one analysis, {cause}; the other is at {first}. Leave one out, or give each its own `source`",
                )
