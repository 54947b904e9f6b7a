"""A fit that writes no file."""

from dataclasses import dataclass, replace

import numpy as np

from bfit.errors import QualityError
from bfit.inference import goodness
from bfit.inference.analysis import Analysis
from bfit.inference.checks import probe, recheck_sample
from bfit.inference.descriptions import columns_of, edge_warnings, fit_warnings
from bfit.parsing.document import ORIGIN
from bfit.pipeline import sampling
from bfit.pipeline.gof import best_fit_entry
from bfit.pipeline.sampling import fit_settings, refuse_empty_fit, settings_for
from bfit.pipeline.stage import MAX_SHOWN, Job, Summary
from bfit.result import Result
from bfit.runtime.workers import Workers
from bfit.sampling.context import Seed
from bfit.sampling.optimise import maximise
from bfit.sampling.results import WeightedSample
from bfit.sampling.steps import fit
from bfit.sampling.target import Target


def fit_in_memory(analysis: Analysis, jobs: int | None) -> Result:
    config = analysis.config
    refuse_empty_fit(analysis)
    settings_for(analysis)
    probe(analysis)
    with Workers(jobs, built_in=not config.functions) as workers:
        found = fit(analysis.target, fit_settings(analysis), config.sections.seed, workers)
        if found.problems:
            raise QualityError(f"pmc failed its checks: {'. Also, '.join(found.problems)}")
        rows, best = found.rows, None
        recheck_sample(analysis, vars(rows))
        if config.theory:
            seed, budget = Seed(config.sections.seed).child("gof", 0), config.sections.budget
            start = goodness.best_fit_start(analysis.target, rows, 0)
            best = best_fit_entry(analysis, maximise(*start, None, seed, budget and budget // 10))
    columns = columns_of(analysis, rows.samples, rows.weights)
    return Result(
        title=config.sections.title or ("fit" if config.source.file == ORIGIN else str(config.source)),
        names=analysis.names,
        samples=rows.samples,
        weights=rows.weights,
        derived={name: columns[name] for name in analysis.derived_names},
        log_evidence=found.result.log_evidence,
        log_evidence_error=found.result.log_evidence_error,
        ess=found.result.ess,
        modes=found.result.summary(analysis.names)["modes"],
        best_fit=best,
        warnings=(fit_warnings(best) if best else []) + edge_warnings(analysis, columns, rows.weights),
        shown=(analysis.of_interest + analysis.derived_names)[:MAX_SHOWN] or analysis.names[:2],
        standard_model=config.standard_model,
        labels=config.labels,
    )


FINAL_SAMPLES = 100_000
ESS = 40_000
SCOUTS = 256


@dataclass(frozen=True)
class BoxFit:
    summary: Summary
    target: Target
    """With the priors cut to the box."""
    rows: WeightedSample


def fit_box(job: Job, name: str) -> BoxFit:
    """The evidence is under the prior as it is: the fit inside the box renormalises it, and that is undone."""
    outer = job.analysis
    inner = Analysis(replace(job.config, box=outer.box(name)))
    inner.known_lookalike = outer.lookalike.prior if outer.lookalike else None
    whole = sampling.fit_settings(inner)
    # One mode's evidence to a percent needs less than the whole posterior does.
    settings = replace(
        whole,
        prerun=replace(whole.prerun, scouts=min(SCOUTS, whole.prerun.scouts)),
        pmc=replace(
            whole.pmc,
            ess=min(whole.pmc.ess, ESS),
            final_samples=whole.pmc.final_samples and min(whole.pmc.final_samples, FINAL_SAMPLES),
        ),
    )

    def progress(step: str, text: str, fraction: float | None) -> None:
        job.progress("gof", f"box {name}: {step}: {text}", fraction)

    try:
        done = fit(inner.target, settings, job.config.sections.seed, job.workers, progress)
        if done.problems:
            raise QualityError(f"pmc failed its checks: {'. Also, '.join(done.problems)}")
    except QualityError as error:
        raise QualityError(f"in the box {name}, {error}") from None
    pairs = zip(inner.prior.priors, outer.prior.priors, strict=True)
    log_share = sum(np.log(part.mass / full.mass) for part, full in pairs)
    summary = {
        "name": name,
        "ranges": inner.config.box,
        "log_evidence": done.result.log_evidence + log_share,
        "log_evidence_error": done.result.log_evidence_error,
    }
    return BoxFit(summary, inner.target, done.rows)
