"""The weighted sample in pmc.h5, as later stages read and describe it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from bfit.arrays import Array, Integers
from bfit.inference.fit import MAX_MODES
from bfit.inference.summaries import Described, row_efficiency
from bfit.pipeline.stage import Job
from bfit.stats.marginals import Description, MarginalDensity, describe
from bfit.stats.weights import effective_size, normalised
from bfit.storage.artifacts import open_artifact, read_header, restore, restore_names, store

COMPRESSED_SIZE = 60_000
MIN_MODE_SIZE = 100
MAX_SAMPLES = 2_000_000
"""The first draws are a sample too; more would only cost memory."""


@dataclass(frozen=True)
class Posterior:
    """Draws (n, names), with the log of each one's weight and the index of its mode."""

    names: list[str]
    samples: Array
    log_weights: Array
    modes: Integers
    efficiency: float = 1.0
    """Their effective size over that of their weights, which is below one for the states of chains."""

    @classmethod
    def read(cls, path: Path, limit: int = MAX_SAMPLES) -> "Posterior":
        """Return the first `limit` draws of the pmc.h5 at this path."""
        with open_artifact(path) as file:
            samples, log_weights, modes = (file[name][:limit] for name in ("samples", "log_weights", "mode"))
            return cls(
                restore_names(file), samples, log_weights, modes, row_efficiency(read_header(path).summary)
            )

    def weights(self, crop: int = 0) -> Array:
        """Return the normalised weights, after the `crop` largest are set to zero."""
        return cropped(self.log_weights, crop)

    def column(self, name: str) -> Array:
        """Return the draws of one parameter."""
        return np.ascontiguousarray(self.samples[:, self.names.index(name)])


def cropped(log_weights: Array, count: int) -> Array:
    """Return the normalised weights, after the `count` largest are set to zero."""
    log_weights = log_weights.copy()
    log_weights[np.argsort(-log_weights)[:count] if count else []] = -np.inf
    return normalised(log_weights)


def mode_weights(weights: Array, modes: Integers, efficiency: float) -> Iterator[tuple[int, Array]]:
    """Yield the number, from 1, of each mode that has enough draws, and the weights within it."""
    for mode in range(min(modes.max() + 1, MAX_MODES)):
        within = weights * (modes == mode)
        if within.any() and efficiency * effective_size(within / within.max()) >= MIN_MODE_SIZE:
            yield mode + 1, within / within.sum()


def store_density(parent: h5py.Group, name: str, density: MarginalDensity | None) -> None:
    """Store a marginal density under this name; a constant has none."""
    store(parent, name, density and replace(density, values=None, refined=None))  # type: ignore[arg-type]
    if density:
        # The fine grid of a thin band is mostly zeros.
        compression = "gzip" if density.values.size > COMPRESSED_SIZE else None
        parent[name].create_dataset("values", data=density.values, compression=compression)
        store_density(parent[name], "refined", density.refined)


def read_densities(path: Path, group: str, names: Iterable[str]) -> dict[str, MarginalDensity | None]:
    """Return the densities with these names in a group of the artifact at this path; None where it has none."""
    with open_artifact(path) as file:
        return {name: restore(file[group], name, MarginalDensity | None) for name in names}


def describe_columns(
    job: Job, stage: str, names: list[str], tasks: Iterable[tuple[Any, ...]], densities: h5py.Group
) -> Described:
    """Store each column's density, and return its description. A task is the arguments of `describe`."""
    described = dict[str, Description]()
    for name, (description, density) in zip(names, job.workers.in_threads(describe, tasks), strict=True):
        described[name] = description
        store_density(densities, name, density)
        job.progress(stage, f"{len(described)} of {len(names)} densities", len(described) / len(names))
    return described
