"""The theory `current`, its shifts and ties, and the traps in other people's conventions."""

import numpy as np
import pytest
from conftest import bfit, config, log_likelihood, predicted, write
from pytest import approx
from scipy import stats

import bfit as package

ANGLES = "(B0->K*mumu)[4,6]"


def test_values_of_an_independent_implementation():
    expected = {
        "BR(B+->Kmumu)[1.1,6]": 1.72435e-7,
        "BR(B0->K*mumu)[1.1,6]": 2.29399e-7,
        f"P5p{ANGLES}": -0.75977,
        "BR(B0->K*gamma)": 4.15627e-5,
    }
    assert predicted(expected) == approx(list(expected.values()), rel=3e-4)


def test_the_data_of_2022_have_68_correlated_nuisances():
    analysis = package.load(
        config(parameters={"dC9": {"uniform": [-3, 3]}}, measurements=[{"set": "b2s-2022"}])
    )
    assert len(analysis.names) == 1 + 68
    points = analysis.sample_prior(20_000, seed=0)
    columns = [k for k, name in enumerate(analysis.names) if name.startswith("ff_")]
    block = points[:, columns]
    assert np.abs(np.corrcoef(block.T) - np.eye(len(columns))).max() > 0.9
    # Within a Gaussian block, ln prior falls by half of a χ².
    moved = np.tile(points[0], (len(points), 1))
    moved[:, columns] = block
    assert np.var(analysis.log_prior(moved)) == approx(len(columns) / 2, rel=0.05)


def test_a_config_s_own_correlation():
    write("model.py", "def f(x):\n    return 0 * x[:, 0]\n")
    text = (
        "likelihood: model.py:f\nparameters:\n  a: {gaussian: {mean: 1, sigma: 2}}\n"
        "  b: {gaussian: {mean: 0, sigma: 1}}\ncorrelations: [{parameters: [a, b], matrix: 0.8}]"
    )
    analysis = package.load(write("fit.yaml", text))
    points = analysis.sample_prior(5, seed=0)
    assert analysis.log_prior(points) == approx(
        stats.multivariate_normal([1, 0], [[4, 1.6], [1.6, 1]]).logpdf(points)
    )
    assert bfit("check", write("fit.yaml", text.replace("0.8", "1.2"))).refused("positive definite")


def test_shifts_add_to_the_standard_model_and_flavours_to_both():
    names = ["BR(B+->Kmumu)[1.1,6]", "BR(B+->Kee)[1.1,6]", "RK(B+->Kll)[1.1,6]"]
    standard, both = predicted(names), predicted(names, parameters={"dC9": -1})
    muons = predicted(names, parameters={"dC9_mu": -1})
    assert predicted(names, parameters={"C9": 3.113891}) == approx(both, rel=1e-9)
    assert muons == approx([both[0], standard[1], both[0] / standard[1]], rel=1e-9)
    assert (both[2], muons[2]) == (approx(1, abs=0.005), approx(0.79, abs=0.01))


def test_a_tie_follows_its_parameter():
    data = {"measurements": [{"set": "b2s-2022"}]}
    flat = {"uniform": [-2, 2]}
    tied = package.load(config(parameters={"dC9": flat, "dC10": "-dC9"}, **data))
    free = package.load(config("free.yaml", parameters={"dC9": flat, "dC10": flat}, **data))
    points = tied.sample_prior(9, seed=0)
    assert free.names[:2] == ["dC9", "dC10"] and "dC10" not in tied.names
    assert tied.log_likelihood(points) == approx(free.log_likelihood(np.insert(points, 1, -points[:, 0], 1)))
    assert bfit("check", config(parameters={"dC9": "dC10", "dC10": "-dC9"}, **data)).refused("tie")


def test_four_signs_differ_between_lhcb_and_theory():
    names = [quantity + ANGLES for quantity in ("S4", "AFB", "S7", "S9", "S3", "S5", "S8", "FL")]
    shifts = {"dC9p_im": 1, "dC9p": 1}
    lhcb, theory = (predicted(names, convention=c, parameters=shifts) for c in ("lhcb", "theory"))
    assert lhcb / theory == approx([-1] * 4 + [1] * 4)


def test_a_rate_per_gev2_is_the_same_measurement():
    rate = {"observable": "BR(B+->Kmumu)[2,6]"}
    whole, density = rate | {"value": 1e-7, "error": 8e-9}, rate | {"value": 2.5e-8, "error": 2e-9}
    assert log_likelihood(density | {"per_GeV2": True}) == approx(log_likelihood(whole))


def test_the_published_form_of_fl():
    assert predicted(["FL(B0->K*mumu)[0.1,0.98]"]) == approx([0.294], abs=0.001)


def test_c7_is_not_c7_effective():
    name = ["BR(B0->K*gamma)"]
    assert predicted(name, parameters={"C7": -0.323817}) == approx(predicted(name))
    assert predicted(name, parameters={"C7": -0.2915}) / predicted(name) < 0.9


@pytest.mark.parametrize("edges", ["[8,9]", "[11,12.5]", "[4,15]"])
def test_bins_among_the_charmonia_are_refused(edges):
    assert bfit("check", config(predict=[f"P5p(B0->K*mumu){edges}"])).refused("charm", "8.68")


def test_overlapping_bins_of_one_analysis_are_refused():
    again = {"observable": "FL(B0->K*mumu)[1.1,6]", "value": 0.7, "error": 0.03, "experiment": "LHCb"}
    twice = config(measurements=[{"set": "b2s-2022"}, again | {"source": "arXiv:2003.04831"}])
    assert bfit("check", twice).refused("overlap")
    assert (
        bfit("check", config(measurements=[{"set": "b2s-2022"}, again | {"experiment": "CMS"}])).status == 0
    )
