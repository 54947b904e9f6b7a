"""The compiled kernels. One source, driver.pxi, is built for each instruction set."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from bfit.physics.kernels._baseline import SLOTS, instruction_sets

USABLE = [f"{__name__}._{name}" for name in instruction_sets() if find_spec(f"{__name__}._{name}")]
"""The builds that run here, the fastest first."""

if TYPE_CHECKING:
    from bfit.physics.kernels._baseline import Kernel
else:
    Kernel = import_module(USABLE[0]).Kernel

__all__ = ["SLOTS", "USABLE", "Kernel"]
