"""The points that users give, from Python or in a CSV file."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from bfit.arrays import Array
from bfit.config.checked import Config
from bfit.config.derived import Derivation
from bfit.config.parameters import check_parameter
from bfit.errors import InputError, at, error_at, fold, known_name
from bfit.parsing.csv_tables import NumericTable, read_table
from bfit.parsing.document import Place
from bfit.physics.eft.shift_map import SHIFTS
from bfit.runtime.recent import Recent

Points = ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True)
class NamedPoints:
    """Points (n, columns), with the parameter that each column holds."""

    columns: list[str]
    values: Array
    pick: slice | int
    """Takes the first axis off a result again, if one point was given."""

    def with_columns(self, names: Sequence[str], central: Mapping[str, float]) -> Array:
        """Return the points with the columns `names`, where those that were not given are `central`."""
        if self.columns == list(names):
            return self.values
        values = np.tile(np.array([central[name] for name in names]), (len(self.values), 1))
        places = {name: k for k, name in enumerate(self.columns)}
        shared = [k for k, name in enumerate(names) if name in places]
        values[:, shared] = self.values[:, [places[names[k]] for k in shared]]
        return values


class PointReader:
    """Reads a user's points. Those without names of their own have the columns `names`."""

    def __init__(self, names: Sequence[str], config: Config) -> None:
        self._names, self._config, self._columns = list(names), config, Recent(partial(_columns, config))

    def __call__(self, points: Points) -> NamedPoints:
        points = _by_name(points, self._config.parameters)
        columns = self._columns(tuple(points)) if isinstance(points, Mapping) else self._names
        try:
            if isinstance(points, Mapping) and set(map(type, points.values())) <= {float, int, np.float64}:
                points = list(points.values())  # type: ignore[assignment]
            elif isinstance(points, Mapping):
                arrays = np.broadcast_arrays(*(np.asarray(value) for value in points.values()))
                points = np.stack(arrays, axis=-1) if arrays else np.empty(0)
            values = np.asarray(points).astype(float, casting="same_kind", copy=False)
        except (TypeError, ValueError):
            raise InputError(
                "the points must be real numbers, in columns of equal length; imaginary parts have names of their "
                "own, such as dC9_im"
            ) from None
        if values.ndim not in (1, 2) or values.shape[-1] != len(columns):
            raise InputError(
                f"expected points of shape (n, {len(columns)}), with the columns in .names, not {values.shape}"
            )
        if not np.isfinite(values).all():
            raise InputError("the points must be finite numbers")
        pick = slice(None) if values.ndim == 2 else 0
        return NamedPoints(columns, np.ascontiguousarray(np.atleast_2d(values)), pick)


def _by_name(points: Any, known: Collection[str]) -> Points:
    """As a dict, whatever has names: a data frame, a row or column of one, a structured array, a list of records."""
    if isinstance(points, Mapping) or (type(points) is np.ndarray and not points.dtype.names):
        return points
    if hasattr(points, "dims") and hasattr(points, "to_pandas"):
        points = points.to_pandas()
    if hasattr(points, "reset_index") and points.ndim == 2:
        # A data frame's index may hold a parameter's values, or the parameters' names.
        points = points.reset_index() if set(points.index.names) & set(known) else points
        if points.index.isin(list(known)).any() and not points.columns.isin(list(known)).any():
            points = points.T
    if fields := getattr(points, "_fields", None):
        return dict(zip(fields, points, strict=True))
    if isinstance(points, list | tuple) and points and isinstance(_by_name(points[0], known), Mapping):
        records: list[Any] = [_by_name(record, known) for record in points]
        if any(not isinstance(record, Mapping) or record.keys() != records[0].keys() for record in records):
            raise InputError("the points in a list must all name the same parameters")
        return {key: [record[key] for record in records] for key in records[0]}
    labels = [getattr(getattr(points, "dtype", None), "names", None)]
    labels += [getattr(points, attribute, None) for attribute in ("column_names", "columns", "index")]
    keys = next((list(own) for own in labels if own is not None and not callable(own)), [])
    if any(isinstance(key, str) for key in keys):
        return {key: points[key] for key in keys if key not in RESULTS or key in known}
    if isinstance(name := getattr(points, "name", None), str) and hasattr(points, "to_numpy"):
        return {name: points}
    if keys != list(range(len(keys))):
        raise InputError("the columns must be labelled with the parameters' names, or not at all")
    return cast(ArrayLike, points)


def _columns(config: Config, keys: Sequence[object]) -> list[str]:
    settable = dict.fromkeys(config.settable)
    columns = [str(key) if key in settable else known_name(str(key), settable, "parameter") for key in keys]
    if len(set(columns)) < len(columns):
        raise InputError("a parameter is given twice, in two spellings")
    moved = Derivation.of(
        config.rules, columns, {name: p.central for name, p in config.parameters.items()}
    ).names
    if config.theory and (inside := [name for name in moved if name in config.theory.inputs]):
        raise InputError(f"{inside[0]} is inside the kernels' tables; set it under the config's `parameters`")
    return columns


RESULTS = ("weight", "log_likelihood", "log_prior", "mode")
"""Columns of our own output, which may be read again."""


def _letters(name: str) -> str:
    """What stays of ΔC9, dC_9 and C9_NP [GeV] alike."""
    text = re.sub(r"[^\w+*]|_", "", re.sub(r"\[.*\]$", "", fold(name)))
    # Im(C9) is C9_im, and Re(C9) is C9.
    text = re.sub(r"^(?:(im)|re)((?:d|δ|delta)?c[\dsplr].*)", lambda m: m[2] + (m[1] or ""), text)
    return re.sub(r"^d?(c.*)np$", r"d\1", re.sub("^(delta|δ)", "d", text))


def _is_slip(a: str, b: str) -> bool:
    """One wrong letter or two swapped, which is much of a short name."""
    wrong = sum(x != y for x, y in zip(a, b, strict=False))
    return len(a) == len(b) > 2 and (wrong == 1 or (wrong == 2 and sorted(a) == sorted(b)))


def _nearly(heading: str, names: Collection[str]) -> str | None:
    if (shift := SHIFTS.get(heading)) in names:
        return shift
    text, spelling = _letters(heading[:200]), {_letters(name): name for name in names}
    near = get_close_matches(text, spelling, n=1, cutoff=0.75) or [n for n in spelling if _is_slip(text, n)]
    return spelling[near[0]] if near else None


def read_points(file: Path, config: Config) -> NumericTable:
    """Read a table of points. A heading that only resembles a parameter is refused, and others are skipped."""
    table = read_table(file, config.settable)
    for heading in table.skipped:
        if heading.removeprefix("sample_") not in RESULTS and (name := _nearly(heading, config.settable)):
            raise error_at(
                file,
                f"the column '{heading}' is no parameter; did you mean '{name}'? "
                "To have it skipped, give it a name unlike any parameter's",
            )
    if config.theory_set:
        for name, column in zip(table.names, table.values.T, strict=True):
            for row in (column.argmin(), column.argmax()):
                with at(Place(file, table.lines[row], name)):
                    check_parameter(name, column[row], config.theory_set)
    return table
