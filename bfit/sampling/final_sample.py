"""The third step of a fit: adapt the proposal, draw the weighted sample chunk by chunk, and check it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Protocol, TypeVar

import numpy as np

from bfit.arrays import Array, Integers
from bfit.errors import QualityError, point_text
from bfit.sampling.context import Context, Seed
from bfit.sampling.diagnostics import check_sample, largest_chain_weight
from bfit.sampling.groups import Group
from bfit.sampling.proposal.density import Draws, Proposal, chunk_size, draw
from bfit.sampling.results import AdaptationStep, ImportanceResult, Mode, WeightedSample
from bfit.sampling.settings import Settings
from bfit.sampling.target import Target
from bfit.stats.weights import pareto_k

T = TypeVar("T")

OVERLAP = 0.02
"""Two groups are one mode if they exchange this share of the lighter one's mass."""
OUTLIERS = 8
COMPARED, TOLERATED = 1000, 1e-3
"""Single precision serves if at so many draws it moves no ln L, and so no weight, by more than this."""
UNEVEN = 1 / 25
"""Below this efficiency a sample would hardly reach `pmc.ess` in its most draws, and its error is unreliable."""
MAX_PARETO_DRAWS = 1_000_000
ROWS_PER_EFFECTIVE = 1.45
"""Rejection control drops light draws until this many rows hold one effective sample."""


@dataclass(frozen=True)
class Sums:
    """Running sums over the final sample's draws, of weights w in units of exp(log_unit). Those of chunks add up."""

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
    """Σw, Σw² and Σ w ln w before rejection control, with the logarithm in absolute units."""
    heaviest: Draws

    @classmethod
    def of(cls, draws: Draws, groups: int, drawn: Array) -> "Sums":
        """Return the sums of the kept `draws` among so many `groups`. `drawn` has the log weights of all draws."""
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
        """The estimate of ln Z, which is the log of the mean weight."""
        return float(self.log_unit + np.log(self.exchange.sum() / self.count))

    @property
    def ess(self) -> float:
        """The effective sample size of the rows that are kept."""
        return float(self.exchange.sum() ** 2 / self.squares.sum()) if self.squares.any() else 0.0

    @property
    def ess_fraction(self) -> float:
        """The effective sample size per draw, before rejection control."""
        return float(self.drawn[0] ** 2 / self.drawn[1] / self.count)

    @property
    def log_evidence_error(self) -> float:
        """The Monte Carlo error of ln Z."""
        return float(np.sqrt(max(1 / self.ess - 1 / self.count, 0)))

    @property
    def perplexity(self) -> float:
        """The perplexity of the weights before rejection control, between zero and one."""
        return float(np.exp(self.log_unit - self.drawn[2] / self.drawn[0]) * self.drawn[0] / self.count)

    @property
    def dominated(self) -> bool:
        """Whether the few heaviest draws halve the effective sample size that it has before rejection control."""
        return bool(np.exp(2 * (self.heaviest.log_weights - self.log_unit)).sum() > self.drawn[1] / 2)

    @property
    def is_uneven(self) -> bool:
        """Whether the weights are too uneven to trust, in a sample that is large enough to tell."""
        return self.ess_fraction < UNEVEN and self.count * UNEVEN > OUTLIERS

    def modes(self, heaviest: float = 1.0) -> tuple[Integers, Array, Array, Array]:
        """Merge overlapping groups into modes. For that, none counts as more than the share `heaviest` of the mass.

        Returns each group's mode and, for the modes with any weight, heaviest first, their masses, their means
        (modes, d) and the errors of their ln Z.
        """
        masses, labels = self.exchange.sum(axis=0), np.arange(len(self.exchange))
        shared, merged = self.exchange + self.exchange.T, masses.copy()
        # The closest pair first, so that a light group between two modes joins only one of them.
        while True:
            np.fill_diagonal(shared, 0)
            overlap = shared / (np.minimum.outer(merged, merged).clip(None, heaviest * masses.sum()) + 1e-300)
            if overlap.max() <= OVERLAP:
                break
            a, b = divmod(int(overlap.argmax()), len(labels))
            for sums in (shared, shared.T, merged):
                sums[a], sums[b] = sums[a] + sums[b], 0
            labels[labels == b] = a
        labels = np.unique(labels, return_inverse=True)[1]
        rank = np.argsort(np.argsort(-np.bincount(labels, masses), kind="stable"))[labels]
        members = (rank == np.arange(rank.max() + 1)[:, None]).astype(float)
        members = members[members @ masses > 1e-100 * masses.sum()]
        sums = members @ masses
        errors = np.sqrt(np.maximum(members @ self.squares / sums / sums - 1 / self.count, 0))
        return rank, sums / masses.sum(), members @ self.moments / sums[:, None], errors

    def listed(
        self, target: Target, log_evidence: float, heaviest: float = 1.0
    ) -> tuple[Integers, list[Mode]]:
        """Return each group's mode, and the `modes` as they are reported for a sample with this ln Z."""
        mode_of_group, masses, means, errors = self.modes(heaviest)
        modes = zip(masses.tolist(), errors.tolist(), target.turned(means), strict=True)
        return mode_of_group, [Mode(m, log_evidence + float(np.log(m)), *rest) for m, *rest in modes]


class Sink(Protocol):
    """A destination for the rows of the final sample. Until `close`, a row's `mode` holds its group."""

    def open(self, attempt: int, kind: type[T] | None = None) -> tuple[Sums | None, T | None]:
        """Begin this attempt, and drop the rows of others.

        If it was interrupted, return the sums of its rows so far, and the state of this `kind` that came with them.
        """

    def add(self, rows: WeightedSample, total: Sums, state: object = None) -> None:
        """Append a chunk of rows. `total` has the sums of all rows so far, and `state` what it takes to go on."""

    def close(self, mode_of_group: Integers, log_factor: float) -> None:
        """Replace each row's group by its mode, and add `log_factor` to its log weight."""

    def log_weights(self, limit: int) -> Array:
        """Return the log weights of the first `limit` rows, after `close`."""


class MemorySink:
    """A sink that keeps the rows in memory. Nothing may view its `rows` before `close`."""

    rows: WeightedSample

    def open(self, attempt: int, kind: type[T] | None = None) -> tuple[None, None]:
        self._is_empty = True
        return None, None

    def add(self, rows: WeightedSample, total: Sums, state: object = None) -> None:
        if self._is_empty:
            self.rows, self._is_empty = WeightedSample(*(new.copy() for new in vars(rows).values())), False
            return
        # They grow in place, since joining the chunks would hold the sample twice.
        for column, new in zip(vars(self.rows).values(), vars(rows).values(), strict=True):
            start = len(column)
            column.resize((start + len(new), *new.shape[1:]), refcheck=False)
            column[start:] = new

    def close(self, mode_of_group: Integers, log_factor: float) -> None:
        rows = self.rows
        self.rows = replace(rows, log_weights=rows.log_weights + log_factor, mode=mode_of_group[rows.mode])

    def log_weights(self, limit: int) -> Array:
        return self.rows.log_weights[:limit]


def _floors(draws: Draws, before: Sums | None, mixture_weights: Array) -> Array:
    """Return each draw's log weight below which rejection control acts. A light mode keeps its extra draws."""
    unit = before.log_unit if before else max(draws.log_weights.max(), -1e300)
    weights = np.exp(np.minimum(draws.log_weights - unit, 100))
    # The heavy draws, which set the effective size, are too rare to be judged from one chunk.
    count, masses = len(weights), np.bincount(draws.group, weights, len(mixture_weights))
    square = weights @ weights
    if before:
        count += before.count
        masses = masses + before.exchange.sum(axis=0)
        square += before.drawn[1]
    mean, square = masses.sum() / count, square / count
    if square <= ROWS_PER_EFFECTIVE * mean**2:
        return np.full(len(weights), -np.inf)
    of_groups = np.minimum(masses / masses.sum() / np.maximum(mixture_weights, 1e-300), 1)
    relative = of_groups[draws.group] + 1e-300
    for floor in square / mean * np.geomspace(0.02, 1.5, 24):
        lifted = np.maximum(weights, floor * relative)
        new_square = square + (weights * (lifted - weights)).mean()
        if (weights / lifted).mean() * new_square <= ROWS_PER_EFFECTIVE * mean**2:
            break
    return unit + np.log(floor * relative)


def _apply_floors(draws: Draws, floors: Array, rng: np.random.Generator) -> Draws:
    """Rejection control (Liu, Chen, Wong, JASA 93 (1998) 1022), which leaves every weighted sum unbiased.

    A draw below its floor survives with the probability weight/floor, and then has the floor's weight. The
    survivors come back in random order.
    """
    order = rng.permutation(len(floors))
    survives = (draws.log_weights + rng.standard_exponential(len(floors)) > floors) | (floors == -np.inf)
    return replace(draws, log_weights=np.maximum(draws.log_weights, floors)).take(order[survives[order]])


def centre(target: Target, group: Group) -> Array:
    """Return the mean (d,) of a group's states, in the user's parameters."""
    return target.turned(target.turned(target.parameters(group.points), -1).mean(axis=0))


def place_of(target: Target, group: Group, settings: Settings) -> str:
    """Return in words where a group is, for a message."""
    shown = list(settings.names[:4]) or [f"x{j + 1}" for j in range(min(4, target.dimension))]
    return point_text(shown, centre(target, group)[:4].tolist(), ".3g")


def quickest(target: Target, proposal: Proposal, seed: Seed) -> Target:
    """Return the target in single precision, if that agrees with double precision at draws of the proposal."""
    if not (quick := target.quick_likelihood):
        return target
    draws = draw(target, proposal, COMPARED, seed.child("precision"), parameters=True)
    draws = draws.take(draws.log_weights > np.median(draws.log_weights) - 10)
    errors = np.abs(quick(draws.points) - draws.log_likelihood)
    return replace(target, log_likelihood=quick) if len(errors) and errors.max() < TOLERATED else target


@dataclass(frozen=True)
class FinalSampler:
    """Writes the final sample of a target, which is in the coordinates of its `groups`, to a `sink`."""

    target: Target
    groups: list[Group]
    settings: Settings
    context: Context
    sink: Sink

    def _chunks(
        self, proposal: Proposal, reject: bool, total: Sums | None, seed: Seed
    ) -> Iterator[tuple[WeightedSample, Sums]]:
        """Yield chunks of the weighted sample, each with the sums so far, until it is as large as the settings ask.

        It resumes after the draws in `total`. Where it ends depends on the chunks alone, not on how many the
        workers draw at a time.
        """
        target, pmc, workers = quickest(self.target, proposal, seed), self.settings.pmc, self.context.workers
        limit, goal = pmc.most_draws, np.inf if pmc.final_samples else pmc.ess
        size = chunk_size(pmc.final_samples or pmc.ess // 2, target.dimension, pmc)
        while (done := total.count if total else 0) < limit and (ess := total.ess if total else 0) < goal:
            missing = min(limit - done, (goal - ess) * (done / ess if ess else 1))
            starts = range(done, done + size * min(ceil(missing / size), 8 * workers.jobs), size)
            tasks = [(target, proposal, min(size, limit - start), seed.child(start)) for start in starts]
            # In the user's parameters, a draw outside the prior is on its edge, with no weight.
            chunks = workers.stream(partial(draw, parameters=True), tasks, threads=True)
            for start, draws in zip(starts, chunks, strict=True):
                no_floors = np.full(len(draws.group), -np.inf)
                floors = _floors(draws, total, proposal.shares) if reject else no_floors
                kept = _apply_floors(draws, floors, seed.child(start, "rows").generator())
                log_prior = target.log_prior(kept.points)
                unturned = replace(kept, points=target.turned(kept.points, -1))
                sums = Sums.of(unturned, len(proposal.groups), draws.log_weights)
                total = total + sums if total else sums
                rows = WeightedSample(
                    kept.points, kept.log_weights, kept.log_likelihood, log_prior, kept.group
                )
                yield rows, total
                if total.ess >= goal:
                    return

    def write(
        self,
        proposal: Proposal,
        reject: bool,
        attempt: int = 0,
        may_retry: bool = False,
        may_temper: bool = False,
    ) -> Sums:
        """Write this attempt at the sample, with rejection control if `reject`, and return its sums.

        It ends early if a few draws dominate and it `may_retry`, or if it is uneven and it `may_temper`.
        """
        pmc = self.settings.pmc
        total, seed = self.sink.open(attempt)[0], self.context.seed.child("final").child(attempt)
        for rows, total in self._chunks(proposal, reject, total, seed):  # noqa: B020
            # More draws would take long to outweigh these.
            lost = (may_retry and total.dominated) or (may_temper and total.is_uneven)
            if lost and not pmc.final_samples and total.count > 2 * pmc.ess:
                break
            self.sink.add(rows, total)
            of_ess = 0 if pmc.final_samples else total.ess / pmc.ess
            done = max(total.count / pmc.most_draws, of_ess)
            text = f"final sample: {total.count:,} draws, {total.ess:,.0f} effective"
            self.context.tell("pmc", text, min(done, 1.0))
        if total is None or not total.squares.any():
            raise QualityError("every draw of the final sample has zero probability; raise pmc.step_samples")
        return total

    def finish(
        self, proposal: Proposal, sums: Sums, steps: list[AdaptationStep], evaluations: int, attempts: int = 1
    ) -> ImportanceResult:
        """Close the sink, and return the sample's description. `steps` and `evaluations` are the whole fit's."""
        mode_of_group, modes = sums.listed(self.target, sums.log_evidence)
        self.sink.close(mode_of_group, np.log(sums.rows / sums.count))
        chain_weight, group = largest_chain_weight(self.groups, proposal, sums.log_evidence)
        where = place_of(self.target, self.groups[group], self.settings)
        return ImportanceResult(
            proposal=proposal,
            mode_of_group=mode_of_group,
            modes=modes,
            log_evidence=sums.log_evidence,
            log_evidence_error=sums.log_evidence_error,
            samples=sums.rows,
            draws=sums.count,
            ess=sums.ess,
            ess_fraction=sums.ess_fraction,
            perplexity=sums.perplexity,
            pareto_k=pareto_k(self.sink.log_weights(MAX_PARETO_DRAWS)),
            largest_chain_weight=chain_weight,
            evaluations=evaluations,
            attempts=attempts,
            steps=steps,
            problems=check_sample(sums.ess, sums.count, chain_weight, where),
        )
