"""Fits that importance sampling alone cannot do: bench_hard.py [SEEDS].

Their accuracy is measured on the likelihood of release 0.2.0, for which there are reference values. Their time is
that of `prerun`, `cluster` and `pmc` on today's likelihood, in units of that release's `bfit run current/c9`.
"""

import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import yaml

from bfit.sampling.settings import PmcSettings, Settings
from bfit.sampling.steps import fit
from bfit.sampling.target import Target
from bfit.stats import distributions
from bfit.stats.priors import JointPrior, Prior
from printing import markdown
from release import ROOT, SECOND, cost, released_bfit
from runs import BFIT, SAMPLING, in_processes, reference, side_by_side, summary

ESS = 10_000
TWENTY = yaml.safe_load((ROOT / "configs" / "current" / "twenty.yaml").read_text(encoding="utf-8"))
VECTORS = {name: p for name, p in TWENTY["parameters"].items() if name.startswith(("dC7", "dC9", "dC10"))}
FITS: dict[str, dict[str, Any]] = {
    "twenty": TWENTY,
    "twenty, fixed errors": TWENTY | {"theory_errors": "fixed"},
    "ten": TWENTY | {"parameters": VECTORS},
    "charm/agnostic": {"extends": "charm/agnostic", "pmc": {"ess": ESS}},
}
FLAT = "targets/flat-200"


def released_target(config: dict[str, Any]) -> tuple[Target, list[str]]:
    """Today's `Target` around the likelihood and the priors of the release, which is imported for a moment."""
    ours = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "bfit"}
    sys.path.insert(0, str(Path(released_bfit(SECOND)).parents[2]))
    try:
        analysis = __import__("bfit").load(config)
        old = analysis.target
        old.log_likelihood(analysis.sample_prior(2, 0))
    finally:
        del sys.path[0]
        for name in [name for name in sys.modules if name.partition(".")[0] == "bfit"]:
            del sys.modules[name]
        sys.modules.update(ours)
    shapes = [getattr(distributions, type(p.shape).__name__)(**asdict(p.shape)) for p in old.prior.priors]
    priors = [Prior(shape, p.low, p.high) for shape, p in zip(shapes, old.prior.priors, strict=True)]
    prior = JointPrior(priors, [(columns, root @ root.T) for columns, root in old.prior.roots])
    return Target(prior, old.log_likelihood, old.log_factor, old.nuisance, old.periodic), analysis.names


def accuracy(name: str, seed: int) -> tuple[float, float, float, float, float, bool]:
    """The offset of log Z and its error, the worst offsets of a mean and an sd in sd, the ESS, and if chains ran."""
    (target, names), right = released_target(FITS[name]), reference("hard-fits")[name]
    done = fit(target, Settings(pmc=PmcSettings(ess=ESS)), seed)
    if done.problems:
        raise SystemExit(f"{name}, seed {seed}: {done.problems}")
    columns = done.rows.samples[:, [names.index(parameter) for parameter in right["moments"]]]
    means, sds = np.transpose(list(right["moments"].values()))
    mean = done.rows.weights @ columns
    sd, result = np.sqrt(done.rows.weights @ (columns - mean) ** 2), done.result
    offsets = float(np.abs((mean - means) / sds).max()), float(np.abs(sd / sds - 1).max())
    return (
        result.log_evidence - right["log_evidence"],
        result.log_evidence_error,
        *offsets,
        result.ess,
        result.chains > 0,
    )


def seconds(config: dict[str, Any] | None) -> tuple[float, float]:
    """The CPU time and the ESS of the three stages; without a config, of the release's whole run."""
    with TemporaryDirectory() as name:
        folder, options = Path(name), ["-o", "out", "--jobs", "1"]
        (folder / "fit.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
        own = [[*BFIT, stage, "fit.yaml"] for stage in SAMPLING]
        commands = own if config else [[released_bfit(SECOND), "run", "current/c9"]]
        total = sum(cost([*command, *options], folder)[0] for command in commands)
        return total, (summary(folder / "out", "pmc") or {})["ess"]


def main(seeds: int) -> None:
    released_bfit(SECOND)
    timed = {**FITS, FLAT: {"extends": FLAT}}
    first, *times, last = side_by_side(seconds, zip([None, *timed.values(), None]))
    unit = (first[0] + last[0]) / 2
    rows = [
        [name, f"{ess:,.0f}", f"{time:.0f}", f"{time / unit:.1f}"]
        for name, (time, ess) in zip(timed, times, strict=True)
    ]
    print(markdown(["Fit", "ESS", "CPU s", f"Units of {unit:.1f} s"], rows), end="\n\n", flush=True)
    found = np.reshape(
        in_processes(accuracy, [(name, s) for name in FITS for s in range(seeds)]), (len(FITS), seeds, 6)
    )
    rows = [
        [name, f"{own[:, 5].sum():.0f} of {seeds}", f"{own[:, 0].min():+.3f} to {own[:, 0].max():+.3f}"]
        + [f"{value:.3f}" for value in own[:, 1:4].max(axis=0)]
        for name, own in zip(FITS, found, strict=True)
    ]
    print(markdown(["Fit", "By chains", "Δ log Z", "Quoted error", "Worst mean", "Worst sd"], rows))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
