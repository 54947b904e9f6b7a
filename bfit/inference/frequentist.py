"""The result of `profile`: profile likelihoods with Wilks' intervals and, from toys, Feldman and Cousins'."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from bfit.arrays import Array
from bfit.config.sections import ProfileSection
from bfit.errors import InputError, at, error_at, known_name
from bfit.inference.analysis import Analysis
from bfit.inference.belt import CONFIDENCE, Belt, neyman_intervals
from bfit.inference.goodness import chi_squared
from bfit.inference.objective import Objective
from bfit.inference.profile import Profiler, Trace, below_zero
from bfit.inference.profile_plane import profiled_plane
from bfit.inference.standard import BestFits
from bfit.inference.summaries import MAX_SHOWN, Intervals, Profile, ProfileSummary, ToySummary
from bfit.inference.toys import Ensemble, Hypothesis, ToyModel, ToyRunner, ToySource
from bfit.sampling.context import Context, Seed
from bfit.stats.marginals import MarginalDensity

WILKS = {level: float(scipy.special.chdtri(1, 1 - p)) for level, p in CONFIDENCE.items()}

Planes = dict[tuple[str, str], MarginalDensity]


def chosen(analysis: Analysis, section: ProfileSection) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the parameters and the planes that a section asks for, or refuse what cannot be done."""
    config = analysis.config

    def proper(name: str, *keys: str | int) -> str:
        with at(config.place("profile", *keys)):
            if (
                name := known_name(name, analysis.names + analysis.derived_names, "sampled parameter")
            ) not in analysis.names:
                raise InputError(
                    f"{name} is derived, so it cannot be held; fit it, and derive another parameter from it"
                )
        return name

    if config.sections.budget:
        raise error_at(
            config.place("budget"),
            "a profile takes thousands of evaluations, so a fit under a budget has none",
        )
    if section.toys:
        refuse_toys(analysis, "profile", "toys")
    planes = [(proper(x, "planes", k), proper(y, "planes", k)) for k, (x, y) in enumerate(section.planes)]
    if any(x == y for x, y in planes):
        raise error_at(config.place("profile", "planes"), "a plane has two different parameters")
    names = analysis.of_interest[:MAX_SHOWN] if section.parameters is None else section.parameters
    return list(dict.fromkeys(proper(name, "parameters") for name in names)), list(dict.fromkeys(planes))


def refuse_toys(analysis: Analysis, *keys: str) -> None:
    """Refuse toys, which a config asks for under these keys, unless its likelihood is that of measurements."""
    if analysis.config.likelihood or not analysis.measurements:
        cause = "a likelihood of your own has no pseudo-data, so there can be no toys; give its data as measurements"
        raise error_at(analysis.config.place(*keys), cause)


@dataclass(frozen=True)
class _Toys:
    """The tests of one objective by toys."""

    profiler: Profiler
    model: ToyModel
    runner: ToyRunner
    seed: Seed

    def _source(self, position: Array) -> ToySource:
        return ToySource(
            self.model, self.model.objective.rows(self.profiler.target.parameters(position[None]))[:, 0]
        )

    def _free(self, source: ToySource, sign: int, *more: Array) -> Hypothesis:
        starts = np.array([*more, *(valley.position for valley in self.profiler.valleys)])
        return Hypothesis.of(self.model, sign, source, starts, self.seed.child("valleys"))

    def p_value(self) -> tuple[float, float]:
        """Return the probability of a least χ² as large as the data's, around the best fit, and its error."""
        best = self.profiler.best
        source, observed = self._source(best.position), 2 * (self.model.objective.log_peak - best.value)
        ensemble = Ensemble.of(source, [self._free(source, 1)], observed)
        return self.runner.tail(ensemble, observed, "the p value", self.seed.child("p"))

    def against(self, standard: Analysis, point: Array, analysis: Analysis) -> tuple[float, float]:
        """Return the probability in the SM, around its best fit `point`, of as large a Δχ²; and its error."""
        null = ToyModel(objective := Objective.of(standard))
        own = Profiler(objective, point[None], point[None], self.seed).best
        point = objective.target.parameters(own.position[None])
        values = standard.values_at(dict(zip(standard.names, point[0], strict=True)))
        rows, labels = objective.rows(point)[:, 0], self.model.objective.labels
        known = dict(zip(labels, self.model.centres, strict=True)) | {
            n: values[n] for n in labels if isinstance(n, str) and n in values
        }
        source = ToySource(
            self.model,
            np.array([*(known | dict(zip(objective.labels, rows, strict=True))).values()])[: len(labels)],
        )
        near = np.array([[values.get(name, 0.0) for name in analysis.names]]).clip(*analysis.prior.interior.T)
        first = Hypothesis.of(null, 1, source, own.position[None], self.seed.child("valleys"))
        second = self._free(source, -1, *self.profiler.target.coordinates(near))
        best = self.profiler.best
        observed = 2 * (objective.log_peak - own.value - self.model.objective.log_peak + best.value)
        # Deviates raise the predictions, so those of a signal are opposite to its pulls.
        signals = -second.lookout.pulls if second.lookout else None
        ensemble = Ensemble.of(source, [first, second], observed, signals)
        return self.runner.tail(ensemble, observed, "the pull", self.seed.child("pull"))

    def _belt(self, trace: Trace, nodes: Array, name: str) -> Belt:
        ensembles, trace = [], self.profiler.extended(trace, nodes)
        rows = np.abs(trace.nodes - nodes[:, None]).argmin(axis=1)
        for position in trace.ends.position[rows]:
            source, seed = self._source(position), self.seed.child("valleys")
            held = Hypothesis.of(self.model, 1, source, position[None], seed, [trace.column])
            ensembles.append(Ensemble.of(source, [held, self._free(source, -1, position)]))
        statistics = self.runner.run(ensembles, f"the belt of {name}", self.seed.child(name))[:, 0]
        return Belt.of(nodes, trace.delta_chi2(self.profiler.best.value)[rows], statistics)

    def feldman_cousins(self, trace: Trace, name: str) -> tuple[Intervals, Intervals]:
        """Return the intervals of a parameter and their errors, with all others at their conditional best fits."""
        curve, has_counts = trace.curve(self.profiler.best.value), bool(self.model.experiments)
        ends = neyman_intervals(curve, lambda nodes: self._belt(trace, nodes, name), has_counts)
        intervals, errors = Intervals(), Intervals()
        for key, sides in zip(CONFIDENCE, ends, strict=True):
            own, *others = (self.profiler.values(trace.column, side) for side in sides)
            distances = [np.abs(own[..., None] - side.ravel()).min(axis=-1) for side in others if side.size]
            intervals[key], errors[key] = own.tolist(), np.mean(distances, axis=0).tolist()
        return intervals, errors


def _described(profiler: Profiler, trace: Trace) -> Profile:
    """Values at which the search did not converge, or the likelihood is zero, are left out."""
    top, column = profiler.best.value, trace.column
    fine, values = trace.curve(top)
    kept, spans = (
        trace.ends.converged,
        {key: below_zero(fine, values - level) for key, level in WILKS.items()},
    )
    found = Profile(
        best_fit=profiler.values(column, profiler.best.position[[column]]).item(),
        values=profiler.values(column, trace.nodes[kept]).tolist(),
        delta_chi2=trace.delta_chi2(top)[kept].tolist(),
        intervals={key: profiler.values(column, own).tolist() for key, own in spans.items()},
    )
    sides = {
        key: ["lower"] * bool(own[0, 0] == fine[0]) + ["upper"] * bool(own[-1, 1] == fine[-1])
        for key, own in spans.items()
    }
    return found | {"range_ends": sides} if sides["95"] and not profiler.target.periodic[column] else found


def _warnings(profiler: Profiler, name: str, trace: Trace, profile: Profile) -> Iterable[str]:
    intervals = np.array(profile["intervals"]["95"])
    for side in profile.get("range_ends", {}).get("95", ()):
        if edge := intervals.flat[-(side == "upper")]:
            yield f"the profile of {name} is still within its 95 % interval at {edge:.4g}, where its range ends"
    if (~trace.ends.converged & (trace.delta_chi2(profiler.best.value) < 2 * WILKS["95"])).any():
        yield f"the search did not settle at some values of {name}, so its profile may lie too high there"


def _toy_summary(toys: _Toys, best_fits: BestFits, count: int, dof: int, warnings: list[str]) -> ToySummary:
    p_value = toys.p_value() if dof > 0 else (None, None)
    found = ToySummary(
        count=count, p_value=p_value[0], p_value_error=p_value[1], pull_sigma=None, pull_sigma_error=None
    )
    if (standard := best_fits.standard) and standard.analysis.names != best_fits.analysis.names:
        p, error = toys.against(standard.analysis, standard.point, best_fits.analysis)
        if p > 1e-300:
            pull = abs(float(scipy.special.ndtri(p / 2)))
            found["pull_sigma"], found["pull_sigma_error"] = (
                pull,
                error / 2 / float(scipy.stats.norm.pdf(pull)),
            )
        if not error < p / 2:
            warnings.append(
                "few toys of the SM reach the data's Δχ², so their pull is rough or missing; use more toys"
            )
    if p_value[0] is not None and not p_value[1] < p_value[0] / 2:
        warnings.append("few toys reach the data's χ², so their p value is rough; use more toys")
    return found


def profile_fit(
    best_fits: BestFits, section: ProfileSection, context: Context, against_standard: bool = True
) -> tuple[ProfileSummary, Planes]:
    """Return the profiles that a section asks for, and with `against_standard` their best fit's pull."""
    analysis, seed = best_fits.analysis, context.seed.child("profile")
    names, pairs = chosen(analysis, section)
    columns = {
        name: analysis.names.index(name) for name in (*names, *(name for pair in pairs for name in pair))
    }
    profiler = Profiler(
        objective := Objective.of(analysis, held=columns),
        best_fits.points,
        best_fits.draws,
        seed,
        section.sigma,
    )
    traces, heights = dict[str, Trace](), {}
    for name, column in columns.items():
        context.tell("profile", f"refitting along {name}", len(traces) / (len(columns) + len(pairs)))
        traces[name] = profiler.trace(column, list(WILKS.values()))
    for x, y in pairs:
        context.tell("profile", f"refitting over the plane of {x} and {y}")
        heights[x, y] = profiler.plane(traces[x], traces[y], section.grid)
    traces = {name: profiler.with_best(trace) for name, trace in traces.items()}
    planes = {
        (x, y): profiled_plane(profiler, [columns[x], columns[y]], *own) for (x, y), own in heights.items()
    }
    profiles = {name: _described(profiler, traces[name]) for name in names}
    point, widths = profiler.target.parameters(profiler.best.position[None])[0], best_fits.maxima[0].widths
    summary = ProfileSummary(
        parameters=profiles,
        best_fit={
            name: point[analysis.names.index(name)].item() for name in (*analysis.of_interest, *columns)
        },
        planes=[list(pair) for pair in pairs],
        sigma=section.sigma,
        warnings=[text for name in names for text in _warnings(profiler, name, traces[name], profiles[name])],
    )
    for name in set(names).intersection(analysis.config.logarithmic):
        profiles[name]["logarithmic"] = True
    summary["warnings"] += [
        f"a part of the region of {x} and {y} is too thin for its grid, so its contours may have gaps there"
        for (x, y), plane in planes.items()
        if not plane.resolved
    ]
    for pull in best_fits.against_standard_model([(point, widths)]) if against_standard else ():
        summary.update(pull)
    if section.toys:
        toys = _Toys(
            profiler, ToyModel(objective), ToyRunner(context, section.toys, "profile"), seed.child("toys")
        )
        dof = chi_squared(analysis, point, widths).dof
        summary["toys"] = _toy_summary(toys, best_fits, section.toys, dof, summary["warnings"])
        for name, profile in profiles.items():
            profile["feldman_cousins"], profile["feldman_cousins_error"] = toys.feldman_cousins(
                traces[name], name
            )
    return summary, planes
