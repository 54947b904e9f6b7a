"""The weighted sample in pmc.h5, as later stages read it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bfit.arrays import Array, Integers
from bfit.artifacts.files import open_artifact
from bfit.artifacts.records import restore_names
from bfit.stats.weights import normalised

MAX_SAMPLES = 2_000_000
"""Draws are independent, so the first of them are a sample too; more would only cost memory."""


@dataclass(frozen=True)
class Posterior:
    names: list[str]
    samples: Array
    log_weights: Array
    modes: Integers

    @classmethod
    def read(cls, path: Path, limit: int = MAX_SAMPLES) -> "Posterior":
        with open_artifact(path) as file:
            return cls(
                restore_names(file), *(file[name][:limit] for name in ("samples", "log_weights", "mode"))
            )

    def weights(self, crop: int = 0) -> Array:
        """Normalised, after the `crop` largest are set to zero."""
        log_weights = self.log_weights.copy()
        log_weights[np.argsort(-log_weights)[:crop] if crop else []] = -np.inf
        return normalised(log_weights)

    def column(self, name: str) -> Array:
        return np.ascontiguousarray(self.samples[:, self.names.index(name)])
