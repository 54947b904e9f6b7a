"""Run a stage if it is stale, and keep its artifact whole."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, cast

from bfit.config.fingerprint import digest
from bfit.errors import QualityError, failure
from bfit.inference.checks import look_for_noise, recheck_sample
from bfit.inference.fit import diagnosed
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.stage import Figures, Job, S, Stage
from bfit.pipeline.staleness import is_due, require, staleness
from bfit.report.drawing import FORMATS, Drawing
from bfit.runtime.tracking import content_digest
from bfit.runtime.workers import Workers
from bfit.storage.artifacts import Header, commit, creating, partial_name, read_header, writing_to
from bfit.storage.folder import OutputManifest, artifacts_in, superseded, sweep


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
        if stage.figures and (not job.draws_last or (job.workers.forks_freely and not job.force)):
            write = begin_drawing(
                job.folder, {stage.stem: figures_of(stage, job, header)}, job.workers, job.draws_last
            )
            if job.draws_last:
                job.being_drawn[stage.stem] = write
            else:
                write()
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
            inputs, config = replace(files, witness=values), job.config_text
            header = Header(stage.name, config, summary, depends, parents, inputs)
            header.write(file)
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


@dataclass(frozen=True)
class FigureSet:
    """Some figures, the identities of the artifacts that they show, and what else shapes them, such as labels."""

    figures: Figures
    sources: dict[str, str]
    look: Any


def figures_of(stage: Stage[Any], job: Job, header: Header) -> FigureSet:
    """Return the figures of a stage's artifact, whose header this is."""
    figures = stage.figures(job, job.artifact(stage.stem), header.summary) if stage.figures else {}
    named = {name + stage.suffix: gather for name, gather in figures.items()}
    return FigureSet(named, {stage.stem: header.identity}, job.config.labels)


def _files_of(figures: Iterable[str]) -> list[str]:
    return [f"{name}.{suffix}" for name in figures for suffix in FORMATS]


def begin_drawing(
    folder: Path, makers: dict[str, FigureSet], workers: Workers, meanwhile: bool = False
) -> Callable[[], None]:
    """Have the workers draw those figures of each maker that the folder lacks. A maker's other files go.

    Returns a function that waits for the figures, and writes them. Drawing goes on `meanwhile` if other work does.
    """
    from matplotlib import matplotlib_fname

    record, drawings = OutputManifest(folder), dict[str, Drawing]()
    settings = content_digest(Path(matplotlib_fname()))
    looks = {maker: digest([own.look, settings]) for maker, own in makers.items()}
    for maker, own in makers.items():
        record.keep_only(_files_of(own.figures), maker)
        for name, gather in own.figures.items():
            if not all(record.has(file, own.sources, looks[maker]) for file in _files_of([name])):
                drawings[name] = gather()
    rendered = render(drawings, workers, meanwhile)

    def write() -> None:
        files, record = dict(rendered), OutputManifest(folder)
        for maker, own in makers.items():
            drawn = {name: files[name] for name in _files_of(own.figures) if name in files}
            record.write(drawn, maker, own.sources, looks[maker])

    return write


def images_in(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Return the PNG files of the figures with these names."""
    return {name: (folder / f"{name}.png").read_bytes() for name in names}


def render(
    drawings: dict[str, Drawing], workers: Workers, meanwhile: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Begin these named drawings, and return an iterator over the name and content of each of their files."""
    if len(drawings) > 1 and workers.forks_freely and not meanwhile:
        # Once here, in place of once in each worker.
        import matplotlib.backends.backend_pdf  # noqa: F401
        import pypdfium2  # noqa: F401

        workers.restart()
    rendered = workers.begin(Drawing.render, [(drawing,) for drawing in drawings.values()])
    return zip(_files_of(drawings), chain.from_iterable(rendered), strict=True)
