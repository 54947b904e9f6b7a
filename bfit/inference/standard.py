"""A best fit against that of the Standard Model: Δχ², its degrees of freedom, and the pull."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bfit.arrays import Array
from bfit.config.derived import sources
from bfit.inference import goodness
from bfit.inference.analysis import Analysis, fixing, without_idle
from bfit.inference.maximum import Maximand, ModeMaximum, maximum, no_prior
from bfit.inference.model import ForwardModel
from bfit.inference.summaries import AgainstStandard
from bfit.sampling.optimiser.newton import maximise
from bfit.stats.distributions import significance

STARTS = 4
"""From the priors of the nuisances, beside their central values and those of the best fit."""
NESTING_STARTS = 32
SPREAD_DRAWS = 64
NESTED = 0.05
"""A scenario holds the SM if its predictions can come within this χ² of the SM's."""
EQUAL = 1e-6
"""The relative difference within which a fixed value is the SM's."""
ROUNDING = 0.01
"""A Δχ² this small is zero within the optimiser's precision."""


def objective(analysis: Analysis, point: Array) -> float:
    """Return what Δχ² compares at a point: χ² of the data and of all nuisances, with −2 ln L of the user's own."""
    chi2 = goodness.nuisance_chi2(analysis, point, analysis.names)
    if analysis.measured:
        chi2 += float(analysis.measured_likelihood.chi2(analysis.normalised(point[None])[:, 0]))
    if analysis.config.likelihood:
        chi2 -= 2 * float(analysis.own_likelihood(analysis.names)(point[None])[0])
    return chi2


def fitted_names(analysis: Analysis) -> list[str]:
    """Return what is fitted beside the SM's nuisances. It fixes every coefficient, so one that is a nuisance counts."""
    assert analysis.config.theory_set
    standard, known = analysis.config.standard_model, analysis.config.theory_set.parameters
    feeding = [name for name in analysis.needed_for(standard) if name in standard or name not in known]
    return [name for name in analysis.names if name in analysis.of_interest or name in feeding]


def fitted_responses(analysis: Analysis, point: Array, widths: Array) -> Array:
    """Return the `responses` to the `fitted_names`, also of what the user's likelihood reads."""
    return goodness.responses(analysis, fitted_names(analysis), point, widths, own=True)


def against_standard(gain: float, dof: int, nested: bool) -> AgainstStandard:
    """Return Δχ² = `gain` with its pull. It has a χ² distribution only if the SM is `nested` in the scenario."""
    has_pull = (nested and dof > 0 and gain > -ROUNDING) or (dof == 0 and abs(gain) < ROUNDING)
    return {"delta_chi2": gain, "pull_dof": dof, "pull_sigma": significance(gain, dof) if has_pull else None}


def _seen_in_standard_model(analysis: Analysis, point: Array, standard: ForwardModel) -> Array:
    """What `seen_by_data` gives (rows,) in the SM, with its parameters as at this point; NaN where that is idle."""
    values = analysis.values_at(dict(zip(analysis.names, point, strict=True)))
    shared = {name: values[name] for name in standard.free if name in values}
    columns, row, parts = list(shared), np.array([list(shared.values())]), []
    if analysis.measured:
        ranges = standard.ranges_covering(columns, row)
        parts.append(standard.normalised_predictor(analysis.measurements, columns, ranges)(row)[:, 0])
    if function := analysis.config.likelihood:
        observables, own = analysis.config.likelihood_observables, values | standard.values_at(shared)
        predictions = [standard.predictions(observables, columns, row)[0]] if observables else []
        here, there = (np.array([source[name] for name in function.columns]) for source in (own, values))
        matters = analysis.own_likelihood(analysis.names).changed_by(here, there, predictions)
        parts += [np.where(matters | (here == there), here, np.nan), *predictions]
    return np.concatenate(parts)


def is_nested(analysis: Analysis, best: ModeMaximum, standard: ForwardModel) -> bool:
    """Return whether the scenario's ranges hold a point that the data cannot tell from the `standard` model."""
    point, edges, rng = best.maximum.point, analysis.prior.interior.T, np.random.default_rng(0)
    around = (point + rng.normal(0, best.widths, (SPREAD_DRAWS, len(point)))).clip(*edges)
    seen, errors = goodness.seen_by_data(analysis, around)
    wanted = _seen_in_standard_model(analysis, point, standard)[:, None]
    # What a user's likelihood reads has no error, so its spread in the mode stands in.
    scales = np.where(errors > 0, errors, seen.std(axis=1) + EQUAL * np.abs(seen).max(axis=1) + 1e-100)

    def closeness(points: Array) -> Array:
        return -np.nansum(
            np.square((goodness.seen_by_data(analysis, points)[0] - wanted) / scales[:, None]), axis=0
        )

    flat = replace(Maximand.of(analysis.target), counted_prior=no_prior)
    target = replace(flat, log_likelihood=closeness, least_squares=None, shear=None)
    free = ~np.isin(analysis.names, standard.free)
    drawn = target.parameters(target.draw_from_prior(NESTING_STARTS, rng))
    starts = target.coordinates(np.where(free, np.vstack([0 * point, point, drawn]), point).clip(*edges))
    # The point with every parameter at zero is often the SM itself.
    ends = (maximise(target, u, free=free, enough=NESTED / 50) for u in (starts[:1], starts[1:]))
    return any(end.log_density.max() > -NESTED for end in ends)


def standard_analysis(analysis: Analysis, best: ModeMaximum) -> Analysis | None:
    """Return the SM on the same data, or None if the config does not say what it is.

    That is so if the user's likelihood reads a parameter of the model other than through the Wilson coefficients.
    """
    config = analysis.given_config.in_standard_model()
    assert config.theory_set
    feeding = set(analysis.needed_for(analysis.config.new_physics)) - set(config.theory_set.parameters)
    feeding -= sources(config.rules, config.definitions.inputs()) - analysis.config.coefficient_names
    if feeding and (function := config.likelihood):
        point = best.maximum.point
        other = (point + np.random.default_rng(0).normal(0, best.widths)).clip(*analysis.prior.interior.T)
        reads = analysis.own_likelihood(analysis.names).reads(point, other)
        if feeding & sources(config.rules, np.array(function.columns)[reads].tolist()):
            return None
    # Its unread columns stay, as numbers. A likelihood that then has nothing to fit is no mistake.
    config = fixing(config, feeding)
    predictors = analysis.in_standard_model.predictors
    return Analysis(
        without_idle(config, ForwardModel(config, predictors))[0], predictors, analysis, checked=False
    )


@dataclass(frozen=True)
class StandardFit:
    """The best fit of the SM on the data of another fit."""

    analysis: Analysis
    point: Array
    widths: Array
    least: float
    """Its `objective`."""

    @classmethod
    def of(cls, analysis: Analysis, best: ModeMaximum, calls: int | None = None) -> "StandardFit | None":
        """Return it for an analysis with this `best` fit, within about so many `calls`; None if there is none."""
        if not (analysis.config.theory and (own := standard_analysis(analysis, best))):
            return None
        values = analysis.values_at(dict(zip(analysis.names, best.maximum.point, strict=True)))
        starts = np.array([[source[name] for name in own.names] for source in (values, own.central)])
        if own.names and not calls:
            starts = np.vstack([starts, own.sample_prior(STARTS, 0)])
        point = maximum(own.target, starts.clip(*own.prior.interior.T), calls).point
        widths = dict(zip(own.names, own.target.prior_width, strict=True))
        widths |= zip(analysis.names, best.widths, strict=True)
        fit = cls(own, point, np.array([widths[name] for name in own.names]), objective(own, point))
        return fit if np.isfinite(fit.least) else None


@dataclass(frozen=True)
class BestFits:
    """The maxima of an analysis in its modes, heaviest first, and the SM's within about so many `calls`."""

    analysis: Analysis
    maxima: list[ModeMaximum]
    draws: Array
    """Some (n, d) of the posterior, of equal weight."""
    calls: int | None = None

    @property
    def points(self) -> Array:
        """The best fits (modes, d)."""
        return np.array([found.maximum.point for found in self.maxima])

    @cached_property
    def standard(self) -> StandardFit | None:
        """The fit of the SM, if the config says what that is."""
        return StandardFit.of(self.analysis, self.maxima[0], self.calls)

    @cached_property
    def is_nested(self) -> bool:
        """Whether the SM is a point of the analysis."""
        return bool(self.standard and is_nested(self.analysis, self.maxima[0], self.standard.analysis))

    def against_standard_model(self, points: Iterable[tuple[Array, Array]]) -> list[AgainstStandard]:
        """Return each best fit, given with the widths of its mode, set against the SM's; none if there is no such."""
        if not (own := self.standard):
            return []
        fixed, found = goodness.directions(fitted_responses(own.analysis, own.point, own.widths)), []
        for point, widths in points:
            dof = goodness.directions(fitted_responses(self.analysis, point, widths)) - fixed
            found.append(
                against_standard(own.least - objective(self.analysis, point), dof, dof > 0 and self.is_nested)
            )
        return found
