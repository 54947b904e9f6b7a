"""Settings for the processes that bfit owns: the command and its workers."""

import gc
import mmap


def tune() -> None:
    # Imports and figures make many small objects, and the default would search them for cycles all the time.
    gc.set_threshold(50_000)
    # Once it has freed a block this large, glibc reuses smaller ones instead of asking for fresh pages.
    bytes(30_000_000)


_board: mmap.mmap | None = None
"""Shared with the supervisor: the user's file whose code is running, after its length."""


def announce(file: bytes) -> None:
    if _board:
        _board[: 2 + len(file)] = len(file).to_bytes(2) + file
