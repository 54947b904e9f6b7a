"""HTML pages that need no other file, and what report.html says about one fit.

A page has a verdict, the main result beside its figure, and sections.
"""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bfit import __version__
from bfit.errors import probability
from bfit.inference.summaries import BestFit, Summary
from bfit.report.cells import Table
from bfit.report.drawing import DPI
from bfit.report.markup import html_of, pieces

CAPTIONS = {
    "reference": "The reference posterior",
    "contours": "Smallest 68 % and 95 % sets, with the best fit of each mode",
    "triangle": "Smallest 68 % and 95 % sets",
    "profile": "The profile likelihood",
    "shifts": "The shift of C9 in each bin, amplitude and meson, beside the common one",
    "parameters": "Posteriors beside their priors",
    "pulls": "Pulls of the measured numbers",
    "data": "Data, the SM and the fit over q²",
    "predictions": "Predicted observables",
    "bands": "Predictions over q²",
    "adaptation": "The proposal's convergence, and the 1σ ellipses of its components",
}
SECTIONS = {
    "Goodness of fit": ["best-fits", "thesis-statistics", "pulls.png", "chi2-by-source", "nuisance-pulls"],
    "Confidence intervals": ["confidence-intervals", "toys", "profile.png"],
    "What it rests on": ["influence", "tension"],
    "Data": ["data.png", "pulls"],
    "Posterior": ["modes", "scales", "triangle.png", "shifts.png", "parameters.png", "parameters"],
    "Predictions": ["predictions", "error-budget", "covariance", "bands.png", "predictions.png"],
    "Reference prior": ["reference", "reference.png"],
    "Sampling": ["adaptation.png"],
    "What to cite": ["papers"],
}
"""Each name stands for all the tables or figures whose names start with it."""
OPEN_ROWS = 40
SCREEN_DPI = 112


@dataclass(frozen=True)
class Verdict:
    """The opening of a page, which says whether its result can be trusted."""

    level: Literal["good", "warning", "bad"]
    headline: str
    findings: Sequence[str] = ()
    """What went wrong, or what the reader must know."""
    lines: Sequence[str] = ()
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class Image:
    """A PNG figure with its caption."""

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
    """A heading with the tables and figures under it."""

    heading: str
    items: Sequence[Table | Image]
    folded: Sequence[str] = ()
    """The names of the tables that open on a click."""


def own_figures(figures: Mapping[str, bytes]) -> PageSection:
    """Return the section of the figures that a config asks for, from their PNG files by name."""
    return PageSection("Figures", [Image(name, name, png) for name, png in figures.items()])


def html_page(
    title: str,
    verdict: Verdict,
    opening: Sequence[Table | Image],
    sections: Sequence[PageSection],
    config: str,
) -> str:
    """Return a page as HTML, without its empty sections. The text of the `config` stands at its end."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["typeset"] = lambda label: html_of(pieces(label))
    environment.tests["table"] = lambda item: isinstance(item, Table)
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    sections = [section for section in sections if section.items]
    return template.render(
        title=title, verdict=verdict, opening=opening, sections=sections, config=config, version=__version__
    )


@dataclass(frozen=True)
class ReportContent:
    """All that report.html shows but its figures."""

    title: str
    notices: list[str]
    summaries: dict[str, Summary]
    """Of the stages that are up to date, or that failed their checks."""
    headlines: dict[str, str]
    """What each of those that has quality checks says of them."""
    best_fit: BestFit | None
    tables: list[Table]
    missing: list[str]
    config: str

    def warnings(self) -> list[str]:
        """Return those of the stages that have not failed."""
        passed = (summary for summary in self.summaries.values() if not summary.get("problems"))
        return [text for summary in passed for text in summary.get("warnings", ())]

    def verdict(self) -> Verdict:
        """Return whether the results can be quoted, and why not."""
        checked = {
            stage: summary["problems"] for stage, summary in self.summaries.items() if "problems" in summary
        }
        problems = [f"{stage}: {text}" for stage, texts in checked.items() for text in texts]
        warnings = [
            text[0].upper() + text[1:] if text.startswith("the ") else text for text in self.warnings()
        ]
        lines = [
            f"{stage}: {'failed' if texts else 'passed'}. " + re.sub(r";?\n +", "; ", self.headlines[stage])
            for stage, texts in checked.items()
        ]
        if (fit := self.best_fit) and (p_value := fit.get("p_value")) is not None:
            p = probability(p_value, "= ")
            lines.insert(0, f"Best fit: χ² = {fit['chi2']:.1f}, degrees of freedom: {fit['dof']}, p {p}")
        if self.missing:
            lines.append(f"Missing or stale: {', '.join(self.missing)}")
        rest = problems + warnings, lines, self.notices
        if problems:
            return Verdict("bad", "Failed its quality checks: do not use these results", *rest)
        if self.missing:
            return Verdict("bad", "Incomplete", *rest)
        if warnings:
            return Verdict("warning", "Read these warnings before you quote this fit", *rest)
        done = "Passed all quality checks" if checked else "Complete; without a fit, no quality check applies"
        return Verdict("good", done, *rest)


def _image(name: str, png: bytes) -> Image:
    kind, _, rest = name.partition("-")
    detail = f" ({rest.replace('-', ' ')})" if rest and kind != "data" else ""
    return Image(name, CAPTIONS.get(kind, kind.capitalize()) + detail, png)


def render_page(results: ReportContent, figures: Mapping[str, bytes], own: Mapping[str, bytes]) -> str:
    """Return the page as HTML, with bfit's figures and the config's `own`, as PNG by their names."""
    items: dict[str, Table | Image] = {table.name: table for table in results.tables if table.printable}
    items |= {f"{name}.png": _image(name, png) for name, png in figures.items()}
    main = [name for name in ("contours.png", "triangle.png", "reference.png", "bands.png") if name in items]
    opening = [items.pop(name) for name in ("intervals", "largest-pulls", *main[:1]) if name in items]
    if (sentence := results.summaries.get("influence", {}).get("headline")) and "influence" in figures:
        items.pop("influence.png")
        opening.insert(0, Image("influence", f"What it rests on most: {sentence}.", figures["influence"]))

    def take(pattern: str) -> list[Table | Image]:
        stem, is_figure = pattern.removesuffix(".png"), pattern.endswith(".png")
        names = [name for name in items if name.startswith(stem) and name.endswith(".png") == is_figure]
        return [items.pop(name) for name in names]

    folded = [table.name for table in results.tables if len(table.rows) > OPEN_ROWS and table.name != "pulls"]
    sections = [own_figures(own)] + [
        PageSection(heading, [item for pattern in patterns for item in take(pattern)], folded)
        for heading, patterns in SECTIONS.items()
    ]
    sections.append(PageSection("More", list(items.values()), folded))
    return html_page(results.title, results.verdict(), opening, sections, results.config)
