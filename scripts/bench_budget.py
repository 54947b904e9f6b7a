"""Many seeds of fits under a budget, on densities of known evidence: bench_budget.py [NAME ...]."""

import sys
import time
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

import bfit
from bfit.errors import QualityError
from bfit.inference.fit import fit_settings
from bfit.sampling.steps import fit
from printing import markdown

# The name in configs/budget/, a budget other than its own, and the number of seeds.
CASES = [
    ("banana", 12_500, 40),
    ("banana", 20_000, 40),
    ("banana", None, 20),
    ("narrow-mode", None, 20),
    ("gaussian", None, 20),
    *((name, None, 4) for name in ("wave", "funnel", "heavy-tails", "rotated-bananas", "ring", "four-modes")),
]


@dataclass(frozen=True)
class Run:
    offset: float
    """Of log Z from the truth."""
    error: float
    calls: int
    ess: float
    seconds: float


def measure(name: str, budget: int | None, seed: int) -> Run | None:
    """None if the fit fails its checks."""
    analysis, start = bfit.load(f"budget/{name}"), time.process_time()
    settings = fit_settings(analysis)
    try:
        result = fit(analysis.target, replace(settings, budget=budget or settings.budget), seed).result
    except QualityError:
        return None
    offset = result.log_evidence + np.log(np.diff(analysis.prior.bounds)).sum()
    run = Run(offset, result.log_evidence_error, result.evaluations, result.ess, time.process_time() - start)
    return None if result.problems else run


def row(name: str, budget: int | None, seeds: int) -> list[object]:
    runs = [run for run in Parallel(-1)(delayed(measure)(name, budget, seed) for seed in range(seeds)) if run]
    offsets, pulls = np.array([[run.offset for run in runs], [run.offset / run.error for run in runs]])
    right = int(((np.abs(pulls) < 4) & (np.abs(offsets) < 0.05)).sum())
    return [
        f"`budget/{name}`",
        f"{budget or fit_settings(bfit.load(f'budget/{name}')).budget:,}",
        right,
        seeds - len(runs),
        len(runs) - right,
        f"{np.median([run.error for run in runs]):.3f}",
        f"{pulls.mean():+.1f} ± {pulls.std():.1f}",
        f"{np.median([run.calls / run.ess for run in runs]):.1f}",
        f"{np.median([run.seconds for run in runs]):.1f}",
    ]


def main(*names: str) -> None:
    header = [
        "Config",
        "Budget",
        "Right",
        "Failed",
        "Wrong",
        "Error of log Z",
        "Pulls",
        "Calls per ESS",
        "CPU s",
    ]
    print(markdown(header, []))
    for case in CASES:
        if case[0] in names or not names:
            print(markdown(header, [row(*case)]).splitlines()[-1], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
