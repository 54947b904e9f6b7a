"""The evidence of a box in parameter space, from a fit of its own in a subfolder."""

from dataclasses import dataclass, replace

import numpy as np

from bfit.errors import QualityError
from bfit.stages import cluster, pmc, prerun
from bfit.stages.runner import run_stage
from bfit.stages.stage import Job, Progress, Summary

FINAL_SAMPLES = 100_000
SCOUTS = 256


@dataclass(frozen=True)
class _Inside:
    outer: Progress
    name: str

    def __call__(self, stage: str, text: str, fraction: float | None = None) -> None:
        self.outer("gof", f"box {self.name}: {stage}: {text}", fraction)

    def warn(self, text: str) -> None:
        self.outer.warn(text)


def box_job(job: Job, index: int, name: str) -> Job:
    sections = job.config.sections
    # One mode's evidence to a percent needs less than the whole posterior does.
    smaller = {
        "prerun": replace(sections.prerun, scouts=min(sections.prerun.scouts, SCOUTS)),
        "pmc": replace(sections.pmc, final_samples=min(sections.pmc.final_samples, FINAL_SAMPLES)),
    }
    config = replace(job.config, box=job.analysis.box(name), sections=sections.model_copy(update=smaller))
    progress = _Inside(job.progress, name)
    inner = Job(config, job.folder / "boxes" / str(index), job.workers, progress, job.force)
    inner.analysis.known_lookalike = job.analysis.lookalike.prior if job.analysis.lookalike else None
    return inner


def box_evidence(job: Job, inner: Job, name: str) -> Summary:
    """Under the prior as it is: the fit inside the box renormalises it, and that is undone here."""
    inner.folder.mkdir(parents=True, exist_ok=True)
    try:
        *_, summary = (run_stage(module.STAGE, inner) for module in (prerun, cluster, pmc))
    except QualityError as error:
        raise QualityError(f"in the box {name}, {error}") from None
    pairs = zip(inner.analysis.prior.priors, job.analysis.prior.priors, strict=True)
    log_share = sum(np.log(part.mass / whole.mass) for part, whole in pairs)
    return {
        "name": name,
        "ranges": inner.config.box,
        "log_evidence": summary["log_evidence"] + log_share,
        "log_evidence_error": summary["log_evidence_error"],
    }
