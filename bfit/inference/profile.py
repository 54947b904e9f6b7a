"""Profile likelihoods: the least χ² over all other parameters, with the nuisances' priors and no others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space

from bfit.arrays import Array
from bfit.inference.analysis import Analysis
from bfit.inference.maximum import Maximand, ModeMaximum, climb, highest, is_log_uniform, with_prior
from bfit.inference.summaries import Profile
from bfit.sampling.context import Seed
from bfit.sampling.modes.maxima import DIP, LocalMaximum
from bfit.sampling.modes.multistart import ROUGHLY, distinct
from bfit.sampling.optimiser.derivatives import inside
from bfit.sampling.optimiser.newton import Ends, maximise
from bfit.stats.marginals import MarginalDensity
from bfit.stats.priors import JointPrior

POINTS_PER_INTERVAL, MAX_INTERVALS = 11, 4
MARGIN = 0.3
"""Beyond each end of the 95 % set, as a share of its length."""
CLOSEST = 0.02
"""Two values closer than this share of an interval would make the curve through them swing."""
SCOUTS = 12
"""At each value, so many starts across the other fitted parameters' ranges look for a better valley."""
WIDEST = 300.0
"""Without its prior, an unbounded parameter is searched out to about so many of that prior's widths."""
HANDED_ON = 0.005
"""The gain in ln P for which a neighbour's valley is passed on further."""
RIVALS, RIVAL_DEPTH = 2, 8.0
"""So many of the scouts' maxima get their nuisances freed, if those can have cost this much of ln P."""


@dataclass(frozen=True)
class _NuisancePrior:
    prior: JointPrior
    columns: Array
    logs: Array
    bound: Callable[[Array], Array] | None

    def __call__(self, points: Array) -> Array:
        value = self.prior.log_density(points[:, self.columns]) + np.log(points[:, self.logs]).sum(axis=1)
        return value + self.bound(points) if self.bound else value


def _without_fitted_priors(analysis: Analysis) -> Maximand:
    target, names = analysis.target, analysis.names
    prior = analysis.prior_of([name for name in names if name not in analysis.of_interest])
    logs = target.nuisance & is_log_uniform(target)
    return with_prior(
        target, _NuisancePrior(prior, target.nuisance, logs, analysis.prior_factor(names)), target.nuisance
    )


def _tops(found: list[Ends]) -> Array:
    return np.array([ends.log_density.max() for ends in found])


class Profiler:
    """Makes the profiles of one fit, from the `maxima` of its modes and some `draws` (n, d) of its posterior."""

    def __init__(self, analysis: Analysis, maxima: list[ModeMaximum], draws: Array, seed: Seed) -> None:
        self._analysis, self._seed = analysis, seed
        target = self._target = _without_fitted_priors(analysis)
        self._roots = [target.root_at(found.maximum.point, found.covariance) for found in maxima]
        self._draws = target.coordinates(draws)
        starts = target.coordinates(np.array([found.maximum.point for found in maxima]))
        self._summits = Ends.join(
            [climb(target, u[None], root) for u, root in zip(starts, self._roots, strict=True)]
        )
        self._valleys = starts
        (ends,) = self._with_rivals([self._summits], ~target.nuisance, self._roots[0], 4 * SCOUTS)
        self._valleys = ends.position
        self._best = highest(target, ends, self._roots[0] / 2, seed)

    def _with_rivals(self, found: list[Ends], free: Array, root: Array, scouts: int) -> list[Ends]:
        """Add to each node's ends those of better valleys in the `free` parameters, found with the nuisances held."""
        target, rng = self._target, self._seed.child("scouts").generator()
        best = Ends.join([ends.take(ends.log_density.argmax(0, keepdims=True)) for ends in found])
        k, d = best.position.shape
        spread = target.draw_from_prior(k * scouts, rng).reshape(k, scouts, d)
        spread *= np.where(np.isinf(target.bounds).any(axis=0), WIDEST ** rng.random(spread.shape), 1)
        likely = self._draws[rng.integers(len(self._draws), size=(k, scouts // 3))]
        valleys = np.tile(self._valleys[: scouts // 2], (k, 1, 1))
        neighbours = best.position[(np.arange(k)[:, None] + [-1, 1]) % k]
        starts = np.where(
            free, np.concatenate([spread, likely, neighbours, valleys], axis=1), best.position[:, None]
        )
        held = maximise(target, starts.reshape(-1, d), free=free, enough=ROUGHLY)
        rivals, nodes = list[Array](), list[int]()
        for node, rows in enumerate(np.arange(len(held.root)).reshape(k, -1)):
            ends, value = held.take(rows), best.log_density[node]
            known = LocalMaximum.at(best, node)
            ends = ends.take(ends.log_density > value - (RIVAL_DEPTH if target.nuisance.any() else DIP))
            ends = ends.take(
                (ends.log_density > value) | ~known.claims(target, ends.position, ends.log_density)
            )
            rivals += list(ends.position[distinct(target, ends, RIVALS)[0]])
            nodes += [node] * (len(rivals) - len(nodes))
        freed = climb(target, np.reshape(rivals, (-1, d)), root)
        return [Ends.join([ends, freed.take(np.equal(nodes, node))]) for node, ends in enumerate(found)]

    def _values(self, column: int, density: MarginalDensity) -> Array:
        """The best fit's value, and others over and around the 95 % set, ascending."""
        intervals = sorted(density.sets["95"], key=np.ptp)[-MAX_INTERVALS:]
        edges = self._analysis.prior.interior[column]
        spans = np.clip([ends + MARGIN * np.ptp(ends) * np.array([-1, 1]) for ends in intervals], *edges)
        values = [float(self._best.point[column])]
        for value in np.linspace(spans[:, 0], spans[:, 1], POINTS_PER_INTERVAL).ravel().tolist():
            if np.abs(np.subtract(values, value)).min() > CLOSEST * np.diff(spans).min():
                values.append(value)
        return np.sort(values)

    def profile(self, name: str, density: MarginalDensity) -> Profile:
        """Return the profile of a fitted parameter with this marginal density.

        A value whose search did not converge is left out.
        """
        target, column = self._target, self._analysis.names.index(name)
        values, is_held = self._values(column, density), np.arange(target.dimension) == column
        nodes = target.coordinates(np.where(is_held, values[:, None], self._best.point))[:, column]
        followed, roots = [], []
        for summit, root in zip(self._summits.position, self._roots, strict=True):
            # The others follow as they would in a Gaussian, and then move with this one held.
            response = root @ root[column] / (root[column] @ root[column])
            moved = summit + np.outer(nodes - summit[column], response)
            roots.append(np.where(is_held[:, None], 0, root @ null_space(root[[column]])))
            options = inside(target, np.where(is_held, nodes[:, None], [moved, 0 * moved + summit]))
            heights = target.log_density(options.reshape(-1, target.dimension)).reshape(2, -1)
            followed.append(climb(target, options[heights.argmax(axis=0), np.arange(len(nodes))], roots[-1]))
        found = [Ends.join([ends.take(np.array([node])) for ends in followed]) for node in range(len(nodes))]
        if (free := ~target.nuisance & ~is_held).any():
            # The later passes hand each valley on to the neighbouring values.
            for scouts in (SCOUTS, *[0] * len(nodes)):
                before, found = _tops(found), self._with_rivals(found, free, roots[0], scouts)
                if not scouts and not (_tops(found) > before + HANDED_ON).any():
                    break
        maxima = [highest(target, ends, roots[0] / 2, self._seed) for ends in found]
        heights = np.array([maximum.value for maximum in maxima])
        kept = np.array([maximum.converged for maximum in maxima]) & (heights > -np.inf)
        top = max(heights.max(), self._best.value)
        return {"values": values[kept].tolist(), "delta_chi2": (2 * (top - heights[kept])).tolist()}
