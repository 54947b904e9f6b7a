"""Kill `bfit run` at random moments, and check every run against an unbroken one: kills.py [KILLS] [SEED]."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np

from runs import BFIT

CONFIG = """
theory: thesis-corrected
parameters: {C10: {uniform: [-9, 9]}}
measurements: [{set: thesis-2012, decays: Bs->mumu}]
predict: {observables: [BR(Bs->mumu)], samples: 20000}
prerun: {chains: 128, scouts: 256}
pmc: {final_samples: 150000, step_samples: 8000, chunk_samples: 5000}
"""
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
STAGES = ("prerun", "cluster", "pmc", "marginals", "gof", "predict")


def start(config: Path, folder: Path, jobs: int) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [*BFIT, "run", str(config), "-o", str(folder), "--jobs", str(jobs)],
        env=os.environ | {"BFIT_CHECKPOINT_SECONDS": "0"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def content(path: Path) -> dict[str, bytes]:
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        arrays = {name: np.asarray(file[name][()]) for name in names if isinstance(file[name], h5py.Dataset)}
        found = {name: array.tobytes() for name, array in arrays.items() if array.dtype != object}
        return found | {"summary": file.attrs["summary"].encode()}


def kill(process: subprocess.Popen[str], number: signal.Signals) -> None:
    """Ctrl-C goes to the whole group, the others to the parent alone."""
    with suppress(ProcessLookupError):
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    try:
        # Workers inherit the pipe, so it closes only when the last of them is gone.
        process.communicate(timeout=20)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise SystemExit(f"processes were left running after {number.name}") from None


def current(folder: Path) -> int:
    """The index of the first stage without an artifact. After the last comes the report."""
    return next((k for k, s in enumerate(STAGES) if not (folder / f"{s}.h5").exists()), len(STAGES))


def wait_for_stage(process: subprocess.Popen[str], folder: Path, stage: int) -> None:
    while process.poll() is None and current(folder) < stage:
        time.sleep(0.005)


def main(kills: int = 100, seed: int = 0) -> None:
    rng, struck, finished = random.Random(seed), Counter[str](), 0
    with TemporaryDirectory() as name:
        config = Path(name, "fit.yaml")
        config.write_text(CONFIG, encoding="utf-8")
        marks, process = [], start(config, Path(name, "whole"), 1)
        for stage in range(len(STAGES) + 2):
            wait_for_stage(process, Path(name, "whole"), stage)
            marks.append(time.monotonic())
        process.communicate()
        durations = np.diff(marks)
        expected = {stage: content(Path(name, "whole", f"{stage}.h5")) for stage in STAGES}
        while True:
            folder = Path(name, str(finished))
            # A stage first and then a moment in it, so that the short stages get their share.
            now = current(folder)
            aim = min(now + rng.choice((0, 1, 1, 2, 3)), len(STAGES))
            process = start(config, folder, rng.choice((1, 2)))
            wait_for_stage(process, folder, aim)
            delay = rng.uniform(0, durations[aim] + (aim == now > 0) * durations[0])
            try:
                errors = process.communicate(timeout=delay if kills else None)[1]
                if process.returncode:
                    raise SystemExit(f"a resumed run failed:\n{errors}")
            except subprocess.TimeoutExpired:
                kill(process, SIGNALS[kills % 3])
                kills -= 1
                struck[(*STAGES, "report")[current(folder)]] += 1
            for stage in STAGES:
                path = folder / f"{stage}.h5"
                if (path.exists() or process.returncode == 0) and content(path) != expected[stage]:
                    raise SystemExit(f"{stage}.h5 differs from that of the unbroken run")
            finished += process.returncode == 0
            if process.returncode == 0 and not kills:
                break
    print(
        f"{struck.total()} kills in {finished} runs, all equal to the unbroken one. By stage: {dict(struck)}"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
