# The amplitudes of the theory `current`: all form factors in the z expansion, and charm-loop nuisance terms.
# After Altmannshofer et al., 0811.1214, and Altmannshofer, Straub, 1411.3161. m_b is the MSbar mass.

from libc.math cimport M_SQRT2, sqrt

from bfit.physics.kernels.algebra cimport lane, pair
from bfit.physics.kernels.couplings cimport Couplings
from bfit.physics.kernels.kaon_dilepton cimport KaonAmplitudes
from bfit.physics.kernels.kstar_dilepton cimport Transversity
from bfit.physics.kernels.layout cimport Block, CharmTerm, Node, ZSeries
from bfit.physics.kernels.loops cimport Sectors, sectors
from bfit.physics.kernels.two_body cimport Helicities

# 𝒞7 − C7eff, 𝒞9 − C9, and the spectator terms 𝒮_⊥ and 𝒮_∥ (for a kaon, 𝒮_P).
cdef struct FullLoops:
    Sectors C7, C9, perp, par


cdef inline double z_series(const ZSeries* a, int i, const Node* k, double a0) noexcept nogil:
    """Bharucha, Straub, Zwicky, 1503.05534, without the pole."""
    return a0 + k.expansion.z * (a.a1[i] + k.expansion.z * a.a2[i])


cdef inline double complex charm_low(const CharmTerm* term, int i, const Node* k) noexcept nogil:
    """h + g q² at low q², and zero at high q². CP conjugation leaves these terms alone."""
    return k.expansion.is_low * (lane(&term.low, i) + k.q2 * lane(&term.slope, i))


cdef inline double complex charm_high(const CharmTerm* term, int i, const Node* k) noexcept nogil:
    return (1 - k.expansion.is_low) * lane(&term.high, i)


cdef inline Transversity full_kstar(
    const Block* b, int i, const Node* k, Couplings c, const FullLoops* loops
) noexcept nogil:
    cdef double M = k.M, m = k.m, q2 = k.q2, m_b = b.p.m_b[i], m_PS = b.masses.m_b_large_recoil[i]
    cdef double Delta = M * M - m * m, lam = k.sqrt_lambda * k.sqrt_lambda
    cdef double V = k.expansion.vector_pole * z_series(&b.p.ff.V, i, k, b.p.ff.V.a0[i])
    cdef double A0 = k.expansion.pseudoscalar_pole * z_series(&b.p.ff.A0, i, k, b.p.ff.A0.a0[i])
    cdef double A1 = k.expansion.axial_pole * z_series(&b.p.ff.A1, i, k, b.p.ff.A1.a0[i])
    cdef double A12 = k.expansion.axial_pole * z_series(&b.p.ff.A12, i, k, Delta / (8 * M * m) * b.p.ff.A0.a0[i])
    cdef double T1 = k.expansion.vector_pole * z_series(&b.p.ff.T1, i, k, b.p.ff.T1.a0[i])
    cdef double T2 = k.expansion.axial_pole * z_series(&b.p.ff.T2, i, k, b.p.ff.T1.a0[i])
    cdef double T23 = k.expansion.axial_pole * z_series(&b.p.ff.T23, i, k, b.p.ff.T23.a0[i])

    cdef double v = k.sqrt_lambda / (M + m) * V, a = (M + m) * A1
    cdef double t1 = 2 * k.sqrt_lambda / q2 * m_b * T1, t2 = 2 * Delta / q2 * m_b * T2, t0 = 1 / (M + m) * m_b * T23
    cdef double complex C7 = c.C7eff + sectors(&loops.C7, i, c.lambda_u)
    cdef double complex C9 = c.C9 + sectors(&loops.C9, i, c.lambda_u)
    cdef double complex S_perp = sectors(&loops.perp, i, c.lambda_u), S_par = sectors(&loops.par, i, c.lambda_u)
    cdef double complex eta_minus = (
        (t1 + t2) * charm_low(&b.p.charm.minus, i, k) + (v + a) * charm_high(&b.p.charm.minus, i, k)
    )
    cdef double complex eta_plus = (
        (t1 + t2) * charm_low(&b.p.charm.plus, i, k) + (v - a) * charm_high(&b.p.charm.plus, i, k)
    )
    cdef double complex eta_0 = t0 * charm_low(&b.p.charm.zero, i, k) + A12 * charm_high(&b.p.charm.zero, i, k)

    # Each amplitude is (vector ∓ axial), for left- and right-handed leptons.
    cdef Transversity A
    cdef double complex vector = M_SQRT2 * (
        v * (C9 + c.C9p) + t1 * (C7 + c.C7p) + 0.5 * (eta_minus + eta_plus) + 2 * k.sqrt_lambda / q2 * m_PS * S_perp
    )
    cdef double complex axial = M_SQRT2 * v * (c.C10 + c.C10p)
    A.perp_L, A.perp_R = vector - axial, vector + axial

    vector = -M_SQRT2 * (
        a * (C9 - c.C9p) + t2 * (C7 - c.C7p) + 0.5 * (eta_minus - eta_plus)
        + 2 * Delta * (1 - q2 / (M * M)) / q2 * m_PS * S_perp
    )
    axial = -M_SQRT2 * a * (c.C10 - c.C10p)
    A.par_L, A.par_R = vector - axial, vector + axial

    cdef double factor = -8 * M * m / sqrt(q2)
    vector = factor * (A12 * (C9 - c.C9p) + t0 * (C7 - c.C7p) + eta_0) - 1 / (m * sqrt(q2)) * m_PS * (
        2 * k.E / M * (M * M + 3 * m * m - q2) * S_perp - lam / Delta * (S_perp + S_par)
    )
    axial = factor * A12 * (c.C10 - c.C10p)
    A.zero_L, A.zero_R = vector - axial, vector + axial
    A.t = 2 * k.sqrt_lambda / sqrt(q2) * A0 * (c.C10 - c.C10p)
    return A


cdef inline KaonAmplitudes full_kaon(
    const Block* b, int i, const Node* k, Couplings c, const FullLoops* loops
) noexcept nogil:
    cdef double f_T = k.expansion.vector_pole * z_series(&b.p.ff.fT, i, k, b.p.ff.fT.a0[i])
    cdef double complex C7 = c.C7eff + sectors(&loops.C7, i, c.lambda_u)
    cdef double complex C9 = c.C9 + sectors(&loops.C9, i, c.lambda_u)
    cdef double complex eta = charm_low(&b.p.charm.K, i, k) + charm_high(&b.p.charm.K, i, k)
    cdef KaonAmplitudes A
    A.f_plus = k.expansion.vector_pole * z_series(&b.p.ff.fplus, i, k, b.p.ff.fplus.a0[i])
    A.f_zero = k.expansion.scalar_pole * z_series(&b.p.ff.f0, i, k, b.p.ff.fplus.a0[i])
    A.vector = (
        A.f_plus * (C9 + c.C9p + eta)
        + 2 / (k.M + k.m) * b.p.m_b[i] * f_T * (C7 + c.C7p)
        + 2 / k.M * b.masses.m_b_large_recoil[i] * sectors(&loops.par, i, c.lambda_u)
    )
    return A


cdef inline Helicities full_photon(const Block* b, int i, Couplings c, const FullLoops* loops) noexcept nogil:
    """With the factor m_b of the rate."""
    cdef double T1 = b.p.m_b[i] * b.p.ff.T1.a0[i]
    cdef Helicities A
    A.L = (
        T1 * (c.C7eff + sectors(&loops.C7, i, c.lambda_u) + lane(&b.p.charm.minus.low, i))
        + b.masses.m_b_large_recoil[i] * sectors(&loops.perp, i, c.lambda_u)
    )
    A.R = T1 * (c.C7p + lane(&b.p.charm.plus.low, i))
    return A


cdef inline double inclusive_rate(const Block* b, int i) noexcept nogil:
    """BR(B → X_s γ) above 1.6 GeV, over |λ_t|²: Misiak et al., 1503.01789, as flavio 2.7 evaluates it."""
    cdef double complex d = pair(b.p.C7[i] - b.constants.C7_SM, b.p.C7_im[i])
    cdef double complex dp = pair(b.p.C7p[i] - b.constants.C7p_SM, b.p.C7p_im[i])
    cdef double squares = d.real * d.real + d.imag * d.imag + dp.real * dp.real + dp.imag * dp.imag
    return 1e-4 * (3.31 + 0.22 * b.p.xs_gamma[i] - 15.41 * d.real - 0.31 * dp.real + 19.56 * squares) / b.lambda_t2[i]
