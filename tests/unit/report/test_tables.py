"""Users' text in tables and figures, and the pages of the figures."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from bfit.report.figures.sheet import Panel
from hypothesis import example, given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from pytest import approx

from bfit.report import tables
from bfit.report.cells import Number, Symbol, Table
from bfit.report.figures import binned
from bfit.report.markup import figure_text, latex_label
from bfit.report.series import data_pages, pull_pages

MATHEMATICS = {
    "$M_{Z'}$": r"$M_{Z^{\prime }}$",
    r"$\Delta C_9^\mu$ / TeV": r"$\Delta C_{9}^{\mu }$ / TeV",
    r"$\text{Re}\,λ$": r"$\mathrm{Re}\,\lambda $",
    "ΔC₉ ≤ 0": r"$\Delta$C\textsubscript{9} $\leq$ 0",
}
COMMANDS = [
    r"$\input{/etc/hostname}$",
    r"\def\x{1}",
    r"$\frac{1}$",
    "$x^^5cinput$",
    "$a_1_2$",
    "$%$",
    "${$",
    "a$",
]
TEXTS = ["LHCb μμ 9 fb⁻¹ → Λb", 'Zürich "x" --- ¿', "a_b<i>&#~^{", "[1] *", "中文 ν̄", "x\n\ny"]


@pytest.mark.parametrize("label", MATHEMATICS)
def test_mathematics_is_passed_on(label):
    assert latex_label(label) == MATHEMATICS[label]


@pytest.mark.parametrize("label", COMMANDS)
def test_anything_else_is_text(label):
    rest = latex_label(label)
    for escape in (r"\textbackslash{}", r"\textasciicircum{}", *(f"\\{c}" for c in "$%_{}")):
        rest = rest.replace(escape, "")
    assert len(latex_label(label)) > len(label) and set(rest).isdisjoint("\\$%^_{}")


@given(
    st.lists(st.sampled_from([*"a1{}^_' $\\°μ", r"\frac", r"\bar", r"\rm ", r"\sqrt"]), max_size=7).map(
        "".join
    )
)
@example(r"\frac")
@example("{" * 5000)
def test_no_label_crashes_a_figure(formula):
    figure = Figure(figsize=(1, 1))
    text = figure.text(0, 0, figure_text(f"x ${formula}$"))
    assert text.get_window_extent(FigureCanvasAgg(figure).get_renderer()).width > 0


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_tables_compile_without_any_package():
    texts = [*MATHEMATICS, *COMMANDS, *TEXTS] * 3
    rows = [[text, Symbol(text, text), Number(-1e-9, "-1.0e-09"), "[-1, 2e3] ∪ [4, 5]"] for text in texts]
    header = [heading for heading, _ in tables.STATISTICS.values()][:4]
    Path("t.tex").write_text(Table("t", "", [header, *rows]).latex(), encoding="ascii")
    source = r"\documentclass{article}\begin{document}\input{t}\end{document}"
    done = subprocess.run(
        ["pdflatex", "-draftmode", "-halt-on-error", source], capture_output=True, check=False
    )
    assert done.returncode == 0 and b"Overfull \\vbox" not in done.stdout, done.stdout


def test_csv_headings_are_distinct():
    mode = {"mass": 1, "log_evidence": 0, "log_evidence_error": 0.1, "mean": {"mode": 7, "mode (2)": 8}}
    (row,) = csv.DictReader(tables.modes_table({"modes": [mode]}, ["mode", "mode (2)"]).csv().splitlines())
    assert len(row) == 6 and (row["mode"], row["mode (2)"]) == ("1", "7")


def test_a_scale_that_is_a_limit_says_so():
    entry = {"value": 0.5, "shift": 0.5, "scale_TeV": 49.2, "lower_limit": True}
    scales = tables.scales_table({"new_physics_scales": {"dC10": [entry]}})
    assert "> 49" in map(str, scales.rows[1]) and "49.2,lower limit" in scales.csv()


def row(name, experiment="A", measured=1.0):
    errors = {"error_minus": 0.1 * measured, "error_plus": 0.2 * measured, "limit": None}
    return {"name": name, "experiment": experiment, "measured": measured, **errors}


def test_every_number_is_on_one_page():
    angular = [row(f"S{i}(B0->K*mumu)[{k},{k + 1}]") for i in range(1, 31) for k in range(10)]
    others = [row("BR(B+->Kmumu)[1,6]"), row("RK(B+->Kll)[1,6]"), row("BR(Bs->mumu)")]
    pages = data_pages(others + angular)
    assert list(pages) == ["data-B0-Kstarmumu", "data-B0-Kstarmumu-2", "data-other"]
    assert sum(len(rows) for page in pages.values() for rows in page.values()) == 302
    assert [len(page) for page in pull_pages(others + angular).values()] == [260, 43]


def test_rates_and_their_bands_are_drawn_per_gev2(monkeypatch):
    drawn = {"box": [], "marker": []}
    monkeypatch.setattr(Panel, "box", lambda _, x, y, **look: drawn["box"].append((*x, *y)))
    monkeypatch.setattr(Panel, "marker", lambda _, x, y, **look: drawn["marker"].append((x, y)))
    rows = [row("BR(B+->Kmumu)[1,6]", "Wide", 15.0), row("BR(B+->Kmumu)[1,3]"), row("BR(B+->Kmumu)[3,6]")]
    bands = {r["name"]: {"sm": [6, 12], "fit": [3, 6]} for r in rows}
    binned.draw_data({"BR(B+->Kmumu)": rows}, bands, ["Wide", "A"], "")
    assert drawn["marker"] == [approx(point) for point in [(3.5, 3), (2, 0.5), (4.5, 1 / 3)]]
    assert drawn["box"] == [(1, 3, 3, 6), (1, 3, 1.5, 3), (3, 6, 2, 4), (3, 6, 1, 2)]
