"""The map from a standard normal to a prior, far out in its tails and next to its edges."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from bfit.stats.distributions import Gaussian, LogUniform, Uniform, asymmetric
from bfit.stats.priors import JointPrior, Prior

FAR = [-300, -60, -34.7, -34.5, -20, -12.1, -11.9, -7, -2, 0.3, 5.5, 9, 11.97, 13, 34.5, 34.7, 60, 300]
CASES = [
    (Prior(asymmetric(0, 0.8, 1.2)), FAR),
    (Prior(asymmetric(3, 5, 0.6)), FAR),
    (Prior(asymmetric(0, 1, 1.02)), FAR),
    (Prior(Gaussian(1, 2), -1e4, 1e4), FAR),
    (Prior(Gaussian(0.5, 1), 0, np.inf), [u for u in FAR if u > -25]),
    (Prior(Gaussian(-6, 1), 0, 90), [u for u in FAR if -25 < u < 90]),
    (Prior(asymmetric(-2, 1, 3), -np.inf, 0), [u for u in FAR if u < 25]),
    (Prior(Uniform(0, 3), 0, 3), [-20, -12.1, -11.9, -7, -2, 0.3, 4]),
    (Prior(LogUniform(1e-30, 1e5), 1e-30, 1e5), [-4, -2, -0.51, 0.3, 1.7, 4]),
]


@pytest.mark.parametrize(("prior", "deviates"), CASES)
def test_the_map_its_inverse_and_its_jacobian_agree(prior, deviates):
    joint, u, step = JointPrior([prior]), np.array(deviates, dtype=float)[:, None], 1e-4
    x = joint.from_normal(u)
    slope = (joint.from_normal(u + step) - joint.from_normal(u - step))[:, 0] / (2 * step)
    assert joint.log_density(x) + np.log(slope) == approx(stats.norm.logpdf(u[:, 0]), abs=4e-4)
    assert joint.to_normal(x) == approx(u, abs=1e-5)


def test_correlated_priors_keep_their_jacobian_in_the_tails():
    priors = [Prior(Gaussian(1, 2)), Prior(Gaussian(0, 1), -3, 500)]
    joint = JointPrior(priors, [([0, 1], np.array([[1, 0.6], [0.6, 1]]))])
    u, steps = np.array([[25.0, 40.0]]), 1e-4 * np.eye(2)
    jacobian = np.linalg.det((joint.from_normal(u + steps) - joint.from_normal(u - steps)) / 2e-4)
    x = joint.from_normal(u)
    assert joint.log_density(x)[0] + np.log(jacobian) == approx(stats.norm.logpdf(u).sum(), abs=1e-4)
    assert joint.to_normal(x) == approx(u)


@pytest.mark.parametrize("prior", [prior for prior, _ in CASES])
def test_the_map_never_gives_an_edge(prior):
    x = JointPrior([prior]).from_normal(np.array([[-1e6], [-40], [-9], [9], [40], [1e6]]))
    assert ((x > prior.low) & (x < prior.high)).all()


def test_a_log_uniform_prior_is_scipys():
    prior, u = Prior(LogUniform(2, 3e4), 2, 3e4), np.linspace(-4, 4, 23)
    x = JointPrior([prior]).from_normal(u[:, None])[:, 0]
    assert x == approx(stats.loguniform(2, 3e4).ppf(stats.norm.cdf(u)), rel=1e-5)
    assert prior.log_density(x) == approx(stats.loguniform(2, 3e4).logpdf(x))
