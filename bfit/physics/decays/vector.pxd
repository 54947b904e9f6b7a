# B → Vℓℓ: transversity amplitudes, without their common factor N, and angular coefficients.
# ABBBSW is Altmannshofer, Ball, Bharucha, Buras, Straub, Wick, 0811.1214.

from bfit.physics.decays.couplings cimport (
    Chiral, CouplingLanes, Couplings, Hadronic, HadronicLanes, ScalarLanes, Scalars, chiral, couplings, hadronic,
    scalars,
)
from bfit.physics.engine.lanes cimport LANES, M_SQRT2, Lanes, Node, State, abs2, conj, sqrt

cdef struct VectorInput:
    CouplingLanes couplings
    ScalarLanes scalars
    HadronicLanes perp, par, zero
    Lanes A0

cdef struct Transversity:
    Chiral perp, par, zero
    double complex m_t, S  # m_ℓ A_t, which stays finite for a massless lepton, and A_S

cdef struct Angular:
    Lanes rate, J1s, J1c, J2s, J2c, J3, J4, J5, J6s, J6c, J7, J8, J9


cdef inline Transversity amplitudes(
    const Node* k, Couplings c, Scalars s, Hadronic perp, Hadronic par, Hadronic zero, double A0
) noexcept nogil:
    """ABBBSW eqs. 3.28-3.32."""
    cdef Transversity A
    A.perp = chiral(M_SQRT2, c, +1, perp)
    A.par = chiral(-M_SQRT2, c, -1, par)
    A.zero = chiral(-8 * k.M * k.m / sqrt(k.q2), c, -1, zero)
    A.m_t = k.sqrt_lambda / sqrt(k.q2) * A0 * (2 * k.m_l * (c.C10 - c.C10p) + k.q2 * (s.CP - s.CPp))
    A.S = -2 * k.sqrt_lambda * A0 * (s.CS - s.CSp)
    return A


cdef inline void add_angular(Angular* j, int i, const Node* k, Transversity A) noexcept nogil:
    """ABBBSW eqs. 3.34-3.45 without A_S, in the normalisation of thesis eq. 6.11."""
    cdef double w = k.weight, beta = k.beta, beta2 = beta * beta, mass_term = 4 * k.m_l * k.m_l / k.q2
    cdef double n_perp = abs2(A.perp.L) + abs2(A.perp.R), p_perp = (A.perp.L * conj(A.perp.R)).real
    cdef double n_par = abs2(A.par.L) + abs2(A.par.R), p_par = (A.par.L * conj(A.par.R)).real
    cdef double n_0 = abs2(A.zero.L) + abs2(A.zero.R), p_0 = (A.zero.L * conj(A.zero.R)).real
    cdef double complex zero_par_L = A.zero.L * conj(A.par.L), zero_par_R = A.zero.R * conj(A.par.R)
    cdef double complex zero_perp_L = A.zero.L * conj(A.perp.L), zero_perp_R = A.zero.R * conj(A.perp.R)
    cdef double complex perp_par_L = A.perp.L * conj(A.par.L), perp_par_R = A.perp.R * conj(A.par.R)

    cdef double J1s = (2 + beta2) / 4 * (n_perp + n_par) + mass_term * (p_perp + p_par)
    cdef double J1c = n_0 + 4 / k.q2 * abs2(A.m_t) + 2 * mass_term * p_0
    cdef double J2s = beta2 / 4 * (n_perp + n_par), J2c = -beta2 * n_0
    j.rate[i] += w * (1.5 * J1s + 0.75 * J1c - 0.5 * J2s - 0.25 * J2c)
    j.J1s[i] += w * J1s
    j.J1c[i] += w * J1c
    j.J2s[i] += w * J2s
    j.J2c[i] += w * J2c
    j.J3[i] += w * beta2 / 2 * (n_perp - n_par)
    j.J4[i] += w * beta2 / M_SQRT2 * (zero_par_L + zero_par_R).real
    j.J5[i] += w * M_SQRT2 * beta * (zero_perp_L - zero_perp_R).real
    j.J6s[i] += w * 2 * beta * (perp_par_L - perp_par_R).real
    j.J7[i] += w * M_SQRT2 * beta * (zero_par_L - zero_par_R).imag
    j.J8[i] += w * beta2 / M_SQRT2 * (zero_perp_L + zero_perp_R).imag
    j.J9[i] += w * beta2 * (perp_par_L + perp_par_R).imag


cdef inline void add_scalar_terms(Angular* j, int i, const Node* k, Transversity A) noexcept nogil:
    """The terms of those equations with A_S."""
    cdef double w = k.weight, beta = k.beta, r = k.m_l / sqrt(k.q2)
    j.rate[i] += w * 0.75 * beta * beta * abs2(A.S)
    j.J1c[i] += w * beta * beta * abs2(A.S)
    j.J5[i] -= w * M_SQRT2 * beta * r * ((A.par.L + A.par.R) * conj(A.S)).real
    j.J6c[i] += w * 4 * beta * r * ((A.zero.L + A.zero.R) * conj(A.S)).real
    j.J7[i] += w * M_SQRT2 * beta * r * ((A.perp.L + A.perp.R) * conj(A.S)).imag


cdef inline Transversity of_lane(const VectorInput* x, int i, const Node* k, State cp) noexcept nogil:
    return amplitudes(
        k, couplings(&x.couplings, i, cp), scalars(&x.scalars, i, cp),
        hadronic(&x.perp, i, cp), hadronic(&x.par, i, cp), hadronic(&x.zero, i, cp), x.A0[i],
    )


cdef inline void vector(Angular* j, const VectorInput* x, const Node* k, State cp, bint with_S) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_angular(j, i, k, of_lane(x, i, k, cp))
    if with_S:
        for i in range(LANES):
            add_scalar_terms(j, i, k, of_lane(x, i, k, cp))


cdef inline Transversity eigenstate(const VectorInput* x, int i, const Node* k, State cp) noexcept nogil:
    """The amplitudes (A ± η Ā)/2 of a mass eigenstate, with η = −1 for ⊥ and S: Descotes-Genon, Virto, 1502.05509."""
    cdef Transversity A = of_lane(x, i, k, cp), other = of_lane(x, i, k, State(cp.odd, cp.even))
    A.perp, A.S = other.perp, other.S
    return A


cdef inline void untagged_vector(Angular* j, const VectorInput* x, const Node* node, State cp) noexcept nogil:
    """cp is (1, 0) for the CP-even eigenstate. Each counts with its lifetime, τ/(1 ± y): 1502.05509, eqs. 42, 48."""
    cdef Node k = node[0]
    cdef int i
    k.weight /= 1 + (cp.even - cp.odd) * k.y
    for i in range(LANES):
        add_angular(j, i, &k, eigenstate(x, i, &k, cp))
        add_scalar_terms(j, i, &k, eigenstate(x, i, &k, cp))
