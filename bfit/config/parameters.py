"""One parameter's entry: a prior, or a number that fixes it."""

import re
from typing import Any, Self

from pydantic import model_validator

from bfit.config.schema import Interval, Positive, Real, Section
from bfit.errors import InputError
from bfit.stats.distributions import Gaussian, Uniform, asymmetric
from bfit.stats.priors import Prior

_TIE = re.compile(r"([-+]?)(?:([\d.]+(?:e-?\d+)?)\*)?(?!(?:nan|inf|infinity)$)([a-z]\w*)", re.IGNORECASE)


class GaussianEntry(Section):
    mean: Real
    sigma: Positive


class LogGammaEntry(Section):
    mode: Real
    minus: Positive
    plus: Positive


class ParameterEntry(Section):
    value: Real | None = None
    uniform: Interval | None = None
    gaussian: GaussianEntry | None = None
    loggamma: LogGammaEntry | None = None
    range: Interval | None = None
    tie: str | None = None
    factor: Real = 1.0

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, list):
            raise InputError("expected a number or a prior; a flat prior is written {uniform: [low, high]}")
        if isinstance(data, str) and (tie := _TIE.fullmatch(data.replace("−", "-").replace(" ", ""))):
            return {"tie": tie[3], "factor": tie[1] + (tie[2] or "1")}
        return data if isinstance(data, dict | Section) else {"value": data}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.given("value", "uniform", "gaussian", "loggamma", "tie")) != 1:
            raise InputError("give a number, or exactly one of uniform, gaussian, loggamma and tie")
        if self.range and self.given("value", "uniform", "tie"):
            raise InputError("only a gaussian or loggamma prior takes a range")
        if self.factor != 1 and not self.tie:
            raise InputError("only a tie takes a factor")
        return self

    def prior(self) -> Prior | None:
        if self.uniform:
            return Prior(Uniform(*self.uniform), *self.uniform)
        if self.gaussian:
            return Prior(Gaussian(self.gaussian.mean, self.gaussian.sigma), *self.range or ())
        if self.loggamma:
            return Prior(
                asymmetric(self.loggamma.mode, self.loggamma.minus, self.loggamma.plus), *self.range or ()
            )
        return None

    def central(self, default: float | None = None) -> float:
        """The value or the mode. A flat prior has none, and takes the default if that is in its range."""
        if self.uniform:
            low, high = self.uniform
            return default if default is not None and low <= default <= high else (low + high) / 2
        if self.tie:
            return 0.0
        mode = self.gaussian.mean if self.gaussian else self.loggamma.mode if self.loggamma else self.value
        assert mode is not None
        return min(max(mode, self.range[0]), self.range[1]) if self.range else mode

    def resolved(self) -> Any:
        """The entry as a config would have it."""
        if self.value is not None:
            return self.value
        return self.model_dump(mode="json", exclude_defaults=True, include=set(ParameterEntry.model_fields))

    def __str__(self) -> str:
        within = " in [{:g}, {:g}]".format(*self.range) if self.range else ""
        if self.tie:
            return f"{self.factor:g} × {self.tie}"
        if self.uniform:
            return "uniform [{:g}, {:g}]".format(*self.uniform)
        if self.gaussian:
            return f"{self.gaussian.mean:g} ± {self.gaussian.sigma:g}{within}"
        if self.loggamma:
            return f"{self.loggamma.mode:g} −{self.loggamma.minus:g} +{self.loggamma.plus:g}{within}"
        return f"{self.value:.10g}"
