# What the amplitudes of all exclusive decays are made of.

from bfit.physics.engine.lanes cimport Lanes, Phased, State, Weak, phased, weak

# C7 and C9 include the loops that multiply the form factors.
cdef struct CouplingLanes:
    Phased C7, C9
    Weak C10, C7p, C9p, C10p

cdef struct Couplings:
    double complex C7, C9, C10, C7p, C9p, C10p

cdef struct ScalarLanes:
    Weak CS, CP, CSp, CPp

cdef struct Scalars:
    double complex CS, CP, CSp, CPp

# Of one amplitude: the form factor v beside C9 and C10, the form factor t beside C7, and the non-local terms y.
cdef struct HadronicLanes:
    Lanes v, t
    Phased y

cdef struct Hadronic:
    double v, t
    double complex y

# For left- and right-handed leptons.
cdef struct Chiral:
    double complex L, R


cdef inline Couplings couplings(const CouplingLanes* c, int i, State cp) noexcept nogil:
    return Couplings(
        phased(&c.C7, i, cp), phased(&c.C9, i, cp), weak(&c.C10, i, cp),
        weak(&c.C7p, i, cp), weak(&c.C9p, i, cp), weak(&c.C10p, i, cp),
    )


cdef inline Scalars scalars(const ScalarLanes* c, int i, State cp) noexcept nogil:
    return Scalars(weak(&c.CS, i, cp), weak(&c.CP, i, cp), weak(&c.CSp, i, cp), weak(&c.CPp, i, cp))


cdef inline Hadronic hadronic(const HadronicLanes* h, int i, State cp) noexcept nogil:
    return Hadronic(h.v[i], h.t[i], phased(&h.y, i, cp))


cdef inline Chiral chiral(double norm, Couplings c, double parity, Hadronic h) noexcept nogil:
    """norm × {[(C9 ± C9′) ∓ (C10 ± C10′)] v + (C7 ± C7′) t + y}; the parity is the sign of the primed terms."""
    cdef double v = norm * h.v
    cdef double complex vector = v * (c.C9 + parity * c.C9p) + norm * h.t * (c.C7 + parity * c.C7p) + norm * h.y
    cdef double complex axial = v * (c.C10 + parity * c.C10p)
    return Chiral(vector - axial, vector + axial)
