"""The final sample: fresh draws, summed chunk by chunk so that its size does not matter."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from math import ceil
from typing import Protocol

import numpy as np

from bfit.arrays import Array, Integers
from bfit.sampling.groups import components
from bfit.sampling.importance import Draws, chunk_size, draw
from bfit.sampling.parallel import Workers
from bfit.sampling.proposal import Proposal
from bfit.sampling.results import Rows
from bfit.sampling.seeds import Seed
from bfit.sampling.settings import PmcSettings
from bfit.sampling.target import Target

OVERLAP = 0.02
"""Two groups are one mode if they exchange this share of the lighter one's mass."""
OUTLIERS = 8
ROWS_PER_EFFECTIVE = 1.45
"""Light draws are thinned out until this many rows hold one effective sample."""


@dataclass(frozen=True)
class Sums:
    """Sums over draws, of weights w in units of exp(log_unit)."""

    count: int
    rows: int
    """How many of the draws are kept."""
    log_unit: float
    exchange: Array
    """Σw by the rival (row) and the group (column) of the draws."""
    moments: Array
    """Σwθ of each group."""
    squares: Array
    """Σw² of each group."""
    drawn: Array
    """Σw, Σw² and Σ w ln w before the thinning, with the logarithm in absolute units."""
    heaviest: Draws

    @classmethod
    def of(cls, draws: Draws, groups: int, drawn: Array) -> "Sums":
        """`drawn` are the log weights before the thinning."""
        log_unit = float(max(drawn.max(), draws.log_weights.max(initial=-1e300)))
        weights, plain = np.exp(draws.log_weights - log_unit), np.exp(drawn - log_unit)
        exchange = np.bincount(draws.rival.astype(int) * groups + draws.group, weights, groups**2)
        return cls(
            len(drawn),
            len(weights),
            log_unit,
            exchange.reshape(groups, -1),
            np.where(draws.group == np.arange(groups)[:, None], weights, 0) @ draws.points,
            np.bincount(draws.group, weights**2, groups),
            np.array([plain.sum(), plain @ plain, plain @ np.maximum(drawn, -1e300)]),
            draws.heaviest(OUTLIERS),
        )

    def __add__(self, other: "Sums") -> "Sums":
        log_unit = max(self.log_unit, other.log_unit)
        a, b = np.exp(self.log_unit - log_unit), np.exp(other.log_unit - log_unit)
        return Sums(
            self.count + other.count,
            self.rows + other.rows,
            log_unit,
            a * self.exchange + b * other.exchange,
            a * self.moments + b * other.moments,
            a**2 * self.squares + b**2 * other.squares,
            np.array([a, a**2, a]) * self.drawn + np.array([b, b**2, b]) * other.drawn,
            Draws.join([self.heaviest, other.heaviest]).heaviest(OUTLIERS),
        )

    @property
    def log_evidence(self) -> float:
        return float(self.log_unit + np.log(self.exchange.sum() / self.count))

    @property
    def ess(self) -> float:
        return float(self.exchange.sum() ** 2 / self.squares.sum()) if self.squares.any() else 0.0

    @property
    def ess_fraction(self) -> float:
        return float(self.drawn[0] ** 2 / self.drawn[1] / self.count)

    @property
    def log_evidence_error(self) -> float:
        return float(np.sqrt(max(1 / self.ess - 1 / self.count, 0)))

    @property
    def perplexity(self) -> float:
        return float(np.exp(self.log_unit - self.drawn[2] / self.drawn[0]) * self.drawn[0] / self.count)

    @property
    def dominated(self) -> bool:
        """Whether the few heaviest draws halve the effective sample size."""
        return bool(np.exp(2 * (self.heaviest.log_weights - self.log_unit)).sum() > self.squares.sum() / 2)

    def modes(self) -> tuple[Integers, Array, Array, Array]:
        """Each group's mode, and of the modes with any weight, heaviest first: masses, means, errors of log Z.

        Chains that had not mixed may still have sampled one and the same mode.
        """
        masses = self.exchange.sum(axis=0)
        labels = components(self.exchange + self.exchange.T > OVERLAP * np.minimum.outer(masses, masses))
        rank = np.argsort(np.argsort(-np.bincount(labels, masses), kind="stable"))[labels]
        members = (rank == np.arange(rank.max() + 1)[:, None]).astype(float)
        members = members[members @ masses > 1e-100 * masses.sum()]
        sums = members @ masses
        errors = np.sqrt(np.maximum(members @ self.squares / sums / sums - 1 / self.count, 0))
        return rank, sums / masses.sum(), members @ self.moments / sums[:, None], errors


class Sink(Protocol):
    """Where the rows go. Until `close`, their `mode` is their group."""

    def open(self, attempt: int) -> Sums | None:
        """Drop the rows of other attempts. If this one was interrupted, the sums of the rows that are left."""

    def add(self, rows: Rows, total: Sums) -> None: ...

    def close(self, mode_of_group: Integers, log_factor: float) -> None:
        """Name each row's mode, and multiply its weight by the factor."""

    def log_weights(self, limit: int) -> Array: ...


class Memory:
    """A sink that keeps the rows."""

    def __init__(self) -> None:
        self.parts: list[Rows] = []

    def open(self, attempt: int) -> None:
        self.parts = []

    def add(self, rows: Rows, total: Sums) -> None:
        self.parts.append(rows)

    def close(self, mode_of_group: Integers, log_factor: float) -> None:
        rows = Rows(*(np.concatenate([getattr(part, f.name) for part in self.parts]) for f in fields(Rows)))
        self.parts = [replace(rows, log_weights=rows.log_weights + log_factor, mode=mode_of_group[rows.mode])]

    def log_weights(self, limit: int) -> Array:
        return self.parts[0].log_weights[:limit]


def _floors(draws: Draws, before: Sums | None, shares: Array) -> Array:
    """For each draw, the log weight below which it is thinned out. A light mode with extra draws keeps them."""
    unit = before.log_unit if before else max(draws.log_weights.max(), -1e300)
    weights = np.exp(np.minimum(draws.log_weights - unit, 100))
    # The heavy draws, which set the effective size, are too rare to be judged from one chunk.
    count, masses = len(weights), np.bincount(draws.group, weights, len(shares))
    square = weights @ weights
    if before:
        count, masses, square = (
            count + before.count,
            masses + before.exchange.sum(axis=0),
            square + before.drawn[1],
        )
    mean, square = masses.sum() / count, square / count
    if square <= ROWS_PER_EFFECTIVE * mean**2:
        return np.full(len(weights), -np.inf)
    relative = np.minimum(masses / masses.sum() / np.maximum(shares, 1e-300), 1)[draws.group] + 1e-300
    for floor in square / mean * np.geomspace(0.02, 1.5, 24):
        lifted = np.maximum(weights, floor * relative)
        if (weights / lifted).mean() * (
            square + (weights * (lifted - weights)).mean()
        ) <= ROWS_PER_EFFECTIVE * mean**2:
            break
    return unit + np.log(floor * relative)


def _kept(draws: Draws, floors: Array, rng: np.random.Generator) -> Draws:
    """In random order. One below its floor survives with the probability weight/floor, and then has that weight.

    This is rejection control (Liu, Chen, Wong, JASA 93 (1998) 1022), which leaves every weighted sum unbiased.
    """
    order = rng.permutation(len(floors))
    survives = (draws.log_weights + rng.standard_exponential(len(floors)) > floors) | (floors == -np.inf)
    return replace(draws, log_weights=np.maximum(draws.log_weights, floors)).take(order[survives[order]])


def _chunk(target: Target, proposal: Proposal, n: int, seed: Seed) -> Draws:
    """In the user's parameters. A draw outside the prior is on its edge, with no weight."""
    return draw(target, proposal, n, seed, parameters=True)


def final_sample(
    target: Target,
    proposal: Proposal,
    thinned: bool,
    settings: PmcSettings,
    total: Sums | None,
    seed: Seed,
    workers: Workers,
) -> Iterator[tuple[Rows, Sums]]:
    """The chunks that follow those in `total`, each with the sums so far, until the sample is large enough.

    Where it ends depends on the chunks alone, not on how many the workers draw at a time.
    """
    limit, goal = settings.most_draws, np.inf if settings.final_samples else settings.ess
    size = chunk_size(settings.final_samples or settings.ess // 2, target.dimension, settings)
    while (done := total.count if total else 0) < limit and (ess := total.ess if total else 0) < goal:
        missing = min(limit - done, (goal - ess) * (done / ess if ess else 1))
        starts = range(done, done + size * min(ceil(missing / size), 8 * workers.jobs), size)
        tasks = [(target, proposal, min(size, limit - start), seed.child(start)) for start in starts]
        for start, draws in zip(starts, workers.stream(_chunk, tasks, threads=True), strict=True):
            floors = _floors(draws, total, proposal.shares) if thinned else np.full(len(draws.group), -np.inf)
            kept = _kept(draws, floors, seed.child(start, "rows").generator())
            log_prior = target.log_prior(kept.points)
            sums = Sums.of(
                replace(kept, points=target.turned(kept.points, -1)), len(proposal.groups), draws.log_weights
            )
            total = total + sums if total else sums
            yield Rows(kept.points, kept.log_weights, kept.log_likelihood, log_prior, kept.group), total
            if total.ess >= goal:
                return
