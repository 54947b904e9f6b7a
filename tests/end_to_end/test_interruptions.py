"""Kills, full disks, second runs, stale inputs and strange files."""

import itertools
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BFIT, ROOT, SMALL, TWO_MODES, bfit, bfit_process, dataset, sample, write

from bfit.pipeline.checkpoint import Checkpoint

PMC = Path("runs/fit/pmc.h5")
EVERY_ROUND = os.environ | {"BFIT_CHECKPOINT_SECONDS": "0"}
PAUSING = """
import glob, os, time
inner = log_likelihood

def log_likelihood(points):
    if glob.glob(os.environ.get("PAUSE_AT", "")):
        open("paused", "w").close()
        time.sleep(60)
    return inner(points)
"""


def same_sample(first, second):
    return all(
        np.array_equal(dataset(first, key), dataset(second, key)) for key in ("samples", "log_weights")
    )


def paused(stage, state, jobs):
    """A command that hangs in the likelihood once it has saved this state."""
    process = subprocess.Popen(
        [*BFIT, stage, "fit.yaml", "--jobs", str(jobs)],
        env=EVERY_ROUND | {"PAUSE_AT": f"runs/fit/.{stage}.checkpoint/*/{state}.h5"},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    while not Path("paused").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    return process


@pytest.mark.parametrize(
    ("stage", "state", "jobs", "number"),
    [("prerun", "*", 1, signal.SIGTERM), ("pmc", "Saved", 2, signal.SIGKILL), ("pmc", "Adaptation", 2, signal.SIGINT)],
)  # fmt: skip
def test_a_killed_run_resumes_to_the_same_sample(small, stage, state, jobs, number):
    write("model.py", TWO_MODES + PAUSING)
    write("fit.yaml", SMALL.replace("20000", "60000, chunk_samples: 1000"))
    sample(small, "-o", "whole")
    for earlier in ("prerun", "cluster") * (stage == "pmc"):
        bfit(earlier, small)
    process = paused(stage, state, jobs)
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    # Workers inherit the pipe, so it closes only when the last of them is gone.
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == (-number if number == signal.SIGKILL else 130)
    assert not Path(f"runs/fit/{stage}.h5").exists()
    assert "resuming from a checkpoint" in bfit(stage, small).err
    assert sample(small).status == 0
    assert same_sample(PMC, "whole/pmc.h5")
    assert {path.name for path in Path("runs/fit").glob(".*")} == {".lock", ".owner"}


@pytest.mark.parametrize("saves", [1, 3, 7])
def test_a_built_in_fit_resumes_to_the_same_bits(saves, monkeypatch):
    config = write(
        "fit.yaml",
        "theory: thesis-corrected\nparameters: {C10: {uniform: [-9, 9]}}\n"
        "measurements: [{set: thesis-2012, decays: Bs->mumu}]\n" + SMALL[SMALL.index("prerun") :],
    )
    sample(config, "-o", "whole")
    monkeypatch.setenv("BFIT_CHECKPOINT_SECONDS", "0")
    for stage in ("prerun", "cluster"):
        bfit(stage, config)
    save, count = Checkpoint.save, itertools.count(1)

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        if next(count) == saves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    assert (bfit("pmc", config).status, bfit("pmc", config).status) == (130, 0)
    assert same_sample(PMC, "whole/pmc.h5")


@pytest.mark.slow
def test_kills_at_random_moments():
    script = ROOT / "scripts" / "kills.py"
    done = subprocess.run([sys.executable, script, "2"], capture_output=True, text=True, check=False)
    assert done.stdout.startswith("2 kills"), done.stderr


def test_a_full_disk_leaves_the_last_good_artifact(small):
    sample(small)
    before = PMC.read_bytes()
    write("fit.yaml", SMALL.replace("20000", "100000"))
    limit = (len(before), len(before))
    full = bfit_process("pmc", small, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert full.refused("cannot write", "intact")
    assert PMC.read_bytes() == before
    assert bfit("pmc", small, "--json").json["samples"] == 100_000


def test_the_seed_decides_and_the_number_of_jobs_does_not(small):
    sample(small)
    sample(small, "-o", "three", "--jobs", 3)
    sample(small, "-o", "other", "--seed", 1)
    assert same_sample(PMC, "three/pmc.h5") and not same_sample(PMC, "other/pmc.h5")


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("model.py", TWO_MODES.replace("0.7", "0.6"), ["model.py"]),
        ("fit.yaml", SMALL.replace("y: {uniform: [-10,", "y: {uniform: [-9,"), ["y"]),
        ("fit.yaml", SMALL + "seed: 4", ["seed"]),
    ],
    ids=["code", "prior", "seed"],
)
def test_a_stale_input_is_refused_by_name(small, file, text, words):
    sample(small)
    write(file, text)
    assert bfit("marginals", small).refused("stale", "changed", *words)


def test_run_redoes_only_what_changed(small):
    bfit("run", small)
    write("fit.yaml", "# a comment changes nothing\n" + SMALL.replace("20000", "10000"))
    log = bfit("run", small).err
    assert "prerun: up to date" in log and "cluster: up to date" in log and "the pmc settings" in log
    assert len(dataset(PMC, "samples")) == 10_000
    assert bfit("run", small).err.count("up to date") == 4


def test_another_config_needs_force(small):
    bfit("prerun", small)
    other = write("other.yaml", SMALL + "seed: 1")
    assert bfit("prerun", other, "-o", "runs/fit").refused("another config", "--force")
    assert bfit("prerun", other, "-o", "runs/fit", "--force").status == 0


def truncate(path):
    path.write_bytes(path.read_bytes()[:3000])


def foreign(path):
    h5py.File(path, "w").close()


def newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99


@pytest.mark.parametrize(
    ("harm", "word"), [(truncate, "damaged"), (foreign, "did not write"), (newer, "upgrade")]
)
def test_a_strange_file_is_named_and_left_alone(small, harm, word):
    bfit("prerun", small)
    harm(path := Path("runs/fit/prerun.h5"))
    before = path.read_bytes()
    assert bfit("cluster", small).refused("prerun.h5", word)
    assert bfit("run", small).refused("prerun.h5", word, "--force")
    assert path.read_bytes() == before


def test_a_request_that_cannot_fit_fails_before_the_work(small):
    write("fit.yaml", SMALL.replace("20000", "1e10"))
    assert bfit("run", small).refused("GB of disk", "pmc.final_samples")
    assert not list(Path("runs").rglob("*.h5"))
