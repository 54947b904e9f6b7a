"""Running and matching, by the optional package wilson (arXiv:1804.05033)."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from bfit.errors import InputError, known_name

SECTORS = ("sb", "sbnunu", "sbsb", "db")
"""Those of the flavio basis on which some observable depends."""
SCALES = {"SMEFT": (80.0, 1e19), "WET": (1.0, 1000.0)}
MAX_WARSAW = 1e-4
"""In GeV⁻². Beyond it C v² is far above 1, and the value is surely in other units."""


def _wilson() -> Any:
    try:
        import wilson
    except ImportError:
        raise InputError(
            "running and matching these coefficients needs the extra `wilson`: pip install 'bfit[wilson]'. "
            "Without it, bfit reads WCxf files with `eft: WET`, `basis: flavio` and a scale of 4 to 5 GeV"
        ) from None
    return wilson


def proper_basis(eft: str, basis: str) -> tuple[str, str]:
    known = list(_wilson().wcxf.Basis.instances)
    eft = known_name(eft, dict.fromkeys(name for name, _ in known), "EFT")
    if eft not in SCALES:
        raise InputError(f"the EFT {eft} has no b quark; bfit reads {' and '.join(SCALES)}")
    return eft, known_name(basis, (name for other, name in known if other == eft), f"basis of {eft}")


def basis_names(eft: str, basis: str) -> dict[str, bool]:
    """Each coefficient, and whether it is real."""
    sectors = _wilson().wcxf.Basis[eft, basis].sectors.values()
    return {name: bool((about or {}).get("real")) for sector in sectors for name, about in sector.items()}


def check_scale(eft: str, scale: float) -> float:
    low, high = SCALES[eft]
    if not low <= scale <= high:
        raise InputError(f"the scale is in GeV, and in the {eft} it lies between {low:g} and {high:g}")
    return scale


def match_and_run(
    values: Mapping[str, complex], scale: float, eft: str, basis: str, mu: float
) -> dict[str, complex]:
    """In the flavio basis of the WET, at `mu`."""
    wilson = _wilson()
    for name, value in values.items() if basis.startswith("Warsaw") else ():
        if abs(value) > MAX_WARSAW:
            raise InputError(f"{name} reaches {abs(value):g}, but it is in GeV⁻²: 1/TeV² is 1e-6")
    if not any(values.values()):
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):
            found = (
                wilson.Wilson(dict(values), scale, eft, basis).match_run(mu, "WET", "flavio", SECTORS).dict
            )
    except (ArithmeticError, AssertionError, LookupError, ValueError) as error:
        raise InputError(f"wilson cannot run these coefficients from the basis {basis}: {error}") from None
    if not np.isfinite(list(found.values())).all():
        raise InputError("wilson finds no finite values for these coefficients")
    return {name: complex(value) for name, value in found.items()}
