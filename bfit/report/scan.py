"""The table and the page of a scan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from bfit.config.scan import Case
from bfit.inference.descriptions import POOR_FIT
from bfit.inference.summaries import NO_MARKS, ScanRow, ScanSummary
from bfit.report.cells import (
    Cell,
    Labels,
    Number,
    Symbol,
    Table,
    best_fit_cell,
    number,
    parameter,
    sets,
)
from bfit.report.markup import aligned
from bfit.report.page import Image, PageSection, Verdict, html_page, own_figures
from bfit.report.refits import influence_tables, profile_tables
from bfit.report.series import file_name
from bfit.report.tables import HEADINGS, distribution_cells, fit_cells, papers_table

COLUMNS = ("best_fit", "estimate", "95", "pull", "p", "ln_B")
CHECKS = {
    "FAILED": ("!", "failed its checks"),
    "poor fit": (r"\ast ", f"a poor fit, with p < {POOR_FIT:g}"),
    "warning": (r"\dagger ", "has a warning"),
}
"""Each with its mark in print, and the note that explains that."""
CAPTIONS = {
    "intervals": "Smallest 68 % and 95 % sets in each fit",
    "plane": "Regions of two parameters",
    "triangle": "Smallest 68 % and 95 % sets",
    "profiles": "Marginal posteriors and profile likelihoods, on all the data",
}


def labels_of(row: ScanRow) -> Labels:
    """Return the labels of a row's parameters."""
    return row.get("marks", NO_MARKS)["labels"]


def shown_of(row: ScanRow) -> list[str]:
    """Return the parameters that a paper quotes of a row."""
    return row.get("shown", row["fitted"])


def _parameter_cells(row: ScanRow, name: str) -> list[Cell]:
    description, best = row["parameters"][name], row["best_fit"][name]
    if name in row["unconstrained"]:
        return [name, Number(None, ""), "unconstrained", ""]
    return [name, best_fit_cell(best, description), *sets(description)]


def _name(row: ScanRow) -> str:
    return " | ".join(filter(None, (row["scenario"], row["subset"], row["variation"])))


def _is_poor(row: ScanRow) -> bool:
    return row["p_value"] is not None and row["p_value"] < POOR_FIT


def _other_warnings(row: ScanRow) -> list[str]:
    return [text for text in row["warnings"] if not text.startswith("the best fit is a poor one")]


def scan_warnings(rows: Sequence[ScanRow]) -> list[str]:
    """Return the rows' warnings, those of the scenarios on all the data first.

    Data that scatter make every fit a poor one, so that is said once, of the best of the main fits that are poor.
    """

    def rank(row: ScanRow) -> tuple[bool, bool]:
        return not row["fitted"], bool(row["subset"] or row["variation"])

    found = [(rank(row), f"{_name(row)}: {text}") for row in rows for text in _other_warnings(row)]
    if poor := sorted(filter(_is_poor, rows), key=lambda row: (rank(row), -(row["p_value"] or 0))):
        text = next(text for text in poor[0]["warnings"] if text not in _other_warnings(poor[0]))
        more = f". {len(poor) - 1} more of the {len(rows)} fits have p < {POOR_FIT:g}" * (len(poor) > 1)
        found.insert(0, (rank(poor[0]), f"{_name(poor[0])}: {text}{more}"))
    return [text for _, text in sorted(found, key=lambda pair: pair[0])]


def _checks(row: ScanRow) -> list[str]:
    applies = row["problems"], _is_poor(row), _other_warnings(row)
    return [check for check, own in zip(CHECKS, applies, strict=True) if own]


def _statistics(row: ScanRow) -> dict[str, Cell]:
    return fit_cells(row) | {
        "ln_B": number(row["log_bayes_factor"], "z.2f"),
        "checks": ", ".join(_checks(row)),
    }


def _lines(rows: Sequence[ScanRow], complete: bool) -> list[list[Cell]]:
    """A line for each parameter of each fit. If `complete`, for programs: more lines and columns, and none blank."""
    kinds: tuple[Literal["subset", "variation"], ...] = "subset", "variation"
    keys = [key for key in kinds if complete or any(row[key] for row in rows)]
    header: list[Cell] = [*(keys if complete else [" or ".join(keys)] * bool(keys)), "scenario", "parameter"]
    header += [heading for key, heading in HEADINGS.items() if key != "estimate"]
    header[-1:-1] = ("ln B error", "pull dof", "χ²", "dof") if complete else ()
    lines, last = [header], None
    for row in rows:
        group, statistics, names = (
            [row[key] or "" for key in keys],
            [*_statistics(row).values()],
            shown_of(row),
        )
        named = group if complete else ["" if group == last else "".join(group) or "all data"] * bool(keys)
        if complete:
            statistics[-1:-1] = [
                number(row[key], "g") for key in ("log_bayes_factor_error", "pull_dof", "chi2", "dof")
            ]
            names = list(
                dict.fromkeys(names + [name for name, p in row["parameters"].items() if p["sd"] > 0])
            )
        front, last = [*named, row["scenario"]], group
        for k, cells in enumerate([_parameter_cells(row, name) for name in names] or [list[Cell]([""] * 4)]):
            repeats = complete or k == 0
            lines.append([*(front if repeats else [""] * len(front)), *cells])
            lines[-1] += statistics if repeats else [""] * len(statistics)
    return lines


def _printed(rows: Sequence[ScanRow], columns: Sequence[str]) -> list[list[Cell]]:
    """Subsets and variations are headings. Without their column, the checks are marks beside a scenario."""
    lines: list[list[Cell]] = [["scenario", "parameter", *map(HEADINGS.__getitem__, columns)]]
    last, marked = None, dict[str, None]()
    for row in rows:
        if (group := row["subset"] or row["variation"]) != last:
            lines.append([Symbol(last := group or "", group)])
        checks = [] if "checks" in columns else _checks(row)
        marked |= dict.fromkeys(checks)
        marks = f"$^{{{''.join(CHECKS[check][0] for check in checks)}}}$" * bool(checks)
        scenario: Cell = Symbol(row["scenario"], row["scenario"], marks)
        statistics = _statistics(row)
        for name in shown_of(row) or [""]:
            symbol, cells = parameter(name, labels_of(row)), dict[str, Cell]()
            if name in row["unconstrained"]:
                first = [key for key in columns if key in ("best_fit", "estimate", "68", "95")][:1]
                cells = dict.fromkeys(first, "free")
            elif name:
                digits, cells = distribution_cells(row["parameters"][name], row["best_fit"][name])
                symbol = digits.name(symbol)
            lines.append([scenario, symbol, *((cells | statistics).get(key, "") for key in columns)])
            scenario, statistics = "", {}
    notes = "; ".join("$^{{{}}}${}".format(*CHECKS[check]) for check in marked)
    return lines + [[Symbol(notes, notes)]] * bool(notes)


def scan_table(rows: Sequence[ScanRow], columns: Sequence[str] | None = None) -> Table:
    """Return the table of a scan, which is printed with these `columns`."""
    caption = "Each fit against the SM on the same data"
    return Table("scan", caption, _lines(rows, True), printed=_printed(rows, columns or COLUMNS))


def refit_tables(rows: Sequence[ScanRow]) -> list[Table]:
    """Return the tables of the scenarios' toys and influence."""
    found = dict[str, Table]()
    for row in rows:
        tables = profile_tables(row["profiles"], row["toys"], labels_of(row)) if "toys" in row else []
        for table in tables + (
            influence_tables(row["influence"], labels_of(row)) if "influence" in row else []
        ):
            name = file_name(row["scenario"], found, table.name)
            found[name] = replace(table, name=name, caption=f"{row['scenario']}: {table.caption}")
    return list(found.values())


def describe_scan(cases: Sequence[Case]) -> str:
    """Return what `bfit check` prints of a scan."""
    rows: list[Sequence[object]] = [("fit", "numbers", "parameters")]
    for case in cases:
        numbers = sum(len(measurement.observables) for measurement in case.config.measurements)
        rows.append((case.label, numbers, ", ".join(case.config.fitted)))
    return f"A scan of these fits, each against the SM:\n{aligned(rows)}"


def scan_text(rows: Sequence[ScanRow]) -> str:
    """Return what the terminal shows of a scan."""
    return f"scan: {len(rows)} fits, each against the SM on the same data\n{aligned(_lines(rows, False))}"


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
    own: Mapping[str, bytes],
    tables: Sequence[Table],
    notices: Sequence[str],
    papers: Sequence[tuple[str, str, str]],
    config: str,
) -> str:
    """Return scan.html, with bfit's figures and the config's `own` as PNG by name. The first table opens it."""
    images: dict[str, list[Image]] = {kind: [] for kind in CAPTIONS}
    for name, png in figures.items():
        images[kind := name.partition("-")[0]].append(Image(name, CAPTIONS[kind], png))
    findings: list[list[Cell]] = [
        [
            *(
                Symbol(name, name)
                for name in (row["scenario"], row["subset"] or row["variation"] or "all data")
            ),
            text,
        ]
        for row in summary["rows"]
        for text in row["warnings"]
    ]
    warnings = Table("warnings", "Warnings", [["scenario", "subset or variation", "finding"], *findings])
    sections = [
        own_figures(own),
        PageSection("Intervals", images["intervals"]),
        PageSection("Regions", images["plane"] + images["triangle"]),
        PageSection("Profiles", images["profiles"]),
        PageSection("Toys and influence", tables[1:]),
        PageSection("Warnings", [warnings] * bool(findings)),
        PageSection("What to cite", [papers_table(papers)] * bool(papers)),
    ]
    return html_page(title, _verdict(summary, notices), tables[:1], sections, config)
