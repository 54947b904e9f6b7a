"""Choose among measured numbers."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator

from bfit.config.measurement import Measurement
from bfit.config.measurement_entries import Source
from bfit.config.schema import AsList, Interval, Names, Section
from bfit.errors import InputError, known_name

Rows = set[tuple[int, int]]
"""Pairs of a measurement's index and an observable's index in it."""


class Filter(Section):
    """An observable matches if it meets every condition that is given."""

    experiments: Names | None = None
    sources: Annotated[list[Source], AsList] | None = None
    decays: Names | None = None
    observables: Names | None = None
    q2: Interval | None = None

    def matching(self, measurements: Sequence[Measurement]) -> Rows:
        rows = {(i, j): (m.entry, o) for i, m in enumerate(measurements) for j, o in enumerate(m.observables)}
        low, high = self.q2 or (0, float("inf"))
        found = {key for key, (_, o) in rows.items() if not o.bin or low <= o.bin[0] < o.bin[1] <= high}
        for kind in self.given("experiments", "sources", "decays", "observables"):
            labels = {
                key: {
                    "experiments": {entry.experiment or ""},
                    "sources": {entry.source or ""},
                    "decays": {str(o.decay)},
                    "observables": {o.quantity, f"{o.quantity}({o.decay})", str(o)},
                }[kind]
                for key, (entry, o) in rows.items()
            }
            known = sorted(set().union(*labels.values()) - {""})
            if not known:
                raise InputError(f"none of these measurements names its {kind.removesuffix('s')}")
            wanted = {known_name(name, known, kind.removesuffix("s")) for name in getattr(self, kind)}
            found = {key for key in found if labels[key] & wanted}
        return found


Filters = Annotated[list[Filter], BeforeValidator(lambda f: [f] if isinstance(f, dict) else f)]


class Selection(Filter):
    exclude: Filters = []

    def apply(self, measurements: Sequence[Measurement]) -> list[Measurement]:
        """A correlated set that loses members is marginalised."""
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
        kept = (
            [j for j in range(len(m.observables)) if (i, j) in chosen] for i, m in enumerate(measurements)
        )
        return [measurement.subset(own) for measurement, own in zip(measurements, kept, strict=True) if own]
