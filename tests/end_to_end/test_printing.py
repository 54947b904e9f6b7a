"""The sections `figures` and `tables`, and what the terminal says, in fits and scans."""

from pathlib import Path

import numpy as np
import pytest
from conftest import bfit, config, needs_pdflatex, overfull, write
from matplotlib.figure import Figure
from pytest import approx

import bfit as api

RUN = Path("runs/fit")
FLAT = {"uniform": [-5, 5]}
SMALL = {"pmc": {"ess": 5000}, "prerun": {"single_mode": True}}
PLANE = SMALL | {
    "parameters": {"x": FLAT, "y": FLAT, "dC9": "x - 1", "dC10": "y + 0.5"},
    "observables": {"a": {"expression": "x", "sm": 1}, "b": {"expression": "y", "sm": -0.5}},
    "measurements": [
        {"observable": "a", "value": 2, "error": 0.5, "experiment": "A"},
        {"observable": "b", "value": -1, "error": 0.25, "experiment": "B"},
    ],
}
SCAN = {key: own for key, own in PLANE.items() if key != "parameters"} | {
    "scan": {"scenarios": {"both": PLANE["parameters"]}, "subsets": {"A": {"experiments": ["A"]}}}
}


def outlines(figure):
    return {patch.get_label(): patch.get_path().vertices for patch in figure.axes[0].patches}


def radii(vertices):
    return (((vertices - [2, -1]) / [0.5, 0.25]) ** 2).sum(axis=1)


def marked(ax):
    return next(line.get_xydata()[0] for line in ax.lines if line.get_label() == "SM")


def stamps(folder=RUN):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.png")}


@pytest.mark.slow
def test_a_plane_is_the_same_from_a_folder_and_from_memory_and_marks_the_sm():
    path = config(**PLANE, figures={"main": {"plane": ["X", "y"], "regions": "profile", "sigma": [1, 4]}})
    assert bfit("run", path).status == 0 and (RUN / "main.pdf").exists()
    for result in (api.results(RUN), api.fit(path, jobs=1)):
        figure = result.plot("x", "y", regions="profile", sigma=[1, 4])
        assert radii(outlines(figure)[r"$4\sigma$"]) == approx(19.33, rel=0.01)
        assert marked(figure.axes[0]) == approx([1, -0.5], abs=1e-4)
        result.plot("x", "y", ax=(ax := Figure().add_subplot()))
        assert radii(outlines(ax.figure)[r"$1\sigma$"]).mean() == approx(2.30, rel=0.06)
    for draw in (
        result.plot_pulls,
        lambda **own: result.plot_profile("x", **own),
        lambda **own: result.plot("x", **own),
    ):
        assert draw(ax=(ax := Figure().add_subplot())) is ax.figure and ax.lines and draw().axes
    assert bfit("compare", RUN, RUN, "--plane", "x", "y", "--regions", "profile", "--sigma", "3").status == 0
    assert Path("runs/compare/plane.pdf").exists()


def test_the_report_opens_with_what_the_result_rests_on():
    assert bfit("run", config(**PLANE)).status == 0
    opening = (RUN / "report.html").read_text().partition('class="opening"')[2].partition("</section>")[0]
    assert "What it rests on most" in opening and "influence.pdf" in opening


@pytest.mark.slow
def test_an_edit_redraws_its_figure_alone_and_a_removed_one_goes():
    for ends in ([0, 4], [1, 3]):
        before = stamps()
        assert (
            bfit(
                "run", config(**PLANE, figures={"main": {"plane": ["dC9", "y"], "range": {"dC9": ends}}})
            ).status
            == 0
        )
    assert [name for name, stamp in stamps().items() if stamp != before[name]] == ["main.png"]
    assert bfit("run", config(**PLANE)).status == 0 and stamps().keys() == before.keys() - {"main.png"}


@pytest.mark.slow
def test_a_scan_s_subset_is_profiled_for_its_figure():
    path = config(
        **SCAN, figures={"main": {"plane": ["x", "y"], "regions": "profile"}, "w": {"plane": ["dC9", "dC10"]}}
    )
    assert bfit("scan", path).status == 0 and {"main.png", "w.png"} <= stamps().keys()
    for result in (api.results(RUN), api.scan(path, jobs=1)):
        found = outlines(result.plot("x", "y", regions="profile"))
        assert (found["A"][:, 0].min(), found["A"][:, 0].max()) == approx((1.5, 2.5), abs=0.01)
        assert radii(found[r"all data, $2\sigma$"]) == approx(6.18, rel=0.01)
        band = outlines(result.plot("dC9", "dC10"))["A"]
        assert (band[:, 0].min(), band[:, 0].max()) == approx((0.5, 1.5), abs=0.04)


@pytest.mark.parametrize(
    ("base", "keys", "words"),
    [
        (PLANE, {"figures": {"f": {"plane": ["x", "z"]}}}, ["figures.f.plane", "'z'"]),
        (PLANE, {"figures": {"f": {"plane": ["x", "y"], "range": {"z": [0, 1]}}}}, ["range", "'z'"]),
        (PLANE, {"figures": {"f": {"plane": ["x", "dC10"], "regions": "profile"}}}, ["dC10 is derived"]),
        (PLANE, {"figures": {"f": {"plane": ["x", "y"], "sigma": 4}}}, ["up to 3"]),
        (PLANE, {"figures": {"f": {"plane": ["x", "y"], "scenario": "a"}}}, ["`scenario`", "scan"]),
        (PLANE, {"figures": {"f": {"data": "a"}}}, ["figures.f.data", "bins"]),
        (PLANE, {"figures": {"../f": {"plane": ["x", "y"]}}}, ["cannot name a file"]),
        (PLANE, {"figures": {"Triangle": {"plane": ["x", "y"]}}}, ["of its own"]),
        (PLANE, {"tables": {"columns": ["pul"]}}, ["did you mean 'pull'"]),
        (PLANE, {"tables": {"columns": ["ln_B"]}}, ["only a scan"]),
        (SCAN, {"figures": {"f": {"plane": ["x", "y"], "subsets": ["B"]}}}, ["figures.f", "'B'"]),
        (SCAN, {"figures": {"f": {"plane": ["x", "y"], "scenario": "bot"}}}, ["did you mean 'both'"]),
    ],
)
def test_refusals(base, keys, words):
    assert bfit("check", config(**base, **keys)).refused("fit.yaml", *words)


def test_tables_have_the_chosen_columns_and_no_derived_shift_unasked():
    assert bfit("run", config(**PLANE, tables={"columns": [68, "pull"], "parameters": ["dC10"]})).status == 0
    header, *rows = [line for line in (RUN / "tables/intervals.tex").read_text().splitlines() if "&" in line]
    assert header.count("&") == 2 and [row.count("C}_{10}") for row in rows] == [0, 0, 1]
    # Δχ² = 8 for two degrees of freedom, and it stands once.
    assert [row.rpartition("&")[2].strip(" \\") for row in rows] == ["2.4", "", ""]
    assert "dC9" in (RUN / "tables/intervals.csv").read_text()


def test_each_scenario_has_its_own_labels_and_one_symbol_means_one_thing():
    scenarios = {
        "$L^2$": {"g": FLAT | {"label": "$g_L$"}, "dC10_mu": "g / 5"},
        "R & $": {"g": FLAT | {"label": "$g_R$"}, "dC10p_mu": "g / 5"},
        "whole": {"dC10_mu": {"uniform": [-1, 1]}},
        "parts": {"dC10_mu": {"uniform": [-1, 1]}, "dC10": 0.1},
    }
    data = [{"observable": "BR(Bs->mumu)", "value": 3.3e-9, "error": 3e-10}]
    assert (
        bfit(
            "scan", config(**SMALL, measurements=data, theory_errors="fixed", scan={"scenarios": scenarios})
        ).status
        == 0
    )
    rows = [
        line.split(" & ")[:2] for line in (RUN / "tables/scan.tex").read_text().splitlines() if " & " in line
    ][2:]
    assert (
        [row[1] for row in rows[:2]] == ["$g_{L}$", "$g_{R}$"] and "V" not in rows[2][1] and "V" in rows[3][1]
    )
    assert rows[0][0].startswith("{}$L^{2}$") and rows[1][0].startswith(r"{}R \& \$")


def test_p5_prime_follows_from_the_s_i_with_their_covariance():
    names, values, errors = ["FL", "S5"], np.array([0.7, -0.25]), np.array([0.02, 0.01])
    points = []
    for rho in (0.8, -0.8):
        entry = {
            "observables": [f"{name}(B0->K*mumu)[4,6]" for name in names],
            "values": values.tolist(),
            "errors": errors.tolist(),
            "correlation": [[1, rho], [rho, 1]],
            "convention": "lhcb",
        }
        content = {
            "theory": "current",
            "theory_errors": "fixed",
            "parameters": {"dC9": FLAT},
            "measurements": [entry],
        }
        result = api.fit(content | SMALL, jobs=1)
        [point] = result.data.series("P5p(B0->K*mumu)")
        slopes = np.array([0.25 * -0.2 / 0.21**1.5, 0.21**-0.5]) * errors
        error = np.sqrt(slopes @ [[1, rho], [rho, 1]] @ slopes)
        assert point["measured"] == approx(-0.25 / 0.21**0.5) and point["derived"]
        assert (point["error_minus"] + point["error_plus"]) / 2 == approx(error, rel=0.07)
        points.append(error)
    texts = result.plot_data("p5p(B0->K*mumu)").legends[0].get_texts()
    assert any("from $S_i$" in text.get_text() for text in texts) and points[1] > 1.5 * points[0]


def test_run_stops_where_it_is_told(small):
    assert list(bfit("run", small, "--until", "cluster", "--json").json) == ["prerun", "cluster"]
    assert {path.name for path in RUN.glob("[a-z]*")} == {"prerun.h5", "cluster.h5"}
    assert bfit("run", small, "--until", "profile").refused("--until profile", "marginals")


def test_check_leads_with_what_is_fitted():
    lines = bfit("check", "current/c9").out.splitlines()
    assert (
        lines[2].split()[0] == "dC9"
        and len(lines) < 50
        and any(line.split()[:2] == ["CKM", "4:"] for line in lines)
    )
    assert "ckm_etabar" in bfit("check", "current/c9", "--all").out


def test_the_terminal_shows_every_fitted_parameter():
    names = [f"x{k}" for k in range(8)]
    observables = {f"o{name}": {"expression": name, "sm": 0} for name in names}
    data = [{"observable": name, "value": 1, "error": 0.5} for name in observables]
    path = config(**SMALL, parameters=dict.fromkeys(names, FLAT), observables=observables, measurements=data)
    *_, marginals, gof = (
        bfit("run", path, "--until", "gof").out.replace("gof:", "marginals:").split("marginals:")
    )
    assert all(name in marginals.split() and name in gof.split() for name in names)


def test_a_filter_takes_the_names_that_list_prints():
    name = next(
        line.split()[0] for line in bfit("list", "measurements").out.splitlines() if "2512.18053" in line
    )
    counts = [
        len(api.load({"theory": "current", "measurements": [entry]}).measured)
        for entry in ({"set": "current", "sources": [name]}, {"set": "current", "sources": ["2512.18053"]})
    ]
    assert 0 < counts[0] == counts[1] < 100


@needs_pdflatex
@pytest.mark.slow
@pytest.mark.parametrize("name", ["paper", "models/u1", "models/zprime-mixing", "current/primed"])
def test_the_shipped_tables_fit_the_page(name):
    write("fit.yaml", f"extends: {name}\npmc: {{ess: 1000}}\n")
    assert bfit("run", "fit.yaml", "--jobs", "2").status == 0
    assert not overfull(RUN.glob("tables/*.tex"))


def band_in_logarithms():
    """ln(g/M²) = −6 ± 0.15, in a plane 80 times as wide."""
    return SMALL | {
        "parameters": {"M": {"loguniform": [0.1, 100]}, "g": {"loguniform": [1e-5, 1]}},
        "observables": {"a": {"expression": "log(g / M**2)", "sm": 0}},
        "measurements": [{"observable": "a", "value": -6, "error": 0.15}],
    }


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("regions", "pull"), [("profile", 2.296**0.5), ("posterior", 1)])
@pytest.mark.slow
def test_a_thin_band_on_logarithmic_axes(regions, pull):
    content = band_in_logarithms() | {
        "pmc": {"ess": 30_000},
        "figures": {"f": {"plane": ["M", "g"], "regions": regions}},
    }
    scan = {"scan": {"scenarios": {"s": content["parameters"]}}, "parameters": {}}
    assert bfit("run", config(**content)).status == 0
    for result in (api.results(RUN), api.scan({"theory": "current"} | content | scan, jobs=1)):
        M, g = outlines(result.plot("M", "g", regions=regions, sigma=1))[r"$1\sigma$"].T
        pulls = np.abs(np.log(g / M**2) + 6)[(M > 0.15) & (g < 0.5)] / 0.15
        assert np.quantile(pulls, [0.1, 0.9]) == approx(pull, rel=0.03 if regions == "profile" else 0.25)
        assert M.min() < 0.11 and g.max() > 0.9


def test_a_limit_holds_its_probability():
    content = SMALL | {
        "parameters": {"x": {"uniform": [-3, 3]}, "y": {"uniform": [-3, 3]}},
        "observables": {"a": {"expression": "x + y", "sm": 0}},
        "measurements": [{"observable": "a", "value": 1, "error": 0.3}],
    }
    assert bfit("run", config(**content), "--until", "pmc").status == 0
    line = next(line for line in bfit("marginals", "fit.yaml").out.splitlines() if line.split()[0] == "x")
    # x is nearly flat from −2 to 3.
    assert line.split()[1::2] == [">", ">"] and list(map(float, line.split()[2::2])) == approx(
        [-0.4, -1.79], abs=0.1
    )


@pytest.mark.slow
def test_a_new_label_reaches_python():
    for label in ("old", "new"):
        assert (
            bfit(
                "run", config(**PLANE | {"parameters": PLANE["parameters"] | {"x": FLAT | {"label": label}}})
            ).status
            == 0
        )
    assert api.results(RUN).plot("x", "y", sigma=1).axes[0].get_xlabel() == "new"
