"""Each stage's summary as a few lines for the terminal."""

from collections.abc import Callable

from bfit.report import tables
from bfit.report.columns import table
from bfit.report.numbers import percent
from bfit.report.sampling import cluster_text, mcmc_text, pmc_text, prerun_text
from bfit.report.tables import Summary
from bfit.report.verdict import largest_pulls

SHOWN_DERIVED = 6


def _marginals(summary: Summary) -> str:
    names = [*summary["shown"], *summary.get("derived", [])[:SHOWN_DERIVED]]

    def rows(described: Summary) -> str:
        shown = tables.parameters_table({name: described[name] for name in names})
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
    best, parts = summary["modes"][0], ["best fits", table(tables.gof_table(summary, summary["shown"]).rows)]
    if "r_like" in best:
        parts.append(table(tables.thesis_table(summary).rows))
    if "observables" in best:
        parts += ["  the largest pulls, in σ", table(tables.largest_pulls_table(best, 3).rows)]
    if rows := best.get("nuisances"):
        parts.append(f"  most pulled nuisances: {largest_pulls(rows, 'pull')}")
    return "\n".join(parts)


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
    "prerun": prerun_text,
    "cluster": cluster_text,
    "pmc": pmc_text,
    "marginals": _marginals,
    "predict": _predict,
    "gof": _gof,
    "mcmc": mcmc_text,
}


def summary_text(stage: str, summary: Summary) -> str:
    return f"{stage}: {_WRITERS[stage](summary)}"
