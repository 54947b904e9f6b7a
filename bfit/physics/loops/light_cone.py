"""Integrals over the light meson's distribution amplitude (BFS01, eqs. 17-28 and 48)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from bfit.arrays import Array, Number
from bfit.physics.loops import one_loop


@dataclass(frozen=True)
class Gegenbauer:
    a1: float
    a2: float

    def phi(self, u: Array) -> Array:
        xi = 2 * u - 1
        return 6 * u * (1 - u) * (1 + 3 * self.a1 * xi + 1.5 * self.a2 * (5 * xi**2 - 1))

    def omega(self, u: Array) -> Array:
        """∫ Φ(v)/(1 − v) dv from 0 to u."""
        return u**2 * (3 + self.a1 * (12 * u - 9) + self.a2 * (18 - 60 * u + 45 * u**2))

    @property
    def inverse_moment(self) -> float:
        """⟨1/ū⟩."""
        return 3 * (1 + self.a1 + self.a2)


@cache
def _unit_rule(nodes: int) -> tuple[Array, Array]:
    """Gauss-Legendre on [0, 1] in x, with u = x²(3 − 2x), which smooths a cusp at either end."""
    x, weights = np.polynomial.legendre.leggauss(nodes)
    x = (x + 1) / 2
    return x**2 * (3 - 2 * x), 3 * weights * x * (1 - x)


def rule(start: Number, stop: Number, nodes: int = 32) -> tuple[Array, Array]:
    """Nodes and weights in u, along the last axis."""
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
    I1_function: Callable[[Number, Number, Number], Number] = one_loop.I1,
) -> list[QuarkLoop]:
    """For each distribution amplitude."""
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
    h = one_loop.h(s_u, mass, mu)
    I1 = I1_function(s_u, q2, mass)
    # The photon needs ΔB0 only in a product with q².
    delta_B0 = one_loop.B0(s_u, mass) - one_loop.B0(q2, mass) if q2.any() else 0.0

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
    """∫ Φ/(ū + uσ)^power du from 0 to the cut."""
    u, weights = rule(0.0, cut, 64)
    return (weights * moments.phi(u) / (1 - u + np.multiply.outer(sigma, u)) ** power).sum(axis=-1)


def inverse_xbar(sigma: Number, moments: Gegenbauer) -> Number:
    """⟨1/(u + ūσ)⟩. Exchanging u and ū reverses the odd moment."""
    return inverse_x(sigma, Gegenbauer(-moments.a1, moments.a2))
