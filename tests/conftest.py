import csv
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import settings

from bfit.cli.main import main
from bfit.inference.analysis import Analysis

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "tests" / "reference"
BFIT = [sys.executable, "-m", "bfit"]

TWO_MODES = """
import numpy as np

def log_likelihood(points):
    x, y = points.T
    normal = lambda v, mean, sigma: -0.5 * ((v - mean) / sigma) ** 2 - np.log(np.sqrt(2 * np.pi) * sigma)
    return np.logaddexp(np.log(0.7) + normal(x, -5, 1), np.log(0.3) + normal(x, 5, 0.5)) + normal(y, 1, 1)
"""
SMALL = """
likelihood: model.py:log_likelihood
parameters:
  x: {uniform: [-10, 10]}
  y: {uniform: [-10, 10]}
prerun: {chains: 32, scouts: 64}
pmc: {final_samples: 20000, step_samples: 4000}
"""
RESONANCES = [f"res_K_{name}{part}" for name in ("rho", "omega", "phi") for part in ("", "_im")]
AS_IN_FLAVIO = dict.fromkeys(["sm_C9", "qed_K", "qed_Kstar", "qed_phi", *RESONANCES], 0)
"""As `parameters`, this leaves out the nuisance parameters that the references from flavio do not have."""
SMALL_LOG_EVIDENCE = -np.log(400)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def table(self):
        assert self.status == 0, self.err
        return read_columns(self.out.splitlines())

    def refused(self, *words, status=2):
        """There is one message, and it has all these words."""
        messages = [line for line in self.err.splitlines() if line.startswith("bfit: error:")]
        assert (self.status, len(messages), "Traceback" in self.err) == (status, 1, False), self.err
        return all(word in messages[0] for word in words) or pytest.fail(f"{words} not all in: {messages[0]}")


def read_columns(lines):
    header, *rows = csv.reader(line for line in lines if not line.startswith("#"))
    return dict(zip(header, np.array(rows, dtype=float).T, strict=True))


def reference(name):
    text = (REFERENCE / name).read_text(encoding="utf-8")
    return yaml.safe_load(text) if name.endswith(".yaml") else read_columns(text.splitlines())


def bfit(*arguments):
    """The command, in this process: quick, and on one core unless the test says otherwise."""
    words = [str(argument) for argument in arguments]
    if (
        "--jobs" in {option for p in main.commands[words[0]].params for option in p.opts}
        and "--jobs" not in words
    ):
        words += ["--jobs", "1"]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    return Outcome(result.exit_code, result.stdout, result.stderr)


def bfit_process(*arguments, **options):
    done = subprocess.run(
        [*BFIT, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def sample(config, *options):
    """Run the three sampling stages, and return the last one's outcome."""
    for stage in ("prerun", "cluster"):
        if (outcome := bfit(stage, config, *options)).status:
            return outcome
    return bfit("pmc", config, "--json", *options)


def standard_model(analysis):
    """Of the same data, with every Wilson coefficient at its SM value."""
    return Analysis(analysis.given_config.in_standard_model())


needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def overfull(tables):
    """What pdflatex says of these files on A4, with a text width of 17 cm and no package."""
    inputs = "".join(f"\\input{{{path}}}\\par\n" for path in tables)
    write(
        "paper.tex",
        rf"\documentclass[a4paper,12pt]{{article}}\textwidth=17cm\begin{{document}}{inputs}\end{{document}}",
    )
    done = subprocess.run(
        ["pdflatex", "-draftmode", "-halt-on-error", "paper.tex"], capture_output=True, check=False
    )
    assert inputs and done.returncode == 0, done.stdout
    return [line for line in done.stdout.splitlines() if line.startswith(b"Overfull")]


def dataset(path, name):
    with h5py.File(path) as file:
        return file[name][()]


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def config(name="fit.yaml", **content):
    return write(name, yaml.safe_dump({"theory": "current", **content}, sort_keys=False))


def predicted(observables, /, **content):
    table = bfit("evaluate", config(predict=list(observables), **content)).table
    return np.array([table[name][0] for name in observables])


def log_likelihood(*measurements, **content):
    return bfit("evaluate", config(measurements=list(measurements), **content)).table["log_likelihood"][0]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small():
    """A config with two modes that fits in a second."""
    write("model.py", TWO_MODES)
    return write("fit.yaml", SMALL)


@pytest.fixture(scope="session")
def main_fit(tmp_path_factory):
    """The folder and the summaries of thesis/all, with a smaller final sample."""
    folder = tmp_path_factory.mktemp("main")
    config = write(folder / "fit.yaml", "extends: thesis/all\npmc: {final_samples: 200000}\n")
    return folder, bfit_process("run", config, "-o", folder, "--json").json
