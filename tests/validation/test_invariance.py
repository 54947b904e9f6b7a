"""One fit, written in several ways and run by every route, over random small configs. Each feature joins these."""

import copy
import json
import warnings
from math import hypot
from pathlib import Path
from tempfile import mkdtemp

import h5py
import numpy as np
import pytest
import yaml
from conftest import bfit, write
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pytest import approx

from bfit import fit, load, results, scan
from bfit.report.drawing import FORMATS, Drawing

# For each coefficient: the half-width of its prior, and two observables that see it, with a value near the SM's.
SECTORS = {
    "dC10": (1.5, {"BR(Bs->mumu)": 3.4e-9, "BR(B0->mumu)": 1.0e-10}),
    "dC7": (0.1, {"BR(B->Xsgamma)": 3.3e-4, "BR(B0->K*gamma)": 4.2e-5}),
    "dC9": (1.5, {"BR(B+->Kmumu)[1.1,6]": 1.7e-7, "BR(B+->Kmumu)[15,22]": 1.0e-7}),
}
QUICK = {"prerun": {"chains": 8, "scouts": 16}, "pmc": {"ess": 3000, "step_samples": 2000}}
ERRORS = 4.5
"""Standard errors. Of some hundred comparisons, none then fails by chance."""

rng_seeds = st.integers(0, 2**32 - 1)


def examples(quick, slow):
    """Run a test on so many random configs: a few in `make test`, and others in `make test-slow`."""

    def decorate(test):
        @pytest.mark.parametrize("count", [quick, pytest.param(slow, marks=pytest.mark.slow)])
        def run(count):
            @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(rng_seeds)
            def each(seed):
                rng = np.random.default_rng([seed, count])
                test(random_config(rng), rng)

            each()

        return run

    return decorate


def random_config(rng):
    names = rng.choice(list(SECTORS), rng.integers(1, 3), replace=False).tolist()
    parameters, measurements = {}, []
    for name in names:
        width, observables = SECTORS[name]
        low, high = (width * rng.uniform([-1, 0.6], [-0.6, 1])).tolist()
        parameters[name] = {"uniform": [low, high]}
        for observable, value in observables.items():
            measured, error = (value * rng.uniform([0.85, 0.04], [1.1, 0.1])).tolist()
            form = {"error": error} if rng.random() < 0.5 else {"stat": error, "syst": error / 2}
            measurements.append({"observable": observable, "value": measured} | form)
    return {
        "theory": "current",
        "seed": int(rng.integers(1000)),
        "theory_errors": "sampled" if names == ["dC10"] or rng.random() < 0.2 else "fixed",
        "parameters": parameters,
        "measurements": measurements,
        **QUICK,
    }


@pytest.fixture(autouse=True)
def _quiet(monkeypatch):
    monkeypatch.setattr(Drawing, "render", lambda self: [b"figure"] * len(FORMATS))
    warnings.simplefilter("ignore", UserWarning)


def as_file(config):
    return write(Path(mkdtemp(dir="."), "fit.yaml"), yaml.safe_dump(config, sort_keys=False))


def as_json(value):
    return json.loads(json.dumps(value))


@examples(2, 6)
def test_every_route_gives_the_same_numbers(config, rng):
    direct, parameters = fit(config, jobs=1), config["parameters"]
    whole = {name: entry["uniform"] for name, entry in parameters.items()}
    file = as_file(config | {"boxes": {"whole": whole}})
    stages = bfit("run", file, "-o", file.parent / "run", "--json").json
    stored_run = file.parent / "run"
    assert np.array_equal(results(stored_run).samples, direct.samples)
    assert stages["gof"]["modes"][0] == as_json(direct.best_fit)
    (box,) = stages["gof"]["boxes"]
    assert (box["log_evidence"], box["point"]) == (direct.log_evidence, direct.best_fit["point"])

    scanned = config | {"parameters": {}, "scan": {"scenarios": {"it": parameters}}}
    rows, file = scan(scanned, jobs=1).rows, as_file(scanned)
    assert bfit("scan", file, "-o", file.parent / "run", "--json").json["rows"] == as_json(rows)
    row = rows[1]
    assert (row["log_evidence"], row["chi2"]) == (direct.log_evidence, direct.best_fit["chi2"])
    against = {key: direct.best_fit[key] for key in ("delta_chi2", "pull_dof", "pull_sigma")}
    assert {key: row[key] for key in against} == approx(against, abs=0.01) and against["pull_dof"] == len(
        parameters
    )
    assert direct.missable_basin == stages["prerun"]["missable_basin"] == results(stored_run).missable_basin
    for name in parameters:
        assert row["best_fit"][name] == direct.best_fit["point"][name]
        assert row["parameters"][name]["mean"] == approx(stages["marginals"]["parameters"][name]["mean"])
    assert bfit("scan", file, "-o", file.parent / "run", "--row", 1).status == 0
    assert np.array_equal(results(file.parent / "run" / "row-1").samples, direct.samples)
    with h5py.File(file.parent / "run" / "scan.h5") as stored:
        assert np.array_equal(
            fit(yaml.safe_load(stored["rows/1"].attrs["config"]), jobs=1).samples, direct.samples
        )


def reordered(config, rng):
    config["parameters"] = dict(reversed(config["parameters"].items()))
    config["measurements"] = [config["measurements"][k] for k in rng.permutation(len(config["measurements"]))]


def joined(config, rng):
    """The inverse of splitting: all entries as one set without correlations."""
    entries = config["measurements"]
    config["measurements"] = [
        {
            "observables": [entry["observable"] for entry in entries],
            "values": [entry["value"] for entry in entries],
            "errors": [entry.get("error") or hypot(entry["stat"], entry["syst"]) for entry in entries],
            "correlation": np.eye(len(entries)).tolist(),
        }
    ]


def split_into_files(config, rng):
    cut = rng.integers(1, len(entries := config["measurements"]))
    config["measurements"] = [{"file": str(as_file(part))} for part in (entries[:cut], entries[cut:])]


def reparametrised(config, rng, scale=None):
    """Each coefficient as a linear expression of a parameter of one's own."""
    for k, (name, entry) in enumerate(list(config["parameters"].items())):
        slope, offset = scale or (float(rng.choice([-1, 1]) * 10 ** rng.uniform(-3, 3)), rng.uniform(-5, 5))
        config["parameters"][f"own{k}"] = {
            "uniform": sorted((edge - offset) / slope for edge in entry["uniform"])
        }
        config["parameters"][name] = f"{slope!r} * own{k} + {offset!r}"


def renamed(config, rng):
    reparametrised(config, rng, (1.0, 0.0))


def through_a_function(config, rng):
    names = list(config["parameters"])
    config["parameters"] = {f"own_{name}": entry for name, entry in config["parameters"].items()}
    config["coefficients"] = lambda p: {name: p[f"own_{name}"] for name in names}


def as_own_observables(config, rng):
    """Each measurement as one of a formula that gives its observable back."""
    config["observables"] = {}
    for k, entry in enumerate(config["measurements"]):
        config["observables"][f"own_{k}"] = f"-2 * {entry['observable']} / (1 - 3)"
        config["measurements"][k] = entry | {"observable": f"own_{k}"}


def by_chains(config, rng):
    config["pmc"] |= {"tempering": "always"}


REWRITES = [reordered, joined, split_into_files, renamed, reparametrised, through_a_function]


@examples(2, 8)
def test_a_rewritten_config_gives_the_same_fit(config, rng):
    first = fit(config, jobs=1)
    for rewrite in [*REWRITES, as_own_observables, by_chains]:
        rewrite(other := copy.deepcopy(config), rng)
        second = fit(other, jobs=1)
        error = hypot(first.log_evidence_error, second.log_evidence_error)
        assert second.log_evidence == approx(first.log_evidence, abs=ERRORS * error), rewrite
        assert second.best_fit["chi2"] == approx(first.best_fit["chi2"], abs=0.01), rewrite
        assert second.best_fit["pull_sigma"] == approx(first.best_fit["pull_sigma"], abs=0.02), rewrite
        assert second.best_fit["dof"] == first.best_fit["dof"], rewrite
        for name in config["parameters"]:
            means = [result.weights @ result[name] for result in (first, second)]
            width = np.sqrt(first.weights @ (first[name] - means[0]) ** 2)
            error = width * np.sqrt(1 / first.ess + 1 / second.ess)
            assert means[1] == approx(means[0], abs=ERRORS * error), rewrite


@examples(3, 12)
def test_an_asimov_fit_finds_its_point(config, rng):
    truth = {name: 0.8 * rng.uniform(*entry["uniform"]) for name, entry in config["parameters"].items()}
    config["measurements"] = [entry | {"asimov": truth} for entry in config["measurements"]]
    REWRITES[rng.integers(len(REWRITES))](other := copy.deepcopy(config), rng)
    other["measurements"] = config["measurements"]
    best = fit(other, jobs=1).best_fit
    for name, value in truth.items():
        assert (best["point"] | best["derived"])[name] == approx(value, abs=0.005 * SECTORS[name][0])
    assert best["chi2"] == approx(0, abs=1e-3)
    analysis = load(config)
    assert analysis.log_likelihood(truth) > analysis.log_likelihood({})
