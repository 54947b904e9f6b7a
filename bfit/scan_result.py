"""What `bfit.scan` returns: the rows of a scan, with their planes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bfit.config.figures import figure_entry
from bfit.inference.frequentist import Planes
from bfit.inference.summaries import ScanRow, ScanSummary
from bfit.pipeline.scan import Scan, scan_in_memory
from bfit.pipeline.scan_report import stored_densities
from bfit.report.drawing import Drawing, Layer, drawn
from bfit.report.scan import scan_table, scan_text
from bfit.report.scan_figures import scan_plane
from bfit.storage.artifacts import read_header

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class ScanResult:
    """The fits of a scan, each against the SM.

    Attributes
    ----------
    rows : list of dict
        As in the summary of `bfit scan`. One that failed its checks has `problems`, and no numbers.
    warnings : list of str
        Those problems, and what else the verdict of the scan's page would name.
    """

    rows: list[ScanRow]
    warnings: list[str]
    densities: list[tuple[Layer, Planes]]

    def plot(
        self,
        x: str,
        y: str,
        ax: "Axes | None" = None,
        *,
        scenario: str | None = None,
        subsets: Sequence[str] | None = None,
        excluded: Sequence[str] | None = None,
        sigma: Sequence[float] | None = None,
        regions: str | None = None,
        range: Mapping[str, Sequence[float]] | None = None,
    ) -> "Figure":
        """Draw a scenario's plane with its subsets, and return the figure. The options are as under `figures`."""
        rows = {"scenario": scenario, "subsets": subsets, "excluded": excluded}
        entry = figure_entry("plot", plane=[x, y], sigma=sigma, regions=regions, range=range, **rows)
        plane = scan_plane(self.rows, self.densities.__getitem__, entry)
        return drawn(Drawing("planes.draw_plane", plane), ax, Drawing("planes.plot_plane", plane))

    def __repr__(self) -> str:
        return scan_text(self.rows)

    def _repr_html_(self) -> str:
        return scan_table(self.rows).html()


def _result(summary: ScanSummary, densities: list[tuple[Layer, Planes]]) -> ScanResult:
    return ScanResult(summary["rows"], summary["problems"] + summary["warnings"], densities)


def scanned(scan: Scan) -> ScanResult:
    """Do a scan's fits, and return its result."""
    summary, outcomes = scan_in_memory(scan)
    return _result(summary, [(Layer("", own.singles, own.pairs), own.planes) for own in outcomes])


def read_scan(path: Path) -> ScanResult:
    """Return the result in a scan.h5."""
    summary = read_header(path).summary
    return _result(summary, [stored_densities(path, k) for k, _ in enumerate(summary["rows"])])
