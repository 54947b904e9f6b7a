"""Coefficients of the Warsaw basis: from a file beside flavio, and as a linear map beside wilson."""

import pickle

import numpy as np
import pytest
import yaml
from conftest import predicted, reference, write
from pytest import approx

from bfit.config.smeft import smeft_map, warsaw_names
from bfit.config.theories import load_theory
from bfit.errors import InputError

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
def test_files_agree_with_flavio(column, point):
    used = shares(predicted(FLAVIO, wcxf=smeft_file(POINTS[point])), column)
    assert {name: share for name, share in used.items() if not share < 1} == {}
    assert max(shares(predicted(FLAVIO), column).values()) > 5


def linear_map(**ranges):
    return smeft_map(1000, ranges, load_theory("current").parameters, 4.2)


def test_the_map_gives_what_wilson_finds():
    from wilson import Wilson

    found = (
        Wilson({"lq1_2223": 1e-9 - 2e-9j}, 1000, "SMEFT", "Warsaw")
        .match_run(4.2, "WET", "flavio", ("sb",))
        .dict
    )
    mapping = pickle.loads(pickle.dumps(linear_map(lq1_2223=(-3e-9, 3e-9), lq1_2223_im=(-2e-9, -2e-9))))
    shifts = mapping({"lq1_2223": np.array([0, 1e-9]), "lq1_2223_im": -2e-9})
    assert set(mapping.shifts[:2]) == {"dC9_mu", "dC10_mu"}
    for ours, theirs in {"dC9_mu": "C9_bsmumu", "dC10_mu": "C10_bsmumu", "dC9_e": "C9_bsee"}.items():
        assert complex(shifts[ours][1], shifts[f"{ours}_im"][1]) == approx(found[theirs], rel=1e-5)


def test_a_prior_too_wide_for_a_linear_map_is_refused():
    with pytest.raises(InputError, match="not linear"):
        linear_map(phiq3_23=(0, 1e-5))


def test_only_complex_coefficients_have_imaginary_parts():
    assert {"lq1_2223_im", "lq1_2222"} <= warsaw_names() and "lq1_2222_im" not in warsaw_names()


def test_a_coefficient_predicts_what_its_file_does():
    names = ["BR(Bs->mumu)", "RK(B+->Kll)[1.1,6]", "P5p(B0->K*mumu)[4,6]", "A8(B0->K*mumu)[4,6]"]
    mapped = predicted(names, smeft={"scale": 1000}, parameters={"lq1_2223": 1e-9})
    assert mapped == approx(predicted(names, wcxf=smeft_file({"lq1_2223": 1e-9})), rel=1e-4, abs=0)
    assert mapped[1] == approx(0.75, abs=0.03)
