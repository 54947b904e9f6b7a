"""b → cτν and b → uτν: R_D, R_D*, F_L(D*) and the leptonic rates, after Sakaki et al., 1309.0301.

The semileptonic ones are quadratic forms in the coefficients. Their numbers are integrals of the HQET form factors of
Bordone, Jung, van Dyk, 1908.09398, as flavio 2.7.1 has them, with the tensor amplitude of B → D that EOS has.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bfit.arrays import Array, Number
from bfit.physics.decays.family import FRACTION, POSITIVE
from bfit.physics.decays.leptonic import PICOSECOND
from bfit.physics.engine.point import Point
from bfit.physics.loops.qcd import m_c_msbar
from bfit.physics.models import ModelParameter, ObservableModel, PlainObservable, gaussian
from bfit.physics.operators import LEPTON_LABELS

TERMS = {
    "RD": {"SS": (1.069, 0.007), "TT": (0.888, 0.057), "VS": (1.527, 0.007), "VT": (1.127, 0.037)},
    "RDstar": {"LR": (-1.835, 0.022), "TT": (17.38, 0.58), "LT": (-5.377, 0.111), "RT": (6.846, 0.164)}
    | {"PP": (0.0510, 0.0061), "AP": (0.1362, 0.0156)},
    "FLDstar": {"AA": (0.4702, 0.0121), "TT": (3.441, 0.136), "AT": (-2.075, 0.047)},
}
"""The mean and the error of the factor of each Re X Y*, relative to the SM's rate."""
_SYMBOLS = {"RD": "D", "RDstar": "D^*", "FLDstar": "L"}


@dataclass(frozen=True)
class _Couplings:
    """Those of one neutrino, over the SM's. One that the fit leaves at zero is the number 0."""

    L: Number
    R: Number
    V: Number
    A: Number
    S: Number
    P: Number
    T: Number


def _coupling(point: Point, operator: str, quark: str, lepton: str, neutrino: str) -> Number:
    shift = point.coefficient_or_zero(operator, f"b{quark}{lepton}nu{neutrino}") / point.inputs["eta_EW"]
    return shift + (operator == "CVL" and lepton == neutrino)


def _couplings(point: Point, quark: str) -> list[_Couplings]:
    found = []
    for neutrino in LEPTON_LABELS:
        L, R, SR, SL, T = (
            _coupling(point, x, quark, "tau", neutrino) for x in ("CVL", "CVR", "CSR", "CSL", "CT")
        )
        found.append(_Couplings(L, R, L + R, L - R, SR + SL, SR - SL, T))
    return found


def _is_zero(value: Number) -> bool:
    return not isinstance(value, np.ndarray) and value == 0


def _product(point: Point, key: str) -> Number:
    """Re X Y* for the `key` XY, summed over the neutrinos."""
    pairs = ((getattr(c, key[0]), getattr(c, key[1])) for c in point.shared(_couplings, "c"))
    return sum((x * y.conjugate()).real for x, y in pairs if not (_is_zero(x) or _is_zero(y)))


def _terms(point: Point, stem: str, *keys: str) -> Number:
    """The sum of these terms, by default of all. The nuisance parameter of one that vanishes is not read."""
    products = {key: point.shared(_product, key) for key in keys or TERMS[stem]}
    return sum(point[f"{stem}_{key}"] * product for key, product in products.items() if not _is_zero(product))


def _light_leptons(point: Point) -> Number:
    """The mean of the rates with electrons and with muons, over the SM's."""
    return sum(abs(_coupling(point, "CVL", "c", a, b)) ** 2 for a in ("e", "mu") for b in LEPTON_LABELS) / 2


def _vector_rate(point: Point) -> Number:
    return _product(point, "LL") + _product(point, "RR") + _terms(point, "RDstar")


def _ratio_D(point: Point) -> Array:
    return point["RD_SM"] * (_product(point, "VV") + _terms(point, "RD")) / point.shared(_light_leptons)


def _ratio_D_star(point: Point) -> Array:
    return point["RDstar_SM"] * point.shared(_vector_rate) / point.shared(_light_leptons)


def _polarisation(point: Point) -> Array:
    return (_terms(point, "FLDstar") + _terms(point, "RDstar", "PP", "AP")) / point.shared(_vector_rate)


def _leptonic(quark: str, point: Point) -> Array:
    inputs, couplings = point.inputs, point.shared(_couplings, quark)
    if quark == "c":
        M, scale = inputs["M_Bc"], point["tau_Bc"] * PICOSECOND * (point["f_Bc"] * point.ckm.V_cb) ** 2
    else:
        f = point["f_Bd"] * inputs["f_Bu_over_f_Bd"]
        M, scale = inputs["M_B+"], inputs["tau_B+"] * (f * np.abs(point.ckm.V_ub)) ** 2
    m, chirality = inputs["m_tau"], 0.0
    if not all(_is_zero(c.P) for c in couplings):
        chirality = M**2 / (m * (point["m_b"] + (m_c_msbar(point["m_c"], inputs) if quark == "c" else 0)))
    unit = (inputs["G_F"] * inputs["eta_EW"] * m * (1 - m**2 / M**2)) ** 2 * M / (8 * np.pi * inputs["hbar"])
    return unit * scale * sum(abs(c.A + chirality * c.P) ** 2 for c in couplings)


class ChargedCurrents(ObservableModel):
    """The decays of the b quark to a tau and a neutrino."""

    group, data = "charged currents", "charged-2026"
    sources = ("arXiv:1309.0301", "arXiv:1908.09398")
    holds_for = {"mu": (4.2, 4.2)}
    neglects = {r"C(VL|VR|SL|SR|T)_b[cu]taunu\w+": 0.001}
    inputs = ("M_Bc", "M_B+", "tau_B+", "m_tau", "eta_EW", "f_Bu_over_f_Bd")
    parameters = (
        ModelParameter("RD_SM", gaussian(0.0059, 0.2950), r"R_D^\mathrm{SM}", "RD in the SM", "flavio 2.7"),
        ModelParameter(
            "RDstar_SM", gaussian(0.0062, 0.2451), r"R_{D^*}^\mathrm{SM}", "RD* in the SM", "flavio 2.7"
        ),
        *(
            ModelParameter(
                f"{stem}_{key}",
                gaussian(sigma, mean),
                f"a_{{{key}}}^{{{_SYMBOLS[stem]}}}",
                f"factor of Re {key[0]} {key[1]}* in {stem}",
                "arXiv:1908.09398",
            )
            for stem, terms in TERMS.items()
            for key, (mean, sigma) in terms.items()
        ),
        ModelParameter("f_Bc", gaussian(0.015, 0.434), "f_{B_c}", "Bc decay constant", "arXiv:1503.05762"),
        ModelParameter("tau_Bc", gaussian(0.009, 0.510), r"\tau_{B_c}", "Bc lifetime in ps", "flavio 2.7"),
    )
    _light = {
        r"CVL_bc(e|mu)nu\w+": 0.005,
        "CVR_bc(enue|munumu)": 0.005,
        r"C(VR|SL|SR|T)_bc(e|mu)nu\w+": 0.025,
    }
    observables = {
        "RD(B->Dlnu)": PlainObservable(_ratio_D, "R_D", POSITIVE, neglects=_light),
        "RD*(B->D*lnu)": PlainObservable(_ratio_D_star, "R_{D^*}", POSITIVE, neglects=_light),
        "FL(B0->D*taunu)": PlainObservable(_polarisation, range=FRACTION),
        "BR(Bc->taunu)": PlainObservable(partial(_leptonic, "c")),
        "BR(B+->taunu)": PlainObservable(partial(_leptonic, "u")),
    }


MODEL = ChargedCurrents
