"""Save a stage's state and the draws so far now and then, so that the same command resumes after a kill."""

import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.config.fingerprint import digest
from bfit.pipeline.inputs import InputTracker
from bfit.sampling.final_sample import Sums
from bfit.sampling.results import WeightedSample
from bfit.storage.artifacts import (
    UnreadableError,
    UserInputs,
    Witness,
    creating,
    open_artifact,
    replacing,
    restore,
    store,
    write_bytes,
)

T = TypeVar("T")

MAX_INTERVAL = 45.0


class Checkpoint:
    """A hidden folder with the latest state of each type, and any further files that a state refers to."""

    def __init__(
        self,
        run_folder: Path,
        stage: str,
        depends: dict[str, str],
        announce: Callable[[], None],
        tracker: InputTracker,
        witness: Callable[[], Witness | None],
    ) -> None:
        """States are only loaded if `depends`, the user's files and the `witness` are as when they were saved."""
        self._all = run_folder / f".{stage}.checkpoint"
        self.folder = self._all / digest(depends)
        self._announce = announce
        self._interval = float(os.environ.get("BFIT_CHECKPOINT_SECONDS", "5"))
        self._next = time.monotonic() + self._interval
        self._tracker, self._witness, self.inputs = tracker, witness, UserInputs()
        """The user's files that went into the saved states."""
        with suppress(OSError):
            self.inputs = UserInputs(**json.loads((self.folder / "inputs.json").read_bytes()))
        if self.folder.exists() and (tracker.changed(self.inputs) or tracker.changed_values(self.inputs)):
            self.remove()
            self.inputs = UserInputs()

    @property
    def due(self) -> bool:
        """Whether it is time to save again."""
        return time.monotonic() >= self._next

    def load(self, kind: type[T]) -> T | None:
        """Return the saved state of this type, if there is one."""
        try:
            with open_artifact(self.folder / f"{kind.__name__}.h5") as file:
                state = restore(file, "state", kind)
        except UnreadableError:
            return None
        self._announce()
        return state

    def write(self, name: str, fill: Callable[[h5py.File], None]) -> None:
        """Write a file of this name whole, by calling `fill` on it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        witness = self.inputs.witness or self._witness()
        if (inputs := replace(self._tracker.so_far(self.inputs), witness=witness)) != self.inputs:
            write_bytes(self.folder / "inputs.json", json.dumps(asdict(inputs)).encode())
            self.inputs = inputs
        with replacing(self.folder / f"{name}.h5") as partial, creating(partial) as file:
            fill(file)

    def save(self, state: Any) -> None:
        """Save a dataclass, in place of the last of its type."""
        start = time.monotonic()
        self.write(type(state).__name__, lambda file: store(file, "state", state))
        # A large state is saved less often, so that saving stays a small part of the run.
        pause = max(self._interval, min(MAX_INTERVAL, 20 * (time.monotonic() - start)))
        self._next = time.monotonic() + (pause if self._interval else 0)

    def offer(self, state: Any) -> None:
        """Save a dataclass if that is due."""
        if self.due:
            self.save(state)

    def remove(self) -> None:
        """Delete all saved states of the stage."""
        shutil.rmtree(self._all, ignore_errors=True)


DATASETS = tuple(field.name for field in fields(WeightedSample))
COPY_ROWS = 50_000
CHUNK_BYTES = 2**17


@dataclass(frozen=True)
class Saved:
    """How far the final sample has come."""

    attempt: int
    sums: Sums
    edges: list[int]
    """The rows from one edge to the next are in a file of their own."""


def _create(file: h5py.File, d: int) -> None:
    for name in DATASETS:
        row = (d,) if name == "samples" else ()
        chunks = (CHUNK_BYTES // (8 * d if row else 64), *row)
        dtype = np.int16 if name == "mode" else float
        file.create_dataset(name, (0, *row), dtype, maxshape=(None, *row), chunks=chunks)


def _append(dataset: h5py.Dataset, values: Array) -> None:
    dataset.resize(len(dataset) + len(values), axis=0)
    dataset[len(dataset) - len(values) :] = values


def _copy(source: h5py.File, start: int, target: h5py.File) -> None:
    for name in DATASETS:
        for first in range(start, len(source[name]), COPY_ROWS):
            _append(target[name], source[name][first : first + COPY_ROWS])


class SampleFile:
    """The sampler's `Sink` for pmc.h5. It copies new rows to the checkpoint."""

    def __init__(self, out: h5py.File, d: int, checkpoint: Checkpoint) -> None:
        self._out, self._checkpoint = out, checkpoint
        self._attempt, self._edges = 0, [0]
        _create(out, d)

    def open(self, attempt: int, kind: type[T] | None = None) -> tuple[Sums | None, T | None]:
        self._attempt, self._edges = attempt, [0]
        for name in DATASETS:
            self._out[name].resize(0, axis=0)
        saved = self._checkpoint.load(Saved)
        if not saved or saved.attempt != attempt:
            return None, None
        self._edges, state = saved.edges, None
        for start in saved.edges[:-1]:
            with open_artifact(self._checkpoint.folder / f"rows-{attempt}-{start}.h5") as part:
                _copy(part, 0, self._out)
                if kind and start == saved.edges[-2]:
                    state = restore(part, "state", kind)
        return saved.sums, state

    def add(self, rows: WeightedSample, total: Sums, state: object = None) -> None:
        for name in DATASETS:
            _append(self._out[name], getattr(rows, name))
        if self._checkpoint.due and total.rows > (start := self._edges[-1]):
            self._checkpoint.write(f"rows-{self._attempt}-{start}", partial(self._save_rows, start, state))
            self._edges = [*self._edges, total.rows]
            self._checkpoint.save(Saved(self._attempt, total, self._edges))

    def _save_rows(self, start: int, state: object, part: h5py.File) -> None:
        store(part, "state", state)
        _create(part, self._out["samples"].shape[1])
        _copy(self._out, start, part)

    def close(self, mode_of_group: Integers, log_factor: float) -> None:
        for rows in slices(len(self._out["mode"]), 1_000_000):
            self._out["mode"][rows] = mode_of_group[self._out["mode"][rows]]
            if log_factor:
                self._out["log_weights"][rows] += log_factor

    def log_weights(self, limit: int) -> Array:
        return self._out["log_weights"][:limit]
