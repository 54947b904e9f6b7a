"""The decays as the thesis of 2012 has them, with soft form factors.

C7 stands for C7eff ± C7′.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bfit.arrays import Number
from bfit.physics.decays import photon, pseudoscalar, vector
from bfit.physics.decays.decay import TransitionKind, conformal
from bfit.physics.decays.exclusive import TOLERANCE, low_recoil_loops, sectors
from bfit.physics.decays.family import FRACTION, LIGHT_PAIRS, Family, Formula, KernelCall, LoopGrid, Loops
from bfit.physics.decays.spectra import Dilepton
from bfit.physics.engine.nodes import Nodes
from bfit.physics.engine.tape import call
from bfit.physics.engine.terms import Term
from bfit.physics.loops import functions
from bfit.physics.loops.large_recoil import LargeRecoil
from bfit.physics.loops.qcd import Wilson, alpha_s
from bfit.physics.theory import Inputs, Variant


def kstar_shapes(q2: Number, inputs: Inputs) -> dict[str, Number]:
    """Return V, A0, A1 and A2 of B → K* at `q2`: Ball, Zwicky, hep-ph/0412079, eqs. 59-61."""

    def pole(residue: str, mass2: str, power: int = 1) -> Number:
        return inputs[residue] / (1 - q2 / inputs[mass2]) ** power

    return {
        "V": pole("V_r1", "V_mR2") + pole("V_r2", "V_mfit2"),
        "A0": pole("A0_r1", "A0_mR2") + pole("A0_r2", "A0_mfit2"),
        "A1": pole("A1_r2", "A1_mfit2"),
        "A2": pole("A2_r1", "A2_mfit2") + pole("A2_r2", "A2_mfit2", 2),
    }


def kaon_shapes(q2: Number, inputs: Inputs) -> dict[str, Number]:
    """Return f0 and the parts of f+ = f+(0) (1 + b1 Z) pole at `q2`: Khodjamirian et al., 1006.4945, eq. 8.8."""
    t_plus, t_minus = ((inputs["z_M_B"] + sign * inputs["z_M_K"]) ** 2 for sign in (1, -1))
    z, origin = (conformal(s, t_plus, t_plus - (t_plus * (t_plus - t_minus)) ** 0.5) for s in (q2, 0))
    Z = z - origin + (z**2 - origin**2) / 2
    return {
        "Z": Z,
        "pole": 1 / (1 - q2 / inputs["f_plus_pole"] ** 2),
        "f0": inputs["f_zero_0"] * (1 + inputs["b1_zero"] * Z),
    }


class SoftLargeRecoil(LargeRecoil):
    """Adds the factorisable terms that soft form factors need, and the errors of the 2012 program."""

    @property
    def variant(self) -> Variant:
        """Return the theory's switches for those errors."""
        return self.theory.variant

    def _A_photon(self) -> Number:
        return super()._A_photon() + (self.variant.photon_up_loop_constant - 1) * functions.A_photon(0.0)

    def _I1(self, s_u: Number, q2: Number, mass: Number) -> Number:
        value = super()._I1(s_u, q2, mass)
        if not (self.variant.i1_imaginary_part_2012 and np.any(mass)):
            return value
        return value.real + 1j * (s_u > 4 * mass**2) * 2 * np.pi * mass**2 / (s_u - q2) * np.log(
            mass**2 / s_u
        )

    def _t_perp(self) -> list[Number]:
        charm, bottom, light = super()._t_perp()
        factor = self.variant.photon_quark_loop_factor if self.photon else 1.0
        return [factor * charm, factor * bottom, light]

    def _coefficient(self, C7: Number, lambda_u: Number, L_factor: float, Y_factor: Number) -> Number:
        """BFS01 eqs. 12-14, 37 and 38."""
        s = self.q2 / self.m_b**2
        L = 1.0 if self.photon else -(1 - s) / s * np.log1p(-s)
        delta_M = 3 * self.ell - 4 * (1 - self.inputs["mu_PS_large_recoil"] / self.m_b)
        value = C7 * (1 + self.a_mu * (self.ell + L_factor * L + delta_M)) + self.C7_loops(lambda_u)
        return value if self.photon else value + Y_factor * self.C9_loops(lambda_u)

    def C_perp(self, C7: Number, lambda_u: Number) -> Number:
        """Return the coefficient of ξ_⊥ in 𝒯_⊥, for these `C7` and `lambda_u`."""
        return self._coefficient(C7, lambda_u, -1, self.q2 / (2 * self.m_b * self.M))

    def C_par(self, C7: Number, lambda_u: Number) -> Number:
        """Return the coefficient of ξ_∥ in 𝒯_∥, for these `C7` and `lambda_u`."""
        return -self._coefficient(C7, lambda_u, 2, self.M / (2 * self.m_b))

    def whole_S_perp(self, C7: Number, lambda_u: Number) -> Number:
        """Return `S_perp` with the factorisable term of BFS01 eq. 20, which holds `C7`."""
        factorisable = self.variant.t_perp_factorisable_factor * 2 * self.M * C7 / self.E
        moment = self.phi_perp.inverse_moment / self.inputs["lambda_B_plus"]
        return self.S_perp(lambda_u) + self.a_h * factorisable * moment

    def whole_S_par(self, C7: Number, lambda_u: Number) -> Number:
        """Return `S_par` with the factorisable term of BFS04 eq. 49, which holds `C7`."""
        M, E = self.M, self.E
        if self.variant.t_par_factorisable_2001:
            factorisable = (C7 + self.q2 * self.Y[0] / (2 * self.m_b * M)) * 2 * M**2 / E**2
        else:
            factorisable = 4 * M * C7 / E
        moment = self.phi_par.inverse_moment / self.inputs["lambda_B_plus"]
        return self.S_par(lambda_u) + self.a_h * factorisable * moment

    def T_perp(self, xi: Number, C7: Number, lambda_u: Number) -> Number:
        """Return 𝒯_⊥ for the soft form factor `xi`: BFS01 eq. 15."""
        spectator = self.spectator_factor("perp") * self.whole_S_perp(C7, lambda_u)
        return xi * self.C_perp(C7, lambda_u) + spectator + self.delta_T_perp(lambda_u)

    def T_par(self, xi: Number, C7: Number, lambda_u: Number) -> Number:
        """Return 𝒯_∥ for the soft form factor `xi`: BFS01 eq. 15."""
        spectator = self.spectator_factor("par") * self.m / self.E * self.whole_S_par(C7, lambda_u)
        return xi * self.C_par(C7, lambda_u) + spectator

    def T_P(self, f_plus: Number, C7: Number, lambda_u: Number) -> Number:
        """Return 𝒯_P of B → K for the form factor `f_plus`: Bobeth, Hiller, Piranishvili, 0709.4174."""
        ratio = self.m / self.E if self.variant.kaon_spectator_mass_ratio else 1.0
        spectator = self.spectator_factor("par") * ratio * self.whole_S_par(C7, lambda_u)
        return -(f_plus * self.C_par(C7, lambda_u) + spectator)


SOURCES = ("hep-ph/0106067", "hep-ph/0412400")


def _tabulated(name: str, T: Callable[[Number, Number, Number], Number]) -> dict[str, tuple[Number, float]]:
    """The fields of the struct Invariant: 𝒯(ξ, C7, λ̂_u) is linear in each argument."""
    xi, C7, lambda_u = np.indices((2, 2, 2))[..., None, None, None]
    spectator, total = T(xi, C7, lambda_u)
    rows = {}
    for (factor, rest), ((plain, with_up), (with_C7, _)) in {
        ("a", "b"): total - spectator,
        ("c", "d"): spectator,
    }.items():
        rows[f"{name}.{factor}"] = (with_C7 - plain).real, TOLERANCE
        rows |= sectors(f"{name}.{rest}", plain, with_up)
    return rows


def _loops(grid: LoopGrid) -> Loops:
    if grid.low_recoil:
        return low_recoil_loops(grid)
    terms = SoftLargeRecoil(grid.theory, grid.transition, grid.q2, grid.m_b, grid.m_c, grid.wilson)
    if not grid.transition.kind.polarised:
        return _tabulated("P", terms.T_P)
    if not terms.photon:
        return _tabulated("perp", terms.T_perp) | _tabulated("par", terms.T_par)
    leak = grid.theory.variant.photon_right_power_correction
    right = sectors("right", leak * terms.delta_T_perp(0), leak * terms.delta_T_perp(1))
    return _tabulated("perp", terms.T_perp) | right


def _sectors(at: Nodes, name: str) -> dict[str, Term]:
    return {"top": at.loop(name), "up": at.loop(f"{name}_up")}


def _invariant(at: Nodes, name: str) -> dict[str, Any]:
    return {key: at.loop(f"{name}.{key}") for key in "ac"} | {
        key: _sectors(at, f"{name}.{key}") for key in "bd"
    }


def _common(at: Nodes) -> dict[str, Any]:
    names = ("C7", "C7p") if at.photon else ("C7", "C7p", "C9", "C10", "C9p", "C10p")
    couplings: dict[str, Any] = dict.fromkeys(("C9", "C10", "C9p", "C10p"), 0)
    couplings |= {name: at.coefficient(name) for name in names} | {"lambda_u": at.p.lambda_u}
    couplings["C7"] += Wilson.of(at.theory).C7eff_minus_C7
    if at.low_recoil:
        loops = {name: at.loop(name) for name in ("C7", "C9", "C9_up")}
        return {"couplings": couplings, "loops": loops | {"kappa": at.p.masses["kappa"]}}
    return {
        "couplings": couplings,
        "m_b": at.p.masses["m_b_photon_rate" if at.photon else "m_b_large_recoil"],
    }


def _subleading(at: Nodes, name: str) -> Term:
    factor = alpha_s(at.inputs["mu"], at.inputs) / 2 if at.low_recoil else 1
    return factor / at.k.M * call("cartesian", r=at.p[f"r_{name}"], phase=at.p[f"phase_{name}"])["z"]


def _factors(at: Nodes, amplitude: str) -> dict[str, Term]:
    return {side: at.p[f"zeta_{amplitude}_{side}"] for side in "LR"}


def _kstar(at: Nodes) -> KernelCall:
    shapes, p, (M, m) = kstar_shapes(at.q2, at.inputs), at.p, (at.k.M, at.k.m)
    V, A1, A2 = (p[f"zeta_{name}"] * shapes[name] for name in ("V", "A1", "A2"))
    fields = _common(at) | {"A0": shapes["A0"]}
    if at.low_recoil:
        fields |= {"V": V, "A1": A1, "A2": A2}
        for name, sign in (("perp", 1), ("par", -1), ("0", -1)):
            fields[f"mass_{name}"] = p["m_b"] + sign * (at.inputs["m_s"] + p[f"r_{name}"])
            fields[f"sub_{name}"] = _subleading(at, name)
    else:
        # Thesis eq. A.4.
        fields |= {"xi_perp": M / (M + m) * V, "xi_par": (M + m) / (2 * at.k.E) * A1 - (M - m) / M * A2}
        fields |= {name: _invariant(at, name) for name in ("perp", "par")}
        fields |= {f"zeta_{name}": _factors(at, name) for name in ("perp", "par", "0")}
    kernel = "kstar_low_recoil" if at.low_recoil else "kstar_large_recoil"
    return KernelCall(kernel, fields, vector.normalisation(at), p.ckm["lambda_t2"])


def _kaon(at: Nodes) -> KernelCall:
    shapes, p = kaon_shapes(at.q2, at.inputs), at.p
    f_plus = p["f_plus_0"] * (shapes["pole"] * (1 + p["b1_plus"] * shapes["Z"]))
    fields = _common(at) | {"f_plus": f_plus, "f0": shapes["f0"]}
    if at.low_recoil:
        fields |= {"mass": p["m_b"] + p["r_K"], "sub": _subleading(at, "K")}
    else:
        fields |= {"P": _invariant(at, "P"), "sub": _subleading(at, "K_low")}
    kernel = "kaon_low_recoil" if at.low_recoil else "kaon_large_recoil"
    return KernelCall(kernel, fields, pseudoscalar.normalisation(at), p.ckm["lambda_t2"])


def _photon(at: Nodes) -> KernelCall:
    fields = _common(at) | {
        "xi_perp": at.inputs["xi_perp_gamma"] * at.p["zeta_V"],  # thesis section A.1.2
        "perp": _invariant(at, "perp"),
        "right": _sectors(at, "right"),
        "zeta_perp": _factors(at, "perp"),
        "mixing": at.p.ckm["mixing"],
    }
    return KernelCall("soft_photon", fields, photon.normalisation(at), at.p.ckm["lambda_t2"])


def _without_scalars(formulas: dict[str, Formula], *names: str) -> dict[str, Formula]:
    """These vanish here, so that they have no sign to flip."""
    return formulas | {name: replace(formulas[name], flips=False) for name in names}


_PERP = ("zeta_perp", "V", "mass_perp", "sub_perp")
_ZERO = ("zeta_0", "xi_par", "par", "A2", "mass_0", "sub_0")
_KEYS = ("parent", "daughter", "spectator")
VECTOR = Family(
    TransitionKind("soft_vector", _KEYS, polarised=True),
    LIGHT_PAIRS,
    _without_scalars(vector.FORMULAS, "J6c", "S6c", "A6c")
    | {
        # This form differs from today's by the lepton mass, which matters below 1 GeV².
        "FL": Formula(lambda j: (3 * j.J1c - j.J2c) / (4 * j.rate), FRACTION),
        "S3": replace(vector.FORMULAS["S3"], value=lambda j: j.variant.s3_factor * j.J3 / j.rate),
    },
    Dilepton(),
    _kstar,
    (*SOURCES, "arXiv:0805.2525", "arXiv:1006.5013", "hep-ph/0412079"),
    _loops,
    unread=vector.unread(_PERP, ("zeta_par",), _ZERO, ()) | {"J5": ("zeta_par",), "J7": _PERP},
    sums=vector.SUMS,
    suppressed=("J6c",),
    photon_pole=vector.PHOTON_POLE,
)
PSEUDOSCALAR = Family(
    TransitionKind("soft_pseudoscalar", _KEYS),
    LIGHT_PAIRS,
    _without_scalars(pseudoscalar.FORMULAS, "AFB"),
    Dilepton(),
    _kaon,
    (*SOURCES, "arXiv:0709.4174", "arXiv:1111.2558", "arXiv:1006.4945"),
    _loops,
)
PHOTON = replace(photon.PHOTON, kind=VECTOR.kind, call=_photon, sources=SOURCES, loops=_loops, local=None)
