"""The last resort: its moves, guide and bridge, and whole fits of known evidence."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import SMALL, bfit, dataset, sample, write
from pytest import approx
from scipy import stats

import bfit as package
from bfit.pipeline.checkpoint import Checkpoint
from bfit.sampling.context import Seed
from bfit.sampling.diagnostics import check_chains
from bfit.sampling.proposal.transport import Whitening
from bfit.sampling.settings import PmcSettings, PrerunSettings, Settings
from bfit.sampling.steps import fit
from bfit.sampling.target import Coordinates, Target
from bfit.sampling.tempering import chain_sample, islands, moves
from bfit.sampling.tempering.guide import fit_guide
from bfit.sampling.tempering.moves import Kernel, Population, run_chains
from bfit.stats.chains import bridge, scatter_size
from bfit.stats.distributions import Gaussian, Uniform
from bfit.stats.priors import JointPrior, Prior

CHAINS = Settings(PrerunSettings(scouts=256), pmc=PmcSettings(ess=4000, tempering="always"))


def normal(x, sigma=1.0):
    return -0.5 * (x / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))


def ring(x):
    return normal(np.hypot(x[:, 0], x[:, 1]) - 4, 0.2) - np.log(8 * np.pi)


def flat(function, d, nuisances=0):
    priors = [Prior(Uniform(-10, 10), -10, 10)] * d + [Prior(Gaussian(0, 1))] * nuisances
    return Target(JointPrior(priors), function, nuisance=np.arange(d + nuisances) >= d)


def guide_of(target, own, other, most=32):
    d = target.dimension
    return fit_guide(
        target, 1, np.ones(d, dtype=bool), Whitening(np.zeros(d), np.eye(d)), own, other, most, Seed(0)
    )


def test_the_moves_reach_the_target_though_the_guide_is_off():
    target, rng = flat(lambda x: np.zeros(len(x)), 0, 9), np.random.default_rng(0)
    wrong = 0.7 * rng.standard_normal((4000, 9)) + np.where(rng.random((4000, 1)) < 0.3, 0.9, -0.2)
    kernel = Kernel(
        islands.one_density(guide_of(target, *np.split(wrong, 2))), np.ones(9, dtype=bool), 1, 0.5, 0
    )
    states, _ = run_chains(target, kernel, Population.at(target, wrong[:1000]), 20, 30, Seed(0))
    u = states.position[:, 8:].reshape(-1, 9)
    assert (u.mean(axis=0), u.var(axis=0)) == (approx(np.zeros(9), abs=0.07), approx(np.ones(9), abs=0.1))


def test_the_guide_finds_a_ring_among_gaussian_directions():
    d, rng = 20, np.random.default_rng(0)
    turn, y = stats.ortho_group.rvs(d, random_state=0), rng.standard_normal((16_000, d))
    y[:, :2] *= ((4 + 0.2 * rng.standard_normal(len(y))) / np.hypot(*y[:, :2].T))[:, None]
    target = flat(lambda x: ring(x @ turn.T) + normal((x @ turn.T)[:, 2:]).sum(axis=1), d).in_coordinates(
        Coordinates.plain(np.ones(d, bool))
    )
    own, other = np.split(target.coordinates(y @ turn), 2)
    log_weights = target.log_density(other) - guide_of(target, own, other).log_densities(other, True)[1]
    # Their mean is the divergence, which is 1.9 for the best Gaussian.
    assert 0 < log_weights.mean() + d * np.log(20) < 0.6


def test_the_scatter_of_chains_gives_their_effective_size():
    states = np.repeat(np.random.default_rng(0).standard_normal((2000, 10)), 7, axis=1)
    assert scatter_size(states.mean(axis=1), states.var()) == approx(20_000, rel=0.1)


def test_the_bridge_and_its_error():
    def log_weights(x):
        return 3 + normal(x) - normal(x - 2, 0.7)

    rng = np.random.default_rng(0)
    at_states = [log_weights(np.repeat(rng.standard_normal((200, 5)), 4, axis=1)) for _ in range(200)]
    found, errors = np.transpose([bridge(own, log_weights(rng.normal(2, 0.7, 3000))) for own in at_states])
    assert (found.mean(), found.std() / errors.mean()) == (approx(3, abs=0.015), approx(1, abs=0.15))
    assert bridge(at_states[0], np.full(100, -np.inf))[1] == np.inf


def test_chains_that_disagree_still_rise_or_stick_fail_the_checks():
    agreeing, apart = np.array([[1.0, 0.01], [1.03, 0.01]]), np.array([[1.0, 0.01], [1.2, 0.01]])
    assert check_chains(9000, 30_000, False, agreeing, []) == []
    assert "differ by 0.20" in check_chains(9000, 30_000, False, apart, [])[0]
    assert "not settled" in check_chains(9000, 30_000, True, agreeing, [])[0]
    assert "hardly mix" in check_chains(1100, 30_000, False, agreeing, [])[0]
    assert "near x = 1" in check_chains(9000, 30_000, False, agreeing, ["x = 1"])[0]


def is_right(done, truth):
    assert done.result.chains and not done.problems
    return done.result.log_evidence == approx(truth, abs=4 * done.result.log_evidence_error + 0.003)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_two_modes_times_a_ring_among_nuisances(seed):
    def function(x):
        shifted = x[:, 2] - 0.3 * x[:, 3:].mean(axis=1)
        return ring(x) + np.logaddexp(
            np.log(0.7) + normal(shifted + 4, 0.3), np.log(0.3) + normal(shifted - 4, 0.3)
        )

    done = fit(flat(function, 3, 57), CHAINS, seed)
    assert is_right(done, -3 * np.log(20)) and done.result.log_evidence_error < 0.01
    assert [mode.mass for mode in done.result.modes] == approx([0.7, 0.3], abs=0.03)
    assert np.mean((done.rows.samples[:, 2] > 0) == done.rows.mode) > 0.999


def with_a_spike(x):
    wide = ring(x) + normal(x[:, 2:], 1.5).sum(axis=1)
    return np.logaddexp(np.log(0.6) + wide, np.log(0.4) + normal(x + 7, 0.3).sum(axis=1))


@pytest.mark.slow
def test_a_narrow_mode_that_tempering_misses_comes_from_the_search(monkeypatch):
    target, drawn = flat(with_a_spike, 4), islands._from_prior

    def blind(target, *arguments):
        states = drawn(target, *arguments)
        return states.take(target.parameters(states.position)[:, 2] > -2)

    # The chains start at the full likelihood, and nowhere near the spike.
    monkeypatch.setattr(islands, "_from_prior", blind)
    monkeypatch.setattr(islands, "_next_power", lambda *_: 1.0)
    done = fit(target, CHAINS)
    assert is_right(done, -4 * np.log(20)) and len(done.result.proposal.groups) == 2
    assert [mode.mass for mode in done.result.modes] == approx([0.6, 0.4], abs=0.03)
    # Without the search's help, log Z is too low by the spike's mass, and its error does not show that.
    monkeypatch.setattr(islands, "LEAST_MASS", 1e9)
    assert is_right(fit(target, CHAINS), np.log(0.6) - 4 * np.log(20))
    monkeypatch.setattr(islands, "LEAST_MASS", 1e-3)
    monkeypatch.setattr(islands, "MIN_PROBED", 1e9)
    (problem,) = fit(target, CHAINS).problems
    assert "lack a region" in problem and re.search("x1 = -(6.9|7)", problem)


BY_CHAINS = SMALL.replace("final_samples: 20000", "ess: 9000, tempering: always")


@pytest.mark.slow
def test_every_consumer_takes_the_chains_effective_size(small, monkeypatch):
    monkeypatch.setattr(islands, "ADAPTING", (12, 2, 1))
    monkeypatch.setattr(chain_sample, "MAX_THIN", 3)
    summary = sample(write("fit.yaml", BY_CHAINS)).json
    assert 9000 <= summary["ess"] < 0.9 * summary["samples"] and summary["warnings"] == []
    assert package.results("runs/fit").ess == summary["ess"]
    assert bfit("export", "runs/fit", "--format", "csv", "-o", "out").status == 0
    (file,) = Path().glob("out*")
    assert len(file.read_text().splitlines()) - 1 == approx(summary["ess"], abs=2)
    assert bfit("run", "fit.yaml").status == 0
    short = bfit("pmc", write("fit.yaml", BY_CHAINS.replace("9000", "9000, max_samples: 5000")), "--json")
    assert short.json["samples"] == 5000 and "short of the 9,000" in short.err


@pytest.mark.slow
def test_neither_interruptions_nor_workers_change_a_bit(small, monkeypatch):
    whole = sample(write("fit.yaml", BY_CHAINS), "--jobs", 2, "-o", "whole").json
    save, kills = Checkpoint.save, []

    def dying(self, state):
        save(self, state)
        if type(state).__name__ in ("Islands", "Saved"):
            kills.append(type(state).__name__)
            raise KeyboardInterrupt

    monkeypatch.setenv("BFIT_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(Checkpoint, "save", dying)
    while (outcome := sample("fit.yaml")).status:
        assert len(kills) < 40
    assert outcome.json == whole and kills.count("Saved") > 1 and kills.count("Islands") > 4
    assert np.array_equal(dataset("whole/pmc.h5", "samples"), dataset("runs/fit/pmc.h5", "samples"))


def test_a_chain_does_not_ask_about_a_point_that_is_absurdly_far():
    def only_near(x):
        assert np.abs(x).max() < 400
        return np.zeros(len(x))

    target = flat(only_near, 0, 9)
    chains = Population.at(target, np.zeros((2, 9)))
    offered = moves._offered(target, np.array([[1000.0], [1.0]]) * np.ones(9), chains)
    assert offered.log_density - chains.log_density == approx([-np.inf, -4.5])


@pytest.mark.slow
def test_chains_for_a_fit_of_nuisances_alone():
    plain, chains = (
        package.fit({"extends": "current/sm", "pmc": {"ess": 5000, "tempering": way}})
        for way in ("never", "always")
    )
    assert chains.log_evidence == approx(plain.log_evidence, abs=0.05)
