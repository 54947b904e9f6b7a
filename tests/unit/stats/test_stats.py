"""Priors and measurement densities, against SciPy and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.integrate import quad

from bfit.measurements.gaussians import MultivariateGaussian, SplitGaussian
from bfit.measurements.likelihood import JointLikelihood
from bfit.measurements.tabulated import Amoroso
from bfit.stats.distributions import Gaussian, Uniform, asymmetric
from bfit.stats.priors import JointPrior, Prior
from bfit.stats.weights import pareto_k, systematic_resample

PRIORS = [
    Prior(Uniform(-1, 3), -1, 3),
    Prior(Gaussian(1, 0.15), 0.55, 1.45),
    Prior(Gaussian(0, 1), 5, 7),
    Prior(asymmetric(4.19, 0.06, 0.18), 4.01, 4.73),
    Prior(asymmetric(-2.1, 1.6, 0.9), -6.9, 0.6),
    Prior(asymmetric(0, 1, 9), -3, 200),
]


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ((1.27, 0.09, 0.07), (1.20163360088, 0.104663197835, 1.92168769069)),
        ((4.19, 0.06, 0.18), (4.13820762892, -0.0278599238481, 0.155824059292)),
    ],
)
def test_loggamma_of_the_quark_masses(errors, expected):
    shape = asymmetric(*errors)
    assert (shape.location, shape.scale, shape.shape) == approx(expected, rel=1e-8)


@given(st.floats(0.1, 1), st.floats(0.1, 1))
def test_loggamma_meets_its_three_conditions(minus, plus):
    shape = asymmetric(2.0, minus, plus)
    assert shape.mode == approx(2.0)
    assert shape.log_density(2 - minus) == approx(shape.log_density(2 + plus), abs=3e-4)
    assert quad(lambda x: np.exp(shape.log_density(x)), 2 - minus, 2 + plus)[0] == approx(0.682689492)


def test_loggamma_is_scipys():
    shape, x = asymmetric(-2.1, 1.6, 0.9), np.linspace(-9, 0.5, 20)
    assert shape.log_density(x) == approx(stats.loggamma(shape.shape, shape.location, shape.scale).logpdf(x))


@pytest.mark.parametrize("prior", PRIORS)
def test_priors_are_normalised_and_the_probit_map_gives_their_quantiles(prior):
    u = np.array([-4.1, -1.234, 0.017, 0.9, 3.3, 40])
    x = JointPrior([prior]).from_normal(u[:, None])[:, 0]
    below = [
        quad(lambda v: np.exp(prior.log_density(np.array(v))), prior.low, end, limit=200)[0] for end in x
    ]
    assert below == approx(stats.norm.cdf(u), abs=2e-7)
    assert prior.log_density(np.array([prior.low - 1e-9, prior.high + 1e-9])).tolist() == [-np.inf] * 2


def test_an_untruncated_gaussian_has_no_last_knot():
    assert JointPrior([Prior(Gaussian(1, 2))]).from_normal(np.array([[-30.0], [30.0]])).ravel() == approx(
        [-59, 61]
    )


def test_measurement_densities():
    covariance = np.array([[1.0, 0.3, -0.2], [0.3, 0.5, 0.1], [-0.2, 0.1, 2.0]])
    x = np.random.default_rng(0).normal(1, 1, (3, 50))
    cases = [
        (SplitGaussian(1, 0.5, 2, step=True), [1], stats.norm.logpdf(x[1], 1, np.where(x[1] > 1, 2, 0.5))),
        (
            MultivariateGaussian(np.arange(3.0), covariance),
            [2, 0, 1],
            stats.multivariate_normal(range(3), covariance).logpdf(x[[2, 0, 1]].T),
        ),
        (Amoroso(3, 0.8, 1.7), [0], stats.gengamma(0.8, 1.7, scale=3).logpdf(x[0])),
    ]
    for density, rows, expected in cases:
        assert JointLikelihood([(density, rows)])(x) == approx(expected)
    assert JointLikelihood([case[:2] for case in cases])(x) == approx(sum(case[2] for case in cases))


def test_amoroso_from_lhcbs_quantiles():
    found = Amoroso.from_quantiles({0.1: 5.58368e-10, 0.5: 2.031156e-9, 0.9: 4.452895e-9})
    assert (found.scale * 1e9, found.a, found.b) == approx((2.9708273, 0.82392613, 1.6993290), rel=1e-4)


@given(st.floats(0.2, 20), st.floats(0.3, 5))
def test_amoroso_from_any_quantiles(a, b):
    found = Amoroso.from_quantiles({p: stats.gengamma(a, b, scale=2).ppf(p) for p in (0.5, 0.9, 0.95)})
    assert (found.scale, found.a, found.b) == approx((2, a, b), rel=1e-5)


def test_pareto_k_of_a_known_tail():
    log_weights = 0.6 * np.random.default_rng(4).exponential(size=200_000)
    assert pareto_k(log_weights) == approx(0.6, abs=4 * 1.6 / np.sqrt(3 * np.sqrt(200_000)))


def test_systematic_resampling_rounds_each_expected_count():
    rng, weights = np.random.default_rng(0), np.array([0, 3.3, 0.4, 0, 6.1, 0.2, 0])
    assert systematic_resample(7 * weights, 10).tolist() == [1, 1, 1, 2, 4, 4, 4, 4, 4, 4]
    counts = np.array([np.bincount(systematic_resample(weights, 10, rng), minlength=7) for _ in range(2000)])
    assert (np.abs(counts - weights) < 1).all()
    assert counts.mean(axis=0) == approx(weights, abs=4 * 0.5 / np.sqrt(len(counts)))
