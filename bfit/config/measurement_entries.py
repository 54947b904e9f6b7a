"""The ways to write a measurement, and the density that each stands for."""

from math import hypot
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from bfit.config.schema import AsList, Folded, Positive, Real, Section
from bfit.errors import InputError
from bfit.physics.observables import Convention
from bfit.stats.measurements import Amoroso, Density, MultivariateGaussian, SplitGaussian

SignConvention = Annotated[Convention, Folded]
Probability = Annotated[Real, Field(gt=0, lt=1)]


class Errors(Section):
    minus: Positive
    plus: Positive

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, list):
            raise InputError("an asymmetric error is written {minus: .., plus: ..}")
        return data if isinstance(data, dict | Section) else {"minus": data, "plus": data}


class AmorosoEntry(Section):
    scale: Positive | None = None
    a: Positive | None = None
    b: Positive | None = None
    quantiles: dict[Probability, Positive] | None = None

    def density(self) -> Amoroso:
        if self.scale and self.a and self.b and not self.quantiles:
            return Amoroso(self.scale, self.a, self.b)
        if self.quantiles and len(self.quantiles) == 3 and not self.given("scale", "a", "b"):
            return Amoroso.from_quantiles(self.quantiles)
        raise InputError(
            "an Amoroso takes scale, a and b, or three quantiles such as {0.1: .., 0.5: .., 0.9: ..}"
        )


class Labelled(Section):
    experiment: str | None = None
    source: str | None = None
    convention: SignConvention | None = None
    per_GeV2: bool | None = None
    """Whether the binned rates are divided by the width of their bin."""


class Measured(Labelled):
    value: Real | None = None
    error: Errors | None = None
    stat: Errors | None = None
    syst: Errors | None = None
    amoroso: AmorosoEntry | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = (["value", "error"], ["value", "stat"], ["value", "stat", "syst"], ["amoroso"])
        if self.given("value", "error", "stat", "syst", "amoroso") not in forms:
            raise InputError("give value and error, or value, stat and syst, or amoroso")
        return self

    def density(self) -> Density:
        if self.amoroso:
            return self.amoroso.density()
        assert self.value is not None
        errors = [error for error in (self.error, self.stat, self.syst) if error]
        return SplitGaussian(self.value, hypot(*(e.minus for e in errors)), hypot(*(e.plus for e in errors)))


class Single(Measured):
    observable: str

    @property
    def names(self) -> list[str]:
        return [self.observable]


Symmetric = Annotated[list[Positive], AsList]


class Correlated(Labelled):
    observables: Annotated[list[str], Field(min_length=1, max_length=500)]
    values: list[Real]
    errors: Symmetric | None = None
    stat: Symmetric | None = None
    syst: Symmetric | None = None
    correlation: list[list[Real]] | None = None
    covariance: list[list[Real]] | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(rho := data.get("correlation"), str):
            data["correlation"] = [[1, rho], [rho, 1]]
        return data

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = (
            ["errors", "correlation"],
            ["stat", "correlation"],
            ["stat", "syst", "correlation"],
            ["covariance"],
        )
        if self.given("errors", "stat", "syst", "correlation", "covariance") not in forms:
            raise InputError("give errors (or stat and syst) with a correlation, or a covariance alone")
        n = len(self.observables)
        for key in self.given("values", "errors", "stat", "syst"):
            if len(getattr(self, key)) != n:
                raise InputError(f"there are {n} observables, but {len(getattr(self, key))} entries in {key}")
        for key in self.given("correlation", "covariance"):
            if [len(row) for row in getattr(self, key)] != [n] * n:
                raise InputError(f"the {key} must be a matrix of {n} rows of {n} numbers")
        if self.correlation and not np.allclose(np.diag(self.correlation), 1):
            raise InputError("the diagonal of a correlation matrix must be 1")
        return self

    @property
    def names(self) -> list[str]:
        return self.observables

    def density(self) -> Density:
        if self.correlation is None:
            return MultivariateGaussian(np.array(self.values), np.array(self.covariance))
        sigma = np.linalg.norm([errors for errors in (self.errors, self.stat, self.syst) if errors], axis=0)
        return MultivariateGaussian(
            np.array(self.values), np.array(self.correlation) * np.outer(sigma, sigma)
        )

    def subset(self, kept: list[int]) -> Self:
        """The marginal of some of the observables."""
        lists = self.given("observables", "values", "errors", "stat", "syst")
        changes = {key: [getattr(self, key)[i] for i in kept] for key in lists}
        for key in self.given("correlation", "covariance"):
            changes[key] = np.array(getattr(self, key))[np.ix_(kept, kept)].tolist()
        return self.model_copy(update=changes)
