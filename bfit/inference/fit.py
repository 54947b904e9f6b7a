"""One fit: the search for modes, the first proposal, the importance sample and the best fits.

The stages call these steps one at a time and store them. `bfit.fit`, a scan's rows and boxes call `Fit.run`.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.linalg import LinAlgError

from bfit.errors import QualityError, at, error_at, failure
from bfit.inference.analysis import Analysis
from bfit.inference.checks import look_for_noise, probe, recheck_sample
from bfit.inference.cost import slow_warning
from bfit.inference.goodness import Goodness
from bfit.inference.maximum import ModeMaximum, mode_maxima
from bfit.inference.standard import BestFits
from bfit.inference.summaries import BestFit, Evidence, ModeSummary
from bfit.runtime.process import memory_limit
from bfit.runtime.workers import Workers
from bfit.sampling import steps
from bfit.sampling.budget import refuse_small_budget
from bfit.sampling.context import Checkpoints, Context, NoCheckpoints, Seed
from bfit.sampling.diagnostics import missable_basin
from bfit.sampling.final_sample import ROWS_PER_EFFECTIVE, Sink
from bfit.sampling.results import ImportanceResult, InitialProposal, ModeSearchResult, WeightedSample
from bfit.sampling.settings import Settings
from bfit.stats.weights import systematic_resample

MAX_MODES = 20
"""Lighter modes get no best fit and no densities of their own."""
START_ROWS = 200_000
"""The first rows of the sample, from which the optimiser starts in each mode. A single mode needs a tenth."""
FEW_DRAWS = 1000
MIN_GRADIENTS = 120
"""What the search for a best fit may spend under the tightest budget."""
BOX_STARTS, BOX_ESS, BOX_SAMPLES = 256, 40_000, 100_000
"""One mode's evidence to a percent needs less than the whole posterior does."""


class Progress(Protocol):
    """Where a fit says what it is doing."""

    def __call__(self, stage: str, text: str, fraction: float | None = None) -> None:
        """Take the step's name, a line of text, and the share that is done if that is known."""

    def warn(self, text: str) -> None:
        """Take a sentence that the user must see."""


class WarningsOnly:
    """The `Progress` of a call from Python."""

    def __call__(self, stage: str, text: str, fraction: float | None = None) -> None:
        pass

    def warn(self, text: str) -> None:
        """Raise the text as a Python warning."""
        warnings.warn(text, stacklevel=2)


@dataclass(frozen=True)
class Needs:
    """The bytes that a step needs, and the keys of the config that set them."""

    memory: int = 0
    disk: int = 0
    key: str = ""

    def refuse_above(self, source: object, step: str, free_disk: float = np.inf) -> None:
        """Raise an InputError, which names the config and the step, if this machine has less."""
        resources = ("memory", self.memory, memory_limit()), ("disk space", self.disk, free_disk)
        for resource, needed, there in resources:
            if needed > there:
                cause = f"needs {needed / 1e9:.3g} GB of {resource}, and there are {there / 1e9:.3g} GB"
                raise error_at(source, f"{step} {cause}; lower {self.key}")


@dataclass(frozen=True)
class FitResult:
    """A sample that has passed its checks, its modes, and the maxima in those; the heaviest mode first."""

    importance: ImportanceResult
    rows: WeightedSample
    modes: list[ModeSummary]
    maxima: list[ModeMaximum]
    missable_basin: float


def fit_settings(analysis: Analysis) -> Settings:
    """Return the sampler's settings that the analysis' config asks for."""
    sections = analysis.config.sections
    return Settings(sections.prerun, sections.cluster, sections.pmc, sections.budget, tuple(analysis.names))


@contextmanager
def diagnosed(analysis: Analysis) -> Iterator[None]:
    """If the sampler fails inside, and the user's likelihood is noisy, blame that instead."""
    try:
        yield
    except (LinAlgError, QualityError):
        look_for_noise(analysis)
        raise


@dataclass(frozen=True)
class Fit:
    """The steps that fit an analysis with its config's seed and settings. `workers` must have been entered."""

    analysis: Analysis
    workers: Workers = field(default_factory=lambda: Workers(1))
    progress: Progress | None = None
    checkpoint: Checkpoints = field(default_factory=NoCheckpoints)

    @cached_property
    def settings(self) -> Settings:
        """Those of the sampler. A budget that is too small is refused."""
        with at(self.analysis.config.place("budget")):
            refuse_small_budget(settings := fit_settings(self.analysis), self.analysis.target)
        return settings

    @property
    def context(self) -> Context:
        """Its seed, its workers, and where its progress and checkpoints go."""
        return Context(Seed(self.analysis.config.sections.seed), self.workers, self.progress, self.checkpoint)

    def search_needs(self) -> Needs:
        """Return what `find_modes` needs, with its result on disk."""
        settings, d = self.settings.prerun, len(self.analysis.names)
        if self.settings.budget or not settings.walks:
            return Needs()
        length = settings.steps or 12 * settings.steps_per_round(d)
        size = int(8 * settings.chains * (d + 1) * length * (1 - settings.burn_in) / settings.thinning(d))
        return Needs(4 * size + 64 * settings.chains * d**2, 2 * size, "prerun.chains or prerun.steps")

    def sample_needs(self) -> Needs:
        """Return what `sample` needs, with its rows on disk. They are there twice for a moment."""
        settings, cap = self.settings.pmc, self.settings.budget or np.inf
        row = 8 * (len(self.analysis.names) + 3) + 2
        components = self.settings.cluster.components
        step = settings.step_samples or (settings.samples_per_component or 0) * components
        rows = min(settings.final_samples or ROWS_PER_EFFECTIVE * settings.ess, settings.most_draws, cap)
        memory = min(step, cap) * row * (2 * settings.recycle + 2)
        key = "pmc.final_samples" if settings.final_samples else "pmc.ess"
        return Needs(int(memory), int(2 * rows * row), f"{key} or pmc.step_samples")

    def check(self) -> None:
        """Refuse what `run` could only refuse late: too little memory, or a likelihood that fails its first calls."""
        source, sample = self.analysis.config.source, self.sample_needs()
        self.search_needs().refuse_above(source, "prerun")
        Needs(sample.memory + sample.disk, 0, sample.key).refuse_above(source, "pmc")
        probe(self.analysis)

    def warn_if_slow(self) -> None:
        """Tell `progress` if the likelihood is so slow that the fit should have a budget."""
        if self.progress and (text := slow_warning(self.analysis.target, self.settings, self.workers.jobs)):
            self.progress.warn(text)

    def _begin(self) -> None:
        config = self.analysis.config
        if not config.can_be_sampled:
            advice = f"; for predictions alone, run `bfit predict --prior {config.source}`"
            cause = "there is nothing to fit without measurements or a likelihood"
            raise error_at(config.source, cause + advice * bool(config.predictions))
        if not self.analysis.names:
            raise error_at(config.source, "there is nothing to fit: every parameter is fixed")
        self.warn_if_slow()

    def find_modes(self) -> ModeSearchResult:
        """Search the prior for modes. The result lists its `problems`."""
        self._begin()
        return steps.find_modes(self.analysis.target, self.settings, self.context)

    def propose(self, found: ModeSearchResult) -> InitialProposal:
        """Return the first proposal for the modes that were found."""
        return steps.propose(self.analysis.target, found, self.settings, self.context)

    def sample(self, first: InitialProposal, sink: Sink) -> ImportanceResult:
        """Adapt the first proposal, and draw the final sample into `sink`. The result lists its `problems`."""
        return steps.sample(self.analysis.target, first, self.settings, self.context, sink)

    def modes(self, result: ImportanceResult) -> list[ModeSummary]:
        """Return the modes of a final sample, with their means by name."""
        return [
            ModeSummary(
                mass=mode.mass,
                log_evidence=mode.log_evidence,
                log_evidence_error=mode.log_evidence_error,
                mean=dict(zip(self.analysis.names, mode.mean.tolist(), strict=True)),
            )
            for mode in result.modes
        ]

    def _calls(self, fits: int) -> int | None:
        """What each of so many best fits, and the SM's, may spend."""
        budget, least = self.settings.budget, MIN_GRADIENTS * (len(self.analysis.names) + 1)
        return budget and max(budget // (10 * (fits + bool(self.analysis.config.theory))), least)

    def maximise(self, rows: WeightedSample, modes: int) -> list[ModeMaximum]:
        """Return the maximum in each of the heaviest of a sample's `modes`."""
        rows = start_rows(rows, modes)
        indices = np.flatnonzero(np.bincount(rows.mode[rows.log_weights > -np.inf])[:MAX_MODES] > 1).tolist()
        seed, calls = self.context.seed.child("gof"), self._calls(len(indices))
        return mode_maxima(self.analysis.target, rows, indices, seed, self.workers, calls)

    @cached_property
    def goodness(self) -> Goodness:
        """It describes any point of this analysis."""
        return Goodness(self.analysis)

    def best_fits(self, maxima: list[ModeMaximum], rows: WeightedSample) -> BestFits:
        """Return the maxima of a sample's modes, with a few of its `rows`, for all that starts from them."""
        draws = rows.samples[systematic_resample(rows.weights, FEW_DRAWS)]
        return BestFits(self.analysis, maxima, draws, self._calls(len(maxima)))

    def described(
        self, best_fits: BestFits, modes: Sequence[ModeSummary], most: int = MAX_MODES
    ) -> list[BestFit]:
        """Return the first `most` of the best fits in these modes, with their χ² and pulls, and against the SM."""
        maxima = best_fits.maxima[:most]
        pulls = best_fits.against_standard_model((found.maximum.point, found.widths) for found in maxima)
        fits = [self.goodness.at(found, modes[found.index]) for found in maxima]
        for fit, found in zip(fits, maxima, strict=False):
            fit["mode"], fit["mass"] = found.index + 1, modes[found.index]["mass"]
        for fit, pull in zip(fits, pulls, strict=False):
            fit.update(pull)
        return fits

    def run(self, maximise: bool = True) -> FitResult:
        """Do every step in memory, with the modes' maxima if asked. Raise a QualityError if a step fails."""
        self.check()
        self._begin()
        target, seed = self.analysis.target, self.context.seed
        with diagnosed(self.analysis):
            done = steps.fit(target, self.settings, seed, self.workers, self.progress)
            if done.problems:
                raise QualityError(failure("pmc", done.problems))
        recheck_sample(self.analysis, vars(done.rows))
        modes = self.modes(done.result)
        maxima = self.maximise(done.rows, len(modes)) if maximise else []
        return FitResult(done.result, done.rows, modes, maxima, missable_basin(done.found.starts))

    def box(self, name: str) -> BestFit:
        """Fit one of the config's boxes, and return its heaviest mode's best fit with the evidence of the whole box.

        That is under the prior as it is: the fit inside the box renormalises the prior, and that is undone.
        """
        outer, sections = self.analysis, self.analysis.config.sections
        prerun, pmc = sections.prerun, sections.pmc
        samples = pmc.final_samples and min(pmc.final_samples, BOX_SAMPLES)
        smaller = {
            "prerun": replace(prerun, scouts=min(BOX_STARTS, prerun.scouts)),
            "pmc": replace(pmc, ess=min(pmc.ess, BOX_ESS), final_samples=samples),
        }
        config = replace(outer.given_config, box=outer.box(name))
        inner = Analysis(replace(config, sections=sections.model_copy(update=smaller)))
        inner.known_lookalike = outer.lookalike.prior if outer.lookalike else None
        try:
            done = Fit(inner, self.workers, self.progress and _InBox(self.progress, name)).run()
        except QualityError as error:
            raise QualityError(f"in the box {name}, {error}") from None
        pairs = zip(inner.prior.priors, outer.prior.priors, strict=True)
        log_share = sum(np.log(part.mass / full.mass) for part, full in pairs)
        log_share += inner.log_mean_of_bound(inner.names) - outer.log_mean_of_bound(outer.names)
        log_evidence = done.importance.log_evidence + log_share
        evidence = Evidence(log_evidence=log_evidence, log_evidence_error=done.importance.log_evidence_error)
        return self.goodness.at(done.maxima[0], evidence) | {"name": name, "ranges": inner.config.box}


def start_rows(rows: WeightedSample, modes: int) -> WeightedSample:
    """Return those first rows of a sample with so many modes from which its best fits start."""
    count = START_ROWS if modes > 1 else START_ROWS // 10
    return rows.take(slice(count))


@dataclass(frozen=True)
class _InBox:
    outer: Progress
    name: str

    def __call__(self, stage: str, text: str, fraction: float | None = None) -> None:
        self.outer("gof", f"box {self.name}: {stage}: {text}", fraction)

    def warn(self, text: str) -> None:
        """The fit around the box has said it already."""
