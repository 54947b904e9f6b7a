"""Which stages a command runs, and the running of them in one folder."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bfit.config.checked import Config
from bfit.config.scan import has_scan
from bfit.errors import InputError, QualityError, error_at
from bfit.inference.analysis import Analysis
from bfit.inference.checks import probe
from bfit.inference.summaries import Summary
from bfit.pipeline import predict, reference, sampling
from bfit.pipeline.figures import check_figures
from bfit.pipeline.inputs import InputTracker
from bfit.pipeline.predict import PRIOR_ASIDE
from bfit.pipeline.report import write_report
from bfit.pipeline.runner import run_stage
from bfit.pipeline.stage import Job, Stage, section_of
from bfit.pipeline.staleness import changes, is_due, require
from bfit.stages import STAGES
from bfit.storage.artifacts import writing_to
from bfit.storage.folder import artifacts_in, claimed, sweep


def all_stages(config: Config) -> dict[str, Stage[Any]]:
    """Return every stage by its name, as it is for this config."""
    found = {name: resolve_name(f"bfit.pipeline.{place}") for name, (place, _) in STAGES.items()}
    return {name: stage(config) if callable(stage) else stage for name, stage in found.items()}


def stages_for(command: str, config: Config, prior: bool = False) -> list[Stage[Any]]:
    """Return the stages that a command runs. With `prior`, that is `predict` from the prior."""
    stages = all_stages(config)
    if command not in ("run", "report"):
        return [predict.PRIOR_STAGE if prior else stages[command]]
    if not config.can_be_sampled and (config.predictions or config.reference):
        return [reference.STAGE] * bool(config.reference) + [predict.PRIOR_STAGE] * bool(config.predictions)
    return [stage for stage in stages.values() if stage.is_wanted(config)]


def check_sections(config: Config) -> None:
    """Refuse a stage's key in the config that does not follow that stage's schema."""
    for stage in all_stages(config).values():
        if stage.section and stage.is_wanted(config):
            section_of(config, stage.name, stage.section)


def check_stages(analysis: Analysis) -> None:
    """Refuse now what any stage of the config would refuse later. The user's likelihood is not called for this."""
    check_sections(analysis.config)
    check_figures(analysis)
    for stage in all_stages(analysis.config).values():
        if stage.is_wanted(analysis.config):
            stage.check(analysis)


def files_read(config: Config) -> list[Path]:
    """Return the files that the config names, and those that the user's code has opened so far."""
    tracker = InputTracker(config, lambda: Analysis(config))
    named = {path.resolve() for path in config.files}
    return config.files + [path for path in tracker.paths() if path.resolve() not in named]


def _keeping_both_predictions(stages: list[Stage[Any]], job: Job) -> list[Stage[Any]]:
    """predict.h5 holds those of the posterior once there are any, and those of the prior then move aside."""
    found = artifacts_in(job.folder)
    source = found["predict"].summary.get("source") if "predict" in found else None
    if predict.STAGE in stages and source == "prior" and (sampling.PMC in stages or "pmc" in found):
        job.artifact("predict").replace(job.artifact(PRIOR_ASIDE.stem))
    aside = job.config.can_be_sampled and (source == "posterior" or PRIOR_ASIDE.stem in found)
    if aside and predict.PRIOR_STAGE in stages:
        job.progress.warn(f"the predictions from the prior are in {job.artifact(PRIOR_ASIDE.stem)}")
    return [PRIOR_ASIDE if aside and stage is predict.PRIOR_STAGE else stage for stage in stages]


def _with_prior_predictions(stages: list[Stage[Any]], job: Job) -> list[Stage[Any]]:
    """The stages of a report, with any predictions that were asked for by name. Those of the prior need no fit."""
    found = artifacts_in(job.folder)
    if "predict" not in found:
        return stages
    if found["predict"].summary.get("source") != "prior":
        return (
            list(dict.fromkeys([*stages, predict.STAGE]))
            if "pmc" in found and job.config.measurements
            else stages
        )
    others = [stage for stage in stages if stage.name != "predict"]
    begun = any(
        stage.parent is None and stage.name != "reference" and stage.stem in found for stage in others
    )
    return [*(stage for stage in others if begun or stage.name == "reference"), predict.PRIOR_STAGE]


def _left_behind(job: Job) -> list[str]:
    """The artifacts that the config no longer gives, such as those of a section that was dropped."""
    stems = []
    for stem, header in artifacts_in(job.folder).items():
        if header.stage in STAGES:
            [stage] = stages_for(header.stage, job.config, header.summary.get("source") == "prior")
            try:
                stage.depends(job)
            except InputError:
                stems.append(stem)
            else:
                stems += [stem] if changes(stage, job, header) else []
        elif header.stage == "scan" and not has_scan(job.config.document):
            stems.append(stem)
    return stems


def _up_to(last: str, stages: list[Stage[Any]], config: Config) -> list[Stage[Any]]:
    if last not in (names := [stage.name for stage in stages]):
        raise error_at(config.source, f"--until {last}: its run has only the stages {', '.join(names)}")
    return stages[: names.index(last) + 1]


def execute(
    command: str, job: Job, prior: bool = False, until: str | None = None
) -> Iterator[tuple[Stage[Any] | None, Summary]]:
    """Run a command, and yield each stage with its summary as soon as it is done; last, None and the report's.

    A run that ends at the stage `until` has no report.
    """
    stages = stages_for(command, job.config, prior)
    stages = _up_to(until, stages, job.config) if until else stages
    with job.workers:
        check_stages(job.analysis)
        for stage in stages:
            stage.depends(job)
        with claimed(job.folder, job.config.source, job.force, job.progress.warn):
            stages = _with_prior_predictions(stages, job) if command == "report" else stages
            due = [] if command == "report" else _keeping_both_predictions(stages, job)
            _prepare(due, job)
            try:
                for stage in due:
                    yield stage, run_stage(stage, job)
            except QualityError:
                if command == "run" and not until:
                    _report(command, stages, job)
                raise
            if command in ("run", "report") and not until:
                job.progress("report", "drawing figures, writing report.html")
                yield None, {"warnings": _report(command, stages, job)}


def _prepare(stages: list[Stage[Any]], job: Job) -> None:
    """Refuse at once what would run out of memory or disk space, or would fail at its first call."""
    due = [stage for stage in stages if is_due(stage, job)]
    for stage in due:
        stage.needs(job).refuse_above(job.config.source, stage.name, shutil.disk_usage(job.folder).free)
    if job.config.reference:
        if not is_due(reference.STAGE, job):
            reference.reuse(job)
        if (factor := job.analysis.lookalike) and factor.prior.reachable < 0.99:
            job.progress.warn(
                f"the domain cannot reach {1 - factor.prior.reachable:.1%} of the reference posterior"
            )
    if any(stage.calls_likelihood for stage in due):
        probe(job.analysis)


def _report(command: str, stages: list[Stage[Any]], job: Job) -> list[str]:
    old, present = _left_behind(job), [stage for stage in stages if job.artifact(stage.stem).exists()]
    if command == "report" and present and all(stage.stem in old for stage in present):
        # An empty page must not replace figures that only a new fit could bring back.
        require(present[0], job)
    with writing_to(job.folder):
        sweep(job.folder, old, keep_artifacts=command == "report")
    return write_report(stages, job).warnings()
