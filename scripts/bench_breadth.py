"""Every command and Python call, on small inputs and at ten times their size, beside release 0.2.0.

bench_breadth.py [GROUP…] times some of the groups. It needs an idle machine.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import yaml

from printing import markdown
from release import ROOT, SECOND, Cost, cost, released_bfit

DATA = {"measurements": [{"set": "b2s-2026"}]}
"""Both releases have this set."""
STAGES = ["prerun", "cluster", "pmc", "marginals", "gof", "predict", "*influence", "*profile", "report"]
EXPORTS = ["getdist", "arviz", "csv", "wcxf"]
GROUPS = {
    "start": ["list", "init new.yaml", "check c9.yaml", "check scan-5.yaml", "check scan-50.yaml"],
    "evaluate": ["evaluate c9.yaml", *(f"evaluate c9.yaml --points {n}.csv" for n in (10_000, 100_000))],
    "stages": [
        *(f"{stage} c9.yaml -o stages --jobs 1" for stage in STAGES),
        *(f"export stages -f {form}" for form in EXPORTS),
        "compare stages stages -o compared",
        "predict c9.yaml --prior -o prior --jobs 1",
        "mcmc c9.yaml -o stages --jobs 1",
    ],
    "run": [
        "run c9.yaml --jobs 1 --force",
        "run c9.yaml --jobs 1",
        *(f"run c9.yaml -o {k} --jobs 2" for k in (1, 2)),
        "run primed.yaml --jobs 1 --force",
    ],
    "large": ["run c9-tenfold.yaml -o large --jobs 1", "export large -f csv"],
    "others": [
        "run thesis/all --jobs 1",
        "run charm/dispersive --jobs 1",
        "run reference/ckm --jobs 1",
        "*run sectors.yaml --jobs 1",
        "*scan models/zprime-mixing --jobs 1",
    ],
    "scans": ["scan single-mode.yaml --jobs 1"],
    "paper": ["scan paper.yaml --jobs 1"],
}
"""A star marks what the release cannot do. The second `run` finds its folder up to date."""


def configs() -> dict[str, Any]:
    c9, plain = {"extends": "current/c9"} | DATA, {"theory": "current"} | DATA
    shown = subprocess.run(
        ["git", "show", f"{SECOND}:configs/paper.yaml"], cwd=ROOT, capture_output=True, check=True
    )
    paper = yaml.safe_load(shown.stdout) | DATA
    single = {name: own for name, own in paper["scan"]["scenarios"].items() if "CS" not in name}
    lines = {f"line {k}": {"dC9": {"uniform": [-3, 3]}, "dC10": f"{k / 50} * dC9"} for k in range(1, 51)}
    sectors = [{"set": f"{name}-2026"} for name in ("b2s", "mixing", "charged", "lfv")]
    return {
        "c9": c9,
        "c9-tenfold": c9 | {"pmc": {"ess": 1_000_000}},
        "primed": {"extends": "current/primed"} | DATA,
        "sectors": c9 | {"measurements": sectors},
        "paper": paper,
        "single-mode": paper | {"scan": {"scenarios": single}},
        **{f"scan-{n}": plain | {"scan": {"scenarios": dict(list(lines.items())[:n])}} for n in (5, 50)},
    }


def prepare(folder: Path) -> None:
    folder.mkdir()
    for name, content in configs().items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    for n in (10_000, 100_000):
        points = np.random.default_rng(0).normal(0, 0.3, (n, 2))
        np.savetxt(folder / f"{n}.csv", points, delimiter=",", header="dC9,dC10", comments="")


def commands(group: str, releases: dict[Path, Path]) -> Iterator[list[str]]:
    for command in GROUPS[group]:
        words, own = command.lstrip("*").split(), list(releases.items())[: 1 if "*" in command else 2]
        rounds = range(3 if words[0] in ("list", "check", "evaluate") or "--force" in words else 1)
        costs = np.min([[cost([bfit, *words], folder) for bfit, folder in own] for _ in rounds], axis=0)
        now = Cost(*costs[0])
        shares = (
            Cost(*(f"{share:.2f}" for share in costs[0] / costs[1])) if len(own) > 1 else Cost("", "", "")
        )
        yield [f"`{' '.join(words)}`", f"{now.seconds:.1f}", f"{1e3 * now.memory:.0f}", *shares]


def calls(releases: dict[Path, Path]) -> Iterator[list[str]]:
    def timed(bfit: Path, folder: Path) -> dict[str, float]:
        cost([bfit.with_name("python"), Path(__file__).with_name("breadth_calls.py"), "c9.yaml"], folder)
        return json.loads((folder / "log").read_text(encoding="utf-8").splitlines()[-1])

    # The machine drifts, so the two take turns.
    rounds = [[timed(*release) for release in releases.items()] for _ in range(3)]
    for name in rounds[0][0]:
        now, then = np.min([[own[name] for own in both] for both in rounds], axis=0)
        yield [name, f"{1e3 * now:.3g}", f"{now / then:.3f}"]


def main(groups: list[str]) -> None:
    with TemporaryDirectory() as name:
        builds = Path(sys.executable).with_name("bfit"), Path(released_bfit(SECOND))
        releases = {bfit: Path(name, str(k)) for k, bfit in enumerate(builds)}
        for bfit, folder in releases.items():
            prepare(folder)
            script = "import bfit, compileall; compileall.compile_dir(bfit.__path__[0], quiet=1)"
            cost([bfit.with_name("python"), "-c", script], folder)
        for group in groups:
            if group == "python":
                table = markdown(["Call", "CPU ms", "Share of the release's"], calls(releases))
            else:
                header = ["`bfit`", "CPU s", "MB", "Share of the release's CPU", "… memory", "… wall time"]
                table = markdown(header, commands(group, releases))
            print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["python", *GROUPS])
