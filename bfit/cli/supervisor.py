"""The command runs in a child process, so that a crash of compiled code still ends in a message and a status."""

import io
import mmap
import os
import signal
import sys
import time
from contextlib import suppress
from types import FrameType
from typing import Any, NoReturn

from bfit.runtime import process

STOPS = (signal.SIGINT, signal.SIGTERM)
BOARD_SIZE = 8192
FINISHED = BOARD_SIZE - 1
"""The byte of the board that the child sets when it has said all there is to say."""


def _as_text(stream: io.FileIO, like: Any) -> io.TextIOWrapper:
    """Return a line-buffered text stream over this one, with the encoding of the stream `like`."""
    encoding = like.encoding if like else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(stream), encoding, "backslashreplace", line_buffering=True)


def reserve_stdout() -> process.DeferringFile:
    """Let only `sys.stdout` reach stdout, and return its stream. What else is printed there goes to stderr.

    The reader of either may go away, or its disk may fill, without stopping the work.
    """
    # A standard stream that the caller closed must not be taken by the next file that is opened.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    results, messages = process.DeferringFile(os.dup(1), "w"), process.DeferringFile(2, "w", closefd=False)
    os.dup2(2, 1)
    sys.stdout, sys.stderr = _as_text(results, sys.stdout), _as_text(messages, sys.stderr)
    return results


def supervise() -> None:
    """Fork, and return in the child alone, which must call `finish`. The parent reports how the child ended."""
    board, parent = mmap.mmap(-1, BOARD_SIZE), os.getpid()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    if child := os.fork():
        _wait(child, board)
    process.board = board
    process.end_with(parent)
    _stop_once()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def finish() -> None:
    """Tell the supervisor that the command has said all, and ignore interrupts from here on."""
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)
    if process.board:
        process.board[FINISHED] = 1


def _stop_once() -> None:
    """SIGTERM, with which a batch system ends a job, is like Ctrl-C. Both may come twice: directly, and passed on."""
    last = -float("inf")

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal last
        if time.monotonic() > last + 1:
            last = time.monotonic()
            raise KeyboardInterrupt

    def reset() -> None:
        # A pool that the user's code forks ends its workers with SIGTERM, and expects them to go in silence.
        for number in STOPS:
            if signal.getsignal(number) is stop:
                signal.signal(number, signal.SIG_DFL)

    for number in STOPS:
        signal.signal(number, stop)
    os.register_at_fork(after_in_child=reset)


def _wait(child: int, board: mmap.mmap) -> NoReturn:
    def pass_on(number: int, frame: FrameType | None) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)

    for number in STOPS:
        signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if board[FINISHED]:
        os._exit(status if status >= 0 else 128 - status)
    file = os.fsdecode(board[:FINISHED].partition(b"\0")[0])
    if status == -signal.SIGKILL:
        cause = "the process was killed, perhaps for lack of memory. Run the same command to resume"
    else:
        how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        cause = f"the code in {file} {how}" if file else f"a library {how}, perhaps for lack of memory"
    with suppress(OSError):
        os.write(2, os.fsencode(f"bfit: error: {cause}\n"))
    os._exit(2)
