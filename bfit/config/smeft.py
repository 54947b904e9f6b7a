"""Coefficients of the Warsaw basis at a high scale, as a linear map to our shifts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from bfit.arrays import Array, Number
from bfit.config.schema import Real, Section
from bfit.config.wcxf import running
from bfit.config.wcxf.files import SHIFTS
from bfit.config.wcxf.left_out import LeftOut, noticeable, size
from bfit.errors import InputError, listed, point_text

STEP = 0.01
"""A slope is taken at this share of a coefficient's range, so that the map is best near the SM."""
TOLERANCE = 0.005
"""Of a shift's largest value over the prior."""
TRACE = 0.003
"""A shift is dropped if it stays below this share of what is noticeable, and of its coefficient's main effect."""


class SmeftSection(Section):
    scale: Annotated[Real, AfterValidator(partial(running.check_scale, "SMEFT"))]
    """In GeV."""


@dataclass(frozen=True)
class SmeftMap:
    names: tuple[str, ...]
    shifts: tuple[str, ...]
    matrix: Array
    """A row for each name, and a column for each shift."""
    left_out: LeftOut

    def __call__(self, values: Mapping[str, Number]) -> dict[str, Array]:
        points = np.stack(np.broadcast_arrays(*(values[name] for name in self.names)), axis=-1)
        return dict(zip(self.shifts, np.moveaxis(points @ self.matrix, -1, 0), strict=True))


def warsaw_names() -> frozenset[str]:
    """With `_im` for the imaginary part of each that has one."""
    is_real = running.basis_names("SMEFT", "Warsaw")
    return frozenset(is_real) | {f"{name}_im" for name, real in is_real.items() if not real}


@lru_cache(maxsize=256)
def _at_low_scale(point: tuple[tuple[str, float], ...], scale: float, mu: float) -> dict[str, complex]:
    """Kept, since each takes most of a second and the scenarios of a scan share them."""
    values: dict[str, complex] = {}
    for name, value in point:
        key = name.removesuffix("_im")
        values[key] = values.get(key, 0) + (value if key == name else 1j * value)
    return running.match_and_run(values, scale, "SMEFT", "Warsaw", mu)


def _corners(low: Array, high: Array) -> Array:
    """The two extreme ones, and enough others that each pair of coefficients meets with both relative signs."""
    indices = np.arange(len(low))
    choices = [
        indices < 0,
        indices >= 0,
        *((indices >> bit) & 1 for bit in range((len(low) - 1).bit_length())),
    ]
    return np.unique([np.where(choice, high, low) for choice in choices], axis=0)


def _main_shifts(effects: Array) -> list[int]:
    """The columns that are more than traces, largest first: each costs time at every point, and is shown."""
    floors = TRACE * np.clip(effects.max(axis=1, keepdims=True, initial=0), TRACE, 1)
    return [
        k for k in np.argsort(-effects.max(axis=0), kind="stable").tolist() if (effects > floors)[:, k].any()
    ]


def smeft_map(
    scale: float, ranges: Mapping[str, tuple[float, float]], known: Collection[str], mu: float
) -> SmeftMap:
    """Over these ranges of Warsaw coefficients. `known` holds the names of the theory's parameters."""
    if not ranges:
        raise InputError("`parameters` has no coefficient of the Warsaw basis, such as lq1_2223")
    names, (low, high) = tuple(ranges), np.array(list(ranges.values()), dtype=float).T
    reach = np.maximum(abs(low), abs(high))
    corners = _corners(low, high)
    exact = [_at_low_scale(tuple(zip(names, corner.tolist(), strict=True)), scale, mu) for corner in corners]
    # A coefficient that is fixed at zero still gets its slope, for `evaluate`.
    steps = np.where(reach > 0, STEP * reach, 1e-11)
    slopes = [
        {key: value / step for key, value in _at_low_scale(((name, step),), scale, mu).items()}
        for name, step in zip(names, steps.tolist(), strict=True)
    ]
    keys = sorted(set().union(*slopes, *exact))
    matrix, found = (
        np.array([[row.get(key, 0j) for key in keys] for row in rows]) for rows in (slopes, exact)
    )
    largest = np.maximum(reach @ abs(matrix), abs(found).max(axis=0, initial=0))

    ours = [k for k, key in enumerate(keys) if SHIFTS.get(key) in known]
    for k in ours:
        linear = corners @ matrix[:, k]
        worst = abs(found[:, k] - linear).argmax()
        if abs(found[worst, k] - linear[worst]) > TOLERANCE * largest[k] + noticeable(keys[k]) / 10:
            raise InputError(
                f"the running is not linear over the prior: at {point_text(names, corners[worst], '.3g')}, "
                f"wilson finds {keys[k]} = {found[worst, k]:.4g}, and a linear map {linear[worst]:.4g}. "
                "Narrow the priors"
            )
    shifts = [SHIFTS[keys[k]] + suffix for suffix in ("", "_im") for k in ours]
    parts = np.hstack([matrix[:, ours].real, matrix[:, ours].imag])
    shown = _main_shifts(
        abs(parts) * steps[:, None] / STEP / (2 * [min(noticeable(keys[k]), 1) for k in ours])
    )
    if not shown:
        raise InputError(f"within these ranges, {listed(names)} would move none of this theory's operators")
    sizes = {
        key: max(
            sum(size(key, value) for value in reach * matrix[:, k]),
            *(size(key, value) for value in found[:, k]),
        )
        for k, key in enumerate(keys)
        if k not in ours
    }
    return SmeftMap(
        names,
        tuple(shifts[k] for k in shown),
        parts[:, shown],
        LeftOut.of(sizes, f"smeft, over the ranges of {listed(names)}"),
    )
