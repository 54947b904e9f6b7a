"""A scheduler and two workers on loopback, in a folder from which they cannot see the user's files."""

import json
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BFIT, SMALL, TWO_MODES, bfit, dataset, sample, write

from bfit.runtime.user_function import UserFunction

SLOW = """
import sys
import time
from pathlib import Path

import helper

inner = log_likelihood

def log_likelihood(points):
    if "worker" in sys.argv:
        Path("called").touch()
        time.sleep(helper.DELAY)
    return inner(points)
"""
SCAN = """
theory: current
theory_errors: fixed
measurements: [{observable: BR(Bs->mumu), value: 2.5e-9, error: 0.3e-9}]
coefficients: model.py:f
prerun: {chains: 8, scouts: 16}
pmc: {ess: 2000}
scan: {scenarios: {model: {g: {uniform: [-1, 1]}}}}
"""
READING = """
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "lib"))

def log_likelihood(points):
    from centres import X
    return -0.5 * ((points - [X, float(Path("shift.txt").read_text())]) ** 2).sum(axis=1)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", "address.json"]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *common], cwd=folder, stderr=subprocess.DEVNULL
        )
        for role in roles
    ]
    try:
        while not (file := folder / "address.json").exists() or not file.read_text().endswith("}"):
            assert processes[0].poll() is None
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_sample(cluster):
    address, workers = cluster
    write("helper.py", "DELAY = 0.001\n")
    write("model.py", TWO_MODES + SLOW)
    config = write("fit.yaml", SMALL.replace("chains: 32", "chains: 128"))
    assert sample(config, "-o", "local").status == 0
    run = subprocess.Popen([*BFIT, "run", config, "--scheduler", address], stderr=subprocess.PIPE, text=True)
    while not Path("called").exists():
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.05)
    time.sleep(0.3)
    workers[0].kill()
    errors = run.communicate(timeout=120)[1]
    assert run.returncode == 0, errors
    for name in ("samples", "log_weights"):
        assert np.array_equal(dataset("runs/fit/pmc.h5", name), dataset("local/pmc.h5", name))
    assert bfit("pmc", config).err.count("up to date") == 1
    assert Path("runs/fit/report.html").exists()


def test_a_failing_likelihood_is_reported_from_the_cluster(cluster, small):
    failing = "import sys\n\ndef log_likelihood(p):\n    return p[:, 0] * (1 / ('worker' not in sys.argv))\n"
    write("model.py", failing)
    assert bfit("prerun", small, "--scheduler", cluster[0]).refused("model.py", "ZeroDivisionError", "x = ")


@pytest.mark.slow
def test_workers_follow_an_edit_of_any_file_that_the_code_reads(cluster):
    write("fit/model.py", READING)
    config = write("fit/fit.yaml", SMALL.replace("20000", "4000, chunk_samples: 2000"))
    for centre, shift in ((1, 0), (3, 0), (3, 2)):
        write("lib/centres.py", f"X = {centre}\n")
        write("shift.txt", str(shift))
        found = sample(config, "--scheduler", cluster[0]).json["modes"][0]["mean"]
        assert found == pytest.approx({"x": centre, "y": shift}, abs=0.1)


def test_a_scan_gives_the_local_rows(cluster, monkeypatch):
    monkeypatch.setattr("bfit.pipeline.scan_report._standard_figures", lambda *_: {})
    write("model.py", "def f(p):\n    return {'dC10': p['g'] * float(open('factor.txt').read())}\n")
    write("factor.txt", "2")
    config = write("scan.yaml", SCAN)
    local = bfit("scan", config, "--json", "-o", "local").json
    assert bfit("scan", config, "--json", "--scheduler", cluster[0]).json == local
    assert local["rows"][1]["best_fit"]["g"] > 0.2


def test_a_worker_without_our_disk_gets_copies():
    write("fit/model.py", READING)
    write("lib/centres.py", "X = 1\n")
    write("shift.txt", "2")
    function = UserFunction.read("model.py:log_likelihood", Path("fit"), ("x", "y"))
    expected = function(points := np.array([[0.0, 0.0], [1.0, 3.0]]))
    sent = pickle.dumps(function.packed([]))
    for name in ("fit", "lib"):
        shutil.rmtree(name)
    write("shift.txt", "7")
    assert pickle.loads(sent)(points).tolist() == expected.tolist() == [-2.5, -0.5]


UNSEEN = """
import subprocess
from pathlib import Path

import h5py

def f(points):
    with h5py.File(Path(__file__).parent / "a.h5") as a, h5py.File("c" + ".hdf") as c:
        return points[:, 0] * a["x"][()] * c["x"][()] * int(subprocess.check_output(["cat", "b.txt"]))
"""


def test_files_that_are_named_or_listed_travel_too():
    write("fit/model.py", UNSEEN)
    write("b.txt", "3")
    for name, value in (("fit/a.h5", 2), ("c.hdf", 5)):
        with h5py.File(name, "w") as file:
            file["x"] = value
    sent = pickle.dumps(UserFunction.read("model.py:f", Path("fit"), ("x",)).packed([Path("c.hdf")]))
    for name in ("fit/a.h5", "b.txt", "c.hdf"):
        Path(name).unlink()
    assert pickle.loads(sent)(np.ones((1, 1))) == 30
