"""The densities of known evidence, with default settings."""

import numpy as np

import bfit
from printing import markdown
from runs import in_memory, in_processes

TARGETS = [
    *("toy-2", "toy-22", "toy-42", "toy-100", "flat-12", "flat-32", "rotated", "ring", "bananas"),
    *("ill-conditioned", "heavy-tails", "phases", "wide-ranges", "nuisances-ring", "unequal-widths"),
]
SEEDS = 20


def true_log_evidence(config: str) -> float:
    """One over the volume of the flat priors."""
    ranges = np.diff(bfit.load(config).prior.bounds)
    return float(-np.log(ranges[np.isfinite(ranges)]).sum())


def measure(name: str, seed: int) -> tuple[list[str], bool, float]:
    """The row of the table; whether three modes and log Z are right; the share of starts in the smallest basin."""
    done, _, seconds = in_memory(f"targets/{name}", seed)
    result = done.result
    offset = result.log_evidence - true_log_evidence(f"targets/{name}")
    row = [
        f"`targets/{name}`",
        "fails its checks" if done.problems else f"{offset:+.4f} ± {result.log_evidence_error:.4f}",
        f"{100 * result.ess_fraction:.0f}",
        str(len(result.modes)),
        "Gaussian" if all(density.settled for density in result.proposal.groups) else "map",
        f"{result.evaluations / 1e6:.1f}",
        f"{seconds:.0f}",
    ]
    right = (
        abs(offset) <= max(4 * result.log_evidence_error, 0.005)
        and len(result.modes) == 3
        and not done.problems
    )
    return row, right, min(group.starts for group in done.found.groups[:3]) / done.found.starts


def main() -> None:
    cases = [(name, 0) for name in TARGETS] + [("unequal-widths", seed) for seed in range(1, SEEDS)]
    rows, right, basins = zip(*in_processes(measure, cases), strict=True)
    header = ["Target", "Δ log Z", "Efficiency %", "Modes", "Proposal", "Calls / 10⁶", "CPU s"]
    print(markdown(header, rows[: len(TARGETS)]))
    print(
        f"\nOf {SEEDS} seeds of `targets/unequal-widths`, {sum(right[-SEEDS:])} find all three modes and the right "
        f"log Z. Its narrow mode attracts {np.mean(basins[-SEEDS:]):.2%} of the starts from the prior."
    )


if __name__ == "__main__":
    main()
