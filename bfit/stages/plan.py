"""Which stages a command runs, and the running of them in one folder."""

from collections.abc import Iterator

from bfit.analysis import Analysis
from bfit.artifacts.folder import claimed
from bfit.config.load import Config
from bfit.stages import cluster, marginals, mcmc, pmc, predict, prerun
from bfit.stages.runner import check_needs, run_stage
from bfit.stages.stage import Job, Stage, Summary


def stages_for(command: str, config: Config, prior: bool = False) -> list[Stage]:
    stages = {module.STAGE.name: module.STAGE for module in (prerun, cluster, pmc, marginals, predict)}
    stages["mcmc"] = mcmc.stage_for(config)
    if command != "run":
        return [predict.PRIOR_STAGE if prior else stages[command]]
    if config.predictions and not config.measurements and not config.likelihood:
        return [predict.PRIOR_STAGE]
    wanted = {"predict": config.predictions, "mcmc": config.sections.mcmc}
    return [stage for name, stage in stages.items() if wanted.get(name, True)]


def check_stages(stages: list[Stage], analysis: Analysis) -> None:
    """Refuse now what a late stage would refuse."""
    marginals.chosen_parameters(analysis)
    prerun.settings_for(analysis)
    if any(stage.name == "predict" for stage in stages):
        analysis.influential(analysis.config.predictions)


def execute(stages: list[Stage], job: Job) -> Iterator[tuple[str, Summary]]:
    """Each stage's name and summary, as soon as it is done."""
    with job.workers:
        check_stages(stages, job.analysis)
        with claimed(job.folder, job.config.source, job.force):
            for stage in stages:
                check_needs(stage, job)
            for stage in stages:
                yield stage.name, run_stage(stage, job)
