"""Speed and memory, as ratios to peers measured in the same run. Leave the machine idle meanwhile."""

import json
import os
import subprocess
import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from math import isnan, nan
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import bfit
from runs import BFIT, markdown, verdict

POINTS = 100_000
ROUNDS = 3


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
        at_most("`pmc`, ten times the sample: time", f"{short:.1f} s → {long:.1f} s", long / short, "×", 11),
        at_most("… memory", f"{small:.2f} GB → {large:.2f} GB", large / small, "×", 1.5),
    ]


def row(what: str, ours: str, ratio: float, unit: str, goal: str, met: bool) -> list[str]:
    if isnan(ratio):
        return [what, ours, "", "", ""]
    return [what, ours, f"{ratio:,.{0 if ratio > 20 else 2}f} {unit}", goal, verdict(met)]


def at_most(what: str, ours: str, ratio: float, unit: str, goal: float) -> list[str]:
    return row(what, ours, ratio, unit, f"≤ {goal:,g}", ratio <= goal)


def at_least(what: str, ours: str, ratio: float, unit: str, goal: float) -> list[str]:
    return row(what, ours, ratio, unit, f"≥ {goal:,g}", ratio >= goal)


def machine_speed_up() -> float:
    """The work that two independent processes do, in units of one alone. Cores may share their units."""
    with ProcessPoolExecutor(2) as pool:
        together = np.mean(list(pool.map(likelihood_seconds, ["thesis/all"] * 2)))
    return 2 * likelihood_seconds("thesis/all") / together


def thesis_round(folder: Path) -> list[float]:
    eos, call = peer("eos_likelihood.py"), likelihood_seconds("thesis/all")
    two, memory = timed("run", "thesis/all", "-o", folder / "two", "--jobs", 2)
    one, _ = timed("run", "thesis/all", "-o", folder / "one", "--jobs", 1)
    units = [eos["seconds"], eos["cpu_seconds"]] if eos else [nan, nan]
    return [*units, call, two["end"], two["pmc"], one["pmc"], memory, machine_speed_up()]


def thesis(folder: Path) -> list[list[str]]:
    rounds = [thesis_round(folder / str(k)) for k in range(ROUNDS)]
    unit, cpu, call, whole, two, one, memory, ceiling = np.median(rounds, axis=0)
    if not isnan(unit):
        print(
            f"EOS {version('eoshep')} took {1e3 * unit:.0f} ms per likelihood ({1e3 * cpu:.0f} ms of CPU), with "
            "every parameter changing. It has the thesis' measurements, but LHCb's 2013 result for Bs → μμ and "
            "its own KMPW form factors stand in."
        )
    print(f"On this machine two independent processes do {ceiling:.2f} times the work of one.")
    return [
        at_least("`thesis/all`, one likelihood", f"{1e6 * call:.2f} µs", unit / call, "× EOS", 50_000),
        at_most("`bfit run thesis/all`", f"{whole:.1f} s", whole / unit, "EOS calls", 1000),
        at_most("… until `pmc` is done", f"{two:.1f} s", two / unit, "EOS calls", 200),
        at_least("… that on one core", f"{one:.1f} s", one / two, "× two cores", 1.6),
        at_most("… its largest process", f"{memory:.2f} GB", memory, "GB", 1),
    ]


def whole_thesis(folder: Path) -> list[list[str]]:
    before, start = peer("eos_likelihood.py"), time.perf_counter()
    command = ["make", "thesis", f"T={folder / 'thesis'}", f"VENV={sys.prefix}"]
    subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, check=True)
    seconds, after = time.perf_counter() - start, peer("eos_likelihood.py")
    unit = (before["seconds"] + after["seconds"]) / 2 if before and after else nan
    return [at_most("`make thesis`", f"{seconds:.0f} s", seconds / unit, "EOS calls", 10_000)]


def current(folder: Path) -> list[list[str]]:
    flavio, call = peer("flavio_likelihood.py"), likelihood_seconds("current/c9")
    whole = timed("run", "current/c9", "-o", folder / "current", "--jobs", 2)[0]["end"]
    if flavio:
        print(
            f"flavio {flavio['version']} took {1e3 * flavio['seconds']:.0f} ms for the {flavio['observables']} "
            "observables of `current/c9`, with every parameter changing."
        )
    unit = flavio["seconds"] if flavio else nan
    return [
        at_least("`current/c9`, one likelihood", f"{1e6 * call:.2f} µs", unit / call, "× flavio", 10_000),
        at_most("`bfit run current/c9`", f"{whole:.1f} s", whole / unit, "flavio calls", 150),
    ]


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        rows = [line for part in (thesis, scaling, whole_thesis, current) for line in part(Path(name))]
    print("\n" + markdown(["What", "Measured", "Ratio", "Goal", ""], rows))
