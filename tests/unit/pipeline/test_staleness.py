"""A result is stale once the user's functions give other values, however they got their inputs."""

import os
import sys
from pathlib import Path

import pytest
import yaml
from conftest import bfit, sample, write
from pytest import approx

from bfit.pipeline.checkpoint import Checkpoint
from bfit.report.drawing import FORMATS, Drawing

MODEL = """
import os, sys
import numpy as np

def shift():
    return float(os.environ["SHIFT"])

def likelihood(p):
    sys.counted_points = getattr(sys, "counted_points", 0) + len(p)
    # Nothing changes beyond a narrow window, which draws from the prior seldom meet.
    return np.where(abs(p[:, 0]) < 2, -50 * (p[:, 0] - shift()) ** 2, -200 - abs(p[:, 0]))

def wide(p):
    return -50 * (p[:, 0] - shift()) ** 2

def coefficients(p):
    return {"dC10": p["g"] + shift()}
"""
QUICK = {"prerun": {"chains": 8, "scouts": 16}, "pmc": {"ess": 3000, "step_samples": 2000}}
OWN = {"likelihood": "model.py:likelihood", "parameters": {"x": {"uniform": [-200, 200]}}}
MAPPED = {
    "theory": "current",
    "theory_errors": "fixed",
    "measurements": [{"observable": "BR(Bs->mumu)", "value": 3e-9, "error": 1e-10}],
}
MAP = {"coefficients": "model.py:coefficients", "parameters": {"g": {"uniform": [-2, 2]}}}


@pytest.fixture(autouse=True)
def _model(monkeypatch):
    monkeypatch.setattr(Drawing, "render", lambda self: [b"figure"] * len(FORMATS))
    monkeypatch.setenv("SHIFT", "0")
    write("model.py", MODEL)


def config(**content):
    return write("fit.yaml", yaml.safe_dump(QUICK | content))


def before_and_after(command, read):
    first = read(bfit(*command, "--json").json)
    again = bfit(*command, "--json")
    assert read(again.json) == first and "up to date" in again.err and "stale" not in again.err
    os.environ["SHIFT"] = "0.5"
    return first, read(bfit(*command, "--json").json)


@pytest.mark.parametrize(("content", "name", "moves"), [(OWN, "x", 0.5), (MAPPED | MAP, "g", -0.5)])
def test_a_fit_follows_the_environment(content, name, moves):
    old, new = before_and_after(
        ("run", config(**content)), lambda s: s["marginals"]["parameters"][name]["mean"]
    )
    assert new - old == approx(moves, abs=0.02)
    os.environ["SHIFT"] = "0.501"
    assert bfit("marginals", "fit.yaml").refused("stale", "the values of your")


def test_predictions_from_the_prior_follow_it():
    file = config(theory="current", **MAP, predict={"observables": ["BR(Bs->mumu)"], "samples": 2000})
    old, new = before_and_after(
        ("predict", file, "--prior"), lambda s: s["observables"]["BR(Bs->mumu)"]["median"]
    )
    assert new / old == approx((1 - 0.5 / 4.2) ** 2, abs=0.02)


def test_a_scan_follows_it():
    file = config(**MAPPED, coefficients=MAP["coefficients"], scan={"scenarios": {"g": MAP["parameters"]}})
    old, new = before_and_after(("scan", file), lambda summary: summary["rows"][1]["best_fit"]["g"])
    assert new - old == approx(-0.5, abs=0.005)


def test_under_a_budget_two_calls_decide():
    file = write(
        "fit.yaml", yaml.safe_dump(OWN | {"parameters": {"x": {"uniform": [-1.5, 1.5]}}, "budget": 20000})
    )
    assert bfit("run", file).status == 0
    sys.counted_points = 0
    assert bfit("run", file).err.count("up to date") == 4 and sys.counted_points == 2
    os.environ["SHIFT"] = "0.01"
    assert bfit("marginals", file).refused("stale", "the values of your likelihood")


def test_a_checkpoint_of_other_values_is_not_resumed(monkeypatch):
    file, save = (
        config(**OWN | {"likelihood": "model.py:wide", "budget": 20000, "pmc": {}, "prerun": {}}),
        Checkpoint.save,
    )

    def save_and_stop(self, state):
        save(self, state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setenv("BFIT_CHECKPOINT_SECONDS", "0")
        patch.setattr(Checkpoint, "save", save_and_stop)
        assert bfit("prerun", file).status == 130 and Path("runs/fit/.prerun.checkpoint").exists()
        assert "resuming" in bfit("prerun", file).err
    os.environ["SHIFT"] = "3"
    assert "resuming" not in bfit("prerun", file).err
    assert sample(file).json["modes"][0]["mean"]["x"] == approx(3, abs=0.01)
