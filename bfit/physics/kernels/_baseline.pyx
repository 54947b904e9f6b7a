"""The kernels for any CPU."""

include "driver.pxi"

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #else
    #define HAS_AVX2 0
    #endif
    """
    bint HAS_AVX2


def cpu_has_avx2():
    return HAS_AVX2
