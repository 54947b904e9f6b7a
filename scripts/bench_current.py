"""The fits of today's data: three seeds of each, the fixed covariance beside them, and what the result depends on.

With a path as its argument, it also saves the figure of docs/current.md there.
"""

import sys
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import stats

import bfit
from bfit.api.result import Result
from bfit.report.figures.triangle import draw
from bfit.stages.descriptions import triangle_of
from runs import markdown

SEEDS = range(3)
QUICK = {"pmc": {"ess": 20_000}}
CHARM = [
    name for name, p in bfit.load("current/sm").config.parameters.items() if "charm_" in name and p.prior
]
VARIATIONS: dict[str, dict[str, Any]] = {
    "fixed covariance": {"theory_errors": "fixed"},
    "an SM value of C9 = 4.27": {"parameters": {"C9": 4.27}},
    "no charm-loop terms": {"parameters": dict.fromkeys(CHARM, 0)},
    "charm-loop priors twice as wide": {"scale_priors": {"charm_*": 2}},
    "no B → Kμμ": {"measurements": [{"set": "current", "exclude": {"decays": ["B+->Kmumu", "B0->Kmumu"]}}]},
    "no bins at high q²": {"measurements": [{"set": "current", "q2": [0, 6]}]},
    "LHCb 2025 alone, to 8 GeV²": {"measurements": [{"set": "lhcb-2512.18053", "extras": "6-to-8"}]},
}
HEADER = ["Config", "With", "Mean ± sd", "ln Z", "ln B", "χ² / dof", "p", "Pull", "ESS"]


def fit(config: str, seed: int = 0, variation: str = "") -> Result:
    changes = VARIATIONS[variation] | QUICK if variation else {}
    return bfit.fit({"extends": f"current/{config}", **changes}, seed=seed, jobs=1)


@cache
def standard(variation: str) -> tuple[float, float]:
    """ln Z and the least χ² of the SM."""
    if variation == "fixed covariance":
        # Nothing is left to sample.
        analysis = bfit.load({"extends": "current/c9", **VARIATIONS[variation]})
        value = float(analysis.log_likelihood([0]))
        return value, 2 * (analysis.measured_likelihood.terms[0][0].log_peak - value)
    result = fit("sm", 0, variation)
    return result.log_evidence, result.best_fit["chi2"]


def row(config: str, seed: int = 0, variation: str = "") -> list[str]:
    result, (log_evidence, chi2) = fit(config, seed, variation), standard(variation)
    best, moments = result.best_fit, []
    for name in (name for name in result.names if name.startswith("dC")):
        mean = result.weights @ result[name]
        moments.append(f"{name} = {mean:.3f} ± {np.sqrt(result.weights @ (result[name] - mean) ** 2):.3f}")
    pull = stats.norm.isf(stats.chi2.sf(chi2 - best["chi2"], len(moments)) / 2) if moments else 0
    return [
        f"`current/{config}`",
        variation or f"seed {seed}",
        ", ".join(moments),
        f"{result.log_evidence:.3f} ± {result.log_evidence_error:.3f}",
        f"{result.log_evidence - log_evidence:.2f}",
        f"{best['chi2']:.1f} / {best['dof']}",
        f"{best['p_value']:.1g}",
        f"{pull:.1f}σ",
        f"{result.ess:,.0f}",
    ]


def save_figure(path: str) -> None:
    names, layers = ["dC9", "dC10"], []
    for label, variation in (
        ("sampled", ""),
        ("fixed covariance", "fixed covariance"),
    ):
        result = fit("c9-c10", 0, variation)
        drawing = triangle_of(
            {n: result[n] for n in names}, result.weights, names, result.standard_model, {}, []
        )
        layers.append(replace(drawing.arguments[0][0], label=label))
    draw(layers, names, dict.fromkeys(names, 0.0), {"dC9": (-1.6, 0.2), "dC10": (-0.3, 0.8)}).savefig(
        path, dpi=130
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # the verdicts and notices of thirty fits
    if len(sys.argv) > 1:
        save_figure(sys.argv[1])
    cases = [(config, seed) for config in ("sm", "c9", "c9-c10", "primed") for seed in SEEDS]
    cases += [(config, 0, "fixed covariance") for config in ("c9-c10", "primed")]
    cases += [("c9", 0, variation) for variation in VARIATIONS]
    print(markdown(HEADER, []), flush=True)
    for case in cases:
        print(f"| {' | '.join(row(*case))} |", flush=True)
