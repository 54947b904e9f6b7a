"""The shipped sets of measurements."""

import numpy as np
import pytest
from conftest import bfit, config, reference
from pytest import approx
from scipy.optimize import minimize_scalar

from bfit import load
from bfit.config.load import load_config
from bfit.inference import goodness
from bfit.inference.maximum import ModeMaximum, maximum
from bfit.inference.standard import BestFits
from bfit.parsing import shipped

ANCHORS = reference("anchors.yaml")


def rows(*entries):
    """The value and the mean error of each number, by its source and name."""
    return {
        (m.entry.source, str(observable)): (value, error)
        for m in load_config({"theory": "current", "measurements": list(entries)}).measurements
        for observable, value, error in zip(
            m.observables, m.density.centre, m.density.errors.mean(0), strict=True
        )
    }


def test_the_sets_add_up_without_double_counting():
    sizes = {"current": 233, "cp-2027": 21, "neutrinos-2026": 15, "scalars-2026": 1, "taus-2027": 3}
    assert {name: len(rows({"set": name})) for name in sizes} == sizes
    content = {"theory": "current", "measurements": [{"set": name} for name in sizes]}
    measurements = load_config(content).measurements
    assert sum(len(m.observables) for m in measurements) == sum(sizes.values())
    measurements += load_config(content | {"measurements": [{"set": "b2s-2026"}]}).measurements
    papers = {name for name in shipped.names(shipped.MEASUREMENTS) if "." in name}
    assert {m.place.file.stem for m in measurements} == papers
    assert all(m.entry.source == f"arXiv:{m.place.file.stem.rpartition('-')[2]}" for m in measurements)
    listed = bfit("list", "measurements").out
    assert all(paper in listed for paper in papers)


def test_the_set_of_2027_updates_five_numbers():
    old, new = rows({"set": "b2s-2026"}), rows({"set": "b2s-2027"})
    assert len(old) == 212
    assert {key for key in old if new.get(key) != old[key]} == {
        ("arXiv:1503.07138", "BR(Lb->Lmumu)[15,20]"),
        ("arXiv:1412.7515", "BR(B0->K*gamma)"),
        ("arXiv:1412.7515", "BR(B+->K*gamma)"),
        ("arXiv:2411.10127", "BR(B+->K*gamma)"),
    }
    assert new["arXiv:1503.07138", "BR(Lb->Lmumu)[15,20]"] == approx(
        (3.18e-7, np.hypot(0.24e-7, 0.296e-7)), rel=3e-3
    )
    outcome = bfit("check", config(measurements=[{"set": "hfag-1412.7515"}, {"set": "belle-1707.00394"}]))
    assert outcome.refused("uses the events of arXiv:1412.7515")


def test_r_phi_is_gaussian_in_its_inverse():
    include = {"set": "lhcb-2410.13748", "q2": [1.1, 6]}
    (table,) = load_config({"theory": "current", "measurements": [include]}).measurements
    inverse = 0.91 + np.array(
        [-1.7 * np.hypot(0.19, 0.05), 0.3 * np.hypot(0.2, 0.05), 2.2 * np.hypot(0.2, 0.05)]
    )
    assert table.density.chi2(1 / inverse[None]) == approx([1.7**2, 0.3**2, 2.2**2], abs=0.01)


@pytest.mark.parametrize(
    ("data", "shift", "pull", "chi2"), [("b2s-2026", -0.75, 4.30, 284.5), ("b2s-2027", -0.76, 4.43, 309.5)]
)
def test_the_global_fit_agrees_with_a_separate_minimiser(data, shift, pull, chi2):
    """That one had the same predictions, and normalisations and resonances of its own."""
    analysis = load({"extends": "current/c9", "measurements": [{"set": data}]})
    found = ModeMaximum(
        0,
        maximum(analysis.target, analysis.sample_prior(1, 0)),
        np.diag(analysis.target.prior_width**2 / 100),
    )
    best_fits = BestFits(analysis, [found], found.maximum.point[None])
    (against,) = best_fits.against_standard_model([(found.maximum.point, found.widths)])
    assert (found.maximum.point[0], against["pull_sigma"]) == approx((shift, pull), abs=0.03)
    assert goodness.chi_squared(analysis, found.maximum.point).chi2 == approx(chi2, abs=1)


def test_numbers_in_our_units_and_definitions():
    found = rows({"set": "b2s-2026-to-8"})
    assert len(found) == 253
    expected = {
        ("2512.18053", "BR(B0->K*mumu)[15,19]"): (4 * 4.45e-8, 4 * 2.3e-9),
        ("2411.11820", "P4p(B0->K*mumu)[6,8.68]"): (-0.4745, np.hypot(0.05075, 0.029)),
        ("2411.11820", "P6p(B0->K*mumu)[4.3,6]"): (-0.129, np.hypot(0.0725, 0.011)),
        ("2401.07090", "BR(B+->Kmumu)[14.82,22.9]"): (9.28e-8, 0.535e-8),
        ("1805.04000", "S4(B0->K*mumu)[4,6]"): (0.32, np.hypot(0.16, 0.09)),
    }
    for (paper, name), numbers in expected.items():
        assert found[f"arXiv:{paper}", name] == approx(numbers, rel=2e-3)
    assert found["arXiv:2110.09501", "RK(B0->Kll)[1.1,6]"] == approx((0.66, 0.175), abs=0.01)


def test_a_superseded_paper_cannot_be_added():
    old = {"observable": "FL(B0->K*mumu)[1.1,6]", "value": 0.7, "error": 0.05, "source": "2003.04831"}
    outcome = bfit("check", config(measurements=[{"set": "lhcb-2512.18053"}, old]))
    assert outcome.refused("arXiv:2512.18053 uses the events of arXiv:2003.04831")


def test_cms_bins_add_up_to_its_published_error():
    include = {"set": "cms-2401.07090", "observables": "BR", "q2": [1.1, 6]}
    (bins,) = load_config({"theory": "current", "measurements": [include]}).measurements
    assert np.sqrt(bins.density.covariance.sum()) == approx(0.68e-8, rel=0.01)


def test_filters_read_names_as_people_type_them():
    found = rows(
        {
            "set": "lhcb-1403.8044",
            "decays": "B+→K+μμ",
            "exclude": {"observables": "BR(B+ → K+ μμ)[1.10, 2.0]"},
        }
    )
    assert [name[-5:] for _, name in found][:3] == ["0.98]", "[2,3]", "[3,4]"] and len(found) == 6


@pytest.mark.parametrize(
    ("anchor", "sigmas"),
    [(ANCHORS["flavio"]["all"], 0.5), (ANCHORS["LHCb"]["LHCb 2025 to 8 GeV², with the rate"], 0.3)],
)
def test_a_fixed_covariance_gives_the_fits_of_others(anchor, sigmas):
    data = anchor.get("data", [{"set": "b2s-2026"}])
    parameters = {"dC9": {"uniform": [-3, 3]}}
    analysis = load(
        {"theory": "current", "theory_errors": "fixed", "parameters": parameters, "measurements": data}
    )
    found = minimize_scalar(lambda shift: -2 * analysis.log_likelihood([shift]), bounds=(-2, 0))
    assert found.x == approx(anchor["best"]["dC9"], abs=0.06)
    assert np.sqrt(-2 * analysis.log_likelihood([0]) - found.fun) == approx(anchor["pull"], abs=sigmas)
