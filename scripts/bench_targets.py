"""The densities of known evidence, with default settings."""

import numpy as np

import bfit
from runs import fitted, markdown, side_by_side, summary, verdict

# The least ESS fraction of each. The slowest comes first, so that the others run beside it.
TARGETS = {"toy-100": 0.3, "toy-42": 0.6, "toy-22": 0.8} | dict.fromkeys(
    ["toy-2", "flat-12", "flat-32", "rotated", "ring", "bananas", "ill-conditioned", "heavy-tails"], 0.0
)
TARGETS["unequal-widths"] = 0.0
SEEDS = 20


def true_log_evidence(config: str) -> float:
    return float(-np.log(np.diff(bfit.load(config).prior.bounds)).sum())


def measure(name: str, seed: int) -> dict:
    with fitted(f"targets/{name}", seed) as folder:
        result, prerun = summary(folder, "pmc"), summary(folder, "prerun")
    if result is None or prerun is None:
        raise SystemExit(f"the prerun of {name} failed with seed {seed}")
    offset = result["log_evidence"] - true_log_evidence(f"targets/{name}")
    right = abs(offset) <= max(4 * result["log_evidence_error"], 0.005) and not result["problems"]
    basin = min(group["starts"] for group in prerun["groups"][:3]) / prerun["starts"]
    return result | {"offset": offset, "right": right, "basin": basin}


def main() -> None:
    results = side_by_side(
        measure, [(name, 0) for name in TARGETS] + [("unequal-widths", s) for s in range(1, SEEDS)]
    )
    rows = [
        [
            f"`targets/{name}`",
            f"{run['offset']:+.4f} ± {run['log_evidence_error']:.4f}",
            f"{100 * run['ess_fraction']:.0f}" + (f" ({100 * least:.0f})" if least else ""),
            len(run["modes"]),
            f"{run['evaluations'] / 1e6:.1f}",
            verdict(run["right"] and run["ess_fraction"] >= least),
        ]
        for (name, least), run in zip(TARGETS.items(), results, strict=False)
    ]
    print(markdown(["Target", "Δ log Z", "ESS % (least)", "Modes", "Calls / 10⁶", "Goal"], rows))
    unequal = results[-SEEDS:]
    whole = sum(run["right"] and len(run["modes"]) == 3 for run in unequal)
    print(
        f"\nOf {SEEDS} seeds of `targets/unequal-widths`, {whole} find all three modes and the right log Z "
        f"({verdict(whole == SEEDS)}). Its narrow mode attracts {np.mean([run['basin'] for run in unequal]):.2%} "
        "of the starts from the prior."
    )


if __name__ == "__main__":
    main()
