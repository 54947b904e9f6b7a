"""Each shortcut that is taken for speed, against the long way."""

import numpy as np
import pytest
import scipy
from conftest import bfit, config, dataset, write
from pytest import approx

import bfit as package
from bfit.physics import predictor
from bfit.physics.kernels import usable
from bfit.report.numbers import csv_lines
from bfit.stats.normals import fill_with_normals

RATE = "BR(Bs->mumu)"
SHIFTS = ["dC7", "dC7p_im", "dC9", "dC9_im", "dC10_mu", "dC9p_e", "dC10p", "dCS_mu", "dCPp_mu"]
DATA = [
    {"observable": RATE, "value": 3.0e-9, "error": 0.3e-9},
    {"observable": "P5p(B0->K*mumu)[4,6]", "value": -0.45, "error": 0.1, "convention": "lhcb"},
]
FIT = {"theory": "current", "measurements": DATA, "pmc": {"ess": 5000}}


def test_the_polynomials_are_the_kernels(monkeypatch):
    names = [str(o) for o in package.load("current/c9").measured if "Lb" not in str(o)]
    sizes = np.geomspace(1e-4, 3, 40)[:, None]
    points = dict(
        zip(SHIFTS, (np.random.default_rng(1).normal(size=(40, len(SHIFTS))) * sizes).T, strict=True)
    )
    made, as_polynomials = [], predictor.as_polynomials
    monkeypatch.setattr(predictor, "as_polynomials", lambda *a: made.append(as_polynomials(*a)) or made[-1])
    short = package.load(FIT).predict(points, names)
    assert len(made[-1].steps) == 1
    monkeypatch.setattr(predictor, "as_polynomials", lambda tape, _: tape)
    assert short == approx(package.load(FIT).predict(points, names), rel=1e-8, abs=1e-20)


def test_a_ratio_keeps_its_digits_where_the_rate_cancels():
    analysis, names = package.load(FIT), [RATE, "taueff(Bs->mumu)", "P5p(B0->K*mumu)[4,6]"]
    gaps = np.array([1, 1e-2, 1e-4, 1e-6, 1e-8])
    for shared in (0, -2, 300):
        rates, lifetimes, _ = analysis.predict({"C10": shared + gaps, "C10p": shared}, names).T
        assert rates / gaps**2 == approx(rates[0], rel=1e-4, abs=0)
        assert lifetimes == approx(1.6248, abs=1e-4)


def test_the_final_sample_keeps_its_digits_there_too():
    wide = {"uniform": [-8, 8]}
    data = [{"observable": "taueff(Bs->mumu)", "value": 1.55, "error": 0.05}]
    analysis = package.load(FIT | {"parameters": {"dC10": wide, "dC10_im": wide}, "measurements": data})
    points = np.array([[4.17809, 0.04142], [4.18541, 0.02699]])
    assert analysis.target.quick_likelihood(points) == approx([-0.6259, 0.9407], abs=1e-4)


@pytest.mark.parametrize(("error", "is_exact"), [(0.3e-9, False), (3e-15, True)])
def test_single_precision_serves_only_where_it_is_enough(error, is_exact):
    data = [{"observable": RATE, "value": 3.0e-9, "error": error}]
    file = config(parameters={"dC10": {"uniform": [-1, 2]}, "f_Bs": 0.23}, **FIT | {"measurements": data})
    assert all(bfit(stage, file).status == 0 for stage in ("prerun", "cluster", "pmc"))
    samples, stored = (dataset("runs/fit/pmc.h5", name) for name in ("samples", "log_likelihood"))
    counts = dataset("runs/fit/pmc.h5", "log_weights") > np.median(dataset("runs/fit/pmc.h5", "log_weights"))
    misses = np.abs(package.load(file).log_likelihood(samples[counts]) - stored[counts])
    assert misses.max() < 1e-3
    assert (misses.max() < 1e-7) == (is_exact or "single" not in usable("single")[0])


def test_remembered_names_follow_the_call():
    analysis, names = package.load(FIT), [RATE, "RK(B+->Kll)[1.1,6]"]
    calls = [{"dC10": 1, "dC9_mu": -1}, {"dC9_mu": 1, "dC10": -1}, {"dC10": 1}, {"dC10": 1, "f_Bs": 0.2}]
    expected = [package.load(FIT).predict(point, names) for point in calls]
    assert len({tuple(own) for own in expected}) == len(calls)
    for point, values in 2 * list(zip(calls, expected, strict=True)):
        assert analysis.predict(point, names).tolist() == values.tolist()
        assert analysis.predict(point, names[::-1]) == approx(values[::-1], rel=1e-12, abs=0)


@pytest.mark.slow
def test_rows_that_share_their_tables_are_the_fits_alone():
    shift = {"dC10": {"uniform": [-2, 2]}}
    scenarios = {"plain": shift, "held": shift | {"dC9": -1}, "moved": shift | {"dC9": -1, "f_Bs": 0.21}}
    rows = package.scan(FIT | {"scan": {"scenarios": scenarios}}, jobs=1).rows[1:]
    alone = [package.fit(FIT | {"parameters": own}, jobs=1).log_evidence for own in scenarios.values()]
    assert [row["log_evidence"] for row in rows] == approx(alone, abs=1e-6)
    assert np.abs(np.diff(alone)).min() > 0.03


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ({"dC9_tau": {"uniform": [-1, 1]}}, "no measurement depends on dC9_tau"),
        ({"dC9": {"uniform": [-1, 1]}, "f_Bs": 230}, "power of ten"),
        ({"dC9": {"uniform": [-1, 1]}, "dC10": 1e4}, "power of ten"),
        ({"C10": {"uniform": [-3, 3]}, "C10p": "C10"}, "power of ten"),
    ],
)
def test_check_refuses_a_later_scenario(last, words):
    scenarios = {name: {name: {"uniform": [-1, 1]}} for name in ("dC9", "dC10")} | {"last": last}
    assert bfit("check", config(**FIT, scan={"scenarios": scenarios})).refused(words)


@pytest.mark.slow
def test_figures_that_are_drawn_meanwhile_are_the_same(tmp_path):
    file = config(parameters={"dC9": {"uniform": [-3, 3]}}, **FIT)
    assert [bfit("run", file, "-o", jobs, "--jobs", jobs).status for jobs in "12"] == [0, 0]
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / k).glob("*.png")} for k in "12")
    assert first == second and {"triangle.png", "pulls.png", "influence.png"} < first.keys()


def test_numbers_are_written_so_that_they_come_back():
    special = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e22, 0.1]
    columns = np.c_[np.random.default_rng(0).standard_cauchy((2, 30_000)) ** 9, [special, special[::-1]]]
    for separator in ", ":
        file = write("table.txt", "".join(csv_lines(columns, separator)))
        np.testing.assert_array_equal(np.loadtxt(file, delimiter=separator), columns.T)
    assert list(csv_lines([np.array([-0.0])])) == ["0.0\n"]


@pytest.mark.filterwarnings("ignore:.*piled against")
@pytest.mark.slow
def test_scenarios_share_the_tape_of_the_standard_model(monkeypatch):
    compiled, compile = [], predictor.Predictor._compiled

    def counting(self, columns):
        compiled.append(columns)
        return compile(self, columns)

    monkeypatch.setattr(predictor.Predictor, "_compiled", counting)
    scenarios = {name: {name: {"uniform": [-2, 2]}} for name in ("dC9", "dC10", "dC9p")}
    package.scan(FIT | {"theory_errors": "sampled", "scan": {"scenarios": scenarios}}, jobs=1)
    assert len(compiled) == len(set(compiled)) > 3


def test_the_quick_normals_are_independent_normals():
    z = fill_with_normals(np.empty((3, 666_667), np.float32), np.random.default_rng(0)).ravel()
    assert scipy.stats.kstest(z, "norm").pvalue > 0.01
    assert (np.abs(z) > 4).sum() == approx(2 * scipy.stats.norm.sf(4) * z.size, abs=35)
    # Each radius serves two deviates, half a piece apart.
    assert np.corrcoef(z[: -(1 << 14)] ** 2, z[1 << 14 :] ** 2)[0, 1] == approx(0, abs=0.003)
