"""Each stage's summary as a few lines for the terminal."""

from collections.abc import Callable, Iterable, Sequence
from math import floor, log10
from typing import Any

Summary = dict[str, Any]

SHOWN_MEANS = 4
SHOWN_MODES = 12


def table(rows: Iterable[Sequence[str]], indent: str = "  ") -> str:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def rounded(value: float, scale: float, digits: int = 3) -> str:
    """The value, to the decimal place of the last of `digits` digits of the scale."""
    if not scale > 0:
        return f"{value + 0:.6g}"
    last = floor(log10(scale)) - digits + 1
    first = floor(log10(max(abs(value), scale)))
    if -4 <= first < 7:
        return f"{value:.{max(0, -last)}f}"
    return f"{value / 10**first:.{min(first - last, 16)}f}e{first}"


def with_error(value: float, error: float) -> str:
    return f"{rounded(value, error, 2)} ± {rounded(error, error, 2)}"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f} %" if fraction >= 5e-4 else f"{100 * fraction:.1e} %"


def _sets(description: Summary) -> list[str]:
    scale = max(high - low for low, high in description["intervals"]["68"])
    return [
        " ∪ ".join(f"[{rounded(low, scale)}, {rounded(high, scale)}]" for low, high in intervals)
        for intervals in description["intervals"].values()
    ]


def _prerun(summary: Summary) -> str:
    return (
        f"{len(summary['groups'])} group(s) of chains from {summary['starts']:,} starts and "
        f"{summary['evaluations']:,} evaluations\n"
        f"  a mode that attracts less than {summary['missable_basin']:.2%} of the starts could have been missed"
    )


def _cluster(summary: Summary) -> str:
    return f"{sum(summary['components'])} components in {summary['groups']} group(s)"


def _pmc(summary: Summary) -> str:
    modes, k = summary["modes"], summary["pareto_k"]
    names = list(modes[0]["mean"])[:SHOWN_MEANS]
    rows = [["mode", "mass", "log Z", *(f"mean {name}" for name in names)]]
    for index, mode in enumerate(modes[:SHOWN_MODES], 1):
        means = (f"{mode['mean'][name]:.4g}" for name in names)
        rows.append([str(index), percent(mode["mass"]), f"{mode['log_evidence']:.3f}", *means])
    more = f"\n  and {len(modes) - SHOWN_MODES} lighter modes" if len(modes) > SHOWN_MODES else ""
    return (
        f"log Z = {with_error(summary['log_evidence'], summary['log_evidence_error'])}\n"
        f"  effective sample size {summary['ess']:,.0f} of {summary['samples']:,} "
        f"({percent(summary['ess_fraction'])}), perplexity {percent(summary['perplexity'])}, "
        f"Pareto k {'undefined' if k is None else f'{k:.2f}'}\n{table(rows)}{more}"
    )


def _marginals(summary: Summary) -> str:
    rows = [[name, *_sets(summary["parameters"][name])] for name in summary["shown"]]
    cropped = f", without the {summary['cropped']} heaviest draws" if summary["cropped"] else ""
    return f"smallest sets{cropped}\n{table([['parameter', '68 %', '95 %'], *rows])}"


def _predict(summary: Summary) -> str:
    rows = [["observable", "median", "16 %", "84 %", "smallest 68 % set"]]
    for name, d in summary["observables"].items():
        rows.append(
            [name, *(rounded(d[key], d["q84"] - d["q16"]) for key in ("median", "q16", "q84")), _sets(d)[0]]
        )
    return f"from the {summary['source']}, signs of the {summary['convention']} convention\n{table(rows)}"


def _mcmc(summary: Summary) -> str:
    jumps = "" if summary["jump_acceptance"] is None else f", jumps {percent(summary['jump_acceptance'])}"
    distances = summary["distance_to_pmc"]
    if distances:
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


_WRITERS: dict[str, Callable[[Summary], str]] = {
    "prerun": _prerun,
    "cluster": _cluster,
    "pmc": _pmc,
    "marginals": _marginals,
    "predict": _predict,
    "mcmc": _mcmc,
}


def summary_text(stage: str, summary: Summary) -> str:
    return f"{stage}: {_WRITERS[stage](summary)}"
