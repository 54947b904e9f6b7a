"""The shapes in q² of the form factors. The kernels multiply them by their nuisance parameters."""

import numpy as np

from bfit.physics.theory import Inputs


def kstar_shapes(q2: float, inputs: Inputs) -> dict[str, float]:
    """V, A0, A1 and A2 of B → K*: Ball, Zwicky, hep-ph/0412079, eqs. 59-61."""

    def pole(residue: str, mass2: str, power: int = 1) -> float:
        return inputs[residue] / (1 - q2 / inputs[mass2]) ** power

    return {
        "V": pole("V_r1", "V_mR2") + pole("V_r2", "V_mfit2"),
        "A0": pole("A0_r1", "A0_mR2") + pole("A0_r2", "A0_mfit2"),
        "A1": pole("A1_r2", "A1_mfit2"),
        "A2": pole("A2_r1", "A2_mfit2") + pole("A2_r2", "A2_mfit2", 2),
    }


def kaon_shapes(q2: float, inputs: Inputs) -> dict[str, float]:
    """f0, and the parts of f+ = f+(0) (1 + b1 Z) pole: Khodjamirian et al., 1006.4945, eq. 8.8."""
    tau_plus = (inputs["z_M_B"] + inputs["z_M_K"]) ** 2
    tau_minus = (inputs["z_M_B"] - inputs["z_M_K"]) ** 2
    tau_0 = tau_plus - np.sqrt(tau_plus * (tau_plus - tau_minus))

    def z(s: float) -> float:
        here, origin = np.sqrt(tau_plus - s), np.sqrt(tau_plus - tau_0)
        return float((here - origin) / (here + origin))

    Z = z(q2) - z(0) + (z(q2) ** 2 - z(0) ** 2) / 2
    return {
        "Z": Z,
        "pole": 1 / (1 - q2 / inputs["f_plus_pole"] ** 2),
        "f0": inputs["f_zero_0"] * (1 + inputs["b1_zero"] * Z),
    }
