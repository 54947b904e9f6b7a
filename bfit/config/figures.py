"""The sections `figures` and `tables`, which change what is printed and no result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bfit.errors import InputError, fold, known_name
from bfit.parsing.document import Place, as_nodes
from bfit.parsing.schema import AsList, Folded, Interval, Names, Real, Section, WithoutNulls, validate

MAX_SIGMA = {"posterior": 3, "profile": 5}
"""Beyond 3σ a sample has too few draws to place a contour."""
_TAKEN = re.compile(
    "(adaptation|bands|contours|influence|intervals|parameters|predictions|profiles?|pulls|reference|shifts|triangle)"
    "(-.*)?|(data|plane)-.*",
    re.IGNORECASE,
)
"""The names of the figures that bfit draws unasked."""
OF_A_SCAN = ("ln_B", "checks")
COLUMNS = ("best_fit", "estimate", "68", "95", "delta_chi2", "pull", "p", *OF_A_SCAN)


def _ascending(levels: list[float]) -> list[float]:
    return sorted(set(levels))


Sigmas = Annotated[
    list[Annotated[Real, Field(ge=0.5)]],
    BeforeValidator(lambda levels: levels if isinstance(levels, list) else [levels]),
    Field(min_length=1, max_length=5),
    AfterValidator(_ascending),
]


class FigureEntry(Section):
    """An entry of the section `figures`. Its name is that of its files."""

    plane: Annotated[Names, Field(min_length=2, max_length=2)] | None = None
    """Two parameters, whose regions it shows."""
    data: str | None = None
    """In place of a plane, an observable without its bin. Its data are drawn over q², with the SM and the fit."""
    range: dict[str, Interval] = {}
    """The limits of an axis, by its parameter; for `data`, by `q2` and `value`."""
    regions: Annotated[Literal["posterior", "profile"], Folded] = "posterior"
    """Smallest credible sets, or confidence regions from the profile likelihood."""
    sigma: Sigmas = [1.0, 2.0]
    """The levels, as the probabilities of so many standard deviations: up to 3, or up to 5 for a profile."""
    scenario: str | None = None
    """In a scan, the one to show; by default the first that has the plane's parameters."""
    subsets: Names | None = None
    """In a scan, those to show at the lowest level; by default all of the scenario's."""
    excluded: Names = []
    """Further subsets to shade where they exclude the plane, as is done for those that hold only upper limits."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.given("plane", "data")) != 1:
            raise InputError("give either `plane`, with two parameters, or `data`, with an observable")
        defaults = type(self).model_fields
        keys = ("regions", "sigma", "subsets", "excluded")
        if self.data and (own := [key for key in keys if getattr(self, key) != defaults[key].default]):
            raise InputError(f"`{own[0]}` is for a plane, and not for `data`")
        if self.plane and fold(self.plane[0]) == fold(self.plane[1]):
            raise InputError("a plane has two different parameters")
        if self.sigma[-1] > MAX_SIGMA[self.regions]:
            raise InputError(
                f"`sigma` goes up to {MAX_SIGMA['posterior']}, or with `regions: profile` up to {MAX_SIGMA['profile']}"
            )
        return self

    def ranges(self, axes: Sequence[str]) -> dict[str, tuple[float, float]]:
        """Return its `range` under the proper names of its `axes`."""
        return {known_name(name, axes, "axis"): edges for name, edges in self.range.items()}


def figure_entry(origin: str, **keys: Any) -> FigureEntry:
    """Return the entry with those of these keys that are not None. A message names its `origin`."""
    given = {key: value for key, value in keys.items() if value is not None}
    return validate(FigureEntry, as_nodes(given, Path(origin)), Place(Path(origin)))


@dataclass(frozen=True)
class RowsOfFigure:
    """What a figure can show of a scenario: its `fitted` parameters, all that are `varying`, and its `subsets`."""

    fitted: Sequence[str]
    varying: Sequence[str]
    subsets: Sequence[str]


def rows_of_figure(entry: FigureEntry, scenarios: Mapping[str, RowsOfFigure]) -> FigureEntry:
    """Return an entry with its scenario, its subsets and its plane written out and properly spelt, or refuse it."""
    every = dict.fromkeys(name for own in scenarios.values() for name in own.varying)
    plane = [known_name(name, every, "fitted parameter") for name in entry.plane or ()]
    names = [known_name(entry.scenario, scenarios, "scenario")] if entry.scenario else list(scenarios)
    having = [name for name in names if set(plane) <= set(scenarios[name].fitted)]
    if entry.regions != "profile":
        having += [name for name in names if set(plane) <= set(scenarios[name].varying)]
    if not having:
        which = f"'{names[0]}' does not" if entry.scenario else "no scenario can"
        raise InputError(f"{which} show the {entry.regions} of {' and '.join(plane)}; it must fit both")
    own = scenarios[having[0]].subsets if plane else ()
    if not own and (named := [*(entry.subsets or ()), *entry.excluded]):
        raise InputError(f"the scenario '{having[0]}' has no subsets, so it cannot show '{named[0]}'")
    subsets, excluded = (
        [known_name(name, own, "subset of this scenario") for name in listed]
        for listed in (own if entry.subsets is None else entry.subsets, entry.excluded)
    )
    entry.ranges(plane or DATA_AXES)
    changes = {
        "scenario": having[0],
        "subsets": list(dict.fromkeys(subsets + excluded)),
        "excluded": excluded,
    }
    return entry.model_copy(update=changes | {"plane": plane or None})


DATA_AXES = ("q2", "value")


def _file_names(figures: dict[str, FigureEntry]) -> dict[str, FigureEntry]:
    if bad := [name for name in figures if not re.fullmatch(r"\w[\w+-]{0,59}", name)]:
        raise InputError(f"'{bad[0][:60]}' cannot name a file; use up to 60 letters, digits, _, + and -")
    if taken := list(filter(_TAKEN.fullmatch, figures)):
        raise InputError(
            f"bfit has a figure of its own named like '{taken[0]}'; choose another name, such as my-{taken[0]}"
        )
    if len({name.lower() for name in figures}) < len(figures):
        raise InputError(
            "two names differ in letter case alone, so some systems would take them for one file"
        )
    return figures


FigureEntries = Annotated[
    dict[str, FigureEntry | None], Field(max_length=40), WithoutNulls, AfterValidator(_file_names)
]


def _column(name: Any) -> str:
    return known_name(str(name), COLUMNS, "column")


class TablesSection(Section):
    """The section `tables`: what LaTeX and HTML show of `intervals` and `scan`. Their CSV files do not change."""

    columns: Annotated[list[Annotated[str, BeforeValidator(_column)]], AsList, Field(min_length=1)] | None = (
        None
    )
    """In their order, from `best_fit`, `estimate` (the median, with the distances to the 16 % and 84 % quantiles),
    `68` and `95` (the smallest sets), `delta_chi2`, `pull` and `p`, and for a scan `ln_B` and `checks`."""
    parameters: Names = []
    """Derived coefficients to show too. Your own derived parameters, and those with a label, are always there."""
