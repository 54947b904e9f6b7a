"""The thesis' six fits against an independent computation. The argument is the number of seeds."""

import sys

import numpy as np

from printing import markdown
from runs import in_memory, in_processes, reference

FITS = {
    "V": "thesis/all-wide",
    "I": "thesis/kll",
    "II": "thesis/kstar-low",
    "III": "thesis/kstar-high",
    "IV": "thesis/all",
    "VI": "thesis/sm",
}
"""The slowest comes first, so that the others run beside it."""
EXPECTED = reference("posteriors")


def measure(config: str, seed: int) -> dict[str, float]:
    (done, names, seconds), expected = in_memory(config, seed), EXPECTED[config]
    if done.problems:
        raise SystemExit(f"{config} failed its checks with seed {seed}: {done.problems}")
    errors = [0.0]
    for octant, mass in expected.get("octant_mass", {}).items():
        signs = done.rows.samples[:, [names.index(name) for name in ("C7", "C9", "C10")]] > 0
        errors.append(abs(done.rows.weights @ (signs == [sign == "+" for sign in octant]).all(axis=1) - mass))
    return {
        "offset": done.result.log_evidence - expected["log_evidence"],
        "error": done.result.log_evidence_error,
        "mass": max(errors),
        "efficiency": done.result.ess_fraction,
        "calls": done.result.evaluations,
        "seconds": seconds,
    }


def main(seeds: int) -> None:
    results = iter(
        in_processes(measure, [(config, seed) for config in FITS.values() for seed in range(seeds)])
    )
    runs = {name: [next(results) for _ in range(seeds)] for name in FITS}
    printed, rows = reference("thesis-printed")["7.4"], []
    for name in sorted(FITS):
        worst = max(runs[name], key=lambda run: abs(run["offset"]))
        column = {key: [run[key] for run in runs[name]] for key in worst}
        rows.append([
            f"{name} `{FITS[name]}`",
            f"{worst['offset']:+.4f} ± {worst['error']:.4f}",
            f"{max(column['mass']):.4f}",
            f"{100 * np.median(column['efficiency']):.0f} ({100 * min(column['efficiency']):.0f})",
            f"{printed[name]['ESS_percent']:.0f}",
            f"{np.median(column['calls']) / 1e6:.1f}",
            f"{np.median(column['seconds']):.0f}",
        ])  # fmt: skip
    header = ["Fit", "Worst Δ log Z", "Worst error of an octant's mass", "Efficiency %, median (worst)"]
    print(markdown([*header, "The thesis', cropped", "Calls / 10⁶", "CPU s"], rows))
    if seeds > 1:
        ratios = [
            np.var([run["offset"] for run in r], ddof=1) / np.mean([run["error"] ** 2 for run in r])
            for r in runs.values()
        ]
        print(
            f"\nBetween seeds, log Z scatters by {np.mean(ratios) ** 0.5:.2f} of its quoted error (rms over the fits)."
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
