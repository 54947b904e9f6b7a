"""Configs as people write them: the same result as a clean one, or one message with the place and the cause."""

import re

import numpy as np
import pytest
from conftest import bfit, write
from pytest import approx

import bfit as package
from bfit.parsing import shipped

HEAD = "theory: thesis-corrected\n"
RATE = "{observable: BR(B0->K*gamma), value: 4e-5, error: 2e-6}"
PAIR = "observables: [S(B0->K*gamma), C(B0->K*gamma)], values: [0, 0]"
CLEAN = """theory: thesis-corrected
parameters:
  C9: {uniform: [-10, 10]}
measurements:
  - observable: BR(B0->K*mumu)[1,6]
    value: 2.0e-7
    error: 3.0e-8
  - observable: AFB(B0->K*mumu)[1,6]
    value: -0.18
    error: 0.06
    convention: lhcb
"""


def measured(*entries):
    return HEAD + "measurements:\n" + "".join(f"  - {entry}\n" for entry in entries)


def aliases(levels):
    return "a0: &a0 [x, x]\n" + "".join(
        f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(levels)
    )


BAD = {
    "unknown key": (HEAD + "paramters: {}", "line 2", "did you mean 'parameters'"),
    "unknown setting": (HEAD + "pmc: {final_sample: 1000}", "pmc.final_sample", "'final_samples'"),
    "unknown theory": ("theory: thesis-2021", "did you mean 'thesis-2012'"),
    "no theory": ("seed: 1", "'theory' is missing", "thesis-corrected"),
    "unknown parameter": (HEAD + "parameters: {zeta_W: 1}", "parameters.zeta_W", "did you mean 'zeta_V'"),
    "unknown observable": (HEAD + "predict:\n - AFBB(B0->K*mumu)[1,6]", "line 3", "did you mean 'AFB'"),
    "unknown decay": (HEAD + "predict:\n - BR(Bs->mum)", "did you mean 'Bs->mumu'"),
    "unknown set": (measured("set: thesis2012"), "did you mean 'thesis-2012'"),
    "unknown experiment": (measured("{set: thesis-2012, experiments: [Bele]}"), "did you mean 'Belle'"),
    "empty filter": (measured("{set: thesis-2012, experiments: CLEO, decays: Bs->mumu}"), "no measurement"),
    "charmonium": (HEAD + "predict:\n - FL(B0->K*mumu)[6,8]", "charmonium", "[1, 6]"),
    "below the range": (HEAD + "predict:\n - FL(B0->K*mumu)[0.1,2]", "below the theory's range"),
    "beyond the end point": (HEAD + "predict:\n - FL(B0->K*mumu)[16,22]", "end point", "19.215"),
    "no bin": (HEAD + "predict:\n - FL(B0->K*mumu)", "needs a q² bin"),
    "unquoted bin": (HEAD + "predict: [FL(B0->K*mumu)[1,6]]", "line 2", "in quotes"),
    "idle parameter": (
        measured(RATE) + "parameters: {C9: {uniform: [0, 1]}}",
        "no measurement depends on C9",
    ),
    "no convention": (
        measured('{observable: "S4(B0->K*mumu)[1,6]", value: 0, error: 1}'),
        "convention: lhcb",
    ),
    "fitted input": (HEAD + "parameters: {mu: {uniform: [4, 5]}}", "parameters.mu", "not fitted"),
    "negative input": (HEAD + "parameters: {M_B0: -5}", "must be positive"),
    "mass without range": (HEAD + "parameters: {m_b: {gaussian: {mean: 4.2, sigma: 0.1}}}", "range"),
    "charm threshold": (
        HEAD + "parameters: {m_c: 0.92}\npredict:\n - FL(B0->K*mumu)[1,6]",
        "charm threshold",
    ),
    "reversed range": (HEAD + "parameters: {C9: {uniform: [1, -1]}}", "parameters.C9.uniform", "reversed"),
    "range far from the prior": (
        HEAD + "parameters: {C9: {gaussian: {mean: 0, sigma: 1}, range: [50, 60]}}",
        "none",
    ),
    "repeated key": (HEAD + "seed: 1\nseed: 2", "line 3", "repeated", "line 2"),
    "repeated in another case": (HEAD + "parameters: {C9: 1, c9: 2}", "given twice"),
    "loop": ("extends: fit.yaml", "loop"),
    "zero error": (
        measured("{observable: BR(Bs->mumu), value: 3e-9, error: 0}"),
        "measurements[1].error",
        "than 0",
    ),
    "decimal comma": (
        measured("observable: BR(Bs->mumu)\n    value: 3,1e-9\n    error: 1e-9"),
        "line 4",
        "point",
    ),
    "not finite": (measured("{observable: BR(Bs->mumu), value: nan, error: 1e-9}"), "finite"),
    "correlation": (
        measured(f"{{{PAIR}, errors: [1, 1], correlation: 1.2}}"),
        "line 3",
        "not positive definite",
    ),
    "covariance": (measured(f"{{{PAIR}, covariance: [[1, 0.5], [0.4, 1]]}}"), "not symmetric"),
    "twice": (measured(RATE, RATE), "line 4", "given twice", "line 3"),
    "set twice": (measured("set: thesis-2012", "{set: thesis-2012, experiments: CDF}"), "given twice"),
    "forgotten power": (
        measured("{observable: BR(Bs->mumu), value: 3.2, error: 1}"),
        "line 3",
        "power of ten",
    ),
    "missing file": (measured("file: none.yaml"), "none.yaml", "No such file"),
    "tabs": (HEAD + "parameters:\n\tC9: 1", "line 3", "tabs"),
    "empty": ("# nothing\n", "empty"),
    "deep": ("a: " + "[" * 5000 + "]" * 5000, "nest"),
    "alias bomb": (aliases(12), "aliases expanded"),
    "large": ("#" * 5_000_001, "5 MB"),
    "small budget": (measured(RATE) + "budget: 100", "budget", "at least"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_gets_one_message(case):
    text, *words = BAD[case]
    assert bfit("check", write("fit.yaml", text)).refused("fit.yaml", *words)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.lower().encode(),
        CLEAN.replace("2.0e-7", "2e-7").replace("3.0e-8", "'3E-08'").replace("-0.18", "−.18").encode(),
        CLEAN.replace("(B0->K*mumu)[1,6]", " ( B0 -> K* mu mu ) [1.0, 6.00]  ").encode(),
        ("---\n# title\n\n" + CLEAN.replace("measurements:\n", "measurements:\n  -\n") + "\n---\n").encode(),
        CLEAN.replace("error: 0.06", "stat: 0.036\n    syst: {minus: 0.048, plus: 0.048}").encode(),
    ],
)
def test_a_config_as_it_is_really_typed(content):
    clean = bfit("evaluate", write("clean.yaml", CLEAN))
    write("fit.yaml", "").write_bytes(content)
    assert clean.status == 0
    assert bfit("evaluate", "fit.yaml").out == clean.out


def test_extends_merges_sections_and_replaces_entries():
    write("base/data.yaml", f"convention: lhcb\nmeasurements:\n  - {RATE}\n")
    write("base/a.yaml", HEAD + "measurements: [file: data.yaml]\npmc: {final_samples: 1e4, recycle: 2}\n"
          "parameters: {C7: {gaussian: {mean: 0, sigma: 1}, range: [-1, 1]}, C9: {uniform: [0, 1]}}")  # fmt: skip
    config = write(
        "fit.yaml", "extends: base/a.yaml\npmc: {recycle: 4}\nparameters: {c7: {uniform: [-2, 2]}, C9: null}"
    )
    resolved = package.load(config).config.resolved()
    assert (resolved["pmc"]["final_samples"], resolved["pmc"]["recycle"]) == (10_000, 4)
    assert (resolved["parameters"]["C7"], resolved["parameters"]["C9"]) == ({"uniform": [-2, 2]}, 4.2745058)
    assert {"fit.yaml", "base/a.yaml", "base/data.yaml"} <= set(bfit("check", config, "--deps").out.split())


def test_only_the_nuisances_that_matter_are_sampled():
    names = package.load(write("fit.yaml", measured("{set: thesis-2012, decays: Bs->mumu}"))).names
    assert names == ["ckm_A", "ckm_lambda", "ckm_rhobar", "ckm_etabar", "f_Bs"]


def test_filters_split_the_likelihood():
    def log_likelihood(entry):
        return bfit("evaluate", write("fit.yaml", measured(entry))).table["log_likelihood"]

    parts = [
        "{set: thesis-2012, experiments: [lhcb, CDF]}",
        "{set: thesis-2012, exclude: {experiments: [LHCb, CDF]}}",
    ]
    assert sum(map(log_likelihood, parts)) == approx(log_likelihood("set: thesis-2012"), abs=2e-3)
    sigma = np.hypot(0.29, 0.03)
    alone = log_likelihood("{set: thesis-2012, experiments: BaBar, observables: S}")
    assert alone == approx(-0.5 * (0.03 / sigma) ** 2 - np.log(np.sqrt(2 * np.pi) * sigma))


@pytest.mark.parametrize(
    ("name", "count", "dimension"),
    [("all", 59, 31), ("sm", 59, 28), ("kll", 16, 18), ("kstar-low", 21, 18), ("kstar-high", 35, 20)],
)
def test_the_thesis_fits_have_their_measurements(name, count, dimension):
    text = bfit("check", f"thesis/{name}").out
    assert f"measurements: {count}\n" in text
    assert sum(map(int, re.findall(r"parameters: (\d+)", text))) == dimension


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped.names(shipped.CONFIGS))
def test_every_shipped_config_is_valid_and_listed(name):
    assert bfit("check", name).status == 0
    assert name in bfit("list", "configs").out


def test_the_2012_theory_announces_its_errors():
    assert "keeps the errors" in bfit("check", "thesis/sm").err
    assert bfit("check", "thesis/all-corrected").err == ""


def test_init_writes_a_valid_config_and_overwrites_nothing():
    assert bfit("init").status == bfit("check", "fit.yaml").status == 0
    mine = write("fit.yaml", "mine")
    assert bfit("init").refused("fit.yaml", "exists")
    assert mine.read_text() == "mine"


def test_the_list_of_parameters_says_which_can_be_fitted():
    fittable, fixed = bfit("list", "parameters").out.split("can be set, but not fitted")
    assert ("m_b " in fittable, "lambda_B_plus" in fixed) == (True, True)
    assert "AFB†" in bfit("list", "observables").out


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffC9,C10\r\n4,-4.5\r\n3,1e-1\r\n",
        "My points, December\n\n c9 ; c10 ;note\n4;-4,5;a\n;;\n3;0,1;b\n",
        'C9\tC10\t\n4\t−4.5\t\n\n"3"\t0.1\t\n',
        "# C9,C10\n4,-4.5\n3,0.1\n",
        '# comment\nlabel,C10,C9\n"a, b",-4.5,4\nc,.1,+3.\n',
    ],
)
def test_points_as_they_are_really_saved(text):
    config = write("fit.yaml", CLEAN)
    clean = bfit("evaluate", config, "--points", write("clean.csv", "C9,C10\n4,-4.5\n3,0.1\n")).out
    assert len(clean.splitlines()) == 3
    assert bfit("evaluate", config, "--points", write("points.csv", text)).out == clean


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C9,C10\n4,\n", ["line 2", "C10", "empty"]),
        ("C9,C10\n4,5,-4,1\n", ["line 2", "4 cells"]),
        ("C9,C10\n#DIV/0!,1\n4,1\n", ["line 2", "not a number"]),
        ("f_Bs,f Bs\n1,2\n", ["two columns"]),
        ("C9,c9\n1,2\n", ["two columns"]),
        ("4,-4\n", ["no header"]),
        ("C9\n", ["no rows"]),
        ("C9\n1\nnan\n", ["line 3", "finite"]),
        ("m_b\n4.2\n42\n", ["line 3", "m_b", "formulas hold"]),
    ],
)
def test_bad_points(text, words):
    outcome = bfit("evaluate", write("fit.yaml", CLEAN), "--points", write("points.csv", text))
    assert outcome.refused("points.csv", *words)


def test_other_columns_are_named():
    outcome = bfit("evaluate", write("fit.yaml", CLEAN), "--points", write("points.csv", "C9,comment\n4,1\n"))
    assert (outcome.status, "comment" in outcome.err) == (0, True)


@pytest.mark.parametrize("name", ["taus-2026", "scalars-2026", "neutrinos-2026"])
def test_a_search_far_above_the_standard_model_is_no_lost_power_of_ten(name):
    assert bfit("check", write("fit.yaml", f"theory: current\nmeasurements: [{{set: {name}}}]")).status == 0
