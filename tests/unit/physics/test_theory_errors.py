"""The light resonances of B → Kℓℓ, the error of the SM's C9, and that of the lepton ratios."""

import numpy as np
import pytest
from conftest import RESONANCES, bfit, config, predicted, standard_model, write
from pytest import approx
from scipy.interpolate import CubicSpline

from bfit import load
from bfit.parsing import shipped
from bfit.physics.theory_files import load_theory

K = "BR(B+->Kmumu)"
MESONS = {"rho": (0.77526, 0.1474), "omega": (0.78266, 0.00868), "phi": (1.019461, 0.004249)}
POINT = dict(zip(RESONANCES, [0.5, -0.8, 4, 5, -12, 15], strict=True))


def breit_wigner(q2):
    return sum(
        complex(POINT[f"res_K_{name}"], POINT[f"res_K_{name}_im"]) * m * width / (m**2 - q2 - 1j * m * width)
        for name, (m, width) in MESONS.items()
    )


@pytest.mark.parametrize(
    ("leptons", "low", "high"), [("mumu", 0.1, 0.98), ("mumu", 1.03, 1.04), ("mumu", 1.1, 2), ("ee", 0.01, 6)]
)
def test_the_resonances_agree_with_a_sum_over_narrow_bins(leptons, low, high):
    """Without them, a bin's rate is a parabola in a constant shift of C9, whose strong phase charm_K_im gives."""
    edges = np.geomspace(low, high, 25)
    names = [f"BR(B+->K{leptons})[{a - 1e-4:.9f},{a + 1e-4:.9f}]" for a in edges]
    plain = load({"theory": write("plain.yaml", "extends: current\nresonances: null"), "predict": names})
    rows = plain.predict({"charm_K": [0, 1, -1, 0], "charm_K_im": [0, 0, 0, 1]}, names) / 2e-4
    square = (rows[1] + rows[2]) / 2 - rows[0]
    factors = [rows[0], square, (rows[1] - rows[2]) / 2, rows[3] - rows[0] - square]
    q2 = np.geomspace(low, high, 200_001)
    base, square, real, imaginary = CubicSpline(np.log(edges), np.array(factors), axis=1)(np.log(q2))
    shift = breit_wigner(q2)
    expected = np.trapezoid(base + square * abs(shift) ** 2 + real * shift.real + imaginary * shift.imag, q2)
    found = predicted([f"BR(B+->K{leptons})[{low},{high}]"], parameters=POINT)[0]
    assert found == approx(expected, rel=5e-5, abs=0)
    assert abs(found / np.trapezoid(base, q2) - 1) > 2e-3


@pytest.mark.parametrize(
    ("meson", "rate"), [("rho", 3.74e-6 * 4.72e-5), ("omega", 6.47e-6 * 7.41e-5), ("phi", 8.83e-6 * 2.963e-4)]
)
def test_each_prior_gives_the_rate_of_its_resonance(meson, rate):
    """BR(B⁺ → K⁺V) BR(V → ee) of PDG 2026, which knows them to 6 % or worse."""
    name = "BR(B+->Kee)[0.001,8]"
    analysis = load({"theory": "current", "predict": [name]})
    size = np.sqrt(2) * analysis.config.parameters[f"res_K_{meson}"].entry.gaussian.sigma
    plain, up, down = analysis.predict({f"res_K_{meson}": [0, size, -size]}, name)[:, 0]
    assert (up + down) / 2 - plain == approx(rate, rel=0.06, abs=0)


@pytest.mark.parametrize("model", ["polynomial", "dispersive", "agnostic", "binned"])
@pytest.mark.slow
def test_every_charm_model_has_them_at_low_q2_alone(model):
    names = [f"{K}[0.1,0.98]", "BR(B0->Kee)[1.1,2]", f"{K}[15,22]", "BR(B0->K*mumu)[0.1,0.98]"]
    changes = (
        predicted(names, models={"charm": model}, parameters=POINT)
        / predicted(names, models={"charm": model})
        - 1
    )
    assert (abs(changes[:2]) > 0.01).all() and not changes[2:].any()


def test_the_error_of_c9_adds_to_it_for_all_leptons_and_is_sampled_in_the_sm():
    names = [f"{K}[1.1,6]", "P5p(B0->K*ee)[4,6]", "BR(B+->Ktautau)[15,22]", "BR(B->Xsmumu)[1,6]"]
    assert predicted(names, parameters={"sm_C9": -1}) == approx(
        predicted(names, parameters={"C9": 3.113891}), rel=1e-14, abs=0
    )
    assert "sm_C9" in standard_model(load("current/c9-2022")).names
    both = {"C9": {"gaussian": {"mean": 4.11, "sigma": 0.1}}, "dC9": {"uniform": [-1, 1]}}
    assert bfit("check", config(parameters=both, predict=names)).refused("sm_C9")


def test_the_lepton_ratios_have_the_errors_of_arxiv_1605_07633():
    errors = {"RK(B+->Kll)[1,6]": 0.01, "RK(B0->Kll)[0.1,1.1]": 0.01, "Rphi(Bs->phill)[15,19]": 0.01}
    errors |= {
        f"RK*(B0->K*ll){edges}": size
        for edges, size in {"[1.1,6]": 0.01, "[0.1,1.1]": 0.014, "[0.045,1.1]": 0.028}.items()
    }
    analysis = load({"theory": "current", "predict": list(errors)})
    draws = analysis.predict(analysis.sample_prior(10_000, 0), errors)
    assert draws.std(axis=0) / draws.mean(axis=0) == approx(list(errors.values()), rel=0.04)


def test_only_a_lepton_ratio_may_start_at_14():
    name = "RK*(B0->K*ll)[14,19.2]"
    assert load({"theory": "current", "predict": [name]}).predict({"dC9_mu": [0, -1]}, name)[:, 0] == approx(
        [0.998, 0.795], abs=0.001
    )
    for other, words in (
        ("BR(B0->K*mumu)[14,19]", "14.18"),
        ("RK(B+->Kll)[13.5,22]", "[14, "),
        ("RK(B+->Kll)[0,1]", "below"),
    ):
        assert bfit("check", config(predict=[other])).refused(words)


@pytest.mark.parametrize("name", shipped.names(shipped.THEORIES))
def test_every_nuisance_parameter_has_a_group(name):
    assert [key for key, entry in load_theory(name).nuisances.items() if not entry.group] == []
