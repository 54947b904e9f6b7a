# The CKM factors, from the Wolfenstein parameters.

from bfit.physics.engine.lanes cimport LANES, Lanes, Strong, Weak, abs2, conj, inverse, pair, sqrt

# |V_tb V_ts*|², |V_tb V_td*|², V_ub V_us*/(V_tb V_ts*), exp(−iφ_d), and some elements in the standard phase convention.
cdef struct Ckm:
    double lambda_t2, lambda_td2
    double complex lambda_u, mixing
    double V_us, V_cb, V_tb
    double complex V_ub, V_td, V_ts

cdef struct Wolfenstein:
    Lanes ckm_A, ckm_lambda, ckm_rhobar, ckm_etabar

cdef struct CkmFactors:
    Lanes lambda_t2, lambda_td2
    Weak lambda_u
    Strong mixing


cdef inline Ckm ckm(double A, double l, double rhobar, double etabar) noexcept nogil:
    """Charles et al., hep-ph/0406184."""
    cdef double A2 = A * A, l2 = l * l, l4 = l2 * l2, l6 = l4 * l2
    cdef double complex wbar = pair(rhobar, etabar)
    cdef double complex w = wbar * sqrt((1 - A2 * l4) / (1 - l2)) * inverse(1 - A2 * l4 * wbar)
    cdef double V_us = l * (1 - A2 * l6 * abs2(w) / 2)
    cdef double V_tb = 1 - A2 * l4 / 2 - A2 * l6 * abs2(w) / 2 - A2 * A2 * l4 * l4 / 8
    cdef double complex V_ub = A * l * l2 * conj(w)
    cdef double complex V_td = A * l * l2 * (1 - w + (l2 / 2 + l4 * (1 + 4 * A2) / 8) * w)
    cdef double complex V_ts = -A * l2 * (1 - l2 / 2 * (1 - 2 * w) - l4 / 8 - l6 / 16 * (1 + 8 * A2 * w))
    cdef Ckm result
    result.lambda_t2 = abs2(V_tb * V_ts)
    result.lambda_td2 = abs2(V_tb * V_td)
    result.lambda_u = V_ub * V_us * inverse(V_tb * conj(V_ts))
    result.mixing = V_td * inverse(conj(V_td))
    result.V_us, result.V_cb, result.V_tb = V_us, A * l2 * (1 - A2 * l6 * abs2(w) / 2), V_tb
    result.V_ub, result.V_td, result.V_ts = V_ub, V_td, V_ts
    return result


cdef inline void ckm_factors(CkmFactors* out, const Wolfenstein* w) noexcept nogil:
    cdef Ckm f
    cdef int i
    for i in range(LANES):
        f = ckm(w.ckm_A[i], w.ckm_lambda[i], w.ckm_rhobar[i], w.ckm_etabar[i])
        out.lambda_t2[i], out.lambda_td2[i] = f.lambda_t2, f.lambda_td2
        out.lambda_u.re[i], out.lambda_u.odd_im[i] = f.lambda_u.real, f.lambda_u.imag
        out.mixing.re[i], out.mixing.im[i] = f.mixing.real, f.mixing.imag
