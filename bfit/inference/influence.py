"""What a result rests on: its refits without each paper and with wider priors, and the tension within its data."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from bfit.arrays import Array
from bfit.config.sections import InfluenceSection
from bfit.errors import InputError, at, listed
from bfit.inference import goodness
from bfit.inference.analysis import Analysis
from bfit.inference.frequentist import refuse_toys
from bfit.inference.maximum import highest
from bfit.inference.model import fixed_errors, joint_gaussian
from bfit.inference.objective import Factor, Objective, numbers_of
from bfit.inference.standard import BestFits, against_standard, fitted_names, fitted_responses
from bfit.inference.summaries import InfluenceRow, InfluenceSummary, PriorRow, SourceRow, Tension
from bfit.inference.survey import Survey, rival_excess
from bfit.inference.toys import Ensemble, Hypothesis, ToyModel, ToyRunner, ToySource
from bfit.inference.valleys import Valley, find_valleys, spread_out
from bfit.measurements.measurement import rows_of
from bfit.runtime.workers import SentOnce
from bfit.sampling.context import Context, Seed
from bfit.sampling.modes.multistart import ROUGHLY, distinct
from bfit.sampling.optimiser.chord import Chord
from bfit.sampling.optimiser.newton import Ends, maximise

WIDER = 2.0
DEPTH, MARGIN = 100.0, 10.0
"""In ln P: of the valleys that a row may bring to the top, and below its best at which it gives one up."""
ENOUGH = 1e-3
SCOUTS, WIDEST = 12, 10.0
"""Of a row, and how many of their priors' widths they go out."""
OTHER = "other"
"""The group of the nuisance parameters that have none."""


def groups_of(analysis: Analysis, names: Collection[str]) -> dict[str, list[str]]:
    """Return those of the parameters `names` that are nuisances, by their groups."""
    theirs, groups = (
        analysis.config.theory_set.nuisances if analysis.config.theory_set else {},
        defaultdict(list),
    )
    for name in (name for name in names if analysis.config.parameters[name].nuisance):
        groups[theirs[name].group or OTHER if name in theirs else OTHER].append(name)
    return groups


def tension_sets(analysis: Analysis, section: InfluenceSection) -> list[list[set[int]]]:
    """Return the measured numbers of each pair of filters, or refuse them."""
    found = []
    for index, pair in enumerate(section.tension):
        refuse_toys(analysis, "influence", "tension")
        with at(analysis.config.place("influence", "tension", index)):
            found.append(
                [numbers_of(analysis.measurements, own.chosen(analysis.measurements)) for own in pair]
            )
            if shared := set.intersection(*found[-1]):
                raise InputError(
                    f"both filters select {analysis.measured[min(shared)]}; a tension is between other data"
                )
    return found


@dataclass(eq=False)
class _Refitter(SentOnce):
    """An objective with its valleys, from which its variations are refitted."""

    objective: Objective
    valleys: list[Valley]
    survey: Survey | None
    responses: Array
    seed: Seed

    @classmethod
    def of(cls, analysis: Analysis, points: Array, widths: Array, seed: Seed) -> "_Refitter":
        target = (objective := Objective.of(analysis, posterior=True)).target
        valleys = find_valleys(target, target.coordinates(points), seed, DEPTH, widest=WIDEST)
        survey = Survey.of(target, valleys[0].chord, seed.child("survey").generator(), WIDEST)
        return cls(objective, valleys, survey, fitted_responses(analysis, points[0], widths), seed)

    def _scouts(self, objective: Objective, chord: Chord) -> Array:
        """Starts (k, d) from which a changed objective may reach a valley that the fit itself lacks."""
        target, survey, first = objective.target, self.survey, self.valleys[0].position
        if not (survey and target.least_squares):
            return np.where(target.nuisance, first, spread_out(target, SCOUTS, self.seed.generator(), WIDEST))
        reduction, centres = survey.reduction(target, chord), objective.centres[:, None]
        known = objective.rows(target.parameters(survey.placed(np.array([v.position for v in self.valleys]))))
        pulls, minima = (reduction @ (rows - centres) for rows in (survey.rows, known))
        excess = rival_excess(pulls, minima, 0 * minima).max(axis=0)
        lowest = np.argsort(excess)[: min(np.isfinite(excess).sum(), 10 * SCOUTS)]
        return survey.positions[lowest[:: 1 + len(lowest) // SCOUTS]]

    def _new_valleys(self, objective: Objective, chord: Chord, top: float) -> Iterator[Ends]:
        target, known = objective.target, np.array([valley.position for valley in self.valleys])
        if not ((free := ~target.nuisance).any() and len(scouts := self._scouts(objective, chord))):
            return
        ends = maximise(target, np.vstack([known, scouts]), free=free, enough=ROUGHLY)
        rows, owners = distinct(target, ends, len(known) + 2)
        for row in rows[
            ~np.isin(owners[rows], owners[: len(known)]) & (ends.log_density[rows] > top - DEPTH)
        ]:
            yield maximise(target, ends.position[[row]], enough=ENOUGH)

    def refit(self, change: "_Change") -> tuple[Array, float, Array]:
        """Return the best fit (d,) after a change, its χ², and the responses of the numbers that are left."""
        objective = change.applied(self.objective)
        target, best = objective.target, None
        starts = np.array([valley.position for valley in self.valleys])
        heights = target.log_density(starts)
        for row in np.argsort(-heights):
            if best and heights[row] < best[0].log_density[0] - DEPTH / 2:
                break
            old = self.valleys[row].chord
            chord = Chord.at(target, old.position, old.root, old.jacobian)
            ends = chord.refit(target, starts[[row]], ENOUGH, best and best[0].log_density - MARGIN)
            best = (ends, chord) if not best or ends.log_density > best[0].log_density else best
        assert best
        for ends in self._new_valleys(objective, best[1], best[0].log_density[0]):
            if ends.log_density > best[0].log_density:
                best = ends, Chord(ends.position[0], ends.root[0])
        point = highest(target, best[0], best[1].root / 2, self.seed).point
        kept = [row not in change.without for row in range(self.responses.shape[1])]
        return point, objective.chi2(point), self.responses[:, kept]


@dataclass(frozen=True)
class _Change:
    """One row: the numbers that it leaves out, and the priors that it widens."""

    without: Collection[int] = ()
    wider: Collection[str] = ()
    frozen: Factor | None = None
    """Under fixed theory errors, the measurements with the covariance from the wider priors."""

    def applied(self, objective: Objective) -> Objective:
        if self.frozen:
            objective = objective.with_factors([self.frozen, *objective.factors[1:]])
        if self.without:
            objective = objective.keeping(set(range(len(objective.labels))).difference(self.without))
        return objective.widened(dict.fromkeys(self.wider, WIDER))


def _row(
    fit: _Refitter, standard: _Refitter | None, change: _Change, names: dict[str, int], nested: bool
) -> InfluenceRow:
    point, chi2, responses = fit.refit(change)
    moves = np.abs(responses).max(axis=(0, 1), initial=0) > goodness.STEP
    seen = dict(zip(names, moves, strict=True))
    row = InfluenceRow(
        best_fit={n: point[k].item() if seen[n] else None for n, k in names.items()}, pull_sigma=None
    )
    if standard:
        _, least, fixed = standard.refit(change)
        dof = goodness.directions(responses) - goodness.directions(fixed)
        row["pull_sigma"] = against_standard(least - chi2, dof, nested)["pull_sigma"]
    return row


def _papers(analysis: Analysis) -> dict[tuple[str, str], list[int]]:
    """The numbers of each source. An entry that names none stands for itself."""
    numbers, experiments = defaultdict[str, list[int]](list), defaultdict[str, dict[str, None]](dict)
    for m, rows in zip(analysis.measurements, rows_of(analysis.measurements), strict=True):
        source = (
            m.entry.source or f"{m.entry.experiment or ''} {listed(list(map(str, m.observables)), 1)}".strip()
        )
        numbers[source] += rows
        experiments[source][m.entry.experiment or ""] = None
    return {(source, ", ".join(filter(None, experiments[source]))): rows for source, rows in numbers.items()}


def _wider(analysis: Analysis, context: Context) -> Iterator[tuple[str, _Change]]:
    parameters, frozen = analysis.config.parameters, list[str]()
    if analysis.fixed_errors:
        frozen = [
            n
            for n in analysis.in_standard_model.influential_on(analysis.measurements)
            if n not in analysis.names
        ]
    shaped = [
        name for name in analysis.names + frozen if parameters[name].entry.given("gaussian", "loggamma")
    ]
    for group, names in groups_of(analysis, shaped).items():
        factor = None
        if set(names) & set(frozen):
            context.tell("influence", f"the theory errors with wider priors of {group}")
            errors = fixed_errors(
                analysis.in_standard_model, analysis.measurements, analysis.names, dict.fromkeys(names, WIDER)
            )
            factor = Factor(
                joint_gaussian(analysis.measurements, errors.covariance), list(range(len(analysis.measured)))
            )
        yield group, _Change(wider=names, frozen=factor)


def _tensions(best_fits: BestFits, section: InfluenceSection, context: Context) -> Iterator[Tension]:
    """The parameter goodness of fit (Maltoni, Schwetz, hep-ph/0304176)."""
    if not (pairs := tension_sets(best_fits.analysis, section)):
        return
    whole, seed = Objective.of(best_fits.analysis), context.seed.child("tension")
    runner, starts = ToyRunner(context, section.toys, "influence"), whole.target.coordinates(best_fits.points)
    for index, ((first, second), filters) in enumerate(zip(pairs, section.tension, strict=True)):
        # Each set alone gets half the weight of a prior that both depend on, so that the three χ² add up.
        assert whole.colouring
        moves = [whole.colouring.moves[list(rows)].any(axis=0) for rows in (first, second)]
        halves = dict.fromkeys(np.array(best_fits.analysis.names)[moves[0] & moves[1]].tolist(), 2**0.5)
        parts = [
            (1, whole.keeping(first | second)),
            *((-1, whole.keeping(own).widened(halves)) for own in (first, second)),
        ]
        both = find_valleys(parts[0][1].target, starts, seed, MARGIN)
        nearby = np.vstack([both[0].position, starts])
        best = [both[0], *(find_valleys(part.target, nearby, seed, MARGIN)[0] for _, part in parts[1:])]
        observed = sum(
            2 * sign * (part.log_peak - own.value) for (sign, part), own in zip(parts, best, strict=True)
        )
        models = [(sign, ToyModel(part)) for sign, part in parts]
        source = ToySource(models[0][1], whole.rows(whole.target.parameters(nearby[:1]))[:, 0])
        ensemble = Ensemble.of(
            source, [Hypothesis.of(m, sign, source, nearby, seed) for sign, m in models], observed
        )
        p, error = runner.tail(ensemble, observed, f"tension {index + 1}", seed.child(index))
        yield Tension(
            sets=[own.text() for own in filters], delta_chi2=observed, p_value=p, p_value_error=error
        )


def headline(summary: InfluenceSummary) -> str:
    """Return as a sentence the changes that lower the pull most or, if that is small, that move the fit most."""
    kinds: list[list[tuple[str, InfluenceRow]]] = [
        [
            (f"without {row['source']}" + f" ({row['experiment']})" * bool(row["experiment"]), row)
            for row in summary["sources"]
        ],
        [(f"with the priors of {row['group']} twice as wide", row) for row in summary["priors"]],
    ]
    changes = [rows for rows in kinds if rows]
    if (pull := summary["pull_sigma"]) and pull >= 1:
        lowest = sorted(min((row["pull_sigma"] or 0.0, text) for text, row in rows) for rows in changes)
        if drops := [f"{own:.1f}σ {text}" for own, text in lowest if round(own, 1) < round(pull, 1)]:
            return f"the pull of {pull:.1f}σ becomes " + ", and ".join(drops)
    moves = [
        (
            np.inf if value is None else abs(value - best) / summary["widths"][name],
            name,
            text,
            best,
            value or 0.0,
        )
        for rows in changes
        for text, row in rows
        for name, value in row["best_fit"].items()
        if (best := summary["best_fit"][name]) is not None
    ]
    if not moves:
        return ""
    size, name, text, before, after = max(moves)
    if size == np.inf:
        return f"{name} is unconstrained {text}"
    return f"the best fit of {name} moves from {before:.3g} to {after:.3g} {text}"


def influence_on(best_fits: BestFits, section: InfluenceSection, context: Context) -> InfluenceSummary:
    """Return the rows of a fit's influence, and the tensions that a section asks for."""
    analysis, seed, best = best_fits.analysis, context.seed.child("influence"), best_fits.maxima[0]
    fit, own = _Refitter.of(analysis, best_fits.points, best.widths, seed), best_fits.standard
    standard = _Refitter.of(own.analysis, own.point[None], own.widths, seed) if own else None
    papers, priors = _papers(analysis), dict(_wider(analysis, context))
    changes = [_Change(), *(_Change(without=set(rows)) for rows in papers.values()), *priors.values()]
    names, rows = {name: analysis.names.index(name) for name in fitted_names(analysis)}, list[InfluenceRow]()
    for row in context.workers.stream(
        _row, [(fit, standard, own, names, best_fits.is_nested) for own in changes]
    ):
        rows.append(row)
        context.tell("influence", f"{len(rows)} of {len(changes)} refits", len(rows) / len(changes))
    first, *rest = rows
    summary = InfluenceSummary(
        **first,
        widths={name: best.widths[column].item() for name, column in names.items()},
        sources=[
            SourceRow(source=s, experiment=e, numbers=len(n), **row)
            for ((s, e), n), row in zip(papers.items(), rest, strict=False)
        ],
        priors=[PriorRow(group=group, **row) for group, row in zip(priors, rest[len(papers) :], strict=True)],
        tension=list(_tensions(best_fits, section, context)),
        headline="",
    )
    summary["headline"] = headline(summary)
    return summary
