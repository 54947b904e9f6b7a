"""Relative errors that measured numbers share. Each is a nuisance parameter n that multiplies predictions by 1 + f n.

A covariance f² x xᵀ of the measured values x would pull a fit down wherever they scatter (D'Agostini, Nucl. Instrum.
Meth. A 346 (1994) 306).
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bfit.arrays import Array
from bfit.errors import InputError, find_name
from bfit.parsing import shipped
from bfit.parsing.document import Place, read_document
from bfit.parsing.priors import GaussianEntry, TheoryParameter
from bfit.parsing.schema import AsList, Folded, Fraction, Percent, Real, Section, validate

FILE = shipped.DATA / "normalisations.yaml"
PREFIX, FORECAST = "norm_", "_forecast"
UNNAMED = "#"
"""Starts the name of one that a reader shares between entries, until it gets its number."""
GROUP = "normalisations"


class Shared(Section):
    """A normalisation that the shipped papers share, as data/normalisations.yaml has it."""

    error: Fraction
    """The relative error."""
    meaning: str
    """The quantity that it stands for."""
    label: str
    """The name of its parameter in figures and tables."""


@cache
def shared() -> dict[str, Shared]:
    """Return the shipped normalisations by name."""
    return validate(dict[str, Shared], read_document(FILE), Place(FILE))


def _proper_name(name: str) -> str:
    if not re.fullmatch(r"\w{1,40}", name):
        raise InputError("a name has up to 40 letters, digits and underscores")
    if name.casefold().startswith(PREFIX):
        raise InputError(f"leave out '{PREFIX}', which the name of the parameter gets by itself")
    return find_name(name, shared()) or name


Name = Annotated[str, AfterValidator(_proper_name)]
Signed = Annotated[Real, Field(gt=-1, lt=1), Percent]


class Normalisation(Section):
    """One item of the key `normalisation`: a relative error that numbers have in common."""

    name: Name | None = None
    """Entries with the same name share the nuisance parameter `norm_NAME`. Those without a name get `norm_entry_1`
    and so on. The names that the shipped papers share need no `error`."""
    error: Fraction | None = None
    """The relative error f of every rate of the entry. Other observables are untouched."""
    errors: Annotated[list[Signed], AsList] | None = None
    """In place of `error`, a signed relative error for each observable, rate or not."""
    included: Annotated[bool | Literal["matrix"], Folded] = False
    """`true` if the listed errors contain it already: f² xᵢ² is taken off the diagonal of the covariance, and the
    rest stays. `matrix` if the correlations contain it too: f² xᵢ xⱼ is taken off the whole covariance."""
    published: Fraction | None = None
    """The relative error that the listed errors contain, if that is not today's. It needs `included`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Section) else {"error": data}

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        sizes = self.given("error", "errors")
        if len(sizes) == 2 or not (sizes or self.name in shared()):
            raise InputError(
                "give one `error` for all rates, or `errors` with one for each observable, "
                f"or one of the names {', '.join(shared())}"
            )
        if self.published and not self.included:
            raise InputError("`published` is the size that the listed errors contain, so it needs `included`")
        return self

    def sizes(self, is_rate: Array) -> Array:
        """Return the relative error f (k,) of each observable, given the mask (k,) of those that are rates."""
        if self.errors is not None:
            return np.array(self.errors)
        return (self.error or shared()[str(self.name)].error) * is_rate

    def included_covariance(self, values: Array, is_rate: Array) -> Array:
        """Return its part (k, k) of the covariance that an entry lists for these `values` (k,)."""
        sizes = self.sizes(is_rate)
        shifts = values * (self.published * np.sign(sizes) if self.published else sizes) * bool(self.included)
        return np.outer(shifts, shifts) if self.included == "matrix" else np.diag(shifts**2)


Normalisations = Annotated[
    list[Normalisation],
    Field(min_length=1, max_length=100),
    BeforeValidator(lambda data: data if isinstance(data, list) else [data]),
]


def parameter_name(name: str, is_forecast: bool) -> str:
    """Return the name of a normalisation's nuisance parameter.

    A forecast stands for other events and later inputs, so it shares none with real data.
    """
    return PREFIX + name + FORECAST * is_forecast


def nuisances(names: Iterable[str]) -> dict[str, TheoryParameter]:
    """Return the standard normal parameters with these names, which `parameter_name` gave."""
    found = {}
    for name in sorted(set(names)):
        known = shared().get(name.removeprefix(PREFIX))
        found[name] = TheoryParameter(
            gaussian=GaussianEntry(mean=0, sigma=1),
            group=GROUP,
            label=known.label if known else None,
            meaning=f"{known.meaning}, in units of {100 * known.error:g} %" if known else "",
        )
    return found
