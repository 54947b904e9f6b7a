# B → Vγ.

from bfit.physics.decays.couplings cimport (
    Chiral, CouplingLanes, Couplings, Hadronic, HadronicLanes, couplings, hadronic
)
from bfit.physics.engine.lanes cimport LANES, Lanes, Node, State, Strong, abs2, conj, strong

# The amplitudes are the residues of those of B → Vℓℓ at q² = 0. The mixing is exp(−iφ).
cdef struct PhotonInput:
    CouplingLanes couplings
    HadronicLanes perp, par
    Strong mixing

# The rate integrated over time, that without mixing, and the coefficients of sin(Δm t) and −sinh(ΔΓ t/2).
cdef struct PhotonRates:
    Lanes rate, prompt, sine, sinh


cdef inline Chiral helicities(const Node* k, Couplings c, Hadronic perp, Hadronic par) noexcept nogil:
    """For a left- and a right-handed photon. At leading order they are m_b T1 C7 and m_b T1 C7′."""
    cdef double complex A_perp = perp.t * (c.C7 + c.C7p) + perp.y, A_par = par.t * (c.C7 - c.C7p) + par.y
    cdef double norm = 1 / (4 * (k.M * k.M - k.m * k.m))
    return Chiral(norm * (A_perp + A_par), norm * (A_perp - A_par))


cdef inline void add_photon_rates(
    PhotonRates* out, int i, const Node* k, State cp, double complex mixing, Chiral A, Chiral conjugate
) noexcept nogil:
    """Thesis eq. 6.7; Muheim, Xie, Zwicky, 0802.0876. The interference belongs to both flavours."""
    cdef double prompt = (
        (1 + cp.odd) / 2 * (abs2(A.L) + abs2(A.R)) + (1 - cp.odd) / 2 * (abs2(conjugate.L) + abs2(conjugate.R))
    )
    cdef double complex interference = mixing * (conj(conjugate.L) * A.R + conj(conjugate.R) * A.L)
    out.rate[i] += k.weight / (1 - k.y * k.y) * (prompt - k.y * interference.real)
    out.prompt[i] += k.weight * prompt
    out.sine[i] += k.weight * interference.imag
    out.sinh[i] += k.weight * interference.real


cdef inline Chiral of_lane(const PhotonInput* x, int i, const Node* k, State cp) noexcept nogil:
    return helicities(k, couplings(&x.couplings, i, cp), hadronic(&x.perp, i, cp), hadronic(&x.par, i, cp))


cdef inline void photon(PhotonRates* out, const PhotonInput* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_photon_rates(
            out, i, k, cp, strong(&x.mixing, i), of_lane(x, i, k, State(1, +1)), of_lane(x, i, k, State(1, -1))
        )
