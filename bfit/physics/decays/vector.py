"""The families B → Vℓℓ, tagged by the final state as for the K*, or untagged and mixing as for the φ."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from numpy import pi, sqrt

from bfit.arrays import Array, Number
from bfit.physics.decays import exclusive
from bfit.physics.decays.decay import Kinematics, TransitionKind
from bfit.physics.decays.family import (
    ACP,
    ASYMMETRY,
    BR,
    FRACTION,
    LEPTON_PAIRS,
    LEPTON_RATIO,
    POSITIVE,
    Family,
    Formula,
    Integrals,
    KernelCall,
    Local,
)
from bfit.physics.decays.spectra import Dilepton
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.terms import Term, rephased

ANGULAR = ("1s", "1c", "2s", "2c", "3", "4", "5", "6s", "6c", "7", "8", "9")
CP_ODD_WHEN_UNTAGGED = ("5", "6s", "6c", "8", "9")
_RANGES = {"1s": (0, 3 / 4), "1c": (0, 4 / 3), "2s": (0, 1 / 4), "2c": (-1, 0), "3": (-1 / 2, 1 / 2)}
_HALF = (-1 / 2, 1 / 2)


def _per_angular_coefficient(i: str) -> dict[str, Formula]:
    J, flips = f"J{i}", i in ("4", "6s", "6c", "7", "9")
    return {
        J: Formula(lambda j: getattr(j, J), flips=flips, extensive=True),
        f"S{i}": Formula(lambda j: getattr(j, J) / j.rate, _RANGES.get(i, ASYMMETRY), flips=flips),
        f"A{i}": Formula(lambda j, odd: getattr(odd, J) / j.rate, partner="cp_odd", flips=flips),
    }


def _P_prime(J: str, limit: float, flips: bool = False) -> Formula:
    return Formula(lambda j: getattr(j, J) / (2 * sqrt(-j.J2s * j.J2c)), (-limit, limit), flips=flips)


def _AT5(j: Integrals) -> Array:
    # The radicand is never negative but for rounding.
    return sqrt(np.maximum(16 * j.J2s**2 - j.J6s**2 - 4 * (j.J3**2 + j.J9**2), 0)) / (8 * j.J2s)


def _forward(j: Integrals) -> Array:
    return 3 / 4 * j.J6s + 3 / 8 * j.J6c


# Thesis eqs. 6.15-6.28.
FORMULAS = {
    "BR": BR,
    "AFB": Formula(lambda j: _forward(j) / j.rate, flips=True),
    "FL": Formula(lambda j: -j.J2c / j.rate, FRACTION),
    "ACP": ACP,
    "AFBCP": Formula(lambda j, odd: _forward(odd) / j.rate, partner="cp_odd", flips=True),
    "AT2": Formula(lambda j: j.J3 / (2 * j.J2s)),
    "AT3": Formula(lambda j: sqrt((4 * j.J4**2 + j.J7**2) / (-2 * j.J2c * (2 * j.J2s + j.J3))), POSITIVE),
    "AT4": Formula(lambda j: sqrt((j.J5**2 + 4 * j.J8**2) / (4 * j.J4**2 + j.J7**2)), POSITIVE),
    "AT5": Formula(_AT5, (0, 1 / 2)),
    "ATre": Formula(lambda j: j.J6s / (4 * j.J2s), flips=True),
    "ATim": Formula(lambda j: j.J9 / (2 * j.J2s), flips=True),
    "ATimCP": Formula(lambda j, odd: odd.J9 / (2 * j.J2s), partner="cp_odd", flips=True),
    "HT1": Formula(lambda j: sqrt(2) * j.J4 / sqrt(-j.J2c * (2 * j.J2s - j.J3)), flips=True),
    "HT2": Formula(lambda j: j.J5 / sqrt(-2 * j.J2c * (2 * j.J2s + j.J3))),
    "HT3": Formula(lambda j: j.J6s / (2 * sqrt(4 * j.J2s**2 - j.J3**2)), flips=True),
    "P1": Formula(lambda j: j.J3 / (2 * j.J2s)),
    "P2": Formula(lambda j: j.J6s / (8 * j.J2s), _HALF, flips=True),
    "P3": Formula(lambda j: -j.J9 / (4 * j.J2s), _HALF, flips=True),
    "P4p": _P_prime("J4", 2**-0.5, flips=True),
    "P5p": _P_prime("J5", 2**0.5),
    "P6p": _P_prime("J7", 2**0.5, flips=True),
    "P8p": _P_prime("J8", 2**-0.5),
    **{name: formula for i in ANGULAR for name, formula in _per_angular_coefficient(i).items()},
    "R": LEPTON_RATIO,
}

# Without a tag, the same angular coefficients measure a CP average for some i and a CP asymmetry for the others.
UNTAGGED_FORMULAS = {
    **{name: FORMULAS[name] for name in ("BR", "FL", "AT2", "P1", "P4p", "P6p", "R")},
    **{k + i: FORMULAS[k + i] for i in ANGULAR if i not in CP_ODD_WHEN_UNTAGGED for k in "JS"},
    **{f"A{i}": FORMULAS[f"S{i}"] for i in CP_ODD_WHEN_UNTAGGED},
    "AFBCP": FORMULAS["AFB"],
    "ATimCP": FORMULAS["ATim"],
}


def unread(
    perp: tuple[str, ...], par: tuple[str, ...], zero: tuple[str, ...], t: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    """Return the fields that each J_i does not read, given those that enter one amplitude alone. `t` includes A_S."""
    return {
        **dict.fromkeys(("J1s", "J2s", "J3", "J6s", "J9"), zero + t),
        **dict.fromkeys(("J1c", "J6c"), perp + par),
        "J2c": perp + par + t,
        "J4": perp + t,
        "J8": par + t,
    }


def local(k: Kinematics, f: Mapping[str, Number], m_b: Number) -> dict[str, Local]:
    """Return v and t of the three amplitudes, from the kinematics `k`, the form factors `f` and `m_b`."""
    return {
        "perp": Local(k.sqrt_lambda / (k.M + k.m) * f["V"], 2 * k.sqrt_lambda / k.q2 * f["T1"] * m_b, +1),
        "par": Local((k.M + k.m) * f["A1"], 2 * k.Delta / k.q2 * f["T2"] * m_b, -1),
        "zero": Local(f["A12"], f["T23"] / (k.M + k.m) * m_b, -1),
    }


def _spectator(at: Nodes, loop: Callable[[str], Term]) -> dict[str, Term]:
    """The terms of Bobeth, Hiller, Piranishvili, 0805.2525, with 𝒯_⊥ and 𝒯_∥."""
    k, M, m, q2 = at.k, at.k.M, at.k.m, at.q2
    perp, par = (at.p.masses["m_b_large_recoil"] * loop(name) for name in ("perp", "par"))
    zero = 2 * k.E / M * (M**2 + 3 * m**2 - q2) * perp - k.sqrt_lambda**2 / k.Delta * (perp + par)
    return {
        "perp": 2 * k.sqrt_lambda / q2 * perp,
        "par": 2 * k.Delta * (1 - q2 / M**2) / q2 * perp,
        "zero": zero / (8 * M * m**2),
    }


def normalisation(at: Nodes) -> Number:
    """Return N² of 0805.2525 at the nodes `at`, without |λ_t|²."""
    unit = at.rate_unit * at.inputs["alpha_e"] ** 2
    return unit * at.q2 * at.k.sqrt_lambda * at.beta / (3 * 2**10 * pi**5 * at.k.M**3)


def _call(kernel: str, at: Nodes) -> KernelCall:
    fields = exclusive.amplitude_fields(at, partial(_spectator, at))
    scalars = exclusive.scalar_fields(at)
    if kernel == "vector" and (scalars["CS"] or scalars["CSp"]):
        kernel = "vector_with_S"
    fields |= {"scalars": scalars, "A0": at.form_factors["A0"]}
    if at.transition.mixing:
        fields |= rephased({key: fields[key] for key in ("couplings", "scalars")}, at.mixing_phase)
        fields |= {X: fields[X] | {"y": at.mixing_phase * fields[X]["y"]} for X in at.local}
    return KernelCall(kernel, fields, normalisation(at), at.p.ckm["lambda_t2"])


SUMS = {"rate": {"J1s": 3 / 2, "J1c": 3 / 4, "J2s": -1 / 2, "J2c": -1 / 4}}
_TIMELIKE = ("A0", "scalars")
PHOTON_POLE = {0.1: 2.8, 1.0: 1.4}
"""Bordone, Isidori and Pattori, 1605.07633, give 0.028 from 0.045 GeV², 0.014 from 0.1 GeV² and 0.01 from 1.1 GeV²."""
KIND = TransitionKind(
    "vector", exclusive.MESON_KEYS, ("V", "A0", "A1", "A12", "T1", "T2", "T23"), polarised=True
)
VECTOR = Family(
    KIND,
    LEPTON_PAIRS,
    FORMULAS,
    Dilepton(),
    partial(_call, "vector"),
    ("arXiv:0811.1214", "hep-ph/0106067", "hep-ph/0412400", "hep-ph/0404250"),
    partial(exclusive.loops, spectator=("perp", "par")),
    local,
    unread(("perp",), ("par",), ("zero",), _TIMELIKE),
    SUMS,
    ("J6c",),
    labels={"AFBCP": r"A_\mathrm{FB}^\mathrm{CP}", "ATimCP": r"A_T^\mathrm{(im,CP)}"},
    photon_pole=PHOTON_POLE,
)
UNTAGGED = replace(
    VECTOR,
    formulas=UNTAGGED_FORMULAS,
    call=partial(_call, "untagged"),
    sources=(*VECTOR.sources, "arXiv:1502.05509"),
    untagged=True,
)
