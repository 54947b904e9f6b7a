"""Run bfit as a user does, for the benchmarks."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import h5py
import numpy as np
import yaml
from joblib import Parallel, cpu_count, delayed

import bfit
from bfit.inference.fit import fit_settings
from bfit.sampling.results import SamplerResult
from bfit.sampling.steps import fit

T = TypeVar("T")

BFIT = [sys.executable, "-m", "bfit"]
SAMPLING = ("prerun", "cluster", "pmc")
REFERENCE = Path(__file__).parent.parent / "tests" / "reference"


def reference(name: str) -> Any:
    return yaml.safe_load((REFERENCE / f"{name}.yaml").read_text(encoding="utf-8"))


def summary(folder: Path, stage: str) -> dict[str, Any] | None:
    """Of the stage's artifact, even one that failed its checks."""
    for path in (folder / f"{stage}.h5", folder / f"{stage}.failed.h5"):
        if path.exists():
            with h5py.File(path) as file:
                return json.loads(file.attrs["summary"])
    return None


def weighted_sample(folder: Path) -> tuple[dict[str, np.ndarray], np.ndarray]:
    with h5py.File(folder / "pmc.h5") as file:
        weights = np.exp(file["log_weights"][:] - file["log_weights"][:].max())
        return dict(zip(file["names"].asstr()[:], file["samples"][:].T, strict=True)), weights / weights.sum()


@contextmanager
def fitted(config: str, seed: int = 0, stages: Sequence[str] = SAMPLING, **changes: Any) -> Iterator[Path]:
    """A run folder in which the stages ran on one core, as far as they passed their checks."""
    with TemporaryDirectory() as name:
        file = Path(name, "config.yaml")
        file.write_text(yaml.safe_dump({"extends": config, "seed": seed, **changes}), encoding="utf-8")
        for stage in stages:
            command = [*BFIT, stage, str(file), "-o", name, "--jobs", "1"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode == 3:
                break
            if done.returncode:
                raise SystemExit(done.stderr)
        yield Path(name)


def in_memory(config: str, seed: int = 0, **changes: Any) -> tuple[SamplerResult, list[str], float]:
    """A fit on one core, its parameters' names, and its CPU seconds."""
    analysis = bfit.load({"extends": config, **changes})
    start = time.process_time()
    return fit(analysis.target, fit_settings(analysis), seed), analysis.names, time.process_time() - start


def in_processes(function: Callable[..., T], cases: Iterable[tuple[Any, ...]]) -> list[T]:
    """One case on each core. Each result is shown on stderr as it comes."""
    cases, results = list(cases), []
    running = Parallel(-1, batch_size=1, return_as="generator")(delayed(function)(*case) for case in cases)
    for case, result in zip(cases, running, strict=True):
        print(*case, result, file=sys.stderr, flush=True)
        results.append(result)
    return results


def side_by_side(function: Callable[..., T], cases: Iterable[tuple[Any, ...]]) -> list[T]:
    """One run on each core."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(lambda case: function(*case), cases))
