# The tabulated loop corrections at one q², and how the couplings enter them.

from bfit.physics.kernels.algebra cimport lane
from bfit.physics.kernels.couplings cimport Couplings
from bfit.physics.kernels.layout cimport ComplexLanes, Lanes

cdef struct Sectors:
    ComplexLanes top, up

# An invariant amplitude at large recoil: 𝒯 = ξ (a C7 + b) + c C7 + d.
cdef struct Invariant:
    Lanes a
    Sectors b
    Lanes c
    Sectors d

# At low recoil: 𝒞7 − C7eff and 𝒞9 − C9.
cdef struct Effective:
    ComplexLanes C7, C9
    Lanes C9_up


cdef inline double complex sectors(const Sectors* x, int i, double complex lambda_u) noexcept nogil:
    return lane(&x.top, i) + lambda_u * lane(&x.up, i)


cdef inline double C7_factor(const Invariant* T, int i, double xi) noexcept nogil:
    return xi * T.a[i] + T.c[i]


cdef inline double complex invariant(
    const Invariant* T, int i, double xi, double complex C7, double complex lambda_u
) noexcept nogil:
    cdef double complex top = xi * lane(&T.b.top, i) + lane(&T.d.top, i)
    cdef double complex up = xi * lane(&T.b.up, i) + lane(&T.d.up, i)
    return C7_factor(T, i, xi) * C7 + top + lambda_u * up


cdef inline double complex effective_C7(const Effective* loops, int i, Couplings c) noexcept nogil:
    return c.C7eff + lane(&loops.C7, i)


cdef inline double complex effective_C9(const Effective* loops, int i, Couplings c) noexcept nogil:
    return c.C9 + lane(&loops.C9, i) + loops.C9_up[i] * c.lambda_u
