"""Run a stage if it is stale, and keep its artifact whole."""

import os
import shlex
import shutil
from itertools import product
from pathlib import Path

import yaml

from bfit.artifacts import fingerprint
from bfit.artifacts.files import (
    Header,
    UnreadableError,
    commit,
    creating,
    partial_name,
    read_header,
    write_bytes,
    writing_to,
)
from bfit.artifacts.folder import default_folder
from bfit.errors import InputError, QualityError, refusal
from bfit.report.drawing import FORMATS, Drawing
from bfit.sampling.parallel import Workers
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.stage import Figures, Job, Stage, Summary


def staleness(stage: Stage, job: Job) -> str | None:
    """Why this stage's artifact cannot be used, or None if it is up to date."""
    path = job.artifact(stage.name)
    if not path.exists():
        failed = path.with_suffix(".failed.h5").exists()
        return f"{path} is missing" + (f", as {stage.name} failed its checks" if failed else "")
    header = read_header(path)
    if header.stage != stage.name:
        raise UnreadableError(f"{path} is an artifact of the stage {header.stage}")
    changed = fingerprint.changes(header.depends, stage.depends(job))
    return f"{path} is stale; changed: {changed}" if changed else None


def is_due(stage: Stage, job: Job) -> bool:
    try:
        return job.force or staleness(stage, job) is not None
    except UnreadableError as error:
        raise InputError(f"{error}. To replace the file, use --force") from None


def check_needs(stage: Stage, job: Job) -> None:
    """Refuse at once what could only fail later."""
    if not stage.needs or not is_due(stage, job):
        return
    needs = stage.needs(job)
    available = {
        "memory": (needs.memory, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")),
        f"disk space in {job.folder}": (needs.disk, shutil.disk_usage(job.folder).free),
    }
    for resource, (needed, there) in available.items():
        if needed > there:
            cause = (
                f"{stage.name} needs {needed / 1e9:.3g} GB of {resource}, and there are {there / 1e9:.3g} GB"
            )
            raise refusal(job.config.source, f"{cause}; lower {needs.key}")


def require(stage: Stage, job: Job) -> None:
    """Refuse to go on unless this stage's artifact is there and up to date."""
    if cause := staleness(stage, job):
        words = [str(job.config.source)]
        words += ["-o", str(job.folder)] if job.folder != default_folder(job.config.source) else []
        words += ["--seed", str(job.config.sections.seed)] if job.config.seed_overridden else []
        arguments = shlex.join(words)
        raise InputError(
            f"{cause}. Run `bfit {stage.name} {arguments}` first, or `bfit run {arguments}` for every stage"
        )


def run_stage(stage: Stage, job: Job) -> Summary:
    path = job.artifact(stage.name)
    with writing_to(job.folder):
        if not is_due(stage, job):
            job.progress(stage.name, "up to date", 1.0)
            summary = read_header(path).summary
            _draw(_figures(stage, job, path, summary), job)
            path.touch()
            return summary
        if stage.parent:
            require(stage.parent, job)
        if path.exists() and not job.force:
            job.progress(stage.name, str(staleness(stage, job)))
        return _compute(stage, job, path)


def _compute(stage: Stage, job: Job, path: Path) -> Summary:
    depends, partial, failed = stage.depends(job), partial_name(path), path.with_suffix(".failed.h5")
    checkpoint = Checkpoint(
        job.folder, stage.name, depends, lambda: job.progress(stage.name, "resuming from a checkpoint")
    )
    try:
        with creating(partial) as file:
            summary = stage.compute(job, file, checkpoint)
            Header(stage.name, resolved_text(job), summary, depends).write(file)
        if not (problems := summary.get("problems")):
            figures = _figures(stage, job, partial, summary)
            discard_figures(figures, job)
            _draw(figures, job)
        commit(partial, failed if problems else path)
    finally:
        partial.unlink(missing_ok=True)
    checkpoint.remove()
    if problems:
        raise QualityError(
            f"{stage.name} failed its checks: {'. Also, '.join(problems)}. The result is in {failed}"
        )
    failed.unlink(missing_ok=True)
    return summary


def _figures(stage: Stage, job: Job, artifact: Path, summary: Summary) -> Figures:
    return stage.figures(job, artifact, summary) if stage.figures else {}


def _draw(figures: Figures, job: Job) -> None:
    if not job.draws_last:
        draw_missing(figures, job)


def discard_figures(figures: Figures, job: Job) -> None:
    for name, suffix in product(figures, FORMATS):
        (job.folder / f"{name}.{suffix}").unlink(missing_ok=True)


def draw_missing(figures: Figures, job: Job) -> None:
    drawings = {
        name: gather()
        for name, gather in figures.items()
        if not all((job.folder / f"{name}.{suffix}").exists() for suffix in FORMATS)
    }
    save_drawings(drawings, job.folder, job.workers)


def save_drawings(drawings: dict[str, Drawing], folder: Path, workers: Workers) -> None:
    for name, files in zip(
        drawings, workers.map(Drawing.render, [(d,) for d in drawings.values()]), strict=True
    ):
        for suffix, content in zip(FORMATS, files, strict=True):
            write_bytes(folder / f"{name}.{suffix}", content)


def resolved_text(job: Job) -> str:
    return yaml.dump(job.config.resolved(), Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
