"""The comparison of mcmc with pmc."""

import h5py
import numpy as np
import pytest
from conftest import SMALL, bfit, sample, write
from scipy import signal, stats

from bfit.stats.chains import cdf_tolerance


@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_the_tolerated_distance_follows_the_chains_memory(memory):
    noise = np.random.default_rng(1).standard_normal((20, 8, 600))
    runs = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[..., 100:]
    ratios = [
        stats.kstest(chains.ravel(), "norm").statistic / cdf_tolerance(chains, 1e9, 1) for chains in runs
    ]
    assert 0.25 < max(ratios) < 1


def test_mcmc_fails_if_pmc_gives_a_mode_the_wrong_mass(small):
    write("fit.yaml", SMALL + "mcmc: {steps: 2000}")
    sample(small)
    with h5py.File("runs/fit/pmc.h5", "r+") as file:
        file["log_weights"][:] += 0.3 * (file["samples"][:, 0] > 0)
    assert bfit("mcmc", small).refused("disagree with pmc", " x ", status=3)
