"""CPU time of the global fit, beside flavio and beside the first release."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from printing import markdown
from release import released_bfit

ROUNDS = 3
LIKELIHOOD = """
import sys, time, timeit, bfit
analysis = bfit.load(sys.argv[1])
points = analysis.sample_prior(30_000, seed=0)
times = timeit.repeat(lambda: analysis.log_likelihood(points), timer=time.process_time, number=1, repeat=9)
print(sorted(times)[4] / len(points))
"""


def run(*command: object) -> tuple[str, float]:
    """What a command prints in an empty folder, and the CPU seconds of all its processes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with TemporaryDirectory() as folder:
        done = subprocess.run(
            list(map(str, command)), cwd=folder, capture_output=True, text=True, check=False
        )
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def likelihood(python: str, config: str) -> float:
    return float(run(python, "-c", LIKELIHOOD, config)[0])


def whole_run(python: str) -> float:
    return run(python, "-m", "bfit", "run", "current/c9", "--jobs", 1)[1]


def main() -> None:
    new, old = sys.executable, str(Path(released_bfit()).with_name("python"))
    flavio = json.loads(run(new, Path(__file__).resolve().with_name("flavio_likelihood.py"))[0])
    call, whole, before = likelihood(new, "current/c9"), whole_run(new), whole_run(old)
    pairs = [[1e6 * likelihood(python, "thesis/all") for python in (new, old)] for _ in range(ROUNDS)]
    ours, theirs = map(median, zip(*pairs, strict=True))
    rows = [
        [
            "`current/c9`, one likelihood",
            f"{1e6 * call:.1f} µs",
            f"flavio {flavio['version']}, {flavio['observables']} observables: {flavio['seconds']:.1f} s",
            f"1/{round(flavio['seconds'] / call, -4):,.0f}",
        ],
        ["`bfit run current/c9`", f"{whole:.0f} s", f"bfit 0.1: {before:.0f} s", f"{whole / before:.2f}"],
        [
            "`thesis/all`, one likelihood",
            f"{ours:.2f} µs",
            f"bfit 0.1: {theirs:.2f} µs",
            f"{ours / theirs:.2f}",
        ],
    ]
    print(markdown(["What", "CPU time", "Beside", "Ratio"], rows))


if __name__ == "__main__":
    main()
