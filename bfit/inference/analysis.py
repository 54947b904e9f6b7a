"""The parameters that a config samples, and its prior and likelihood as functions of them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.config.derived import Derivation
from bfit.config.parameters import Parameter
from bfit.errors import InputError, OutsideTablesError, at, error_at, known_name
from bfit.inference.checks import idle_in_standard_model, refuse_idle_parameters, refuse_lost_powers
from bfit.inference.likelihood import LogProduct, MeasuredLikelihood, OwnLikelihood, Predictions
from bfit.inference.model import (
    FixedErrors,
    ForwardModel,
    Predictors,
    asimov_values,
    fixed_errors,
    joint_gaussian,
)
from bfit.inference.points import NamedPoints, PointReader, Points
from bfit.measurements.likelihood import JointLikelihood
from bfit.measurements.measurement import observables_of, recentred, rows_of
from bfit.physics.observables import Observable, parse_observable, with_parts
from bfit.physics.theory import Range
from bfit.reference_priors.lookalike import Lookalike, LookalikeFactor, Signal, build_lookalike
from bfit.runtime.recent import Recent
from bfit.sampling.optimiser.least_squares import Colouring, LeastSquares
from bfit.sampling.shear import Shear
from bfit.sampling.target import Target
from bfit.stats.marginals import MarginalDensity, estimate_density
from bfit.stats.priors import Prior

PRIOR_DRAWS = 30_000


class Analysis(ForwardModel):
    """The priors, likelihood and predictions of a config. `bfit.load` makes one.

    Points are arrays of shape (n, d) whose columns are `names`, or anything with names, such as a dict
    or a DataFrame, in which any parameter may be given and the others take their central values. A single point
    gives a result without its first axis.

    Attributes
    ----------
    names : list of str
        The parameters that are sampled: those that the config fits, and the nuisance parameters
        on which its measurements depend.
    """

    def __init__(
        self,
        config: Config,
        predictors: Predictors | None = None,
        truth: ForwardModel | None = None,
        checked: bool = True,
    ) -> None:
        """A forecast gets its Asimov values from the model `truth`, by default this one.

        A config that no user has written need not be `checked` for slips.
        """
        super().__init__(config, predictors)
        self.given_config = config
        """As it was read. In `config`, a forecast has its Asimov values."""
        self.measurements = recentred(config.measurements, partial(asimov_values, truth or self))
        self.config = replace(config, measurements=self.measurements)
        self.measured = observables_of(self.measurements)
        self.known_lookalike: Lookalike | None = None
        self.names = self._sampled_names()
        self.prior = self.prior_of(self.names)
        # A user's loop repeats the same names, and reading them takes far longer than a point.
        self._reader = PointReader(self.names, self.config)
        self._recent_likelihoods, self._recent_predictors = (
            Recent(self.likelihood_of),
            Recent(self._predictor_of),
        )
        if checked:
            refuse_idle_parameters(
                self, self.own_likelihood(self.names) if config.likelihood else None, self.names
            )
            refuse_lost_powers(self, self.measurements, self.measured, self.names)

    def sample_prior(self, n: int, seed: int | np.random.Generator | None = None) -> Array:
        """Return `n` draws from the prior, as an array (n, d)."""
        rng = np.random.default_rng(seed)
        points = self.draw_missing(self.names, n, rng)
        return self.lookalike.redraw(points, rng) if self.lookalike else points

    def log_prior(self, points: Points) -> Array:
        """Return the log of the normalised prior density at each point; −inf outside the ranges."""
        rows = self._reader(points)
        return self.target.log_prior(rows.with_columns(self.names, self.central))[rows.pick]

    def log_likelihood(self, points: Points) -> Array:
        """Return ln L at each point: of the measurements, and of the user's own likelihood.

        Points whose m_b or m_c lie outside the priors' ranges get tables of their own, which takes longer.
        """
        rows = self._reader(points)
        with suppress(OutsideTablesError):
            return self._recent_likelihoods(tuple(rows.columns))(rows.values)[rows.pick]
        ranges = self.ranges_covering(rows.columns, rows.values)
        return self.likelihood_of(rows.columns, ranges)(rows.values)[rows.pick]

    def predict(self, points: Points, observables: Iterable[str] | str) -> Array:
        """Return an array (n, observables) of the named observables, with the signs of the config's convention."""
        rows, names = (
            self._reader(points),
            (observables,) if isinstance(observables, str) else tuple(observables),
        )
        parsed, predictor = self._recent_predictors(names, tuple(rows.columns))
        with suppress(OutsideTablesError):
            return predictor.in_chunks(rows.values).T[rows.pick]
        return self.predictions(parsed, rows.columns, rows.values)[rows.pick]

    def _predictor_of(
        self, names: Sequence[str], columns: Sequence[str]
    ) -> tuple[list[Observable], Predictions]:
        if self.config.theory is None:
            raise InputError("predictions need a theory, and the config has none")
        theory, convention = self.config.theory, self.config.sections.convention
        parsed = [parse_observable(name, theory).in_convention(convention) for name in names]
        for left_out in self.config.left_out:
            left_out.check(with_parts(parsed))
        return parsed, self.predictor(parsed, columns)

    # The rest serves the stages.

    @cached_property
    def target(self) -> Target:
        """The posterior as the sampler sees it."""
        parameters = [self.config.parameters[name] for name in self.names]
        factors = [factor for factor in (self.lookalike, self.prior_factor(self.names)) if factor]
        rounded = self.rounded_factor(self.names)
        nuisance = np.array([parameter.nuisance for parameter in parameters], dtype=bool)
        least_squares, quick, shear = None, None, self._shear()
        if self.measured and self.names and not (self.config.likelihood or self.config.sections.budget):
            predict, judge = self.normalised.in_chunks, self.measured_likelihood
            if not self.config.functions:
                quick = MeasuredLikelihood(self.normalised, judge).in_single_precision()
            least_squares = LeastSquares(
                predict, judge.slopes, judge.whitened, Colouring(predict, self.prior, nuisance)
            )
        return Target(
            self.prior,
            self._likelihood,
            LogProduct(factors) if factors else None,
            nuisance=nuisance,
            periodic=np.array([self.is_periodic(name) for name in self.names]),
            smooth=self.measured_likelihood.smooth,
            rounded_factor=LogProduct([*factors[:-1], rounded]) if rounded else None,
            least_squares=shear.around(least_squares) if shear and least_squares else least_squares,
            shear=shear,
            quick_likelihood=quick,
        )

    def _shear(self) -> Shear | None:
        """That for the sampled nuisance parameters in which a measured observable is `linear_in`."""
        free = {n for n, prior in zip(self.names, self.prior.priors, strict=True) if prior.is_normal}
        free, best = free.difference(self.of_interest), dict[str, tuple[Observable, float, float]]()
        for measurement in (m for m in self.measurements if any(o.linear_in for o in m.observables)):
            gaussian = measurement.density.gaussian()
            for o, value, error in zip(measurement.observables, gaussian.values, gaussian.sigma, strict=True):
                is_free = o.linear_in in free and free.issuperset(self.needed_for([o.linear_in]))
                if is_free and (o.linear_in not in best or error < best[o.linear_in][2]):
                    best[o.linear_in] = o, value, error
        if not best:
            return None
        observables, values, errors = zip(*best.values(), strict=True)
        names = list(dict.fromkeys([*best, *self.needed_for(best)]))
        reads = [name for name in self.names if name in {*self.influential(observables), *names}]
        # Each Gaussian prior is linear in its normal deviates.
        means, *units = self.prior_of(names).from_normal(np.eye(len(names) + 1, len(names), -1))
        columns, read = (np.array([self.names.index(name) for name in own]) for own in (names, reads))
        root, predict = np.array(units) - means, self.predictor(observables, reads).in_chunks
        return Shear(columns, means, root.T @ root, read, predict, np.array(values), np.array(errors))

    def is_periodic(self, name: str) -> bool:
        """Return whether this parameter is a phase whose ends meet. A box cuts it open."""
        return self.config.parameters[name].entry.is_periodic and name not in self.config.box

    @property
    def of_interest(self) -> list[str]:
        """The sampled parameters that are no nuisances."""
        return [name for name in self.names if not self.config.parameters[name].nuisance]

    @cached_property
    def _derivation(self) -> Derivation:
        return self.derivation(self.names)

    @property
    def derived_names(self) -> list[str]:
        """The parameters that follow from the sampled ones."""
        return list(self._derivation.derived)

    def with_derived(self, points: Array) -> Array:
        """Return points (n, d) with the columns `derived_names` appended."""
        return self._derivation(points)

    @cached_property
    def signal(self) -> Signal:
        """The x(θ) of the look-alike prior."""
        reference = self.config.reference
        assert reference and reference.signal
        if isinstance(reference.signal, Observable):
            return Signal(self.predictor([reference.signal], reference.names).first, reference.names)
        return Signal(reference.signal, reference.names)

    @cached_property
    def lookalike(self) -> LookalikeFactor | None:
        """What the look-alike prior, if there is one, multiplies the flat prior by."""
        reference = self.config.reference
        if not (reference and reference.section.lookalike):
            return None
        # The domain is the config's, even in the fit of a box.
        bounds = np.array([self.config.parameters[name].entry.uniform for name in reference.names])
        constant = reference.section.lookalike.surface == "constant"
        with at(self.config.place("reference", "lookalike")):
            prior = self.known_lookalike or build_lookalike(
                self.signal, bounds, reference.posterior(), constant, reference.section.lookalike.truncate
            )
            if not constant and prior.cdf_difference > 0.02 + 2 / np.sqrt(prior.effective_points):
                raise InputError(
                    f"the prior maps back to the reference posterior only within {prior.cdf_difference:.2f}; "
                    "the observable jumps over values, or varies too sharply in this domain"
                )
        columns = np.array([self.names.index(name) for name in reference.names])
        return LookalikeFactor(prior, self.signal, columns, float(np.log(np.diff(bounds)).sum()))

    def prior_marginal(self, name: str, x: Array) -> MarginalDensity | None:
        """Return the marginal prior of a sampled parameter: at the values `x`, where it has a closed form."""
        if name in self._not_independent:
            draws = self._prior_sample[:, self.names.index(name)]
            return estimate_density([draws], np.full(len(draws), 1 / len(draws)))
        return MarginalDensity([x], np.exp(self.prior.priors[self.names.index(name)].log_density(x)))

    @cached_property
    def _not_independent(self) -> set[str]:
        return {*self.bounded_among(self.names), *(self.lookalike.signal.names if self.lookalike else ())}

    @cached_property
    def _prior_sample(self) -> Array:
        return self.sample_prior(PRIOR_DRAWS, 0)

    def box(self, label: str) -> dict[str, Range]:
        """Return the ranges of one of the config's boxes, cut to those of the priors."""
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

    @cached_property
    def fixed_errors(self) -> FixedErrors | None:
        """The theory errors, if they stand in for the nuisance parameters."""
        if self.config.sections.theory_errors != "fixed" or not self.measurements:
            return None
        return fixed_errors(self.in_standard_model, self.measurements, self.names)

    @cached_property
    def measured_likelihood(self) -> JointLikelihood:
        """The measurements' ln L, as a function of the `normalised` predictions."""
        if self.fixed_errors is None:
            densities = [measurement.conditional for measurement in self.measurements]
            return JointLikelihood(list(zip(densities, rows_of(self.measurements), strict=True)))
        try:
            joint = joint_gaussian(self.measurements, self.fixed_errors.covariance)
        except InputError:
            cause = "the measurements' errors are lost in the rounding of the theory's covariance; widen them"
            raise error_at(self.config.place("theory_errors"), cause) from None
        return JointLikelihood([(joint, range(len(self.measured)))])

    @cached_property
    def normalised(self) -> Predictions:
        """The map from points (n, d) to the predictions of `measured`, times their normalisations."""
        return self.normalised_predictor(self.measurements, self.names)

    @cached_property
    def _likelihood(self) -> LogProduct:
        return self.likelihood_of(self.names)

    def likelihood_of(self, columns: Sequence[str], ranges: Mapping[str, Range] | None = None) -> LogProduct:
        """Return ln L as a function of points with these columns, and with quark masses in these ranges."""
        parts: list[MeasuredLikelihood | OwnLikelihood] = []
        if self.measured:
            predictor = self.normalised_predictor(self.measurements, columns, ranges)
            parts.append(MeasuredLikelihood(predictor, self.measured_likelihood))
        if self.config.likelihood:
            parts.append(self.own_likelihood(columns, ranges))
        return LogProduct(parts)

    def own_likelihood(
        self, columns: Sequence[str], ranges: Mapping[str, Range] | None = None
    ) -> OwnLikelihood:
        """Return the user's likelihood alone, for points with these columns and quark masses in these ranges."""
        function, observables = self.config.likelihood, self.config.likelihood_observables
        assert function
        predictor = self.predictor(observables, columns, ranges) if observables else None
        return OwnLikelihood.of(function, self.derivation(columns, function.columns), self.central, predictor)

    def _sampled_names(self) -> list[str]:
        config, has_data = self.config, self.config.can_be_sampled
        needed = set(
            self.influential_on(self.measurements) if has_data else self.influential(config.predictions)
        )
        if config.sections.theory_errors == "fixed" and self.measured:
            if config.likelihood_observables:
                cause = "your likelihood would get predictions without their errors; leave this key out"
                raise error_at(config.place("theory_errors"), cause)
            influential = self.in_standard_model.influential_on(self.measurements)
            frozen = {name for name in influential if config.parameters[name].nuisance}
            frozen -= idle_in_standard_model(self.in_standard_model, self.measured, influential)
            # A set of correlated priors is frozen as a whole, or not at all.
            needed = set(self.needed_for(needed - frozen))
        needed |= self.needed_beside_measurements()
        if not has_data and not config.predictions:
            needed.update(self.free)
        for name in self.free:
            if name not in needed and not config.parameters[name].nuisance:
                subject = "measurement" if has_data else "prediction"
                cause = f"no {subject} depends on {name}, so it cannot be fitted; fix or remove it"
                raise error_at(config.parameters[name].place, cause)
        return [name for name in self.free if name in needed]


def fixing(config: Config, names: Collection[str]) -> Config:
    """Return the config with these parameters fixed at their central values."""
    fixed = {
        name: replace(Parameter.fixed(p.central), place=p.place)
        for name, p in config.parameters.items()
        if name in names
    }
    correlations = [own for own in config.correlations if fixed.keys().isdisjoint(own.names)]
    return replace(config, parameters=config.parameters | fixed, correlations=correlations)


def without_idle(config: Config, model: ForwardModel) -> tuple[Config, list[str]]:
    """Return the config of a `model` with its idle parameters fixed, on which no data depend; and their names."""
    needed = {*model.influential_on(config.measurements), *model.needed_beside_measurements()}
    idle = [name for name in model.free if name not in needed and not config.parameters[name].nuisance]
    return fixing(config, idle), idle


def evaluate(config: Config, columns: list[str], points: Array) -> dict[str, Array]:
    """Return the observables, ln L and ln prior at points (n, columns), by name. Other parameters are central."""
    model, inputs = ForwardModel(config), config.theory.inputs if config.theory else {}
    derivation = model.derivation(columns, inputs)
    in_tables = {name: k for k, name in enumerate(derivation.names) if name in inputs}
    if not (config.theory and in_tables):
        return _evaluate(Analysis(config), columns, points)
    # Each set of values for the inputs inside the tables needs tables of its own. The data stay the config's.
    settings, which = np.unique(derivation(points)[:, list(in_tables.values())], axis=0, return_inverse=True)
    results: dict[str, Array] = {}
    for index, values in enumerate(settings):
        theory = replace(config.theory, inputs={**inputs, **dict(zip(in_tables, values, strict=True))})
        analysis, rows = Analysis(replace(config, theory=theory), truth=model), which.ravel() == index
        for name, column in _evaluate(analysis, columns, points[rows]).items():
            results.setdefault(name, np.empty(len(points)))[rows] = column
    return results


def _evaluate(analysis: Analysis, columns: list[str], points: Array) -> dict[str, Array]:
    config = analysis.config
    measured = [observable.in_convention(config.sections.convention) for observable in analysis.measured]
    observables = list(dict.fromkeys(measured + config.predictions))
    values = analysis.predictions(observables, columns, points).T if observables else ()
    results = dict(zip(map(str, observables), values, strict=True))
    sampled = NamedPoints(columns, points, slice(None)).with_columns(analysis.names, analysis.central)
    likelihood = analysis.likelihood_of(columns, analysis.ranges_covering(columns, points))
    return results | {"log_likelihood": likelihood(points), "log_prior": analysis.log_prior(sampled)}
