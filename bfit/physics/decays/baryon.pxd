# Unpolarised Λb → Λ(→ pπ)ℓℓ with massless leptons: Böer, Feldmann, van Dyk, 1410.2115.

from bfit.physics.decays.couplings cimport (
    Chiral, CouplingLanes, Couplings, Hadronic, HadronicLanes, chiral, couplings, hadronic
)
from bfit.physics.engine.lanes cimport LANES, M_SQRT2, Lanes, Node, State, abs2, conj, sqrt

cdef struct BaryonInput:
    CouplingLanes couplings
    HadronicLanes perp1, par1, perp0, par0
    Lanes alpha

cdef struct BaryonAmplitudes:
    Chiral perp1, par1, perp0, par0

cdef struct Moments:
    Lanes rate, K1ss, K1cc, K1c, K2ss, K2cc, K2c, K4sc, K4s


cdef inline BaryonAmplitudes amplitudes(
    const Node* k, Couplings c, Hadronic perp1, Hadronic par1, Hadronic perp0, Hadronic par0
) noexcept nogil:
    """Eqs. 3.12-3.16, without N."""
    cdef double s_plus = (k.M + k.m) * (k.M + k.m) - k.q2, s_minus = (k.M - k.m) * (k.M - k.m) - k.q2
    cdef BaryonAmplitudes A
    A.perp1 = chiral(-2 * sqrt(s_minus), c, +1, perp1)
    A.par1 = chiral(2 * sqrt(s_plus), c, -1, par1)
    A.perp0 = chiral(sqrt(2 * s_minus / k.q2), c, +1, perp0)
    A.par0 = chiral(-sqrt(2 * s_plus / k.q2), c, -1, par0)
    return A


cdef inline double plus(Chiral a, Chiral b) noexcept nogil:
    return (a.L * conj(b.L) + a.R * conj(b.R)).real


cdef inline double minus(Chiral a, Chiral b) noexcept nogil:
    return (a.L * conj(b.L) - a.R * conj(b.R)).real


cdef inline double norm(Chiral a) noexcept nogil:
    return abs2(a.L) + abs2(a.R)


cdef inline void add_moments(Moments* K, int i, double w, double alpha, BaryonAmplitudes A) noexcept nogil:
    """Eqs. 3.29-3.32, with LHCb's signs."""
    cdef double K1cc = (norm(A.perp1) + norm(A.par1)) / 2
    cdef double K1ss = (K1cc + norm(A.perp0) + norm(A.par0)) / 2
    K.rate[i] += w * (2 * K1ss + K1cc)
    K.K1ss[i] += w * K1ss
    K.K1cc[i] += w * K1cc
    K.K1c[i] += w * minus(A.perp1, A.par1)
    K.K2ss[i] += w * alpha * (plus(A.perp1, A.par1) / 2 + plus(A.perp0, A.par0))
    K.K2cc[i] += w * alpha * plus(A.perp1, A.par1)
    K.K2c[i] += w / 2 * alpha * (minus(A.perp1, A.perp1) + minus(A.par1, A.par1))
    K.K4sc[i] += w / M_SQRT2 * alpha * (plus(A.perp1, A.par0) - plus(A.par1, A.perp0))
    K.K4s[i] += w / M_SQRT2 * alpha * (minus(A.par1, A.par0) - minus(A.perp1, A.perp0))


cdef inline void baryon(Moments* K, const BaryonInput* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_moments(K, i, k.weight, x.alpha[i], amplitudes(
            k, couplings(&x.couplings, i, cp),
            hadronic(&x.perp1, i, cp), hadronic(&x.par1, i, cp), hadronic(&x.perp0, i, cp), hadronic(&x.par0, i, cp),
        ))
