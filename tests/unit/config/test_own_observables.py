"""The section `observables`."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import bfit, bfit_process, config, log_likelihood, predicted, write
from pytest import approx
from scipy.stats import norm

import bfit as package
from bfit.config.load import load_config

MUONS, ELECTRONS, RATIO = "P5p(B0->K*mumu)[1.1,6]", "P5p(B0->K*ee)[1.1,6]", "RK*(B0->K*ll)[1.1,6]"
X = {"x": {"uniform": [-0.5, 0.5]}}
K = {"k": {"gaussian": {"mean": 1, "sigma": 0.04}, "nuisance": True}}
QUICK = {"pmc": {"ess": 20_000}}
MEASURED = [{"observable": "ratio", "value": 1.12, "error": 0.03, "source": "my paper"}]


def fit(ratio, parameters=X, **more):
    content = {"observables": {"ratio": ratio}, "parameters": parameters, "measurements": MEASURED}
    return {"theory": "current"} | content | QUICK | more


@pytest.mark.parametrize("convention", ["lhcb", "theory"])
def test_formulas_of_shipped_observables_and_of_each_other(convention):
    own = {
        "twice": "2*q5 + sqrt(f_Bs)",
        "Q5": f"{MUONS} − {ELECTRONS}",
        "mixed": "2*RK* (B0→K*ll) [1.1, 6]*DeltaM(Bs) / P4'(B0->K*mumu)[1.1,6]",
    }
    content = {"parameters": {"dC9_mu": -1}, "convention": convention}
    mu, e, ratio, mass, P4 = predicted(
        [MUONS, ELECTRONS, RATIO, "DeltaM(Bs)", "P4p(B0->K*mumu)[1.1,6]"], **content
    )
    expected = [2 * (mu - e) + 0.2303**0.5, mu - e, 2 * ratio * mass / P4]
    assert predicted(own, observables=own, **content) == approx(expected) and abs(mu - e) > 0.1


def test_a_measurement_of_one_is_that_of_the_observable_which_it_copies():
    entry = {"value": 1.2e-7, "error": 1e-8, "normalisation": {"error": "5%", "name": "mine"}}
    name = "BR(B+->Kmumu)[1.1,6]"
    base = {"theory": "current", "parameters": {"dC9": {"uniform": [-2, 2]}}}
    own = {"observables": {"copy": {"expression": name, "rate": True}}}
    first = package.load(base | {"measurements": [entry | {"observable": name}]})
    second = package.load(base | own | {"measurements": [entry | {"observable": "copy"}]})
    points = first.sample_prior(2000, 0)
    assert first.names == second.names and "norm_mine" in first.names
    assert second.log_likelihood(points) == approx(first.log_likelihood(points))


@pytest.mark.parametrize("form", ["expression", "function"])
def test_the_fit_and_the_pull_of_a_models_own_parameter(form):
    ratio = "(1 + x)**2" if form == "expression" else lambda p: (1 + p["x"]) ** 2
    result = package.fit(fit({form: ratio, "sm": 1}), jobs=1)
    best, grid = result.best_fit, np.linspace(-0.5, 0.5, 2001)
    assert result.log_evidence == approx(np.log(norm.pdf((1 + grid) ** 2, 1.12, 0.03).mean()), abs=0.02)
    assert (best["point"]["x"], best["pull_sigma"]) == approx((1.12**0.5 - 1, 4), abs=1e-3)
    assert (best["observables"][0]["sm"], best["observables"][0]["sm_pull"]) == approx((1, 4))


@pytest.mark.parametrize(
    ("ratio", "more"),
    [
        ({"expression": "k * (1 + x)**2", "sm": 1}, {}),
        ({"expression": "k * (1 + x)**2", "sm": "k"}, {}),
        ({"expression": "y", "sm": 1}, {"y": "k * (1 + x / M)", "M": {"loguniform": [1, 2]}}),
        ({"function": lambda p: p["k"] + p["x"], "sm": 1}, {}),
        ("k + dC9", {"dC9": "x * k"}),
    ],
)
def test_the_sm_keeps_the_error_from_a_nuisance(ratio, more):
    best = package.fit(fit(ratio, X | K | more), jobs=1).best_fit
    assert (best["pull_sigma"], best["pull_dof"]) == approx((0.12 / 0.05, 1), abs=0.01)
    assert best["observables"][0]["sm_error"] == approx(0.04, rel=0.03)


def test_fixed_theory_errors():
    result = package.fit(fit({"expression": "k + x", "sm": 1}, X | K, theory_errors="fixed"), jobs=1)
    assert result.names == ["x"] and np.cov(result.samples.T, aweights=result.weights) == approx(
        0.05**2, rel=0.05
    )


def test_fixed_errors_leave_a_nuisance_sampled_that_the_sm_does_not_feel():
    assert package.load(fit({"expression": "k * x", "sm": 0}, X | K, theory_errors="fixed")).names == [
        "x",
        "k",
    ]


def test_a_forecast_at_a_coefficient_does_not_say_what_its_model_predicts():
    measured = [MEASURED[0] | {"asimov": {"dC9": 0.1}}]
    content = fit({"expression": "1 + x", "sm": 1}, X | {"dC9": "x"}, measurements=measured)
    assert bfit("check", config(**content)).refused("asimov", "ratio depends on x")


def test_a_range_may_end_at_yamls_infinity():
    write("fit.yaml", "theory: current\nobservables: {N: {expression: dC9**2, range: [0, .inf]}}\n")
    assert load_config("fit.yaml").sections.observables["N"].range == (0, None)


@pytest.mark.slow
def test_a_scan_with_subsets():
    measurements = [*MEASURED, {"observable": "Q5", "value": 0.3, "error": 0.1}]
    own = {"ratio": {"expression": "k + x", "sm": 1}, "Q5": f"{MUONS} - {ELECTRONS}"}
    subsets = {"ratio": {"observables": ["ratio"]}, "K*": {"decays": ["B0->K*ee"]}, "high": {"q2": [15, 19]}}
    scan = {"scenarios": {"new": X | {"dC9_mu": {"uniform": [-3, 1]}}}, "subsets": subsets}
    rows = package.scan(fit(None, K, observables=own, measurements=measurements, scan=scan), jobs=1).rows
    gains = {row["subset"]: row["delta_chi2"] for row in rows if row["scenario"] == "new"}
    assert [gains["ratio"], gains["high"]] == approx([2.4**2] * 2, abs=0.01)
    assert gains["K*"] == approx(9.3, abs=0.4) and gains[None] == approx(
        gains["ratio"] + gains["K*"], abs=0.02
    )


@pytest.mark.parametrize(
    ("asimov", "truth"),
    [("SM", 1), ({"x": 0.2}, 1.2), ({"k": 1.1}, 1.1), ({"x": 0.2, "k": 2}, 2.4), ({"ratio": 3}, 3)],
)
def test_a_forecast(asimov, truth):
    content = fit(
        {"expression": "k * (1 + x)", "sm": 1}, X | K, measurements=[MEASURED[0] | {"asimov": asimov}]
    )
    assert package.load(content).measurements[0].density.centre == approx([truth])


def test_a_forecast_in_a_scan():
    content = fit({"expression": "1 + x", "sm": 1}, {}, measurements=[MEASURED[0] | {"asimov": {"x": 0.09}}])
    rows = package.scan(content | {"scan": {"scenarios": {"new": X}}}, jobs=1).rows
    assert rows[-1]["pull_sigma"] == approx(3, abs=0.01)


def test_an_upper_limit():
    limit = {"observable": "ratio", "upper_limit": 0.1645, "confidence": "90%"}
    content = {"observables": {"ratio": {"expression": "x**2", "sm": 0}}, "parameters": {"x": 0.4}}
    assert log_likelihood(limit, **content) == approx(norm.logpdf(0.16, 0, 0.1), abs=1e-3)
    assert bfit("check", config(**fit({"expression": "x", "sm": 0}, measurements=[limit]))).refused(
        "negative"
    )


@pytest.mark.slow
def test_a_run_its_resolved_config_and_its_staleness():
    write("model.py", "def ratio(p):\n    return 1 + p['x']\n")
    ratio = {"function": "model.py:ratio", "sm": 1, "label": "$R/R_0$"}
    content = fit(ratio, predict={"observables": ["ratio"], "samples": 5000})
    found = bfit_process("run", config(**content), "-o", "out", "--json", "--jobs", "2").json
    assert found["predict"]["observables"]["ratio"]["mean"] == approx(1.12, abs=0.003)
    assert "R/R_" in "".join(path.read_text(encoding="utf-8") for path in Path("out").rglob("*.tex"))
    again = package.load(write("far/fit.yaml", yaml.safe_dump(package.load("fit.yaml").config.resolved())))
    assert again.predict({"x": 0.25}, "ratio") == approx([1.25])

    content["observables"]["double"], content["predict"]["observables"] = "2 * ratio", ["double"]
    assert (
        bfit("predict", config(**content), "-o", "out", "--json").json["observables"]["double"]["mean"] > 2.2
    )
    content["observables"]["double"] = "3 * ratio"
    assert (
        bfit("predict", config(**content), "-o", "out", "--json").json["observables"]["double"]["mean"] > 3.3
    )
    write("model.py", "def ratio(p):\n    return 1 - p['x']\n")
    assert bfit("marginals", "fit.yaml", "-o", "out").refused("stale", "ratio")


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"ratio": "1 + x"}, ["observables.ratio", "`sm`"]),
        ({"ratio": {"expression": "1 + y", "sm": 1}}, ["observables.ratio.expression", "'y'"]),
        ({"ratio": {"expression": "k + x", "sm": 2}}, ["observables.ratio.sm", "without the error"]),
        ({"ratio": {"expression": "k + x", "sm": "x"}}, ["cannot depend on x"]),
        ({"ratio": {"expression": "sqrt(x) + k", "sm": "k"}}, ["ratio is undefined", "x = -"]),
        ({"ratio": {"sm": 1}}, ["give an expression"]),
        ({"ratio": "other", "other": "ratio"}, ["loop"]),
        ({"ratio": "P5p(B0->K*mumu)[9,11]"}, ["bins must lie"]),
        ({"ratio": "P5p(B0->K*mumu)"}, ["observables.ratio", "needs a q² bin"]),
        ({"ratio": "k", "BR(Bs->mumu)": "x"}, ["has a meaning already"]),
        ({"ratio": "k", "DC9": "k"}, ["dC9 is a parameter"]),
        ({"ratio": "k", "a b": "k"}, ["write a name"]),
        ({"ratios": "k"}, ["'ratio'", "ratios"]),
    ],
)
def test_what_is_refused(own, words):
    assert bfit("check", config(**fit(None, X | K, observables=own))).refused(*words)


@pytest.mark.parametrize("ratio", [{"expression": "k * y", "sm": 1}, {"expression": "y + 1", "sm": "k"}])
def test_the_stored_config_of_the_sm(ratio):
    standard = package.load(fit(ratio, X | K | {"y": "1 + x"})).config.in_standard_model()
    again = package.load(standard.resolved())
    assert again.names == ["k"] and again.predict({"k": 1.3}, "ratio") == approx([1.3])


def test_a_coefficient_without_its_shift_is_refused():
    content = config(observables={"r": "(C10 / 4.2)**2"}, parameters={"dC10": X["x"]}, predict=["r"])
    assert bfit("check", content).refused("observables.r", "lacks the shift dC10")


def test_a_measurement_cannot_have_other_signs_than_its_parts():
    entry = {"observable": "A", "value": 0.1, "error": 0.1, "convention": "theory"}
    assert bfit("check", config(observables={"A": "AFB(B0->K*mumu)[1,6]"}, measurements=[entry])).refused(
        "signs"
    )


def test_a_parameter_that_the_function_ignores_is_taken_for_a_slip():
    with pytest.raises(package.InputError, match="did you mean 'dC9'"):
        package.load(fit({"function": lambda p: p["x"], "sm": 0}, X | {"dC99": X["x"]}))
