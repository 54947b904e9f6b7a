"""A figure as a task for a worker. Only the worker that renders it imports matplotlib."""

import warnings
from importlib import import_module
from io import BytesIO
from typing import Any

FORMATS = ("png", "pdf")


class Drawing:
    """The function `draw` of a module in bfit.report.figures, and its arguments."""

    def __init__(self, module: str, *arguments: Any) -> None:
        self.module, self.arguments = module, arguments

    def render(self) -> list[bytes]:
        """The file in each of FORMATS."""
        import matplotlib

        files = []
        # A user's matplotlibrc could otherwise send labels through LaTeX.
        with matplotlib.rc_context({"text.usetex": False}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|constrained_layout")
            figure = import_module(f"bfit.report.figures.{self.module}").draw(*self.arguments)
            for suffix in FORMATS:
                figure.savefig(stream := BytesIO(), format=suffix, dpi=150)
                figure.set_layout_engine(None)
                files.append(stream.getvalue())
        return files
