"""The likelihoods that workers evaluate. They pickle, and import little."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.config.derived import Derivation, Rule, apply
from bfit.errors import InputError, point_text
from bfit.measurements.likelihood import JointLikelihood
from bfit.physics.predictor import CHUNK, Predictor
from bfit.runtime.user_function import UserFunction


@dataclass(frozen=True)
class OwnRows:
    """Fills in the rows of the observables that a config defines. The predictor has left their normalisations there."""

    rules: Sequence[Rule]
    rows: Mapping[int, str]
    parts: Sequence[str]
    """The observables that the rules read. They are the predictor's last rows."""
    columns: Mapping[str, int]
    """The parameters that they read, and any observable whose value a forecast gives."""
    constants: Mapping[str, float]

    def __call__(self, values: Array, points: Array) -> Array:
        values, parts = np.split(values, [len(values) - len(self.parts)])
        named = dict(zip(self.parts, parts, strict=True)) | {n: points[:, k] for n, k in self.columns.items()}
        named |= {name: np.full(len(points), value) for name, value in self.constants.items()}
        for rule in self.rules if len(points) else ():
            named = {name: np.broadcast_to(x, len(points)) for name, x in apply(rule, named).items()} | named
        for row, name in self.rows.items() if len(points) else ():
            values[row] *= named[name]
        return values


@dataclass(frozen=True)
class Predictions:
    """Observables as functions of the derivation's columns, and of all that follow from those."""

    predictor: Predictor
    derivation: Derivation
    own: OwnRows | None = None

    def __call__(self, points: Array) -> Array:
        """Points (n, columns) in, values (observables, n) out."""
        values = self.predictor(points := self.derivation(points))
        return self.own(values, points) if self.own else values

    def in_chunks(self, points: Array) -> Array:
        """Return the same as a call, in little memory however many the points are."""
        values = np.empty(
            (len(self.predictor.observables) - len(self.own.parts if self.own else ()), len(points))
        )
        for rows in slices(len(points), CHUNK):
            values[:, rows] = self(points[rows])
        return values

    def first(self, points: Array) -> Array:
        """Return the first observable at each point."""
        return self.in_chunks(points)[0]


def refuse_undefined(predictions: Predictions, values: Array, points: Array) -> None:
    """Raise an InputError for the first of the `values` (observables, n) at the `points` that is no number."""
    index = np.isfinite(values).all(axis=0).argmin()
    observable = predictions.predictor.observables[np.isfinite(values[:, index]).argmin()]
    where = point_text(predictions.derivation.columns, points[index])
    raise InputError(f"{observable} is undefined at {where or 'the central values'}")


@dataclass(frozen=True)
class MeasuredLikelihood:
    """The measurements' ln L at points (n, columns). An undefined prediction is refused."""

    predictions: Predictions
    likelihood: JointLikelihood
    exact: "MeasuredLikelihood | None" = None
    """If this one has single precision, that which takes over where it overflows."""

    def in_single_precision(self) -> "MeasuredLikelihood":
        """Return it with the kernels, and any large covariance, in single precision."""
        predictor = self.predictions.predictor.in_single_precision()
        likelihood = replace(self.likelihood, precision=np.float32)
        return MeasuredLikelihood(replace(self.predictions, predictor=predictor), likelihood, self)

    def __call__(self, points: Array) -> Array:
        if len(points) > CHUNK:
            return np.concatenate([self(points[rows]) for rows in slices(len(points), CHUNK)])
        values = self.predictions(points)
        result = self.likelihood(values)
        if self.exact and not (finite := np.isfinite(result)).all():
            result[~finite] = self.exact(points[~finite])
        elif np.isnan(result).any():
            refuse_undefined(self.predictions, values, points)
        return result


@dataclass(frozen=True)
class OwnLikelihood:
    """The user's function, which sees the fixed and the derived parameters of the config as columns too."""

    function: UserFunction
    derivation: Derivation
    template: Array
    sources: Integers
    places: Integers
    predictor: Predictions | None

    @classmethod
    def of(
        cls,
        function: UserFunction,
        derivation: Derivation,
        central: Mapping[str, float],
        predictor: Predictions | None,
    ) -> "OwnLikelihood":
        """Wrap a function for the columns of `derivation`. It gets its other columns from `central`."""
        shared = [name for name in function.columns if name in derivation.names]
        sources = np.array([derivation.names.index(name) for name in shared], dtype=int)
        places = np.array([function.columns.index(name) for name in shared], dtype=int)
        template = np.array([central[name] for name in function.columns])
        return cls(function, derivation, template, sources, places, predictor)

    def __call__(self, points: Array) -> Array:
        return self.function(*self.arguments(points))

    def reads(self, point: Array, other: Array) -> Array:
        """Return a mask of the function's columns that change its value, as each alone goes from a point to another."""
        (first, second), *predictions = self.arguments(np.array([point, other]))
        return self.changed_by(first, second, [own[0] for own in predictions])

    def changed_by(self, first: Array, second: Array, predictions: list[Array]) -> Array:
        """Return the same mask for two rows of its columns, with any predictions held at one row of theirs."""
        rows = np.where(np.eye(len(first) + 1, len(first), dtype=bool), second, first)
        values = self.function(rows, *(np.tile(own, (len(rows), 1)) for own in predictions))
        return np.asarray(values[:-1] != values[-1])

    def arguments(self, points: Array) -> list[Array]:
        """Return what the function gets at these points: its columns, and any predictions (n, observables)."""
        arguments = self.derivation(points).take(self.sources, axis=1)
        if len(self.places) < len(self.template):
            arguments, given = np.tile(self.template, (len(points), 1)), arguments
            arguments[:, self.places] = given
        return [arguments, self.predictor.in_chunks(points).T] if self.predictor else [arguments]


@dataclass(frozen=True)
class LogProduct:
    """The sum of the logs of independent factors, at points (n, d)."""

    parts: Sequence[Callable[[Array], Array]]

    def __call__(self, points: Array) -> Array:
        total = np.zeros(len(points))
        for part in self.parts:
            total += part(points)
        return total
