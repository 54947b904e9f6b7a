"""A figure as a task for a worker. Only the worker that renders it imports matplotlib."""

import warnings
from importlib import import_module
from io import BytesIO
from typing import Any

FORMATS = ("png", "pdf")
DPI = 150


class Drawing:
    """The function `draw` of a module in bfit.report.figures, and its arguments."""

    def __init__(self, module: str, *arguments: Any) -> None:
        self.module, self.arguments = module, arguments

    def render(self) -> list[bytes]:
        """The file in each of FORMATS."""
        import matplotlib

        png, pdf = BytesIO(), BytesIO()
        # A user's matplotlibrc could otherwise send labels through LaTeX, or draw each figure once more to crop it.
        with matplotlib.rc_context({"text.usetex": False, "savefig.bbox": None}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|constrained_layout")
            figure = import_module(f"bfit.report.figures.{self.module}").draw(*self.arguments)
            figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 2})
            # A layout engine would draw it twice again.
            figure.set_layout_engine(None)
            figure.savefig(pdf, format="pdf", dpi=DPI)
        return [png.getvalue(), pdf.getvalue()]
