"""The densities of measurements, against closed forms."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.integrate import quad

from bfit.measurements.entries import FORMS, Counts, Measured
from bfit.measurements.gaussians import MultivariateGaussian, SplitGaussian
from bfit.measurements.likelihood import JointLikelihood
from bfit.measurements.tabulated import Amoroso, Tabulated

PAIR = MultivariateGaussian(np.array([0.23, -1.1]), np.array([[1.0, -1.2], [-1.2, 4.0]]))
X, Y = np.linspace(-6, 6, 31) + 0.05 * np.sin(np.arange(31)), np.linspace(-13, 11, 29)
SURFACE = Tabulated(
    (X, Y), 7 + PAIR.chi2(np.reshape(np.meshgrid(X, Y, indexing="ij"), (2, -1))).reshape(31, 29)
)
RATE = np.linspace(0.02, 20, 200)
DENSITIES = {
    "asymmetric": SplitGaussian(1, 0.5, 2),
    "correlated": PAIR,
    "skewed": MultivariateGaussian(PAIR.values, PAIR.covariance, np.array([0.3, -0.2])),
    "amoroso": Amoroso(3, 0.8, 1.7),
    "falling amoroso": Amoroso(3, 0.5, 1.7),
    "table": Tabulated((RATE,), -2 * stats.gamma(4).logpdf(RATE)),
    "surface": SURFACE,
    "deficit": Counts(observed=2, background=6, background_error=0.5).density(3, 0.9),
}
EXAMPLES = [
    {"value": 1, "error": {"minus": 0.5, "plus": 2}},
    {"value": 1, "stat": 0.5},
    {"value": 1, "stat": 0.5, "syst": 0.2},
    {"upper_limit": 3, "confidence": 0.9},
    {"upper_limit": 3, "confidence": 0.9, "counts": {"observed": 40, "background": 6}},
    {"table": {"x": [0, 1, 2, 4], "chi2": [9, 0.2, 1, 8]}},
    {"amoroso": {"scale": 3, "a": 2, "b": 1.7}},
]
"""An entry for each row of FORMS."""
each = pytest.mark.parametrize("density", DENSITIES.values(), ids=DENSITIES)


def log_likelihood(density, x):
    return JointLikelihood([(density, range(len(density.centre)))])(np.array(x, dtype=float, ndmin=2))


def test_an_asymmetric_error_is_continuous_and_normalised():
    density = SplitGaussian(1, 0.5, 2)
    below, above, low, high = log_likelihood(density, [1 - 1e-9, 1 + 1e-9, 0.5, 3])
    assert (above, low, high) == approx((below, below - 0.5, below - 0.5))
    assert quad(lambda x: np.exp(log_likelihood(density, [x])[0]), -9, 30, points=[1])[0] == approx(1)
    assert np.diff(log_likelihood(SplitGaussian(1, 0.5, 2, step=True), [1 - 1e-9, 1 + 1e-9])) == approx(
        -np.log(4)
    )


@pytest.mark.parametrize("size", [1, 5, 16, 17, 52, 140])
@pytest.mark.parametrize("points", [0, 1, 37])
def test_blocks_of_any_size(size, points):
    rng = np.random.default_rng(size)
    root, values = rng.normal(size=(size, 2 * size)), rng.normal(size=size)
    covariance, rows = root @ root.T, list(rng.permutation(size + 2)[:size])
    x = rng.normal(size=(size + 2, points))
    found = JointLikelihood([(PAIR, [1, 0]), (MultivariateGaussian(values, covariance), rows)])(x)
    expected = stats.multivariate_normal(values, covariance).logpdf(x[rows].T)
    assert found == approx(
        expected + stats.multivariate_normal(PAIR.values, PAIR.covariance).logpdf(x[[1, 0]].T)
    )


def test_each_member_of_a_set_takes_the_error_on_its_side():
    skewed = DENSITIES["skewed"]
    x = PAIR.values + np.array([1.3, -2.4 * 2])  # one error up, two down
    assert skewed.pulls(x) == approx([-1, 2])
    assert skewed.chi2(x) == approx((1 + 4 - 2 * 0.6 * 2) / (1 - 0.6**2))


def test_a_tabulated_gaussian_is_the_gaussian_inside_and_beyond_its_grid():
    x = np.random.default_rng(0).uniform(-4, 4, (2, 200))
    assert log_likelihood(SURFACE, x) == approx(log_likelihood(PAIR, x), abs=2e-3)
    assert SURFACE.centre == approx(PAIR.values, abs=1e-5)
    assert SURFACE.errors == approx(PAIR.errors, rel=2e-3)
    assert SURFACE.pulls(x[:, 0], 0.7) == approx(PAIR.pulls(x[:, 0], 0.7), abs=2e-3)
    assert SURFACE.gaussian().covariance == approx(PAIR.covariance, rel=2e-3)
    assert log_likelihood(SURFACE.marginal(1), x[1]) == approx(stats.norm(-1.1, 2).logpdf(x[1]), abs=2e-3)
    axis = np.linspace(-1.5, 3.5, 11)
    narrow = Tabulated((axis,), (axis - 1) ** 2)
    assert log_likelihood(narrow, 5 * x[0]) == approx(stats.norm(1).logpdf(5 * x[0]), abs=1e-3)


def test_a_table_follows_a_skewed_density():
    x = np.linspace(0.6, 15, 50)
    assert log_likelihood(DENSITIES["table"], x) == approx(stats.gamma(4).logpdf(x), abs=2e-3)
    assert DENSITIES["table"].centre == approx([3], abs=2e-3)


def test_zeros_and_cliffs_make_no_false_peak():
    table = Tabulated((np.arange(9.0),), np.array([np.inf, np.inf, 4, 1, 0, 1, 4, 900, 901]))
    x = np.linspace(-5, 15, 401)
    chi2 = table.chi2(x[None])
    assert table.centre == approx([4], abs=1e-6)
    assert (chi2 >= 0.5 * (x - 4) ** 2 - 1e-9).all()


def test_counted_events_give_the_poisson_likelihood_and_the_published_limit():
    density = Counts(observed=6, background=2.9).density(3.7e-5, 0.9)
    events = stats.gamma(7).isf(0.1 * stats.gamma(7).sf(2.9)) - 2.9
    signal = np.array([0, 1, 3.1, 12])
    expected = 2 * (stats.poisson.logpmf(6, 6) - stats.poisson.logpmf(6, signal + 2.9))
    assert density.chi2(signal[None] * 3.7e-5 / events) == approx(expected, abs=2e-3)


def test_an_uncertain_background_widens_the_likelihood():
    density = Counts(observed=40000, background=38000, background_error=150).density(1, 0.9)
    assert density.errors.mean() / density.centre[0] == approx(np.hypot(200, 150) / 2000, rel=0.01)


@pytest.mark.parametrize("keys", FORMS, ids=" ".join)
def test_the_members_of_each_form_agree(keys):
    entries = [entry for entry in EXAMPLES if set(entry) == set(keys)]
    assert entries, "add an entry with these keys to EXAMPLES"
    density = Measured(**entries[0]).density()
    centre, (minus, plus) = density.centre[0], density.errors[:, 0]
    assert density.chi2(np.array([[centre - minus, centre, centre + plus]])) == approx([1, 0, 1], abs=0.01)
    x = centre + plus * np.sinh(np.linspace(-9, 9, 20_001))
    assert np.trapezoid(np.exp(log_likelihood(density, x)), x) == approx(1, abs=2e-3)
    assert density.gaussian().values == approx(density.centre)
    assert 0.5 < 2 * density.gaussian().sigma[0] / (minus + plus) < 3
    offsets = density.offsets(4000, np.random.default_rng(0))
    assert offsets.shape == (1, 4000)
    # The share is 0.68 for a Gaussian, and 0.39 for a Laplace distribution.
    assert 0.35 < np.mean((-minus < offsets) & (offsets < plus)) < 0.8


@each
def test_chi2_is_that_of_the_likelihood(density):
    x = density.centre[:, None] + density.errors[1][:, None] * [0.5, 1, 3]
    assert density.chi2(x) == approx(2 * (density.log_peak - log_likelihood(density, x)))
    assert (density.pulls(x[:, 2]) < -1).all()
    assert pickle.loads(pickle.dumps(density)).chi2(x) == approx(density.chi2(x))
    if len(density.centre) == 1:
        assert density.chi2(x[:, 1]) == approx(1, abs=0.01)


@each
def test_a_moved_density_peaks_at_its_new_centre(density):
    centre = np.array([7.0, 9.0])[: len(density.centre)]
    moved = density.moved(centre).widened(0.1)
    x = centre[:, None] + np.random.default_rng(0).normal(0, 0.1, (len(centre), 300))
    assert moved.chi2(centre) == approx(0, abs=1e-6)
    assert moved.chi2(x).min() > 0
    assert moved.errors[1] == approx(0.1 * density.errors[1], rel=0.05)
    assert moved.gaussian().values == approx(centre)


@each
def test_a_change_of_sign_and_size(density):
    factors = np.array([-0.5, 3])[: len(density.centre)]
    x = density.centre[:, None] + density.errors[1][:, None] * [0.3, 2]
    assert density.scaled(factors).chi2(factors[:, None] * x) == approx(density.chi2(x), abs=2e-3)


@pytest.mark.parametrize("name", ["asymmetric", "skewed", "surface"])
def test_pseudo_data_have_a_chi2_distribution(name):
    density, rng = DENSITIES[name], np.random.default_rng(1)
    chi2 = density.chi2(density.centre[:, None] + density.offsets(3000, rng))
    assert stats.kstest(chi2, stats.chi2(len(density.centre)).cdf).pvalue > 0.01
    truth = density.centre + 50
    offset = density.offsets(1, np.random.default_rng(2))[:, 0]
    assert density.moved(truth - offset).chi2(truth) == approx(
        density.chi2(density.centre + offset), abs=1e-4
    )
