"""The kernels in single precision, for x86-64 CPUs with AVX2 and FMA."""

include "driver.pxi"
