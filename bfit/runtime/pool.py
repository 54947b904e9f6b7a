"""joblib's process pool, started when a task first needs it, and by a fork where that is safe."""

import gc
import multiprocessing.connection
import os
import re
import signal
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import resource_tracker
from pathlib import Path

from joblib.externals.loky import process_executor
from joblib.externals.loky.backend import get_context

from bfit.errors import InputError
from bfit.runtime import process, tracking
from bfit.runtime.workers import SerialisedTask, TaskResult

_inherited: list[object] = []


def _start_worker(parent: int) -> None:
    process.end_with(parent)
    process.board = None
    # Ctrl-C reaches the whole process group. It is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # Nothing may print into the results, nor flush or finalise what belongs to the parent.
    gc.freeze()
    _inherited.extend((sys.stdout, sys.stderr))
    os.dup2(2, 1)
    sys.stdout = sys.stderr = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
    # The parent reports a crash in one line. And a worker that grows, by an import say, is not to be replaced.
    os.environ.setdefault("PYTHONFAULTHANDLER", "")
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    process.tune()


def can_fork() -> bool:
    """A fork copies no threads, so a library that has started some (OpenMP, JAX, CUDA) would hang after it."""
    threads = threading.enumerate()
    ours = [t for t in threads if t is threading.current_thread() or type(t).__module__.startswith("rich.")]
    if sys.platform != "linux" or len(ours) < len(threads):
        return False
    # Without a user's code, the other threads are those of BLAS, which is ready for a fork.
    return not tracking.has_listened() or len(list(Path("/proc/self/task").glob("*"))) == len(ours)


class LocalPool:
    def __init__(self) -> None:
        self.size = 0
        self._executor: process_executor.ProcessPoolExecutor | None = None
        self._running: set[Future[TaskResult | None]] = set()

    def reserve(self, size: int) -> None:
        """Have at least this many workers."""
        if size > self.size:
            self._stop(kill=False)
            self.size = size

    def submit(self, parcel: SerialisedTask) -> Future[TaskResult | None]:
        try:
            future = self._executor.submit(parcel.run) if self._executor else self._start(parcel)
        except process_executor.TerminatedWorkerError as error:
            raise _lost(error) from None
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return future

    def _start(self, parcel: SerialisedTask) -> Future[TaskResult | None]:
        # The threads of a pool that has just been closed take a moment to go.
        deadline = time.monotonic() + 0.1
        while not (forks := can_fork()) and time.monotonic() < deadline:
            time.sleep(0.002)
        if forks:
            context = multiprocessing.get_context("fork")
        else:
            context = get_context("loky")
            # A resource tracker that started later would lift the mask below.
            resource_tracker.ensure_running()
        self._executor = process_executor.ProcessPoolExecutor(
            self.size,
            context=context,
            initializer=_start_worker,
            initargs=(os.getpid(),),
            env=process.ONE_THREAD,
        )
        # The workers inherit this mask, so no Ctrl-C reaches them while they start.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return self._executor.submit(parcel.run)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def result(self, future: Future[TaskResult | None]) -> TaskResult | None:
        try:
            return future.result()
        except process_executor.TerminatedWorkerError as error:
            raise _lost(error) from None

    def check(self) -> None:
        """While no result comes. The pool would wait for ever for the rest of a result whose worker has died."""
        if not self._executor or not self._running:
            return
        workers, manager = list(self._executor._processes.values()), self._executor._executor_manager_thread
        dead = multiprocessing.connection.wait([worker.sentinel for worker in workers], 0)
        if dead or not manager.is_alive():
            for worker in workers:
                with suppress(ProcessLookupError):
                    os.kill(worker.pid, signal.SIGKILL)
            self._executor._result_queue._writer.close()
            raise _lost("")

    def abandon(self, future: Future[TaskResult | None]) -> None:
        """Only a few tasks wait at a time, and `close` stops those that still run."""

    def close(self) -> None:
        self._stop(kill=bool(self._running))

    def _stop(self, kill: bool) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=kill)
        self._executor = None


def _lost(error: object) -> InputError:
    how = re.search(r"SIG[A-Z]+(?=\()|EXIT\(\d+\)", str(error))
    return InputError(
        f"a worker process died{f' ({how[0]})' if how else ''}: the likelihood crashed or exited, or the system "
        "ran out of memory. Run the same command to resume, perhaps with fewer --jobs"
    )
