"""Run a stage if it is stale, and keep its artifact whole."""

import shutil
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, cast

import yaml

from bfit.config.fingerprint import digest
from bfit.errors import QualityError, failure
from bfit.inference.checks import look_for_noise, recheck_sample
from bfit.inference.fit import diagnosed
from bfit.parsing import shipped
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.stage import Figures, Job, S, Stage
from bfit.pipeline.staleness import is_due, require, staleness
from bfit.report.drawing import FORMATS, Drawing
from bfit.runtime.workers import Workers
from bfit.storage.artifacts import Header, commit, creating, partial_name, read_header, writing_to
from bfit.storage.folder import OutputManifest, artifacts_in, superseded, sweep


def check_needs(stage: Stage[Any], job: Job) -> None:
    """Refuse at once a stage that is due and that would run out of memory or disk space."""
    if is_due(stage, job):
        stage.needs(job).refuse_above(job.config.source, stage.name, shutil.disk_usage(job.folder).free)


def run_stage(stage: Stage[S], job: Job) -> S:
    """Compute the stage unless it is up to date, draw its missing figures, and return its summary."""
    path = job.artifact(stage.stem)
    with writing_to(job.folder):
        if is_due(stage, job):
            if stage.parent:
                require(stage.parent, job)
            if path.exists() and not job.force:
                job.progress(stage.name, str(staleness(stage, job)))
            header = _compute(stage, job, path)
        else:
            job.progress(stage.name, "up to date", 1.0)
            header = read_header(path)
            path.touch()
        if stage.figures and not job.draws_last:
            makers = {stage.stem: (figures_of(stage, job, header), {stage.stem: header.identity})}
            draw_missing(job.folder, makers, job.config.labels, job.workers)
        return cast(S, header.summary)


def _builds_on(stage: Stage[Any], job: Job, depends: dict[str, str]) -> dict[str, Header]:
    """Its parent, and the posterior sample if it depends on that without needing it."""
    found = artifacts_in(job.folder)
    names = [stage.parent.stem] if stage.parent else []
    if stage.name != "pmc" and "pmc" in found and found["pmc"].depends.items() <= depends.items():
        names += [] if superseded("pmc", found) else ["pmc"]
    return {name: found[name] for name in names}


def _compute(stage: Stage[Any], job: Job, path: Path) -> Header:
    depends, hidden, failed = stage.depends(job), partial_name(path), path.with_suffix(".failed.h5")
    earlier, parents = _builds_on(stage, job, depends), dict[str, str]()
    for name, parent in earlier.items():
        parents |= parent.parents | {name: parent.identity}
    inherited = next((parent.inputs.witness for parent in earlier.values()), None)
    witness = partial(job.inputs.witness, stage.calls_likelihood or bool(stage.parent), inherited)
    resuming = partial(job.progress, stage.name, "resuming from a checkpoint")
    checkpoint = Checkpoint(job.folder, stage.stem, depends | parents, resuming, job.inputs, witness)
    try:
        with creating(hidden) as file:
            with diagnosed(job.analysis):
                summary = stage.compute(job, file, checkpoint)
            if summary.get("problems"):
                look_for_noise(job.analysis)
            recheck_sample(job.analysis, file)
            values = witness(stage.posterior_points and partial(stage.posterior_points, job, file))
            files = job.inputs.so_far(checkpoint.inputs, *(parent.inputs for parent in earlier.values()))
            inputs = replace(files, witness=values)
            header = Header(stage.name, resolved_text(job), summary, depends, parents, inputs)
            header.write(file)
            file.attrs["current_set"] = shipped.NEWEST_SET
        if not (problems := summary.get("problems")):
            failed.unlink(missing_ok=True)
        commit(hidden, failed if problems else path)
    finally:
        hidden.unlink(missing_ok=True)
    checkpoint.remove()
    sweep(job.folder)
    if problems:
        raise QualityError(f"{failure(stage.name, problems)}. The result is in {failed}")
    return header


def figures_of(stage: Stage[Any], job: Job, header: Header) -> Figures:
    """Return the figures of a stage's artifact, whose header this is."""
    figures = stage.figures(job, job.artifact(stage.stem), header.summary) if stage.figures else {}
    return {name + stage.suffix: gather for name, gather in figures.items()}


def draw_missing(
    folder: Path, makers: dict[str, tuple[Figures, dict[str, str]]], labels: dict[str, str], workers: Workers
) -> None:
    """Draw the figures that the folder lacks.

    Each maker has its figures, and the identities of the artifacts that they show. Its other files go.
    """
    record, drawings = OutputManifest(folder), dict[tuple[str, str], Drawing]()
    look = digest(labels)
    for maker, (figures, sources) in makers.items():
        record.keep_only(map(".".join, product(figures, FORMATS)), maker)
        drawings |= {
            (maker, name): gather()
            for name, gather in figures.items()
            if not all(record.has(f"{name}.{suffix}", sources, look) for suffix in FORMATS)
        }
    rendered = dict(zip(drawings, render(list(drawings.values()), workers), strict=True))
    for maker, (_, sources) in makers.items():
        files = {
            f"{name}.{suffix}": content
            for (owner, name), contents in rendered.items()
            for suffix, content in contents.items()
            if owner == maker
        }
        record.write(files, maker, sources, look)


def render(drawings: list[Drawing], workers: Workers) -> list[dict[str, bytes]]:
    """Return each drawing's files, by their suffixes."""
    if len(drawings) > 1 and workers.jobs > 1 and workers.built_in and not workers.scheduler:
        # Once here, in place of once in each worker.
        import matplotlib.backends.backend_agg
        import matplotlib.backends.backend_pdf  # noqa: F401

        workers.restart()
    rendered = workers.map(Drawing.render, [(drawing,) for drawing in drawings])
    return [dict(zip(FORMATS, files, strict=True)) for files in rendered]


def resolved_text(job: Job) -> str:
    """Return the job's config as an artifact stores it."""
    return config_text(job.config.resolved())


def config_text(content: dict[str, Any]) -> str:
    """Return a config as YAML."""
    return yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
