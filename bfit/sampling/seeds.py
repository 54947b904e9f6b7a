"""Random streams that belong to a piece of work, whichever worker does it."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np


@dataclass(frozen=True)
class Seed:
    entropy: int
    path: tuple[int, ...] = ()

    def child(self, *labels: int | str) -> "Seed":
        keys = (crc32(label.encode()) if isinstance(label, str) else int(label) for label in labels)
        return Seed(self.entropy, (*self.path, *keys))

    def generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(np.random.SeedSequence(self.entropy, spawn_key=self.path)))
