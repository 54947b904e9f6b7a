# B → Pℓℓ: Bobeth, Hiller, Piranishvili, 0709.4174.

from bfit.physics.decays.couplings cimport (
    CouplingLanes, Couplings, Hadronic, HadronicLanes, ScalarLanes, Scalars, couplings, hadronic, scalars
)
from bfit.physics.engine.lanes cimport LANES, Lanes, Node, State, abs2, conj

cdef struct PseudoscalarInput:
    CouplingLanes couplings
    ScalarLanes scalars
    HadronicLanes zero
    Lanes f0

# f+ times the paper's F_V, F_A, F_S and F_P, which stay finite where f+ vanishes.
cdef struct Currents:
    double complex V, A, S, P

cdef struct LeptonAngle:
    Lanes rate, flat, forward


cdef inline Currents currents(const Node* k, Couplings c, Scalars s, Hadronic h, double f0) noexcept nogil:
    """Eq. 3.2. The part of F_P with f+ is in add_lepton_angle."""
    cdef double Delta = k.M * k.M - k.m * k.m
    cdef Currents F
    F.V = h.v * (c.C9 + c.C9p) + h.t * (c.C7 + c.C7p) + h.y
    F.A = h.v * (c.C10 + c.C10p)
    F.S = Delta / 2 * f0 * (s.CS + s.CSp)
    F.P = Delta * f0 * (0.5 * (s.CP + s.CPp) + k.m_l / k.q2 * (c.C10 + c.C10p))
    return F


cdef inline void add_lepton_angle(LeptonAngle* out, int i, const Node* k, Currents F) noexcept nogil:
    """d²Γ/(dq² dcos θ) = a + b cos θ + c cos²θ: eqs. 4.1-4.5."""
    cdef double lam = k.sqrt_lambda * k.sqrt_lambda, beta2 = k.beta * k.beta
    cdef double massless = lam / 4 * (abs2(F.V) + abs2(F.A))
    cdef double a = massless - k.m_l * k.m_l / k.q2 * lam * abs2(F.A) + k.q2 * (beta2 * abs2(F.S) + abs2(F.P))
    cdef double b = 2 * k.m_l * k.beta * k.sqrt_lambda * (F.S * conj(F.V)).real
    cdef double c = -beta2 * massless
    out.rate[i] += 2 * k.weight * (a + c * (1 / 3.))
    out.flat[i] += 2 * k.weight * (a + c)
    out.forward[i] += k.weight * b


cdef inline void pseudoscalar(LeptonAngle* out, const PseudoscalarInput* x, const Node* k, State cp) noexcept nogil:
    cdef int i
    for i in range(LANES):
        add_lepton_angle(out, i, k, currents(
            k, couplings(&x.couplings, i, cp), scalars(&x.scalars, i, cp), hadronic(&x.zero, i, cp), x.f0[i]
        ))
