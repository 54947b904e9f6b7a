# The data that all kernels share, and complex numbers in a form that vectorises.
#
# Points are evaluated in blocks. Each formula is written for one point, and is called in a loop over the lanes
# of the block that the compiler turns into SIMD code. So formulas must not branch on a point's values, and may
# call no library function but sqrt.
#
# A kernel's input is a struct of the four types below. Python fills it by the names of its fields.
# The parts called odd change sign under CP conjugation.

# setup.py chooses each build's lanes. For single precision, it compiles copies of all .pxd files with floats.
cdef extern from *:
    """
    #include <math.h>
    #define SQRT(x) (sizeof(double) == 4 ? sqrtf(x) : (double) sqrt(x))
    #define ROUNDER ((double) (3LL << (sizeof(double) == 4 ? 22 : 51)))
    """
    enum: LANES
    const double M_SQRT2
    const double ROUNDER  # adding it rounds to the nearest integer
    double sqrt "SQRT"(double x) noexcept nogil

ctypedef double Real
ctypedef double[LANES] Lanes

# With a strong phase alone.
cdef struct Strong:
    Lanes re, im

# With a weak phase alone.
cdef struct Weak:
    Lanes re, odd_im

# With both.
cdef struct Phased:
    Lanes re, im, odd_re, odd_im

# The factors of the even and of the odd parts: (1, 1) for the decay of the b quark, and (1, −1) for its conjugate.
cdef struct State:
    double even, odd

# One decay at one q². The weight holds the quadrature weight and every constant factor of the rate.
# y is half the relative width difference of the parent.
cdef struct Node:
    double weight, q2, M, m, m_l, E, sqrt_lambda, beta, y


cdef inline double complex pair(double re, double im) noexcept nogil:
    cdef double complex z = 0
    z.real = re
    z.imag = im
    return z


cdef inline double complex strong(const Strong* z, int i) noexcept nogil:
    return pair(z.re[i], z.im[i])


cdef inline double complex weak(const Weak* z, int i, State cp) noexcept nogil:
    return pair(cp.even * z.re[i], cp.odd * z.odd_im[i])


cdef inline double complex phased(const Phased* z, int i, State cp) noexcept nogil:
    return pair(cp.even * z.re[i] + cp.odd * z.odd_re[i], cp.even * z.im[i] + cp.odd * z.odd_im[i])


cdef inline double abs2(double complex z) noexcept nogil:
    return z.real * z.real + z.imag * z.imag


cdef inline double complex conj(double complex z) noexcept nogil:
    return pair(z.real, -z.imag)


cdef inline double complex inverse(double complex z) noexcept nogil:
    return conj(z) * (1 / abs2(z))


cdef inline double complex exp_i(double phase) noexcept nogil:
    """Good to 1e-13, or to rounding: the Taylor series at an eighth of the reduced angle, squared three times."""
    cdef double two_pi = 6.283185307179586
    cdef double turns = (phase * (1 / two_pi) + ROUNDER) - ROUNDER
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
