"""What a weighted sample says about an analysis' parameters. Nothing here needs a run folder."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from bfit.arrays import Array, slices
from bfit.config.checked import Config
from bfit.config.derived import sources
from bfit.config.sections import ConfigFile
from bfit.errors import probability
from bfit.inference.analysis import Analysis
from bfit.inference.goodness import FAR
from bfit.inference.summaries import BestFit, BinShift, CharmShifts, Described, NewPhysicsScale, NumberPull
from bfit.physics.charm.binned import Binned
from bfit.physics.eft.shift_map import new_physics_scale
from bfit.physics.operators import coefficient_of, moved_alone
from bfit.stats.credible_sets import EmpiricalCdf
from bfit.stats.marginals import MarginalDensity, describe, estimate_density
from bfit.stats.weights import effective_size

Columns = Mapping[str, Array]
"""The draws of each parameter."""

PRIOR_DRAWS = 4000
PILED = 1.1
"""The density at an edge, over the flat prior's, above which the data favour that edge."""
REACHES, STRAYS = 0.002, 30
"""The draws, or a set, reach an edge if its density would put less mass between them than this and so many draws."""
OUTER = 0.1
"""The share of the mass next to an edge over which the density's fall is measured."""
BEYOND = {"68": 0.2, "95": 0.05}
"""If more than this mass would lie beyond an edge, it is the edge that ends the set."""

PriorEnds = dict[str, dict[str, list[str]]]
"""For some parameters and each level, the sides, "lower" and "upper", on which the prior's range ends the set."""


def columns_of(analysis: Analysis, samples: Array, weights: Array) -> dict[str, Array]:
    """Return draws (n, d) by name, and then the derived parameters. Those are zero in draws without weight."""
    derived = np.zeros((len(analysis.derived_names), len(samples)))
    rows = np.flatnonzero(weights > 0)
    for part in slices(len(rows), 20_000) if len(derived) else ():
        derived[:, rows[part]] = analysis.with_derived(samples[rows[part]])[:, len(analysis.names) :].T
    return dict(zip(analysis.names + analysis.derived_names, [*samples.T, *derived], strict=True))


def periods(analysis: Analysis) -> dict[str, tuple[float, float]]:
    """Return the range of each sampled phase."""
    entries = {name: analysis.config.parameters[name].entry for name in analysis.names}
    return {name: e.uniform for name, e in entries.items() if e.uniform and e.is_periodic}


def most_moved(analysis: Analysis, described: Described, names: Sequence[str], count: int) -> list[str]:
    """Return the `count` of these parameters that the data shifted or narrowed most, in their own order."""
    if len(names) <= count:
        return list(names)
    prior = analysis.sample_prior(PRIOR_DRAWS, 0)[:, [analysis.names.index(name) for name in names]]
    means, sds = np.array([(described[name]["mean"], described[name]["sd"]) for name in names]).T
    shifts, ratios = (means - prior.mean(axis=0)) / prior.std(axis=0), sds / prior.std(axis=0)
    # The Kullback-Leibler divergence, were both Gaussian.
    gains = (shifts**2 + ratios**2) / 2 - np.log(ratios + 1e-300)
    return [names[index] for index in sorted(np.argsort(-gains)[:count])]


def _coefficients(analysis: Analysis) -> list[str]:
    """The sampled Wilson coefficients, and the parameters of a model that gives them. A phase has no edge."""
    feeding = analysis.needed_for(analysis.config.new_physics)
    return [name for name in analysis.names if name in feeding and not analysis.is_periodic(name)]


def _beyond_edge(
    density: MarginalDensity, inner: float, end: int, edge: float, span: float, ess: float
) -> float:
    """The mass past an edge, if the density went on falling as it does from the point `inner` to there."""
    x, height, gap = density.axes[0], density.values[end], REACHES + STRAYS / ess
    if abs(x[end] - edge) * height > gap:
        return 0.0
    peak = max(density.values[(x - inner) * (edge - inner) >= 0].max(), np.interp(inner, x, density.values))
    fall = np.log(peak / (height + 1e-300)) + 1e-300
    piled = height * span > PILED and height * abs(density.sets["95"][end, end] - edge) < gap
    return float(max(height * min(abs(edge - inner) / fall, span), piled * 2 * BEYOND["95"]))


def prior_ends(analysis: Analysis, columns: Columns, weights: Array, efficiency: float) -> PriorEnds:
    """Return those ends of the Wilson coefficients' sets which the range of a flat prior sets, and not the data."""
    found: PriorEnds = {}
    for name in _coefficients(analysis):
        entry = analysis.config.parameters[name].entry
        scale = np.log if entry.loguniform else np.asarray
        if not (edges := entry.uniform or entry.loguniform) or name in analysis.config.box:
            continue
        values, (low, high) = scale(columns[name][weights > 0]), scale(edges)
        if not (density := estimate_density([values], weights[weights > 0], None, efficiency)):
            continue
        inner = EmpiricalCdf.of(values, weights[weights > 0]).quantile([OUTER, 1 - OUTER])
        beyond = {
            side: _beyond_edge(
                density, inner[end], end, edge, high - low, efficiency * effective_size(weights)
            )
            for side, end, edge in (("lower", 0, low), ("upper", -1, high))
            # A coupling of the user's own that ends at zero has a limit there, which no wider range would lift.
            if edges[end] != 0 or name in analysis.config.standard_model
        }
        sides = {
            level: [side for side, mass in beyond.items() if mass > most] for level, most in BEYOND.items()
        }
        if sides["95"]:
            found[name] = sides
    return found


def with_prior_ends(described: Described, ends: PriorEnds, logarithmic: Collection[str]) -> Described:
    """Return the descriptions with what tables need of their priors: which are `logarithmic`, and their `ends`."""
    found = {name: own.copy() for name, own in described.items()}
    for name, own in found.items():
        own.update({"prior_ends": ends[name]} if name in ends else {})
        own.update({"logarithmic": True} if name in logarithmic else {})
    return found


def range_warnings(analysis: Analysis, ends: PriorEnds) -> list[str]:
    """Return a sentence for each parameter whose 95 % set has one of these `ends`."""
    warnings = []
    for name, sides in ((name, levels["95"]) for name, levels in ends.items()):
        entry = analysis.config.parameters[name].entry
        edges = dict(zip(("lower", "upper"), entry.uniform or entry.loguniform or (), strict=True))
        where = " and ".join(f"the {side} edge of its prior, {edges[side]:g}," for side in sides)
        warnings.append(
            f"the posterior of {name} is piled against {where} so its intervals and the evidence depend on that "
            "range, which sets the limit where the data do not; widen the range"
        )
    return warnings


def sample_warnings(ess: float, sections: ConfigFile) -> list[str]:
    """Return a sentence if a sample of this effective size has ended short of `pmc.ess`."""
    pmc, is_default = sections.pmc, sections.pmc.ess == type(sections.pmc).ess
    if pmc.final_samples or ess >= pmc.ess or (sections.budget and is_default):
        return []
    key = "the budget" if sections.budget else "pmc.max_samples"
    return [
        f"the effective sample size is {ess:,.0f}, short of the {pmc.ess:,} of pmc.ess; raise {key} for more"
    ]


def new_physics_scales(config: Config, described: Described) -> dict[str, list[NewPhysicsScale]]:
    """Return the scales at the ends of each coefficient's 95 % set. One that contains the SM gives a lower limit.

    A coefficient that is tied to another, or shares its operator with another, is not one operator's strength.
    """
    varying = [name for name in config.standard_model if config.varies(name)]
    tied = sources(config.rules, [name for name in varying if not config.parameters[name].prior])
    values = {name: p.central for name, p in config.parameters.items()}
    scales: dict[str, list[NewPhysicsScale]] = {}
    for name, standard in config.standard_model.items():
        if (
            name not in described
            or name in tied
            or not moved_alone(name, varying)
            or not described[name]["sd"]
        ):
            continue
        intervals = np.array(described[name]["intervals"]["95"])
        # Draws stop just short of an edge of the prior, which may be the SM.
        slack = 1e-3 * np.diff(intervals)[:, 0]
        is_limit = bool(((intervals[:, 0] - slack <= standard) & (standard <= intervals[:, 1] + slack)).any())
        ends = intervals.ravel()
        by_prior = [ends[-(side == "upper")] for side in described[name].get("prior_ends", {}).get("95", ())]
        for end in (ends[[np.abs(ends - standard).argmax()]] if is_limit else ends).tolist():
            shift = end - standard
            if end not in by_prior and (scale := new_physics_scale(name, shift, values)):
                entry = NewPhysicsScale(value=end, shift=shift, scale_TeV=scale, lower_limit=is_limit)
                scales.setdefault(name, []).append(entry)
    return scales


def charm_shifts(
    analysis: Analysis, columns: Columns, weights: Array, efficiency: float
) -> CharmShifts | None:
    """Describe the binned charm model, if it is fitted. A bin's shift is the muons' common one plus its deviation."""
    theory = analysis.config.theory
    models = [model for model in theory.charm_models if isinstance(model, Binned)] if theory else []
    fitted = [(model, d) for model in models for d in model.deviations if d.name in columns]
    if not (theory and fitted):
        return None
    common = np.zeros(len(weights))
    for name in coefficient_of("C9", "mu").parameters:
        common += columns.get(name, analysis.central[name]) - theory.standard_model[name]
    bins = []
    for model, d in fitted:
        end = max(t.end_point(theory.inputs) for t in model.transitions if t.hadron == d.hadron)
        edges = [d.bin[0], min(d.bin[1], round(end, 2))]
        shift = describe(common + columns[d.name], weights, efficiency=efficiency)[0]
        bins.append(
            BinShift(
                parameter=d.name, label=d.symbol, meson=d.hadron, amplitude=d.amplitude, bin=edges, **shift
            )
        )
    return CharmShifts(common=describe(common, weights, efficiency=efficiency)[0], bins=bins)


POOR_FIT = 1e-3
NAMED_PULLS = 3
UNSETTLED = (
    "the search for the best fit did not settle, so a better point may exist; the posterior is unaffected"
)


def _number(row: NumberPull) -> str:
    return row["name"] + (f" of {row['experiment']}" if row["experiment"] else "")


def largest_pulls(pulls: Iterable[tuple[str, float]], count: int = NAMED_PULLS) -> str:
    """Return as text the `count` largest of these pairs of a name and a pull."""
    largest = sorted(pulls, key=lambda pair: -abs(pair[1]))[:count]
    return ", ".join(f"{name} ({pull:+z.1f}σ)" for name, pull in largest)


def fit_warnings(fit: BestFit) -> list[str]:
    """Return a sentence for each thing that is amiss with a best fit."""
    warnings = [] if fit["converged"] else [UNSETTLED]
    if "observables" not in fit:
        return warnings
    rows = sorted(fit["observables"], key=lambda row: -abs(row["fit_pull"]))
    if fit["p_value"] is not None and fit["p_value"] < POOR_FIT:
        far = [row for row in rows if row is rows[0] or abs(row["fit_pull"]) > 2]
        worst = largest_pulls((_number(row), row["fit_pull"]) for row in far)
        warnings.append(
            f"the best fit is a poor one: χ² = {fit['chi2']:.1f} for {fit['dof']} degree{'s' * (fit['dof'] > 1)} "
            f"of freedom, p {probability(fit['p_value'], '= ')}. Farthest from it: {worst}"
        )
    warnings += [
        f"{_number(row)} is {abs(row['fit_pull']):.1f}σ from the best fit: "
        + "measured {:.{n}g}, fitted {:.{n}g}, SM {:.{n}g}".format(
            row["measured"],
            row["fit"],
            row["sm"],
            n=2 + int(np.log10(10 + abs(row["measured"]) / row["error"])),
        )
        for row in rows
        if abs(row["fit_pull"]) > FAR
    ]
    pulled = [(row["name"], row["pull"]) for row in fit["nuisances"] if abs(row["pull"]) > FAR]
    if pulled:
        # Such a parameter has absorbed a number's distance, which only its pull against the SM then shows.
        cause = largest_pulls(((_number(row), row["sm_pull"]) for row in rows), 1)
        warnings.append(
            f"the best fit takes nuisance parameters far from their priors: {largest_pulls(pulled, len(pulled))}. "
            f"Farthest from the SM: {cause}"
        )
    return warnings
