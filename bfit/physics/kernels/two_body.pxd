# B → K*γ and B_s → μμ.

from bfit.physics.kernels.algebra cimport abs2, conj, lane
from bfit.physics.kernels.couplings cimport Couplings
from bfit.physics.kernels.layout cimport Block, Lanes
from bfit.physics.kernels.loops cimport C7_factor, Invariant, Sectors, invariant, sectors

cdef struct PhotonLoops:
    Invariant perp
    Sectors right  # zero, but for an error of the program behind the thesis

cdef struct Helicities:
    double complex L, R

cdef struct PhotonRates:
    Lanes rate, interference


cdef inline Helicities photon_amplitudes(
    const Block* b, int i, Couplings c, const PhotonLoops* T
) noexcept nogil:
    """m_b (𝒯_⊥⁺ ± 𝒯_⊥⁻)/2 at q² = 0, with the ξ_⊥(0) of thesis section A.1.2."""
    cdef double xi = b.constants.xi_perp_gamma * b.p.zeta_V[i], m_b = b.masses.m_b_photon_rate[i]
    cdef Helicities A
    A.L = m_b * b.p.zeta_perp_L[i] * invariant(&T.perp, i, xi, c.C7eff, c.lambda_u)
    A.R = m_b * b.p.zeta_perp_R[i] * (C7_factor(&T.perp, i, xi) * c.C7p + sectors(&T.right, i, c.lambda_u))
    return A


cdef inline void photon_rates(
    PhotonRates* out, PhotonRates* conjugate, const Block* b, int i, Helicities A, Helicities A_c
) noexcept nogil:
    """Thesis eq. 6.7. The interference of B̄⁰ and B⁰ belongs to both."""
    out.rate[i] = abs2(A.L) + abs2(A.R)
    conjugate.rate[i] = abs2(A_c.L) + abs2(A_c.R)
    out.interference[i] = (lane(&b.mixing, i) * (conj(A_c.L) * A.R + conj(A_c.R) * A.L)).imag
    conjugate.interference[i] = out.interference[i]


cdef inline double leptonic_rate(const Block* b, int i, Couplings c) noexcept nogil:
    """Integrated over time, with A_ΔΓ = Re(P²)/|P|²: De Bruyn et al., 1204.1737."""
    cdef double complex P = b.p.f_Bs[i] * (c.C10 - c.C10p)
    cdef double y_s = b.constants.y_s
    return (abs2(P) + y_s * (P * P).real) / (1 - y_s * y_s)
