"""The thesis' six fits on several seeds, against an independent computation."""

import numpy as np

from runs import SAMPLING, fitted, markdown, reference, side_by_side, summary, verdict, weighted_sample

# The config, the tolerance of log Z, and the least median ESS fraction.
FITS = {
    "I": ("thesis/kll", 0.03, 0.20),
    "II": ("thesis/kstar-low", 0.03, 0.30),
    "III": ("thesis/kstar-high", 0.03, 0.55),
    "IV": ("thesis/all", 0.02, 0.60),
    "V": ("thesis/all-wide", 0.06, 0.04),
    "VI": ("thesis/sm", 0.03, 0.80),
}
SEEDS, ERROR_SEEDS = 5, 20
EXPECTED = reference("posteriors")


def measure(config: str, seed: int) -> dict:
    expected = EXPECTED[config]
    with_intervals = "interval_ends" in expected and seed < SEEDS
    with fitted(config, seed, [*SAMPLING, *["marginals"] * with_intervals]) as folder:
        result = summary(folder, "pmc")
        if result is None or result["problems"]:
            raise SystemExit(f"{config} failed its checks with seed {seed}")
        columns, weights = weighted_sample(folder)
        marginals = summary(folder, "marginals")
    errors = [0.0]
    for octant, mass in expected.get("octant_mass", {}).items():
        signs = [
            (columns[name] > 0) == (sign == "+")
            for name, sign in zip(("C7", "C9", "C10"), octant, strict=True)
        ]
        errors.append(abs(weights @ np.all(signs, axis=0) - mass))
    result |= {"offset": result["log_evidence"] - expected["log_evidence"], "mass_error": max(errors)}
    if marginals:
        result["negative_C7"] = weights @ (columns["C7"] < 0)
        result["interval_errors"] = [
            max(
                np.abs(np.ravel(marginals["parameters"][name]["intervals"][k]) - ends).max()
                for k, ends in levels.items()
            )
            for name, levels in expected["interval_ends"].items()
        ]
    return result


def main() -> None:
    cases = [
        (config, s)
        for name, (config, _, _) in FITS.items()
        for s in range(ERROR_SEEDS if name == "IV" else SEEDS)
    ]
    results = dict(zip(cases, side_by_side(measure, cases), strict=True))
    printed, rows = reference("thesis-printed")["7.4"], []
    for name, (config, tolerance, least_ess) in FITS.items():
        runs = [results[config, seed] for seed in range(SEEDS)]
        worst, ess = max(runs, key=lambda run: abs(run["offset"])), [run["ess_fraction"] for run in runs]
        mass_error = max(run["mass_error"] for run in runs)
        rows.append([
            f"{name} `{config}`",
            f"{worst['offset']:+.4f} ± {worst['log_evidence_error']:.4f} ({tolerance})",
            f"{mass_error:.4f}",
            f"{100 * np.median(ess):.0f} ({100 * least_ess:.0f})",
            f"{100 * min(ess):.0f}",
            f"{printed[name]['ESS_percent']:.0f}",
            f"{np.median([run['evaluations'] for run in runs]) / 1e6:.1f}",
            verdict(abs(worst["offset"]) <= tolerance and mass_error <= 0.015 and np.median(ess) >= least_ess),
        ])  # fmt: skip
    header = [
        "Fit",
        "Worst Δ log Z (limit)",
        "Worst octant mass error",
        "Median ESS % (least)",
        "Worst ESS %",
    ]
    print(markdown([*header, "Thesis' ESS %, cropped", "Calls / 10⁶", "Goal"], rows), end="\n\n")

    main_fit, rows = [results["thesis/all", seed] for seed in range(ERROR_SEEDS)], []
    for seed, run in enumerate(main_fit[:SEEDS]):
        C7, *others = run["interval_errors"]
        met = (
            abs(run["negative_C7"] - 0.54) <= 0.007
            and run["ess"] > 1e5
            and C7 <= 0.01
            and max(others) <= 0.06
        )
        cells = f"{run['log_evidence']:.4f}", f"{100 * run['negative_C7']:.2f}", f"{run['ess']:,.0f}"
        rows.append(
            [seed, *cells, f"{C7:.4f}", f"{max(others):.3f}", verdict(met and abs(run["offset"]) <= 0.02)]
        )
    print(
        markdown(
            ["Seed", "log Z", "Mass at C7 < 0, %", "ESS", "C7 ends off by", "C9, C10 ends off by", "Goal"],
            rows,
        )
    )
    scatter = np.std([run["log_evidence"] for run in main_fit], ddof=1)
    quoted = np.sqrt(np.mean([run["log_evidence_error"] ** 2 for run in main_fit]))
    print(
        f"\nOver {ERROR_SEEDS} seeds of IV, log Z scatters by {scatter:.5f} and the quoted error is {quoted:.5f} "
        f"(rms): a ratio of {scatter / quoted:.2f}, {verdict(1 / 1.5 <= scatter / quoted <= 1.5)}."
    )


if __name__ == "__main__":
    main()
