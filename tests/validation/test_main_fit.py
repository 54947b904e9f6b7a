"""The thesis' main fit, end to end through the real command."""

import json

import h5py
import numpy as np
import yaml
from conftest import bfit, dataset, reference, write
from pytest import approx

import bfit as package

EXPECTED = reference("posteriors.yaml")["thesis/all"]


def test_evidence_and_modes(main_fit):
    pmc = main_fit[1]["pmc"]
    assert pmc["log_evidence"] == approx(384.692, abs=0.02)
    assert [mode["mass"] for mode in pmc["modes"][:2]] == approx([0.540, 0.460], abs=0.007)
    assert pmc["modes"][0]["mean"]["C7"] == approx(-0.2924, abs=0.002)
    assert pmc["ess"] > 0.4 * 200_000


def test_intervals(main_fit):
    for name, levels in EXPECTED["interval_ends"].items():
        for level, ends in levels.items():
            found = np.ravel(main_fit[1]["marginals"]["parameters"][name]["intervals"][level])
            assert found == approx(ends, abs=0.01 if name == "C7" else 0.06)


def test_best_points(main_fit):
    first, second = main_fit[1]["gof"]["modes"][:2]
    assert [first["point"][name] for name in ("C7", "C9", "C10")] == approx([-0.293, 3.69, -4.19], abs=0.15)
    assert second["point"]["C7"] == approx(0.416, abs=0.01)
    assert first["log_posterior"] == approx(second["log_posterior"], abs=0.3)


def test_predictions(main_fit):
    for name, expected in EXPECTED["predictions"].items():
        found = main_fit[1]["predict"]["observables"][name]
        tolerance = max(0.05 * (expected["q84"] - expected["q16"]), 2e-4)
        assert {key: found[key] for key in expected} == approx(expected, abs=tolerance)


def test_the_sample_is_what_the_python_interface_computes(main_fit):
    path, analysis = main_fit[0] / "pmc.h5", package.load("thesis/all")
    log_weights = dataset(path, "log_weights")
    rows = np.flatnonzero(log_weights > -np.inf)[:1000]
    samples = dataset(path, "samples")[rows]
    assert [name.decode() for name in dataset(path, "names")] == analysis.names
    assert np.logaddexp.reduce(log_weights) - np.log(len(log_weights)) == approx(
        main_fit[1]["pmc"]["log_evidence"]
    )
    assert dataset(path, "log_likelihood")[rows] == approx(analysis.log_likelihood(samples))
    assert dataset(path, "log_prior")[rows] == approx(analysis.log_prior(samples))


def test_an_artifact_says_what_made_it(main_fit):
    with h5py.File(main_fit[0] / "pmc.h5") as file:
        attrs = dict(file.attrs)
    assert (attrs["format_version"], attrs["bfit_version"]) == (1, package.__version__)
    assert json.loads(attrs["summary"]) == main_fit[1]["pmc"]
    assert len(yaml.safe_load(attrs["config"])["measurements"]) == 57
    assert bfit("evaluate", write("resolved.yaml", attrs["config"])).out == bfit("evaluate", "thesis/all").out


def test_figures_are_drawn(main_fit):
    for name in ("triangle", "predictions"):
        assert (main_fit[0] / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (main_fit[0] / f"{name}.pdf").read_bytes().startswith(b"%PDF")
