"""What each step of the sampler is given beside its target and its settings: seeds, workers and checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar
from zlib import crc32

import numpy as np

from bfit.runtime.workers import Workers


@dataclass(frozen=True)
class Seed:
    """A node in a tree of random streams, so that a task's numbers do not depend on which worker runs it."""

    entropy: int
    path: tuple[int, ...] = ()

    def child(self, *labels: int | str) -> "Seed":
        """Return the independent seed under these labels. Changing a label changes every result drawn from it."""
        keys = (crc32(label.encode()) if isinstance(label, str) else int(label) for label in labels)
        return Seed(self.entropy, (*self.path, *keys))

    def generator(self) -> np.random.Generator:
        """Return a new generator at the start of this seed's stream."""
        return np.random.Generator(np.random.SFC64(np.random.SeedSequence(self.entropy, spawn_key=self.path)))


T = TypeVar("T")

Progress = Callable[[str, str, float | None], None]
"""A callback that takes the step's name, a line of text, and the fraction that is done if that is known."""


class Checkpoints(Protocol):
    """A store for the latest state of each type, so that a fit can resume."""

    def load(self, kind: type[T]) -> T | None:
        """Return the saved state of this type, or None if there is none."""

    def save(self, state: Any) -> None:
        """Save a state, which is a dataclass, in the place of the last one of its type."""

    def offer(self, state: Any) -> None:
        """Save the state if enough time has passed since the last."""


class NoCheckpoints:
    """The `Checkpoints` of a fit in memory, which save nothing."""

    def load(self, kind: type[T]) -> T | None:
        return None

    def save(self, state: Any) -> None:
        pass

    offer = save


@dataclass(frozen=True)
class Context:
    """The seed of a fit, its workers, and where its progress and checkpoints go."""

    seed: Seed
    workers: Workers = field(default_factory=lambda: Workers(1))
    progress: Progress | None = None
    checkpoint: Checkpoints = field(default_factory=NoCheckpoints)

    def tell(self, step: str, text: str, fraction: float | None = None) -> None:
        """Report a line of progress in this step, with the `fraction` that is done if that is known."""
        if self.progress:
            self.progress(step, text, fraction)
