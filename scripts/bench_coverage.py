"""How often confidence intervals hold the true value: bench_coverage.py [EXPERIMENTS].

The pseudo-experiments are drawn here, apart from bfit's toys, and each gets its own profile and belt.
"""

import sys
from typing import Any

import numpy as np

import bfit
from bfit.config.sections import ProfileSection
from bfit.inference.belt import CONFIDENCE
from bfit.inference.fit import Fit, WarningsOnly
from bfit.inference.frequentist import profile_fit
from bfit.inference.maximum import ModeMaximum, maximum
from bfit.inference.standard import BestFits
from bfit.inference.summaries import Profile
from bfit.runtime.workers import Workers
from printing import markdown
from runs import in_processes, reference

TOYS = 1000
PLANE = {"x": {"uniform": [-3, 3]}, "y": {"uniform": [-3, 3]}}


def profile(
    parameters: dict[str, Any], data: dict[str, tuple[float, float]], toys: int, seed: int
) -> Profile:
    """That of x, from `data` that are expressions with their values and errors. No posterior is sampled."""
    analysis = bfit.load(
        {
            "theory": "current",
            "seed": seed,
            "parameters": parameters,
            "observables": {
                f"o{k}": {"expression": text, "sm": text.replace("x", "0").replace("y", "0")}
                for k, text in enumerate(data)
            },
            "measurements": [
                {"observable": f"o{k}", "value": value, "error": error}
                for k, (value, error) in enumerate(data.values())
            ],
        }
    )
    draws = analysis.sample_prior(200, seed)
    best = ModeMaximum(0, maximum(analysis.target, draws[:4]), 0.1 * np.eye(len(analysis.names)))
    best_fits, context = BestFits(analysis, [best], draws), Fit(analysis, Workers(1), WarningsOnly()).context
    vars(best_fits)["standard"] = None
    return profile_fit(best_fits, ProfileSection(parameters=["x"], toys=toys), context)[0]["parameters"]["x"]


def experiment(case: str, seed: int) -> list[bool]:
    """Whether Feldman and Cousins' intervals, and then Wilks', hold the truth."""
    first, second = np.random.default_rng([seed, 1]).standard_normal(2).tolist()
    if case == "boundary":
        parameters = {"x": {"uniform": [0, 10]}, "b": {"gaussian": {"mean": 0.6 * second, "sigma": 0.6}}}
        parameters["b"]["nuisance"] = True
        truth, data = 0.2, {"x + b": (0.2 + 0.8 * first, 0.8)}
    else:
        parameters, truth = PLANE, 1.0
        data = {"x**2 + y**2": (1 + 0.2 * first, 0.2), "y": (second, 1.0)}
    found = profile(parameters, data, TOYS, seed)
    kinds = found["feldman_cousins"], found["intervals"]
    return [any(a <= truth <= b for a, b in kind[level]) for kind in kinds for level in CONFIDENCE]


def miss(measured: float, printed: dict[str, list[float]]) -> float:
    """The largest distance from the ends in Feldman and Cousins' table."""
    found = profile({"x": {"uniform": [0, 10]}}, {"x": (measured, 1.0)}, 10_000, 0)["feldman_cousins"]
    return max(float(np.abs(np.subtract(found[level], [ends])).max()) for level, ends in printed.items())


def main(count: str = "1000") -> None:
    table, rows, n = reference("feldman-cousins"), [], int(count)
    print(
        f"{len(table)} rows of Feldman and Cousins' table X: at most {max(in_processes(miss, table.items())):.3f} off\n"
    )
    for case in ("boundary", "ring"):
        shares = np.mean(in_processes(experiment, [(case, seed) for seed in range(n)]), axis=0)
        rows.append([case, *(f"{100 * p:.1f} ± {100 * (p * (1 - p) / n) ** 0.5:.1f}" for p in shares)])
    print(markdown(["Covered, %", "Toys, 68.3", "Toys, 95", "Wilks, 68.3", "Wilks, 95"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
