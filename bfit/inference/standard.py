"""A best fit against that of the Standard Model: Δχ², its degrees of freedom, and the pull."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bfit.arrays import Array
from bfit.inference import goodness
from bfit.inference.analysis import Analysis, without_idle
from bfit.inference.maximum import Maximand, ModeMaximum, maximum
from bfit.inference.summaries import AgainstStandard
from bfit.sampling.optimiser.newton import maximise
from bfit.stats.distributions import significance

STARTS = 4
"""From the priors of the nuisances, beside their central values and those of the best fit."""
NESTING_STARTS = 32
SPREAD_DRAWS = 64
NESTED = 0.05
"""A scenario holds the SM if its predictions can come within this χ² of the SM's."""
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


def fitted_directions(analysis: Analysis, point: Array, widths: Array) -> int:
    """Return the fitted directions at a point. The SM fixes every coefficient, so one that is a nuisance counts too."""
    assert analysis.config.theory_set
    standard, known = analysis.config.standard_model, analysis.config.theory_set.parameters
    feeding = [name for name in analysis.needed_for(standard) if name in standard or name not in known]
    return goodness.directions(analysis, analysis.of_interest + feeding, point, widths, own=True)


def against_standard(gain: float, dof: int, nested: bool) -> AgainstStandard:
    """Return Δχ² = `gain` with its pull. It has a χ² distribution only if the SM is `nested` in the scenario."""
    has_pull = (nested and dof > 0 and gain > -ROUNDING) or (dof == 0 and abs(gain) < ROUNDING)
    return {"delta_chi2": gain, "pull_dof": dof, "pull_sigma": significance(gain, dof) if has_pull else None}


@dataclass(frozen=True)
class StandardModel:
    """The SM on the data of an `analysis`, against which that one's `best` fit is set. Its own may take `calls`."""

    analysis: Analysis
    best: ModeMaximum
    calls: int | None = None

    @cached_property
    def _own(self) -> Analysis:
        model = self.analysis.in_standard_model
        config = without_idle(self.analysis.given_config.in_standard_model(), model)[0]
        return Analysis(config, model.predictors, truth=self.analysis)

    @cached_property
    def _shared(self) -> Array:
        """The SM's parameters, with their values in the best fit."""
        values = self.analysis.values_at(dict(zip(self.analysis.names, self.best.maximum.point, strict=True)))
        return np.clip([values[name] for name in self._own.names], *self._own.prior.interior.T)

    @cached_property
    def is_nested(self) -> bool:
        """Whether the scenario's ranges hold a point that predicts what the SM does."""
        analysis, point, rng = self.analysis, self.best.maximum.point, np.random.default_rng(0)
        around = (point + rng.normal(0, self.best.widths, (SPREAD_DRAWS, len(point)))).clip(
            *analysis.prior.interior.T
        )
        seen, errors = goodness.seen_by_data(analysis, around)
        # What a user's likelihood reads has no error, so its spread in the mode stands in.
        scales = np.where(errors > 0, errors, seen.std(axis=1))
        rows, wanted = (
            scales > 1e-12 * np.abs(seen).max(axis=1),
            goodness.seen_by_data(self._own, self._shared[None])[0],
        )

        def closeness(points: Array) -> Array:
            return -np.square(
                (goodness.seen_by_data(analysis, points)[0] - wanted)[rows].T / scales[rows]
            ).sum(axis=1)

        flat = replace(Maximand.of(analysis.target), log_likelihood=closeness, least_squares=None)
        target, free = (
            replace(flat, counted_prior=lambda x: np.zeros(len(x))),
            ~np.isin(analysis.names, self._own.names),
        )
        drawn = target.parameters(target.draw_from_prior(NESTING_STARTS, rng))
        starts = target.coordinates(
            np.where(free, np.vstack([0 * point, point, drawn]), point).clip(*target.prior.interior.T)
        )
        # The point with every parameter at zero is often the SM itself.
        return any(
            maximise(target, u, free=free, enough=NESTED / 50).log_density.max() > -NESTED
            for u in (starts[:1], starts[1:])
        )

    @cached_property
    def _maximum(self) -> tuple[float, int]:
        """The SM's own `objective` and fitted directions."""
        own, central = self._own, [self._own.central[name] for name in self._own.names]
        drawn = own.sample_prior(STARTS, 0) if own.names and not self.calls else np.empty((0, len(own.names)))
        point = maximum(own.target, np.vstack([self._shared, central, drawn]), self.calls).point
        widths = dict(zip(self.analysis.names, self.best.widths, strict=True))
        own_widths = [
            widths.get(name, width) for name, width in zip(own.names, own.target.prior_width, strict=True)
        ]
        return objective(own, point), fitted_directions(own, point, np.array(own_widths))

    def against(self, found: ModeMaximum) -> AgainstStandard | None:
        """Return a maximum of the analysis set against the SM's, or None if the SM has no probability."""
        (standard, directions), point = self._maximum, found.maximum.point
        dof = fitted_directions(self.analysis, point, found.widths) - directions
        gain = standard - objective(self.analysis, point)
        return against_standard(gain, dof, dof > 0 and self.is_nested) if np.isfinite(gain) else None
