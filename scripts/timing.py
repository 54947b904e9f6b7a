"""The CPU time of a call. Peers and earlier releases import this, so it needs the standard library alone."""

import time
import timeit
from collections.abc import Callable
from typing import Any

LONG = 3.0


def seconds(call: Callable[[], Any], total: float = 0.5) -> float:
    """The least CPU time of a call, after the first unless that is `LONG`. A busy machine only adds to it."""
    first = timeit.timeit(call, timer=time.process_time, number=1)
    if first > LONG:
        return first
    once = max(timeit.timeit(call, timer=time.process_time, number=1), 1e-5)
    number, repeat = max(1, int(total / 9 / once)), 9 if once < 0.1 else 3
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=repeat)) / number
