"""The apex of the unitarity triangle at fixed A and λ. The columns are rhobar and etabar."""

import numpy as np

A, LAMBDA = 0.8305, 0.2248  # as in the theory `current`


def _normal(x: np.ndarray, mean: float, sigma: float) -> np.ndarray:
    return -0.5 * ((x - mean) / sigma) ** 2 - np.log(np.sqrt(2 * np.pi) * sigma)


def vub(apex: np.ndarray) -> np.ndarray:
    return A * LAMBDA**3 * np.hypot(*apex.T) / (1 - LAMBDA**2 / 2)


def gamma(apex: np.ndarray) -> np.ndarray:
    """γ = 1.15 ± 0.06 from B → DK: the HFLAV average of 2022, as flavio 2.7 tabulates it."""
    return _normal(np.arctan2(apex[:, 1], apex[:, 0]), 1.15, 0.06)


def gamma_and_vub(apex: np.ndarray) -> np.ndarray:
    """|V_ub| = (3.75 ± 0.06 ± 0.19) × 10⁻³ from B → πℓν: HFLAV, end of 2023."""
    return gamma(apex) + _normal(vub(apex), 3.75e-3, np.hypot(0.06e-3, 0.19e-3))
