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


def _z(s: float, M: float, m: float) -> float:
    tau_plus, tau_minus = (M + m) ** 2, (M - m) ** 2
    here, origin = np.sqrt(tau_plus - s), (tau_plus * (tau_plus - tau_minus)) ** 0.25
    return float((here - origin) / (here + origin))


def z_expansion(q2: float, meson: str, inputs: Inputs) -> dict[str, float]:
    """z(q²) − z(0) and the poles: Bharucha, Straub, Zwicky, 1503.05534."""
    masses = inputs["z_M_B"], inputs[f"z_M_{meson}"]
    poles = {
        f"{kind}_pole": 1 / (1 - q2 / inputs[f"m_{kind}"] ** 2)
        for kind in ("pseudoscalar", "vector", "axial", "scalar")
    }
    return {"z": _z(q2, *masses) - _z(0, *masses), **poles}


def kaon_shapes(q2: float, inputs: Inputs) -> dict[str, float]:
    """f0, and the parts of f+ = f+(0) (1 + b1 Z) pole: Khodjamirian et al., 1006.4945, eq. 8.8."""
    z, origin = (_z(s, inputs["z_M_B"], inputs["z_M_K"]) for s in (q2, 0))
    Z = z - origin + (z**2 - origin**2) / 2
    return {
        "Z": Z,
        "pole": 1 / (1 - q2 / inputs["f_plus_pole"] ** 2),
        "f0": inputs["f_zero_0"] * (1 + inputs["b1_zero"] * Z),
    }
