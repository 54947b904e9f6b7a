"""A user's own model: expressions, a function for the coefficients, and a likelihood that asks for predictions."""

import pickle

import numpy as np
import pytest
import yaml
from conftest import bfit, config, sample, standard_model, write
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import bfit as package
from bfit.parsing.expressions import parse_expression

RATE = {"observable": "BR(Bs->mumu)", "value": 3e-9, "error": 3e-10}
DATA = {"theory": "current", "measurements": [RATE]}
FLAT = {"uniform": [-2, 2]}
Z_PRIME = {"M": {"loguniform": [1, 30]}, "g": {"uniform": [0, 0.01]}}
COUPLINGS = """
def couplings(p):
    return {"dC10": 900 * p["g"] / p["M"] ** 2, "dc9'": (1 + 2j) * p["g"]}
def noisy(p):
    import numpy as np
    return {"dC10": p["g"] + np.random.random(len(p["g"]))}
def misspelt(p):
    return {"dC1O": p["g"] / p["M"]}
def forgetful(p):
    return {"dC10": p["g"]}
def log_likelihood(points, predictions):
    return -0.5 * ((predictions[:, 0] - 3e-9) / 3e-10) ** 2
"""


def load(**content):
    return package.load(DATA | content)


def refusal(**content):
    with pytest.raises(package.InputError) as caught:
        load(**content)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-1225 * g / M**2", -1225 * 3 / 4),
        ("−g^2 + 2^-1", -8.5),
        ("2 × g / M²", 1.5),
        ("lambda * g' + 007", 42),
        ("atan2(g, M) + sqrt(abs(-M)) - min(g, 1e-1) * .5E1", np.arctan2(3, 2) + 2**0.5 - 0.5),
    ],
)
def test_expressions(text, expected):
    assert parse_expression(text, str)({"g": 3.0, "M": 2.0, "lambda": 5.0, "g'": 7.0}) == approx(expected)


@given(st.text("ab1e.+-*/(), ^_'[]:\"", max_size=12))
def test_any_text_is_a_number_or_a_refusal(text):
    try:
        expression = parse_expression(text, str)
    except package.InputError as error:
        assert str(error)
    else:
        assert isinstance(expression(dict.fromkeys(expression.names, 2.0)), float)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("__import__('os').system('touch x')", "cannot read"),
        ("dC9.real", "cannot read"),
        ("open(dC9)", "unknown function"),
        ("2 dC9", "write every *"),
        ("0,5", "point"),
        ("dC99 / 2", "did you mean 'dC9'"),
        ("sqrt(dC9)", "undefined or infinite at dC9 = -"),
        ("9**9**9**9", "infinite"),
        ("(" * 400 + "1" + ")" * 400, "cannot read"),
        ("-" * 900 + "dC9", "levels"),
        ("1+" * 600 + "1", "1000 characters"),
        ("dC10 + 1", "loop"),
    ],
)
def test_bad_expressions(text, word):
    message = refusal(parameters={"dC9": FLAT, "dC10": text})
    assert word in message and "parameters.dC10" in message


def test_an_expression_and_a_function_give_the_coefficient_that_they_say():
    write("model.py", COUPLINGS)
    by_text = load(parameters=Z_PRIME | {"dC10": "2 * half", "half": "450 * g / M**2"})
    by_code = load(parameters=Z_PRIME, coefficients="model.py:couplings")
    points = by_text.sample_prior(50, seed=1)
    M, g = points[:, :2].T
    plain = dict(zip(by_text.names[2:], points.T[2:], strict=True)) | {"dC10": 900 * g / M**2}
    expected = load().log_likelihood(plain)
    assert np.ptp(expected) > 10
    assert by_text.log_likelihood(points) == approx(expected) == by_code.log_likelihood(points)
    assert by_code.derived_names == ["dC10", "dC9p", "dC9p_im"]
    assert by_code.with_derived(points)[:, -2:] == approx(np.outer(g, [1, 2]))
    assert stats.kstest(np.log(by_text.sample_prior(2000, 0)[:, 0]), "uniform", (0, np.log(30))).pvalue > 0.01
    assert standard_model(by_code).names == standard_model(by_text).names == load().names


@pytest.mark.parametrize(
    ("function", "words"),
    [
        ("noisy", "two values"),
        ("misspelt", "unknown coefficient 'dC1O'"),
        ("forgetful", "M: nothing depends"),
    ],
)
def test_bad_functions_for_the_coefficients(function, words):
    write("model.py", COUPLINGS)
    assert words in refusal(parameters=Z_PRIME, coefficients=f"model.py:{function}")


def test_a_misspelt_coefficient_is_not_taken_for_a_derived_parameter():
    assert "did you mean 'dC10_mu'" in refusal(parameters={"dC10": FLAT, "dC10_mumu": "-dC10"})
    assert "did you mean 'dC10'" in refusal(parameters={"dC100": FLAT})
    shown = load(parameters={"dC10": FLAT, "total": "C10 + dC10"})
    assert shown.derived_names == ["total"] and "nothing depends on it" in shown.config.notices[0]
    assert load(parameters={"dC10'": FLAT}).names[0] == "dC10p"


def test_own_names_may_differ_in_case_alone():
    write("base.yaml", yaml.safe_dump(DATA | {"parameters": {"M": 2, "dc10": "1 / M"}}))
    analysis = package.load({"extends": "base.yaml", "parameters": {"m": 5, "dC10": "m / M"}})
    assert analysis.central["dC10"] == 2.5


def test_a_likelihood_gets_predictions():
    write("model.py", COUPLINGS)
    section = {"function": "model.py:log_likelihood", "observables": ["BR(Bs->mumu)"]}
    own = package.load({"theory": "current", "parameters": {"dC10": FLAT}, "likelihood": section})
    built_in = load(parameters={"dC10": FLAT})
    points = own.sample_prior(20, seed=0)
    assert own.names == built_in.names
    norm = np.log(np.sqrt(2 * np.pi) * RATE["error"])
    assert own.log_likelihood(points) - norm == approx(built_in.log_likelihood(points))


def test_a_derived_parameter_keeps_its_column():
    write("model.py", "def f(points):\n    return points @ [1, 10, 100]\n")
    analysis = package.load({"likelihood": "model.py:f", "parameters": {"a": "-b", "b": FLAT, "c": 3}})
    assert analysis.log_likelihood([[1.0], [2.0]]) == approx([309, 318])


def test_dicts_as_points():
    analysis = load(parameters={"dC10": FLAT})
    (standard,), rates = (
        analysis.predict({}, "BR(Bs->mumu)"),
        analysis.predict({"dC10": [0, 1]}, "BR(Bs->mumu)"),
    )
    C10 = analysis.central["C10"]
    assert rates[:, 0] / standard == approx([1, (1 + 1 / C10) ** 2], rel=1e-3)
    assert analysis.predict({"dC10'": -1}, "BR(Bs->mumu)") == approx(rates[1])
    assert analysis.log_prior({"dC10": 3}) == -np.inf < analysis.log_prior({"dC10": 1})
    for point in ({"dC11": 1}, {"dC10": 1j}, {"dC10": [1, 2], "dC9": [1, 2, 3]}, {"M_Bs": 5}):
        with pytest.raises(ValueError):
            analysis.predict(point, "BR(Bs->mumu)")


def spread(analysis, observable="FL(B0->K*mumu)[15,19]"):
    return analysis.predict(analysis.sample_prior(20_000, seed=0), observable).std()


FRACTION = {"measurements": [{"observable": "FL(B0->K*mumu)[15,19]", "value": 0.35, "error": 0.05}]}


def test_a_restated_prior_keeps_its_correlations_or_says_so():
    plain = load(**FRACTION)
    entry = plain.config.parameters["ff_A12_1"].entry.resolved()
    assert spread(load(parameters={"ff_A12_1": entry}, **FRACTION)) == approx(spread(plain), rel=0.03)
    cut = entry | {"range": [-50, 50]}
    assert "`correlated: false`" in refusal(parameters={"ff_A12_1": cut}, **FRACTION)
    assert spread(load(parameters={"ff_A12_1": cut | {"correlated": False}}, **FRACTION)) > 1.3 * spread(
        plain
    )
    assert "conditioned on ff_A12_1" in load(parameters={"ff_A12_1": 0.5}, **FRACTION).config.notices[0]


def test_scale_priors_widens_and_keeps_the_correlations():
    plain, wide = load(**FRACTION), load(scale_priors={"FF_*": 2, "ff_V_?": 3}, **FRACTION)
    factors = [3 if n.startswith("ff_V_") else 2 if n.startswith("ff_") else 1 for n in plain.names]
    centre = np.array([plain.central[name] for name in plain.names])
    assert wide.sample_prior(50, 0) - centre == approx(
        (plain.sample_prior(50, 0) - centre) * factors, abs=1e-5
    )
    assert "matches no parameter" in refusal(scale_priors={"chram_*": 2})


def test_added_measurements_append_and_a_replacement_is_announced():
    other = {"observable": "BR(B->Xsgamma)", "value": 3.3e-4, "error": 2e-5}
    config("base.yaml", measurements=[RATE])
    write("more.yaml", yaml.safe_dump({"extends": "base.yaml", "add_measurements": [other]}))
    third = package.load({"extends": "more.yaml", "add_measurements": [RATE | {"value": 4e-9}]})
    assert len(third.measurements) == 3 and not third.config.notices
    outcome = bfit(
        "check", write("new.yaml", yaml.safe_dump({"extends": "more.yaml", "measurements": [other]}))
    )
    assert "replaces the inherited measurements" in outcome.err
    assert len(package.load("new.yaml").measurements) == 1


def test_the_stored_config_gives_the_same_fit_from_another_folder(monkeypatch):
    write("model.py", COUPLINGS)
    write("w.yaml", "eft: WET\nbasis: flavio\nscale: 4.8\nvalues: {C10_bsmumu: 0.3}\n")
    first = load(
        parameters=Z_PRIME | {"C10p": "g * 100"},
        coefficients="model.py:couplings",
        likelihood={"function": "model.py:log_likelihood", "observables": ["BR(Bs->mumu)"]},
        scale_priors={"f_Bs": 3},
        wcxf="w.yaml",
    )
    stored = write("elsewhere/stored.yaml", yaml.safe_dump(first.config.resolved(), sort_keys=False))
    monkeypatch.chdir(stored.parent)
    second, points = package.load(stored.name), first.sample_prior(20, seed=0)
    assert second.names == first.names
    assert second.sample_prior(20, seed=0) == approx(points)
    assert second.log_likelihood(points) == approx(first.log_likelihood(points), rel=1e-12)


def test_fixed_theory_errors_are_the_spread_of_the_standard_model():
    fixed, standard = load(parameters={"dC10": FLAT}, theory_errors="fixed"), load()
    spread = standard.predict(standard.sample_prior(50_000, seed=5), RATE["observable"]).std()
    rates = standard.predict({"dC10": [-1, 0, 1]}, RATE["observable"])[:, 0]
    assert fixed.names == ["dC10"] and spread > 0.3 * RATE["error"]
    expected = stats.norm.logpdf(rates, RATE["value"], np.hypot(RATE["error"], spread))
    assert fixed.log_likelihood([[-1], [0], [1]]) == approx(expected, abs=0.1)


def test_predict_warns_that_frozen_nuisances_keep_their_priors():
    content = DATA | {"parameters": {"dC10": FLAT}, "pmc": {"ess": 3000}, "predict": [RATE["observable"]]}
    for errors in ("sampled", "fixed"):
        assert sample(file := config(**content, theory_errors=errors)).status == 0
        assert ("narrow no nuisance parameter" in bfit("predict", file).err) == (errors == "fixed")


def test_errors_that_the_fixed_covariance_swallows_are_refused():
    exact = [RATE | {"error": error} for error in (1e-16, 2e-16)]
    with pytest.raises(package.InputError, match=r"theory_errors.*lost in the rounding"):
        load(parameters={"dC10": FLAT}, measurements=exact, theory_errors="fixed").log_likelihood([0.0])


def test_an_asimov_point_may_be_given_in_a_model_s_own_parameters():
    def value(point):
        analysis = load(
            parameters=Z_PRIME | {"dC10": "900 * g / M**2"}, measurements=[RATE | {"asimov": point}]
        )
        return analysis.measurements[0].density.gaussian().values[0]

    rates = load().predict({"dC10": [0, 1]}, RATE["observable"])[:, 0]
    assert [value({}), value({"dC10": 1}), value({"g": 0.01, "M": 3})] == approx(rates[[0, 1, 1]], abs=1e-15)


def test_an_analysis_can_be_sent_to_another_process():
    write("model.py", COUPLINGS)
    analysis = load(parameters=Z_PRIME, coefficients="model.py:couplings")
    values = analysis.log_likelihood(points := analysis.sample_prior(5, seed=0))
    assert pickle.loads(pickle.dumps(analysis.log_likelihood))(points) == approx(values)


def test_predict_refuses_an_observable_that_a_lacking_operator_would_move():
    write("w.yaml", "eft: WET\nbasis: flavio\nscale: 4.8\nvalues: {CVLL_bscc: 0.5}\n")
    with pytest.raises(package.InputError, match="CVLL_bscc"):
        package.load({"theory": "current", "wcxf": "w.yaml"}).predict({}, "BR(B+->Kmumu)[1.1,6]")


def test_a_phase_s_range_in_multiples_of_pi():
    analysis = load(parameters={"phi": {"uniform": [0, "2pi"]}, "dC10": "cos(phi)"})
    assert analysis.prior.bounds[0] == approx([0, 2 * np.pi]) and analysis.is_periodic("phi")


def test_an_asimov_point_follows_a_tie_but_not_in_a_scan():
    tied, forecast = {"dC10p": FLAT, "dC10": "-dC10p"}, [RATE | {"asimov": {"dC10p": 0.5}}]
    analysis = load(parameters=tied, measurements=forecast)
    centre = analysis.measurements[0].density.gaussian().values
    assert centre == approx(analysis.predict({"dC10p": 0.5}, RATE["observable"]), rel=1e-9, abs=0)

    quick = {"measurements": forecast, "theory_errors": "fixed", "pmc": {"ess": 3000}}
    scenarios = {"free": {"dC10p": FLAT}, "tied": tied}
    rows = bfit("scan", config(scan={"scenarios": scenarios}, **quick), "--json").json["rows"]
    best = {row["scenario"]: row["best_fit"].get("dC10p") for row in rows}
    assert (best["free"], best["tied"]) == approx((0.5, 0.25), abs=0.01)

    quick["measurements"] = [RATE | {"asimov": {"g": 0.5}}]
    scenarios = {"one": {"g": FLAT, "dC10": "g"}, "two": {"g": FLAT, "dC10": "2 * g"}}
    assert bfit("scan", config(scan={"scenarios": scenarios}, **quick)).refused("other data", "two")


def test_values_that_two_entries_share_are_pointed_out():
    def notices(values):
        names = ["FL(B0->K*mumu)[1,2]", "FL(B0->K*mumu)[2,3]"]
        pair = {
            "observables": names,
            "values": [0.61, 0.72],
            "errors": [0.1, 0.1],
            "correlation": 0,
            "source": "a",
        }
        return load(
            measurements=[pair, pair | {"values": values, "errors": [0.2, 0.2], "source": "b"}]
        ).config.notices

    assert "same values" in notices([0.61, 0.72])[0]
    assert notices([0.61, 0.7]) == [] == package.load("current/c9").config.notices
