"""The posterior, in the coordinates u in which it is sampled."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from bfit.arrays import Array, slices
from bfit.runtime.workers import SentOnce
from bfit.sampling.optimiser.least_squares import LeastSquares
from bfit.sampling.shear import Shear
from bfit.stats.distributions import LogUniform, Uniform
from bfit.stats.priors import JointPrior, straight_cubics

T = TypeVar("T")

BATCH = 1536
"""So many points at a time stay in the processor's cache."""
MIN_NUISANCES = 4
"""With fewer nuisance parameters, a search saves little by holding them fixed."""


@dataclass(frozen=True)
class Coordinates:
    """The map from each parameter to its u. By default it is the probit map u = Φ⁻¹(prior CDF), which has no edges."""

    linear: Array
    """A mask of the parameters that are only rescaled, since the probit map would bend their thin, straight ridges."""
    origin: Array
    zoom: Array
    """A linear u is zoom × (its distance from the prior's median, in widths of the prior, − origin)."""
    turn: Array
    """A phase's range is turned by this angle, which moves its ends away from the posterior."""

    @classmethod
    def plain(cls, linear: Array) -> "Coordinates":
        """Return the coordinates with this mask (d,) of linear parameters, and with no zoom or turn."""
        return cls(linear, np.zeros(len(linear)), np.ones(len(linear)), np.zeros(len(linear)))


def _no_mask() -> Array:
    return np.zeros(0, dtype=bool)


@dataclass(eq=False)
class Target(SentOnce):
    """Likelihood times prior, as a density P in u whose integral is the evidence.

    `log_likelihood` and the factors take points (n, d) in the user's parameters, and return arrays (n,).
    """

    prior: JointPrior
    log_likelihood: Callable[[Array], Array]
    log_factor: Callable[[Array], Array] | None = None
    """The part of the prior that is not a product."""
    nuisance: Array = field(default_factory=_no_mask)
    """A mask of the parameters that the search for modes may hold fixed."""
    periodic: Array = field(default_factory=_no_mask)
    """A mask of the phases: each has a flat prior over one period."""
    smooth: bool = True
    """False if the likelihood is known to have steps."""
    rounded_factor: Callable[[Array], Array] | None = None
    """If `log_factor` is a wall, a smooth stand-in with about the same moments. It only guides the search."""
    least_squares: LeastSquares | None = None
    """The same likelihood, if it is that of measured predictions."""
    chosen: Coordinates | None = None
    shear: Shear | None = None
    """It follows the map of each parameter."""
    quick_likelihood: Callable[[Array], Array] | None = None
    """The same likelihood in single precision, which may or may not be good enough."""

    def __post_init__(self) -> None:
        prior, d = self.prior, len(self.prior.priors)
        self.dimension = d
        self.nuisance = np.asarray(self.nuisance if len(self.nuisance) else np.zeros(d), dtype=bool)
        self.periodic = np.asarray(self.periodic if len(self.periodic) else np.zeros(d), dtype=bool)
        self.map = self.chosen or Coordinates.plain(np.zeros(d, dtype=bool))
        sheared = np.isin(np.arange(d), self.shear.columns if self.shear else ())
        self.always_normal = prior.is_correlated | sheared
        """A mask of the parameters that are never `linear`. Their priors are Gaussian, so that would gain nothing."""
        self.linear = self.map.linear & ~self.always_normal
        in_logs = np.array([isinstance(p.shape, LogUniform) for p in prior.priors], dtype=bool)
        self._logs = np.flatnonzero(self.linear & in_logs)
        quantiles = prior.from_normal(np.outer([-1.0, 0.0, 1.0], np.ones(d)))
        self.prior_width = (quantiles[2] - quantiles[0]) / 2
        (low, median, high), ranges = self._straight(quantiles), self._straight(prior.bounds.T)
        self._middle = median + self.map.origin * (high - low) / 2
        self._width = (high - low) / 2 / self.map.zoom
        self.centre, self.spread = -self.map.origin * self.map.zoom, self.map.zoom
        """The median and the width of the prior, in u."""
        self.bounds = np.where(self.linear, (ranges - self._middle) / self._width, [[-np.inf], [np.inf]])
        """The lowest and the highest u."""

        flat = self.linear & np.array([isinstance(p.shape, Uniform | LogUniform) for p in prior.priors], bool)
        self._columns, self._shaped = np.flatnonzero(self.linear), np.flatnonzero(self.linear & ~flat)
        self._turned = np.flatnonzero(self.map.turn)
        self._edges = self.bounds[:, self._columns]
        self._normal = np.where(self.linear | sheared, 0.0, -0.5)
        self._log_norm = (
            np.log(self._width[self.linear]).sum()
            - np.log(np.diff(ranges.T[flat])).sum()
            - (~self.linear).sum() * np.log(2 * np.pi) / 2
        )

    def _straight(self, parameters: Array) -> Array:
        """What a linear u is linear in: the parameter, or its logarithm if its prior is flat in that."""
        values = parameters.copy()
        values[..., self._logs] = np.log(values[..., self._logs])
        return values

    @cached_property
    def _cubics(self) -> Array:
        straight = straight_cubics(self._middle, self._width)
        return np.where(self.linear[:, None, None], straight, self.prior.cubics)

    @cached_property
    def rounded(self) -> "Target":
        """The target with a smooth stand-in for any wall in its prior, for the optimiser and for curvatures."""
        factor = self.rounded_factor
        return replace(self, log_factor=factor, rounded_factor=None) if factor else self

    @property
    def holds_nuisances(self) -> bool:
        """Whether it pays to search for modes in the fitted parameters alone."""
        return bool(MIN_NUISANCES <= self.nuisance.sum() < self.dimension)

    @property
    def has_flat_prior(self) -> bool:
        """Whether `log_prior_of` is the same for all u, so that gradients can skip it."""
        return False

    def in_coordinates(self, coordinates: Coordinates) -> "Target":
        """Return the same posterior in other coordinates."""
        return replace(self, chosen=coordinates)

    def draw_from_prior(self, n: int, rng: np.random.Generator) -> Array:
        """Return n points u (n, d) from the prior, without its `log_factor`."""
        u = rng.standard_normal((n, self.dimension))
        for j in self._columns:
            u[:, j] = self.prior.priors[j].from_normal(u[:, j])
        u = np.where(self.linear, (self._straight(u) - self._middle) / self._width, u)
        return self.coordinates(self._unsheared(u)) if self.shear else u

    def turned(self, parameters: Array, direction: int = 1) -> Array:
        """Return the parameters (..., d) with their phases turned or, with `direction` −1, turned back.

        Means are taken of parameters that were turned back.
        """
        if len(columns := self._turned):
            low, high = self.prior.bounds[columns].T
            parameters = parameters.copy()
            angles = parameters[..., columns] + direction * self.map.turn[columns]
            wrapped = low + (angles - low) % (high - low)
            parameters[..., columns] = wrapped.clip(*self.prior.interior[columns].T)
        return parameters

    def parameters(self, u: Array) -> Array:
        """Return the user's parameters (n, d) at u (n, d). A point outside the bounds gives the nearest one inside."""
        return self.shear(self._unsheared(u)) if self.shear else self._unsheared(u)

    def _unsheared(self, u: Array) -> Array:
        parameters = self.prior.from_normal(u, self._cubics)
        if len(logs := self._logs):
            values = self._middle[logs] + self._width[logs] * u[:, logs].clip(*self.bounds[:, logs])
            parameters[:, logs] = np.exp(values).clip(*self.prior.interior[logs].T)
        return self.turned(parameters)

    def log_prior(self, parameters: Array) -> Array:
        """Return the log prior (n,) at `parameters` (n, d), as a density in those and not in u."""
        value = self.prior.log_density(parameters)
        if self.log_factor and (inside := value > -np.inf).any():
            value[inside] += self.log_factor(parameters[inside])
        return value

    def coordinates(self, parameters: Array) -> Array:
        """Return u (n, d) at the user's `parameters` (n, d)."""
        parameters = self.turned(self.shear(parameters, -1) if self.shear else parameters, -1)
        rescaled = (self._straight(parameters) - self._middle) / self._width
        return np.where(self.linear, rescaled, self.prior.to_normal(parameters))

    def log_prior_of(self, u: Array, parameters: Array | None = None) -> Array:
        """Return the log prior (n,) as a density in u (n, d), whatever the bounds. Knowing `parameters` saves time."""
        log_prior = np.square(u) @ self._normal + self._log_norm
        if not self._has_plain_prior:
            parameters = self.parameters(u) if parameters is None else parameters
            for j in self._shaped:
                log_prior += self.prior.priors[j].log_density(parameters[:, j])
            if self.log_factor:
                log_prior += self.log_factor(parameters)
            if self.shear:
                log_prior -= np.square(self.shear.pulls(parameters)).sum(axis=0) / 2
        return log_prior

    @property
    def _has_plain_prior(self) -> bool:
        """Whether it is flat or a standard normal in each u."""
        return not (len(self._shaped) or self.log_factor or self.shear)

    def prior_rises(self, u: Array, axes: Array, steps: Array) -> Array:
        """Return how `log_prior_of` changes (k, a) from the points u (k, d), over `steps` (k, a) along `axes`."""
        if self._has_plain_prior:
            return self._normal[axes] * steps * (2 * u[:, axes] + steps)
        k, a = steps.shape
        single = np.repeat(u[:, None], a + 1, axis=1)
        single[:, np.arange(1, a + 1), axes] += steps
        logs = self.log_prior_of(single.reshape(k * (a + 1), -1)).reshape(k, -1)
        return logs[:, 1:] - logs[:, :1]

    def evaluate(self, u: Array) -> tuple[Array, Array, Array]:
        """Return the parameters (n, d), ln L (n,) and ln P (n,) at u (n, d).

        The likelihood is not asked outside the prior.
        """
        parameters = self.parameters(u)
        log_prior = self.log_prior_of(u, parameters)
        edged = u.take(self._columns, axis=1)
        inside = (edged >= self._edges[0]) & (edged <= self._edges[1])
        if inside.all() and len(u):
            log_likelihood = self.log_likelihood(parameters)
        else:
            log_likelihood, rows = np.full(len(u), -np.inf), np.flatnonzero(inside.all(axis=1))
            if len(rows):
                log_likelihood[rows] = self.log_likelihood(parameters[rows])
        return parameters, log_likelihood, log_likelihood + log_prior

    def log_density(self, u: Array) -> Array:
        """Return ln P (n,) at u (n, d), computed in pieces that stay in the processor's cache."""
        if len(u) <= 2 * BATCH:
            return self.evaluate(u)[2]
        return np.concatenate([self.evaluate(u[rows])[2] for rows in slices(len(u), BATCH)])


class _Counter:
    def __init__(self, function: Callable[[Array], Array]) -> None:
        self.function, self.points = function, 0

    def __call__(self, points: Array) -> Array:
        self.points += len(points)
        return self.function(points)


def counted(function: Callable[..., T], target: Target, *arguments: Any) -> tuple[T, int]:
    """Return `function(target, *arguments)`, and at how many points it evaluated the likelihood."""
    own, counters = copy(target), [_Counter(target.log_likelihood)]
    own.log_likelihood = counters[0]
    vars(own).pop("rounded", None)
    if model := target.least_squares:
        counters.append(_Counter(model.predict))
        own.least_squares = replace(model, predict=counters[1])
    return function(own, *arguments), sum(counter.points for counter in counters)
