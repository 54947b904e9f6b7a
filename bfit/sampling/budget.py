"""The budget of likelihood evaluations: the least that a fit needs, and the counter that enforces it."""

import time
from dataclasses import dataclass, replace
from math import ceil, floor, log, log10

import numpy as np

from bfit.arrays import Array, slices
from bfit.errors import InputError, QualityError
from bfit.sampling.context import Context
from bfit.sampling.diagnostics import SURE
from bfit.sampling.modes.multistart import PILOTS
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target

MISSABLE = 0.02
"""The largest basin that a search under a budget may miss."""
STARTS = ceil(log(1 - SURE) / log(1 - MISSABLE))
SEARCH_FRACTION = 0.7
"""The largest fraction of a budget that the search for modes may take."""
RESERVED = 48
"""The evaluations set aside for the checks of a user's function, which each command makes."""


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


MAX_VISITED = 50_000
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
    """The evaluations so far, as rows (n, 2): the sum of the point's coordinates, which identifies it, and ln L."""

    rows: Array


def _evaluate(target: Target, chunks: list[Array]) -> tuple[Array, float]:
    start = time.perf_counter()
    return np.concatenate([target.log_likelihood(chunk) for chunk in chunks]), time.perf_counter() - start


class Budget:
    """A counter beneath a target's likelihood, which evaluates it at no more than `limit` points.

    The work that asks for points depends only on the seed and on their values. So a killed run resumes by doing
    that work again, while the evaluation cache in its checkpoint answers in the likelihood's place.
    """

    def __init__(self, target: Target, limit: int, context: Context) -> None:
        self.limit, self.spent = limit, 0
        self.metered = replace(target, log_likelihood=self, least_squares=None)
        """The target, with every call of its likelihood going through this counter."""
        self._target, self._workers, self._keep = target, context.workers, context.checkpoint.offer
        saved = context.checkpoint.load(EvaluationCache)
        self._rows = saved.rows if saved else np.empty((0, 2))
        self._known = len(self._rows)
        self._seconds_per_call = np.inf
        self.visited: list[tuple[Array, Array]] = []
        """The first `MAX_VISITED` points, in batches, with ln L there."""

    @property
    def left(self) -> int:
        """The number of evaluations that may still be made."""
        return self.limit - self.spent

    @property
    def cache(self) -> EvaluationCache:
        """The evaluations so far, for a checkpoint."""
        return EvaluationCache(self._rows[: self._known])

    def __call__(self, points: Array) -> Array:
        """Return ln L (n,) at the points (n, d), or raise BudgetSpentError if they are too many."""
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
            values = self._wave([rest[rows] for rows in slices(len(rest), size)])
            self._rows[self._known : self._known + len(values), 1] = values
            self._known += len(values)
            self._keep(self.cache)
        values = self._rows[first : self.spent, 1]
        if first < MAX_VISITED:
            self.visited.append((points.copy(), values.copy()))
        return values.copy()

    def _wave(self, chunks: list[Array]) -> Array:
        """Return ln L in as many of the first chunks as take about WAVE_SECONDS."""
        jobs, seconds = self._workers.jobs, self._seconds_per_call * len(chunks[0])
        if seconds * len(chunks) < NOT_WORTH_SENDING and not self._workers.scheduler:
            results = [_evaluate(self._target, chunks)]
        else:
            chunks = chunks[: jobs * max(1, int(WAVE_SECONDS / seconds))]
            tasks = slices(len(chunks), -(-len(chunks) // (2 * jobs)))
            results = self._workers.map(_evaluate, [(self._target, chunks[task]) for task in tasks])
        parts, times = zip(*results, strict=True)
        values = np.concatenate(parts)
        self._seconds_per_call = sum(times) / len(values) + 1e-9
        return values


WAVE = 32
SINGLE_MODE_STARTS = 32


@dataclass
class SearchBudget:
    """Sizes the waves of a search: it makes the `needed` starts, and up to `wanted` until `spare` calls are spent."""

    calls: Budget
    key: str
    """The setting that limits it."""
    needed: int
    wanted: int
    spare: int
    last: tuple[int, int] = (0, 0)
    """The starts made and the calls spent before the last wave."""
    forecast: float = 0
    """The calls that the needed starts are expected to take."""

    @classmethod
    def of(cls, target: Target, settings: Settings, context: Context) -> "SearchBudget | None":
        """Return the budget of the search for modes, or None if the settings have no limit."""
        refuse_small_budget(settings, target)
        total, own = settings.budget, settings.prerun
        wanted = SINGLE_MODE_STARTS if own.single_mode else max(STARTS, own.scouts)
        if total:
            limit = min(int(SEARCH_FRACTION * total), own.max_evaluations or total)
            key = "prerun.max_evaluations" if limit == own.max_evaluations else "the budget"
            spare = min(total // (10 if own.single_mode else 4), limit // 2)
            return cls(Budget(target, limit, context), key, 1 if own.single_mode else STARTS, wanted, spare)
        if limit := own.max_evaluations or 0:
            return cls(Budget(target, limit, context), "prerun.max_evaluations", 1, wanted, limit // 4)
        return None

    def next_wave(self, started: int, reached: float) -> int:
        """Return the size of the next wave, or 0, after so many starts, of which these `reached` a maximum."""
        spent, missing = self.calls.spent, ceil(self.needed - reached)
        cost, self.last = (spent - self.last[1]) / max(started - self.last[0], 1), (started, spent)
        self.forecast = spent + cost * max(missing, 0)
        # Small waves at first, so that the later ones find their maxima known.
        count = min(WAVE, max(started, PILOTS))
        if missing <= 0:
            return max(min(count, self.wanted - started, int((self.spare - spent) / cost)), 0)
        # The first starts cost most, so they are a poor forecast.
        if self.forecast > (1.25 if started > WAVE else 10) * self.calls.limit:
            raise BudgetSpentError
        return min(count, max(missing, PILOTS))

    def too_small(self, reached: float) -> QualityError:
        """Return the error of a search that ran out of calls after so many starts had `reached` a maximum."""
        aim = f", but it takes {STARTS} to find every mode that attracts {100 * MISSABLE:g} % of them"
        calls = max(self.forecast, (1.2 if reached else 3) * self.calls.limit)
        enough = rounded_up(1.3 * calls / SEARCH_FRACTION)
        return QualityError(
            f"the search for modes is costly here: {self.calls.spent:,} evaluations made {reached:.0f} starts"
            f"{aim * (self.needed > 1)}. Raise {self.key} to about {enough:,}"
        )
