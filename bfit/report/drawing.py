"""A figure is described here as a task for a worker, so that only that worker imports matplotlib."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING, Any

from bfit.stats.marginals import MarginalDensity

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Layer:
    """The densities of one fit in a figure. A variable that is constant has None."""

    label: str
    singles: dict[str, MarginalDensity | None]
    pairs: dict[tuple[str, str], MarginalDensity | None] = field(default_factory=dict)
    best_fits: list[dict[str, float]] = field(default_factory=list)
    is_prior: bool = False


FORMATS = ("png", "pdf")
DPI = 150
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

        from bfit.report.figures.sheet import FALLBACK_FONT

        png, pdf = BytesIO(), BytesIO()
        with matplotlib.rc_context(FIXED_SETTINGS), warnings.catch_warnings():
            matplotlib.rcParams["font.family"] = [*matplotlib.rcParams["font.family"], FALLBACK_FONT]
            warnings.filterwarnings("ignore", "Glyph|constrained_layout")
            figure = self.figure()
            figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 2})
            # A layout engine would draw it twice again.
            figure.set_layout_engine(None)
            figure.savefig(pdf, format="pdf", dpi=DPI)
        return [png.getvalue(), pdf.getvalue()]
