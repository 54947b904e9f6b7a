"""The filters that choose among measured numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BeforeValidator

from bfit.errors import InputError, find_name, fold, listed
from bfit.measurements.entries import Citation, Entry
from bfit.measurements.measurement import Measurement
from bfit.parsing import shipped
from bfit.parsing.document import read_document
from bfit.parsing.schema import AsList, Interval, Names, Section, read_number
from bfit.physics.decays.decay import find_decay
from bfit.physics.observables import Observable

Rows = set[tuple[int, int]]
"""Pairs of a measurement's index and an observable's index in it."""

_LABELS: dict[str, Callable[[Entry, Observable], set[Any]]] = {
    "experiments": lambda entry, _: {entry.experiment},
    "sources": lambda entry, _: {entry.source},
    "decays": lambda _, o: set(o.decays),
    "observables": lambda _, o: {o.quantity, o.series, str(o)},
}
_NAME = re.compile(r"([^()]+)\(([^()/]+)\)\s*(?:\[(.+),(.+)\])?")


def _respelt(name: str, decays: dict[str, set[str]]) -> str:
    """With the decay and the bin as `str(observable)` has them."""
    if not (match := _NAME.fullmatch(name)):
        return name
    edges = f"[{read_number(match[3]):.12g},{read_number(match[4]):.12g}]" if match[3] else ""
    return f"{match[1]}({find_decay(match[2], decays)}){edges}"


def _papers_named(name: str, known: list[str]) -> list[str]:
    """Those of the `known` papers that the shipped set of this name has, or else the name itself."""
    if find_name(name, known) or not find_name(name, [*shipped.names(shipped.MEASUREMENTS), "current"]):
        return [name]
    document = read_document(shipped.find(shipped.MEASUREMENTS, name, "set"))
    entries = [document | entry for entry in document["measurements"]]
    papers = [
        own for e in entries for own in (_papers_named(e["set"], known) if "set" in e else [e["source"]])
    ]
    return [paper for paper in papers if paper in known] or [name]


def _known(name: str, known: list[str], kind: str) -> str:
    if found := find_name(name, known):
        return found
    # Of observables, those of the same form as the name: with or without a decay and a bin.
    alike = [other for other in known if all((c in other) == (c in name) for c in "([")] or known
    nearest = get_close_matches(name, alike, len(alike), 0)
    close = get_close_matches(name, alike, 1, 0.75)
    advice = f"did you mean '{close[0]}'?" if close else f"they have {listed(nearest, 20)}"
    raise InputError(f"these measurements have no {kind} '{name}'; {advice}")


class Filter(Section):
    """Conditions on measured numbers. A number matches if it meets every one that is given."""

    experiments: Names | None = None
    """Their names, such as `LHCb`. An average has a name of its own, such as `ATLAS+CMS+LHCb`."""
    sources: Annotated[list[Citation], AsList] | None = None
    """Papers, such as `arXiv:1403.8044`. A name from `bfit list measurements` stands for the papers of that set."""
    decays: Names | None = None
    """Such as `B0->K*mumu`."""
    observables: Names | None = None
    """Quantities such as `P5p`, also with their decay, or with their decay and bin."""
    q2: Interval | None = None
    """The range in GeV² within which a bin must lie. It leaves the numbers without a bin alone."""

    def text(self) -> str:
        """Return its conditions in a few words."""
        parts = [" + ".join(getattr(self, kind)) for kind in self.given(*_LABELS)]
        return ", ".join([*parts, "q² in [{:g}, {:g}]".format(*self.q2)] if self.q2 else parts)

    def matching(self, measurements: Sequence[Measurement]) -> Rows:
        """Return the (measurement, observable) indices that match. A name that none of them has is refused."""
        rows = {(i, j): (m.entry, o) for i, m in enumerate(measurements) for j, o in enumerate(m.observables)}
        low, high = self.q2 or (0, float("inf"))
        found = {key for key, (_, o) in rows.items() if all(low <= a < b <= high for a, b in o.bins)}
        decays = {name: own for _, o in rows.values() for name, own in o.decays.items()}
        for kind in self.given(*_LABELS):
            labels = {key: _LABELS[kind](*row) - {None} for key, row in rows.items()}
            if not (known := sorted(set().union(*labels.values()))):
                raise InputError(f"none of these measurements names its {kind.removesuffix('s')}")
            names = getattr(self, kind)
            if kind == "decays":
                names = [find_decay(name, decays) for name in names]
            elif kind == "sources":
                names = [own for name in names for own in _papers_named(name, known)]
            elif kind == "observables":
                names = [find_name(name, known) or _respelt(name, decays) for name in names]
            wanted = {_known(name, known, kind.removesuffix("s")) for name in names}
            found = {key for key in found if labels[key] & wanted}
        return found


Filters = Annotated[list[Filter], BeforeValidator(lambda f: [f] if isinstance(f, dict) else f)]


class Selection(Filter):
    """A filter, less whatever matches one of the filters in `exclude`."""

    exclude: Filters = []
    """One filter or several. What matches any of them is left out."""

    def notices(self, measurements: Sequence[Measurement]) -> list[str]:
        """Return a notice for each average of experiments that a filter passes over, although it names one of them."""
        found = []
        for own, fate in ((self, "left out"), *((exclude, "not excluded") for exclude in self.exclude)):
            wanted = set(map(fold, own.experiments or ()))
            others = own.model_copy(update={"experiments": None})
            averages = defaultdict(list)
            for i, j in sorted(others.matching(measurements)) if wanted else ():
                label = measurements[i].entry.experiment or ""
                if fold(label) not in wanted and wanted & set(map(fold, re.split(r"[+&,/]|\band\b", label))):
                    averages[label].append(str(measurements[i].observables[j]))
            found += [
                f"the experiment of {listed(names)} is '{label}', so that is {fate}; name it in full to change this"
                for label, names in averages.items()
            ]
        return found

    def text(self) -> str:
        """Return its conditions in a few words."""
        excluded = [f"without {own.text()}" for own in self.exclude]
        return ", ".join(filter(None, [super().text(), *excluded])) or "all data"

    def chosen(self, measurements: Sequence[Measurement]) -> Rows:
        """Return the (measurement, observable) indices that it selects, or refuse if there are none."""
        chosen = self.matching(measurements)
        for exclude in self.exclude:
            # A range of q² keeps the decays that have no bins, in a filter and in an exclusion alike.
            chosen -= {
                (i, j)
                for i, j in exclude.matching(measurements)
                if measurements[i].observables[j].bins or not exclude.q2
            }
        if not chosen:
            raise InputError("the filters leave no measurement")
        return chosen

    def apply(self, measurements: Sequence[Measurement]) -> list[Measurement]:
        """Return the measurements cut to the selected numbers. A correlated set that loses members is marginalised."""
        chosen = self.chosen(measurements)
        kept = (
            [j for j in range(len(m.observables)) if (i, j) in chosen] for i, m in enumerate(measurements)
        )
        return [measurement.subset(own) for measurement, own in zip(measurements, kept, strict=True) if own]
