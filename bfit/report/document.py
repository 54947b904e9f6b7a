"""An HTML page needs no other file. It has a verdict, the main result beside its figure, and sections."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bfit import __version__
from bfit.report.cells import Table
from bfit.report.drawing import DPI

SCREEN_DPI = 112


@dataclass(frozen=True)
class Verdict:
    """This opens a page, and says whether its result can be trusted."""

    level: Literal["good", "warning", "bad"]
    headline: str
    findings: Sequence[str] = ()
    """What went wrong, or what the reader must know."""
    lines: Sequence[str] = ()
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class Image:
    """This is a PNG figure with its caption."""

    name: str
    caption: str
    png: bytes

    @property
    def data(self) -> str:
        """Return the PNG in base64, to embed it."""
        return b64encode(self.png).decode()

    @property
    def width(self) -> int:
        """Return the width on a screen in pixels, such that the letters of all figures have one size."""
        # A PNG's header gives its pixels.
        return int.from_bytes(self.png[16:20]) * SCREEN_DPI // DPI


@dataclass(frozen=True)
class PageSection:
    """This is a heading with the tables and figures under it."""

    heading: str
    items: Sequence[Table | Image]
    folded: Sequence[str] = ()
    """The names of the tables that open on a click."""


@dataclass(frozen=True)
class HtmlPage:
    """This is all that a page shows, down to the text of the config at its end."""

    title: str
    verdict: Verdict
    opening: Sequence[Table | Image]
    sections: Sequence[PageSection]
    config: str

    def html(self) -> str:
        """Return the page as HTML, without its empty sections."""
        from jinja2 import Environment, StrictUndefined

        environment = Environment(
            autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.tests["table"] = lambda item: isinstance(item, Table)
        template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
        sections = [section for section in self.sections if section.items]
        return template.render(vars(self), sections=sections, version=__version__)
