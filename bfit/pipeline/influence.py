"""What the result rests on: its papers and its priors."""

from functools import partial

import h5py

from bfit.config import fingerprint
from bfit.config.checked import Config
from bfit.config.sections import InfluenceSection
from bfit.errors import error_at
from bfit.inference.analysis import Analysis
from bfit.inference.influence import influence_on, tension_sets
from bfit.inference.summaries import InfluenceSummary
from bfit.pipeline import sampling
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.gof import best_fits_of
from bfit.pipeline.stage import Job, Stage
from bfit.report import refits
from bfit.report.drawing import Drawing


def _is_possible(config: Config) -> bool:
    return bool(config.measurements) and not config.sections.budget


def _applies(config: Config) -> bool:
    return bool(config.sections.influence or (config.fitted and _is_possible(config)))


def _check(analysis: Analysis) -> InfluenceSection:
    config = analysis.config
    if not _is_possible(config):
        raise error_at(
            config.place("influence"),
            "`influence` refits measurements many times, so it needs some, and no budget",
        )
    tension_sets(analysis, section := config.sections.influence or InfluenceSection())
    return section


def _labels(job: Job) -> dict[str, str]:
    theirs = job.config.theory_set.nuisances if job.config.theory_set else {}
    labels = [(m.entry.experiment, m.entry.source) for m in job.config.measurements]
    return {
        "the sources and groups": fingerprint.digest([labels, [entry.group for entry in theirs.values()]])
    }


def _compute(job: Job, _: h5py.File, checkpoint: Checkpoint) -> InfluenceSummary:
    section = _check(job.analysis)
    return influence_on(best_fits_of(job), section, job.fit(checkpoint).context)


STAGE = Stage(
    "influence",
    sampling.PMC,
    _compute,
    refits.influence_text,
    digests=_labels,
    applies=_applies,
    check=_check,
    tables=lambda job, summary: refits.influence_tables(summary, job.config.labels),
    figures=lambda job, _, summary: (
        {"influence": partial(Drawing, "refits.draw_influence", summary, job.config.labels)}
        if summary["best_fit"]
        else {}
    ),
)
