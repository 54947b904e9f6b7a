"""The optimiser, its derivatives and the search's test of modes, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from bfit.inference.maximum import Maximand, highest, maximum
from bfit.sampling.context import Context, Seed
from bfit.sampling.diagnostics import missable_basin
from bfit.sampling.modes import coordinates
from bfit.sampling.modes.maxima import LocalMaximum, Maxima, modes_of
from bfit.sampling.modes.multistart import beside_modes
from bfit.sampling.modes.pcn import explore
from bfit.sampling.modes.search import find_modes
from bfit.sampling.optimiser.cma_es import population
from bfit.sampling.optimiser.derivatives import laplace_root, slopes
from bfit.sampling.optimiser.least_squares import Colouring, LeastSquares
from bfit.sampling.optimiser.newton import Ends, maximise
from bfit.sampling.settings import PrerunSettings, Settings
from bfit.sampling.target import Coordinates, Target, counted
from bfit.stats.distributions import Gaussian, Uniform
from bfit.stats.priors import JointPrior, Prior


def flat(low, high):
    return Prior(Uniform(low, high), low, high)


def linear(function, d, half=10.0, **options):
    return Target(JointPrior([flat(-half, half)] * d), function, **options).in_coordinates(
        Coordinates.plain(np.ones(d, dtype=bool))
    )


def measured(predict, data, correlated=()):
    """Two fitted parameters, and nuisances that each move three predictions."""
    d = 2 + len(data) // 3
    prior, nuisance = (
        JointPrior([flat(-9, 9)] * 2 + [Prior(Gaussian(0, 1))] * (d - 2), correlated),
        np.arange(d) > 1,
    )

    def judge(predictions):
        return -np.square(predictions.T - data).sum(axis=1) / 2

    model = LeastSquares(
        predict,
        lambda rows: data[:, None] - rows,
        lambda changes: changes,
        Colouring(predict, prior, nuisance),
    )
    target = Target(prior, lambda x: judge(predict(x)), nuisance=nuisance, least_squares=model)
    return target.in_coordinates(Coordinates.plain(~nuisance))


RNG = np.random.default_rng(0)
SLOPES, DATA = RNG.normal(size=(90, 2)), RNG.normal(size=90) + 3


def straight(x):
    return SLOPES @ x[:, :2].T + np.repeat(x[:, 2:].T, 3, axis=0) * np.linspace(1, 2, 90)[:, None]


def test_a_coloured_gradient_equals_the_plain_one_for_a_fraction_of_the_calls():
    target = measured(lambda x: np.sin(straight(x)) * 4, DATA, [([2, 3], np.array([[1, 0.8], [0.8, 1]]))])
    u, roots = target.draw_from_prior(3, np.random.default_rng(1)), RNG.normal(size=(3, 32, 32)) / 100
    (coloured, _), calls = counted(slopes, target, u, target.log_density(u), roots)
    plain, _ = slopes(replace(target, least_squares=None), u, target.log_density(u), roots)
    # The point itself, the fitted two, and two colours for the correlated pair.
    assert calls == 3 * 5 and coloured == approx(plain, abs=0.01) and np.abs(plain).mean() > 1


@pytest.mark.parametrize("gauss_newton", [True, False])
def test_the_maximum_of_a_linear_model_with_one_parameter_held(gauss_newton):
    target = measured(straight, DATA)
    target = target if gauss_newton else replace(target, least_squares=None)
    matrix = straight(np.eye(32))
    covariance = np.linalg.inv(matrix.T @ matrix + np.diag(target.nuisance * 1.0))
    mean = covariance @ matrix.T @ DATA
    best, calls = counted(maximise, target, target.draw_from_prior(4, np.random.default_rng(0)))
    assert best.converged.all() and calls < (200 if gauss_newton else 5000)
    assert (target.parameters(best.position) - mean) / np.sqrt(np.diag(covariance)) == approx(0, abs=0.15)
    start = target.coordinates(mean + np.outer([-2, 3], np.eye(32)[1]) * covariance[1, 1] ** 0.5)
    held = maximise(target, start, free=np.arange(32) != 1, enough=1e-5)
    assert np.array_equal(held.position[:, 1], start[:, 1])
    assert target.log_density(target.coordinates(mean[None])) - held.log_density == approx([2, 4.5], abs=1e-3)


def test_gauss_newton_does_not_stall_where_a_coefficient_enters_squared():
    def predict(x):
        return straight(x * (np.arange(32) != 1)) + 5 + x[:, 1] ** 2

    target = measured(predict, DATA - 30)
    best = maximum(target, target.prior.sample(3, np.random.default_rng(0)))
    assert best.converged and best.point[1] == approx(0, abs=1e-3)


def test_maxima_on_edges_equal_those_of_bounded_least_squares():
    matrix, data = RNG.normal(size=(14, 10)) @ RNG.normal(size=(10, 10)), 20 * RNG.normal(size=14)
    right = optimize.lsq_linear(matrix, data, (-1, 1), tol=1e-12).x
    target = linear(lambda x: -np.square(x @ matrix.T - data).sum(axis=1) / 2, 10, 1)
    ends = maximise(target, target.draw_from_prior(20, RNG), enough=1e-5)
    assert 2 < (np.abs(right) > 0.999).sum() < 10 and ends.converged.all()
    assert target.parameters(ends.position) == approx(np.tile(right, (20, 1)), abs=0.005)


@pytest.mark.parametrize(("smooth", "start"), [(True, 0.7), (False, 0.0)])
def test_a_maximum_on_a_step(smooth, start):
    target = linear(lambda x: (x[:, 0] > 0.5) - 0.5 * (x**2).sum(axis=1), 2, smooth=smooth)
    best = maximum(target, np.array([[start, 1.0]]))
    assert best.converged and best.value + np.log(20**2) == approx(0.875, abs=3e-3)


def test_a_stalled_run_on_measurements_starts_afresh():
    target = Maximand.of(measured(straight, DATA))
    stalled = maximise(target, np.zeros((1, 32)), iterations=0)
    best, calls = counted(highest, target, stalled, None, Seed(0))
    assert best.converged and best.value == approx(maximum(target, np.ones((1, 32))).value, abs=1e-3)
    assert best.value > stalled.log_density[0] + 100 and calls < population(32)


def test_a_best_fit_that_is_cut_short_says_so():
    target = replace(measured(straight, DATA), least_squares=None)
    best, calls = counted(maximum, target, np.zeros((1, 32)), 200)
    assert not best.converged and calls <= 220


def test_laplace_root_of_a_thin_rotated_gaussian_and_in_a_corner():
    root = stats.ortho_group.rvs(5, random_state=0) * np.logspace(-1, -5, 5)
    target = linear(lambda x: -np.square(np.linalg.solve(root, x.T)).sum(axis=0) / 2, 5)
    end = maximise(target, np.full((1, 5), 0.1))
    found = np.linalg.solve(root, laplace_root(target, end.position[0], end.log_density[0], end.root[0]))
    assert np.linalg.svd(found * target.prior_width[0])[1] == approx(1, abs=0.01)
    corner = linear(lambda x: x.sum(axis=1), 2)
    end = maximise(corner, np.zeros((1, 2)))
    widths = laplace_root(corner, end.position[0], end.log_density[0], 0.1 * np.array([[1.0, 1], [1, -1]]))
    assert abs(np.linalg.det(widths * corner.prior_width[0])) == approx(2, abs=1.8)


def maxima_of(target, starts=200):
    found = Maxima()
    found.add(
        target, maximise(target, target.draw_from_prior(starts, np.random.default_rng(0))), np.ones(starts)
    )
    return found


@pytest.mark.parametrize(("distance", "modes"), [(4.5, 1), (6, 2)])
def test_two_gaussians_are_two_modes_only_with_a_deep_valley(distance, modes):
    target = linear(
        lambda x: np.logaddexp(-(x[:, 0] ** 2) / 2, -((x[:, 0] - distance) ** 2) / 2) - x[:, 1] ** 2, 2
    )
    found = maxima_of(target)
    assert (len(found.found), len(set(modes_of(target, found.found))), found.reached) == (2, modes, 200)


@pytest.mark.parametrize(("dip", "modes"), [(0.0, 1), (0.7, 1), (3.0, 2)])
def test_a_ring_is_one_mode_unless_it_dips(dip, modes):
    def ring(x):
        return -(((np.hypot(*x.T) - 5) / 0.3) ** 2) / 2 + dip * np.cos(2 * np.arctan2(*x.T))

    found = maxima_of(target := linear(ring, 2))
    assert len(found.found) > 1 and len(set(modes_of(target, found.found))) == modes


def test_a_run_that_stalled_far_below_does_not_count():
    target = linear(lambda x: -50 * np.square(x).sum(axis=1), 3)
    found, u = maxima_of(target, 10), np.array([[0.0, 0, 0], [1, 1, 1]])
    stalled = Ends(u, target.log_density(u), np.tile(np.eye(3), (2, 1, 1)), np.zeros(2, dtype=bool))
    assert found.add(target, stalled, np.array([1, 100])).tolist() == [True, False]
    assert (found.reached, found.found[0].starts, missable_basin(0)) == (11, 11, 1)


def test_starts_beside_a_mode_change_only_free_coordinates_and_often_few():
    target, free = linear(None, 12), np.arange(12) < 8
    changed = beside_modes(target, np.full((1, 12), 0.5), 2000, free, RNG) != 0.5
    assert not changed[:, ~free].any() and changed.any(axis=1).all()
    assert (changed.sum(axis=1) == 1).mean() == approx(np.log(2) / np.log(9), abs=0.04)


def test_only_well_measured_parameters_clear_of_an_edge_stay_linear():
    target = linear(None, 4)
    place = np.array([0, 0, target.bounds[1, 2], 0.3])
    chosen = coordinates.for_sampling(
        target, [LocalMaximum(place, 0, np.diag([0.01, 0.5, 0.01, 1e-8]))], "auto"
    )
    assert chosen.linear.tolist() == [True, False, False, True]
    assert (chosen.origin, chosen.zoom) == (approx([0, 0, 0, 0.3]), approx([1, 1, 1, 3e6]))


@pytest.mark.parametrize("d", [3, 45])
def test_the_chains_of_a_skewed_mode_keep_out_of_a_heavier_one(d):
    def function(x):
        return (
            np.logaddexp(x[:, 0] - np.exp(x[:, 0]), 9 - (x[:, 0] - 5) ** 2 / 0.5)
            - np.square(x[:, 1:]).sum(1) / 2
        )

    target, starts = linear(function, d, 20), np.outer([0.0, 5.0], np.eye(d)[0])
    found = Maxima()
    found.add(target, maximise(target, target.coordinates(starts)), np.ones(2))
    heavy, light = found.above(-99)
    x = target.parameters(explore(target, [light], [heavy], 128, False, 16, Seed(0)).points)[:, 0]
    assert x.max() < 3 and (x.mean(), x.std()) == approx((-np.euler_gamma, np.pi / 6**0.5), abs=0.2)


@pytest.mark.parametrize("asked", [{"steps": 2000}, {"max_evaluations": 60_000}, {"ascent": False}])
def test_random_walks_find_both_modes_within_their_limit(asked):
    def function(x):
        return np.logaddexp(*(-np.square(x - centre).sum(axis=1) * 2 for centre in (-4, 4)))

    found = find_modes(linear(function, 2), Settings(PrerunSettings(chains=32, **asked)), Context(Seed(0)))
    means = np.array([found.target(linear(None, 2)).parameters(g.points).mean() for g in found.groups])
    assert np.sort(means) == approx([-4, 4], abs=0.05) and not found.problems
    assert found.evaluations <= asked.get("max_evaluations", np.inf)
