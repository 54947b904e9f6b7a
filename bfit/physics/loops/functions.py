"""The one- and two-loop matrix elements of the four-quark operators and of O8.

Cuts are approached as m² → m² − iε. A massless quark is the scalar m = 0.

Throughout, s = q²/m_b² and ell = ln(m_b²/μ²).
"""

from collections.abc import Callable, Mapping
from functools import wraps

import numpy as np
from numpy import log, pi
from scipy.special import spence, zeta

from bfit.arrays import Array, Number


def _massless(m: Number) -> bool:
    return np.ndim(m) == 0 and m == 0


def g(s: Number, m: Number) -> Number:
    """Return arctan(1/√(4m²/s − 1)) for `s` in GeV², continued above the threshold."""
    x = np.sqrt(s) / (2 * m)
    return np.arcsin(np.minimum(x, 1)) + 1j * np.arccosh(np.maximum(x, 1))


def B0(s: Number, m: Number) -> Number:
    """Return B0 for `s` in GeV². For `m` = 0 it lacks a constant that cancels in the differences that use it."""
    if _massless(m):
        return -np.log(s) + 0j
    s = np.maximum(s, 1e-100)
    return -2 * np.conj(np.sqrt(4 * m**2 / s - 1 + 0j)) * g(s, m)


def h(s: Number, m: Number, mu: float) -> Number:
    """Return the one-loop function of a quark of mass `m`, for `s` in GeV² and the scale `mu`."""
    if _massless(m):
        return 4 / 9 * (2 / 3 + 1j * np.pi - np.log(s / mu**2))
    t, log = s / (4 * m**2), np.log(m**2 / mu**2)
    z = 1 / np.maximum(t, 1e-3)
    closed = -4 / 9 * (log - 2 / 3 - z) + 2 / 9 * (2 + z) * B0(s, m)
    series = -4 / 9 * (1 + log) + 16 / 45 * t + 16 / 105 * t**2 + 256 / 2835 * t**3
    return np.where(t < 1e-3, series, closed)


def I1(s_u: Number, q2: Number, m: Number) -> Number:
    """Return I1 at `s_u` = ūM² + u q², for `q2` below the threshold. The dilogarithms of BFS01 sum to −2g²."""
    if _massless(m):
        return np.ones_like(s_u, dtype=complex)
    return 1 - 4 * m**2 * (g(s_u, m) ** 2 - g(q2, m) ** 2) / (s_u - q2)


LoopFunction = Callable[[Number, Number], Number]


def _monomials(table: Array, s: Number, m_hat: Number) -> Number:
    s, m_hat = np.asarray(s)[..., None], np.asarray(m_hat)[..., None]
    pow_s, pow_ln_s, pow_m, pow_ln_m, real, imag = table.T
    # At s = 0 every logarithm of s in f27 comes with a power of s.
    ln_s = log(np.where(s > 0, s, 1.0))
    in_s, in_m = s**pow_s * ln_s**pow_ln_s, m_hat**pow_m * log(m_hat) ** pow_ln_m
    return np.vecdot(in_s, in_m * real) + 1j * np.vecdot(in_s, in_m * imag)


def F27_charm(s: Number, m_hat: Number, ell: Number, tables: Mapping[str, Array]) -> Number:
    """Return F2^(7) of AAGW eq. 56, with `m_hat` = m_c/m_b. Like F19 and F29, it holds below the charm threshold."""
    return 416 / 81 * (-ell / 2) + _monomials(tables["f27"], s, m_hat)


def _F29_logarithms(s: Number, m_hat: Number, ell: Number) -> tuple[Number, Number]:
    """L_μ, and the part of its coefficient in F2^(9) that F1^(9) has too, times −1/6."""
    z = m_hat**2
    shared = (
        -32j * pi / 81
        - 128 / 9 * log(m_hat)
        + 32 / 81 * log(s)
        + (-32 / 405 + 64 / (45 * z)) * s
        + (-8 / 945 + 16 / (105 * z**2)) * s**2
        + (-32 / 25515 + 64 / (2835 * z**3)) * s**3
    )
    return -ell / 2, shared


def F19_charm(s: Number, m_hat: Number, ell: Number, tables: Mapping[str, Array]) -> Number:
    """Return F1^(9) of AAGW eq. 54, from the monomials in `tables`."""
    L_mu, shared = _F29_logarithms(s, m_hat, ell)
    return L_mu * (-1424 / 729 - shared / 6) - 256 / 243 * L_mu**2 + _monomials(tables["f19"], s, m_hat)


def F29_charm(s: Number, m_hat: Number, ell: Number, tables: Mapping[str, Array]) -> Number:
    """Return F2^(9) of AAGW eq. 55, from the monomials in `tables`."""
    L_mu, shared = _F29_logarithms(s, m_hat, ell)
    return L_mu * (256 / 243 + shared) + 512 / 81 * L_mu**2 + _monomials(tables["f29"], s, m_hat)


def _smooth_at_one(function: LoopFunction) -> LoopFunction:
    """Interpolate across s = 1, where the terms of a smooth function cancel like (1 − s)⁻⁴."""
    knots = 1 + np.array([-0.06, -0.04, -0.02, 0.02, 0.04, 0.06])

    @wraps(function)
    def smoothed(s: Number, ell: Number) -> Number:
        near = np.abs(1 - s) < 0.02
        value = function(np.where(near, 0.5, s), ell)
        if not near.any():
            return value
        polynomial = sum(
            function(knot, ell) * np.prod([(s - k) / (knot - k) for k in knots if k != knot], axis=0)
            for knot in knots
        )
        return np.where(near, polynomial, value)

    return smoothed


def _abbreviations(s: Number) -> tuple[Number, Number, Number, Number, Number]:
    """d, r, t, L and D = Li2(s) + ln s ln(1 − s)."""
    r = np.sqrt(4 / s - 1)
    return 1 - s, r, np.arctan(1 / r), log(s), pi**2 / 6 - spence(s)


@_smooth_at_one
def A(s: Number, ell: Number) -> Number:
    """Return A(`s`) of Seidel, hep-ph/0403185, eq. 29."""
    d, r, t, L, D = _abbreviations(s)
    return (
        -104 / 243 * ell
        + 4 * s * D / (27 * d)
        + (6 * s * (29 - 47 * s) * L + 785 - 1600 * s + 833 * s**2 + 6j * pi * (20 - 49 * s + 47 * s**2))
        / (729 * d**2)
        - 2
        * (2 * r * t * (-4 + 9 * s - 15 * s**2 + 4 * s**3) + 9 * s**3 * L**2 + 18j * pi * s * (1 - 2 * s) * L)
        / (243 * d**3)
        + 2 * s * (36 * t**2 + pi**2 * (-4 + 9 * s - 9 * s**2 + 3 * s**3)) / (243 * d**4)
    )


def A_photon(ell: Number) -> Number:
    """Return the limit of A at s = 0."""
    return -104 / 243 * ell + (833 + 120j * pi) / 729


@_smooth_at_one
def B(s: Number, ell: Number) -> Number:
    """Return B(`s`) of Seidel, eq. 30."""
    d, r, t, L, D = _abbreviations(s)
    x1, x2, x3, x4 = 0.5 + 0.5j * r, 0.5 - 0.5j * r, 0.5 + 0.5j / r, 0.5 - 0.5j / r
    l1, l2, l3, l4 = log(x1), log(x2), log(x3), log(x4)
    braces = (
        -48 * ell * t
        - 18 * pi * log(r**2)
        + 3j * log(r**2) ** 2
        - 24j * spence(1 + x2 / x1)
        - 5j * pi**2
        + 6j * (-9 * l1**2 + l2**2 - 2 * l4**2 + 6 * l1 * l2 - 4 * l1 * l3 + 8 * l1 * l4)
        - 12 * pi * (2 * l1 + l3 + l4)
    )
    pole1 = 4 * s * (-8 + 17 * s) * D + 3 * (2 + s) * (3 - s) * (l2 - l1) ** 2 + 12 * pi * (-6 - s + s**2) * t
    pole2 = (
        -18 * s * (120 - 211 * s + 73 * s**2) * L
        + (-288 - 8 * s + 934 * s**2 - 692 * s**3)
        + 18j * pi * s * (82 - 173 * s + 73 * s**2)
    )
    pole3 = (
        -2 * r * t * (4 - 3 * s - 18 * s**2 + 16 * s**3 - 5 * s**4)
        - 9 * s**3 * L**2
        + 2j * pi * s * (8 - 33 * s + 51 * s**2 - 17 * s**3) * L
    )
    pole4 = 72 * (3 - 8 * s + 2 * s**2) * t**2 - pi**2 * (
        54 - 53 * s - 286 * s**2 + 612 * s**3 - 446 * s**4 + 113 * s**5
    )
    return (
        8 * ((4 - 34 * s - 17j * pi * s) * ell + 8 * s * ell**2 + 17 * s * L * ell) / (243 * s)
        + (2 + s) * r / (729 * s) * braces
        - 2 * pole1 / (243 * s * d)
        + 2 * pole2 / (2187 * s * d**2)
        - 4 * pole3 / (243 * s * d**3)
        + 2 * pole4 / (729 * s * d**4)
    )


def C(s: Number, ell: Number) -> Number:
    """Return C(`s`) of Seidel, eq. 31."""
    return -16 / 81 * (log(s) + ell) + 428 / 243 - 64 / 27 * zeta(3) + 16j * pi / 81


def _B0_and_C0(s: Number) -> tuple[Number, Number]:
    d, r, t, _, _ = _abbreviations(s)
    return -2 * r * t, (6 * t**2 - pi**2 / 6) / d


@_smooth_at_one
def F87(s: Number, ell: Number) -> Number:
    """Return F8^(7)(`s`) of BFS01 eq. 82."""
    d, (B0, C0) = 1 - s, _B0_and_C0(s)
    return (
        16 / 9 * ell
        - 8j * pi / 9
        - 8 * s * log(s) / (9 * d)
        - 4 * (11 - 16 * s + 8 * s**2) / (9 * d**2)
        + 4 * ((9 * s - 5 * s**2 + 2 * s**3) * B0 - (4 + 2 * s) * C0) / (9 * d**3)
    )


def F87_photon(ell: Number) -> Number:
    """Return the limit of F8^(7) at s = 0."""
    return 16 / 9 * ell - 44 / 9 + 8 * pi**2 / 27 - 8j * pi / 9


@_smooth_at_one
def F89(s: Number, ell: Number) -> Number:
    """Return F8^(9)(`s`) of BFS01 eq. 83. It does not depend on the scale."""
    d, (B0, C0) = 1 - s, _B0_and_C0(s)
    return (
        16 * log(s) / (9 * d)
        + 8 * (5 - 2 * s) / (9 * d**2)
        - 8 * (4 - s) * ((1 + s) * B0 - 2 * C0) / (9 * d**3)
    )
