# The components of each decay at one node, for b → s and its conjugate.

from bfit.physics.kernels.couplings cimport Couplings, couplings
from bfit.physics.kernels.kaon_dilepton cimport KaonRates, kaon_large_recoil, kaon_low_recoil, kaon_rates
from bfit.physics.kernels.kstar_dilepton cimport Angular, angular, kstar_large_recoil, kstar_low_recoil
from bfit.physics.kernels.layout cimport K_LL, KSTAR_GAMMA, KSTAR_LL, LANES, Block, Lanes, Node
from bfit.physics.kernels.loops cimport Effective, Invariant
from bfit.physics.kernels.series cimport Reader, read
from bfit.physics.kernels.two_body cimport PhotonLoops, PhotonRates, leptonic_rate, photon_rates

cdef union Components:
    Angular kstar
    KaonRates kaon
    PhotonRates photon
    Lanes[12] any


cdef inline void evaluate_node(
    Components* out, const Block* b, const Node* k, Reader* large_recoil, Reader* low_recoil
) noexcept nogil:
    """Fill out[0] for b → s and out[1] for its conjugate."""
    cdef Invariant perp, par
    cdef Effective effective
    cdef PhotonLoops photon
    cdef Couplings c
    cdef int state, i

    if k.low_recoil:
        read(low_recoil, &effective, sizeof(effective))
        for state in range(2):
            if k.family == KSTAR_LL:
                for i in range(LANES):
                    c = couplings(b, i, 1 - 2 * state)
                    angular(&out[state].kstar, i, k, kstar_low_recoil(b, i, k, c, &effective))
            else:
                for i in range(LANES):
                    c = couplings(b, i, 1 - 2 * state)
                    kaon_rates(&out[state].kaon, b, i, k, c, kaon_low_recoil(b, i, k, c, &effective))
    elif k.family == KSTAR_LL:
        read(large_recoil, &perp, sizeof(perp))
        read(large_recoil, &par, sizeof(par))
        for state in range(2):
            for i in range(LANES):
                c = couplings(b, i, 1 - 2 * state)
                angular(&out[state].kstar, i, k, kstar_large_recoil(b, i, k, c, &perp, &par))
    elif k.family == K_LL:
        read(large_recoil, &par, sizeof(par))
        for state in range(2):
            for i in range(LANES):
                c = couplings(b, i, 1 - 2 * state)
                kaon_rates(&out[state].kaon, b, i, k, c, kaon_large_recoil(b, i, k, c, &par))
    elif k.family == KSTAR_GAMMA:
        read(large_recoil, &photon, sizeof(photon))
        for i in range(LANES):
            photon_rates(&out[0].photon, &out[1].photon, b, i, &photon)
    else:
        for state in range(2):
            for i in range(LANES):
                out[state].any[0][i] = leptonic_rate(b, i, couplings(b, i, 1 - 2 * state))
