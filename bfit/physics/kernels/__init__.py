"""The compiled kernels. One source, driver.pxi, is built for each instruction set."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from bfit.physics.kernels._baseline import instruction_sets, structs

USABLE = [f"{__name__}._{name}" for name in instruction_sets() if find_spec(f"{__name__}._{name}")]
"""The builds that run here, the fastest first."""

if TYPE_CHECKING:
    from bfit.physics.kernels._baseline import Kernel
else:
    Kernel = import_module(USABLE[0]).Kernel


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
