"""The other sectors and flavio's tables: published anchors, cost, and the seeds of the shipped models."""

import time
import warnings
from functools import partial

import numpy as np
import scipy
import yaml

import bfit
from bfit.inference.fit import Fit
from bfit.parsing.extends import locate
from bfit.physics.flavio.names import flavio_package
from printing import markdown

SETS = [{"set": name} for name in ("mixing-2026", "charged-2026", "lfv-2026")]
SEEDS = (0, 1, 2)
fit = partial(bfit.fit, jobs=1)


def z_prime_bound() -> float:
    """The mass at which ΔMs is 2 × 0.77 ps⁻¹ above its measurement, with g tuned to dC9_mu = −0.81."""

    def excess(M: float) -> float:
        scale = 1000 * M
        parameters = {"g": {"uniform": [-0.1, 0]}, "lq1_2223": f"-g / {scale}**2", "qe_2322": "lq1_2223"}
        parameters["qq1_2323"] = f"-g**2 / (2 * {scale}**2)"
        names = ["DeltaM(Bs)", "BR(B+->Kmumu)[1.1,6]"]
        model = bfit.load(
            {"theory": "current", "smeft": {"scale": scale}, "parameters": parameters, "predict": names}
        )
        g = -0.81 * -0.01 / model.values_at({"g": -0.01})["dC9_mu"]
        return model.predict({"g": g}, names)[0] - 17.766 - 2 * 0.77

    masses = np.array([6.5, 7.0, 7.5])
    return scipy.interpolate.CubicSpline([excess(M) for M in masses], masses)(0).item()


def anchors() -> str:
    rows = [["Z′: the largest M, in TeV", "6.8", f"{z_prime_bound():.2f}"]]
    x = {"x": {"uniform": [-0.15, 0.05]}, "lq1_3323": "1e-6 * x", "lq3_3323": "lq1_3323"}
    u1 = {"theory": "current", "smeft": {"scale": 2000}, "parameters": x}
    for label, sets, expected in (
        ("R_D and R_D\\*", ["charged-2026"], "−0.0562, 4.47σ"),
        ("with b → s", ["charged-2026", "current"], "−0.061, 6.5σ"),
    ):
        best = fit(u1 | {"measurements": [{"set": name} for name in sets]}).best_fit
        rows.append(
            [f"U1, {label}: x and its pull", expected, f"{best['point']['x']:.4f}, {best['pull_sigma']:.2f}σ"]
        )
    return markdown(["Anchor", "Reference", "bfit"], rows)


def cost() -> str:
    configs = {"current/c9": {}, "with the three sets": {"add_measurements": SETS}}
    seconds, kinds = {name: [] for name in configs}, {name: set() for name in configs}
    fit({"extends": "current/c9"})
    for seed in range(5):
        for name, more in configs.items():
            start = time.process_time()
            done = Fit(bfit.load({"extends": "current/c9", "seed": seed} | more)).run()
            seconds[name].append(time.process_time() - start)
            kinds[name].add("Gaussian" if all(g.settled for g in done.importance.proposal.groups) else "map")
    base = np.median(seconds["current/c9"])
    rows = [
        [name, f"{np.median(own):.1f}", f"{np.median(own) / base:.2f}", ", ".join(kinds[name])]
        for name, own in seconds.items()
    ]
    return markdown(["Fit", "CPU s, median of five seeds", "Ratio", "Proposal"], rows)


def seeds() -> str:
    rows = []
    for config, name in (("models/zprime-mixing", "M"), ("models/u1", "g_b")):
        scans = [bfit.scan(config, seed=seed).rows for seed in SEEDS]
        logs, errors = (
            np.array([[row[key] for row in own] for own in scans])
            for key in ("log_evidence", "log_evidence_error")
        )
        worst = np.abs((logs - logs.mean(axis=0)) / errors.clip(1e-12)).max()
        main = [own[1] for own in scans]
        cells = [", ".join(f"{row[key]:.2f}" for row in main) for key in ("log_bayes_factor", "pull_sigma")]
        means = ", ".join(f"{row['parameters'][name]['mean']:.3f}" for row in main)
        rows.append([f"`{config}`", *cells, f"{name}: {means}", f"{worst:.1f}"])
    return markdown(["Scan", "ln B", "Pull", "Mean", "Largest scatter of a row's log Z, in errors"], rows)


def tables() -> str:
    from wilson import Wilson

    flavio, rng = flavio_package(), np.random.default_rng(0)
    errors = {"m_W": 0.012, "Gamma(Z->tautau)": 2e-4, "BR(tau->mumumu)": 1e-8, "BR(K+->pinunu)": 3e-11}
    errors["Rtaul(B->D*lnu)"] = 0.011
    sizes = {"phiD": 2e-8, "phil3_33": 2e-8, "ll_2223": 1e-8, "lq3_3323": 1e-7, "lq1_3312": 3e-11}
    measurements = [
        {"observable": f"flavio:{n}", "value": flavio.sm_prediction(n), "error": x} for n, x in errors.items()
    ]
    parameters = {name: {"uniform": [-size, size]} for name, size in sizes.items()}
    start = time.process_time()
    model = bfit.load(
        {
            "theory": "current",
            "smeft": {"scale": 2000},
            "parameters": parameters,
            "measurements": measurements,
        }
    )
    loading = time.process_time() - start
    points = [dict(zip(sizes, row, strict=True)) for row in rng.uniform(-1, 1, (20, 5)) * [*sizes.values()]]
    start = time.process_time()
    exact = [
        [flavio.np_prediction(n, w) for n in errors]
        for w in (Wilson(p, 2000, "SMEFT", "Warsaw") for p in points)
    ]
    theirs = (time.process_time() - start) / len(points)
    misses = np.abs(model.predict(points, [f"flavio:{n}" for n in errors]) - exact).max(axis=0) / [
        *errors.values()
    ]
    u1 = yaml.safe_load(locate("models/u1").file.read_text(encoding="utf-8"))
    rows = [
        [f"largest miss of `flavio:{n}`, in errors", f"{miss:.1e}"]
        for n, miss in zip(errors, misses, strict=True)
    ]
    rows += [
        ["reading the config, s", f"{loading:.0f}"],
        ["flavio with wilson, µs a point", f"{1e6 * theirs:,.0f}"],
    ]
    whole = {"extends": "models/u1", "scan": None, "parameters": u1["scan"]["scenarios"]["U1"]}
    for label, analysis in (("these five", model), ("all of `models/u1`", bfit.load(whole))):
        batch = analysis.sample_prior(50_000, 0)
        analysis.log_likelihood(batch[:10])
        start = time.process_time()
        analysis.log_likelihood(batch)
        rows.append(
            [f"ln L of {label}, µs a point", f"{1e6 * (time.process_time() - start) / len(batch):.1f}"]
        )
    return markdown(["flavio's tables", ""], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for section in (anchors, cost, seeds, tables):
        print(section(), end="\n\n", flush=True)
