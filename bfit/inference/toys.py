"""Toys: pseudo-data for the measurements and for the nuisances' constraints, and the refits of those.

Each toy follows from one standard normal deviate for every row of the objective. A test statistic is nearly a
quadratic form in those, so tilting their density along it reaches a far tail.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import scipy

from bfit.arrays import Array, Integers, slices
from bfit.inference.maximum import Maximand, no_prior
from bfit.inference.objective import Factor, Objective
from bfit.inference.survey import Survey, rival_excess
from bfit.inference.valleys import WIDEST, Valley, find_valleys
from bfit.measurements.entries import CountingExperiment
from bfit.measurements.gaussians import SplitGaussian
from bfit.measurements.tabulated import Amoroso
from bfit.runtime.workers import SentOnce
from bfit.sampling.context import Context, Seed
from bfit.sampling.optimiser.chord import ROOTS, Chord
from bfit.sampling.optimiser.derivatives import inside
from bfit.sampling.optimiser.newton import maximise
from bfit.sampling.target import Coordinates
from bfit.stats.distributions import Uniform
from bfit.stats.priors import JointPrior, Prior
from bfit.stats.tilts import MeanShifts, Tilt

ENOUGH = 0.007
"""The gain in ln P that a toy's refit may leave."""
DEPTH, MARGIN = 20.0, 6.0
"""In ln P: of the valleys of the Asimov data that toys start from, and below a toy's best at which it gives one up."""
REPLICATES, LARGEST = 10, 240
"""The toys come in at least so many independent batches of at most this size, whose scatter gives the errors."""
TASK = 30_000
"""The toys of one task times their parameters, up to which it takes several batches."""
STARTS = 4
"""In a valley that is far from a parabola, for which a toy may have two minima."""
FAR, PROMISING = 25.0, 1.5
"""No toy reaches a point that is so many σ away. One whose χ² is within this of a toy's best is tried."""
LINEAR = 0.98
"""A model counts as linear if its signals have this share of their χ² along the axes of its tilt."""
TIES = 1e-3
"""A statistic this close to the observed one counts as reaching it."""


@dataclass(frozen=True)
class PseudoData:
    """k toys, or with k = 1 the Asimov data."""

    shifts: Array
    """Adding these (m, k) to the rows does what moving the measured values would."""
    events: dict[int, Integers] = field(default_factory=dict)
    """For the row of each counting experiment, the counts (k,)."""


@dataclass(frozen=True)
class _ToyRows:
    """The rows of points whose last parameter is the index of a toy. A count's row is its signed √χ²."""

    rows: Callable[[Array], Array]
    data: PseudoData
    experiments: dict[int, CountingExperiment]

    def __call__(self, points: Array) -> Array:
        rows, toys = self.rows(np.ascontiguousarray(points[:, :-1])), np.rint(points[:, -1]).astype(int)
        for row, experiment in self.experiments.items():
            for events in np.unique(own := self.data.events[row][toys]).tolist():
                density, rates = experiment.density(events)[0], rows[row, own == events]
                rows[row, own == events] = np.sign(rates - density.centre) * np.sqrt(
                    density.chi2(rates[None])
                )
            rows[row] -= self.data.shifts[row, toys]
        rows += self.data.shifts.take(toys, axis=1)
        return rows


def _on_first(function: Callable[[Array], Array], points: Array) -> Array:
    return function(points[:, :-1])


def _moved(rows: Callable[[Array], Array], shifts: Array, points: Array) -> Array:
    return rows(points) + shifts


@dataclass(eq=False)
class ToyModel(SentOnce):
    """An objective that is refitted to toys, and that may also be their source."""

    objective: Objective

    def __getstate__(self) -> dict[str, object]:
        return {"objective": self.objective}

    @cached_property
    def experiments(self) -> dict[int, CountingExperiment]:
        """Those whose events are drawn, by their rows."""
        found = ((f.rows[0], f.measurement.experiment) for f in self.objective.factors if f.measurement)
        return {row: experiment for row, experiment in found if experiment}

    @cached_property
    def _movable(self) -> Objective:
        """An Amoroso density ends at zero, and as a table it goes on there."""
        factors = self.objective.factors
        return self.objective.with_factors(
            f._replace(density=f.density.moved(f.density.centre)) if isinstance(f.density, Amoroso) else f
            for f in factors
        )

    @cached_property
    def _indexed(self) -> tuple[Objective, Maximand]:
        """The objective of `_ToyRows`, and the frame with an index as one more parameter."""
        unit, frame = SplitGaussian(0, 1, 1), self.objective.frame
        prior = frame.counted_prior or no_prior
        factors = (
            Factor(unit, f.rows) if f.rows[0] in self.experiments else f for f in self._movable.factors
        )
        return self._movable.with_factors(factors), replace(
            frame,
            prior=JointPrior([*frame.prior.priors, Prior(Uniform(-1, TASK), -1, TASK)]),
            nuisance=np.r_[frame.nuisance, True],
            periodic=np.r_[frame.periodic, False],
            chosen=Coordinates.plain(np.ones(frame.dimension + 1, dtype=bool)),
            counted_prior=prior if frame.has_flat_prior else partial(_on_first, prior),
        )

    @property
    def centres(self) -> Array:
        """The measured values (m,) that toys move."""
        return self._movable.centres

    def asimov(self, shifts: Array) -> Maximand:
        """Return the target for data that are moved by these `shifts` (m,)."""
        return self._movable.target_in(
            self.objective.frame, partial(_moved, self.objective.rows, shifts[:, None])
        )

    def draw(self, truth: Array, deviates: Array, rng: np.random.Generator) -> PseudoData:
        """Return the toys with these `deviates` (m, k), for the true values (m,) of the rows."""
        shifts, start, events = np.zeros((len(truth), deviates.shape[1])), 0, {}
        for density, rows, *_ in self._movable.factors:
            own, start = deviates[start : start + len(rows)], start + len(rows)
            shifts[rows] = (density.centre - truth[rows])[:, None] + density.offsets_at(own, rng)
            if experiment := self.experiments.get(rows[0]):
                events[rows[0]] = experiment.events(truth[rows[0]], own[0])
        return PseudoData(shifts, events)

    def least(
        self, data: PseudoData, starts: Sequence[tuple[Chord, Array]], lookout: "Lookout | None"
    ) -> Array:
        """Return the least χ² (k,) of each toy, from each of some chords with their starts (j, d)."""
        (objective, frame), k = self._indexed, data.shifts.shape[1]
        target = objective.target_in(frame, _ToyRows(objective.rows, data, self.experiments))
        index = np.interp(range(k), frame.prior.bounds[-1], frame.bounds[:, -1])[:, None]
        best, where = np.full(k, -np.inf), np.tile(starts[0][0].position, (k, 1))
        for chord, points in starts:
            jacobian = chord.jacobian
            if jacobian is not None:
                jacobian = np.pad(jacobian, [(0, 0), (0, 1)])
                for row in self.experiments:
                    jacobian[row] /= next(
                        f.density.stand_in.sigma[0] for f in self._movable.factors if f.rows == [row]
                    )
            own = Chord(chord.position, np.pad(chord.root, [(0, 1), (0, 0)]), jacobian)
            rows = np.hstack([points.repeat(k, axis=0), np.tile(index, (len(points), 1))])
            found = own.refit(target, rows, ENOUGH, np.tile(best, len(points)) - MARGIN)
            found = found.take(k * found.log_density.reshape(-1, k).argmax(axis=0) + np.arange(k))
            better = found.log_density > best
            best[better], where[better] = found.log_density[better], found.position[better, :-1]
        if lookout:
            toys, points = lookout.rivals(self, data, where)
            for part in slices(len(toys), max(1, ROOTS // frame.dimension**2)):
                rows, free = (
                    np.hstack([points[part], index[toys[part]]]),
                    np.r_[starts[0][0].root.any(axis=1), False],
                )
                np.maximum.at(best, toys[part], maximise(target, rows, free=free, enough=ENOUGH).log_density)
        floors = sum(
            [e.density(n)[1] for n in data.events[row].tolist()] * np.ones(k)
            for row, e in self.experiments.items()
        )
        return 2 * (objective.log_peak - best) - floors


@dataclass(frozen=True)
class Lookout:
    """A survey with its reduced pulls (j, c) for Asimov data. It finds the valleys that only some toys have."""

    survey: Survey
    reduction: Array
    pulls: Array

    @classmethod
    def of(cls, target: Maximand, chord: Chord, centres: Array, seed: Seed) -> "Lookout | None":
        """Return that around the best fit of an Asimov `target`, if that fits any parameter."""
        if not (survey := Survey.of(target, chord, seed.generator(), WIDEST)):
            return None
        pulls = (reduction := survey.reduction(target, chord)) @ (survey.rows - centres[:, None])
        near = np.square(pulls).sum(axis=0) < np.square(pulls[:, 0]).sum() + FAR**2
        return cls(replace(survey, positions=survey.positions[near]), reduction, pulls[:, near])

    def rivals(self, model: ToyModel, data: PseudoData, found: Array) -> tuple[Array, Array]:
        """Return some toys (n,) and a further start (n, d) for each, given the best fits (k, d) so far."""
        rows = model.objective.rows(model.objective.frame.parameters(self.survey.placed(found)))
        asimov = self.survey.rows[:, :1] - model.objective.rows(
            model.objective.frame.parameters(self.survey.positions[:1])
        )
        minima = self.reduction @ (rows + asimov - model.centres[:, None])
        excess = rival_excess(self.pulls, minima, self.reduction @ (data.shifts - asimov))
        toys = np.flatnonzero(excess.min(axis=1) < PROMISING)
        return toys, self.survey.positions[excess.argmin(axis=1)[toys]]


@dataclass(frozen=True)
class Hypothesis:
    """One of the refits that add up to a test statistic, with its `sign` in that."""

    model: ToyModel
    sign: int
    starts: list[tuple[Chord, Array]]
    rows: Integers
    """The source's row for each of its own, or −1."""
    lookout: Lookout | None

    @classmethod
    def of(
        cls,
        model: ToyModel,
        sign: int,
        source: "ToySource",
        starts: Array,
        seed: Seed,
        held: Sequence[int] = (),
    ) -> "Hypothesis":
        """Return that of a `model` with some coordinates `held`, from fits of the Asimov data from `starts` (k, d)."""
        places = {label: row for row, label in enumerate(source.model.objective.labels)}
        rows = np.array([places.get(label, -1) for label in model.objective.labels], dtype=int)
        target = model.asimov(np.r_[source.model.centres - source.truth, 0][rows])
        valleys = find_valleys(target, starts, seed, DEPTH, list(held))
        lookout = Lookout.of(target, valleys[0].chord, model.centres, seed.child("survey"))
        return cls(
            model, sign, [(v.chord, _starts(target, v, seed.generator())) for v in valleys], rows, lookout
        )

    def least(self, data: PseudoData) -> Array:
        """Return the least χ² (k,) of the source's toys."""
        shifts = np.pad(data.shifts, [(0, 1), (0, 0)])[self.rows]
        return self.model.least(replace(data, shifts=shifts), self.starts, self.lookout)

    def form(self, source: "ToySource") -> Array:
        """Return the matrix (m, m) that gives its least χ² from the source's deviates, if its chord held exactly."""
        whitened, chord = self.model.objective.likelihood.whitened, self.starts[0][0]
        pulls = whitened(np.pad(source.colouring, [(0, 1), (0, 0)])[self.rows])
        if chord.jacobian is None:
            return pulls.T @ pulls
        fitted = (whitened(chord.jacobian) @ chord.root).T @ pulls
        return pulls.T @ pulls - fitted.T @ fitted


def _starts(target: Maximand, valley: Valley, rng: np.random.Generator) -> Array:
    """The valley's floor if χ² is a parabola in the fitted parameters, or else a few points on either side of it."""
    chord = valley.chord
    if not (fitted := np.flatnonzero(~target.nuisance & chord.root.any(axis=1)).tolist()):
        return valley.position[None]
    steps = np.linalg.svd(chord.root[fitted], full_matrices=False)[2] @ chord.root.T
    for scale in 0.5 ** np.arange(12):
        sides = valley.position + 2 * scale * np.vstack([steps, -steps])
        moved = inside(target, sides)
        drops = 2 * (valley.value - target.log_density(moved))
        if (
            scale == 1
            and (
                (np.abs(np.log(np.maximum(drops, 1e-9) / 4)) < 0.5)
                | ((moved != sides).any(axis=1) & (drops < 6))
            ).all()
        ):
            return valley.position[None]
        if drops.max() < 9:
            break
    deviates = rng.standard_normal((min(STARTS // 2, len(fitted)), len(fitted)))
    shifts = 1.5 * scale * (deviates / np.linalg.norm(deviates, axis=1, keepdims=True)) @ steps
    return inside(target, valley.position + np.vstack([shifts, -shifts]))


@dataclass(frozen=True)
class ToySource:
    """The `model` whose factors scatter the toys around the true values (m,) of its rows."""

    model: ToyModel
    truth: Array

    @property
    def colouring(self) -> Array:
        """The matrix (m, deviates) that turns deviates into offsets, were all factors Gaussian."""
        whitening = self.model.objective.likelihood.whitened(np.eye(len(self.truth)))
        colouring, used = np.zeros(whitening.shape[::-1]), whitening.any(axis=0)
        colouring[used] = np.linalg.inv(whitening[:, used])
        return colouring


@dataclass(eq=False)
class Ensemble(SentOnce):
    """The toys of one test statistic, drawn in equal shares from the `tilts`."""

    source: ToySource
    hypotheses: list[Hypothesis]
    tilts: list[Tilt | MeanShifts]

    @classmethod
    def of(
        cls,
        source: ToySource,
        hypotheses: list[Hypothesis],
        observed: float = -np.inf,
        signals: Array | None = None,
    ) -> "Ensemble":
        """Return the toys for a tail beyond the `observed` value, if that is given.

        They are tilted by the hypotheses' best fits. Where the model is far from linear, they are also shifted
        towards those of its `signals`, reduced pulls (m, c), that are about as large as the observed one.
        """
        form = np.sum([h.sign * h.form(source) for h in hypotheses], axis=0)
        tilt, further = Tilt.of(form, observed), list[Tilt | MeanShifts]()
        if signals is not None and observed > 1:
            ratios = np.linalg.norm(signals, axis=0) / np.sqrt(observed)
            kept = np.flatnonzero((ratios > 0.7) & (ratios < 1.5))
            means = signals[:, kept] / ratios[kept]
            if np.square(tilt.axes.T @ means).sum() < LINEAR * np.square(means).sum():
                further += 2 * [MeanShifts(means)]
        tilted = [tilt] * (1 if further else 2) * bool(tilt.scales[0] > 1)
        return cls(source, hypotheses, [Tilt.of(form), *tilted, *further])

    def batches(self, k: int, count: int, seed: Seed) -> Array:
        """Return the statistics and the weights (2, count × k) of so many batches of k toys."""
        rng, sizes = seed.generator(), np.diff(np.linspace(0, k, len(self.tilts) + 1).astype(int))
        deviates = np.hstack(
            [tilt.draw(n, rng) for tilt, n in count * [*zip(self.tilts, sizes, strict=True)]]
        )
        logs = scipy.special.logsumexp(
            [tilt.log_ratio(deviates) for tilt in self.tilts], 0, sizes[:, None] / k
        )
        data = self.source.model.draw(self.source.truth, deviates, rng)
        with np.errstate(invalid="ignore"):
            statistic = np.sum(
                [hypothesis.sign * hypothesis.least(data) for hypothesis in self.hypotheses], axis=0
            )
        return np.array([statistic, np.exp(-logs)])


@dataclass
class FinishedToys:
    """The statistics and the weights (2, n) of all toys so far, in the order in which they were asked for."""

    results: Array


class ToyRunner:
    """Runs ensembles of about `count` toys each on the workers. After a kill, it replays those that were saved."""

    def __init__(self, context: Context, count: int, step: str) -> None:
        self._context, self._step, self._used = context, step, 0
        self._batches = max(REPLICATES, -(-count // LARGEST))
        self._size = -(-count // self._batches)
        self._done = context.checkpoint.load(FinishedToys) or FinishedToys(np.empty((2, 0)))

    def run(self, ensembles: Sequence[Ensemble], subject: str, seed: Seed) -> Array:
        """Return an array (ensembles, 2, batches, size) of statistics and weights. All share their deviates."""
        each = TASK // (self._size * (ensembles[0].source.model.objective.frame.dimension + 1))
        parts = [range(self._batches)[rows] for rows in slices(self._batches, max(each, 1))]
        tasks = [(own, self._size, len(k), seed.child(k.start)) for own in ensembles for k in parts]
        ends = self._size * np.cumsum([count for _, _, count, _ in tasks])
        saved = int((self._used + ends <= self._done.results.shape[1]).sum())
        results = self._context.workers.stream(Ensemble.batches, tasks[saved:])
        for part, end in zip(results, ends[saved:], strict=True):
            self._done = FinishedToys(np.hstack([self._done.results, part]))
            self._context.checkpoint.offer(self._done)
            self._context.tell(self._step, f"{end:,} of {ends[-1]:,} toys for {subject}", end / ends[-1])
        found = self._done.results[:, self._used : self._used + ends[-1]]
        self._used += int(ends[-1])
        return found.reshape(2, len(ensembles), self._batches, -1).swapaxes(0, 1)

    def tail(self, ensemble: Ensemble, observed: float, subject: str, seed: Seed) -> tuple[float, float]:
        """Return the probability of a statistic at least as large as the `observed` one, and its error."""
        statistics, weights = self.run([ensemble], subject, seed)[0]
        shares = (weights * (statistics > observed - TIES)).mean(axis=1)
        return min(float(shares.mean()), 1.0), float(shares.std(ddof=1) / np.sqrt(len(shares)))
