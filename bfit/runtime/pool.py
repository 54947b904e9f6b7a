"""joblib's process pool, started when a task first needs it, and by a fork where that is safe."""

import gc
import multiprocessing
import os
import pickle
import re
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import Future
from multiprocessing import resource_tracker
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import cloudpickle
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.backend.utils import kill_process_tree

from bfit.errors import InputError
from bfit.runtime import process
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
    # The parent reports a crash in one line.
    os.environ.setdefault("PYTHONFAULTHANDLER", "")
    process.tune()


def _run_into_file(task: SerialisedTask, folder: str) -> Path:
    """The pool would wait for ever for the rest of a long answer whose worker has died. A path is sent in one piece."""
    result = task.run()
    try:
        with NamedTemporaryFile(dir=folder, delete=False) as file:
            cloudpickle.dump(result, file)
    except OSError as error:
        raise InputError(
            f"a worker cannot write to {folder}: {error.strerror}; set TMPDIR to another place"
        ) from None
    return Path(file.name)


def can_fork() -> bool:
    """Return whether a fork is safe. It copies no threads, so a library that has some (OpenMP, JAX) would hang."""
    threads = threading.enumerate()
    ours = [t for t in threads if t is threading.current_thread() or type(t).__module__.startswith("rich.")]
    if sys.platform != "linux" or len(ours) < len(threads):
        return False
    # Without a user's code, the other threads are those of BLAS, which is ready for a fork.
    return not process.has_user_code or len(list(Path("/proc/self/task").glob("*"))) == len(ours)


class LocalPool:
    """Runs `size` tasks at once, in processes on this machine."""

    def __init__(self) -> None:
        self.size, self._answers = 0, TemporaryDirectory(prefix="bfit-")
        self._executor: ProcessPoolExecutor | None = None
        self._workers: set[multiprocessing.process.BaseProcess] = set()
        self._running: set[Future[Path]] = set()

    def reserve(self, size: int) -> None:
        """Have at least `size` workers."""
        if size <= self.size:
            return
        self._stop(kill=False)
        # The threads of a pool that has just been closed take a moment to go.
        deadline = time.monotonic() + 0.1
        while not (forks := can_fork()) and time.monotonic() < deadline:
            time.sleep(0.002)
        if not forks:
            # A resource tracker that started later would lift the mask below.
            resource_tracker.ensure_running()
        # The pool replaces a worker that has grown, by an import say. No task is lost by that.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        context = multiprocessing.get_context("fork") if forks else get_context("loky")
        self.size, process.forks_workers, others = size, forks, set(multiprocessing.active_children())
        self._executor = ProcessPoolExecutor(
            size, context=context, initializer=_start_worker, initargs=(os.getpid(),), env=process.ONE_THREAD
        )
        # A first task starts the workers. They inherit this mask, so no Ctrl-C reaches them meanwhile.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self._executor.submit(int)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._workers = set(multiprocessing.active_children()) - others

    def submit(self, task: SerialisedTask) -> Future[Path]:
        """Queue a task, and return its future."""
        assert self._executor
        try:
            self._running.add(future := self._executor.submit(_run_into_file, task, self._answers.name))
        except BrokenProcessPool as error:
            raise _lost(error) from None
        future.add_done_callback(self._running.discard)
        return future

    def result(self, future: Future[Path]) -> TaskResult | None:
        """Return what a finished task gave, or raise what it raised."""
        try:
            answer = pickle.loads(future.result().read_bytes())
        except BrokenProcessPool as error:
            raise _lost(error) from None
        future.result().unlink()
        return answer

    def check(self) -> None:
        """Raise an InputError if a worker has died. The pool does not see that while a child of its own lives on."""
        if any(worker.exitcode for worker in self._workers):
            raise _lost("")

    def abandon(self, future: Future[Path]) -> None:
        """Do nothing: only a few tasks wait at a time, and `close` stops those that still run."""

    def close(self) -> None:
        """End the workers and what they have started, at once if any is busy."""
        with self._answers:
            self._stop(kill=bool(self._running))

    def _stop(self, kill: bool) -> None:
        if not self._executor:
            return
        # The pool ends in order when it loses a worker. Its own `kill_workers` trips over tasks that still wait.
        if victim := kill and next((worker for worker in self._workers if worker.is_alive()), None):
            kill_process_tree(victim)
        self._executor.shutdown(kill_workers=kill and not victim)


def _lost(error: object) -> InputError:
    how = re.search(r"SIG[A-Z]+(?=\()|EXIT\(\d+\)", str(error))
    return InputError(
        f"a worker process died{f' ({how[0]})' if how else ''}: the likelihood crashed or exited, or the system "
        "ran out of memory. Run the same command to resume, perhaps with fewer --jobs"
    )
