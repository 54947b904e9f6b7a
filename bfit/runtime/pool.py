"""Worker processes on this machine start when a task first needs them, by a fork where that is safe.

Each has a pipe of its own. The executors of loky and of the standard library share one among their workers, and
wait for ever if a worker dies while it writes a result.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import cloudpickle
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.backend.utils import kill_process_tree

from bfit.errors import InputError
from bfit.runtime import process
from bfit.runtime.workers import SerialisedTask, TaskResult

EXIT_SECONDS = 2.0
"""Idle workers get this long to exit. One whose user's code has left a pool of its own open never would."""

_inherited: list[object] = []


def _serve(pipe: Connection, parent: int) -> None:
    """Run tasks until the pipe ends. Each answer is a result and an exception, one of which is None."""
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
    process.tune()
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(_answer(pipe.recv()))


def _answer(task: SerialisedTask) -> bytes:
    try:
        return cloudpickle.dumps((task.run(), None))
    except BaseException as error:
        if not isinstance(error, InputError):
            error.add_note(f"On a worker:\n{traceback.format_exc()}")
        return cloudpickle.dumps((None, error))


def can_fork() -> bool:
    """Return whether a fork is safe. It copies no threads, so a library that has some (OpenMP, JAX) would hang."""
    threads = threading.enumerate()
    ours = [t for t in threads if t is threading.current_thread() or type(t).__module__.startswith("rich.")]
    if sys.platform != "linux" or len(ours) < len(threads):
        return False
    # Without a user's code, the other threads are those of BLAS, which is ready for a fork.
    return not process.has_user_code or len(list(Path("/proc/self/task").glob("*"))) == len(ours)


class LocalPool:
    """This runs `size` tasks at once in processes on this machine. A thread here waits for each busy worker."""

    def __init__(self) -> None:
        self.size = 0
        self._workers: dict[Connection, BaseProcess] = {}
        self._idle = SimpleQueue[Connection]()
        self._threads = ThreadPoolExecutor(1)
        self._running: set[Future[TaskResult | None]] = set()

    def reserve(self, size: int) -> None:
        """Have at least `size` workers."""
        if size <= self.size:
            return
        self._threads.shutdown()
        self.close()
        # The threads of a pool that has just been closed take a moment to go.
        deadline = time.monotonic() + 0.1
        while not (forks := can_fork()) and time.monotonic() < deadline:
            time.sleep(0.002)
        # Unlike "spawn", loky's way does not run the user's script again in each worker.
        context = multiprocessing.get_context("fork") if forks else get_context("loky")
        options: dict[str, Any] = {} if forks else {"env": process.ONE_THREAD}
        process.forks_workers = forks
        if not forks:
            # A resource tracker that started later would lift the mask below.
            resource_tracker.ensure_running()
        self.size, self._idle, self._threads = size, SimpleQueue(), ThreadPoolExecutor(size)
        # The workers inherit this mask, so no Ctrl-C reaches them while they start.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            for _ in range(size):
                ours, theirs = multiprocessing.Pipe()
                with theirs:
                    worker = context.Process(target=_serve, args=(theirs, os.getpid()), **options)
                    worker.start()
                self._workers[ours] = worker
                self._idle.put(ours)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def submit(self, task: SerialisedTask) -> Future[TaskResult | None]:
        """Queue a task for the next idle worker, and return its future."""
        self._running.add(future := self._threads.submit(self._exchange, task))
        future.add_done_callback(self._running.discard)
        return future

    def _exchange(self, task: SerialisedTask) -> TaskResult | None:
        pipe = self._idle.get()
        try:
            pipe.send(task)
            answer = pipe.recv_bytes()
        except (EOFError, OSError):
            self._workers[pipe].join(EXIT_SECONDS)
            raise _lost(self._workers[pipe]) from None
        finally:
            self._idle.put(pipe)
        result, error = pickle.loads(answer)
        if error is not None:
            raise error
        return result

    def result(self, future: Future[TaskResult | None]) -> TaskResult | None:
        """Return what a finished task gave, or raise what it raised."""
        return future.result()

    def check(self) -> None:
        """Raise an InputError if a worker has died. Its pipe does not show that while a child of its own lives on."""
        for worker in self._workers.values():
            if not worker.is_alive():
                raise _lost(worker)

    def abandon(self, future: Future[TaskResult | None]) -> None:
        """Drop a task if it has not begun. `close` stops those that have."""
        future.cancel()

    def close(self) -> None:
        """End the workers and what they have started, at once if any is busy."""
        deadline = time.monotonic() + (0 if self._running else EXIT_SECONDS)
        self._threads.shutdown(wait=False, cancel_futures=True)
        for pipe in self._workers:
            # Unlike closing, this ends the pipe for our threads too, and for forked processes that hold a copy.
            with suppress(OSError), socket.fromfd(pipe.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as end:
                end.shutdown(socket.SHUT_RDWR)
        for worker in self._workers.values():
            worker.join(max(0, deadline - time.monotonic()))
            if worker.is_alive():
                kill_process_tree(worker)
        self._threads.shutdown()
        while self._workers:
            self._workers.popitem()[0].close()


def _lost(worker: BaseProcess) -> InputError:
    names = {-number: number.name for number in signal.Signals}
    how = "" if (code := worker.exitcode) is None else f" ({names.get(code, f'status {code}')})"
    return InputError(
        f"a worker process died{how}: the likelihood crashed or exited, or the system "
        "ran out of memory. Run the same command to resume, perhaps with fewer --jobs"
    )
