# B → Kℓℓ.

from bfit.physics.kernels.algebra cimport abs2, lane
from bfit.physics.kernels.couplings cimport Couplings
from bfit.physics.kernels.layout cimport Block, Lanes, Node
from bfit.physics.kernels.loops cimport Effective, Invariant, effective_C7, effective_C9, invariant

cdef struct KaonAmplitudes:
    double f_plus, f_zero
    double complex vector  # f+ F_V, which stays finite where f+ vanishes

cdef struct KaonRates:
    Lanes rate, flat


cdef inline KaonAmplitudes kaon_form_factors(const Block* b, int i, const Node* k) noexcept nogil:
    cdef KaonAmplitudes A
    A.f_plus = b.p.f_plus_0[i] * (1 + b.p.b1_plus[i] * k.kaon.Z) * k.kaon.pole
    A.f_zero = k.kaon.f0
    A.vector = 0
    return A


cdef inline KaonAmplitudes kaon_large_recoil(
    const Block* b, int i, const Node* k, Couplings c, const Invariant* P
) noexcept nogil:
    """Bobeth, Hiller, Piranishvili, 0709.4174."""
    cdef KaonAmplitudes A = kaon_form_factors(b, i, k)
    cdef double m_b = b.masses.m_b_large_recoil[i]
    cdef double complex T_P = invariant(P, i, A.f_plus, c.C7eff + c.C7p, c.lambda_u)
    A.vector = A.f_plus * (c.C9 + c.C9p) + 2 / k.M * m_b * (T_P + 1 / k.M * lane(&b.sub_K_low, i))
    return A


cdef inline KaonAmplitudes kaon_low_recoil(
    const Block* b, int i, const Node* k, Couplings c, const Effective* loops
) noexcept nogil:
    """Bobeth, Hiller, van Dyk, Wacker, 1111.2558."""
    cdef KaonAmplitudes A = kaon_form_factors(b, i, k)
    cdef double dipole = 2 * k.M / k.q2 * b.masses.kappa[i] * (b.p.m_b[i] + b.p.r_K[i])
    cdef double complex epsilon = b.constants.alpha_s / (2 * k.M) * lane(&b.sub_K, i)
    A.vector = A.f_plus * (
        effective_C9(loops, i, c) + c.C9p + dipole * (effective_C7(loops, i, c) + c.C7p) + epsilon
    )
    return A


cdef inline void kaon_rates(
    KaonRates* out, int i, const Node* k, Couplings couplings, KaonAmplitudes A
) noexcept nogil:
    """d²Γ/(dq² dcos θ) = a + c cos²θ: 0709.4174, eqs. 4.1-4.5."""
    cdef double lam = k.sqrt_lambda * k.sqrt_lambda, f = A.f_plus
    cdef double scalar = (k.M * k.M - k.m * k.m) * A.f_zero, F_A2 = abs2(couplings.C10 + couplings.C10p)
    cdef double massless = lam / 4 * (abs2(A.vector) + f * f * F_A2)
    cdef double a = massless + k.m_l * k.m_l / k.q2 * F_A2 * (scalar * scalar - lam * f * f)
    cdef double c = -k.beta * k.beta * massless
    out.rate[i] = 2 * (a + c * (1 / 3.))
    out.flat[i] = 2 * (a + c)
