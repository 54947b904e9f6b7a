"""The sample for other programs."""

import shutil

import numpy as np
import pytest
from conftest import REFERENCE, bfit, dataset, sample, write
from pytest import approx


@pytest.fixture
def means(small):
    sample(small)
    weights = np.exp(dataset("runs/fit/pmc.h5", "log_weights"))
    assert bfit("export", "runs/fit").status == 0
    return np.average(dataset("runs/fit/pmc.h5", "samples"), axis=0, weights=weights)


def test_getdist_reads_the_export(means):
    import getdist

    chains = getdist.loadMCSamples("runs/fit/export/samples", no_cache=True)
    assert (chains.getParamNames().list(), chains.ranges.getUpper("x")) == (["x", "y"], 10)
    assert chains.getMeans() == approx(means)


def test_arviz_reads_the_export(means):
    import arviz

    posterior = arviz.from_netcdf("runs/fit/export/samples.nc").posterior
    assert [float(posterior[name].mean()) for name in "xy"] == approx(means, abs=0.03)


def test_the_csv_export(means):
    table = np.genfromtxt("runs/fit/export/samples.csv", delimiter=",", names=True)
    assert [np.average(table[name], weights=table["weight"]) for name in "xy"] == approx(means)
    write("mine.csv", "precious")
    assert bfit("export", "runs/fit", "-f", "csv", "-o", "mine.csv").refused("exists", "--force")


def test_artifacts_of_format_1_still_open():
    """The files are kept as they were written. Never make them anew."""
    shutil.copytree(REFERENCE / "format-1", "old")
    assert bfit("export", "old", "-f", "csv", "-f", "getdist", "-f", "arviz", "-f", "wcxf").status == 0
    table = np.genfromtxt("old/export/samples.csv", delimiter=",", names=True)
    assert table["C10"] == approx(
        dataset("old/pmc.h5", "samples")[dataset("old/pmc.h5", "log_weights") > -np.inf, 0]
    )
    assert bfit("compare", "old", "old", "--json").json["bayes_factors"][0]["bayes_factor"] == 1
