"""Run tasks in a process pool, so that the result does not depend on the number of workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self, TypeVar
from zlib import crc32

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits

T = TypeVar("T")


@dataclass(frozen=True)
class Seed:
    """A random stream that belongs to a piece of work, whichever worker does it."""

    entropy: int
    path: tuple[int, ...] = ()

    def child(self, *labels: int | str) -> "Seed":
        keys = (crc32(label.encode()) if isinstance(label, str) else int(label) for label in labels)
        return Seed(self.entropy, (*self.path, *keys))

    def generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(np.random.SeedSequence(self.entropy, spawn_key=self.path)))


def slices(n: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


class Workers:
    """Inside `with`, this process and each worker have one BLAS thread."""

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs or cpu_count()
        self._context = ExitStack()

    def __enter__(self) -> Self:
        self._context.enter_context(threadpool_limits(1))
        self._context.enter_context(parallel_config("loky", inner_max_num_threads=1, max_nbytes=None))
        return self

    def __exit__(self, *_: object) -> None:
        self._context.close()

    def map(self, function: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> list[T]:
        if self.jobs == 1 or len(tasks) <= 1:
            return [function(*task) for task in tasks]
        calls = (delayed(function)(*task) for task in tasks)
        return Parallel(self.jobs, batch_size=1, pre_dispatch="all")(calls)

    def stream(self, function: Callable[..., T], tasks: Iterator[tuple[Any, ...]]) -> Iterator[T]:
        """Like `map`, with only a few results in memory at a time."""
        while wave := list(islice(tasks, 4 * self.jobs)):
            yield from self.map(function, wave)
