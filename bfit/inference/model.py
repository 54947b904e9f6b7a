"""The forward model gives priors and predictions for any of a config's parameters, whichever a fit samples."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.config.derived import Derivation, sources
from bfit.config.rules import joint_prior
from bfit.errors import InputError, at, find_name, listed
from bfit.inference.bounded_prior import Bound, BoundedPrior
from bfit.inference.likelihood import OwnRows, Predictions
from bfit.inference.points import PointReader
from bfit.measurements.gaussians import MultivariateGaussian
from bfit.measurements.measurement import Measurement, observables_of, rows_of
from bfit.physics.flavio.tables import FlavioTables
from bfit.physics.observables import Observable, OwnObservable, shipped_parts, with_parts
from bfit.physics.predictor import Predictor, RelativeError, build_predictor, prior_factor
from bfit.physics.theory import MASS_LIMITS, Range
from bfit.stats.priors import JointPrior, Prior

KEPT_PREDICTORS = 32

Predictors = dict[tuple[Observable, ...], Predictor]


class ForwardModel:
    """Points are arrays (n, columns) whose columns each call names. All other parameters are central."""

    def __init__(self, config: Config, predictors: Predictors | None = None) -> None:
        """Models may share `predictors` if they agree in the theory, its inputs and the quark masses' entries."""
        self.config = config
        self.central = {name: parameter.central for name, parameter in config.parameters.items()}
        self.free = [name for name, parameter in config.parameters.items() if parameter.prior]
        # A user's model may hold data that an earlier import of its file did not.
        own_models = config.theory_set and config.theory_set.user_code
        self.predictors = {} if predictors is None or own_models else predictors
        # The first call of a predictor compiles its tape, which takes far longer than a point.
        self._compiled: dict[tuple[tuple[Observable, ...], tuple[str, ...]], Predictions] = {}
        self._influential: dict[tuple[Observable, ...], list[str]] = {}
        self._bounded_priors: dict[tuple[str, ...], BoundedPrior] = {}

    @cached_property
    def in_standard_model(self) -> "ForwardModel":
        """The model of the same config with every Wilson coefficient at its SM value."""
        return ForwardModel(self.config.in_standard_model(), self.predictors)

    def prior_of(self, names: Sequence[str]) -> JointPrior:
        """Return the joint prior of those of the parameters `names` that have one, cut to the config's box."""
        parameters = dict(self.config.parameters)
        for name, edges in self.config.box.items():
            if prior := parameters[name].prior:
                parameters[name] = replace(parameters[name], prior=Prior(prior.shape, *edges))
        free = [name for name in names if parameters[name].prior]
        return joint_prior(parameters, self.config.correlations, free)

    def draw_missing(
        self, names: Sequence[str], n: int, rng: np.random.Generator, matched: bool = False
    ) -> Array:
        """Return `n` draws (n, names) from the prior of `names`. They obey the bounds of the theory's models."""
        points = self.prior_of(names).sample(n, rng, matched)
        if bound := self._bound(names):
            columns = [names.index(name) for name in self.bounded_among(names)]
            points[:, columns] = self._bounded_prior(bound, names).sample(n, rng)
        return points

    def needed_for(self, names: Collection[str]) -> list[str]:
        """Return the parameters with a prior that `names` are computed from, and those correlated with them."""
        needed = sources(self.config.rules, names)
        needed = needed.union(*(c.names for c in self.config.correlations if needed & set(c.names)))
        return [name for name in self.free if name in needed]

    def influential(self, observables: Sequence[Observable]) -> list[str]:
        """Return the parameters with a prior that move any of `observables`."""
        if not observables or not self.free:
            return []
        if (key := tuple(observables)) not in self._influential:
            read = self.read_by(observables, self.derivation(self.free).names)
            self._influential[key] = self.needed_for(read + self.config.definitions.inputs(observables))
        return list(self._influential[key])

    def read_by(self, observables: Sequence[Observable], names: Sequence[str]) -> list[str]:
        """Return those of the parameters `names` that the theory's formulas of `observables` read, if all vary."""
        return replace(self._predictor(observables, None), values=self.central).influential(names)

    def influential_on(self, measurements: Sequence[Measurement]) -> list[str]:
        """Return the parameters with a prior that move the predictions of `measurements` or normalise them."""
        normalisations = [name for measurement in measurements for name in measurement.normalisations]
        return self.needed_for([*self.influential(observables_of(measurements)), *normalisations])

    def needed_beside_measurements(self) -> set[str]:
        """Return the parameters with a prior on which the user's likelihood or the look-alike prior depends."""
        likelihood, reference = self.config.likelihood, self.config.reference
        names = [*(likelihood.columns if likelihood else ()), *(reference.names if reference else ())]
        return {*self.influential(self.config.likelihood_observables), *self.needed_for(names)}

    def prior_factor(self, names: Sequence[str]) -> Callable[[Array], Array] | None:
        """Return the log of what the theory's models multiply the prior of `names` by, as a function, or None."""
        bound = self._bound(names)
        return bound and partial(bound.normalised, self.log_mean_of_bound(names))

    def log_mean_of_bound(self, names: Sequence[str]) -> float:
        """Return the log of the mean that `prior_factor` has been divided by, which is 0 without a bound."""
        bound = self._bound(names)
        return self._bounded_prior(bound, names).log_normalisation if bound else 0.0

    def rounded_factor(self, names: Sequence[str]) -> Callable[[Array], Array] | None:
        """Return a stand-in for `prior_factor`, up to a constant, with which Laplace's approximation works."""
        bound = self._bound(names)
        return bound and partial(bound.rounded, self._bounded_prior(bound, names).tilts)

    def bounded_among(self, names: Sequence[str]) -> tuple[str, ...]:
        """Return those of the parameters `names` whose prior a bound changes."""
        bound = self._bound(names)
        involved = self.needed_for(set[str]().union(*bound.factor.models.values())) if bound else []
        return tuple(name for name in involved if name in names)

    def _bound(self, names: Sequence[str]) -> Bound | None:
        if not self.config.theory:
            return None
        derivation = self.derivation(names, self.config.theory.defaults)
        factor = prior_factor(self.config.theory, self.central, derivation.names)
        return Bound(derivation, factor) if factor else None

    def _bounded_prior(self, bound: Bound, names: Sequence[str]) -> BoundedPrior:
        own = self.bounded_among(names)
        if own not in self._bounded_priors:
            self._bounded_priors[own] = BoundedPrior(self.prior_of(own), self._bound(own) or bound)
        return self._bounded_priors[own]

    def derivation(self, columns: Sequence[str], wanted: Collection[str] | None = None) -> Derivation:
        """Return the map that appends to `columns` the parameters derived from them, or only those `wanted`."""
        return Derivation.of(self.config.rules, columns, self.central, wanted)

    def values_at(self, point: Mapping[str, float]) -> dict[str, float]:
        """Return the value of every parameter, when some have those of this point."""
        derivation = self.derivation(list(point))
        values = derivation(np.array([list(point.values())], dtype=float))[0]
        return self.central | dict(zip(derivation.names, values.tolist(), strict=True))

    def predictions(self, observables: Sequence[Observable], columns: Sequence[str], points: Array) -> Array:
        """Return the values (n, observables) at `points` (n, columns)."""
        return self.predictor(observables, columns, self.ranges_covering(columns, points)).in_chunks(points).T

    def normalised_predictor(
        self,
        measurements: Sequence[Measurement],
        columns: Sequence[str],
        ranges: Mapping[str, Range] | None = None,
    ) -> Predictions:
        """Return a predictor with a row for each number of `measurements`, times its normalisations."""
        plain = self.predictor(observables_of(measurements), columns, ranges)
        errors = [
            RelativeError(name, row, size)
            for measurement, rows in zip(measurements, rows_of(measurements), strict=True)
            for name, sizes in measurement.normalisations.items()
            for row, size in zip(rows, sizes.tolist(), strict=True)
            if size
        ]
        return replace(plain, predictor=plain.predictor.with_errors(errors))

    def predictor(
        self,
        observables: Sequence[Observable],
        columns: Sequence[str],
        ranges: Mapping[str, Range] | None = None,
    ) -> Predictions:
        """Return the predictor of `observables` from `columns`. `ranges` of m_b and m_c replace their priors'."""
        assert self.config.theory_set
        key = tuple(observables), tuple(columns)
        if not ranges and key in self._compiled:
            return self._compiled[key]
        rules = self.config.definitions.behind(observables, columns)
        read = {name for rule in rules for name in rule.inputs}
        derivation = self.derivation(columns, [*self.config.theory_set.parameters, *read])
        tables = replace(self._predictor(observables, ranges), values=self.central, columns=derivation.names)
        own = None
        if rows := {k: str(o) for k, o in enumerate(observables) if isinstance(o, OwnObservable)}:
            for rule in (rule for rule in rules if isinstance(rule, FlavioTables)):
                rule.check_columns(derivation.names)
            places = {n: k for k, n in enumerate(derivation.names) if n in read or n in rows.values()}
            constants = {name: self.central[name] for name in read - places.keys() if name in self.central}
            own = OwnRows(rules, rows, list(map(str, shipped_parts(observables))), places, constants)
        predictions = Predictions(tables, derivation, own)
        if not ranges:
            self._compiled = dict([*self._compiled.items(), (key, predictions)][-KEPT_PREDICTORS:])
        return predictions

    def _predictor(self, observables: Sequence[Observable], ranges: Mapping[str, Range] | None) -> Predictor:
        theory, key = self.config.theory, (*observables, *shipped_parts(observables))
        assert theory
        with at(self.config.place("parameters")):
            if ranges:
                return build_predictor(theory, key, self.central, ranges)
            if key not in self.predictors:
                self.predictors[key] = build_predictor(theory, key, self.central, self._mass_ranges)
        return self.predictors[key]

    @cached_property
    def _mass_ranges(self) -> dict[str, Range]:
        ranges = {}
        for name, limits in MASS_LIMITS.items():
            parameter = self.config.parameters[name]
            if parameter.prior:
                ranges[name] = parameter.prior.low, parameter.prior.high
            elif self.needed_for([name]):
                # An expression has no range of its own.
                draws = self.prior_of(self.free).sample(100_000, np.random.default_rng(0))
                values = self.derivation(self.free, [name])(draws)[:, -1]
                margin = np.ptp(values) / 2
                ranges[name] = max(limits[0], values.min() - margin), min(limits[1], values.max() + margin)
            else:
                ranges[name] = parameter.central, parameter.central
        return ranges

    def ranges_covering(self, columns: Sequence[str], points: Array) -> dict[str, Range] | None:
        """Return wider ranges of m_b and m_c if `points` (n, columns) need them, or else None."""
        if self.config.theory is None or len(points) == 0:
            return None
        ranges = dict(self._mass_ranges)
        derivation = self.derivation(columns, ranges)
        for name, column in zip(derivation.names, derivation(points).T, strict=True):
            if name in ranges:
                ranges[name] = min(ranges[name][0], column.min()), max(ranges[name][1], column.max())
        return None if ranges == self._mass_ranges else ranges


def true_point(model: ForwardModel, asimov: Mapping[str, float]) -> dict[str, float]:
    """Return the theory's parameters that an Asimov point names, or moves through an expression or a map.

    An observable that the config defines has its value there, if the theory's parameters do not give that.
    """
    config, forecasts = model.config, [m for m in model.config.measurements if m.entry.asimov == asimov]
    defined = [name for rule in config.definitions.rules for name in rule.outputs]
    stated = {name: value for key, value in asimov.items() if (name := find_name(key, defined))}
    rows = PointReader([], config)({key: x for key, x in asimov.items() if not find_name(key, defined)})
    named = dict(zip(rows.columns, rows.values[0].tolist(), strict=True))
    assert config.theory_set
    known, standard = config.theory_set.parameters, config.standard_model
    # A nuisance parameter that a model's map reads does not by itself bring that model in.
    of_model = model.derivation([name for name in named if name in standard or name not in known]).derived
    followers = model.derivation(list(named)).derived
    moved = [name for name in followers if name in known and (name in of_model or name not in standard)]
    every, beyond = config.rules + config.definitions.rules, named.keys() - known.keys()
    beyond -= {name for name in beyond if name not in config.parameters or config.parameters[name].nuisance}
    observables = [
        o
        for o in with_parts(observables_of(forecasts))
        if str(o) not in stated and beyond & sources(every, [str(o)])
    ]
    shifted = [
        name for name, x in named.items() if name in config.coefficient_names and x != standard.get(name, 0)
    ]
    for o in (o for o in observables_of(forecasts) if o not in observables and str(o) not in stated):
        if shared := config.definitions.of_model & sources(config.rules, shifted) & sources(every, [str(o)]):
            raise InputError(
                f"{o} depends on {min(shared)}, as {listed(shifted)} does; give the point in that"
            )

    def inputs(point: Mapping[str, float]) -> list[str]:
        rules = [rule for rule in every if not point.keys() >= set(rule.outputs)]
        found = sources(rules, [*moved, *map(str, observables)])
        return sorted(found.intersection(config.parameters) - {*point, *followers})

    zeros = standard | {name: 0.0 for rule in config.shift_maps for name in rule.names}
    point = named | {name: zeros[name] for name in inputs(named) if name in zeros}
    own = {name: config.parameters[name] for name in inputs(point) if name not in known}
    if unnamed := [name for name, parameter in own.items() if parameter.prior and not parameter.nuisance]:
        subject = "predictions" if observables else "coefficients"
        raise InputError(f"the {subject} depend on {listed(unnamed)} too, so give that a value as well")
    values = model.values_at(point)
    if observables:
        whole = {n: sm for n, sm in standard.items() if n not in moved and values[n] != sm} | point | stated
        found = model.predictions(observables, list(whole), np.array([list(whole.values())]))[0]
        stated |= zip(map(str, observables), found.tolist(), strict=True)
    # The SM's model has the nuisance parameters that its observables read.
    kept = {*known, *sources(config.rules, config.definitions.in_standard_model().inputs())} - beyond
    return {n: values[n] for n in (*named, *moved) if n in kept or n not in config.parameters} | stated


def asimov_values(
    model: ForwardModel, measurements: Sequence[Measurement], point: Mapping[str, float]
) -> Array:
    """Return each number of `measurements` at `point`. Coefficients that it neither names nor moves are the SM's."""
    truth, standard = true_point(model, point), model.in_standard_model
    columns, values = list(truth), np.array([list(truth.values())])
    ranges = standard.ranges_covering(columns, values)
    return standard.normalised_predictor(measurements, columns, ranges)(values)[:, 0]


DRAWS = 20_000
"""With matched moments, only what is not linear has noise. The covariance is part of the model: the seed is fixed."""


@dataclass(frozen=True)
class FixedErrors:
    """These are the theory errors that replace nuisance parameters, with a row for each measured number."""

    covariance: Array
    """Of the predictions times their normalisations."""
    theory_errors: Array
    """Of the predictions alone."""


def fixed_errors(
    model: ForwardModel,
    measurements: Sequence[Measurement],
    sampled: Collection[str],
    scales: Mapping[str, float] | None = None,
) -> FixedErrors:
    """Return the errors of `measurements` at the central coefficients of `model`, from all that is not `sampled`.

    The `scales` widen some priors.
    """
    names, source = [name for name in model.influential_on(measurements) if name not in sampled], model
    if scales:
        wider = {
            n: replace(p, prior=p.entry.widened(scales[n]).prior())
            for n, p in model.config.parameters.items()
            if n in scales and p.prior
        }
        source = ForwardModel(replace(model.config, parameters=model.config.parameters | wider))
    draws = source.draw_missing(names, DRAWS, np.random.default_rng(0), matched=True)
    ranges = model.ranges_covering(names, draws)
    values = model.normalised_predictor(measurements, names, ranges).in_chunks(draws)
    plain = model.predictions(observables_of(measurements), names, draws[: DRAWS // 2])
    return FixedErrors(np.atleast_2d(np.cov(values)), plain.std(axis=0))


def joint_gaussian(measurements: Sequence[Measurement], theory: Array) -> MultivariateGaussian:
    """Return one Gaussian for all `measurements`, with the covariance `theory` added to theirs."""
    parts = [measurement.conditional.gaussian() for measurement in measurements]
    experiments = scipy.linalg.block_diag(*(part.covariance for part in parts))
    return MultivariateGaussian(np.concatenate([part.values for part in parts]), experiments + theory)
