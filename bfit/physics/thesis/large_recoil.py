"""The invariant amplitudes 𝒯 with soft form factors, which need the factorisable terms of BFS01 too.

C7 stands for C7eff ± C7′.
"""

import numpy as np

from bfit.arrays import Number
from bfit.physics.loops import two_loop
from bfit.physics.loops.large_recoil import LargeRecoil
from bfit.physics.thesis.variant import Variant


class SoftLargeRecoil(LargeRecoil):
    @property
    def variant(self) -> Variant:
        return self.theory.variant

    def _A_photon(self) -> Number:
        return super()._A_photon() + (self.variant.photon_up_loop_constant - 1) * two_loop.A_photon(0.0)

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
        return self._coefficient(C7, lambda_u, -1, self.q2 / (2 * self.m_b * self.M))

    def C_par(self, C7: Number, lambda_u: Number) -> Number:
        return -self._coefficient(C7, lambda_u, 2, self.M / (2 * self.m_b))

    def whole_S_perp(self, C7: Number, lambda_u: Number) -> Number:
        """With BFS01 eq. 20."""
        factorisable = self.variant.t_perp_factorisable_factor * 2 * self.M * C7 / self.E
        moment = self.phi_perp.inverse_moment / self.inputs["lambda_B_plus"]
        return self.S_perp(lambda_u) + self.a_h * factorisable * moment

    def whole_S_par(self, C7: Number, lambda_u: Number) -> Number:
        """With BFS04 eq. 49."""
        M, E = self.M, self.E
        if self.variant.t_par_factorisable_2001:
            factorisable = (C7 + self.q2 * self.Y[0] / (2 * self.m_b * M)) * 2 * M**2 / E**2
        else:
            factorisable = 4 * M * C7 / E
        moment = self.phi_par.inverse_moment / self.inputs["lambda_B_plus"]
        return self.S_par(lambda_u) + self.a_h * factorisable * moment

    def T_perp(self, xi: Number, C7: Number, lambda_u: Number) -> Number:
        """BFS01 eq. 15."""
        spectator = self.spectator_factor("perp") * self.whole_S_perp(C7, lambda_u)
        return xi * self.C_perp(C7, lambda_u) + spectator + self.delta_T_perp(lambda_u)

    def T_par(self, xi: Number, C7: Number, lambda_u: Number) -> Number:
        spectator = self.spectator_factor("par") * self.m / self.E * self.whole_S_par(C7, lambda_u)
        return xi * self.C_par(C7, lambda_u) + spectator

    def T_P(self, f_plus: Number, C7: Number, lambda_u: Number) -> Number:
        """B → K: Bobeth, Hiller, Piranishvili, 0709.4174."""
        ratio = self.m / self.E if self.variant.kaon_spectator_mass_ratio else 1.0
        spectator = self.spectator_factor("par") * ratio * self.whole_S_par(C7, lambda_u)
        return -(f_plus * self.C_par(C7, lambda_u) + spectator)
