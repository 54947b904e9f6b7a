"""Credible sets and contours hold what they say, and have the right shape."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.interpolate import interpn

from bfit.stats.marginals import LEVELS, credible_set, describe, estimate_density

HALF_WIDTHS = {name: stats.norm.ppf(0.5 + p / 2) for name, p in LEVELS.items()}


def even(values):
    return np.full(len(values), 1 / len(values))


def in_set(intervals, x):
    return np.any([(x >= low) & (x <= high) for low, high in intervals], axis=0)


def in_contour(density, name, x, y):
    heights = interpn(density.axes, density.values, (x, y), bounds_error=False, fill_value=0)
    return heights >= getattr(density, f"level_{name}")


def random_posterior(rng, n):
    """Up to four modes, each perhaps thin, bent, cut at an edge, long-tailed or wrapped around."""
    parts = []
    for share in rng.dirichlet(np.ones(rng.integers(1, 5))):
        x, y = rng.standard_t(rng.choice([2, 100]), (2, int(n * share) + 1))
        y = y * 10 ** rng.uniform(-1, 0) + rng.normal() * x + rng.choice([0, 0.5]) * x**2
        shapes = [x, np.abs(x), np.exp(np.minimum(2 * x, 20)), x % (2 * np.pi), stats.norm.cdf(x)]
        parts.append(
            np.array([shapes[rng.integers(5)], y]) * 10 ** rng.uniform(-1, 1) + rng.normal(0, 10, (2, 1))
        )
    x, y = rng.permutation(np.hstack(parts), axis=1) * 10 ** rng.uniform(-12, 9, (2, 1))
    weights = np.exp(rng.uniform(0, 1) * rng.normal(size=len(x))) * (rng.random(len(x)) > 0.1)
    return x, y, weights / weights.sum()


@pytest.mark.parametrize("seed", range(9))
def test_sets_and_contours_of_random_posteriors_hold_their_probability(seed):
    rng = np.random.default_rng(seed)
    x, y, weights = random_posterior(rng, 8000)
    bins = None if seed % 3 else int(rng.integers(5, 100))
    pair = estimate_density([x, y], weights, bins)
    for name, probability in LEVELS.items():
        assert weights @ in_contour(pair, name, x, y) == approx(probability, abs=0.002)
        for column in (x, y):
            intervals = describe(column, weights, bins)[0]["intervals"][name]
            assert weights @ in_set(intervals, column) == approx(probability, abs=0.004)


@pytest.mark.parametrize("bins", [None, 80])
@pytest.mark.parametrize("shape", [stats.expon(), stats.lognorm(2.5), stats.halfnorm(), stats.halfcauchy()])
def test_a_falling_density_gives_an_upper_limit(shape, bins):
    values = shape.rvs(100_000, random_state=2)
    intervals = describe(values, even(values), bins)[0]["intervals"]
    for name, probability in LEVELS.items():
        ((low, high),) = intervals[name]
        assert shape.cdf([low, high]) == approx([0, probability], abs=0.005)


def test_two_narrow_modes_far_apart():
    rng, n = np.random.default_rng(1), 200_000
    offsets = rng.normal(0, 1.5, n)
    weights = np.exp(stats.norm.logpdf(offsets) - stats.norm.logpdf(offsets, 0, 1.5))
    description, _ = describe(1e-9 * (offsets + 1e5 * rng.integers(2, size=n)), weights / weights.sum())
    for name, half in HALF_WIDTHS.items():
        ends = 1e9 * np.array(description["intervals"][name]) - [[0], [1e5]]
        assert ends == approx(np.array([[-half, half]] * 2), abs=0.03)


def test_a_light_but_high_peak_belongs_to_the_set():
    rng = np.random.default_rng(3)
    values = rng.permutation(np.r_[rng.normal(size=99_000), rng.normal(25, 0.01, 1000)])
    # Both peaks are equally high, so the set reaches equally many σ into each.
    main, light = credible_set(values, even(values), 0.9)
    assert [*main, *(100 * (np.array(light) - 25))] == approx([-1.645, 1.645] * 2, rel=0.35)
    assert main == approx((-1.645, 1.645), abs=0.03)


def test_a_flat_density_gives_central_sets():
    x, y = np.random.default_rng(4).uniform(2, 4, (2, 50_000))
    assert describe(x, even(x))[0]["intervals"]["68"] == [approx([2.32, 3.68], abs=0.015)]
    inside = in_contour(estimate_density([x, y], even(x)), "68", x, y)
    assert [x[inside].min(), y[inside].max()] == approx([3 - 0.68**0.5, 3 + 0.68**0.5], abs=0.02)


def test_a_phase_at_the_ends_of_its_range_is_one_peak():
    values = (np.random.default_rng(5).normal(3.0, 0.3, 50_000) + np.pi) % (2 * np.pi) - np.pi
    found = describe(values, even(values), period=(-np.pi, np.pi))[0]
    assert [found["mean"], found["median"], found["sd"]] == approx([3, 3, 0.3], abs=0.01)
    assert np.ravel(found["intervals"]["68"]) == approx([-np.pi, 3.298 - 2 * np.pi, 2.702, np.pi], abs=0.02)


def test_a_constant_has_no_density():
    description, density = describe(np.full(1000, 0.25), np.full(1000, 1e-3))
    assert (density, description["intervals"]["68"]) == (None, [[0.25, 0.25]])


def test_one_heavy_draw_makes_no_island():
    values, weights = np.random.default_rng(0).standard_normal(500_000), np.ones(500_000)
    values[0], weights[0] = 4, 5000
    half = stats.norm.ppf(0.5 + 0.95 * 1.01 / 2)
    assert credible_set(values, weights, 0.95) == [approx((-half, half), abs=0.03)]


def test_one_heavy_draw_makes_no_needle():
    values, weights = np.random.default_rng(0).standard_normal(60_000), np.ones(60_000)
    values[0], weights[0] = 0.8, 500
    density = estimate_density([values], weights)
    assert density.values == approx(stats.norm.pdf(density.axes[0]), abs=0.012)


def test_two_small_modes_far_apart_are_no_band():
    rng = np.random.default_rng(7)
    x, y = rng.normal(size=(2, 40_000))
    far = 1e5 * rng.integers(2, size=len(x))
    inside = in_contour(estimate_density([x + far, y + far], even(x)), "68", x + far, y + far)
    assert np.hypot(x, y)[inside].max() == approx(np.sqrt(-2 * np.log(0.32)), rel=0.1)


def test_a_thin_ring_has_its_width():
    rng, across = np.random.default_rng(8), np.linspace(-5, 5, 1001)
    z = rng.normal(1, 0.02, 100_000) * np.exp(2j * np.pi * rng.random(100_000))
    density = estimate_density([z.real, z.imag], even(z))
    rays = (1 + 0.02 * across) * np.exp(1j * np.arange(13))[:, None]
    for name, half in HALF_WIDTHS.items():
        assert 5 * in_contour(density, name, rays.real, rays.imag).mean(axis=1) == approx(half, rel=0.1)


def test_the_levels_of_a_gaussian():
    x, y = np.random.default_rng(3).normal(size=(2, 100_000))
    density = estimate_density([x, 3 * y + x], even(x))
    assert [density.level_68, density.level_95] == approx(np.array([0.32, 0.05]) / (2 * np.pi * 3), rel=0.04)


@pytest.mark.parametrize("curve", [lambda x: -0.7 * x, lambda x: np.sin(1.5 * x), lambda x: 0.3 * x**2])
def test_a_thin_band_has_its_width(curve):
    rng, sigma, across = np.random.default_rng(6), 0.01, np.linspace(-5, 5, 1001)
    x = rng.uniform(-2, 2, 100_000)
    density = estimate_density([x, curve(x) + sigma * rng.normal(size=len(x))], even(x))
    along = np.linspace(-1.8, 1.8, 13)[:, None]
    for name, half in HALF_WIDTHS.items():
        inside = in_contour(density, name, along, curve(along) + sigma * across)
        assert 5 * inside.mean(axis=1) == approx(half, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_chance_leaves_no_notch_in_a_gaussian_s_contour(seed):
    rng = np.random.default_rng(seed)
    z, weights = rng.standard_normal((2, 100_000)), np.exp(0.35 * rng.standard_normal(100_000))
    density = estimate_density([z[0], 0.3 * z[0] + z[1]], weights / weights.sum())
    angles = np.linspace(0, 2 * np.pi, 145)
    x, y = np.sqrt(-2 * np.log(0.05)) * np.array([np.cos(angles), np.sin(angles)])
    logs = np.log(interpn(density.axes, density.values, np.column_stack([x, 0.3 * x + y])))
    assert np.abs(np.diff(logs, 2)).max() < 0.01


def test_peaks_at_both_edges_stay_in_the_set():
    x = np.random.default_rng(0).beta(0.5, 0.5, 100_000)
    (start, _), (_, end) = intervals = credible_set(x, even(x), 0.95)
    assert (start, end) == (x.min(), x.max())
    assert in_set(intervals, x).mean() == approx(0.95, abs=0.005) and not in_set(intervals, 0.5 * np.ones(1))


def test_the_sets_of_a_ring_s_projection_are_nested_and_keep_its_peaks():
    rng = np.random.default_rng(0)
    x = rng.normal(1, 0.02, 100_000) * np.cos(rng.uniform(0, 2 * np.pi, 100_000))
    inner, outer = describe(x, even(x))[0]["intervals"].values()
    assert in_set(outer, np.ravel(inner)).all() and not in_set(outer, np.zeros(1))
    assert in_set(outer, x).mean() == approx(0.95, abs=0.005)
