"""The compiled kernels. One source, driver.pxi, is built for each instruction set, precision and width."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from bfit.physics.kernels._baseline import instruction_sets, structs

if TYPE_CHECKING:
    from bfit.physics.kernels._baseline import Kernel

Build = Literal["", "single", "narrow"]
"""That for batches, that for batches in single precision, and that for a few points."""
NARROW = 8
"""Up to so many points, the narrow build is the quicker."""


def usable(build: Build = "") -> list[str]:
    """Return the modules of a build that run here, the fastest first. The plain ones can stand in for any."""
    names = [f"{__name__}._{name}{suffix}" for suffix in (f"_{build}", "") for name in instruction_sets()]
    return list(filter(find_spec, names))


@cache
def kernel_class(build: Build) -> "type[Kernel]":
    """Return the class that runs a tape in the fastest module of a build."""
    return import_module(usable(build)[0]).Kernel


@dataclass(frozen=True)
class Layout:
    """The layout of one kernel. The names of its rows, such as `couplings.C9.re`, come from its structs."""

    number: int
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


def _rows(struct: Any, path: str = "") -> tuple[str, ...]:
    if not isinstance(struct, dict):
        return (path[1:],)
    return tuple(row for name, field in struct.items() for row in _rows(field, f"{path}.{name}"))


_catalogue, _records = structs()
LAYOUTS = {name: Layout(number, _rows(x), _rows(out)) for name, (number, x, out) in _catalogue.items()}
RECORDS = {
    name: np.dtype([(key, np.intc if isinstance(zero, int) else float) for key, zero in struct.items()], True)
    for name, struct in _records.items()
}
"""The structs of a tape, as NumPy types."""
