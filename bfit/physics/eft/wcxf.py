"""Read a WCxf file as shifts at our scale, and write shifts in that format."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from bfit.errors import InputError, at, find_name, fold
from bfit.parsing.document import Entries, Place, read_document
from bfit.parsing.schema import Positive, Real, Section, place_of, validate
from bfit.parsing.shipped import DATA
from bfit.physics.eft import running
from bfit.physics.eft.shift_map import SHIFTS, ShiftMap
from bfit.physics.neglected import NeglectedOperators, negligible
from bfit.physics.operators import run_shifts

OWN_SCALES = (4.0, 5.0)
"""So near our scale only the dipoles run noticeably, and wilson is not needed."""


class Value(Section):
    """One complex coefficient of a WCxf file."""

    Re: Real = 0.0
    Im: Real = 0.0

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return `data` as a mapping, taking a plain number for the real part."""
        return data if isinstance(data, dict) else {"Re": data}


class WcxfFile(Section):
    """The content of a WCxf file."""

    eft: str
    basis: str
    scale: Positive
    values: dict[str, Value]

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Return `data` without the further keys that the format allows. Ours are required, so a misspelt one shows."""
        if not isinstance(data, Entries):
            return data
        ours = Entries(data.place)
        for key in (key for key in data if find_name(key, cls.model_fields)):
            ours.put(key, data[key], data.places[key])
        return ours


@dataclass(frozen=True)
class WcxfPoint:
    """What a WCxf file means for a theory."""

    shifts: dict[str, float]
    """Those that are not zero, under our names and at our scale."""
    rule: ShiftMap | None
    """In their place, if the file's coefficients are dimensionful, so that the shifts follow the CKM parameters."""
    left_out: NeglectedOperators
    given: running.WilsonPoint

    @property
    def coefficients(self) -> list[str]:
        """Return the theory's coefficients that it moves, under their names in the flavio basis."""
        moved = {name.removesuffix("_im") for name in (self.rule.outputs if self.rule else self.shifts)}
        return [key for key, shift in SHIFTS.items() if shift in moved]


@cache
def flavio_names() -> dict[str, bool]:
    """Return the names of the flavio basis in the form of `running.basis_names`. None of those that we read is real."""
    groups = read_document(DATA / "wcxf-names.yaml")
    return {
        f"{structure}_{flavour}".rstrip("_"): False
        for group in groups
        for structure in group["structures"]
        for flavour in group["flavours"]
    }


def own_shifts(
    values: Mapping[str, complex], known: Collection[str]
) -> tuple[dict[str, complex], dict[str, complex]]:
    """Split `values` of the flavio basis into the shifts that are `known`, under our names, and the rest."""
    ours = {SHIFTS[name]: value for name, value in values.items() if SHIFTS.get(name) in known}
    return ours, {name: value for name, value in values.items() if SHIFTS.get(name) not in known}


def real_parts(shifts: Mapping[str, complex]) -> dict[str, float]:
    """Return the real part of each of `shifts`, and its imaginary part under the name with `_im`."""
    return {
        name + suffix: part
        for name, value in shifts.items()
        for suffix, part in (("", value.real), ("_im", value.imag))
    }


def _values(content: WcxfFile, names: Mapping[str, bool], document: Any, file: Path) -> dict[str, complex]:
    values, spelling = dict[str, complex](), {fold(name): name for name in names}
    for key, value in content.values.items():
        with at(place_of(document, Place(file), "values", key)):
            name = key if key in names else spelling.get(fold(key))
            name = name or running.known_coefficient(key, names, content.basis)
            if name in values:
                raise InputError(f"{name} is given twice")
            if names[name] and abs(value.Im) > 1e-6 * abs(value.Re) + 1e-20:
                raise InputError(f"{name} is real")
            values[name] = value.Re if names[name] else complex(value.Re, value.Im)
    return values


def read_point(file: Path, known: Collection[str], central: Mapping[str, float]) -> WcxfPoint:
    """Return the point in a WCxf `file`. `known` holds the theory's parameters, and `central` their values."""
    document = read_document(file)
    content = validate(WcxfFile, document, Place(file))
    is_ours, rule = (fold(content.eft), fold(content.basis)) == ("wet", "flavio"), None
    with at(file):
        if is_ours and OWN_SCALES[0] <= content.scale <= OWN_SCALES[1]:
            eft, basis, values = "WET", "flavio", _values(content, flavio_names(), document, file)
            shifts, others = own_shifts(values, known)
            shifts = run_shifts(shifts, content.scale, central)
        else:
            eft, basis = running.proper_basis(content.eft, content.basis)
            with at(place_of(document, Place(file), "scale")):
                running.check_scale(eft, content.scale)
            values = _values(content, running.basis_names(eft, basis), document, file)
            constants = tuple((name, central[name]) for name in running.CONSTANTS)
            run = partial(running.match_and_run, values, content.scale, eft, basis)
            shifts, others = own_shifts(found := run(constants), known)
            if basis not in running.WITH_CKM:
                at_other_ckm = [run(running.with_other_ckm(constants))] if eft == "SMEFT" else None
                shifts, rule = {}, ShiftMap.of({}, [found], at_other_ckm, known, constants, file)
    floors = real_parts({name: negligible(key) * (1 + 1j) for key, name in SHIFTS.items()})
    parts = real_parts(shifts)
    kept = {name: value for name, value in parts.items() if abs(value) > floors[name] and name in known}
    left_out, given = (
        NeglectedOperators.of(others, str(file)),
        running.WilsonPoint(values, content.scale, eft, basis),
    )
    return WcxfPoint(kept, rule if rule and rule.outputs else None, left_out, given)


def as_wcxf(shifts: Mapping[str, complex], scale: float) -> dict[str, Any]:
    """Return the content of a WCxf file with these `shifts` at `scale`, in GeV."""
    values = {key: shifts[name] for key, name in SHIFTS.items() if abs(shifts.get(name, 0)) > negligible(key)}
    numbers = {
        key: {"Re": value.real, "Im": value.imag} if value.imag else value.real
        for key, value in values.items()
    }
    return {"eft": "WET", "basis": "flavio", "scale": scale, "values": numbers}
