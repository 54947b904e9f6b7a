"""Speed and memory, as ratios to peers measured in the same run. Leave the machine idle meanwhile."""

import json
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

from runs import BFIT, markdown, verdict

import bfit

POINTS = 100_000


def peer(script: str) -> dict | None:
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name(script)], capture_output=True, text=True, check=False
    )
    if done.returncode:
        print(
            f"{script} did not run, so its ratios are left out: {done.stderr.splitlines()[-1]}",
            file=sys.stderr,
        )
        return None
    return json.loads(done.stdout.splitlines()[-1])


def likelihood_seconds(config: str) -> float:
    analysis = bfit.load(config)
    points = analysis.sample_prior(POINTS, seed=0)
    return sorted(timeit.repeat(lambda: analysis.log_likelihood(points), number=1, repeat=15))[7] / POINTS


def timed(*arguments: object) -> tuple[dict[str, float], float]:
    """The seconds from the start of the command to each summary and to its end, and its largest process in GB."""
    start, marks = time.perf_counter(), {}
    command = [*BFIT, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        for line in process.stdout or ():
            marks[line.partition(":")[0]] = time.perf_counter() - start
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"bfit {arguments} failed")
    return marks | {"end": time.perf_counter() - start}, usage.ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def scaling(folder: Path) -> list[list[str]]:
    """Of the whole pmc stage, with 500,000 and 5,000,000 final draws."""
    measured = []
    for samples in (500_000, 5_000_000):
        config = folder / "large.yaml"
        config.write_text(f"extends: thesis/all\npmc: {{final_samples: {samples}}}\n", encoding="utf-8")
        for stage in ("prerun", "cluster", "pmc"):
            marks, memory = timed(stage, config, "-o", folder / "large", "--jobs", 2)
        measured.append((marks["end"], memory))
    (short, small), (long, large) = measured
    return [
        ["`pmc`, ten times the sample: time", f"{short:.1f} s → {long:.1f} s", f"{long / short:.1f} ×", "≤ 11", verdict(long <= 11 * short)],
        ["`pmc`, ten times the sample: memory", f"{small:.2f} GB → {large:.2f} GB", f"{large / small:.2f} ×", "bounded", verdict(large < 1.5 * small)],
    ]  # fmt: skip


def ratio_row(what: str, ours: str, ratio: float | None, unit: str, goal: float, at_least: bool) -> list[str]:
    if ratio is None:
        return [what, ours, "", "", ""]
    met = ratio >= goal if at_least else ratio <= goal
    return [
        what,
        ours,
        f"{ratio:,.{0 if ratio > 10 else 2}f} {unit}",
        f"{'≥' if at_least else '≤'} {goal:,g}",
        verdict(met),
    ]


def main() -> None:
    eos, call = peer("eos_likelihood.py"), likelihood_seconds("thesis/all")
    with TemporaryDirectory() as name:
        two, memory = timed("run", "thesis/all", "-o", Path(name, "two"), "--jobs", 2)
        one, _ = timed("run", "thesis/all", "-o", Path(name, "one"), "--jobs", 1)
        scaled = scaling(Path(name))
    unit = eos["seconds"] if eos else None
    rows = [
        ratio_row("`thesis/all`, one likelihood", f"{1e6 * call:.2f} µs", unit and unit / call, "× as fast as EOS", 50_000, True),
        ratio_row("`bfit run thesis/all`", f"{two['end']:.1f} s", unit and two["end"] / unit, "EOS calls", 1000, False),
        ratio_row("… until `pmc` is done", f"{two['pmc']:.1f} s", unit and two["pmc"] / unit, "EOS calls", 200, False),
        ratio_row("… that on one core", f"{one['pmc']:.1f} s", one["pmc"] / two["pmc"], "× two cores", 1.6, True),
        ratio_row("… its largest process", f"{memory:.2f} GB", memory, "GB", 1, False),
        *scaled,
    ]  # fmt: skip
    print(markdown(["What", "Measured", "Ratio", "Goal", ""], rows))
    if eos:
        print(
            f"\nEOS {eos['version']} took {1e3 * eos['seconds']:.0f} ms per likelihood ({1e3 * eos['cpu_seconds']:.0f} ms "
            "of CPU), with every parameter changing. It has the thesis' measurements, but LHCb's 2013 result "
            "for Bs → μμ and its own KMPW form factors stand in."
        )


if __name__ == "__main__":
    main()
