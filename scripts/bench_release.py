"""Whole runs beside the first release's, and fits of 200 and 250 parameters. All on one core, in CPU time."""

import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy

from printing import markdown
from release import ROOT, cost, released_bfit
from runs import BFIT, SAMPLING, summary

RUNS = {"thesis/all": "thesis/all", "current/c9": "current/c9-2022"}
"""Each config of the release, and today's name for the same fit."""
LARGE = {"targets/nuisances-200": (200, 0.06), "targets/nuisances-250": (250, 0.18)}
DRAWS = 4000


def timed(bfit: list[str], commands: tuple[str, ...], config: str) -> dict[str, Any]:
    """The summary of pmc, with the seconds, the memory, and the MB of the run folder."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "fit.yaml").write_text(config, encoding="utf-8")
        costs = [
            cost([*bfit, command, "fit.yaml", "-o", "run", "--jobs", "1"], folder) for command in commands
        ]
        size = sum(path.stat().st_size for path in (folder / "run").rglob("*")) / 1e6
        result = summary(folder / "run", "pmc") or {}
    seconds, memory, _ = zip(*costs, strict=True)
    return result | {"seconds": sum(seconds), "memory": max(memory), "size": size}


def integrated_evidence(d: int, bend: float) -> tuple[float, float]:
    """ln Z and its error without the sampler. At fixed normalisations the model is linear, and Z a closed form.

    The 12 normalisations are then integrated by importance sampling about their maximum. The flat priors are
    taken as unbounded: their edges are more than ten standard deviations away.
    """
    model = runpy.run_path(str(ROOT / "configs" / "targets" / "global_fits.py"))
    (slopes, norms, data), k, m = model["model"](d, bend), model["FITTED"], model["FAMILIES"]
    rotation = np.linalg.svd(norms[k:])[0].T
    rotated, scales = rotation @ slopes[k:], (rotation @ norms[k:])[:m]
    linear = np.vstack([slopes[:k], rotated[m:]])
    prior = np.diag(1.0 * (np.arange(d - m) >= k))
    grams = np.array([linear[:, family::m] @ linear[:, family::m].T for family in range(m)])

    def log_marginal(h: np.ndarray) -> float:
        factors = np.resize(1 + h @ scales, len(data))
        residual = data - factors * (h @ rotated[:m])
        root = np.linalg.cholesky(np.tensordot(factors[:m] ** 2, grams, 1) + prior)
        pull = scipy.linalg.solve_triangular(root, linear @ (factors * residual), lower=True)
        volume = (k - m) / 2 * np.log(2 * np.pi) - k * np.log(6) - np.log(np.diag(root)).sum()
        return float((pull @ pull - residual @ residual - h @ h) / 2 + volume)

    top = scipy.optimize.minimize(lambda h: -log_marginal(h), np.zeros(m), method="BFGS", tol=1e-2)
    mean, covariance = top.x, top.hess_inv
    for seed, count in enumerate([DRAWS // 4, DRAWS]):
        proposal = scipy.stats.multivariate_t(mean, covariance, df=30, seed=seed)
        draws = proposal.rvs(count)
        log_weights = np.array([log_marginal(h) for h in draws]) - proposal.logpdf(draws)
        weights = np.exp(log_weights - log_weights.max())
        mean, covariance = np.average(draws, axis=0, weights=weights), np.cov(draws.T, aweights=weights)
    return log_weights.max() + np.log(weights.mean()), weights.std() / weights.mean() / DRAWS**0.5


def main() -> None:
    released, rows, unit = [released_bfit()], [], 0.0
    for then, now in RUNS.items():
        old = timed(released, ("run",), f"extends: {then}")
        same = timed(BFIT, ("run",), f"extends: {now}\npmc: {{ess: {round(old['ess'])}}}")
        default = timed(BFIT, ("run",), f"extends: {now}")
        unit = unit or old["seconds"]
        for label, run in (("first release", old), ("at its ESS", same), ("defaults", default)):
            cells = f"{run['ess']:,.0f}", f"{run['seconds']:.1f}", f"{old['seconds'] / run['seconds']:.1f}"
            rows.append([f"`{now}`, {label}", *cells, f"{run['size']:.0f}", f"{run['log_evidence']:.3f}"])
    print(
        markdown(["`bfit run`", "ESS", "CPU s", "Speed-up", "Folder, MB", "log Z"], rows),
        end="\n\n",
        flush=True,
    )

    rows = []
    for config, shape in LARGE.items():
        run, (truth, error) = timed(BFIT, SAMPLING, f"extends: {config}"), integrated_evidence(*shape)
        cells = (
            f"{run['ess']:,.0f}",
            f"{run['seconds']:.1f}",
            f"{run['seconds'] / unit:.2f}",
            f"{run['memory']:.2f}",
        )
        evidences = (
            f"{run['log_evidence']:.3f} ± {run['log_evidence_error']:.3f}",
            f"{truth:.3f} ± {error:.3f}",
        )
        rows.append([f"`{config}`", *cells, *evidences])
    header = [
        "Three stages",
        "ESS",
        "CPU s",
        "In runs of the release's `thesis/all`",
        "GB",
        "log Z",
        "By integration",
    ]
    print(markdown(header, rows))


if __name__ == "__main__":
    main()
