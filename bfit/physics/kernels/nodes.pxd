# The components of each decay at one node, for b → s and its conjugate.

from bfit.physics.kernels.couplings cimport Couplings, couplings
from bfit.physics.kernels.full_form_factors cimport FullLoops, full_kaon, full_kstar, full_photon, inclusive_rate
from bfit.physics.kernels.kaon_dilepton cimport KaonRates, kaon_large_recoil, kaon_low_recoil, kaon_rates
from bfit.physics.kernels.kstar_dilepton cimport Angular, angular, kstar_large_recoil, kstar_low_recoil
from bfit.physics.kernels.layout cimport K_LL, KSTAR_LL, LANES, LL, XS_GAMMA, Block, Lanes, Node
from bfit.physics.kernels.loops cimport Effective, Invariant
from bfit.physics.kernels.series cimport Reader, read
from bfit.physics.kernels.two_body cimport PhotonLoops, PhotonRates, leptonic_rate, photon_amplitudes, photon_rates

cdef union Components:
    Angular kstar
    KaonRates kaon
    PhotonRates photon
    Lanes[12] any


cdef inline void soft_form_factor_node(Components* out, const Block* b, const Node* k, Reader* table) noexcept nogil:
    cdef Invariant perp, par
    cdef Effective effective
    cdef PhotonLoops photon
    cdef Couplings c
    cdef int state, i

    if k.low_recoil:
        read(table, &effective, sizeof(effective))
        for state in range(2):
            if k.family == KSTAR_LL:
                for i in range(LANES):
                    c = couplings(b, i, k, 1 - 2 * state)
                    angular(&out[state].kstar, i, k, kstar_low_recoil(b, i, k, c, &effective))
            else:
                for i in range(LANES):
                    c = couplings(b, i, k, 1 - 2 * state)
                    kaon_rates(&out[state].kaon, i, k, c, kaon_low_recoil(b, i, k, c, &effective))
    elif k.family == KSTAR_LL:
        read(table, &perp, sizeof(perp))
        read(table, &par, sizeof(par))
        for state in range(2):
            for i in range(LANES):
                c = couplings(b, i, k, 1 - 2 * state)
                angular(&out[state].kstar, i, k, kstar_large_recoil(b, i, k, c, &perp, &par))
    elif k.family == K_LL:
        read(table, &par, sizeof(par))
        for state in range(2):
            for i in range(LANES):
                c = couplings(b, i, k, 1 - 2 * state)
                kaon_rates(&out[state].kaon, i, k, c, kaon_large_recoil(b, i, k, c, &par))
    else:
        read(table, &photon, sizeof(photon))
        for i in range(LANES):
            photon_rates(
                &out[0].photon, &out[1].photon, b, i,
                photon_amplitudes(b, i, couplings(b, i, k, 1), &photon),
                photon_amplitudes(b, i, couplings(b, i, k, -1), &photon),
            )


cdef inline void full_form_factor_node(Components* out, const Block* b, const Node* k, Reader* table) noexcept nogil:
    cdef FullLoops loops
    cdef Couplings c
    cdef int state, i

    read(table, &loops, sizeof(loops))
    if k.family == KSTAR_LL:
        for state in range(2):
            for i in range(LANES):
                angular(&out[state].kstar, i, k, full_kstar(b, i, k, couplings(b, i, k, 1 - 2 * state), &loops))
    elif k.family == K_LL:
        for state in range(2):
            for i in range(LANES):
                c = couplings(b, i, k, 1 - 2 * state)
                kaon_rates(&out[state].kaon, i, k, c, full_kaon(b, i, k, c, &loops))
    else:
        for i in range(LANES):
            photon_rates(
                &out[0].photon, &out[1].photon, b, i,
                full_photon(b, i, couplings(b, i, k, 1), &loops),
                full_photon(b, i, couplings(b, i, k, -1), &loops),
            )


cdef inline void evaluate_node(Components* out, const Block* b, const Node* k, Reader* table) noexcept nogil:
    """Fill out[0] for b → s and out[1] for its conjugate."""
    cdef int i
    if k.family == LL:
        for i in range(LANES):
            out[0].any[0][i] = out[1].any[0][i] = leptonic_rate(b, i, couplings(b, i, k, 1))
    elif k.family == XS_GAMMA:
        for i in range(LANES):
            out[0].any[0][i] = out[1].any[0][i] = inclusive_rate(b, i)
    elif k.full_form_factors:
        full_form_factor_node(out, b, k, table)
    else:
        soft_form_factor_node(out, b, k, table)
