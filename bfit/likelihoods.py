"""The likelihoods that workers evaluate. They pickle, and import little."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers
from bfit.config.user_code import UserFunction
from bfit.errors import InputError, point_text
from bfit.physics.predictor import CHUNK, Predictor
from bfit.stats.measurements import Likelihood


@dataclass(frozen=True)
class MeasuredLikelihood:
    predictor: Predictor
    likelihood: Likelihood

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
    """The user's function, which sees the fixed parameters of the config as columns too."""

    function: UserFunction
    template: Array
    sources: Integers
    places: Integers

    @classmethod
    def of(
        cls, function: UserFunction, columns: Sequence[str], central: Mapping[str, float]
    ) -> "OwnLikelihood":
        shared = [name for name in function.columns if name in columns]
        sources, places = (
            np.array([names.index(n) for n in shared], dtype=int) for names in (columns, function.columns)
        )
        return cls(function, np.array([central[name] for name in function.columns]), sources, places)

    def __call__(self, points: Array) -> Array:
        arguments = points.take(self.sources, axis=1)
        if len(self.places) < len(self.template):
            arguments, given = np.tile(self.template, (len(points), 1)), arguments
            arguments[:, self.places] = given
        return self.function(arguments)


@dataclass(frozen=True)
class JointLikelihood:
    parts: list[MeasuredLikelihood | OwnLikelihood]

    def __call__(self, points: Array) -> Array:
        total = np.zeros(len(points))
        for part in self.parts:
            total += part(points)
        return total
