"""Our sampler beside NUTS, in CPU seconds for a million effective samples, on one core each."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import bfit
from bfit.inference.fit import fit_settings
from bfit.sampling.context import Context, Seed
from bfit.sampling.final_sample import MemorySink, Sums
from bfit.sampling.results import WeightedSample
from bfit.sampling.steps import find_modes, propose, sample
from printing import markdown

ESS = 1_000_000
BENDS = {60: 0.06, 250: 0.18}


class FirstRows(MemorySink):
    """All of them would take gigabytes."""

    def add(self, rows: WeightedSample, total: Sums) -> None:
        if total.rows < 100_000 or self._is_empty:
            super().add(rows, total)


def nuts(d: int, metric: str) -> dict:
    """Its chain is shorter, and its time is scaled up: the warm-up, and the ESS at the rate of its worst mean."""
    command = [sys.executable, Path(__file__).with_name("nuts.py"), str(d), str(BENDS[d]), metric]
    run = json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)
    return run | {"seconds": run["warm_up"] + ESS / run["rate"]}


def ours(d: int) -> tuple[float, np.ndarray, np.ndarray]:
    """The CPU seconds of the search and the sample, and the means and standard deviations."""
    analysis, start = bfit.load(f"targets/nuisances-{d}"), time.process_time()
    target, settings, context, sink = analysis.target, fit_settings(analysis), Context(Seed(0)), FirstRows()
    settings = replace(settings, pmc=replace(settings.pmc, ess=ESS))
    with context.workers:
        found = find_modes(target, settings, context)
        result = sample(target, propose(target, found, settings, context), settings, context, sink)
    seconds = time.process_time() - start
    if found.problems or result.problems or result.ess < ESS:
        raise SystemExit(
            f"the fit of {d} parameters fell short: {found.problems or result.problems or result.ess}"
        )
    samples, weights = sink.rows.samples, sink.rows.weights
    mean = weights @ samples
    return seconds, mean, np.sqrt(np.einsum("n,nd,nd->d", weights, samples, samples) - mean**2)


def row(d: int) -> list[object]:
    runs = [nuts(d, metric) for metric in ("diagonal", "dense")]
    best = min(runs, key=lambda run: run["seconds"])
    seconds, mean, sigma = ours(d)
    return [
        f"`targets/nuisances-{d}`",
        f"{seconds:.0f}",
        *(f"{run['seconds']:.0f}" for run in runs),
        f"{best['seconds'] / seconds:.1f}",
        f"{np.abs((best['means'] - mean) / sigma).max():.2f}",
    ]


if __name__ == "__main__":
    if not find_spec("blackjax"):
        print("blackjax is not installed, so there is nothing to compare with")
    else:
        header = ["Config", "bfit", "NUTS, diagonal", "NUTS, dense", "Ratio", "Largest shift of a mean / σ"]
        print(markdown(header, map(row, BENDS)))
