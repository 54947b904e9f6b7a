"""The wall time of `bfit scan paper` on two cores, beside two independent processes.

It takes about three times as long as the scan on two cores, and needs an otherwise idle machine.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from bfit.parsing.shipped import CONFIGS
from printing import markdown
from runs import BFIT


def scans(config: Path, folders: list[Path], jobs: int) -> float:
    """Seconds for one scan in each folder, all at once."""
    start = time.perf_counter()
    commands = [[*BFIT, "scan", str(config), "-o", str(folder), "--jobs", str(jobs)] for folder in folders]
    running = [
        subprocess.Popen(c, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) for c in commands
    ]
    for process in running:
        errors = process.communicate()[1]
        if process.returncode:
            raise SystemExit(errors)
    return time.perf_counter() - start


def main(source: Path = CONFIGS / "paper.yaml") -> None:
    content = yaml.safe_load(source.read_text(encoding="utf-8"))
    with TemporaryDirectory() as name:
        config, folder = Path(name, "paper.yaml"), Path(name, "run")

        def scan(folders: list[Path], jobs: int) -> float:
            config.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
            return scans(config, folders, jobs)

        whole, again = scan([folder], 2), scan([folder], 2)
        apart = scan([Path(name, "first"), Path(name, "second")], 1)
        content["scan"]["scenarios"]["added"] = {"dC10p": {"uniform": [-3, 3]}}
        rows = [
            ["the scan, on two cores", f"{whole:.0f}", ""],
            ["the same command again", f"{again:.1f}", ""],
            ["with one scenario added", f"{scan([folder], 2):.0f}", ""],
            [
                "two scans at once, on one core each",
                f"{apart:.0f}",
                f"two cores reach {apart / 2 / whole:.0%} of their throughput",
            ],
        ]
    print(markdown(["", "Seconds", ""], rows))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
