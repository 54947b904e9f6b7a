"""Coefficients of the Warsaw basis: from a file beside flavio, and as a linear map beside wilson."""

import pickle

import numpy as np
import pytest
import yaml
from conftest import predicted, reference, write
from pytest import approx
from test_wcxf import CONSTANTS

from bfit import load
from bfit.errors import InputError
from bfit.physics.eft.running import OPTIONS
from bfit.physics.eft.smeft import warsaw_names

POINTS = reference("smeft-points.yaml")
FLAVIO = {name: np.array(row, dtype=float) for name, row in reference("smeft-flavio.yaml").items()}


def smeft_file(values):
    return write(
        "smeft.yaml", yaml.safe_dump({"eft": "SMEFT", "basis": "Warsaw", "scale": 1000, "values": values})
    ).name


def shares(ours, column):
    """Of the tolerance: a third of flavio's theory error; at least 1 % for a rate, and otherwise 0.01."""
    return {
        name: abs(value - row[column])
        / max(row[0] / 3, 0.01 * (row[column] if name.startswith(("BR", "RK")) else 1))
        for value, (name, row) in zip(ours, FLAVIO.items(), strict=True)
    }


@pytest.mark.parametrize(("column", "point"), list(enumerate(POINTS, 1)))
@pytest.mark.slow
def test_files_agree_with_flavio(column, point):
    used = shares(predicted(FLAVIO, wcxf=smeft_file(POINTS[point])), column)
    assert {name: share for name, share in used.items() if not share < 1} == {}
    assert max(shares(predicted(FLAVIO), column).values()) > 5


def fitted(observables=("BR(Bs->mumu)",), scale=1000, **parameters):
    return load(
        {"theory": "current", "smeft": {"scale": scale}, "parameters": parameters, "predict": observables}
    )


def shifts(analysis, **point):
    return analysis.values_at(point)


@pytest.mark.slow
def test_the_map_gives_what_wilson_finds():
    from wilson import Wilson

    point = Wilson({"lq1_2223": 1e-9 - 2e-9j}, 1000, "SMEFT", "Warsaw")
    point.set_option("smeft_matching_order", 1)
    found = point.match_run(4.2, "WET", "JMS", ("sb",)).translate("flavio", CONSTANTS, ("sb",)).dict
    analysis = fitted(lq1_2223={"uniform": [-3e-9, 3e-9]}, lq1_2223_im=-2e-9)
    (mapping,) = pickle.loads(pickle.dumps(analysis.config.shift_maps))
    assert set(mapping.outputs[:2]) == {"dC9_mu", "dC10_mu"}
    values = shifts(analysis, lq1_2223=1e-9)
    for ours, theirs in {"dC9_mu": "C9_bsmumu", "dC10_mu": "C10_bsmumu", "dC9_e": "C9_bsee"}.items():
        assert complex(values[ours], values[f"{ours}_im"]) == approx(found[theirs], rel=5e-4)
    # The amplitude, which is the shift times V_tb V_ts*, does not follow the CKM parameters.
    assert shifts(analysis, lq1_2223=1e-9, ckm_A=0.8305 / 1.1)["dC9_mu"] == approx(
        1.1 * values["dC9_mu"], rel=1e-3
    )


@pytest.mark.slow
def test_a_top_dipole_is_matched_at_one_loop_whatever_wilsons_defaults_are(monkeypatch):
    from wilson import Wilson

    other = {
        "smeft_accuracy": "leadinglog",
        "qcd_order": 0,
        "smeft_matchingscale": 200,
        "parameters": {"Vcb": 0.03},
    }
    monkeypatch.setattr(Wilson, "_default_options", Wilson._default_options | other)
    assert OPTIONS.keys() == Wilson._default_options.keys() - {"parameters"}
    analysis = fitted(uW_33=1e-7)
    values = shifts(analysis)
    assert (values["dC7"], values["dC10_mu"]) == approx((-0.0020, -0.0199), rel=0.02)
    # A top loop has the SM's CKM elements, so its shift does not follow them, whether they are sampled or set.
    assert shifts(analysis, ckm_A=0.7)["dC7"] == approx(values["dC7"], rel=2e-3)
    assert shifts(fitted(uW_33=1e-7, ckm_A=0.7))["dC7"] == approx(values["dC7"], rel=2e-3)


@pytest.mark.slow
def test_a_prior_too_wide_for_a_linear_map_is_refused():
    with pytest.raises(InputError, match="not linear"):
        fitted(phiq3_23={"uniform": [0, 1e-5]})


@pytest.mark.slow
def test_neglected_operators_are_judged_where_the_prior_allows():
    """In the ratio −V_cb/V_cs, these two give no scalar operator of b → cμν."""
    first = {"c": {"uniform": [0, 1e-6]}, "ledq_2233": "c", "lq3_3323": "c / 10"}
    assert fitted(["RD(B->Dlnu)"], **first, ledq_2232="-0.0431 * c").names[0] == "c"
    with pytest.raises(InputError, match=r"CSR_bcmunumu reaches 0.1"):
        fitted(["RD(B->Dlnu)"], **first, ledq_2232="0.0431 * c")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lq1_2232", "complex conjugate of lq1_2223"),
        ("phiq1_32_im", "phiq1_23_im, and the basis Warsaw has only that; use it, with the other sign"),
        ("qq1_3323", "same operator as qq1_2333"),
    ],
)
def test_a_redundant_coefficient_is_named_for_what_it_is(name, words):
    with pytest.raises(InputError, match=words):
        fitted(**{name: 1e-9})


def test_only_complex_coefficients_have_imaginary_parts():
    assert {"lq1_2223_im", "lq1_2222"} <= warsaw_names() and "lq1_2222_im" not in warsaw_names()


@pytest.mark.slow
def test_a_coefficient_predicts_what_its_file_does():
    names = ["BR(Bs->mumu)", "RK(B+->Kll)[1.1,6]", "P5p(B0->K*mumu)[4,6]", "A8(B0->K*mumu)[4,6]"]
    mapped = predicted(names, smeft={"scale": 1000}, parameters={"lq1_2223": 1e-9})
    assert mapped == approx(predicted(names, wcxf=smeft_file({"lq1_2223": 1e-9})), rel=1e-4, abs=0)
    assert mapped[1] == approx(0.75, abs=0.03)


@pytest.mark.slow
def test_a_very_narrow_prior_keeps_its_coefficients_main_effects():
    name = "BR(B+->Knunu)[0,22.9]"
    analysis = fitted([name], qe_2322={"uniform": [-3e-9, 3e-9]}, lq1_2223={"uniform": [-1e-15, 1e-15]})
    rates = analysis.predict({"qe_2322": 0, "lq1_2223": [0, 2e-9]}, name)[:, 0]
    assert rates == approx([4.7045e-6, 5.3621e-6], rel=1e-3)
