# B → K*ℓℓ: transversity amplitudes, without their common factor N, and angular coefficients.

from libc.math cimport M_SQRT2, sqrt

from bfit.physics.kernels.algebra cimport abs2, conj, lane
from bfit.physics.kernels.couplings cimport Couplings
from bfit.physics.kernels.layout cimport Block, KstarShapes, Lanes, Node
from bfit.physics.kernels.loops cimport Effective, Invariant, effective_C7, effective_C9, invariant

cdef struct Transversity:
    double complex perp_L, perp_R, par_L, par_R, zero_L, zero_R, t

cdef struct Angular:
    Lanes rate, J1s, J1c, J2s, J2c, J3, J4, J5, J6s, J7, J8, J9


cdef inline KstarShapes kstar_form_factors(const Block* b, int i, const Node* k) noexcept nogil:
    cdef KstarShapes f
    f.V = b.p.zeta_V[i] * k.kstar.V
    f.A0 = k.kstar.A0
    f.A1 = b.p.zeta_A1[i] * k.kstar.A1
    f.A2 = b.p.zeta_A2[i] * k.kstar.A2
    return f


cdef inline double complex timelike(const Node* k, KstarShapes f, Couplings c) noexcept nogil:
    return 2 * k.sqrt_lambda / sqrt(k.q2) * f.A0 * (c.C10 - c.C10p)


cdef inline Transversity kstar_large_recoil(
    const Block* b, int i, const Node* k, Couplings c, const Invariant* perp, const Invariant* par
) noexcept nogil:
    """Bobeth, Hiller, Piranishvili, 0805.2525, with the soft form factors of thesis eq. A.4."""
    cdef double M = k.M, m = k.m, q2 = k.q2, E = k.E, m_b = b.masses.m_b_large_recoil[i]
    cdef double lam = k.sqrt_lambda * k.sqrt_lambda, Delta = M * M - m * m
    cdef KstarShapes f = kstar_form_factors(b, i, k)
    cdef double xi_perp = M / (M + m) * f.V
    cdef double xi_par = (M + m) / (2 * E) * f.A1 - (M - m) / M * f.A2

    cdef double complex T_perp_plus = invariant(perp, i, xi_perp, c.C7eff + c.C7p, c.lambda_u)
    cdef double complex T_perp_minus = invariant(perp, i, xi_perp, c.C7eff - c.C7p, c.lambda_u)
    cdef double complex T_par = invariant(par, i, xi_par, c.C7eff - c.C7p, c.lambda_u)

    # Each amplitude is a factor times (vector ∓ axial), for left- and right-handed leptons.
    cdef Transversity A
    cdef double factor = M_SQRT2 * k.sqrt_lambda / M
    cdef double complex vector = xi_perp * (c.C9 + c.C9p) + 2 * M / q2 * m_b * T_perp_plus
    cdef double complex axial = xi_perp * (c.C10 + c.C10p)
    A.perp_L = b.p.zeta_perp_L[i] * factor * (vector - axial)
    A.perp_R = b.p.zeta_perp_R[i] * factor * (vector + axial)

    factor = -M_SQRT2 * (M * M - q2) / M
    vector = xi_perp * (c.C9 - c.C9p) + 2 * Delta / (M * q2) * m_b * T_perp_minus
    axial = xi_perp * (c.C10 - c.C10p)
    A.par_L = b.p.zeta_par_L[i] * factor * (vector - axial)
    A.par_R = b.p.zeta_par_R[i] * factor * (vector + axial)

    cdef double xi_0 = 2 * E * (Delta - q2) * xi_perp - lam * M / Delta * (xi_perp - xi_par)
    factor = -1 / (2 * m * sqrt(q2))
    vector = xi_0 * (c.C9 - c.C9p) + 2 * m_b * (
        2 * E / M * (M * M + 3 * m * m - q2) * T_perp_minus - lam / Delta * (T_perp_minus + T_par)
    )
    axial = xi_0 * (c.C10 - c.C10p)
    A.zero_L = b.p.zeta_0_L[i] * factor * (vector - axial)
    A.zero_R = b.p.zeta_0_R[i] * factor * (vector + axial)
    A.t = timelike(k, f, c)
    return A


cdef inline Transversity kstar_low_recoil(
    const Block* b, int i, const Node* k, Couplings c, const Effective* loops
) noexcept nogil:
    """Bobeth, Hiller, van Dyk, 1006.5013, eqs. 3.13-3.15."""
    cdef double M = k.M, m = k.m, q2 = k.q2, m_b = b.p.m_b[i], m_s = b.constants.m_s
    cdef double dipole = 2 * M / q2 * b.masses.kappa[i], epsilon = b.constants.alpha_s / (2 * M)
    cdef KstarShapes f = kstar_form_factors(b, i, k)
    cdef double complex C7 = effective_C7(loops, i, c), C9 = effective_C9(loops, i, c)

    # Without the terms ∓(C10 ± C10′).
    cdef double complex X_perp = (
        C9 + c.C9p + dipole * (m_b + m_s + b.p.r_perp[i]) * (C7 + c.C7p) - epsilon * lane(&b.sub_perp, i)
    )
    cdef double complex X_par = (
        C9 - c.C9p + dipole * (m_b - m_s - b.p.r_par[i]) * (C7 - c.C7p) + epsilon * lane(&b.sub_par, i)
    )
    cdef double complex X_0 = (
        C9 - c.C9p + dipole * (m_b - m_s - b.p.r_0[i]) * (C7 - c.C7p) - epsilon * lane(&b.sub_0, i)
    )
    cdef double complex C10_plus = c.C10 + c.C10p, C10_minus = c.C10 - c.C10p

    cdef double f_perp = M_SQRT2 * k.sqrt_lambda / (M + m) * f.V
    cdef double f_par = -M_SQRT2 * (M + m) * f.A1
    cdef double f_0_A1 = -(M * M - m * m - q2) * (M + m) / (2 * m * sqrt(q2)) * f.A1
    cdef double f_0_A2 = k.sqrt_lambda * k.sqrt_lambda / ((M + m) * 2 * m * sqrt(q2)) * f.A2
    cdef double complex vector_0 = f_0_A1 * X_par + f_0_A2 * X_0, axial_0 = (f_0_A1 + f_0_A2) * C10_minus

    cdef Transversity A
    A.perp_L = f_perp * (X_perp - C10_plus)
    A.perp_R = f_perp * (X_perp + C10_plus)
    A.par_L = f_par * (X_par - C10_minus)
    A.par_R = f_par * (X_par + C10_minus)
    A.zero_L = vector_0 - axial_0
    A.zero_R = vector_0 + axial_0
    A.t = timelike(k, f, c)
    return A


cdef inline void angular(Angular* j, int i, const Node* k, Transversity A) noexcept nogil:
    """Altmannshofer et al., 0811.1214, in the normalisation of thesis eq. 6.11."""
    cdef double beta = k.beta, beta2 = beta * beta, mass_term = 4 * k.m_l * k.m_l / k.q2
    cdef double n_perp = abs2(A.perp_L) + abs2(A.perp_R), p_perp = (A.perp_L * conj(A.perp_R)).real
    cdef double n_par = abs2(A.par_L) + abs2(A.par_R), p_par = (A.par_L * conj(A.par_R)).real
    cdef double n_0 = abs2(A.zero_L) + abs2(A.zero_R), p_0 = (A.zero_L * conj(A.zero_R)).real
    cdef double complex zero_par_L = A.zero_L * conj(A.par_L), zero_par_R = A.zero_R * conj(A.par_R)
    cdef double complex zero_perp_L = A.zero_L * conj(A.perp_L), zero_perp_R = A.zero_R * conj(A.perp_R)
    cdef double complex perp_par_L = A.perp_L * conj(A.par_L), perp_par_R = A.perp_R * conj(A.par_R)

    j.J1s[i] = (2 + beta2) / 4 * (n_perp + n_par) + mass_term * (p_perp + p_par)
    j.J1c[i] = n_0 + mass_term * (abs2(A.t) + 2 * p_0)
    j.J2s[i] = beta2 / 4 * (n_perp + n_par)
    j.J2c[i] = -beta2 * n_0
    j.J3[i] = beta2 / 2 * (n_perp - n_par)
    j.J4[i] = beta2 / M_SQRT2 * (zero_par_L + zero_par_R).real
    j.J5[i] = M_SQRT2 * beta * (zero_perp_L - zero_perp_R).real
    j.J6s[i] = 2 * beta * (perp_par_L - perp_par_R).real
    j.J7[i] = M_SQRT2 * beta * (zero_par_L - zero_par_R).imag
    j.J8[i] = beta2 / M_SQRT2 * (zero_perp_L + zero_perp_R).imag
    j.J9[i] = beta2 * (perp_par_L + perp_par_R).imag
    j.rate[i] = 0.75 * (2 * j.J1s[i] + j.J1c[i]) - 0.25 * (2 * j.J2s[i] + j.J2c[i])
