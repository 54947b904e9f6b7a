"""The table and the page of a scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bfit.config.scan import Case
from bfit.inference.descriptions import POOR_FIT
from bfit.inference.summaries import ScanRow, ScanSummary
from bfit.report.cells import (
    Cell,
    Labels,
    Number,
    Symbol,
    Table,
    aligned,
    best_fit_cell,
    number,
    p_cell,
    parameter,
    sets,
)
from bfit.report.page import Image, PageSection, Verdict, html_page
from bfit.report.refits import influence_tables, profile_tables
from bfit.report.series import file_name
from bfit.report.tables import papers_table

SHOWN_DERIVED = 4
CAPTIONS = {
    "intervals": "Smallest 68 % and 95 % sets in each fit",
    "plane": "Regions of two parameters",
    "triangle": "Smallest 68 % and 95 % sets",
    "profiles": "Marginal posteriors and profile likelihoods, on all the data",
}


@dataclass(frozen=True)
class IntervalLine:
    """One parameter's sets in one fit, for the figure of intervals."""

    parameter: str
    fit: str
    kind: str
    """`base`, `subset` or `variation`."""
    intervals: dict[str, list[list[float]]]
    best: float
    pull: float | None
    prior_ends: Sequence[str] = ()
    """The sides on which only the prior's range ends its 95 % set."""


def interval_lines(rows: Sequence[ScanRow]) -> list[IntervalLine]:
    """Return the lines of the figure of intervals: by parameter, and for each by scenario."""
    scenarios = list(dict.fromkeys(row["scenario"] for row in rows))
    lines = [
        IntervalLine(
            name,
            _name(row, ": "),
            "subset" if row["subset"] else "variation" if row["variation"] else "base",
            row["parameters"][name]["intervals"],
            best,
            row["pull_sigma"],
            row["parameters"][name].get("prior_ends", {}).get("95", ()),
        )
        for row in sorted(rows, key=lambda row: scenarios.index(row["scenario"]))
        for name in _shown(row)
        if (best := row["best_fit"][name]) is not None
    ]
    names = list(dict.fromkeys(line.parameter for line in lines))
    return sorted(lines, key=lambda line: names.index(line.parameter))


def _shown(row: ScanRow) -> list[str]:
    derived = [name for name, p in row["parameters"].items() if name not in row["fitted"] and p["sd"] > 0]
    return row["fitted"] + derived[:SHOWN_DERIVED]


def _parameter_cells(row: ScanRow, name: str, labels: Labels) -> list[Cell]:
    description, best = row["parameters"][name], row["best_fit"][name]
    if name in row["unconstrained"]:
        return [parameter(name, labels), Number(None, ""), "unconstrained", ""]
    return [parameter(name, labels), best_fit_cell(best, description), *sets(description)]


def _name(row: ScanRow, separator: str = " | ") -> str:
    return separator.join(filter(None, (row["scenario"], row["subset"], row["variation"])))


def _is_poor(row: ScanRow) -> bool:
    return row["p_value"] is not None and row["p_value"] < POOR_FIT


def _other_warnings(row: ScanRow) -> list[str]:
    return [text for text in row["warnings"] if not text.startswith("the best fit is a poor one")]


def scan_warnings(rows: Sequence[ScanRow]) -> list[str]:
    """Return the rows' warnings. Data that scatter make every fit a poor one, so that is said once, of the best."""
    scenarios_first = sorted(rows, key=lambda row: not row["fitted"])
    warnings = [f"{_name(row)}: {text}" for row in scenarios_first for text in _other_warnings(row)]
    if poor := sorted(filter(_is_poor, rows), key=lambda row: -(row["p_value"] or 0)):
        text = next(text for text in poor[0]["warnings"] if text not in _other_warnings(poor[0]))
        more = f". {len(poor) - 1} more of the {len(rows)} fits have p < {POOR_FIT:g}" * (len(poor) > 1)
        warnings.insert(0, f"{_name(poor[0])}: {text}{more}")
    return warnings


def _statistics(row: ScanRow, complete: bool) -> list[Cell]:
    cells: list[Cell] = [number(row["delta_chi2"], "z.1f"), number(row["pull_sigma"], ".1f")]
    cells += [p_cell(row["p_value"]), number(row["log_bayes_factor"], "z.2f")]
    if complete:
        cells += [number(row[key], "g") for key in ("log_bayes_factor_error", "pull_dof", "chi2", "dof")]
    marks = {"FAILED": row["problems"], "poor fit": _is_poor(row), "warning": _other_warnings(row)}
    return [*cells, ", ".join(mark for mark, applies in marks.items() if applies)]


def scan_table(rows: Sequence[ScanRow], labels: Labels, complete: bool = False) -> Table:
    """Return a line for each parameter of each fit. If `complete`, for programs: more columns, and none blank."""
    kinds: tuple[Literal["subset", "variation"], ...] = "subset", "variation"
    keys = [key for key in kinds if complete or any(row[key] for row in rows)]
    header: list[Cell] = [
        *(keys if complete else [" or ".join(keys)] * bool(keys)),
        *("scenario", "parameter", "best fit", "68 % set", "95 % set"),
        *(Symbol("Δχ²", r"$\Delta\chi^2$"), Symbol("pull / σ", r"pull / $\sigma$"), Symbol("p", "$p$")),
        Symbol("ln B", r"$\ln B$"),
        *(("ln B error", "pull dof", "χ²", "dof") if complete else ()),
        "checks",
    ]
    lines, last = [header], None
    for row in rows:
        group, statistics = [row[key] or "" for key in keys], _statistics(row, complete)
        named = group if complete else ["" if group == last else "".join(group) or "all data"] * bool(keys)
        described = [_parameter_cells(row, name, labels) for name in _shown(row)]
        front, last = [*named, row["scenario"]], group
        for k, cells in enumerate(described or [list[Cell]([""] * 4)]):
            repeats = complete or k == 0
            lines.append([*(front if repeats else [""] * len(front)), *cells])
            lines[-1] += statistics if repeats else [""] * len(statistics)
    return Table("scan", "Each fit against the SM on the same data", lines)


def refit_tables(rows: Sequence[ScanRow], labels: Labels) -> list[Table]:
    """Return the tables of the scenarios' toys and influence."""
    found = dict[str, Table]()
    for row in rows:
        tables = profile_tables(row["profiles"], row["toys"], labels) if "toys" in row else []
        for table in tables + (influence_tables(row["influence"], labels) if "influence" in row else []):
            name = file_name(row["scenario"], found, table.name)
            found[name] = replace(table, name=name, caption=f"{row['scenario']}: {table.caption}")
    return list(found.values())


def describe_scan(cases: Sequence[Case]) -> str:
    """Return what `bfit check` prints of a scan."""
    rows: list[Sequence[object]] = [("fit", "numbers", "parameters")]
    for case in cases:
        numbers = sum(len(measurement.observables) for measurement in case.config.measurements)
        fitted = [name for name, p in case.config.parameters.items() if p.prior and not p.nuisance]
        rows.append((case.label, numbers, ", ".join(fitted)))
    return f"A scan of these fits, each against the SM:\n{aligned(rows)}"


def scan_text(summary: ScanSummary, labels: Labels) -> str:
    """Return what the terminal shows of a scan."""
    table = scan_table(summary["rows"], labels)
    return f"scan: {len(summary['rows'])} fits, each against the SM on the same data\n{aligned(table.rows)}"


def _verdict(summary: ScanSummary, notices: Sequence[str]) -> Verdict:
    rows, problems, warnings = summary["rows"], summary["problems"], summary["warnings"]
    lines = [f"{sum(not row['problems'] for row in rows)} of {len(rows)} fits passed their quality checks"]
    if problems:
        return Verdict("bad", "Some fits failed their quality checks", problems, lines, notices)
    if warnings:
        return Verdict("warning", "Read these warnings before you quote these fits", warnings, lines, notices)
    return Verdict("good", "Passed all quality checks", [], lines, notices)


def page(
    title: str,
    summary: ScanSummary,
    figures: Mapping[str, bytes],
    labels: Labels,
    notices: Sequence[str],
    papers: Sequence[tuple[str, str, str]],
    config: str,
) -> str:
    """Return scan.html, with these figures as PNG by their names."""
    images: dict[str, list[Image]] = {kind: [] for kind in CAPTIONS}
    for name, png in figures.items():
        images[kind := name.partition("-")[0]].append(Image(name, CAPTIONS[kind], png))
    findings: list[list[Cell]] = [
        [row["scenario"], row["subset"] or row["variation"] or "all data", text]
        for row in summary["rows"]
        for text in row["warnings"]
    ]
    warnings = Table("warnings", "Warnings", [["scenario", "subset or variation", "finding"], *findings])
    sections = [
        PageSection("Intervals", images["intervals"]),
        PageSection("Regions", images["plane"] + images["triangle"]),
        PageSection("Profiles", images["profiles"]),
        PageSection("Toys and influence", refit_tables(summary["rows"], labels)),
        PageSection("Warnings", [warnings] * bool(findings)),
        PageSection("What to cite", [papers_table(papers)] * bool(papers)),
    ]
    opening = [scan_table(summary["rows"], labels)]
    return html_page(title, _verdict(summary, notices), opening, sections, config)
