# An inclusive rate is a quadratic form in the coefficients, which the sums that fill a kernel's input can evaluate.

from bfit.physics.engine.lanes cimport LANES, Lanes, Node

cdef struct Rate:
    Lanes rate


cdef inline void inclusive(Rate* out, const Rate* x, const Node* k) noexcept nogil:
    cdef int i
    for i in range(LANES):
        out.rate[i] += k.weight * x.rate[i]
