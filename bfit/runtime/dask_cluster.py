"""Tasks can run on a dask.distributed cluster.

joblib's backend for it parks large arguments on one worker, which may be lost, and waits for ever on a task that
the cluster has given up.
"""

import warnings
from collections.abc import Callable

from distributed import Client, Future, KilledWorker
from threadpoolctl import threadpool_limits

from bfit.errors import InputError, QualityError
from bfit.runtime.workers import SerialisedTask, TaskResult


def _on_worker(task: SerialisedTask, identify: Callable[[], str], expected: str) -> TaskResult | None:
    if identify() != expected:
        raise InputError(
            "a worker of the cluster has another version of bfit; install the same one everywhere"
        )
    with threadpool_limits(1):
        return task.run()


class Cluster:
    """`LocalPool`'s methods for the scheduler at an address. `identify` must agree on each worker."""

    def __init__(self, scheduler: str, identify: Callable[[], str]) -> None:
        try:
            self._client, self._identify = Client(scheduler, timeout=10), identify
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the scheduler {scheduler}: {error}") from None
        self.size: int = sum(self._client.nthreads().values())

    def reserve(self, size: int) -> None:
        """Do nothing, as a cluster's workers are not ours to start."""

    def submit(self, task: SerialisedTask) -> Future:
        """Send a task to the scheduler, and return its future."""
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return self._client.submit(_on_worker, task, self._identify, self._identify(), pure=False)
        except Exception as error:
            raise _failure(error) from None

    def result(self, future: Future) -> TaskResult | None:
        """Return what a finished task gave. A failure of the cluster is raised as an InputError."""
        try:
            return future.result()
        except (InputError, QualityError):
            raise
        except Exception as error:
            raise _failure(error) from None

    def check(self) -> None:
        """Do nothing: the cluster replaces what it loses, and fails our tasks if it cannot."""

    def abandon(self, future: Future) -> None:
        """Tell the scheduler that a task's result is no longer wanted."""
        future.release()

    def close(self) -> None:
        """Disconnect, and leave the cluster running."""
        self._client.close()


def _failure(error: Exception) -> InputError:
    cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
    if isinstance(error, KilledWorker):
        cause = "one task killed several workers: the likelihood crashed, or they ran out of memory"
    return InputError(f"the cluster failed, {cause}. Run the same command to resume")
