"""The optional package wilson (arXiv:1804.05033) runs and matches coefficients for this module."""

import re
import warnings
from collections.abc import Collection, Mapping
from math import atan2
from typing import Any, NamedTuple

import numpy as np

from bfit.errors import InputError, known_name
from bfit.physics.engine.point import WOLFENSTEIN, ckm_factors

SECTORS = (
    *("sb", "sbnunu", "db", "sbsb", "dbdb", "cbenu", "cbmunu", "cbtaunu", "ubtaunu"),
    *("sbemu", "sbmue", "sbetau", "sbtaue", "sbmutau", "sbtaumu"),
)
"""Those of the flavio basis on which some observable depends."""
SCALES = {"SMEFT": (80.0, 1e19), "WET": (1.0, 1000.0)}
MAX_WARSAW = 1e-4
"""In GeV⁻². Beyond it C v² is far above 1, and the value is surely in other units."""
OPTIONS = {
    "smeft_accuracy": "integrate",
    "smeft_matching_order": 1,  # at tree level, a top-quark dipole gives C7 the wrong sign
    "smeft_matchingscale": 91.1876,
    "qcd_order": 1,
    "qed_order": 1,
    "mb_matchingscale": 4.2,
    "mc_matchingscale": 1.3,
}
"""All of wilson's but its parameters, so that defaults which a user's program has set do not reach us."""
WITH_CKM = ("flavio", "EOS")
"""The bases of the WET whose operators carry V_tb V_ts*, as ours do."""

IN_OPERATORS = (*WOLFENSTEIN, "G_F", "alpha_e", "m_b")
CONSTANTS = (*IN_OPERATORS, "mu", "alpha_s_mZ")
Constants = tuple[tuple[str, float], ...]
"""The values of `CONSTANTS`, which turn a dimensionful coefficient into a shift, by name."""


class WilsonPoint(NamedTuple):
    """Wilson coefficients in one basis of an EFT, at a scale in GeV."""

    values: Mapping[str, complex]
    scale: float
    eft: str
    basis: str


def with_other_ckm(constants: Constants) -> Constants:
    """Return `constants` with a larger A. A second run with them shows what is proportional to V_tb V_ts*."""
    return tuple((name, 1.1 * value if name == "ckm_A" else value) for name, value in constants)


def _wilson() -> Any:
    try:
        import wilson
    except ImportError:
        raise InputError(
            "running and matching these coefficients needs the package wilson: pip install wilson. "
            "Without it, bfit reads WCxf files with `eft: WET`, `basis: flavio` and a scale of 4 to 5 GeV"
        ) from None
    return wilson


def proper_basis(eft: str, basis: str) -> tuple[str, str]:
    """Return wilson's spellings of `eft` and `basis`, or refuse them."""
    known = list(_wilson().wcxf.Basis.instances)
    eft = known_name(eft, dict.fromkeys(name for name, _ in known), "EFT")
    if eft not in SCALES:
        raise InputError(f"the EFT {eft} has no b quark; bfit reads {' and '.join(SCALES)}")
    return eft, known_name(basis, (name for other, name in known if other == eft), f"basis of {eft}")


def basis_names(eft: str, basis: str) -> dict[str, bool]:
    """Return whether each coefficient of `basis` of `eft` is real, by name."""
    sectors = _wilson().wcxf.Basis[eft, basis].sectors.values()
    return {name: bool((about or {}).get("real")) for sector in sectors for name, about in sector.items()}


def known_coefficient(name: str, known: Collection[str], basis: str) -> str:
    """Return the proper spelling of `name` among the `known` of `basis`, or refuse it.

    A basis has only one of the coefficients that Hermiticity and the exchange of two currents relate.
    """
    if match := re.fullmatch(r"(\w+_)(\d\d|\d{4})(_im)?", name):
        stem, indices, part = match[1], match[2], match[3] or ""
        orders = {"10": True} if len(indices) == 2 else {"2301": False, "1032": True, "3210": True}
        for order, is_conjugate in orders.items():
            other = stem + "".join(indices[int(k)] for k in order) + part
            if other in known and name not in known:
                relation = "the complex conjugate of" if is_conjugate else "the same operator as"
                sign = ", with the other sign" if is_conjugate and part else ""
                raise InputError(
                    f"{name} is {relation} {other}, and the basis {basis} has only that; use it{sign}"
                )
    return known_name(name, known, f"coefficient of the basis {basis},")


def check_scale(eft: str, scale: float) -> float:
    """Return `scale`, in GeV, or refuse it if `eft` does not hold there."""
    low, high = SCALES[eft]
    if not low <= scale <= high:
        raise InputError(f"the scale is in GeV, and in the {eft} it lies between {low:g} and {high:g}")
    return scale


def _run(point: Any, constants: Mapping[str, float]) -> Mapping[str, complex]:
    from unittest.mock import patch

    matrix = ckm_factors(constants.__getitem__)
    ckm = {f"V{name}": abs(getattr(matrix, f"V_{name}").item()) for name in ("us", "ub", "cb")}
    ckm["gamma"] = atan2(constants["ckm_etabar"], constants["ckm_rhobar"])
    names = {"GF": "G_F", "alpha_e": "alpha_e", "alpha_s": "alpha_s_mZ", "m_b": "m_b"}
    ours = ckm | {theirs: constants[name] for theirs, name in names.items()}
    # The matching needs α at the Z mass, which wilson has. Ours belongs to the operators of the flavio basis.
    for key, value in (OPTIONS | {"parameters": ckm if point.wc.eft == "SMEFT" else ours}).items():
        point.set_option(key, value)
    # The Yukawa couplings in wilson's running come from this dict, which no option reaches.
    with patch.dict(_wilson().run.smeft.smpar.p, ckm), warnings.catch_warnings(action="ignore"):
        found = point.match_run(constants["mu"], "WET", "JMS", SECTORS)
        return found.translate("flavio", parameters=ours, sectors=SECTORS).dict


def match_and_run(
    values: Mapping[str, complex], scale: float, eft: str, basis: str, constants: Constants
) -> dict[str, complex]:
    """Return `values`, given in `basis` of `eft` at `scale` in GeV, in the WET's basis flavio.

    The result holds at our scale, and is normalised with our `constants`.
    """
    wilson = _wilson()
    for name, value in values.items() if basis.startswith("Warsaw") else ():
        if abs(value) > MAX_WARSAW:
            raise InputError(f"{name} reaches {abs(value):g}, but it is in GeV⁻²: 1/TeV² is 1e-6")
    if not any(values.values()):
        return {}
    try:
        found = _run(wilson.Wilson(dict(values), scale, eft, basis), dict(constants))
    except (ArithmeticError, AssertionError, LookupError, ValueError) as error:
        raise InputError(f"wilson cannot run these coefficients from the basis {basis}: {error}") from None
    if not np.isfinite(list(found.values())).all():
        raise InputError("wilson finds no finite values for these coefficients")
    return {name: complex(value) for name, value in found.items()}
