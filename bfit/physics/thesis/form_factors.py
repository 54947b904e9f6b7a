"""The shapes in q² of the thesis' form factors, which its nuisance parameters multiply."""

from bfit.arrays import Number
from bfit.physics.decays.decay import conformal
from bfit.physics.theory import Inputs


def kstar_shapes(q2: Number, inputs: Inputs) -> dict[str, Number]:
    """V, A0, A1 and A2 of B → K*: Ball, Zwicky, hep-ph/0412079, eqs. 59-61."""

    def pole(residue: str, mass2: str, power: int = 1) -> Number:
        return inputs[residue] / (1 - q2 / inputs[mass2]) ** power

    return {
        "V": pole("V_r1", "V_mR2") + pole("V_r2", "V_mfit2"),
        "A0": pole("A0_r1", "A0_mR2") + pole("A0_r2", "A0_mfit2"),
        "A1": pole("A1_r2", "A1_mfit2"),
        "A2": pole("A2_r1", "A2_mfit2") + pole("A2_r2", "A2_mfit2", 2),
    }


def kaon_shapes(q2: Number, inputs: Inputs) -> dict[str, Number]:
    """f0, and the parts of f+ = f+(0) (1 + b1 Z) pole: Khodjamirian et al., 1006.4945, eq. 8.8."""
    t_plus, t_minus = ((inputs["z_M_B"] + sign * inputs["z_M_K"]) ** 2 for sign in (1, -1))
    z, origin = (conformal(s, t_plus, t_plus - (t_plus * (t_plus - t_minus)) ** 0.5) for s in (q2, 0))
    Z = z - origin + (z**2 - origin**2) / 2
    return {
        "Z": Z,
        "pole": 1 / (1 - q2 / inputs["f_plus_pole"] ** 2),
        "f0": inputs["f_zero_0"] * (1 + inputs["b1_zero"] * Z),
    }
