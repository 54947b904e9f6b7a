"""Users' text in tables and figures, and the pages of the figures."""

import csv
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from conftest import needs_pdflatex, overfull
from hypothesis import example, given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from pytest import approx

from bfit.report import tables
from bfit.report.bibtex import bibliography
from bfit.report.cells import Number, Symbol, Table
from bfit.report.markup import figure_text, latex_of, pieces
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
    assert latex_of(pieces(label)) == MATHEMATICS[label]


@pytest.mark.parametrize("label", COMMANDS)
def test_anything_else_is_text(label):
    rest = latex_of(pieces(label))
    for escape in (r"\textbackslash{}", r"\textasciicircum{}", *(f"\\{c}" for c in "$%_{}")):
        rest = rest.replace(escape, "")
    assert len(latex_of(pieces(label))) > len(label) and set(rest).isdisjoint("\\$%^_{}")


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


@needs_pdflatex
def test_tables_compile_without_any_package():
    texts = [*MATHEMATICS, *COMMANDS, *TEXTS] * 3
    rows = [[text, Symbol(text, text), Number(-1e-9, "-1.0e-09"), "[-1, 2e3] ∪ [4, 5]"] for text in texts]
    header = [heading for heading, _ in tables.STATISTICS.values()][:4]
    wide = [[f"column {k}" for k in range(30)], *[[Number(1, "-0.12345 ± 0.00012")] * 30] * 50]
    long = [["source", "use"], ["W" * 150, "many words " * 40], [Symbol("a", "heading " * 30)]]
    for k, own in enumerate(([header, *rows], wide, long)):
        Path(f"t{k}.tex").write_text(Table("t", "", own).latex(), encoding="ascii")
    assert not overfull(Path().glob("t?.tex"))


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


def described(median, minus, plus, pieces=None, **more):
    intervals = {
        "68": pieces or [[median - minus, median + plus]],
        "95": [[median - 2 * minus, median + 2 * plus]],
    }
    return {"median": median, "q16": median - minus, "q84": median + plus, "intervals": intervals, **more}


@pytest.mark.parametrize(
    ("description", "name", "estimate", "outer"),
    [
        (described(-0.7634, 0.171, 0.168), "", "-0.76 ± 0.17", "[-1.11, -0.43]"),
        (described(3.012e-9, 0.14e-9, 0.21e-9), "$10^{-9}$", "3.01$^{+0.21}_{-0.14}$", "[2.73, 3.43]"),
        (described(5366.93, 0.12, 0.12), "", "5366.93 ± 0.12", "[5366.69, 5367.17]"),
        (described(4321.0, 250, 250), "", "4320 ± 250", "[3820, 4820]"),
        (described(0.0, 2, 2, [[-3, -1], [1, 3]]), "", "[-3.0, -1.0] ∪ [1.0, 3.0]", "[-4.0, 4.0]"),
        (
            described(
                9.0, 8.444, 171, logarithmic=True, intervals={"68": [[0.556, 180]], "95": [[0.012, 700]]}
            ),
            "",
            "9.0$^{+171}_{-8.4}$",
            "[0.012, 700]",
        ),
        (described(8.0, 2, 2, prior_ends={"68": ["upper"], "95": ["upper"]}), "", "> 6.0", "> 4.0"),
    ],
)
def test_a_row_has_one_power_of_ten_and_the_digits_of_its_error(description, name, estimate, outer):
    table = tables.parameters_table({"x": description})
    symbol, *cells = table.printed[1]
    assert (symbol.suffix.rpartition("\xa0")[2], str(cells[0]), str(cells[2])) == (name, estimate, outer)
    assert float(table.csv().splitlines()[1].split(",")[1]) == approx(description["median"], rel=1e-9, abs=0)


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("text", ["<b>x</b> & $5", "$<script>$", "$a<b$ <i>", r"$\text{<img>}$", "$&lt;$"])
def test_text_stays_text_in_a_page(text):
    page = Tags(Table("t", "", [["a", "b"], [text, Symbol(text, text)]]).html())
    assert text in page.text and page.text.count("<") == 2 * text.count("<")
    assert all(tag.startswith(("t", "m")) for tag in page.tags)


def test_mathematics_is_typeset_in_a_page():
    page = Tags(Table("t", "", [["a"], [Symbol("x", r"$C_9^\mu$")]]).html())
    assert "msubsup" in page.tags and page.text.split() == ["a", "C9μ"]


def test_the_bibliography_has_each_paper_once():
    papers = [
        ("arXiv:1503.05534v2", "theory", "form factors"),
        ("1503.05534", "theory", "inputs"),
        ("arXiv:hep-ex/0402042", "Belle", "B->Xsgamma"),
        ("doi:10.1007/JHEP03(2018)078", "", ""),
        ("my {own} 100% & more", "", ""),
    ]
    text = bibliography(papers)
    assert (
        re.findall("eprint = {(.*)}", text) == ["1503.05534", "hep-ex/0402042"] and text.count("@misc") == 4
    )
    assert "doi = {10.1007/JHEP03(2018)078}" in text and r"my (own) 100\% \& more" in text
