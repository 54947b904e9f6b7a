"""What marginals stores, warns of and draws."""

import h5py
import numpy as np
from conftest import bfit, write
from pytest import approx
from scipy.interpolate import interpn

import bfit as package
from bfit.config.load import load_config
from bfit.inference import descriptions
from bfit.pipeline.marginals import stored_layer
from bfit.pipeline.posterior import Posterior
from bfit.report.drawing import Layer
from bfit.report.figures.densities import view
from bfit.runtime.workers import Workers
from bfit.stats.marginals import MarginalDensity, describe
from bfit.storage.artifacts import restore

COEFFICIENTS = """
theory: current
measurements: [{set: b2s-2022}]
parameters:
  dC9: {uniform: [-0.5, 2]}
  dC10: {uniform: [-2, 2]}
  dC9p: -dC10
"""


def drawn(dC9, dC10):
    analysis = package.load(write("fit.yaml", COEFFICIENTS))
    samples, weights = analysis.sample_prior(len(dC9), 0), np.full(len(dC9), 1 / len(dC9))
    samples[:, [analysis.names.index(name) for name in ("dC9", "dC10")]] = np.column_stack([dC9, dC10])
    return analysis, descriptions.columns_of(analysis, samples, weights), weights


def test_the_ends_that_a_pile_or_a_flat_posterior_leaves_to_the_prior():
    rng = np.random.default_rng(0)
    analysis, *sample = drawn(rng.exponential(0.1, 9000) - 0.5, rng.uniform(-2, 2, 9000))
    ends = descriptions.prior_ends(analysis, *sample, 1.0)
    assert {name: sides["95"] for name, sides in ends.items()} == {
        "dC9": ["lower"],
        "dC10": ["lower", "upper"],
    }
    assert (
        "dC9 is piled against the lower edge of its prior, -0.5"
        in descriptions.range_warnings(analysis, ends)[0]
    )
    assert not descriptions.prior_ends(*drawn(rng.normal(0.5, 0.2, 9000), rng.normal(0, 0.4, 9000)), 1.0)


def test_a_set_that_contains_the_sm_gives_a_lower_limit():
    rng = np.random.default_rng(1)
    _, columns, weights = drawn(rng.normal(1, 0.1, 20_000), rng.normal(0.2, 0.2, 20_000))
    described, flat = (
        {name: describe(columns[name], weights)[0] for name in ("dC9", "dC10")},
        {"uniform": [-3, 3]},
    )

    def scales_with(**more):
        content = {"theory": "current", "parameters": {"dC9": flat, "dC10": flat, **more}}
        return descriptions.new_physics_scales(load_config(content), described)

    for more in ({"dC9p": "-dC10"}, {"dC10_mu": flat}, {"dC10_im": flat}):
        assert list(scales_with(**more)) == ["dC9"]
    scales = scales_with()
    assert {name: [(e["shift"], e["lower_limit"]) for e in entries] for name, entries in scales.items()} == {
        "dC9": [(approx(0.804, abs=0.01), False), (approx(1.196, abs=0.01), False)],
        "dC10": [(approx(0.592, abs=0.02), True)],
    }


def test_a_run_stores_its_sets_and_draws_the_nuisances_that_moved():
    write(
        "model.py", "def f(p):\n    return -p[:, 0] - 50 * (p[:, 1] - p[:, 0]) ** 2 - (p[:, 14] - 2) ** 2\n"
    )
    nuisances = "".join(f"  n{k}: {{gaussian: {{mean: 0, sigma: 1}}, nuisance: true}}\n" for k in range(14))
    config = write(
        "fit.yaml",
        f"parameters:\n  x: {{uniform: [0, 20]}}\n{nuisances}  twice: 2 * x\nlikelihood: model.py:f\n"
        "prerun: {chains: 16, scouts: 32}\npmc: {ess: 3000}\nmarginals: {parameters: [x, n0], histogram: 20}",
    )
    assert bfit("run", config).status == 0
    summary = bfit("marginals", config, "--json").json
    assert summary["panels"][:2] == ["x", "twice"]
    assert {"n0", "n13"} <= set(summary["panels"]) and len(summary["panels"]) == 14
    described = summary["parameters"]
    assert described["twice"]["median"] == approx(2 * described["x"]["median"], rel=1e-3)

    sample = Posterior.read("runs/fit/pmc.h5")
    with h5py.File("runs/fit/marginals.h5") as file:
        pair = file["2d/x/n0"]
        axes, level = (pair["axes/0"][:], pair["axes/1"][:]), pair.attrs["level_68"]
        heights = interpn(axes, pair["values"][:], sample.samples[:, :2], bounds_error=False, fill_value=0)
    assert sample.weights() @ (heights >= level) == approx(0.68, abs=0.005)

    with Workers(1) as workers:
        layer = stored_layer("runs/fit/pmc.h5", "runs/fit/marginals.h5", ["n0", "x", "n13", "other"], workers)
    assert layer.singles["x"].set_95.tolist() == described["x"]["intervals"]["95"]
    assert (layer.pairs["n0", "x"].level_68, layer.pairs["n0", "x"].axes[1][-1]) == (level, axes[0][-1])
    assert layer.pairs["x", "n13"].level_95 > 0


def test_a_density_without_sets_opens_and_has_a_view():
    x = np.linspace(-4, 4, 50)
    with h5py.File("old.h5", "w") as file:
        file["a/axes/0"], file["a/values"] = x, np.exp(-(x**2) / 2)
        layers = [Layer("old", {"a": restore(file, "a", MarginalDensity | None)})]
    assert layers[0].singles["a"].sets == {}
    assert view(layers, "a", 0.95) == approx((-2.2, 2.2), abs=0.2)
