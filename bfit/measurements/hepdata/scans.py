"""A likelihood scan: one or two observables, and a column whose heading says which function of L it holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from bfit.arrays import Array
from bfit.errors import InputError, at
from bfit.measurements.hepdata.tables import HepdataTable, finite
from bfit.measurements.hepdata.text import is_half_rate, plain, quoted, unit_factor

Kind = Literal["likelihood", "log_likelihood", "nll", "chi2"]
KINDS = get_args(Kind)
TO_CHI2 = {"log_likelihood": -2, "nll": 2, "chi2": 1}
ADVICE = "as in `table: {file: …, %s}`"

_DIFFERENCE = r"(?:delta|δ|d)?"
_CHI2 = re.compile(rf"{_DIFFERENCE}(?:chi|χ)(?:\*\*)?(?:2|sq\w*)(?:-(?:chi|χ)2?\(?(?:min|best|0)\)?2?)?")
_L = r"\(?(?:likelihood|l|lambda)"
_LOGARITHM = re.compile(
    rf"(?P<minus>-|negative)?(?P<two>2)?(?:\*|times|cdot|×)?[(\[]?(?P<delta>delta|δ|d)?\(?(?P<inner>-|negative)?"
    rf"(?P<again>2)?(?:(?P<nll>nll)|ll|(?:ln|log)-?{_L})(?:\)|\]|[-/](?:nll|(?:ln|log)?{_L})\(?(?:best|max|min|0))*"
)
_LIKELIHOOD = re.compile(r"(?:relative|normali[sz]ed)?(?:likelihood(?:ratio)?|l(?:/l\(?(?:best|max|0)\)?)?)")


@dataclass(frozen=True)
class Variable:
    """One column of a likelihood scan: its heading, and a value for each row."""

    name: str
    units: str
    values: Array
    reactions: tuple[str, ...] = ()
    """What its table says of the decay."""


def is_scan(table: HepdataTable, labels: Iterable[str]) -> bool:
    """Return whether the table has no errors, and one of these labels as an independent variable."""
    variables = {plain(setting.name) for row in table.rows[:1] for setting in row}
    return not table.has_errors and not variables.isdisjoint(map(plain, labels))


def variables_of(table: HepdataTable) -> tuple[list[Variable], list[Variable]]:
    """Return a table's independent variables, at the centres of any bins, and its dependent ones."""
    said = (*(str(q.value) for column in table.columns for q in column.qualifiers), *table.reactions)
    with at(table.place.file):
        independent = []
        for own in zip(*table.rows, strict=True):
            values = [finite(s.value) if isinstance(s.value, str) else sum(s.value) / 2 for s in own]
            independent.append(Variable(own[0].name, own[0].units, np.array(values), said))
        return independent, [
            Variable(column.name, column.units, np.array([finite(cell["value"]) for cell in column.cells]))
            for column in table.columns
        ]


def _heading(name: str) -> str:
    return re.sub(r"^(?:profiled?|observed)", "", plain(name))


def holds_likelihood(heading: str) -> bool:
    """Return whether a column's heading names a likelihood, its logarithm or χ²."""
    return any(pattern.fullmatch(_heading(heading)) for pattern in (_CHI2, _LOGARITHM, _LIKELIHOOD))


def _factor_to_chi2(height: Variable) -> float | None:
    text = _heading(height.name)
    if _CHI2.fullmatch(text):
        return 1
    if not (match := _LOGARITHM.fullmatch(text)):
        return None
    # Δ ln L is written for either sign, and its zero at the best fit tells which.
    rises = bool(match["delta"]) and height.values.max() > -height.values.min()
    is_negative = match["minus"] or match["inner"] or match["nll"] or rises
    return (1 if match["two"] or match["again"] else 2) * (1 if is_negative else -1)


def _heights(height: Variable, kind: Kind | None) -> tuple[str, Array]:
    """As a key of a TableEntry."""
    kind = kind or (height.name if height.name in KINDS else None)  # type: ignore[assignment]
    if kind == "likelihood" or (not kind and _LIKELIHOOD.fullmatch(_heading(height.name))):
        return "likelihood", height.values
    if not (factor := TO_CHI2[kind] if kind else _factor_to_chi2(height)):
        raise InputError(
            f"the heading '{height.name}' does not make clear what it holds; say which of {', '.join(KINDS)}, "
            + ADVICE % "kind: nll"
        )
    return "chi2", factor * height.values


def _unit(axis: Variable, name: str, unit: float | list[float | None] | None, index: int) -> float:
    """One `unit` stands for the heading's. In a list it is the whole factor."""
    if isinstance(unit, list) and (own := unit[index]):
        return own
    is_half = is_half_rate(name, [axis.name, *axis.reactions])
    if isinstance(unit, float):
        if is_half:
            raise InputError(
                f"'{axis.name}' is a rate to K_S or K_L, and bfit's K⁰ has twice that. "
                "Give the whole factor, in a `unit` for each observable"
            )
        return unit
    if (factor := unit_factor(axis.name, axis.units)) is None:
        raise InputError(
            f"the heading '{axis.name}' does not make clear what its values are to be multiplied by; give that factor, "
            + ADVICE % "unit: 1e-9"
        )
    return factor * (2 if is_half else 1)


def as_table(
    axes: list[Variable], names: list[str], heights: list[Variable], kind: Kind | None, unit: Any
) -> dict[str, Any]:
    """Return the keys of a TableEntry for the observables `names`, from a row for each node of the grid, in any order.

    `heights` must be the one column of the likelihood. `kind` and `unit` overrule the headings.
    """
    if not heights:
        raise InputError(f"it has no column for the likelihood, such as {', '.join(KINDS)}")
    if len(heights) > 1:
        raise InputError(
            f"choose one of {quoted(height.name for height in heights)}, " + ADVICE % "column: …"
        )
    if isinstance(unit, list) and len(unit) != len(axes):
        raise InputError("give one `unit`, or one for each observable")
    units = [_unit(axis, name, unit, k) for k, (axis, name) in enumerate(zip(axes, names, strict=True))]
    nodes, indices = zip(*(np.unique(axis.values, return_inverse=True) for axis in axes), strict=True)
    shape = [len(own) for own in nodes]
    rows = np.asarray(np.ravel_multi_index(indices, shape))
    if not len(rows) == len(set(rows.tolist())) == np.prod(shape):
        counts = " and ".join(f"{n} values of {axis.name}" for n, axis in zip(shape, axes, strict=True))
        raise InputError(f"each node of the grid needs one row, but there are {len(rows)} rows for {counts}")
    key, values = _heights(heights[0], kind)
    grid = {name: (own * factor).tolist() for name, own, factor in zip("xy", nodes, units, strict=False)}
    return grid | {key: values[rows.argsort()].reshape(shape).tolist()}
