"""Our sampler beside others, on one core each: bench_peers.py [calls|time].

`calls` compares the calls for each effective sample under a budget, and lets every peer finish.
`time` compares the effective samples per CPU second on quick likelihoods, and stops a peer at a cap.
"""

import json
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import bfit
from bfit.inference.fit import fit_settings
from bfit.sampling.steps import fit
from printing import markdown
from runs import reference

# The configs, the peers, and their cap in CPU seconds.
COMPARISONS = {
    "calls": (("budget/gaussian", "budget/banana", "budget/narrow-mode"), ("nautilus", "dynesty"), np.inf),
    "time": (("targets/toy-22", "thesis/all"), ("pypmc", "nautilus", "dynesty"), 150),
}


def true_log_evidence(config: str) -> float:
    if config.startswith("thesis/"):
        return reference("posteriors")[config]["log_evidence"]
    return float(-np.log(np.diff(bfit.load(config).prior.bounds)).sum())


def measure(sampler: str, config: str, cap: float) -> dict:
    if sampler == "bfit":
        analysis, start = bfit.load(config), time.process_time()
        result = fit(analysis.target, fit_settings(analysis)).result
        return vars(result) | {"seconds": time.process_time() - start, "finished": not result.problems}
    command = [sys.executable, Path(__file__).with_name("peer_samplers.py"), sampler, config, str(cap)]
    return json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1]
    )


def row(sampler: str, config: str, cap: float) -> list[object]:
    run = measure(sampler, config, cap)
    return [
        f"`{config}`",
        sampler + ("" if run["finished"] else " (did not finish)"),
        f"{run['evaluations']:,}",
        f"{run['ess']:,.0f}",
        f"{run['evaluations'] / run['ess']:,.1f}",
        f"{run['seconds']:.0f}",
        f"{run['log_evidence'] - true_log_evidence(config):+.3f}",
    ]


def main(*names: str) -> None:
    for name in names or COMPARISONS:
        configs, peers, cap = COMPARISONS[name]
        samplers = ["bfit", *filter(find_spec, peers)]
        rows = [row(sampler, config, cap) for config in configs for sampler in samplers]
        header = ["Config", "Sampler", "Calls", "ESS", "Calls per ESS", "CPU s", "Δ log Z"]
        print(markdown(header, rows), end="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
