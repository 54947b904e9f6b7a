"""The value of a cell and its errors, in our units."""

import re
from dataclasses import dataclass
from math import hypot, isclose

from bfit.errors import InputError, at
from bfit.measurements.hepdata.cells import HepdataEntry, TableCell
from bfit.measurements.hepdata.tables import finite, is_empty
from bfit.measurements.hepdata.text import has_factor, known_label, plain, quoted, unit_factor

UNLABELLED = "error"
"""As HEPData shows it."""
SAME = 0.05
"""Errors that have two digits agree to this."""
_TOTAL = re.compile(
    r"(?:tot(?:al)?|combined|stat\w*\.?(?:\+|oplus|⊕|and|&)sys\w*\.?)[,.]?(?:err(?:or)?|unc(?:ert(?:ainty)?)?|exp\w*)?\.?"
)


@dataclass(frozen=True)
class Shift:
    """One source of error. `plus` and `minus` name its two variations, and either may go either way."""

    label: str
    plus: float
    minus: float
    share: float = 0.0
    """Its size relative to the value, if it is given in percent. A value of zero has one too."""

    @property
    def up(self) -> float:
        """The size of the upward error."""
        return max(self.plus, self.minus, 0)

    @property
    def down(self) -> float:
        """The size of the downward error."""
        return -min(self.plus, self.minus, 0)

    @property
    def mean(self) -> float:
        """The mean size of the two sides, with the sign of the effect of the variation `plus`."""
        return (self.up + self.down) / 2 * (1 if self.plus >= self.minus else -1)


@dataclass(frozen=True)
class DataPoint:
    """A cell's value and its sources of error, already multiplied by `unit`."""

    cell: TableCell
    unit: float
    value: float
    shifts: list[Shift]

    def error(self, labels: list[str] | None = None) -> float:
        """Return the symmetrised error of the sources with these labels, or of all, in quadrature."""
        return hypot(*(shift.mean for shift in self.shifts if labels is None or shift.label in labels))

    def sides(self, labels: list[str]) -> tuple[float, float]:
        """Return the errors below and above of the sources with these labels."""
        own = [shift for shift in self.shifts if shift.label in labels]
        return hypot(*(shift.down for shift in own)), hypot(*(shift.up for shift in own))


def error_labels(cells: list[TableCell]) -> list[str]:
    """Return the distinct labels of the cells' errors, in the table's order."""
    errors = (error for cell in cells for error in cell.content.get("errors", []))
    return list(dict.fromkeys(error.get("label") or UNLABELLED for error in errors))


def _default_labels(labels: list[str]) -> list[str]:
    """The total alone where there is one, else all."""
    totals = [label for label in labels if _TOTAL.fullmatch(plain(label))]
    if len(totals) == 1:
        beside = [label for label in labels if not plain(label).startswith(("stat", "sys"))]
        if plain(totals[0]).startswith("stat") and beside:
            raise InputError(
                f"'{totals[0]}' may not contain '{beside[0]}'; choose among {quoted(labels)} with `errors:`"
            )
        return totals
    others = [label for label in labels if not plain(label).startswith("stat")]
    # The total of the systematic errors beside its parts, or a total that we do not know as one.
    sums = [label for label in others if "tot" in plain(label)]
    if sums and (len(others) > 1 or ("sys" not in plain(sums[0]) and len(labels) > 1)):
        raise InputError(
            f"'{sums[0]}' may contain other errors; choose among {quoted(labels)} with `errors:`"
        )
    return labels


def _unit_of(entry: HepdataEntry, cell: TableCell) -> float:
    qualifiers = (str(q.value) for q in cell.column.qualifiers if plain(q.name) in ("unit", "units"))
    units = cell.column.units or next(qualifiers, "")
    stated = unit_factor(cell.column.name, units) and unit_factor(cell.label, units)
    if isinstance(entry.unit, dict):
        own = [factor for label, factor in entry.unit.items() if plain(label) == plain(cell.label)]
        if own:
            return own[0]
    elif entry.unit is not None:
        if stated and has_factor(units) and not isclose(stated, entry.unit):
            raise InputError(
                f"`unit` is {entry.unit:g}, but the table gives '{cell.label}' in units of {stated:g}. "
                f"Leave `unit` out or, to overrule the table, write `unit: {{'{cell.label}': {entry.unit:g}}}`"
            )
        if cell.is_half_rate:
            raise InputError(
                f"'{cell.label}' is a rate to K_S or K_L, and bfit's K⁰ has twice that. Give the whole factor, "
                f"as in `unit: {{'{cell.label}': {2 * entry.unit:g}}}`"
            )
        return entry.unit
    if stated is None:
        raise InputError(
            f"the header of '{cell.label}'"
            + f", with units '{units}'," * bool(units)
            + " does not make clear what its "
            "values are to be multiplied by; give that factor with `unit:`"
        )
    return stated * (2 if cell.is_half_rate else 1)


def _size(text: str | None, value: float) -> float:
    if text is None or is_empty(text):
        return 0.0
    # A relative error scales the value, whatever its sign.
    return finite(text[:-1]) * value / 100 if text.endswith("%") else finite(text)


def _sizes(texts: list[str | None], value: float) -> tuple[float, float]:
    """Plus and minus, of one text or of two."""
    return _size(texts[0], value), _size(texts[-1], value) * (1 if len(texts) == 2 else -1)


def _point(cell: TableCell, unit: float, labels: list[str] | None) -> DataPoint:
    if not cell.content.get("errors"):
        raise InputError(
            f"{cell} is '{cell.content['value']}', without errors; leave it out with `bins:` or `observables:`"
        )
    value, shifts = finite(cell.content["value"]), []
    labels = labels or _default_labels(error_labels([cell]))
    for error in cell.content["errors"]:
        if (label := error.get("label") or UNLABELLED) not in labels:
            continue
        texts = (
            [error["symerror"]] if "symerror" in error else [error["asymerror"][s] for s in ("plus", "minus")]
        )
        plus, minus = _sizes(texts, value)
        if plus * minus > 0 and plain(label).startswith(("stat", "tot")):
            raise InputError(f"both sides of the error '{label}' have one sign; a downward error is negative")
        is_relative = any("%" in (text or "") for text in texts)
        share = Shift(label, *_sizes(texts, value or 1)).mean / (value or 1) if is_relative else 0.0
        shifts.append(Shift(label, unit * plus, unit * minus, share))
    if not (any(shift.up for shift in shifts) and any(shift.down for shift in shifts)):
        raise InputError(f"{cell} needs errors on both sides, and a downward one is negative; see `errors:`")
    return DataPoint(cell, unit, unit * value, shifts)


def _refuse_hidden_sums(points: list[DataPoint]) -> None:
    """Under whatever label, an error that equals others in quadrature in every cell is probably their total."""
    labels = list(dict.fromkeys(shift.label for point in points for shift in point.shifts))
    for label in labels:
        others = [other for other in labels if other != label]
        own_parts = [other for other in others if plain(other).startswith(plain(label))]
        named_alone = re.fullmatch(
            r"(?:stat(?:istical)?|sys(?:t(?:ematic)?)?|norm[a-z]*|lumi[a-z]*)\.?", plain(label)
        )
        for parts in (own_parts, [] if named_alone else others):
            if len(parts) > 1 and all(
                isclose(p.error([label]), p.error(parts), rel_tol=SAME) for p in points
            ):
                raise InputError(
                    f"'{label}' equals {quoted(parts)} in quadrature, so it may be their total; "
                    f"choose among {quoted(labels)} with `errors:`"
                )


def read_points(entry: HepdataEntry, cells: list[TableCell]) -> list[DataPoint]:
    """Return each cell's value, with the errors that the entry chooses, in bfit's units."""
    known = error_labels(cells)
    labels = [known_label(label, known, "label in `errors`,") for label in entry.errors or []]
    for label in entry.unit if isinstance(entry.unit, dict) else ():
        known_label(label, (cell.label for cell in cells), "label in `unit`,")
    points = []
    for cell in cells:
        unit = _unit_of(entry, cell)
        with at(cell.content.place):
            points.append(_point(cell, unit, labels))
    if not labels:
        _refuse_hidden_sums(points)
    read = [shift.label for point in points for shift in point.shifts]
    for label in (known_label(label, known, "label in `shared_errors`,") for label in entry.shared_errors):
        if label not in read:
            raise InputError(
                f"of the errors only {quoted(dict.fromkeys(read))} would be read; to share '{label}', "
                "list it and the other parts under `errors:`"
            )
    return points
