"""Time bfit's Python calls, in whichever release runs this: breadth_calls.py CONFIG [NAME…]. Prints JSON."""

import json
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from typing import Any

import bfit


def seconds(call: Callable[[], Any], total: float = 0.5) -> float:
    """The median CPU time of a call, after the first."""
    call()
    once = max(timeit.timeit(call, timer=time.process_time, number=1), 1e-5)
    number = max(1, int(total / 9 / once))
    times = sorted(timeit.repeat(call, timer=time.process_time, number=number, repeat=9 if once < 1 else 1))
    return times[len(times) // 2] / number


def calls(config: str) -> dict[str, Callable[[], Any]]:
    analysis = bfit.load(config)
    points, names = analysis.sample_prior(100_000, 0), list(dict.fromkeys(map(str, analysis.measured)))
    full = dict(zip(analysis.names, points[0].tolist(), strict=True))
    return {
        "`bfit.load`, again": lambda: bfit.load(config),
        "`.log_likelihood`, one point": lambda: analysis.log_likelihood(points[0]),
        "`.log_likelihood`, a dict of one": lambda: analysis.log_likelihood({"dC9": -1}),
        "`.log_likelihood`, a full dict": lambda: analysis.log_likelihood(full),
        "`.log_likelihood`, 10⁴ points": lambda: analysis.log_likelihood(points[:10_000]),
        "`.log_likelihood`, 10⁵ points": lambda: analysis.log_likelihood(points),
        "`.predict`, one observable": lambda: analysis.predict(points[0], names[:1]),
        "`.predict`, 197 observables": lambda: analysis.predict(points[0], names),
        "`.predict`, 197 at 10⁴ points": lambda: analysis.predict(points[:10_000], names),
        "`.log_prior`, one point": lambda: analysis.log_prior(points[0]),
        "`.log_prior`, 10⁴ points": lambda: analysis.log_prior(points[:10_000]),
        "`.sample_prior`, 10⁴ points": lambda: analysis.sample_prior(10_000, 0),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps({name: seconds(call) for name, call in calls(sys.argv[1]).items()}))
