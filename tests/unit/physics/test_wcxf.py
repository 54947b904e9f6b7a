"""Wilson coefficients from and to WCxf files."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import bfit, config, predicted, write
from pytest import approx

from bfit import load
from bfit.config.load import load_config
from bfit.errors import InputError
from bfit.physics.eft.running import basis_names
from bfit.physics.eft.wcxf import as_wcxf, flavio_names, read_point
from bfit.physics.observables import parse_observable
from bfit.physics.operators import COEFFICIENTS, wilson_shifts
from bfit.physics.theory_files import load_theory

RUNNING = 0.973
"""Of C7 from 4.8 GeV, where flavio's points are defined, to 4.2 GeV."""
CONSTANTS = {
    "alpha_e": 1 / 132.31,
    "Vus": 0.2248,
    "Vub": 3.64e-3,
    "Vcb": 41.97e-3,
    "gamma": 1.15,
    "m_b": 4.195,
}
"""Those of the theory `current`, as wilson names them."""
RATE = "BR(Bs->mumu)"
ANGLES = "(B0->K*mumu)[4,6]"


def wcxf(values, **changes):
    content = {"eft": "WET", "basis": "flavio", "scale": 4.8, "values": values} | changes
    return write("point.yaml", yaml.safe_dump(content)).name


def test_wcxf_is_converted_to_our_scale():
    names = ["BR(B->Xsgamma)", f"P5p{ANGLES}"]
    expected = predicted(names, parameters={"dC7": 0.1 * RUNNING, "dC9_mu": -1})
    assert predicted(names, wcxf=wcxf({"C7_bs": 0.1, "C9_bsmumu": -1})) == approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", ["C9", "C9bsmumu", "C9_sbmumu", "CVLL_bsmumu"])
def test_a_name_outside_the_basis_is_refused(name):
    assert bfit("check", config(predict=[RATE], wcxf=wcxf({name: 0}))).refused(
        "point.yaml", name, "did you mean"
    )


def test_our_list_of_names_is_that_of_wilson():
    assert flavio_names().keys() == basis_names("WET", "flavio").keys()


@pytest.mark.parametrize(
    ("name", "value", "moved", "unmoved"),
    [
        ("CVLL_bscc", 0.1, f"P5p{ANGLES}", RATE),
        ("CTLL_bsbb", 0.002, "BR(B->Xsgamma)", RATE),
        ("CS_bsmumu", 0.001, RATE, f"P5p{ANGLES}"),
        ("C9_bstautau", 1, "BR(B+->Ktautau)[15,22]", f"P5p{ANGLES}"),
        ("CL_bsnuenumu", 3, "BR(B+->Knunu)", RATE),
        ("CVLL_bsbs", 2e-11j, "S(Bs->phigamma)", RATE),
    ],
)
def test_a_lacking_operator_is_refused_only_where_it_would_show(name, value, moved, unmoved):
    def left_out(size):
        file = Path(wcxf({name: {"Re": size.real, "Im": size.imag}, "CVL_bctaunutau": 1}))
        return read_point(file, [], load_config(config(predict=[RATE])).theory.inputs).left_out

    moved, unmoved = (parse_observable(text, load_theory("current").theory()) for text in (moved, unmoved))
    left_out(value).check([unmoved])
    left_out(value / 100).check([moved])
    with pytest.raises(InputError, match=name):
        left_out(value).check([unmoved, moved])


OWN_DECAYS = """
extends: current
decays:
  Xib->Xi: {family: baryon, parent: Lb, daughter: L, asymmetry: alpha_L, finals: mumu, charm: polynomial,
            form_factors: {model: baryon_z_expansion, name: Lb}}
  Bd: {family: leptonic, parent: B0, decay_constant: f_Bd, quark: d, mixing: y_s, finals: [mumu, ee]}
  Bstrange: {family: leptonic, parent: Bs, decay_constant: f_Bs, mixing: y_s, finals: mumu}
"""


@pytest.mark.parametrize(
    ("name", "limit", "moved", "unmoved"),
    [
        ("CVLL_bscc", 0.015, "BR(Xib->Ximumu)[15,20]", "BR(Bstrange->mumu)"),
        ("C10_bdee", 0.02, "BR(Bd->ee)", "BR(Bd->mumu)"),
    ],
)
def test_the_limits_of_the_manual_hold_for_a_decay_under_any_name(name, limit, moved, unmoved):
    def check(size, observable):
        file = wcxf({name: {"Re": size.real, "Im": size.imag}})
        return bfit("check", config(theory="own.yaml", predict=[observable], wcxf=file))

    write("own.yaml", OWN_DECAYS)
    assert check(1.1 * limit, moved).refused(name, moved)
    assert check(0.9 * limit, moved).status == check(100 * limit, unmoved).status == 0


@pytest.mark.parametrize(
    ("scale", "basis", "form"), [(4.8, "flavio", "yaml"), (4.2, "Bern", "json"), (80, "JMS", "yaml")]
)
def test_what_wilson_writes_is_read(scale, basis, form):
    from wilson import Wilson

    point = Wilson({"C9_bsmumu": -1 + 0.5j, "C7_bs": 0.03}, 4.2, "WET", "flavio")
    point.set_option("parameters", CONSTANTS)
    run = point.match_run(scale, "WET", basis, ("sb",))
    names = ["BR(B->Xsgamma)", f"P5p{ANGLES}", f"A8{ANGLES}"]
    expected = predicted(names, parameters={"dC9_mu": -1, "dC9_mu_im": 0.5, "dC7": 0.03})
    assert predicted(names, wcxf=write("point.txt", run.dump(fmt=form)).name) == approx(expected, rel=2e-3)


def test_without_wilson_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "wilson", None)
    near = wcxf({"C10_bsmumu": 1, "C8_bs": 7e-27}, scale=4.18, description="mine")
    assert predicted([RATE], wcxf=near) == approx(predicted([RATE], parameters={"dC10": 1}), rel=1e-9, abs=0)
    assert bfit("check", config(predict=[RATE], wcxf=wcxf({}, scale=160))).refused(
        "point.yaml", "pip install wilson"
    )


@pytest.mark.parametrize(
    ("changes", "word"),
    [
        ({"eft": "WET-4"}, "no b quark"),
        ({"eft": "SMEFT", "basis": "Warsaw mass", "scale": 100, "values": {"G": 1e-9}}, "wilson cannot"),
        ({"eft": "SMEFT", "basis": "Warsaw", "scale": 1}, "GeV"),
        ({"eft": "SMEFT", "basis": "Warsaw", "scale": 1000, "values": {"lq1_2223": 0.001}}, "GeV⁻²"),
        ({"values": None, "value": {"C9_bsmumu": 1}}, "'values' is missing"),
    ],
)
def test_wcxf_is_refused_where_it_cannot_be_converted(changes, word):
    assert bfit("check", config(predict=[RATE], wcxf=wcxf(**{"values": {}} | changes))).refused(
        "point.yaml", word
    )


def test_every_operator_goes_in_and_out_under_its_name():
    values = {c.wcxf: {"Re": (k + 1) / 1000, "Im": -0.002} for k, c in enumerate(COEFFICIENTS.values())}
    loaded = load_config(config(predict=[RATE], wcxf=wcxf(values, scale=4.2)))
    central = {name: parameter.central for name, parameter in loaded.parameters.items()}
    assert (central["dCSp_tau"], central["dCR_nue"]) == (
        values["CSp_bstautau"]["Re"],
        values["CR_bsnuenue"]["Re"],
    )
    assert as_wcxf(wilson_shifts(central, loaded.standard_model), 4.2)["values"] == values


def test_the_best_fit_goes_out_as_wcxf_and_comes_back():
    data = [{"observable": "BR(B->Xsgamma)", "value": 3e-4, "error": 1e-6}]
    fit = config(parameters={"dC7": {"uniform": [-0.1, 0.1]}}, measurements=data, pmc={"ess": 2000})
    for stage in ("prerun", "cluster", "pmc"):
        bfit(stage, fit)
    best = bfit("gof", fit, "--json").json["modes"][0]["point"]["dC7"]
    assert bfit("export", "runs/fit", "-f", "wcxf", "-o", "best").out.strip() == "best.wcxf.yaml"
    name = ["BR(B->Xsgamma)"]
    assert predicted(name, wcxf="best.wcxf.yaml") == approx(predicted(name, parameters={"dC7": best}))
    assert predicted(name, wcxf="best.wcxf.yaml") == approx([3e-4], rel=0.005)


@pytest.mark.parametrize(
    "constants",
    [{}, {"alpha_e": 1 / 127.9, "G_F": 1.2e-5}, {"ckm_A": "0.039 / ckm_lambda**2", "ckm_rhobar": 0.4}],
)
def test_a_dimensionful_coefficient_fixes_the_amplitude(constants):
    """L = C (s̄γ P_L b)(μ̄γ P_L μ) gives a rate with no α, G_F or CKM element in it."""
    size, points = 2e-7, {"ckm_A": [0.83, 0.7], "ckm_etabar": [0.35, 0.6]} if not constants else {}

    def rate(value):
        file = wcxf({"VedLL_2223": value}, basis="JMS", scale=4.2)
        return load(config(predict=[RATE], wcxf=file, parameters={"y_s": 0} | constants)).predict(
            points, RATE
        )

    f, mass, muon, lifetime = 0.2303, 5.36692, 0.105658, 1.52e-12 / 6.582119569e-25
    exact = lifetime * (size * f * muon) ** 2 * mass * np.sqrt(1 - 4 * muon**2 / mass**2) / (32 * np.pi)
    assert (rate(size) + rate(-size)) / 2 - rate(0) == approx(exact, rel=2e-4)


def test_the_stored_config_keeps_a_dimensionful_file():
    first = load(config(predict=[RATE], wcxf=wcxf({"VedLL_2223": 1e-9}, basis="JMS", scale=4.2)))
    point = {"ckm_A": 0.7}
    assert load(first.config.resolved()).predict(point, RATE) == approx(first.predict(point, RATE), rel=1e-12)
    assert abs(first.predict(point, RATE) / load(config(predict=[RATE])).predict(point, RATE) - 1) > 0.1


@pytest.mark.parametrize(
    ("values", "has_effect"),
    [
        ({"C10_sdmumu": 1}, False),
        ({"C10_bstautau": 1}, False),
        ({"C10_bdmumu": 1}, False),
        ({"C10_bsmumu": 1}, True),
    ],
)
def test_a_file_without_effect_gets_a_note(values, has_effect):
    assert ("has no effect" in bfit("check", config(predict=[RATE], wcxf=wcxf(values))).err) != has_effect


def test_json_that_is_not_yaml():
    content = {"eft": "WET", "basis": "flavio", "scale": 4.2, "metadata": "𝒞10", "values": {"C10_bsmumu": 1}}
    file = write("point.json", json.dumps(content, indent="\t"))
    assert predicted([RATE], wcxf=file.name) == approx(
        predicted([RATE], parameters={"dC10": 1}), rel=1e-12, abs=0
    )
    for text, cause in (
        ('{"eft": 1,\n}', "line 2: not valid JSON"),
        ('{"a": 1, "a": 2}', "repeated"),
        ("[" * 9999, "deep"),
    ):
        assert bfit("check", config(predict=[RATE], wcxf=write("point.json", text).name)).refused(cause)
