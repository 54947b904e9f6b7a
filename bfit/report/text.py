"""Each stage's summary as a few lines for the terminal."""

from collections.abc import Callable, Iterable, Sequence

from bfit.report import tables
from bfit.report.numbers import percent, with_error
from bfit.report.tables import Summary

SHOWN_MODES = 12


def table(rows: Iterable[Sequence[object]], indent: str = "  ") -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _prerun(summary: Summary) -> str:
    return (
        f"{len(summary['groups'])} group(s) of chains from {summary['starts']:,} starts and "
        f"{summary['evaluations']:,} evaluations\n"
        f"  a mode that attracts less than {100 * summary['missable_basin']:.2f} % of the starts could have been missed"
    )


def _cluster(summary: Summary) -> str:
    return f"{sum(summary['components'])} components in {summary['groups']} group(s)"


def pmc_headline(summary: Summary) -> str:
    k = summary["pareto_k"]
    return (
        f"log Z = {with_error(summary['log_evidence'], summary['log_evidence_error'])}\n"
        f"  effective sample size {summary['ess']:,.0f} of {summary['samples']:,} "
        f"({percent(summary['ess_fraction'])}), perplexity {percent(summary['perplexity'])}, "
        f"Pareto k {'undefined' if k is None else f'{k:.2f}'}"
    )


def _pmc(summary: Summary) -> str:
    header, *rows = tables.modes_table(summary, summary["shown"]).rows
    header = [*header[:4], *(f"mean {name}" for name in header[4:])]
    more = f"\n  and {len(rows) - SHOWN_MODES} lighter modes" if len(rows) > SHOWN_MODES else ""
    return f"{pmc_headline(summary)}\n{table([header, *rows[:SHOWN_MODES]])}{more}"


def _marginals(summary: Summary) -> str:
    def rows(described: Summary) -> str:
        shown = tables.parameters_table({name: described[name] for name in summary["shown"]})
        return table([row[0], *row[4:]] for row in shown.rows)

    cropped = f", without the {summary['cropped']} heaviest draws" if summary["cropped"] else ""
    parts = [f"whole posterior{cropped}\n{rows(summary['parameters'])}"]
    return "\n".join(
        parts + [f"  within mode {m['mode']}\n{rows(m['parameters'])}" for m in summary["modes"]]
    )


def _predict(summary: Summary) -> str:
    def rows(described: Summary) -> str:
        return table(row[:5] for row in tables.predictions_table(described).rows)

    parts = [
        f"from the {summary['source']}, signs of the {summary['convention']} convention\n{rows(summary['observables'])}"
    ]
    return "\n".join(
        parts + [f"  within mode {m['mode']}\n{rows(m['observables'])}" for m in summary["modes"]]
    )


def _gof(summary: Summary) -> str:
    dof = summary["modes"][0].get("dof")
    headline = "best fits" + ("" if dof is None else f", with {dof} degrees of freedom")
    return f"{headline}\n{table(tables.gof_table(summary, summary['shown']).rows)}"


def _mcmc(summary: Summary) -> str:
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


def _reference(summary: Summary) -> str:
    text = f"the signal's posterior\n{table(tables.reference_table(summary).rows)}"
    if prior := summary.get("lookalike"):
        low, high = prior["range"]
        text += (
            f"\n  look-alike prior on {', '.join(prior['parameters'])}, with the {prior['surface']} surface term\n"
            f"  the domain gives {low:.3g} to {high:.3g}, which holds {percent(prior['reachable'])} of the posterior; "
            f"there the prior maps back to it within {prior['cdf_difference']:.4f}"
        )
    return text


_WRITERS: dict[str, Callable[[Summary], str]] = {
    "reference": _reference,
    "prerun": _prerun,
    "cluster": _cluster,
    "pmc": _pmc,
    "marginals": _marginals,
    "predict": _predict,
    "gof": _gof,
    "mcmc": _mcmc,
}


def summary_text(stage: str, summary: Summary) -> str:
    return f"{stage}: {_WRITERS[stage](summary)}"
