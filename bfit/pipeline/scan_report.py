"""A scan's figures, table and page."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bfit.config.checked import Config
from bfit.inference.summaries import MAX_SHOWN, ScanRow, ScanSummary
from bfit.pipeline.report import cited_papers
from bfit.pipeline.runner import draw_missing
from bfit.pipeline.stage import Figures
from bfit.report import scan as report
from bfit.report.drawing import Drawing, Layer
from bfit.report.series import file_name, paged
from bfit.runtime.workers import Workers
from bfit.stats.marginals import MarginalDensity
from bfit.storage.artifacts import Header, open_artifact, restore
from bfit.storage.folder import OutputManifest

PANELS_PER_FIGURE = 32
LINES_PER_FIGURE = 120


def _stored_layer(artifact: Path, row: int, label: str) -> Layer:
    """The densities of one row of scan.h5."""
    with open_artifact(artifact) as file:
        singles, pairs = (file[f"rows/{row}/{kind}"] for kind in ("1d", "2d"))
        return Layer(
            label,
            {name: restore(singles, name, MarginalDensity) for name in singles},
            {(x, y): restore(pairs[x], y, MarginalDensity) for x in pairs for y in pairs[x]},
        )


def _scan_figures(
    path: Path, rows: list[ScanRow], standard: dict[str, float], labels: dict[str, str]
) -> Figures:
    good = {k: row for k, row in enumerate(rows) if row["parameters"]}

    def layer(k: int) -> Layer:
        best = {name: value for name, value in rows[k]["best_fit"].items() if value is not None}
        return replace(_stored_layer(path, k, rows[k]["subset"] or "all data"), best_fits=[best])

    def regions(k: int) -> Drawing:
        names, scenario = rows[k]["fitted"][:MAX_SHOWN], rows[k]["scenario"]
        if len(names) > 2:
            return Drawing("densities.draw_triangle", [layer(k)], names, standard, {}, labels)
        subsets = [j for j, row in good.items() if row["scenario"] == scenario and row["subset"]]
        parts = [(layer(j), rows[j]["unconstrained"]) for j in subsets]
        return Drawing("scan.draw_plane", layer(k), parts, names, standard, labels)

    def profiles(panels: list[tuple[int, str]]) -> Drawing:
        curves = [
            (rows[k]["scenario"], n, layer(k).singles[n], rows[k].get("profiles", {}).get(n))
            for k, n in panels
        ]
        return Drawing("scan.draw_profiles", curves, standard, labels)

    figures: Figures = {}
    lines = report.interval_lines(list(good.values()))
    for name, page in paged("intervals", lines, LINES_PER_FIGURE).items():
        figures[name] = partial(Drawing, "scan.draw_intervals", page, standard, labels)
    base = [k for k, row in good.items() if not (row["subset"] or row["variation"])]
    for k in base:
        if (count := len(rows[k]["fitted"])) > 1:
            name = file_name(rows[k]["scenario"], figures, "plane" if count == 2 else "triangle")
            figures[name] = partial(regions, k)
    panels = [
        (k, n) for k in base for n in rows[k]["fitted"][:MAX_SHOWN] if rows[k]["parameters"][n]["sd"] > 0
    ]
    for name, part in paged("profiles", panels, PANELS_PER_FIGURE).items():
        figures[name] = partial(profiles, part)
    return figures


def write_scan_report(
    configs: list[Config], labels: dict[str, str], header: Header, path: Path, workers: Workers
) -> None:
    """Write the figures, the table and the page of the scan.h5 at this path, where they have changed."""
    summary: ScanSummary = header.summary
    folder = path.parent
    standard = {name: value for config in configs for name, value in config.standard_model.items()}
    figures, made_from = _scan_figures(path, summary["rows"], standard, labels), {path.stem: header.identity}
    draw_missing(folder, {"scan": (figures, made_from)}, labels, workers)
    page = report.page(
        configs[0].sections.title or str(configs[0].source),
        summary,
        {name: (folder / f"{name}.png").read_bytes() for name in figures},
        labels,
        list(dict.fromkeys(notice for config in configs for notice in config.notices)),
        cited_papers(configs),
        header.config,
    )
    files = {
        "scan.html": page,
        "tables/scan.csv": report.scan_table(summary["rows"], labels, complete=True).csv(),
        "tables/scan.tex": report.scan_table(summary["rows"], labels).latex(),
    }
    for table in report.refit_tables(summary["rows"], labels):
        files |= {f"tables/{table.name}.csv": table.csv(), f"tables/{table.name}.tex": table.latex()}
    record, contents = OutputManifest(folder), {name: text.encode() for name, text in files.items()}
    changed = {
        name: content
        for name, content in contents.items()
        if not record.has(name, made_from, "") or (folder / name).read_bytes() != content
    }
    record.write(changed, "scan's page", made_from)
