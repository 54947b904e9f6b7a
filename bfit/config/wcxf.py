"""Wilson coefficients from and to the exchange format WCxf (arXiv:1712.05298): WET, flavio basis."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from bfit.config.document import Place, read_document
from bfit.config.schema import Folded, Positive, Real, Section, place_of, validate
from bfit.errors import InputError, at, find_name, refusal
from bfit.physics.qcd import alpha_s
from bfit.physics.theory import Inputs

SCALES = (4.2, 5.0)
"""Beyond these, the QED mixing that we neglect has not been checked."""

NAMES = {"C7_bs": "dC7", "C7p_bs": "dC7p"} | {
    f"{coefficient}_bs{2 * lepton}": f"d{coefficient}_{lepton}"
    for coefficient in ("C9", "C10", "C9p", "C10p")
    for lepton in ("mu", "e")
}
_OTHER_PROCESS = re.compile(r"_bs(bs|nu\w+|mue|emu|taue|etau|taumu|mutau)$|^(?!.*_bs)", re.IGNORECASE)


class Value(Section):
    Re: Real = 0.0
    Im: Real = 0.0

    @classmethod
    def expand(cls, data: Any) -> Any:
        return data if isinstance(data, dict) else {"Re": data}


class WcxfFile(Section):
    eft: Annotated[str, Folded]
    basis: Annotated[str, Folded]
    scale: Positive
    values: dict[str, Value] = {}
    metadata: Any = None


def read_wcxf(file: Path, inputs: Inputs) -> dict[str, float]:
    """The shifts that are not zero, under our names and at our scale."""
    document = read_document(file)
    content = validate(WcxfFile, document, Place(file))
    shifts: dict[str, float] = {}
    if (content.eft, content.basis) != ("wet", "flavio"):
        raise refusal(
            file,
            f"bfit reads `eft: WET` with `basis: flavio`, not '{content.eft}' with '{content.basis}'; "
            "convert the file, as with the package wilson",
        )
    if not SCALES[0] <= content.scale <= SCALES[1]:
        where = place_of(document, Place(file), "scale")
        raise refusal(
            where, f"{content.scale:g} GeV is outside {list(SCALES)}; run the coefficients to 4.2 GeV first"
        )
    dipole_running = float(alpha_s(content.scale, inputs) / alpha_s(inputs["mu"], inputs)) ** (16 / 23)
    for key, value in content.values.items():
        with at(place_of(document, Place(file), "values", key)):
            if name := find_name(key, NAMES):
                factor = dipole_running if name.startswith("C7") else 1.0
                shifts |= {NAMES[name]: factor * value.Re, f"{NAMES[name]}_im": factor * value.Im}
            elif (value.Re or value.Im) and not _OTHER_PROCESS.search(key):
                raise InputError(
                    f"bfit has no such b → s operator, so it must be zero. It reads {', '.join(NAMES)}"
                )
    return {name: value for name, value in shifts.items() if value}


def as_wcxf(shifts: Mapping[str, complex], scale: float) -> dict[str, Any]:
    values = {key: shifts[name] for key, name in NAMES.items() if abs(shifts[name]) > 1e-12}
    numbers = {
        key: {"Re": value.real, "Im": value.imag} if value.imag else value.real
        for key, value in values.items()
    }
    return {"eft": "WET", "basis": "flavio", "scale": scale, "values": numbers}
