"""AN ILLUSTRATION, not a calculation: a smooth, made-up yield of a SUSY search in the mSUGRA plane.

It falls with the squark and gluino masses as a cross section does, and the cuts favour hard jets.
The columns are m0 and m12, in GeV.
"""

import numpy as np


def cross_section(points: np.ndarray) -> np.ndarray:
    """In pb."""
    m0, m12 = points.T
    squark, gluino = np.sqrt(m0**2 + 5 * m12**2), 2.4 * m12
    return 4 * (squark / 560) ** -6.5 + (gluino / 600) ** -7


def efficiency(points: np.ndarray) -> np.ndarray:
    m0, m12 = points.T
    return 0.45 / (1 + np.exp((260 - m12) / 70)) / (1 + (m0 / 900) ** 2)


def yield_per_inverse_pb(points: np.ndarray) -> np.ndarray:
    return efficiency(points) * cross_section(points)
