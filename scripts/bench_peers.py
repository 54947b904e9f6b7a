"""Our sampler beside pypmc, nautilus and dynesty, on one core each: bench_peers.py [CPU SECONDS PER PEER]."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from bench_targets import true_log_evidence
from runs import BFIT, SAMPLING, markdown, reference, side_by_side, summary, verdict

CAP = float(sys.argv[1]) if len(sys.argv) > 1 else 150
PEERS = [name for name in ("pypmc", "nautilus", "dynesty") if find_spec(name)]
TRUTHS = {
    "targets/toy-22": true_log_evidence("targets/toy-22"),
    "thesis/all": reference("posteriors")["thesis/all"]["log_evidence"],
}


def ours(config: str) -> dict:
    """Three commands, each with its start-up, which the peers are not charged for."""
    seconds = 0.0
    with TemporaryDirectory() as folder:
        for stage in SAMPLING:
            command = [*BFIT, stage, config, "-o", folder, "--jobs", "1"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                usage = os.wait4(process.pid, 0)[2]
            seconds += usage.ru_utime + usage.ru_stime
        return (summary(Path(folder), "pmc") or {}) | {"seconds": seconds, "finished": True}


def measure(sampler: str, config: str) -> dict:
    if sampler == "bfit":
        return ours(config)
    command = [sys.executable, Path(__file__).with_name("peer_samplers.py"), sampler, config, str(CAP)]
    return json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1]
    )


def main() -> None:
    cases = [(sampler, config) for config in TRUTHS for sampler in ("bfit", *PEERS)]
    results = dict(zip(cases, side_by_side(measure, cases), strict=True))
    rates = {case: run["ess"] / run["seconds"] for case, run in results.items()}
    rows = [
        [
            f"`{config}`",
            sampler + ("" if run["finished"] else " (stopped at the cap)"),
            f"{run['seconds']:.0f}",
            f"{run['evaluations'] / 1e6:.2f}",
            f"{run['ess']:,.0f}",
            f"{rates[sampler, config]:,.{0 if rates[sampler, config] > 10 else 2}f}",
            f"{run['log_evidence'] - TRUTHS[config]:+.3f}",
        ]
        for (sampler, config), run in results.items()
    ]
    print(
        markdown(["Problem", "Sampler", "CPU s", "Calls / 10⁶", "ESS", "ESS per CPU s", "Δ log Z"], rows),
        end="\n\n",
    )
    for config in TRUTHS if PEERS else ():
        best = max(PEERS, key=lambda peer: rates[peer, config])
        ratio = rates["bfit", config] / rates[best, config]
        print(
            f"- `{config}`: {ratio:.1f} times the rate of {best}, the best peer. "
            f"The goal of 20 is {verdict(ratio >= 20)}."
        )


if __name__ == "__main__":
    main()
