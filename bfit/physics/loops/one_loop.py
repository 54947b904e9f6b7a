"""One-loop functions (BFS01: Beneke, Feldmann, Seidel, hep-ph/0106067, eqs. 11 and 29-32).

Cuts are approached as m² → m² − iε. A massless quark is the scalar m = 0.
"""

import numpy as np

from bfit.arrays import Number


def _massless(m: Number) -> bool:
    return np.ndim(m) == 0 and m == 0


def g(s: Number, m: Number) -> Number:
    """arctan(1/√(4m²/s − 1)), continued above the threshold."""
    x = np.sqrt(s) / (2 * m)
    return np.arcsin(np.minimum(x, 1)) + 1j * np.arccosh(np.maximum(x, 1))


def B0(s: Number, m: Number) -> Number:
    """For m = 0, up to a constant that cancels in the differences in which it is used."""
    if _massless(m):
        return -np.log(s) + 0j
    s = np.maximum(s, 1e-100)
    return -2 * np.conj(np.sqrt(4 * m**2 / s - 1 + 0j)) * g(s, m)


def h(s: Number, m: Number, mu: float) -> Number:
    if _massless(m):
        return 4 / 9 * (2 / 3 + 1j * np.pi - np.log(s / mu**2))
    t, log = s / (4 * m**2), np.log(m**2 / mu**2)
    z = 1 / np.maximum(t, 1e-3)
    closed = -4 / 9 * (log - 2 / 3 - z) + 2 / 9 * (2 + z) * B0(s, m)
    series = -4 / 9 * (1 + log) + 16 / 45 * t + 16 / 105 * t**2 + 256 / 2835 * t**3
    return np.where(t < 1e-3, series, closed)


def I1(s_u: Number, q2: Number, m: Number) -> Number:
    """I1 at s_u = ūM² + u q², for q² below the threshold. The dilogarithms of BFS01 sum to −2g²."""
    if _massless(m):
        return np.ones_like(s_u, dtype=complex)
    return 1 - 4 * m**2 * (g(s_u, m) ** 2 - g(q2, m) ** 2) / (s_u - q2)
