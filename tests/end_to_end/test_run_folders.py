"""Staleness that needs no help, one fit to a folder, and finding and sharing folders."""

import errno
import fcntl
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import h5py
import pytest
from conftest import REFERENCE, bfit, sample, write

from bfit.pipeline import sampling
from bfit.report.drawing import FORMATS, Drawing
from bfit.runtime import process
from bfit.storage.folder import MARKED_BYTES, OutputManifest, locked

FIT = """
likelihood: model.py:f
parameters: {x: {uniform: [-8, 8]}}
prerun: {chains: 8, scouts: 16}
pmc: {final_samples: 3000, step_samples: 2000}
"""
MODEL = """
import os
from pathlib import Path
HERE = Path(__file__).parent

def f(p):
    x = p[:, 0]
    # Read only where the posterior is, which the first calls do not reach.
    near = (abs(x - 2) < 0.01).any() and float((HERE / "../near.txt").read_text())
    return -2 * (x - float((HERE / "mu.txt").read_text()) - float(os.environ.get("SHIFT", 0))) ** 2
"""
THEORY = """
theory: thesis-corrected
parameters: {C10: {uniform: [-9, 0]}}
measurements: [{observable: BR(Bs->mumu), value: 3e-9, error: 0.3e-9}]
prerun: {chains: 16, scouts: 16}
pmc: {final_samples: 3000, step_samples: 3000}
"""
PREDICT = "predict: {observables: [BR(Bs->mumu)], samples: 2000}"
RUN = Path("runs/fit")


@pytest.fixture(autouse=True)
def _blank_figures(monkeypatch):
    monkeypatch.setattr(Drawing, "render", lambda self: [b"figure"] * len(FORMATS))


@pytest.fixture
def fit():
    write("near.txt", "1")
    write("a/mu.txt", "2")
    write("a/model.py", MODEL)
    return write("a/fit.yaml", FIT)


def mean(config, *options):
    return bfit("run", config, "--json", *options).json["marginals"]["parameters"]["x"]["mean"]


def files(folder=RUN):
    return {p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_that_is_read_late_makes_results_stale(fit, jobs):
    write(fit, FIT.replace("3000", "4000, chunk_samples: 1000"))
    assert sample(fit, "--jobs", jobs).status == 0
    assert "up to date" in bfit("pmc", fit).err
    write("near.txt", "5")
    assert bfit("marginals", fit).refused("stale", "../near.txt")


def test_an_edit_of_data_is_followed_and_a_moved_project_is_not_stale(fit, monkeypatch):
    assert mean(fit) == pytest.approx(2, abs=0.05)
    shutil.copytree(".", moved := Path.cwd().with_name(Path.cwd().name + "-moved"))
    monkeypatch.chdir(moved)
    assert bfit("run", fit).err.count("up to date") == 4
    write("a/mu.txt", "3")
    assert bfit("report", fit).refused("stale", "mu.txt") and "triangle.png" in files()
    assert mean(fit) == pytest.approx(3, abs=0.05)


def test_recomputing_a_stage_outdates_the_later_ones(fit):
    mean(fit)
    assert bfit("pmc", fit, "--force").status == 0
    assert files() == {"prerun.h5", "cluster.h5", "pmc.h5"}
    bfit("prerun", fit, "--force")
    assert bfit("marginals", fit).refused("pmc.h5 is stale", "prerun.h5 has been computed anew")


def test_a_failed_fit_leaves_nothing_of_the_last_but_its_sample(fit, monkeypatch):
    mean(fit)
    bfit("export", fit, "-f", "csv")
    bfit("export", fit, "-f", "csv", "-o", RUN / "export/kept")
    shutil.copy(RUN / "marginals.h5", RUN / "backup.h5")
    theirs = {"notes.png", "tables/mine.tex", "tables/parameters.tex", "export/kept.csv", "backup.h5"}
    for name in sorted(theirs)[2:]:
        write(RUN / name, "the user's")
    compute = sampling.PMC.compute
    monkeypatch.setitem(vars(sampling.PMC), "compute", lambda *a: compute(*a) | {"problems": ["made up"]})
    assert bfit("pmc", fit, "--force").status == 3
    assert files() == theirs | {"prerun.h5", "cluster.h5", "pmc.h5", "pmc.failed.h5"}
    assert "failed its checks since" in bfit("export", fit, "-f", "csv").err
    assert bfit("marginals", fit).refused("failed its checks since")


def test_predictions_from_the_prior_keep_apart_and_go_with_their_section():
    config = write("fit.yaml", THEORY + PREDICT)
    assert bfit("predict", config, "--prior").status == 0 and "predict.h5" in files()
    bfit("run", config)
    posterior = (RUN / "predict.h5").read_bytes()
    assert bfit("predict", config, "--prior", "--force", "--json").json["source"] == "prior"
    assert (RUN / "predict.h5").read_bytes() == posterior
    assert {
        "predict-prior.h5",
        "predictions-prior.png",
        "predictions.png",
        "tables/predictions.csv",
    } <= files()
    with h5py.File(RUN / "pmc.h5") as file:
        assert file.attrs["current_set"].startswith("b2s-20")
    write(config, THEORY)
    assert bfit("run", config).status == 0
    assert not [name for name in files() if "predict" in name] and "tables/parameters.csv" in files()


def test_a_folder_of_the_first_release_is_run_again_and_loses_no_figure(fit):
    shutil.copytree(REFERENCE / "format-1", RUN)
    write(RUN / ".owner", f"{fit.resolve()}\n./../../a/fit.yaml\n")
    for name in ("bands.pdf", "report.html"):
        write(RUN / name, "old")
    assert mean(fit) == pytest.approx(2, abs=0.05)
    assert {name for name in files() if (RUN / name).read_bytes() == b"old"} == {
        "bands.pdf",
        "report.kept-1.html",
    }


def test_what_the_user_has_edited_is_kept_under_another_name(fit):
    commands = [("run", fit), ("export", fit, "-f", "csv"), ("compare", fit, fit, "-o", RUN / "both")]
    assert not any("kept" in bfit(*command).err for command in commands * 2)
    names = ["tables/parameters.tex", "triangle.pdf", "export/samples.csv", "both/bayes-factors.csv"]
    for turn in (1, 2):
        for name in names:
            write(RUN / name, f"edit {turn}")
        write(fit, FIT + f"seed: {turn}")
        said = "".join(bfit(*command).err for command in commands)
        for name in names:
            kept = RUN / name.replace(".", f".kept-{turn}.")
            assert f"it is kept as {kept}" in said and (RUN / name).read_bytes() != kept.read_bytes()
    assert [path.read_text() for path in sorted(RUN.glob("tables/*.kept*"))] == ["edit 1", "edit 2"]


def test_an_edit_at_the_end_of_a_long_file_is_seen(capsys):
    long = bytes(MARKED_BYTES + 1)
    for content in (long, long[:-1] + b"x"):
        OutputManifest(Path()).write({"page.html": long}, "report", {})
        Path("page.html").write_bytes(content)
    OutputManifest(Path()).write({"page.html": b"new"}, "report", {})
    assert (
        Path("page.kept-1.html").read_bytes()[-1:] == b"x" and capsys.readouterr().err.count("kept as") == 1
    )


def test_compare_and_export_find_the_folder_of_a_config(fit):
    wide = write("b/fit.yaml", FIT.replace("model", "../a/model").replace("-8, 8", "-32, 32"))
    sample(fit)
    assert bfit("compare", fit, wide).refused("no run folder of b/fit.yaml", "belongs to")
    assert bfit("export", "c/fit.yaml").refused("does not exist")
    sample(wide, "-o", "elsewhere", "--seed", 5)
    found = bfit("compare", fit, wide, "--json").json
    assert found["bayes_factors"][0]["bayes_factor"] == pytest.approx(4, rel=0.03) and not found["warnings"]
    write("a/mu.txt", "1")
    assert bfit("compare", RUN, wide).err.count("is stale: changed since it ran: the file") == 2
    write("a/model.py", "open('ran', 'w')")
    assert "the likelihood in model.py" in bfit("export", RUN, "-f", "csv").err
    assert not Path("ran").exists()


@pytest.mark.parametrize("number", [None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_second_command_waits_with_or_without_flock(number, monkeypatch):
    def no_flock(*_):
        raise OSError(number, "no locks here")

    if number:
        monkeypatch.setattr(fcntl, "flock", no_flock)
    write(RUN / ".lock", "")
    events, waiting = [], threading.Event()

    def second():
        with locked(RUN, lambda text: waiting.set()):
            events.append("second")

    with locked(RUN, pytest.fail):
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(20)
        events.append("first")
    thread.join()
    assert events == ["first", "second"]


def test_without_flock_a_dead_commands_lock_is_broken(monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOLCK, "no locks here")

    RUN.mkdir(parents=True)
    code = "import filelock, os; lock = filelock.SoftFileLock('runs/fit/.lock-holder'); lock.acquire(); os._exit(0)"
    subprocess.run([sys.executable, "-c", code], check=True)
    monkeypatch.setattr(fcntl, "flock", no_flock)
    with locked(RUN, pytest.fail):
        assert (RUN / ".lock-holder").exists()


@pytest.mark.parametrize(
    ("line", "limits"),
    [
        ("0::/slurm/job/step", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": "500000000"}),
        ("4:memory:/docker/x", {"memory/memory.limit_in_bytes": "500000000"}),
    ],
)
def test_the_memory_check_respects_cgroups(fit, line, limits, monkeypatch):
    write("proc/cgroup", f"3:cpu:/other\n{line}\n")
    for name, text in limits.items():
        write(f"groups/{name}", text + "\n")
    monkeypatch.setattr(process, "PROC", Path("proc"))
    monkeypatch.setattr(process, "CGROUPS", Path("groups"))
    write(fit, FIT.replace("2000", "2e7"))
    assert bfit("run", fit).refused("GB of memory", "there are 0.5 GB")
