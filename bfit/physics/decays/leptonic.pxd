# B_q → ℓℓ, integrated over time: De Bruyn et al., 1204.1737.

from bfit.physics.decays.couplings cimport ScalarLanes, Scalars, scalars
from bfit.physics.engine.lanes cimport LANES, Lanes, Node, State, Weak, abs2, weak

# The mass ratio is m_b/(m_b + m_q), and tau the mean lifetime in ps.
cdef struct LeptonicInput:
    Weak C10, C10p
    ScalarLanes scalars
    Lanes mass_ratio, tau

# The rate, that without mixing, A_ΔΓ times the latter, and the rate times the effective lifetime.
cdef struct LeptonicRates:
    Lanes rate, prompt, sinh, lifetime


cdef inline void add_leptonic_rates(
    LeptonicRates* out, int i, const Node* k, double complex C10_minus, Scalars s, double mass_ratio, double tau
) noexcept nogil:
    """Eqs. 17 and 26. Any new phase in mixing is a part of the coefficients."""
    cdef double chirality = k.M * k.M / (2 * k.m_l) * mass_ratio, y = k.y, both = 1 / (1 - y * y)
    cdef double complex P = C10_minus + chirality * (s.CP - s.CPp)
    cdef double complex S = k.beta * chirality * (s.CS - s.CSp)
    cdef double prompt = abs2(P) + abs2(S), sinh = (P * P - S * S).real
    out.rate[i] += k.weight * both * (prompt + y * sinh)
    out.prompt[i] += k.weight * prompt
    out.sinh[i] += k.weight * sinh
    out.lifetime[i] += k.weight * both * both * tau * ((1 + y * y) * prompt + 2 * y * sinh)


cdef inline void leptonic(LeptonicRates* out, const LeptonicInput* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_leptonic_rates(
            out, i, k, weak(&x.C10, i, cp) - weak(&x.C10p, i, cp), scalars(&x.scalars, i, cp),
            x.mass_ratio[i], x.tau[i],
        )
