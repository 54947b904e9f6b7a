"""report.html and the tables, from whatever in a run folder belongs to the config as it is now."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.inference.summaries import BestFit, MarginalsSummary, PmcSummary
from bfit.measurements.measurement import papers
from bfit.physics.observables import sources
from bfit.pipeline import marginals
from bfit.pipeline.figures import asked_figures
from bfit.pipeline.runner import FigureSet, begin_drawing, figures_of, images_in
from bfit.pipeline.stage import Figures, Job, Stage
from bfit.pipeline.staleness import staleness
from bfit.report import tables
from bfit.report.bibtex import bibliography
from bfit.report.cells import Table
from bfit.report.drawing import Drawing
from bfit.report.page import ReportContent, render_page
from bfit.sampling.proposal.cluster import patch_moments
from bfit.sampling.proposal.density import Proposal
from bfit.sampling.results import ModeSearchResult
from bfit.sampling.target import Target
from bfit.storage.artifacts import Header, UnreadableError, open_artifact, read_header, restore, writing_to
from bfit.storage.folder import OutputManifest

MAX_ELLIPSE_GROUPS = 12


def _current(stage: Stage[Any], job: Job) -> tuple[Path, Header] | None:
    for failed in (False, True):
        with suppress(UnreadableError):
            if not staleness(stage, job, failed):
                return (path := job.artifact(stage.stem + ".failed" * failed)), read_header(path)
    return None


def _ellipses(job: Job, target: Target, proposal: Proposal, pair: list[str]) -> list[tuple[Array, Array]]:
    """For each group, the means and covariances of its components in a pair of parameters."""
    rng, columns = job.seed("ellipses").generator(), [job.analysis.names.index(name) for name in pair]
    alive = [group for group, share in zip(proposal.groups, proposal.shares, strict=True) if share]
    ellipses = []
    for group in alive[:MAX_ELLIPSE_GROUPS]:
        draws = group.draw_each_component(300, rng)
        points = target.parameters(draws.reshape(-1, target.dimension)).reshape(draws.shape)
        ellipses.append(patch_moments(points[..., columns]))
    return ellipses


def _adaptation(job: Job, path: Path, summary: PmcSummary) -> Drawing:
    names = job.analysis.names
    # Of three coefficients, the last two show the ring of thesis Fig. 7.7.
    shown = summary["shown"]
    pair = shown[1:] if len(shown) == 3 else shown[:2] if len(shown) > 1 else names[:2]
    keys = {"first proposal": "first_proposal", "final proposal": "proposal"} if len(pair) > 1 else {}
    with open_artifact(path) as file:
        target = restore(file, "chains", ModeSearchResult).target(job.analysis.target)
        ellipses = {
            title: _ellipses(job, target, restore(file, key, Proposal), pair) for title, key in keys.items()
        }
    return Drawing("adaptation.draw_adaptation", summary, pair, ellipses, job.config.labels)


def cited_papers(configs: list[Config]) -> list[tuple[str, str, str]]:
    """Return the sources of these configs' measurements and theories, each with its origin and its use."""
    measured = {(str(m), str(m.observables)): m for config in configs for m in config.measurements}
    used = [pair for c in configs if c.theory for pair in sources(c.observables, c.theory)]
    return papers(list(measured.values())) + [(paper, "theory", use) for paper, use in dict.fromkeys(used)]


def printed_files(listed: Iterable[Table], cited: list[tuple[str, str, str]]) -> dict[str, bytes]:
    """Return the files of these tables, and the bibliography of what is `cited`, by their paths in a run folder."""
    files = {f"tables/{name}": content for table in listed for name, content in table.files().items()}
    return files | ({"references.bib": bibliography(cited).encode()} if cited else {})


def _content(stages: list[Stage[Any]], job: Job, summaries: dict[str, Any]) -> ReportContent:
    config, present = job.config, [stage for stage in stages if stage.name in summaries]
    good = [stage for stage in present if not summaries[stage.name].get("problems")]
    listed = [table for stage in good for table in stage.tables(job, summaries[stage.name])]
    best: BestFit | None = summaries["gof"]["modes"][0] if "gof" in summaries else None
    if "marginals" in summaries:
        summary: MarginalsSummary = summaries["marginals"]
        names = job.analysis.of_interest + job.analysis.derived_names or summary["shown"]
        described = {name: summary["parameters"][name] for name in names}
        columns = config.sections.tables.columns
        listed.append(tables.intervals_table(described, best, config.labels, columns, job.unquoted))
    listed += [tables.papers_table(cited)] if (cited := cited_papers([config])) else []
    checked = [stage for stage in present if "problems" in summaries[stage.name]]
    return ReportContent(
        config.sections.title or str(config.source),
        config.notices,
        summaries,
        {stage.name: (stage.headline or stage.text)(summaries[stage.name]) for stage in checked},
        best,
        listed,
        [stage.name for stage in stages if stage not in present],
        job.config_text,
    )


def write_report(stages: list[Stage[Any]], job: Job) -> ReportContent:
    """Write the figures, tables and page of those of these stages that are up to date, and return what it says."""
    found = {stage.name: current for stage in stages if (current := _current(stage, job))}
    summaries = {name: header.summary for name, (_, header) in found.items()}
    made_from = {path.stem: header.identity for path, header in found.values()}
    results = _content(stages, job, summaries)
    own: Figures = {}
    if "pmc" in found:
        own["adaptation"] = partial(_adaptation, job, found["pmc"][0], summaries["pmc"])
    if "marginals" in found and "gof" in found and len(summaries["marginals"]["shown"]) > 1:
        arguments = job, found["marginals"][0], summaries["marginals"]
        own["contours"] = partial(
            marginals.triangle, *arguments, best_fits=tables.best_points(summaries["gof"])
        )
    good = {name: artifact for name, artifact in found.items() if not summaries[name].get("problems")}
    makers = {"report's figures": FigureSet(own, made_from, job.config.labels)}
    makers |= {s.stem: figures_of(s, job, good[s.name][1]) for s in stages if s.name in good}
    names = [
        name
        for made in makers.values()
        for name in made.figures
        if name != "triangle" or "contours" not in own
    ]
    makers["figures"] = asked = asked_figures(job, good)

    with writing_to(job.folder):
        if job.force:
            record = OutputManifest(job.folder)
            record.remove([name for name, output in record.outputs.items() if output.maker in makers])
        left = {maker: own for maker, own in makers.items() if maker not in job.being_drawn}
        last = begin_drawing(job.folder, left, job.workers, bool(job.being_drawn))
        for write in (*job.being_drawn.values(), last):
            write()
        files = printed_files(results.tables, cited_papers([job.config]))
        images = images_in(job.folder, names), images_in(job.folder, asked.figures)
        files["report.html"] = render_page(results, *images).encode()
        record = OutputManifest(job.folder)
        record.keep_only(files, "report")
        record.write(files, "report", made_from)
    return results
