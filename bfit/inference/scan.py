"""The fits of a scan, in memory: each against the Standard Model, with its profile likelihoods."""

from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import combinations
from math import hypot
from typing import Any

import numpy as np

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.config.derived import Derivation
from bfit.config.parameters import Parameter
from bfit.config.scan import Label
from bfit.errors import QualityError
from bfit.inference import goodness
from bfit.inference.analysis import Analysis
from bfit.inference.checks import recheck_sample
from bfit.inference.descriptions import edge_warnings, fit_warnings, periods
from bfit.inference.model import ForwardModel
from bfit.measurements.measurement import Measurement
from bfit.physics.theory import MASS_LIMITS
from bfit.pipeline.gof import MIN_GRADIENTS, best_fit_entry
from bfit.pipeline.sampling import fit_settings, settings_for
from bfit.pipeline.stage import MAX_SHOWN, Summary
from bfit.runtime.workers import Workers
from bfit.sampling.context import Seed
from bfit.sampling.optimise import Maximum, maximise
from bfit.sampling.results import SamplerResult
from bfit.sampling.steps import fit
from bfit.stats.distributions import significance
from bfit.stats.marginals import MarginalDensity, describe, estimate_density
from bfit.storage.fingerprint import digest

POINTS_PER_INTERVAL, MAX_INTERVALS = 11, 4
MARGIN = 0.3
"""Beyond each end of the 95 % set, as a share of its length."""
REACH = 5.0
"""A mode is followed for this many of its standard deviations."""


@dataclass(frozen=True)
class Summit:
    maximum: Maximum
    covariance: Array


def chi_squared(analysis: Analysis, point: Array) -> float:
    """Of the measurements and the nuisance parameters, with −2 ln L of the user's own likelihood."""
    chi2 = goodness.chi_squared(analysis, point).chi2
    if analysis.config.likelihood:
        measured = analysis.measured_likelihood(analysis.normalised(point[None]))[0]
        chi2 -= 2 * float(analysis.log_likelihood(point) - measured)
    return chi2


def profile(
    analysis: Analysis, summits: list[Summit], name: str, density: MarginalDensity, seed: Seed
) -> Summary:
    """Over and around the 95 % set. A point whose search did not converge is left out."""
    column, target = analysis.names.index(name), goodness.best_fit_target(analysis.target)
    centres = np.array([summit.maximum.point[column] for summit in summits])
    widths = np.sqrt([summit.covariance[column, column] for summit in summits])
    intervals = sorted(density.sets["95"], key=np.ptp)[-MAX_INTERVALS:]
    spans = [
        np.clip(ends + MARGIN * np.ptp(ends) * np.array([-1, 1]), *analysis.prior.interior[column])
        for ends in intervals
    ]
    found = {float(centres[0]): chi_squared(analysis, summits[0].maximum.point)}
    lows, highs = np.transpose(spans)
    for value in np.linspace(lows, highs, POINTS_PER_INTERVAL).ravel().tolist():
        # Two values close together would make the curve through them swing.
        if np.abs(np.array(list(found)) - value).min() < 0.02 * min(map(np.ptp, spans)):
            continue
        distances = np.abs(centres - value) / widths
        maxima = [
            maximise(target, summits[k].maximum.point, summits[k].covariance, {column: value}, seed)
            for k in np.flatnonzero(distances <= max(REACH, distances.min()))
        ]
        if (best := max(maxima, key=lambda maximum: maximum.value)).converged and best.value > -np.inf:
            found[value] = chi_squared(analysis, best.point)
    values, least = sorted(found), min(found.values())
    return {"values": values, "delta_chi2": [found[value] - least for value in values]}


MAX_SUMMITS = 8


@dataclass(frozen=True)
class Task:
    config: Config
    profiles: bool = False
    truth: list[Measurement] | None = None
    """The measurements with their Asimov values, which a config without the model could not compute."""


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    singles: dict[str, MarginalDensity | None] = field(default_factory=dict)
    pairs: dict[tuple[str, str], MarginalDensity | None] = field(default_factory=dict)


@lru_cache(8)
def _tables(key: str) -> dict[Any, Any]:
    """The predictors of one theory, which the fits in this process share."""
    return {}


def analysis_of(task: Task) -> tuple[Analysis, ForwardModel]:
    """The parameters on which these data do not depend are fixed in the analysis, and free in the model."""
    config = task.config
    assert config.theory
    masses = [config.parameters[name] for name in MASS_LIMITS]
    key = digest([config.theory.identity, dict(config.theory.inputs), [p.entry.resolved() for p in masses]])
    tables = {} if any(set(rule.outputs) & set(MASS_LIMITS) for rule in config.rules) else _tables(key)
    model = ForwardModel(config, tables)
    needed = {*model.influential_on(config.measurements), *model.influential(config.likelihood_observables)}
    needed.update(model.needed_for(config.likelihood.columns if config.likelihood else ()))
    needed.update(config.reference.names if config.reference else ())
    idle = [name for name in model.free if name not in needed and not config.parameters[name].nuisance]
    parameters = config.parameters | {name: Parameter.fixed(model.central[name]) for name in idle}
    return Analysis(replace(config, parameters=parameters), task.truth, tables), model


def fit_one(task: Task, workers: Workers | None = None) -> Outcome:
    analysis, model = analysis_of(task)
    config, seed = analysis.config, Seed(task.config.sections.seed)
    idle = [name for name in model.free if not config.parameters[name].prior]
    found, summits = None, list[Summit]()
    if analysis.names:
        settings_for(analysis)
        try:
            found = fit(analysis.target, fit_settings(analysis), seed, workers)
        except QualityError as error:
            return Outcome({"problems": [str(error)]})
        if found.problems:
            return Outcome({"problems": [f"pmc failed its checks: {text}" for text in found.problems]})
        recheck_sample(analysis, vars(found.rows))
        summits = _summits(analysis, found, seed.child("gof"))
        best, result = summits[0].maximum, found.result
        evidence = result.log_evidence, result.log_evidence_error, result.ess
        samples, weights = found.rows.samples, found.rows.weights
    else:
        # Nothing is left to integrate over.
        best = Maximum(np.empty(0), float(analysis.log_likelihood(np.empty(0))), True, 1)
        evidence, size = (best.value, 0.0, 0.0), config.sections.pmc.ess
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
    entry = best_fit_entry(analysis, best)
    values = analysis.values_at(entry["point"])
    summary = {
        "problems": [],
        **dict(zip(("log_evidence", "log_evidence_error", "ess"), evidence, strict=True)),
        "chi2": chi_squared(analysis, best.point),
        "dof": entry["dof"],
        "p_value": entry["p_value"],
        "numbers": len(entry["observables"]),
        "fitted": fitted,
        "unconstrained": idle,
        "directions": _directions(analysis, samples, weights),
        "best_fit": {name: None if name in open_ended else values[name] for name in columns},
        "parameters": {name: description for name, (description, _) in described.items()},
        "warnings": fit_warnings(entry) + edge_warnings(analysis, _sampled(analysis, samples), weights),
    }
    singles = {name: density for name, (_, density) in described.items()}
    seen = [name for name in fitted[:MAX_SHOWN] if name not in idle]
    if task.profiles and not config.sections.budget:
        summary["profiles"] = {
            name: profile(analysis, summits, name, density, seed.child("profile"))
            for name in seen
            if (density := singles[name])
        }
    pairs = {(x, y): estimate_density([columns[x], columns[y]], weights) for x, y in combinations(seen, 2)}
    return Outcome(summary, singles, pairs)


def _sampled(analysis: Analysis, samples: Array) -> dict[str, Array]:
    return dict(zip(analysis.names, samples.T, strict=True))


def _columns(derivation: Derivation, points: Array, names: list[str]) -> dict[str, Array]:
    if not names:
        return {}
    places = [derivation.names.index(name) for name in names]
    parts = [derivation(part)[:, places] for part in np.array_split(points, 1 + len(points) // 20_000)]
    return dict(zip(names, np.vstack(parts).T.copy(), strict=True))


def _summits(analysis: Analysis, found: SamplerResult, seed: Seed) -> list[Summit]:
    """The maximum in each of the heaviest modes, the highest first."""
    rows, budget = found.rows, analysis.config.sections.budget
    drawn = np.bincount(rows.mode[rows.log_weights > -np.inf])
    modes = np.flatnonzero(drawn > 1)[:MAX_SUMMITS].tolist()
    allowed = budget and max(budget // (10 * len(modes)), MIN_GRADIENTS * (len(analysis.names) + 1))
    summits = []
    for mode in modes:
        target, start, covariance = goodness.best_fit_start(analysis.target, rows, mode)
        summits.append(
            Summit(maximise(target, start, covariance, None, seed.child(mode), allowed), covariance)
        )
    return sorted(summits, key=lambda summit: -summit.maximum.value)


def _directions(analysis: Analysis, samples: Array, weights: Array) -> int:
    """How many independent ways the fitted parameters have of moving the theory's, or the user's likelihood.

    A mass and a coupling that act only through g/M² count once.
    """
    assert analysis.config.theory_set
    known, names = analysis.config.theory_set.parameters, analysis.names
    # The SM fixes every coefficient, also one that the config marks as a nuisance parameter.
    feeding = set(analysis.needed_for(analysis.config.standard_model))
    counted = {
        *analysis.of_interest,
        *(n for n in feeding if n in analysis.config.standard_model or n not in known),
    }
    fitted = [name for name in analysis.needed_for(known) if name in names and name in counted]
    own = len(set(analysis.of_interest) - set(fitted))
    outputs = [k for k, name in enumerate(names + analysis.derived_names) if name in known]
    if all(name in known for name in fitted):
        return own + len(fitted)
    places, ranks = [names.index(name) for name in fitted], []
    widths = samples[:, places].std(axis=0)
    for row in np.searchsorted(np.cumsum(weights), [0.1, 0.3, 0.5, 0.7, 0.9]):
        steps = np.zeros((len(places), len(names)))
        steps[range(len(places)), places] = 1e-5 * widths
        edges = analysis.prior.interior.T
        above, below = ((samples[row] + sign * steps).clip(*edges) for sign in (1, -1))
        slopes = (analysis.with_derived(above) - analysis.with_derived(below))[:, outputs]
        slopes = slopes[:, slopes.any(axis=0)]
        ranks.append(np.linalg.matrix_rank(slopes / np.abs(slopes).max(axis=0), 1e-4) if slopes.size else 0)
    return own + int(np.median(ranks))


OWN_NUMBERS = ("log_evidence", "log_evidence_error", "ess", "chi2", "dof", "p_value", "numbers")
COMPARED = ("delta_chi2", "pull_sigma", "pull_dof", "log_bayes_factor", "log_bayes_factor_error")


def row_of(label: Label, fit: Summary, standard: Summary) -> Summary:
    """A fit that failed its checks has no numbers, and none has a comparison with an SM that did."""
    row: Summary = asdict(label) | {
        "best_fit": {},
        "parameters": {},
        "fitted": [],
        "unconstrained": [],
        "warnings": [],
    }
    row |= dict.fromkeys(COMPARED + OWN_NUMBERS) | fit
    directions = row.pop("directions", None)
    if fit["problems"]:
        return row
    if standard["problems"]:
        return row | {
            "problems": ["the fit of the SM failed its checks, so there is nothing to compare with"]
        }
    gain, dof = standard["chi2"] - fit["chi2"], directions - standard["directions"]
    error = hypot(fit["log_evidence_error"], standard["log_evidence_error"])
    return row | {
        "delta_chi2": gain,
        # Without a parameter of its own, as for a fixed point, a scenario's Δχ² has no χ² distribution.
        "pull_sigma": significance(gain, dof) if dof > 0 or abs(gain) < 0.01 else None,
        "pull_dof": dof,
        "log_bayes_factor": fit["log_evidence"] - standard["log_evidence"],
        "log_bayes_factor_error": 0.0 if fit is standard else error,
    }
