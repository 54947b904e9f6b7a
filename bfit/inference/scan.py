"""The fits of a scan, in memory: each against the Standard Model, with its profile likelihoods."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import combinations
from math import hypot
from typing import Any, cast

import numpy as np

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.config.derived import Derivation, Rule, sources
from bfit.config.fingerprint import digest
from bfit.config.parameters import Parameter
from bfit.config.scan import Case, Label
from bfit.errors import QualityError, at, error_at, find_name
from bfit.inference import goodness
from bfit.inference.analysis import Analysis
from bfit.inference.descriptions import edge_warnings, fit_warnings, periods
from bfit.inference.fit import Fit
from bfit.inference.goodness import ModeMaximum
from bfit.inference.model import ForwardModel, Predictors, asimov_values, true_point
from bfit.inference.summaries import MAX_SHOWN, Evidence, Profile, RowFit, ScanRow
from bfit.measurements.measurement import Measurement, recentred
from bfit.physics.eft.shift_map import ShiftMap
from bfit.physics.theory import MASS_LIMITS
from bfit.runtime.workers import Workers
from bfit.sampling.context import Seed
from bfit.sampling.optimise import Maximum, maximise
from bfit.stats.distributions import significance
from bfit.stats.marginals import MarginalDensity, describe, estimate_density

POINTS_PER_INTERVAL, MAX_INTERVALS = 11, 4
MARGIN = 0.3
"""Beyond each end of the 95 % set, as a share of its length."""
REACH = 5.0
"""A mode is followed for this many of its standard deviations."""
SAME_DATA = 0.005
"""In standard deviations of a measurement. No pull moves visibly by this."""
KEPT_DRAWS = 8
PRIOR_DRAWS = 1_000_000
"""The most that describe a row in which nothing is sampled."""


def objective(analysis: Analysis, point: Array) -> float:
    """Return what Δχ² compares at a point: χ² of the data and of all nuisances, with −2 ln L of the user's own."""
    chi2 = float(analysis.measured_likelihood.chi2(analysis.normalised(point[None])[:, 0]))
    chi2 += goodness.nuisance_chi2(analysis, point, analysis.names)
    if analysis.config.likelihood:
        chi2 -= 2 * float(analysis.own_likelihood(analysis.names)(point[None])[0])
    return chi2


def profile(
    analysis: Analysis, maxima: list[ModeMaximum], name: str, density: MarginalDensity, seed: Seed
) -> Profile:
    """Return a parameter's profile over and around the 95 % set of its density, from the modes' maxima.

    A point whose search did not converge is left out.
    """
    column, target = analysis.names.index(name), goodness.best_fit_target(analysis.target)
    centres = np.array([mode.maximum.point[column] for mode in maxima])
    widths = np.array([mode.widths[column] for mode in maxima])
    intervals = sorted(density.sets["95"], key=np.ptp)[-MAX_INTERVALS:]
    spans = [
        np.clip(ends + MARGIN * np.ptp(ends) * np.array([-1, 1]), *analysis.prior.interior[column])
        for ends in intervals
    ]
    found = {float(centres[0]): objective(analysis, maxima[0].maximum.point)}
    lows, highs = np.transpose(spans)
    for value in np.linspace(lows, highs, POINTS_PER_INTERVAL).ravel().tolist():
        # Two values close together would make the curve through them swing.
        if np.abs(np.array(list(found)) - value).min() < 0.02 * min(map(np.ptp, spans)):
            continue
        distances = np.abs(centres - value) / widths
        refits = [
            maximise(target, maxima[k].maximum.point, maxima[k].covariance, {column: value}, seed)
            for k in np.flatnonzero(distances <= max(REACH, distances.min()))
        ]
        if (best := max(refits, key=lambda maximum: maximum.value)).converged and best.value > -np.inf:
            found[value] = objective(analysis, best.point)
    values, least = sorted(found), min(found.values())
    return {"values": values, "delta_chi2": [found[value] - least for value in values]}


@dataclass(frozen=True)
class RowOutcome:
    """What is kept of a row's fit: its summary, its densities, and what `standalone` needs."""

    summary: RowFit
    idle: list[str]
    shown: list[str]
    singles: dict[str, MarginalDensity | None] = field(default_factory=dict)
    pairs: dict[tuple[str, str], MarginalDensity | None] = field(default_factory=dict)
    draws: Array | None = None
    """A few, for the witness of the user's functions."""


@lru_cache(8)
def _tables(key: str) -> Predictors:
    """The predictors of one theory, which the fits in this process share."""
    return {}


def _shared_tables(config: Config) -> Predictors:
    assert config.theory
    masses = [config.parameters[name] for name in MASS_LIMITS]
    key = digest([config.theory.identity, dict(config.theory.inputs), [p.entry.resolved() for p in masses]])
    return {} if any(set(rule.outputs) & set(MASS_LIMITS) for rule in config.rules) else _tables(key)


def _fixing(config: Config, names: Collection[str]) -> Config:
    fixed = {
        name: replace(Parameter.fixed(p.central), place=p.place)
        for name, p in config.parameters.items()
        if name in names
    }
    correlations = [own for own in config.correlations if fixed.keys().isdisjoint(own.names)]
    return replace(config, parameters=config.parameters | fixed, correlations=correlations)


def analysis_of(config: Config) -> tuple[Analysis, ForwardModel, list[str]]:
    """Return a row's analysis, its model, and the idle parameters, on which its data do not depend.

    Those are fixed in the analysis, and free in the model.
    """
    model = ForwardModel(config, tables := _shared_tables(config))
    needed = {*model.influential_on(config.measurements), *model.needed_beside_measurements()}
    idle = [name for name in model.free if name not in needed and not config.parameters[name].nuisance]
    return Analysis(_fixing(config, idle), tables), model, idle


def standalone(config: Config, idle: Collection[str], shown: Collection[str]) -> Config:
    """Return a row's config as a whole fit of its own, which gives the same sample.

    The `idle` parameters are fixed, and `marginals` and `boxes` keep only what is among the parameters `shown`.
    """
    config, marginals = _fixing(config, idle), config.sections.marginals
    assert config.theory_set

    def kept(names: Iterable[str]) -> list[str]:
        return [name for name in names if find_name(name, [*shown, "all"])]

    names = {"parameters": kept(marginals.parameters or ()) or None, "panels": kept(marginals.panels)}
    boxes = {name: box for name, box in config.sections.boxes.items() if box and kept(box) == list(box)}
    changes = {"scan": None, "marginals": marginals.model_copy(update=names), "boxes": boxes}
    # A name that only a subset's dropped likelihood read would be refused as misspelt.
    read = {*config.theory_set.parameters, *shown}.union(*(function.columns for function in config.functions))
    read = read.union(*(rule.inputs + rule.outputs for rule in config.rules))
    parameters = {name: p for name, p in config.parameters.items() if name in read}
    return replace(config, sections=config.sections.model_copy(update=changes), parameters=parameters)


def with_explicit_forecast(case: Case) -> tuple[Case, list[Measurement]]:
    """Return a case whose configs name their Asimov points in the theory's own parameters, and the Asimov data.

    All scenarios get the same data, so their ties between coefficients do not move the point.
    """
    config, standard = case.config, case.standard
    if all(measurement.entry.asimov is None for measurement in config.measurements):
        return case, []
    assert config.theory
    sm, inputs, tied = config.standard_model, config.theory.inputs, ForwardModel(config)
    # A scenario may centre a nuisance parameter elsewhere than the SM's row does.
    moved = {
        name: p.central
        for name, p in config.in_standard_model().parameters.items()
        if name in standard.parameters
        and name not in inputs
        and p.central != standard.parameters[name].central
    }
    own, plain = list(config.measurements), list(config.measurements)
    for k, measurement in enumerate(config.measurements):
        if (point := measurement.entry.asimov) is not None:
            with at(f"{measurement.included_at or measurement.place}, asimov"):
                truth = true_point(_untied(config, point), point)
            held = {name: sm[name] for name in tied.derivation(list(truth)).derived if name in sm}
            own[k] = measurement.with_entry(asimov=held | truth)
            plain[k] = measurement.with_entry(asimov=moved | truth)
    case = Case(case.label, replace(config, measurements=own), replace(standard, measurements=plain))
    data = _asimov_data(case.config)
    if not same_data(data, _asimov_data(case.standard)):
        cause = (
            f"'{case.label.scenario}' changes the Asimov data; set the theory's inputs outside the scenarios"
        )
        raise error_at(config.place("measurements"), cause)
    return case, data


def _untied(config: Config, point: Collection[str]) -> ForwardModel:
    """The model without the expressions and functions that follow a coefficient which the point names."""
    named = {find_name(key, config.parameters) for key in point} & config.coefficient_names

    def is_kept(rule: Rule) -> bool:
        return isinstance(rule, ShiftMap) or named.isdisjoint(sources(config.rules, rule.inputs))

    return ForwardModel(replace(config, rules=list(filter(is_kept, config.rules))))


def _asimov_data(config: Config) -> list[Measurement]:
    model = ForwardModel(config, _shared_tables(config))
    return recentred(config.measurements, partial(asimov_values, model))


def same_data(first: list[Measurement], second: list[Measurement]) -> bool:
    """Return whether two forecasts agree. The SMEFT's linear map depends a little on a scenario's ranges."""
    pairs = ((a.density.gaussian(), b.density.gaussian()) for a, b in zip(first, second, strict=True))
    return all((np.abs(a.values - b.values) < SAME_DATA * a.sigma).all() for a, b in pairs)


def fit_row(config: Config, profiles: bool, workers: Workers) -> RowOutcome:
    """Fit one row of a scan, perhaps with the `profiles` of its parameters. `workers` must have been entered."""
    analysis, model, idle = analysis_of(config)
    fit, seed = Fit(analysis, workers), Seed(config.sections.seed)
    shown = analysis.names + analysis.derived_names
    try:
        done = fit.run() if analysis.names else None
    except QualityError as error:
        return _failed(str(error), idle, shown)
    if done:
        maxima = sorted(done.maxima, key=lambda found: -found.maximum.value)
        samples, weights, result = done.rows.samples, done.rows.weights, done.importance
        log_evidence, log_evidence_error, ess = result.log_evidence, result.log_evidence_error, result.ess
    else:
        # Nothing is left to integrate over.
        log_evidence, log_evidence_error, ess = float(analysis.log_likelihood(np.empty(0))), 0.0, 0.0
        if log_evidence == -np.inf:
            return _failed("the likelihood is zero there, so it is excluded outright", idle, shown)
        maxima = [ModeMaximum(0, Maximum(np.empty(0), log_evidence, True, 1), np.empty((0, 0)))]
        size = min(config.sections.pmc.ess, PRIOR_DRAWS)
        samples, weights = np.empty((size, 0)), np.full(size, 1 / size)

    # The posterior of a parameter that the data do not see is its prior.
    samples, weights = samples[weights > 0], weights[weights > 0]
    drawn = model.draw_missing(idle, len(samples), seed.child("idle").generator()) if idle else samples[:, :0]
    derivation = model.derivation(analysis.names + idle)
    fitted = [name for name in model.free if name in idle or name in analysis.of_interest]
    columns = _columns(derivation, np.hstack([samples, drawn]), [*fitted, *derivation.derived])
    phases = periods(analysis)
    described = {name: describe(column, weights, None, phases.get(name)) for name, column in columns.items()}
    open_ended = {*idle, *model.derivation(idle).derived}
    evidence = Evidence(log_evidence=log_evidence, log_evidence_error=log_evidence_error)
    entry = fit.goodness.at(maxima[0], evidence)
    values = analysis.values_at(entry["point"])
    sampled = dict(zip(analysis.names, samples.T, strict=True))
    summary: RowFit = {
        "problems": [],
        "log_evidence": log_evidence,
        "log_evidence_error": log_evidence_error,
        "ess": ess,
        "chi2": entry["chi2"],
        "objective": objective(analysis, maxima[0].maximum.point),
        "dof": entry["dof"],
        "p_value": entry["p_value"],
        "numbers": len(entry["observables"]),
        "fitted": fitted,
        "unconstrained": idle,
        "directions": _directions(analysis, maxima[0]),
        "best_fit": {name: None if name in open_ended else values[name] for name in columns},
        "parameters": {name: description for name, (description, _) in described.items()},
        "warnings": fit_warnings(entry) + edge_warnings(analysis, sampled, weights),
    }
    singles = {name: density for name, (_, density) in described.items()}
    seen = [name for name in fitted[:MAX_SHOWN] if name not in idle]
    if profiles and not config.sections.budget:
        summary["profiles"] = {
            name: profile(analysis, maxima, name, density, seed.child("profile"))
            for name in seen
            if (density := singles[name])
        }
    pairs = {(x, y): estimate_density([columns[x], columns[y]], weights) for x, y in combinations(seen, 2)}
    return RowOutcome(summary, idle, shown, singles, pairs, samples[:KEPT_DRAWS].copy())


def _columns(derivation: Derivation, points: Array, names: list[str]) -> dict[str, Array]:
    if not names:
        return {}
    places = [derivation.names.index(name) for name in names]
    parts = [derivation(part)[:, places] for part in np.array_split(points, 1 + len(points) // 20_000)]
    return dict(zip(names, np.vstack(parts).T.copy(), strict=True))


def _failed(problem: str, idle: list[str], shown: list[str]) -> RowOutcome:
    summary: dict[str, Any] = dict.fromkeys(RowFit.__required_keys__)
    summary.update(problems=[problem], warnings=[], fitted=[], unconstrained=[], best_fit={}, parameters={})
    return RowOutcome(cast(RowFit, summary), idle, shown)


def _directions(analysis: Analysis, best: ModeMaximum) -> int:
    """The SM fixes every coefficient, so one that the config marks as a nuisance parameter counts too."""
    assert analysis.config.theory_set
    standard, known = analysis.config.standard_model, analysis.config.theory_set.parameters
    feeding = [name for name in analysis.needed_for(standard) if name in standard or name not in known]
    names = analysis.of_interest + feeding
    return goodness.directions(analysis, names, best.maximum.point, best.widths, own=True)


def row_of(label: Label, fit: RowFit, standard: RowFit) -> ScanRow:
    """Return a fit set against that of the SM. If either has failed its checks, there is no comparison."""
    row = ScanRow(
        scenario=label.scenario,
        subset=label.subset,
        variation=label.variation,
        delta_chi2=None,
        pull_sigma=None,
        pull_dof=None,
        log_bayes_factor=None,
        log_bayes_factor_error=None,
        **fit,
    )
    row.pop("directions", None)
    row.pop("objective", None)
    if standard["problems"] and not fit["problems"]:
        row["problems"] = ["the fit of the SM failed its checks, so there is nothing to compare with"]
    if not row["problems"]:
        own, sm = (np.array([f["log_evidence"], f["log_evidence_error"]], float) for f in (fit, standard))
        gain, dof = standard["objective"] - fit["objective"], fit["directions"] - standard["directions"]
        row["delta_chi2"], row["pull_dof"], row["log_bayes_factor"] = gain, dof, float(own[0] - sm[0])
        # Without a parameter of its own, as for a fixed point, a scenario's Δχ² has no χ² distribution.
        row["pull_sigma"] = significance(gain, dof) if dof > 0 or abs(gain) < 0.01 else None
        row["log_bayes_factor_error"] = 0.0 if fit is standard else hypot(own[1], sm[1])
    return row
