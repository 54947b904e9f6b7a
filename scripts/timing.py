"""The CPU time of a call. Peers and earlier releases import this, so it needs the standard library alone."""

import time
import timeit
from collections.abc import Callable
from typing import Any


def seconds(call: Callable[[], Any], total: float = 0.5) -> float:
    """The median CPU time of a call, after the first."""
    call()
    once = max(timeit.timeit(call, timer=time.process_time, number=1), 1e-5)
    number = max(1, int(total / 9 / once))
    times = sorted(timeit.repeat(call, timer=time.process_time, number=number, repeat=9 if once < 1 else 1))
    return times[len(times) // 2] / number
