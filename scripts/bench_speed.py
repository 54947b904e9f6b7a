"""The thesis likelihood beside EOS, the gain from a second core, and large samples, on an idle machine."""

import json
import os
import subprocess
import sys
import time
import timeit
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import bfit
from printing import markdown
from runs import BFIT

POINTS = 100_000
ROUNDS = 3


def eos_seconds() -> float | None:
    """The CPU time of one likelihood, if EOS is installed."""
    script = Path(__file__).with_name("eos_likelihood.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    return None if done.returncode else json.loads(done.stdout.splitlines()[-1])["cpu_seconds"]


def likelihood_seconds(config: str) -> float:
    analysis = bfit.load(config)
    points = analysis.sample_prior(POINTS, seed=0)
    times = timeit.repeat(
        lambda: analysis.log_likelihood(points), timer=time.process_time, number=1, repeat=15
    )
    return median(times) / POINTS


def timed(*commands: tuple[object, ...]) -> tuple[float, float]:
    """The seconds until all these commands, started together, have ended; and their largest process in GB."""
    start, memory = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for process in [subprocess.Popen([*BFIT, *map(str, words)], **quiet) for words in commands]:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{process.args} failed")
        memory = max(memory, usage.ru_maxrss)
    return time.perf_counter() - start, memory / (1e9 if sys.platform == "darwin" else 1e6)


def beside_eos() -> None:
    rounds = [(likelihood_seconds("thesis/all"), eos_seconds()) for _ in range(ROUNDS)]
    ours = median(seconds for seconds, _ in rounds)
    print(f"One likelihood of thesis/all takes {1e6 * ours:.2f} µs of CPU.")
    if theirs := [seconds for _, seconds in rounds if seconds]:
        ratio = round(median(theirs) / ours, -3)
        print(f"EOS {version('eoshep')} takes {1e3 * median(theirs):.0f} ms, {ratio:,.0f} times as long.")


def second_core(config: str) -> list[str]:
    def run(copies: int, jobs: int) -> float:
        with TemporaryDirectory() as name:
            return timed(*(("run", config, "-o", Path(name, str(k)), "--jobs", jobs) for k in range(copies)))[
                0
            ]

    rounds = [(run(1, 1), run(1, 2), run(2, 1)) for _ in range(ROUNDS)]
    one, two, apart = map(median, zip(*rounds, strict=True))
    return [f"`{config}`", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", f"{2 * one / apart:.2f}"]


def large_samples(folder: Path) -> None:
    for samples in (500_000, 5_000_000):
        config = folder / "large.yaml"
        config.write_text(f"extends: thesis/all\npmc: {{final_samples: {samples}}}\n", encoding="utf-8")
        for stage in ("prerun", "cluster", "pmc"):
            seconds, memory = timed((stage, config, "-o", folder / "large", "--jobs", 2))
        print(f"pmc of thesis/all with {samples:,} draws: {seconds:.1f} s, {memory:.2f} GB.")


if __name__ == "__main__":
    beside_eos()
    header = ["`bfit run`", "One core, s", "Two cores, s", "Gain", "Gain of two independent runs"]
    print("\n" + markdown(header, [second_core(config) for config in ("thesis/all", "current/c9")]) + "\n")
    with TemporaryDirectory() as scratch:
        large_samples(Path(scratch))
