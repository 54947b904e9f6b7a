"""The likelihood of b2s-2026 in six coefficients, beside jelli's of the same size. CPU time on one core."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import bfit
from bfit.inference.analysis import Analysis
from printing import markdown
from timing import seconds

CONFIG = {"extends": "current/primed", "measurements": [{"set": "b2s-2026"}]}
ROUNDS = 5
CHUNK = 6000
"""About the draws that the final sample asks for at a time."""


def ours(analysis: Analysis) -> list[float]:
    """The seconds for a point of the final sample's batches, of a user's batches, and alone."""
    points = analysis.sample_prior(CHUNK, 0)
    batches = analysis.target.quick_likelihood, analysis.log_likelihood
    return [*(seconds(partial(f, points)) / CHUNK for f in batches), seconds(partial(batches[1], points[0]))]


def theirs(analysis: Analysis) -> list[float]:
    sizes = len(analysis.measured), len(analysis.of_interest)
    python, script = (
        os.environ.get("JELLI_PYTHON", sys.executable),
        Path(__file__).with_name("jelli_likelihood.py"),
    )
    done = subprocess.run([python, script, *map(str, sizes)], stdout=subprocess.PIPE, text=True, check=True)
    times = json.loads(done.stdout.splitlines()[-1])
    return [times["batch"], times["batch"], times["one"]]


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):
        # On more cores, JAX's waiting threads would count against it.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    fixed, sampled = bfit.load(CONFIG | {"theory_errors": "fixed"}), bfit.load(CONFIG)
    times = np.min([[theirs(fixed), ours(fixed), ours(sampled)] for _ in range(ROUNDS)], axis=0)
    labels = [
        "bfit, fixed errors",
        f"bfit, {len(sampled.names) - len(sampled.of_interest)} nuisances sampled",
    ]
    rows = [["jelli, fixed errors", *(f"{1e6 * t:.3g}" for t in times[0])]] + [
        [label, *(f"{1e6 * t:.3g} ({peer / t:.1f} ×)" for t, peer in zip(own, times[0], strict=True))]
        for label, own in zip(labels, times[1:], strict=True)
    ]
    print(markdown([f"{len(fixed.measured)} observables, µs", "Final sample", "Batch", "One point"], rows))
