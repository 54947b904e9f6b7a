"""What a stage is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import h5py

from bfit.analysis import Analysis
from bfit.config.load import Config
from bfit.sampling.parallel import Seed, Workers

Summary = dict[str, Any]
"""A stage's result as JSON. A list under `problems` means that it failed its checks."""


class Progress(Protocol):
    def __call__(self, stage: str, text: str, fraction: float | None = None) -> None: ...


@dataclass(frozen=True)
class Job:
    config: Config
    folder: Path
    workers: Workers
    progress: Progress
    force: bool = False

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.config)

    def seed(self, stage: str) -> Seed:
        return Seed(self.config.sections.seed).child(stage)

    def artifact(self, stage: str) -> Path:
        return self.folder / f"{stage}.h5"


@dataclass(frozen=True)
class Stage:
    name: str
    parent: "Stage | None"
    settings: Callable[[Config], dict[str, str]]
    """Digests of what this stage depends on, beyond what its parent does."""
    compute: Callable[[Job, h5py.File], Summary]
    figures: Callable[[h5py.File, Summary], dict[str, Callable[[], Any]]] | None = None
    """From the artifact, the name of each figure and a function that draws it."""

    def depends(self, config: Config) -> dict[str, str]:
        return (self.parent.depends(config) if self.parent else {}) | self.settings(config)
