"""Likelihoods that are no Gaussian around a measured value: tables, counted events and the Amoroso."""

from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import scipy
from pydantic import BeforeValidator, Field, model_validator

from bfit.config.schema import Positive, Real, Section
from bfit.config.table import read_table
from bfit.errors import InputError, refusal
from bfit.stats.measurements import Amoroso, Tabulated

Probability = Annotated[Real, Field(gt=0, lt=1)]
NotNegative = Annotated[Real, Field(ge=0)]
Axis = Annotated[list[Real], Field(min_length=3)]
Grid = Annotated[
    list[list[Real]],
    BeforeValidator(lambda v: [x if isinstance(x, list) else [x] for x in v] if isinstance(v, list) else v),
]
"""A row for each x. Without a y, a row is one number."""

HEIGHTS = ("likelihood", "log_likelihood", "chi2")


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


class TableEntry(Section):
    x: Axis
    y: Axis | None = None
    likelihood: Grid | None = None
    log_likelihood: Grid | None = None
    chi2: Grid | None = None

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if len(kinds := self.given(*HEIGHTS)) != 1:
            raise InputError("a table has one of likelihood, log_likelihood and chi2 (which is −2 ln L)")
        for name in self.given("x", "y"):
            if len(set(getattr(self, name))) < len(getattr(self, name)):
                raise InputError(f"a value of {name} is repeated")
        rows, width = getattr(self, kinds[0]), len(self.y) if self.y else 1
        if [len(row) for row in rows] != [width] * len(self.x):
            each = f"a row of {width} numbers" if self.y else "a number"
            raise InputError(f"{kinds[0]} must have {each} for each of the {len(self.x)} values of x")
        if self.likelihood and np.min(rows) < 0:
            raise InputError("a likelihood cannot be negative; is it a log_likelihood?")
        if np.ptp(rows) == 0:
            raise InputError(f"{kinds[0]} is the same everywhere")
        return self

    @classmethod
    def of(cls, density: Tabulated) -> Self:
        return cls(x=density.axes[0].tolist(), chi2=density.values[:, None].tolist())

    def density(self) -> Tabulated:
        with np.errstate(divide="ignore"):
            logs = np.log(self.likelihood) if self.likelihood else self.log_likelihood
        chi2 = np.array(self.chi2) if logs is None else -2 * np.array(logs)
        axes = [np.array(axis) for axis in (self.x, self.y) if axis]
        ordered = (chi2 if self.y else chi2[:, 0])[np.ix_(*(axis.argsort() for axis in axes))]
        return Tabulated(tuple(np.sort(axis) for axis in axes), ordered)


def read_table_file(file: Path) -> dict[str, Any]:
    """The keys of a TableEntry, from a row for each node of the grid, in any order."""
    table = read_table(file, ["x", "y", *HEIGHTS])
    columns = dict(zip(table.names, table.values.T, strict=True))
    heights = [name for name in HEIGHTS if name in columns]
    if "x" not in columns or len(heights) != 1:
        raise refusal(file, f"the columns must be x (and y), and one of {', '.join(HEIGHTS)}")
    axes = {name: np.unique(columns[name]) for name in ("x", "y") if name in columns}
    shape = [len(axis) for axis in axes.values()]
    nodes = np.ravel_multi_index([axis.searchsorted(columns[name]) for name, axis in axes.items()], shape)
    if not len(nodes) == len(set(nodes.tolist())) == np.prod(shape):
        counts = " and ".join(f"{len(axis)} values of {name}" for name, axis in axes.items())
        raise refusal(
            file, f"each node of the grid needs one row, but there are {len(nodes)} rows for {counts}"
        )
    grid = columns[heights[0]][nodes.argsort()].reshape(shape)
    return {name: values.tolist() for name, values in (axes | {heights[0]: grid}).items()}


class Counts(Section):
    observed: Annotated[NotNegative, Field(le=1e9)]
    background: Annotated[NotNegative, Field(le=1e9)]
    background_error: NotNegative = 0.0

    def density(self, limit: float, confidence: float) -> Tabulated:
        """Poisson, averaged over a Gaussian background. The limit fixes the rate that one event stands for."""
        n, error = self.observed, self.background_error
        width = np.hypot(np.sqrt(n + 1), error)
        excess = max(n - self.background, 0)
        signal = np.linspace(max(excess - 12 * width, 0), excess + 16 * width, 241)
        background = np.linspace(max(self.background - 8 * error, 0), self.background + 8 * error, 401)
        mean = signal[:, None] + background
        logs = (
            scipy.special.xlogy(n, mean) - mean - 0.5 * ((background - self.background) / (error or 1)) ** 2
        )
        shape = Tabulated((signal,), -2 * np.logaddexp.reduce(logs, axis=1))
        fine = np.linspace(signal[0], signal[-1], 4001)
        heights = np.exp(-shape.chi2(fine[None]) / 2)
        below = np.cumsum(heights) - (heights + heights[0]) / 2
        return shape.scaled(np.array([limit / np.interp(confidence * below[-1], below, fine)]))
