"""The look-alike prior as a factor on the flat prior of its box."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array, Integers
from bfit.errors import InputError, point_text
from bfit.stats.lookalike import Lookalike


@dataclass(frozen=True)
class Signal:
    """x(θ), from a function, a table or a predictor of one observable."""

    function: Callable[[Array], Array]
    names: tuple[str, ...]

    def __call__(self, points: Array) -> Array:
        x = self.function(np.ascontiguousarray(points))
        if not (finite := np.isfinite(x)).all():
            where = point_text(self.names, points[finite.argmin()])
            raise InputError(f"the look-alike observable is {x[finite.argmin()]} at {where}")
        return x


@dataclass(frozen=True)
class LookalikeFactor:
    prior: Lookalike
    signal: Signal
    columns: Integers
    log_volume: float

    def __call__(self, points: Array) -> Array:
        return self.prior.log_density(self.signal(points[:, self.columns])) + self.log_volume

    def redraw(self, points: Array, rng: np.random.Generator) -> Array:
        """Replace its columns of the points, in place, by draws from the look-alike prior."""
        points[:, self.columns] = self.prior.sample(self.signal, len(points), rng)
        return points
