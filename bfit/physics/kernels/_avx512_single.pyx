"""The kernels in single precision, for x86-64 CPUs with AVX-512."""

include "driver.pxi"
