"""The command as a process: crashes, prints, closed pipes, lost workers, and the pool itself."""

import json
import os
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
    target, packer = load(model("pass")).target, TaskSerialiser()
    parcels = [packer.pack(type(target).log_density, (target, np.zeros((1, 1))), 1) for _ in range(3)]
    light, whole = parcels[-1]
    assert list(light.targets.values()) == [None] and light.run() is None
    assert whole.run().result == light.run().result == target.log_density(np.zeros((1, 1)))


def die_while_answering(dies):
    if dies:
        os.write(sys._getframe(3).f_locals["result_queue"]._writer.fileno(), b"\0\0\1\0half")
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("function", [os._exit, die_while_answering])
def test_a_lost_worker_has_one_message(forking, function, monkeypatch):
    monkeypatch.setattr(parallel, "PATIENCE", 0.2)
    with pytest.raises(InputError, match="a worker process died"), Workers(2) as workers:
        workers.map(function, [(0,), (1,)])
