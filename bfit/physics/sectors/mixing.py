"""Bs and B⁰ mixing with all eight operators: Buras, Jäger, Urban, hep-ph/0102316; Lenz, Nierste, hep-ph/0612167."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bfit.arrays import Array, Number
from bfit.physics.decays.family import ASYMMETRY, POSITIVE
from bfit.physics.decays.leptonic import PICOSECOND
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.point import Point
from bfit.physics.engine.terms import WEAK_I
from bfit.physics.models import ModelParameter, ObservableModel, PlainObservable, gaussian
from bfit.physics.operators import BOXES

BAGS = {
    "Bs": [(0.826, 0.029), (0.824, 0.037), (0.830, 0.053), (1.149, 0.045), (1.873, 0.066)],
    "B0": [(0.837, 0.030), (0.808, 0.037), (0.761, 0.053), (1.163, 0.047), (1.914, 0.071)],
}
"""The means and errors of B1 to B5 at 4.2 GeV, normalised as in `_matrix_elements`."""
QUARKS = {"Bs": "s", "B0": "d"}
UNIT = r"\;[\mathrm{ps}^{-1}]"
BOX = 315.303
"""m_W² η S0(m_t) α_s^(−6/23) (1 + J5 α_s/4π)/4π², in GeV²: Buras, Jamin, Weisz, Nucl. Phys. B 347 (1990) 491."""


@dataclass(frozen=True)
class _Amplitudes:
    """M12 in units of −M f², and its part in the SM."""

    whole: Array
    standard: Array


def _bag(point: Point, meson: str, index: int, factor: Number) -> Number:
    """B_index times `factor`. It is not read if no operator of the fit needs it."""
    return point[f"bag_{meson}_{index}"] * factor if np.ndim(factor) else 0


def _top(point: Point, meson: str) -> Array:
    """V_tb V_tq*."""
    return point.ckm.V_tb * getattr(point.ckm, f"V_t{QUARKS[meson]}").conj()


def _matrix_elements(point: Point, meson: str) -> _Amplitudes:
    inputs, q, bag = point.inputs, QUARKS[meson], partial(_bag, point, meson)
    C = {name[1:]: point.coefficient_or_zero(name, f"b{q}b{q}") for name in BOXES}
    B1 = point[f"bag_{meson}_1"] / 3
    standard = -BOX * inputs["G_F"] ** 2 * B1 * point["box_SM"] * _top(point, meson) ** 2
    scalar, tensor = C["SLL"] + C["SRR"], C["TLL"] + C["TRR"]
    chiral = bag(2, 5 / 6 * tensor - 5 / 24 * scalar) - bag(3, tensor / 3)
    chiral = chiral + bag(4, C["SLR"] / 4) - bag(5, C["VLR"] / 6)
    if np.ndim(chiral):
        chiral = chiral * (inputs[f"M_{meson}"] / (point["m_b"] + inputs[f"m_{q}"])) ** 2
    return _Amplitudes(standard + B1 * (C["VLL"] + C["VRR"]) + chiral, standard)


def _unit(point: Point, meson: str) -> Array:
    """−M f², for an M12 in ps⁻¹."""
    return -point.inputs[f"M_{meson}"] * PICOSECOND / point.inputs["hbar"] * point[f"f_B{QUARKS[meson]}"] ** 2


def _mass_difference(meson: str, point: Point) -> Array:
    return -2 * _unit(point, meson) * np.abs(point.shared(_matrix_elements, meson).whole)


def _width_over_mass(point: Point) -> Array:
    """Γ12/M12 of the Bs. New physics is in M12 alone."""
    M12 = point.shared(_matrix_elements, "Bs")
    return 1e-4 * (point["Gamma12_c"] + point["Gamma12_a"] * point.ckm.lambda_u) * (M12.standard / M12.whole)


def _width_difference(point: Point) -> Array:
    return -point.shared(_width_over_mass).real * _mass_difference("Bs", point)


def _sine(meson: str, point: Point) -> Array:
    """sin arg(M12/λ_c²), with λ_c = V_cb V_cq* from unitarity."""
    ckm = point.ckm
    up = ckm.V_ub * (ckm.V_us if meson == "Bs" else np.sqrt(1 - ckm.V_us**2))
    ratio = -point.shared(_matrix_elements, meson).whole * (up + _top(point, meson)).conj() ** 2
    return ratio.imag / np.abs(ratio)


class Mixing(ObservableModel):
    """The mass and width differences and the phases of Bs and B⁰ mixing."""

    group, data = "mixing", "mixing-2026"
    sources = ("hep-ph/0102316", "hep-ph/0612167", "arXiv:2212.10497")
    holds_for = {"mu": (4.2, 4.2), "alpha_s_mZ": (0.117, 0.12)}
    neglects = {"C[VST][LR][LR]_bsbs": 2e-13, "C[VST][LR][LR]_bdbd": 1e-14}
    inputs = ("M_Bs", "M_B0", "m_s", "m_d")
    parameters = (
        *(
            ModelParameter(
                f"bag_{meson}_{k}",
                gaussian(sigma, mean),
                f"B_{k}^{QUARKS[meson]}",
                f"bag parameter B{k} of the {meson}",
                "arXiv:2212.10497",
            )
            for meson, bags in BAGS.items()
            for k, (mean, sigma) in enumerate(bags, 1)
        ),
        ModelParameter(
            "box_SM", gaussian(0.007, 1), r"k_\mathrm{box}", "the SM's box, from m_t and α_s", "flavio 2.7"
        ),
        ModelParameter("Gamma12_c", gaussian(8.3, -48), "c_{12}", "1e4 Γ12/M12 of the Bs", "flavio 2.7"),
        ModelParameter("Gamma12_a", gaussian(1.4, 12.3), "a_{12}", "its term with λ_u/λ_t", "flavio 2.7"),
    )
    observables = {
        "DeltaM(Bs)": PlainObservable(
            partial(_mass_difference, "Bs"), r"\Delta M_s" + UNIT, POSITIVE, linear_in="bag_Bs_1"
        ),
        "DeltaM(B0)": PlainObservable(
            partial(_mass_difference, "B0"), r"\Delta M_d" + UNIT, POSITIVE, linear_in="bag_B0_1"
        ),
        "DeltaGamma(Bs)": PlainObservable(_width_difference, r"\Delta\Gamma_s" + UNIT),
        "afs(Bs)": PlainObservable(
            lambda point: point.shared(_width_over_mass).imag, r"a_\mathrm{fs}^s", ASYMMETRY
        ),
        "S(Bs->J/psiphi)": PlainObservable(lambda point: -_sine("Bs", point), r"S_{\psi\phi}", ASYMMETRY),
        "S(B0->J/psiKS)": PlainObservable(partial(_sine, "B0"), r"S_{\psi K_S}", ASYMMETRY),
    }
    derived = tuple(f"mixing_{meson}_{part}" for meson in QUARKS for part in ("cos", "sin"))

    def derive(self, point: Point) -> Array:
        """Return the cosine and the sine of half the new phase of each meson, as an array (4, points)."""
        amplitudes = (point.shared(_matrix_elements, meson) for meson in QUARKS)
        halves = [np.angle(M12.whole / M12.standard) / 2 for M12 in amplitudes]
        return np.array([function(half) for half in halves for function in (np.cos, np.sin)])

    def mixing_phase(self, at: Nodes) -> Number:
        """Return exp(−iφ/2) for the parent of the decay `at`, which is the number 1 if no operator moves it."""
        meson = next((name for name, quark in QUARKS.items() if quark == at.decay.spectator), None)
        if not meson or not any(at.p.coefficient(name, f"b{QUARKS[meson]}" * 2) for name in BOXES):
            return 1
        return at.p[f"mixing_{meson}_cos"] - WEAK_I * at.p[f"mixing_{meson}_sin"]


MODEL = Mixing
