# B → Pνν̄ and B → Vνν̄: Buras, Girrbach-Noe, Niehoff, Straub, 1409.4557, section 2.

from bfit.physics.engine.lanes cimport LANES, Lanes, Node, State, Weak, abs2, weak

cdef struct Neutrino:
    Weak CL, CR

# The form factors: f+ of a pseudoscalar, and v, a and A12 of a vector. Those of the other kind are zero.
cdef struct NeutrinoInput:
    Neutrino nue, numu, nutau
    Lanes f_plus, v, a, A12

cdef struct NeutrinoRates:
    Lanes rate, longitudinal


cdef inline void add_neutrino_rates(
    NeutrinoRates* out, int i, const Node* k, double R_plus, double R_minus,
    double f_plus, double v, double a, double A12,
) noexcept nogil:
    """R± is the sum of |C_L ± C_R|² over the neutrinos."""
    cdef double lam = k.sqrt_lambda * k.sqrt_lambda
    cdef double longitudinal = R_plus * lam * f_plus * f_plus + 64 * k.M * k.M * k.m * k.m * R_minus * A12 * A12
    out.rate[i] += k.weight * (longitudinal + 2 * k.q2 * (R_plus * v * v + R_minus * a * a))
    out.longitudinal[i] += k.weight * longitudinal


cdef inline double strength(const Neutrino* nu, int i, double parity) noexcept nogil:
    cdef State b = State(1, 1)
    return abs2(weak(&nu.CL, i, b) + parity * weak(&nu.CR, i, b))


cdef inline double summed(const NeutrinoInput* x, int i, double parity) noexcept nogil:
    return strength(&x.nue, i, parity) + strength(&x.numu, i, parity) + strength(&x.nutau, i, parity)


cdef inline void neutrino(NeutrinoRates* out, const NeutrinoInput* x, const Node* k) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_neutrino_rates(out, i, k, summed(x, i, +1), summed(x, i, -1), x.f_plus[i], x.v[i], x.a[i], x.A12[i])
