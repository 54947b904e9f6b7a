"""Fits in memory with many nuisances, phases and huge ranges, against closed forms."""

from contextlib import suppress

import h5py
import numpy as np
import pytest
from conftest import SMALL, dataset, sample, write
from pytest import approx
from scipy import special, stats

import bfit as package
from bfit.inference.fit import fit_settings
from bfit.runtime.workers import Workers
from bfit.sampling.context import Context, Seed
from bfit.sampling.diagnostics import missable_basin
from bfit.sampling.final_sample import MemorySink
from bfit.sampling.modes.variational import GaussianFitter, ModeGaussian
from bfit.sampling.settings import PmcSettings, PrerunSettings, Settings
from bfit.sampling.steps import find_modes, fit, propose
from bfit.sampling.steps import sample as importance_sample
from bfit.sampling.target import Coordinates, Target
from bfit.stats import distributions
from bfit.stats.priors import JointPrior, Prior
from bfit.storage.artifacts import restore, store

NUISANCES = 42
MIXING = np.random.default_rng(0).normal(0, 0.1, NUISANCES)
WIDTH = np.sqrt(0.1**2 + MIXING @ MIXING / 9)


def flat(low, high):
    return Prior(distributions.Uniform(low, high), low, high)


def among_nuisances(log_likelihood, fitted=1, **more):
    prior = JointPrior([flat(-10, 10)] * fitted + [Prior(distributions.Gaussian(0, 1))] * NUISANCES)
    return Target(prior, log_likelihood, nuisance=np.arange(fitted + NUISANCES) >= fitted, **more)


def peak(x, centre):
    """Normalised in the first column, whatever the nuisances are."""
    return -0.5 * ((x[:, 0] - centre - x[:, -NUISANCES:] @ MIXING / 3) / 0.1) ** 2 - np.log(
        0.1 * np.sqrt(2 * np.pi)
    )


def quick(target, ess=10_000, **prerun):
    done = fit(
        target,
        Settings(PrerunSettings(**{"scouts": 64, "chains": 64} | prerun), pmc=PmcSettings(ess=ess)),
        seed=1,
    )
    assert not done.problems
    return done


def near(done, truth):
    return done.result.log_evidence == approx(truth, abs=max(4 * done.result.log_evidence_error, 0.002))


def test_gaussian_modes_need_no_map_and_the_sample_ends_at_its_ess():
    target = among_nuisances(lambda x: np.logaddexp(peak(x, -3) + np.log(0.8), peak(x, 6) + np.log(0.2)))
    done = quick(target, scouts=1024)
    assert near(done, -np.log(20)) and 10_000 <= done.result.ess < 11_000
    assert [mode.mass for mode in done.result.modes] == approx([0.8, 0.2], abs=0.02)
    assert all(density.bending is None for density in done.result.proposal.groups)
    mean, covariance = done.rows.moments(0)
    assert (mean[0], covariance[0, 0] ** 0.5) == (approx(-3, abs=0.02), approx(WIDTH, rel=0.04))
    assert missable_basin(done.found.starts) < 0.005 < missable_basin(done.found.full_starts) < 0.025
    assert done.result.evaluations < 400_000


def test_a_mode_that_a_nuisance_makes_is_found():
    def log_likelihood(x):
        return peak(x, 0) + np.logaddexp(*(stats.norm.logpdf(x[:, 5], mean, 0.1) for mean in (0.1, -1.6)))

    done, heights = (
        quick(among_nuisances(log_likelihood), scouts=256),
        stats.norm.pdf([0.1, -1.6], 0, 1.01**0.5),
    )
    assert near(done, np.log(heights.sum() / 20))
    assert [mode.mass for mode in done.result.modes] == approx(heights / heights.sum(), abs=0.02)


@pytest.mark.parametrize(("d", "base"), [(4, 1.0), (6, 0.5)])
def test_a_wide_base_under_a_narrow_peak_is_not_lost(d, base):
    def log_likelihood(x):
        square = np.square(x[:, :d]).sum(axis=1)
        return np.logaddexp(*(-square / (2 * s**2) - d / 2 * np.log(2 * np.pi * s**2) for s in (0.1, base)))

    assert near(quick(among_nuisances(log_likelihood, d), single_mode=True), np.log(2 / 20**d))


def test_a_ring_among_nuisances_is_one_whole_mode():
    def log_likelihood(x):
        return stats.norm.logpdf(np.hypot(x[:, 0], x[:, 1]), 4 + 0.2 * x[:, 2], 0.3)

    done = quick(among_nuisances(log_likelihood, 2))
    assert near(done, np.log(2 * np.pi * 4 / 400)) and len(done.result.modes) == 1
    angles = np.arctan2(*done.rows.samples[:, :2].T)
    assert np.histogram(angles, 8, weights=done.rows.weights)[0] == approx(np.full(8, 1 / 8), abs=0.015)


@pytest.mark.parametrize("rounded", [None, lambda x: -1.2 * np.square(x[:, 1:21]).sum(axis=1)])
def test_a_wall_that_the_prior_volume_pushes_against(rounded):
    def wall(square):
        return -0.5 * (np.maximum(square - 6, 0) / 0.6) ** 2

    target = among_nuisances(
        lambda x: peak(x, 0),
        log_factor=lambda x: wall(np.square(x[:, 1:21]).sum(axis=1)),
        rounded_factor=rounded,
    )
    done = quick(target, single_mode=True)
    assert near(done, np.log(stats.chi2(20).expect(lambda square: np.exp(wall(square)), ub=12) / 20))
    # The weights are uneven, so light draws were dropped. The mean weight is still the evidence.
    rows = done.rows.log_weights
    assert len(rows) == done.result.samples < min(0.8 * done.result.draws, 1.6 * done.result.ess)
    assert special.logsumexp(rows) - np.log(len(rows)) == approx(done.result.log_evidence)


def test_the_variational_gaussian_of_a_skewed_density():
    # For ln P = x − eˣ it has the variance 1 and the mean −1/2; Laplace's has the mean 0.
    target = Target(JointPrior([flat(-50, 50)] * 30), lambda x: (x - np.exp(x)).sum(axis=1))
    target = target.in_coordinates(Coordinates.plain(np.ones(30, dtype=bool)))
    unit = target.prior_width[0]
    found = GaussianFitter(target, np.random.default_rng(0)).refine(
        ModeGaussian(np.zeros(30), 0.3 * np.eye(30) / unit)
    )
    mean, covariance = found.mean * unit, found.covariance * unit**2
    divergence = np.square(mean + 0.5).sum() + np.trace(covariance) - 30 - np.linalg.slogdet(covariance)[1]
    assert divergence < 0.25 * (30 * 0.5**2)


def test_a_peak_across_the_ends_of_a_phase_is_one_mode():
    prior = JointPrior([flat(0, 2 * np.pi), flat(-np.pi, np.pi)])
    target = Target(prior, lambda x: 30 * np.cos(x[:, 0] - 6.25), periodic=np.ones(2, dtype=bool))
    done = quick(target)
    mean, covariance = done.rows.moments(0, target)
    assert (mean[0], covariance[0, 0]) == (approx(6.25, abs=0.02), approx(1 / 30, rel=0.15))
    (mode,) = done.result.modes
    assert near(done, np.log(np.i0(30))) and mode.mean[0] == approx(6.25, abs=0.01)
    assert done.rows.weights @ (done.rows.samples[:, 0] < np.pi) == approx(0.428, abs=0.02)


def test_ranges_of_a_billion():
    centre = -4e8

    def log_likelihood(x):
        return stats.norm.logpdf([x[:, 0] - centre, 10 * (x[:, 1] - x[:, 0]), x[:, 2] - 1]).sum(axis=0)

    done = quick(
        Target(JointPrior([flat(-1e9, 1e9)] * 2 + [flat(-10, 10)]), log_likelihood), scouts=16, chains=32
    )
    assert near(done, np.log(0.1 / 4e18 / 20))
    assert done.result.modes[0].mean - [centre, centre, 1] == approx(np.zeros(3), abs=0.05)


def test_a_product_of_log_uniform_parameters_is_one_straight_band():
    prior = JointPrior([Prior(distributions.LogUniform(1 / r, r), 1 / r, r) for r in (50, 2000)])
    done = quick(Target(prior, lambda x: stats.norm.logpdf(np.log(x[:, 0] * x[:, 1] / 3), 0, 0.03)))
    assert (
        near(done, -np.log(2 * np.log(2000)))
        and len(done.result.modes) == 1
        and done.result.ess_fraction > 0.5
    )
    assert done.rows.weights @ (done.rows.samples[:, 0] > 50**0.5) == approx(0.25, abs=0.02)


def test_single_mode_makes_no_further_starts():
    assert quick(among_nuisances(lambda x: peak(x, 0)), single_mode=True).found.starts < 10


def test_the_stages_store_what_the_fit_in_memory_gives(small):
    write("fit.yaml", SMALL.replace("final_samples", "ess"))
    summary, analysis = sample(small).json, package.load(small)
    done = fit(analysis.target, fit_settings(analysis))
    assert summary["log_evidence"] == done.result.log_evidence
    assert np.array_equal(dataset("runs/fit/pmc.h5", "samples"), done.rows.samples)


class Interrupting:
    """Checkpoints in a file, with an interruption after each."""

    def __init__(self):
        self.file = h5py.File("checkpoints.h5", "w", driver="core", backing_store=False)

    def load(self, kind):
        return restore(self.file, kind.__name__, kind) if kind.__name__ in self.file else None

    def save(self, state):
        self.file.pop(type(state).__name__, None)
        store(self.file, type(state).__name__, state)

    def offer(self, state):
        self.save(state)
        raise KeyboardInterrupt


def skewed_pair(x):
    return (
        np.logaddexp(peak(x, -3), peak(x, 6))
        + (3 * x[:, 1:20] - np.exp(3 * x[:, 1:20])).sum(axis=1)
        + 3 * x[:, 4] * np.tanh(x[:, 5]) / 4
    )


@pytest.mark.slow
def test_neither_interruptions_nor_workers_change_a_bit():
    target, sink = among_nuisances(skewed_pair), MemorySink()
    settings = Settings(
        PrerunSettings(chains=32, scouts=16), pmc=PmcSettings(ess=1000, step_samples=4000, max_steps=2)
    )
    with Workers(2) as workers:
        whole = fit(target, settings, 5, workers)
    context = Context(Seed(5), checkpoint=Interrupting())

    def resumed(step, *arguments):
        while True:
            with suppress(KeyboardInterrupt):
                return step(*arguments)

    with Workers(1):  # one BLAS thread, as in every stage
        start = propose(target, resumed(find_modes, target, settings, context), settings, context)
        resumed(importance_sample, target, start, settings, context, sink)
    assert any(density.bending for density in start.proposal.groups)
    assert np.array_equal(sink.rows.samples, whole.rows.samples)
