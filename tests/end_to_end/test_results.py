"""What is made of a sample: goodness of fit, boxes, comparisons and the report."""

import csv
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import yaml
from conftest import SMALL, SMALL_LOG_EVIDENCE, TWO_MODES, bfit, sample, write
from pytest import approx
from scipy import stats

NASTY = "=1+1 <script>alert(1)</script> $x_\\ & 50% #"
QUICK = {"prerun": {"chains": 32, "scouts": 64}, "pmc": {"final_samples": 20000, "step_samples": 4000}}
FIXED = {"f_Bs": 0.2277, "ckm_A": 0.8, "ckm_lambda": 0.225, "ckm_rhobar": 0.1, "ckm_etabar": 0.3}


def rates(values, name="fit.yaml", **more):
    """Measurements of one rate, which C10 can set to anything."""
    entries = [
        {"observable": "BR(Bs->mumu)", "value": 1e-9 * value, "error": 1e-10, "experiment": f"{NASTY}{k}"}
        for k, value in enumerate(values)
    ]
    parameters = {"C10": {"uniform": [-9, 9]}, "m_b": 4.19, **FIXED}
    content = {"theory": "thesis-corrected", "parameters": parameters, "measurements": entries}
    return write(name, yaml.safe_dump(content | QUICK | more))


def test_goodness_of_a_fit_that_can_be_done_by_hand():
    sample(config := rates([2.9, 3.0, 3.1, 3.2], gof={"thesis": True}))
    modes = bfit("gof", config, "--json").json["modes"]
    assert modes[0]["point"]["C10"] == approx(-modes[1]["point"]["C10"], abs=1e-3)
    for mode in modes:
        assert np.abs(mode["pulls"]) == approx([1.5, 0.5, 0.5, 1.5], abs=0.01)
        assert (mode["r_pull"], mode["p_pull"]) == approx((5, stats.chi2.sf(5, 3)), abs=1e-3)
        assert (mode["chi2"], mode["p_value"]) == approx((5, stats.chi2.sf(5, 3)), abs=1e-3)
        assert [row["fit_pull"] for row in mode["observables"]] == approx([-1.5, -0.5, 0.5, 1.5], abs=0.01)
        assert mode["p_like"] == approx(mode["p_pull"], abs=0.01)


def test_a_box_reaches_a_mode_that_the_fit_drops(small):
    write("model.py", TWO_MODES.replace("0.7", "1").replace("np.log(0.3)", "-30"))
    write("fit.yaml", SMALL + "boxes: {right: {x: [4, 10]}}")
    assert len(sample(small).json["modes"]) == 1
    (box,) = bfit("gof", small, "--json").json["boxes"]
    assert box["log_evidence"] == approx(SMALL_LOG_EVIDENCE - 30 + stats.norm.logsf(-2), abs=0.01)
    assert box["point"] == approx({"x": 5, "y": 1}, abs=1e-2)


def test_bayes_factors_need_the_same_data():
    narrow = {"C10": {"uniform": [-9, 0]}, "m_b": 4.19, **FIXED}
    wide = narrow | {"C10": {"uniform": [-18, 0]}}
    for name, value, parameters in (("narrow", 3, narrow), ("wide", 3, wide), ("other", 4, wide)):
        sample(rates([value], f"{name}.yaml", parameters=parameters))
    (factor,) = bfit("compare", "runs/narrow", "runs/wide", "--json").json["bayes_factors"]
    assert factor["bayes_factor"] == approx(2, abs=4 * factor["bayes_factor_error"])
    assert bfit("compare", "runs/narrow", "runs/other").refused("different data")
    labels = ["--label", NASTY, "--label", "_b"]
    assert bfit("compare", "runs/narrow", "runs/other", "--figures-only", "-o", "both", *labels).status == 0
    assert Path("both/compare.pdf").exists()


def test_marginals_by_mode_and_as_histograms(small):
    write("fit.yaml", SMALL + "marginals: {per_mode: true, histogram: 100}")
    sample(small)
    summary = bfit("marginals", small, "--json").json
    assert len(summary["parameters"]["x"]["intervals"]["95"]) >= 2
    moments = [mode["parameters"]["x"][key] for mode in summary["modes"] for key in ("mean", "sd")]
    assert moments == approx([-5, 1, 5, 0.5], abs=0.04)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.links = set(), "", []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_file_and_users_text_stays_text():
    assert bfit("run", rates([3, 3.1], title=NASTY)).status == 0
    page = Page("runs/fit/report.html")
    assert NASTY in page.text and "script" not in page.tags
    assert page.links and all(link.startswith(("data:", "#")) for link in page.links)
    assert page.text.lower().index("passed") < page.text.index("log Z")
    with Path("runs/fit/tables/pulls.csv").open(encoding="utf-8") as stream:
        cells = [cell for row in csv.reader(stream) for cell in row if NASTY in cell]
    assert len(cells) == 2 and not any(cell.startswith("=") for cell in cells)
    latex = Path("runs/fit/tables/pulls.tex").read_text(encoding="utf-8")
    assert r"\& 50\% \#" in latex and not re.search(r"(?<!\\)\$x_", latex)


def test_the_report_of_a_failed_run_says_so():
    config = write(
        "fit.yaml", "extends: targets/ill-conditioned\nprerun: {ascent: false, max_rounds: 6, chains: 8}"
    )
    assert bfit("run", config).status == 3
    assert "not converged" in Page("runs/fit/report.html").text
