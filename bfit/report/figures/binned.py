"""What the figures over q² share: a grid of panels, and rates shown per GeV² so that bins compare."""

from collections.abc import Sequence

from bfit.report.figures.sheet import (
    Look,
    Panel,
    Range,
    Sheet,
    legend_height,
    padded,
    power_of_ten,
    times_power,
)
from bfit.report.series import is_rate

WIDTH, HEIGHT = 3.0, 2.1
"""Of a panel with its margins, in inches."""
CHARMONIUM, MIN_GAP = 10.0, 4.0
"""In GeV²."""


def _gap(bins: Sequence[Range]) -> Range:
    """The charmonium region, if the bins leave it out. The low bins need its room."""
    start = max((high for low, high in bins if low < CHARMONIUM), default=0.0)
    end = min((low for low, _ in bins if low >= CHARMONIUM), default=0.0)
    return (start + 0.1, end - 0.1) if start > 0 and end - start > MIN_GAP else (0.0, 0.0)


class Grid:
    def __init__(self, count: int, title: str, legend: Sequence[tuple[str, Look]]) -> None:
        self.count, self.columns = count, 2 if count == 4 else min(count, 3) if count <= 9 else 4
        self.scale = 1.6 if count == 1 else 1.25 if self.columns == 2 else 1.0
        width = self.scale * WIDTH * self.columns
        self.top = 0.3 * bool(title) + 0.1 + legend_height(legend, width)
        self.sheet = Sheet(width, self.top + self.scale * HEIGHT * -(-count // self.columns) + 0.25)
        if title:
            self.sheet.text(0.2, 0.2, title, 13)
        self.sheet.legend(0.3 * bool(title) + 0.2, legend)

    def panel(
        self, index: int, series: str, label: str, bins: Sequence[Range], values: Sequence[float]
    ) -> Panel:
        """One that holds these bins and these values."""
        row, column = divmod(index, self.columns)
        width, height = self.scale * WIDTH, self.scale * HEIGHT
        left, top = column * width, self.top + row * height
        limits = padded(values)
        q2 = 0.0, 1.02 * max(high for _, high in bins)
        panel = Panel(
            self.sheet,
            (left + 0.6, left + width - 0.12),
            (top + 0.32, top + height - 0.25),
            q2,
            limits,
            _gap(bins),
        )
        power = power_of_ten(limits)
        unit = " ".join([times_power(power)] * bool(power) + ["GeV⁻²"] * is_rate(series))
        if label.startswith(r"$\mathcal{B}"):
            label = f"d{label}/d$q^2$"
        panel.title(label + f"  [{unit}]" * bool(unit))
        panel.border()
        panel.x_axis("q²  [GeV²]" if index + self.columns >= self.count else "")
        panel.y_axis(power)
        if limits[0] < 0 < limits[1]:
            panel.line([(q2[0], 0), (q2[1], 0)], color="#999999", linewidth=0.4, zorder=0.5)
        return panel


def unit_of(series: str, edges: Range) -> float:
    return edges[1] - edges[0] if is_rate(series) else 1.0
