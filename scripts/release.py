"""A build of an earlier release, to time today's code against, and the CPU time of a command."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

FIRST, SECOND = "5003fcb", "77802b5"
ROOT = Path(__file__).parent.parent


def released_bfit(commit: str = FIRST) -> str:
    """Its `bfit` command. BFIT_RELEASE names a checkout of it with a `.venv`; else one is built under build/."""
    folder = Path(os.environ.get("BFIT_RELEASE", ROOT / "build" / f"release-{commit}")).resolve()
    command = folder / ".venv" / "bin" / "bfit"
    if not command.exists():
        if "BFIT_RELEASE" in os.environ:
            raise SystemExit(f"BFIT_RELEASE: there is no {command}")
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        subprocess.run([sys.executable, "-m", "venv", ".venv"], cwd=folder, check=True)
        subprocess.run(
            [command.with_name("pip"), "install", "--quiet", "--editable", "."], cwd=folder, check=True
        )
    return str(command)


class Cost(NamedTuple):
    """Of a command and its children. The memory is that of the largest, in GB."""

    seconds: float
    memory: float
    wall: float


def cost(command: Sequence[str | Path], folder: Path) -> Cost:
    """Run a command in a folder. Its output goes to the file `log` there."""
    start = time.perf_counter()
    with (folder / "log").open("w+", encoding="utf-8") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            log.seek(0)
            raise SystemExit(log.read())
    memory = usage.ru_maxrss * (1e-9 if sys.platform == "darwin" else 1.024e-6)
    return Cost(usage.ru_utime + usage.ru_stime, memory, time.perf_counter() - start)
