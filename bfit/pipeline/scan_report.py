"""A scan's figures, tables and page."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bfit.config.checked import Config
from bfit.config.figures import DATA_AXES, FigureEntry
from bfit.errors import at
from bfit.inference.frequentist import Planes
from bfit.inference.summaries import MAX_SHOWN, ScanRow, ScanSummary
from bfit.pipeline.report import cited_papers, printed_files
from bfit.pipeline.runner import FigureSet, begin_drawing, images_in
from bfit.pipeline.stage import Figures
from bfit.report import scan as report
from bfit.report.drawing import Drawing, Layer
from bfit.report.scan_figures import RowDensities, interval_lines, row_layer, scan_plane
from bfit.report.series import MeasuredData, file_name, paged
from bfit.runtime.workers import Workers
from bfit.stats.marginals import MarginalDensity
from bfit.storage.artifacts import Header, open_artifact, restore
from bfit.storage.folder import OutputManifest

PANELS_PER_FIGURE = 32
LINES_PER_FIGURE = 120


def stored_densities(artifact: Path, row: int) -> tuple[Layer, Planes]:
    """Return the marginals and the profiled planes of one row of a scan.h5."""
    with open_artifact(artifact) as file:
        singles, *groups = (file.get(f"rows/{row}/{kind}", {}) for kind in ("1d", "2d", "profile/2d"))
        pairs, planes = ({(x, y): restore(g[x], y, MarginalDensity) for x in g for y in g[x]} for g in groups)
        return Layer("", {name: restore(singles, name, MarginalDensity) for name in singles}, pairs), planes


def _standard_figures(rows: list[ScanRow], densities: RowDensities) -> Figures:
    def regions(k: int) -> Drawing:
        if len(names := rows[k]["fitted"][:MAX_SHOWN]) > 2:
            return Drawing(
                "densities.draw_triangle", [row_layer(rows, densities, k)], names, rows[k]["marks"]
            )
        plane = scan_plane(rows, densities, FigureEntry(plane=names, scenario=rows[k]["scenario"]))
        return Drawing("planes.draw_plane", replace(plane, sigma=()))

    def profiles(panels: list[tuple[int, str]]) -> Drawing:
        curves = [
            (
                rows[k]["scenario"],
                densities(k)[0].singles[n],
                rows[k].get("profiles", {}).get(n),
                n,
                rows[k]["marks"],
            )
            for k, n in panels
        ]
        return Drawing("refits.draw_beside_posteriors", curves)

    figures: Figures = {}
    for name, page in paged("intervals", interval_lines(rows), LINES_PER_FIGURE).items():
        figures[name] = partial(Drawing, "scan.draw_intervals", page)
    base = [k for k, row in enumerate(rows) if row["parameters"] and not (row["subset"] or row["variation"])]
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


def _asked_figures(
    rows: list[ScanRow], densities: RowDensities, config: Config, entries: dict[str, FigureEntry]
) -> Figures:
    """Those whose scenario has passed its checks, without the subsets that have not."""
    good = {
        (row["scenario"], row["subset"]): row for row in rows if row["parameters"] and not row["variation"]
    }

    def drawing(name: str, entry: FigureEntry) -> Drawing:
        row = good[str(entry.scenario), None]
        with at(config.place("figures", name)):
            if entry.data:
                data = MeasuredData(row["data"], row["bands"], config.sections.convention, config.labels)
                data.series(entry.data)
                return Drawing("binned.draw_data", data, [entry.data], entry.ranges(DATA_AXES))
            kept = {
                key: [s for s in getattr(entry, key) if (entry.scenario, s) in good]
                for key in ("subsets", "excluded")
            }
            return Drawing("planes.draw_plane", scan_plane(rows, densities, entry.model_copy(update=kept)))

    return {name: partial(drawing, name, e) for name, e in entries.items() if (e.scenario, None) in good}


def write_scan_report(configs: list[Config], header: Header, path: Path, workers: Workers) -> None:
    """Write the figures, the tables and the page of the scan.h5 at this path, where they have changed."""
    summary: ScanSummary = header.summary
    rows, folder, densities = summary["rows"], path.parent, partial(stored_densities, path)
    entries, made_from = (
        {n: e for config in configs for n, e in config.figures.items()},
        {path.stem: header.identity},
    )
    look = [(report.labels_of(row), report.shown_of(row)) for row in rows]
    standard, asked = _standard_figures(rows, densities), _asked_figures(rows, densities, configs[0], entries)
    makers = {
        "scan": FigureSet(standard, made_from, look),
        "figures": FigureSet(asked, made_from, [look, [entry.model_dump() for entry in entries.values()]]),
    }
    begin_drawing(folder, makers, workers)()
    tables = [report.scan_table(rows, configs[0].sections.tables.columns), *report.refit_tables(rows)]
    page = report.page(
        configs[0].sections.title or str(configs[0].source),
        summary,
        images_in(folder, standard),
        images_in(folder, asked),
        tables,
        list(dict.fromkeys(notice for config in configs for notice in config.notices)),
        cited := cited_papers(configs),
        header.config,
    )
    record, files = OutputManifest(folder), printed_files(tables, cited) | {"scan.html": page.encode()}
    changed = {
        name: content
        for name, content in files.items()
        if not record.has(name, made_from, "") or (folder / name).read_bytes() != content
    }
    record.write(changed, "scan's page", made_from)
