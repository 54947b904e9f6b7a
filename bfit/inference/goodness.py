"""How well a point describes the measurements: its χ², and the pull of each number and nuisance parameter.

A point is an array with the columns `analysis.names`.
"""

from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from math import copysign, inf

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.inference.analysis import Analysis
from bfit.inference.maximum import ModeMaximum, is_log_uniform
from bfit.inference.summaries import BestFit, Evidence, NuisancePull, NumberPull, SourceChi2
from bfit.measurements.gaussians import MeasurementLikelihood, SplitGaussian
from bfit.measurements.measurement import rows_of
from bfit.measurements.tabulated import Amoroso
from bfit.physics.eft.wcxf import as_wcxf
from bfit.physics.observables import Observable
from bfit.physics.operators import wilson_shifts
from bfit.sampling.context import Seed
from bfit.stats.distributions import p_value, significance
from bfit.stats.weights import systematic_resample

BAND_DRAWS = 10_000
"""They give a theory error to 0.7 %."""
ONE_SIGMA = np.array([0.1587, 0.8413])
PSEUDO_EXPERIMENTS = 100_000
LISTED_NUISANCES = 10
STEP, ROUNDING = 1e-5, 1e-8
"""Of the differences that give a rank: their step in widths, and the relative change below which they fade out."""
CONSTANT = 1e-12
"""A smaller relative error is rounding."""
FAR = 4.0
"""A pull of more standard deviations gets a warning."""


@dataclass(frozen=True)
class ChiSquared:
    """The χ² of a point, its two parts, and its p value where a degree of freedom is left."""

    chi2: float
    chi2_data: float
    chi2_nuisance: float
    dof: int
    p_value: float | None


@dataclass(frozen=True)
class Band:
    """The mean and the standard deviation of some predictions, and their `draws` (observables, n)."""

    central: Array
    error: Array
    draws: Array

    @classmethod
    def of(cls, draws: Array) -> "Band":
        """Return the band of draws (n, observables)."""
        rows = np.ascontiguousarray(draws.T)
        central, errors = rows.mean(axis=1), rows.std(axis=1)
        return cls(central, errors * (errors > CONSTANT * np.abs(central)), rows)


def seen_by_data(analysis: Analysis, points: Array) -> tuple[Array, Array]:
    """Return what the likelihood gets (rows, n) at the points (n, d), and each row's error (rows,).

    The predictions of the measurements come first. Then come the arguments of the user's likelihood, with no error.
    """
    parts, errors = [np.empty((0, len(points)))], [m.density.errors[1] for m in analysis.measurements]
    if analysis.measured:
        parts.append(analysis.normalised(points))
    if analysis.config.likelihood:
        parts += [own.T for own in analysis.own_likelihood(analysis.names).arguments(points)]
    values, known = np.vstack(parts), np.hstack([[], *errors])
    return values, np.r_[known, np.zeros(len(values) - len(known))]


def directions(changes: Array) -> int:
    """Return the rank of the `responses`, so that g and M count once if only g/M² acts."""
    return int(np.median(np.linalg.matrix_rank(changes, STEP))) if changes.size else 0


def responses(
    analysis: Analysis, names: Collection[str], point: Array, widths: Array, own: bool = False
) -> Array:
    """Return how these parameters move each prediction, at a few places within `widths` (d,) of a point.

    The array is (places, predictions, names). With `own`, all that the user's likelihood reads follows the
    predictions of the measurements.
    """
    steps = STEP * np.diag(widths)[[name in names for name in analysis.names]]
    if not len(steps):
        return np.empty((1, len(analysis.measured), 0))
    # At the best fit itself a slope may vanish, as that of an imaginary part does.
    centres = point + np.random.default_rng(0).normal(0, widths / 3, (5, len(point)))
    low, high = analysis.prior.interior.T
    centres = centres.clip(low + STEP * widths, high - STEP * widths)
    points = (centres[:, None] + np.vstack([steps, -steps])).reshape(-1, len(point))
    (values, errors), measured = seen_by_data(analysis, points), len(analysis.measured)
    counts = np.full(len(values), own) | (np.arange(len(values)) < measured)
    if own and analysis.config.likelihood:
        reads = analysis.own_likelihood(analysis.names).reads(point, centres[0])
        counts[measured : measured + len(reads)] = reads
    if not counts.any():
        return np.empty((1, 0, len(steps)))
    values, sizes = values[counts], np.hypot(values, errors[:, None])[counts] + 1e-200
    above, below = np.split(values.reshape(len(values), len(centres), -1), 2, axis=2)
    # Each prediction counts alike, but for one whose change is lost in its rounding.
    scales = np.maximum(np.abs(above - below).max(axis=(1, 2)), ROUNDING * sizes.max(axis=1))
    return np.moveaxis(above - below, 1, 0) / scales[:, None]


def nuisance_chi2(analysis: Analysis, point: Array, names: Collection[str]) -> float:
    """Return −2 ln of the prior at a point, over its value with the nuisances among `names` at their peaks."""
    nuisances = set(names) - set(analysis.of_interest)
    if not nuisances:
        return 0.0
    # A correlated set has its maximum only with every member at its peak.
    nuisances = nuisances.union(*(c.names for c in analysis.config.correlations if nuisances & set(c.names)))
    moved = np.isin(analysis.names, list(nuisances)) & ~is_log_uniform(analysis.target)
    peak = np.where(moved, [analysis.central[name] for name in analysis.names], point)
    here, highest = analysis.target.log_prior(np.array([point, peak]))
    return max(2 * float(highest - here), 0.0)


def chi_squared(analysis: Analysis, point: Array, widths: Array | None = None) -> ChiSquared:
    """Return the χ² of a point. Its p value holds if that is the best fit, in a mode of roughly these `widths`."""
    data = float(analysis.measured_likelihood.chi2(analysis.normalised(point[None])[:, 0]))
    # A parameter that only the user's likelihood sees is not tested.
    tested = analysis.influential_on(analysis.measurements) if analysis.config.likelihood else analysis.names
    nuisance = nuisance_chi2(analysis, point, set(tested).intersection(analysis.names))
    widths = np.abs(analysis.target.prior_width) if widths is None else widths
    dof = len(analysis.measured) - directions(responses(analysis, analysis.of_interest, point, widths))
    return ChiSquared(data + nuisance, data, nuisance, dof, p_value(data + nuisance, dof))


def chi2_by_source(analysis: Analysis, point: Array) -> list[SourceChi2]:
    """Return each paper's share of χ² at a point, the least probable first; none under a fixed theory covariance."""
    if analysis.fixed_errors:
        return []
    predictions, shares = analysis.normalised(point[None])[:, 0], dict[tuple[str, str], tuple[int, float]]()
    for measurement, rows in zip(analysis.measurements, rows_of(analysis.measurements), strict=True):
        key = measurement.entry.source or "", measurement.entry.experiment or ""
        numbers, chi2 = shares.get(key, (0, 0.0))
        shares[key] = numbers + len(rows), chi2 + measurement.conditional.chi2(predictions[rows])
    found = [SourceChi2(source=s, experiment=e, numbers=n, chi2=chi2) for (s, e), (n, chi2) in shares.items()]
    return sorted(found, key=lambda row: -significance(row["chi2"], row["numbers"]))


def standard_band(analysis: Analysis, observables: Sequence[Observable]) -> Band:
    """Return the band of the SM under the priors of the nuisance parameters."""
    model = analysis.in_standard_model
    names = model.influential(observables)
    points = model.draw_missing(names, BAND_DRAWS, np.random.default_rng(0), matched=True)
    return Band.of(model.predictions(observables, names, points))


def fitted_band(analysis: Analysis, samples: Array, weights: Array) -> Band:
    """Return the band under draws (n, d) of the posterior with these weights."""
    chosen = samples[systematic_resample(weights, BAND_DRAWS)]
    draws = analysis.predictions(analysis.measured, analysis.names, chosen)
    if fixed := analysis.fixed_errors:
        # Numbers that are derived from several need their correlations too.
        sizes = np.sqrt(np.diag(fixed.covariance)) + 1e-300
        correlations, rng = fixed.covariance / sizes / sizes[:, None], np.random.default_rng(0)
        deviations = rng.multivariate_normal(0 * sizes, correlations, BAND_DRAWS, "ignore", method="eigh")
        draws = draws + fixed.theory_errors * deviations
    return Band.of(draws)


def output_signs(analysis: Analysis) -> Array:
    """Return the signs that take `analysis.measured` from each measurement's convention to the config's."""
    convention = analysis.config.sections.convention
    return np.array([o.sign * o.in_convention(convention).sign for o in analysis.measured])


def number_pulls(analysis: Analysis, point: Array, standard: Band) -> list[NumberPull]:
    """Return each measured number against the SM's band `standard`, and against the predictions of a point."""
    fit = analysis.predictions(analysis.measured, analysis.names, point[None])[0]
    signs, found = output_signs(analysis), list[NumberPull]()
    # Where no nuisance parameter is adjusted, the fit's predictions keep their theory errors.
    unfitted = analysis.fixed_errors.theory_errors if analysis.fixed_errors else np.zeros(len(fit))
    for measurement, rows in zip(analysis.measurements, rows_of(analysis.measurements), strict=True):
        entry, centre, errors = measurement.entry, measurement.density.centre, measurement.density.errors
        sm_pulls = measurement.pulls(standard.central[rows], standard.error[rows])
        fit_pulls = measurement.pulls(fit[rows], unfitted[rows])
        for k, row in enumerate(rows):
            sign, (minus, plus) = int(signs[row]), errors[:, k].tolist()
            found.append(
                NumberPull(
                    name=str(analysis.measured[row]),
                    experiment=entry.experiment or "",
                    source=entry.source or "",
                    measured=sign * float(centre[k]),
                    error=minus if standard.central[row] < centre[k] else plus,
                    error_minus=minus if sign > 0 else plus,
                    error_plus=plus if sign > 0 else minus,
                    limit=measurement.limit,
                    sm=sign * float(standard.central[row]),
                    sm_error=float(standard.error[row]),
                    sm_pull=sign * float(sm_pulls[k]),
                    fit=sign * float(fit[row]),
                    fit_pull=sign * float(fit_pulls[k]),
                )
            )
    return found


def nuisance_pulls(analysis: Analysis, point: Array) -> list[NuisancePull]:
    """Return the nuisances' pulls at a point, ±√(−2 ln(prior / its maximum)), largest first; none for a flat prior."""
    found = []
    for name, prior, value in zip(analysis.names, analysis.prior.priors, point.tolist(), strict=True):
        parameter = analysis.config.parameters[name]
        if parameter.nuisance and not (parameter.entry.uniform or parameter.entry.loguniform):
            centre = parameter.central
            here, highest = prior.log_density(np.array([value, centre]))
            pull = np.copysign(np.sqrt(max(2 * (highest - here), 0)), value - centre)
            width = float(np.ptp(prior.from_normal(np.array([-1.0, 1.0]))) / 2)
            found.append(NuisancePull(name=name, prior=centre, width=width, fit=value, pull=float(pull)))
    return sorted(found, key=lambda row: -abs(row["pull"]))


MAX_PULL = 37.0
"""Beyond this a tail probability underflows."""


def _gaussian_equivalent(tail: float) -> float:
    """Thesis eq. 7.8."""
    return min(float(-scipy.special.ndtri(tail / 2)), MAX_PULL)


def _amoroso_pull(density: Amoroso, prediction: float) -> float:
    """From the probability of all rates whose density is below the prediction's."""
    if prediction <= 0:
        return MAX_PULL
    # In t = (x/scale)^b, which is Gamma distributed, the density in x goes as t^c exp(−t).
    t, c = (prediction / density.scale) ** density.b, density.a - 1 / density.b
    other = 0.0
    if c > 0 and abs(t / c - 1) < 1e-6:
        return 0.0
    if c > 0:
        other = -c * scipy.special.lambertw(-t / c * np.exp(-t / c), 0 if t > c else -1).real
    low, high = min(t, other), max(t, other)
    tail = scipy.special.gammainc(density.a, low) + scipy.special.gammaincc(density.a, high)
    return copysign(_gaussian_equivalent(tail), c - t)


def thesis_pull(density: MeasurementLikelihood, predictions: Array) -> float:
    """Return one pull for a whole measurement: positive if it is above its predictions, and for a correlated set."""
    if isinstance(density, Amoroso):
        return _amoroso_pull(density, float(predictions[0]))
    if len(predictions) == 1:
        return float(density.pulls(predictions)[0])
    return significance(density.chi2(predictions), len(predictions))


def _pseudo_log_densities(density: MeasurementLikelihood, n: int, rng: np.random.Generator) -> Array:
    """ln L of n pseudo-measurements, with the density moved so that it peaks at the prediction."""
    if isinstance(density, SplitGaussian):
        z = rng.standard_normal(n)
        return np.take(density.log_heights, z > 0) - z**2 / 2
    return density.log_peak - density.chi2(density.centre[:, None] + density.offsets(n, rng)) / 2


class Goodness:
    """Describes the best fits of one analysis. They share the SM's band and the pseudo-experiments."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    @cached_property
    def standard(self) -> Band:
        """The predictions of the SM."""
        return standard_band(self._analysis, self._analysis.measured)

    @cached_property
    def _pseudo(self) -> Array:
        """The distribution of R_like. It does not depend on where the predictions are."""
        rng = Seed(self._analysis.config.sections.seed).child("pseudo").generator()
        densities = [density for density, _ in self._analysis.measured_likelihood.terms]
        return sum((_pseudo_log_densities(own, PSEUDO_EXPERIMENTS, rng) for own in densities), np.zeros(1))

    def at(self, found: ModeMaximum, evidence: Evidence) -> BestFit:
        """Return the place, χ² and pulls of a maximum, beside the evidence of its mode or box."""
        analysis, config, point = self._analysis, self._analysis.config, found.maximum.point
        named = dict(zip(analysis.names, point.tolist(), strict=True))
        values = analysis.values_at(named)
        fit = BestFit(
            log_evidence=evidence["log_evidence"],
            log_evidence_error=evidence["log_evidence_error"],
            point=named,
            derived={name: values[name] for name in analysis.derived_names},
            log_posterior=float(analysis.log_likelihood(point) + analysis.log_prior(point)),
            converged=found.maximum.converged,
        )
        if config.theory:
            fit["wcxf"] = as_wcxf(wilson_shifts(values, config.standard_model), values["mu"])
        if analysis.measurements:
            chi2 = chi_squared(analysis, point, found.widths)
            fit["chi2"], fit["chi2_data"], fit["chi2_nuisance"], fit["dof"], fit["p_value"] = astuple(chi2)
            fit["observables"] = number_pulls(analysis, point, self.standard)
            fit["sources"] = chi2_by_source(analysis, point)
            pulled = enumerate(nuisance_pulls(analysis, point))
            fit["nuisances"] = [row for k, row in pulled if k < LISTED_NUISANCES or abs(row["pull"]) > FAR]
            fit["pulls"] = self._measurement_pulls(point)
            if config.sections.gof.thesis:
                fit["r_like"], fit["r_pull"], fit["p_like"], fit["p_pull"] = self._thesis(point, fit["dof"])
        return fit

    def _measurement_pulls(self, point: Array) -> list[float]:
        """As in the thesis: one pull for each measurement, even a correlated set."""
        analysis, signs = self._analysis, output_signs(self._analysis)
        predictions = analysis.predictions(analysis.measured, analysis.names, point[None])[0]
        return [
            thesis_pull(m.density, predictions[rows]) * (int(signs[rows[0]]) if len(rows) == 1 else 1)
            for m, rows in zip(analysis.measurements, rows_of(analysis.measurements), strict=True)
        ]

    def _thesis(self, point: Array, dof: int) -> tuple[float, float, float | None, float | None]:
        """R_like, R_pull and their p values (thesis section 7.3)."""
        likelihood, predictions = self._analysis.measured_likelihood, self._analysis.normalised(point[None])
        r_pull = 0.0
        for density, rows in likelihood.terms:
            own = predictions[list(rows), 0]
            # The thesis counts a correlated pair as one pull. For a larger set that would inflate p.
            r_pull += density.chi2(own) if len(rows) > 2 else thesis_pull(density, own) ** 2
        r_like = float(likelihood(predictions)[0])
        if r_like == -inf:
            return r_like, r_pull, None, None
        chi2_like = scipy.special.chdtri(len(predictions), (self._pseudo < r_like).mean())
        return r_like, r_pull, p_value(chi2_like, dof), p_value(r_pull, dof)
