"""The sampler's building blocks, against closed forms."""

from dataclasses import fields

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from bfit.sampling.final_sample import Sums
from bfit.sampling.groups import link_pairs, r_value
from bfit.sampling.proposal.cluster import long_patches, merge_patches
from bfit.sampling.proposal.density import Draws, GroupDensity, Proposal
from bfit.sampling.proposal.mixture import Mixture
from bfit.sampling.proposal.transport import BoxCox, Whitening, fit_transport_map
from bfit.sampling.rules import join_first_fit, stepped_scale

MEANS = np.array([[-2.0, 0.0], [2.0, 1.0]])
COVARIANCES = np.array([[[1.0, 0.5], [0.5, 1.0]], [[0.3, 0.0], [0.0, 2.0]]])


@pytest.mark.parametrize("dof", [None, 5.0])
def test_mixture_density_and_update(dof):
    truth = Mixture(np.array([0.3, 0.7]), MEANS, COVARIANCES, dof)
    y = truth.draw(100_000, np.random.default_rng(0))
    parts = [
        stats.multivariate_t(m, c, df=dof or 1e9).pdf(y[:, ::5000].T)
        for m, c in zip(MEANS, COVARIANCES, strict=True)
    ]
    assert truth.log_density(y[:, ::5000]) == approx(np.log(truth.weights @ parts), abs=1e-4)
    fitted = Mixture(np.array([0.5, 0.5]), MEANS / 2, np.array([np.eye(2)] * 2), dof)
    for _ in range(30):
        fitted = fitted.updated(y, np.ones(100_000), 100_000, 0, 0)
    assert fitted.weights == approx(truth.weights, abs=0.01)
    assert (fitted.means, fitted.covariances) == (approx(MEANS, abs=0.03), approx(COVARIANCES, abs=0.05))


def test_a_fitted_density_straightens_a_banana_and_is_normalised():
    rng, n = np.random.default_rng(1), 50_000

    def log_density(u):
        return stats.norm.logpdf([u[:, 0], u[:, 1] - u[:, 0] ** 2 / 2]).sum(axis=0) + stats.loggamma(
            1
        ).logpdf(u[:, 2])

    u = np.column_stack([rng.normal(size=(n, 2)), np.log(rng.exponential(size=n))])
    u[:, 1] += u[:, 0] ** 2 / 2
    whitening = Whitening.of(u.mean(axis=0), np.cov(u.T), np.eye(3))
    z = whitening.forward(u)
    bending, y = fit_transport_map(z, np.full(n, 1 / n), n, 2)
    assert bending.inverse(y) == approx(z, abs=1e-4)
    density = GroupDensity(whitening, bending, Mixture(np.ones(1), np.zeros((1, 2)), np.eye(2)[None]), 0.05)
    draws = density.draw(n, rng)
    weights = np.exp(
        log_density(draws.clip(-50, 50)) - density.log_densities(draws, np.ones(n, dtype=bool))[1]
    )
    assert weights.mean() == approx(1, abs=4 * weights.std() / np.sqrt(n))
    assert weights.std() < 0.25


def test_r_and_both_ways_of_grouping():
    assert r_value(np.array([[0.0], [2.0]]), np.array([[1.0], [3.0]])) == approx(1 + 1.5 * 2 / 2)
    states = (
        np.random.default_rng(2).normal(size=(6, 2000, 1)) + np.array([0, 9, 1, 2, 3, 9.1])[:, None, None]
    )
    assert link_pairs(states, np.zeros((6, 2000)), 2.0).tolist() == [0, 1, 0, 0, 0, 1]
    assert join_first_fit(states, np.zeros((6, 2000)), 2.0).tolist() == [0, 1, 0, 2, 2, 1]


def test_the_thesis_scale_rule():
    assert stepped_scale(np.array([3, 3, 3, 200.0]), np.array([0.1, 0.2, 0.4, 0.4])).tolist() == [
        2,
        3,
        4.5,
        200,
    ]


def test_long_patches_follow_the_integer_partition():
    means, _ = long_patches(np.arange(4.0)[:, None, None] * np.ones((4, 10, 1)), 6)
    assert means.ravel().tolist() == [0, 0, 1, 1, 2, 3]


def test_merged_patches_keep_their_moments():
    patches = np.array([[-11.0], [-9.0], [9.5], [10.5]]), np.ones((4, 1, 1))
    means, covariances = merge_patches(*patches, np.array([[-1.0], [1.0], [99.0]]), np.ones((3, 1, 1)), 0)
    assert (means.ravel(), covariances.ravel()) == (approx([-10, 10]), approx([2, 1.25], abs=1e-3))


def test_a_warp_straightens_a_hyperbola_and_keeps_the_density_normalised():
    rng = np.random.default_rng(3)
    logs = rng.normal(size=(20_000, 2)) @ [[0.25, -0.25], [0, 0.02]]
    u = np.column_stack([np.exp(logs), rng.normal(size=20_000)])
    warp = BoxCox.of(u, len(u))
    v, log_jacobian = warp.forward(u)
    assert sorted(warp.columns) == [0, 1] and np.corrcoef(u.T)[0, 1] > -0.95 > -0.995 > np.corrcoef(v.T)[0, 1]
    far = 3 * u - 2
    back, same = warp.inverse(warp.forward(far)[0])
    assert (back, same) == (approx(far), approx(warp.forward(far)[1]))
    slopes = (warp.forward(u + 1e-7)[0] - v) / 1e-7
    assert np.log(slopes).sum(axis=1) == approx(log_jacobian, abs=1e-5)


@pytest.mark.parametrize("d", [6, 60])
def test_the_density_that_comes_with_the_draws_is_the_one_evaluated_afresh(d):
    rng = np.random.default_rng(4)
    u = rng.gamma(6, size=(6000, d))
    u[:, 1:] += 0.1 * u[:, :1] ** 2 + 0.1 * u[:, :1] * rng.normal(size=(6000, d - 1))
    warp = BoxCox.of(u, 6000)
    v = warp.forward(u)[0]
    whitening = Whitening.of(v.mean(axis=0), np.cov(v.T), np.eye(d))
    bending, _ = fit_transport_map(whitening.forward(v), np.full(6000, 1 / 6000), 6000, 2)
    mixture = Mixture(np.array([0.3, 0.7]), MEANS / 4, COVARIANCES)
    groups = [GroupDensity(whitening, bending, mixture, 0.05, warp=w) for w in (warp, None)]
    proposal = Proposal(groups, np.array([0.6, 0.4]), np.array([0.5, 0.5]))
    points, log_density, _ = proposal.sample(2000, rng)
    assert log_density == approx(proposal.log_density(points, np.zeros(2000, dtype=int)), abs=2e-3)


def test_a_heavy_draw_dominates_however_many_light_ones_were_dropped():
    drawn, kept = np.r_[np.log(1000), np.zeros(60_000)], np.r_[np.log(1000), np.full(600, np.log(100))]
    zeros = np.zeros(len(kept), dtype=int)
    rows = {field.name: zeros for field in fields(Draws)} | {"points": zeros[:, None], "log_weights": kept}
    assert Sums.of(Draws(**rows), 1, drawn).dominated
