"""The entries that give a parameter its prior or its value, and those that correlate priors."""

import re
from collections.abc import Collection
from functools import partial
from math import isclose, pi
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from bfit.arrays import Array
from bfit.errors import InputError, error_at, find_name, known_name
from bfit.parsing.csv_tables import is_number
from bfit.parsing.document import Entries, Items, Place
from bfit.parsing.expressions import CONSTANTS, parse_expression
from bfit.parsing.matrices import CorrelationMatrix, CovarianceMatrix, Subjects, with_matrix_files
from bfit.parsing.schema import Interval, Positive, Real, Section, place_of, read_number, validate
from bfit.stats.distributions import Gaussian, LogUniform, Uniform, asymmetric
from bfit.stats.priors import Prior

KINDS = ("value", "uniform", "loguniform", "gaussian", "loggamma", "expression", "tie")


def _multiples_of_pi(edges: Any) -> Any:
    def constant(word: str) -> float:
        return CONSTANTS.get(word.lower()) or read_number(word)

    def number(edge: Any) -> Any:
        has_pi = isinstance(edge, str) and any(name in edge.lower() for name in CONSTANTS)
        return parse_expression(re.sub(r"(?<=\d)\s*(?=[pPπ])", "*", edge), constant)({}) if has_pi else edge

    return [number(edge) for edge in edges] if isinstance(edges, list) else edges


class GaussianEntry(Section):
    """The key `gaussian` of a prior."""

    mean: Real
    """The mean."""
    sigma: Positive
    """The standard deviation."""


class LogGammaEntry(Section):
    """The key `loggamma` of a prior: its mode, and the distances to the ends of its 68 % interval."""

    mode: Real
    """The most probable value."""
    minus: Positive
    """The distance from the mode to the lower end of the smallest 68 % interval."""
    plus: Positive
    """The distance to its upper end."""


class ParameterEntry(Section):
    """One entry of `parameters`: a fixed value, a prior, or a formula in other parameters."""

    value: Real | None = None
    """A fixed value."""
    uniform: Annotated[Interval, BeforeValidator(_multiples_of_pi)] | None = None
    """A flat prior. Its edges may be multiples of `pi`."""
    loguniform: Interval | None = None
    """A prior that is flat in the logarithm."""
    gaussian: GaussianEntry | None = None
    """A Gaussian prior."""
    loggamma: LogGammaEntry | None = None
    """An asymmetric prior."""
    range: Interval | None = None
    """Truncates a `gaussian` or `loggamma`, which is normalised again. `m_b` and `m_c` need one."""
    expression: str | None = None
    """[Arithmetic in other parameters](../guide/models.md), from which this one is derived."""
    tie: str | None = None
    """Another parameter, which this one equals up to `factor`."""
    factor: Real = 1.0
    """The factor of a `tie`."""
    label: Annotated[str, Field(max_length=200)] | None = None
    """Its name in figures and tables. Mathematics goes between `$` signs."""
    nuisance: bool | None = None
    """`true` makes it count as a nuisance parameter in the search for modes, the figures and the degrees of
    freedom."""
    periodic: bool | None = None
    """Whether the two ends of its `uniform` are one point, so that a peak across them is one mode. By default it is
    true where the range is 2π."""
    correlated: bool = True
    """`false` takes it out of the theory's set of correlated priors and, if it is fixed, out of any set."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, list):
            raise InputError("expected a number or a prior; a flat prior is written {uniform: [low, high]}")
        # A misspelt number, such as 0,5, is no expression: it deserves the advice for a number.
        if isinstance(data, str) and not is_number(data.replace(",", "").replace(" ", "")):
            return {"expression": data}
        return data if isinstance(data, dict | Section) else {"value": data}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.given(*KINDS)) != 1:
            raise InputError(f"give a number, or exactly one of {', '.join(KINDS[1:-1])} and tie")
        if self.range and not self.given("gaussian", "loggamma"):
            raise InputError("only a gaussian or loggamma prior takes a range")
        if self.factor != 1 and not self.tie:
            raise InputError("only a tie takes a factor")
        if self.periodic and not self.uniform:
            raise InputError("only a uniform prior can be periodic")
        return self

    @property
    def formula(self) -> str | None:
        """The expression that gives the parameter, or None if it is not derived."""
        return f"{self.factor!r} * {self.tie}" if self.tie else self.expression

    @property
    def is_periodic(self) -> bool:
        """Whether the parameter is a phase, as one with a flat prior over 2π is by default."""
        if self.periodic is not None or not self.uniform:
            return bool(self.periodic)
        return isclose(self.uniform[1] - self.uniform[0], 2 * pi, rel_tol=1e-3)

    def prior(self) -> Prior | None:
        """Return the prior, or None for a fixed or derived parameter."""
        if self.uniform:
            return Prior(Uniform(*self.uniform), *self.uniform)
        if self.loguniform:
            return Prior(LogUniform(*self.loguniform), *self.loguniform)
        if self.gaussian:
            return Prior(Gaussian(self.gaussian.mean, self.gaussian.sigma), *self.range or ())
        if self.loggamma:
            log_gamma = asymmetric(self.loggamma.mode, self.loggamma.minus, self.loggamma.plus)
            return Prior(log_gamma, *self.range or ())
        return None

    def central(self, default: float | None = None) -> float:
        """Return the value or the mode. A flat prior gives `default` if that is in its range, and else its middle."""
        if flat := self.uniform or self.loguniform:
            low, high = flat
            middle = (low + high) / 2 if self.uniform else LogUniform(low, high).mode
            return default if default is not None and low <= default <= high else middle
        if self.formula:
            return 0.0
        mode = self.gaussian.mean if self.gaussian else self.loggamma.mode if self.loggamma else self.value
        assert mode is not None
        return min(max(mode, self.range[0]), self.range[1]) if self.range else mode

    @property
    def is_plain_gaussian(self) -> bool:
        """Whether the prior is a Gaussian without a range, the only kind that can be correlated."""
        return bool(self.gaussian and not self.range)

    def widened(self, factor: float) -> Self:
        """Return a Gaussian or LogGamma entry with its errors times `factor`, and the same mode and range."""
        if self.gaussian:
            wider = GaussianEntry(mean=self.gaussian.mean, sigma=factor * self.gaussian.sigma)
            return self.model_copy(update={"gaussian": wider})
        assert self.loggamma
        errors = {side: factor * getattr(self.loggamma, side) for side in ("minus", "plus")}
        return self.model_copy(update={"loggamma": self.loggamma.model_copy(update=errors)})

    def resolved(self, label: bool = False) -> Any:
        """Return the entry as a config would have it, with its `label` only on request, as no result depends on
        that.
        """
        keys = ParameterEntry.model_fields.keys() - (set() if label else {"label"})
        content = self.model_dump(mode="json", exclude_defaults=True, include=keys)
        return self.value if content.keys() == {"value"} else content

    def __str__(self) -> str:
        within = " in [{:g}, {:g}]".format(*self.range) if self.range else ""
        if self.formula:
            return self.formula
        if self.uniform:
            return "uniform [{:g}, {:g}]".format(*self.uniform) + ", periodic" * self.is_periodic
        if self.loguniform:
            return "loguniform [{:g}, {:g}]".format(*self.loguniform)
        if self.gaussian:
            return f"{self.gaussian.mean:g} ± {self.gaussian.sigma:g}{within}"
        if self.loggamma:
            return f"{self.loggamma.mode:g} −{self.loggamma.minus:g} +{self.loggamma.plus:g}{within}"
        return f"{self.value:.10g}"


class TheoryParameter(ParameterEntry):
    """A parameter's entry in a theory file, which also says what it means and where it comes from."""

    meaning: str = ""
    """What `bfit list parameters` says of it."""
    source: str = ""
    """Where its value or prior comes from."""
    group: str = ""
    """The group of a nuisance parameter, such as `CKM` or `form factors`."""
    signed: bool = False
    """Whether a fixed input may be zero or negative."""


class CorrelationEntry(Section):
    """A correlation `matrix` between the Gaussian priors of some `parameters`."""

    parameters: Annotated[list[str], Field(min_length=2, max_length=200)]
    """The members of the set."""
    matrix: CorrelationMatrix | None = None
    """The correlations between their Gaussian priors, which must have no range. A lower triangle will do, or a CSV
    file, or one number for a pair."""
    source: str | None = None
    """Where the numbers come from."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        for key, own in self:
            if key != "parameters" and isinstance(own, list) and len(own) != len(self.parameters):
                raise InputError(f"there are {len(self.parameters)} parameters, but {len(own)} rows in {key}")
        self._check_form()
        return self

    def _check_form(self) -> None:
        if not self.matrix:
            raise InputError("the key 'matrix' is missing")

    @property
    def correlation(self) -> Array:
        """The correlation matrix, as an array."""
        return np.array(self.matrix)

    def names(self, known: Collection[str]) -> list[str]:
        """Return its parameters as they are spelt among the `known` ones, or refuse an unknown or repeated one."""
        names = [known_name(name, known, "parameter") for name in self.parameters]
        if len(set(names)) < len(names):
            raise InputError("each of these parameters must be listed once")
        return names


class JointEntry(CorrelationEntry):
    """A set of correlated priors in a config, which may bring its members' means and covariance along."""

    means: list[Real] | None = None
    """In place of `matrix`, the means of the members' priors."""
    covariance: CovarianceMatrix | None = None
    """The covariance that goes with `means`, as a matrix, a lower triangle or a CSV file."""

    def _check_form(self) -> None:
        if self.given("matrix", "means", "covariance") not in (["matrix"], ["means", "covariance"]):
            raise InputError("give a `matrix` of correlations, or `means` and their `covariance`")

    @property
    def correlation(self) -> Array:
        if not self.covariance:
            return super().correlation
        sigma = np.sqrt(np.diag(self.covariance))
        return self.covariance / np.outer(sigma, sigma)

    @property
    def priors(self) -> dict[str, ParameterEntry]:
        """The Gaussian prior of each member, if the entry gives `means` and a `covariance`."""
        return {
            name: ParameterEntry(gaussian=GaussianEntry(mean=mean, sigma=self.covariance[k][k] ** 0.5))
            for k, (name, mean) in enumerate(zip(self.parameters, self.means or (), strict=False))
            if self.covariance
        }


E = TypeVar("E", bound=CorrelationEntry)


def _members(data: Entries, place: Place) -> Subjects:
    names = data.get(find_name("parameters", data) or "")
    return Subjects.named(validate(list[str], names, place_of(data, place, "parameters")))


def read_correlations(kind: type[E], written: Any, place: Place, files: list[Path]) -> list[tuple[E, Place]]:
    """Return each set of correlated priors as a `kind`, with its place, from a list or a mapping of named sets.

    The files of any matrices are appended to `files`.
    """
    if isinstance(written, Entries) and not find_name("parameters", written):
        listed = [(data, written.places[key]) for key, data in written.items()]
    elif isinstance(written, Items | None):
        listed = list(zip(written, written.places, strict=True)) if written else []
    else:
        raise error_at(place, "expected a list, with `- ` before each entry")
    found = []
    for data, where in (pair for pair in listed if pair[0] is not None):
        data = with_matrix_files(data, ("matrix", "covariance"), partial(_members, data, where), files)
        found.append((validate(kind, data, where), where))
    return found
