"""A figure is described here as a task for a worker, so that only that worker imports matplotlib."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from bfit.errors import InputError
from bfit.inference.marks import log_key
from bfit.inference.summaries import Marks
from bfit.stats.marginals import SIGMAS, MarginalDensity

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Layer:
    """The densities of one fit in a figure, or its Δχ² if it is a profile. A variable that is constant has None."""

    label: str
    singles: dict[str, MarginalDensity | None]
    pairs: dict[tuple[str, str], MarginalDensity | None] = field(default_factory=dict)
    best_fits: list[dict[str, float]] = field(default_factory=list)
    is_prior: bool = False
    is_limit: bool = False
    """Whether what it excludes is shaded, in place of what it allows."""
    profile_sigma: float | None = None
    """For a profile, the contour to which it was followed."""
    dof: int = 2
    """Of a profile's contours."""

    @property
    def is_profile(self) -> bool:
        """Whether its values are Δχ²."""
        return self.profile_sigma is not None

    def pair(self, x: str, y: str) -> MarginalDensity | None:
        """Return its values in the plane of two variables, in this order."""
        return flipped.transposed() if (flipped := self.pairs.get((y, x))) else self.pairs.get((x, y))

    def on_log_axes(self, logarithmic: Collection[str]) -> "Layer":
        """Return it with its densities of the logarithms of these parameters in the place of their own."""
        plain = {log_key(name): name for name in logarithmic}

        def moved(keys: Sequence[str], density: MarginalDensity | None) -> MarginalDensity | None:
            axes = (
                [np.exp(x) if key in plain else x for key, x in zip(keys, density.axes, strict=True)]
                if density
                else []
            )
            return density and replace(
                density,
                axes=axes,
                heights=np.array([density.height(s) for s in SIGMAS]) if len(keys) == 1 else density.heights,
            )

        singles = {plain[key]: moved([key], own) for key, own in self.singles.items() if key in plain}
        pairs = {
            (plain.get(x, x), plain.get(y, y)): moved([x, y], own)
            for (x, y), own in self.pairs.items()
            if x in plain or y in plain
        }
        others = {pair: own for pair, own in self.pairs.items() if pair[::-1] not in pairs}
        return replace(self, singles=self.singles | singles, pairs=others | pairs)


@dataclass(frozen=True)
class Plane:
    """The regions of some `fits` at the levels `sigma`, with those of any `subsets` at the lowest."""

    fits: Sequence[Layer]
    names: Sequence[str]
    marks: Marks
    subsets: Sequence[Layer] = ()
    sigma: Sequence[float] = ()
    """In ascending order. Without any, the levels are 68 % and 95 %."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (x, y), highest = self.names, max(self.sigma, default=0)
        for layer in (layer for layer in self.fits if layer.profile_sigma):
            if not layer.pair(x, y) or highest > (layer.profile_sigma or 0):
                raise InputError(
                    f"{layer.label or 'the fit'} has no such profile; run it with "
                    f"`profile: {{planes: [[{x}, {y}]], sigma: {max(highest, 3):g}}}`"
                )
        for layer in (layer for layer in self.subsets if layer.is_profile):
            if all(map(layer.singles.get, self.names)) and not layer.pair(x, y):
                raise InputError(
                    f"the subset '{layer.label}' has no such profile; list this plane under `figures`"
                )


FORMATS = ("png", "pdf")
DPI = 150
DEFAULT_FONT = ["sans-serif", "DejaVu Sans"]
"""It supplies the characters that another lacks."""
FIXED_SETTINGS: dict[Any, Any] = {
    "text.usetex": False,
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
"""A user's matplotlibrc could otherwise send labels through LaTeX, or lay out and crop each figure anew."""


class Drawing:
    """A function that returns a figure, and its arguments. One of bfit.report.figures may be `"module.function"`."""

    def __init__(self, function: "str | Callable[..., Figure]", *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def figure(self) -> "Figure":
        """Call the function, and return its figure."""
        if callable(self.function):
            return self.function(*self.arguments)
        module, _, name = self.function.partition(".")
        return getattr(import_module(f"bfit.report.figures.{module}"), name)(*self.arguments)

    def render(self) -> list[bytes]:
        """Draw the figure, and return its file in each of FORMATS."""
        import matplotlib
        from pypdfium2 import PdfDocument

        png, pdf = BytesIO(), BytesIO()
        with matplotlib.rc_context(FIXED_SETTINGS), warnings.catch_warnings():
            if (
                matplotlib.rcParams["font.family"] + matplotlib.rcParams["font.sans-serif"][:1]
                != DEFAULT_FONT
            ):
                matplotlib.rcParams["font.family"] = [*matplotlib.rcParams["font.family"], DEFAULT_FONT[-1]]
            warnings.filterwarnings("ignore", "Glyph|constrained_layout")
            self.figure().savefig(pdf, format="pdf", dpi=DPI)
        # matplotlib would take ten times as long to set all the text again.
        document = PdfDocument(pdf.getvalue())
        document[0].render(DPI / 72).to_pil().save(png, "png", compress_level=1, dpi=(DPI, DPI))
        document.close()
        return [png.getvalue(), pdf.getvalue()]


def png_of(figure: "Figure") -> bytes:
    """Return a figure as a notebook shows it."""
    figure.savefig(stream := BytesIO(), format="png", dpi=100)
    return stream.getvalue()


def drawn(whole: Drawing, ax: "Axes | None" = None, part: Drawing | None = None) -> "Figure":
    """Return the `whole` figure or, with an `ax`, its figure once the function of `part` has drawn on it."""
    if ax is not None and part:
        Drawing(part.function, ax, *part.arguments).figure()
        if not ax.get_legend():
            Drawing("style.own_legend", ax).figure()
    figure: Any = whole.figure() if ax is None else ax.figure.figure
    # Jupyter shows a figure by itself only once pyplot has been used.
    if ax is None:
        figure._repr_png_ = partial(png_of, figure)
    return figure
