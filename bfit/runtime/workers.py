"""Tasks run in a process pool, in threads or on a cluster. Where they run never changes a result."""

import multiprocessing
import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import chain, islice, starmap
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self, TypeVar
from uuid import uuid4
from weakref import finalize

import cloudpickle
from threadpoolctl import threadpool_limits

from bfit.arrays import c_ordered
from bfit.errors import InputError
from bfit.runtime import tracking

if TYPE_CHECKING:
    from bfit.runtime.dask_cluster import Cluster
    from bfit.runtime.pool import LocalPool

KEPT_TARGETS = 8


class SentOnce:
    """A base class of large objects, such as a target, that workers keep. None may change once it has been sent."""


_kept: dict[str, SentOnce] = {}
_unpacking = threading.Lock()


def _stand_in(token: str) -> SentOnce:
    return _kept[token]


@dataclass(frozen=True)
class TaskResult:
    """A worker answers with the task's result, and with the files that each user's module has newly used."""

    result: Any
    files: dict[str, tracking.Usage]


@dataclass(frozen=True)
class SerialisedTask:
    """A pickled function with its arguments. Targets are pickled apart, so that a worker can keep them."""

    task: bytes
    targets: dict[str, bytes | None]
    """None for one that the worker probably has."""

    def run(self) -> TaskResult | None:
        """Run the task on a worker, and return its result. None asks for the task again, with its targets."""
        with _unpacking:
            if any(content is None and token not in _kept for token, content in self.targets.items()):
                return None
            for token, content in self.targets.items():
                _kept[token] = _kept.pop(token) if token in _kept else pickle.loads(content or b"")
            function, arguments = pickle.loads(self.task)
            for token in list(_kept)[:-KEPT_TARGETS]:
                del _kept[token]
        return TaskResult(function(*arguments), tracking.reports())


@dataclass
class _Packed:
    token: str
    content: bytes
    times_sent: int = 0


class TaskSerialiser:
    """Pickles tasks. It knows a target by its identity."""

    def __init__(self) -> None:
        self._packed: dict[int, _Packed] = {}

    def pack(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], workers: int
    ) -> tuple[SerialisedTask, SerialisedTask]:
        """Pickle a call for a pool of this many workers, and return the task to try first and a complete one."""
        pickler = _Pickler(stream := BytesIO(), self._packed)
        pickler.dump((function, arguments))
        whole = SerialisedTask(stream.getvalue(), {target.token: target.content for target in pickler.found})
        known = {target.token: None for target in pickler.found if target.times_sent >= 2 * workers}
        for target in pickler.found:
            target.times_sent += 1
        return replace(whole, targets=whole.targets | known), whole


class _Pickler(cloudpickle.Pickler):
    def __init__(self, stream: BytesIO, packed: dict[int, _Packed]) -> None:
        super().__init__(stream)
        self.packed, self.found = packed, list[_Packed]()

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, SentOnce):
            return super().reducer_override(value)
        if id(value) not in self.packed:
            self.packed[id(value)] = _Packed(uuid4().hex, cloudpickle.dumps(value))
            finalize(value, self.packed.pop, id(value))
        self.found.append(self.packed[id(value)])
        return _stand_in, (self.found[-1].token,)


T = TypeVar("T")
Task = tuple[Any, ...]

PATIENCE = 2.0
"""Seconds without a result, after which the pool is asked whether it is well."""
MAX_THREADS = 4
"""More would wait for the GIL, and each holds a few columns of the sample."""


def _cores() -> int:
    """Return the number of cores that affinity, cgroups and Slurm allow."""
    from joblib import cpu_count

    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return min(cpu_count(), int(granted) if granted.isdecimal() and int(granted) else sys.maxsize)


def _jobs(wanted: int | None) -> int:
    """A daemon may have no children. In any other pool's worker, the pool has shared out the cores already."""
    if multiprocessing.current_process().daemon:
        return 1
    return wanted or (1 if multiprocessing.parent_process() else _cores())


class Workers:
    """Runs tasks on `jobs` cores, by default all, or on the cluster at the address `scheduler`.

    Inside `with`, this process and each worker have one BLAS thread. No worker starts before there is a task.
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        identify: Callable[[], str] = str,
        built_in: bool = False,
    ) -> None:
        """`identify` names the code, which must be the same on every worker of a cluster.

        `built_in` promises that no task calls a user's code.
        """
        self.jobs, self.scheduler, self.built_in = _jobs(jobs), scheduler, built_in
        self._identify, self._context, self._serialiser = identify, ExitStack(), TaskSerialiser()
        self._pool: LocalPool | Cluster | None = None

    def __enter__(self) -> Self:
        if self.scheduler:
            try:
                from bfit.runtime.dask_cluster import Cluster
            except ImportError:
                cause = "--scheduler needs dask.distributed: install bfit with its extra `dask`"
                raise InputError(cause) from None
            self._pool = Cluster(self.scheduler, self._identify)
            self.jobs = max(self.jobs, self._pool.size)
        self._context.enter_context(threadpool_limits(1))
        return self

    def __exit__(self, *_: object) -> None:
        with self._context:
            pool, self._pool = self._pool, None
            if pool:
                pool.close()

    @property
    def forks_freely(self) -> bool:
        """Whether it has several local workers, and no user's code that they would have to load."""
        return self.jobs > 1 and self.built_in and not self.scheduler

    def restart(self) -> None:
        """Let local workers start anew with the next task. Forked ones then share what has been imported here."""
        if self._pool and not self.scheduler:
            self._pool.close()
            self._pool = None

    def map(self, function: Callable[..., T], tasks: Sequence[Task], threads: bool = False) -> list[T]:
        """Call `function` with each tuple of arguments in `tasks`, and return the results in their order.

        `threads` promises that the tasks spend their time without the GIL if the likelihood is a built-in one.
        """
        if self._suits_threads(threads):
            return list(self.stream(function, tasks, threads))
        results = dict(self.as_finished(function, tasks))
        return [results[index] for index in range(len(results))]

    def stream(self, function: Callable[..., T], tasks: Iterable[Task], threads: bool = False) -> Iterator[T]:
        """Yield the results of `map`, with only a few tasks begun ahead of the result that is read."""
        if self._suits_threads(threads):
            return map(c_ordered, self.in_threads(function, tasks))
        return (result for _, result in self._run(function, iter(tasks), 3 * self.jobs, ordered=True))

    def as_finished(self, function: Callable[..., T], tasks: Sequence[Task]) -> Iterator[tuple[int, T]]:
        """Call `function` as `map` does, and yield each task's index and result as soon as it is done."""
        # More workers may yet join a cluster.
        ahead = len(tasks) if self.scheduler else 3 * self.jobs
        return self._run(function, iter(tasks), ahead, ordered=False)

    def begin(self, function: Callable[..., T], tasks: Sequence[Task]) -> Iterator[T]:
        """Hand the tasks of `map` to the workers now, and return at once. Reading the results waits for them."""
        results = self._run(function, iter(tasks), len(tasks), ordered=True, pauses=True)
        next(results, None)
        return (result for _, result in results)

    def in_threads(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        """Yield the results of `map` from threads, for array work that is quicker done than sent.

        A user's code must never run this way.
        """
        threads, remaining = 1 if self.jobs == 1 else min(self.jobs, _cores(), MAX_THREADS), iter(tasks)
        if threads == 1:
            yield from starmap(function, remaining)
            return
        pool = ThreadPoolExecutor(threads)
        try:
            running = deque(pool.submit(function, *task) for task in islice(remaining, 2 * threads))
            while running:
                running.extend(pool.submit(function, *task) for task in islice(remaining, 1))
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _suits_threads(self, threads: bool) -> bool:
        return threads and self.built_in and not self.scheduler and self.jobs <= MAX_THREADS

    def _run(
        self,
        function: Callable[..., T],
        tasks: Iterator[Task],
        ahead: int,
        ordered: bool,
        pauses: bool = False,
    ) -> Iterator[tuple[int, T]]:
        """If it `pauses`, its first item is a blank that says that the first tasks have been sent."""
        blank: list[Any] = [None] * pauses
        first = list(islice(tasks, self.jobs))
        numbered = enumerate(chain(first, tasks))
        if not self.scheduler and len(first) <= 1:
            yield from blank
            yield from ((index, c_ordered(function(*task))) for index, task in numbered)
            return
        if self._pool is None:
            from bfit.runtime.pool import LocalPool

            self._pool = LocalPool()
        pool, finished = self._pool, SimpleQueue[int]()
        pool.reserve(len(first))
        running: dict[int, tuple[Any, SerialisedTask]] = {}
        ready: dict[int, T] = {}

        def send(index: int, task: SerialisedTask, whole: SerialisedTask) -> None:
            running[index] = pool.submit(task), whole
            running[index][0].add_done_callback(lambda _: finished.put(index))

        try:
            while True:
                for index, task in islice(numbered, max(0, ahead - len(running) - len(ready))):
                    send(index, *self._serialiser.pack(function, task, pool.size))
                if blank:
                    yield blank.pop()
                if not running:
                    return
                try:
                    future, whole = running.pop(index := finished.get(timeout=PATIENCE))
                except Empty:
                    pool.check()
                    continue
                if (outcome := pool.result(future)) is None:
                    send(index, whole, whole)
                    continue
                tracking.receive(outcome.files)
                ready[index] = c_ordered(outcome.result)
                while ready and not (ordered and running and min(running) < min(ready)):
                    yield (index := min(ready)), ready.pop(index)
        finally:
            for future, _ in running.values():
                pool.abandon(future)
