"""A config's priors and likelihood, joined into one target."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bfit.arrays import Array
from bfit.config.load import Config
from bfit.errors import InputError, OutsideTablesError, at, known_name, refusal
from bfit.likelihoods import JointLikelihood, MeasuredLikelihood, OwnLikelihood
from bfit.lookalike import LookalikeFactor, Signal
from bfit.physics.observables import Observable, parse_observable
from bfit.physics.predictor import Predictor, build_predictor
from bfit.physics.tables import MASS_LIMITS, Range
from bfit.sampling.target import Target
from bfit.stats.densities import Density, estimate_density
from bfit.stats.lookalike import Lookalike, build_lookalike
from bfit.stats.measurements import Likelihood
from bfit.stats.priors import JointPrior, Prior

PRIOR_DRAWS = 100_000
RATE_RATIO_LIMIT = 1e3
"""A measured rate this far from its prediction has lost a power of ten."""


class Analysis:
    """The priors, likelihood and predictions of a config. `bfit.load` makes one.

    Points are arrays of shape (n, d) whose columns are `names`. A single point of shape (d,) is
    accepted too, and gives a result without its first axis.

    Attributes
    ----------
    names : list of str
        The parameters that are sampled: those that the config fits, and the nuisance parameters
        on which its measurements depend.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.central = {name: parameter.central for name, parameter in config.parameters.items()}
        self.measured = list(dict.fromkeys(o for m in config.measurements for o in m.observables))
        self._predictors: dict[tuple[Observable, ...], Predictor] = {}
        self.known_lookalike: Lookalike | None = None
        self.names = self._sampled_names()
        self.prior = self.prior_of(self.names)
        self._check_rates()

    def sample_prior(self, n: int, seed: int | np.random.Generator | None = None) -> Array:
        """Draw `n` points from the prior."""
        rng = np.random.default_rng(seed)
        points = self.prior.sample(n, rng)
        return self.lookalike.redraw(points, rng) if self.lookalike else points

    def log_prior(self, points: ArrayLike) -> Array:
        """The log of the normalised prior density; −inf outside the ranges."""
        rows, pick = self._rows(points)
        return self.target.log_prior(rows)[pick]

    def log_likelihood(self, points: ArrayLike) -> Array:
        """The log of the product of the measurements' densities and of the user's own likelihood.

        Points whose m_b or m_c lie outside the priors' ranges get tables of their own, which takes longer.
        """
        rows, pick = self._rows(points)
        try:
            return self._likelihood(rows)[pick]
        except OutsideTablesError:
            return self.likelihood_of(self.names, self.ranges_covering(self.names, rows))(rows)[pick]

    def predict(self, points: ArrayLike, observables: Iterable[str] | str) -> Array:
        """An array (n, observables), with the signs of the config's convention.

        Parameters that are not among `names` take their central values.
        """
        rows, pick = self._rows(points)
        names = [observables] if isinstance(observables, str) else observables
        if self.config.theory is None:
            raise InputError("predictions need a theory, and the config has none")
        parsed = [
            parse_observable(name, self.config.theory).in_convention(self.config.sections.convention)
            for name in names
        ]
        return self.predictions(parsed, self.names, rows)[pick]

    # The rest serves the stages.

    @cached_property
    def target(self) -> Target:
        return Target(self.prior, self._likelihood, self.lookalike)

    @cached_property
    def signal(self) -> Signal:
        """The x(θ) of the look-alike prior."""
        reference = self.config.reference
        assert reference and reference.signal
        if isinstance(reference.signal, Observable):
            return Signal(self.predictor([reference.signal], reference.names), reference.names)
        return Signal(reference.signal, reference.names)

    @cached_property
    def lookalike(self) -> LookalikeFactor | None:
        reference = self.config.reference
        if not (reference and reference.section.lookalike):
            return None
        # The domain is the config's, even in the fit of a box.
        bounds = np.array([self.config.parameters[name].entry.uniform for name in reference.names])
        constant = reference.section.lookalike.surface == "constant"
        with at(self.config.place("reference", "lookalike")):
            prior = self.known_lookalike or build_lookalike(
                self.signal, bounds, reference.posterior(), constant
            )
            if not constant and prior.cdf_difference > 0.02 + 2 / np.sqrt(prior.effective_points):
                raise InputError(
                    f"the prior maps back to the reference posterior only within {prior.cdf_difference:.2f}; "
                    "the observable jumps over values, or varies too sharply in this domain"
                )
        columns = np.array([self.names.index(name) for name in reference.names])
        return LookalikeFactor(prior, self.signal, columns, float(np.log(np.diff(bounds)).sum()))

    @cached_property
    def _likelihood(self) -> JointLikelihood:
        return self.likelihood_of(self.names)

    @property
    def of_interest(self) -> list[str]:
        return [name for name in self.names if not self.config.parameters[name].nuisance]

    @cached_property
    def measured_likelihood(self) -> Likelihood:
        """As a function of the predictions of `measured`."""
        row = {observable: index for index, observable in enumerate(self.measured)}
        return Likelihood([(m.density, [row[o] for o in m.observables]) for m in self.config.measurements])

    def prior_of(self, names: Sequence[str]) -> JointPrior:
        priors = {name: prior for name in names if (prior := self.config.parameters[name].prior)}
        box = self.config.box
        order = list(priors)
        correlated = [
            ([order.index(n) for n in c.names], c.matrix)
            for c in self.config.correlations
            if priors.keys() >= set(c.names)
        ]
        return JointPrior(
            [Prior(p.shape, *box[name]) if name in box else p for name, p in priors.items()], correlated
        )

    def _with_partners(self, names: set[str]) -> set[str]:
        """What is learnt about a parameter also holds for those whose priors are correlated with its own."""
        return names.union(*(c.names for c in self.config.correlations if names & set(c.names)))

    def prior_marginal(self, name: str, x: Array) -> Density | None:
        if self.lookalike and name in self.lookalike.signal.names:
            return estimate_density(
                [self._prior_sample[:, self.names.index(name)]], np.full(PRIOR_DRAWS, 1 / PRIOR_DRAWS)
            )
        return Density([x], np.exp(self.prior.priors[self.names.index(name)].log_density(x)))

    @cached_property
    def _prior_sample(self) -> Array:
        return self.sample_prior(PRIOR_DRAWS, 0)

    def box(self, label: str) -> dict[str, Range]:
        """The ranges of one of the config's boxes, cut to those of the priors."""
        ranges = {}
        for key, (low, high) in (self.config.sections.boxes[label] or {}).items():
            with at(self.config.place("boxes", label, key)):
                name = known_name(key, self.names, "fitted parameter")
                prior = self.prior.priors[self.names.index(name)]
                if self.prior.is_correlated[self.names.index(name)]:
                    raise InputError("a box cannot cut a prior that is correlated with others")
                if low >= prior.high or high <= prior.low:
                    raise InputError(
                        f"the box lies outside the prior's range, [{prior.low:g}, {prior.high:g}]"
                    )
                cut = Prior(prior.shape, max(low, prior.low), min(high, prior.high))
                ranges[name] = cut.low, cut.high
        return ranges

    def predictions(self, observables: Sequence[Observable], columns: Sequence[str], points: Array) -> Array:
        """An array (n, observables), for points with any columns."""
        predictor = self.predictor(observables, columns, self.ranges_covering(columns, points))
        return predictor.in_chunks(points).T

    def predictor(
        self,
        observables: Sequence[Observable],
        columns: Sequence[str],
        ranges: Mapping[str, Range] | None = None,
    ) -> Predictor:
        assert self.config.theory
        key = tuple(observables)
        predictor = None if ranges else self._predictors.get(key)
        if predictor is None:
            with at(self.config.place("parameters")):
                predictor = build_predictor(
                    self.config.theory, key, self.central, self.config.ties, ranges or self._mass_ranges
                )
            if not ranges:
                self._predictors[key] = predictor
        return replace(predictor, columns=tuple(columns))

    def likelihood_of(
        self, columns: Sequence[str], ranges: Mapping[str, Range] | None = None
    ) -> JointLikelihood:
        """The likelihood of points with these columns; other parameters take their central values."""
        parts: list[MeasuredLikelihood | OwnLikelihood] = []
        if self.measured:
            predictor = self.predictor(self.measured, columns, ranges)
            parts.append(MeasuredLikelihood(predictor, self.measured_likelihood))
        if self.config.likelihood:
            parts.append(OwnLikelihood.of(self.config.likelihood, columns, self.central))
        return JointLikelihood(parts)

    def influential(self, observables: Sequence[Observable]) -> list[str]:
        """The parameters with a prior that move any of these observables, found by trying each."""
        names = [name for name, p in self.config.parameters.items() if p.prior]
        if not observables or not names:
            return []
        moved = _moved(self.predictor(observables, names), self.prior_of(names))
        needed = self._with_partners({name for name, moves in zip(names, moved, strict=True) if moves})
        return [name for name in names if name in needed]

    @cached_property
    def _mass_ranges(self) -> dict[str, Range]:
        masses = {name: self.config.parameters[name] for name in MASS_LIMITS}
        return {
            name: (p.prior.low, p.prior.high) if p.prior else (p.central, p.central)
            for name, p in masses.items()
        }

    def ranges_covering(self, columns: Sequence[str], points: Array) -> dict[str, Range] | None:
        """Wider ranges of the masses, if the points need them."""
        if self.config.theory is None or len(points) == 0:
            return None
        ranges = dict(self._mass_ranges)
        for name in ranges.keys() & columns:
            column = points[:, columns.index(name)]
            ranges[name] = min(ranges[name][0], column.min()), max(ranges[name][1], column.max())
        return None if ranges == self._mass_ranges else ranges

    def _rows(self, points: ArrayLike) -> tuple[Array, slice | int]:
        rows = np.asarray(points, dtype=float)
        if rows.ndim not in (1, 2) or rows.shape[-1] != len(self.names):
            raise InputError(
                f"expected points of shape (n, {len(self.names)}), with the columns in .names, not {rows.shape}"
            )
        if not np.isfinite(rows).all():
            raise InputError("the points must be finite numbers")
        return np.ascontiguousarray(np.atleast_2d(rows)), slice(None) if rows.ndim == 2 else 0

    def _sampled_names(self) -> list[str]:
        config = self.config
        free = {name: parameter for name, parameter in config.parameters.items() if parameter.prior}
        has_data = config.can_be_sampled
        needed = set(self.influential(self.measured if has_data else config.predictions))
        if config.likelihood:
            needed.update(config.likelihood.columns)
            self._refuse_misspelt_columns([name for name in config.likelihood.columns if name in free])
        elif not has_data and not config.predictions:
            needed.update(free)
        needed.update(config.reference.names if config.reference else ())
        needed = self._with_partners(needed)
        for name, parameter in free.items():
            if name not in needed and not parameter.nuisance:
                subject = "measurement" if has_data else "prediction"
                raise refusal(
                    parameter.place,
                    f"no {subject} depends on {name}, so it cannot be fitted; fix or remove it",
                )
        return [name for name in free if name in needed]

    def _refuse_misspelt_columns(self, columns: list[str]) -> None:
        """Beside a theory, a name that is not the theory's and that the user's function ignores is a slip."""
        theory_set, function = self.config.theory_set, self.config.likelihood
        if not theory_set or not function or set(function.columns) <= theory_set.parameters.keys():
            return
        own = OwnLikelihood.of(function, columns, self.central)
        for name, moves in zip(columns, _moved(own, self.prior_of(columns)), strict=True):
            if not moves and name not in theory_set.parameters:
                with at(f"{self.config.parameters[name].place}: nothing depends on it"):
                    known_name(name, theory_set.parameters, "parameter")

    def _check_rates(self) -> None:
        if not self.measured:
            return
        central = self.predictor(self.measured, [])(np.empty((1, 0)))[:, 0]
        typical = np.abs(
            self.predictor(self.measured, self.names)(self.prior.sample(64, np.random.default_rng(0)))
        )
        for measurement in self.config.measurements:
            for observable, extent in zip(measurement.observables, measurement.density.extent, strict=True):
                row = self.measured.index(observable)
                low, high = min(central[row], typical[row].min()), max(central[row], typical[row].max())
                if (
                    observable.quantity == "BR"
                    and not low / RATE_RATIO_LIMIT < extent < high * RATE_RATIO_LIMIT
                ):
                    raise refusal(
                        measurement.place,
                        f"{observable} is measured near {extent:.2g} but predicted near {central[row]:.2g}; "
                        "is a power of ten missing? Rates are plain numbers, such as 1.5e-7",
                    )


def _moved(function: Predictor | OwnLikelihood, prior: JointPrior) -> Array:
    """Whether changing each column alone changes the function, at a few points from the prior."""
    d = len(prior.priors)
    base, other = prior.sample(8, np.random.default_rng(0)).reshape(2, 4, 1, d)
    points = np.where(np.eye(d + 1, d, dtype=bool), other, base)
    values = function(points.reshape(-1, d)).reshape(-1, 4, d + 1)
    same = np.isclose(values[..., :d], values[..., d:], rtol=1e-11, atol=0, equal_nan=True)
    return np.asarray(~same.all(axis=(0, 1)) | ~np.isfinite(values).any())
