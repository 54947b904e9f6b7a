# CKM factors, Wilson coefficients and CP conjugation.

from libc.math cimport sqrt

from bfit.physics.kernels.algebra cimport abs2, conj, exp_i, inverse, pair, store
from bfit.physics.kernels.layout cimport LANES, Block, Leptonic, Node

cdef struct Ckm:
    double lambda_t2
    double complex lambda_u, mixing

# All that carries a weak phase.
cdef struct Couplings:
    double complex C7eff, C9, C10, C7p, C9p, C10p, lambda_u


cdef inline Ckm ckm(double A, double l, double rhobar, double etabar) noexcept nogil:
    """|V_tb V_ts*|², V_ub V_us*/(V_tb V_ts*) and exp(−iφ_d): Charles et al., hep-ph/0406184."""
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
    result.lambda_u = V_ub * V_us * inverse(V_tb * conj(V_ts))
    result.mixing = V_td * inverse(conj(V_td))
    return result


cdef inline void prepare_phases(Block* b) noexcept nogil:
    cdef Ckm factors
    cdef int i
    for i in range(LANES):
        factors = ckm(b.p.ckm_A[i], b.p.ckm_lambda[i], b.p.ckm_rhobar[i], b.p.ckm_etabar[i])
        b.lambda_t2[i] = factors.lambda_t2
        store(&b.lambda_u, i, factors.lambda_u)
        store(&b.mixing, i, factors.mixing * pair(b.constants.cos_2beta_s, -b.constants.sin_2beta_s))
        store(&b.sub_0, i, b.p.r_0[i] * exp_i(b.p.phase_0[i]))
        store(&b.sub_perp, i, b.p.r_perp[i] * exp_i(b.p.phase_perp[i]))
        store(&b.sub_par, i, b.p.r_par[i] * exp_i(b.p.phase_par[i]))
        store(&b.sub_K, i, b.p.r_K[i] * exp_i(b.p.phase_K[i]))
        store(&b.sub_K_low, i, b.p.r_K_low[i] * exp_i(b.p.phase_K_low[i]))


cdef inline Couplings couplings(const Block* b, int i, const Node* k, double cp) noexcept nogil:
    """For the node's lepton. cp is +1 for b → s and −1 for its conjugate."""
    cdef const Leptonic* own = &b.p.leptons[k.lepton]
    cdef Couplings c
    c.C7eff = pair(b.p.C7[i] + b.constants.C7eff_minus_C7, cp * b.p.C7_im[i])
    c.C7p = pair(b.p.C7p[i], cp * b.p.C7p_im[i])
    c.C9 = pair(own.C9[i], cp * own.C9_im[i])
    c.C10 = pair(own.C10[i], cp * own.C10_im[i])
    c.C9p = pair(own.C9p[i], cp * own.C9p_im[i])
    c.C10p = pair(own.C10p[i], cp * own.C10p_im[i])
    c.lambda_u = pair(b.lambda_u.re[i], cp * b.lambda_u.im[i])
    return c
