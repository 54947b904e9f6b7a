"""Many small panels on one page. They do without matplotlib's Axes, whose ticks cost more than all else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from bfit.arrays import Array
from bfit.report.figures.lettering import Lettering
from bfit.report.markup import figure_text

Point = tuple[float, float]
Range = tuple[float, float]
Look = dict[str, Any]

TICK, GAP = 0.04, 0.16
CHARACTER = 0.078
"""The width of an average one in a legend."""
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Sheet:
    """Positions are in inches from the top left corner. All shapes of one look become one artist."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._figure = Figure(figsize=(width, height))
        self._inches = Affine2D().scale(1, -1).translate(0, height) + self._figure.dpi_scale_trans
        self._shapes: dict[tuple[str, tuple[Any, ...]], list[Any]] = defaultdict(list)
        self._lettering = Lettering()
        self._lettering.set_transform(self._inches)
        self._figure.add_artist(self._lettering)

    def text(
        self, x: float, y: float, text: str, size: float = 9, ha: str = "left", angle: float = 0
    ) -> None:
        """A label for matplotlib. `y` is the middle of a digit, so that words and formulas share a baseline."""
        self._lettering.add(x, y + size / 200, text, size, ha, angle)

    def words(self, x: float, y: float, text: str, size: float = 9) -> None:
        """Any text, a user's too. It can be selected in the PDF."""
        self._figure.text(x, y + size / 200, figure_text(text), size=size, transform=self._inches)

    def line(
        self, points: Sequence[Point] | Array, color: str = "black", linewidth: float = 0.7, **look: Any
    ) -> None:
        self._shapes["line", tuple((look | {"color": color, "linewidth": linewidth}).items())].append(points)

    def box(self, x: Range, y: Range, **look: Any) -> None:
        self.polygon([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], **look)

    def polygon(self, corners: Sequence[Point] | Array, **look: Any) -> None:
        self._shapes["polygon", tuple(({"linewidth": 0} | look).items())].append(corners)

    def marker(self, x: float, y: float, **look: Any) -> None:
        self._shapes["marker", tuple(look.items())].append((x, y))

    def legend(self, y: float, entries: Sequence[tuple[str, Look]]) -> None:
        """From this height down. A look has a `marker`, or a `facecolor`, or is a line's."""
        for (label, look), (x, down) in zip(entries, legend_places(entries, self.width), strict=True):
            if "marker" in look:
                self.marker(x + 0.1, y + down, **look)
            elif "facecolor" in look:
                self.box((x, x + 0.2), (y + down - 0.06, y + down + 0.06), **look)
            else:
                self.line([(x, y + down), (x + 0.2, y + down)], **look)
            self.words(x + 0.26, y + down, _short(label))

    def figure(self) -> Figure:
        for (kind, items), shapes in self._shapes.items():
            look: Look = dict(items) | {"transform": self._inches}
            if kind == "marker":
                look.setdefault("zorder", 2.5)
                self._figure.add_artist(Line2D(*np.transpose(shapes), linestyle="", **look))
            else:
                self._figure.add_artist(
                    (LineCollection if kind == "line" else PolyCollection)(shapes, **look)
                )
        return self._figure


def _short(label: str) -> str:
    return label if len(label) <= 40 else label[:39] + "…"


def legend_places(entries: Sequence[tuple[str, Look]], width: float) -> list[Point]:
    """Side by side, on as many lines as it takes."""
    places, x, down = list[Point](), 0.2, 0.0
    for label, _ in entries:
        needed = 0.45 + CHARACTER * len(_short(label))
        if x + needed > width and places:
            x, down = 0.2, down + 0.2
        places.append((x, down))
        x += needed
    return places


def legend_height(entries: Sequence[tuple[str, Look]], width: float) -> float:
    return 0.2 + legend_places(entries, width)[-1][1]


def padded(values: Sequence[float], share: float = 0.08) -> Range:
    low, high = min(values), max(values)
    margin = share * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin


def power_of_ten(limits: Range) -> int:
    """The one to take out of an axis' numbers, or 0."""
    power = floor(log10(max(map(abs, limits))))
    return 0 if -3 < power < 4 else power


def times_power(power: int) -> str:
    return "10" + str(power).translate(SUPERSCRIPTS)


def _ticks(limits: Range, count: int, power: int) -> list[tuple[float, str]]:
    values = np.asarray(MaxNLocator(count, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(*limits))
    decimals = max(0, power - floor(log10(values[1] - values[0]) + 1e-6))
    inside = values[(values >= limits[0]) & (values <= limits[1])]
    return [(value, f"{value / 10.0**power:z.{decimals}f}".replace("-", "−")) for value in inside]


@dataclass(frozen=True)
class Panel:
    """A rectangle of a sheet, and the values at its sides."""

    sheet: Sheet
    across: Range
    down: Range
    x_limits: Range
    y_limits: Range
    gap: Range = (0.0, 0.0)
    """A stretch of x that is cut out, but for a narrow strip."""

    def x(self, value: Any) -> Any:
        (left, right), (low, high), (start, end) = self.across, self.x_limits, self.gap
        strip, skipped = GAP * (end > start), end - start
        passed = np.clip((value - start) / skipped, 0, 1) if skipped else 0
        return (
            left
            + strip * passed
            + (right - left - strip) * (value - low - skipped * passed) / (high - low - skipped)
        )

    def y(self, value: Any) -> Any:
        (top, bottom), (low, high) = self.down, self.y_limits
        return bottom + (top - bottom) * (value - low) / (high - low)

    def _placed(self, points: Sequence[Point] | Array) -> Array:
        x, y = np.transpose(points)
        return np.column_stack([self.x(x), self.y(y)])

    def line(self, points: Sequence[Point] | Array, **look: Any) -> None:
        """Nothing is clipped."""
        self.sheet.line(self._placed(points), **look)

    def polygon(self, corners: Array, **look: Any) -> None:
        self.sheet.polygon(self._placed(corners), **look)

    def box(self, x: Range, y: Range, **look: Any) -> None:
        self.sheet.box((self.x(x[0]), self.x(x[1])), (self.y(y[0]), self.y(y[1])), **look)

    def marker(self, x: float, y: float, **look: Any) -> None:
        self.sheet.marker(self.x(x), self.y(y), **look)

    def border(self) -> None:
        self.sheet.box(self.across, self.down, facecolor="none", edgecolor="black", linewidth=0.7, zorder=2.4)

    def title(self, text: str) -> None:
        self.sheet.text(
            sum(self.across) / 2, self.down[0] - 0.14, text, 11 if len(text) < 40 else 9.5, "center"
        )

    def x_axis(self, label: str = "", count: int = 5) -> None:
        bottom, (start, end), power = self.down[1], self.gap, power_of_ten(self.x_limits)
        if end > start:
            self.box(self.gap, self.y_limits, facecolor="#e8e8e8", zorder=2.3)
            count = 2 + round(count / (1 - (end - start) / np.ptp(self.x_limits)))
        ticks = _ticks(self.x_limits, count, power)
        ticks = [(value, text) for value, text in ticks if not start < value < end]
        if CHARACTER * sum(len(text) + 1.5 for _, text in ticks) > np.ptp(self.across):
            ticks = ticks[len(ticks) % 2 :: 2] if len(ticks) > 3 else ticks[::2]
        for value, text in ticks:
            self.sheet.line([(self.x(value), bottom), (self.x(value), bottom + TICK)])
            self.sheet.text(self.x(value), bottom + 0.13, text, 8.5, "center")
        if label:
            self.sheet.text(sum(self.across) / 2, bottom + 0.32, label, 9.5, "center")
        if power:
            self.sheet.text(self.across[1], bottom + 0.29, f"× {times_power(power)}", 8.5, "right")

    def y_axis(self, power: int = 0, label: str = "") -> None:
        """The numbers are in units of this power of ten, which a title or the label must name."""
        left = self.across[0]
        for value, text in _ticks(self.y_limits, 5, power):
            self.sheet.line([(left - TICK, self.y(value)), (left, self.y(value))])
            self.sheet.text(left - 0.06, self.y(value), text, 8.5, "right")
        if label:
            self.sheet.text(left - 0.58, sum(self.down) / 2, label, 9.5, "center", 90)
