"""The scale of new physics that a shift of a Wilson coefficient stands for: thesis eqs. 7.6 and 7.7."""

import re
from collections.abc import Mapping
from math import pi, sqrt

from bfit.physics.engine.point import ckm_factors

_DIMENSIONLESS = re.compile(r"d?C(7|8|9|10|L|R)p?(_\w+)?")


def new_physics_scale(name: str, shift: float, values: Mapping[str, float]) -> float | None:
    """Λ in TeV, for a tree-level coupling of one. A dipole operator keeps its factor e or g, as in Table 7.3.

    A scalar coefficient has none here, since that would depend on whether the factor m_b is the model's.
    """
    if not (match := _DIMENSIONLESS.fullmatch(name)):
        return None
    ckm = ckm_factors(values.__getitem__)
    lambda_t2 = (ckm.lambda_td2 if "_bd" in name else ckm.lambda_t2).item()
    loop = 1 / (16 * pi**2) if match[1] in ("7", "8") else values["alpha_e"] / (4 * pi)
    return 1e-3 / sqrt(4 * values["G_F"] / sqrt(2) * sqrt(lambda_t2) * loop * max(abs(shift), 1e-12))
