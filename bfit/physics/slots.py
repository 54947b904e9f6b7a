"""How the parameters that users name fill the slots of the kernels.

Most have one slot of their own. Shifts add to the slot of their coefficient, for one lepton or for both.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from bfit.arrays import Array
from bfit.physics.kernels import SLOTS

Ties = Mapping[str, tuple[str, float]]
"""A tied parameter is a factor times another."""

LEPTONS = {"mu": "leptons.0", "e": "leptons.1"}
_COEFFICIENT = re.compile(r"d?(C7p?|C9p?|C10p?)(?:_(mu|e))?(_im)?")
_CHARM = re.compile(r"charm_(minus|plus|0|K)(?:_(slope|high))?(_im)?")
_FORM_FACTOR = re.compile(r"ff_(\w+)_(\d)")


def shifts() -> dict[str, str]:
    """The name and the meaning of each shift."""
    names = {}
    for coefficient in ("C7", "C9", "C10", "C7p", "C9p", "C10p"):
        flavours = {"": ""} | ({} if "7" in coefficient else {"_mu": ", for muons", "_e": ", for electrons"})
        for flavour, text in flavours.items():
            names[f"d{coefficient}{flavour}"] = f"added to {coefficient}{text}"
            names[f"d{coefficient}{flavour}_im"] = f"added to {coefficient}_im{text}"
    return names


def slots_of(name: str) -> list[int]:
    """None, if the kernels do not know the name."""
    paths = [name]
    if match := _COEFFICIENT.fullmatch(name):
        field, leptons = match[1] + (match[3] or ""), [LEPTONS[match[2]]] if match[2] else LEPTONS.values()
        paths = [field] if "7" in field else [f"{lepton}.{field}" for lepton in leptons]
    elif match := _CHARM.fullmatch(name):
        paths = [f"charm.{match[1].replace('0', 'zero')}.{match[2] or 'low'}.{'im' if match[3] else 're'}"]
    elif match := _FORM_FACTOR.fullmatch(name):
        paths = [f"ff.{match[1]}.a{match[2]}"]
    return [SLOTS.index(path) for path in paths if path in SLOTS]


def linear_map(
    values: Mapping[str, float], ties: Ties, columns: Sequence[str], known: frozenset[str]
) -> tuple[Array, Array]:
    """The slots are offsets + points @ matrix. A tied parameter that is a column loses its tie."""
    offsets, matrix = np.zeros(len(SLOTS)), np.zeros((len(columns), len(SLOTS)))
    for name in sorted(values.keys() & known):
        source, factor = (name, 1.0) if name in columns else ties.get(name, (name, 1.0))
        if source in columns:
            matrix[columns.index(source), slots_of(name)] += factor
        else:
            offsets[slots_of(name)] += factor * values[source]
    return offsets, matrix


def wilson_shifts(
    values: Mapping[str, float], ties: Ties, standard_model: Mapping[str, float]
) -> dict[str, complex]:
    """Of C7 and C7p, and of the others for each lepton, from all that adds to them."""
    known = frozenset(standard_model)
    slots = linear_map(values, ties, [], known)[0] - linear_map(standard_model, {}, [], known)[0]
    names = [name for name in shifts() if name in ("dC7", "dC7p") or name.endswith(("_mu", "_e"))]
    return {name: complex(slots[slots_of(name)[0]], slots[slots_of(f"{name}_im")[0]]) for name in names}
