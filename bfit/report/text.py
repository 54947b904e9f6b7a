"""What the terminal shows: each stage's summary, `bfit list` and `bfit check`."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence

from bfit.arrays import slices
from bfit.errors import listed
from bfit.inference.analysis import Analysis
from bfit.inference.descriptions import largest_pulls
from bfit.inference.influence import groups_of
from bfit.inference.summaries import (
    MAX_SHOWN,
    BestFit,
    ClusterSummary,
    Described,
    GofSummary,
    MarginalsSummary,
    McmcSummary,
    PmcSummary,
    PredictSummary,
    PrerunSummary,
    ProfileSummary,
    ReferenceSummary,
)
from bfit.measurements import normalisations
from bfit.parsing.priors import TheoryParameter
from bfit.physics.observables import DecayObservable, quantities, valid_bins
from bfit.physics.theory_files import TheorySet, load_theory
from bfit.report import tables
from bfit.report.cells import percent, with_error
from bfit.report.markup import aligned

SHOWN_MODES = 12


def basin_text(basin: float) -> str:
    """Return what a search with this `missable_basin` could have missed."""
    return f"a mode that attracts less than {100 * basin:.2f} % of the starts could have been missed"


def pull_text(fit: BestFit | ProfileSummary) -> str | None:
    """Return a best fit set against the SM's, or None if it is the SM's or was not compared."""
    if "delta_chi2" not in fit or (fit["pull_dof"] == 0 and fit["pull_sigma"] is not None):
        return None
    gain, dof, pull = f"against the SM: Δχ² = {fit['delta_chi2']:z.1f}", fit["pull_dof"], fit["pull_sigma"]
    if pull is None:
        return f"{gain}; no pull, which needs a fit at least as good as the SM, with the SM within its ranges"
    return f"{gain} for {dof} degree{'s' * (dof > 1)} of freedom, a pull of {pull:.1f}σ"


def prerun_text(summary: PrerunSummary) -> str:
    """Return what the search found, and what it could have missed."""
    head = (
        f"{len(summary['groups'])} group(s) of chains from {summary['starts']:,} starts and "
        f"{summary['evaluations']:,} evaluations"
    )
    if summary.get("single_mode"):
        return f"{head}\n  no other mode was looked for (prerun.single_mode)"
    basin = summary["missable_basin"]
    text = f"{head}\n  {basin_text(basin)}"
    if (hidden := summary.get("missable_basin_nuisances", basin)) > basin:
        text += (
            f";\n  less than {100 * hidden:.1f} % if it differs from the others in nuisance parameters alone"
        )
    return text


def cluster_text(summary: ClusterSummary) -> str:
    """Return the size of the first proposal."""
    return f"{sum(summary['components'])} components in {summary['groups']} group(s)"


def pmc_headline(summary: PmcSummary) -> str:
    """Return the evidence and the quality of the sample."""
    head = f"log Z = {with_error(summary['log_evidence'], summary['log_evidence_error'])}\n"
    head += f"  effective sample size {summary['ess']:,.0f} from "
    if chains := summary.get("chains"):
        return f"{head}{summary['samples']:,} states of {chains:,} tempered mixture chains"
    return (
        f"{head}{summary.get('draws', summary['samples']):,} draws; "
        f"efficiency {percent(summary['ess_fraction'])}, perplexity {percent(summary['perplexity'])}"
    )


def pmc_text(summary: PmcSummary) -> str:
    """Return the headline and the table of modes."""
    header, *rows = tables.modes_table(summary, summary["shown"]).rows
    header = [*header[:4], *(f"mean {name}" for name in header[4:])]
    more = f"\n  and {len(rows) - SHOWN_MODES} lighter modes" if len(rows) > SHOWN_MODES else ""
    return f"{pmc_headline(summary)}\n{aligned([header, *rows[:SHOWN_MODES]])}{more}"


def mcmc_text(summary: McmcSummary) -> str:
    """Return how well the chains agree with each other and with pmc."""
    jumps = "" if summary["jump_acceptance"] is None else f", jumps {percent(summary['jump_acceptance'])}"
    if distances := summary["distance_to_pmc"]:
        name = max(distances, key=distances.__getitem__)
        comparison = (
            f"the largest difference from pmc's cumulative marginals is {distances[name]:.4f}, in {name}"
        )
    else:
        comparison = "there is no up-to-date pmc.h5 to compare with"
    return (
        f"R = {summary['r_max']:.4f} at most, over {summary['chains']} chains with {summary['moves']} moves\n"
        f"  accepted: local steps {percent(summary['acceptance'])}{jumps}\n  {comparison}"
    )


SHOWN_DERIVED = 6


def marginals_text(summary: MarginalsSummary) -> str:
    """Return the smallest sets of the fitted parameters, and of some derived ones."""
    names = dict.fromkeys([*summary["shown"], *summary["fitted"], *summary["derived"][:SHOWN_DERIVED]])

    def rows(described: Described) -> str:
        shown = tables.parameters_table({name: described[name] for name in names})
        return aligned([row[0], *row[4:]] for row in shown.rows)

    cropped = f", without the {summary['cropped']} heaviest draws" if summary["cropped"] else ""
    modes = (f"\n  within mode {m['mode']}\n{rows(m['parameters'])}" for m in summary["modes"])
    return f"whole posterior{cropped}\n{rows(summary['parameters'])}{''.join(modes)}"


def predict_text(summary: PredictSummary) -> str:
    """Return the quantiles and the 68 % set of each prediction."""

    def rows(described: Described) -> str:
        return aligned([*row[:5], *row[6:]] for row in tables.predictions_table(described).rows)

    head = f"from the {summary['source']}, signs of the {summary['convention']} convention"
    modes = (f"\n  within mode {m['mode']}\n{rows(m['observables'])}" for m in summary["modes"])
    return f"{head}\n{rows(summary['observables'])}{''.join(modes)}"


def gof_text(summary: GofSummary) -> str:
    """Return the best fits and the largest pulls."""
    best = summary["modes"][0]
    names = summary["shown"]
    parts = ["best fits", aligned(tables.gof_table(summary, names[:MAX_SHOWN]).rows)]
    for own in (names[part] for part in slices(len(names), MAX_SHOWN)[1:]):
        parts.append(aligned([row[0], *row[3 : 3 + len(own)]] for row in tables.gof_table(summary, own).rows))
    highest = max(summary["modes"], key=lambda fit: fit.get("delta_chi2", 0))
    if pull := pull_text(highest):
        parts.append("  " + f"mode {highest['mode']} " * (len(summary["modes"]) > 1) + pull)
    if "r_like" in best:
        parts.append(aligned(tables.thesis_table(summary).rows))
    if "observables" in best:
        parts += ["  the largest pulls, in σ", aligned(tables.largest_pulls_table(best, 3).rows)]
    if rows := best.get("nuisances"):
        parts.append(f"  most pulled nuisances: {largest_pulls((row['name'], row['pull']) for row in rows)}")
    return "\n".join(parts)


def reference_text(summary: ReferenceSummary) -> str:
    """Return the reference posterior's quantiles, and how well the look-alike prior serves it."""
    text = f"the signal's posterior\n{aligned(tables.reference_table(summary).rows)}"
    if prior := summary.get("lookalike"):
        low, high = prior["range"]
        text += (
            f"\n  look-alike prior on {', '.join(prior['parameters'])}, with the {prior['surface']} surface term\n"
            f"  the domain gives {low:.3g} to {high:.3g}, which holds {percent(prior['reachable'])} of the posterior; "
            f"there the prior maps back to it within {prior['cdf_difference']:.4f}"
        )
    return text


def list_theory(topic: str, theory: str) -> str:
    """Return the list of the parameters or the observables of the theory of this name."""
    return (_parameters if topic == "parameters" else _observables)(load_theory(theory))


def _parameters(theory_set: TheorySet) -> str:
    content, groups = theory_set.content, defaultdict[str, dict[str, TheoryParameter]](dict)
    shared = normalisations.nuisances(normalisations.PREFIX + name for name in normalisations.shared())
    for name, entry in (content.nuisances | shared).items():
        groups[entry.group][name] = entry
    parts = {
        "Wilson coefficients: can be fitted, and otherwise keep these values": content.coefficients,
        "Shifts of the coefficients: can be fitted, and are otherwise zero": theory_set.shifts,
        **{
            f"Nuisance parameters{group and f', {group}'}: fitted if a measurement depends on them": entries
            for group, entries in groups.items()
        },
        "Fixed inputs: can be set, but not fitted": content.inputs,
    }
    return "\n\n".join(
        f"{title}\n" + aligned([name, str(entry), entry.meaning] for name, entry in entries.items())
        for title, entries in parts.items()
    )


def _observables(theory_set: TheorySet) -> str:
    theory = theory_set.theory()
    lines = [
        "Write QUANTITY(DECAY)[LOW,HIGH], as in AFB(B0->K*mumu)[1,6]. † marks a sign that depends on the convention.",
        "RBR(DECAY/DECAY) is the ratio of the rates of two decays without bins.",
    ]
    for name, decay in theory.decays.items():
        marked = " ".join(q + "†" * DecayObservable.of(q, decay).flips for q in quantities(decay))
        bins = valid_bins(decay, theory)
        lines.append(f"\n{name}" + (f", in bins within {bins}" if bins else ""))
        lines.append(textwrap.fill(marked, 100, initial_indent="  ", subsequent_indent="  "))
    for model in (model for model in theory.models if model.observables):
        names = textwrap.fill(" ".join(model.observables), 100, break_on_hyphens=False)
        lines += [f"\nOf the model {model.name}, written just so", textwrap.indent(names, "  ")]
    return "\n".join(lines)


def describe_analysis(analysis: Analysis, every: bool = False) -> str:
    """Return what `bfit check` prints of an analysis: its nuisances by group, or with `every` one by one."""
    config, groups = analysis.config, groups_of(analysis, analysis.names)
    origin = "from " + " or ".join(
        f"`{key}`" for key in config.sections.given("smeft", "wcxf", "coefficients")
    )

    def entries(names: Sequence[str], otherwise: str = "") -> list[list[str]]:
        parameters = {name: config.parameters[name] for name in names}
        return [
            [name, str(p.entry) if p.place or not otherwise else otherwise] for name, p in parameters.items()
        ]

    derived = entries(analysis.derived_names, origin)
    if not every and (implicit := [name for name, text in derived if text == origin]):
        derived = [row for row in derived if row[1] != origin] + [[listed(implicit), origin]]
    # What the config says itself is always shown.
    written = [name for names in groups.values() for name in names if every or config.parameters[name].place]
    nuisances = [[group, f"{len(names)}: {listed(names)}"] for group, names in groups.items()]
    counts = Counter(o.process or o.quantity for m in config.measurements for o in m.observables)
    parts = {
        f"fitted parameters: {len(analysis.of_interest)}": entries(analysis.of_interest),
        f"derived parameters: {len(analysis.derived_names)}": derived,
        f"nuisance parameters: {sum(map(len, groups.values()))}": nuisances + entries(written),
        f"measurements: {counts.total()}": [[decay, str(count)] for decay, count in counts.items()],
    }
    facts = [
        f"own likelihood: {config.likelihood or 'none'}",
        f"theory: {config.theory_set.name if config.theory_set else 'none'}",
        f"predictions: {len(config.predictions)}, signs of the {config.sections.convention} convention",
    ]
    blocks = [
        f"{title}\n{aligned(rows, '    ')}".rstrip()
        for title, rows in parts.items()
        if rows or "derived" not in title
    ]
    return "\n  ".join([f"{config.source} is valid.", *blocks, *facts])
