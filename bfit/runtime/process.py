"""The processes that bfit owns, the command and its workers, get their settings and their limits here."""

import gc
import io
import mmap
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
PR_SET_PDEATHSIG = 1

board: mmap.mmap | None = None
"""Shared with the supervisor: the user's file whose code is running, up to a zero byte."""
has_user_code = False
"""Whether any user's code has run in this process."""
forks_workers = False
"""Whether the latest local workers are forks, and so have this process's modules as they are in memory."""


class DeferringFile(io.FileIO):
    """A file that keeps its first error as `failure`, in place of raising it, and discards all that follows."""

    failure: OSError | None = None

    def write(self, content: Any) -> int:
        """Write all of these bytes, and return their number."""
        rest = memoryview(content).cast("B")
        size = len(rest)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error.with_traceback(None)
        return size

    def truncate(self, size: int | None = None) -> int:
        """Resize the file, and return its size."""
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error.with_traceback(None)
            return size or 0


def tune() -> None:
    """Set this process's garbage collector and allocator for bfit's work."""
    # Imports and figures make many small objects, and the default would search them for cycles all the time.
    gc.set_threshold(50_000)
    # Once it has freed a block this large, glibc reuses smaller ones instead of asking for fresh pages.
    bytes(30_000_000)


def announce(file: bytes) -> None:
    """Record that the user's code in `file` is running, so that a crash can be blamed on it. Empty bytes end that."""
    global has_user_code
    has_user_code = True
    if board:
        board[: len(file) + 1] = file + b"\0"


def end_with(parent: int) -> None:
    """Make this process end when the one with the id `parent` does, however that ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if sys.platform == "linux":
        import ctypes

        # Unlike a thread, this also stops compiled code that holds the GIL.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)
    else:
        threading.Thread(target=watch, daemon=True).start()


PROC, CGROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")


def _cgroup_limits() -> Iterator[int]:
    """Batch systems and containers set them, on our own group or on one above it, in version 2 or 1."""
    lines = ["0::/"]
    with suppress(OSError):
        lines += (PROC / "cgroup").read_text(encoding="utf-8").splitlines()
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if controllers and "memory" not in controllers.split(","):
            continue
        name, own = "memory.limit_in_bytes" if controllers else "memory.max", Path(group.lstrip("/"))
        for level in (own, *own.parents):
            with suppress(OSError, ValueError):
                yield int((CGROUPS / controllers / level / name).read_text(encoding="utf-8"))


def memory_limit() -> int:
    """Return the least of the machine's memory, the cgroup's and `ulimit -v`, in bytes."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_cgroup_limits()]
    return min(limit for limit in (*limits, resource.getrlimit(resource.RLIMIT_AS)[0]) if limit > 0)
