"""The loop terms at large recoil are integrals over the meson's distribution amplitude (BFS01, eqs. 17-28 and 48).

In this file m_b is the potential-subtracted mass and m_c the pole mass. They and q² may be arrays.
lambda_u stands for V_ub V_us*/(V_tb V_ts*).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy import pi
from scipy.special import expi

from bfit.arrays import Array, Number
from bfit.physics.decays.decay import Kinematics, Transition
from bfit.physics.loops import functions
from bfit.physics.loops.functions import h
from bfit.physics.loops.qcd import Wilson, alpha_s
from bfit.physics.theory import Theory


@dataclass(frozen=True)
class Gegenbauer:
    """A light-cone distribution amplitude Φ with two Gegenbauer moments."""

    a1: float
    a2: float

    def phi(self, u: Array) -> Array:
        """Return Φ at the momentum fractions `u`."""
        xi = 2 * u - 1
        return 6 * u * (1 - u) * (1 + 3 * self.a1 * xi + 1.5 * self.a2 * (5 * xi**2 - 1))

    def omega(self, u: Array) -> Array:
        """Return ∫ Φ(v)/(1 − v) dv from 0 to `u`."""
        return u**2 * (3 + self.a1 * (12 * u - 9) + self.a2 * (18 - 60 * u + 45 * u**2))

    @property
    def inverse_moment(self) -> float:
        """Return ⟨1/ū⟩."""
        return 3 * (1 + self.a1 + self.a2)


@cache
def _unit_rule(nodes: int) -> tuple[Array, Array]:
    """Gauss-Legendre on [0, 1] in x, with u = x²(3 − 2x), which smooths a cusp at either end."""
    x, weights = np.polynomial.legendre.leggauss(nodes)
    x = (x + 1) / 2
    return x**2 * (3 - 2 * x), 3 * weights * x * (1 - x)


def rule(start: Number, stop: Number, nodes: int = 32) -> tuple[Array, Array]:
    """Return nodes and weights in u from `start` to `stop`, along the last axis."""
    u, weights = _unit_rule(nodes)
    return start + (stop - start) * u, (stop - start) * weights


@dataclass(frozen=True)
class QuarkLoop:
    """The averages of one quark's loop functions, with ΔB0 = B0(s_u) − B0(q²) and h = h(s_u)."""

    I1_over_ubar: Number
    delta_B0_over_ubar2: Number
    x_delta_B0_over_ubar2: Number
    h: Number
    h_over_x: Number
    omega_h: Number


def quark_loops(
    q2: Number,
    M: float,
    mass: Number,
    moments: Sequence[Gegenbauer],
    mu: float,
    I1_function: Callable[[Number, Number, Number], Number] = functions.I1,
) -> list[QuarkLoop]:
    """Return the averages for a quark of this `mass` at `q2`, for each distribution amplitude of `moments`."""
    q2 = np.asarray(q2)[..., None]
    if np.ndim(mass) == 0 and mass == 0:
        # At q² = 0 the massless h is logarithmic at u = 1, which takes many nodes.
        u, weights = rule(0.0, 1.0, 192)
    else:
        mass = np.asarray(mass)[..., None]
        threshold = (M**2 - 4 * mass**2) / (M**2 - q2)
        cusp = np.where(threshold > 0, threshold, 0.5)
        u, weights = np.concatenate([rule(0.0, cusp), rule(cusp, 1.0)], axis=-1)
    ubar = 1 - u
    x = ubar + u * q2 / M**2
    s_u = M**2 * x
    h = functions.h(s_u, mass, mu)
    I1 = I1_function(s_u, q2, mass)
    # The photon needs ΔB0 only in a product with q².
    delta_B0 = functions.B0(s_u, mass) - functions.B0(q2, mass) if q2.any() else 0.0

    def averages(shape: Gegenbauer) -> QuarkLoop:
        phi = weights * shape.phi(u)
        return QuarkLoop(
            I1_over_ubar=(phi / ubar * I1).sum(axis=-1),
            delta_B0_over_ubar2=(phi / ubar**2 * delta_B0).sum(axis=-1),
            x_delta_B0_over_ubar2=(phi * x / ubar**2 * delta_B0).sum(axis=-1),
            h=(phi * h).sum(axis=-1),
            h_over_x=(phi / x * h).sum(axis=-1),
            omega_h=(weights * shape.omega(u) * h).sum(axis=-1),
        )

    by_shape = {shape: averages(shape) for shape in set(moments)}
    return [by_shape[shape] for shape in moments]


def inverse_x(sigma: Number, moments: Gegenbauer, power: int = 1, cut: float = 1.0) -> Number:
    """Return ∫ Φ/(ū + uσ)^`power` du from 0 to `cut`, for `sigma` = q²/M²."""
    u, weights = rule(0.0, cut, 64)
    return (weights * moments.phi(u) / (1 - u + np.multiply.outer(sigma, u)) ** power).sum(axis=-1)


def inverse_xbar(sigma: Number, moments: Gegenbauer) -> Number:
    """Return ⟨1/(u + ūσ)⟩ for `sigma` = q²/M². Exchanging u and ū reverses the odd moment."""
    return inverse_x(sigma, Gegenbauer(-moments.a1, moments.a2))


C_F = 4 / 3
E_UP = 2 / 3
E_DOWN = -1 / 3

QuarkLoops = tuple[QuarkLoop, ...]


class LargeRecoil:
    """Computes the loop terms of one transition, at some q² > 0 or for the photon.

    `replaced` may hold other values for the charm functions h, F27, F19 and F29 in Y, D7 and D9.
    """

    def __init__(
        self,
        theory: Theory,
        transition: Transition,
        q2: Number,
        m_b: Number,
        m_c: Number,
        wilson: Wilson,
        replaced: Mapping[str, Number] = {},
    ) -> None:
        self.theory, self.inputs, self.transition = theory, theory.inputs, transition
        self.q2, self.m_b, self.m_c, self.wilson, self.replaced = q2, m_b, m_c, wilson, replaced
        self.photon = not np.any(q2)
        self.M, self.m = transition.masses(self.inputs)
        self.E = Kinematics(q2, self.M, self.m).E
        self.sigma = q2 / self.M**2
        self.mu = self.inputs["mu"]
        self.ell = np.log(m_b**2 / self.mu**2)
        self.a_mu = alpha_s(self.mu, self.inputs) * C_F / (4 * pi)
        self.a_h = alpha_s(np.sqrt(self.mu * self.inputs["Lambda_h"]), self.inputs) * C_F / (4 * pi)
        self.e_q = E_UP if transition.spectator == "u" else E_DOWN

    def _meson(self, quantity: str, polarisation: str) -> float:
        """Such as f_K*_perp, or f_K for a meson that has no polarisation."""
        return self.inputs[self.transition.light_cone_input(quantity, polarisation)]

    @cached_property
    def phi_perp(self) -> Gegenbauer:
        """Return the distribution amplitude of the transversely polarised meson."""
        return Gegenbauer(self._meson("a1", "perp"), self._meson("a2", "perp"))

    @cached_property
    def phi_par(self) -> Gegenbauer:
        """Return the distribution amplitude of the longitudinally polarised meson."""
        return Gegenbauer(self._meson("a1", "par"), self._meson("a2", "par"))

    def _charm(self, name: str, function: Callable[..., Number]) -> Number:
        if name in self.replaced:
            return self.replaced[name]
        return function(self.q2 / self.m_b**2, self.m_c / self.m_b, self.ell, self.theory.two_loop_charm)

    def _A_photon(self) -> Number:
        return functions.A_photon(self.ell)

    def _I1(self, s_u: Number, q2: Number, mass: Number) -> Number:
        return functions.I1(s_u, q2, mass)

    # Coefficients of the form factors

    @cached_property
    def Y(self) -> tuple[Number, Number]:
        """Return the top and up sectors of Y: BFS01 eq. 10, BFS04 eq. 43."""
        w = self.wilson
        charm, bottom, light = (h(self.q2, mass, self.mu) for mass in (self.m_c, self.m_b, 0))
        charm = self.replaced.get("h", charm)
        top = (
            charm * (4 * w.C1 / 3 + w.C2 + 6 * w.C3 + 60 * w.C5)
            - bottom / 2 * w.bottom_loop
            - light / 2 * (w.C3 + 4 * w.C4 / 3 + 16 * w.C5 + 64 * w.C6 / 3)
            + w.no_loop
        )
        return top, (4 * w.C1 / 3 + w.C2) * (charm - light)

    @cached_property
    def D7(self) -> tuple[Number, Number]:
        """Return the top and up sectors of the two-loop terms beside C7."""
        s, C2_bar = self.q2 / self.m_b**2, self.wilson.barred[0]
        F27 = self._charm("F27", functions.F27_charm)
        if self.photon:
            A, F87 = self._A_photon(), functions.F87_photon(self.ell)
        else:
            A, F87 = functions.A(s, self.ell), functions.F87(s, self.ell)
        return C2_bar * F27 + self.wilson.C8eff * F87, C2_bar * (F27 - 6 * A)

    @cached_property
    def D9(self) -> tuple[Number, Number]:
        """Return the top and up sectors of the two-loop terms beside Y."""
        w, s = self.wilson, self.q2 / self.m_b**2
        charm = w.C1 * self._charm("F19", functions.F19_charm) + w.C2 * self._charm(
            "F29", functions.F29_charm
        )
        B, C = functions.B(s, self.ell), functions.C(s, self.ell)
        up = w.C1 * (-B - 4 * C) + w.C2 * (6 * B - 3 * C)
        return charm + w.C8eff * functions.F89(s, self.ell), charm - up

    def C7_loops(self, lambda_u: Number) -> Number:
        """Return 𝒞7 − C7eff for this `lambda_u`."""
        return -self.a_mu / C_F * _sum(self.D7, lambda_u)

    def C9_loops(self, lambda_u: Number) -> Number:
        """Return 𝒞9 − C9 for this `lambda_u`."""
        return _sum(self.Y, lambda_u) - self.a_mu / C_F * _sum(self.D9, lambda_u)

    # Spectator scattering

    @cached_property
    def _loops(self) -> list[QuarkLoops]:
        """For ⊥ and for ∥: charm, bottom and massless."""
        shapes = self.phi_perp, self.phi_par
        masses = self.m_c, self.m_b, 0
        loops = [quark_loops(self.q2, self.M, mass, shapes, self.mu, self._I1) for mass in masses]
        return list(zip(*loops, strict=True))

    def _F_V(
        self, loops: QuarkLoops, average: Callable[[QuarkLoop], Number], one: float, lambda_u: Number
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
        """With a strange spectator, either s quark can end in the meson: BFS04 eqs. 47 and 48."""
        w, (_, C3, C4, _, _) = self.wilson, self.wilson.barred
        own = {"u": -3 * lambda_u * w.C2, "d": 0, "s": 6 * (w.C3 + 10 * w.C5)}
        return C3 + 3 * C4 + own[str(self.transition.spectator)]

    def _quark_loops(self, charm: Number, bottom: Number, light: Number, lambda_u: Number) -> Number:
        """The sum over t(u, m_q) that BFS01 eqs. 23 and 25 share."""
        C2, C3, C4, _, C6 = self.wilson.barred
        return (
            E_UP * charm * (C2 + C4 - C6)
            + E_DOWN * bottom * (C3 + C4 - C6)
            + E_DOWN * light * C3
            + lambda_u * E_UP * C2 * (charm - light)
        )

    def _t_perp(self) -> list[Number]:
        return [
            2 * self.M / self.E * loop.I1_over_ubar + self.q2 / self.E**2 * loop.delta_B0_over_ubar2
            for loop in self._loops[0]
        ]

    def S_perp(self, lambda_u: Number) -> Number:
        """Return the hard spectator scattering in 𝒯_⊥ for this `lambda_u`: BFS01 eq. 23."""
        M, m_b, w = self.M, self.m_b, self.wilson
        charm, bottom, light = self._t_perp()
        gluon = -4 * E_DOWN * w.C8eff * inverse_xbar(self.sigma, self.phi_perp)
        loops = (
            self._quark_loops(charm, bottom, light, lambda_u) - E_DOWN * bottom * 4 * m_b * w.barred[3] / M
        )
        return self.a_h * (gluon + M / (2 * m_b) * loops) / self.inputs["lambda_B_plus"]

    def S_par(self, lambda_u: Number) -> Number:
        """Return the same in 𝒯_∥, with weak annihilation: BFS01 eqs. 18, 25, 26 and 54; BFS04 eq. 49."""
        M, E, m_b, e_q = self.M, self.E, self.m_b, self.e_q
        omega_0 = self.inputs["lambda_B_plus"]
        charm, bottom, light = (
            2 * M / E * loop.I1_over_ubar + M**2 / E**2 * loop.x_delta_B0_over_ubar2
            for loop in self._loops[1]
        )
        plus = M / m_b * self._quark_loops(charm, bottom, light, lambda_u)

        gluon = self.wilson.C8eff * inverse_x(self.sigma, self.phi_par)
        F_V = self._F_V(self._loops[1], lambda loop: loop.h, 1.0, lambda_u)
        minus = -4 * e_q * M / m_b * self._annihilation(lambda_u) + self.a_h * 8 * e_q * (
            gluon + M / m_b * F_V
        )
        y = self.q2 / (M * omega_0)
        return (self.a_h * plus + minus * np.exp(-y) * (1j * pi - expi(y))) / omega_0

    def delta_T_perp(self, lambda_u: Number) -> Number:
        """Return weak annihilation and hard scattering in 𝒯_⊥ at order 1/m_b: BFS04 eqs. 51-53."""
        M, m_b, inputs, f_perp = self.M, self.m_b, self.inputs, self._meson("f", "perp")
        _, _, _, C5, C6 = self.wilson.barred
        k = self.m * self._meson("f", "par") / ((1 - self.sigma) * inputs["lambda_B_plus"])
        moment = inverse_x(self.sigma, self.phi_perp)
        X_perp = (moment + inverse_x(self.sigma, self.phi_perp, 2, 1 - inputs["Lambda_h"] / M)) / 3
        annihilation = -4 * f_perp * (C5 + 3 * C6) * moment + 2 * k * self._annihilation(lambda_u)
        scattering = (
            12 * self.wilson.C8eff * m_b / M * f_perp * X_perp
            + 8 * f_perp * self._F_V(self._loops[0], lambda loop: loop.h_over_x, moment, lambda_u)
            - 4 * k * self._F_V(self._loops[1], lambda loop: loop.omega_h, 1.0, lambda_u)
        )
        prefactor = self.e_q * pi**2 * inputs[self.transition.decay_constant] / (3 * m_b * M)
        return prefactor * (annihilation + self.a_h * scattering)

    # The spectator terms of the invariant amplitudes 𝒯: BFS01 eq. 15

    def spectator_factor(self, polarisation: str) -> float:
        """Return π² f_B f/(3M), with the meson's decay constant f for this `polarisation`."""
        return (
            pi**2 / 3 * self.inputs[self.transition.decay_constant] * self._meson("f", polarisation) / self.M
        )

    def spectator_perp(self, lambda_u: Number) -> Number:
        """Return the spectator terms of 𝒯_⊥ for this `lambda_u`."""
        return self.spectator_factor("perp") * self.S_perp(lambda_u) + self.delta_T_perp(lambda_u)

    def spectator_par(self, lambda_u: Number) -> Number:
        """Return the spectator terms of 𝒯_∥ for this `lambda_u`."""
        return self.spectator_factor("par") * self.m / self.E * self.S_par(lambda_u)

    def spectator_P(self, lambda_u: Number) -> Number:
        """Return the spectator terms of 𝒯_P for this `lambda_u`: Bobeth, Hiller, Piranishvili, 0709.4174."""
        return -self.spectator_factor("par") * self.S_par(lambda_u)


def _sum(sectors: tuple[Number, Number], lambda_u: Number) -> Number:
    top, up = sectors
    return top + lambda_u * up
