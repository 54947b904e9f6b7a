"""The χ² of a fit, with the nuisances' priors as measurements of those parameters.

Profiles minimise it. Toys move its measured values, and the rows of `influence` drop or widen its terms.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, final

import numpy as np

from bfit.arrays import Array, Integers
from bfit.inference.analysis import Analysis
from bfit.inference.likelihood import LogProduct, Predictions, refuse_undefined
from bfit.inference.maximum import Maximand, no_prior
from bfit.measurements.gaussians import MeasurementLikelihood, MultivariateGaussian, SplitGaussian
from bfit.measurements.likelihood import JointLikelihood
from bfit.measurements.measurement import Measurement, rows_of
from bfit.runtime.workers import SentOnce
from bfit.sampling.optimiser.least_squares import Colouring, LeastSquares
from bfit.stats.distributions import Gaussian, LogUniform, Shape, Uniform
from bfit.stats.priors import JointPrior, Prior


@final
@dataclass(frozen=True)
class SkewedPrior(MeasurementLikelihood):
    """A prior that is no Gaussian, as the likelihood of a measurement of its parameter."""

    shape: Shape

    @property
    def centre(self) -> Array:
        return np.array([self.shape.mode])

    @cached_property
    def errors(self) -> Array:
        return np.abs(Prior(self.shape).from_normal(np.array([[-1.0], [1.0]])) - self.centre)

    @property
    def log_peak(self) -> float:
        return float(self.shape.log_density(self.shape.mode))

    def _chi2(self, predictions: Array) -> Array:
        return 2 * (self.log_peak - self.shape.log_density(predictions[0]))

    def offsets(self, n: int, rng: np.random.Generator) -> Array:
        return self.offsets_at(rng.standard_normal((1, n)), rng)

    def offsets_at(self, deviates: Array, rng: np.random.Generator) -> Array:
        return self._offsets_of_equal_chi2(deviates)

    def gaussian(self) -> MultivariateGaussian:
        return MultivariateGaussian(self.centre, np.array([[self.errors.mean() ** 2]]))


class Factor(NamedTuple):
    """One independent factor of the likelihood, and the rows that it reads."""

    density: MeasurementLikelihood
    rows: list[int]
    counts: bool = True
    """False for the prior of fitted parameters, which moves a best fit but is no part of its χ²."""
    measurement: Measurement | None = None


@dataclass(frozen=True)
class Rows:
    """From points (n, d) to what the factors read (m, n): the predictions, and then some `columns` of the points."""

    predictions: Predictions | None
    columns: Integers

    def __call__(self, points: Array) -> Array:
        own = points.take(self.columns, axis=1).T
        if not self.predictions:
            return np.ascontiguousarray(own)
        values = self.predictions.in_chunks(points)
        if np.isnan(values.sum()):
            refuse_undefined(self.predictions, values, points)
        return np.vstack([values, own])


def _constraints(
    prior: JointPrior, nuisance: Array, with_fitted: bool
) -> list[tuple[MeasurementLikelihood, list[int]]]:
    """The priors that are not flat, each with its columns."""
    found = list[tuple[MeasurementLikelihood, list[int]]]()
    for columns, root in prior.roots:
        if (kept := nuisance[columns] | with_fitted).any():
            means, ends = np.transpose(
                [prior.priors[j].from_normal(np.array([0.0, 1.0])) for j in columns[kept]]
            )
            root = (ends - means)[:, None] * root[kept]
            found.append((MultivariateGaussian(means, root @ root.T), columns[kept].tolist()))
    for j in np.flatnonzero((nuisance | with_fitted) & ~prior.is_correlated).tolist():
        if isinstance(shape := prior.priors[j].shape, Gaussian):
            found.append((SplitGaussian(shape.mode, shape.sigma, shape.sigma), [j]))
        elif not isinstance(shape, Uniform | LogUniform):
            found.append((SkewedPrior(shape), [j]))
    return found


def _composed(outer: Callable[[Array], Array], inner: Callable[[Array], Array], points: Array) -> Array:
    return outer(inner(points))


@dataclass(eq=False)
class Objective(SentOnce):
    """What a refit maximises. Its `target` has linear coordinates, and holds only the ranges of the priors."""

    frame: Maximand
    """It has the coordinates, and any part of the prior that is no factor."""
    rows: Callable[[Array], Array]
    labels: list[int | str]
    """Of the rows: the index of a measured number, or the name of a parameter."""
    factors: list[Factor]
    colouring: Colouring | None
    """None beside a likelihood of the user's, which is no sum of squares."""
    constrained: Array
    own: Callable[[Array], Array] | None
    bound: Callable[[Array], Array] | None

    @classmethod
    def of(cls, analysis: Analysis, posterior: bool = False, held: Collection[str] = ()) -> "Objective":
        """Return that of a profile, in which the parameters `held` can be held.

        With `posterior`, it is that of a best fit instead: with the fitted parameters' priors, and any steps.
        """
        target, names, measured = analysis.target, analysis.names, len(analysis.measured)
        terms = analysis.measured_likelihood.terms
        owners = analysis.measurements if not analysis.fixed_errors else [None] * len(terms)
        factors = [
            Factor(
                d if posterior or not isinstance(d, SplitGaussian) else replace(d, step=False),
                list(rows),
                True,
                m,
            )
            for (d, rows), m in zip(terms, owners, strict=True)
        ]
        columns = list[int]()
        for density, own in _constraints(analysis.prior, target.nuisance, posterior):
            start = measured + len(columns)
            factors.append(
                Factor(density, list(range(start, start + len(own))), bool(target.nuisance[own].any()))
            )
            columns += own
        rows = Rows(analysis.normalised if measured else None, np.array(columns, dtype=int))
        bound, shear = analysis.prior_factor(names), target.shear
        shear = None if shear and any(names[j] in held for j in shear.columns) else shear
        counted = (target.log_factor if posterior else bound) or no_prior
        prior = JointPrior(analysis.prior.priors)
        frame = replace(
            Maximand.of(target), prior=prior, counted_prior=counted, shear=shear, least_squares=None
        )
        colouring = None
        if not analysis.config.likelihood:
            colouring = Colouring(partial(shear.after, rows) if shear else rows, prior, target.nuisance)
        own_likelihood = analysis.own_likelihood(names) if analysis.config.likelihood else None
        labels = [*range(measured), *(names[j] for j in columns)]
        return cls(
            frame,
            rows,
            labels,
            factors,
            colouring,
            np.isin(range(len(names)), columns),
            own_likelihood,
            bound,
        )

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}

    @cached_property
    def likelihood(self) -> JointLikelihood:
        """The product of its factors, as a function of the rows."""
        return JointLikelihood([(factor.density, factor.rows) for factor in self.factors])

    @cached_property
    def target(self) -> Maximand:
        """What the optimiser gets."""
        return self.target_in(self.frame, self.rows)

    def target_in(self, frame: Maximand, rows: Callable[[Array], Array]) -> Maximand:
        """Return the target in a `frame` that may have further coordinates, with other `rows`."""
        target, judge = copy(frame), self.likelihood
        target.log_likelihood = LogProduct([partial(_composed, judge, rows), *filter(None, [self.own])])
        target.smooth = judge.smooth
        if self.colouring and self.factors:
            constrained = np.resize(np.r_[self.constrained, False], frame.dimension)
            target.least_squares = LeastSquares(
                rows, judge.slopes, judge.whitened, self.colouring, constrained
            )
        return target

    @cached_property
    def centres(self) -> Array:
        """The measured value (m,) of each row, or zero if no factor reads it."""
        centres = np.zeros(len(self.labels))
        for factor in self.factors:
            centres[factor.rows] = factor.density.centre
        return centres

    @cached_property
    def log_peak(self) -> float:
        """What ln P would be for χ² = 0."""
        return sum(factor.density.log_peak for factor in self.factors)

    def chi2(self, point: Array) -> float:
        """Return χ² at a point (d,) in the user's parameters, with −2 ln of any own likelihood and of any bound."""
        rows, rest = self.rows(point[None])[:, 0], LogProduct(list(filter(None, [self.own, self.bound])))
        return sum(f.density.chi2(rows[f.rows]) for f in self.factors if f.counts) - 2 * float(
            rest(point[None])[0]
        )

    def with_factors(self, factors: Iterable[Factor]) -> "Objective":
        """Return it with other factors, on the same rows."""
        return replace(self, factors=list(factors))

    def keeping(self, numbers: Collection[int]) -> "Objective":
        """Return it with only these of its measured numbers. A correlated set that loses some is marginalised."""

        def cut(factor: Factor) -> Iterable[Factor]:
            kept = [
                k for k, row in enumerate(factor.rows) if row in numbers or isinstance(self.labels[row], str)
            ]
            rows = [factor.rows[k] for k in kept]
            if len(kept) == len(factor.rows):
                yield factor
            elif kept and factor.measurement:
                yield Factor((part := factor.measurement.subset(kept)).conditional, rows, True, part)
            elif kept:
                whole = factor.density.stand_in
                yield Factor(
                    MultivariateGaussian(whole.values[kept], whole.covariance[np.ix_(kept, kept)]), rows
                )

        return self.with_factors(part for factor in self.factors for part in cut(factor))

    def widened(self, scales: Mapping[str, float]) -> "Objective":
        """Return it with the priors of some parameters so many times as wide."""

        def wider(factor: Factor) -> Factor:
            own = np.array([scales.get(str(self.labels[row]), 1.0) for row in factor.rows])
            return factor if (own == 1).all() else factor._replace(density=factor.density.widened(own))

        return self.with_factors(map(wider, self.factors))


def numbers_of(measurements: Sequence[Measurement], pairs: Iterable[tuple[int, int]]) -> set[int]:
    """Return the rows of these pairs of a measurement's index and an observable's index in it."""
    rows = rows_of(measurements)
    return {rows[i][j] for i, j in pairs}
