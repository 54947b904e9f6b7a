"""Which stages a command runs, and the running of them in one folder."""

from collections.abc import Iterator

from bfit.analysis import Analysis
from bfit.artifacts.folder import claimed
from bfit.config.load import Config
from bfit.errors import QualityError
from bfit.stages import cluster, gof, marginals, mcmc, pmc, predict, prerun, reference
from bfit.stages.report import write_report
from bfit.stages.runner import check_needs, is_due, run_stage
from bfit.stages.stage import Job, Stage, Summary


def stages_for(command: str, config: Config, prior: bool = False) -> list[Stage]:
    stages = {m.STAGE.name: m.STAGE for m in (reference, prerun, cluster, pmc, marginals, gof, predict)}
    stages["mcmc"] = mcmc.stage_for(config)
    if command not in ("run", "report"):
        return [predict.PRIOR_STAGE if prior else stages[command]]
    if not config.can_be_sampled and (config.predictions or config.reference):
        return [reference.STAGE] * bool(config.reference) + [predict.PRIOR_STAGE] * bool(config.predictions)
    wanted = {
        "reference": config.reference,
        "gof": config.measurements or config.sections.boxes,
        "predict": config.predictions,
        "mcmc": config.sections.mcmc,
    }
    return [stage for name, stage in stages.items() if wanted.get(name, True)]


def check_stages(stages: list[Stage], analysis: Analysis) -> None:
    """Refuse now what a late stage would refuse."""
    marginals.chosen_parameters(analysis)
    prerun.settings_for(analysis)
    for name in analysis.config.sections.boxes:
        analysis.box(name)
    if any(stage.name == "predict" for stage in stages):
        analysis.influential(analysis.config.predictions)


def execute(command: str, job: Job, prior: bool = False) -> Iterator[tuple[str, Summary]]:
    """Each stage's name and summary, as soon as it is done."""
    stages = stages_for(command, job.config, prior)
    due = [] if command == "report" else stages
    with job.workers:
        check_stages(stages, job.analysis)
        with claimed(job.folder, job.config.source, job.force):
            for stage in due:
                check_needs(stage, job)
            if job.config.reference:
                if not is_due(reference.STAGE, job):
                    reference.reuse(job)
                if (factor := job.analysis.lookalike) and factor.prior.reachable < 0.99:
                    job.progress.warn(
                        f"the domain cannot reach {1 - factor.prior.reachable:.1%} of the reference posterior"
                    )
            try:
                for stage in due:
                    yield stage.name, run_stage(stage, job)
            except QualityError:
                if command == "run":
                    write_report(stages, job)
                raise
            if command in ("run", "report"):
                job.progress("report", "drawing figures, writing report.html")
                write_report(stages, job)
