"""Modes, best fits, profiles, pulls and limits of two-parameter fits, against grids."""

import json
import warnings

import numpy as np
import pytest
from conftest import bfit, write
from pytest import approx
from scipy import ndimage, optimize

from bfit import fit, load, results, scan

QUICK = {"theory": "current", "theory_errors": "fixed", "pmc": {"ess": 3000, "step_samples": 4000}}
RANGES = {"dC7": 2, "dC9": 12, "dC10": 10, "dC9p": 10, "dC10p": 10}
DECAYS = ["B+->Kmumu", "Bs->mumu", "B->Xsgamma", "B0->K*gamma"]


@pytest.fixture(autouse=True)
def _quiet():
    warnings.simplefilter("ignore", UserWarning)


def on(*decays):
    return QUICK | {"measurements": [{"set": "current", "decays": list(decays)}]}


def least_chi2(analysis, name, value, other, span):
    grid = np.linspace(*span, 2001)
    k = int(analysis.log_likelihood({name: value, other: grid}).argmax())
    finer = np.linspace(grid[max(k - 1, 0)], grid[min(k + 1, 2000)], 201)
    return -2 * analysis.log_likelihood({name: value, other: finer}).max()


def check_profiles(config, parameters, spans, seed):
    analysis = load(config | {"parameters": parameters})
    _, row = scan(config | {"seed": seed, "scan": {"scenarios": {"it": parameters}}}, jobs=1).rows
    for name, other in (list(parameters), list(parameters)[::-1]):
        profile = row["profiles"][name]
        right = np.array(
            [least_chi2(analysis, name, value, other, spans[other]) for value in profile["values"]]
        )
        # A flat profile needs few nodes, but must reach both ends.
        ends = approx(spans[name], abs=1e-6)
        assert len(right) > 9 or (
            np.ptp(right) < 1e-6 and [min(profile["values"]), max(profile["values"])] == ends
        )
        assert profile["delta_chi2"] == approx(right - right.min(), abs=0.05)


def check_modes(config, seed):
    """Each island of the grid is listed apart, and its best fit is the highest point in it."""
    analysis, file = load(config), write("fit.json", json.dumps(config | {"seed": seed}))
    for stage in ("prerun", "cluster", "pmc"):
        assert bfit(stage, file).status == 0
    fits = bfit("gof", file, "--json").json["modes"]
    axes = [np.linspace(*bounds, 500) for bounds in analysis.prior.bounds]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    heights = analysis.log_likelihood(points.reshape(-1, 2)).reshape(500, 500)
    labels, count = ndimage.label(heights > heights.max() - 11, np.ones((3, 3)))
    cells = [
        tuple(np.abs(axis - x).argmin() for axis, x in zip(axes, f["point"].values(), strict=True))
        for f in fits
    ]
    assert len(set(cells)) == len(cells)
    for island in range(1, count + 1):
        if (top := heights[labels == island].max()) > heights.max() - 5:
            own = [f for f, cell in zip(fits, cells, strict=True) if labels[cell] == island]
            mass = np.exp(heights - heights.max())
            assert sum(f["mass"] for f in own) == approx(mass[labels == island].sum() / mass.sum(), abs=0.04)
            assert max(analysis.log_likelihood(f["point"]) for f in own) > top - 0.005
    return fits


def seeds(quick, slow):
    return pytest.mark.parametrize(
        "seed", [*range(quick), *(pytest.param(k, marks=pytest.mark.slow) for k in range(quick, slow))]
    )


def uniform(spans):
    return {name: {"uniform": list(span)} for name, span in spans.items()}


@seeds(0, 6)
def test_random_fits_of_two_coefficients(seed):
    rng = np.random.default_rng(seed)
    names = rng.choice(list(RANGES), 2, replace=False).tolist()
    spans = {name: (RANGES[name] * rng.uniform([-1, 0.3], [-0.3, 1])).tolist() for name in names}
    config = on(DECAYS[0], *(decay for decay in DECAYS[1:] if rng.random() < 0.7))
    check_modes(config | {"parameters": uniform(spans)}, seed)
    check_profiles(config, uniform(spans), spans, seed)


@seeds(0, 2)
def test_each_of_four_modes_has_its_own_best_fit(seed):
    spans, config = {"dC7": (-2, 2), "dC9": (-15, 15)}, on(DECAYS[0], *DECAYS[2:])
    assert len(check_modes(config | {"parameters": uniform(spans)}, seed)) == 4
    check_profiles(config, uniform(spans), spans, seed)


@seeds(0, 2)
def test_a_profile_passes_a_saddle_and_leaves_out_the_fitted_priors(seed):
    spans = {"dCS_mu": (-0.1, 0.1), "dCP_mu": (-0.1, 0.1)}
    check_profiles(on("Bs->mumu"), uniform(spans), spans, seed)
    parameters = {"dC9": {"uniform": [-3, 3]}, "dC10": {"gaussian": {"mean": 0, "sigma": 0.1}}}
    check_profiles(on("B+->Kmumu"), parameters, {"dC9": (-3, 3), "dC10": (-10, 10)}, seed)


@seeds(2, 3)
def test_a_wide_and_a_tall_gaussian_are_two_modes(seed):
    def log_likelihood(p):
        tall = np.log(0.3 / 0.25) - 2 * ((p[:, 0] - 8) ** 2 + p[:, 1] ** 2)
        return np.logaddexp(np.log(0.7) - (p**2).sum(axis=1) / 2, tall)

    parameters = uniform({"x": (-20, 20), "y": (-20, 20)})
    result = fit(
        {"likelihood": log_likelihood, "parameters": parameters, "pmc": {"ess": 20_000}}, seed, jobs=1
    )
    assert [mode["mass"] for mode in result.modes] == approx([0.7, 0.3], abs=0.015)
    assert result.missable_basin < 0.003 and "could have been missed" in repr(result)


@pytest.mark.slow
def test_the_pull_needs_the_sm_within_the_ranges():
    ranges = {"holds": (-3, 3), "ends at": (-3, 0), "better": (-3, -0.5), "worse": (1, 3)}
    scenarios = {name: uniform({"dC9": span}) for name, span in ranges.items()}
    config = on("B+->Kmumu")
    rows = scan(config | {"scan": {"scenarios": scenarios}}, jobs=1).rows[1:]
    analysis = load(config | {"parameters": scenarios["holds"]})
    best = optimize.minimize_scalar(lambda x: -2 * analysis.log_likelihood({"dC9": x}), bounds=(-3, 0))
    gain = -2 * analysis.log_likelihood({"dC9": 0}) - best.fun
    assert [row["pull_sigma"] for row in rows] == [approx(gain**0.5, abs=0.01)] * 2 + [None] * 2
    assert [row["delta_chi2"] for row in rows[:3]] == approx([gain] * 3, abs=0.01) and rows[3][
        "delta_chi2"
    ] < -10
    for name, words in (("holds", f"1 degree of freedom, a pull of {gain**0.5:.1f}σ"), ("better", "no pull")):
        file = write("fit.json", json.dumps(config | {"parameters": scenarios[name]}))
        assert all(bfit(stage, file).status == 0 for stage in ("prerun", "cluster", "pmc"))
        assert words in bfit("gof", file).out


PRODUCT = """
theory: current
pmc: {ess: 10000}
parameters:
  CU: {uniform: [0, %s]}
  beta: {uniform: [0, 0.4]}
  dC10: 200 * CU * beta
measurements: [{observable: BR(Bs->mumu), value: 2.9e-9, error: 0.1e-9}]
"""


@pytest.mark.parametrize("edge", [0.02, 0.1])
@pytest.mark.slow
def test_a_limit_that_only_the_prior_sets_is_warned_of_and_shown_as_one(edge):
    file = write("fit.yaml", PRODUCT % edge)
    assert all(bfit(stage, file).status == 0 for stage in ("prerun", "cluster", "pmc"))
    outcome = bfit("marginals", file)
    assert f"CU is piled against the upper edge of its prior, {edge}" in outcome.err
    for text in (outcome.out, repr(results("runs/fit"))):
        lines = {line.split()[0]: line for line in text.splitlines()}
        # The data fix CU β, so the density falls as 1/CU from where β reaches its edge.
        least = float(lines["dC10"].split("[")[1].split(",")[0]) / 200 / 0.4
        limits = [float(text.split()[0]) for text in lines["CU"].split(">")[1:]]
        assert limits == approx([least * (edge / least) ** q for q in (0.317, 0.046)], rel=0.3)
        assert lines["dC10"].count("[") == 2


def test_a_range_that_holds_the_posterior_gets_no_warning():
    result = fit(on("B+->Kmumu") | {"parameters": uniform({"dC9": (-2.3, 0.1)})}, jobs=1)
    assert not result.prior_ends and result.interval("dC9", 0.95)[0] == approx((-1.86, -0.45), abs=0.1)


@seeds(1, 3)
def test_two_peaks_with_long_tails_are_two_modes(seed):
    def log_likelihood(p):
        return np.logaddexp(*(-np.log1p(((p[:, 0] - centre) / 0.02) ** 2) for centre in (-2, 2)))

    config = {"likelihood": log_likelihood, "parameters": uniform({"x": (-5, 5)}), "pmc": {"ess": 5000}}
    modes = fit(config | {"prerun": {"scouts": 64}}, seed, jobs=1).modes
    assert sorted(mode["mean"]["x"] for mode in modes) == approx([-2, 2], abs=0.05)


@pytest.mark.slow
def test_a_profile_finds_a_valley_far_outside_a_gaussian_prior():
    parameters = {"dC9": {"gaussian": {"mean": 0, "sigma": 0.2}}, "dC10": {"uniform": [-3, 12]}}
    check_profiles(on("B+->Kmumu", "Bs->mumu"), parameters, {"dC9": (-12, 6), "dC10": (-3, 12)}, 0)


def test_the_pull_beside_a_likelihood_of_ones_own():
    write("own.py", "def first(p): return -0.5 * ((p[:, 0] + 1) / 0.2) ** 2\ndef none(p): return 0 * p[:, 0]")
    config, model = on("B+->Kmumu"), {"g": {"uniform": [-3, 3]}, "dC9": "g"}

    def against(function, parameters):
        best = fit(config | {"likelihood": f"own.py:{function}", "parameters": parameters}, jobs=1).best_fit
        return [best.get(key) for key in ("delta_chi2", "pull_dof", "pull_sigma")]

    direct = against("first", {"dC9": model["g"]})
    assert direct[0] > 35 and direct[1:] == [1, approx(direct[0] ** 0.5)]
    assert against("none", model)[0] == approx(direct[0] - 25, abs=0.1)
    # Only a scan can say what g is in the SM.
    assert against("first", model) == [None] * 3
    scenarios = {"in": model, "out": model | {"g": {"uniform": [-3, -0.5]}}}
    _, inside, outside = scan(
        config | {"likelihood": "own.py:first", "parameters": {"g": 0}, "scan": {"scenarios": scenarios}},
        jobs=1,
    ).rows
    assert (inside["pull_sigma"], outside["pull_sigma"]) == (approx(direct[2], abs=0.01), None)


def test_a_best_fit_at_the_end_of_a_prior_of_twenty_decades():
    entries = [{"observable": "BR(Bs->mumu)", "value": 5e-9, "error": 3e-10}]
    parameters = {"g": {"loguniform": [1e-20, 3]}, "dC10": "g"}
    best = fit(QUICK | {"measurements": entries, "parameters": parameters}, 1, jobs=1).best_fit
    assert 0 < best["point"]["g"] < 1e-3 and best["delta_chi2"] == approx(0, abs=0.01)
