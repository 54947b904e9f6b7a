# The amplitudes of the thesis: soft form factors at large recoil, and improved Isgur-Wise relations at low recoil.

from bfit.physics.decays.couplings cimport Chiral
from bfit.physics.decays.photon cimport PhotonRates, add_photon_rates
from bfit.physics.decays.pseudoscalar cimport Currents, LeptonAngle, add_lepton_angle
from bfit.physics.decays.vector cimport Angular, Transversity, add_angular
from bfit.physics.engine.lanes cimport LANES, M_SQRT2, Lanes, Node, State, Strong, Weak, exp_i, sqrt, strong, weak

# C7 stands for C7eff.
cdef struct BareLanes:
    Weak C7, C9, C10, C7p, C9p, C10p, lambda_u

cdef struct Bare:
    double complex C7, C9, C10, C7p, C9p, C10p, lambda_u

cdef struct Sectors:
    Strong top, up

# An invariant amplitude at large recoil: 𝒯 = ξ (a C7 + b) + c C7 + d.
cdef struct Invariant:
    Lanes a, c
    Sectors b, d

# At low recoil: 𝒞7 − C7eff and 𝒞9 − C9, and the factor κ of the Isgur-Wise relations.
cdef struct Effective:
    Strong C7, C9
    Lanes C9_up, kappa

cdef struct Factors:
    Lanes L, R

# At large recoil m_b is the potential-subtracted mass.
cdef struct KstarLargeRecoil:
    BareLanes couplings
    Lanes m_b, xi_perp, xi_par, A0
    Invariant perp, par
    Factors zeta_perp, zeta_par, zeta_0

# A mass is m_b ± (m_s + r), and a subleading term is α_s r exp(i phase)/2M.
cdef struct KstarLowRecoil:
    BareLanes couplings
    Lanes V, A0, A1, A2, mass_perp, mass_par, mass_0
    Effective loops
    Strong sub_perp, sub_par, sub_0

cdef struct KaonLargeRecoil:
    BareLanes couplings
    Lanes m_b, f_plus, f0
    Invariant P
    Strong sub

cdef struct KaonLowRecoil:
    BareLanes couplings
    Lanes mass, f_plus, f0
    Effective loops
    Strong sub

# `right` is zero, but for an error of the program behind the thesis.
cdef struct SoftPhoton:
    BareLanes couplings
    Lanes m_b, xi_perp
    Invariant perp
    Sectors right
    Factors zeta_perp
    Strong mixing

cdef struct Polar:
    Lanes r, phase

cdef struct Cartesian:
    Strong z


cdef inline void cartesian(Cartesian* out, const Polar* x) noexcept nogil:
    cdef double complex z
    cdef int i
    for i in range(LANES):
        z = x.r[i] * exp_i(x.phase[i])
        out.z.re[i], out.z.im[i] = z.real, z.imag


cdef inline Bare bare(const BareLanes* c, int i, State cp) noexcept nogil:
    return Bare(
        weak(&c.C7, i, cp), weak(&c.C9, i, cp), weak(&c.C10, i, cp),
        weak(&c.C7p, i, cp), weak(&c.C9p, i, cp), weak(&c.C10p, i, cp), weak(&c.lambda_u, i, cp),
    )


cdef inline double C7_factor(const Invariant* T, int i, double xi) noexcept nogil:
    return xi * T.a[i] + T.c[i]


cdef inline double complex invariant(
    const Invariant* T, int i, double xi, double complex C7, double complex lambda_u
) noexcept nogil:
    cdef double complex top = xi * strong(&T.b.top, i) + strong(&T.d.top, i)
    cdef double complex up = xi * strong(&T.b.up, i) + strong(&T.d.up, i)
    return C7_factor(T, i, xi) * C7 + top + lambda_u * up


cdef inline Bare effective(const Effective* loops, int i, Bare c) noexcept nogil:
    c.C7 = c.C7 + strong(&loops.C7, i)
    c.C9 = c.C9 + strong(&loops.C9, i) + loops.C9_up[i] * c.lambda_u
    return c


cdef inline Chiral scaled(
    const Factors* zeta, int i, double factor, double complex vector, double complex axial
) noexcept nogil:
    return Chiral(zeta.L[i] * factor * (vector - axial), zeta.R[i] * factor * (vector + axial))


cdef inline double complex timelike(const Node* k, double A0, Bare c) noexcept nogil:
    return 2 * k.m_l * k.sqrt_lambda / sqrt(k.q2) * A0 * (c.C10 - c.C10p)


cdef inline Transversity large_recoil_amplitudes(
    const KstarLargeRecoil* x, int i, const Node* k, Bare c
) noexcept nogil:
    """Bobeth, Hiller, Piranishvili, 0805.2525."""
    cdef double M = k.M, m = k.m, q2 = k.q2, E = k.E, lam = k.sqrt_lambda * k.sqrt_lambda, Delta = M * M - m * m
    cdef double m_b = x.m_b[i], xi_perp = x.xi_perp[i], xi_par = x.xi_par[i]
    cdef double complex T_perp_plus = invariant(&x.perp, i, xi_perp, c.C7 + c.C7p, c.lambda_u)
    cdef double complex T_perp_minus = invariant(&x.perp, i, xi_perp, c.C7 - c.C7p, c.lambda_u)
    cdef double complex T_par = invariant(&x.par, i, xi_par, c.C7 - c.C7p, c.lambda_u)
    cdef double xi_0 = 2 * E * (Delta - q2) * xi_perp - lam * M / Delta * (xi_perp - xi_par)

    cdef Transversity A
    A.perp = scaled(
        &x.zeta_perp, i, M_SQRT2 * k.sqrt_lambda / M,
        xi_perp * (c.C9 + c.C9p) + 2 * M / q2 * m_b * T_perp_plus,
        xi_perp * (c.C10 + c.C10p),
    )
    A.par = scaled(
        &x.zeta_par, i, -M_SQRT2 * (M * M - q2) / M,
        xi_perp * (c.C9 - c.C9p) + 2 * Delta / (M * q2) * m_b * T_perp_minus,
        xi_perp * (c.C10 - c.C10p),
    )
    A.zero = scaled(
        &x.zeta_0, i, -1 / (2 * m * sqrt(q2)),
        xi_0 * (c.C9 - c.C9p) + 2 * m_b * (
            2 * E / M * (M * M + 3 * m * m - q2) * T_perp_minus - lam / Delta * (T_perp_minus + T_par)
        ),
        xi_0 * (c.C10 - c.C10p),
    )
    A.m_t, A.S = timelike(k, x.A0[i], c), 0
    return A


cdef inline Transversity low_recoil_amplitudes(const KstarLowRecoil* x, int i, const Node* k, Bare c) noexcept nogil:
    """Bobeth, Hiller, van Dyk, 1006.5013, eqs. 3.13-3.15. C7 and C9 are the effective ones."""
    cdef double M = k.M, m = k.m, q2 = k.q2, dipole = 2 * M / q2 * x.loops.kappa[i]

    # Without the terms ∓(C10 ± C10′).
    cdef double complex X_perp = c.C9 + c.C9p + dipole * x.mass_perp[i] * (c.C7 + c.C7p) - strong(&x.sub_perp, i)
    cdef double complex X_par = c.C9 - c.C9p + dipole * x.mass_par[i] * (c.C7 - c.C7p) + strong(&x.sub_par, i)
    cdef double complex X_0 = c.C9 - c.C9p + dipole * x.mass_0[i] * (c.C7 - c.C7p) - strong(&x.sub_0, i)
    cdef double complex C10_plus = c.C10 + c.C10p, C10_minus = c.C10 - c.C10p

    cdef double f_perp = M_SQRT2 * k.sqrt_lambda / (M + m) * x.V[i]
    cdef double f_par = -M_SQRT2 * (M + m) * x.A1[i]
    cdef double f_0_A1 = -(M * M - m * m - q2) * (M + m) / (2 * m * sqrt(q2)) * x.A1[i]
    cdef double f_0_A2 = k.sqrt_lambda * k.sqrt_lambda / ((M + m) * 2 * m * sqrt(q2)) * x.A2[i]
    cdef double complex vector_0 = f_0_A1 * X_par + f_0_A2 * X_0, axial_0 = (f_0_A1 + f_0_A2) * C10_minus

    cdef Transversity A
    A.perp = Chiral(f_perp * (X_perp - C10_plus), f_perp * (X_perp + C10_plus))
    A.par = Chiral(f_par * (X_par - C10_minus), f_par * (X_par + C10_minus))
    A.zero = Chiral(vector_0 - axial_0, vector_0 + axial_0)
    A.m_t, A.S = timelike(k, x.A0[i], c), 0
    return A


cdef inline Currents kaon_currents(
    const Node* k, Bare c, double f_plus, double f0, double complex vector
) noexcept nogil:
    cdef double complex F_A = c.C10 + c.C10p
    return Currents(vector, f_plus * F_A, 0, (k.M * k.M - k.m * k.m) * k.m_l / k.q2 * f0 * F_A)


cdef inline Currents large_recoil_currents(const KaonLargeRecoil* x, int i, const Node* k, Bare c) noexcept nogil:
    """Bobeth, Hiller, Piranishvili, 0709.4174."""
    cdef double complex T_P = invariant(&x.P, i, x.f_plus[i], c.C7 + c.C7p, c.lambda_u)
    cdef double complex vector = x.f_plus[i] * (c.C9 + c.C9p) + 2 / k.M * x.m_b[i] * (T_P + strong(&x.sub, i))
    return kaon_currents(k, c, x.f_plus[i], x.f0[i], vector)


cdef inline Currents low_recoil_currents(const KaonLowRecoil* x, int i, const Node* k, Bare c) noexcept nogil:
    """Bobeth, Hiller, van Dyk, Wacker, 1111.2558. C7 and C9 are the effective ones."""
    cdef double dipole = 2 * k.M / k.q2 * x.loops.kappa[i] * x.mass[i]
    cdef double complex F_V = c.C9 + c.C9p + dipole * (c.C7 + c.C7p) + strong(&x.sub, i)
    return kaon_currents(k, c, x.f_plus[i], x.f0[i], x.f_plus[i] * F_V)


cdef inline Chiral soft_helicities(const SoftPhoton* x, int i, Bare c) noexcept nogil:
    """m_b (𝒯_⊥⁺ ± 𝒯_⊥⁻)/2 at q² = 0."""
    cdef double complex right = strong(&x.right.top, i) + c.lambda_u * strong(&x.right.up, i)
    return Chiral(
        x.m_b[i] * x.zeta_perp.L[i] * invariant(&x.perp, i, x.xi_perp[i], c.C7, c.lambda_u),
        x.m_b[i] * x.zeta_perp.R[i] * (C7_factor(&x.perp, i, x.xi_perp[i]) * c.C7p + right),
    )


cdef inline void kstar_large_recoil(Angular* j, const KstarLargeRecoil* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_angular(j, i, k, large_recoil_amplitudes(x, i, k, bare(&x.couplings, i, cp)))


cdef inline void kstar_low_recoil(Angular* j, const KstarLowRecoil* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_angular(j, i, k, low_recoil_amplitudes(x, i, k, effective(&x.loops, i, bare(&x.couplings, i, cp))))


cdef inline void kaon_large_recoil(LeptonAngle* out, const KaonLargeRecoil* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_lepton_angle(out, i, k, large_recoil_currents(x, i, k, bare(&x.couplings, i, cp)))


cdef inline void kaon_low_recoil(LeptonAngle* out, const KaonLowRecoil* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_lepton_angle(out, i, k, low_recoil_currents(x, i, k, effective(&x.loops, i, bare(&x.couplings, i, cp))))


cdef inline void soft_photon(PhotonRates* out, const SoftPhoton* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_photon_rates(
            out, i, k, cp, strong(&x.mixing, i),
            soft_helicities(x, i, bare(&x.couplings, i, State(1, +1))),
            soft_helicities(x, i, bare(&x.couplings, i, State(1, -1))),
        )
