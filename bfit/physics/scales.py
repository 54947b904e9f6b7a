"""The scale of new physics that a shift of a Wilson coefficient stands for: thesis eqs. 7.6 and 7.7."""

from collections.abc import Mapping
from math import pi, sqrt

from bfit.physics.kernels._baseline import ckm_factors


def new_physics_scale(operator: int, shift: float, values: Mapping[str, float]) -> float:
    """Λ in TeV, for a tree-level coupling of one. The dipole operator keeps its factor e, as in Table 7.3."""
    lambda_t2, _, _ = ckm_factors(*(values[f"ckm_{name}"] for name in ("A", "lambda", "rhobar", "etabar")))
    loop = 1 / (16 * pi**2) if operator == 7 else values["alpha_e"] / (4 * pi)
    return 1e-3 / sqrt(4 * values["G_F"] / sqrt(2) * sqrt(lambda_t2) * loop * max(abs(shift), 1e-12))
