"""The fits of today's data: three seeds of each, the fixed covariance beside them, and what the result depends on.

With a path as its argument, it also saves the figure of docs/validation/current.md there.
"""

import sys
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import interpolate, stats

import bfit
from bfit.inference.model import fixed_errors, joint_gaussian
from bfit.report.figures.densities import draw_triangle
from bfit.result import Result
from printing import markdown

SEEDS = range(3)
QUICK = {"pmc": {"ess": 20_000}}
DIMUON = ["B+->Kmumu", "B0->Kmumu", "B0->K*mumu", "B+->K*mumu", "Bs->phimumu", "Lb->Lmumu", "Bs->mumu"]
STANDARD = bfit.load("current/sm")


def nuisances(prefix: str) -> list[str]:
    return [name for name in STANDARD.free if name.startswith(prefix)]


def v_cb(mean: float, sigma: float) -> dict[str, Any]:
    """In units of 10⁻³, as a prior on A = |V_cb|/λ²."""
    unit = 1e-3 / STANDARD.central["ckm_lambda"] ** 2
    return {"parameters": {"ckm_A": {"gaussian": {"mean": mean * unit, "sigma": sigma * unit}}}}


VARIATIONS: dict[str, dict[str, Any]] = {
    "fixed covariance": {"theory_errors": "fixed"},
    "the set `b2s-2026`": {"measurements": [{"set": "b2s-2026"}]},
    "10³ V_cb = 41.1 ± 1.2": v_cb(41.1, 1.2),
    "10³ V_cb = 40.7 ± 1.3": v_cb(40.7, 1.3),
    "10³ V_cb = 39.5 ± 0.5": v_cb(39.5, 0.5),
    "no exclusive dimuon rates": {
        "measurements": [{"set": "current", "exclude": {"observables": "BR", "decays": DIMUON}}]
    },
    "`current-ff2023-phi`": {"theory": "current-ff2023-phi"},
    "`current-ff2023`": {"theory": "current-ff2023"},
    "no light resonances": {"parameters": dict.fromkeys(nuisances("res_"), 0)},
    "an SM error of C9 twice as large": {"scale_priors": {"sm_C9": 2}},
    "an SM value of C9 = 4.27": {"parameters": {"C9": 4.27}},
    "no charm-loop terms": {"parameters": dict.fromkeys(nuisances("charm_"), 0)},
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
        f"{pull:.2f}σ",
        f"{result.ess:,.0f}",
    ]


def following_covariance() -> str:
    """The Gaussian likelihood whose theory covariance is computed anew at each dC9."""
    nodes, chi2, log_peaks = np.linspace(-1.6, 0, 9), [], []
    for shift in nodes:
        analysis = bfit.load({"extends": "current/sm", "parameters": {"dC9": shift}})
        theory = fixed_errors(analysis, analysis.measurements, ()).covariance
        density = joint_gaussian(analysis.measurements, theory)
        chi2.append(density.chi2(analysis.predictions(analysis.measured, [], np.empty((1, 0)))[0]))
        log_peaks.append(density.log_peak)
    shifts, rows = np.linspace(-1.6, 0, 1601), []
    for name, values in (("χ²", chi2), ("−2 ln L", chi2 - 2 * np.array(log_peaks))):
        curve = interpolate.CubicSpline(nodes, values)(shifts)
        inside = shifts[curve < curve.min() + 1]
        best = f"{shifts[curve.argmin()]:.2f} ± {np.ptp(inside) / 2:.2f}"
        rows.append([name, best, f"{np.sqrt(curve[-1] - curve.min()):.1f}σ"])
    return markdown(["With a covariance that follows dC9, the least", "dC9", "Pull"], rows)


def save_figure(path: str) -> None:
    names, layers = ["dC9", "dC10"], []
    for label, variation in (
        ("sampled", ""),
        ("fixed covariance", "fixed covariance"),
    ):
        result = fit("c9-c10", 0, variation)
        layers.append(replace(result.layer(names, label), best_fits=[]))
    draw_triangle(layers, names, result.marks, {"dC9": (-1.6, 0.2), "dC10": (-0.3, 0.8)}).savefig(
        path, dpi=130
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # the verdicts and notices of thirty fits
    if len(sys.argv) > 1:
        save_figure(sys.argv[1])
    cases = [(config, seed) for config in ("sm", "c9", "c9-c10", "primed") for seed in SEEDS]
    cases += [(config, 0, "fixed covariance") for config in ("c9-c10", "primed")]
    cases += [("c9", 0, variation) for variation in VARIATIONS]
    print(following_covariance(), end="\n\n")
    print(markdown(HEADER, []), flush=True)
    for case in cases:
        print(f"| {' | '.join(row(*case))} |", flush=True)
