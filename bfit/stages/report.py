"""report.html and the tables, from whatever in a run folder belongs to the config as it is now."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from bfit.arrays import Array
from bfit.artifacts import fingerprint
from bfit.artifacts.files import UnreadableError, open_artifact, read_header, write_bytes, writing_to
from bfit.artifacts.records import restore
from bfit.report.drawing import Drawing
from bfit.report.page import Results, render_page
from bfit.sampling.cluster import patch_moments
from bfit.sampling.proposal import Proposal
from bfit.sampling.target import Target
from bfit.stages import marginals
from bfit.stages.prerun import Found
from bfit.stages.runner import discard_figures, draw_missing, resolved_text
from bfit.stages.stage import Figures, Job, Stage, Summary

MAX_ELLIPSE_GROUPS = 12


def _current(stage: Stage, job: Job) -> tuple[Path, Summary] | None:
    for path in (job.artifact(stage.name), job.artifact(f"{stage.name}.failed")):
        with suppress(UnreadableError):
            if (header := read_header(path)).depends == stage.depends(job):
                return path, header.summary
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


def _adaptation(job: Job, path: Path, summary: Summary) -> Drawing:
    names = job.analysis.names
    # Of three coefficients, the last two show the ring of thesis Fig. 7.7.
    shown = summary["shown"]
    pair = shown[1:] if len(shown) == 3 else shown[:2] if len(shown) > 1 else names[:2]
    keys = {"first proposal": "first_proposal", "final proposal": "proposal"} if len(pair) > 1 else {}
    with open_artifact(path) as file:
        target = job.analysis.target.with_linear(restore(file, "chains", Found).linear)
        ellipses = {
            title: _ellipses(job, target, restore(file, key, Proposal), pair) for title, key in keys.items()
        }
    return Drawing("adaptation", summary, pair, ellipses)


def write_report(stages: list[Stage], job: Job) -> None:
    found = {stage.name: current for stage in stages if (current := _current(stage, job))}
    summaries = {name: summary for name, (_, summary) in found.items()}
    missing = [stage.name for stage in stages if stage.name not in found]
    title = job.config.sections.title or str(job.config.source)
    results = Results(title, job.config.notices, dict(summaries), missing, resolved_text(job))
    page, stamp = job.folder / "report.html", fingerprint.digest([vars(results), fingerprint.own_code()])
    files = {
        job.folder / "tables" / f"{table.name}.{suffix}": text
        for table in results.tables()
        for suffix, text in (("csv", table.csv()), ("tex", table.latex()))
    }
    own: Figures = {}
    if "pmc" in found:
        own["adaptation"] = partial(_adaptation, job, *found["pmc"])
    if "marginals" in found and "gof" in found and len(summaries["marginals"]["shown"]) > 1:
        best_fits = [mode["point"] for mode in summaries["gof"]["modes"] if mode["mass"] > 1e-3]
        own["contours"] = partial(marginals.triangle, job, *found["marginals"], best_fits=best_fits)

    with writing_to(job.folder):
        unchanged = page.exists() and stamp.encode() in page.read_bytes()[:200] and not job.force
        if not unchanged:
            discard_figures(own, job)
        figures = dict(own)
        for stage in stages:
            if stage.figures and stage.name in found and not summaries[stage.name].get("problems"):
                figures |= stage.figures(job, *found[stage.name])
        draw_missing(figures, job)
        names = [name for name in figures if name != "triangle" or "contours" not in own]
        (job.folder / "tables").mkdir(exist_ok=True)
        for path, text in files.items():
            write_bytes(path, text.encode())
        images = {name: (job.folder / f"{name}.png").read_bytes() for name in names}
        write_bytes(page, render_page(results, images, stamp).encode())
