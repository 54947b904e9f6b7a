"""Run a stage if it is stale, and keep its artifact whole."""

import shlex
from pathlib import Path

import h5py
import yaml

from bfit.artifacts import fingerprint
from bfit.artifacts.files import (
    Header,
    UnreadableError,
    commit,
    open_artifact,
    partial_name,
    read_header,
    replacing,
)
from bfit.artifacts.folder import default_folder
from bfit.errors import InputError, QualityError
from bfit.stages.stage import Job, Stage, Summary

FIGURE_FORMATS = ("png", "pdf")


def run_stage(stage: Stage, job: Job) -> Summary:
    path, depends = job.artifact(stage.name), stage.depends(job.config)
    if not job.force and (header := _existing(path)) and header.stage == stage.name:
        if not (changed := fingerprint.changes(header.depends, depends)):
            job.progress(stage.name, "up to date", 1.0)
            _draw(stage, path, header.summary, job.folder, only_missing=True)
            path.touch()
            return header.summary
        job.progress(stage.name, f"stale; changed: {changed}")
    if stage.parent:
        require(stage.parent, job)

    partial, failed = partial_name(path), path.with_suffix(".failed.h5")
    try:
        with h5py.File(partial, "w", locking=False) as file:
            summary = stage.compute(job, file)
            config = yaml.dump(
                job.config.resolved(), Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True
            )
            Header(stage.name, config, summary, depends).write(file)
        if problems := summary.get("problems"):
            commit(partial, failed)
            raise QualityError(
                f"{stage.name} failed its checks: {'. Also, '.join(problems)}. The result is in {failed}"
            )
        _draw(stage, partial, summary, job.folder, only_missing=False)
        commit(partial, path)
    finally:
        partial.unlink(missing_ok=True)
    failed.unlink(missing_ok=True)
    return summary


def _existing(path: Path) -> Header | None:
    try:
        return read_header(path) if path.exists() else None
    except UnreadableError as error:
        raise InputError(f"{error}. To replace the file, use --force") from None


def require(stage: Stage, job: Job) -> None:
    """Refuse to go on unless this stage's artifact is there and up to date."""
    path = job.artifact(stage.name)
    if not path.exists():
        cause = f"{path} is missing"
        if path.with_suffix(".failed.h5").exists():
            cause += f", as {stage.name} failed its checks"
    elif (header := read_header(path)).stage != stage.name:
        cause = f"{path} is an artifact of the stage {header.stage}"
    elif changed := fingerprint.changes(header.depends, stage.depends(job.config)):
        cause = f"{path} is stale; changed: {changed}"
    else:
        return
    words = [str(job.config.source)]
    words += ["-o", str(job.folder)] if job.folder != default_folder(job.config.source) else []
    words += ["--seed", str(job.config.sections.seed)] if job.config.seed_overridden else []
    arguments = shlex.join(words)
    raise InputError(
        f"{cause}. Run `bfit {stage.name} {arguments}` first, or `bfit run {arguments}` for every stage"
    )


def _draw(stage: Stage, artifact: Path, summary: Summary, folder: Path, only_missing: bool) -> None:
    if not stage.figures:
        return
    with open_artifact(artifact) as file:
        for name, draw in stage.figures(file, summary).items():
            paths = [folder / f"{name}.{suffix}" for suffix in FIGURE_FORMATS]
            if only_missing and all(path.exists() for path in paths):
                continue
            figure = draw()
            for path, suffix in zip(paths, FIGURE_FORMATS, strict=True):
                with replacing(path) as partial:
                    figure.savefig(partial, format=suffix, dpi=150)
