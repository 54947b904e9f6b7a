"""What report.html says about one fit, and in which order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bfit.inference.analysis import Analysis
from bfit.measurements.measurement import papers
from bfit.physics.observables import sources
from bfit.report import tables
from bfit.report.cells import Table, probability
from bfit.report.document import HtmlPage, Image, PageSection, Verdict
from bfit.report.tables import Summary
from bfit.report.text import pmc_headline, summary_text

CAPTIONS = {
    "reference": "The reference posterior",
    "contours": "Smallest 68 % and 95 % sets, with the best fit of each mode",
    "triangle": "Smallest 68 % and 95 % sets",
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
    "Data": ["data.png", "pulls"],
    "Posterior": ["modes", "scales", "triangle.png", "shifts.png", "parameters.png", "parameters"],
    "Predictions": ["predictions", "bands.png", "predictions.png"],
    "Reference prior": ["reference", "reference.png"],
    "Sampling": ["adaptation.png"],
    "What to cite": ["papers"],
}
"""Each name stands for all the tables or figures whose names start with it."""
OPEN_ROWS = 40


@dataclass(frozen=True)
class Results:
    title: str
    notices: list[str]
    summaries: dict[str, Summary]
    """Of the stages that are up to date, or that failed their checks."""
    missing: list[str]
    config: str
    labels: dict[str, str] = field(default_factory=dict)
    papers: list[tuple[str, str, str]] = field(default_factory=list)
    of_interest: list[str] = field(default_factory=list)
    """The fitted parameters that are no nuisances, and the derived ones."""

    @classmethod
    def of(
        cls, analysis: Analysis, summaries: Mapping[str, Summary], missing: list[str], text: str
    ) -> "Results":
        config = analysis.config
        observables = [*analysis.measured, *config.likelihood_observables, *config.predictions]
        theory = sources(observables, config.theory) if config.theory else []
        return cls(
            config.sections.title or str(config.source),
            config.notices,
            dict(summaries),
            missing,
            text,
            config.labels,
            papers(analysis.measurements) + [(paper, "theory", use) for paper, use in theory],
            analysis.of_interest + analysis.derived_names,
        )

    def _good(self, stage: str) -> Summary:
        """Empty if it is missing or has failed."""
        summary = self.summaries.get(stage, {})
        return {} if summary.get("problems") else summary

    def tables(self) -> list[Table]:
        found, labels = [], self.labels
        if reference := self._good("reference"):
            found.append(tables.reference_table(reference))
        if pmc := self._good("pmc"):
            found.append(tables.modes_table(pmc, pmc["shown"], labels))
        if gof := self._good("gof"):
            found += tables.gof_tables(gof, labels)
        if marginals := self._good("marginals"):
            described = marginals["parameters"]
            names = [name for name in self.of_interest if name in described] or marginals["shown"]
            best = tables.best_point(gof["modes"][0]) if gof else {}
            found.append(tables.intervals_table({name: described[name] for name in names}, best, labels))
            found.append(tables.parameters_table(described, "", labels))
            found += [
                tables.parameters_table(m["parameters"], f"-in-mode-{m['mode']}", labels)
                for m in marginals["modes"]
            ]
            found += [tables.scales_table(marginals, labels)] if marginals["new_physics_scales"] else []
        if predict := self._good("predict"):
            found.append(tables.predictions_table(predict["observables"], "", labels))
            found += [
                tables.predictions_table(m["observables"], f"-in-mode-{m['mode']}", labels)
                for m in predict["modes"]
            ]
        return found + [tables.papers_table(self.papers)] * bool(self.papers)

    def warnings(self) -> list[str]:
        return [text for stage in self.summaries for text in self._good(stage).get("warnings", ())]

    def verdict(self) -> Verdict:
        checked = {stage: summary for stage, summary in self.summaries.items() if "problems" in summary}
        problems = [f"{stage}: {text}" for stage, summary in checked.items() for text in summary["problems"]]
        warnings = [
            text[0].upper() + text[1:] if text.startswith("the ") else text for text in self.warnings()
        ]
        lines = [_check_line(stage, summary) for stage, summary in checked.items()]
        if (gof := self._good("gof")) and (fit := gof["modes"][0]).get("p_value") is not None:
            p = probability(fit["p_value"], "= ")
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


def _check_line(stage: str, summary: Summary) -> str:
    text = pmc_headline(summary) if stage == "pmc" else summary_text(stage, summary).partition(": ")[2]
    return f"{stage}: {'failed' if summary['problems'] else 'passed'}. " + re.sub(r";?\n +", "; ", text)


def _image(name: str, png: bytes) -> Image:
    kind, _, rest = name.partition("-")
    detail = f" ({rest.replace('-', ' ')})" if rest and kind != "data" else ""
    return Image(name, CAPTIONS.get(kind, kind.capitalize()) + detail, png)


def render_page(results: Results, figures: Mapping[str, bytes]) -> str:
    listed = results.tables()
    items: dict[str, Table | Image] = {table.name: table for table in listed}
    items |= {f"{name}.png": _image(name, png) for name, png in figures.items()}
    main = [name for name in ("contours.png", "triangle.png", "reference.png", "bands.png") if name in items]
    opening = [items.pop(name) for name in ("intervals", "largest-pulls", *main[:1]) if name in items]

    def take(pattern: str) -> list[Table | Image]:
        stem, is_figure = pattern.removesuffix(".png"), pattern.endswith(".png")
        names = [name for name in items if name.startswith(stem) and name.endswith(".png") == is_figure]
        return [items.pop(name) for name in names]

    folded = [table.name for table in listed if len(table.rows) > OPEN_ROWS and table.name != "pulls"]
    sections = [
        PageSection(heading, [item for pattern in patterns for item in take(pattern)], folded)
        for heading, patterns in SECTIONS.items()
    ]
    sections.append(PageSection("More", list(items.values()), folded))
    return HtmlPage(results.title, results.verdict(), opening, sections, results.config).html()
