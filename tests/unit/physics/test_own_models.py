"""Plain observables, and models from a user's own file. The examples are those of docs/guide/extending.md."""

import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import ROOT, bfit, bfit_process, config, dataset, log_likelihood, predicted, sample, write
from pytest import approx
from scipy.stats import multivariate_normal, norm

import bfit as package
from bfit.config.load import load_config
from bfit.errors import InputError
from bfit.physics import sectors
from bfit.physics.theory_files import NotRunError, load_theory
from bfit.report.labels import observable_label
from bfit.runtime.user_function import without_running

MANUAL = (ROOT / "docs" / "guide" / "extending.md").read_text(encoding="utf-8")
RATE, CHARMED = "BR(B+->Kmumu)[1.1,6]", "with-charmed.yaml"
CKM = ["ckm_A", "ckm_lambda", "ckm_rhobar", "ckm_etabar"]
HEAD = "import numpy as np\nfrom bfit.physics.models import *\n"
LINE = """
class Own(ObservableModel):
    parameters = [ModelParameter("a", gaussian(0.3, mean=1), "a", "offset")]
    coefficients = {"c": "c"}
    observables = {
        "line(Bs)": PlainObservable(lambda p: p["a"] + p["c"], label=r"\\ell_s"),
        "BR(B+->pimumu)[1,6]": PlainObservable(lambda p: 1e-8 * p["a"] ** 2),
        "BR(B+->pimumu)[15,20]": PlainObservable(lambda p: 2e-8 * p["a"] ** 2),
    }
    sources = ("arXiv:0000.00001",)
"""
LINE_FIT = {
    "parameters": {"c": {"uniform": [-4, 6]}},
    "measurements": [{"observable": "line(Bs)", "value": 2, "error": 0.4}],
    "pmc": {"final_samples": 20000, "step_samples": 4000},
    "prerun": {"chains": 16, "scouts": 32},
}


@pytest.fixture(autouse=True)
def _files_of_the_manual(_in_scratch_folder):
    for name, code in re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL):
        write(name, code)


def theory(code, entry="own.py:Own"):
    """In a folder of its own, so that paths are not taken from the config's."""
    write("sub/own.py", HEAD + code)
    return str(write("sub/own.yaml", f"extends: current\nobservables:\n  own: {entry}\n"))


def one(body, members=""):
    function = "def f(p):\n    " + body.replace("\n", "\n    ")
    return theory(
        f"{function}\nclass Own(ObservableModel):\n    observables = {{'X': PlainObservable(f)}}\n    {members}"
    )


def test_the_rate_is_flavios_and_has_its_parameters():
    analysis = package.load("charmed-fit.yaml")
    assert set(analysis.names) == {"CVL_sctaunutau", "f_Ds", *CKM}
    # flavio 2.7.1 has 0.05323, with an electroweak factor of 1.0186.
    values = analysis.predict({"CVL_sctaunutau": [0, 1]}, "BR(Ds->taunu)")[:, 0]
    assert values == approx([0.05323 / 1.0186, 4 * 0.05323 / 1.0186], rel=2e-3)


def test_a_whole_coefficient_is_the_kernels():
    shifts = {"C10": -4, "dC10": 0.3, "dC10_mu_im": 1, "dC10p_mu": -0.5, "C10p_im": 0.2, "dC10_e": 2}
    names, fixed = ["R(Bs->mumu)", "BR(Bs->mumu)"], {"y_s": 0}
    ratio, rate = predicted(names, theory=CHARMED, parameters=shifts | fixed)
    assert ratio == approx(rate / predicted(names[1:], parameters=fixed)[0], rel=1e-9)


def test_the_dependence_on_coefficients_includes_the_error_of_the_sm():
    own = one("return p.coefficient('C9', 'e').real")
    fit = config(theory=own, parameters={"dC9": {"uniform": [-1, 1]}}, predict=["X"])
    assert package.load(fit).names == ["dC9", "sm_C9"]
    fit = config(theory=own, parameters={"dC9_mu": {"uniform": [-1, 1]}}, predict=["X"])
    assert bfit("check", fit).refused("no prediction depends on dC9_mu")


def test_it_follows_derived_parameters():
    parameters = {"g": {"uniform": [0, 3]}, "c": "g**2", "a": "1 + g"}
    analysis = package.load(config(theory=theory(LINE), parameters=parameters, predict=["line(Bs)"]))
    assert analysis.names == ["g"] and analysis.predict({"g": 2}, "line(Bs)") == approx([7])


def test_measurements_and_filters():
    own, low = theory(LINE), "BR(B+->pimumu)[1,6]"
    per_unit = {"observable": low, "value": 3e-9, "error": 1e-9, "per_GeV2": True}
    assert log_likelihood(per_unit, theory=own) == approx(norm.logpdf(1e-8, 15e-9, 5e-9))
    rate, errors, matrix = predicted([RATE])[0], np.array([0.5, 1e-8]), np.array([[1, 0.4], [0.4, 1]])
    both = {"observables": ["LINE(Bs)", RATE], "values": [2, 1.6e-7], "errors": errors.tolist()}
    expected = multivariate_normal.logpdf((np.array([1, rate]) - [2, 1.6e-7]) / errors, cov=matrix)
    found = log_likelihood(both | {"correlation": matrix.tolist()}, theory=own)
    assert found == approx(expected - np.log(errors).sum())
    write("data.yaml", yaml.safe_dump({"measurements": [per_unit, *LINE_FIT["measurements"]]}))
    for chosen in (
        {"decays": ["B+→piμμ"]},
        {"observables": ["BR"]},
        {"exclude": {"observables": ["line(Bs)"]}},
    ):
        loaded = load_config(config(theory=own, measurements=[{"file": "data.yaml"} | chosen]))
        assert list(map(str, loaded.observables)) == [low]


def test_a_likelihood_gets_it():
    write("like.py", "def f(points, predictions):\n    return -predictions[:, 0]\n")
    section = {"function": "like.py:f", "observables": ["line(Bs)"]}
    analysis = package.load(
        config(theory=theory(LINE), parameters=LINE_FIT["parameters"], likelihood=section)
    )
    assert analysis.names == ["c", "a"] and analysis.log_likelihood(np.array([2, 1.5])) == approx(-3.5)


@pytest.mark.slow
def test_a_run_in_worker_processes_and_its_report():
    names = ["line(Bs)", "BR(B+->pimumu)[1,6]", "BR(B+->pimumu)[15,20]"]
    fit = config(theory=theory(LINE), predict={"observables": names, "samples": 5000}, **LINE_FIT)
    found = bfit_process("run", fit, "-o", "out", "--json", "--jobs", "2").json
    assert found["pmc"]["log_evidence"] == approx(-np.log(10), abs=0.02)
    posterior = found["marginals"]["parameters"]["c"]
    assert (posterior["mean"], posterior["sd"]) == approx((1, 0.5), abs=0.02)
    assert found["gof"]["modes"][0]["observables"][0]["sm_pull"] == approx(2, abs=0.1)
    assert dataset("out/predict.h5", "values")[0].std() > 0
    text = "".join(
        path.read_text(encoding="utf-8")
        for kind in ("tex", "html")
        for path in Path("out").rglob(f"*.{kind}")
    )
    assert r"$\ell _{s}$" in text and "0000.00001" in text

    assert bfit("marginals", fit, "-o", "out").status == 0
    write("sub/own.py", "open('ran', 'w')\n" + HEAD + LINE)
    assert "own.py" in bfit("export", "out", "-f", "csv").err and not Path("ran").exists()
    assert bfit("marginals", fit, "-o", "out").refused("stale", "the theory")


def test_the_sm_row_of_a_scan_holds_the_models_coefficient_at_zero():
    scan = {"scenarios": {"new": LINE_FIT["parameters"]}}
    fit = config(theory=theory(LINE), scan=scan, **{k: v for k, v in LINE_FIT.items() if k != "parameters"})
    rows = {row["scenario"]: row for row in bfit("scan", fit, "--json").json["rows"]}
    assert rows["SM"]["log_evidence"] == approx(norm.logpdf(2, 1, 0.5), abs=0.02)
    assert rows["new"]["delta_chi2"] == approx(4, abs=0.01)


def test_it_is_listed_and_labelled():
    assert "BR(Ds->taunu) R(Bs->mumu)" in bfit("list", "observables", "--theory", CHARMED).out
    assert "CVL_sctaunutau" in bfit("list", "parameters", "--theory", CHARMED).out
    assert observable_label("R(Bs->mumu)", load_theory(CHARMED).labels) == r"$R_{\mu \mu }$"
    assert bfit("check", config(theory=CHARMED, predict=["BR(Ds->tau)"])).refused("BR(Ds->taunu)")


def test_a_shipped_one_takes_a_module_and_a_line(monkeypatch, tmp_path):
    shutil.copy("charmed.py", write("shipped/charmed.py", ""))
    monkeypatch.setattr(sectors, "__path__", [*sectors.__path__, str(tmp_path / "shipped")])
    write(CHARMED, Path(CHARMED).read_text(encoding="utf-8").replace("charmed.py:Charmed", "charmed"))
    assert predicted(["BR(Ds->taunu)"], theory=CHARMED) == approx(0.0522, rel=2e-3)


def test_a_wcxf_file_that_sets_the_models_coefficient_is_refused():
    def check(values, name):
        write("point.yaml", yaml.safe_dump({"eft": "WET", "basis": "flavio", "scale": 4.2, "values": values}))
        return bfit("check", config(theory=CHARMED, wcxf="point.yaml", predict=[name]))

    assert check({"CVL_sctaunutau": 0.1}, "BR(Ds->taunu)").refused("CVL_sctaunutau", "BR(Ds->taunu)")
    outcome = check({"C10_bsmumu": 1}, "R(Bs->mumu)")
    assert outcome.status == 0 and "no effect" not in outcome.err


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return p['f_Bs'] * (p['f_Bd'] if p['f_Bs'][0] > 0.2303 else 1)", ["reads f_Bd in some calls only"]),
        ("f.x = getattr(f, 'x', 0) or p['f_Bd'][0]\nreturn p['f_Bs'] * f.x", ["f_Bd in some calls only"]),
        ("return p['C9'] + p['dC9']", ["only one part"]),
        ("return p['f_Bs'] / p['f_Bs'].mean()", ["two values"]),
        ("return p['f_Bs'].sum()", ["own.py:Own", "shape"]),
        ("return p.coefficient('C7')", ["real array", "complex"]),
        ("return p.coefficient('C9').real", ["flavour of C9"]),
        ("return p['fBs']", ["own.yaml, line 3, observables.own", "did you mean 'f_Bs'"]),
        ("return p['g']", ["unknown parameter 'g'"]),
        ("return 1 / 0", ["own.yaml, line 3, observables.own", "own.py:Own", "ZeroDivisionError", "line 4"]),
    ],
)
def test_a_function_that_would_mislead_is_refused(body, words):
    parameters = {"g": {"uniform": [0, 1]}, "dC9": "g"}
    assert bfit("check", config(theory=one(body), parameters=parameters, predict=["X", RATE])).refused(*words)


def test_a_parameter_that_is_read_only_far_from_the_centre_stops_the_fit():
    own = one("return p['f_Bs'] * (p['f_Bd'] if p['f_Bs'].max() > 0.3 else 1)")
    with pytest.raises(InputError, match="f_Bd in some calls only"):
        package.load(config(theory=own, predict=["X"])).predict({"f_Bs": 0.4}, "X")


def test_a_function_may_change_its_arrays():
    own = one("x = p['f_Bs']\nx *= 2\nreturn x + p['f_Bs']")
    values = package.load(config(theory=own, predict=["X"])).predict({"f_Bs": 0.25}, ["X", "BR(Bs->mumu)"])
    assert values == approx(
        [0.75, predicted(["BR(Bs->mumu)"], parameters={"f_Bs": 0.25})[0]], rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ("def parameters(self): return []", ["`parameters` must be a list"]),
        ("sources = 'a paper'", ["`sources` must be a list"]),
        ("inputs = ['M_Ds']", ["M_Ds", "missing"]),
        ("parameters = [ModelParameter('b', None, 'b', '')]", ["need b", "missing"]),
        (
            "parameters = [ModelParameter('b', {'gauss': 1}, 'b', '')]",
            ["parameter b of the model own.py:Own"],
        ),
        ("parameters = [ModelParameter('M_Bs', gaussian(1), 'M', '')]", ["declares M_Bs"]),
        ("coefficients = {'f_Bs': 'f'}", ["declares f_Bs"]),
        ("observables = {'X': f}", ["must be a PlainObservable"]),
        ("observables = {'X(B->K)[1.0,6]': PlainObservable(f)}", ["X(B->K)[1.1,6]"]),
        ("observables = {'BR(Bs->mumu)': PlainObservable(f)}", ["defines BR(Bs->mumu) twice"]),
    ],
)
def test_a_wrong_model_is_refused(members, words):
    fit = config(theory=one("return p['f_Bs']", members), predict=["BR(Bs->mumu)"])
    assert bfit("check", fit).refused(*words)


@pytest.mark.parametrize(
    ("code", "entry", "words"),
    [
        (LINE, "other.py:Own", ["cannot read", "other.py"]),
        (LINE, "own.py", ["file.py:Class"]),
        (LINE, "own.py:Onw", ["did you mean 'Own'"]),
        (LINE, "{model: own.py:Own, order: 2}", ["has no options"]),
        ("class Own(CharmModel): pass", "own.py:Own", ["no subclass of ObservableModel"]),
        ("import no_such_module", "own.py:Own", ["own.py failed to load", "line 3"]),
    ],
)
def test_an_error_names_the_file_the_key_and_the_cause(code, entry, words):
    fit = config(theory=theory(code, entry), predict=[RATE])
    assert bfit("check", fit).refused("own.yaml, line 3, observables.own", *words)


def test_a_charm_model_from_a_file_shifts_c9():
    names = [RATE, "P5p(B0->K*mumu)[4,6]"]
    own = config(
        "sub/fit.yaml", models={"charm": {"model": "../constant.py:Constant", "width": 0.3}}, predict=names
    )
    analysis = package.load(own)
    assert analysis.predict({"charm_all": 0.5}, names) == approx(
        predicted(names, parameters={"dC9": 0.5}), rel=1e-6
    )
    assert len(analysis.config.theory_set.user_code) == 1
    again = package.load(write("far/away/fit.yaml", yaml.safe_dump(analysis.config.resolved())))
    assert again.config.theory.identity[3:] == analysis.config.theory.identity[3:]


FORM_FACTORS = """
from bfit.physics.form_factors.z_expansion import ZExpansion
class Doubled(ZExpansion):
    def values(self, k, inputs, parameter):
        return {name: 2 * f for name, f in super().values(k, inputs, parameter).items() if name != WITHOUT}
"""


def test_form_factors_from_a_file():
    models = {"form_factors": {"B->K": {"model": "ff.py:Doubled", "masses": ["z_M_B", "z_M_K"]}}}
    names = ["BR(B+->Knunu)"]
    write("ff.py", FORM_FACTORS.replace("WITHOUT", "None"))
    assert predicted(names, models=models) == approx(4 * predicted(names), rel=1e-9, abs=0)
    write("ff.py", FORM_FACTORS.replace("WITHOUT", "'fplus'"))
    assert bfit("check", config(models=models, predict=names)).refused("no form factor fplus")


def with_helper():
    write(
        "sub/helper.py",
        "from pathlib import Path\nN = float(Path(__file__).with_name('n.txt').read_text())\n",
    )
    write("sub/n.txt", "3")
    own = one("import helper\nreturn helper.N * p['f_Bs']", "import helper")
    return config(theory=own, predict={"observables": ["X"], "samples": 2000})


def test_its_files_are_listed_and_make_results_stale():
    fit = with_helper()
    assert {"own.py", "helper.py", "n.txt"} <= {
        Path(p).name for p in bfit("check", fit, "--deps").out.split()
    }
    for factor in (3, 5):
        write("sub/n.txt", str(factor))
        found = bfit("run", fit, "--json").json["predict"]["observables"]["X"]
        assert found["mean"] == approx(factor * 0.2303, rel=1e-3)


def test_an_input_that_is_no_file_makes_results_stale(monkeypatch):
    own = one("import os\nreturn float(os.environ['FACTOR']) * p['f_Bs']")
    fit = config(theory=own, predict={"observables": ["X"], "samples": 2000})
    for factor in (3, 5):
        monkeypatch.setenv("FACTOR", str(factor))
        found = bfit("run", fit, "--json").json["predict"]["observables"]["X"]
        assert found["mean"] == approx(factor * 0.2303, rel=1e-3)


@pytest.mark.slow
def test_so_does_one_that_only_scales_a_frozen_theory_error(monkeypatch):
    own = theory(
        LINE.replace('p["a"] + p["c"]', 'p["c"] + float(__import__("os").environ["F"]) * (p["a"] - 1)')
    )
    fit = config(theory=own, theory_errors="fixed", **LINE_FIT)
    for factor in (1, 2):
        monkeypatch.setenv("F", str(factor))
        assert sample(fit).status == 0
        found = bfit("marginals", fit, "--json").json["parameters"]["c"]
        assert found["sd"] == approx(np.hypot(0.4, 0.3 * factor), rel=0.03)


def test_it_works_in_a_process_that_cannot_see_its_files():
    Path("analysis.pickle").write_bytes(pickle.dumps(package.load(with_helper())))
    shutil.rmtree("sub")
    code = "import pickle; print(pickle.load(open('analysis.pickle', 'rb')).predict({'f_Bs': 0.25}, 'X')[0])"
    assert float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) == 0.75


def test_without_running_does_not_run_it():
    own = theory("open('ran', 'w')\n" + LINE)
    with without_running(), pytest.raises(NotRunError, match=r"own\.py"):
        load_theory(own)
    assert not list(Path().rglob("ran"))
