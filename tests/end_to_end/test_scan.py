"""`bfit scan` against integrals and maxima over a grid, and what it redoes."""

import csv
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from conftest import bfit, write
from scipy import special, stats

from bfit import load
from bfit.errors import QualityError
from bfit.inference.fit import Fit
from bfit.report.drawing import FORMATS, Drawing

MUONS = {"observable": "BR(Bs->mumu)", "value": 2.6e-9, "error": 0.3e-9, "experiment": "A"}
KAONS = {"observable": "BR(B+->Kmumu)[1.1,6]", "value": 1.2e-7, "error": 0.05e-7, "experiment": "B"}
C9, C10 = {"dC9": {"uniform": [-3, 3]}}, {"dC10": {"uniform": [-2, 2]}}
QUICK = {"prerun": {"chains": 8, "scouts": 16}, "pmc": {"ess": 4000, "step_samples": 2000}}
BASE = {"theory": "current", "measurements": [MUONS, KAONS], "theory_errors": "fixed", **QUICK}
RUN = Path("runs/fit")


@pytest.fixture
def blank(monkeypatch):
    monkeypatch.setattr(Drawing, "render", lambda self: [b"figure"] * len(FORMATS))


def scan_config(scan, **base):
    return write(
        "fit.yaml", yaml.safe_dump(BASE | base | {"scan": scan}, sort_keys=False, allow_unicode=True)
    )


def scanned(scan, *options, **base):
    rows = bfit("scan", scan_config(scan, **base), "--json", *options).json["rows"]
    return {tuple(filter(None, (r["scenario"], r["subset"], r["variation"]))): r for r in rows}


def test_rows_agree_with_a_grid():
    rows = scanned(
        {
            "scenarios": {"C10": C10, "both <$_": C9 | C10},
            "subsets": {"muons": {"decays": ["Bs->mumu"], "scenarios": ["both <$_"]}},
        }
    )
    x, y = np.meshgrid(np.linspace(-3, 3, 301), np.linspace(-2, 2, 401), indexing="ij")
    analysis = load(BASE | {"parameters": C9 | C10})
    gain = analysis.log_likelihood({"dC9": x.ravel(), "dC10": y.ravel()}).reshape(x.shape)
    gain -= gain[150, 200]
    one, two = rows["C10",], rows["both <$_",]
    assert one["best_fit"]["dC10"] == pytest.approx(y[150, gain[150].argmax()], abs=0.01)
    assert one["delta_chi2"] == pytest.approx(2 * gain[150].max(), abs=0.01) and one["delta_chi2"] > 4
    assert one["pull_sigma"] == pytest.approx(np.sqrt(one["delta_chi2"]))
    assert one["p_value"] == pytest.approx(stats.chi2.sf(rows["SM",]["chi2"] - one["delta_chi2"], 1))
    assert two["pull_sigma"] == pytest.approx(stats.norm.isf(np.exp(-gain.max()) / 2), abs=0.01)
    for row, values in ((one, gain[150]), (two, gain)):
        expected = special.logsumexp(values) - np.log(values.size)
        assert row["log_bayes_factor"] == pytest.approx(
            expected, abs=0.01 + 4 * row["log_bayes_factor_error"]
        )
    profile = two["profiles"]["dC10"]
    least = np.interp(profile["values"], y[0], 2 * (gain.max() - gain.max(axis=0)))
    assert profile["delta_chi2"] == pytest.approx(least, abs=0.03) and max(least) > 5

    band = rows["both <$_", "muons"]
    assert (band["unconstrained"], band["best_fit"]["dC9"], band["pull_dof"]) == (["dC9"], None, 1)
    assert band["parameters"]["dC9"]["sd"] == pytest.approx(6 / np.sqrt(12), rel=0.05)
    assert band["delta_chi2"] == pytest.approx(rows["SM", "muons"]["chi2"], abs=0.01)
    assert {path.stem for path in RUN.glob("*.pdf")} == {"intervals", "plane-both", "profiles"}
    lines = list(csv.DictReader((RUN / "tables/scan.csv").read_text(encoding="utf-8").splitlines()))
    assert [float(line["ln B"]) for line in lines[2:4]] == pytest.approx([two["log_bayes_factor"]] * 2)
    assert "both &lt;$_" in (RUN / "scan.html").read_text(encoding="utf-8")
    with h5py.File(RUN / "scan.h5") as file:
        assert file["rows/2/2d/dC9/dC10"].attrs["level_68"] > 0


@pytest.mark.slow
def test_a_row_is_the_fit_of_its_config_against_its_own_sm(blank):
    changes = {"theory_errors": "sampled", "measurements": [MUONS]}
    rows = scanned({"scenarios": {"C10": C10}, "variations": {"sampled": changes}}, "--jobs", 2)
    fits = [
        bfit("run", write(f"{name}.yaml", yaml.safe_dump(BASE | changes | own)), "--json").json
        for name, own in (("sm", {}), ("np", {"parameters": C10}))
    ]
    row = rows["C10", "sampled"]
    assert row["log_bayes_factor"] == pytest.approx(
        fits[1]["pmc"]["log_evidence"] - fits[0]["pmc"]["log_evidence"]
    )
    assert row["delta_chi2"] == pytest.approx(
        -np.diff([f["gof"]["modes"][0]["chi2"] for f in fits])[0], abs=0.01
    )
    assert row["parameters"]["dC10"]["mean"] == pytest.approx(
        fits[1]["marginals"]["parameters"]["dC10"]["mean"]
    )


def test_parameters_that_act_through_one_coefficient_count_once(blank):
    model = {"M": {"loguniform": [1, 2]}, "g": {"uniform": [-2, 2]}, "dC10": "g / M**2"}
    rows = scanned({"scenarios": {"C10": C10, "model": model, "point": {"dC10": 0.5}}})
    assert rows["model",]["pull_sigma"] == pytest.approx(rows["C10",]["pull_sigma"], abs=0.01)
    assert rows["model",]["best_fit"]["dC10"] == pytest.approx(rows["C10",]["best_fit"]["dC10"], abs=0.01)
    point = rows["point",]
    assert point["pull_sigma"] is None and point["log_bayes_factor"] == pytest.approx(point["delta_chi2"] / 2)


def test_a_coefficient_marked_as_a_nuisance_counts_in_the_pull(blank):
    both = C9 | {"dC10": C10["dC10"] | {"nuisance": True}}
    assert scanned({"scenarios": {"both": both}})["both",]["pull_dof"] == 2


def test_scenarios_of_an_own_parameter_share_one_sm_or_show_their_own(blank):
    write("model.py", "def f(p):\n    return -0.5 * ((p[:, 0] - 1) / 0.2) ** 2\n")
    scan = {"scenarios": {"free": {"x": {"uniform": [-2, 2]}}, "point": {"x": 0.8}}}
    rows = scanned(scan, likelihood="model.py:f", parameters={"x": 0})
    assert [rows[name,]["delta_chi2"] for name in ("free", "point")] == pytest.approx([25, 24], abs=0.01)
    assert rows["free",]["pull_sigma"] == pytest.approx(5, abs=0.01)
    assert bfit("scan", scan_config(scan, likelihood="model.py:f")).refused("scenarios.free.x", "SM needs")
    scan = {"scenarios": {"C10": C10, "both": C10 | C9}}
    rows = scanned(scan, likelihood="model.py:f", parameters={"x": 0})
    assert rows["SM for both",]["chi2"] == pytest.approx(rows["SM",]["chi2"])


RATIO = {"function": "model.py:f", "parameters": ["RD"]}
U1 = {"x": {"uniform": [-0.2, 0.2]}, "RD": {"expression": "(1 + x)**2", "label": "$R_D$"}}


@pytest.mark.parametrize("stated", [{"RD": 1}, {"x": 0}])
def test_the_sm_takes_its_values_from_outside_the_scan(blank, stated):
    write("model.py", "def f(p):\n    return -0.5 * ((p[:, 0] - 1.12) / 0.03) ** 2\n")
    subsets = {"muons": {"decays": ["Bs->mumu"]}, "with R_D": {"decays": ["Bs->mumu"], "likelihood": True}}
    scan = {"scenarios": {"U1": U1 | C10}, "subsets": subsets}
    assert bfit("scan", scan_config(scan, likelihood=RATIO)).refused("U1.x", "outside `scan`")
    rows, plain = (
        scanned(scan, likelihood=RATIO, parameters=stated),
        scanned({"scenarios": {"C10": C10}}, "-o", "b"),
    )
    assert rows["U1",]["delta_chi2"] == pytest.approx(plain["C10",]["delta_chi2"] + 16, abs=0.01)
    assert rows["SM",]["fitted"] == [] and rows["U1", "muons"]["unconstrained"] == ["x"]
    assert rows["U1", "with R_D"]["delta_chi2"] == pytest.approx(
        rows["U1", "muons"]["delta_chi2"] + 16, abs=0.01
    )


@pytest.mark.slow
def test_the_sm_of_a_scan_in_the_smeft_takes_them_too(blank):
    write("model.py", "def f(p):\n    return -0.5 * ((p[:, 0] - 1.12) / 0.03) ** 2\n")
    scan = {"scenarios": {"U1": U1 | {"lq3_3323": "-7e-7 * x"}}}
    rows = scanned(scan, likelihood=RATIO, parameters={"RD": 1}, smeft={"scale": 2000})
    plain = scanned({"scenarios": {"C10": C10}}, "-o", "b")
    assert rows["SM",]["log_evidence"] == pytest.approx(plain["SM",]["log_evidence"] - 8, abs=0.01)
    tied = {"lq1_2223": {"uniform": [-2e-9, 2e-9]}}
    scan = {"scenarios": {"one": tied, "tied": tied | {"lq3_2223": "lq1_2223"}}}
    forecast = [entry | {"asimov": {"lq1_2223": 6e-10}} for entry in (MUONS, KAONS)]
    rows = scanned(scan, "-o", "c", smeft={"scale": 2000}, measurements=forecast)
    assert [rows[name,]["best_fit"]["lq1_2223"] for name in ("one", "tied")] == pytest.approx(
        [6e-10, 3e-10], rel=0.1, abs=0
    )


def test_a_nuisance_of_ones_own_likelihood_counts_in_the_pull(blank):
    write("model.py", "def f(p):\n    return 1e3 - 0.5 * ((p[:, 0] + p[:, 1] - 1.4) / 0.02) ** 2\n")
    stated = {"RD": 1, "syst": {"gaussian": {"mean": 0, "sigma": 0.1}, "nuisance": True}}
    scan = {
        "scenarios": {"RD": {"RD": {"uniform": [0, 3]}}},
        "variations": {"narrow": {"parameters": {"RD": {"uniform": [0.5, 2.5]}}}},
    }
    rows, variance = scanned(scan, likelihood="model.py:f", parameters=stated), 0.1**2 + 0.02**2
    for row in (rows["RD",], rows["RD", "narrow"]):
        assert (row["delta_chi2"], row["pull_dof"]) == (pytest.approx(0.4**2 / variance, abs=0.01), 1)
        assert row["p_value"] == pytest.approx(stats.chi2.sf(row["chi2"], row["dof"]))
    profile = rows["RD",]["profiles"]["RD"]
    assert profile["delta_chi2"] == pytest.approx(
        (np.array(profile["values"]) - 1.4) ** 2 / variance, abs=0.01
    )


def test_degrees_of_freedom_are_the_rank_of_the_change(blank):
    flat = {"uniform": [-1, 1]}
    scenarios = {
        "C10": C10,
        "twice": C10 | {"dC10_mu": flat},
        "rotated": {"a": flat, "b": flat, "dC9": "a + b", "dC10": "a - b"},
    }
    rows = scanned(
        {"scenarios": scenarios, "subsets": {"muons": {"decays": ["Bs->mumu"], "scenarios": ["rotated"]}}}
    )
    assert [(rows[name,]["pull_dof"], rows[name,]["dof"]) for name in scenarios] == [(1, 1), (1, 1), (2, 0)]
    assert rows["rotated", "muons"]["pull_dof"] == 1
    write("model.py", "def f(p):\n    return -0.5 * ((p[:, 0] - 1.2) / 0.05) ** 2\n")
    ridge = {"g": flat, "M": {"uniform": [1, 2]}, "RD": "1 + g / M**2"}
    stated = {"RD": 1, "g": 0, "M": 1}
    row = scanned({"scenarios": {"ridge": ridge}}, likelihood="model.py:f", parameters=stated)["ridge",]
    assert (row["pull_dof"], row["pull_sigma"]) == (1, pytest.approx(4, abs=0.01))


def test_what_would_be_a_wrong_pull_is_refused(blank):
    write("model.py", "import numpy as np\ndef f(p):\n    return np.where(p[:, 0] > 0.1, 0.0, -np.inf)\n")
    scan = {"scenarios": {"C10": C10}}
    config = scan_config(scan, likelihood={"function": "model.py:f", "parameters": ["C10"]})
    assert bfit("check", config).refused("likelihood.parameters", "lacks the shift dC10")
    config = scan_config(scan, likelihood={"function": "model.py:f", "parameters": ["dC10"]})
    assert bfit("scan", config).refused("SM: the likelihood is zero", status=3)


def test_a_forecast_at_a_models_point_has_all_of_that_model(blank):
    write("model.py", "def f(p):\n    return {'dC9': p['g']}\n")
    model = {"g": {"uniform": [-1, 1]}, "dC10": "-dC9"}
    scan = {"scenarios": {"model": model, "more": model | {"dC7": {"uniform": [-0.02, 0.02]}}}}
    data = [entry | {"asimov": {"g": -0.4}} for entry in (MUONS, KAONS)]
    rows = scanned(scan, coefficients={"function": "model.py:f", "parameters": ["g"]}, measurements=data)
    assert [rows[name,]["best_fit"]["dC10"] for name in ("model", "more")] == pytest.approx(
        [0.4] * 2, abs=0.005
    )


@pytest.mark.slow
def test_every_row_is_a_whole_fit_of_its_own(blank):
    write("model.py", "def f(p):\n    return -0.5 * ((p[:, 0] - 1) / 0.2) ** 2\n")
    scan = {
        "scenarios": {"left": C9 | {"dC10": "-dC9", "y": {"uniform": [0, 2]}}, "both": C9 | C10},
        "subsets": {"muons": {"decays": ["Bs->mumu"]}},
    }
    base = {
        "measurements": [entry | {"asimov": {"dC9": -0.5}} for entry in (MUONS, KAONS)],
        "likelihood": {"function": "model.py:f", "parameters": ["y"]},
        "parameters": {"y": {"gaussian": {"mean": 0.9, "sigma": 0.3}, "nuisance": True}},
        "marginals": {"parameters": ["dC9", "dC10"]},
    }
    rows = list(scanned(scan, **base).values())
    assert rows[2]["best_fit"] == pytest.approx({"dC9": -0.5, "dC10": 0}, abs=0.005)
    for k in (0, 1, 2, 4, 5):
        whole = bfit("scan", "fit.yaml", "--row", k, "--json").json
        assert (
            whole["pmc"]["log_evidence"] == rows[k]["log_evidence"]
            and (RUN / f"row-{k}/report.html").exists()
        )
    assert bfit("scan", "fit.yaml", "--row", 3).refused("SM | muons", "nothing to fit")
    assert bfit("scan", "fit.yaml", "--row", 6).refused("rows 0 to 5")
    assert bfit("scan", scan_config(scan, **base | {"marginals": {"parameters": ["dC99"]}})).refused("dC99")


def test_a_scan_too_large_for_the_memory_is_refused_before_the_work(monkeypatch):
    monkeypatch.setattr("bfit.inference.fit.memory_limit", lambda: 10**9)
    config = scan_config({"scenarios": {"C10": C10}}, pmc={"ess": 10**8})
    assert bfit("scan", config).refused("GB of memory", "pmc.ess")


def test_a_forecast_has_the_same_data_in_the_sm(blank):
    model = {"g": {"uniform": [-1, 1]}, "dC10": "2 * g"}
    write("data.yaml", yaml.safe_dump([MUONS]))
    rows = scanned(
        {"scenarios": {"model": model}}, measurements=[{"file": "data.yaml", "asimov": {"g": 0.4}}]
    )
    assert rows["model",]["best_fit"]["g"] == pytest.approx(0.4, abs=0.005)
    assert (
        rows["model",]["delta_chi2"] == pytest.approx(rows["SM",]["chi2"], abs=0.01)
        and rows["SM",]["chi2"] > 4
    )


def test_it_redoes_only_what_changed(blank):
    write("shift.txt", "1")
    write("model.py", "def f(p):\n    return {'dC10': p['g'] * float(open('shift.txt').read())}\n")
    scan = {"scenarios": {"g": {"g": {"uniform": [-2, 2]}}}}

    def log():
        outcome = bfit("scan", scan_config(scan, coefficients="model.py:f"), "--json")
        return outcome.err, outcome.json["rows"]

    first, before = log()[1], (RUN / "scan.h5").read_bytes()
    assert "up to date" in log()[0] and (RUN / "scan.h5").read_bytes() == before
    scan["scenarios"] = {"renamed": scan["scenarios"]["g"], "narrow": {"g": {"uniform": [0, 1]}}}
    assert "1 of 3 fits to do" in log()[0]
    write("shift.txt", "2")
    assert log()[1][1]["best_fit"]["g"] == pytest.approx(first[1]["best_fit"]["g"] / 2, abs=0.01)


def test_the_folder_follows_edits_that_touch_no_fit(blank):
    scanned(scan := {"scenarios": {"C10": C10}}, title="old")
    assert "up to date" in bfit("scan", scan_config(scan, title="new")).err
    with h5py.File(RUN / "scan.h5") as file:
        assert yaml.safe_load(file.attrs["config"])["title"] == "new"
    assert bfit("report", "fit.yaml").status == 0
    assert (RUN / "scan.html").exists()
    assert bfit("run", scan_config(None, parameters=C9)).status == 0
    assert not [*RUN.rglob("scan.*"), *RUN.glob("profiles.*")] and (RUN / "report.html").exists()


def test_it_resumes_and_marks_a_failed_fit(blank, monkeypatch):
    config, real = scan_config({"scenarios": {"C9": C9, "C10": C10}}), Fit.run

    def failing(error):
        def run(fit):
            if "dC10" in fit.analysis.names:
                raise error
            return real(fit)

        monkeypatch.setattr(Fit, "run", run)

    failing(KeyboardInterrupt)
    assert bfit("scan", config).status == 130
    failing(QualityError("made up"))
    outcome = bfit("run", config)
    assert outcome.refused("C10: made up", status=3) and "2 of 3 fits to do" in outcome.err
    assert [line.split() for line in outcome.out.splitlines() if "C10" in line] == [["C10", "FAILED"]]
    with h5py.File(RUN / "scan.failed.h5") as file:
        assert [row["pull_sigma"] is None for row in json.loads(file.attrs["summary"])["rows"]] == [0, 0, 1]
    assert not (RUN / "scan.h5").exists()


@pytest.mark.parametrize(
    ("scan", "words"),
    [
        (None, ["no section `scan:`"]),
        ({"scenario": {"C9": C9}}, ["line", "did you mean 'scenarios'"]),
        ({"scenarios": {"C9": "dC9"}}, ["scan.scenarios.C9", "key: value"]),
        ({"scenarios": {"SM": C9}}, ["added by itself"]),
        ({"scenarios": {"C9": C9, "empty": None}}, ["scenarios.empty", "no parameter"]),
        ({"scenarios": {"C9": {"dC8x": {"uniform": [0, 1]}}}}, ["dC8x"]),
        ({"scenarios": {"tau": {"dC9_tau": {"uniform": [0, 1]}}}}, ["no measurement depends on dC9_tau"]),
        (
            {"scenarios": {"C9": C9}, "subsets": {"s": {"decays": "Bs->phimumu"}}},
            ["subsets.s", "unknown decay"],
        ),
        ({"scenarios": {"C9": C9}, "subsets": {"s": {"scenarios": ["C99"]}}}, ["did you mean 'C9'"]),
        (
            {"scenarios": {"C9": C9}, "variations": {"v": {"theory_error": "fixed"}}},
            ["variations.v", "theory_errors"],
        ),
    ],
)
def test_slips_are_refused(scan, words):
    assert bfit("scan", scan_config(scan)).refused(*words)
