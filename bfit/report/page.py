"""report.html: one page that needs no other file."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bfit import __version__
from bfit.report import tables
from bfit.report.sampling import pmc_headline
from bfit.report.tables import Summary, Table
from bfit.report.text import summary_text

CAPTIONS = {
    "reference": "The reference posterior",
    "contours": "Smallest 68 % and 95 % sets, with the best fit of each mode",
    "triangle": "Smallest 68 % and 95 % sets",
    "parameters": "Each parameter's posterior beside its prior",
    "pulls": "Pulls at the best fit of the heaviest mode. A correlated set has one pull, which has no sign",
    "predictions": "Predicted observables",
    "bands": "Predictions over q²",
    "adaptation": "The proposal's convergence, and the 1σ ellipses of its components",
}


@dataclass(frozen=True)
class Results:
    title: str
    notices: list[str]
    summaries: dict[str, Summary]
    """Of the stages that are up to date, or that failed their checks."""
    missing: list[str]
    config: str

    def tables(self) -> list[Table]:
        good = {stage: summary for stage, summary in self.summaries.items() if not summary.get("problems")}
        found = [tables.reference_table(good["reference"])] if "reference" in good else []
        if pmc := good.get("pmc"):
            found.append(tables.modes_table(pmc, pmc["shown"]))
        if gof := good.get("gof"):
            found.append(tables.gof_table(gof, gof["shown"]))
        if marginals := good.get("marginals"):
            found.append(tables.parameters_table(marginals["parameters"]))
            found += [
                tables.parameters_table(m["parameters"], f"-in-mode-{m['mode']}") for m in marginals["modes"]
            ]
            found += [tables.scales_table(marginals)] if marginals["new_physics_scales"] else []
        if predict := good.get("predict"):
            found.append(tables.predictions_table(predict["observables"]))
            found += [
                tables.predictions_table(m["observables"], f"-in-mode-{m['mode']}") for m in predict["modes"]
            ]
        return found + ([tables.pulls_table(gof)] if gof and gof["measurements"] else [])

    def checks(self) -> list[tuple[str, str, list[str]]]:
        """For each stage that checks itself: its name, its figures of merit and its problems."""
        checks = []
        for stage, summary in self.summaries.items():
            if "problems" in summary:
                text = (
                    pmc_headline(summary)
                    if stage == "pmc"
                    else summary_text(stage, summary).partition(": ")[2]
                )
                checks.append((stage, text.replace("\n  ", "; "), summary["problems"]))
        return checks


def render_page(results: Results, figures: Mapping[str, bytes], stamp: str) -> str:
    from jinja2 import Environment, StrictUndefined

    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    ordered = sorted(figures, key=lambda name: list(CAPTIONS).index(name.partition("-")[0]))
    images = [
        (CAPTIONS[kind] + (f" ({rest.replace('-', ' ')})" if rest else ""), b64encode(figures[name]).decode())
        for name in ordered
        for kind, _, rest in [name.partition("-")]
    ]
    checks = results.checks()
    failed = any(problems for _, _, problems in checks)
    return environment.from_string(template).render(
        results=results, checks=checks, failed=failed, images=images, stamp=stamp, version=__version__
    )
