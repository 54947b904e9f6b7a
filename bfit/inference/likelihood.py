"""The likelihoods that workers evaluate. They pickle, and import little."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers
from bfit.config.derived import Derivation
from bfit.errors import InputError, point_text
from bfit.measurements.likelihood import JointLikelihood
from bfit.physics.observables import Observable
from bfit.physics.predictor import CHUNK, Predictor
from bfit.runtime.user_function import UserFunction


@dataclass(frozen=True)
class Predictions:
    """Observables as functions of the parameters in `columns`, and of all that follow from those."""

    predictor: Predictor
    derivation: Derivation

    @property
    def observables(self) -> tuple[Observable, ...]:
        """Those of the rows of a result."""
        return self.predictor.observables

    @property
    def columns(self) -> tuple[str, ...]:
        """The parameters of a point."""
        return self.derivation.columns

    def __call__(self, points: Array) -> Array:
        """Points (n, columns) in, values (observables, n) out."""
        return self.predictor(self.derivation(points))

    def in_chunks(self, points: Array) -> Array:
        """Return the same as a call, in little memory however many the points are."""
        return self.predictor.in_chunks(self.derivation(points))

    def first(self, points: Array) -> Array:
        """Return the first observable at each point."""
        return self.in_chunks(points)[0]


@dataclass(frozen=True)
class MeasuredLikelihood:
    """The measurements' ln L at points (n, columns). An undefined prediction is refused."""

    predictor: Predictions
    likelihood: JointLikelihood

    def __call__(self, points: Array) -> Array:
        if len(points) > CHUNK:
            return np.concatenate(
                [self(points[start : start + CHUNK]) for start in range(0, len(points), CHUNK)]
            )
        predictions = self.predictor(points)
        result = self.likelihood(predictions)
        if np.isnan(result).any():
            index = np.isnan(result).argmax()
            observable = self.predictor.observables[np.isfinite(predictions[:, index]).argmin()]
            where = point_text(self.predictor.columns, points[index])
            raise InputError(f"{observable} is undefined at {where or 'the central values'}")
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
        sources, places = (
            np.array([names.index(n) for n in shared], dtype=int)
            for names in (derivation.names, function.columns)
        )
        template = np.array([central[name] for name in function.columns])
        return cls(function, derivation, template, sources, places, predictor)

    def __call__(self, points: Array) -> Array:
        return self.function(*self.arguments(points))

    def reads(self, point: Array, other: Array) -> Array:
        """Return a mask of the function's columns that change its value, as each alone goes from a point to another."""
        (first, second), *predictions = self.arguments(np.array([point, other]))
        rows = np.where(np.eye(len(first) + 1, len(first), dtype=bool), second, first)
        values = self.function(rows, *(own[[0] * len(rows)] for own in predictions))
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
