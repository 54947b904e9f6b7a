"""The results as tables of text, and those as CSV and LaTeX. A user's text stays text in both."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any

from bfit.report.labels import observable_label, parameter_math
from bfit.report.numbers import percent, rounded, sets, with_error

Summary = Mapping[str, Any]

MODES_WITH_PULLS = 4


@dataclass(frozen=True)
class Number:
    """Rounded for people, whole for programs."""

    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Symbol:
    name: str
    math: str | None

    def __str__(self) -> str:
        return self.name


Cell = str | Number | Symbol


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    rows: Sequence[Sequence[Cell]]
    """The first is the header."""

    def csv(self) -> str:
        stream = StringIO()
        csv.writer(stream, lineterminator="\n").writerows([[_csv(cell) for cell in row] for row in self.rows])
        return stream.getvalue()

    def latex(self) -> str:
        # The braces keep a row that starts with [ or * from being read as an option of \\.
        header, *rows = ("{}" + " & ".join(map(_latex, row)) + r" \\" for row in self.rows)
        lines = [
            rf"\begin{{tabular}}{{{'l' * len(self.rows[0])}}}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
        ]
        return "\n".join([*lines, r"\end{tabular}", ""])


def csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + text if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r") else text


def _csv(cell: Cell) -> str:
    if isinstance(cell, Number):
        return "" if cell.value is None else f"{cell.value:.10g}"
    return csv_text(str(cell))


_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${character}$" for character in "<>|"},
    **dict.fromkeys("\n\r", " "),
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "∪": r"$\cup$",
    "Λ": r"$\Lambda$",
}


def latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _latex(cell: Cell) -> str:
    if isinstance(cell, Symbol) and cell.math:
        return cell.math
    text = latex_text(str(cell))
    if isinstance(cell, Number) or re.fullmatch(r"\[[-\d.e,\[\] ∪]+", str(cell)):
        text = re.sub(r"e\+?(-?)0*(\d+)", r"$\\times10^{\1\2}$", text)
        return re.sub(r"(?<!\{)-", "$-$", text)
    return text


def number(value: float | None, form: str) -> Number:
    return Number(value, "" if value is None else format(value, form))


def fraction(value: float | None) -> Number:
    return Number(value, "" if value is None else percent(value))


def parameter(name: str) -> Symbol:
    return Symbol(name, parameter_math(name))


def evidence(entry: Summary) -> list[Cell]:
    value, error = with_error(entry["log_evidence"], entry["log_evidence_error"]).split(" ± ")
    return [Number(entry["log_evidence"], value), Number(entry["log_evidence_error"], error)]


def modes_table(pmc: Summary, names: Sequence[str]) -> Table:
    rows: list[list[Cell]] = [["mode", "mass", "log Z", "error", *map(parameter, names)]]
    for index, mode in enumerate(pmc["modes"], 1):
        means = (number(mode["mean"][name], ".4g") for name in names)
        rows.append([str(index), fraction(mode["mass"]), *evidence(mode), *means])
    return Table("modes", "Modes, with the mean of the first parameters in each", rows)


def _distribution_rows(label: str, described: Summary, symbol: Any) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[label, "median", "16 %", "84 %", "smallest 68 % set", "smallest 95 % set"]]
    for name, d in described.items():
        quantiles = (Number(d[key], rounded(d[key], d["q84"] - d["q16"])) for key in ("median", "q16", "q84"))
        rows.append([symbol(name), *quantiles, *sets(d)])
    return rows


def parameters_table(described: Summary, suffix: str = "") -> Table:
    caption = "Parameters" + suffix.replace("-", " ")
    return Table(f"parameters{suffix}", caption, _distribution_rows("parameter", described, parameter))


def predictions_table(described: Summary, suffix: str = "") -> Table:
    rows = _distribution_rows("observable", described, lambda name: Symbol(name, observable_label(name)))
    return Table(f"predictions{suffix}", "Predictions" + suffix.replace("-", " "), rows)


def scales_table(marginals: Summary) -> Table:
    rows: list[list[Cell]] = [["coefficient", "end of the 95 % set", "shift from the SM", "Λ / TeV"]]
    for name, entries in marginals["new_physics_scales"].items():
        rows += [
            [
                parameter(name),
                number(e["value"], ".3g"),
                number(e["shift"], ".3g"),
                number(e["scale_TeV"], ".0f"),
            ]
            for e in entries
        ]
    return Table(
        "scales", "The scale of tree-level new physics that each end of the 95 % sets stands for", rows
    )


def gof_table(gof: Summary, names: Sequence[str]) -> Table:
    statistics = ["R_like", "p_like", "R_pull", "p_pull"] if gof["measurements"] else []
    rows: list[list[Cell]] = [["in", "log Z", "error", *map(parameter, names), "log MAP", *statistics]]
    for fit in gof["modes"] + gof["boxes"]:
        row: list[Cell] = [f"box {fit['name']}" if "name" in fit else f"mode {fit['mode']}", *evidence(fit)]
        row += [*(number(fit["point"][name], ".4g") for name in names), number(fit["log_posterior"], ".2f")]
        if statistics:
            row += [
                number(fit["r_like"], ".2f"),
                fraction(fit["p_like"]),
                number(fit["r_pull"], ".1f"),
                fraction(fit["p_pull"]),
            ]
        rows.append(row)
    return Table("best-fits", "Best fits and their goodness", rows)


def pulls_table(gof: Summary) -> Table:
    fits = gof["modes"][:MODES_WITH_PULLS]
    rows: list[list[Cell]] = [["observable", "experiment", *(f"mode {fit['mode']}" for fit in fits)]]
    for index, measurement in enumerate(gof["measurements"]):
        names = measurement["observables"]
        symbol = Symbol(", ".join(names), ", ".join(map(observable_label, names)))
        rows.append(
            [symbol, measurement["experiment"], *(number(fit["pulls"][index], ".2f") for fit in fits)]
        )
    return Table("pulls", "Pulls at the best fit", rows)


def bayes_table(factors: Sequence[Summary]) -> Table:
    rows: list[list[Cell]] = [["for", "against", "log B", "error", "B", "error"]]
    for f in factors:
        against = f["against"] + (f", mode {f['mode']}" if f["mode"] else "")
        logs = evidence(
            {"log_evidence": f["log_bayes_factor"], "log_evidence_error": f["log_bayes_factor_error"]}
        )
        rows.append(
            [
                f["for"],
                against,
                *logs,
                number(f["bayes_factor"], ".4g"),
                number(f["bayes_factor_error"], ".2g"),
            ]
        )
    return Table("bayes-factors", "Bayes factors", rows)


def reference_table(reference: Summary) -> Table:
    quantiles = reference["quantiles"]
    header: list[Cell] = ["mode", "mean", *(f"{100 * float(p):.0f} %" for p in quantiles)]
    values = (reference["mode"], reference["mean"], *quantiles.values())
    row: list[Cell] = [Number(v, rounded(v, quantiles["0.84"] - quantiles["0.16"], 4)) for v in values]
    return Table("reference", "The reference posterior of the signal, with its quantiles", [header, row])
