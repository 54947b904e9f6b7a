"""The compiled kernels. One source, driver.pxi, is built for each instruction set."""

from importlib import import_module
from importlib.util import find_spec

from bfit.physics.kernels._baseline import PARAMETERS, Kernel, cpu_has_avx2

if cpu_has_avx2() and find_spec(f"{__name__}._avx2"):
    Kernel = import_module(f"{__name__}._avx2").Kernel  # type: ignore[misc]

__all__ = ["PARAMETERS", "Kernel"]
