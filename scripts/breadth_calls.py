"""Time bfit's Python calls, in whichever release runs this: breadth_calls.py CONFIG. Prints JSON."""

import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

import bfit
from timing import seconds


def calls(config: str) -> dict[str, Callable[[], Any]]:
    analysis = bfit.load(config)
    points, names = analysis.sample_prior(100_000, 0), list(dict.fromkeys(map(str, analysis.measured)))
    full = dict(zip(analysis.names, points[0].tolist(), strict=True))
    return {
        "`bfit.load`, again": lambda: bfit.load(config),
        "`bfit.fit`": lambda: bfit.fit(config, jobs=1),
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
