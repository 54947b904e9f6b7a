"""The fits of a scan, in memory: each against the Standard Model, with its profile likelihoods."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import combinations
from math import hypot
from typing import Any, cast

import numpy as np

from bfit.arrays import Array, slices
from bfit.config.checked import Config
from bfit.config.derived import Derivation, Rule, sources
from bfit.config.figures import OF_A_SCAN
from bfit.config.fingerprint import digest
from bfit.config.scan import Case, Label
from bfit.config.sections import ProfileSection
from bfit.errors import InputError, QualityError, at, error_at, find_name
from bfit.inference.analysis import Analysis, fixing, without_idle
from bfit.inference.descriptions import (
    fit_warnings,
    periods,
    prior_ends,
    range_warnings,
    sample_warnings,
    with_prior_ends,
)
from bfit.inference.fit import Fit
from bfit.inference.frequentist import Planes, profile_fit
from bfit.inference.goodness import directions as rank
from bfit.inference.influence import influence_on
from bfit.inference.marks import marks_of, plane_columns, plane_keys
from bfit.inference.maximum import Maximum, ModeMaximum
from bfit.inference.model import ForwardModel, Predictors, asimov_values, true_point
from bfit.inference.series import bands_and_derived, chosen_series
from bfit.inference.standard import against_standard, fitted_responses, is_nested, objective
from bfit.inference.summaries import MAX_SHOWN, Evidence, RowFit, ScanRow, row_efficiency
from bfit.inference.unmeasured import unmeasured_warnings
from bfit.measurements.measurement import Measurement, recentred
from bfit.physics.eft.shift_map import ShiftMap
from bfit.physics.theory import MASS_LIMITS
from bfit.runtime.workers import Workers
from bfit.sampling.context import Seed
from bfit.stats.marginals import MarginalDensity, describe, estimate_density

SAME_DATA = 0.005
"""In standard deviations of a measurement. No pull moves visibly by this."""
KEPT_DRAWS = 8
PRIOR_DRAWS = 1_000_000
"""The most that describe a row in which nothing is sampled."""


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
    planes: Planes = field(default_factory=dict)


@lru_cache(8)
def _tables(key: str) -> Predictors:
    """The predictors of one theory, which the fits in this process share."""
    return {}


def shared_tables(config: Config) -> Predictors:
    """Return the predictors that a config may share with the other fits in this process."""
    assert config.theory
    masses = [config.parameters[name] for name in MASS_LIMITS]
    key = digest([config.theory.identity, dict(config.theory.inputs), [p.entry.resolved() for p in masses]])
    return {} if any(set(rule.outputs) & set(MASS_LIMITS) for rule in config.rules) else _tables(key)


def analysis_of(config: Config) -> tuple[Analysis, ForwardModel, list[str]]:
    """Return a row's analysis, its model, and the idle parameters, on which its data do not depend.

    Those are fixed in the analysis, and free in the model.
    """
    model = ForwardModel(config, tables := shared_tables(config))
    own, idle = without_idle(config, model)
    return Analysis(own, tables), model, idle


def standalone(config: Config, idle: Collection[str], shown: Collection[str]) -> Config:
    """Return a row's config as a whole fit of its own, which gives the same sample.

    The `idle` parameters are fixed, and `marginals` and `boxes` keep only what is among the parameters `shown`.
    """
    config, marginals = fixing(config, idle), config.sections.marginals
    assert config.theory_set

    def kept(names: Iterable[str]) -> list[str]:
        return [name for name in names if find_name(name, [*shown, "all"])]

    names = {"parameters": kept(marginals.parameters or ()) or None, "panels": kept(marginals.panels)}
    boxes = {name: box for name, box in config.sections.boxes.items() if box and kept(box) == list(box)}
    changes: dict[str, Any] = {"scan": None, "marginals": marginals.model_copy(update=names), "boxes": boxes}
    tables = config.sections.tables
    columns = tables.columns and [key for key in tables.columns if key not in OF_A_SCAN]
    asked = {"parameters": kept(tables.parameters), "columns": columns or None}
    changes |= {"figures": {}, "tables": tables.model_copy(update=asked)}
    if profile := config.sections.profile:
        sampled = [name for name, p in config.parameters.items() if p.prior]
        planes = [pair for pair in profile.planes if all(find_name(n, sampled) and kept([n]) for n in pair)]
        own = profile.parameters and [name for name in kept(profile.parameters) if find_name(name, sampled)]
        changes["profile"] = profile.model_copy(update={"parameters": own, "planes": planes})
    # A name that only a subset's dropped likelihood read would be refused as misspelt.
    read = {*config.theory_set.parameters, *shown}.union(*(function.columns for function in config.functions))
    read = read.union(*(rule.inputs + rule.outputs for rule in config.rules))
    read.update(config.definitions.inputs(), config.definitions.in_standard_model().inputs())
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
    model = ForwardModel(config, shared_tables(config))
    return recentred(config.measurements, partial(asimov_values, model))


def same_data(first: list[Measurement], second: list[Measurement]) -> bool:
    """Return whether two forecasts agree. The SMEFT's linear map depends a little on a scenario's ranges."""
    pairs = ((a.density.gaussian(), b.density.gaussian()) for a, b in zip(first, second, strict=True))
    return all((np.abs(a.values - b.values) < SAME_DATA * a.sigma).all() for a, b in pairs)


def fit_row(
    config: Config, standard: Config | None, profiles: bool, workers: Workers, is_subset: bool
) -> RowOutcome:
    """Fit one row of a scan, perhaps with the `profiles` of its parameters. `workers` must have been entered.

    A config with a likelihood of the user's comes with that of its `standard` model, which it does not imply.
    """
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
        efficiency, warnings = row_efficiency(vars(result)), sample_warnings(ess, config.sections)
    else:
        # Nothing is left to integrate over.
        log_evidence, log_evidence_error, ess = float(analysis.log_likelihood(np.empty(0))), 0.0, 0.0
        if log_evidence == -np.inf:
            return _failed("the likelihood is zero there, so it is excluded outright", idle, shown)
        maxima = [ModeMaximum(0, Maximum(np.empty(0), log_evidence, True), np.empty((0, 0)))]
        efficiency, warnings = 1.0, []
        size = min(config.sections.pmc.ess, PRIOR_DRAWS)
        samples, weights = np.empty((size, 0)), np.full(size, 1 / size)

    # A subset leaves data out on purpose.
    warnings += [] if is_subset else unmeasured_warnings(analysis, samples, weights)
    # The posterior of a parameter that the data do not see is its prior.
    if not weights.all():
        samples, weights = samples[weights > 0], weights[weights > 0]
    drawn = model.draw_missing(idle, len(samples), seed.child("idle").generator()) if idle else samples[:, :0]
    derivation = model.derivation(analysis.names + idle)
    fitted = [name for name in model.free if name in idle or name in analysis.of_interest]
    columns = _columns(derivation, samples, drawn, [*fitted, *derivation.derived])
    phases = periods(analysis)
    described = {
        name: describe(column, weights, None, phases.get(name), efficiency)
        for name, column in columns.items()
    }
    open_ended = {*idle, *model.derivation(idle).derived}
    evidence = Evidence(log_evidence=log_evidence, log_evidence_error=log_evidence_error)
    entry = fit.goodness.at(maxima[0], evidence)
    values = analysis.values_at(entry["point"])
    sampled = dict(zip(analysis.names, samples.T, strict=True))
    ends, best = prior_ends(analysis, sampled, weights, efficiency), maxima[0]
    directions = rank(fitted_responses(analysis, best.maximum.point, best.widths))
    in_sm = ForwardModel(standard, shared_tables(standard)) if standard else analysis.in_standard_model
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
        "directions": directions,
        "nested": directions > 0 and is_nested(analysis, best, in_sm),
        "best_fit": {name: None if name in open_ended else values[name] for name in columns},
        "parameters": with_prior_ends(
            {name: own for name, (own, _) in described.items()}, ends, config.logarithmic
        ),
        "warnings": warnings + fit_warnings(entry) + range_warnings(analysis, ends),
        "marks": marks_of(model, columns),
    }
    if series := [chosen_series(analysis, name) for name, own in config.figures.items() if own.data]:
        bands, derived = bands_and_derived(analysis, fit.goodness.standard.draws, samples, weights)
        summary["data"] = [
            row for row in (*entry["observables"], *derived) if row["name"].partition("[")[0] in series
        ]
        summary["bands"] = {row["name"]: bands[row["name"]] for row in summary["data"]}
    singles = {name: density for name, (_, density) in described.items()}
    planes = Planes()
    if profiles and not config.sections.budget:
        summary["profiles"] = {}
    if done and "profiles" in summary:
        best_fits, sections = fit.best_fits(maxima, done.rows), standalone(config, idle, shown).sections
        try:
            found, planes = profile_fit(best_fits, sections.profile or ProfileSection(), fit.context, False)
            summary["profiles"], summary["profile_sigma"] = found["parameters"], found["sigma"]
            summary["warnings"] += found["warnings"] if sections.profile and not is_subset else []
            summary.update({"toys": found["toys"]} if "toys" in found else {})
        except InputError as error:
            if sections.profile:
                raise
            summary["warnings"].append(f"there are no profiles, which leave the bulk of the priors: {error}")
        if sections.influence:
            summary["influence"] = influence_on(best_fits, sections.influence, fit.context)
    pairs = dict[tuple[str, str], MarginalDensity | None]()
    for names in (
        own
        for own in [*combinations(fitted[:MAX_SHOWN], 2), *further_pairs(config)]
        if set(own) <= columns.keys()
    ):
        for logarithmic in ((), config.logarithmic):
            keys = plane_keys([name for name in names if name not in idle], logarithmic)
            own = plane_columns(keys, columns.__getitem__)
            singles |= {
                key: estimate_density([own[key]], weights, None, efficiency)
                for key in keys
                if key not in singles
            }
            if len(keys) == 2 and (pair := (next(iter(keys)), next(reversed(keys)))) not in pairs:
                pairs[pair] = estimate_density(list(own.values()), weights, None, efficiency)
    return RowOutcome(summary, idle, shown, singles, pairs, samples[:KEPT_DRAWS].copy(), planes)


def further_pairs(config: Config) -> list[tuple[str, str]]:
    """Return the planes whose densities a row's figures need, beyond those of its first parameters."""
    planes = (
        entry.plane for entry in config.figures.values() if entry.plane and entry.regions == "posterior"
    )
    return sorted(
        {(min(plane), max(plane)) for plane in planes if not set(plane) <= set(config.fitted[:MAX_SHOWN])}
    )


def _columns(derivation: Derivation, samples: Array, idle: Array, names: list[str]) -> dict[str, Array]:
    if not names:
        return {}
    places = [derivation.names.index(name) for name in names]
    parts = [derivation(np.hstack([samples[k], idle[k]]))[:, places] for k in slices(len(samples), 5000)]
    return dict(zip(names, np.vstack(parts).T.copy(), strict=True))


def _failed(problem: str, idle: list[str], shown: list[str]) -> RowOutcome:
    summary: dict[str, Any] = dict.fromkeys(RowFit.__required_keys__)
    summary.update(problems=[problem], warnings=[], fitted=[], unconstrained=[], best_fit={}, parameters={})
    return RowOutcome(cast(RowFit, summary), idle, shown)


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
    row.pop("nested", None)
    if standard["problems"] and not fit["problems"]:
        row["problems"] = ["the fit of the SM failed its checks, so there is nothing to compare with"]
    if not row["problems"]:
        own, sm = (np.array([f["log_evidence"], f["log_evidence_error"]], float) for f in (fit, standard))
        gain, dof = standard["objective"] - fit["objective"], fit["directions"] - standard["directions"]
        row["log_bayes_factor"], pull = float(own[0] - sm[0]), against_standard(gain, dof, fit["nested"])
        row["delta_chi2"], row["pull_dof"], row["pull_sigma"] = gain, dof, pull["pull_sigma"]
        row["log_bayes_factor_error"] = 0.0 if fit is standard else hypot(own[1], sm[1])
    return row
