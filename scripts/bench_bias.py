"""Whether a normalisation error biases a fitted rate: bench_bias.py [COUNT [SEED]].

Each pseudo-data set has eight bins of B⁺ → Kμμ, with errors of 8 % of their own and 10 % in common.
"""

import sys
from typing import Any

import numpy as np
from scipy import stats

import bfit
from bfit.inference.maximum import maximum
from printing import markdown
from runs import in_processes

OWN, SHARED = 0.08, 0.1
NAMES = [f"BR(B+->Kmumu)[{2 + k / 2},{2.5 + k / 2}]" for k in range(8)]
THEORY = bfit.load({"theory": "current", "predict": NAMES})
TRUTH = THEORY.predict({}, NAMES)
# The rate is proportional to A², but for 0.1 %. The other nuisance parameters are fixed.
PARAMETERS: dict[str, Any] = {name: THEORY.central[name] for name in THEORY.names}
PARAMETERS |= {"rate": {"uniform": [0.2, 2]}, "ckm_A": f"{PARAMETERS['ckm_A']} * sqrt(rate)"}


def fitted_rates(seed: int, index: int) -> list[float]:
    """Over the true one, at the best fit of each way to write the errors."""
    rng = np.random.default_rng([seed, index])
    values = TRUTH * (1 + SHARED * rng.standard_normal() + OWN * rng.standard_normal(len(NAMES)))
    entry = {"observables": NAMES, "values": values}
    normalised = {"measurements": [entry | {"errors": OWN * TRUTH, "normalisation": SHARED}]}
    covariance = np.diag((OWN * TRUTH) ** 2) + SHARED**2 * np.outer(values, values)
    rates = []
    for config in (
        normalised,
        normalised | {"theory_errors": "fixed"},
        {"measurements": [entry | {"covariance": covariance}]},
    ):
        analysis = bfit.load({"theory": "current", "parameters": PARAMETERS, **config})
        best = maximum(analysis.target, np.array([[analysis.central[name] for name in analysis.names]]))
        rates.append(round(float(analysis.predict(best.point, NAMES).sum() / TRUTH.sum()), 6))
    return rates


def main(count: str = "500", seed: str = "0") -> None:
    rates = np.array(in_processes(fitted_rates, [(int(seed), k) for k in range(int(count))])).T
    ways = (
        "`normalisation: 10%`",
        "… with `theory_errors: fixed`",
        "a `covariance` built from the measured rates",
    )
    rows = [[way, f"{own.mean():.3f} ± {stats.sem(own):.3f}"] for way, own in zip(ways, rates, strict=True)]
    print(markdown(["Errors written as", "Mean of the fitted rate over the true one"], rows))
    sys.exit(
        None if (np.abs(rates[:2].mean(axis=1) - 1) < 3 * stats.sem(rates[0])).all() else "the rate is biased"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
