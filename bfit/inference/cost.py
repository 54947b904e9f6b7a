"""A forecast of how long a fit will take, from a few timed calls of its likelihood."""

import time

import numpy as np

from bfit.errors import duration
from bfit.sampling.budget import least_budget
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target

LONG = 600.0
"""A run of more seconds than this is worth a warning."""


def _seconds_per_call(target: Target) -> float:
    """Time ever larger batches, since a function may have a cost for each batch, and one for its first."""
    rng = np.random.default_rng(0)
    for size in (1, 4, 16, 64, 256):
        points, start = target.draw_from_prior(size, rng), time.perf_counter()
        target.log_density(points)
        seconds = time.perf_counter() - start
        if size > 1 and seconds < 1e-3:
            return 0.0
        if seconds > (1 if size > 1 else 30):
            break
    return seconds / size


def usual_calls(settings: Settings, d: int) -> float:
    """Return roughly how many evaluations a fit of d parameters takes without a budget."""
    search = 0 if settings.prerun.single_mode else 600 * settings.prerun.scouts
    return search + 50_000 + 20 * d**2 + (settings.pmc.final_samples or 2 * settings.pmc.ess)


def slow_warning(target: Target, settings: Settings, jobs: int) -> str | None:
    """Time the likelihood, and return a warning if a fit without a budget would take long on `jobs` cores; else
    None.
    """
    if settings.budget:
        return None
    d, seconds = target.dimension, _seconds_per_call(target)
    if (total := seconds * usual_calls(settings, d) / jobs) < LONG:
        return None
    budget = 2 * least_budget(target, settings.prerun.single_mode)
    return (
        f"the likelihood takes {1000 * seconds:,.{0 if seconds > 0.01 else 1}f} ms a point, so this fit will take "
        f"roughly {duration(total)} on {jobs} core(s). The key `budget` limits the evaluations: "
        f"`budget: {budget}` would take {duration(max(seconds * budget / jobs, 120))}"
    )
