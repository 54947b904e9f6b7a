"""Each step of the predictions, against check values from an independent implementation."""

from functools import cache

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from bfit.physics.decays.thesis import SoftLargeRecoil, kaon_shapes, kstar_shapes
from bfit.physics.engine.point import ckm_factors
from bfit.physics.loops import functions, large_recoil, low_recoil, qcd
from bfit.physics.loops.large_recoil import Gegenbauer
from bfit.physics.loops.qcd import Wilson
from bfit.physics.theory_files import load_theory

LAMBDA_U = -0.00629937 + 0.02014341j
M_B, M_C, ELL = 4.6, 1.6, np.log(4.6**2 / 4.2**2)


@cache
def central(name="thesis-corrected"):
    theory = load_theory(name).theory()
    return theory, theory.defaults


def close(expected, tolerance=2e-6):
    return approx(expected, abs=tolerance)


def test_strong_coupling_and_its_jump():
    scales = np.array([4.2, np.sqrt(2.1), 4.2 - 1e-9])
    assert qcd.alpha_s(scales, central()[0].inputs) == close([0.22334194, 0.35852009, 0.223833], 5e-7)


def test_quark_masses():
    inputs = central()[0].inputs
    assert [qcd.m_b_ps(4.19, mu_f, inputs) for mu_f in (1.5, 2.0)] == close([4.5301187, 4.4671419], 1e-7)
    assert qcd.m_b_ps(np.array([4.2 - 1e-12, 4.2]), 1.5, inputs) == close([4.541052, 4.540120])
    masses = qcd.m_b_msbar(4.19, inputs), qcd.m_c_msbar(1.27, inputs), qcd.m_c_pole(1.27, inputs)
    assert masses == close([4.1823052, 0.9126890, 1.5954644], 1e-7)
    assert qcd.kappa(4.19, inputs) == close(0.999887)


def test_ckm_factors():
    lambda_t2, _, lambda_u, mixing, *_ = (x.item() for x in vars(ckm_factors(central()[1].get)).values())
    assert [np.sqrt(lambda_t2), lambda_u] == close([0.03998892, LAMBDA_U], 1e-8)
    assert mixing == close(np.exp(-0.8085025j), 1e-7)


@pytest.mark.parametrize(
    ("q2", "expected"),
    [
        (3, [0.488397, 0.450558, 0.313274, 0.296017, 0.399672, 0.378364]),
        (16, [1.367626, 1.449013, 0.480320, 0.592222, 1.021190, 0.592570]),
    ],
)
def test_form_factors(q2, expected):
    kstar, kaon = kstar_shapes(q2, central()[0].inputs), kaon_shapes(q2, central()[0].inputs)
    f_plus = 0.34 * (1 - 2.1 * kaon["Z"]) * kaon["pole"]
    assert [*(kstar[name] for name in ("V", "A0", "A1", "A2")), f_plus, kaon["f0"]] == close(expected)


def test_one_loop_functions():
    values = [
        functions.h(1, M_C, 4.2),
        functions.h(15, M_C, 4.2),
        functions.h(1, 0, 4.2),
        functions.B0(15, M_C),
    ]
    assert values == close([0.449671, 1.029251 + 1.055023j, 1.571927 + 1.396263j, -0.718450 + 1.769733j])


def test_the_series_of_h_joins_its_closed_form():
    below, above = functions.h(4 * M_C**2 * np.array([0.999999e-3, 1.000001e-3]), M_C, 4.2)
    assert below == close(above, 1e-8)


def test_two_loop_charm_functions():
    arguments = M_C / M_B, ELL, central()[0].two_loop_charm
    values = [
        f(3 / M_B**2, *arguments) for f in (functions.F27_charm, functions.F19_charm, functions.F29_charm)
    ]
    assert values == close([3.074410 + 0.299700j, -13.958530 + 0.228618j, 0.879227 - 1.371627j])
    assert functions.F27_charm(0.0, *arguments) == close(2.894810 + 0.205791j)


@pytest.mark.parametrize(
    ("q2", "A", "B", "C", "F87", "F89"),
    [
        (3, 0.952172 + 0.637492j, 1.203081 + 5.192093j, -0.738066, -1.379292, -4.190244),
        (16, 0.730554 + 0.795277j, -1.151555 + 3.210966j, -1.068728, -1.014565, -2.190534),
        (22, 0.664600 + 0.831951j, -1.497085 + 2.781138j, -1.131633, -0.940344, -1.900926),
    ],
)
def test_massless_two_loop_functions(q2, A, B, C, F87, F89):
    kinds = functions.A, functions.B, functions.C, functions.F87, functions.F89
    assert [f(q2 / M_B**2, ELL) for f in kinds] == close([A, B, C + 0.620562j, F87 - 2.792527j, F89])


@pytest.mark.parametrize("function", [functions.A, functions.B, functions.F87, functions.F89])
def test_two_loop_functions_are_smooth_at_the_b_mass(function):
    assert np.abs(np.diff(function(np.linspace(0.95, 1.05, 101), ELL), 3)).max() < 2e-6


def test_photon_limits():
    assert functions.A(1e-9, ELL) == close(functions.A_photon(ELL), 1e-5)
    assert functions.F87(1e-9, ELL) == close(functions.F87_photon(ELL), 1e-3)


@pytest.mark.parametrize(
    ("q2", "mass", "expected"),
    [
        (3, 0, [3.6, -17.796476, -5.227116, 0.420534 + 1.396263j, 1.236765 + 3.276636j, 0.666043 + 1.396263j]),
        (3, M_C, [-2.025032 - 2.082549j, 9.587230 + 4.407258j, 3.081269 + 2.541441j,
                  0.912591 + 0.766009j, 2.168488 + 1.232942j, 0.868856 + 0.293423j]),
        (3, M_B, [-0.200327, 0.752696, 0.272458, -0.457393, -1.105712, -0.485748]),
        (0, 0, [3.6, 3.190232 + 5.026548j, 0.954447 + 1.396263j]),
        (0, M_C, [-1.035335 - 1.301362j, 2.698600 + 1.054509j, 0.742340 + 0.209567j]),
        (0, M_B, [-0.120189, -1.765190, -0.496084]),
    ],
)  # fmt: skip
def test_light_cone_integrals(q2, mass, expected):
    (loop,) = large_recoil.quark_loops(q2, 5.2795, mass, [Gegenbauer(0.1, 0.1)], 4.2)
    values = list(vars(loop).values()) if q2 else [loop.I1_over_ubar, loop.h_over_x, loop.omega_h]
    assert values == close(expected)


@pytest.mark.parametrize(
    ("q2", "expected"), [(0, [3.6, 3.0, 10.622358]), (3, [2.346718, 2.092430, 5.405844])]
)
def test_inverse_moments(q2, expected):
    sigma, moments = q2 / 5.2795**2, Gegenbauer(0.1, 0.1)
    cut = large_recoil.inverse_x(sigma, moments, 2, 1 - 0.5 / 5.2795)
    assert [large_recoil.inverse_x(sigma, moments), large_recoil.inverse_xbar(sigma, moments), cut] == close(
        expected
    )


def test_omega_is_the_integral_of_phi():
    moments = Gegenbauer(0.06, 0.25)
    assert moments.omega(0.7) == approx(quad(lambda v: moments.phi(v) / (1 - v), 0, 0.7)[0])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("thesis-corrected", [-0.334888 - 0.007819j, 0.220797 - 0.036315j, -0.536871 - 0.227985j,
                              -0.066140 - 0.042563j, -0.001013 - 0.000212j, -0.153112 - 0.008687j,
                              0.032866 - 0.005970j, -0.124846 - 0.007574j, -0.396235 - 0.099520j,
                              4.647014 + 0.579691j]),
        ("thesis-2012", [-0.326813 - 0.007584j, 0.212412 - 0.036467j, -0.889851 - 0.395274j,
                         -0.041244 - 0.368139j, -0.001025 - 0.000212j, -0.157819 - 0.012412j,
                         0.031854 - 0.009432j, -0.137418 - 0.027430j, -0.387551 - 0.099288j,
                         4.648136 + 0.577978j]),
    ],
)  # fmt: skip
def test_amplitudes(name, expected):
    theory, values = central(name)
    inputs, w, masses = theory.inputs, Wilson.of(theory), (4.5301187, 1.5954644)
    couplings = values["C7"] + w.C7eff_minus_C7, LAMBDA_U
    terms, photon = (
        SoftLargeRecoil(theory, theory.transitions["B0->K*"], q2, *masses, w) for q2 in (3.0, 0.0)
    )
    C9 = low_recoil.C9_loops(16, 4.4671419, 0.912689, w, inputs) + LAMBDA_U * low_recoil.C9_up_sector(
        16, 0.912689, w
    )
    assert [
        *(term(*couplings) for term in (terms.C_perp, terms.C_par, terms.whole_S_perp, terms.whole_S_par)),
        terms.delta_T_perp(LAMBDA_U),
        terms.T_perp(0.417540, *couplings),
        terms.T_par(0.152015, *couplings),
        photon.T_perp(0.319464, *couplings),
        couplings[0] + low_recoil.C7_loops(16, 4.4671419, w, inputs),
        values["C9"] + C9,
    ] == close(expected)
