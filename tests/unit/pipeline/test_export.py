"""The sample for other programs."""

import csv
import shutil
import string
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import REFERENCE, bfit, config, dataset, sample, write
from pytest import approx

from bfit.report.labels import getdist_label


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
    assert bfit("export", "runs/fit", "-o", ".").refused("names a folder", "samples")
    write("mine.ranges", "precious")
    assert "kept as mine.kept-1.ranges" in bfit("export", "runs/fit", "-f", "getdist", "-o", "mine").err


QUICK = {"prerun": {"chains": 16, "scouts": 16, "single_mode": True}, "pmc": {"ess": 2000}}
NAMES = ["mode", "Weight", "draw", "m^2", "a_b<i>&$x^$%#{", 'Δμ, "x"', r"g\alpha!", "a b", "a*b", "M"]


def test_any_name_can_be_exported_and_drawn():
    import arviz
    import getdist
    from matplotlib.mathtext import MathTextParser

    write("model.py", "def f(p): return -0.5 * ((p / 0.1) ** 2).sum(1)")
    parameters = {name: {"uniform": [-1, 1]} for name in NAMES}
    parameters["M"] = {"gaussian": {"mean": 0, "sigma": 1}, "range": [-2, 3], "label": r"$M_{Z'}\!$ [TeV]"}
    write(
        "fit.yaml",
        yaml.safe_dump({"likelihood": "model.py:f", "parameters": parameters} | QUICK, sort_keys=False),
    )
    assert sample("fit.yaml").status == bfit("export", "runs/fit").status == 0
    with Path("runs/fit/export/samples.csv").open(encoding="utf-8") as stream:
        assert next(csv.reader(stream)) == [
            *NAMES,
            "sample_weight",
            "log_likelihood",
            "log_prior",
            "sample_mode",
        ]
    assert len(arviz.from_netcdf("runs/fit/export/samples.nc").posterior) == len(NAMES)
    chains = getdist.loadMCSamples("runs/fit/export/samples", no_cache=True)
    names = chains.getParamNames()
    assert len(set(names.list())) == len(NAMES) and chains.ranges.getUpper("M") == 3
    assert names.parWithName("M").label == r"M_{Z'}\mathrm{\ [TeV]}"
    assert all(MathTextParser("path").parse(name.latexLabel()).width > 0 for name in names.names)


def test_every_character_has_a_label_that_getdist_can_draw():
    from getdist import ParamInfo
    from matplotlib.mathtext import MathTextParser

    for name in (string.printable[:95], "x\\"):
        for own in (None, r"$\nonsense{$", "$a#b$"):
            label = getdist_label(name, own)
            assert ParamInfo(f"x\t{label}").label == label
            assert MathTextParser("path").parse(f"${label}$").width > 0


def test_a_fit_with_a_theory_and_a_likelihood_of_ones_own():
    write("model.py", "def f(p): return -0.5 * (p[:, 0] - 1) ** 2")
    measured = [{"observable": "BR(Bs->mumu)", "value": 3e-9, "error": 5e-10}]
    sample(
        config(
            likelihood="model.py:f", parameters={"z": {"uniform": [-5, 7]}}, measurements=measured, **QUICK
        )
    )
    assert bfit("export", "runs/fit", "-f", "getdist").status == 0
    rows = np.loadtxt("runs/fit/export/samples.txt")
    assert rows.shape[1] > 3 and np.average(rows[:, 2], weights=rows[:, 0]) == approx(1, abs=0.1)


def test_derived_parameters_follow_the_sampled_ones():
    import arviz
    import getdist

    write("model.py", "def f(p): return -0.5 * (p[:, 0] - 1) ** 2")
    parameters = {"x": {"uniform": [-5, 7]}, "square": "x**2"}
    write(
        "fit.yaml",
        yaml.safe_dump({"likelihood": "model.py:f", "parameters": parameters} | QUICK, sort_keys=False),
    )
    assert sample("fit.yaml").status == bfit("export", "runs/fit").status == 0
    chains = getdist.loadMCSamples("runs/fit/export/samples", no_cache=True)
    assert chains.getParamNames().getDerivedNames() == ["square"]
    table = np.genfromtxt("runs/fit/export/samples.csv", delimiter=",", names=True)
    for columns in (chains, table, arviz.from_netcdf("runs/fit/export/samples.nc").posterior):
        assert np.array(columns["square"]) == approx(np.array(columns["x"]) ** 2)


def test_a_derived_parameter_has_a_range_only_at_a_hard_edge():
    import getdist

    write("model.py", "def f(p): return -2 * p[:, 0] ** 2")
    derived = {
        "size": "abs(x)",
        "below": "1 - abs(x)",
        "double": "2 * x",
        "split": "x + 20 * tanh(1e6 * (x - 0.6))",
    }
    parameters = {"x": {"uniform": [-4, 4]}} | derived
    content = {"likelihood": "model.py:f", "parameters": parameters} | QUICK | {"pmc": {"ess": 20000}}
    write("fit.yaml", yaml.safe_dump(content, sort_keys=False))
    assert sample("fit.yaml").status == bfit("export", "runs/fit", "-f", "getdist").status == 0
    chains = getdist.loadMCSamples("runs/fit/export/samples", no_cache=True)
    assert chains.ranges.lower == {"x": -4, "size": 0}
    assert chains.ranges.upper == approx({"x": 4, "below": 1}, abs=1e-3)
    size, double = (chains.getMargeStats().parWithName(name).limits[1] for name in ("size", "double"))
    assert (size.limitTag(), double.limitTag()) == (">", "two") and size.upper == approx(0.98, abs=0.02)


def test_artifacts_of_format_1_still_open():
    """The files are kept as they were written. Never make them anew."""
    shutil.copytree(REFERENCE / "format-1", "old")
    assert bfit("export", "old", "-f", "csv", "-f", "getdist", "-f", "arviz", "-f", "wcxf").status == 0
    table = np.genfromtxt("old/export/samples.csv", delimiter=",", names=True)
    assert table["C10"] == approx(
        dataset("old/pmc.h5", "samples")[dataset("old/pmc.h5", "log_weights") > -np.inf, 0]
    )
    assert bfit("compare", "old", "old", "--json").json["bayes_factors"][0]["bayes_factor"] == 1
