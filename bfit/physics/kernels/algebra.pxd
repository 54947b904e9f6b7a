# Complex numbers in a form that vectorises.

from bfit.physics.kernels.layout cimport ComplexLanes


cdef inline double complex pair(double re, double im) noexcept nogil:
    cdef double complex z = 0
    z.real = re
    z.imag = im
    return z


cdef inline double complex lane(const ComplexLanes* z, int i) noexcept nogil:
    return pair(z.re[i], z.im[i])


cdef inline void store(ComplexLanes* z, int i, double complex value) noexcept nogil:
    z.re[i] = value.real
    z.im[i] = value.imag


cdef inline double abs2(double complex z) noexcept nogil:
    return z.real * z.real + z.imag * z.imag


cdef inline double complex conj(double complex z) noexcept nogil:
    return pair(z.real, -z.imag)


cdef inline double complex inverse(double complex z) noexcept nogil:
    return conj(z) * (1 / abs2(z))


cdef inline double complex exp_i(double phase) noexcept nogil:
    """Good to 1e-13: the Taylor series at an eighth of the reduced angle, squared three times."""
    cdef double two_pi = 6.283185307179586
    # Adding 1.5 × 2⁵² rounds to the nearest integer.
    cdef double turns = (phase * (1 / two_pi) + 6755399441055744.0) - 6755399441055744.0
    cdef double x = (phase - two_pi * turns) / 8, y = x * x
    cdef double complex z = pair(
        1 + y * (-1 / 2. + y * (1 / 24. + y * (-1 / 720. + y * (1 / 40320. + y * (
            -1 / 3628800. + y * (1 / 479001600.)))))),
        x * (1 + y * (-1 / 6. + y * (1 / 120. + y * (-1 / 5040. + y * (1 / 362880. + y * (
            -1 / 39916800.)))))),
    )
    z = z * z
    z = z * z
    return z * z
