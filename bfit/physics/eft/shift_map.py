"""Turn dimensionful coefficients into shifts, whose operators carry G_F, CKM elements, α_e and m_b."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import pi, sqrt
from typing import Any, Self

import numpy as np

from bfit.arrays import Array
from bfit.physics.eft.running import IN_OPERATORS, Constants, with_other_ckm
from bfit.physics.engine.point import ckm_factors
from bfit.physics.neglected import noticeable
from bfit.physics.operators import COEFFICIENTS, FLAVOURS, MIXING, Coefficient

SHIFTS = {coefficient.wcxf: shift for shift, coefficient in COEFFICIENTS.items()}
TRACE = 0.003
"""A shift is dropped if it stays below this share of what is noticeable, and of its coefficient's main effect."""
NATURAL = 1e-9
"""In GeV⁻². A coefficient that matters at this size keeps its main effects, however narrow its prior is."""

Found = Sequence[Mapping[str, complex]]
"""For each coefficient, what one unit of it gives in the flavio basis."""


def _growths(values: Mapping[str, Any], constants: Constants) -> Callable[[Coefficient], tuple[Array, Array]]:
    """The factors of a coefficient's direct and induced parts, as the CKM goes from `constants` to `values`."""
    here, central = (ckm_factors(own.__getitem__) for own in (values, dict(constants)))

    @cache
    def factors(element: str, is_mixing: bool) -> tuple[Array, Array]:
        ratio = getattr(here, f"V_{element}") / getattr(central, f"V_{element}")
        ratio = ratio.conj() * here.V_tb / central.V_tb if element[0] == "t" else ratio
        # The operators of mixing carry no CKM element, and its SM amplitude has two.
        return (np.ones(1), ratio**2) if is_mixing else (1 / ratio, np.ones(1))

    return lambda c: factors(FLAVOURS[c.flavour].ckm, c.sector == MIXING)


def _main_shifts(slopes: Array, reach: Array) -> list[int]:
    """The columns that are more than traces, largest first: each costs time at every point, and is shown."""
    least = TRACE / np.maximum(slopes.max(axis=1, keepdims=True, initial=0), TRACE / NATURAL)
    effects = slopes * np.maximum(reach, least)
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
            growths = _growths(dict(with_other_ckm(constants)), constants)
            of_direct, of_induced = np.array([growths(COEFFICIENTS[SHIFTS[key]]) for key in keys]).swapaxes(
                0, 1
            )
            direct = (other - of_induced * whole) / (of_direct - of_induced)
        units = 2 * [min(noticeable(key), 1) for key in keys]
        slopes = np.abs(np.vstack([whole.real, whole.imag])).T / units
        shown = _main_shifts(slopes, np.reshape([*reach.values()] or 1, (-1, 1)))
        outputs = [SHIFTS[key] + suffix for suffix in ("", "_im") for key in keys]
        # The imaginary part of z is the real part of −i z.
        matrices = (np.vstack([matrix, -1j * matrix])[shown] for matrix in (direct, whole - direct))
        return cls(tuple(reach), tuple(outputs[k] for k in shown), *matrices, constants, place)  # type: ignore[call-arg,arg-type]

    @property
    def inputs(self) -> tuple[str, ...]:
        """Return the names of the parameters that it reads."""
        return (*self.names, *IN_OPERATORS)

    @cached_property
    def _operators(self) -> list[Coefficient]:
        return [COEFFICIENTS[name.removesuffix("_im")] for name in self.outputs]

    def __call__(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        central, growths = dict(self.constants), _growths(values, self.constants)
        coefficients = np.array([values[name] for name in self.names] or [np.ones(1)])
        m_b, G_F, alpha = (central[name] / values[name] for name in ("m_b", "G_F", "alpha_e"))
        parts = zip(self.direct @ coefficients, self.induced @ coefficients, strict=True)
        shifts, units = {}, {0.0: G_F, 0.5: G_F * np.sqrt(alpha), 1.0: G_F * alpha}
        for name, c, (direct, induced) in zip(self.outputs, self._operators, parts, strict=True):
            of_direct, of_induced = growths(c)
            direct = (direct * of_direct).real
            shift = (direct * m_b if c.has_quark_mass else direct) + (induced * of_induced).real
            shifts[name] = shift if c.sector == MIXING else shift * units[c.power_of_alpha]
        return shifts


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
