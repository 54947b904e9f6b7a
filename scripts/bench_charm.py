"""The charm models: `speed` beside EOS, the manual's `table` and figure, three `seeds`, the `closure` test.

Name some of these parts, or none for all.
"""

import json
import subprocess
import sys
import time
import timeit
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import bfit
from bfit.config.load import load_config
from bfit.inference.analysis import Analysis
from bfit.inference.descriptions import charm_shifts
from bfit.inference.fit import Fit
from bfit.report.drawing import Drawing
from bfit.result import Result, fitted
from printing import markdown

HERE = Path(__file__).resolve().parent
FIGURE = HERE.parent / "docs" / "figures" / "charm-shifts.png"
QUICK = {"prerun": {"single_mode": True}, "pmc": {"ess": 10_000}}
"""For the table and the closure test, whose many fits have one mode each."""
BELOW_6 = {"measurements": [{"set": "current", "q2": [0, 6]}]}


def dispersive(**options: float) -> dict[str, Any]:
    return {"models": {"charm": {"model": "dispersive", **options}}}


CASES = {
    "`polynomial`": {},
    "… priors twice as wide": {"scale_priors": {"charm_*": 2}},
    "`dispersive`, σ_H = 0.003": dispersive(sigma_H=0.003),
    "`dispersive`, σ_H = 0.01": dispersive(),
    "`dispersive`, σ_H = 0.03": dispersive(sigma_H=0.03),
    "… σ_H = 0.01, order 7": dispersive(order=7),
    "… σ_H = 0.01, no bins above 6 GeV²": dispersive() | BELOW_6,
    "`agnostic`": {"models": {"charm": "agnostic"}},
}


def fit(base: str, changes: dict[str, Any], seed: int = 0) -> tuple[Result, float]:
    """With the CPU seconds that it took."""
    start = time.process_time()
    return bfit.fit({"extends": base, **changes}, seed=seed, jobs=1), time.process_time() - start


@cache
def common_shift() -> tuple[Result, float]:
    return fit("current/c9", {})


def moments(result: Result) -> str:
    mean = np.average(result["dC9"], weights=result.weights)
    return f"{mean:.3f} ± {np.average((result['dC9'] - mean) ** 2, weights=result.weights) ** 0.5:.3f}"


def log_factor(first: Result, second: Result) -> str:
    error = np.hypot(first.log_evidence_error, second.log_evidence_error)
    return f"{first.log_evidence - second.log_evidence:.2f} ± {error:.3f}"


def table() -> str:
    rows = []
    for name, changes in CASES.items():
        shifted = fit("current/c9", changes | QUICK)[0] if changes else common_shift()[0]
        rows.append([name, moments(shifted), log_factor(shifted, fit("current/sm", changes | QUICK)[0])])
        print(*rows[-1], file=sys.stderr)
    binned = fit("charm/binned", QUICK)[0]
    rows.append(
        ["`binned`, against one common shift", moments(binned), log_factor(binned, common_shift()[0])]
    )
    columns = {name: binned[name] for name in binned.names}
    shifts = charm_shifts(bfit.load("charm/binned"), columns, binned.weights)
    FIGURE.write_bytes(Drawing("binned.draw_shifts", shifts).render()[0])
    return markdown(["Charm loop", "dC9", "ln B"], rows)


def seeds() -> str:
    rows = []
    for seed in range(3):
        result, seconds = fit("charm/dispersive", {}, seed)
        evidence = f"{result.log_evidence:.3f} ± {result.log_evidence_error:.3f}"
        rows.append(
            [seed, moments(result), evidence, f"{result.ess:,.0f}", f"{seconds / common_shift()[1]:.1f}"]
        )
    return markdown(["Seed", "dC9", "log Z", "ESS", "CPU time over that of current/c9"], rows)


def closure() -> str:
    """Asimov data. The hadronic shift, −0.6 (q² − 1), is made with the terms of the agnostic model."""
    agnostic = bfit.load("charm/agnostic")
    hadronic = {name: -0.6 for name in agnostic.names if name.startswith("charm_b_") and "_im" not in name}
    truths = {"dC9 = −1": {"dC9": -1.0}, "hadronic, 0 to −3": hadronic | {"charm_a9": 0.6}}
    rows = []
    for name, truth in truths.items():
        forecast = {"measurements": [{"set": "current", "asimov": truth, "scale_errors": 1 / 3}]}
        data = bfit.load({"extends": "charm/agnostic", **forecast}).measurements
        # The fitted models lack the parameters of the truth, so they get the moved measurements as they are.
        data = [replace(m, entry=m.entry.model_copy(update={"asimov": None})) for m in data]
        common, separate = (
            fitted(Fit(Analysis(replace(load_config({"extends": base, **QUICK}), measurements=data))))
            for base in ("current/c9", "charm/binned")
        )
        rows.append([name, moments(common), log_factor(separate, common)])
        print(*rows[-1], file=sys.stderr)
    return markdown(["Pseudo-data", "common dC9", "ln B, separate shifts against a common one"], rows)


def speed() -> str:
    """The observables of eos_charm.py. Ours holds the J/ψ data in its coordinates, and is timed with the bound."""
    low = [[0.1, 0.98], [1.1, 2.5], [2.5, 4], [4, 6], [6, 8]]
    names = [f"BR(B+->Kmumu){edges}" for edges in [low[0], [1.1, 2], *([k, k + 1] for k in range(2, 8))]]
    angular = ("BR", "FL", "AFB", "S3", "S4", "S5", "S7", "S8", "S9")
    names += [f"{quantity}(B0->K*mumu){edges}" for quantity in angular for edges in low]
    names += [f"BR(Bs->phimumu){edges}" for edges in low]
    names += [
        f"{q}(Bs->phimumu){edges}" for q in ("FL", "S3", "S4", "S7") for edges in [low[0], [1.1, 4], *low[3:]]
    ]
    values = bfit.load("charm/dispersive").predict({"dC9": -1.0}, names).ravel().tolist()
    data = [
        {
            "observable": name,
            "value": value,
            "error": 0.1 * value if "BR" in name else 0.05,
            "convention": "lhcb",
        }
        for name, value in zip(names, values, strict=True)
    ]
    analysis = bfit.load({"extends": "charm/dispersive", "measurements": data})
    points, bound = analysis.sample_prior(15_000, seed=0), analysis.prior_factor(analysis.names)
    times = timeit.repeat(
        lambda: analysis.log_likelihood(points) + bound(points), timer=time.process_time, number=1, repeat=15
    )
    ours = min(times) / len(points)
    done = subprocess.run(
        [sys.executable, HERE / "eos_charm.py"], capture_output=True, text=True, check=False
    )
    row = [f"{len(names)}", f"{1e6 * ours:.1f} µs", "not installed", ""]
    if done.returncode == 0:
        eos = json.loads(done.stdout.splitlines()[-1])
        row[2:] = (
            f"{eos['version']}: {1e3 * eos['seconds']:.0f} ms",
            f"{round(eos['seconds'] / ours, -2):,.0f}",
        )
    return markdown(["Dilepton observables", "One likelihood", "EOS", "Ratio"], [row])


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    parts = {part.__name__: part for part in (speed, table, seeds, closure)}
    for chosen in sys.argv[1:] or parts:
        print(parts[chosen](), end="\n\n", flush=True)
