"""The effective coefficients at low recoil: Grinstein, Pirjol, hep-ph/0404250, eqs. 55 and 56.

In this file m_b is the potential-subtracted mass and m_c is m̄_c(μ). They and q² may be arrays.
"""

import numpy as np

from bfit.arrays import Number
from bfit.physics.loops import functions
from bfit.physics.loops.functions import h
from bfit.physics.loops.qcd import Wilson, alpha_s
from bfit.physics.theory import Inputs


def C7_loops(q2: Number, m_b: Number, w: Wilson, inputs: Inputs) -> Number:
    """Return 𝒞7 − C7eff at `q2`, for the Wilson coefficients `w`."""
    mu = inputs["mu"]
    s, ell = q2 / m_b**2, np.log(m_b**2 / mu**2)
    two_loops = (w.C1 - 6 * w.C2) * functions.A(s, ell) - w.C8 * functions.F87(s, ell)
    return alpha_s(mu, inputs) / (4 * np.pi) * two_loops


def C9_up_sector(q2: Number, m_c: Number, w: Wilson) -> Number:
    """Return the coefficient of λ̂_u in 𝒞9 at `q2`, for the Wilson coefficients `w`."""
    return 8 * m_c**2 / q2 * (4 * w.C1 / 9 + w.C2 / 3)


def C9_loops(q2: Number, m_b: Number, m_c: Number, w: Wilson, inputs: Inputs) -> Number:
    """Return 𝒞9 − C9 at `q2` and λ̂_u = 0, for the Wilson coefficients `w`."""
    mu = inputs["mu"]
    s, ell = q2 / m_b**2, np.log(m_b**2 / mu**2)
    B, C = functions.B(s, ell), functions.C(s, ell)
    two_loops = w.C1 * (B + 4 * C) - 3 * w.C2 * (2 * B - C) - w.C8 * functions.F89(s, ell)
    return (
        h(q2, 0, mu) * (4 * w.C1 / 3 + w.C2 + 11 * w.C3 / 2 - 2 * w.C4 / 3 + 52 * w.C5 - 32 * w.C6 / 3)
        - h(q2, m_b, mu) / 2 * w.bottom_loop
        + w.no_loop
        + alpha_s(mu, inputs) / (4 * np.pi) * two_loops
        + C9_up_sector(q2, m_c, w)
        + 8 * m_c**2 / q2 * (2 * w.C3 + 20 * w.C5)
    )
