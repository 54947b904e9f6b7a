# B → Pνν̄ and B → Vνν̄: Buras, Girrbach-Noe, Niehoff, Straub, 1409.4557, section 2.

from bfit.physics.engine.lanes cimport LANES, Lanes, Node

# R± is the sum of |C_L ± C_R|² over the pairs of neutrinos. The form factors are f+ of a pseudoscalar, and v, a and
# A12 of a vector. Those of the other kind are zero.
cdef struct NeutrinoInput:
    Lanes R_plus, R_minus, f_plus, v, a, A12

cdef struct NeutrinoRates:
    Lanes rate, longitudinal


cdef inline void add_neutrino_rates(
    NeutrinoRates* out, int i, const Node* k, double R_plus, double R_minus,
    double f_plus, double v, double a, double A12,
) noexcept nogil:
    cdef double lam = k.sqrt_lambda * k.sqrt_lambda
    cdef double longitudinal = R_plus * lam * f_plus * f_plus + 64 * k.M * k.M * k.m * k.m * R_minus * A12 * A12
    out.rate[i] += k.weight * (longitudinal + 2 * k.q2 * (R_plus * v * v + R_minus * a * a))
    out.longitudinal[i] += k.weight * longitudinal


cdef inline void neutrino(NeutrinoRates* out, const NeutrinoInput* x, const Node* k) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_neutrino_rates(out, i, k, x.R_plus[i], x.R_minus[i], x.f_plus[i], x.v[i], x.a[i], x.A12[i])
