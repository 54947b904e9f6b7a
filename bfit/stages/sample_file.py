"""Stream the final sample into pmc.h5, and keep what is done in the checkpoint."""

from dataclasses import dataclass, fields
from functools import partial

import h5py
import numpy as np

from bfit.arrays import Array, Integers, slices
from bfit.artifacts.files import open_artifact
from bfit.sampling.final import Sums
from bfit.sampling.results import Rows
from bfit.stages.checkpoint import Checkpoint

DATASETS = tuple(field.name for field in fields(Rows))
COPY_ROWS = 50_000
CHUNK_BYTES = 2**17


@dataclass(frozen=True)
class Saved:
    attempt: int
    sums: Sums
    edges: list[int]
    """The rows from one edge to the next are in a file of their own."""


def bytes_per_draw(d: int) -> int:
    return 8 * (d + 3) + 2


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
    """The sampler's sink."""

    def __init__(self, out: h5py.File, d: int, checkpoint: Checkpoint) -> None:
        self._out, self._checkpoint = out, checkpoint
        self._attempt, self._edges = 0, [0]
        _create(out, d)

    def open(self, attempt: int) -> Sums | None:
        self._attempt, self._edges = attempt, [0]
        for name in DATASETS:
            self._out[name].resize(0, axis=0)
        saved = self._checkpoint.load(Saved)
        if not saved or saved.attempt != attempt:
            return None
        self._edges = saved.edges
        for start in saved.edges[:-1]:
            with open_artifact(self._checkpoint.folder / f"rows-{attempt}-{start}.h5") as part:
                _copy(part, 0, self._out)
        return saved.sums

    def add(self, rows: Rows, total: Sums) -> None:
        for name in DATASETS:
            _append(self._out[name], getattr(rows, name))
        if self._checkpoint.due and total.rows > (start := self._edges[-1]):
            self._checkpoint.write(f"rows-{self._attempt}-{start}", partial(self._save_rows, start))
            self._edges = [*self._edges, total.rows]
            self._checkpoint.save(Saved(self._attempt, total, self._edges))

    def _save_rows(self, start: int, part: h5py.File) -> None:
        _create(part, self._out["samples"].shape[1])
        _copy(self._out, start, part)

    def close(self, mode_of_group: Integers, log_factor: float) -> None:
        for rows in slices(len(self._out["mode"]), 1_000_000):
            self._out["mode"][rows] = mode_of_group[self._out["mode"][rows]]
            if log_factor:
                self._out["log_weights"][rows] += log_factor

    def log_weights(self, limit: int) -> Array:
        return self._out["log_weights"][:limit]
