"""Measured numbers, sorted onto the pages of the figures."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from bfit.arrays import slices
from bfit.errors import InputError, known_name
from bfit.inference.summaries import Bands, GofSummary, NumberPull, PlottedNumber

Row = NumberPull
T = TypeVar("T")

OWN_PAGE = 12
"""A decay with fewer binned numbers shares a page with others."""
PANELS_PER_PAGE = 28
PULLS_PER_PAGE = 260


def parts(name: str) -> tuple[str, str, tuple[float, ...]]:
    """Return an observable's quantity, its decay and its bin's edges. The last two may be empty."""
    if not (match := re.fullmatch(r"([^()]+)\(([^()]*->[^()]*)\)(?:\[(.+),(.+)\])?", name)):
        return name, "", ()
    return match[1], match[2], (float(match[3]), float(match[4])) if match[3] else ()


def is_rate(name: str) -> bool:
    """Return whether the observable of this name is a rate."""
    return bool(re.match(r"(BR|J\d\w?)\(", name))


def _place(row: Row) -> tuple[Any, ...]:
    quantity, _, edges = parts(row["name"])
    return quantity != "BR", quantity[0] == "P", quantity[0] == "S", quantity, edges


def by_decay(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Group rows by decay, the best measured first; within it the rate, other quantities, the S_i and the P_i."""
    decays: dict[str, list[Row]] = {}
    for row in rows:
        decays.setdefault(parts(row["name"])[1], []).append(row)
    return {
        decay: sorted(decays[decay], key=_place) for decay in sorted(decays, key=lambda d: -len(decays[d]))
    }


@dataclass(frozen=True)
class MeasuredData:
    """A fit's measured and derived numbers, with what the figures over q² show beside them."""

    rows: Sequence[PlottedNumber]
    bands: Bands
    convention: str
    labels: Mapping[str, str]

    @classmethod
    def of(cls, gof: GofSummary, convention: str, labels: Mapping[str, str]) -> "MeasuredData":
        """Return those of a summary of `gof`."""
        rows = [*gof["modes"][0].get("observables", ()), *gof.get("derived_data", ())]
        return cls(rows, gof.get("bands", {}), convention, labels)

    @property
    def experiments(self) -> list[str]:
        """In the order that decides their colours."""
        return list(dict.fromkeys(row["experiment"] for row in self.rows))

    def series(self, name: str) -> list[PlottedNumber]:
        """Return the numbers of an observable, which is named without its bin."""
        binned = [(row["name"].partition("[")[0], row) for row in self.rows if parts(row["name"])[2]]
        if not binned:
            raise InputError("no observable was measured in bins of q²")
        name = known_name(name, dict(binned), "observable in bins of q²")
        return [row for own, row in binned if own == name]


def page_name(stem: str, page: int) -> str:
    """Return the name of a figure's page, counted from 0: `stem`, then `stem-2` and so on."""
    return f"{stem}-{page + 1}" if page else stem


def paged(stem: str, items: list[T], size: int) -> dict[str, list[T]]:
    """Return the `items` of each page of the figure `stem` by the page's name, with at most `size` on one."""
    return {page_name(stem, page): items[rows] for page, rows in enumerate(slices(len(items), size))}


def pull_pages(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Return the rows of each figure of pulls, by its name."""
    return paged("pulls", [row for own in by_decay(rows).values() for row in own], PULLS_PER_PAGE)


def data_pages(rows: Sequence[Row]) -> dict[str, dict[str, list[Row]]]:
    """Return for each figure of data the rows of each binned quantity, such as FL(B0->K*mumu)."""
    decays: dict[str, dict[str, list[Row]]] = {}
    for decay, own in by_decay([row for row in rows if parts(row["name"])[2]]).items():
        for row in own:
            decays.setdefault(decay, {}).setdefault(row["name"].partition("[")[0], []).append(row)
    small = [decay for decay, series in decays.items() if sum(map(len, series.values())) < OWN_PAGE]
    if len(small) > 1:
        decays["other"] = {name: own for decay in small for name, own in decays.pop(decay).items()}
    pages: dict[str, dict[str, list[Row]]] = {}
    for decay, series in decays.items():
        stem = "data-" + re.sub(r"\W+", "-", decay.replace("+", "plus").replace("*", "star"))
        for name, page in paged(stem, list(series.items()), PANELS_PER_PAGE).items():
            pages[name] = dict(page)
    return pages


def file_name(subject: str, taken: Collection[str], kind: str) -> str:
    """Return a name for a figure of this kind and subject that is not `taken`, in any letter case."""
    stem = f"{kind}-" + "-".join(re.findall(r"[^\W_]+", re.sub("['′]", "p", subject)))
    names = (page_name(stem.rstrip("-"), k) for k in range(len(taken) + 1))
    return next(name for name in names if name.lower() not in map(str.lower, taken))
