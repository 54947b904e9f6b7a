"""The rows of `influence` against whole fits, and what stands beside a prediction."""

import csv
import warnings
from pathlib import Path

import numpy as np
import pytest
from conftest import bfit, config, dataset, read_columns
from pytest import approx
from scipy import stats
from test_profiles import FLAT, QUICK, fitted, model, nuisance

from bfit import fit

RATES = {"set": "current", "decays": ["B+->Kmumu", "Bs->mumu"]}


def whole(content):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return fit(QUICK | content, jobs=1)


@pytest.mark.parametrize("errors", ["fixed", pytest.param("sampled", marks=pytest.mark.slow)])
def test_each_row_is_a_whole_fit(errors):
    content = {"parameters": {"dC9": {"uniform": [-3, 3]}}, "measurements": [RATES], "theory_errors": errors}
    summary = whole(content | {"influence": {"toys": 100}}).influence
    paper = min(summary["sources"], key=lambda row: row["pull_sigma"])
    [wider] = [row for row in summary["priors"] if row["group"] == "CKM"]
    changes = [
        {"measurements": [RATES | {"exclude": {"sources": [paper["source"]]}}]},
        {"scale_priors": {"ckm_*": 2}},
    ]
    for row, change in zip([paper, wider], changes, strict=True):
        best = whole(content | change).best_fit
        assert row["pull_sigma"] == approx(best["pull_sigma"], abs=0.02)
        assert row["best_fit"]["dC9"] == approx(best["point"]["dC9"], abs=0.005)
        assert row["pull_sigma"] < summary["pull_sigma"] - 0.1


def test_rows_and_a_tension_in_closed_form():
    data = {
        "x + b": {"value": 4, "error": 0.8, "source": "one", "experiment": "A"},
        "x": {"value": 1, "error": 1, "source": "two", "experiment": "B"},
    }
    pair = [{"experiments": ["A"]}, {"experiments": ["B"]}]
    summary = fitted({"x": FLAT, "b": nuisance(0, 0.6)}, data, influence={"tension": [pair]}).influence
    found = [(row["best_fit"]["x"], row["pull_sigma"]) for row in summary["sources"] + summary["priors"]]
    weight = 1 / (0.8**2 + 1.2**2)
    mean = (4 * weight + 1) / (weight + 1)
    assert np.array(found) == approx(
        np.array([[1, 1], [4, 4], [mean, mean * (weight + 1) ** 0.5]]), abs=0.005
    )
    assert "1.0σ without one" in summary["headline"]
    [tension] = summary["tension"]
    assert tension["delta_chi2"] == approx(4.5, abs=0.005)
    assert tension["p_value"] == approx(stats.chi2.sf(4.5, 1), rel=0.1)


def test_a_tension_is_between_other_data():
    pair = [{"experiments": ["LHCb"]}, {"decays": ["B+->Kmumu"]}]
    file = config(parameters={"dC9": FLAT}, measurements=[RATES], influence={"tension": pair})
    assert bfit("check", file).refused("influence.tension", "both filters select")


def test_a_budget_adds_up_and_the_covariance_is_that_of_the_draws():
    names = ["BR(Bs->mumu)", "BR(B+->Kmumu)[1.1,6]"]
    file = config(parameters={"dC10": 1}, predict={"observables": names, "planes": names})
    found = bfit("predict", "--prior", file, "--json").json["observables"]
    for own in found.values():
        assert np.linalg.norm(list(own["budget"].values())) == approx(own["sd"], rel=0.02)
        assert own["mean"] < 0.85 * own["sm"]
    # The rate is proportional to |C10|², so its relative error is the SM's.
    own = found[names[0]]
    assert own["sm_error"] / own["sm"] == approx(own["sd"] / own["mean"], rel=0.05)
    values = dataset("runs/fit/predict.h5", "values")
    assert dataset("runs/fit/predict.h5", "covariance") == approx(np.cov(values), rel=1e-3, abs=0)

    assert bfit("report", file).status == 0
    with Path("runs/fit/tables/covariance.csv").open(encoding="utf-8") as stream:
        assert float(list(csv.reader(stream))[1][2]) == approx(np.cov(values)[0, 1], rel=1e-3, abs=0)
    assert len(list(Path("runs/fit").glob("predictions-plane*.png"))) == 1
    assert bfit("export", file, "--format", "csv").status == 0
    exported = read_columns(Path("runs/fit/export/samples.csv").read_text(encoding="utf-8").splitlines())
    assert exported[names[1]] == approx(values[1], rel=1e-9, abs=0)


def test_the_prior_predicts_what_is_measured_for_a_config_that_could_be_fitted():
    content = model({"x": {"uniform": [0, 2]}, "b": nuisance(3, 0.5)}, {"x + b": (4, 1)}, predict="measured")
    [own] = bfit("predict", "--prior", file := config(**content), "--json").json["observables"].values()
    assert (own["sm"], own["sm_error"]) == approx((3, 0.5), abs=0.02)
    assert own["budget"] == approx({"fitted parameters": 3**-0.5, "other": 0.5}, abs=0.01)
    assert bfit("report", file).status == 0
    assert "The covariance" in Path("runs/fit/report.html").read_text(encoding="utf-8")


def test_a_row_finds_the_valley_that_its_paper_excluded():
    data = {
        "(1 + x)**2": {"value": 4, "error": 0.3, "source": "rate"},
        "x": {"value": 1, "error": 0.1, "source": "sign"},
        "2 * x": {"value": -6, "error": 2, "source": "hint"},
    }
    row = fitted({"x": FLAT}, data, influence={"toys": 100}).influence["sources"][1]
    assert (row["best_fit"]["x"], row["pull_sigma"]) == approx((-3, 109**0.5), abs=0.005)


def test_a_nuisance_that_both_sets_pull_alike_hides_no_tension():
    data = {"x": (0, 1, "p"), "b": (3, 0.2, "p"), "2 * x": (9, 2, "q"), "2 * b": (6, 0.4, "q")}
    data = {text: dict(zip(("value", "error", "source"), own, strict=True)) for text, own in data.items()}
    section = {"tension": [{"sources": ["p"]}, {"sources": ["q"]}]}
    [found] = fitted({"x": FLAT, "b": nuisance(0, 1)}, data, influence=section).influence["tension"]
    assert found["delta_chi2"] == approx(4.5**2 / 2, abs=0.005)
    assert found["p_value"] == approx(stats.chi2.sf(4.5**2 / 2, 2), rel=0.15)
