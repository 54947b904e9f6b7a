"""The budget of likelihood evaluations: the least that a fit needs, and the counter that enforces it."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from math import ceil, floor, log, log10
from typing import TypeVar

import numpy as np

from bfit.arrays import Array, slices
from bfit.errors import InputError
from bfit.runtime.workers import Workers
from bfit.sampling.diagnostics import SURE
from bfit.sampling.settings import Settings
from bfit.sampling.target import Objective, Target

MISSABLE = 0.02
"""The largest basin that a search under a budget may miss."""
STARTS = ceil(log(1 - SURE) / log(1 - MISSABLE))
SEARCH_FRACTION = 0.7
"""The largest fraction of a budget that the search for modes may take."""
RESERVED = 48
"""The evaluations set aside for the checks of a user's function, which each command makes."""
LONG = 600.0
"""A run of more seconds than this is worth a warning."""


def rounded_up(calls: float) -> int:
    """Return a number of calls, rounded up to two significant digits."""
    unit = 10 ** max(floor(log10(calls)) - 1, 0)
    return ceil(calls / unit) * unit


def least_budget(target: Target, single_mode: bool) -> int:
    """Return the fewest evaluations with which this target may be fitted, with or without `single_mode`.

    A BFGS run from the prior takes up to about 28 gradients along a curved ridge, and fewer in few dimensions.
    """
    d = target.dimension
    one_mode, free = 600 * (d + 2) + 10 * d**2, d - target.holds_nuisances * int(target.nuisance.sum())
    starts = STARTS * (free + 2) * min(6 + 3.6 * free, 28) / SEARCH_FRACTION
    return rounded_up(one_mode if single_mode else max(starts + (free < d) * one_mode, 2 * one_mode))


def refuse_small_budget(settings: Settings, target: Target) -> None:
    """Raise an InputError, which names the least budget, if that in `settings` is too small for the target."""
    budget, single_mode, d = settings.budget, settings.prerun.single_mode, target.dimension
    if budget is None or budget >= (least := least_budget(target, single_mode)):
        return
    if single_mode:
        raise InputError(f"a fit of {d} parameters needs a budget of at least {least:,} evaluations")
    raise InputError(
        f"a fit of {d} parameters needs a budget of at least {least:,} evaluations, to find every mode that "
        f"attracts {100 * MISSABLE:g} % of the starts. If you know that there is only one mode, set "
        f"`prerun: {{single_mode: true}}`, which needs {least_budget(target, True):,}"
    )


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600)):
        if seconds > 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds / 60:.0f} minutes"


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
        f"roughly {_duration(total)} on {jobs} core(s). The key `budget` limits the evaluations: "
        f"`budget: {budget}` would take {_duration(max(seconds * budget / jobs, 120))}"
    )


T = TypeVar("T")

Requests = Generator[Array, Array, T]
"""A generator that yields points (n, d), is sent ln P (n,) at them, and at last returns a T."""

MIN_CHUNK = 8
CHUNKS = 64
NOT_WORTH_SENDING = 0.02
"""Seconds. A batch that is expected to take less is evaluated by this process."""
WAVE_SECONDS = 10.0
"""A batch that takes longer goes out in waves, with a checkpoint after each."""


class BudgetSpentError(Exception):
    """The next batch of points does not fit into the budget."""


@dataclass(frozen=True)
class EvaluationCache:
    """The evaluations so far, as rows (n, 2): the sum of the point's coordinates, which identifies it, and ln P."""

    rows: Array


def _evaluate(target: Objective, chunks: list[Array]) -> tuple[Array, float]:
    start = time.perf_counter()
    return np.concatenate([target.log_density(chunk) for chunk in chunks]), time.perf_counter() - start


class Budget:
    """A counter that evaluates ln P at no more than `limit` points, and hands its cache to `keep` as it grows.

    The work that asks for points depends only on the seed and on their values. So a killed run resumes by doing
    that work again, while the `saved` evaluation cache answers in the likelihood's place.
    """

    def __init__(
        self,
        limit: int,
        workers: Workers,
        saved: EvaluationCache | None = None,
        keep: Callable[[EvaluationCache], object] = id,
    ) -> None:
        self.limit, self.spent = limit, 0
        self._workers, self._keep = workers, keep
        self._rows = saved.rows if saved else np.empty((0, 2))
        self._known = len(self._rows)
        self._seconds_per_call = np.inf

    @property
    def left(self) -> int:
        """The number of evaluations that may still be made."""
        return self.limit - self.spent

    @property
    def cache(self) -> EvaluationCache:
        """The evaluations so far, for a checkpoint."""
        return EvaluationCache(self._rows[: self._known])

    def log_density(self, target: Objective, points: Array) -> Array:
        """Return the target's ln P (n,) at the points (n, d), or raise BudgetSpentError if they are too many."""
        if len(points) > self.left:
            raise BudgetSpentError
        first, marks = self.spent, points.sum(axis=1)
        self.spent += len(points)
        overlap = min(self._known - first, len(points))
        if not np.array_equal(self._rows[first : first + overlap, 0], marks[:overlap]):
            self._known = first
        if self.spent > len(self._rows):
            self._rows = np.resize(self._rows, (2 * self.spent, 2))
        self._rows[first : self.spent, 0] = marks
        # The cuts do not depend on the workers, as a likelihood may round differently in another batch.
        size = max(MIN_CHUNK, -(-len(points) // CHUNKS))
        while self._known < self.spent:
            rest = points[self._known - first :]
            values = self._wave(target, [rest[rows] for rows in slices(len(rest), size)])
            self._rows[self._known : self._known + len(values), 1] = values
            self._known += len(values)
            self._keep(self.cache)
        return self._rows[first : self.spent, 1].copy()

    def _wave(self, target: Objective, chunks: list[Array]) -> Array:
        """Return ln P in as many of the first chunks as take about WAVE_SECONDS."""
        jobs, seconds = self._workers.jobs, self._seconds_per_call * len(chunks[0])
        if seconds * len(chunks) < NOT_WORTH_SENDING and not self._workers.scheduler:
            results = [_evaluate(target, chunks)]
        else:
            chunks = chunks[: jobs * max(1, int(WAVE_SECONDS / seconds))]
            tasks = slices(len(chunks), -(-len(chunks) // (2 * jobs)))
            results = self._workers.map(_evaluate, [(target, chunks[task]) for task in tasks])
        parts, times = zip(*results, strict=True)
        values = np.concatenate(parts)
        self._seconds_per_call = sum(times) / len(values) + 1e-9
        return values

    def run_batched(self, target: Objective, works: Sequence[Requests[T]]) -> list[T]:
        """Run the generators `works` side by side, so that their points make large batches, and return their
        results.
        """
        results: dict[int, T] = {}
        answers: dict[int, Array | None] = dict.fromkeys(range(len(works)))
        while answers:
            asked = {}
            for index, values in answers.items():
                try:
                    asked[index] = next(works[index]) if values is None else works[index].send(values)
                except StopIteration as stop:
                    results[index] = stop.value
            if not asked:
                break
            values = self.log_density(target, np.concatenate(list(asked.values())))
            edges = np.cumsum([0, *map(len, asked.values())])
            answers = {index: values[edges[k] : edges[k + 1]] for k, index in enumerate(asked)}
        return [results[index] for index in range(len(works))]
