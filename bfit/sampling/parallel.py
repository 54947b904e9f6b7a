"""Run tasks in a process pool or on a cluster, with results in the order of the tasks."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from itertools import islice, starmap
from multiprocessing import resource_tracker
from typing import Any, Self, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from bfit.arrays import c_ordered
from bfit.errors import InputError
from bfit.process import tune

T = TypeVar("T")

MAX_THREADS = 4
"""More would wait for the GIL, and each holds a few columns of the sample."""
WORKER_MODULES = ("bfit.likelihoods", "bfit.sampling.prerun", "bfit.sampling.pmc")


def _start_worker(parent: int) -> None:
    """A worker must not outlive a parent that was killed, nor print into its results."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    os.dup2(2, 1)
    tune()
    for module in WORKER_MODULES:
        import_module(module)


class Workers:
    """Inside `with`, this process and each worker have one BLAS thread."""

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, identify: Callable[[], str] = str
    ) -> None:
        """`identify` names the code, which must be the same on every worker of a cluster."""
        self.jobs, self.scheduler, self._identify = jobs or cpu_count(), scheduler, identify
        self._context = ExitStack()
        self._starting: Iterator[int] = iter(())

    def __enter__(self) -> Self:
        with ExitStack() as context:
            context.enter_context(threadpool_limits(1))
            if self.scheduler:
                self._connect(context)
            elif self.jobs > 1:
                self._spawn(context)
            self._context = context.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._context:
            self._wait_for_start()

    def _spawn(self, context: ExitStack) -> None:
        options = {"max_nbytes": None, "initializer": _start_worker, "initargs": (os.getpid(),)}
        context.enter_context(
            parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=10**6, **options)
        )
        # Ctrl-C reaches the whole process group. The workers inherit this mask, and leave it to us.
        # A resource tracker that started later would lift the mask.
        resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self._starting = Parallel(self.jobs, return_as="generator")(
                delayed(int)() for _ in range(self.jobs)
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _wait_for_start(self) -> None:
        list(self._starting)

    def _connect(self, context: ExitStack) -> None:
        try:
            from distributed import Client

            from bfit.sampling.remote import ClusterBackend
        except ImportError:
            raise InputError(
                "--scheduler needs dask.distributed: install bfit with its extra `dask`"
            ) from None
        try:
            client = context.enter_context(Client(self.scheduler, timeout=10))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the scheduler {self.scheduler}: {error}") from None
        context.enter_context(parallel_config(ClusterBackend(client, self._identify)))
        context.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")
        self.jobs = max(self.jobs, sum(client.nthreads().values()))

    def map(self, function: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> list[T]:
        if not self.scheduler and (self.jobs == 1 or len(tasks) <= 1):
            return c_ordered([function(*task) for task in tasks])
        try:
            self._wait_for_start()
            calls = (delayed(function)(*task) for task in tasks)
            return c_ordered(Parallel(self.jobs, batch_size=1, pre_dispatch="all")(calls))
        except TerminatedWorkerError:
            raise InputError(
                "a worker process died: the likelihood crashed, or the system ran out of memory. "
                "Run the same command to resume, perhaps with fewer --jobs"
            ) from None

    def stream(self, function: Callable[..., T], tasks: Iterator[tuple[Any, ...]]) -> Iterator[T]:
        """Like `map`, with only a few results in memory at a time."""
        while wave := list(islice(tasks, 4 * self.jobs)):
            yield from self.map(function, wave)

    def in_threads(self, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Like `stream`, for array work that would take longer to send than to do. Never for users' code."""
        threads, remaining = min(self.jobs, cpu_count(), MAX_THREADS), iter(tasks)
        if threads == 1:
            yield from starmap(function, remaining)
            return
        with ThreadPoolExecutor(threads) as pool:
            running = deque(pool.submit(function, *task) for task in islice(remaining, 2 * threads))
            while running:
                running.extend(pool.submit(function, *task) for task in islice(remaining, 1))
                yield running.popleft().result()
