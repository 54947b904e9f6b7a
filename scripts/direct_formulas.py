"""The formulas that thesis_reference.py and dispersive_reference.py share, evaluated by direct quadrature.

They use none of bfit's kernels, tables, amplitudes or integration rules. They do take its inputs, its α_s and quark
masses (loops.qcd) and its loop functions (loops.functions), which tests/validation/test_physics_steps.py checks.

A quantity that depends on weak phases is an array of two: the decay of the b quark, then its CP conjugate.
BFS01 and BFS04 are Beneke, Feldmann, Seidel, hep-ph/0106067 and hep-ph/0412400.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy import log, pi, sqrt
from scipy.special import expi, roots_legendre

from bfit.physics.loops import functions, qcd

Values = Mapping[str, float]
"""All parameters and inputs of a theory, by name."""
Terms = dict[str, np.ndarray]

OBSERVABLE = re.compile(r"(\w+)\((.+)\)(?:\[(.+),(.+)\])?")
C_F, E_U, E_D = 4 / 3, 2 / 3, -1 / 3
CHIRALITY = np.array([[-1], [1]])
"""The sign of C10 in the amplitudes L and R, which run along the first axis."""
Q2_RULE, U_RULE = roots_legendre(24), roots_legendre(96)


def gauss(low: float, high: float, rule: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Return nodes and weights, crowded at both ends so that a square root there does no harm."""
    angle = pi * (rule[0] + 1) / 2
    return (high - low) * np.array([(1 - np.cos(angle)) / 2, pi / 4 * rule[1] * np.sin(angle)]) + [[low], [0]]


def integrate(spectrum: Callable[[float], Terms], low: float, high: float) -> Terms:
    nodes, weights = gauss(low, high, Q2_RULE)
    values = [spectrum(q2) for q2 in nodes]
    return {key: weights @ [value[key] for value in values] for key in values[0]}


def with_conjugate(value: complex) -> np.ndarray:
    return np.array([value, np.conj(value)])


class Couplings:
    """The CKM factors, Wilson coefficients and quark masses at one point."""

    def __init__(self, p: Values, two_loop_charm: Mapping[str, np.ndarray]) -> None:
        self.p, self.two_loop_charm = p, two_loop_charm
        # Charles et al., hep-ph/0406184.
        A, lam, apex = p["ckm_A"], p["ckm_lambda"], complex(p["ckm_rhobar"], p["ckm_etabar"])
        w = apex * sqrt((1 - A**2 * lam**4) / (1 - lam**2)) / (1 - A**2 * lam**4 * apex)
        V_us, V_ub = lam * (1 - A**2 * lam**6 * abs(w) ** 2 / 2), A * lam**3 * np.conj(w)
        V_td = A * lam**3 * (1 - w + lam**2 * w / 2 + lam**4 * (1 + 4 * A**2) * w / 8)
        V_ts = -A * lam**2 * (1 - lam**2 * (1 - 2 * w) / 2 - lam**4 / 8 - lam**6 * (1 + 8 * A**2 * w) / 16)
        V_tb = 1 - A**2 * lam**4 / 2 - A**2 * lam**6 * abs(w) ** 2 / 2 - A**4 * lam**8 / 8
        self.lambda_t, self.phi_d = abs(V_tb * V_ts), -2 * np.angle(V_td)
        self.lambda_u = with_conjugate(V_ub * V_us / (V_tb * np.conj(V_ts)))

        C7, self.C9, self.C10, self.C7p, self.C9p, self.C10p = (
            with_conjugate(complex(p[name], p[f"{name}_im"]))
            for name in ("C7", "C9", "C10", "C7p", "C9p", "C10p")
        )
        self.four_quark = C1, C2, C3, C4, C5, C6 = [p[f"C{i}"] for i in range(1, 7)]
        self.C7eff = C7 - C3 / 3 - 4 * C4 / 9 - 20 * C5 / 3 - 80 * C6 / 9
        self.C8eff = p["C8"] + C3 - C4 / 6 + 20 * C5 - 10 * C6 / 3
        # C̄2 to C̄6 of BFS01.
        self.barred = (
            C2 - C1 / 6,
            C3 - C4 / 6 + 16 * C5 - 8 * C6 / 3,
            C4 / 2 + 8 * C6,
            C3 - C4 / 6 + 4 * C5 - 2 * C6 / 3,
            C4 / 2 + 2 * C6,
        )
        self.alpha_s = qcd.alpha_s(p["mu"], p)
        self.a_h = qcd.alpha_s(sqrt(p["mu"] * p["Lambda_h"]), p) * C_F / (4 * pi)
        self.m_ps, self.m_c_pole = qcd.m_b_ps(p["m_b"], p["mu_PS_large_recoil"], p), qcd.m_c_pole(p["m_c"], p)

    def Y_without_charm(self, q2: float, m_b: float) -> complex:
        """BFS01 eq. 10, but for its term with h(q², m_c)."""
        _, _, C3, C4, C5, C6 = self.four_quark
        return (
            -functions.h(q2, m_b, self.p["mu"]) / 2 * (7 * C3 + 4 * C4 / 3 + 76 * C5 + 64 * C6 / 3)
            - functions.h(q2, 0, self.p["mu"]) / 2 * (C3 + 4 * C4 / 3 + 16 * C5 + 64 * C6 / 3)
            + (4 * C3 / 3 + 64 * C5 / 9 + 64 * C6 / 27)
        )

    def C7_loops(self, q2: float, F27: complex) -> np.ndarray:
        """𝒞7 − C7eff at large recoil, given the charm function: BFS01 eq. 37, BFS04 eq. 44."""
        s, ell = q2 / self.m_ps**2, 2 * log(self.m_ps / self.p["mu"])
        A = functions.A(s, ell) if q2 else functions.A_photon(ell)
        F87 = functions.F87(s, ell) if q2 else functions.F87_photon(ell)
        return (
            -self.alpha_s
            / (4 * pi)
            * (self.barred[0] * (F27 + self.lambda_u * (F27 - 6 * A)) + self.C8eff * F87)
        )

    def C9_loops(self, q2: float, h_c: complex, F19: complex, F29: complex) -> np.ndarray:
        """𝒞9 − C9 at large recoil, given the charm functions: BFS01 eqs. 10 and 37, BFS04 eqs. 43-45."""
        C1, C2, C3, _, C5, _ = self.four_quark
        s, ell = q2 / self.m_ps**2, 2 * log(self.m_ps / self.p["mu"])
        Y = self.Y_without_charm(q2, self.m_ps) + h_c * (4 * C1 / 3 + C2 + 6 * C3 + 60 * C5)
        Y_up = (4 * C1 / 3 + C2) * (h_c - functions.h(q2, 0, self.p["mu"]))
        B, C = functions.B(s, ell), functions.C(s, ell)
        D = C1 * F19 + C2 * F29 + self.C8eff * functions.F89(s, ell)
        D_up = C1 * (F19 + B + 4 * C) + C2 * (F29 - 6 * B + 3 * C)
        return Y + self.lambda_u * Y_up - self.alpha_s / (4 * pi) * (D + self.lambda_u * D_up)


class Decay:
    """B⁰ → K* or B⁺ → K at one q², with muons or, at q² = 0, a photon."""

    def __init__(self, c: Couplings, meson: str, q2: float) -> None:
        self.c, self.p, self.meson, self.q2 = c, c.p, meson, q2
        parent, self.e_q = {"K*": ("B0", E_D), "K": ("B+", E_U)}[meson]
        self.M, self.m = M, m = c.p[f"M_{parent}"], c.p[f"M_{meson}"]
        self.E, self.lam = (M**2 + m**2 - q2) / (2 * M), ((M + m) ** 2 - q2) * ((M - m) ** 2 - q2)
        self.unit = c.p[f"tau_{parent}"] / c.p["hbar"] * (c.p["G_F"] * c.lambda_t) ** 2

    # Spectator scattering. Each integral over the momentum fraction u is a sum over the nodes of _rule.

    @cached_property
    def _rule(self) -> np.ndarray:
        """The charm loop has a cusp where ūM² + u q² = 4 m_c²."""
        cusp = (self.M**2 - 4 * self.c.m_c_pole**2) / (self.M**2 - self.q2)
        return np.hstack([gauss(0, cusp, U_RULE), gauss(cusp, 1, U_RULE)])

    def _input(self, name: str, polarisation: str) -> float:
        return self.p[f"{name}_K" if self.meson == "K" else f"{name}_K*_{polarisation}"]

    def _phi(self, u: np.ndarray, polarisation: str) -> np.ndarray:
        a1, a2, xi = self._input("a1", polarisation), self._input("a2", polarisation), 2 * u - 1
        return 6 * u * (1 - u) * (1 + 3 * a1 * xi + 1.5 * a2 * (5 * xi**2 - 1))

    def _mean(self, f: np.ndarray, polarisation: str) -> np.ndarray:
        u, weights = self._rule
        return f @ (weights * self._phi(u, polarisation))

    @cached_property
    def _x(self) -> np.ndarray:
        return 1 - self._rule[0] * (1 - self.q2 / self.M**2)

    def _t(self, mass: float, factor: float | np.ndarray) -> np.ndarray:
        """BFS01 eqs. 27 and 28. The factor is q² for t_⊥, and ūM² + u q² for t_∥."""
        s_u, energy = self.M**2 * self._x, (1 - self._rule[0]) * self.E
        delta_B0 = functions.B0(s_u, mass) - functions.B0(self.q2, mass) if self.q2 else 0
        return 2 * self.M / energy * functions.I1(s_u, self.q2, mass) + factor * delta_B0 / energy**2

    def _quark_loops(self, factor: float | np.ndarray) -> np.ndarray:
        """The sum over quarks that BFS01 eqs. 23 and 25 share, with the up sector of BFS04."""
        c, (C2, C3, C4, _, C6) = self.c, self.c.barred
        charm, bottom, light = (self._t(mass, factor) for mass in (c.m_c_pole, c.m_ps, 0))
        top = E_U * charm * (C2 + C4 - C6) + E_D * bottom * (C3 + C4 - C6) + E_D * light * C3
        return top + np.outer(c.lambda_u, E_U * C2 * (charm - light))

    @cached_property
    def _F_V(self) -> np.ndarray:
        """The quark loops of BFS01 eq. 26."""
        c, (C2, C3, C4, C5, C6) = self.c, self.c.barred
        charm, bottom, light = (
            functions.h(self.M**2 * self._x, mass, self.p["mu"]) for mass in (c.m_c_pole, c.m_ps, 0)
        )
        top = charm * (C2 + C4 + C6) + bottom * (C3 + C4 + C6) + light * (C3 + 3 * C4 + 3 * C6)
        return 0.75 * (top - 8 / 27 * (C3 - C5 - 15 * C6) + np.outer(c.lambda_u, C2 * (charm - light)))

    @cached_property
    def _annihilation(self) -> np.ndarray:
        c = self.c
        return c.barred[1] + 3 * c.barred[2] - 3 * (self.e_q == E_U) * c.lambda_u * self.p["C2"]

    def spectator_perp(self, C7: np.ndarray | float = 0) -> np.ndarray:
        """The part of 𝒯_⊥ without ξ_⊥: BFS01 eqs. 15, 20 and 23. C7 multiplies the factorisable term."""
        c, p, M, m_b, u = self.c, self.p, self.M, self.c.m_ps, self._rule[0]
        loops = self._quark_loops(self.q2) - 4 * E_D * m_b / M * c.barred[3] * self._t(m_b, self.q2)
        T = np.outer(C7, 2 * M / ((1 - u) * self.E)) + M / (2 * m_b) * loops
        T -= 4 * E_D * c.C8eff / (u + (1 - u) * self.q2 / M**2)
        S = c.a_h * self._mean(T, "perp") / p["lambda_B_plus"]
        return pi**2 / 3 * p["f_B"] * p["f_K*_perp"] / M * S + self._power_corrections

    @cached_property
    def _power_corrections(self) -> np.ndarray:
        """BFS04 eqs. 51-53."""
        c, p, M, m_b, (u, weights) = self.c, self.p, self.M, self.c.m_ps, self._rule
        sigma, f_perp, moment = self.q2 / M**2, p["f_K*_perp"], self._mean(1 / self._x, "perp")
        k = self.m * p["f_K*_par"] / ((1 - sigma) * p["lambda_B_plus"])
        v, cut_weights = gauss(0, 1 - p["Lambda_h"] / M, U_RULE)
        X = (moment + cut_weights @ (self._phi(v, "perp") / (1 - v + v * sigma) ** 2)) / 3
        # ∫ Φ_∥(v)/(1 − v) dv from 0 to u.
        omega = u**2 * (3 + p["a1_K*_par"] * (12 * u - 9) + p["a2_K*_par"] * (18 - 60 * u + 45 * u**2))
        annihilation = -4 * f_perp * (c.barred[3] + 3 * c.barred[4]) * moment + 2 * k * self._annihilation
        scattering = f_perp * (12 * c.C8eff * m_b / M * X + 8 * self._mean(self._F_V / self._x, "perp"))
        scattering -= 4 * k * self._F_V @ (weights * omega)
        return self.e_q * pi**2 * p["f_B"] / (3 * m_b * M) * (annihilation + c.a_h * scattering)

    def spectator_par(self, C7: np.ndarray | float = 0) -> np.ndarray:
        """The part of 𝒯_∥ or −𝒯_P without a form factor: BFS01 eqs. 15, 18, 25, 26 and 54; BFS04 eq. 49."""
        c, p, M, m_b, u = self.c, self.p, self.M, self.c.m_ps, self._rule[0]
        plus = np.outer(C7, 4 * M / ((1 - u) * self.E)) + M / m_b * self._quark_loops(M**2 * self._x)
        minus = 8 * c.a_h * self._mean(c.C8eff / self._x + M / m_b * self._F_V, "par")
        minus -= 4 * M / m_b * self._annihilation
        y = self.q2 / (M * p["lambda_B_plus"])
        S = c.a_h * self._mean(plus, "par") + self.e_q * minus * np.exp(-y) * (1j * pi - expi(y))
        factor = self._input("f", "par") * (1 if self.meson == "K" else self.m / self.E)
        return pi**2 / 3 * p["f_B"] * factor / M * S / p["lambda_B_plus"]

    # From amplitudes to branching ratios.

    def longitudinal(self, T_perp: np.ndarray, T_par: np.ndarray) -> np.ndarray:
        """What 𝒯_⊥ and 𝒯_∥ add to A_0/N: Bobeth, Hiller, Piranishvili, 0805.2525."""
        M, m, q2 = self.M, self.m, self.q2
        bracket = 2 * self.E / M * (M**2 + 3 * m**2 - q2) * T_perp - self.lam / (M**2 - m**2) * (
            T_perp + T_par
        )
        return -self.c.m_ps / (m * sqrt(q2)) * bracket

    def angular(self, perp: np.ndarray, par: np.ndarray, zero: np.ndarray, A0: float) -> Terms:
        """The J_i and dBR/dq², from the amplitudes over N: Altmannshofer et al., 0811.1214."""
        mass_term = 4 * self.p["m_mu"] ** 2 / self.q2
        beta, timelike = sqrt(1 - mass_term), 2 * sqrt(self.lam / self.q2) * (self.c.C10 - self.c.C10p) * A0

        def product(a: np.ndarray, b: np.ndarray, sign: int = 1) -> np.ndarray:
            return a[0] * b[0].conj() + sign * a[1] * b[1].conj()

        n_perp, n_par, n_0 = (product(a, a).real for a in (perp, par, zero))
        p_perp, p_par, p_0 = ((a[0] * a[1].conj()).real for a in (perp, par, zero))
        J = {
            "1s": (2 + beta**2) / 4 * (n_perp + n_par) + mass_term * (p_perp + p_par),
            "1c": n_0 + mass_term * (abs(timelike) ** 2 + 2 * p_0),
            "2s": beta**2 / 4 * (n_perp + n_par),
            "2c": -(beta**2) * n_0,
            "3": beta**2 / 2 * (n_perp - n_par),
            "4": beta**2 / sqrt(2) * product(zero, par).real,
            "5": sqrt(2) * beta * product(zero, perp, -1).real,
            "6s": 2 * beta * product(par, perp, -1).real,
            "7": sqrt(2) * beta * product(zero, par, -1).imag,
            "8": beta**2 / sqrt(2) * product(zero, perp).imag,
            "9": beta**2 * product(perp, par).imag,
        }
        J["rate"] = 3 / 4 * (2 * J["1s"] + J["1c"]) - (2 * J["2s"] + J["2c"]) / 4
        N2 = self.unit * self.p["alpha_e"] ** 2 * self.q2 * sqrt(self.lam) * beta / (3072 * pi**5 * self.M**3)
        return {key: N2 * value for key, value in J.items()}

    def kaon_rate(self, vector: np.ndarray, f_plus: float, f_zero: float) -> Terms:
        """dBR/dq², where `vector` is f+ F_V: Bobeth, Hiller, Piranishvili, 0709.4174, eqs. 4.1-4.5."""
        ratio, axial = self.p["m_mu"] ** 2 / self.q2, abs(self.c.C10 + self.c.C10p) ** 2
        massless = self.lam / 4 * (abs(vector) ** 2 + f_plus**2 * axial)
        a = massless + ratio * axial * ((self.M**2 - self.m**2) ** 2 * f_zero**2 - self.lam * f_plus**2)
        G = self.unit * self.p["alpha_e"] ** 2 * sqrt((1 - 4 * ratio) * self.lam) / (512 * pi**5 * self.M**3)
        return {"rate": 2 * G * (a - (1 - 4 * ratio) * massless / 3)}

    def photon_rate(self, left: np.ndarray, right: np.ndarray, m_b: float) -> Terms:
        phase_space = (self.M - self.m**2 / self.M) ** 3 / (32 * pi**4)
        return {
            "rate": self.unit * self.p["alpha_e"] * m_b**2 * phase_space * (abs(left) ** 2 + abs(right) ** 2)
        }


def z(q2: float | np.ndarray, cut: float, zero: float) -> float | np.ndarray:
    """The conformal variable that vanishes at q² = `zero`."""
    return (sqrt(cut - q2) - sqrt(cut - zero)) / (sqrt(cut - q2) + sqrt(cut - zero))


def form_factor_z(q2: float, M: float, m: float) -> float:
    return z(q2, (M + m) ** 2, (M + m) * (sqrt(M) - sqrt(m)) ** 2)


def observables(terms: Terms) -> dict[str, float]:
    """The quantities of one bin, with the theory's signs. Each theory adds its own F_L."""
    J = {key: value.mean() for key, value in terms.items()}
    rate = J.pop("rate")
    odd = {key: (value[0] - value[1]) / (2 * rate) for key, value in terms.items()}
    result = {"BR": rate, "ACP": odd["rate"]}
    if not J:
        return result
    for i, value in J.items():
        result |= {f"J{i}": value, f"S{i}": value / rate, f"A{i}": odd[i]}
    J2s, J2c, J3, J4, J5, J6s, J7, J8, J9 = (J[i] for i in ("2s", "2c", "3", "4", "5", "6s", "7", "8", "9"))
    return result | {
        "AFB": 3 / 4 * J6s / rate,
        "P5p": J5 / (2 * sqrt(-J2s * J2c)),
        "AT2": J3 / (2 * J2s),
        "AT3": sqrt((4 * J4**2 + J7**2) / (-2 * J2c * (2 * J2s + J3))),
        "AT4": sqrt((J5**2 + 4 * J8**2) / (4 * J4**2 + J7**2)),
        "AT5": sqrt(16 * J2s**2 - J6s**2 - 4 * (J3**2 + J9**2)) / (8 * J2s),
        "ATre": J6s / (4 * J2s),
        "HT1": sqrt(2) * J4 / sqrt(-J2c * (2 * J2s - J3)),
        "HT2": J5 / sqrt(-2 * J2c * (2 * J2s + J3)),
        "HT3": J6s / (2 * sqrt(4 * J2s**2 - J3**2)),
    }
