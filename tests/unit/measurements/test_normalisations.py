"""Normalisations multiply the predictions, in whatever way they are written."""

import numpy as np
import pytest
import yaml
from conftest import bfit, config, write
from pytest import approx
from scipy import optimize, stats
from test_hepdata import binned, cell, variable
from test_measurement_forms import file, refused

from bfit import InputError, load
from bfit.config.fingerprint import of_evidence
from bfit.inference import goodness

K, BS = "BR(B+->Kmumu)", "BR(Bs->mumu)"
NAMES = [f"{K}[2,4]", f"{K}[4,6]", "FL(B0->K*mumu)[4,6]"]
VALUES, ERRORS = np.array([5e-8, 6.5e-8, 0.7]), np.array([6e-9, 8e-9, 0.05])
IS_RATE = np.array([1, 1, 0])
C9 = {"dC9": {"uniform": [-3, 3]}}


def entry(**keys):
    return {"observables": NAMES, "values": VALUES.tolist(), "errors": ERRORS.tolist()} | keys


def analysis_of(*entries, **content):
    return load({"theory": "current", "parameters": C9, "measurements": list(entries)} | content)


def expected(analysis, point, factor, covariance, values=VALUES):
    scale = np.sqrt(np.diag(covariance))
    pulls = (analysis.predict(point, NAMES) * factor - values) / scale
    return (
        stats.multivariate_normal(cov=covariance / np.outer(scale, scale)).logpdf(pulls) - np.log(scale).sum()
    )


SHIFTS = 0.05 * VALUES * IS_RATE
CORRELATION = np.array([[1, 0.4, 0.1], [0.4, 1, 0], [0.1, 0, 1]])


@pytest.mark.parametrize(
    ("normalisation", "taken_out"),
    [
        ("5%", 0),
        ({"errors": [0.05, "5%", 0]}, 0),
        ({"error": 0.05, "included": True}, np.diag(SHIFTS**2)),
        ({"error": 0.05, "included": "matrix"}, np.outer(SHIFTS, SHIFTS)),
        ({"error": 0.05, "included": True, "published": "6%"}, np.diag(1.44 * SHIFTS**2)),
    ],
)
def test_each_form_multiplies_the_rates(normalisation, taken_out):
    analysis = analysis_of(entry(normalisation=normalisation, correlation=CORRELATION))
    point, covariance = {"dC9": -1.0}, CORRELATION * np.outer(ERRORS, ERRORS) - taken_out
    found = analysis.log_likelihood(point | {"norm_entry_1": 1.5})
    assert found == approx(expected(analysis, point, 1 + 1.5 * 0.05 * IS_RATE, covariance), abs=1e-9)
    assert analysis.names[-1] == "norm_entry_1" and "norm_entry_1" not in analysis.of_interest


def test_entries_share_one_by_name_and_rescale_their_rates():
    singles = [
        {"observable": name, "value": value / 2, "error": error / 2, "rescale": 2}
        | {"normalisation": [{"name": spelling, "error": "5%"}, {"name": "FS_FD"}]}
        for name, value, error, spelling in zip(NAMES, VALUES, ERRORS, ["lumi", "Lumi"], strict=False)
    ]
    analysis = analysis_of(*singles, {"observable": NAMES[2], "value": 0.7, "error": 0.05})
    factor = (1 - 2 * 0.05 * IS_RATE) * (1 + 0.031 * IS_RATE)
    found = analysis.log_likelihood({"norm_lumi": -2, "norm_fs_fd": 1})
    assert found == approx(expected(analysis, {}, factor, np.diag(ERRORS**2)), abs=1e-9)
    assert analysis.names[-2:] == ["norm_fs_fd", "norm_lumi"]
    tied = analysis_of(*singles, parameters=C9 | {"norm_lumi": "-2 * norm_fs_fd"})
    fixed = analysis_of(*singles, parameters=C9 | {"norm_lumi": -2, "norm_fs_fd": 1})
    assert tied.log_likelihood({"norm_fs_fd": 1}) == approx(fixed.log_likelihood({}), abs=1e-9)


def test_the_papers_share_those_of_the_j_psi_modes_and_of_fs_fd():
    analysis = load("current/sm")
    central = np.array([analysis.central[name] for name in analysis.names])

    def moved(name):
        plain, up = analysis.normalised(np.array([central, central + (np.array(analysis.names) == name)])).T
        rows = [(m.entry.source[6:], o.quantity) for m in analysis.measurements for o in m.observables]
        return {row: round(100 * (b / a - 1), 2) for row, a, b in zip(rows, plain, up, strict=True) if a != b}

    papers = "1403.8044", "2401.07090", "2105.14007", "2212.10497"
    assert moved("norm_Jpsi_Kplus") == {(paper, "BR"): 1.87 for paper in papers}
    assert moved("norm_fs_fd") == {(papers[2], "BR"): 3.1, (papers[3], "BR"): 3.1, ("1209.0313", "RBR"): -3.1}


def test_scattered_bins_do_not_pull_the_rate_down():
    names = [f"{K}[2,3]", f"{K}[3,4]"]
    truth = load({"theory": "current", "predict": names}).predict({}, names)
    # D'Agostini's example: a covariance from these values puts their average at 7.87.
    data = {
        "observables": names,
        "values": truth * [8.0, 8.5] / 8.25,
        "errors": 0.02 * truth,
        "normalisation": 0.1,
    }
    analysis = analysis_of(data)

    def chi2(x):
        return x[1] ** 2 - 2 * analysis.log_likelihood({"dC9": x[0], "norm_entry_1": x[1]})

    assert optimize.minimize(chi2, [0.1, 0.1]).x == approx([0, 0], abs=0.01)


def test_fixed_errors_take_it_from_the_predictions():
    with_it, without = (
        analysis_of(entry(correlation=np.eye(3), **keys), theory_errors="fixed")
        for keys in ({"normalisation": 0.1}, {})
    )
    shifts = 0.1 * with_it.predict({}, NAMES) * IS_RATE
    added = with_it.fixed_errors.covariance - without.fixed_errors.covariance
    assert with_it.names == ["dC9"]
    assert added[:2, :2] == approx(np.outer(shifts, shifts)[:2, :2], rel=0.04, abs=0)


@pytest.mark.parametrize("included", [False, True])
def test_a_forecast_needs_no_values(included):
    keys = {
        "normalisation": {"error": 0.05, "included": included},
        "asimov": {"dC9": -1},
        "scale_errors": 0.5,
    }
    forecast = analysis_of(entry(values=[0, 0, 0], **keys))
    truth = forecast.predict({"dC9": -1}, NAMES)
    covariance = np.diag(ERRORS**2 - included * (0.05 * truth * IS_RATE) ** 2) / 4
    found = forecast.log_likelihood({"norm_entry_1_forecast": 2})
    assert found == approx(expected(forecast, {}, 1 + 0.05 * IS_RATE, covariance, truth), abs=1e-9)


def test_a_forecast_shares_none_with_real_data():
    data = {"set": "lhcb-2105.14007"}
    names = analysis_of(data, data | {"asimov": "SM"}).names
    assert {"norm_fs_fd", "norm_fs_fd_forecast"} <= set(names)


def test_pulls_show_the_whole_error_and_chi2_counts_it_once():
    analysis = analysis_of(entry(normalisation=0.1))
    point = np.array([1.0 if name == "norm_entry_1" else analysis.central[name] for name in analysis.names])
    found, predictions = goodness.chi_squared(analysis, point), analysis.predict({}, NAMES)
    data = np.sum(((predictions * (1 + 0.1 * IS_RATE) - VALUES) / ERRORS) ** 2)
    assert (found.chi2_data, found.chi2_nuisance, found.dof) == approx((data, 1, 2))
    rows = goodness.number_pulls(analysis, point, goodness.Goodness(analysis).standard)
    whole = np.hypot(ERRORS, 0.1 * VALUES * IS_RATE)
    assert [row["fit_pull"] for row in rows] == approx((VALUES - predictions) / whole)


def from_hepdata(*cells, **keys):
    write("t.yaml", yaml.safe_dump(binned(variable("R", list(cells)))))
    return {"hepdata": "t.yaml", "observables": {"R": K}, "per_GeV2": False, "shared_errors": ["norm"]} | keys


def same_likelihood(first, second):
    a, b = analysis_of(*first), analysis_of(*second)
    points = a.sample_prior(5, 0)
    assert a.names == b.names
    assert a.log_likelihood(points) == approx(b.log_likelihood(points), rel=1e-9)


@pytest.mark.parametrize("norms", [("4%", "4%"), (2e-9, 2.6e-9), (("4%", "-4%"), ("4%", "-4%"))])
def test_shared_errors_of_hepdata_give_what_the_typed_numbers_do(norms):
    cells = [
        cell(value, stat=(9e-9, -5e-9), norm=norm) for value, norm in zip((5e-8, 6.5e-8), norms, strict=True)
    ]
    typed = {"observables": NAMES[:2], "values": VALUES[:2], "stat": [{"minus": 5e-9, "plus": 9e-9}] * 2}
    whole = from_hepdata(*cells)
    same_likelihood([whole], [typed | {"normalisation": "4%"}])
    same_likelihood([whole], [whole | {"bins": [[2, 4]]}, whole | {"bins": [[4, 6]]}])
    named = typed | {"normalisation": {"name": "fs_fd", "error": "4%"}}
    same_likelihood([whole | {"shared_errors": {"norm": "fs_fd"}}], [named])


def test_a_percentage_of_a_zero_is_a_normalisation_too():
    zeros = from_hepdata(*[cell(0, stat=4e-9, norm="5%")] * 2, asimov="SM")
    typed = {"observables": NAMES[:2], "values": [0, 0], "errors": [4e-9] * 2, "normalisation": "5%"}
    same_likelihood([zeros], [typed | {"asimov": "SM"}])


def test_a_shared_error_that_a_covariance_contains_counts_once():
    own = 16e-18 * np.array([[1, 0.3], [0.3, 1]])
    np.savetxt("total.csv", own + np.outer(SHIFTS[:2], SHIFTS[:2]), delimiter=",")
    table = from_hepdata(*(cell(v, stat=4e-9, norm="5%") for v in (5e-8, 6.5e-8)), correlation="total.csv")
    assert refused(table, "total.csv", "contain 'norm'")
    typed = {"observables": NAMES[:2], "values": VALUES[:2], "covariance": own, "normalisation": "5%"}
    same_likelihood([table | {"correlated_errors": ["stat", "norm"]}], [typed])
    assert refused(from_hepdata(*[cell(5e-8, stat=4e-9, norm=3e-9, total=5e-9)] * 2), "'total'", "`errors:`")


def test_a_reference_posterior_marginalises_it():
    measured = {"observable": BS, "value": 3e-9, "error": 0.2e-9, "normalisation": "15%"}
    posterior = load({"theory": "current", "reference": {"measured": measured}}).config.reference.posterior()
    x = np.linspace(0.5, 12, 5000)
    heights = np.cumsum(stats.norm.pdf(3, x, np.hypot(0.2, 0.15 * x)) / np.sqrt(x))
    levels = np.array([0.001, 0.16, 0.5, 0.95, 0.999])
    assert 1e9 * posterior.quantile(levels) == approx(np.interp(levels * heights[-1], heights, x), rel=2e-3)


def test_the_pull_of_a_table_has_it():
    x = np.linspace(2e-9, 4e-9, 21)
    table = {"x": x, "chi2": ((x - 3e-9) / 3e-10) ** 2}
    (found,) = analysis_of(
        {"observable": BS, "table": table, "normalisation": "10%"}, parameters={}
    ).measurements
    assert found.pulls(np.array([4e-9]), np.zeros(1)) == approx([-2], rel=1e-3)


def test_a_shared_offset_stays_in_the_covariance():
    offset = from_hepdata(*(cell(value, stat=4e-9, norm=3e-9) for value in (5e-8, 6.5e-8)))
    typed = {
        "observables": NAMES[:2],
        "values": VALUES[:2],
        "covariance": 1e-18 * np.array([[25, 9], [9, 25]]),
    }
    same_likelihood([offset], [typed])


def test_errors_with_one_label_are_sources_of_their_own():
    errors = [
        {"symerror": 1e-10, "label": "stat"},
        *({"symerror": size, "label": "norm"} for size in ("3%", "4%")),
    ]
    (found,) = analysis_of(
        from_hepdata(*({"value": v, "errors": errors} for v in (5e-8, 6.5e-8)))
    ).measurements
    assert np.array(found.sizes) == approx(np.array([[0.03, 0.03], [0.04, 0.04]]))


@pytest.mark.parametrize(
    "parts",
    [
        [{"observables": "FL"}, {"exclude": {"observables": "FL"}}],
        [{"q2": [2, 4]}, {"observables": "FL"}, {"observables": NAMES[1]}],
    ],
)
def test_the_parts_of_a_correlated_set_are_joined_again(parts):
    whole = file("set.yaml", [entry(correlation=CORRELATION.tolist(), normalisation=0.05)])
    same_likelihood([whole], [whole | part for part in parts])


def test_parts_with_other_keys_are_refused_where_they_are_correlated():
    parts = [{"file": "v.csv", "correlation": "c.csv", "q2": edges} for edges in ([2, 4], [4, 6])]
    write("v.csv", f"observable;value;error\n{NAMES[0]};5e-8;6e-9\n{NAMES[1]};6e-8;8e-9")
    for first, second in (({"normalisation": "1%"}, {}), ({"asimov": "SM"}, {"asimov": {"dC9": -1}})):
        write("c.csv", "1\n0.9,1")
        with pytest.raises(InputError, match="correlations between them would be lost"):
            analysis_of(parts[0] | first, parts[1] | second)
        write("c.csv", "1\n0,1")
        assert len(analysis_of(parts[0] | first, parts[1] | second).measurements) == 2


def test_two_experiments_may_project_the_same_error():
    forecast = {"observable": BS, "value": 0, "stat": 2e-10, "syst": 0, "asimov": "SM"}
    both = analysis_of(*(forecast | {"experiment": name} for name in "AB"), parameters={})
    assert [m.density.plus for m in both.measurements] == [2e-10] * 2


def test_parts_keep_their_correlations_when_one_has_scaled_errors():
    whole = file("set.yaml", [entry(correlation=CORRELATION.tolist())])
    parts = [whole | {"observables": "FL", "scale_errors": 0.5}, whole | {"observables": "BR"}]
    same_likelihood(parts, [entry(correlation=CORRELATION, errors=ERRORS * [1, 1, 0.5])])
    same_likelihood(parts, [m.resolved() for m in analysis_of(*parts).measurements])


def test_the_order_of_entries_does_not_make_other_data():
    other = {"observable": BS, "value": 3e-9, "error": 3e-10, "normalisation": 0.04}
    orders = (
        [entry(normalisation=0.05), other],
        [other, entry(normalisation=0.05)],
        [other, entry(normalisation=0.06)],
    )
    first, second, changed = (of_evidence(analysis_of(*entries).config) for entries in orders)
    assert first == second != changed


@pytest.mark.parametrize(
    ("normalisation", "words"),
    [
        ({"name": "lumi"}, ["`error`", "fs_fd"]),
        ({"errors": [0.1, 0.1]}, ["3 observables", "2 errors"]),
        ({"error": 0.1, "published": 0.1}, ["`included`"]),
        ([{"name": "fs_fd"}] * 2, ["twice"]),
        ({"error": 0.11, "included": "matrix"}, ["positive definite", "`included: true`"]),
    ],
)
def test_refusals(normalisation, words):
    assert refused(entry(normalisation=normalisation), "fit.yaml", *words)


def test_an_average_that_a_filter_passes_over_is_named():
    for filters, fate in (
        ({"experiments": ["LHCb"]}, "left out"),
        ({"exclude": {"experiments": "CMS"}}, "not excluded"),
    ):
        text = bfit("check", config(measurements=[{"set": "current", "decays": "Bs->mumu"} | filters])).err
        assert "of BR(Bs->mumu)" in text and f"is 'ATLAS+CMS+LHCb', so that is {fate}" in text
