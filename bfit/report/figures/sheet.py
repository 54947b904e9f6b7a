"""A sheet has many small panels. They do without matplotlib's Axes, whose ticks cost more than all else."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import floor, log10
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from bfit.arrays import Array
from bfit.report.markup import figure_text

FALLBACK_FONT = "DejaVu Sans"
"""It comes with matplotlib, and has the Greek letters and the superscripts."""
ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


def font_scale() -> float:
    """Return the `font.size` of matplotlibrc over the 10 points for which the figures are laid out."""
    return float(rcParams["font.size"]) / 10


def _fonts() -> tuple[FontProperties, ...]:
    """Return the fonts of matplotlibrc in their order, and then the fallback."""
    fonts = []
    for family in [*rcParams["font.family"], FALLBACK_FONT]:
        with suppress(ValueError):
            file = findfont(FontProperties(family=[family]), fallback_to_default=False)
            fonts.append(FontProperties(fname=file))
    return tuple(fonts)


@cache
def _piece(text: str, fonts: tuple[FontProperties, ...]) -> tuple[Path, float]:
    """The outline of a character or of a formula, and its width, at a size of one."""
    text = "$" if text == r"\$" else text
    is_formula = len(text) > 1
    chosen = next(
        (f for f in fonts if is_formula or get_font(findfont(f)).get_char_index(ord(text))), fonts[-1]
    )
    vertices, codes = text_to_path.get_text_path(chosen, text, is_formula)
    path = Path(np.reshape(vertices, (-1, 2)) / text_to_path.FONT_SCALE, codes)
    if is_formula:
        return path, float(np.asarray(path.vertices)[:, 0].max(initial=0)) + 0.04
    font = get_font(findfont(chosen))
    font.set_size(1, 7200)
    return path, font.load_char(ord(text)).linearHoriAdvance / 65536 / 100


@cache
def _outline(text: str, fonts: tuple[FontProperties, ...]) -> tuple[Path, float]:
    paths, width = [], 0.0
    for piece in re.findall(r"\\\$|\$[^$]+\$|.", text):
        path, advance = _piece(piece, fonts)
        paths.append(Path(np.add(path.vertices, (width, 0)), path.codes))
        width += advance
    return Path.make_compound_path(*paths), width


def tint(colour: Any, share: float) -> tuple[float, ...]:
    """Return an opaque mixture of matplotlibrc's background with this share of a colour."""
    *paper, opacity = to_rgba(rcParams["figure.facecolor"])
    return tuple(
        share * c + (1 - share) * (p if opacity else 1) for c, p in zip(to_rgb(colour), paper, strict=True)
    )


def themed(look: dict[str, Any]) -> dict[str, Any]:
    """Return a look whose greys, from black to white, run from matplotlibrc's `axes.edgecolor` to its background."""
    colours = {key: to_rgba(value) for key, value in look.items() if key.endswith("color")}
    greys = {
        key: red for key, (red, green, blue, alpha) in colours.items() if red == green == blue and alpha == 1
    }
    return look | {key: tint(rcParams["axes.edgecolor"], 1 - grey) for key, grey in greys.items()}


class Lettering(Artist):
    """Draws many labels as outlines, in the font and the colour of matplotlibrc.

    It takes them as matplotlib does, so a user's must have been through `figure_text`.
    """

    zorder = 3

    def __init__(self) -> None:
        super().__init__()
        self._fonts, self._colour = _fonts(), to_rgb(rcParams["text.color"])
        self._places: dict[tuple[str, float, str, float], list[tuple[float, float]]] = defaultdict(list)

    def add(self, x: float, y: float, text: str, size: float, ha: str, angle: float) -> None:
        """Add a label with its baseline at (x, y), its size in points, its alignment and its angle in degrees."""
        self._places[text, size, ha, angle].append((x, y))

    def draw(self, renderer: RendererBase) -> None:
        """Draw all labels with matplotlib's renderer."""
        context, pixels = renderer.new_gc(), np.asarray(renderer.points_to_pixels(1.0)).item()
        context.set_linewidth(0)
        context.set_snap(False)
        for (text, size, ha, angle), places in self._places.items():
            path, width = _outline(text, self._fonts)
            shape = Affine2D().translate(-ALIGNMENTS[ha] * width, 0).scale(size * pixels).rotate_deg(angle)
            renderer.draw_markers(context, path, shape, Path(places), self.get_transform(), self._colour)
        context.restore()


Point = tuple[float, float]
Range = tuple[float, float]
Look = dict[str, Any]

TICK, GAP = 0.04, 0.16
CHARACTER = 0.078
"""The width of an average one in a legend."""
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Sheet:
    """A figure whose positions are in inches from the top left corner, before `font_scale` enlarges it.

    A look is a dict of matplotlib's properties. All shapes of one look become one artist.
    """

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height, self._scale = width, height, font_scale()
        self._figure = Figure(figsize=(width * self._scale, height * self._scale))
        self._inches = (
            Affine2D().scale(1, -1).translate(0, height).scale(self._scale) + self._figure.dpi_scale_trans
        )
        self._shapes: dict[tuple[str, tuple[Any, ...]], list[Any]] = defaultdict(list)
        self._lettering = Lettering()
        self._lettering.set_transform(self._inches)
        self._figure.add_artist(self._lettering)

    def text(
        self, x: float, y: float, text: str, size: float = 9, ha: str = "left", angle: float = 0
    ) -> None:
        """Draw a label for matplotlib. `y` is the middle of a digit, so that words and formulas share a baseline."""
        self._lettering.add(x, y + size / 200, text, size * self._scale, ha, angle)

    def words(self, x: float, y: float, text: str, size: float = 9) -> None:
        """Draw any text, a user's too, from (x, y). It can be selected in the PDF."""
        self._figure.text(
            x, y + size / 200, figure_text(text), size=size * self._scale, transform=self._inches
        )

    def line(
        self, points: Sequence[Point] | Array, color: str = "black", linewidth: float = 0.7, **look: Any
    ) -> None:
        """Draw a line through the points."""
        self._shapes["line", tuple((look | {"color": color, "linewidth": linewidth}).items())].append(points)

    def box(self, x: Range, y: Range, **look: Any) -> None:
        """Draw a rectangle that spans these ranges."""
        self.polygon([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], **look)

    def polygon(self, corners: Sequence[Point] | Array, **look: Any) -> None:
        """Draw a polygon with these corners."""
        self._shapes["polygon", tuple(({"linewidth": 0} | look).items())].append(corners)

    def marker(self, x: float, y: float, **look: Any) -> None:
        """Draw a marker at (x, y)."""
        self._shapes["marker", tuple(look.items())].append((x, y))

    def legend(self, y: float, entries: Sequence[tuple[str, Look]]) -> None:
        """Draw a legend of labels and looks from `y` down. A look has a `marker`, or a `facecolor`, or is a line's."""
        for (label, look), (x, down) in zip(entries, legend_places(entries, self.width), strict=True):
            if "marker" in look:
                self.marker(x + 0.1, y + down, **look)
            elif "facecolor" in look:
                self.box((x, x + 0.2), (y + down - 0.06, y + down + 0.06), **look)
            else:
                self.line([(x, y + down), (x + 0.2, y + down)], **look)
            self.words(x + 0.26, y + down, _short(label))

    def figure(self) -> Figure:
        """Finish the sheet, and return it as a matplotlib figure."""
        for (kind, items), shapes in self._shapes.items():
            look: Look = themed(dict(items)) | {"transform": self._inches}
            if kind == "marker":
                look.setdefault("zorder", 2.5)
                self._figure.add_artist(Line2D(*np.transpose(shapes), linestyle="", **look))
            else:
                collection = LineCollection if kind == "line" else PolyCollection
                self._figure.add_artist(collection(shapes, **look))
        return self._figure


def _short(label: str) -> str:
    return label if len(label) <= 40 else label[:39] + "…"


def legend_places(entries: Sequence[tuple[str, Look]], width: float) -> list[Point]:
    """Return each entry's position in a legend of this width: side by side, on as many lines as it takes."""
    places, x, down = list[Point](), 0.2, 0.0
    for label, _ in entries:
        needed = 0.45 + CHARACTER * len(_short(label))
        if x + needed > width and places:
            x, down = 0.2, down + 0.2
        places.append((x, down))
        x += needed
    return places


def legend_height(entries: Sequence[tuple[str, Look]], width: float) -> float:
    """Return the height in inches of a legend with these entries and this width."""
    return 0.2 + legend_places(entries, width)[-1][1]


def padded(values: Sequence[float], share: float = 0.08) -> Range:
    """Return the range of the values, widened on each side by this share of it."""
    low, high = min(values), max(values)
    margin = share * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin


def power_of_ten(limits: Range) -> int:
    """Return the power of ten to take out of the numbers on an axis with these limits, or 0."""
    power = floor(log10(max(map(abs, limits))))
    return 0 if -3 < power < 4 else power


def times_power(power: int) -> str:
    """Return ten to this power as text, with superscript digits."""
    return "10" + str(power).translate(SUPERSCRIPTS)


def _ticks(limits: Range, count: int, power: int) -> list[tuple[float, str]]:
    values = np.asarray(MaxNLocator(count, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(*limits))
    decimals = max(0, power - floor(log10(values[1] - values[0]) + 1e-6))
    inside = values[(values >= limits[0]) & (values <= limits[1])]
    return [(value, f"{value / 10.0**power:z.{decimals}f}".replace("-", "−")) for value in inside]


@dataclass(frozen=True)
class Panel:
    """A rectangle of a sheet, with the values at its sides. Its methods take values, and clip nothing."""

    sheet: Sheet
    across: Range
    down: Range
    x_limits: Range
    y_limits: Range
    gap: Range = (0.0, 0.0)
    """A stretch of x that is cut out, but for a narrow strip."""

    def x(self, value: Any) -> Any:
        """Return the position on the sheet of a value of x, or of an array of them."""
        (left, right), (low, high), (start, end) = self.across, self.x_limits, self.gap
        strip, skipped = GAP * (end > start), end - start
        passed = np.clip((value - start) / skipped, 0, 1) if skipped else 0
        along = (right - left - strip) * (value - low - skipped * passed) / (high - low - skipped)
        return left + strip * passed + along

    def y(self, value: Any) -> Any:
        """Return the position on the sheet of a value of y, or of an array of them."""
        (top, bottom), (low, high) = self.down, self.y_limits
        return bottom + (top - bottom) * (value - low) / (high - low)

    def _placed(self, points: Sequence[Point] | Array) -> Array:
        x, y = np.transpose(points)
        return np.column_stack([self.x(x), self.y(y)])

    def line(self, points: Sequence[Point] | Array, **look: Any) -> None:
        """Draw a line through the points."""
        self.sheet.line(self._placed(points), **look)

    def polygon(self, corners: Array, **look: Any) -> None:
        """Draw a polygon with these corners."""
        self.sheet.polygon(self._placed(corners), **look)

    def box(self, x: Range, y: Range, **look: Any) -> None:
        """Draw a rectangle that spans these ranges."""
        self.sheet.box((self.x(x[0]), self.x(x[1])), (self.y(y[0]), self.y(y[1])), **look)

    def marker(self, x: float, y: float, **look: Any) -> None:
        """Draw a marker at (x, y)."""
        self.sheet.marker(self.x(x), self.y(y), **look)

    def border(self) -> None:
        """Draw the frame."""
        self.sheet.box(self.across, self.down, facecolor="none", edgecolor="black", linewidth=0.7, zorder=2.4)

    def title(self, text: str) -> None:
        """Draw a label above the panel."""
        size = 11 if len(text) < 40 else 9.5
        self.sheet.text(sum(self.across) / 2, self.down[0] - 0.14, text, size, "center")

    def x_axis(self, label: str = "", count: int = 5) -> None:
        """Draw about `count` ticks along the bottom, with their numbers and a label."""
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
        """Draw the left axis, with numbers in units of this power of ten, which a title or the label must name."""
        left = self.across[0]
        for value, text in _ticks(self.y_limits, 5, power):
            self.sheet.line([(left - TICK, self.y(value)), (left, self.y(value))])
            self.sheet.text(left - 0.06, self.y(value), text, 8.5, "right")
        if label:
            self.sheet.text(left - 0.58, sum(self.down) / 2, label, 9.5, "center", 90)


COLOURS = ["#000000", "#c0392b", "#007a59", "#8e44ad", "#0b4f9e", "#8c6d31", "#777777", "#d6368f", "#0098a8"]
"""Dark, to stand out against the bands. The markers tell them apart without colour."""
MARKERS = "osD^vPX"


def experiment_looks(experiments: Sequence[str], size: float) -> dict[str, Look]:
    """Return a colour and a marker of this size for each experiment, by its name."""
    return {
        name: {
            "color": COLOURS[k % len(COLOURS)],
            "marker": MARKERS[(k + k // len(COLOURS)) % len(MARKERS)],
            "markersize": size,
            "markeredgewidth": 0.7,
        }
        for k, name in enumerate(experiments)
    }
