"""Every decay and operator of the theory `current`, beside flavio and against relations that must hold."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from conftest import REFERENCE, predicted, reference, write
from pytest import approx

from bfit.physics.decays import spectra
from bfit.physics.observables import parse_observable
from bfit.physics.operators import run_shifts
from bfit.physics.predictor import build_predictor
from bfit.physics.theory_files import load_theory

POINTS = {
    label: {name: complex(value) for name, value in point.items()}
    for label, point in reference("all-decays-points.yaml").items()
}
LINES = (REFERENCE / "all-decays.csv").read_text(encoding="utf-8").splitlines()
FLAVIO = {row["observable"]: row for row in csv.DictReader(line for line in LINES if line[0] != "#")}


@cache
def predictor(names, convention="lhcb"):
    theory = load_theory("current").theory()
    observables = [parse_observable(name, theory).in_convention(convention) for name in names]
    masses = {name: (theory.defaults[name],) * 2 for name in ("m_b", "m_c")}
    return build_predictor(theory, observables, theory.defaults, masses)


def predict(names, **values):
    """A complex value sets a parameter and its `_im`."""
    parts = {name: np.real(value) for name, value in values.items()}
    parts |= {f"{name}_im": value.imag for name, value in values.items() if np.imag(value)}
    base = predictor(tuple(names))
    assert parts.keys() <= base.theory.defaults.keys()
    return replace(base, columns=tuple(parts))(np.array([list(parts.values())], float))[:, 0]


def deviations(point):
    """In units of the tolerance: a third of flavio's error, and at least 1 % of a rate or 0.01."""
    shifts = run_shifts(POINTS[point], 4.8, predictor(tuple(FLAVIO)).theory.inputs)
    inclusive = predict(FLAVIO, **shifts)
    # flavio has no exclusive matrix element of O8′.
    exclusive = predict(FLAVIO, **shifts | {"dC8p": 0})
    found = {}
    for k, (name, row) in enumerate(FLAVIO.items()):
        ours, theirs = (inclusive if "Xs" in name else exclusive)[k], float(row[point])
        error, floor = float(row["error"]), 0.01
        if name.startswith(("BR", "R", "tau")):
            error, floor = error * theirs / float(row["sm"]), 0.01 * theirs
        found[name] = abs(ours - theirs) / max(error / 3, floor)
    return found


@pytest.mark.parametrize("point", POINTS)
def test_agreement_with_flavio(point):
    found = deviations(point)
    assert len(found) == 201
    assert {name: round(value, 2) for name, value in found.items() if not value < 1} == {}


def test_the_flipped_gluon_operator_is_the_mirror_image():

    names = ["BR(B0->K*gamma)", "BR(B+->Kmumu)[1.1,6]", "BR(B0->K*mumu)[1.1,6]", "BR(Lb->Lmumu)[15,20]"]

    def squared_term(name):
        return (predict(names, **{name: 3}) + predict(names, **{name: -3})) / 2 - predict(names, dC8=0)

    assert squared_term("dC8p") == approx(squared_term("dC8"), rel=1e-9)
    assert (squared_term("dC8") / predict(names, dC8=0) > 1e-3).all()
    # It makes the photon right-handed, and a kaon sees only the sum.
    assert abs(predict(["S(B0->K*gamma)"], dC8p=0.5) - predict(["S(B0->K*gamma)"], dC8=0.5)) > 0.05
    assert predict(names, dC8p=0.5)[1] == approx(predict(names, dC8=0.5)[1], rel=1e-9)


def test_xs_gamma_follows_c8():
    assert 1e4 * predict(["BR(B->Xsgamma)"], C8=-0.176272 + 0.2) == approx(3.31 - 0.868 * 0.2 + 0.446 * 0.04)


def test_an_untagged_decay_without_mixing_has_the_cp_asymmetries_of_a_tagged_one():
    write("tagged.yaml", "extends: current\ndecays:\n  Bs->phi: {family: vector, parent: Bs, daughter: phi, "
          "spectator: s, decay_constant: f_Bs_spectator, finals: mumu, charm: polynomial,\n"
          "    form_factors: {model: z_expansion, masses: [M_Bs, M_phi], prefix: ff_phi_}}\n")  # fmt: skip
    names = [
        f"{q}(Bs->phimumu)[1.1,6]"
        for q in ["BR", "FL", "S3", "S4", "S7", "A5", "A6s", "A6c", "A8", "A9", "AFBCP", "ATimCP"]
    ]
    point = {
        "dC9_im": 1,
        "dC10_im": 1,
        "charm_plus_im": 0.05,
        "dC10p_im": 1.5,
        "dC7p_im": 0.1,
        "dCS_im": 0.3,
        "charm_0_im": 0.5,
        "charm_minus_im": 0.05,
    }
    untagged = predicted(names, parameters=point | {"y_s": 0})
    assert untagged == approx(predicted(names, parameters=point, theory="tagged.yaml"), rel=1e-9)
    assert np.abs(untagged[1:]).min() > 1e-3


def test_afbcp_is_the_asymmetry_of_afb():
    names = [f"{q}(B0->K*mumu)[1.1,6]" for q in ("AFBCP", "A6s", "A6c")]
    AFBCP, A6s, A6c = predict(names, dC10=2j, dCS=0.5j, charm_minus=0.1j, charm_0=1j)
    assert approx(3 / 4 * A6s + 3 / 8 * A6c) == AFBCP and min(abs(A6s), abs(A6c)) > 1e-3


def test_b0_to_muons_moves_only_with_its_own_coefficients():
    names = ["BR(B0->mumu)", "BR(Bs->mumu)"]
    standard = predict(names, dC10=0)
    assert predict(names, C10=-4.171295 / 2) / standard == approx([1, 1 / 4])
    assert predict(names, dC10_bd=4.171295 / 2) / standard == approx([1 / 4, 1])


def test_a_bin_is_cut_at_the_thresholds_and_keeps_its_name():
    theory = load_theory("current").theory()
    assert str(parse_observable("BR(Bs->phimumu)[15,19]", theory)) == "BR(Bs->phimumu)[15,19]"
    pairs = [("Bs->phimumu", "15,19", "15,18.9004"), ("B0->K*mumu", "0,1", "0.0446545,1")]
    for decay, published, physical in pairs:
        whole, cut = (predict([f"BR({decay})[{edges}]"], dC9=0) for edges in (published, physical))
        assert whole == approx(cut, rel=1e-4)
    whole, *parts = predict(["BR(B+->Knunu)", "BR(B+->Knunu)[0,8]", "BR(B+->Knunu)[8,23]"], dC9=0)
    assert whole == approx(sum(parts))


def test_the_rules_at_very_low_q2_and_for_taus_have_converged(monkeypatch):
    bins = ["ee)[0.0007,6]", "mumu)[0.045,8.68]", "tautau)[14.18,19.2]"]
    names = [f"{q}(B0->K*{rest}" for rest in bins for q in ("BR", "FL", "P2")]
    usual = predict(names, dC9=0)
    monkeypatch.setattr(spectra, "TOLERANCE", 1e-9)
    assert usual == approx(predict(names[::-1], dC9=0)[::-1], rel=2e-4)
