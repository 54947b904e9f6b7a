"""A joblib backend on dask.distributed.

joblib's own parks large arguments on one worker, which may be lost, and waits for ever on a task that
the cluster has given up.
"""

from collections.abc import Callable
from typing import Any

from distributed import Client, Future, KilledWorker
from joblib import ParallelBackendBase
from threadpoolctl import threadpool_limits

from bfit.errors import InputError, QualityError


def _on_worker(batch: Callable[[], Any], identify: Callable[[], str], expected: str) -> Any:
    if identify() != expected:
        raise InputError(
            "a worker of the cluster has another version of bfit; install the same one everywhere"
        )
    with threadpool_limits(1):
        return batch()


class ClusterBackend(ParallelBackendBase):
    supports_retrieve_callback = True

    def __init__(self, client: Client, identify: Callable[[], str]) -> None:
        super().__init__(nesting_level=0)
        self._client, self._identify = client, identify

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With one job, joblib would run the tasks here.
        return max(2, n_jobs)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        future = self._client.submit(_on_worker, func, self._identify, self._identify(), pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        try:
            return future.result()
        except (InputError, QualityError):
            raise
        except KilledWorker:
            cause = "one task killed several workers: the likelihood crashed, or they ran out of memory"
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
        raise InputError(f"the cluster failed, {cause}. Run the same command to resume")
