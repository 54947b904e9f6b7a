"""The ways to write a measurement, and the density that each stands for."""

import re
from math import hypot
from statistics import NormalDist
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_serializer, model_validator

from bfit.arrays import Array
from bfit.config.matrices import CorrelationMatrix, Matrix
from bfit.config.measurement_shapes import AmorosoEntry, Counts, Probability, TableEntry
from bfit.config.schema import AsList, Folded, Positive, Real, Section, read_number
from bfit.errors import InputError, fold
from bfit.physics.observables import Convention
from bfit.stats.measurements import Density, MultivariateGaussian, SplitGaussian

_ARXIV = re.compile(
    r"(?:(?:https?://)?(?:www\.)?arxiv\.org/(?:abs|pdf)/|(?:doi:|https?://doi\.org/)?10\.48550/arxiv\.|arxiv:?)?"
    r"(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(?:v\d+)?(?:\.pdf)?(?:\[[a-z.-]+\])?"
)


def _one_spelling(source: str) -> str:
    return f"arXiv:{match[1]}" if (match := _ARXIV.fullmatch(fold(source))) else source


def _fraction(text: Any) -> Any:
    return read_number(text[:-1]) / 100 if isinstance(text, str) and text.endswith("%") else text


def _point(data: Any) -> Any:
    if isinstance(data, str) and fold(data) != "sm":
        raise InputError("give the true point, as in {dC9: -1}, or SM")
    return {} if isinstance(data, str) else data


SignConvention = Annotated[Convention, Folded]
DataConvention = Annotated[Literal["lhcb", "theory", "cms"], Folded]
Source = Annotated[str, AfterValidator(_one_spelling)]
Fraction = Annotated[Probability, BeforeValidator(_fraction)]


class Errors(Section):
    minus: Positive
    plus: Positive

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, list):
            raise InputError("an asymmetric error is written {minus: .., plus: ..}")
        return data if isinstance(data, dict | Section) else {"minus": data, "plus": data}

    @model_serializer
    def _short(self) -> Any:
        return self.plus if self.minus == self.plus else {"minus": self.minus, "plus": self.plus}


class Forecast(Section):
    asimov: Annotated[dict[str, Real], BeforeValidator(_point)] | None = None
    """The point whose predictions replace the measured values."""
    scale_errors: Annotated[Real, Field(ge=1e-6, le=1e6)] | None = None


class Labelled(Forecast):
    experiment: str | None = None
    source: Source | None = None
    supersedes: Annotated[list[Source], AsList] | None = None
    """Older papers whose events this one uses again."""
    convention: DataConvention | None = None
    per_GeV2: bool | None = None
    """Whether the binned rates are divided by the width of their bin."""
    step: bool | None = None
    """Whether a single asymmetric error has the thesis' step at the measured value."""


class Measured(Labelled):
    value: Real | None = None
    error: Errors | None = None
    stat: Errors | None = None
    syst: Errors | None = None
    upper_limit: Positive | None = None
    confidence: Annotated[Fraction, Field(ge=0.5)] | None = None
    counts: Counts | None = None
    table: TableEntry | None = None
    amoroso: AmorosoEntry | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        keys = " ".join(
            self.given(*(key for key in Measured.model_fields if key not in Labelled.model_fields))
        )
        limits = "upper_limit confidence", "upper_limit confidence counts"
        if keys not in ("value error", "value stat", "value stat syst", *limits, "table", "amoroso"):
            raise InputError(
                "give value and error, or value, stat and syst, or upper_limit and confidence, or table, or amoroso"
            )
        if type(self) is Measured and self.given("asimov", "scale_errors"):
            raise InputError("a forecast needs a built-in `observable`")
        if self.table and self.table.y:
            raise InputError("a table with x and y needs two `observables`")
        return self

    def density(self) -> Density:
        if shape := self.amoroso or self.table:
            return shape.density()
        if self.upper_limit and self.confidence:
            if self.counts:
                return self.counts.density(self.upper_limit, self.confidence)
            sigma = self.upper_limit / NormalDist().inv_cdf((1 + self.confidence) / 2)
            return SplitGaussian(0.0, sigma, sigma)
        assert self.value is not None
        errors = [error for error in (self.error, self.stat, self.syst) if error]
        minus, plus = hypot(*(e.minus for e in errors)), hypot(*(e.plus for e in errors))
        return SplitGaussian(self.value, minus, plus, bool(self.step))


class Single(Measured):
    observable: str

    @property
    def names(self) -> list[str]:
        return [self.observable]


class Surface(Labelled):
    """A likelihood of two observables, on a grid."""

    observables: list[str]
    table: TableEntry

    @model_validator(mode="after")
    def _two(self) -> Self:
        if len(self.observables) != 2 or not self.table.y:
            raise InputError("a table has x for one `observable`, or x and y for two `observables`")
        return self

    @property
    def names(self) -> list[str]:
        return self.observables

    def density(self) -> Density:
        return self.table.density()

    def subset(self, kept: list[int]) -> Single:
        labels = {key: getattr(self, key) for key in Labelled.model_fields}
        marginal = TableEntry.of(self.table.density().marginal(kept[0]))
        return Single(observable=self.observables[kept[0]], table=marginal, **labels)


class Normalisation(Section):
    """A relative error that the rates of one entry share."""

    error: Fraction
    included: bool = False
    """Whether each rate's own error already contains it."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Section) else {"error": data}


ErrorList = Annotated[list[Errors], AsList]


class Correlated(Labelled):
    observables: Annotated[list[str], Field(min_length=1, max_length=500)]
    values: list[Real]
    errors: ErrorList | None = None
    stat: ErrorList | None = None
    syst: ErrorList | None = None
    correlation: CorrelationMatrix | None = None
    covariance: Matrix | None = None
    normalisation: Normalisation | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        errors = self.given("errors", "stat", "syst")
        if not (
            not errors and not self.correlation
            if self.covariance
            else errors in (["errors"], ["stat"], ["stat", "syst"])
            and (self.correlation or self.normalisation)
        ):
            raise InputError(
                "give errors (or stat and syst) with a correlation or a normalisation, or a covariance alone"
            )
        n = len(self.observables)
        for key in self.given("values", "errors", "stat", "syst"):
            if len(getattr(self, key)) != n:
                raise InputError(f"there are {n} observables, but {len(getattr(self, key))} entries in {key}")
        for key in self.given("correlation", "covariance"):
            if len(getattr(self, key)) != n:
                raise InputError(f"there are {n} observables, so the {key} must be a matrix of {n} rows")
        return self

    @property
    def names(self) -> list[str]:
        return self.observables

    def density(self, is_rate: Array | None = None) -> MultivariateGaussian:
        """`is_rate` marks the observables that share the normalisation; by default all do."""
        values = np.array(self.values)
        if self.covariance:
            covariance = np.array(self.covariance)
            sides = MultivariateGaussian(values, covariance).errors
        else:
            parts = [
                [(e.minus, e.plus) for e in part] for part in (self.errors, self.stat, self.syst) if part
            ]
            sides = np.linalg.norm(parts, axis=0).T
            sigma = sides.mean(axis=0)
            covariance = np.array(self.correlation or np.eye(len(values))) * np.outer(sigma, sigma)
        if self.normalisation:
            shared = self.normalisation.error * values * (1 if is_rate is None else is_rate)
            if not self.normalisation.included:
                sides = np.hypot(sides, shared)
            elif (too_small := np.abs(shared) >= sides.min(axis=0)).any():
                name = self.observables[too_small.argmax()]
                raise InputError(f"the error of {name} is too small to include the normalisation error")
            covariance += np.outer(shared, shared)
            np.fill_diagonal(covariance, sides.mean(axis=0) ** 2)
        skew = (sides[1] - sides[0]) / sides.sum(axis=0)
        return MultivariateGaussian(values, covariance, skew if skew.any() else None)

    def subset(self, kept: list[int]) -> Self:
        """The marginal of some of the observables."""
        lists = self.given("observables", "values", "errors", "stat", "syst")
        changes = {key: [getattr(self, key)[i] for i in kept] for key in lists}
        for key in self.given("correlation", "covariance"):
            changes[key] = np.array(getattr(self, key))[np.ix_(kept, kept)].tolist()
        return self.model_copy(update=changes)


Entry = Single | Correlated | Surface
