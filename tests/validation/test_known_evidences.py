"""The sampler on densities of known evidence, through the commands."""

from pathlib import Path

import numpy as np
import pytest
from conftest import SMALL, SMALL_LOG_EVIDENCE, TWO_MODES, bfit, dataset, sample, write
from pytest import approx
from scipy import stats

import bfit as package
from bfit.sampling.proposal import initial

QUICK = "prerun: {scouts: 64}\npmc: {ess: 10000, step_samples: 8000}\n"


def near(summary, truth):
    return summary["log_evidence"] == approx(truth, abs=max(4 * summary["log_evidence_error"], 0.005))


def own(body, parameters, extra=QUICK):
    write("model.py", f"import numpy as np\n\ndef f(x):\n    {body}\n")
    lines = "".join(f"  x{i}: {prior}\n" for i, prior in enumerate(parameters))
    return write("fit.yaml", f"likelihood: model.py:f\nparameters:\n{lines}{extra}")


def test_two_modes(small):
    summary = sample(small).json
    assert near(summary, SMALL_LOG_EVIDENCE)
    assert [mode["mass"] for mode in summary["modes"]] == approx(
        [0.7, 0.3], abs=4 * 0.46 / np.sqrt(summary["ess"])
    )
    assert [mode["mean"]["x"] for mode in summary["modes"]] == approx([-5, 5], abs=0.04)
    samples, modes, log_weights = (
        dataset("runs/fit/pmc.h5", name) for name in ("samples", "mode", "log_weights")
    )
    assert np.average((samples[:, 0] > 0) == modes, weights=np.exp(log_weights)) > 0.9999


@pytest.mark.parametrize(("name", "modes"), [("unequal-widths", 3), ("ill-conditioned", 1), ("flat-12", 1)])
def test_shipped_targets(name, modes):
    search = "{}" if modes > 1 else "{single_mode: true, chains: 64}"
    config = write("fit.yaml", f"extends: targets/{name}\nprerun: {search}\npmc: {{ess: 10000}}")
    summary = sample(config).json
    assert near(summary, -np.log(np.diff(package.load(config).prior.bounds)).sum())
    assert (len(summary["modes"]), summary["ess_fraction"] > 0.7) == (modes, True)


def test_a_light_mode_keeps_its_own_evidence(small):
    write("model.py", TWO_MODES.replace("0.7", "1").replace("np.log(0.3)", "np.log(1e-5)"))
    _, light = sample(small).json["modes"]
    assert (light["mass"], light["mean"]["x"]) == (approx(1e-5, rel=0.4), approx(5, abs=0.2))


def test_a_narrow_mode_that_no_draw_from_the_prior_comes_near():
    normal = (
        "-0.5 * (((x - {0} * np.eye(10)[0]) / {1}) ** 2).sum(axis=1) - 10 * np.log(np.sqrt(2 * np.pi) * {1})"
    )
    body = f"return np.logaddexp({normal.format(-5, 1)}, {normal.format(5, 0.2)})"
    assert near(
        sample(own(body, ["{uniform: [-10, 10]}"] * 10, "pmc: {ess: 10000}")).json, np.log(2 / 20**10)
    )


@pytest.mark.parametrize(
    ("body", "priors", "truth"),
    [
        ("return np.zeros(len(x))", ["{uniform: [0, 1]}", "{loggamma: {mode: 0, minus: 1, plus: 2}}"], 0),
        ("return np.where(x.sum(axis=1) < 1, 0, -np.inf)", ["{uniform: [0, 1]}"] * 3, np.log(1 / 6)),
        ("return -1e3 * x[:, 0]", ["{uniform: [0, 1]}"], np.log(1e-3)),
        ("return -0.5 * ((x[:, 0] - x[:, 1]) / 1e-3) ** 2", ["{uniform: [0, 1]}", "{uniform: [-1, 3]}"],
         np.log(np.sqrt(2 * np.pi) * 1e-3 / 4)),
        ("return -0.5 * ((x[:, 0] - x[:, 1]) / 0.01) ** 2", ["{gaussian: {mean: 0, sigma: 1}}", "8"],
         np.log(np.sqrt(2 * np.pi) * 0.01) + stats.norm.logpdf(8, 0, np.hypot(1, 0.01))),
    ],
    ids=["prior alone", "hard cut", "on the edge", "flat ridge", "far tail and a fixed column"],
)  # fmt: skip
def test_awkward_likelihoods(body, priors, truth):
    assert near(sample(own(body, priors)).json, truth)


def test_an_own_likelihood_multiplies_the_built_in_one():
    write("model.py", "def f(x):\n    return -0.5 * (x[:, 0] - x[:, 1]) ** 2\n")
    base = "theory: thesis-corrected\nmeasurements: [{set: thesis-2012, decays: Bs->mumu}]\n"
    priors = "parameters:\n  C10: {uniform: [-9, 0]}\n"
    plain = package.load(write("plain.yaml", base + priors))
    both = package.load(
        write("both.yaml", f"{base}{priors}  shift: {{uniform: [0, 1]}}\nlikelihood: model.py:f")
    )
    points = both.sample_prior(5, seed=0)
    expected = plain.log_likelihood(np.delete(points, 1, axis=1)) - 0.5 * (points[:, 0] - points[:, 1]) ** 2
    assert both.log_likelihood(points) == approx(expected)
    slip = write(
        "slip.yaml", f"{base}{priors}  shift: 1\n  f_Bss: {{uniform: [0, 1]}}\nlikelihood: model.py:f"
    )
    assert bfit("check", slip).refused("nothing depends on it", "did you mean 'f_Bs'")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return np.where(x[:, 0] > 0.9, np.nan, 0)", ["returned NaN at x0 = 0.9"]),
        ("return np.where(x[:, 0] > 0.9, np.inf, 0)", ["returned +inf at x0 = 0.9"]),
        ("return x", ["shape"]),
        ("return 0.0", ["shape ()"]),
        ("return [1 / int(v <= 0.9) for v in x[:, 0]]", ["ZeroDivisionError", "line 4", "x0 = 0.9"]),
        ("return np.full(len(x), -np.inf)", ["zero at all"]),
        ("return (", ["SyntaxError"]),
    ],
)
def test_a_broken_likelihood_stops_the_run(body, words):
    assert bfit("prerun", own(body, ["{uniform: [0, 1]}"])).refused(*words)
    assert not list(Path("runs").rglob("*.h5"))


def test_chains_whose_log_posterior_still_rises_fail_the_check():
    config = write(
        "fit.yaml", "extends: targets/ill-conditioned\nprerun: {ascent: false, max_rounds: 6, chains: 8}"
    )
    assert bfit("prerun", config).refused("not converged", "max_rounds", status=3)
    assert [path.name for path in Path("runs/fit").glob("*.h5")] == ["prerun.failed.h5"]
    assert bfit("cluster", config).refused("failed its checks")


def test_a_mode_that_the_proposal_lacks_fails_the_check(small, monkeypatch):
    build, first = initial.first_density, []

    def always_the_first(*task):
        first.append(build(*task))
        return first[0]

    monkeypatch.setattr(initial, "first_density", always_the_first)
    write(
        "fit.yaml",
        SMALL.replace(
            "4000}",
            "4000, tempering: never, max_steps: 1, chain_weight: 0, tail_weight: 0}\n"
            "cluster: {gaussian: false, defensive: 0, transform: false}",
        ),
    )
    assert sample(small).refused("lacks a region", "x = ", status=3)
    write("fit.yaml", Path("fit.yaml").read_text().replace("never", "auto"))
    mended = sample(small).json
    assert mended["chains"] and near(mended, SMALL_LOG_EVIDENCE)
    assert [mode["mass"] for mode in mended["modes"]] == approx([0.7, 0.3], abs=0.02)


def test_chains_that_crawl_along_a_valley_do_not_fail_the_check():
    body = (
        "return -((x[:, ::2] - 1) ** 2).sum(axis=1) - 50 * ((x[:, 1::2] - x[:, ::2] ** 2) ** 2).sum(axis=1)"
    )
    extra = "prerun: {max_rounds: 20, scouts: 0}\npmc: {final_samples: 50000}"
    summary = sample(own(body, ["{uniform: [-20, 20]}"] * 6, extra)).json
    assert summary["log_evidence"] == approx(3 * np.log(np.pi / np.sqrt(50) / 1600), abs=0.02)


def test_a_final_sample_that_a_few_draws_dominate_is_drawn_again():
    body = "return np.logaddexp(-0.5 * x[:, 0] ** 2, 5.5 - 0.5 * ((x[:, 0] - 1) / 1e-4) ** 2)"
    extra = "prerun: {chains: 4, min_chains: 1, scouts: 0}\n"
    extra += "pmc: {step_samples: 200, max_steps: 1, final_samples: 100000}"
    outcome = sample(own(body, ["{uniform: [-9, 9]}"], extra)).json
    assert outcome["attempts"] > 1
    assert outcome["log_evidence"] == approx(
        np.log(np.sqrt(2 * np.pi) * (1 + np.exp(5.5) * 1e-4) / 18), abs=0.03
    )


@pytest.mark.slow
def test_more_modes_than_starts_fail_the_check():
    body = "return np.where(np.sin(2000 * x[:, 0]) > 0.999, 0, -50) - x[:, 1] ** 2"
    config = own(body, ["{uniform: [0, 1]}"] * 2, "prerun: {scouts: 0}")
    assert sample(config).refused("others were missed", "prerun.scouts", status=3)


def test_too_small_an_effective_sample_fails_the_check():
    ring = "return -0.5 * ((np.hypot(*x.T) - 0.5) / 0.03) ** 2"
    extra = (
        "prerun: {scouts: 0}\n"
        "pmc: {final_samples: 100, step_samples: 500, max_steps: 1, tempering: never}\n"
        "cluster: {gaussian: false, components: 1, transform: false}"
    )
    assert sample(own(ring, ["{uniform: [-1, 1]}"] * 2, extra)).refused("effective sample size", status=3)
    assert Path("runs/fit/pmc.failed.h5").exists()


def test_the_thesis_recipe_gives_the_printed_efficiency():
    config = write(
        "fit.yaml", "extends: targets/table-4.1/III\npmc: {final_samples: 50000}\nmarginals: {crop: 5}"
    )
    summary = sample(config).json
    assert near(summary, -np.log(2000))
    assert (summary["perplexity"] > 0.9, summary["ess_fraction"] > 0.9) == (True, True)
    assert bfit("marginals", config, "--json").json["cropped"] == 5


@pytest.mark.parametrize("moves", ["global", "long"])
def test_mcmc_with_jumps_agrees_with_pmc(small, moves):
    write("fit.yaml", SMALL + f"mcmc: {{moves: {moves}, steps: 4000}}")
    sample(small)
    summary = bfit("mcmc", small, "--json").json
    assert (summary["r_max"] < 1.02, summary["max_distance_to_pmc"] < 0.03) == (True, True)
    assert (dataset("runs/fit/mcmc.h5", "samples")[..., 0] < 0).mean() == approx(0.7, abs=0.02)


def test_mcmc_with_local_moves_needs_only_the_prerun_and_notices_two_modes(small):
    write("fit.yaml", SMALL + "mcmc: {moves: local, steps: 2000}")
    bfit("prerun", small)
    assert bfit("mcmc", small).refused("R = ", "moves: global", status=3)
    write(
        "fit.yaml",
        SMALL.replace("x: {uniform: [-10, 10]}", "x: {uniform: [-10, 0]}")
        + "mcmc: {moves: local, steps: 2000}",
    )
    bfit("prerun", small)
    summary = bfit("mcmc", small, "--json").json
    assert (summary["r_max"] < 1.05, summary["distance_to_pmc"]) == (True, None)
