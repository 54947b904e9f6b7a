"""The command as a process: crashes, prints, closed pipes, lost workers, and the pool itself."""

import json
import multiprocessing
import os
import select
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BFIT, bfit_process, write

from bfit import InputError, load
from bfit.runtime import pool
from bfit.runtime import workers as parallel
from bfit.runtime.workers import TaskSerialiser, Workers

FIT = """
likelihood: model.py:f
parameters: {x: {uniform: [-8, 8]}}
prerun: {chains: 8, scouts: 16}
"""


def model(statement):
    write("model.py", f"import ctypes, os\n\ndef f(p):\n    {statement}\n    return -p[:, 0] ** 2\n")
    return write("fit.yaml", FIT)


@pytest.mark.parametrize(("statement", "words"), [("os.abort()", "crashed"), ("os._exit(0)", "exited")])
def test_a_crash_has_one_message(statement, words):
    outcome = bfit_process("prerun", model(statement), "--json")
    assert outcome.refused("model.py", words) and outcome.out == ""


def test_stdout_holds_results_alone():
    statement = "print('a'); ctypes.CDLL(None).puts(b'b'); os.chdir('/')"
    outcome = bfit_process("prerun", model(statement), "--json")
    assert json.loads(outcome.out)["groups"] and {"a", "b"} <= set(outcome.err.split())
    assert Path("runs/fit/prerun.h5").exists()


def test_a_closed_pipe_does_not_stop_the_work():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*BFIT, "prerun", model("pass")], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 2 and done.stderr.endswith("stdout took no more: Broken pipe\n")
    assert Path("runs/fit/prerun.h5").exists()


def test_help_imports_no_numerics():
    code = "import sys, bfit.cli.main; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture
def forking(monkeypatch):
    """pytest-xdist has a thread, which would make the pool spawn."""
    monkeypatch.setattr(pool, "can_fork", lambda: True)


def after(file, own):
    while file and not Path(file).exists():
        time.sleep(0.01)
    return own


def test_results_come_as_they_finish_or_in_order(forking):
    with Workers(2) as workers:
        results = workers.as_finished(after, [("go", "slow"), ("", "quick")])
        assert next(results) == (1, "quick")
        Path("go").touch()
        assert list(results) == [(0, "slow")]
        tasks = [(time.sleep, 0.01 * (k % 3 == 0), k) for k in range(20)]
        assert list(workers.stream(lambda wait, t, k: wait(t) or k, iter(tasks))) == list(range(20))


def test_no_worker_starts_without_need():
    with Workers(4, built_in=True) as workers:
        assert (
            workers.map(os.getpid, [()]) + workers.map(os.getpid, [()] * 3, threads=True) == [os.getpid()] * 4
        )


def test_a_users_code_never_runs_in_threads(forking):
    with Workers(2) as workers:
        assert os.getpid() not in workers.map(os.getpid, [()] * 3, threads=True)


def test_a_process_with_other_threads_is_not_forked():
    done = threading.Event()
    threading.Thread(target=done.wait).start()
    try:
        assert not pool.can_fork()
    finally:
        done.set()


def test_a_target_travels_only_with_its_first_tasks():
    target, serialiser = load(model("pass")).target, TaskSerialiser()
    tasks = [serialiser.pack(type(target).log_density, (target, np.zeros((1, 1))), 1) for _ in range(3)]
    light, whole = tasks[-1]
    assert list(light.targets.values()) == [None] and light.run() is None
    assert whole.run().result == light.run().result == target.log_density(np.zeros((1, 1)))


class Fatal:
    def __reduce__(self):
        os.kill(os.getpid(), signal.SIGKILL)


def die_while_answering(dies):
    return [bytes(10**6), Fatal()] if dies else None


def die_and_leave_a_child(dies):
    if dies:
        os._exit(1 if os.fork() else after("over", 0))


@pytest.mark.parametrize("function", [os._exit, die_while_answering, die_and_leave_a_child])
def test_a_lost_worker_has_one_message(forking, function, monkeypatch):
    monkeypatch.setattr(parallel, "PATIENCE", 0.2)
    try:
        with pytest.raises(InputError, match="a worker process died"), Workers(2) as workers:
            workers.map(function, [(0,), (1,)])
    finally:
        Path("over").touch()


def grow(index):
    sys.kept_memory = np.ones(45_000_000) if index == 4 else getattr(sys, "kept_memory", None)
    time.sleep(0.3)
    return index


@pytest.mark.slow
def test_a_worker_may_grow(forking, recwarn):
    with Workers(2) as workers:
        assert workers.map(grow, [(k,) for k in range(20)]) == list(range(20)) and not recwarn


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_tasks_that_still_wait_are_dropped_in_silence(forking):
    with pytest.raises(ValueError, match="non-negative"), Workers(3) as workers:
        workers.map(time.sleep, [(-1,)] + [(60,)] * 20)


def test_a_failure_ends_what_the_other_workers_have_started(forking):
    def task(fails):
        if fails:
            raise InputError(after("started", "made up"))
        subprocess.run("exec 3>held; touch started; exec sleep 60", shell=True, check=False)

    os.mkfifo("held")
    held = os.open("held", os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(InputError, match="made up"), Workers(2) as workers:
        workers.map(task, [(False,), (True,)])
    assert select.select([held], [], [], 20)[0] and os.read(held, 1) == b""
    os.close(held)


def test_a_likelihoods_own_pool_ends_in_silence():
    statement = "with __import__('multiprocessing').get_context('fork').Pool(1) as own: own.apply(abs, [1])"
    outcome = bfit_process("check", model(statement), "--deps")
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize(("granted", "jobs"), [("1", 1), ("64", 4), ("", 4), ("0", 4), ("2(x3)", 4)])
def test_slurms_share_limits_the_default_jobs(granted, jobs, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: None)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", granted)
    assert (Workers().jobs, Workers(3).jobs) == (jobs, 3)


IN_POOLS = """
import concurrent.futures, multiprocessing, joblib, bfit
from bfit.runtime.workers import Workers

def one(jobs):
    config = {"likelihood": lambda p: -p[:, 0] ** 2, "parameters": {"x": {"uniform": [-8, 8]}}}
    config |= {"prerun": {"chains": 8, "scouts": 16}, "pmc": {"final_samples": 3000, "chunk_samples": 1000}}
    return Workers(jobs).jobs, bfit.fit(config, jobs=jobs).log_evidence

_, expected = one(1)
fork = multiprocessing.get_context("fork")
with fork.Pool(1) as pool:
    assert pool.map(one, [None, 2]) == [(1, expected), (1, expected)]
with concurrent.futures.ProcessPoolExecutor(1, fork) as pool:
    assert list(pool.map(one, [None, 2])) == [(1, expected), (2, expected)]
assert joblib.Parallel(2)([joblib.delayed(one)(None)]) == [(1, expected)]
"""


@pytest.mark.slow
def test_a_fit_runs_inside_another_pool():
    done = subprocess.run([sys.executable, "-c", IN_POOLS], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
