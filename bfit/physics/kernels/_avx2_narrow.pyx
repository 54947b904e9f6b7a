"""The kernels for a few points at a time, for x86-64 CPUs with AVX2 and FMA."""

include "driver.pxi"
