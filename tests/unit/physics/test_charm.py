"""The models of the charm loop."""

import csv

import numpy as np
import pytest
from conftest import REFERENCE, bfit, config, predicted, write
from pytest import approx

import bfit as package
from bfit.inference.descriptions import charm_shifts
from bfit.inference.fit import Fit
from bfit.parsing.document import ORIGIN, as_nodes
from bfit.physics import charm
from bfit.physics.theory_files import load_theory
from bfit.report.drawing import Drawing

LINES = (REFERENCE / "dispersive.csv").read_text(encoding="utf-8").splitlines()
ROWS = list(csv.reader(line for line in LINES if line[0] != "#"))[1:]
INPUTS, EOS, EXACT = (
    {name: np.array(values, float) for name, own, *values in ROWS if own == kind}
    for kind in ("input", "eos", "exact")
)
K_RATE, P5P = "BR(B+->Kmumu)[1.1,6]", "P5p(B0->K*mumu)[4,6]"


def load(model, *observables, **content):
    return package.load(config(models={"charm": model}, predict=list(observables), **content))


def test_dispersive_points_against_eos_and_an_exact_evaluation():
    names = [*EOS, *EXACT]
    found = dict(
        zip(names, load("dispersive", K_RATE, convention="theory").predict(INPUTS, names).T, strict=True)
    )
    assert len(EOS) == 84 and len(EXACT) == 59
    for name, expected in EOS.items():
        modulus = np.hypot(EOS["Re" + name[2:]], EOS["Im" + name[2:]]) if "H_" in name else expected
        assert np.abs((found[name] - expected) / modulus).max() < 1e-5, name
    for name, expected in EXACT.items():
        assert np.abs((found[name] - expected) / (expected if "BR" in name else 1)).max() < 3e-3, name


def test_the_dispersive_coordinates_give_back_the_jpsi_data_and_the_theory_points():
    measured = {"BR(B+->KJ/psi)": 1.006e-3, "f_par(B0->K*J/psi)": 0.227, "delta_perp(Bs->phiJ/psi)": 2.64}
    analysis = load("dispersive", K_RATE)
    found = analysis.predict(analysis.prior.sample(3, np.random.default_rng(0)), list(measured))
    assert found == approx(np.tile(list(measured.values()), (3, 1)), rel=1e-6)
    # At q² = −3, y = −32 π² M² H/q² is δ9 f+ + δ7 2 m_b fT/(M + m), with f+ = 0.28266 and fT = 0.27381 there.
    H = analysis.predict({"charm_w_K_1": 0.3, "charm_theta_K": 1}, ["ReH_K(-3)"]).item()
    expected = 0.13453 * 0.28266 - 0.05334 * 2 * 4.195 * 0.27381 / 5.773017
    assert 32 * np.pi**2 * 5.27934**2 * H / 3 == approx(expected, rel=1e-3)


def test_sigma_h_is_the_error_of_the_theory_points():
    def spread(sigma_H):
        analysis = load({"model": "dispersive", "sigma_H": sigma_H}, K_RATE)
        steps = {f"charm_eps_K_{k + 1}_im": np.eye(5)[k] for k in range(4)}
        *moved, centre = analysis.predict(steps, ["ImH_K(-3)"]).ravel()
        return 32 * np.pi**2 * 5.27934**2 / 3 * np.linalg.norm(moved - centre) / 0.28266

    assert spread(0.03) == approx(0.03, rel=1e-3)


def test_prior_draws_obey_the_bound():
    analysis = load("dispersive", K_RATE)
    names = ["saturation", K_RATE, "P5p(B0->K*mumu)[6,8]"]
    found = analysis.predict(analysis.sample_prior(3000, seed=0), names)
    # From an independent implementation: 1.1(1), 1.74(11)e-7 and −0.81(11).
    assert found.mean(axis=0) == approx([1.1, 1.74e-7, -0.81], rel=0.015)
    assert found.std(axis=0) == approx([0.105, 0.11e-7, 0.11], rel=0.08)


def all_but_two_w():
    """With these fixed, the prior of two w is a disc with a soft edge, which a grid can sum."""
    nuisances = load_theory("current", models=as_nodes({"charm": "dispersive"}, ORIGIN)).nuisances
    return {n: entry.central() for n, entry in nuisances.items() if not n.startswith("charm_w_K_")}


@pytest.mark.slow
def test_a_box_inside_the_bound_has_its_share_of_the_evidence():
    edges = [-0.25, 0.25]
    analysis = load(
        "dispersive",
        K_RATE,
        parameters=all_but_two_w(),
        measurements=[{"observable": K_RATE, "value": 1.7e-7, "error": 0.3e-7}],
        boxes={"centre": {"charm_w_K_1": edges, "charm_w_K_1_im": edges}},
        prerun={"chains": 8, "scouts": 16},
        pmc={"ess": 4000, "step_samples": 2000},
    )
    axis = (np.arange(40) + 0.5) / 80 - 0.25
    grid = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
    evidence = np.exp(analysis.log_prior(grid) + analysis.log_likelihood(grid)).sum() / 80**2
    assert Fit(analysis).box("centre")["log_evidence"] == approx(np.log(evidence), abs=0.02)


def test_the_bounded_prior_is_normalised():
    analysis = load("dispersive", K_RATE, parameters=all_but_two_w())
    axis = (np.arange(60) + 0.5) / 30 - 1
    density = np.exp(analysis.log_prior(np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)))
    assert density.max() > 0.5 and density.sum() / 30**2 == approx(1, abs=0.01)


def test_the_dispersive_model_leaves_high_q2_alone_and_can_serve_one_decay():
    names = ["BR(B+->Kmumu)[15,22]", K_RATE, P5P]
    point = {"parameters": {"charm_K_high": 0.2}}
    usual, chosen = (
        predicted(names, **point),
        predicted(names, models={"charm": {"B→K": "dispersive"}}, **point),
    )
    assert chosen[[0, 2]] == approx(usual[[0, 2]], rel=1e-9)
    assert 1e-3 < abs(chosen[1] / usual[1] - 1) < 0.05


@pytest.mark.parametrize("high_q2", [False, True])
def test_the_agnostic_terms_act_like_shifts_of_c7_and_c9(high_q2):
    names = [K_RATE, P5P, "S4(Bs->phimumu)[1.1,4]", "BR(B0->K*gamma)", "BR(B0->K*mumu)[15,19]"]
    analysis = load({"model": "agnostic", "high_q2": high_q2}, *names)
    hadronic = analysis.predict({"charm_a9": -1, "charm_a7": 0.03}, names).ravel()
    shifted, standard = analysis.predict({"dC9": [-1, 0], "dC7": [0.03, 0]}, names)
    assert hadronic == approx([*shifted[:-1], (shifted if high_q2 else standard)[-1]], rel=1e-9)
    # For a kaon the polynomial model has terms of the same form.
    own, usual = ({f"charm_{a}": 0.7, f"charm_{b}_im": 0.2} for a, b in (("a_K", "b_K"), ("K", "K_slope")))
    assert analysis.predict(own, [K_RATE]) == approx(analysis.predict(usual, [K_RATE]), rel=1e-9)


def test_a_binned_shift_acts_in_its_own_bin_and_amplitude():
    parts = ["BR(B+->Kmumu)[1.1,2.5]", "BR(B+->Kmumu)[2.5,4]", "BR(B+->Kmumu)[4,6]"]
    angular = ["J2c(B0->K*mumu)[4,6]", "J2s(B0->K*mumu)[4,6]"]
    analysis = load("binned", K_RATE)
    standard, shifted = analysis.predict({"dC9": [0, -1]}, parts + angular)
    found = analysis.predict({"charm_shift_K_3": -1, "charm_shift_Kstar_0_4": -1}, [K_RATE, *angular]).ravel()
    assert found == approx([standard[0] + shifted[1] + standard[2], shifted[3], standard[4]], rel=1e-9)
    assert [name for name in analysis.names if "shift" in name] == [f"charm_shift_K_{k}" for k in (2, 3, 4)]


def test_the_shifts_are_described_and_drawn():
    analysis = load(
        "binned", K_RATE, parameters={"dC9": {"gaussian": {"mean": -1, "sigma": 0.5}}, "dC9_mu": 0.25}
    )
    columns = dict(zip(analysis.names, analysis.sample_prior(4000, seed=0).T, strict=True))
    shifts = charm_shifts(analysis, columns, np.full(4000, 1 / 4000), 1)
    bins = shifts["bins"]
    assert [entry["bin"] for entry in bins] == [[1.1, 2.5], [2.5, 4], [4, 6]]
    assert (bins[1]["mean"], bins[1]["sd"]) == approx((-0.75, 1.25**0.5), abs=0.07)
    assert Drawing("binned.draw_shifts", shifts).render()[0].startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"models": {"charm": "dispersiv"}}, ["models.charm", "did you mean 'dispersive'"]),
        ({"models": {"charm": {"model": "dispersive", "sigmaH": 1}}}, ["sigma_H"]),
        ({"models": {"charm": {"model": "dispersive", "order": 3}}}, ["models.charm", "between 4 and 10"]),
        ({"models": {"charm": {"Lb->L": "dispersive"}}}, ["cannot describe Lb->L"]),
        ({"models": {"charm": {"B->pi": "agnostic"}}}, ["unknown decay"]),
        ({"models": {"charm": {"model": "binned", "bins": [[1, 4], [3, 6]]}}}, ["overlap"]),
        ({"models": {"charm": "agnostic"}, "theory": "thesis-corrected"}, ["no models of charm"]),
        ({"models": {"charm": "dispersive"}, "parameters": {"C2": 1.2}}, ["cannot follow C2"]),
        ({"models": {"charm": "dispersive"}, "parameters": {"charm_minus": 0}}, ["charm_minus"]),
    ],
)
def test_refusals(content, words):
    assert bfit("check", config(predict=[K_RATE], **content)).refused(*words)


def test_the_manual_s_model_is_one_file(monkeypatch, tmp_path):
    page = (REFERENCE.parent.parent / "docs" / "guide" / "extending.md").read_text(encoding="utf-8")
    write("constant.py", page.partition("```python\n# constant.py\n")[2].partition("```")[0])
    monkeypatch.setattr(charm, "__path__", [*charm.__path__, str(tmp_path)])
    own = predicted([K_RATE, P5P], models={"charm": "constant"}, parameters={"charm_all": -1})
    assert own == approx(predicted([K_RATE, P5P], parameters={"dC9": -1}), rel=1e-9)
