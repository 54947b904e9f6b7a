"""A user's function: what it may return, what it may do to the process, and which files it is seen to read."""

import os
import sys
import threading
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from conftest import bfit, dataset, sample, write

from bfit import InputError, fit, load
from bfit.config import fingerprint
from bfit.runtime import pool
from bfit.runtime.user_function import UserFunction

POINTS = np.array([[0.5, 1.0], [-1.0, 2.0], [2.0, 0.25], [1.5, -3.0], [0.1, 0.2]])
QUICK = "prerun: {chains: 8, scouts: 16}\npmc: {final_samples: 3000, step_samples: 2000}\n"


def function(body, top="", file="model.py"):
    write(
        file,
        f"import numpy as np\nfrom pathlib import Path\nHERE = Path(__file__).parent\n{top}\ndef f(p):\n    {body}\n",
    )
    return UserFunction.read(f"{file}:f", Path(), ("a", "b"))


def read_by(user_function):
    user_function(POINTS)
    return {os.path.relpath(path) for path in user_function.usage.read}


@pytest.mark.parametrize(
    "floor",
    ["-1e30", "-1e300", "-np.finfo(float).max", "-1e10", "-0.5e25", "np.float32(-1e20)", "-9999999999"],
)
def test_a_floor_is_zero_probability(floor):
    values = function(f"return np.where(p[:, 0] > 1, {floor}, -p[:, 1])")(POINTS)
    assert values.tolist() == [-1, -2, -np.inf, -np.inf, -0.2]


def test_the_far_tail_of_a_real_likelihood_is_no_floor():
    points = np.random.default_rng(0).uniform(-1e9, 1e9, (5000, 2))
    assert np.array_equal(function("return -(p**2).sum(1)")(points), -(points**2).sum(1))


def test_a_mask_is_zero_probability():
    assert function("return np.ma.sqrt(p[:, 1] - 1)")(POINTS).tolist() == [0, 1, -np.inf, -np.inf, -np.inf]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return -p[:, 0] ** 2 + 0.01 * np.random.rand(len(p))", "two values.*noisy"),
        ("return -p[:, 0] ** 2 + np.random.default_rng(1).random(len(p))", "two values.*other points"),
        ("return -p[:, 0] ** 2 - np.linalg.norm(p)", "two values.*axis=1"),
        ("return -((p[:, 0] - p[:, 1].mean()) ** 2)", "two values.*axis=1"),
        ("return -p[:, 0] ** 2 - p[0, 1] ** 2", "two values.*axis=1"),
        ("return -(p**2).sum()", r"returned shape \(\).*\(n, d\) = \(5, 2\)"),
        ("a, b = p; return a", r"unpack.*\(n, d\) = \(5, 2\)"),
        ("pass", "returned NoneType"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_slips_are_refused_with_their_cause(body, words):
    with pytest.raises(InputError, match=words):
        function(body)(POINTS)


def test_single_precision_and_scipys_densities_pass():
    assert function("return -(p.astype('f') @ np.ones((2, 300), 'f') / 7).sum(1)")(POINTS)[0] < -64
    top = "from scipy.stats import multivariate_normal"
    values = function("return multivariate_normal([0, 0]).logpdf(p)", top)(POINTS)
    assert values == pytest.approx(-(POINTS**2).sum(1) / 2 - np.log(2 * np.pi))


def test_noise_near_the_peak_alone_is_refused():
    function("return -50 * p[:, 0] ** 2 + 0.2 * np.random.rand(len(p)) * (abs(p[:, 0]) < 0.3)")
    config = write("fit.yaml", "likelihood: model.py:f\nparameters: {a: {uniform: [-30, 40]}}\n" + QUICK)
    assert sample(config).refused("two values", "noisy")
    assert not Path("runs/fit/pmc.h5").exists()


def test_no_stage_calls_it_on_an_edge():
    inside = "assert ((p > [2, 0]) & (p < [3, 1])).all(); "
    function(inside + "return 8 * np.log(p[:, 0] - 2) + 20 * np.log1p(-p[:, 1])")
    parameters = "parameters: {a: {uniform: [2, 3]}, b: {uniform: [0, 1]}}\nboxes: {top: {a: [2.5, 3]}}\n"
    config = write(
        "fit.yaml", f"likelihood: model.py:f\n{parameters}{QUICK}mcmc: {{chains: 8, steps: 1000}}\n"
    )
    assert sample(config).json["log_evidence"] == pytest.approx(-np.log(9 * 21), abs=0.03)
    assert bfit("gof", config, "--json").json["modes"][0]["point"] == pytest.approx(
        {"a": 3, "b": 0}, abs=0.01
    )
    assert bfit("mcmc", config).status in (0, 3)
    assert dataset("runs/fit/pmc.h5", "samples")[:, 0].max() > 2.999


def test_its_directory_and_path_are_its_own(capsys):
    write("lib/late.py", "K = 3")
    write("lib/k.txt", "2")
    before = Path.cwd(), list(sys.path)
    top = "import os, sys\nos.chdir(HERE / 'lib')\nsys.path.insert(0, os.getcwd())"
    f = function("import late; print('hello'); return p[:, 0] * late.K * np.loadtxt('k.txt')", top)
    assert f(POINTS)[0] == 3
    assert (Path.cwd(), sys.path) == before and "late" not in sys.modules
    assert capsys.readouterr().out == ""


def test_load_never_keeps_an_old_module(monkeypatch):
    def analysis(folder, mu):
        helper = write(f"{folder}/constants.py", f"MU = {mu}")
        os.utime(helper, (1e9, 1e9))
        function("import constants; return p[:, 0] * constants.MU", file=f"{folder}/model.py")
        return load(write(f"{folder}/fit.yaml", "likelihood: model.py:f\nparameters: {a: {uniform: [0, 2]}}"))

    first = analysis("one", 1)
    assert first.log_likelihood([1]) == 1
    # The session has the module too, and has left bytecode that looks up to date.
    monkeypatch.syspath_prepend("one")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    session = __import__("constants")
    sys.path.pop(0)
    try:
        edited, other = analysis("one", 2), analysis("two", 3)
        assert [a.log_likelihood([1]) for a in (other, edited, first, other)] == [3, 2, 1, 3]
        assert sys.modules["constants"] is session
    finally:
        del sys.modules["constants"]


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("np.load(HERE / '../x.npy')", {"x.npy"}),
        ("np.memmap('x.npy')", {"x.npy"}),
        ("__import__('h5py').File('x.h5').close()", {"x.h5"}),
        ("h = __import__('h5py').File('x.h5', 'a'); h[str(len(h))] = [1]; h.close()", set()),
        ("globals()['log'] = Path('x.npy').open('a+')", set()),
        ("__import__('sqlite3').connect('x.' + 'root').close()", {"x.root"}),
        ("p is None and np.save('x.npy', p)", set()),
        ("'../x.root'", {"x.root"}),
        ("[f.read_bytes() for f in Path().glob('*.npy')]", {"x.npy"}),
        ("__import__('package.part')", {"fit/package/part.py"}),
        ("Path('log.txt').open('a').close(); Path('log.txt').read_text()", set()),
        ("__import__('os').system('echo 1 > out.txt'); Path('out.txt').read_text()", set()),
        ("__import__('os').system('echo 1 > x.root'); Path('x.root').read_text()", set()),
        ("__import__('tempfile').TemporaryFile().close(); __import__('colorsys')", set()),
    ],
)
def test_the_files_that_it_reads_are_seen(code, files):
    np.save("x.npy", [1.0])
    h5py.File("x.h5", "w").close()
    write("x.root", "")
    write("fit/package/part.py", "")
    for path in Path().glob("x.*"):
        os.utime(path, (1e9, 1e9))
    assert read_by(function(f"{code}; return p[:, 0]", file="fit/model.py")) == files


def test_deps_lists_the_files_that_the_source_names_but_no_result():
    for name in ("table.dat", "runs/fit/pmc.h5", "runs/fit/.owner", "best.txt"):
        os.utime(write(name, ""), (1e9, 1e9))
    names = "NAMES = 'table.dat', 'runs/fit/pmc.h5', 'missing.dat', 'a\\0b', 'long' * 99"
    function("return p[:, 0]", names + "\nif __name__ == '__main__': print('best.txt')")
    config = write("fit.yaml", "likelihood: model.py:f\nparameters: {a: {uniform: [0, 2]}}")
    listed = bfit("check", config, "--deps").out.split()
    assert [Path(name).name for name in listed] == ["fit.yaml", "model.py", "table.dat"]


def with_likelihood(likelihood):
    settings = yaml.safe_load(QUICK.replace("3000", "3000, chunk_samples: 1000"))
    return {"likelihood": likelihood, "parameters": {"a": {"uniform": [-8, 8]}}} | settings


def parabola(centre, points):
    return -((points[:, 0] - centre) ** 2)


class Parabola:
    def __init__(self, extra=None):
        self.extra = extra

    def __call__(self, points):
        return parabola(1, points)


def test_any_callable_gives_the_sample_of_the_same_function_in_a_file(monkeypatch):
    monkeypatch.setattr(pool, "can_fork", lambda: True)
    function("return -((p[:, 0] - 1) ** 2)")
    expected, centre = fit(with_likelihood("model.py:f"), jobs=1).samples, 1
    for given, jobs in [
        (lambda p: parabola(centre, p), 2),
        ({"function": partial(parabola, 1)}, 2),
        (Parabola(), 2),
        (Parabola(threading.Lock()), 1),
    ]:
        assert np.array_equal(fit(with_likelihood(given), jobs=jobs).samples, expected)
    with pytest.raises(InputError, match=r"the callable Parabola cannot be sent.*lock.*jobs=1"):
        fit(with_likelihood(Parabola(threading.Lock())), jobs=2)


@pytest.mark.parametrize("forks", [False, True])
def test_workers_see_a_module_as_the_session_has_it(forks, monkeypatch):
    monkeypatch.setattr(pool, "can_fork", lambda: forks)
    write("toy_data.py", "CENTRE = 0\ndef f(p):\n    return -((p[:, 0] - CENTRE) ** 2)\n")
    monkeypatch.syspath_prepend(Path.cwd())
    module = __import__("toy_data")
    module.CENTRE = 3
    given = (lambda p: setattr(module, "CENTRE", p[:, 0] / 2) or module.f(p)) if forks else module.f
    try:
        samples = [fit(with_likelihood(given), jobs=jobs).samples for jobs in (1, 2)]
    finally:
        del sys.modules["toy_data"]
    assert np.array_equal(*samples)


def test_a_callable_has_the_checks_of_a_function_in_a_file():
    with pytest.raises(InputError, match=r"<lambda> raised IndexError.*test_user_code.py, line.* at a = 1"):
        load(with_likelihood(lambda p: p[:, 5])).log_likelihood([1])
    with pytest.raises(InputError, match=r"<lambda> gave one point two values.*axis=1"):
        load(with_likelihood(lambda p: p[:, 0] - p.sum())).log_likelihood(POINTS[:, :1])
    with pytest.raises(InputError, match="title: expected text"):
        load(with_likelihood(Parabola()) | {"title": print})


@pytest.mark.parametrize("key", ["likelihood", "coefficients", "reference"])
def test_callables_resolve_to_yaml_and_have_fingerprints_of_their_own(key):
    def config(factor):
        lookalike = {"parameters": "a", "observable": lambda p: factor * p[:, 0]}
        sections = {
            "likelihood": {"likelihood": lambda p: factor * p[:, 0]},
            "coefficients": {"theory": "thesis-2012", "coefficients": lambda p: {"dC9": factor * p["a"]}},
            "reference": {"reference": {"counting": {"observed": 3}, "lookalike": lookalike}},
        }
        return load({"parameters": {"a": {"uniform": [0, 2]}}} | sections[key]).config

    first, second = config(1), config(2)
    assert "the callable <lambda>" in yaml.safe_dump(first.resolved()) and all(map(Path.exists, first.files))
    assert fingerprint.changes(*(fingerprint.of_model(c) | fingerprint.of_data(c) for c in (first, second)))
