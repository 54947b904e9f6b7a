"""Settings for the processes that bfit owns: the command and its workers."""

import gc


def tune() -> None:
    # Imports and figures make many small objects, and the default would search them for cycles all the time.
    gc.set_threshold(50_000)
    # Once it has freed a block this large, glibc reuses smaller ones instead of asking for fresh pages.
    bytes(30_000_000)
