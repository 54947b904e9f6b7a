"""Profiles and toys against closed forms and grids."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from conftest import bfit, config, dataset, reference, write
from pytest import approx
from scipy import stats

from bfit import fit, results
from bfit.inference.toys import Ensemble

QUICK = {
    "theory": "current",
    "prerun": {"chains": 8, "scouts": 32},
    "pmc": {"ess": 2000, "step_samples": 2000},
}
FLAT = {"uniform": [-20, 20]}


def nuisance(mean, sigma):
    return {"gaussian": {"mean": mean, "sigma": sigma}, "nuisance": True}


def model(parameters, data, **sections):
    """`data` has expressions in x, y and nuisances, each with its entry or with its value and error."""
    entries = [own if isinstance(own, dict) else {"value": own[0], "error": own[1]} for own in data.values()]
    return QUICK | {
        "parameters": parameters,
        "observables": {
            f"o{k}": {"expression": text, "sm": text.replace("x", "0").replace("y", "0")}
            for k, text in enumerate(data)
        },
        "measurements": [{"observable": f"o{k}", **entry} for k, entry in enumerate(entries)],
        **sections,
    }


def fitted(*arguments, **sections):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return fit(model(*arguments, **sections), jobs=1)


def test_a_profile_counts_the_priors_of_nuisances_and_no_others():
    parameters = {"x": {"gaussian": {"mean": 0, "sigma": 0.5}}, "y": FLAT, "b": nuisance(0.5, 0.6)}
    result = fitted(parameters, {"x + b": (2.5, 0.8), "y - x": (1, 0.5)}, profile={"planes": ["x", "y"]})
    own = result.profile["parameters"]["x"]
    assert own["delta_chi2"] == approx((np.array(own["values"]) - 2) ** 2, abs=0.005)
    assert own["intervals"] == {"68": [approx([1, 3], abs=0.005)], "95": [approx([0.04, 3.96], abs=0.005)]}
    x, y = np.meshgrid(*(plane := result.planes["x", "y"]).axes, indexing="ij")
    assert plane.values == approx((x - 2) ** 2 + ((y - x - 1) / 0.5) ** 2, abs=0.005)
    assert (result.profile["delta_chi2"], result.profile["pull_dof"]) == (approx(8, abs=0.005), 2)


def test_a_profile_passes_through_every_valley():
    box = {"uniform": [-3, 3]}
    data = {"x**2 + y**2": (4, 0.3), "x * y": (1, 0.4), "x + y": (0.3, 3)}
    own = fitted({"x": box, "y": box}, data, profile={"parameters": "x"}).profile["parameters"]["x"]
    x, y = np.array(own["values"])[:, None], np.linspace(-3, 3, 20_001)
    grid = (((x**2 + y**2 - 4) / 0.3) ** 2 + ((x * y - 1) / 0.4) ** 2 + ((x + y - 0.3) / 3) ** 2).min(axis=1)
    assert own["delta_chi2"] == approx(grid - grid.min(), abs=0.01)
    assert len(own["intervals"]["68"]) == 4


@pytest.mark.parametrize("measured", [-2.0, -0.5, 1.0, 2.5])
def test_feldman_and_cousins_table(measured):
    """A nuisance takes a part of the unit error, so its constraint must be drawn too."""
    parameters = {"x": {"uniform": [0, 10]}, "b": nuisance(1, 0.6)}
    own = fitted(parameters, {"x + b": (measured + 1, 0.8)}, profile={"toys": 2000}).profile["parameters"][
        "x"
    ]
    for level, ends in reference("feldman-cousins.yaml")[measured].items():
        assert own["feldman_cousins"][level] == [approx(ends, abs=0.05)]
        assert 0 < own["feldman_cousins_error"][level][0][1] < 0.05


@pytest.mark.parametrize(("low", "factor"), [(-20, 2), (0, 1)])
def test_toys_reach_five_sigma(low, factor):
    """At a boundary, half of the SM's toys have Δχ² = 0 (Chernoff)."""
    data = {"x + b": (5, 0.8), "b": (0, 1e3), "c": (7, 1)}
    parameters = {"x": {"uniform": [low, 20]}, "b": nuisance(0, 0.6), "c": nuisance(0, 1)}
    toys = fitted(parameters, data, profile={"toys": 2000, "parameters": []}).profile["toys"]
    assert toys["pull_sigma"] == approx(stats.norm.isf(factor * stats.norm.sf(5) / 2), abs=0.04)
    assert toys["p_value"] == approx(stats.chi2.sf(24.5, 2), rel=0.2)
    assert 0 < toys["pull_sigma_error"] < 0.03 and 0 < toys["p_value_error"] < 0.1 * toys["p_value"]


GRID = np.linspace(-6, 8, 57)
FORMS = {
    "asymmetric": {"value": 1, "error": {"minus": 0.8, "plus": 1.2}},
    "table": {"table": {"x": GRID.tolist(), "chi2": ((GRID - 1) ** 2).tolist()}},
}


@pytest.mark.parametrize("form", FORMS)
def test_toys_of_other_forms_keep_the_intervals_of_a_location(form):
    own = fitted({"x": FLAT}, {"x": FORMS[form]}, profile={"toys": 2000}).profile["parameters"]["x"]
    for level, [ends] in own["intervals"].items():
        assert own["feldman_cousins"][level] == [approx(ends, abs=0.06)]


@pytest.mark.slow
def test_toys_of_a_search_draw_its_events():
    """Feldman and Cousins' tables II and VI for 2 events without background: 0.74 to 4.25, and 0.36 to 6.72."""
    counts = {"observed": 2, "background": 0, "background_error": 0}
    entry = {"upper_limit": stats.gamma.ppf(0.9, 3).item(), "confidence": 0.9, "counts": counts}
    own = fitted({"x": {"uniform": [0, 20]}}, {"x": entry}, profile={"toys": 4000}).profile["parameters"]["x"]
    assert own["feldman_cousins"] == {
        "68": [approx([0.74, 4.25], abs=0.2)],
        "95": [approx([0.36, 6.72], abs=0.2)],
    }


@pytest.mark.slow
def test_the_stage_is_the_python_function_for_any_jobs():
    content = model({"x": FLAT, "y": FLAT}, {"x": (1, 1), "x + y": (2, 1), "y": (0, 1)})
    content["profile"] = {"planes": [["y", "x"]], "toys": 200, "grid": 7}
    summary = bfit("run", config(**content), "--json", "--jobs", "2").json["profile"]
    result, stored = fit(content, jobs=1), results("runs/fit")
    assert summary == result.profile == stored.profile
    assert np.array_equal(dataset("runs/fit/profile.h5", "2d/y/x/values"), result.planes["y", "x"].values)
    assert summary["toys"]["p_value"] == approx(stats.chi2.sf(1 / 3, 1), abs=0.03)


def test_a_likelihood_of_ones_own_has_a_profile_and_no_toys(small):
    write(small, small.read_text() + "profile: {parameters: [x]}\n")
    own = bfit("run", small, "--json").json["profile"]["parameters"]["x"]
    reach = (1 + 2 * np.log(0.6 / 0.7)) ** 0.5 / 2
    assert own["intervals"]["68"] == [approx([-6, -4], abs=0.01), approx([5 - reach, 5 + reach], abs=0.01)]
    write(small, small.read_text().replace("parameters: [x]", "toys: 100"))
    assert bfit("check", small).refused("profile.toys", "no pseudo-data")


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"parameters": ["z"]}, ["profile.parameters", "derived"]),
        ({"planes": [["x", "X"]]}, ["profile.planes", "two different"]),
        ({"planes": [["x"]]}, ["profile.planes", "pairs"]),
        ({"toys": 5}, ["profile.toys", "100"]),
    ],
)
def test_refusals(section, words):
    content = model({"x": FLAT, "z": "2 * x"}, {"x": (1, 1)}, profile=section)
    assert bfit("check", config(**content)).refused(*words)


def test_a_scan_has_the_profiles_toys_and_influence_of_a_whole_fit():
    content = model({"x": 0, "b": nuisance(0, 0.6)}, {"x + b": (2, 0.8), "x": (3, 1)})
    content |= {"profile": {"toys": 200}, "influence": {"toys": 100}}
    [_, row] = bfit("scan", config(**content, scan={"scenarios": {"X": {"x": FLAT}}}), "--json").json["rows"]
    alone = fit(content | {"parameters": content["parameters"] | {"x": FLAT}}, jobs=1)
    assert (row["profiles"], row["toys"]) == (alone.profile["parameters"], alone.profile["toys"])
    assert row["influence"] == alone.influence
    assert "Feldman-Cousins" in Path("runs/fit/tables/confidence-intervals-X.csv").read_text(encoding="utf-8")


@pytest.mark.slow
def test_toys_resume(monkeypatch):
    file = config(**model({"x": FLAT}, {"x": (1, 1), "2 * x": (1, 1)}, profile={"toys": 100}))
    unbroken = bfit("run", file, "--json").json["profile"]
    Path("runs/fit/profile.h5").unlink()
    batches, calls = Ensemble.batches, []

    def counted(*arguments):
        calls.append(None)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return batches(*arguments)

    monkeypatch.setenv("BFIT_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(Ensemble, "batches", counted)
    assert bfit("profile", file).status == 130
    assert bfit("profile", file, "--json").json == unbroken
    resumed, calls[:] = len(calls) - 4, [None] * 4
    assert bfit("profile", file, "--force").status == 0
    assert resumed == len(calls) - 4 - 3


@pytest.mark.slow
def test_the_toys_pull_of_a_modulus_and_a_phase_is_that_of_the_plane():
    parameters = {"x": {"uniform": [0, 10]}, "y": {"uniform": ["-pi", "pi"]}}
    found = fitted(
        parameters, {"x * cos(y)": (-3, 1), "x * sin(y)": (0.5, 1)}, profile={"toys": 2000, "parameters": "y"}
    )
    assert found.profile["toys"]["pull_sigma"] == approx(stats.norm.isf(stats.chi2.sf(9.25, 2) / 2), abs=0.07)
    assert found.profile["warnings"] == []


def test_the_toys_pull_has_the_look_elsewhere_effect():
    values = [0.1, -0.5, 0.3, 3.5, 0.2, -1, 0.4, 1]
    data = {f"x * 0.1**((y - {k})**2)": (value, 1) for k, value in enumerate(values)}
    parameters = {"x": {"uniform": [0, 10]}, "y": {"uniform": [0, 7]}}
    found = fitted(parameters, data, profile={"toys": 2000, "parameters": []}).profile
    shapes = 0.1 ** (np.arange(8)[:, None] - np.linspace(0, 7, 71)) ** 2
    toys = np.random.default_rng(0).standard_normal((200_000, 8)) @ (shapes / np.linalg.norm(shapes, axis=0))
    p = np.mean(toys.max(axis=1) > found["delta_chi2"] ** 0.5)
    assert found["toys"]["pull_sigma"] == approx(stats.norm.isf(p / 2), abs=0.08)


def test_a_profile_reaches_a_valley_that_a_prior_hides_within_its_range():
    hiding = {"gaussian": {"mean": 0, "sigma": 0.5}, "range": [-3, 12]}
    own = fitted({"x": hiding}, {"(x - 4)**2": (12.25, 0.3), "x": (7.5, 2)}, profile={"grid": 5}).profile
    assert own["best_fit"]["x"] == approx(7.5, abs=0.001)
