"""Settings for the processes that bfit owns: the command and its workers."""

import gc
import mmap
import os
import signal
import sys
import threading
import time

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
PR_SET_PDEATHSIG = 1

board: mmap.mmap | None = None
"""Shared with the supervisor: the user's file whose code is running, up to a zero byte."""


def tune() -> None:
    # Imports and figures make many small objects, and the default would search them for cycles all the time.
    gc.set_threshold(50_000)
    # Once it has freed a block this large, glibc reuses smaller ones instead of asking for fresh pages.
    bytes(30_000_000)


def announce(file: bytes) -> None:
    if board:
        board[: len(file) + 1] = file + b"\0"


def end_with(parent: int) -> None:
    """This process must not outlive its parent, however that ends."""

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
