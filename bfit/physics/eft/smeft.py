"""Map coefficients of the Warsaw basis at a high scale linearly to our shifts."""

from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from bfit.arrays import Array
from bfit.errors import InputError, listed, point_text
from bfit.parsing.schema import Real, Section
from bfit.physics.eft import running
from bfit.physics.eft.running import Constants
from bfit.physics.eft.shift_map import SHIFTS, ShiftMap
from bfit.physics.neglected import NeglectedOperators, noticeable

STEP = 0.01
"""A slope is taken at this share of a coefficient's range, so that the map is best near the SM."""
TOLERANCE = 0.005
"""Of a shift's largest value over the prior."""


class SmeftSection(Section):
    """The section `smeft` of a config."""

    scale: Annotated[Real, AfterValidator(partial(running.check_scale, "SMEFT"))]
    """The scale in GeV at which the coefficients are given. They are in GeV⁻², so 1/TeV² is `1e-6`."""


def warsaw_names() -> frozenset[str]:
    """Return the names of the Warsaw basis, with `_im` for the imaginary part of each that has one."""
    is_real = running.basis_names("SMEFT", "Warsaw")
    return frozenset(is_real) | {f"{name}_im" for name, real in is_real.items() if not real}


@lru_cache(maxsize=512)
def _at_low_scale(
    point: tuple[tuple[str, float], ...], scale: float, constants: Constants
) -> dict[str, complex]:
    """Kept, since each takes most of a second and the scenarios of a scan share them."""
    values: dict[str, complex] = {}
    for name, value in point:
        key = name.removesuffix("_im")
        values[key] = values.get(key, 0) + (value if key == name else 1j * value)
    return running.match_and_run(values, scale, "SMEFT", "Warsaw", constants)


def corners_of(points: Array) -> Array:
    """Return a few of the `points` (n, d) that lie furthest out, so that each pair meets with both relative signs."""
    indices = np.arange(points.shape[1])
    choices = [
        indices < 0,
        indices >= 0,
        *((indices >> bit) & 1 for bit in range((len(indices) - 1).bit_length())),
    ]
    scaled = points / np.abs(points).max(axis=0).clip(1e-300)
    # The distance from zero decides where ties make two coefficients cancel along a direction.
    furthest = [
        (scaled @ np.where(choice, 1, -1) + np.abs(scaled).sum(axis=1) / 4).argmax() for choice in choices
    ]
    return np.unique(points[furthest], axis=0)


def smeft_map(
    scale: float, allowed: Mapping[str, Array], known: Collection[str], constants: Constants, place: object
) -> tuple[ShiftMap, NeglectedOperators]:
    """Return the map from the Warsaw basis at `scale` in GeV, and the operators that it leaves out.

    `allowed` has each Warsaw coefficient at points that span the prior, and `known` the theory's parameters.
    """
    if not allowed:
        raise InputError("`parameters` has no coefficient of the Warsaw basis, such as lq1_2223")
    names, points = tuple(allowed), np.column_stack(list(allowed.values()))
    # A range is rounded, so that points near its edge give the same slopes in every scenario of a scan.
    reach = np.array([float(f"{own:.3g}") for own in np.abs(points).max(axis=0)])
    corners = corners_of(points)
    exact = [_at_low_scale(tuple(zip(names, row, strict=True)), scale, constants) for row in corners.tolist()]
    # A coefficient that is fixed at zero still gets its slope, for `evaluate`.
    steps = np.where(reach > 0, STEP * reach, 1e-11)
    slopes, at_other_ckm = (
        [
            {key: value / step for key, value in _at_low_scale(((name, step),), scale, own).items()}
            for name, step in zip(names, steps.tolist(), strict=True)
        ]
        for own in (constants, running.with_other_ckm(constants))
    )
    lacking = {}
    for key in sorted(set().union(*slopes, *exact)):
        slope, found = (np.array([row.get(key, 0j) for row in rows]) for rows in (slopes, exact))
        if SHIFTS.get(key) not in known:
            lacking[key] = np.append(points @ slope, found)
            continue
        linear, largest = corners @ slope, max(reach @ np.abs(slope), np.abs(found).max())
        worst = np.abs(found - linear).argmax()
        if abs(found[worst] - linear[worst]) > TOLERANCE * largest + noticeable(key) / 10:
            raise InputError(
                f"the running is not linear over the prior: at {point_text(names, corners[worst], '.3g')}, "
                f"wilson finds {key} = {found[worst]:.4g}, and a linear map {linear[worst]:.4g}. "
                "Narrow the priors"
            )
    shifts = ShiftMap.of(
        dict(zip(names, steps / STEP, strict=True)), slopes, at_other_ckm, known, constants, place
    )
    return shifts, NeglectedOperators.of(lacking, f"smeft, over the ranges of {listed(names)}")
