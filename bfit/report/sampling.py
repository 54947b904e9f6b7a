"""The summaries of the sampling stages as a few lines for the terminal."""

from bfit.report import tables
from bfit.report.columns import table
from bfit.report.numbers import percent, with_error
from bfit.report.tables import Summary

SHOWN_MODES = 12


def prerun_text(summary: Summary) -> str:
    head = (
        f"{len(summary['groups'])} group(s) of chains from {summary['starts']:,} starts and "
        f"{summary['evaluations']:,} evaluations"
    )
    if summary.get("single_mode"):
        return f"{head}\n  no other mode was looked for (prerun.single_mode)"
    basin = summary["missable_basin"]
    text = (
        f"{head}\n  a mode that attracts less than {100 * basin:.2f} % of the starts could have been missed"
    )
    if (hidden := summary.get("missable_basin_nuisances", basin)) > basin:
        text += (
            f";\n  less than {100 * hidden:.1f} % if it differs from the others in nuisance parameters alone"
        )
    return text


def cluster_text(summary: Summary) -> str:
    return f"{sum(summary['components'])} components in {summary['groups']} group(s)"


def pmc_headline(summary: Summary) -> str:
    return (
        f"log Z = {with_error(summary['log_evidence'], summary['log_evidence_error'])}\n"
        f"  effective sample size {summary['ess']:,.0f} from {summary.get('draws', summary['samples']):,} draws; "
        f"efficiency {percent(summary['ess_fraction'])}, perplexity {percent(summary['perplexity'])}"
    )


def pmc_text(summary: Summary) -> str:
    header, *rows = tables.modes_table(summary, summary["shown"]).rows
    header = [*header[:4], *(f"mean {name}" for name in header[4:])]
    more = f"\n  and {len(rows) - SHOWN_MODES} lighter modes" if len(rows) > SHOWN_MODES else ""
    return f"{pmc_headline(summary)}\n{table([header, *rows[:SHOWN_MODES]])}{more}"


def mcmc_text(summary: Summary) -> str:
    jumps = "" if summary["jump_acceptance"] is None else f", jumps {percent(summary['jump_acceptance'])}"
    if distances := summary["distance_to_pmc"]:
        name = max(distances, key=distances.get)
        comparison = (
            f"the largest difference from pmc's cumulative marginals is {distances[name]:.4f}, in {name}"
        )
    else:
        comparison = "there is no up-to-date pmc.h5 to compare with"
    return (
        f"R = {summary['r_max']:.4f} at most, over {summary['chains']} chains with {summary['moves']} moves\n"
        f"  accepted: local steps {percent(summary['acceptance'])}{jumps}\n  {comparison}"
    )
