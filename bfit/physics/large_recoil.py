"""QCD factorisation at large recoil: BFS01 (hep-ph/0106067) and BFS04 (hep-ph/0412400).

In this file m_b is the potential-subtracted mass and m_c the pole mass. Both may be arrays.
C7 stands for C7eff ± C7′, and lambda_u for V_ub V_us*/(V_tb V_ts*).
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy import pi
from scipy.special import expi

from bfit.arrays import Number
from bfit.physics import light_cone, two_loop
from bfit.physics.decays import Decay, recoil_energy
from bfit.physics.light_cone import Gegenbauer, QuarkLoop
from bfit.physics.one_loop import h
from bfit.physics.qcd import alpha_s
from bfit.physics.theory import C_F, E_DOWN, E_UP, Theory, Wilson

Loops = tuple[QuarkLoop, QuarkLoop, QuarkLoop]


class LargeRecoil:
    """The terms of 𝒯 = ξ C + (prefactor) S + Δ𝒯, for one decay at one q²."""

    def __init__(self, theory: Theory, decay: Decay, q2: float, m_b: Number, m_c: Number) -> None:
        self.theory, self.inputs, self.variant = theory, theory.inputs, theory.variant
        self.decay, self.q2, self.m_b, self.m_c = decay, q2, m_b, m_c
        self.wilson = Wilson.of(self.inputs)
        self.M, self.m = decay.masses(self.inputs)
        self.E = recoil_energy(self.M, self.m, q2)
        self.sigma = q2 / self.M**2
        self.mu = self.inputs["mu"]
        self.ell = np.log(m_b**2 / self.mu**2)
        self.a_mu = alpha_s(self.mu, self.inputs) * C_F / (4 * pi)
        self.a_h = alpha_s(np.sqrt(self.mu * self.inputs["Lambda_h"]), self.inputs) * C_F / (4 * pi)
        self.phi_perp = self._moments("K*_perp")
        self.phi_par = self._moments("K*_par" if decay.meson == "K*" else "K")

    def _moments(self, meson: str) -> Gegenbauer:
        return Gegenbauer(self.inputs[f"a1_{meson}"], self.inputs[f"a2_{meson}"])

    # Coefficients of the form factors

    @cached_property
    def Y(self) -> tuple[Number, Number]:
        """The top and up sectors: BFS01 eq. 10, BFS04 eq. 43."""
        w = self.wilson
        charm, bottom, light = (h(self.q2, mass, self.mu) for mass in (self.m_c, self.m_b, 0))
        top = (
            charm * (4 * w.C1 / 3 + w.C2 + 6 * w.C3 + 60 * w.C5)
            - bottom / 2 * w.bottom_loop
            - light / 2 * (w.C3 + 4 * w.C4 / 3 + 16 * w.C5 + 64 * w.C6 / 3)
            + w.no_loop
        )
        return top, (4 * w.C1 / 3 + w.C2) * (charm - light)

    @cached_property
    def D7(self) -> tuple[Number, Number]:
        """The two-loop terms beside C7, top and up sectors."""
        s, C2_bar = self.q2 / self.m_b**2, self.wilson.barred[0]
        F27 = two_loop.F27_charm(s, self.m_c / self.m_b, self.ell, self.theory.two_loop_charm)
        if self.q2 > 0:
            A, F87 = two_loop.A(s, self.ell), two_loop.F87(s, self.ell)
        else:
            A = two_loop.A_photon(self.ell, self.variant.photon_up_loop_constant)
            F87 = two_loop.F87_photon(self.ell)
        return C2_bar * F27 + self.wilson.C8eff * F87, C2_bar * (F27 - 6 * A)

    @cached_property
    def D9(self) -> tuple[Number, Number]:
        """The two-loop terms beside Y, top and up sectors."""
        w, s = self.wilson, self.q2 / self.m_b**2
        arguments = s, self.m_c / self.m_b, self.ell, self.theory.two_loop_charm
        charm = w.C1 * two_loop.F19_charm(*arguments) + w.C2 * two_loop.F29_charm(*arguments)
        B, C = two_loop.B(s, self.ell), two_loop.C(s, self.ell)
        up = w.C1 * (-B - 4 * C) + w.C2 * (6 * B - 3 * C)
        return charm + w.C8eff * two_loop.F89(s, self.ell), charm - up

    def C7_loops(self, lambda_u: Number) -> Number:
        """𝒞7 − C7eff."""
        return -self.a_mu / C_F * _sum(self.D7, lambda_u)

    def C9_loops(self, lambda_u: Number) -> Number:
        """𝒞9 − C9."""
        return _sum(self.Y, lambda_u) - self.a_mu / C_F * _sum(self.D9, lambda_u)

    def _coefficient(self, C7: Number, lambda_u: Number, L_factor: float, Y_factor: Number) -> Number:
        """BFS01 eqs. 12-14, 37 and 38."""
        s = self.q2 / self.m_b**2
        L = -(1 - s) / s * np.log1p(-s) if self.q2 > 0 else 1.0
        delta_M = 3 * self.ell - 4 * (1 - self.inputs["mu_PS_large_recoil"] / self.m_b)
        value = C7 * (1 + self.a_mu * (self.ell + L_factor * L + delta_M)) + self.C7_loops(lambda_u)
        return value + Y_factor * self.C9_loops(lambda_u) if self.q2 > 0 else value

    def C_perp(self, C7: Number, lambda_u: Number) -> Number:
        return self._coefficient(C7, lambda_u, -1, self.q2 / (2 * self.m_b * self.M))

    def C_par(self, C7: Number, lambda_u: Number) -> Number:
        return -self._coefficient(C7, lambda_u, 2, self.M / (2 * self.m_b))

    # Spectator scattering

    def _loops(self, moments: Gegenbauer) -> Loops:
        def loop(mass: Number) -> QuarkLoop:
            return light_cone.quark_loop(
                self.q2, self.M, mass, moments, self.mu, self.variant.i1_imaginary_part_2012
            )

        return loop(self.m_c), loop(self.m_b), loop(0)

    @cached_property
    def perp_loops(self) -> Loops:
        """Charm, bottom and massless."""
        return self._loops(self.phi_perp)

    @cached_property
    def par_loops(self) -> Loops:
        return self._loops(self.phi_par)

    def _F_V(
        self, loops: Loops, average: Callable[[QuarkLoop], Number], one: float, lambda_u: Number
    ) -> Number:
        """An average of F_V(s_u) (BFS01 eq. 26), from the same averages of h and of 1."""
        C2, C3, C4, C5, C6 = self.wilson.barred
        charm, bottom, light = (average(loop) for loop in loops)
        return 0.75 * (
            charm * (C2 + C4 + C6)
            + bottom * (C3 + C4 + C6)
            + light * (C3 + 3 * C4 + 3 * C6)
            - one * 8 / 27 * (C3 - C5 - 15 * C6)
            + lambda_u * C2 * (charm - light)
        )

    def _annihilation(self, lambda_u: Number) -> Number:
        _, C3, C4, _, _ = self.wilson.barred
        return C3 + 3 * C4 - 3 * (self.decay.spectator_charge == E_UP) * lambda_u * self.wilson.C2

    def _quark_loops(self, charm: Number, bottom: Number, light: Number, lambda_u: Number) -> Number:
        """The sum over t(u, m_q) that BFS01 eqs. 23 and 25 share."""
        C2, C3, C4, _, C6 = self.wilson.barred
        return (
            E_UP * charm * (C2 + C4 - C6)
            + E_DOWN * bottom * (C3 + C4 - C6)
            + E_DOWN * light * C3
            + lambda_u * E_UP * C2 * (charm - light)
        )

    def S_perp(self, C7: Number, lambda_u: Number) -> Number:
        """BFS01 eqs. 20 and 23."""
        M, E, m_b, w = self.M, self.E, self.m_b, self.wilson
        charm, bottom, light = (
            2 * M / E * loop.I1_over_ubar + self.q2 / E**2 * loop.delta_B0_over_ubar2
            for loop in self.perp_loops
        )
        if self.q2 == 0:
            charm, bottom = (self.variant.photon_quark_loop_factor * t for t in (charm, bottom))
        factorisable = self.variant.t_perp_factorisable_factor * 2 * M * C7 / E * self.phi_perp.inverse_moment
        gluon = -4 * E_DOWN * w.C8eff * light_cone.inverse_xbar(self.sigma, self.phi_perp)
        loops = (
            self._quark_loops(charm, bottom, light, lambda_u) - E_DOWN * bottom * 4 * m_b * w.barred[3] / M
        )
        return self.a_h * (factorisable + gluon + M / (2 * m_b) * loops) / self.inputs["lambda_B_plus"]

    def S_par(self, C7: Number, lambda_u: Number) -> Number:
        """BFS01 eqs. 18, 25, 26 and 54; BFS04 eq. 49."""
        M, E, m_b, e_q = self.M, self.E, self.m_b, self.decay.spectator_charge
        omega_0 = self.inputs["lambda_B_plus"]
        charm, bottom, light = (
            2 * M / E * loop.I1_over_ubar + M**2 / E**2 * loop.x_delta_B0_over_ubar2
            for loop in self.par_loops
        )
        if self.variant.t_par_factorisable_2001:
            factorisable = (C7 + self.q2 * self.Y[0] / (2 * m_b * M)) * 2 * M**2 / E**2
        else:
            factorisable = 4 * M * C7 / E
        plus = factorisable * self.phi_par.inverse_moment
        plus = plus + M / m_b * self._quark_loops(charm, bottom, light, lambda_u)

        gluon = self.wilson.C8eff * light_cone.inverse_x(self.sigma, self.phi_par)
        F_V = self._F_V(self.par_loops, lambda loop: loop.h, 1.0, lambda_u)
        minus = -4 * e_q * M / m_b * self._annihilation(lambda_u) + self.a_h * 8 * e_q * (
            gluon + M / m_b * F_V
        )
        y = self.q2 / (M * omega_0)
        return (self.a_h * plus + minus * np.exp(-y) * (1j * pi - expi(y))) / omega_0

    def delta_T_perp(self, lambda_u: Number) -> Number:
        """Weak annihilation and hard scattering at order 1/m_b: BFS04 eqs. 51-53."""
        M, m_b, inputs, f_perp = self.M, self.m_b, self.inputs, self.inputs["f_K*_perp"]
        _, _, _, C5, C6 = self.wilson.barred
        k = self.m * inputs["f_K*_par"] / ((1 - self.sigma) * inputs["lambda_B_plus"])
        inverse_x = light_cone.inverse_x(self.sigma, self.phi_perp)
        X_perp = (
            inverse_x + light_cone.inverse_x(self.sigma, self.phi_perp, 2, 1 - inputs["Lambda_h"] / M)
        ) / 3
        annihilation = -4 * f_perp * (C5 + 3 * C6) * inverse_x + 2 * k * self._annihilation(lambda_u)
        scattering = (
            12 * self.wilson.C8eff * m_b / M * f_perp * X_perp
            + 8 * f_perp * self._F_V(self.perp_loops, lambda loop: loop.h_over_x, inverse_x, lambda_u)
            - 4 * k * self._F_V(self.par_loops, lambda loop: loop.omega_h, 1.0, lambda_u)
        )
        prefactor = self.decay.spectator_charge * pi**2 * inputs["f_B"] / (3 * m_b * M)
        return prefactor * (annihilation + self.a_h * scattering)

    # Invariant amplitudes: BFS01 eq. 15

    def _spectator_factor(self, decay_constant: str) -> float:
        return pi**2 / 3 * self.inputs["f_B"] * self.inputs[decay_constant] / self.M

    def T_perp(self, xi: Number, C7: Number, lambda_u: Number) -> Number:
        spectator = self._spectator_factor("f_K*_perp") * self.S_perp(C7, lambda_u)
        return xi * self.C_perp(C7, lambda_u) + spectator + self.delta_T_perp(lambda_u)

    def T_par(self, xi: Number, C7: Number, lambda_u: Number) -> Number:
        spectator = self._spectator_factor("f_K*_par") * self.m / self.E * self.S_par(C7, lambda_u)
        return xi * self.C_par(C7, lambda_u) + spectator

    def T_P(self, f_plus: Number, C7: Number, lambda_u: Number) -> Number:
        """B → K: Bobeth, Hiller, Piranishvili, 0709.4174."""
        ratio = self.m / self.E if self.variant.kaon_spectator_mass_ratio else 1.0
        spectator = self._spectator_factor("f_K") * ratio * self.S_par(C7, lambda_u)
        return -(f_plus * self.C_par(C7, lambda_u) + spectator)


def _sum(sectors: tuple[Number, Number], lambda_u: Number) -> Number:
    top, up = sectors
    return top + lambda_u * up
