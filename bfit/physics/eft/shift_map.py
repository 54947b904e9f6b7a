"""Turn dimensionful coefficients into shifts, whose operators carry G_F, CKM elements, α_e and m_b."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import pi, sqrt
from typing import Any, Self

import numpy as np

from bfit.arrays import Array
from bfit.physics.eft.running import IN_OPERATORS, Constants, with_other_ckm
from bfit.physics.engine.point import ckm_factors
from bfit.physics.neglected import noticeable
from bfit.physics.operators import COEFFICIENTS

SHIFTS = {coefficient.wcxf: shift for shift, coefficient in COEFFICIENTS.items()}
TRACE = 0.003
"""A shift is dropped if it stays below this share of what is noticeable, and of its coefficient's main effect."""

Found = Sequence[Mapping[str, complex]]
"""For each coefficient, what one unit of it gives in the flavio basis."""


def _ckm(values: Mapping[str, Any], to_d: Array) -> Array:
    """V_tb V_ts*, or V_tb V_td*: an array (shifts, points)."""
    ckm = ckm_factors(values.__getitem__)
    return ckm.V_tb * np.where(to_d[:, None], ckm.V_td, ckm.V_ts).conj()


def _main_shifts(effects: Array) -> list[int]:
    """The columns that are more than traces, largest first: each costs time at every point, and is shown."""
    floors = TRACE * np.clip(effects.max(axis=1, keepdims=True, initial=0), TRACE, 1)
    return [
        k for k in np.argsort(-effects.max(axis=0), kind="stable").tolist() if (effects > floors)[:, k].any()
    ]


@dataclass(frozen=True)
class ShiftMap:
    """The rule for shifts that keep the amplitude of new physics as it is, whatever those constants are."""

    names: tuple[str, ...]
    """The coefficients. Without any, the matrices have one row, for a fixed point."""
    outputs: tuple[str, ...]
    direct: Array
    """A complex matrix (outputs, names) at the central constants: the part whose amplitude has no CKM element."""
    induced: Array
    """The part that loops with a top quark induce, whose amplitude has the same CKM elements as the SM's."""
    constants: Constants
    place: object

    @classmethod
    def of(
        cls,
        reach: Mapping[str, float],
        found: Found,
        at_other_ckm: Found | None,
        known: Collection[str],
        constants: Constants,
        place: object,
    ) -> Self:
        """Build it from what each coefficient gives (`found`), and what it gives `at_other_ckm`.

        `reach` is how large each coefficient gets, and `known` holds the names of the theory's parameters.
        """
        keys = [key for key, shift in SHIFTS.items() if shift in known]
        whole, other = (
            np.array([[row.get(key, 0j) for row in rows] for key in keys])
            for rows in (found, at_other_ckm or found)
        )
        direct = whole
        if at_other_ckm:
            to_d = np.array(["_bd" in key for key in keys])
            ratio = _ckm(dict(constants), to_d) / _ckm(dict(with_other_ckm(constants)), to_d)
            direct = (whole - other) / (1 - ratio)
        units = 2 * [min(noticeable(key), 1) for key in keys]
        effects = np.abs(np.vstack([whole.real, whole.imag])).T * np.reshape([*reach.values()] or 1, (-1, 1))
        shown = _main_shifts(effects / units)
        outputs = [SHIFTS[key] + suffix for suffix in ("", "_im") for key in keys]
        # The imaginary part of z is the real part of −i z.
        matrices = (np.vstack([matrix, -1j * matrix])[shown] for matrix in (direct, whole - direct))
        return cls(tuple(reach), tuple(outputs[k] for k in shown), *matrices, constants, place)  # type: ignore[call-arg,arg-type]

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the parameters that it reads."""
        return (*self.names, *IN_OPERATORS)

    @cached_property
    def _operators(self) -> tuple[Array, Array, Array]:
        """For each output, whether it is of b → d, whether it carries m_b, and its power of α_e."""
        own = [COEFFICIENTS[name.removesuffix("_im")] for name in self.outputs]
        return (
            np.array([c.flavour == "bd" for c in own]),
            np.array([[c.has_quark_mass] for c in own]),
            np.array([[c.power_of_alpha] for c in own]),
        )

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        to_d, has_mass, power = self._operators
        central = dict(self.constants)
        coefficients = np.array([values[name] for name in self.names] or [np.ones(1)])
        direct = self.direct @ coefficients * _ckm(central, to_d) / _ckm(values, to_d)
        direct = direct.real * np.where(has_mass, central["m_b"] / values["m_b"], 1)
        shifts = (direct + self.induced.real @ coefficients) * (central["G_F"] / values["G_F"])
        if (values["alpha_e"] != central["alpha_e"]).any():
            shifts *= (central["alpha_e"] / values["alpha_e"]) ** power
        return dict(zip(self.outputs, shifts, strict=True))


_DIMENSIONLESS = re.compile(r"d?C(7|8|9|10|L|R)p?(_\w+)?")


def new_physics_scale(name: str, shift: float, values: Mapping[str, float]) -> float | None:
    """Return Λ in TeV for a `shift` of the coefficient `name` and a tree-level coupling of one, or None.

    A dipole keeps its factor e or g, as in the thesis' Table 7.3. `values` has the theory's constants.
    A scalar coefficient has none here, since that would depend on whether the factor m_b is the model's.
    """
    if not (match := _DIMENSIONLESS.fullmatch(name)):
        return None
    ckm = ckm_factors(values.__getitem__)
    lambda_t2 = (ckm.lambda_td2 if "_bd" in name else ckm.lambda_t2).item()
    loop = 1 / (16 * pi**2) if match[1] in ("7", "8") else values["alpha_e"] / (4 * pi)
    return 1e-3 / sqrt(4 * values["G_F"] / sqrt(2) * sqrt(lambda_t2) * loop * max(abs(shift), 1e-12))
