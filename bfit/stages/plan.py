"""Which stages a command runs, and the running of them in one folder."""

from collections.abc import Iterator
from pathlib import Path

from bfit.analysis import Analysis
from bfit.artifacts.folder import claimed
from bfit.config.load import Config
from bfit.sampling.parallel import Workers
from bfit.stages import cluster, marginals, pmc, predict, prerun
from bfit.stages.runner import run_stage
from bfit.stages.stage import Job, Progress, Stage, Summary

STAGES = {module.STAGE.name: module.STAGE for module in (prerun, cluster, pmc, marginals, predict)}


def stages_for(command: str, config: Config, prior: bool = False) -> list[Stage]:
    if command != "run":
        return [predict.PRIOR_STAGE if prior else STAGES[command]]
    if config.predictions and not config.measurements and not config.likelihood:
        return [predict.PRIOR_STAGE]
    return [stage for stage in STAGES.values() if config.predictions or stage is not predict.STAGE]


def check_stages(stages: list[Stage], analysis: Analysis) -> None:
    """Refuse now what a late stage would refuse."""
    marginals.chosen_parameters(analysis)
    if any(stage.name == "predict" for stage in stages):
        analysis.influential(analysis.config.predictions)


def execute(
    stages: list[Stage], config: Config, folder: Path, jobs: int | None, force: bool, progress: Progress
) -> Iterator[tuple[str, Summary]]:
    """Each stage's name and summary, as soon as it is done."""
    job = Job(config, folder, Workers(jobs), progress, force)
    check_stages(stages, job.analysis)
    with claimed(job.folder, config.source, force), job.workers:
        for stage in stages:
            yield stage.name, run_stage(stage, job)
