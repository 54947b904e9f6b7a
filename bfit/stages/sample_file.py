"""Stream the final sample into pmc.h5, and keep what is done in the checkpoint."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import h5py
import numpy as np

from bfit.arrays import slices
from bfit.artifacts.files import open_artifact
from bfit.errors import QualityError
from bfit.sampling.final import Sums, final_sample
from bfit.sampling.proposal import Proposal
from bfit.sampling.settings import PmcSettings
from bfit.sampling.target import Target
from bfit.stages.checkpoint import Checkpoint
from bfit.stages.stage import Job

DATASETS = ("samples", "log_weights", "log_likelihood", "log_prior", "mode")
COPY_ROWS = 50_000


@dataclass(frozen=True)
class Saved:
    attempt: int
    sums: Sums
    edges: list[int]
    """The rows from one edge to the next are in a file of their own."""


def bytes_per_draw(d: int) -> int:
    return 8 * (d + 3) + 2


def _copy(source: h5py.File, start: int, target: h5py.File, place: int, count: int) -> None:
    for name in DATASETS:
        for rows in slices(count, COPY_ROWS):
            target[name][place + rows.start : place + rows.stop] = source[name][
                start + rows.start : start + rows.stop
            ]


def _create(file: h5py.File, n: int, d: int) -> None:
    for name in DATASETS:
        file.require_dataset(
            name, (n, d) if name == "samples" else (n,), np.int16 if name == "mode" else float
        )


def _save_rows(out: h5py.File, start: int, stop: int, part: h5py.File) -> None:
    _create(part, stop - start, out["samples"].shape[1])
    _copy(out, start, part, 0, stop - start)


def write_sample(
    job: Job,
    target: Target,
    proposal: Proposal,
    settings: PmcSettings,
    attempt: int,
    out: h5py.File,
    checkpoint: Checkpoint,
) -> Sums:
    """Until the groups are joined into modes, /mode holds the group."""
    n, saved = settings.final_samples, checkpoint.load(Saved)
    total, edges = (saved.sums, saved.edges) if saved and saved.attempt == attempt else (None, [0])
    _create(out, n, target.dimension)
    for start, stop in pairwise(edges):
        with open_artifact(checkpoint.folder / f"rows-{attempt}-{start}.h5") as part:
            _copy(part, 0, out, start, stop - start)
    for draws, log_prior, sums in final_sample(
        target, proposal, settings, edges[-1], job.seed("final").child(attempt), job.workers
    ):
        total = total + sums if total else sums
        columns = draws.points, draws.log_weights, draws.log_likelihood, log_prior, draws.group
        for name, column in zip(DATASETS, columns, strict=True):
            out[name][total.count - sums.count : total.count] = column
        job.progress("pmc", f"final sample: {total.count:,} of {n:,} draws", total.count / n)
        if checkpoint.due and total.count < n:
            checkpoint.write(f"rows-{attempt}-{edges[-1]}", partial(_save_rows, out, edges[-1], total.count))
            edges = [*edges, total.count]
            checkpoint.save(Saved(attempt, total, edges))
    if total is None or not total.squares.any():
        raise QualityError("every draw of the final sample has zero probability; raise pmc.step_samples")
    return total
