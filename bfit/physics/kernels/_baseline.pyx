"""The kernels for any CPU."""

from bfit.physics.engine.ckm cimport Ckm, ckm

include "driver.pxi"

cdef extern from *:
    """
    #ifdef __x86_64__
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512dq") && HAS("avx512vl"))
    """
    bint HAS_AVX2, HAS_AVX512


def instruction_sets():
    """Those that this CPU has, the fastest first."""
    present = {"avx512": HAS_AVX512, "avx2": HAS_AVX2, "baseline": True}
    return [name for name in present if present[name]]


def structs():
    """The catalogue, and the structs of a tape, as dicts of zeros."""
    zeros = np.zeros(1000 * LANES)
    cdef void* x = address(zeros)
    return catalogue(x), {
        "loads": (<Load*> x)[0], "sums": (<Sum*> x)[0], "summands": (<Summand*> x)[0], "steps": (<TapeStep*> x)[0],
        "nodes": (<Node*> x)[0], "shares": (<Share*> x)[0], "operations": (<Operation*> x)[0],
    }


def ckm_values(const double[:] A, const double[:] lambda_, const double[:] rhobar, const double[:] etabar):
    """An array (points, numbers) with the doubles of the struct Ckm, in its order."""
    result = np.empty((A.shape[0], sizeof(Ckm) // sizeof(double)))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t i
    for i in range(A.shape[0]):
        (<Ckm*> &out[i, 0])[0] = ckm(A[i], lambda_[i], rhobar[i], etabar[i])
    return result
