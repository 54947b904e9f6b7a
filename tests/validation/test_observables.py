"""The kernels and their tables, against two independent programs and against exact evaluation."""

from importlib import import_module

import numpy as np
import pytest
import yaml
from conftest import REFERENCE, bfit, reference, write
from pytest import approx

import bfit as package
from bfit.errors import OutsideTablesError
from bfit.physics import predictor
from bfit.physics.decays import spectra
from bfit.physics.kernels import usable

ANGULAR = ["1s", "1c", "2s", "2c", "3", "4", "5", "6s", "7", "8", "9"]
COMPLEX = {
    **{"C7": -0.3, "C7_im": 0.1, "C9": 3.5, "C9_im": -1, "C10": -4, "C10_im": 0.5},
    **{"C7p": 0.1, "C7p_im": -0.05, "C9p": 0.8, "C9p_im": 0.4, "C10p": -0.6, "C10p_im": 0.3},
    **{"zeta_perp_L": 1.1, "zeta_perp_R": 0.9, "zeta_par_L": 0.95, "zeta_0_R": 1.2},
    **{"r_0": 0.1, "phase_0": 0.5, "r_perp": -0.2, "phase_perp": -1, "r_par": 0.3, "phase_par": 0.2},
}


def config(**content):
    return write(
        "fit.yaml", yaml.safe_dump({"theory": "thesis-corrected", "convention": "theory", **content})
    )


def at_centre(observables, **content):
    table = bfit("evaluate", config(predict=observables, **content)).table
    return np.array([table[name][0] for name in observables])


def deviations(values, expected):
    """Relative for rates, in units of the rate for the J_i, absolute for ratios; ten times looser for AT4."""
    result = {}
    for name, column in expected.items():
        quantity, _, rest = name.partition("(")
        unit = expected[f"BR({rest}"] if quantity[0] in "BJ" else 10 if quantity == "AT4" else 1
        unit = 411 - column if name == "log_likelihood" else unit
        result[name] = np.abs((values[name][: len(column)] - column) / unit).max()
    return result


@pytest.mark.parametrize(
    ("base", "file", "tolerance"),
    [("thesis/all", "expected-2012.csv", 2e-3), ("thesis/all-corrected", "expected-corrected.csv", 3e-4)],
)
def test_evaluate_matches_the_reference_points(base, file, tolerance):
    expected = reference(file)
    expected.pop("log_likelihood_as_fitted", None)
    path = write(
        "fit.yaml", yaml.safe_dump({"extends": base, "predict": [name for name in expected if "(" in name]})
    )
    found = deviations(bfit("evaluate", path, "--points", REFERENCE / "points.csv").table, expected)
    assert len(found) == 83
    assert found.pop("log_prior") < 1e-6
    assert {name: value for name, value in found.items() if not value < tolerance} == {}


@pytest.mark.parametrize(
    ("theory", "parameters", "q2", "expected"),
    [
        ("thesis-corrected", {}, 3, [0.63264, 3.55315, 0.21038, -3.44953, -0.01189, 0.43056,
                                     -0.59440, 0.53447, 0.10817, -0.03900, 0.00087]),
        ("thesis-corrected", COMPLEX, 3, [0.83225, 1.98194, 0.27550, -1.92743, -0.06594, 0.15277,
                                          -0.90409, 0.65472, -0.36532, -0.05162, 0.03356]),
        ("thesis-2012", COMPLEX, 16, [2.24792, 1.16248, 0.74835, -1.15738, -0.04277, 0.94386,
                                      -1.73305, -2.82274, -0.00004, 0.02450, -0.03995]),
    ],
)  # fmt: skip
def test_average_plus_asymmetry_is_the_b_quark_decay(theory, parameters, q2, expected):
    edges = f"(B0->K*mumu)[{q2 - 0.0005:g},{q2 + 0.0005:g}]"
    names = [f"BR{edges}", *(f"{kind}{i}{edges}" for kind in "JA" for i in ANGULAR)]
    rate, *values = at_centre(names, theory=theory, parameters=parameters)
    average, asymmetry = np.reshape(values, (2, -1))
    assert 1e11 * (average + rate * asymmetry) == approx(expected, abs=4e-5)


def test_lhcb_signs_are_the_default():
    flipped = ["AFB", "ATre", "ATim", "HT1", "HT3", "J4", "S4", "S6s", "S7", "S9", "A4", "A6s", "A7", "A9"]
    kept = ["FL", "AT2", "AT3", "AT4", "AT5", "HT2", "P5p", "S3", "S5", "S8", "A5", "A8", "J2c"]
    names = [f"{quantity}(B0->K*mumu)[1,6]" for quantity in flipped + kept]
    ratios = at_centre(names, parameters=COMPLEX, convention=None) / at_centre(names, parameters=COMPLEX)
    assert ratios.tolist() == [-1] * len(flipped) + [1] * len(kept)


def test_a_measurement_means_the_same_in_either_convention():
    def log_likelihood(value, minus, plus, convention):
        entry = {
            "observable": "AFB(B0->K*mumu)[1,6]",
            "value": value,
            "error": {"minus": minus, "plus": plus},
        }
        return bfit("evaluate", config(measurements=[entry | {"convention": convention}])).table[
            "log_likelihood"
        ]

    expected = -0.5 * ((0.03971 - 0.18) / 0.05) ** 2 - np.log(np.sqrt(2 * np.pi) * 0.075)
    assert log_likelihood(0.18, 0.05, 0.1, "theory") == approx(expected, abs=1e-3)
    assert log_likelihood(-0.18, 0.1, 0.05, "lhcb") == approx(expected, abs=1e-3)


def test_lepton_ratios_and_the_flat_term():
    names = [
        "RK(B+->Kll)[1,6]",
        "BR(B+->Kmumu)[1,6]",
        "BR(B+->Kee)[1,6]",
        "FH(B+->Kmumu)[1,6]",
        "FH(B+->Kee)[1,6]",
    ]
    R_K, muons, electrons, flat, flat_electrons = at_centre(names)
    assert R_K == approx(muons / electrons) == approx(1, abs=0.003)
    # With C9 ≈ −C10 and a flat spectrum, F_H is the mean of 6 m²/q².
    assert flat == approx(6 * 0.105658**2 * np.log(6) / 5, rel=0.06)
    assert flat_electrons / flat == approx((0.000510999 / 0.105658) ** 2, rel=0.02)


def test_tables_and_quadrature_against_exact_evaluation(monkeypatch):
    edges = ["1,6", "1,1.3", "2,4.3", "5.5,6", "14.18,19.215", "15,17", "19.1,19.215"]
    names = [f"{q}(B0->K*mumu)[{e}]" for e in edges for q in ("BR", "J5", "J7", "AFB", "FL")]
    names += [f"BR(B+->Kmumu)[{e}]" for e in ("1,6", "14.18,22.86", "22.5,22.86")] + ["BR(B0->K*gamma)"]
    wide = {"m_b": {"uniform": [3.9, 4.9]}, "m_c": {"uniform": [0.99, 1.6]}}
    analysis = package.load(config(parameters=wide | {"C9": {"uniform": [-10, 10]}}, predict=names))
    points = analysis.sample_prior(4, seed=1)
    points[:, [analysis.names.index("m_b"), analysis.names.index("m_c")]] = [
        [3.9, 0.99],
        [4.9, 1.6],
        [4.2, 1.0],
        [4.1999, 1.3],
    ]
    tabulated = analysis.predict(points, names)
    monkeypatch.setattr(spectra, "TOLERANCE", 1e-9)
    for point, values in zip(points, tabulated, strict=True):
        exact = at_centre(names, parameters=dict(zip(analysis.names, point.tolist(), strict=True)))
        found = deviations(
            *({n: np.array([v]) for n, v in zip(names, x, strict=True)} for x in (values, exact))
        )
        assert max(found.values()) < 1e-4


def test_tables_are_never_extrapolated():
    analysis = package.load("thesis/all-corrected")
    point = analysis.sample_prior(1, seed=2)
    point[0, analysis.names.index("m_b")] = 5.0
    with pytest.raises(OutsideTablesError):
        analysis.target.log_likelihood(point)
    fixed = dict(zip(analysis.names, point[0].tolist(), strict=True))
    exact = bfit("evaluate", config(parameters=fixed, measurements=[{"set": "thesis-2012"}])).table
    assert analysis.log_likelihood(point) == approx(exact["log_likelihood"], rel=1e-4)


def test_tables_follow_the_fixed_inputs():
    name = "BR(B0->K*gamma)"
    points = write("points.csv", "lambda_B_plus,tau_B0\n0.485,1.525e-12\n0.3,1.525e-12\n0.485,3.05e-12\n")
    usual, changed, doubled = bfit("evaluate", config(predict=[name]), "--points", points).table[name]
    assert (usual, doubled) == approx((5.237600e-5, 2 * 5.237600e-5), rel=3e-5)
    assert changed == approx(at_centre([name], parameters={"lambda_B_plus": 0.3})[0], rel=1e-9)
    assert changed > 1.05 * usual


def test_every_build_agrees_and_a_point_does_not_depend_on_its_neighbours(monkeypatch):
    results = {}
    for module in {*usable(), *usable("narrow"), *usable("single")}:
        monkeypatch.setattr(predictor, "kernel_class", lambda _, name=module: import_module(name).Kernel)
        analysis = package.load("thesis/all")
        points = analysis.sample_prior(77, seed=3)
        results[module] = analysis.log_likelihood(points)
        assert results[module][[5, 40, 76]].tolist() == [
            analysis.log_likelihood(points[i]) for i in (5, 40, 76)
        ]
    for module, values in results.items():
        assert values == approx(results[usable()[-1]], rel=1e-3 if "single" in module else 1e-10)
