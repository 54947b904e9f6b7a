"""χ², p values, pulls and the verdict."""

from pathlib import Path

import numpy as np
import pytest
from conftest import AS_IN_FLAVIO, bfit, config, write
from pytest import approx
from scipy import stats

from bfit import load
from bfit.inference import goodness
from bfit.inference.descriptions import fit_warnings
from bfit.inference.fit import Fit
from bfit.inference.maximum import maximum
from bfit.sampling.results import WeightedSample
from bfit.stats.distributions import significance

RATE = "BR(Bs->mumu)"
HELD = {"ckm_A": 0.8, "ckm_lambda": 0.225, "ckm_rhobar": 0.1, "ckm_etabar": 0.3, "m_b": 4.19}
F_BS = {"f_Bs": {"gaussian": {"mean": 0.2, "sigma": 0.0002}}}
"""So narrow that the rate, which goes as its square, is linear in it: a theory error of 0.2 %."""


def rate_fit(ratios, parameters=(), **more):
    """Measurements with errors of 0.1 %, at these multiples of the SM rate."""
    content = {"theory": "thesis-corrected", "parameters": HELD | F_BS}
    standard = load(content | {"predict": [RATE]}).predict({}, RATE)[0]
    entries = [
        {
            "observable": RATE,
            "value": float(r * standard),
            "error": float(standard / 1000),
            "experiment": f"E{k}",
        }
        for k, r in enumerate(ratios)
    ]
    content["parameters"] |= dict(parameters)
    return load(content | {"measurements": entries} | more)


def best_fit(analysis):
    start = np.array([analysis.central[name] for name in analysis.names])
    return maximum(analysis.target, start[None]).point


def test_the_nuisances_share_of_chi2_is_counted():
    analysis = rate_fit([1.004, 1.006])
    point = best_fit(analysis)
    # In units of the error the data are 4 and 6, and the theory 0 ± 2, so the fit is at 40/9.
    data, nuisance = (4 - 40 / 9) ** 2 + (6 - 40 / 9) ** 2, (20 / 9) ** 2
    found = goodness.chi_squared(analysis, point)
    assert (found.chi2_data, found.chi2_nuisance, found.dof) == approx((data, nuisance, 2), abs=0.02)
    assert found.p_value == approx(stats.chi2.sf(data + nuisance, 2), rel=0.02)
    shares = {row["experiment"]: row["chi2"] for row in goodness.chi2_by_source(analysis, point)}
    assert list(shares) == ["E1", "E0"] and shares["E1"] == approx((6 - 40 / 9) ** 2, abs=0.02)
    rows = goodness.number_pulls(analysis, point, goodness.Goodness(analysis).standard)
    assert [row["sm_pull"] for row in rows] == approx(np.array([4, 6]) / np.sqrt(5), rel=0.02)
    assert [row["fit_pull"] for row in rows] == approx([4 - 40 / 9, 6 - 40 / 9], abs=0.01)
    assert [(row["name"], row["pull"]) for row in goodness.nuisance_pulls(analysis, point)] == [
        ("f_Bs", approx(20 / 9, abs=0.01))
    ]


def test_a_fixed_covariance_gives_the_same_chi2_and_no_false_alarm():
    analysis = rate_fit([1.004, 1.006], theory_errors="fixed")
    found = goodness.chi_squared(analysis, np.empty(0))
    assert (found.chi2, found.chi2_nuisance, found.dof) == approx((52 - 400 / 9, 0, 2), abs=0.1)
    rows = goodness.number_pulls(analysis, np.empty(0), goodness.Goodness(analysis).standard)
    assert [row["fit_pull"] for row in rows] == approx(np.array([4, 6]) / np.sqrt(5), rel=0.02)


def test_a_log_uniform_prior_does_not_drag_the_best_fit():
    shift = {"g": {"loguniform": [1e-9, 0.1]}, "C10": "-4.15 * (1 + g)", "f_Bs": 0.2}
    analysis = rate_fit([1.0019, 1.0021], shift)
    start = np.array([0.01])
    found = goodness.chi_squared(analysis, maximum(analysis.target, start[None]).point)
    assert (found.chi2, found.dof) == approx((0.02, 1), abs=0.01)
    assert goodness.chi_squared(analysis, np.array([1e-9])).chi2 > 1


def test_the_search_starts_on_the_higher_ridge_of_a_mode():
    write(
        "two.py",
        "import numpy as np\nll = lambda p: np.maximum(-50 * (p[:, 0] + 1) ** 2, 2 - 50 * (p[:, 0] - 2) ** 2)",
    )
    analysis = load({"likelihood": "two.py:ll", "parameters": {"x": {"uniform": [-5, 5]}}})
    x = np.array([[-1.1], [-1.0], [-0.9], [1.9]])
    rows = WeightedSample(
        x, np.zeros(4), analysis.log_likelihood(x), analysis.log_prior(x), np.zeros(4, dtype=int)
    )
    (found,) = Fit(analysis).maximise(rows, 1)
    assert found.maximum.point == approx([2], abs=1e-3)


def test_parameters_of_the_users_likelihood_alone_cost_no_degree_of_freedom():
    write("own.py", "def ll(points): return -50 * ((points[:, -2:] - 1) ** 2).sum(axis=1)")
    own = {"a": {"uniform": [-3, 3]}, "b": {"gaussian": {"mean": 0, "sigma": 0.1}, "nuisance": True}}
    analysis = rate_fit([0.9999, 1.0001], own, likelihood="own.py:ll")
    found = goodness.chi_squared(analysis, best_fit(analysis))
    assert (found.chi2, found.dof) == approx((0.02, 2), abs=0.01)


@pytest.mark.parametrize(
    ("parameters", "data", "nuisance", "dof"),
    [({}, 39.0, 27.4, 50), ({"dC9": {"uniform": [-3, 3]}}, 30.7, 5.7, 49)],
)
def test_the_data_of_2022(parameters, data, nuisance, dof):
    analysis = load(config(measurements=[{"set": "b2s-2022"}], parameters=parameters | AS_IN_FLAVIO))
    point = best_fit(analysis)
    found = goodness.chi_squared(analysis, point)
    assert (found.chi2_data, found.chi2_nuisance, found.dof) == approx((data, nuisance, dof), abs=0.1)
    rows = goodness.number_pulls(analysis, point, goodness.Goodness(analysis).standard)
    pulls = {row["name"]: row["sm_pull"] for row in rows}
    expected = {"BR(B+->Kmumu)[1.1,6]": -4.2, "BR(B+->Kmumu)[15,22]": -2.7, "S5(B0->K*mumu)[4,6]": 2.0}
    assert len(rows) == 50 and {name: pulls[name] for name in expected} == approx(expected, abs=0.08)


def test_rows_take_the_configs_convention():
    entry = {"observable": "AFB(B0->K*mumu)[15,19]", "value": 0.5, "error": {"minus": 0.02, "plus": 0.05}}
    rows = []
    for convention in ("lhcb", "theory"):
        analysis = load(config(measurements=[entry | {"convention": "lhcb"}], convention=convention))
        point = np.array([analysis.central[name] for name in analysis.names])
        rows += goodness.number_pulls(analysis, point, goodness.Goodness(analysis).standard)
    lhcb, theory = rows
    assert (lhcb["measured"], lhcb["error"], lhcb["sm"]) == approx((0.5, 0.02, 0.37), abs=0.02) and lhcb[
        "sm_pull"
    ] > 2
    assert (theory["measured"], theory["error"], theory["error_plus"]) == approx((-0.5, 0.02, 0.02))
    assert (theory["sm"], theory["sm_pull"], theory["fit_pull"]) == approx(
        (-lhcb["sm"], -lhcb["sm_pull"], -lhcb["fit_pull"])
    )


@pytest.mark.parametrize(("chi2", "dof", "sigma"), [(9, 1, 3), (11.829, 2, 3), (2500, 1, 50), (0, 3, 0)])
def test_significance(chi2, dof, sigma):
    assert significance(chi2, dof) == approx(sigma, abs=1e-3)


def test_a_pulled_nuisance_is_a_warning_even_without_a_p_value():
    row = {"name": RATE, "experiment": "", "sm_pull": 7.0, "fit_pull": 0.3}
    fit = {
        "converged": True,
        "p_value": None,
        "observables": [row],
        "nuisances": [{"name": "f_Bs", "pull": 6.9}],
    }
    (warning,) = fit_warnings(fit)
    assert "f_Bs (+6.9σ)" in warning and RATE in warning
    assert fit_warnings(fit | {"nuisances": [{"name": "f_Bs", "pull": 3.9}]}) == []


def test_the_verdict_names_a_number_that_cannot_be_fitted():
    values = {"Near": 3.0e-9, "Close": 3.1e-9, "Alike": 3.2e-9, "Typo": 9e-9}
    entries = [
        {"observable": RATE, "value": value, "error": 1e-9 if name == "Typo" else 1e-10, "experiment": name}
        for name, value in values.items()
    ]
    parameters = {"C10": {"uniform": [-9, 0]}, "f_Bs": 0.2277, **HELD}
    fit = config(theory="thesis-corrected", parameters=parameters, measurements=entries, pmc={"ess": 5000})
    outcome = bfit("run", fit, "--json")
    poor, far = outcome.json["gof"]["warnings"]
    assert "poor" in poor and f"{RATE} of Typo is 5.9σ" in far and far in outcome.err
    assert "r_like" not in outcome.json["gof"]["modes"][0]
    page = Path("runs/fit/report.html").read_text(encoding="utf-8")
    assert "Passed all" not in page and page.index("of Typo is 5.9σ") < page.index("<table")
