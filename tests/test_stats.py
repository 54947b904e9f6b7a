"""Priors, measurement densities and smallest sets, against SciPy and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.integrate import quad

from bfit.sampling.diagnostics import pareto_k
from bfit.stats.densities import describe, estimate_density
from bfit.stats.distributions import Gaussian, Uniform, asymmetric
from bfit.stats.measurements import Amoroso, Likelihood, MultivariateGaussian, SplitGaussian
from bfit.stats.priors import JointPrior, Prior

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
        (SplitGaussian(1, 0.5, 2), [1], stats.norm.logpdf(x[1], 1, np.where(x[1] > 1, 2, 0.5))),
        (
            MultivariateGaussian(np.arange(3.0), covariance),
            [2, 0, 1],
            stats.multivariate_normal(range(3), covariance).logpdf(x[[2, 0, 1]].T),
        ),
        (Amoroso(3, 0.8, 1.7), [0], stats.gengamma(0.8, 1.7, scale=3).logpdf(x[0])),
    ]
    for density, rows, expected in cases:
        assert Likelihood([(density, rows)])(x) == approx(expected)
    assert Likelihood([case[:2] for case in cases])(x) == approx(sum(case[2] for case in cases))


def test_amoroso_from_lhcbs_quantiles():
    found = Amoroso.from_quantiles({0.1: 5.58368e-10, 0.5: 2.031156e-9, 0.9: 4.452895e-9})
    assert (found.scale * 1e9, found.a, found.b) == approx((2.9708273, 0.82392613, 1.6993290), rel=1e-4)


@given(st.floats(0.2, 20), st.floats(0.3, 5))
def test_amoroso_from_any_quantiles(a, b):
    found = Amoroso.from_quantiles({p: stats.gengamma(a, b, scale=2).ppf(p) for p in (0.5, 0.9, 0.95)})
    assert (found.scale, found.a, found.b) == approx((2, a, b), rel=1e-5)


def test_smallest_sets_of_two_narrow_modes_far_apart():
    rng, n = np.random.default_rng(1), 200_000
    modes = rng.integers(2, size=n)
    offsets = rng.normal(0, 1.5, n)
    weights = np.exp(stats.norm.logpdf(offsets) - stats.norm.logpdf(offsets, 0, 1.5))
    description, _ = describe(1e-9 * (offsets + 1e5 * modes), weights / weights.sum(), modes)
    for level, half in (("68", stats.norm.ppf(0.84)), ("95", stats.norm.ppf(0.975))):
        ends = 1e9 * np.array(description["intervals"][level]) - [[0], [1e5]]
        assert ends == approx(np.array([[-half, half]] * 2), abs=0.03)


def test_a_smallest_set_starts_at_a_boundary():
    values = np.random.default_rng(2).exponential(size=200_000)
    description, _ = describe(values, np.full(len(values), 1 / len(values)))
    assert description["intervals"]["95"] == [approx([0, -np.log(0.05)], abs=0.04)]


def test_a_constant_has_no_density():
    description, density = describe(np.full(1000, 0.25), np.full(1000, 1e-3))
    assert (density, description["intervals"]["68"]) == (None, [[0.25, 0.25]])


def test_the_level_of_a_smallest_region():
    x, y = np.random.default_rng(3).normal(size=(2, 200_000))
    density = estimate_density([x, 3 * y + x], np.full(len(x), 1 / len(x)))
    assert density.level(0.68) == approx(0.32 / (2 * np.pi * 3), rel=0.04)


def test_pareto_k_of_a_known_tail():
    log_weights = 0.6 * np.random.default_rng(4).exponential(size=200_000)
    assert pareto_k(log_weights) == approx(0.6, abs=4 * 1.6 / np.sqrt(3 * np.sqrt(200_000)))


def test_one_heavy_draw_makes_no_island():
    values, weights = np.random.default_rng(0).standard_normal(500_000), np.ones(500_000)
    values[0], weights[0] = 4, 5000
    density = estimate_density([values], weights / weights.sum())
    assert np.ravel(density.intervals(0.95)) == approx([-1.96, 1.96], abs=0.03)
