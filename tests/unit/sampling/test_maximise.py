"""Maxima against closed forms."""

import numpy as np
import pytest
from pytest import approx

from bfit.sampling.optimise import maximise
from bfit.sampling.target import Target
from bfit.stats.distributions import Gaussian, Uniform
from bfit.stats.priors import JointPrior, Prior


def flat(low, high):
    return Prior(Uniform(low, high), low, high)


def linear_model(d):
    """A target, and the mean and the covariance of its Gaussian posterior."""
    rng = np.random.default_rng(d)
    matrix, data = rng.normal(size=(d, 2 * d)), rng.normal(size=2 * d) * 3
    prior = JointPrior([flat(-50, 50)] * 2 + [Prior(Gaussian(0, 1))] * (d - 2))
    covariance = np.linalg.inv(matrix @ matrix.T + np.diag(np.arange(d) > 1))
    target = Target(prior, lambda x: -0.5 * ((x @ matrix - data) ** 2).sum(axis=1))
    return target, covariance @ matrix @ data, covariance


@pytest.mark.parametrize("guided", [False, True])
def test_a_profile_follows_the_conditional_mean(guided):
    target, mean, covariance = linear_model(60)
    sigma = np.sqrt(np.diag(covariance))
    best = maximise(target, np.zeros(60), covariance if guided else None)
    assert best.converged and best.point / sigma == approx(mean / sigma, abs=0.02)
    held = maximise(target, best.point, covariance if guided else None, {1: mean[1] + 3 * sigma[1]})
    assert held.converged and held.point[1] == mean[1] + 3 * sigma[1]
    assert best.value - held.value == approx(4.5, abs=1e-3)
    assert held.evaluations < (5 if guided else 100) * 60


def test_a_maximum_on_an_edge_that_seemed_far():
    target = Target(
        JointPrior([flat(0, 1), flat(-9, 9)]),
        lambda x: -50 * ((x - [[-1, 0]]) @ [[1, -1], [0, 1]]) ** 2 @ [1, 1],
    )
    best = maximise(target, np.array([0.9, 0.0]), 0.01 * np.eye(2))
    assert best.converged and best.point == approx([0, 1], abs=2e-3)


def test_a_phase_passes_the_end_of_its_range():
    target = Target(
        JointPrior([flat(-np.pi, np.pi)]), lambda x: 9 * np.cos(x[:, 0] + 3), periodic=np.array([True])
    )
    assert maximise(target, np.array([2.5])).point == approx([-3], abs=2e-3)


@pytest.mark.parametrize(("smooth", "start"), [(True, 0.7), (False, 0.0)])
def test_a_maximum_on_a_step(smooth, start):
    prior = JointPrior([flat(-9, 9)] * 2)
    target = Target(prior, lambda x: (x[:, 0] > 0.5) - 0.5 * (x**2).sum(axis=1), smooth=smooth)
    best = maximise(target, np.array([start, 1.0]), np.eye(2))
    assert best.converged and best.value + np.log(18**2) == approx(0.875, abs=3e-3)


def test_a_search_that_is_cut_short_says_so():
    target, *_ = linear_model(60)
    best = maximise(target, np.zeros(60), max_evaluations=2000)
    assert not best.converged and best.evaluations <= 2000
