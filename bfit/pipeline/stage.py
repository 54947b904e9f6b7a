"""What a stage is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import h5py
import yaml

from bfit.arrays import Array
from bfit.config import fingerprint
from bfit.config.checked import Config
from bfit.config.sections import STAGE_KEYS
from bfit.inference.analysis import Analysis
from bfit.inference.fit import Fit, Needs, Progress
from bfit.inference.marks import marks_of
from bfit.inference.standard import BestFits
from bfit.inference.summaries import Marks, Summary
from bfit.parsing.schema import Section, validate
from bfit.pipeline.checkpoint import Checkpoint
from bfit.pipeline.inputs import InputTracker
from bfit.report.cells import Table
from bfit.report.drawing import Drawing
from bfit.runtime.workers import Workers
from bfit.sampling.context import NoCheckpoints, Seed

S = TypeVar("S", bound=Summary)
T = TypeVar("T", bound=Section)

Figures = dict[str, Callable[[], Drawing]]
"""The name of each figure, and a function that gathers what it shows."""


def section_of(config: Config, name: str, kind: type[T]) -> T:
    """Return what the config has under a stage's name, checked against the schema `kind`."""
    written = getattr(config.sections, name)
    return validate(kind, {} if written is None else written, config.place(name))


def config_text(content: dict[str, Any]) -> str:
    """Return a config as YAML, which is how an artifact stores it."""
    return yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)


@dataclass(frozen=True)
class Job:
    """One command's work on one config in one run folder."""

    config: Config
    folder: Path
    workers: Workers
    progress: Progress
    force: bool = False
    draws_last: bool = False
    """Whether the stages leave their figures to the report, or to workers that would be idle until then."""
    being_drawn: dict[str, Callable[[], None]] = field(default_factory=dict, init=False)
    """For each stage whose figures the workers have begun, the function that writes them."""
    inputs: InputTracker = field(init=False)
    best_fits: dict[str, BestFits] = field(default_factory=dict, init=False)
    """By the identity of pmc.h5, since several stages start from them."""

    def __post_init__(self) -> None:
        # Before any call of the user's functions, which would add the files of this command to those of every one.
        object.__setattr__(self, "inputs", InputTracker(self.config, lambda: self.analysis))

    @cached_property
    def analysis(self) -> Analysis:
        """The config's priors, likelihood and predictions."""
        return Analysis(self.config)

    @cached_property
    def config_text(self) -> str:
        """The config with every default, as artifacts store it."""
        return config_text(self.config.resolved())

    @cached_property
    def model_digests(self) -> dict[str, str]:
        """Those of the theory, the priors and the seed."""
        return fingerprint.of_model(self.config)

    @cached_property
    def data_digests(self) -> dict[str, str]:
        """Those of the likelihood."""
        return fingerprint.of_data(self.config)

    @cached_property
    def marks(self) -> Marks:
        """Those of all its parameters, for figures."""
        return marks_of(self.analysis, self.analysis.names + self.analysis.derived_names)

    @property
    def unquoted(self) -> list[str]:
        """The derived parameters that printed tables leave out."""
        return self.config.unquoted(self.analysis.derived_names)

    def fit(self, checkpoint: Checkpoint | None = None) -> Fit:
        """Return the steps of the fit, which save their states to `checkpoint`."""
        return Fit(self.analysis, self.workers, self.progress, checkpoint or NoCheckpoints())

    def seed(self, stage: str) -> Seed:
        """Return the root of a stage's own random numbers."""
        return Seed(self.config.sections.seed).child(stage)

    def artifact(self, stage: str) -> Path:
        """Return the path of a stage's artifact."""
        return self.folder / f"{stage}.h5"


@dataclass(frozen=True)
class Stage(Generic[S]):
    """A step that writes one artifact, and all that the commands and the report need to know of it."""

    name: str
    parent: "Stage[Any] | None"
    """The stage whose artifact it reads."""
    compute: Callable[[Job, h5py.File, Checkpoint], S]
    """Fills the open artifact, and returns the summary. One with `problems` has failed its checks."""
    text: Callable[[S], str]
    """What the terminal shows of that summary."""
    section: type[Section] | None = None
    """The schema of its key in the config, unless `ConfigFile` has that."""
    digests: Callable[[Job], dict[str, str]] = lambda _: {}
    """Of what it depends on, beyond that key and its parent."""
    applies: Callable[[Config], object] | None = None
    """Whether `bfit run` runs it. By default always, or with a `section` where the config has that key."""
    check: Callable[[Analysis], object] = lambda _: None
    """Refuses before any work what `compute` would refuse."""
    needs: Callable[[Job], Needs] = lambda _: Needs()
    tables: Callable[[Job, S], list[Table]] = lambda _job, _summary: []
    figures: Callable[[Job, Path, S], Figures] | None = None
    """They get the path of the artifact."""
    headline: Callable[[S], str] | None = None
    """What the report's verdict says of its checks, if that is less than `text`."""
    calls_likelihood: bool = True
    posterior_points: Callable[[Job, h5py.File], Array] | None = None
    """Some from its artifact, at which the user's functions are asked again before it is reused."""
    suffix: str = ""
    """Sets its files apart from those of another stage of the same name."""

    def __post_init__(self) -> None:
        if self.section and self.name not in STAGE_KEYS:
            raise ValueError(
                f"the stage '{self.name}' needs a line in STAGES, and a name that is no other key of a config"
            )

    @property
    def stem(self) -> str:
        """The name of its artifact."""
        return self.name + self.suffix

    def is_wanted(self, config: Config) -> bool:
        """Return whether `bfit run` runs it for this config."""
        if self.applies:
            return bool(self.applies(config))
        return not self.section or getattr(config.sections, self.name) is not None

    def depends(self, job: Job) -> dict[str, str]:
        """Return a digest of each thing that its artifact depends on, under a name that users recognise."""
        if self.section:
            settings = section_of(job.config, self.name, self.section).model_dump(mode="json")
        else:
            settings = job.config.sections.model_dump(mode="json", include={self.name})
        inherited = self.parent.depends(job) if self.parent else {}
        return inherited | self.digests(job) | {f"the {self.name} settings": fingerprint.digest(settings)}
